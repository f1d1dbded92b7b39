"""Read the small files that lie beside pictures, and remember what was found in them."""

import threading
from collections.abc import Callable
from typing import BinaryIO, Generic, TypeVar

from dedupd.index import blob
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.records import Stamp

T = TypeVar("T")


class Remembered(Generic[T]):
    """Calls `read` with a file's path, the open file and its size, once for each version of it."""

    def __init__(self, read: Callable[[str, BinaryIO, int], T], most: int) -> None:
        self._read, self._most = read, most
        self._found: dict[str, tuple[Stamp, T]] = {}
        self._lock = threading.Lock()

    def __call__(self, path: str) -> T | None:
        """None if the file cannot be read."""
        try:
            if (known := self._found.get(path)) and known[0] == blob.stamp_of(path):
                return known[1]
            with blob.opened(path) as (file, stamp):
                value = self._read(path, file, stamp.size)
        except (OSError, ChangedError, UnreadableError):
            return None
        with self._lock:
            if len(self._found) >= self._most:
                del self._found[next(iter(self._found))]
            self._found[path] = stamp, value
        return value
