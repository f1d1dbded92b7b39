"""For `clean --merge`: work out what must be carried to a keeper for its copies to go."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

from dedupd.daemon.engine.decision import Decision, decide, why_no_keeper
from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.losses import are_twins, conflicts_of, said_only_of
from dedupd.daemon.engine.merged_facts import MergedFacts
from dedupd.daemon.engine.notes import (
    described,
    folders_date,
    merge_job,
    merging,
    notes_among,
    read_note,
    read_notes,
)
from dedupd.daemon.engine.plan import Add, QuarantineStep
from dedupd.daemon.policy import labels, ranks
from dedupd.daemon.policy.files import Companion, File, Rules
from dedupd.daemon.policy.folder_dates import date_in
from dedupd.daemon.policy.objections import Objection, RefusedError, Why, because, objections_to
from dedupd.daemon.roots.companion_names import (
    EDIT_SUFFIXES,
    apple_double_of,
    file_named_by,
    is_apple_double,
    name_beside,
)
from dedupd.daemon.system.paths import folded, relative, steps_of
from dedupd.index import blob
from dedupd.index.comparison import SAME_BYTES, Comparison, Kind
from dedupd.index.formats import RAW_SUFFIXES, suffix_of
from dedupd.index.jobs import Task
from dedupd.index.metadata.dates.file_names import has_date
from dedupd.index.metadata.merge.merging_result import MergedSidecar
from dedupd.index.metadata.model.described import Described, Listed
from dedupd.index.work import index

_CARRIED = {Why.ADDS, Why.CONFLICT, Why.NO_TWIN, Why.TWIN_DIFFERS, Why.NAME, Why.LISTED}
_CARRIED |= {Why.FOLDER_NAME}
_DAY_NS = 86400 * 10**9


@dataclass(frozen=True, slots=True)
class MergeOptions:
    """How a merge was asked for."""

    keeper_wins: bool = False


@dataclass(frozen=True, slots=True)
class _Gains:
    """What one keeper is to be given so far."""

    keeper: File
    sidecar: bytes | None  # its XMP, as it will be
    copies: dict[str, Companion] = field(default_factory=dict)  # by the path of the copy
    carried: tuple[str, ...] = ()  # the facts that the sidecar gains
    made_from: tuple[str, ...] = ()
    packets: tuple[bytes, ...] = ()  # those facts as XMP, to be remembered

    def with_facts(self, merged: MergedSidecar, sources: list[str]) -> "_Gains":
        if merged.sidecar is None:
            return self
        return replace(
            self,
            sidecar=merged.sidecar,
            carried=(*self.carried, *merged.carried),
            made_from=(*self.made_from, *sources),
            packets=(*self.packets, merged.gained),
        )


@dataclass(slots=True)
class MergePlanner:
    """Decides as `decide` does, but lets a file go if what it adds can be carried to the keeper."""

    facts: Facts
    rules: Rules
    asked: MergeOptions
    _gains: dict[str, _Gains] = field(default_factory=dict)

    def decide(self, file: File, keeper: File, comparison: Comparison) -> Task[Decision]:
        is_replaced = keeper.replaces == file.path
        if is_replaced:
            file = self.facts.in_place_of(file, keeper, keeper.path, _renamed(file, keeper.path))[0]
        decision = yield from decide(file, keeper, comparison, self.rules)
        if not (decision.objections or is_replaced):
            return decision
        if not all(_can_be_carried(each, decision) for each in decision.objections):
            return decision
        if _has_the_only_label(decision, self.rules):
            return decision
        if decision.may_be_another_picture and not self.rules.likely:
            return decision.refused(because(Why.MAY_BE_ANOTHER))
        if not keeper.place.is_writable:
            return decision.refused(because(Why.KEEPER_READ_ONLY))
        try:
            gains = self._gains_of(keeper)
            if keeper.place.is_source and keeper.listed and not self.has_given(keeper):
                gains = yield from _with_what_is_listed(gains)
            # A damaged file's sidecar was written for the very picture that now comes back.
            if is_replaced and not comparison.damage:
                gains = yield from _reframed(gains, decision)
            gains, conflicts = yield from self._with_all_of(gains, decision)
            if gains.packets and (fixed := _why_no_new_sidecar(keeper)):
                raise RefusedError(fixed)
        except RefusedError as error:
            return decision.refused(error.objection)
        self._gains[keeper.path] = gains
        is_merged = bool(decision.objections)
        return replace(decision, objections=(), waived=conflicts, is_merged=is_merged)

    def has_given(self, keeper: File) -> bool:
        """Whether the keeper is to gain anything so far."""
        return keeper.path in self._gains

    def _gains_of(self, keeper: File) -> _Gains:
        if found := self._gains.get(keeper.path):
            return found
        return _Gains(keeper, read_note(keeper.sidecar) if keeper.sidecar else None)

    def _with_all_of(
        self, gains: _Gains, decision: Decision
    ) -> Task[tuple[_Gains, tuple[Objection, ...]]]:
        """With all that the file adds, and the contradictions that are waived for it."""
        file, keeper, comparison = decision.file, decision.keeper, decision.comparison
        lacking = _lacking(decision)
        notes = [n for n in notes_among(file, lacking) if suffix_of(n.path) in (".xmp", ".json")]
        for companion in lacking:
            if obstacle := _why_it_cannot_follow(companion, decision):
                raise RefusedError(obstacle)
            if not (companion.is_note and suffix_of(companion.path) == ".xmp"):
                gains = yield from self._with_copy(gains, companion, file)
        copy = said_only_of(file, keeper)
        folders = (o.details[0] for o in decision.objections if o.why is Why.FOLDER_NAME)
        copy = replace(
            copy,
            notes=read_notes(notes),
            listed=(*copy.listed, *(Listed(folder=name) for name in folders)),
        )
        if not (copy.notes or copy.listed or copy.title or comparison.adds):
            return gains, ()
        # Where the library's own file is the one to go, its values must not be the ones to lose.
        wins = self.asked.keeper_wins and not decision.is_replacement
        copy = replace(copy, name=os.path.basename(file.path), folders_date=folders_date(file))
        merged = yield from merging(copy, _described(keeper), comparison, gains.sidecar, wins)
        conflicts = tuple(conflicts_of(merged))
        if conflicts and not wins:
            raise RefusedError(conflicts[0])
        _require_unblocked(merged)
        return gains.with_facts(merged, [file.path, *_sources_of(notes, copy.listed)]), conflicts

    def _with_copy(self, gains: _Gains, companion: Companion, file: File) -> Task[_Gains]:
        keeper = gains.keeper
        path = name_beside(companion.path, file.path, keeper.path)
        stem = os.path.splitext(keeper.path)[0]
        if folded(path) == folded(stem + ".xmp") and self._shares_stem(keeper):
            raise RefusedError(because(Why.NAME_TAKEN, os.path.basename(companion.path), path))
        present = {c.path: c for c in keeper.companions} | gains.copies
        taken = next((c for p, c in present.items() if folded(p) == folded(path)), None)
        tagged = taken if taken and not companion.tags - taken.tags else None
        if tagged and (is_apple_double(path) or (yield from are_twins(companion, tagged))):
            return gains
        if taken or os.path.lexists(path):
            raise RefusedError(because(Why.NAME_TAKEN, os.path.basename(companion.path), path))
        return replace(gains, copies=gains.copies | {path: companion})

    def _shares_stem(self, keeper: File) -> bool:
        return any(each != keeper.replaces for each in self.facts.families.of(keeper.path).others)

    def copy_in_place_of(self, rival: Decision) -> File | None:
        """The better file as it would be under the poorer one's name, if it can be put there."""
        better, poorer = rival.file, rival.keeper
        is_needed = {Why.BETTER, Why.CANNOT_CARRY} & {each.why for each in rival.objections}
        if poorer.place.is_source:
            return None
        path = poorer.path
        if better.fingerprint.format is not poorer.fingerprint.format:
            path = os.path.splitext(path)[0] + os.path.splitext(better.path)[1]
        if not is_needed or (path != poorer.path and os.path.lexists(path)):
            return None
        return self.facts.in_place_of(poorer, better, path, _renamed(poorer, path))[1]

    def completes(self, order: list[File], decisions: dict[str, Decision]) -> bool:
        """Whether, for each better file that is to be copied, it and the poorer one do go."""
        going = {p: each.keeper for p, each in decisions.items() if not each.objections}
        copies = (file for file in order if file.source)
        return all(
            going.get(copy.replaces) is copy
            # A damaged file is healed even if its good copy has to stay.
            and (going.get(copy.source) is copy or decisions[copy.replaces].comparison.damage)
            for copy in copies
        )

    def additions(self, decisions: dict[str, Decision]) -> Task[tuple[Add, ...]]:
        """Sidecars and companions first, then each better file in its poorer one's place."""
        going = [each for each in decisions.values() if not each.objections]
        oldest = {d.keeper.path: d for d in sorted(going, key=lambda d: -d.file.stamp.mtime_ns)}
        for decision in (each for each in going if not each.may_be_another_picture):
            is_oldest = oldest[decision.keeper.path] is decision
            yield from self._carry_hinted_date(decision, is_oldest)
        steps = [step for gains in self._gains.values() for step in _steps_for(gains)]
        for decision in (each for each in going if each.is_replacement):
            copy, reason = decision.keeper, "it is the better file"
            new = copy.path, copy.stamp.size, copy.source
            hold = QuarantineStep(decision)
            steps.append(Add(*new, fingerprint=copy.fingerprint, reason=reason, replaces=hold))
        return tuple(steps)

    def _carry_hinted_date(self, decision: Decision, is_oldest: bool) -> Task[None]:
        """The date in its name or its time stamp. It yields to any real one, and keeps no file."""
        file, keeper = decision.file, decision.keeper
        name, theirs = os.path.basename(file.path), os.path.basename(keeper.path)
        is_earlier = _DAY_NS < file.stamp.mtime_ns < keeper.stamp.mtime_ns - _DAY_NS
        above = steps_of(relative(keeper.place.folder, keeper.place.top))
        is_earlier = is_earlier and not date_in(above)  # its folder's date ranks higher
        is_worth_reading = ((is_oldest and is_earlier) or has_date(name)) and not has_date(theirs)
        if is_worth_reading and keeper.place.is_writable and not _why_no_new_sidecar(keeper):
            gains, modified = (
                self._gains_of(keeper),
                0 if date_in(above) else file.stamp.mtime_ns / 1e9,
            )
            # All that its own file holds has been dealt with, so the keeper's stands in for it.
            own = _described(file)
            notes = _without_json(own.notes)
            copy = replace(own, side=keeper.side, modified=modified, notes=notes, listed=())
            merged = yield from merging(copy, _described(keeper), SAME_BYTES, gains.sidecar)
            self._gains[keeper.path] = gains.with_facts(merged, [file.path])


