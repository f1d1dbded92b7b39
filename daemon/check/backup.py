"""Find the files of the library that a backup lacks. The backup is only read."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.policy.discarded import is_for_snapshots, is_in_trash, is_trash
from dedupd.daemon.roots.exclusions import is_a_quarantine
from dedupd.daemon.roots.litter import is_not_the_owners
from dedupd.daemon.system import views
from dedupd.daemon.system.paths import joined, listings, relative, steps_of, walk
from dedupd.index import system
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import suffix_of
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import Stamp
from dedupd.index.storage.catalog import Catalog

_READERS, _AT_ONCE = 2, 256  # a second reader hides the opening of small files


class NotBackedUp(NamedTuple):
    """A file or a folder of the library."""

    file: str
    why: str  # `missing`, or `differs` if the backup has other bytes at that path
    is_unread: bool = False  # it could not be read, so it was not looked for


class _Found(NamedTuple):
    """A file, as it was when its folder was listed."""

    path: str
    top: str
    device: int
    stamp: Stamp


@dataclass(slots=True)
class BackupCheck:
    """A file that is unchanged since it was indexed is not read again in the library."""

    catalog: Catalog
    library: tuple[str, ...]
    backup: str
    own_folders: tuple[str, ...]  # dedupd's
    files: int = 0
    links: list[str] = field(default_factory=list)  # of the library, which are not followed
    _unlisted: list[str] = field(default_factory=list)
    _owners_bins: set[str] = field(default_factory=set)  # their paths below a library folder

    def lacking(self, progress: Progress) -> Iterator[NotBackedUp]:
        ours = [each for top in self.library for each in self._files_in(top, self.backup)]
        yield from (NotBackedUp(folder, "missing", True) for folder in self._unlisted)
        self.files, sizes = len(ours), {each.stamp.size for each in ours}
        identities = {(each.device, each.stamp.inode) for each in ours}
        theirs = [
            each
            for each in self._files_in(self.backup, *self.library)
            if each.stamp.size in sizes and (each.device, each.stamp.inode) not in identities
        ]
        by_digest = defaultdict[bytes, list[str]](list)
        for file, digest in _digests(theirs, "reading the backup", progress):
            by_digest[digest].append(file.path)
        known = {each.path: self._indexed_digest(each) for each in ours}
        unknown = [each for each in ours if not known[each.path]]
        known |= {
            f.path: digest for f, digest in _digests(unknown, "reading the library", progress)
        }
        may_be_views = any(map(views.may_be_view, (self.backup, *self.library)))
        for file in ours:
            copies = by_digest.get(digest, []) if (digest := known[file.path]) else []
            lasting = (each for each in copies if self._lasts(each, file))
            if not any(not may_be_views or _are_two(file.path, each) for each in lasting):
                is_other = digest and self._has_other_bytes(file, copies, identities)
                yield NotBackedUp(file.path, "differs" if is_other else "missing", not digest)

    def _files_in(self, top: str, *apart: str) -> Iterator[_Found]:
        """Nothing in a trash or a snapshot is needed, and nothing there counts as a copy."""

        def skips(item: system.Entry) -> bool:
            if not item.is_dir(follow_symlinks=False):
                return is_not_the_owners(item)
            if item.path in apart or item.path in self.own_folders or is_not_the_owners(item):
                return True
            if top == self.backup:
                return _is_a_bin(item.path) and not self._mirrors_a_bin(item.path)
            if _is_a_bin(item.path) and self._is_the_owners(item.path):
                self._owners_bins.add(relative(item.path, top))
                return False
            return _is_a_bin(item.path)

        for folder, items in listings(top, skips):
            if isinstance(items, OSError):
                self._unlisted.append(folder)
                continue
            if top != self.backup:
                self.links += (each.path for each in items if _cannot_be_checked(each))
            for item in (each for each in items if each.is_file(follow_symlinks=False)):
                try:
                    found = item.stat(follow_symlinks=False)
                except OSError:
                    self._unlisted.append(item.path)
                else:
                    yield _Found(item.path, top, found.st_dev, Stamp.of(found))

    def _lasts(self, copy: str, file: _Found) -> bool:
        """What is in a trash counts only for a file that has that same place in the library."""
        if not (self._owners_bins or is_in_trash([os.path.basename(copy)])):
            return True
        theirs, ours = (
            steps_of(relative(copy, self.backup)),
            steps_of(relative(file.path, file.top)),
        )
        steps = [*theirs[: -len(ours)], ""] if theirs[-len(ours) :] == ours else theirs
        return not (is_in_trash(steps) or any(map(is_for_snapshots, steps)))

    def _mirrors_a_bin(self, folder: str) -> bool:
        """The copy of a library folder may have any name, and lie at any depth."""
        return any(folder.endswith(os.sep + path) for path in self._owners_bins)

    def _is_the_owners(self, folder: str) -> bool:
        """A person may name a folder `Deleted` or `#Snapshots`."""
        is_a_word = os.path.basename(folder)[0] not in ".$#@~"
        return is_a_word or any(
            self.catalog.entry(item.path) for item in walk(folder, lambda _: False)
        )

    def _indexed_digest(self, file: _Found) -> bytes:
        entry = self.catalog.entry(file.path)
        known = self.catalog.picture(entry.picture) if entry and entry.stamp == file.stamp else None
        return known.digest if known and known.is_hashed else b""

    def _has_other_bytes(self, file: _Found, copies: list[str], ours: set[tuple[int, int]]) -> bool:
        """The backup may be the copy of a library folder, or have that folder in it."""
        for top in (self.backup, joined(self.backup, os.path.basename(file.top))):
            path = joined(top, relative(file.path, file.top))
            with suppress(OSError):
                found = system.stat(path)
                if os.path.isfile(path) and (found.st_dev, found.st_ino) not in ours:
                    return path not in copies and os.path.realpath(path) == path
        return False


def _cannot_be_checked(item: system.Entry) -> bool:
    if system.is_misread(item.path) or (item.name[0], suffix_of(item.name)) == (".", ".icloud"):
        return True
    return (item.is_symlink() or system.is_placeholder(item.path)) and os.path.exists(item.path)


def _is_a_bin(folder: str) -> bool:
    above, name = os.path.split(folder)
    is_old = is_for_snapshots(name) or is_a_quarantine(folder, name)
    return is_old or is_trash(name, os.path.basename(above))


def _are_two(ours: str, theirs: str) -> bool:
    with suppress(OSError):
        return not views.may_be_one_file(ours, theirs, only_reads_other=True)
    return False


def _digests(files: list[_Found], doing: str, progress: Progress) -> Iterator[tuple[_Found, bytes]]:
    """One that cannot be read gets none. Progress is in megabytes."""
    total, done = sum(each.stamp.size for each in files), 0
    with ThreadPoolExecutor(_READERS) as readers:
        for start in range(0, len(files), _AT_ONCE):
            batch = files[start : start + _AT_ONCE]
            for file, digest in zip(batch, readers.map(_digest_of, batch), strict=True):
                progress(doing, (done := done + file.stamp.size) >> 20, (total >> 20) + 1)
                yield file, digest


def _digest_of(file: _Found) -> bytes:
    with suppress(OSError, ChangedError, UnreadableError):
        return digest_of(file.path)[0]
    return b""
