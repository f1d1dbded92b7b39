"""For `clean --merge`: work out what must be carried to a keeper for its copies to go."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dedupd.daemon.gate.plan import Add, Hold
from dedupd.daemon.judge.decision import Decision, decide
from dedupd.daemon.judge.losses import are_twins, conflicts_of, merging, read_note
from dedupd.daemon.library.facts import Facts
from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import Companion, File, Rules
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.roots.companions import is_named_for, name_beside
from dedupd.index.comparison import Comparison
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import Task
from dedupd.index.metadata.merge.merging_result import Merged

_CARRIED = {Why.ADDS, Why.CONFLICT, Why.NO_TWIN, Why.TWIN_DIFFERS}
_DAY_NS = 86400 * 10**9


@dataclass(frozen=True, slots=True)
class Merging:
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

    def with_facts(self, merged: Merged, sources: list[str]) -> "_Gains":
        if merged.sidecar is None:
            return self
        carried, made_from = (*self.carried, *merged.carried), (*self.made_from, *sources)
        return replace(self, sidecar=merged.sidecar, carried=carried, made_from=made_from)


@dataclass(slots=True)
class Merge:
    """Decides as `decide` does, but lets a file go if what it adds can be carried to the keeper."""

    facts: Facts
    rules: Rules
    asked: Merging
    _gains: dict[str, _Gains] = field(default_factory=dict)

    def decide(self, file: File, keeper: File, comparison: Comparison) -> Task[Decision]:
        if keeper.replaces == file.path:
            file = self.facts.in_place_of(file, keeper, keeper.path, _renamed(file, keeper.path))[0]
        decision = yield from decide(file, keeper, comparison, self.rules)
        if not decision.objections or any(o.why not in _CARRIED for o in decision.objections):
            return decision
        if not keeper.place.is_writable:
            return decision.refused(because(Why.KEEPER_READ_ONLY))
        lacking = [each for each in file.companions if each.path not in decision.twins]
        gains = self._gains_of(keeper)
        for companion in (each for each in lacking if each.path != file.sidecar):
            found = yield from self._with_copy(gains, companion, file)
            if isinstance(found, Objection):
                return decision.refused(found)
            gains = found
        found_facts, conflicts = yield from self._with_facts(gains, decision, lacking)
        if isinstance(found_facts, Objection):
            return decision.refused(found_facts)
        self._gains[keeper.path] = found_facts
        return replace(decision, objections=(), waived=conflicts, is_merged=True)

    def _gains_of(self, keeper: File) -> _Gains:
        if found := self._gains.get(keeper.path):
            return found
        return _Gains(keeper, read_note(keeper.sidecar) if keeper.sidecar else None)

    def _with_copy(
        self, gains: _Gains, companion: Companion, file: File
    ) -> Task[_Gains | Objection]:
        keeper = gains.keeper
        path = name_beside(companion.path, file.path, keeper.path)
        stem = os.path.splitext(keeper.path)[0]
        if names.folded(path) == names.folded(stem + ".xmp") and self._shares_stem(keeper):
            path = keeper.path + ".xmp"
        present = {c.path: c for c in keeper.companions} | gains.copies
        taken = next((c for p, c in present.items() if names.folded(p) == names.folded(path)), None)
        if taken and not companion.tags - taken.tags and (yield from are_twins(companion, taken)):
            return gains
        if taken or os.path.lexists(path):
            return because(Why.NAME_TAKEN, os.path.basename(companion.path), path)
        return replace(gains, copies=gains.copies | {path: companion})

    def _shares_stem(self, keeper: File) -> bool:
        return any(each != keeper.replaces for each in self.facts.families.of(keeper.path).others)

    def _with_facts(
        self, gains: _Gains, decision: Decision, lacking: list[Companion]
    ) -> Task[tuple[_Gains | Objection, tuple[Objection, ...]]]:
        """With what the file and its notes say, and the contradictions that are waived for it."""
        file = decision.file
        # Where the library's own file is the one to go, its values must not be the ones to lose.
        wins = self.asked.keeper_wins and decision.keeper.replaces != file.path
        pair = file, decision.keeper, decision.comparison
        xmp = next((each for each in lacking if each.path == file.sidecar), None)
        notes = [each.path for each in lacking if suffix_of(each.path) == ".json"]
        notes = [n for n in notes if not any(is_named_for(n, c.path) for c in file.companions)]
        if not (xmp or notes or decision.comparison.adds):
            return gains, ()
        all_notes = [*notes, xmp.path] if xmp else notes
        merged = yield from merging(*pair, all_notes, gains.sidecar, wins)
        conflicts = tuple(conflicts_of(merged))
        if conflicts and not wins:
            return conflicts[0], ()
        # A first sidecar is copied whole, which keeps a history of edits that could not be merged.
        if xmp and gains.sidecar is None and not conflicts and not decision.comparison.turn:
            copied = yield from self._with_copy(gains, xmp, file)
            if isinstance(copied, Objection):
                return copied, ()
            gains = replace(copied, sidecar=read_note(xmp.path))
            merged = yield from merging(*pair, notes, gains.sidecar, wins)
        if merged.blocked:
            return because(Why.CANNOT_CARRY, ", ".join(merged.blocked)), ()
        if merged.sidecar is not None and (fixed := _why_no_new_sidecar(gains.keeper)):
            return fixed, ()
        return gains.with_facts(merged, [file.path, *all_notes]), conflicts

    def copy_in_place_of(self, rival: Decision) -> File | None:
        """The better file as it would be under the poorer one's name, if it can be put there."""
        better, poorer = rival.file, rival.keeper
        is_needed = {Why.BETTER, Why.CANNOT_CARRY} & {each.why for each in rival.objections}
        path = poorer.path
        if better.fingerprint.format is not poorer.fingerprint.format:
            path = os.path.splitext(path)[0] + os.path.splitext(better.path)[1]
        # The library's file is the right way up, so a turned one is no stand-in for it.
        if (
            not is_needed
            or rival.comparison.turn
            or (path != poorer.path and os.path.lexists(path))
        ):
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
        """Companions and sidecars first, then each better file in its poorer one's place."""
        going = [each for each in decisions.values() if not each.objections]
        oldest = {d.keeper.path: d for d in sorted(going, key=lambda d: -d.file.stamp.mtime_ns)}
        for decision in oldest.values():
            yield from self._carry_file_date(decision)
        steps = [step for gains in self._gains.values() for step in _steps_for(gains)]
        for decision in (each for each in going if each.keeper.replaces == each.file.path):
            copy, reason = decision.keeper, "it is the better file"
            new = copy.path, copy.stamp.size, copy.source
            hold = Hold(decision)
            steps.append(Add(*new, fingerprint=copy.fingerprint, reason=reason, replaces=hold))
        return tuple(steps)

    def _carry_file_date(self, decision: Decision) -> Task[None]:
        """Last of all, so that it yields to any real date. It never keeps a file."""
        file, keeper = decision.file, decision.keeper
        is_earlier = _DAY_NS < file.stamp.mtime_ns < keeper.stamp.mtime_ns - _DAY_NS
        if is_earlier and keeper.place.is_writable and not _why_no_new_sidecar(keeper):
            gains, date = self._gains_of(keeper), file.stamp.mtime_ns / 1e9
            pair = file, keeper, decision.comparison
            merged = yield from merging(*pair, [], gains.sidecar, True, date)
            if not merged.blocked:
                self._gains[keeper.path] = gains.with_facts(merged, [file.path])