def sidecar_for(
    file: File, target: str, base: Add | None = None, folders: Iterable[Listed] = ()
) -> Task[Add | None]:
    """For a picture that is imported to `target`: its JSON, its notes and its `folders`, as XMP.

    It begins with all that is in `base`, which a merge has planned for the picture, or else in
    the picture's own sidecar.
    """
    gains = _Gains(replace(file, path=target, companions=(), sidecar=""), None)
    if base:
        gains = replace(gains, sidecar=base.data, made_from=base.made_from)
        gains = replace(gains, packets=base.merged.packets if base.merged else ())
    elif file.sidecar:
        gains = replace(gains, made_from=(file.sidecar,))
    file = replace(file, listed=(*file.listed, *folders))
    return (yield from _with_its_notes(file, gains)) or base


def completed_sidecar(file: File) -> Task[Add | None]:
    """The same for a picture of the library, if its sidecar lacks any of that."""
    is_taken = os.path.lexists(file.path + ".xmp") and not _own_sidecar(file)
    if not file.place.is_writable or is_taken or _why_no_new_sidecar(file):
        return None
    return (yield from _with_its_notes(file, _Gains(file, None)))


def _with_its_notes(file: File, gains: _Gains) -> Task[Add | None]:
    notes = [n for n in notes_among(file, file.companions) if suffix_of(n.path) == ".json"]
    if not (notes or any(each.label for each in file.listed)):
        return None
    if gains.sidecar is None and file.sidecar:
        gains = replace(gains, sidecar=read_note(file.sidecar))
    copy, whole = (
        Described(
            file.side,
            notes=read_notes(notes),
            listed=file.listed,
        ),
        _described(file),
    )
    name = os.path.basename(gains.keeper.path)
    own = replace(whole, name=name, notes=_without_json(whole.notes), listed=())
    merged = yield from merging(copy, own, SAME_BYTES, gains.sidecar, keeper_wins=True)
    if merged.sidecar is None:
        return None
    return next(_steps_for(gains.with_facts(merged, _sources_of(notes, file.listed))))


