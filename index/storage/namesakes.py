"""Find the large JPEGs that have one file name. A backup of a photo mostly keeps its name."""

import hashlib
import os

from dedupd.index.formats import suffix_of
from dedupd.index.records import Entry
from dedupd.index.storage.store import Store

_LEAST_BYTES = 128 << 10  # a smaller file is decoded sooner than it is looked up
_MOST_TAG_BYTES = 256 << 10
_MOST_LOOKED_AT = 64  # every camera has made an IMG_0001.JPG


def name_key(path: str, size: int) -> bytes:
    """Empty for a file that is not listed."""
    if size < _LEAST_BYTES or suffix_of(path) not in (".jpg", ".jpeg"):
        return b""
    return hashlib.blake2b(os.fsencode(os.path.basename(path).lower()), digest_size=8).digest()


class Namesakes:
    """The catalog keeps this table in step with its entries. It gives hints, and may lack some."""

    def __init__(self, store: Store) -> None:
        self._table = store.table("namesakes")

    def add(self, key: bytes, entry: Entry) -> None:
        if entry.picture and (name := name_key(entry.path, entry.stamp.size)):
            self._table.put(name + key, b"%d %d" % (entry.stamp.size, entry.picture))

    def remove(self, key: bytes, entry: Entry) -> None:
        if name := name_key(entry.path, entry.stamp.size):
            self._table.delete(name + key)

    def like(self, path: str, size: int) -> set[int]:
        """The pictures of that name whose sizes differ from `size` by no more than tags do."""
        rows = self._table.page(name, _MOST_LOOKED_AT) if (name := name_key(path, size)) else ()
        found = (map(int, row.split()) for _, row in rows)
        return {picture for other, picture in found if abs(other - size) <= _MOST_TAG_BYTES}
