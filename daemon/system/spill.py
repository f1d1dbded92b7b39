"""Values in order, which move from memory to a temporary file once there are many."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from dedupd.index.errors import DedupdError

T = TypeVar("T")
MOST_IN_MEMORY = 12_000  # of a plan's steps, which take about 4 kB each


class Spill(Generic[T]):
    """It gives its values in the order of their keys. One that it gives may be a copy."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._in_memory: dict[bytes, T] = {}
        self._database: sqlite3.Connection | None = None
        self._count = 0
        for value in values:
            self.append(value)

    def append(self, value: T, order: bytes = b"") -> None:
        """Those of one `order` stay as they were added."""
        self.put(order + b"\0" + self._count.to_bytes(8), value)

    def put(self, key: bytes, value: T) -> None:
        """A key that it has keeps its first value."""
        if self._database:
            row = key, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            try:
                added = self._database.execute("insert or ignore into t values (?, ?)", row)
            except sqlite3.OperationalError as error:
                remedy = "make room there, or set TMPDIR to another folder"
                raise DedupdError(f"the temporary folder failed ({error}); {remedy}") from None
            self._count += added.rowcount
            return
        self._in_memory.setdefault(key, value)
        self._count = len(self._in_memory)
        if self._count > MOST_IN_MEMORY:
            self._move_to_disk()

    def _move_to_disk(self) -> None:
        # With no name, SQLite makes a private file that goes when the process ends.
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "pragma journal_mode = off; create table t (key unique, value)"
        )
        values, self._in_memory, self._count = self._in_memory, {}, 0
        for key, value in values.items():
            self.put(key, value)

    def get(self, key: bytes) -> T | None:
        if not self._database:
            return self._in_memory.get(key)
        rows = self._database.execute("select value from t where key = ?", (key,))
        return next((pickle.loads(packed) for [packed] in rows), None)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        if not self._database:
            yield from map(self._in_memory.__getitem__, sorted(self._in_memory))
            return
        for [packed] in self._database.execute("select value from t order by key"):
            yield pickle.loads(packed)

    def __contains__(self, value: object) -> bool:
        return any(value == each for each in self)
