"""Find the files that belong to a picture: sidecars, a Live Photo's clip, the RAW of a JPEG."""

import errno
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from dedupd.daemon.roots.companion_names import (
    SIDECAR_FOLDERS,
    follows,
    is_named_for,
    is_sidecar,
    likely_names,
    name_beside,
    own_stem,
    picture_folder,
    role_of,
    stems_of,
    whole_stems_of,
)
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

__all__ = [
    "Families",
    "Family",
    "follows",
    "is_named_for",
    "is_sidecar",
    "name_beside",
    "picture_folder",
    "role_of",
    "stems_of",
]

# Each question earns the reading of this many names, so a smaller folder is always read anew.
_NAMES_A_QUESTION = 256
_SAVED_LISTINGS = 16  # how many readings of a large folder can be saved up
_TRUSTED_SECONDS = 60.0  # some filesystems do not stamp a folder when it changes
_KEPT_NAMES, _KEPT_FOLDERS = 500_000, 64
_FOLDED_SIDECAR_FOLDERS = {name.lower() for name in SIDECAR_FOLDERS}


@dataclass(frozen=True, slots=True)
class Family:
    """The files that a file's name ties it to."""

    companions: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # pictures that share its stem, or one of those companions


class _Listing:
    """A folder's names by stem, kept true at a cost that does not grow with the folder.

    A large folder is read again when its stamp shows a change. If it changes so often that
    this would take quadratic time, the likely names are looked up between the readings.
    """

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.names: set[str] = set()
        self.followers: dict[str, set[str]] = defaultdict(set)
        self.stills: dict[str, set[str]] = defaultdict(set)
        self.subfolders: set[str] = set()
        self.trusted_until = 0.0
        self._stamp: tuple[int, ...] | None = None
        self._stamp_seen = self._asked = self._credit = 0.0

    def refresh(self) -> bool:
        """Whether the names are known to be all that the folder has."""
        now, size = time.monotonic(), len(self.names)
        earned = _NAMES_A_QUESTION + (now - self._asked) * 10_000  # about 1% of idle time
        self._credit, self._asked = min(self._credit + earned, _SAVED_LISTINGS * size), now
        stamp = _stamp_of(self.folder)
        if size <= _NAMES_A_QUESTION:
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
        names = set(_names_in(self.folder))
        self.remove(self.names - names)
        self.add(names - self.names)
        if now - self._stamp_seen > tick:
            self.trusted_until = now + _TRUSTED_SECONDS
        return True

    def look_up(self, names: Iterable[str]) -> None:
        """Add those that exist."""
        for name in names:
            if name not in self.names and os.path.lexists(os.path.join(self.folder, name)):
                # Where any letter case opens a file, it must not be listed under two.
                alike = (table.get(stem, ()) for table, stem in self._places(name))
                if name.lower() not in map(str.lower, chain(self.subfolders, *alike)):
                    self.add([name])

    def related(self, stems: Iterable[str]) -> set[str]:
        return {name for stem in stems for name in self.followers.get(stem, ())}

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            self.names.add(name)
            if name.lower() in _FOLDED_SIDECAR_FOLDERS:
                self.subfolders.add(name)
            for table, stem in self._places(name):
                table[stem].add(name)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.names.discard(name)
            self.subfolders.discard(name)
            for table, stem in self._places(name):
                table[stem].discard(name)
                if not table[stem]:
                    del table[stem]

    def _places(self, name: str) -> list[tuple[dict[str, set[str]], str]]:
        if follows(name):
            return [(self.followers, stem) for stem in whole_stems_of(name)]
        is_still = suffix_of(name) in MEDIA_SUFFIXES
        return [(self.stills, stem) for stem in stems_of(name)] if is_still else []


def _stamp_of(folder: str) -> tuple[int, ...]:
    try:
        found = os.stat(folder or ".")
    except OSError:
        return ()
    return found.st_mtime_ns, found.st_ctime_ns, found.st_ino, found.st_size


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder or ".")
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return []
        raise


class Families:
    """Finds each file's Family, in time that does not depend on the size of its folder."""

    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}
        self._lock = threading.Lock()  # the server's threads must never see half a listing

    def changed(self, folder: str) -> None:
        with self._lock:
            if listing := self._listings.get(folder):
                listing.trusted_until = 0.0

    def clear(self) -> None:
        with self._lock:
            self._listings.clear()

    def of(self, path: str) -> Family:
        with self._lock:
            return self._family(path)

    def _family(self, path: str) -> Family:
        name, main = os.path.basename(path), self._listing(picture_folder(path))
        if not main.refresh():
            main.look_up([*SIDECAR_FOLDERS, *likely_names(name), *_likely_stills(name)])
        stems = stems_of(name)
        companions = {os.path.join(main.folder, each) for each in main.related(stems)}
        for listing in self._below(main):
            if not listing.refresh():
                listing.look_up(filter(is_sidecar, likely_names(name)))
            companions.update(
                os.path.join(listing.folder, each)
                for each in listing.related(stems)
                if is_sidecar(each)
            )
        found = _existing(companions - {path})
        shared = whole_stems_of(name) if follows(name) else {own_stem(name)}
        shared = shared.union(*(whole_stems_of(os.path.basename(each)) for each in found))
        others = {os.path.join(main.folder, n) for s in shared for n in main.stills.get(s, ())}
        stills = _existing(others - {path})
        # `a.png.json` is not `a.jpg`'s, while there is an `a.png`.
        stem = own_stem(path)
        namesakes = [s for s in stills if own_stem(s) == stem and s.lower() != path.lower()]
        theirs = {each for each in found if any(is_named_for(each, s) for s in namesakes)}
        return Family(tuple(each for each in found if each not in theirs), stills)

    def _below(self, main: _Listing) -> Iterator[_Listing]:
        for name in sorted(main.subfolders):
            folder = os.path.join(main.folder, name)
            # Capture One keeps a folder for each of its versions.
            inner = _names_in(folder) if name.lower() == "captureone" else []
            for each in (folder, *(os.path.join(folder, n) for n in inner)):
                if picture_folder(os.path.join(each, "any.xmp")) != each:
                    yield self._listing(each)

    def _listing(self, folder: str) -> _Listing:
        """Small listings make way first: a large one is what is costly to read again."""
        if (listing := self._listings.pop(folder, None)) is None:
            listing, kept = _Listing(folder), self._listings
            if len(kept) >= _KEPT_FOLDERS:
                kept = {f: each for f, each in kept.items() if len(each.names) > _NAMES_A_QUESTION}
            while len(kept) > 4 and (
                len(kept) >= _KEPT_FOLDERS or sum(len(e.names) for e in kept.values()) > _KEPT_NAMES
            ):
                del kept[next(iter(kept))]
            self._listings = kept
        self._listings[folder] = listing
        return listing


def _existing(paths: set[str]) -> tuple[str, ...]:
    return tuple(filter(os.path.lexists, sorted(paths)))


def _likely_stills(name: str) -> list[str]:
    stem = os.path.splitext(name)[0]
    return [stem + end for end in (".jpg", ".JPG", ".jpeg", ".JPEG", ".heic", ".HEIC", ".png")]
