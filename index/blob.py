"""Open a source of bytes by its path: a file, or a member of an archive.

A member's path is `archive.zip/inner/a.jpg`. It can be reached only in a process that has mounted
the archive's listing here. Worker processes are handed a plain file in its place.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import BinaryIO, Protocol

from dedupd.index.formats import Format
from dedupd.index.imaging import files
from dedupd.index.records import Stamp


class Blob(Protocol):
    """Bytes with a size and a date that are no file of their own."""

    @property
    def archive(self) -> str: ...

    @property
    def path(self) -> str: ...

    @property
    def attributes(self) -> tuple[tuple[str, bytes], ...]: ...

    def stat(self) -> os.stat_result: ...

    def open(self) -> AbstractContextManager[BinaryIO]: ...

    def digest(self) -> bytes: ...

    def format(self) -> Format | None: ...


_blobs: dict[str, Blob] = {}
_folders: dict[str, Sequence[str]] = {}


def mount(blobs: Mapping[str, Blob], folders: Mapping[str, Sequence[str]]) -> None:
    """`folders` has the names in each folder, and `blobs` has each file by its path."""
    _blobs.update(blobs)
    _folders.update(folders)


def unmount_all() -> None:
    _blobs.clear()
    _folders.clear()


def is_member(path: str) -> bool:
    return path in _blobs


def archive_of(path: str) -> str:
    """Empty for a plain file."""
    return _blobs[path].archive if path in _blobs else ""


def true_path(path: str) -> str:
    """Archives that make one source are shown as one. This names the one that a member is in."""
    return _blobs[path].path if path in _blobs else path


def member_attributes(path: str) -> tuple[tuple[str, bytes], ...]:
    """The extended attributes that its archive has for it. Empty for a plain file."""
    return _blobs[path].attributes if path in _blobs else ()


def recorded_digest(path: str) -> bytes | None:
    """A member's digest, without reading it a second time. None for a plain file."""
    return _blobs[path].digest() if path in _blobs else None


def format_of(path: str) -> Format | None:
    return _blobs[path].format() if path in _blobs else files.format_of(path)


def lstat(path: str) -> os.stat_result:
    return _blobs[path].stat() if path in _blobs else os.lstat(path)


def stamp_of(path: str) -> Stamp:
    return Stamp.of(lstat(path))


def exists(path: str) -> bool:
    return path in _blobs or os.path.lexists(path)


def listdir(folder: str) -> list[str]:
    return list(_folders[folder]) if folder in _folders else os.listdir(folder)


@contextmanager
def opened(path: str) -> Iterator[tuple[BinaryIO, Stamp]]:
    """Never through a symlink, and never waiting on a FIFO.

    Raises ChangedError at the end if the file did not hold still meanwhile.
    """
    if blob := _blobs.get(path):
        with blob.open() as member:
            yield member, Stamp.of(blob.stat())
    else:
        with files.opened(path) as (file, stamp):
            yield file, stamp
