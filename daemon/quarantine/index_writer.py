"""Change the catalog so that the folder tree and the held files' rechecks keep in step."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.system.attributes import Attributes
from dedupd.index import system
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog

_LARGEST_SIDECAR = 1 << 20  # that is hashed on the spot, since the index has no digest for it


class IndexWriter:
    """Adds and removes entries. If one is a keeper, its held files are marked for a recheck."""

    def __init__(self, catalog: Catalog, folders: FolderTree, held_table: HeldTable) -> None:
        self._catalog, self._folders, self._held_table = catalog, folders, held_table

    def together(self) -> AbstractContextManager[object]:
        """The changes that are made inside this are one commit."""
        return self._catalog.store.writing()

    def add(self, entry: Entry, is_reread: bool = False) -> None:
        with self._catalog.store.writing():
            self._folders.add(os.path.dirname(entry.path))
            self._catalog.put(entry)
            ids = self._held_table.kept_by(entry.path)
            if ids and is_reread:
                ids = self._no_longer_covered(entry, ids)
            self._held_table.mark_for_recheck(ids)

    def _no_longer_covered(self, keeper: Entry, ids: list[str]) -> list[str]:
        """Leaves out the held files whose keeper still has the same bytes, tags and owner."""
        try:
            digest, attributes = self._digest_of(keeper), Attributes.of(keeper.path)
            tags = set(attributes.ordinary)

            def is_covered(held: QuarantineRecord) -> bool:
                parts = [part for part in held.parts if part.keeper == keeper.path]
                if held.lead in parts and held.owner != attributes.uid:
                    return False  # for the recheck to note its new owner
                return bool(parts) and all(
                    part.keeper_digest == digest
                    and tags >= {*(held.attributes_of(part) or Attributes.of(part.held)).ordinary}
                    for part in parts
                )

            return [h.id for h in filter(None, map(self._held_table.get, ids)) if not is_covered(h)]
        except (OSError, ChangedError):
            return ids

    def _digest_of(self, entry: Entry) -> bytes | None:
        if fingerprint := self._catalog.picture(entry.picture):
            return fingerprint.digest
        return digest_of(entry.path)[0] if entry.stamp.size <= _LARGEST_SIDECAR else None

    def remove(self, path: str) -> None:
        with self._catalog.store.writing():
            self._catalog.remove(path)
            self._held_table.mark_for_recheck(self._held_table.kept_by(path))

    def remove_tree(self, top: str, spared: Callable[[str], bool]) -> None:
        for folder in reversed(list(self._folders.tree(top))):
            if spared(folder):
                continue
            with self._catalog.store.writing():
                for entry in self._catalog.entries_in(folder):
                    self.remove(entry.path)
                if not self._folders.children(folder):
                    self._folders.remove(folder)

    def add_placed(
        self, path: str, fingerprint: Fingerprint | None, state: FileState, marks: Mark
    ) -> None:
        """Indexes a file that dedupd has put there. Without a fingerprint, a scan will read it."""
        if os.path.basename(path).startswith("._"):
            return  # macOS keeps a picture's attributes in it, and scans pass over it
        stamp = Stamp.of(system.lstat(path))
        with self._catalog.store.writing():
            if fingerprint and fingerprint.size == stamp.size:
                picture = self._catalog.add_picture(fingerprint)
            else:
                picture, marks = 0, marks | Mark.RETRY
            self.add(Entry(path, stamp, picture, time.time_ns(), state, marks))
