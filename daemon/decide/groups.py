"""The duplicates that are already in the library, and which of them could go."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import tee
from typing import Any

from dedupd.daemon.decide.keeper_search import Judge, Ruling, Terms
from dedupd.daemon.decide.policy import File
from dedupd.daemon.state.folder import Workspace
from dedupd.daemon.workers.pool import Pool
from dedupd.index.comparison import Kind
from dedupd.index.errors import StoreError
from dedupd.index.records import Entry, Mark

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Group:
    keeper: File
    rulings: tuple[Ruling, ...]  # one for each other file

    @property
    def movable(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if not ruling.objection]

    @property
    def is_settled(self) -> bool:
        """The user has chosen to keep them all."""
        return all(ruling.file.marks & (Mark.KEPT | Mark.RESTORED) for ruling in self.rulings)

    def without(self, paths: set[str]) -> "Group | None":
        """None if no pair is left."""
        rest = [ruling for ruling in self.rulings if ruling.file.path not in paths]
        if self.keeper.path not in paths:
            return Group(self.keeper, tuple(rest)) if rest else None
        # The verdicts on the rest were reached beside a file that is gone.
        doubted = [
            replace(r, keeper=rest[0].file, objection="the group has changed") for r in rest[1:]
        ]
        return Group(rest[0].file, tuple(doubted)) if doubted else None

    def as_json(self) -> dict[str, Any]:
        return {
            "keeper": self.keeper.path,
            "files": [
                {"path": r.file.path, "match": r.keeper.path, **r.comparison.as_json()}
                | {"moves": not r.objection, "why_not": r.objection or None}
                for r in self.rulings
            ],
        }


def find_groups(
    workspace: Workspace, pool: Pool, with_similar: bool, progress: Progress = lambda *_: None
) -> list[Group]:
    """The groups that would free the most space come first."""
    going: set[str] = set()
    terms = Terms(False, with_similar, remember=True, excluded=going.__contains__)
    judge, total = Judge(workspace, terms), workspace.catalog.file_count()

    def rule(entries: Iterable[Entry]) -> Iterator[Ruling | None]:
        online, again = tee(e for e in entries if e.picture and workspace.roots.is_online(e.path))
        for _, result in zip(again, pool.map(map(judge.rule, online)), strict=True):
            if isinstance(result, StoreError):
                raise result
            yield result if isinstance(result, Ruling) else None

    rulings = {}
    for done, ruling in enumerate(rule(workspace.catalog.all_entries()), 1):
        progress(done, total)
        if ruling and (with_similar or ruling.comparison.kind is not Kind.SIMILAR):
            rulings[ruling.file.path] = ruling
    # No chains: a file whose keeper goes too must match one that stays, directly.
    while chained := [
        p for p, r in rulings.items() if not r.objection and _goes(rulings, r.keeper)
    ]:
        sound = {p for p, r in rulings.items() if not r.objection} - going - set(chained)
        if not sound and not any(rulings[path].keeper.path in going for path in chained):
            del rulings[min(chained, key=lambda path: _merit(rulings[path].file))]  # a cycle
            continue
        going |= sound
        redo = [path for path in chained if rulings[path].keeper.path in going]
        entries = [entry for path in redo if (entry := workspace.catalog.entry(path))]
        for path in redo:
            del rulings[path]
        rulings |= {ruling.file.path: ruling for ruling in rule(entries) if ruling}
    groups = [group for group in _grouped(rulings) if not group.is_settled]
    return sorted(groups, key=lambda g: (-sum(r.file.stamp.size for r in g.movable), g.keeper.path))


def _goes(rulings: dict[str, Ruling], file: File) -> bool:
    return file.path in rulings and not rulings[file.path].objection


def _merit(file: File) -> tuple[object, ...]:
    return file.fingerprint.rank, file.seen


def _grouped(rulings: dict[str, Ruling]) -> Iterator[Group]:
    parent: dict[str, str] = {}

    def top(path: str) -> str:
        while (above := parent.setdefault(path, path)) != path:
            parent[path] = path = parent[above]
        return path

    files: dict[str, File] = {}
    for ruling in rulings.values():
        files |= {ruling.file.path: ruling.file, ruling.keeper.path: ruling.keeper}
        parent[top(ruling.file.path)] = top(ruling.keeper.path)
    members = defaultdict(list)
    for path, file in files.items():
        members[top(path)].append(file)
    relied_on = {ruling.keeper.path for ruling in rulings.values() if not ruling.objection}
    for group in members.values():
        # The files that others can go for lead; a clip or a RAW is shown with its still.
        group.sort(key=lambda f: (_goes(rulings, f), f.path not in relied_on, *_merit(f)))
        rest = tuple(rulings[f.path] for f in group[1:] if f.path in rulings and not f.belongs_to)
        if rest:
            yield Group(group[0], rest)