def _with_what_is_listed(gains: _Gains) -> Task[_Gains]:
    """What its program says of a new picture comes first, so that a repeat can contradict it."""
    keeper = gains.keeper
    said, own = Described(keeper.side, listed=keeper.listed), replace(_described(keeper), listed=())
    merged = yield from merging(said, own, SAME_BYTES, gains.sidecar, keeper_wins=True)
    return gains.with_facts(merged, _sources_of((), keeper.listed))


def _sources_of(notes: Iterable[Companion], listed: Iterable[Listed]) -> list[str]:
    """`undo` removes a sidecar only while every file that it was made from is there."""
    return [*(note.path for note in notes), *(e.source for e in listed if e.label and e.source)]


def new_sidecar(keeper: File, merged: MergedSidecar) -> Add:
    """The step that writes what `merged` has worked out. Raises RefusedError if none may."""
    if not keeper.place.is_writable:
        raise RefusedError(because(Why.READ_ONLY))
    if fixed := _why_no_new_sidecar(keeper):
        raise RefusedError(fixed)
    return next(_steps_for(_Gains(keeper, None).with_facts(merged, [keeper.path])))


def _described(keeper: File) -> Described:
    return described(keeper, with_xmp=False)


def _without_json(notes: Iterable[tuple[str, bytes]]) -> tuple[tuple[str, bytes], ...]:
    return tuple(note for note in notes if suffix_of(note[0]) != ".json")


