"""Locks between processes. The kernel frees them however a process ends."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from dedupd.daemon.system.native import native
from dedupd.index import system


@contextmanager
def locked(path: str, wait: bool = True) -> Iterator[None]:
    """Raises BlockingIOError if it is taken and `wait` is false."""
    descriptor = system.open_shared(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        native.lock(descriptor, is_exclusive=True, wait=wait)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: str) -> bool:
    try:
        with open(path, "rb", opener=system.open_shared) as file:
            native.lock(file.fileno(), is_exclusive=False, wait=False)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
