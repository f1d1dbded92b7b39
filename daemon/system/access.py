"""What the system lets us do with a file, and who else is at it."""

import ctypes
import fcntl
import os
import signal
import struct
import sys
from contextlib import suppress

_AT_FDCWD, _STATX_BTIME = -100, 0x800


def is_open_for_writing(path: str) -> bool:
    """Linux refuses a read lease on such a file. Where the system cannot tell, this is False."""
    if sys.platform != "linux":
        return False
    try:
        # This fails too while Samba or NFS holds a write lease on it for a client.
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            # A writer who opens it in this instant is announced by a signal: pick a harmless one.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        finally:
            os.close(descriptor)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def exists(path: str) -> bool:
    """Like os.path.lexists, and quicker where the answer is mostly no."""
    return os.access(path, os.F_OK, effective_ids=True, follow_symlinks=False)


def may_write_in(folder: str) -> bool:
    """Asks more than access(), which ignores the capability that the systemd unit has."""
    if os.access(folder, os.W_OK, effective_ids=True):
        return True
    with suppress(OSError), open("/proc/self/status") as status:
        line = next(line for line in status if line.startswith("CapEff:"))
        read_only = os.statvfs(folder).f_flag & os.ST_RDONLY
        return bool(int(line.split()[1], 16) & 2) and not read_only
    return False


def birth_of(path: str) -> int:
    """When it was made, in nanoseconds, or 0. This tells apart two files with one inode number."""
    if not (statx := getattr(ctypes.CDLL(None), "statx", None)):
        return int(getattr(os.stat(path), "st_birthtime", 0) * 1e9)
    found = ctypes.create_string_buffer(256)
    failed = statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found)
    known, seconds, nanoseconds = struct.unpack_from("I76xqI", found)
    return int(seconds * 10**9 + nanoseconds) if known & _STATX_BTIME and not failed else 0
