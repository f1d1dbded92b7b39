"""Plan an import: where each new file goes, and in which order everything is copied."""

import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.merging import MergeOptions, MergePlanner, completed_sidecar, sidecar_for
from dedupd.daemon.engine.notes import time_taken
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.exports import known
from dedupd.daemon.planners.drives.drive import Drive
from dedupd.daemon.planners.drives.filing import Filing, Targets, families_among
from dedupd.daemon.planners.drives.findings import NEEDS_INCLUDE, Missing
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.repeats import ImportSelection, RepeatFinder
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.policy import labels, names
from dedupd.daemon.policy.files import File, Label, Occasion, Place, Rules
from dedupd.daemon.policy.folder_dates import date_in
from dedupd.daemon.roots.companions import name_beside
from dedupd.daemon.sources.parts import without_suffix
from dedupd.daemon.system import text
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import (
    as_windows_allows,
    folded,
    is_within,
    nearest_folder,
)
from dedupd.index import blob, system
from dedupd.index.comparison import SAME_BYTES
from dedupd.index.errors import DedupdError, StoreError
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import RunAll, T, Task
from dedupd.index.match import matching
from dedupd.index.metadata.dates.file_names import has_date
from dedupd.index.metadata.dates.taken import DateSource, Taken
from dedupd.index.metadata.model.described import Listed

_SPARE_BYTES, _BLOCK_BYTES = 1 << 20, 4096
_UNKNOWN_CODES = {len("1974"): "mbBdejUWVaA", len("1974-07"): "dejUWVaA"}
_LIBRARY_SUFFIX = re.compile(r"(?<=.)\.(?:migrated)?(?:photos?|ap)library$", re.IGNORECASE)
GUESSED_DATES = {
    DateSource.FOLDER: "it does not say when it was taken, so its folder's date is used",
    DateSource.FILE: "it does not say when it was taken, so the file's date is used",
}


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """How an import was asked for."""

    folder: str
    layout: str = ""  # for strftime
    merge: bool = False
    keeper_wins: bool = False
    include: tuple[str, ...] = ()

    def leaves_out(self, missing: Missing) -> bool:
        return missing.why in NEEDS_INCLUDE and missing.why not in self.include


def plan_import(
    inventory: Inventory,
    found: list[Missing],
    asked: ImportOptions,
    run_all: RunAll,
    progress: Progress,
) -> tuple[Plan, ImportSelection]:
    """`found` is all that the inventory has just listed."""
    drive, context, library = inventory.drive, inventory.cache.context, inventory.library
    prefer = (*library.rules.prefer, *library.folders)
    rules = replace(library.rules, occasion=Occasion.COMMAND, prefer=prefer)
    wanted = [each for each in found if each.file and not asked.leaves_out(each)]
    choosing = RepeatFinder(drive, context, rules, MergeOptions(asked.keeper_wins), asked.merge)
    chosen = choosing.among(wanted, run_all, progress)
    if asked.merge:
        chosen.for_library += _sidecars_for_known(inventory, chosen, run_all)
        chosen.for_library += _dates_for_known(inventory, chosen, rules, run_all)
    pairs = [(path, safe.keeper) for path, safe in inventory.safe.items() if safe.keeper]
    pairs += [(each.path, each.keeper.path if each.keeper else "") for each in wanted]
    homes = _homes_of(pairs, asked.folder, context.facts)
    importing = _Importing(drive, context.facts, asked, homes, cache(context.facts.places.of))
    steps = importing.steps(chosen, run_all, progress)
    rest = inventory.rest
    plan = Plan(
        (*steps, *(rest.steps(steps, progress) if rest else ())), rules=rules, command="import"
    )
    allowed = (*library.folders, *([rest.folder] if rest else []))
    return replace(plan, library=allowed, sources=drive.tops), chosen


