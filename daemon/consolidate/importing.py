"""Plan to copy what is missing into the library: the best of each picture, with its companions."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from dedupd.daemon.consolidate.filing import Filing, families_among
from dedupd.daemon.gate.plan import Add, Plan
from dedupd.daemon.judge.keeper_search import KeeperSearch
from dedupd.daemon.judge.notes import time_taken
from dedupd.daemon.planners.choosing import Choice, Chooser, Progress, clusters
from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import File, Occasion, Place
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import below, is_within, relative
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.metadata.dates.taken import DateSource
from dedupd.index.records import Entry
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.store import Store

_SPARE_BYTES, _BLOCK_BYTES = 1 << 20, 4096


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
    families = families_among(best, keepers.facts.families)
    folders = list(run_all(_folder_for(family[0], to) for family in families))
    filing, steps = Filing(keepers.facts, to.folder), list[Add]()
    for done, (family, folder) in enumerate(zip(families, folders, strict=True), 1):
        progress("filing", done, len(families))
        [placed] = (
            [folder] if isinstance(folder, Exception) else run_all([filing.add(family, *folder)])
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


def _folder_for(file: File, to: Destination) -> Task[tuple[str, str]]:
    """From the destination, and what the user should know of that."""
    if not to.layout:
        return relative(os.path.dirname(file.path), to.sources[_source_of(file, to.sources)]), ""
    taken = yield from time_taken(file)
    is_guess = taken.source is DateSource.FILE
    why = "it holds no date, so it is filed by the file's" if is_guess else ""
    return taken.time.strftime(to.layout), why
