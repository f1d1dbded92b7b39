"""Writes that are whole, or absent, after a power cut."""

import errno
import fcntl
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress

from dedupd.index.system import open_file

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
TEMPORARY = ".tmp"
_NEW_OR_EMPTIED = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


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


def sync_folders_of(paths: Iterable[str]) -> None:
    """Each folder once. One that does not exist has nothing to sync."""
    for folder in sorted(set(map(os.path.dirname, paths))):
        with suppress(FileNotFoundError, NotADirectoryError):
            sync_folder(folder)


def release_cache(descriptor: int) -> None:
    """Have the system start to write the file out, and forget the parts that are written.

    So many files can be on their way to the disk before the first is synced. After a sync, it
    makes the next read come from the disk.
    """
    if hasattr(os, "posix_fadvise"):
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def write_file(path: str, data: bytes, mode: int = 0o600) -> None:
    """Replaces `path`, so it is for dedupd's own files only."""
    write_files({path: data}, mode)


def write_files(files: Mapping[str, bytes], mode: int = 0o600) -> None:
    """All are open at once, so give no more than a hundred or so."""
    with ExitStack() as opened:
        try:
            descriptors = []
            for path, data in files.items():
                descriptor = open_file(path + TEMPORARY, _NEW_OR_EMPTIED, mode)
                opened.callback(os.close, descriptor)
                descriptors.append(descriptor)
                write_all(descriptor, data)
                release_cache(descriptor)
            for descriptor in descriptors:
                sync(descriptor)
            for path in files:
                os.replace(path + TEMPORARY, path)
        except OSError:
            for path in files:
                with suppress(OSError):
                    os.unlink(path + TEMPORARY)
            raise
    sync_folders_of(files)


def remove_file(path: str) -> None:
    remove_files([path])


def remove_files(paths: Iterable[str]) -> None:
    sync_folders_of(list(filter(unlink, paths)))


def unlink(path: str) -> bool:
    """Whether the file was there. This does not sync its folder."""
    try:
        os.unlink(path)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG):
            raise
        return False
    return True


def make_folders(folder: str, mode: int = 0o777) -> None:
    if os.path.isdir(folder):
        return
    make_folders(os.path.dirname(folder), mode)
    os.mkdir(folder, mode)
    sync_folder(os.path.dirname(folder))
