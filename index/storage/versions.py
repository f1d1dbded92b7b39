"""File pictures by their Links, so that the versions of one shot find each other."""

import struct
from collections.abc import Iterator

from dedupd.index.links import Links
from dedupd.index.records import Fingerprint
from dedupd.index.storage.bands import Bands
from dedupd.index.storage.store import Store

_PICTURE = struct.Struct(">I")
SHOT, OWN_ID, SOURCE = b"t", b"i", b"s"
MOST_OF_ONE_KEY = 64


class Versions:
    """The catalog keeps these tables in step with its pictures."""

    def __init__(self, store: Store) -> None:
        self._table, self._unread = store.table("versions"), store.table("unlinked")
        self.insides = Bands(store, "insides")

    def add(self, picture: int, fingerprint: Fingerprint) -> None:
        if fingerprint.links:
            for key in _keys(picture, links := Links.of(fingerprint)):
                self._table.put(key)
            if links.inside:
                self.insides.add(links.inside.hash, picture)

    def remove(self, picture: int, fingerprint: Fingerprint) -> None:
        if fingerprint.links:
            for key in _keys(picture, links := Links.of(fingerprint)):
                self._table.delete(key)
            if links.inside:
                self.insides.remove(links.inside.hash, picture)

    def filed(self, kind: bytes, key: bytes) -> list[int]:
        rows = self._table.page(kind + key, MOST_OF_ONE_KEY)
        return [int.from_bytes(row[-_PICTURE.size :]) for row, _ in rows]

    def mark_unread(self, picture: int) -> None:
        """Its fingerprint is from a release that had no links."""
        self._unread.put(_PICTURE.pack(picture))

    def mark_read(self, picture: int) -> None:
        self._unread.delete(_PICTURE.pack(picture))

    def unread_count(self) -> int:
        return len(self._unread)

    def unread(self, after: int = 0) -> Iterator[int]:
        return (int.from_bytes(key) for key, _ in self._unread.items(after=_PICTURE.pack(after)))


def _keys(picture: int, links: Links) -> Iterator[bytes]:
    by_kind = {SHOT: [links.shot], OWN_ID: links.own, SOURCE: links.sources}
    id = _PICTURE.pack(picture)
    return (kind + key + id for kind, keys in by_kind.items() for key in keys if key)
