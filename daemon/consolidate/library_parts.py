"""Tell the library proper from the backups, downloads and work trees that are indexed with it."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from dedupd.daemon.library.places import Places
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.files import Rules


class LibraryPart(NamedTuple):
    """A root, or a passing folder, a kept folder or a work tree in one."""

    top: str
    is_aside: bool


@dataclass(slots=True)
class LibraryParts:
    """Which part each file is in. The main one has the `destination`, or is the most preferred."""

    places: Places
    rules: Rules
    destination: str = ""
    _by_folder: dict[str, LibraryPart] = field(default_factory=dict)

    def of(self, path: str) -> LibraryPart:
        return self._with(os.path.dirname(path))

    def main(self) -> LibraryPart:
        first = min(self.places.roots.active, key=lambda root: root.order).path
        return self._with(self.destination or next(iter(self.rules.prefer), first))

    def is_worse_than_destination(self, path: str) -> bool:
        """What an import files below its destination is never worse, whatever it is called."""
        if not self.destination or path.startswith(self.destination + "/"):
            return False
        return self.of(path).is_aside and not self.main().is_aside

    def _with(self, folder: str) -> LibraryPart:
        if folder not in self._by_folder:
            place, root = self.places.of(folder), self.places.roots.of(folder)
            is_passing = policy.rank(place, self.rules)[1]
            aside = policy.on_purpose(place, self.rules) or (place.passing if is_passing else "")
            self._by_folder[folder] = LibraryPart(
                aside or (root.path if root else folder), bool(aside)
            )
        return self._by_folder[folder]
