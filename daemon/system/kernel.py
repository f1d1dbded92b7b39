"""Calls to the kernel or the C library that Python does not offer on every system."""

import ctypes
import errno
import fcntl
import os
import struct
import sys
from contextlib import suppress

from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.system import open_file

_LIBC = ctypes.CDLL(None, use_errno=True)
_AT_FDCWD, _RENAME_NOREPLACE, _RENAME_EXCL = -100, 1, 4
_IN_DELETE_SELF, _IN_MOVE_SELF = 0x400, 0x800
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_FIDEDUPERANGE = 0xC0189436
# struct file_dedupe_range with one file_dedupe_range_info, from linux/fs.h.
_REQUEST = struct.Struct("=QQHHI qQQiI")
_BYTES_A_CALL = 16 << 20  # btrfs does no more at once
_CANNOT_SHARE = (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL, errno.EXDEV, errno.ENOSYS)


def rename_exclusively(source: str, target: str) -> None:
    """Raises FileExistsError if `target` exists. Not every filesystem can do this."""
    old, new = os.fsencode(source), os.fsencode(target)
    if hasattr(_LIBC, "renameat2"):
        failed = _LIBC.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE)
    elif hasattr(_LIBC, "renamex_np"):
        failed = _LIBC.renamex_np(old, new, _RENAME_EXCL)
    else:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
    if failed:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code), source, None, target)


class CannotShareError(DedupdError):
    """The filesystem cannot share blocks, or the two files are on different filesystems."""


def share_blocks(keeper: str, copy: str) -> None:
    """The kernel compares the two files under a lock, so this cannot change either's content."""
    if sys.platform != "linux":
        raise CannotShareError
    try:
        _share(keeper, copy, os.O_RDONLY)
    except CannotShareError:
        # Before 4.20 Linux wants the copy open for writing. That comes second, because closing
        # such a file tells sync clients and galleries that it has changed.
        try:
            _share(keeper, copy, os.O_RDWR)
        except PermissionError:
            raise CannotShareError from None


def _share(keeper: str, copy: str, access: int) -> None:
    with open(open_file(keeper), "rb") as source, open(open_file(copy, access), "rb") as target:
        done, size = 0, os.fstat(source.fileno()).st_size
        while done < size:
            length = min(_BYTES_A_CALL, size - done)
            request = _REQUEST.pack(done, length, 1, 0, 0, target.fileno(), done, 0, 0, 0)
            try:
                answer = fcntl.ioctl(source.fileno(), _FIDEDUPERANGE, request)
                *_, shared, status, _ = _REQUEST.unpack(answer)
                if status < 0:
                    raise OSError(-status, os.strerror(-status), copy)
            except OSError as error:
                if error.errno in _CANNOT_SHARE:
                    raise CannotShareError from None
                raise
            if status or not shared:
                raise ChangedError(copy)
            done += shared


def sentinel_on(folder: str) -> int | None:
    """A descriptor that becomes readable when the folder is unmounted, moved or deleted."""
    if sys.platform != "linux" or (descriptor := _LIBC.inotify_init1(os.O_CLOEXEC)) < 0:
        return None
    _LIBC.inotify_add_watch(descriptor, os.fsencode(folder), _IN_DELETE_SELF | _IN_MOVE_SELF)
    return int(descriptor)


def keep_freed_memory(largest_block: int, total: int) -> None:
    """Have glibc reuse freed memory, up to these numbers of bytes, instead of giving it back."""
    if hasattr(_LIBC, "mallopt"):
        _LIBC.mallopt(_M_MMAP_THRESHOLD, largest_block)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, total)


def be_ended_first() -> None:
    """If memory runs out, Linux should end this process before it ends others."""
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("500")


def run_only_when_idle() -> None:
    """For this process and those that it starts. On Linux their reads get the idle class too."""
    with suppress(OSError):  # the system unit has done it already, and forbids the calls
        os.nice(19)
        if sys.platform == "linux":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
