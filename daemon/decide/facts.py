"""Gather from the disk the facts that the policy decides by."""

import os
import stat
import sys
from contextlib import suppress

from dedupd.daemon.decide.policy import Companion, File
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.roots.companions import Families, follows, is_sidecar
from dedupd.daemon.system.access import may_write_in
from dedupd.daemon.system.paths import is_within_any
from dedupd.index.errors import ChangedError
from dedupd.index.records import Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog

# Finder, Dolphin, Nautilus and Windows keep tags, ratings and comments in these.
_TAG_WORDS = ("tags", "comment", "rating", "label", "dublincore", "description", "caption")


def is_protected(path: str, protect: list[str]) -> bool:
    """In any letter case, since many filesystems take any."""
    return is_within_any(path.casefold(), (folder.casefold() for folder in protect))


def _tags(path: str) -> frozenset[tuple[str, bytes]]:
    if sys.platform != "linux":
        return frozenset()
    with suppress(OSError):
        names = os.listxattr(path, follow_symlinks=False)
        return frozenset(
            (name, os.getxattr(path, name, follow_symlinks=False))
            for name in names
            if name.startswith("user.") and any(word in name.lower() for word in _TAG_WORDS)
        )
    return frozenset()


def _regular(path: str) -> os.stat_result:
    try:
        found = os.lstat(path)
    except OSError:
        raise ChangedError(path) from None
    folder = os.path.dirname(path)
    if not stat.S_ISREG(found.st_mode) or os.path.realpath(folder) != folder:
        raise ChangedError(path)
    return found


class Facts:
    def __init__(self, catalog: Catalog, held_table: HeldTable, protect: list[str]) -> None:
        self._catalog, self._held_table = catalog, held_table
        self._protect = protect
        self.families = Families()

    def of(self, entry: Entry, fingerprint: Fingerprint, by_itself: bool = False) -> File:
        """Raises ChangedError if the file is not as it was indexed."""
        path, found = entry.path, _regular(entry.path)
        if Stamp.of(found) != entry.stamp:
            raise ChangedError(path)
        family = self.families.of(path)
        sharer = family.others[0] if family.others else ""
        return File(
            path,
            fingerprint,
            entry.stamp,
            found.st_dev,
            found.st_nlink,
            found.st_uid,
            _tags(path),
            entry.marks,
            entry.seen,
            is_protected(path, self._protect),
            may_write_in(os.path.dirname(path)),
            self._held_table.times_quarantined(path, fingerprint.digest),
            tuple(self._companion(each, sharer, by_itself) for each in family.companions),
            sharer if follows(path) else "",
        )

    def _companion(self, path: str, sharer: str, by_itself: bool) -> Companion:
        found, entry = os.lstat(path), self._catalog.entry(path)
        fixed = ""
        if not stat.S_ISREG(found.st_mode) or found.st_nlink > 1:
            fixed = "is a link"
        elif sharer:
            fixed = f"also belongs to {os.path.basename(sharer)}"
        elif is_protected(path, self._protect) or (
            entry and entry.marks & (Mark.RESTORED | Mark.KEPT)
        ):
            fixed = "is to be kept"
        elif (
            by_itself and not is_sidecar(path) and not (entry and entry.state is FileState.ARRIVAL)
        ):
            fixed = "is part of the library"
        return Companion(path, Stamp.of(found), fixed)

    def of_held(self, held: Held) -> File:
        lead, *rest = (_regular(part.held) for part in held.parts)
        companions = tuple(
            Companion(part.held, Stamp.of(found))
            for part, found in zip(held.parts[1:], rest, strict=True)
        )
        path = held.lead.held
        return File(
            path,
            held.fingerprint,
            Stamp.of(lead),
            lead.st_dev,
            owner=held.owner,
            tags=_tags(path),
            companions=companions,
        )
