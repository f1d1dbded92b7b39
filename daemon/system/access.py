"""What the system lets us do with a file, and who else is at it."""

import fcntl
import os
import signal
import sys
from contextlib import suppress


def is_open_for_writing(path: str) -> bool:
    """Linux refuses a read lease on such a file. False wherever the system cannot tell."""
    if sys.platform != "linux":
        return False
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            # A writer who opens it in this instant is announced by a signal: pick a harmless one.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
    return False


def may_write_in(folder: str) -> bool:
    """access() ignores the capability that lets the system unit write in users' folders."""
    if os.access(folder, os.W_OK, effective_ids=True):
        return True
    with suppress(OSError), open("/proc/self/status") as status:
        line = next(line for line in status if line.startswith("CapEff:"))
        read_only = os.statvfs(folder).f_flag & os.ST_RDONLY
        return bool(int(line.split()[1], 16) & 2) and not read_only
    return False
