"""Find the pictures that have one file name, as a photo and its backup mostly do."""

from dedupd.index.formats import suffix_of
from dedupd.index.links import name_key
from dedupd.index.records import Entry
from dedupd.index.storage.store import Store

_LEAST_BYTES = 128 << 10  # a smaller file is decoded sooner than it is looked up
_MOST_TAG_BYTES = 256 << 10
_MOST_LOOKED_AT = 64  # every camera has made an IMG_0001.JPG


def backup_key(path: str, size: int) -> bytes:
    """Its name's key, if a namesake is worth looking up to spare its decoding; or else empty."""
    is_large_jpeg = size >= _LEAST_BYTES and suffix_of(path) in (".jpg", ".jpeg")
    return name_key(path) if is_large_jpeg else b""


class Namesakes:
    """The catalog keeps this table in step with its entries. It gives hints, and may lack some."""

    def __init__(self, store: Store) -> None:
        self._table = store.table("namesakes")

    def add(self, key: bytes, entry: Entry) -> None:
        if entry.picture:
            row = b"%d %d" % (entry.stamp.size, entry.picture)
            self._table.put(name_key(entry.path) + key, row)

    def remove(self, key: bytes, entry: Entry) -> None:
        self._table.delete(name_key(entry.path) + key)

    def like(self, path: str, size: int) -> set[int]:
        """The pictures of that name whose sizes differ from `size` by no more than tags do."""
        found = self._rows(name) if (name := backup_key(path, size)) else ()
        return {picture for other, picture in found if abs(other - size) <= _MOST_TAG_BYTES}

    def of(self, name: bytes) -> list[int]:
        return [picture for _, picture in self._rows(name)]

    def _rows(self, name: bytes) -> list[list[int]]:
        return [list(map(int, row.split())) for _, row in self._table.page(name, _MOST_LOOKED_AT)]
