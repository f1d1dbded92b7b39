"""The time, as a value that a test can replace."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

NEVER = float("inf")

EARLIEST_DATE = 1_577_836_800  # 2020. A board without a battery starts in 1970, 2000 or so.


class Boot(NamedTuple):
    """One run of the machine, and when it began by the date as it was set at some moment."""

    id: str = ""
    date: float = 0.0


def this_boot(date: float) -> Boot:
    """`date` is the time now. The boot's id is empty if the system does not give one."""
    if sys.platform != "linux" or not _boot_id():
        return Boot()
    return Boot(_boot_id(), date - time.clock_gettime(time.CLOCK_BOOTTIME))


@cache
def _boot_id() -> str:
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()
    return ""


class Clock(NamedTuple):
    """Both are in seconds. `now` never jumps, so it is for waiting. `date` is Unix time."""

    now: Callable[[], float] = time.monotonic
    date: Callable[[], float] = time.time
    boot: Callable[[float], Boot] = this_boot


SYSTEM_CLOCK = Clock()
