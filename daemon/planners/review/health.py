"""Say what has happened to a held file or to its keeper, without reading either."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import count

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.planners.purging import Trouble, trouble_finder
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.index.records import Stamp

# The whole test of a keeper takes about a millisecond. Of the keepers that have not changed since
# they passed it at the move, one pass tests this many, and leaves the rest to the next passes.
_MOST_UNSUSPECTED = 1000


class KeeperFault(Enum):
    """Why a keeper that is there does not count. The gate reads it again before any purge."""

    EMPTIED = auto()
    CHANGED = auto()
    UNRELIABLE = auto()


Finding = Trouble | KeeperFault


def prevents_restore(finding: Finding | None) -> bool:
    return finding in (Trouble.OUT_OF_REACH, Trouble.VANISHED)


class Health:
    """Asks whether each keeper counts, and remembers those that do until they change."""

    def __init__(self, finder: HeldKeepers) -> None:
        self._finder = finder
        self._sound: dict[str, int] = {}  # by a record's id, a hash of how its keeper was then

    def check(self) -> Callable[[QuarantineRecord], tuple[QuarantineRecord, Finding | None]]:
        """For one pass. It gives a record with its keeper where that is now, and what is wrong."""
        find_trouble, unsuspected = trouble_finder(self._finder), count()

        def judged(held: QuarantineRecord) -> tuple[QuarantineRecord, Finding | None]:
            held, trouble = find_trouble(held)
            with suppress(OSError):
                return held, trouble or self._fault_of_keeper(held, unsuspected)
            return held, Trouble.KEEPER_LOST

        return judged

    def _fault_of_keeper(
        self, held: QuarantineRecord, unsuspected: Iterator[int]
    ) -> KeeperFault | None:
        lead, catalog = held.lead, self._finder.context.catalog
        stamp, entry = Stamp.of(os.lstat(lead.keeper)), catalog.entry(lead.keeper)
        if self._sound.get(held.id) == (state := hash((lead.keeper, stamp, entry))):
            return None
        recorded = catalog.picture_with(lead.keeper_digest, lead.keeper_size)
        is_unchanged = entry and (entry.stamp, entry.picture) == (stamp, recorded)
        if is_unchanged and next(unsuspected) >= _MOST_UNSUSPECTED:
            return None
        if not (objection := self._finder.why_keeper_fails(held)):
            self._sound[held.id] = state
            return None
        if objection.why is not Why.CHANGED:
            return KeeperFault.UNRELIABLE
        return KeeperFault.CHANGED if stamp.size else KeeperFault.EMPTIED
