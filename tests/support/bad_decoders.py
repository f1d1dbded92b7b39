"""Jobs for a worker that behave as a decoder may."""

import os
import resource
import signal
import time


def crash(*, limits):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.kill(os.getpid(), signal.SIGSEGV)


def hang(*, limits):
    """Brings the worker's own deadline forward, so that no test depends on a short one."""
    assert signal.setitimer(signal.ITIMER_REAL, 0.01)[0] > 0
    time.sleep(1000)


def hog(needed, *, limits):
    limits.reserve(needed)
    start = time.monotonic()
    time.sleep(0.05)
    return start, time.monotonic()


def give_up(*, limits):
    os._exit(1)