def _sidecars_for_known(
    inventory: Inventory, chosen: ImportSelection, run_all: RunAll
) -> list[Add]:
    """The library may have a picture and its JSON, but not its facts as XMP, after a crash."""
    facts, catalog = inventory.cache.context.facts, inventory.cache.context.catalog
    changing = {step.companion_of or step.path for step in chosen.for_library}
    with_json = (s for s in inventory.safe.values() if ".json" in map(suffix_of, s.companions))

    def sidecar(path: str) -> Task[Add | None]:
        if (entry := catalog.entry(path)) and (fingerprint := catalog.picture(entry.picture)):
            return (yield from completed_sidecar(facts.of_entry(entry, fingerprint)))
        return None

    found = run_all(map(sidecar, sorted({safe.keeper for safe in with_json} - changing)))
    return [step for step in found if isinstance(step, Add)]


def _dates_for_known(
    inventory: Inventory, chosen: ImportSelection, rules: Rules, run_all: RunAll
) -> list[Add]:
    """A date that only the name of the drive's file gives, as `clean --merge` would carry it."""
    source, facts = inventory.cache, inventory.cache.context.facts
    changing = {step.companion_of or step.path for step in chosen.for_library}
    named = {
        safe.keeper: path
        for path, safe in inventory.safe.items()
        if has_date(os.path.basename(path)) and not has_date(os.path.basename(safe.keeper))
    }

    def sidecar(keeper: str) -> Task[tuple[Add, ...]]:
        file = source.file(named[keeper], (yield from source.read(named[keeper])))
        side = yield from matching.side_of_file(facts.catalog, keeper)
        going = {file.path: Decision(file, facts.of(keeper, side.fingerprint), SAME_BYTES)}
        return (yield from MergePlanner(facts, rules, MergeOptions()).additions(going))

    found = run_all(map(sidecar, sorted(named.keys() - changing - {""})))
    return [step for steps in found if isinstance(steps, tuple) for step in steps]


