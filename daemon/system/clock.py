"""The time, as a value that a test can replace."""

import time
from collections.abc import Callable
from typing import NamedTuple

NEVER = float("inf")


class Clock(NamedTuple):
    """Seconds: `now` never steps and is for waiting; `date` is Unix time, which may be set."""

    now: Callable[[], float] = time.monotonic
    date: Callable[[], float] = time.time


SYSTEM_CLOCK = Clock()
