"""Look over the held files for what no event tells: a lost file, a deleted root, a clock set."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from dedupd.daemon.event_log import EventLog
from dedupd.daemon.pipeline.scan.sweeper import Sweeper
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import was_deleted
from dedupd.daemon.system import text
from dedupd.daemon.system.clock import EARLIEST_DATE, Clock
from dedupd.daemon.system.paths import is_within, is_within_any
from dedupd.index import system
from dedupd.index.errors import DedupdError

_SLICE_SECONDS = 0.03


@dataclass
class Inspection:
    """Goes through the held files when asked, for a few milliseconds at a time."""

    _held_table: HeldTable
    _mover: Mover
    _roots: Roots
    _sweeper: Sweeper
    _log: EventLog
    _clock: Clock
    _asked: bool = False
    _steps: Iterator[bool] | None = None
    _warned_of: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return 1 if self._asked or self._steps else 0

    def request(self) -> None:
        self._asked = True

    def advance(self) -> None:
        if self._asked and not self._steps:
            self._asked, self._steps = False, self._look_at_all()
        deadline = time.monotonic() + _SLICE_SECONDS
        while self._steps and time.monotonic() < deadline:
            if not next(self._steps, False):
                self._steps = None

    def _look_at_all(self) -> Iterator[bool]:
        deleted = [root.path for root in self._roots.remembered() if was_deleted(root)]
        unplugged = [place for place in self._roots.offline_places() if place not in deleted]
        stranded = Counter[str]()
        for held in self._held_table:
            place = next((p for p in unplugged if is_within(held.lead.keeper, p)), None)
            if place and not held.chosen and os.path.isdir(held.quarantine):
                stranded[place] += len(held.parts)
            if is_within_any(held.lead.keeper, deleted) and self._mover.can_reach(held):
                # The root's other entries stay, since it may only have been renamed for a while.
                self._sweeper.remove(held.lead.keeper)
            if (_is_gone(held.lead.held) or self._has_lost_keeper(held)) and self._mover.can_reach(
                held
            ):
                self._held_table.mark_for_recheck([held.id])
            elif (since := held.since(self._clock)) > max(held.time, EARLIEST_DATE):
                self._redate(held.id, since)
            yield True
        for place in stranded.keys() - self._warned_of:
            files = text.count(stranded[place], "quarantined file")
            self._log.warn(place, f"it is offline, and it has the keeper of {files}")
        self._warned_of = set(stranded)

    def _has_lost_keeper(self, held: QuarantineRecord) -> bool:
        """This finds a keeper that no index knew, as in a folder that was only pruned."""
        keeper = held.lead.keeper
        return not held.chosen and _is_gone(keeper) and self._roots.is_online(keeper)

    def _redate(self, id: str, since: float) -> None:
        """Stores the corrected time, since after a restart the correction is no longer known."""
        with suppress(DedupdError, OSError), self._mover.exclusive():
            if held := self._held_table.get(id):
                boot = self._clock.boot(self._clock.date())
                self._mover.relink(replace(held, time=since, boot=boot))


def _is_gone(path: str) -> bool:
    try:
        system.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
