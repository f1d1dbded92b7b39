"""Keep two state folders from working on one folder at once, each taking the other's keepers.

A claim is an advisory read lock on one byte of a file that every user and every sandbox sees, at an
offset made from the folder's path and the claimant. The kernel frees the lock however a process
ends. A lock in the folder itself would keep its drive from being unmounted.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import upwards
from dedupd.index import system
from dedupd.index.errors import DedupdError

_CLAIMANTS = 1 << 22  # the bytes that belong to one folder


class FolderTakenError(DedupdError):
    """A dedupd with another state folder is at work in a folder, above it or below it."""


@contextmanager
def claimed(folders: list[str], state_dir: str) -> Iterator[None]:
    """Processes that share a state folder share its claims."""
    state = system.stat(state_dir)
    ours = _number(f"{state.st_dev} {state.st_ino}") % (_CLAIMANTS - 2) + 1
    descriptor = system.open_shared(native.file_for_claims)
    try:
        for folder in folders:
            above = list(upwards(folder, with_top=True))
            # Lock first and look second: of two that start together, at least one sees the other.
            for name in (f"at {folder}", *(f"below {each}" for each in above)):
                native.claim(descriptor, _first_byte(name) + ours)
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
    return any(native.is_claimed(descriptor, *span) for span in spans)
