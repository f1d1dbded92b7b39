"""Say what has happened to a held file or to its keeper, without reading either."""

import os
from contextlib import suppress
from enum import Enum
from functools import cache
from itertools import count

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.index import system
from dedupd.index.records import Stamp

# The whole test of a keeper takes about a millisecond. Of the keepers that have not changed since
# they passed it at the move, one pass tests this many, and leaves the rest to the next passes.
_MOST_UNSUSPECTED = 1000


class Trouble(Enum):
    """What is wrong with a held file: a heading, what happened, and what to do."""

    OUT_OF_REACH = (
        "Drive offline",
        "The drive or folder with this part of the quarantine is offline.",
        "Plug it in or mount it. Until then its files cannot be restored or deleted.",
    )
    VANISHED = (
        "File missing",
        "Someone, or another program, has taken the file out of the quarantine.",
        "Run dedupd check --repair to remove it from the list.",
    )
    KEEPER_OFFLINE = (
        "Keeper offline",
        "The drive or folder with the keeper is offline.",
        "Plug it in or mount it. If it is gone for good, restore the file from the quarantine.",
    )
    KEEPER_OUTSIDE = (
        "Keeper outside library",
        "The keeper is in a folder outside your library, which may be an old drive.",
        "Restore the file, or add that folder to the library with dedupd groups --prefer FOLDER.",
    )
    KEEPER_LOST = (
        "Keeper missing",
        "The keeper was deleted or moved away, so the quarantine may have the only copy.",
        "Restore it, or put the keeper back.",
    )
    KEEPER_EMPTY = (
        "Keeper is empty",
        "The keeper is now an empty file, so the quarantine may have the only copy.",
        "Restore it, and then delete the empty file.",
    )
    KEEPER_CHANGED = (
        "Keeper changed",
        "The keeper was edited or overwritten, so the quarantine may have the only copy.",
        "Restore it, unless you meant to change the keeper.",
    )
    KEEPER_UNRELIABLE = (
        "Keeper not safe",
        "The keeper is damaged, is in a place where files do not last, or is no second copy.",
        "Restore the file from the quarantine. dedupd check says what is wrong.",
    )

    def __init__(self, heading: str, what: str, remedy: str) -> None:
        self.heading, self.what, self.remedy = heading, what, remedy

    def as_json(self) -> dict[str, str]:
        return {"heading": self.heading, "what": self.what, "remedy": self.remedy}


PREVENT_RESTORE = Trouble.OUT_OF_REACH, Trouble.VANISHED
# A keeper that has only changed may still have it all, which the gate finds out by reading it.
PREVENT_PURGE = (
    *PREVENT_RESTORE,
    Trouble.KEEPER_OFFLINE,
    Trouble.KEEPER_OUTSIDE,
    Trouble.KEEPER_LOST,
)
Status = tuple[QuarantineRecord, Trouble | None]  # the record has its keeper where that is now


class HeldStatus:
    """For one pass over the quarantine. `sound` may be kept from pass to pass."""

    def __init__(self, finder: HeldKeepers, sound: dict[str, int] | None = None) -> None:
        self._finder, self._unsuspected = finder, count()
        self._is_online = cache(finder.context.roots.is_online)
        self._sound = {} if sound is None else sound  # by id, a hash of how its keeper was then

    def by_presence(self, held: QuarantineRecord) -> Status:
        if not os.path.lexists(held.lead.held):
            in_reach = self._is_online(held.root) and os.path.isdir(held.quarantine)
            return held, Trouble.VANISHED if in_reach else Trouble.OUT_OF_REACH
        if not os.path.lexists(held.lead.keeper):
            held = self._finder.followed(held)
        folder, roots = os.path.dirname(held.lead.keeper), self._finder.context.roots
        if roots.of(folder) and not self._is_online(folder):
            return held, Trouble.KEEPER_OFFLINE
        if not os.path.lexists(held.lead.keeper):
            return held, Trouble.KEEPER_LOST
        is_outside = roots.in_library(held.lead.path) and not roots.in_library(folder)
        return held, Trouble.KEEPER_OUTSIDE if is_outside and roots.of(folder) else None

    def in_full(self, held: QuarantineRecord) -> Status:
        held, trouble = self.by_presence(held)
        with suppress(OSError):
            return held, trouble or self._fault_of_keeper(held)
        return held, Trouble.KEEPER_LOST

    def _fault_of_keeper(self, held: QuarantineRecord) -> Trouble | None:
        lead, catalog = held.lead, self._finder.context.catalog
        stamp, entry = Stamp.of(system.lstat(lead.keeper)), catalog.entry(lead.keeper)
        if self._sound.get(held.id) == (state := hash((lead.keeper, stamp, entry))):
            return None
        recorded = catalog.picture_with(lead.keeper_digest, lead.keeper_size)
        is_unchanged = entry and (entry.stamp, entry.picture) == (stamp, recorded)
        if is_unchanged and next(self._unsuspected) >= _MOST_UNSUSPECTED:
            return None
        if not (objection := self._finder.why_keeper_fails(held)):
            self._sound[held.id] = state
            return None
        if objection.why is not Why.CHANGED:
            return Trouble.KEEPER_UNRELIABLE
        return Trouble.KEEPER_CHANGED if stamp.size else Trouble.KEEPER_EMPTY
