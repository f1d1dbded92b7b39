"""Find out from the index whether one root may be a mirror of another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, islice

from dedupd.daemon.engine.places import Places
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.system.paths import is_within
from dedupd.index.comparison import Candidate
from dedupd.index.records import Entry, FileState, Fingerprint
from dedupd.index.storage.catalog import Catalog

_SAMPLE = 64  # a guess: enough to tell "most" from "few", and quick beside one comparison


@dataclass(frozen=True, slots=True)
class Mirrors:
    """Goes by pictures and not by paths, since a mirror lags behind each rename and each edit."""

    catalog: Catalog
    places: Places
    near: Callable[[Fingerprint], Iterable[Candidate]]

    def may_mirror(self, top: str, other: str) -> bool:
        """Whether `other` has little of its own, or has much of what `top` had already."""
        place = self.places.of(top)
        if self._is_half_in(top, self._sample(other)):
            return True
        if place.passing:  # all that is left in an inbox may be copies of the library's files
            return False
        owned = [each for each in self._sample(top) if each.state is not FileState.ARRIVAL]
        return bool(owned) and self._is_half_in(other, owned)

    def may_be_a_mirror(self, top: str) -> bool:
        """Of any root that was indexed before it."""
        roots = self.places.roots
        turn = self.places.of(top).root
        earlier = {root.path for root in roots.remembered() if root.watched and root.order < turn}
        earlier |= {path for path in roots.taking_part() if self.places.of(path).root < turn}
        return any(self.may_mirror(each, top) for each in sorted(earlier - {top}))

    def _sample(self, top: str) -> list[Entry]:
        """Spread evenly over its folders."""
        catalog = self.catalog

        def pictures_in(folder: str, most: int) -> list[Entry]:
            return list(islice((e for e in catalog.entries_in(folder) if e.picture), most))

        folders = sorted(each for each in FolderTree(catalog).tree(top) if pictures_in(each, 1))
        folders = folders[:: len(folders) // _SAMPLE + 1]
        return [entry for each in folders for entry in pictures_in(each, _SAMPLE // len(folders))]

    def _is_half_in(self, top: str, entries: list[Entry]) -> bool:
        return 2 * sum(self._has(top, entry.picture) for entry in entries) >= len(entries)

    def _has(self, top: str, picture: int) -> bool:
        """It, or a picture that may be a copy of it."""
        known = self.catalog.picture(picture)
        alike = chain([picture], (each.picture for each in (self.near(known) if known else ())))
        return any(is_within(e.path, top) for each in alike for e in self.catalog.files_of(each))
