"""The arrivals that are left alone for now, and are to be decided again at a set time."""

import json
from dataclasses import replace

from dedupd.index.records import Entry, FileState
from dedupd.index.storage.catalog import Catalog, path_key

_IN_USE_SECONDS = 60.0


class Postponed:
    """Meanwhile each counts as part of the library, so that nothing waits for it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._table = catalog, catalog.store.table("postponed")
        self._resumes, self._were_in_use = 0.0, set[str]()

    def add(self, entry: Entry, until: float) -> None:
        key = (int(until) + 1).to_bytes(8) + path_key(entry.path)
        self._table.put(key, json.dumps([entry.path, entry.seen, entry.picture]).encode())

    def add_in_use(self, entry: Entry, date: float) -> bool:
        """It is tried again in a minute, or at the next start. False if it has been before."""
        self.add(entry, 0)
        self._resumes, is_new = date + _IN_USE_SECONDS, entry.path not in self._were_in_use
        self._were_in_use.add(entry.path)
        return is_new

    def take_due(self, date: float) -> list[Entry]:
        """As arrivals again, but for those that were renamed, replaced or edited."""
        store, due = self._catalog.store, []
        while (
            self._resumes <= date and 0 < store.cached_count("postponed", self._first_time) <= date
        ):
            with store.writing():
                for key, packed in self._table.page(b"", 1):
                    self._table.delete(key)
                    path, seen, *picture = json.loads(packed)  # release 0.3 noted no picture
                    entry = self._catalog.entry(path)
                    if entry and entry.seen == seen and picture in ([], [entry.picture]):
                        due.append(replace(entry, state=FileState.ARRIVAL))
                        self._catalog.put(due[-1])
        return due

    def _first_time(self) -> int:
        return next((int.from_bytes(key[:8]) for key, _ in self._table.page(b"", 1)), 0)
