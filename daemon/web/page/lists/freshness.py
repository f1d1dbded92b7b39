"""When to work out again what is costly, and may have changed."""

import math
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from dedupd.daemon.web.page.background import Background, Work

# Keeping an open page true takes at most about a tenth of a core.
_REST_FACTOR = 10
_WAITING_SECONDS = 0.03  # in a small library, the new value is there by then
_T = TypeVar("_T")


def next_due(start: float) -> float:
    """When to repeat work that began at `start` and has just ended."""
    end = time.monotonic()
    return end + _REST_FACTOR * (end - start)


class Recent(Generic[_T]):
    """A value that is worked out anew once it is ten times as old as that took."""

    def __init__(self, work_out: Callable[[], _T]) -> None:
        self._work_out = work_out
        self._latest: tuple[_T, float] | None = None  # with the time when it is due

    def get(self) -> _T:
        latest, start = self._latest, time.monotonic()
        if not latest or start >= latest[1]:
            self._latest = latest = self._work_out(), next_due(start)
        return latest[0]

    def forget(self) -> None:
        self._latest = None


class Watched(Generic[_T]):
    """As Recent, for a value that can take seconds: it is worked out in the background."""

    def __init__(self, work_out: Callable[[Work], _T], background: Background) -> None:
        self._work_out, self._background, self._lock = work_out, background, threading.Lock()
        self._value: _T | None = None
        self._due = 0.0

    def _renew(self, work: Work) -> None:
        start = time.monotonic()
        try:
            self._value = self._work_out(work)
        finally:
            self._due = next_due(start)

    def get(self) -> _T | None:
        """None until it has been worked out once."""
        with self._lock:
            if time.monotonic() >= self._due:
                self._due = math.inf
                self._background.start(self._renew).wait(_WAITING_SECONDS)
        return self._value