def _require_unblocked(merged: MergedSidecar) -> None:
    if merged.blocked:
        why = Why.NOT_UNDERSTOOD if merged.is_blocked_by_unknown else Why.CANNOT_CARRY
        raise RefusedError(because(why, ", ".join(merged.blocked)))


def _can_be_carried(objection: Objection, decision: Decision) -> bool:
    """Tags can follow only in a `._` file, since a merge sets no attribute of the keeper's."""
    if objection.why in (Why.NAME, Why.FOLDER_NAME):
        return labels.can_be_written(
            objection.details[0], blob.has_guessed_name(decision.file.path)
        )
    if objection.why is not Why.ATTRIBUTES or objection.details[0] != "it":
        return objection.why in _CARRIED
    file, wanted = decision.file, apple_double_of(decision.file.path)
    in_double = (each.tags for each in file.companions if each.path == wanted)
    return not file.tags.difference(decision.keeper.tags, *in_double)


def _has_the_only_label(decision: Decision, rules: Rules) -> bool:
    """If its plain twin can go for it instead, the folder stays, and no sidecar is needed."""
    file, keeper, comparison = decision.file, decision.keeper, decision.comparison
    has_label = any(each.why is Why.FOLDER_NAME for each in decision.objections)
    if not has_label or file.place.is_source or keeper.source or comparison.kind is not Kind.EXACT:
        return False
    has_more = keeper.place.folder_labels or keeper.companions or keeper.tags or keeper.listed
    is_as_well_placed = ranks.rank(file.place, rules) == ranks.rank(keeper.place, rules)
    is_refused = objections_to(keeper, file, comparison, rules) or why_no_keeper(
        keeper, file, rules
    )
    return is_as_well_placed and not (has_more or is_refused)


