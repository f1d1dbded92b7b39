"""Change the catalog so that the folder tree and the held files' doubts keep in step."""

import os
import time
from collections.abc import Callable

from dedupd.daemon.quarantine.held_table import Ledger
from dedupd.daemon.roots.folder_tree import Folders
from dedupd.index.records import Entry, Fingerprint, Mark, Stamp, Standing
from dedupd.index.storage.catalog import Catalog


class Books:
    def __init__(self, catalog: Catalog, folders: Folders, ledger: Ledger) -> None:
        self._catalog, self._folders, self._ledger = catalog, folders, ledger

    def enter(self, entry: Entry) -> None:
        with self._catalog.store.writing():
            self._folders.add(os.path.dirname(entry.path))
            self._catalog.put(entry)
            self._doubt_copies_of(entry.path)

    def strike(self, path: str) -> None:
        with self._catalog.store.writing():
            self._catalog.remove(path)
            self._doubt_copies_of(path)

    def _doubt_copies_of(self, path: str) -> None:
        self._ledger.doubt(self._ledger.kept_by(path))

    def strike_tree(self, top: str, spared: Callable[[str], bool]) -> None:
        for folder in reversed(list(self._folders.tree(top))):
            if spared(folder):
                continue
            with self._catalog.store.writing():
                for entry in self._catalog.entries_in(folder):
                    self.strike(entry.path)
                if not self._folders.children(folder):
                    self._folders.remove(folder)

    def enter_placed(
        self, path: str, fingerprint: Fingerprint | None, standing: Standing, marks: Mark
    ) -> None:
        """A file that dedupd has just put at `path`. With no fingerprint, it is yet to be read."""
        stamp = Stamp.of(os.lstat(path))
        with self._catalog.store.writing():
            if fingerprint and fingerprint.size == stamp.size:
                picture = self._catalog.add_picture(fingerprint)
            else:
                picture, marks = 0, marks | Mark.RETRY
            self.enter(Entry(path, stamp, picture, time.time_ns(), standing, marks))
