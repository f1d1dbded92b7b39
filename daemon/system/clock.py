"""The time, as a value that a test can replace."""

import time
from collections.abc import Callable
from typing import NamedTuple

from dedupd.daemon.system.native import native

NEVER = float("inf")

EARLIEST_DATE = 1_577_836_800  # 2020. A board without a battery starts in 1970, 2000 or so.


class Boot(NamedTuple):
    """One run of the machine, and when it began by the date as it was set at some moment."""

    id: str = ""
    date: float = 0.0


def this_boot(date: float) -> Boot:
    """`date` is the time now. The boot's id is empty if the system does not give one."""
    id, seconds = native.this_boot()
    return Boot(id, date - seconds) if id else Boot()


class Clock(NamedTuple):
    """Both are in seconds. `now` never jumps, so it is for waiting. `date` is Unix time."""

    now: Callable[[], float] = time.monotonic
    date: Callable[[], float] = time.time
    boot: Callable[[float], Boot] = this_boot


SYSTEM_CLOCK = Clock()
