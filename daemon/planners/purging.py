"""Plan to delete held files for good. The gate reads each file and its keeper again first."""

from collections.abc import Iterable
from dataclasses import dataclass

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.held_status import HeldStatus, Trouble
from dedupd.daemon.engine.plan import Plan, Purge
from dedupd.daemon.quarantine.record import QuarantineRecord


@dataclass(frozen=True, slots=True)
class Purging:
    """What can be purged, and what was asked for but stays."""

    steps: tuple[Purge, ...]
    staying: tuple[tuple[QuarantineRecord, Trouble], ...]

    @property
    def plan(self) -> Plan:
        return Plan(self.steps, command="purge")


def plan_purge(finder: HeldKeepers, records: Iterable[QuarantineRecord]) -> Purging:
    judged = list(map(HeldStatus(finder).by_presence, records))
    return Purging(
        steps=tuple(Purge(held) for held, trouble in judged if not trouble),
        staying=tuple((held, trouble) for held, trouble in judged if trouble),
    )