@dataclass(frozen=True, slots=True)
class _Importing:
    """Files the new pictures of `drive` in the library."""

    drive: Drive
    facts: Facts
    asked: ImportOptions
    homes: Mapping[str, str]  # see `_homes_of`
    _place_of: Callable[[str], Place]

    def steps(self, chosen: ImportSelection, run_all: RunAll, progress: Progress) -> list[Add]:
        families = families_among(chosen.new, self.facts.families)
        planned, top = {folded(step.path) for step in chosen.for_library}, self.asked.folder
        allowed = as_windows_allows if Mounts().has_windows_names(top) else str
        filing = Filing(self.facts, top, planned, allowed, bool(self.asked.layout or self.homes))
        places = run_all(self._place_for(family[0], filing, chosen) for family in families)
        filed: list[tuple[list[File], Targets, list[Add]]] = []
        for done, (family, place) in enumerate(_but_failures(families, list(places), chosen), 1):
            progress("filing", done, len(families))
            results = run_all([filing.add(family, *place)])
            for _, (targets, copies) in _but_failures([family], results, chosen):
                filed.append((family, targets, copies))
                chosen.undated += place[1] == GUESSED_DATES[DateSource.FILE] and bool(copies)
        lost = partial(self._labels_lost, chosen=chosen)
        tasks = (_with_sidecars(*each, chosen.with_new, lost) for each in filed)
        complete = _but_failures([family for family, *_ in filed], run_all(tasks), chosen)
        steps = [*chosen.for_library, *(step for _, each in complete for step in each)]
        steps = [_with_labelled_repeats(step, chosen) for step in steps]
        return [self._with_true_paths(step) for step in self._in_order_of_reading(steps)]

    def _place_for(
        self, file: File, filing: Filing, chosen: ImportSelection
    ) -> Task[tuple[str, str]]:
        """A folder, and what the user should know of that choice."""
        source = os.path.dirname(file.path)
        if self.asked.layout:
            taken = yield from self._time_taken(file, chosen)
            steps = _formatted(taken, self.asked.layout).split("/")
            steps += (
                each.name for each in file.place.folder_labels[::-1] if _is_garbled(each, file)
            )
            return filing.folder_for(steps), GUESSED_DATES.get(taken.source, "")
        home, year = self.homes.get(source), date_in(self.drive.names_to(source))[:4]
        if home and (year in home.removeprefix(self.asked.folder) or self._has_a_date(file)):
            return home, "it joins the other pictures from its folder"
        return filing.folder_for(
            map(_without_kind, self.drive.steps_to(self.drive.folder_of(file.path)))
        ), ""

    def _has_a_date(self, file: File) -> bool:
        return bool((header := self.facts.families.header_of(file.path)) and header.roughly_taken)

    def _time_taken(self, file: File, chosen: ImportSelection) -> Task[Taken]:
        """With what its repeats' notes and folders say."""
        media = (each.path for each in file.companions if self.drive.is_media(each.path))
        related = list(filter(None, map(self.facts.families.header_of, media)))
        copies = file, *chosen.repeats_of.get(file.path, ())
        dates = (date_in(self.drive.names_to(self.drive.folder_of(each.path))) for each in copies)
        # A copy is filed away later than it was taken, and never earlier.
        in_folder = min(filter(None, dates), key=lambda date: (date[:4], -len(date)), default="")
        merged = next((step.data for step in chosen.with_new.get(file.path, ()) if step.data), None)
        return time_taken(file, related, in_folder, merged)

    def _labels_lost(self, file: File, target: str, chosen: ImportSelection) -> list[Listed]:
        """The names of its folders, and of its repeats', that its new path does not have."""
        lost = dict[Label, str]()
        target = self._place_of(os.path.dirname(target)).lasting(target)
        for copy in (file, *chosen.repeats_of.get(file.path, ())):
            wanted = (e for e in copy.place.folder_labels if e.is_a_loss or self.asked.layout)
            for label in labels.lacking(wanted, [target]):
                if labels.can_be_written(label.name, blob.has_guessed_name(copy.path)):
                    lost.setdefault(label, copy.path)
        return [Listed(folder=label.name, source=path) for label, path in lost.items()]

    def _with_true_paths(self, step: Add) -> Add:
        """A database has given what its log says too, and perhaps a telling name."""
        read_with, item = self.drive.exports.read_with, known.item_at(step.source)
        is_named = item and item.shown_at and item.facts and names.title_in(step.source)
        given = (*step.made_from, *([item.facts[0].source] if item and is_named else []))
        logs = (log for path in given for log in read_with.get(path, ()) if blob.exists(log))
        made_from = tuple(dict.fromkeys(map(blob.true_path, (*given, *logs))))
        return replace(step, source=blob.true_path(step.source), made_from=made_from)

    def _in_order_of_reading(self, steps: list[Add]) -> list[Add]:
        """A compressed tar archive is read in one pass. Other steps follow the one before them."""
        turns, last = dict[str, tuple[str, int]](), ("", 0)
        for step in steps:
            member = self.drive.mounted.members.get(step.source)
            if member and member.source.is_stream and not member.is_note:
                last = member.source.path, member.header.position
            elif step.family:
                last = turns.get(step.companion_of, last)
            turns[step.path] = last
        return sorted(steps, key=lambda step: turns[step.path])


def _with_labelled_repeats(step: Add, chosen: ImportSelection) -> Add:
    """The new path may be all that is left of a repeat's label, so `undo` asks for that file."""
    labelled = [
        repeat.path
        for repeat in chosen.repeats_of.get(step.source, ())
        if labels.lacking((e for e in repeat.place.folder_labels if e.is_a_loss), [step.source])
    ]
    return replace(step, made_from=(*step.made_from, *labelled)) if labelled else step


def _without_kind(name: str) -> str:
    """An archive or a program's library becomes a plain folder."""
    return _LIBRARY_SUFFIX.sub("", without_suffix(name))


def _is_garbled(label: Label, file: File) -> bool:
    """Such a name is no fact to write, so it is kept as a folder."""
    return not labels.can_be_written(label.name, blob.has_guessed_name(file.path))


