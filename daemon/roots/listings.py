"""The names in a folder by their stems, kept true at a cost that does not grow with the folder."""

import errno
import os
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from dedupd.daemon.exports.readers import describes_its_folder
from dedupd.daemon.roots import claims
from dedupd.daemon.roots.companion_names import (
    SIDECAR_FOLDERS,
    follows,
    is_apple_double,
    is_cut_short,
    names_after_takeout,
    own_stem,
    stems_of,
    whole_stems_of,
)
from dedupd.daemon.system.clock import NEVER
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import folded, joined
from dedupd.index import blob, system
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

# Each question earns the reading of this many names, so a smaller folder is always read anew.
NAMES_A_QUESTION = 256
_SAVED_LISTINGS = 16  # how many readings of a large folder can be saved up
_TRUSTED_SECONDS = 60.0  # some filesystems do not stamp a folder when it changes
_FOLDED_SIDECAR_FOLDERS = {name.lower() for name in SIDECAR_FOLDERS}


class Listing:
    """One folder's names.

    A large folder is read again when its stamp shows a change. If it changes so often that
    this would take quadratic time, the likely names are looked up between the readings.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.names: set[str] = set()
        self.followers: dict[str, set[str]] = defaultdict(set)
        self.stills: dict[str, set[str]] = defaultdict(set)
        self.subfolders: set[str] = set()
        self.folder_files: set[str] = set()  # those that describe all its pictures
        # Takeout cuts long names alike. Such a JSON is filed under the picture in its title.
        self._titled: dict[str, list[str]] = {}  # a JSON: the names that its picture may have
        self._awaiting: dict[str, set[str]] = defaultdict(set)  # the other way round
        self._filed: dict[str, set[str]] = {}  # a JSON: the stems that it is filed under now
        self.trusted_until = 0.0
        self._stamp: tuple[int, ...] | None = None
        self._stamp_seen = self._asked = self._credit = self._read_at = 0.0

    def refresh(self, as_of: float = NEVER) -> bool:
        """Whether the names are known to be all that the folder has, or had at `as_of` or later."""
        if self._read_at > as_of:
            return True
        now, size = time.monotonic(), len(self.names)
        earned = NAMES_A_QUESTION + (now - self._asked) * 10_000  # about 1% of idle time
        self._credit, self._asked = min(self._credit + earned, _SAVED_LISTINGS * size), now
        stamp = _stamp_of(self.folder)
        if size <= NAMES_A_QUESTION:
            self._credit = float("inf")
        elif stamp == self._stamp and now < self.trusted_until:
            return True
        # A mere doubt leaves half of the credit for changes that are certain.
        elif self._credit < size * (_SAVED_LISTINGS // 2 if stamp == self._stamp else 1):
            self.trusted_until = 0.0
            return False
        self._credit -= size
        if stamp != self._stamp:
            self._stamp, self._stamp_seen = stamp, now
        # A change in the same tick of the filesystem's clock leaves the stamp as it is.
        tick = 0.05 if stamp and stamp[0] % 10**9 else 2.0
        self.trusted_until = 0.0  # in case it cannot be read
        names = set(names_in(self.folder))
        self.remove(self.names - names)
        self.add(names - self.names)
        self._read_at = now
        if now - self._stamp_seen > tick:
            self.trusted_until = now + _TRUSTED_SECONDS
        return True

    def look_up(self, names: Iterable[str]) -> None:
        """Add those that exist."""
        for name in names:
            if name not in self.names and blob.exists(path := os.path.join(self.folder, name)):
                if folded(stored := native.stored_name(path)) == folded(name):
                    name = stored
                # Where any letter case opens a file, it must not be listed under two.
                alike = (table.get(stem, ()) for table, stem in self._places(name))
                if name.lower() not in map(str.lower, chain(self.subfolders, *alike)):
                    self.add([name])

    def related(self, stems: Iterable[str]) -> set[str]:
        return {name for stem in stems for name in self.followers.get(stem, ())}

    def stems_filed(self, follower: str) -> set[str]:
        return self._filed.get(follower) or whole_stems_of(follower)

    def add(self, names: Iterable[str]) -> None:
        self.names.update(names := list(names))
        for name in names:
            if name.lower() in _FOLDED_SIDECAR_FOLDERS:
                self.subfolders.add(name)
            if describes_its_folder(joined(self.folder, name)):
                self.folder_files.add(name)
            if is_cut_short(name) and (title := claims.title_of(os.path.join(self.folder, name))):
                self._titled[name] = names_after_takeout(title, name)
                for picture in self._titled[name]:
                    self._awaiting[picture].add(name)
            self._file(name)
        self._file_again(names)

    def remove(self, names: Iterable[str]) -> None:
        self.names.difference_update(names := list(names))
        for name in names:
            self.subfolders.discard(name)
            self.folder_files.discard(name)
            self._unfile(name)
            for picture in self._titled.pop(name, ()):
                _discard(self._awaiting, picture, name)
        self._file_again(names)

    def _file_again(self, pictures: list[str]) -> None:
        for notes in {each for name in pictures for each in self._awaiting.get(name, ())}:
            self._unfile(notes)
            self._file(notes)

    def _file(self, name: str) -> None:
        if owner := next((each for each in self._titled.get(name, ()) if each in self.names), ""):
            self._filed[name] = {own_stem(owner)}
        for table, stem in self._places(name):
            table[stem].add(name)

    def _unfile(self, name: str) -> None:
        for table, stem in self._places(name):
            _discard(table, stem, name)
        self._filed.pop(name, None)

    def _places(self, name: str) -> list[tuple[dict[str, set[str]], str]]:
        if is_apple_double(name):
            return []
        if follows(name):
            return [(self.followers, stem) for stem in self.stems_filed(name)]
        is_still = suffix_of(name) in MEDIA_SUFFIXES
        return [(self.stills, stem) for stem in stems_of(name)] if is_still else []


def _discard(table: dict[str, set[str]], key: str, name: str) -> None:
    table[key].discard(name)
    if not table[key]:
        del table[key]


def _stamp_of(folder: str) -> tuple[int, ...]:
    try:
        found = system.stat(folder or ".")
    except OSError:
        return ()
    return found.st_mtime_ns, found.st_ctime_ns, found.st_ino, found.st_size


def names_in(folder: str) -> list[str]:
    try:
        return blob.listdir(folder or ".")
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return []
        raise
