"""The index for other programs: add files, and ask what matches a picture."""

import os
import time
from typing import Self

from dedupd.index import system
from dedupd.index.comparison import Search
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits
from dedupd.index.match import matching
from dedupd.index.match.matching import Match
from dedupd.index.records import Entry, Stamp
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.store import Store

Path = str | os.PathLike[str]


class Index:
    """An index in `folder`, which is made if need be. It never changes a picture's file."""

    def __init__(self, folder: Path, search: Search | None = None) -> None:
        self._catalog = Catalog(Store(os.fspath(folder)))
        self._search, self._limits = search or Search(), Limits()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._catalog.file_count()

    def close(self) -> None:
        self._catalog.store.close()

    def query(self, picture: Path | bytes, limit: int = 10) -> list[Match]:
        """Matches for a file or its bytes, best first. Raises UnreadableError or OSError."""
        if isinstance(picture, bytes):
            task = matching.side_of_bytes(self._catalog, picture)
        else:
            task = matching.side_of_file(self._catalog, os.fspath(picture))
        side = run_here(task, self._limits)
        return run_here(
            matching.matches(self._catalog, side, self._search, limit, with_versions=True),
            self._limits,
        )

    def add(self, path: Path) -> None:
        stamp = Stamp.of(system.stat(os.fspath(path)))
        side = run_here(matching.side_of_file(self._catalog, os.fspath(path)), self._limits)
        with self._catalog.store.writing():
            picture = self._catalog.add_picture(side.fingerprint)
            self._catalog.put(Entry(side.path, stamp, picture, time.time_ns()))

    def remove(self, path: Path) -> None:
        self._catalog.remove(os.path.realpath(path))
