"""Jobs for a worker that behave as a decoder may."""

import faulthandler
import os
import time

import av

from dedupd.index.errors import UnreadableError
from dedupd.index.imaging.decode import decoding


def crash(*, limits):
    faulthandler._sigsegv()


def hang(*, limits):
    time.sleep(1000)


def hog(needed, *, limits):
    limits.reserve(needed)
    start = time.monotonic()
    time.sleep(0.05)
    return start, time.monotonic()


def give_up(*, limits):
    os._exit(1)


def slip(*, limits):
    """Calls a library in a way that it does not support."""
    with decoding():
        av.open("a.mp4", no_such_option=True)


def refuse(*, limits):
    raise UnreadableError("this decoder does not know the format")
