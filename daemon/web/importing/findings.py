"""A plan of an import, and what it leaves out, sorted into the lists that the page shows."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from dedupd.daemon.engine.plan import Add, Plan, PlanLine, QuarantineStep
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.drives.importing import GUESSED_DATES
from dedupd.daemon.planners.drives.unticked import said_of, stamps_of
from dedupd.daemon.planners.drives.verdict import given_up
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.names import title_in
from dedupd.daemon.system import text
from dedupd.index import blob
from dedupd.index.damage.health import is_damaged
from dedupd.index.metadata.dates.file_names import has_date
from dedupd.index.records import NOT_WHOLE, Mark


def digest_of(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(ascii(part).encode())
    return digest.hexdigest()[:32]


def id_of(path: str, file: File | None = None) -> str:
    """Requests name files only by these, so they reach only what is listed, as it was listed."""
    return digest_of([path, file and stamps_of([file])])


@dataclass(frozen=True)
class Entry:
    """One file of a source, with its related files."""

    path: str
    why: MissingReason
    file: File | None = None  # if it is a picture or a video
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # of one that is unticked
    target: str = ""  # where it is copied to
    ours: File | None = None  # the library's file that it replaces or adds to
    keeper: File | None = None  # the library's file of the same picture, which an untick relies on
    replaces: bool = False
    ours_goes: bool = False  # for this file, or for another of the sources
    has_guessed_date: bool = False
    repeats: tuple[File, ...] = ()  # the source's other files of this picture, which are not copied
    twins: tuple[File, ...] = ()  # those of them that would make the very same replacement
    own_lines: tuple[PlanLine, ...] = ()  # of the plan, if its tick is expected to change no others

    @property
    def id(self) -> str:
        return id_of(self.path, self.file)

    @property
    def files(self) -> tuple[File, ...]:
        """What unticking it gives up."""
        return (self.file, *self.twins) if self.file else ()

    @property
    def others(self) -> tuple[File, ...]:
        """The other files of this picture that it is shown with, which an untick relies on."""
        return tuple(filter(None, (self.ours, self.keeper, *self.repeats)))

    @cached_property
    def lesser_repeats(self) -> tuple[File, ...]:
        """Those that are not known to hold all that it does."""
        return tuple(each for each in self.repeats if self.file and not _is_twin(self.file, each))

    @cached_property
    def as_shown(self) -> str:
        """It changes with all that decides what an untick means."""
        files, others = (sorted(stamps_of(each).items()) for each in (self.files, self.others))
        return digest_of(
            [files, said_of(self.files), others, self.why, self.replaces, bool(self.ours)]
        )


@dataclass(slots=True)
class Findings:
    """It does not change once it is shown, so requests read it while the next plan is made."""

    tickable: dict[str, Entry] = field(default_factory=dict)  # by path
    left_out: dict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))  # by kind
    lines: list[PlanLine] = field(default_factory=list)
    private: set[str] = field(default_factory=set)  # the true paths of such files, and their copies
    ignored: Counter[MissingReason] = field(default_factory=Counter)
    excluded: int = 0  # by a pattern or an untick
    notes: list[str] = field(default_factory=list)
    is_complete: bool = False  # an empty one stands in while the sources are being read


def of_plan(run: ImportRun, plan: Plan, unticked: list[Entry]) -> Findings:
    found, chosen = _begun(run), run.chosen
    found.lines = list(plan.files())
    found.private |= {line.path for line in found.lines if line.source in found.private}
    found.private |= {line.path for line in found.lines if line.companion_of in found.private}
    planned = {entry.path: entry for entry in _planned(run, plan)}
    for twin in [twin for entry in planned.values() for twin in entry.twins]:
        planned.pop(twin.path, None)
    found.tickable = planned | {e.path: e for e in _with_warnings(unticked, planned, found.private)}
    for path in planned.keys() & {each.path for entry in unticked for each in entry.repeats}:
        found.tickable[path] = replace(planned[path], own_lines=())  # a warning tells of it
    for missing in _not_taken(run):
        found.left_out[missing.why].append(_left(missing, missing.reason))
    for missing in run.left:
        if error := chosen.failed.get(missing.path):
            found.left_out["failed"].append(_left(missing, text.cause(error)))
        elif missing.file and not run.asked.leaves_out(missing):
            for reason in _uncarried(missing.file):
                found.left_out[MissingReason.ADDS].append(_left(missing, reason))
    by_path = {missing.path: missing for missing in run.left} if chosen.trusted else {}
    for path, other in (run.inventory.tally.likely | chosen.trusted).items():
        reason = f"it is most likely a re-encode of {blob.true_path(other)}"
        missing = by_path.get(path) or Missing(path, MissingReason.NEW, reason)
        found.left_out["likely"].append(_left(missing, reason))
    counts = {
        "Already in the library": sum(bool(each.keeper) for each in run.inventory.safe.values()),
        "Duplicates of another file in this import": chosen.repeats,
    }
    said = (
        f"{what}, so not copied: {text.count(n, 'picture')}." for what, n in counts.items() if n
    )
    found.notes = [*said, *given_up(run.inventory)]
    return found


def _with_warnings(
    unticked: Iterable[Entry], planned: dict[str, Entry], private: set[str]
) -> Iterator[Entry]:
    """Another file of the sources may do what the unticked one would have done."""
    changing = defaultdict[str, list[str]](list)
    for entry in planned.values():
        if entry.ours:
            changing[entry.ours.path].append(entry.path)
    for entry in unticked:
        still = {each.path: "the same picture is still imported" for each in entry.repeats}
        lesser = "only a file that may be poorer, or lack something, is still imported"
        still |= {each.path: lesser for each in entry.lesser_repeats}
        for path in changing[entry.ours.path] if entry.ours else ():
            how = "replaced" if planned[path].replaces else "added to"
            still[path] = f"your file is still {how}"
        places = ((what, blob.true_path(path)) for path, what in still.items() if path in planned)
        notes = (f"{what}, from {'a private file' if p in private else p}" for what, p in places)
        yield replace(entry, warnings=tuple(notes))


def of_verdict(run: ImportRun) -> Findings:
    found = _begun(run)
    for missing in run.left:
        found.left_out[missing.why].append(_left(missing, missing.reason))
    return found


def _begun(run: ImportRun) -> Findings:
    sources = run.inventory.tally.sources.values()
    private = {blob.true_path(each.path) for each in run.left if each.why is MissingReason.PRIVATE}
    ignored = sum((each.ignored for each in sources), Counter[MissingReason]())
    excluded = sum(each.excluded for each in sources)
    return Findings(private=private, ignored=ignored, excluded=excluded, is_complete=True)


def _left(missing: Missing, reason: str) -> Entry:
    return Entry(missing.path, missing.why, missing.file, (reason,))


def _not_taken(run: ImportRun) -> Iterator[Missing]:
    """All but the pictures that are copied, and the files that are settled by those."""
    files = [each.file for each in run.left if each.file and not run.asked.leaves_out(each)]
    taken = {file.path for file in files} | {c.path for file in files for c in file.companions}
    rest = run.inventory.rest
    for missing in (
        each for each in run.left if not taken.issuperset(each.goes_with or [each.path])
    ):
        if not (rest and rest.file_for(missing, missing.why in run.inventory.taken)):
            yield missing


def _planned(run: ImportRun, plan: Plan) -> Iterator[Entry]:
    adds = [step for step in plan.steps if isinstance(step, Add) and not step.is_rest]
    copies = {step.source: step for step in adds if step.source and step.data is None}
    lines = defaultdict[str, list[PlanLine]](list)  # by the new path of their picture
    for add in adds:
        lines[add.companion_of or add.path] += add.files()
    gains = defaultdict[str, list[str]](list)
    for gain in run.chosen.for_library:
        said = f"yours gets {os.path.basename(gain.path)}, {gain.reason}"
        gains[gain.companion_of].append(said.removesuffix(", "))
    new = {file.path: file for file in run.chosen.new}
    givers = Counter(e.keeper.path for e in run.left if e.keeper and not run.asked.leaves_out(e))
    replaced = {
        s.replaces.decision.file.path for s in adds if isinstance(s.replaces, QuarantineStep)
    }
    whys = {each.path: each.why for each in run.left if each.file}
    for missing in run.left:
        if not (file := missing.file) or run.asked.leaves_out(missing):
            continue
        repeats = tuple(run.chosen.repeats_of.get(file.path, ()))
        entry = Entry(file.path, missing.why, file, keeper=missing.keeper, repeats=repeats)
        step = copies.get(blob.true_path(file.path))
        if step and isinstance(step.replaces, QuarantineStep):
            poorer = step.replaces.decision.file
            notes = missing.reason, *missing.besides, *gains.get(step.path, ())
            others = (e for p in (file.path, step.path) for e in run.chosen.repeats_of.get(p, ()))
            again = {each.path: each for each in others if each.path != file.path}
            twins = (e for e in again.values() if _is_twin(e, file) and whys[e.path] is missing.why)
            entry = replace(entry, repeats=tuple(again.values()), twins=tuple(twins))
            yield replace(
                entry, target=step.path, ours=poorer, replaces=True, ours_goes=True, notes=notes
            )
        elif step:
            is_guessed = step.reason.startswith(tuple(GUESSED_DATES.values()))
            notes = *_oddities(new.get(file.path, file), missing), step.reason
            stands_alone = not repeats and len(file.along) == len(file.companions)
            own = tuple(lines[step.path]) if stands_alone else ()
            yield replace(
                entry, target=step.path, has_guessed_date=is_guessed, notes=notes, own_lines=own
            )
        elif file.path in new and not copies.keys().isdisjoint(
            map(blob.true_path, stamps_of([file]))
        ):
            yield replace(
                entry, notes=("only the related files that the library lacks are copied",)
            )
        elif missing.keeper and missing.keeper.path in gains:
            ours = missing.keeper
            brings = missing.reason, *missing.besides, "other files of the sources add to yours too"
            notes = *(brings if givers[ours.path] > 1 else gains[ours.path]), *_uncarried(file)
            yield replace(entry, ours=ours, ours_goes=ours.path in replaced, notes=notes)


def _is_twin(other: File, file: File) -> bool:
    """Whether it holds nothing that the file does not."""
    labels = {*other.place.folder_labels} - {*file.place.folder_labels}
    name = os.path.basename(other.path)
    is_telling = name != os.path.basename(file.path) and (title_in(name) or has_date(name))
    has_more = other.companions or other.listed or other.tags - file.tags or labels or is_telling
    return other.fingerprint.digest == file.fingerprint.digest and not has_more


def _oddities(file: File, missing: Missing) -> Iterator[str]:
    if file.fingerprint.traits & NOT_WHOLE:
        fault = "is damaged" if is_damaged(file.fingerprint) else "cannot be decoded"
        yield f"it {fault}, and is copied as it is"
    if Mark.SECOND_COPY in file.marks:
        yield f"the library has this picture, and gets it as a second file: {missing.reason}"
        yield from missing.besides


def _uncarried(file: File) -> list[str]:
    kinds = dict.fromkeys(each.label for each in file.listed if each.uncarried)
    return [f"this cannot be carried over: {', '.join(kinds)}"] if kinds else []
