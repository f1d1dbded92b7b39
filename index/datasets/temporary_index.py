"""An index that lasts for one command."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from dedupd.index.comparison import Search, Side
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match import matching
from dedupd.index.records import Entry, Stamp
from dedupd.index.semantic.lookup import Semantic
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.store import Store


@dataclass(frozen=True, slots=True)
class Tools:
    """What a caller lends to a dataset tool."""

    run_all: RunAll  # gives each case's result, or its error, in order
    search: Search
    model: str | None = None  # None: hashes alone
    threshold: float | None = None
    progress: Callable[[str, int, int], None] = lambda *_: None
    unreadable: Callable[[str, OSError | DedupdError], None] = lambda *_: None


class TemporaryIndex:
    """An index of plain folders that lasts for one command."""

    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._temporary = tempfile.TemporaryDirectory(prefix="dedupd-")
        self.folder = self._temporary.name
        self.catalog = Catalog(Store(self.folder, durable=False))
        self.semantic = (
            Semantic(self.catalog, tools.model, tools.threshold) if tools.model else None
        )
        self._added = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.catalog.store.close()
        self._temporary.cleanup()

    def each(
        self, doing: str, names: list[str], tasks: Iterable[Task[Any]]
    ) -> Iterator[tuple[str, Any]]:
        """Each name with its case's result. Those that fail are reported and left out."""
        for done, (name, result) in enumerate(
            zip(names, self.tools.run_all(tasks), strict=True), 1
        ):
            self.tools.progress(doing, done, len(names))
            if isinstance(result, OSError | DedupdError):
                self.tools.unreadable(name, result)
            else:
                yield name, result

    def read(self, paths: list[str]) -> dict[str, Side]:
        tasks = (matching.side_of_file(self.catalog, path) for path in paths)
        return dict(self.each("reading", paths, tasks))

    def add(self, sides: Iterable[Side]) -> None:
        """Of files with the same bytes, the first added is the first found."""
        for side in sides:
            with self.catalog.store.writing():
                if not self.catalog.entry(side.path):
                    self._added += 1
                    picture = self.catalog.add_picture(side.fingerprint)
                    stamp = Stamp(side.fingerprint.size, 0, 0, self._added)
                    self.catalog.put(Entry(side.path, stamp, picture, self._added))

    def picture_of(self, side: Side) -> int:
        return self.catalog.picture_with(side.fingerprint.digest, side.fingerprint.size)

    def embed(self) -> None:
        if self.semantic:
            total = self.catalog.hashed_count() - len(self.semantic.vectors)
            for done in self.semantic.catch_up(self.tools.run_all):
                self.tools.progress("embedding", done, total)
