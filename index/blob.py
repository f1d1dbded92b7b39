"""Open a source of bytes by its path: a file, or a member of an archive.

A member's path is `archive.zip/inner/a.jpg`. It can be reached only in a process that has mounted
the archive's listing here. Worker processes are handed a plain file in its place. In the same way,
a file of an export can be shown at a second path, with its real name.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import BinaryIO, Protocol

from dedupd.index import system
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

    @property
    def has_guessed_name(self) -> bool: ...

    def stat(self) -> os.stat_result: ...

    def open(self) -> AbstractContextManager[BinaryIO]: ...

    def digest(self) -> bytes: ...

    def format(self) -> Format | None: ...


_blobs: dict[str, Blob] = {}
_folders: dict[str, Sequence[str]] = {}
_files: dict[str, str] = {}  # the plain files that are shown at another path, by that path


def mount(blobs: Mapping[str, Blob], folders: Mapping[str, Sequence[str]]) -> None:
    """`folders` has the names in each folder, and `blobs` has each file by its path."""
    _blobs.update(blobs)
    _folders.update(folders)


def show(path: str, at: str) -> None:
    if path in _blobs:
        _blobs[at] = _blobs[path]
    else:
        _files[at] = path


def file_shown_at(path: str) -> str:
    """The path itself, unless a plain file is shown there."""
    return _files.get(path, path)


def has_guessed_name(path: str) -> bool:
    """Whether its archive does not say which letters its name has beyond those of ASCII."""
    return path in _blobs and _blobs[path].has_guessed_name


def unmount_all() -> None:
    _files.clear()
    _blobs.clear()
    _folders.clear()


def is_member(path: str) -> bool:
    return path in _blobs


def archive_of(path: str) -> str:
    """Empty for a plain file."""
    return _blobs[path].archive if path in _blobs else ""


def true_path(path: str) -> str:
    """Where a file really is, or in which of several archives that are shown as one."""
    return _blobs[path].path if path in _blobs else file_shown_at(path)


def member_attributes(path: str) -> tuple[tuple[str, bytes], ...]:
    """The extended attributes that its archive has for it. Empty for a plain file."""
    return _blobs[path].attributes if path in _blobs else ()


def recorded_digest(path: str) -> bytes | None:
    """A member's digest, without reading it a second time. None for a plain file."""
    return _blobs[path].digest() if path in _blobs else None


def format_of(path: str) -> Format | None:
    return _blobs[path].format() if path in _blobs else files.format_of(file_shown_at(path))


def lstat(path: str) -> os.stat_result:
    return _blobs[path].stat() if path in _blobs else system.lstat(file_shown_at(path))


def stamp_of(path: str) -> Stamp:
    return Stamp.of(lstat(path))


def exists(path: str) -> bool:
    return path in _blobs or os.path.lexists(file_shown_at(path))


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
        with files.opened(file_shown_at(path)) as (file, stamp):
            yield file, stamp
