"""The duplicates that are already in the library, and which of them could go."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import tee
from typing import Any

from dedupd.daemon.decide.keeper_search import Decision, KeeperSearch, Options
from dedupd.daemon.decide.objections import Objection, Why
from dedupd.daemon.decide.policy import File
from dedupd.daemon.workers.pool import Pool
from dedupd.index.comparison import Kind
from dedupd.index.errors import StoreError
from dedupd.index.records import Entry, Mark

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Group:
    keeper: File
    decisions: tuple[Decision, ...]  # one for each other file

    @property
    def movable(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.objection]

    @property
    def is_settled(self) -> bool:
        """The user has chosen to keep them all."""
        return all(decision.file.marks & (Mark.KEPT | Mark.RESTORED) for decision in self.decisions)

    def without(self, paths: set[str]) -> "Group | None":
        """None if no pair is left."""
        rest = [decision for decision in self.decisions if decision.file.path not in paths]
        if self.keeper.path not in paths:
            return Group(self.keeper, tuple(rest)) if rest else None
        # The verdicts on the rest were reached beside a file that is gone.
        doubted = [
            replace(r, keeper=rest[0].file, objection=Objection(Why.CHANGED, "its match"))
            for r in rest[1:]
        ]
        return Group(rest[0].file, tuple(doubted)) if doubted else None

    def as_json(self) -> dict[str, Any]:
        return {
            "keeper": self.keeper.path,
            "files": [
                {"path": r.file.path, "match": r.keeper.path, **r.comparison.as_json()}
                | {"moves": not r.objection, "why_not": r.objection and str(r.objection)}
                for r in self.decisions
            ],
        }


def find_groups(
    keepers: KeeperSearch, pool: Pool, with_similar: bool, progress: Progress = lambda *_: None
) -> list[Group]:
    """The groups that would free the most space come first."""
    going: set[str] = set()
    options = Options(False, with_similar, excluded=going.__contains__)
    search, total = keepers.using(options), keepers.catalog.file_count()

    def rule(entries: Iterable[Entry]) -> Iterator[Decision | None]:
        online, again = tee(e for e in entries if e.picture and keepers.roots.is_online(e.path))
        for _, result in zip(again, pool.map(map(search.for_entry, online)), strict=True):
            if isinstance(result, StoreError):
                raise result
            yield result if isinstance(result, Decision) else None

    decisions = {}
    for done, decision in enumerate(rule(keepers.catalog.all_entries()), 1):
        progress(done, total)
        if decision and (with_similar or decision.comparison.kind is not Kind.SIMILAR):
            decisions[decision.file.path] = decision
    # No chains: a file whose keeper goes too must match one that stays, directly.
    while chained := [
        p for p, r in decisions.items() if not r.objection and _goes(decisions, r.keeper)
    ]:
        sound = {p for p, r in decisions.items() if not r.objection} - going - set(chained)
        if not sound and not any(decisions[path].keeper.path in going for path in chained):
            del decisions[min(chained, key=lambda path: _merit(decisions[path].file))]  # a cycle
            continue
        going |= sound
        redo = [path for path in chained if decisions[path].keeper.path in going]
        entries = [entry for path in redo if (entry := keepers.catalog.entry(path))]
        for path in redo:
            del decisions[path]
        decisions |= {decision.file.path: decision for decision in rule(entries) if decision}
    groups = [group for group in _grouped(decisions) if not group.is_settled]
    return sorted(groups, key=lambda g: (-sum(r.file.stamp.size for r in g.movable), g.keeper.path))


def _goes(decisions: dict[str, Decision], file: File) -> bool:
    return file.path in decisions and not decisions[file.path].objection


def _merit(file: File) -> tuple[object, ...]:
    return file.fingerprint.rank, file.seen


def _grouped(decisions: dict[str, Decision]) -> Iterator[Group]:
    parent: dict[str, str] = {}

    def top(path: str) -> str:
        while (above := parent.setdefault(path, path)) != path:
            parent[path] = path = parent[above]
        return path

    files: dict[str, File] = {}
    for decision in decisions.values():
        files |= {decision.file.path: decision.file, decision.keeper.path: decision.keeper}
        parent[top(decision.file.path)] = top(decision.keeper.path)
    members = defaultdict(list)
    for path, file in files.items():
        members[top(path)].append(file)
    relied_on = {decision.keeper.path for decision in decisions.values() if not decision.objection}
    for group in members.values():
        # The files that others can go for lead; a clip or a RAW is shown with its still.
        group.sort(key=lambda f: (_goes(decisions, f), f.path not in relied_on, *_merit(f)))
        rest = tuple(
            decisions[f.path] for f in group[1:] if f.path in decisions and not f.belongs_to
        )
        if rest:
            yield Group(group[0], rest)
