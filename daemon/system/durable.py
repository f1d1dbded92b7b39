"""Writes that are whole, or absent, after a power cut."""

import errno
import fcntl
import os
from contextlib import suppress

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
TEMPORARY = ".tmp"


def sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # macOS leaves fsync in the drive's cache
        with suppress(OSError):
            fcntl.fcntl(descriptor, full_sync)


def sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        sync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # SMB and FUSE may not offer it
            raise
    finally:
        os.close(descriptor)


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def write_file(path: str, data: bytes, mode: int = 0o600) -> None:
    """Replaces `path`, so it is for dedupd's own files only."""
    temporary = path + TEMPORARY
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, mode)
    try:
        write_all(descriptor, data)
        sync(descriptor)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    finally:
        os.close(descriptor)
    sync_folder(os.path.dirname(path))


def remove_file(path: str) -> None:
    try:
        os.unlink(path)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG):
            raise
    else:
        sync_folder(os.path.dirname(path))


def make_folders(folder: str, mode: int = 0o777) -> None:
    if os.path.isdir(folder):
        return
    make_folders(os.path.dirname(folder), mode)
    os.mkdir(folder, mode)
    sync_folder(os.path.dirname(folder))
