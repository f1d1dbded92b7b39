"""Linux and macOS. Only macOS has placeholders."""

import os
import sys
from contextlib import AbstractContextManager, suppress
from stat import S_IFMT, S_IMODE, S_ISREG

from dedupd.index.system import entries

assert sys.platform != "win32"
import fcntl  # noqa: E402

HAS_PLACEHOLDERS = sys.platform == "darwin"
_DATALESS = 0x40000000  # SF_DATALESS, in st_flags

stat, fstat, is_link = os.stat, os.fstat, os.path.islink


def open_shared(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    return os.open(path, flags, mode)


def open_file(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    if is_placeholder(path):
        raise entries.only_in_the_cloud(path)
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode)


def _is_dataless(found: os.stat_result) -> bool:
    return S_ISREG(found.st_mode) and bool(getattr(found, "st_flags", 0) & _DATALESS)


def is_placeholder(path: str) -> bool:
    if HAS_PLACEHOLDERS:
        with suppress(OSError):
            return _is_dataless(os.lstat(path))
    return False


def is_misread(path: str) -> bool:
    return False


def lstat(path: str) -> os.stat_result:
    found = os.lstat(path)
    if HAS_PLACEHOLDERS and _is_dataless(found):
        return entries.changed(found, st_mode=entries.NO_PLAIN_FILE | S_IMODE(found.st_mode))
    return found


def _kind_of(item: os.DirEntry[str]) -> int:
    with suppress(OSError):
        return S_IFMT(lstat(item.path).st_mode)
    return entries.NO_PLAIN_FILE


def scandir(folder: str) -> AbstractContextManager[entries.Listing]:
    if HAS_PLACEHOLDERS:
        return entries.corrected_listing(folder, _kind_of, lstat)
    return os.scandir(folder)


def lock_byte(descriptor: int, offset: int) -> bool:
    """False if another process has locked that byte. The lock ends when the file is closed."""
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
    except (BlockingIOError, PermissionError):
        return False
    return True


def total_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def spare_map_bytes(used: int) -> int:
    """More than one transaction of LMDB writes. Here it takes only address space."""
    return max(256 << 20, used)
