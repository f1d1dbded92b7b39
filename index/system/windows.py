"""Windows."""

import errno
import os
import re
import sys
import time
from contextlib import AbstractContextManager, suppress
from stat import S_IFLNK, S_IFMT, S_IMODE, S_ISLNK, S_ISREG

from dedupd.index.system import entries

assert sys.platform == "win32"
import msvcrt  # noqa: E402

from dedupd.index.system import win32  # noqa: E402

_IN_THE_CLOUD = 0x1000 | 0x40000 | 0x400000  # OFFLINE, RECALL_ON_OPEN and RECALL_ON_DATA_ACCESS
_NAMES_ANOTHER_FILE = 0x20000000  # in the tag of a junction, or of any other kind of link
# Linux can put such names on a drive. Windows then opens another file, or a device.
_MISREAD = re.compile(r"(?i).*[^.]\.+|.* |.*[:\\].*|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.S)
_ACCESS = win32.READ, win32.WRITE | win32.READ_ATTRIBUTES, win32.READ | win32.WRITE

win32.allow_long_paths()


def open_shared(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    """A new file gets the rights that its folder hands down, and not `mode`."""
    how = win32.CREATE_NEW if flags & os.O_EXCL else win32.OPEN_ALWAYS
    how = how if flags & os.O_CREAT else win32.OPEN_EXISTING
    handle = win32.create(path, _ACCESS[flags & 3], how=how, flags=win32.NO_RECALL)
    descriptor = msvcrt.open_osfhandle(handle, flags & os.O_APPEND | os.O_NOINHERIT)
    try:
        if flags & os.O_TRUNC:
            os.ftruncate(descriptor, 0)
    except BaseException:  # an open file would keep its name, even after it is deleted
        os.close(descriptor)
        raise
    return descriptor


def open_file(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    """It looks first, since a file that is opened as a link bypasses OneDrive and compression."""
    with suppress(FileNotFoundError):
        if (kind := _kind(found := _own_stat(path))) == S_IFLNK:
            raise OSError(errno.ELOOP, "it is a link", path)
        if kind == entries.NO_PLAIN_FILE and S_ISREG(found.st_mode):
            raise entries.only_in_the_cloud(path)
    return open_shared(path, flags, mode)


def attributes_in(found: os.stat_result) -> int:
    return found.st_file_attributes


def _own_stat(path: str) -> os.stat_result:
    try:
        return os.lstat(path)
    except OSError as error:
        if error.winerror == 123:  # no file can have that name
            raise FileNotFoundError(errno.ENOENT, error.strerror, path) from None
        raise


def _kind(found: os.stat_result) -> int:
    if found.st_reparse_tag & _NAMES_ANOTHER_FILE:
        return S_IFLNK
    is_elsewhere = S_ISREG(found.st_mode) and attributes_in(found) & _IN_THE_CLOUD
    return entries.NO_PLAIN_FILE if is_elsewhere else S_IFMT(found.st_mode)


def _corrected(found: os.stat_result, made: int, change: int) -> os.stat_result:
    """A copy keeps its original's time of change, and FAT has none."""
    ctime = max(change if change > 0 else found.st_mtime_ns, made if made <= time.time_ns() else 0)
    inode = (found.st_ino ^ found.st_ino >> 64) % 2**64  # ReFS has twice as many bits
    mode = _kind(found) | S_IMODE(found.st_mode) & ~0o111  # which goes only by the suffix
    return entries.changed(found, st_mode=mode, st_ino=inode, st_ctime_ns=ctime)


def lstat(path: str) -> os.stat_result:
    found, times = _own_stat(path), (0, 0)
    with (
        suppress(PermissionError),
        win32.opened(path, win32.READ_ATTRIBUTES, flags=win32.NOT_FOLLOWING) as handle,
    ):
        times = win32.made_and_changed(handle)
    return _corrected(found, *times)


def stat(path: str) -> os.stat_result:
    found = lstat(path)
    return lstat(os.path.realpath(path, strict=True)) if S_ISLNK(found.st_mode) else found


def fstat(descriptor: int) -> os.stat_result:
    return _corrected(os.fstat(descriptor), *win32.made_and_changed(win32.handle_of(descriptor)))


def is_link(path: str) -> bool:
    with suppress(OSError, ValueError):
        return _kind(os.lstat(path)) == S_IFLNK
    return False


def is_placeholder(path: str) -> bool:
    with suppress(OSError, ValueError):
        return _kind(found := os.lstat(path)) == entries.NO_PLAIN_FILE and S_ISREG(found.st_mode)
    return False


def is_misread(path: str) -> bool:
    """Whether a name that its folder lists cannot be opened."""
    return bool(_MISREAD.fullmatch(os.path.basename(path)))


def _kind_of(item: os.DirEntry[str]) -> int:
    if _MISREAD.fullmatch(item.name):
        return entries.NO_PLAIN_FILE
    return _kind(item.stat(follow_symlinks=False))


def scandir(folder: str) -> AbstractContextManager[entries.Listing]:
    return entries.corrected_listing(folder, _kind_of, lstat)


def lock_byte(descriptor: int, offset: int) -> bool:
    return win32.lock(descriptor, offset, 1, is_exclusive=True)


def total_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().total)


def spare_map_bytes(used: int) -> int:
    """LMDB's file takes the whole size of its map at once."""
    return max(16 << 20, used)
