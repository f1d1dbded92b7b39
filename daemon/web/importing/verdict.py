"""The verdict of the import page, which lasts only while it is true."""

import time
from dataclasses import dataclass

from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.drives.verdict import verdict_on
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.web.page.lists.freshness import next_due


def last_batch(gate: Gate) -> bytes:
    return last.key if (last := gate.batches.last()) else b""


@dataclass(slots=True)
class Verdict:
    """It holds until a source or the library changes."""

    lines: list[str]
    _run: ImportRun
    _last_batch: bytes
    _check_due: float = 0.0

    @classmethod
    def on(cls, run: ImportRun, progress: Progress) -> "Verdict":
        progress("listing the files", 0, 0)
        batch = last_batch(run.gate)
        run.take_stock(progress)
        return cls(list(verdict_on(run.inventory)), run, batch)

    def holds(self, is_a_poll: bool = False) -> bool:
        """Not after `dedupd undo` or a change of cards. A poll may skip the slow look at files."""
        if self._last_batch != last_batch(self._run.gate):
            return False
        if is_a_poll and time.monotonic() < self._check_due:
            return True
        start = time.monotonic()
        is_outdated = self._run.inventory.is_outdated()
        self._check_due = next_due(start)
        return not is_outdated
