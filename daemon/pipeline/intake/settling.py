"""Wait until a file has held still for long enough to be read."""

import heapq
from collections.abc import Iterator

from dedupd.daemon.pipeline.intake.entries import Pending
from dedupd.daemon.system.clock import NEVER, Clock

# A file could change again within one tick of its filesystem's clock, and look the same.
FINE_TICK, _COARSE_TICK = 0.02, 2.0


class Settling:
    """The files that are waiting, soonest first."""

    def __init__(self, clock: Clock, settle_seconds: float) -> None:
        self._clock, self.seconds = clock, settle_seconds
        self._heap: list[tuple[float, str, Pending]] = []
        self.restless: set[str] = set()  # open for writing, or still changing

    def __len__(self) -> int:
        return len(self._heap)

    def seconds_left(self, pending: Pending) -> float:
        ctime = pending.stamp.ctime_ns
        tick = FINE_TICK if ctime % 10**7 else _COARSE_TICK
        # Nothing of a first scan moves, so there it need only hold still while it is read.
        needed = tick if pending.first else max(tick, self.seconds)
        if pending.remote:
            return needed  # another machine's clock gave the time
        return needed - min(needed, max(0.0, self._clock.date() - ctime / 1e9))

    def add(self, pending: Pending, at_least: float = 0.0) -> None:
        pending.due = self._clock.now() + max(at_least, self.seconds_left(pending))
        heapq.heappush(self._heap, (pending.due, pending.path, pending))

    def put_off(self, pending: Pending) -> None:
        """It changed while it waited. Its place in the heap is mended when that comes up."""
        pending.due = self._clock.now() + self.seconds_left(pending)

    def delayed(self, pending: Pending) -> None:
        pending.delays += 1
        if pending.delays >= 2 and not pending.first:
            self.restless.add(pending.path)

    def next_due(self) -> float:
        return self._heap[0][0] if self._heap else NEVER

    def is_one_about_to_settle(self) -> bool:
        return bool(self._heap) and self._heap[0][1] not in self.restless

    def take_due(self) -> Iterator[Pending]:
        while self.next_due() <= self._clock.now():
            *_, pending = heapq.heappop(self._heap)
            if pending.due and pending.due > self._clock.now():
                heapq.heappush(self._heap, (pending.due, pending.path, pending))
                self.delayed(pending)
            else:
                yield pending
