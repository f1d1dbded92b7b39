"""Plan to delete held files for good. The gate reads each file and its keeper again first."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cache

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.plan import Plan, Purge
from dedupd.daemon.quarantine.record import QuarantineRecord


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
    KEEPER_LOST = (
        "Keeper missing",
        "The keeper was deleted or moved away, so the quarantine may have the only copy.",
        "Restore it, or put the keeper back.",
    )

    def __init__(self, heading: str, what: str, remedy: str) -> None:
        self.heading, self.what, self.remedy = heading, what, remedy


def trouble_finder(
    finder: HeldKeepers,
) -> Callable[[QuarantineRecord], tuple[QuarantineRecord, Trouble | None]]:
    """Makes a function for one pass over the quarantine, which remembers what is online.

    The function gives a record with its keeper where that is now, and the record's trouble.
    """
    roots = finder.context.roots
    is_online = cache(roots.is_online)

    def judged(held: QuarantineRecord) -> tuple[QuarantineRecord, Trouble | None]:
        if not os.path.lexists(held.lead.held):
            in_reach = is_online(held.root) and os.path.isdir(held.quarantine)
            return held, Trouble.VANISHED if in_reach else Trouble.OUT_OF_REACH
        if not os.path.lexists(held.lead.keeper):
            held = finder.followed(held)
        folder = os.path.dirname(held.lead.keeper)
        if roots.of(folder) and not is_online(folder):
            return held, Trouble.KEEPER_OFFLINE
        return held, None if os.path.lexists(held.lead.keeper) else Trouble.KEEPER_LOST

    return judged


@dataclass(frozen=True, slots=True)
class Purging:
    """What can be purged, and what was asked for but stays."""

    steps: tuple[Purge, ...]
    staying: tuple[tuple[QuarantineRecord, Trouble], ...]

    @property
    def plan(self) -> Plan:
        return Plan(self.steps, command="purge")


def plan_purge(finder: HeldKeepers, records: Iterable[QuarantineRecord]) -> Purging:
    judged = list(map(trouble_finder(finder), records))
    return Purging(
        steps=tuple(Purge(held) for held, trouble in judged if not trouble),
        staying=tuple((held, trouble) for held, trouble in judged if trouble),
    )
