"""Let every other program go first."""

import os
import sys
from contextlib import suppress


def run_only_when_idle() -> None:
    """For this process and those that it starts. On Linux their reads get the idle class too."""
    with suppress(OSError):  # the system unit has done it already, and forbids the calls
        os.nice(19)
        if sys.platform == "linux":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
