"""Keep two state folders from working on one folder at once, each taking the other's keepers.

A claim is an advisory read lock on one byte of "/", at an offset made from the folder's path and
the claimant. Every user and every systemd sandbox sees that inode, and the kernel frees the lock
however a process ends. A lock in the folder itself would keep its drive from being unmounted.
"""

import fcntl
import hashlib
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dedupd.daemon.system.paths import upwards
from dedupd.index.errors import DedupdError

_CLAIMANTS = 1 << 22  # the bytes that belong to one folder
_LINUX = sys.platform == "linux"
# macOS has locks of an open file too, but Python does not name them there.
_SET, _TEST = getattr(fcntl, "F_OFD_SETLK", 90), getattr(fcntl, "F_OFD_GETLK", 92)


class FolderTakenError(DedupdError):
    """A dedupd with another state folder is at work in a folder, above it or below it."""


@contextmanager
def claimed(folders: list[str], state_dir: str) -> Iterator[None]:
    """Processes that share a state folder share its claims."""
    state = os.stat(state_dir)
    ours = _number(f"{state.st_dev} {state.st_ino}") % (_CLAIMANTS - 2) + 1
    descriptor = os.open("/", os.O_RDONLY)
    try:
        for folder in folders:
            above = list(upwards(folder, with_top=True))
            # Lock first and look second: of two that start together, at least one sees the other.
            for name in (f"at {folder}", *(f"below {each}" for each in above)):
                _lock(descriptor, _SET, fcntl.F_RDLCK, _first_byte(name) + ours, 1)
            for name in (f"below {folder}", *(f"at {each}" for each in above)):
                if _is_held_by_another(descriptor, _first_byte(name), ours):
                    raise FolderTakenError(
                        f"a dedupd with another state folder is running on {folder}, or on a "
                        "folder above or below it; stop it, or use its --state-dir"
                    )
        yield
    finally:
        os.close(descriptor)


def _number(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(os.fsencode(name), digest_size=5).digest())


def _first_byte(name: str) -> int:
    return _number(name) * _CLAIMANTS


def _is_held_by_another(descriptor: int, first: int, ours: int) -> bool:
    spans = (first, ours), (first + ours + 1, _CLAIMANTS - ours - 1)
    return any(_lock(descriptor, _TEST, fcntl.F_WRLCK, *span) != fcntl.F_UNLCK for span in spans)


def _lock(descriptor: int, command: int, kind: int, start: int, length: int) -> int:
    """Gives the kind of lock that the system answers with, or none if it has no such locks."""
    with suppress(OSError):
        if _LINUX:
            asked = struct.pack("hhqqi0q", kind, os.SEEK_SET, start, length, 0)
            return int(struct.unpack_from("h", fcntl.fcntl(descriptor, command, asked))[0])
        asked = struct.pack("qqihh", start, length, 0, kind, os.SEEK_SET)
        return int(struct.unpack("qqihh", fcntl.fcntl(descriptor, command, asked))[3])
    return fcntl.F_UNLCK
