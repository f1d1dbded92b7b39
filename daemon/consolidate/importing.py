"""Plan to copy what is missing into the library: the best of each picture, with its companions."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime

from dedupd.daemon.decide import names
from dedupd.daemon.decide.choosing import Choice, Chooser, Progress, clusters
from dedupd.daemon.decide.decision import are_identical, read_note
from dedupd.daemon.decide.files import Companion, File, Occasion, Place
from dedupd.daemon.decide.keeper_search import KeeperSearch
from dedupd.daemon.decide.plan import Add, Plan
from dedupd.daemon.roots.companions import name_beside
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import below, is_within, relative
from dedupd.index.errors import DedupdError
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import Job, RunAll, Task
from dedupd.index.records import Entry
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.store import Store

_SPARE_BYTES, _BLOCK_BYTES = 1 << 20, 4096
_MOST_NAMES, _LONGEST_STEM = 10_000, 200


@dataclass(frozen=True, slots=True)
class Destination:
    """Where an import files its pictures: by `layout`, or else as they lie below `sources`."""

    folder: str
    sources: tuple[str, ...]
    layout: str = ""  # for strftime


def plan_import(
    files: list[File], to: Destination, keepers: KeeperSearch, run_all: RunAll, progress: Progress
) -> Plan:
    best = _without_repeats(files, to.sources, keepers, run_all, progress)
    folders = (_folder_for(file, to) for file in best)
    filing, steps = _Filing(keepers, to.folder), list[Add]()
    for done, (file, folder) in enumerate(zip(best, list(run_all(folders)), strict=True), 1):
        progress("filing", done, len(best))
        [placed] = (
            [folder] if isinstance(folder, Exception) else run_all([filing.add(file, folder)])
        )
        if isinstance(placed, Exception):
            raise placed
        steps += placed
    return Plan(tuple(steps), command="import")


def require_room(plan: Plan, folder: str) -> None:
    there = next(each for each in (*below(folder, "/"), "/") if os.path.isdir(each))
    needed = _SPARE_BYTES + sum(file.size + _BLOCK_BYTES for file in plan.files())
    if plan.steps and needed > (free := shutil.disk_usage(there).free):
        problem = f"the import needs {text.size(needed)}, and {there} has {text.size(free)} free"
        raise DedupdError(f"{problem}; nothing was copied")


def _without_repeats(
    files: list[File],
    sources: tuple[str, ...],
    keepers: KeeperSearch,
    run_all: RunAll,
    progress: Progress,
) -> list[File]:
    """Chosen as `clean` would, in an index of their own."""
    by_digest: dict[bytes, list[File]] = defaultdict(list)
    for file in files:
        by_digest[file.fingerprint.digest].append(replace(file, place=_place_of(file, sources)))
    with tempfile.TemporaryDirectory() as folder, closing(Store(folder, durable=False)) as store:
        among = replace(keepers, catalog=Catalog(store))
        for first, *_ in by_digest.values():
            picture = among.catalog.add_picture(first.fingerprint)
            among.catalog.put(Entry(first.path, first.stamp, picture, 0))
        neighbours: dict[bytes, set[bytes]] = {digest: set() for digest in by_digest}
        for done, (digest, (first, *_)) in enumerate(by_digest.items(), 1):
            progress("looking for repeats", done, len(by_digest))
            near = {each.fingerprint.digest for each in among.near(first.fingerprint, False)}
            for other in near - {digest}:
                neighbours[digest].add(other)
                neighbours[other].add(digest)
        rules = replace(among.rules(Occasion.CONTENT), across_owners=True, prefer=())
        tasks = (
            Chooser(among, rules, neighbours).choose([f for d in cluster for f in by_digest[d]])
            for cluster in clusters(neighbours)
        )
        best = [file for choice in run_all(tasks) for file in _staying(choice)]
    return sorted(best, key=lambda file: os.path.split(file.path))


def _place_of(file: File, sources: tuple[str, ...]) -> Place:
    """Of repeats, one in the trash or in a backup is the last to be taken."""
    folder, turn = os.path.dirname(file.path), _source_of(file, sources)
    steps = [os.path.basename(step) for step in below(folder, sources[turn])]
    hints = (
        names.is_untidy(s) or names.is_passing(s) or s.startswith((".", "$", "#")) for s in steps
    )
    return Place(folder, turn, untidy=sum(hints))


def _source_of(file: File, sources: tuple[str, ...]) -> int:
    return next(turn for turn, top in enumerate(sources) if is_within(file.path, top))


def _staying(choice: Choice | Exception) -> Iterator[File]:
    if isinstance(choice, Exception):
        raise choice
    for file in choice.order:
        if not (decision := choice.decisions.get(file.path)) or decision.objections:
            yield file


def _folder_for(file: File, to: Destination) -> Task[str]:
    """From the destination."""
    if not to.layout:
        return relative(os.path.dirname(file.path), to.sources[_source_of(file, to.sources)])
    notes = [read_note(c.path) for c in file.companions if suffix_of(c.path) == ".json"]
    job = Job(
        "dedupd.index.metadata.capture:capture_time", (file.side, notes), file.stamp.size, True
    )
    taken: datetime | None = yield job
    modified = min(max(0, file.stamp.mtime_ns // 10**9), 2**37)
    return (taken or datetime.fromtimestamp(modified)).strftime(to.layout)


@dataclass(slots=True)
class _Filing:
    """Gives each picture a name that is free for it and for all its companions."""

    keepers: KeeperSearch
    top: str
    _planned: dict[str, str] = field(default_factory=dict)  # the source, by the folded path

    def add(self, file: File, folder: str) -> Task[list[Add]]:
        facts = self.keepers.facts
        wanted = self._visible([*filter(None, folder.split("/")), os.path.basename(file.path)])
        companions = [each for each in file.companions if not os.path.islink(each.path)]
        for path in _names_like(wanted):
            places = {path: Companion(file.path, file.stamp, file.tags)}
            places |= {name_beside(each.path, file.path, path): each for each in companions}
            needed = yield from self._not_there(places)
            if needed is None or len(places) <= len(companions):
                continue
            # It must not seem to own another picture's companions, nor that one to own its.
            family = facts.families.of(path)
            takes = path in needed and not places.keys() >= set(family.companions)
            if not takes and not (family.others and set(needed) - {path}):
                break
        else:
            raise DedupdError(f"no name like {wanted} is free for {file.path} and its companions")
        self._planned |= {names.folded(each): places[each].path for each in needed}
        return [
            Add(path, file.stamp.size, file.path, fingerprint=file.fingerprint)
            if each == path
            else Add(each, places[each].stamp.size, places[each].path, companion_of=path)
            for each in needed
        ]

    def _not_there(self, places: dict[str, Companion]) -> Task[list[str] | None]:
        """None if a name is another file's. One that an earlier run has copied is not needed."""
        needed = []
        for path, source in places.items():
            if planned := self._planned.get(names.folded(path)):
                if planned != source.path:
                    return None
            elif not os.path.lexists(path):
                needed.append(path)
            elif not (yield from are_identical(source, self.keepers.facts.companion(path))):
                return None
        return needed

    def _visible(self, steps: Iterable[str]) -> str:
        """What came out of a hidden folder or a bundle gets a name that a scan does not skip."""
        *folders, name = steps
        root, path = self.keepers.roots.of(self.top), self.top
        skips, top = self.keepers.facts.exclusions.skips, root.path if root else self.top
        for step in (each.lstrip(".") or "dots" for each in folders):
            is_skipped = skips(top, os.path.join(path, step), step, True)
            path = os.path.join(path, f"{step} (imported)" if is_skipped else step)
        return os.path.join(path, name.lstrip(".") or "dots")


def _names_like(path: str) -> Iterator[str]:
    yield path
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name)
    stem = os.fsdecode(os.fsencode(stem)[:_LONGEST_STEM])
    for number in range(2, _MOST_NAMES):
        yield os.path.join(folder, f"{stem} ({number}){suffix}")