def _formatted(taken: Taken, layout: str) -> str:
    """What a date leaves unknown is written as `00`."""
    unknown = _UNKNOWN_CODES.get(len(taken.moment.clock), "")
    layout = layout.replace("%F", "%Y-%m-%d")
    if unknown:
        layout = re.sub(f"%-?[{unknown}]", "00", layout.replace("%G", "%Y"))
    short = re.sub(
        "%-(.)", lambda code: taken.time.strftime(f"%{code[1]}").lstrip("0") or "0", layout
    )
    return taken.time.strftime(short)


def _but_failures(
    families: list[list[File]], results: Iterable[T | Exception], chosen: ImportSelection
) -> Iterator[tuple[list[File], T]]:
    """Each family with its result. One that has failed is noted, and stops no other."""
    for family, result in zip(families, results, strict=True):
        if isinstance(result, StoreError):
            raise result
        if isinstance(result, Exception):
            chosen.failed[family[0].path] = result
        else:
            yield family, result


def _homes_of(context: Iterable[tuple[str, str]], top: str, facts: Facts) -> dict[str, str]:
    """For a folder of the drive, the folder under `top` that has at least half of its pictures.

    `keepers` has each picture of the drive, and the library's file of it or nothing.
    """
    counts = defaultdict[str, Counter[str]](Counter)
    for path, keeper in context:
        counts[os.path.dirname(path)][os.path.dirname(keeper)] += 1
    homes = {}
    for source, count in counts.items():
        inside = [folder for folder in count if is_within(folder, top)]
        home = max(sorted(inside), key=count.__getitem__, default="")
        if home and 2 * count[home] >= count.total():
            place = facts.places.of(home)
            store = place.store and place.store.folder
            special = place.passing, place.kept, place.work_tree, place.synced, store
            if all(is_within(top, folder) for folder in special if folder):
                homes[source] = home
    return homes


def _with_sidecars(
    family: list[File],
    targets: Targets,
    copies: list[Add],
    gained: Mapping[str, list[Add]],
    labels_lost: Callable[[File, str], list[Listed]],
) -> Task[list[Add]]:
    """Pictures first and their JSON last, so that an import that is cut short is seen to be."""
    lead, added = targets[family[0].path], dict[tuple[str, str], Add]()
    for file in family:
        target, gains = targets[file.path], gained.get(file.path, [])
        merged = next((step for step in gains if step.data is not None), None)
        sidecar = yield from sidecar_for(file, target, merged, labels_lost(file, target))
        for step in (*filter(None, [sidecar]), *(step for step in gains if step.data is None)):
            path = target + ".xmp" if step is sidecar else name_beside(step.path, file.path, target)
            if not os.path.lexists(path):
                step = replace(step, path=path, companion_of=target, family=lead, replaces=None)
                if step.data is not None:  # it stands for the picture's own sidecar
                    own = (c.tags for c in file.companions if c.path == file.sidecar)
                    step = replace(step, tags=tuple(next(own, ())))
                added.setdefault((target, folded(path)), step)
    pictures = [step for step in copies if step.fingerprint]
    others = (step for step in copies if not step.fingerprint)
    rest = (step for step in others if (step.companion_of, folded(step.path)) not in added)
    return [*pictures, *added.values(), *rest]


def require_room(plan: Plan) -> None:
    """The library and the folder for the rest may be on one disk."""
    needed, places = Counter[int](), dict[int, str]()
    existing = cache(nearest_folder)
    device_of = cache(lambda folder: system.stat(folder).st_dev)
    for file in (file for file in plan.files() if file.action == "add"):
        device = device_of(there := existing(os.path.dirname(file.path)))
        needed[device] += file.size + _BLOCK_BYTES
        places.setdefault(device, there)
    for device, there in places.items():
        if (size := needed[device] + _SPARE_BYTES) > (free := shutil.disk_usage(there).free):
            problem = f"the import needs {text.size(size)}, and {there} has {text.size(free)} free"
            raise DedupdError(f"{problem}; nothing was copied")
