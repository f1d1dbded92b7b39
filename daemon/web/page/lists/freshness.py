"""When to work out again what is costly, and may have changed."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

# Keeping an open page true takes at most about a tenth of a core.
REST_FACTOR = 10
_T = TypeVar("_T")


class Recent(Generic[_T]):
    """A value that is worked out anew once it is ten times as old as that took."""

    def __init__(self, work_out: Callable[[], _T]) -> None:
        self._work_out = work_out
        self._latest: tuple[_T, float] | None = None  # with the time when it is due

    def get(self) -> _T:
        latest, start = self._latest, time.monotonic()
        if not latest or start >= latest[1]:
            value, end = self._work_out(), time.monotonic()
            self._latest = latest = value, end + REST_FACTOR * (end - start)
        return latest[0]

    def forget(self) -> None:
        self._latest = None
