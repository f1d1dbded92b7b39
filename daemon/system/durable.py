"""Writes that are whole, or absent, after a power cut."""

import errno
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress

from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_top
from dedupd.index.system import open_file

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
TEMPORARY = ".tmp"
_NEW_OR_EMPTIED = os.O_WRONLY | os.O_CREAT | os.O_TRUNC


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def sync_folders_of(paths: Iterable[str]) -> None:
    """Each folder once. One that does not exist has nothing to sync."""
    for folder in sorted(set(map(os.path.dirname, paths))):
        with suppress(FileNotFoundError, NotADirectoryError):
            native.sync_folder(folder)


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
                native.release_cache(descriptor)
            for descriptor in descriptors:
                native.sync(descriptor)
            for path in files:
                native.replace(path + TEMPORARY, path)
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
        native.unlink(path)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENAMETOOLONG) and native.exists(path):
            raise
        return False
    return True


def make_folders(folder: str, mode: int = 0o777) -> None:
    if os.path.isdir(folder):
        return
    if not is_top(folder):  # or it is a drive that is not there
        make_folders(os.path.dirname(folder), mode)
    os.mkdir(folder, mode)
    native.sync_folder(os.path.dirname(folder))