def _renamed(poorer: File, path: str) -> list[str]:
    """The companions that a picture at `path` would have under another name."""
    paths = (companion.path for companion in poorer.companions)
    return [p for p in paths if path != poorer.path and name_beside(p, poorer.path, path) != p]


def _own_sidecar(keeper: File) -> Companion | None:
    """The one that a merge replaces. An `a.xmp` may be a RAW's too, so it is only started from."""
    wanted = names.folded(keeper.path + ".xmp")
    return next((each for each in keeper.companions if names.folded(each.path) == wanted), None)


def _why_no_new_sidecar(keeper: File) -> Objection | None:
    own = _own_sidecar(keeper)
    if own and (own.is_kept or own.is_link or own.is_excluded or own.tags or keeper.place.kept):
        return because(Why.SIDECAR_FIXED, own.path)
    return None


def _steps_for(gains: _Gains) -> Iterator[Add]:
    keeper, copies = gains.keeper, dict(gains.copies)
    own, made_from = _own_sidecar(keeper), gains.made_from
    sidecar = own.path if own else keeper.path + ".xmp"
    if made_from and (whole := copies.pop(sidecar, None)):
        made_from = (whole.path, *made_from)
    elif made_from and keeper.sidecar and not own:
        made_from = (keeper.sidecar, *made_from)
    for path, source in copies.items():
        yield Add(path, source.stamp.size, source.path, companion_of=keeper.path)
    if made_from and gains.sidecar is not None:
        yield Add(
            sidecar,
            len(gains.sidecar),
            data=gains.sidecar,
            made_from=tuple(dict.fromkeys(made_from)),
            reason="with " + ", ".join(dict.fromkeys(gains.carried)),
            companion_of=keeper.path,
            replaces=read_note(sidecar) if own else None,
        )
