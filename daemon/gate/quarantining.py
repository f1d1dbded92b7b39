"""The gate's checks before a picture goes to the quarantine."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision, decide
from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.held_keepers import held_rules_version, role_of_copy
from dedupd.daemon.engine.plan import Plan, QuarantineStep
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.objections import RefusedError, Why, objections_to
from dedupd.daemon.quarantine.batches import Batch, Moved
from dedupd.daemon.quarantine.mover import Move, Mover
from dedupd.daemon.quarantine.record import HeldFile, QuarantineRecord, new_id
from dedupd.daemon.quarantine.roles import Role, UserChoice
from dedupd.daemon.system.errors import InUseError, all_at_once, each_of
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within
from dedupd.index import system
from dedupd.index.comparison import Comparison
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Task
from dedupd.index.records import Fingerprint, Stamp

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof


@dataclass(frozen=True, slots=True)
class CheckedMove:
    """A step that was decided anew, and whose files were read again."""

    step: QuarantineStep
    decision: Decision
    proof: "Proof"


class Quarantining:
    """Carries out the Hold steps of one plan."""

    def __init__(
        self,
        context: Context,
        mover: Mover,
        quarantine_for: Callable[[str], str],
        plan: Plan,
        batch: Batch,
    ) -> None:
        self._facts, self._roots, self._mover = context.facts, context.roots, mover
        self._plan, self._batch = plan, batch
        # What is true of a whole folder is looked up once for each group of moves.
        self._place_of, self._is_online = cache(self._facts.places.of), cache(self._roots.is_online)
        self._quarantine_for = cache(quarantine_for)

    def check(self, step: QuarantineStep, replacing: bool = False) -> Task[CheckedMove]:
        """Decides anew, on the files as they are. Only the pixels' verdict is taken over."""
        planned = step.decision
        file, keeper = planned.file, planned.keeper
        if replacing or not self._is_as_planned(planned):
            file, keeper = self._as_now(planned, replacing, self._facts)
        rules, in_full = self._plan.rules, bool(planned.waived)
        decision = yield from decide(file, keeper, planned.comparison, rules, in_full)
        return CheckedMove(
            step, decision, (yield from proving.of_decision(decision, planned.waived))
        )

    def commit(self, checked: list[CheckedMove]) -> list[str | Exception]:
        with self._mover.exclusive():
            return each_of(self.hold(checked), lambda held: held.lead.held)

    def hold(self, checked: list[CheckedMove]) -> list[QuarantineRecord | Exception]:
        """The caller has the mover's lock, so marks and settings cannot change any more."""
        for looked_up in (self._place_of, self._is_online, self._quarantine_for):
            looked_up.cache_clear()
        with self._facts.catalog.store.reading():
            pairs = each_of(checked, partial(self._last_check, self._facts.for_one_pass()))
        return all_at_once(each_of(pairs, lambda pair: self._move_for(pair[0], pair[1])), self.move)

    def move(self, moves: list[Move]) -> list[QuarantineRecord | Exception]:
        self._batch.note([Moved(held.id, held.lead.path) for held, _ in moves])
        results = zip(moves, self._mover.hold(moves, self._plan.by), strict=True)
        return [each if isinstance(each, Exception) else move.held for move, each in results]

    def _is_as_planned(self, planned: Decision) -> bool:
        """Two lone files that kept their stamps need no new look before the last one."""
        pair = planned.file, planned.keeper
        is_plain = not (planned.waived or planned.is_merged or any(f.companions for f in pair))
        with suppress(OSError):
            return is_plain and all(
                each.stamp == Stamp.of(system.lstat(each.path))
                and each.place == self._place_of(os.path.dirname(each.path))
                for each in pair
            )
        return False

    def _as_now(self, planned: Decision, replacing: bool, facts: Facts) -> tuple[File, File]:
        file, keeper = planned.file, planned.keeper
        listed = [companion.path for companion in file.companions]
        ours = self._read(file, facts)
        if replacing:  # the better file is only read, so it may be on a card or in an archive
            better = self._facts.of(keeper.source, keeper.fingerprint)
            ours, theirs = self._facts.in_place_of(ours, better, keeper.path, listed)
        else:
            theirs = self._read(keeper, facts)
        # One that it shares stays where it is, and may be what this very plan gave the keeper.
        present = [c.path for c in ours.companions if c.path in listed or not c.shared_with]
        if ours.stamp != file.stamp or present != listed:
            raise ChangedError(file.path)
        return ours, theirs

    def _read(self, planned: File, facts: Facts) -> File:
        path = planned.path
        if not self._is_online(folder := os.path.dirname(path)):
            raise ChangedError(path)
        labels = self._plan.rules.labels.get(path, ())
        return facts.of(path, planned.fingerprint, labels, self._place_of(folder))

    def _last_check(self, facts: Facts, checked: CheckedMove) -> tuple[CheckedMove, File]:
        """Gives the file as it is now too."""
        decision = checked.decision
        file, keeper, comparison = decision.file, decision.keeper, decision.comparison
        ours, theirs = self._as_now(decision, bool(keeper.source), facts)
        rules = self._plan.rules
        for objection in objections_to(ours, theirs, comparison, rules):
            if objection not in objections_to(file, keeper, comparison, rules):
                raise RefusedError(objection)
        if (theirs.place, theirs.listed) != (keeper.place, keeper.listed):
            raise ChangedError(keeper.path)
        if ours.listed != file.listed:
            raise ChangedError(file.path)
        return checked, ours

    def _move_for(self, checked: CheckedMove, ours: File) -> Move:
        step, decision, proof = checked.step, checked.decision, checked.proof
        file, keeper, comparison = decision.file, decision.keeper, decision.comparison
        paths, shown = [file.path, *(each.path for each in ours.along)], list(step.files())
        if not {each.path for each in shown}.issuperset(paths):
            raise ChangedError(file.path)
        parts = [proof.seen.part(path, decision.keeper_of(path), path, "") for path in paths]
        conflicts = tuple(o.details for o in decision.objections if o.why is Why.CONFLICT)
        copy = role_of_copy(decision, conflicts, is_old_keeper=bool(keeper.source))
        role = UserChoice(copy.sidecar) if step.is_choice else copy
        why = Comparison(comparison.kind, shown[0].reason)
        held = self.record(parts, role, file.fingerprint, why)
        left = tuple(each.path for each in file.companions if each.path not in paths)
        prefer = tuple(
            folder for folder in self._plan.rules.prefer if is_within(keeper.path, folder)
        )
        return Move(replace(held, left=left, prefer=prefer), proof)

    def record(
        self, parts: list[HeldFile], role: Role, fingerprint: Fingerprint, why: Comparison
    ) -> QuarantineRecord:
        """Gives each part its place in the quarantine."""
        paths = [part.path for part in parts]
        if not (root := self._roots.of(paths[0])):
            raise ChangedError(paths[0])
        for path in paths:
            if native.is_in_use(path) and not Mounts().is_network(path):
                raise InUseError(path)
            if not is_within(path, root.path):
                raise DedupdError(f"{path} lies outside the root {root.path}")
        if not (root.watched or root.marker):
            self._roots.mark(root)  # so that its quarantine is found when it is plugged in again
        folder = self._quarantine_for(root.path)
        places = zip(parts, self._mover.place_for(root.path, folder, paths), strict=True)
        return QuarantineRecord(
            id=new_id(),
            time=time.time(),
            root=root.path,
            quarantine=folder,
            parts=tuple(replace(part, held=place) for part, place in places),
            kind=why.kind,
            reason=why.reason,
            fingerprint=fingerprint,
            owner=system.lstat(paths[0]).st_uid,
            role=role,
            rules=held_rules_version(),
        )
