"""The calls of this package that not every operating system has."""

import fcntl
import os

# What Linux says of this process's control groups, and of where they are mounted.
OWN_CGROUPS, OWN_MOUNTS = "/proc/self/cgroup", "/proc/self/mountinfo"


def open_file(path: str, flags: int = os.O_RDONLY, mode: int = 0o600) -> int:
    """Like os.open, but it refuses a symbolic link and never waits for a named pipe."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, mode)


def lock_byte(descriptor: int, offset: int) -> bool:
    """False if another process has locked that byte. The lock ends when the file is closed."""
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, offset)
    except (BlockingIOError, PermissionError):
        return False
    return True
