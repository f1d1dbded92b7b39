"""A held file depends on its keeper: it goes back without one, and is purged only with one."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from dedupd.daemon.decide.facts import Facts
from dedupd.daemon.decide.gate import Gate
from dedupd.daemon.decide.keeper_search import Decision, KeeperSearch, Options, VerifiedPair
from dedupd.daemon.decide.objections import Objection, Why
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.roots.companions import follows
from dedupd.daemon.roots.registry import Roots
from dedupd.index import jobs
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Task
from dedupd.index.storage.catalog import Catalog


@dataclass(frozen=True, slots=True)
class HeldFiles:
    """Rechecks and purges what is in quarantine."""

    catalog: Catalog
    roots: Roots
    facts: Facts
    keepers: KeeperSearch
    mover: Mover
    gate: Gate
    held_table: HeldTable
    daemon_is_running: Callable[[], bool]

    def recheck(self, held: Held, options: Options) -> Task[None]:
        """After a change to its keeper or its old folder: find it a keeper, or put it back."""
        mover, lead = self.mover, held.lead
        if not os.path.lexists(lead.held):
            if any(os.path.lexists(part.held) for part in held.parts):
                mover.restore(held, "daemon", "its picture has left the quarantine")
            else:
                mover.write_off(held)
            return
        if held.chosen:
            return self._follow_keeper(held)
        if late := self._late_companion(held):
            mover.restore(held, "daemon", f"{late} has arrived beside it", as_arrival=True)
            return
        if self._keeper_is_merely_offline(held):
            return
        search = self.keepers.using(options)
        try:
            decision = yield from search.for_held(held, trust_record=True)
            if decision and not decision.objection:
                decision = yield from search.confirm(decision)
                if decision.twins and [t.digest for t in decision.twins] != [
                    p.digest for p in held.parts
                ]:
                    decision = None
        except (ChangedError, OSError):
            decision = None
        if not decision or decision.objection:
            if not self._keeper_is_merely_offline(held):
                mover.restore(held, "daemon", f"its keeper {lead.keeper} is gone or has changed")
            return
        with mover.exclusive():
            self.gate.require_keepers(decision.twins)
            if (relinked := _with_keepers(held, decision)) != held:
                mover.relink(relinked)

    def recheck_all(self, run: Callable[[Task[None]], None]) -> None:
        """For commands. A running daemon does this itself, and what fails is left for the next."""
        if self.daemon_is_running():
            return
        held_table = self.held_table
        rechecks = [
            (held, times) for id, times in held_table.rechecks() if (held := held_table.get(id))
        ]
        for held, times in sorted(rechecks, key=lambda doubt: doubt[0].fingerprint.rank):
            if self.mover.can_reach(held):
                with suppress(DedupdError, OSError):
                    run(self.recheck(held, Options()))
                    held_table.clear_recheck(held.id, times)

    def _follow_keeper(self, held: Held) -> None:
        """The user's choice stands whatever becomes of the keeper, but a purge must find it."""
        catalog, lead = self.catalog, held.lead
        files = catalog.files_of(catalog.picture_with(lead.keeper_digest, lead.keeper_size))
        if files and lead.keeper not in (entry.path for entry in files):
            parts = tuple(replace(part, keeper=files[0].path) for part in held.parts)
            self.mover.relink(replace(held, parts=parts))

    def _late_companion(self, held: Held) -> str:
        self.facts.families.changed(os.path.dirname(held.lead.path))
        family = self.facts.families.of(held.lead.path)
        keepers = {part.keeper for part in held.parts}
        # One that was sent again, as the picture itself may be, is judged on its own.
        resent = {part.path for part in held.parts} if os.path.lexists(held.lead.path) else set()
        # A clip or a RAW belongs to a still of its stem, and not the other way round.
        late = family.companions + (family.others if follows(held.lead.path) else ())
        return next((path for path in late if path not in keepers | resent), "")

    def _keeper_is_merely_offline(self, held: Held) -> bool:
        entry = self.catalog.entry(held.lead.keeper)
        return bool(entry) and not self.roots.is_online(held.lead.keeper)

    def purge(self, held: Held, by: str) -> Task[Objection | None]:
        """Delete `held` if its keeper is verified anew. Otherwise say why not."""
        try:
            if held.chosen:
                twins = yield from _confirm_chosen(held)
            else:
                search = self.keepers.using(Options(by_itself=False))
                decision = yield from search.for_held(held, trust_record=False)
                if decision and not decision.objection:
                    decision = yield from search.confirm(decision)
                if not decision or decision.objection:
                    return decision.objection if decision else Objection(Why.KEEPER_LOST)
                held, twins = _with_keepers(held, decision), decision.twins
            with self.mover.exclusive():
                self.gate.require_keepers(twins)
                self.mover.purge(held, by)
        except ChangedError as error:
            return Objection(Why.CHANGED, error.path)
        return None


def _with_keepers(held: Held, decision: Decision) -> Held:
    parts = tuple(
        twin.as_part(part.path, part.held)
        for part, twin in zip(held.parts, decision.twins, strict=True)
    )
    return replace(
        held, parts=parts, kind=decision.comparison.kind, reason=decision.comparison.reason
    )


def _confirm_chosen(held: Held) -> Task[tuple[VerifiedPair, ...]]:
    lead = held.lead
    try:
        (ours, stamp), (theirs, keeper_stamp) = yield jobs.hashing(
            [lead.held, lead.keeper], held.size
        )
    except OSError as error:
        raise ChangedError(error.filename or lead.keeper) from None
    if (ours, theirs) != (lead.digest, lead.keeper_digest):
        raise ChangedError(lead.held if ours != lead.digest else lead.keeper)
    return (VerifiedPair(lead.held, stamp, ours, lead.keeper, keeper_stamp, theirs),)
