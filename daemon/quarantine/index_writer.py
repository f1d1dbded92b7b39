"""Change the catalog so that the folder tree and the held files' rechecks keep in step."""

import os
import time
from collections.abc import Callable

from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.index.records import Entry, FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog


class IndexWriter:
    """Adds and removes entries, and marks for recheck the held files that they keep."""

    def __init__(self, catalog: Catalog, folders: FolderTree, held_table: HeldTable) -> None:
        self._catalog, self._folders, self._held_table = catalog, folders, held_table

    def add(self, entry: Entry) -> None:
        with self._catalog.store.writing():
            self._folders.add(os.path.dirname(entry.path))
            self._catalog.put(entry)
            self._recheck_copies_of(entry.path)

    def remove(self, path: str) -> None:
        with self._catalog.store.writing():
            self._catalog.remove(path)
            self._recheck_copies_of(path)

    def _recheck_copies_of(self, path: str) -> None:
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
        """A file that dedupd has just put at `path`. With no fingerprint, it is yet to be read."""
        stamp = Stamp.of(os.lstat(path))
        with self._catalog.store.writing():
            if fingerprint and fingerprint.size == stamp.size:
                picture = self._catalog.add_picture(fingerprint)
            else:
                picture, marks = 0, marks | Mark.RETRY
            self.add(Entry(path, stamp, picture, time.time_ns(), state, marks))
