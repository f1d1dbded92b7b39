"""What is in a folder, for the systems whose own listing says too little or something else."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

_FIELDS = [name for name in dir(os.stat_result) if name.startswith("st_")]
_IN_ORDER = ("st_mode", "st_ino", "st_dev", "st_nlink", "st_uid", "st_gid", "st_size")
NO_PLAIN_FILE = stat.S_IFIFO


class Entry(Protocol):
    """The part of os.DirEntry that dedupd uses."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> str: ...

    def is_dir(self, *, follow_symlinks: bool = True) -> bool: ...

    def is_file(self, *, follow_symlinks: bool = True) -> bool: ...

    def is_symlink(self) -> bool: ...

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result: ...


Listing = Iterator[Entry]
KindOf = Callable[[os.DirEntry[str]], int]  # as in a mode
Stat = Callable[[str], os.stat_result]


def changed(found: os.stat_result, **fields: Any) -> os.stat_result:
    values = {name: getattr(found, name) for name in _FIELDS} | fields
    return os.stat_result([*(values.pop(name) for name in _IN_ORDER), *found[7:10]], values)


def only_in_the_cloud(path: str) -> OSError:
    return OSError(errno.ENODEV, "it is only in the cloud", path)


class _Entry:
    def __init__(self, item: os.DirEntry[str], kind_of: KindOf, lstat: Stat) -> None:
        self.name, self.path, self._item = item.name, item.path, item
        self._kind, self._lstat = kind_of(item), lstat

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        is_followed = follow_symlinks and self.is_symlink()
        return self._item.is_dir() if is_followed else self._kind == stat.S_IFDIR

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        is_followed = follow_symlinks and self.is_symlink()
        return self._item.is_file() if is_followed else self._kind == stat.S_IFREG

    def is_symlink(self) -> bool:
        return self._kind == stat.S_IFLNK

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        is_followed = follow_symlinks and self.is_symlink()
        return self._lstat(os.path.realpath(self.path) if is_followed else self.path)


@contextmanager
def corrected_listing(folder: str, kind_of: KindOf, lstat: Stat) -> Iterator[Listing]:
    with os.scandir(folder) as listing:
        yield (_Entry(item, kind_of, lstat) for item in listing)
