"""What the daemon's queues share: starting tasks, and backing off."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from dedupd.daemon.system.clock import Clock
from dedupd.daemon.system.errors import is_transient
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import StoreError
from dedupd.index.jobs import Task

_SLICE_SECONDS = 0.05
RETRY_SECONDS = 3.0


class Backoff:
    """The pause after an error that passes by itself, such as a full disk."""

    def __init__(self, clock: Clock, began: Callable[[Exception], None]) -> None:
        self._clock, self._began = clock, began
        self._error: Exception | None = None
        self._failed_at = float("-inf")

    def failed(self, error: Exception) -> None:
        if not self.cause():
            self._began(error)
        self._error, self._failed_at = error, self._clock.now()

    def may_try(self) -> bool:
        return self._clock.now() >= self._failed_at + RETRY_SECONDS

    def cause(self) -> Exception | None:
        """None once two retries' time has passed without another failure."""
        return self._error if self._clock.now() <= self._failed_at + 2.5 * RETRY_SECONDS else None


class TaskQueue(ABC):
    """Runs a task for each key that `_gather` makes ready, a few at once."""

    _is_urgent = True

    def __init__(self, pool: Pool, at_once: int, backoff: Backoff) -> None:
        self._pool, self._at_once, self._backoff = pool, at_once, backoff
        self._ready: list[str] = []  # the next last
        self._running: set[str] = set()

    @abstractmethod
    def __len__(self) -> int:
        """How much is left to do."""

    @abstractmethod
    def _gather(self) -> None:
        """Fill `_ready`, which is empty."""

    @abstractmethod
    def _begin(self, key: str) -> None:
        """Call `_start`, unless there is nothing left to do for `key`."""

    def has_work_ready(self) -> bool:
        return bool(self._ready) and len(self._running) < self._at_once and self._backoff.may_try()

    def advance(self) -> None:
        if not self._ready and self._backoff.may_try():
            self._gather()
        deadline = time.monotonic() + _SLICE_SECONDS
        while self.has_work_ready() and time.monotonic() < deadline:
            self._begin(self._ready.pop())

    def _start(
        self, key: str, task: Task[object], ended: Callable[[Exception | None], None]
    ) -> None:
        """A damaged store ends the daemon. `ended` hears of any other error, or of none."""

        def end(result: object) -> None:
            self._running.discard(key)
            error = result if isinstance(result, Exception) else None
            if error and is_transient(error):
                self._backoff.failed(error)
            elif isinstance(error, StoreError):
                raise error
            ended(error)

        self._running.add(key)
        self._pool.start(task, end, self._is_urgent)