def _lacking(decision: Decision) -> list[Companion]:
    """The companions that the keeper has no twin of. A `._` file counts only for its tags."""
    file = decision.file
    lacking = [c for c in file.companions if c.path not in decision.twins and not c.is_litter]
    doubles = {apple_double_of(each.path) for each in lacking}
    if file.tags - decision.keeper.tags:
        doubles.add(apple_double_of(file.path))
    return [each for each in lacking if each.path in doubles or not is_apple_double(each.path)]


def _why_it_cannot_follow(companion: Companion, decision: Decision) -> Objection | None:
    name, suffix = os.path.basename(companion.path), suffix_of(companion.path)
    if companion.is_doubtful:
        return because(Why.MIGHT_BELONG, name)
    if companion.is_note and suffix == ".xmp":  # it is read, not copied
        lacking = ", ".join(sorted(tag for tag, _ in companion.tags))
        return because(Why.ATTRIBUTES, name, lacking) if lacking else None
    # An edit holds only for the pixels that it was made on. A RAW's follows with that very RAW.
    has_raw = any(suffix_of(each.path) in RAW_SUFFIXES for each in decision.file.companions)
    is_the_pictures = file_named_by(name)[1] == suffix_of(decision.file.path) or not has_raw
    is_edit = suffix in EDIT_SUFFIXES and not is_apple_double(name) and is_the_pictures
    if is_edit and not _has_same_pixels(decision.comparison):
        return because(Why.CANNOT_CARRY, f"the edits in {name} to a copy with other pixels")
    return None


def _has_same_pixels(comparison: Comparison) -> bool:
    return comparison.kind in (Kind.EXACT, Kind.PIXEL) and not comparison.turn


def _reframed(gains: _Gains, decision: Decision) -> Task[_Gains]:
    """The sidecar stays where it is, so it must be made to fit the file that takes the place."""
    poorer, better = decision.file, decision.keeper
    reframe, turn = index.metadata.merge.merging.reframe, decision.comparison.turn
    call = partial(reframe, poorer.side, better.side, turn, gains.sidecar)
    merged = yield from merge_job(call, poorer.stamp.size + better.stamp.size)
    _require_unblocked(merged)
    return gains.with_facts(merged, [better.source])


def _renamed(poorer: File, path: str) -> list[str]:
    """The companions that a picture at `path` would have under another name."""
    paths = (companion.path for companion in poorer.companions)
    return [p for p in paths if path != poorer.path and name_beside(p, poorer.path, path) != p]


def _own_sidecar(keeper: File) -> Companion | None:
    """The one that a merge replaces. An `a.xmp` may be a RAW's too, so it is only started from."""
    wanted = folded(keeper.path + ".xmp")
    return next((each for each in keeper.companions if folded(each.path) == wanted), None)


def _why_no_new_sidecar(keeper: File) -> Objection | None:
    own = _own_sidecar(keeper)
    if own and (own.is_kept or own.is_link or own.is_excluded or own.tags or keeper.place.kept):
        return because(Why.SIDECAR_FIXED, own.path)
    return None


def _steps_for(gains: _Gains) -> Iterator[Add]:
    keeper, own, made_from = gains.keeper, _own_sidecar(gains.keeper), gains.made_from
    sidecar = own.path if own else keeper.path + ".xmp"
    if made_from and keeper.sidecar and not own:
        made_from = (keeper.sidecar, *made_from)
    if made_from and gains.sidecar is not None:
        yield Add(
            sidecar,
            len(gains.sidecar),
            data=gains.sidecar,
            made_from=tuple(dict.fromkeys(made_from)),
            reason="with " + ", ".join(dict.fromkeys(gains.carried)),
            companion_of=keeper.path,
            replaces=read_note(sidecar) if own else None,
            merged=MergedFacts.of(keeper.fingerprint, gains.packets),
        )
    # A JSON comes after the sidecar with its facts, since it makes the merge look complete.
    for path, source in gains.copies.items():
        yield Add(path, source.stamp.size, source.path, companion_of=keeper.path)
