"""A held file depends on its keeper, and goes back without one."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.held_keepers import HeldKeepers, held_rules_version
from dedupd.daemon.engine.plan import Plan, Restore
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.quarantine.adoption import adopt_where_online
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import HeldFile, QuarantineRecord
from dedupd.daemon.quarantine.roles import Copy, UserChoice
from dedupd.daemon.quarantine.snapshot import stamp_now
from dedupd.daemon.system.paths import as_indexed, upwards
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import Task

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

OnStale = Callable[[str], None]
Run = Callable[[Task[Any]], Any]


@dataclass(frozen=True, slots=True)
class HeldFiles:
    """Picks out and rechecks what is in quarantine."""

    context: Context
    held_table: HeldTable
    mover: Mover
    gate: Gate
    daemon_is_running: Callable[[], bool]

    def named(self, names: list[str]) -> list[QuarantineRecord]:
        """A name is an id, or a file or folder at its old or its present place. Oldest first.

        Without names, it gives all but those on a drive that was only looked at.
        """
        self.mover.recover()
        if not names:
            return [
                held for held in self.held_table if self.context.roots.may_change(held.lead.path)
            ]
        wanted = {n: {n.lower(), as_indexed(n), os.path.realpath(n)} for n in names if n}
        keys = set[str]().union(*wanted.values())
        places = filter(os.path.isabs, keys)
        adopt_where_online(self.mover, self.held_table, self.context.roots, places, is_named=True)
        found, matched = [], set[str]()
        for held in self.held_table:
            paths = (path for part in held.parts for path in (part.path, part.held))
            if hits := keys & {held.id, *(step for path in paths for step in upwards(path))}:
                found.append(held)
                matched |= hits
        for name in names:
            if not wanted.get(name, set()) & matched:
                remedy = "`dedupd quarantine` lists what is there"
                raise DedupdError(f"the quarantine has no file, folder or id {name!r}; {remedy}")
        return found

    def mark_outdated(self) -> None:
        """Marks for a recheck the files that were held under other rules than today's."""
        store, version = self.context.catalog.store, held_rules_version()
        if (earlier := store.table("meta").get(b"rules")) != version.encode():
            outdated = [held.id for held in self.held_table if held.rules != version]
            with store.writing():
                self.held_table.mark_for_recheck(outdated)
                if earlier or outdated:
                    store.table("verdicts").clear()
                store.table("meta").put(b"rules", version.encode())

    def recheck(self, held: QuarantineRecord, on_stale: OnStale) -> Task[None]:
        """Finds a held file a keeper, or puts it back. Called when its keeper or folder changes."""
        if step := (yield from self._judged_again(held, on_stale)):
            yield from self.gate.run(Plan((step,), "daemon"))

    def _judged_again(self, held: QuarantineRecord, on_stale: OnStale) -> Task[Restore | None]:
        """Brings its record up to date, and gives the step that puts it back if it is needed."""
        if held.relies_on:
            # A merge holds a file and adds its successor under one lock; never judge in between.
            with self.mover.exclusive():
                if not (recorded := self.held_table.get(held.id)):
                    return None
                held = recorded
        lead, finder = held.lead, HeldKeepers(self.context, self.held_table, on_stale)
        if not any(os.path.lexists(part.held) for part in held.parts):
            self.mover.write_off(held)
            return None
        if not os.path.lexists(lead.held):
            return Restore(held, "its picture has left the quarantine")
        if isinstance(held.role, UserChoice):
            yield from self._recheck_choice(held, held.role, finder)
            return None
        if held.awaited:
            if not os.path.lexists(held.awaited):
                return Restore(held, "nothing has taken its place")
            self.mover.relink(held := held.with_successor_in_place())
        if late := finder.late_companion(held):
            return Restore(held, str(because(Why.LATE_COMPANION, late)), as_arrival=True)
        if self._keeper_is_merely_offline(held):
            return None
        found = yield from finder.prove(held, trust_record=True)
        if not isinstance(found, Objection):
            self._note(held, *found)
        elif given_up := finder.given_up_with_keeper(held):
            self.mover.relink(given_up)
        elif not (self._keeper_is_merely_offline(held) or self._has_later_version(held)):
            lost = f"its keeper {lead.keeper} is gone or has changed"
            return Restore(held, lost if found.why is Why.KEEPER_LOST else str(found))
        return None

    def _note(self, held: QuarantineRecord, proven: QuarantineRecord, proof: "Proof") -> None:
        with self.mover.exclusive():
            proof.require_valid_for()
            if proven != held:
                self.mover.relink(proven)

    def _recheck_choice(
        self, held: QuarantineRecord, role: UserChoice, finder: HeldKeepers
    ) -> Task[None]:
        """The user's choice stands whatever becomes of the keeper, but a purge must find that."""
        if role.original and os.path.lexists(role.original):  # so it may be a plain copy again
            parts = replace(held.lead, keeper=role.original), *held.parts[1:]
            found = yield from finder.prove(replace(held, parts=parts, role=Copy()), False)
            if not isinstance(found, Objection):
                return self._note(held, *found)
        if (followed := replace(finder.followed(held), rules=held_rules_version())) != held:
            self.mover.relink(followed)

    def recheck_all(
        self, run: Run, is_wanted: Callable[[QuarantineRecord], bool] = lambda _: True
    ) -> None:
        """For commands. A running daemon does this for the library. What fails stays marked."""
        for held, times in self._marked():
            with suppress(DedupdError, OSError):
                if is_wanted(held):
                    run(self.recheck(held, lambda _: None))
                    self.held_table.clear_recheck(held.id, times)

    def due_back(self, run: Run, is_wanted: Callable[[QuarantineRecord], bool]) -> Plan:
        """What `recheck_all` would put back. No file moves."""
        steps = []
        for held, times in self._marked():
            with suppress(DedupdError, OSError):
                if not is_wanted(held):
                    continue
                if step := run(self._judged_again(held, lambda _: None)):
                    steps.append(step)
                else:
                    self.held_table.clear_recheck(held.id, times)
        return Plan(tuple(steps), "daemon")

    def _marked(self) -> list[tuple[QuarantineRecord, int]]:
        """The best first, since once it is back it can keep the others."""
        table, in_library = self.held_table, self.context.roots.in_library

        def is_unwatched(held: QuarantineRecord) -> bool:
            return not (in_library(held.root) and in_library(held.lead.keeper))

        if not (is_running := self.daemon_is_running()):
            self.mark_outdated()
        # Nothing tells of a lost or edited keeper in a folder that is not watched.
        if not all(root.watched for root in self.context.roots.active):
            copies = (held for held in table if is_unwatched(held) and not held.chosen)
            table.mark_for_recheck([h.id for h in copies if self._has_changed(h.lead)])
        due = [(held, times) for id, times in table.rechecks() if (held := table.get(id))]
        ours = (each for each in due if not is_running or is_unwatched(each[0]))
        allowed = (each for each in ours if self.context.roots.may_change(each[0].lead.path))
        in_reach = (each for each in allowed if self.mover.can_reach(each[0]))
        return sorted(in_reach, key=lambda each: each[0].fingerprint.rank)

    def _has_changed(self, lead: HeldFile) -> bool:
        entry, now = self.context.catalog.entry(lead.keeper), stamp_now(lead.keeper)
        return not now or now.size != lead.keeper_size or bool(entry and entry.stamp != now)

    def _has_later_version(self, held: QuarantineRecord) -> bool:
        """Whether a newer version of this sidecar is held too. Only the newest goes back."""
        beside = map(self.held_table.get, self.held_table.named_like(held.lead.path))
        return held.is_old_sidecar and any(
            other.is_old_sidecar and other.lead.path == held.lead.path
            for other in beside
            if other and other.id > held.id
        )

    def _keeper_is_merely_offline(self, held: QuarantineRecord) -> bool:
        entry = self.context.catalog.entry(held.lead.keeper)
        return bool(entry) and not self.context.roots.is_online(held.lead.keeper)
