"""The tree of folders that hold indexed files, so that a scan can tell which have gone."""

import os
from collections.abc import Iterator

from dedupd.daemon.system.paths import is_top
from dedupd.index.records import Entry
from dedupd.index.storage.catalog import Catalog, path_key, short_hash


class FolderTree:
    """The store's table of folders, by parent."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._table = catalog, catalog.store.table("folders")

    def add(self, folder: str) -> None:
        while not is_top(folder) and self._table.get(key := path_key(folder)) is None:
            self._table.put(key, os.fsencode(folder))
            folder = os.path.dirname(folder)

    def remove(self, folder: str) -> None:
        self._table.delete(path_key(folder))

    def children(self, folder: str) -> list[str]:
        return [os.fsdecode(path) for _, path in self._table.items(short_hash(folder))]

    def tree(self, top: str) -> Iterator[str]:
        """Parents before children."""
        stack = [top]
        while stack:
            folder = stack.pop()
            stack += self.children(folder)
            yield folder

    def entries_under(self, top: str) -> Iterator[Entry]:
        for folder in self.tree(top):
            yield from self._catalog.entries_in(folder)
