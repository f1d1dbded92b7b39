"""The one gate: it checks each step of a plan again, and only it has the mover carry one out."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from dedupd.daemon.gate.plan import (
    Add,
    Hold,
    Plan,
    Purge,
    Remove,
    Restore,
    RestoreStray,
    Share,
    Step,
)
from dedupd.daemon.judge.decision import Decision, decide
from dedupd.daemon.judge.held_keepers import HeldKeepers, held_rules_version, role_of_copy
from dedupd.daemon.judge.keeper_search import KeeperSearch
from dedupd.daemon.judge.proof import Proof, keeper_of, prove, read_now
from dedupd.daemon.library.tags import tags_of
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import WAIVABLE, Objection, RefusedError, Why, because
from dedupd.daemon.quarantine import sharing
from dedupd.daemon.quarantine.additions import Additions
from dedupd.daemon.quarantine.batches import Batch, Batches, Made, Moved
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import Held, Part, new_id
from dedupd.daemon.quarantine.roles import Choice, OldSidecar, Role
from dedupd.daemon.system.access import is_open_for_writing
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import is_within
from dedupd.index.comparison import Kind
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.formats import Format
from dedupd.index.jobs import RunAll, Task
from dedupd.index.records import Fingerprint, Stamp, Trait

# A step, and where its picture is now or why it was not carried out.
Outcome = tuple[Step, str | Exception]


@dataclass(frozen=True, slots=True)
class Gate:
    """Trusts nothing in a plan but what the user was shown and waived."""

    keepers: KeeperSearch
    held_table: HeldTable
    mover: Mover
    additions: Additions
    batches: Batches
    quarantine_for: Callable[[str], str]

    def run(self, plan: Plan) -> Task[list[str]]:
        """Step by step, raising the first error. Gives where each step's picture is now."""
        batch, places = self.batches.begin(plan.command), []
        for step in plan.steps:
            places.append((yield from self._step(step, plan, batch)))
        return places

    def carry_out(self, plan: Plan, run_all: RunAll) -> Iterator[Outcome]:
        """Every step, whichever fail. Holds and purges are checked side by side."""
        self.additions.recover()
        batch = self.batches.begin(plan.command)
        for kind, alike in groupby(plan.steps, type):
            steps = list(alike)
            for together in [steps] if kind in (Hold, Purge) else ([step] for step in steps):
                results = run_all(self._step(step, plan, batch) for step in together)
                yield from zip(together, results, strict=True)

    def _step(self, step: Step, plan: Plan, batch: Batch) -> Task[str]:
        match step:
            case Hold():
                checked = yield from self._checked(step, plan.rules)
                with self.mover.exclusive():
                    return self._hold(step, *checked, plan, batch).lead.held
            case Restore():
                with self.mover.exclusive():  # or a daemon could restore it after the check
                    return self._restore(step, plan.by)
            case RestoreStray():
                return self.mover.return_stray(step.found_at, step.path, step.quarantine)
            case Purge():
                return (yield from self._purge(step.held, plan.by, batch))
            case Add():
                return (yield from self._add(step, plan, batch))
            case Remove():
                return (yield from self._remove(step))
            case Share():
                return self._share(step)

    def _as_now(self, planned: Decision, rules: Rules, replacing: bool) -> tuple[File, File]:
        facts, file, keeper = self.keepers.facts, planned.file, planned.keeper
        listed = [companion.path for companion in file.companions]
        ours = facts.of(file.path, file.fingerprint, rules.labels.get(file.path, ()))
        path = keeper.source if replacing else keeper.path
        theirs = facts.of(path, keeper.fingerprint, rules.labels.get(path, ()))
        if replacing:
            ours, theirs = facts.in_place_of(ours, theirs, keeper.path, listed)
        # One that it shares stays where it is, and may be what this very plan gave the keeper.
        present = [c.path for c in ours.companions if c.path in listed or not c.shared_with]
        if ours.stamp != file.stamp or present != listed:
            raise ChangedError(file.path)
        for each in (file.path, path):
            if not self.keepers.roots.is_online(each):
                raise ChangedError(each)
        return ours, theirs

    def _checked(
        self, step: Hold, rules: Rules, replacing: bool = False
    ) -> Task[tuple[Decision, Proof]]:
        """Decided anew, on the files as they are. Only the pixels' verdict is taken over."""
        planned = step.decision
        pair = self._as_now(planned, rules, replacing)
        decision = yield from decide(*pair, planned.comparison, rules, bool(planned.waived))
        for objection in decision.objections:
            if objection not in planned.waived or objection.why not in WAIVABLE:
                raise RefusedError(objection)
        return decision, (yield from prove(decision))

    def _hold(self, step: Hold, decision: Decision, proof: Proof, plan: Plan, batch: Batch) -> Held:
        """Under the lock, where marks and settings cannot change any more."""
        file, keeper, comparison = decision.file, decision.keeper, decision.comparison
        before = policy.objections(file, keeper, comparison, plan.rules)
        pair = self._as_now(decision, plan.rules, replacing=bool(keeper.source))
        for objection in policy.objections(*pair, comparison, plan.rules):
            if objection not in before:
                raise RefusedError(objection)
        proof.require_unchanged()
        paths = [file.path, *(companion.path for companion in pair[0].along)]
        if not {each.path for each in step.files()}.issuperset(paths):
            raise ChangedError(file.path)
        parts = [proof.part(path, keeper_of(path, decision), path, "") for path in paths]
        conflicts = tuple(o.details for o in decision.objections if o.why is Why.CONFLICT)
        copy = role_of_copy(decision, conflicts, is_old_keeper=bool(keeper.source))
        role = Choice(copy.sidecar) if step.is_choice else copy
        held = self._record(
            parts, role, file.fingerprint, comparison.kind, next(step.files()).reason
        )
        left = tuple(each.path for each in file.companions if each.path not in paths)
        return self._move(replace(held, left=left), proof, plan.by, batch)

    def _record(
        self, parts: list[Part], role: Role, fingerprint: Fingerprint, kind: Kind, why: str
    ) -> Held:
        paths = [part.path for part in parts]
        if not (root := self.keepers.roots.of(paths[0])):
            raise ChangedError(paths[0])
        for path in paths:
            if is_open_for_writing(path) and not Mounts().is_network(path):
                raise ChangedError(path)
            if not is_within(path, root.path):
                raise DedupdError(f"{path} lies outside the root {root.path}")
        folder = self.quarantine_for(root.path)
        places = zip(parts, self.mover.place_for(root.path, folder, paths), strict=True)
        return Held(
            id=new_id(),
            time=time.time(),
            root=root.path,
            quarantine=folder,
            parts=tuple(replace(part, held=place) for part, place in places),
            kind=kind,
            reason=why,
            fingerprint=fingerprint,
            owner=os.lstat(paths[0]).st_uid,
            role=role,
            rules=held_rules_version(),
        )

    def _move(self, held: Held, proof: Proof, by: str, batch: Batch) -> Held:
        batch.note(Moved(held.id, held.lead.path))
        self.mover.hold(held, [proof.stamps[part.path] for part in held.parts], by)
        return held

    def _restore(self, step: Restore, by: str) -> str:
        held = step.held
        if step.undoes and held.id not in self.held_table and os.path.lexists(held.lead.path):
            return held.lead.path  # a running daemon was quicker
        if step.undoes and held.successor and os.path.lexists(held.successor):
            raise RefusedError(because(Why.REPLACED, held.successor))
        return self.mover.restore(held, by, step.reason, step.as_arrival)

    def _purge(self, shown: Held, by: str, batch: Batch) -> Task[str]:
        if not (held := self.held_table.get(shown.id)):
            raise DedupdError("it is no longer in quarantine")
        found = yield from HeldKeepers(self.keepers, self.held_table).prove(held, False)
        if isinstance(found, Objection):
            self.held_table.mark_for_recheck([held.id])  # so that it goes back, if it is needed
            raise RefusedError(found)
        with self.mover.exclusive():
            for part in found[0].parts:
                if not self.keepers.roots.is_online(part.keeper):
                    raise RefusedError(because(Why.KEEPER_LOST))
            found[1].require_unchanged()
            batch.note_purge(found[1].digests.values())
            self.mover.purge(found[0], by)
        return ""

    def _add(self, step: Add, plan: Plan, batch: Batch) -> Task[str]:
        old, lead = step.replaces, step.companion_of
        if not self.keepers.roots.is_online(step.path):
            raise DedupdError(f"{step.path} is in no root that is online")
        checked = (
            (yield from self._checked(old, plan.rules, True)) if isinstance(old, Hold) else None
        )
        needed = [*step.made_from, *([step.path, lead] if isinstance(old, bytes) else [])]
        read = (yield from read_now(needed, step.size)) if needed else Proof({}, {})
        with self.additions.staged(step.event, step.path, step.source, step.data, lead) as staged:
            if step.fingerprint and step.fingerprint.digest != staged.digest:
                raise ChangedError(step.source)
            sources = {path: read.digests[path] for path in step.made_from}
            sources |= {step.source: staged.digest} if step.source else {}
            with self.mover.exclusive():
                held = None
                if isinstance(old, Hold) and checked:
                    held = self._hold(old, *checked, plan, batch)
                elif isinstance(old, bytes):
                    held = self._hold_sidecar(step, old, read, plan.by, batch)
                is_alone = not old and not lead
                batch.note(staged.as_made(sources, is_alone, step.family, held.id if held else ""))
                try:
                    self.additions.publish(staged, step.fingerprint, step.marks)
                except (OSError, DedupdError):
                    if held and not os.path.lexists(step.path):
                        self.mover.restore(held, "daemon", "nothing has taken its place")
                    raise
                if held and isinstance(old, Hold):
                    self.mover.relink(held.with_successor_in_place())
        return step.path

    def _hold_sidecar(self, step: Add, old: bytes, read: Proof, by: str, batch: Batch) -> Held:
        path, picture = step.path, step.companion_of
        read.require(path, hashlib.sha256(old).digest())
        read.require_unchanged()
        sidecar = self.keepers.facts.companion(path)
        if sidecar.is_kept or sidecar.is_link or sidecar.is_excluded:
            raise RefusedError(because(Why.COMPANION_KEPT, os.path.basename(path)))
        bare = Fingerprint(read.digests[path], len(old), Format.UNKNOWN, Trait.EXACT_ONLY)
        part, why = read.part(path, picture, path, ""), next(step.files()).reason
        held = self._record([part], OldSidecar(path), bare, Kind.COPY, why)
        return self._move(held, read, by, batch)

    def _remove(self, step: Remove) -> Task[str]:
        together, proofs = {made.path for made in step.made}, list[Proof]()
        for made in step.made:
            beside = self.keepers.facts.families.of(made.path).companions if made.alone else ()
            if gained := [path for path in beside if path not in together]:
                raise RefusedError(because(Why.COMPANION_KEPT, os.path.basename(gained[0])))
            proofs += yield from self._prove_spare(made)
        with self.mover.exclusive():
            for proof in proofs:
                proof.require_unchanged()
            if any(self.keepers.facts.companion(path).is_kept for path in together):
                raise RefusedError(because(Why.KEPT))
            for made in step.made:
                self.additions.remove(made)
        return ""

    def _prove_spare(self, made: Made) -> Task[list[Proof]]:
        """It is unchanged, and so is all that it was made from and all that it replaced."""
        ours = yield from read_now([made.path], made.size)
        is_tagged = tags_of(made.path).difference(
            *map(tags_of, filter(os.path.lexists, made.sources))
        )
        if ours.digests[made.path] != made.digest or is_tagged:
            raise RefusedError(because(Why.EDITED))
        sources, proofs = dict(made.sources), [ours]
        if made.replaced:
            if not (old := self.held_table.get(made.replaced)):
                raise RefusedError(because(Why.SOURCE_GONE, "the file that it replaced"))
            sources |= {part.held: part.digest for part in old.parts}
        for source, digest in sources.items():
            try:
                proofs.append(read := (yield from read_now([source], made.size)))
                read.require(source, digest)
                if read.stamps[source] == ours.stamps[made.path]:
                    raise ChangedError(source)
            except (NotADirectoryError, ChangedError):
                raise RefusedError(because(Why.SOURCE_GONE, source)) from None
        return proofs

    def _share(self, step: Share) -> str:
        """The kernel compares the two itself, and changes neither's content."""
        if Stamp.of(os.lstat(step.path)).size != step.size:
            raise ChangedError(step.path)
        sharing.share_blocks(step.keeper, step.path)
        return step.path
