"""File large videos by their size and a few of their blocks, so that few are ever read in full.

A video can only match exactly. While no other has its size and sample, none can have its bytes,
and its picture has Trait.SAMPLED in place of a true digest. `match/exact.py` settles the rest.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from dedupd.index.formats import Format
from dedupd.index.records import Fingerprint
from dedupd.index.storage.store import Store

LEAST_SAMPLED = 1 << 20  # below this, reading it all costs no more than the seeks
UNKNOWN = bytes(16)  # the sample of a picture that came with its digest alone
_SIZE, _PICTURE = struct.Struct(">Q"), struct.Struct(">I")


def is_large_video(fingerprint: Fingerprint) -> bool:
    return fingerprint.format is Format.VIDEO and fingerprint.size >= LEAST_SAMPLED


class Filed(NamedTuple):
    """One large video's picture."""

    picture: int
    sample: bytes
    has_digest: bool


class Samples:
    """The tables of samples, and of the sizes at which two may collide."""

    def __init__(self, store: Store) -> None:
        self._store, self._collided = store, store.table("collided")
        self._by_sample, self._by_picture = store.table("samples"), store.table("sampled")

    def put(self, picture: int, size: int, sample: bytes, has_digest: bool) -> None:
        with self._store.writing():
            self.remove(picture)
            if sample == UNKNOWN:
                may_collide = self.any_lacks_digest(size)
            else:
                rivals = [*self.like(size, sample), *self.like(size, UNKNOWN)]
                lacking = (rival for rival in rivals if not rival.has_digest)
                may_collide = any(lacking if has_digest else rivals)
            if may_collide:
                self._collided.add(_SIZE.pack(size), 1)
            key = _SIZE.pack(size) + sample
            self._by_picture.put(_PICTURE.pack(picture), key)
            self._by_sample.put(key + _PICTURE.pack(picture), b"1" if has_digest else b"0")

    def remove(self, picture: int) -> None:
        with self._store.writing():
            if key := self._by_picture.get(_PICTURE.pack(picture)):
                self._by_picture.delete(_PICTURE.pack(picture))
                self._by_sample.delete(key + _PICTURE.pack(picture))

    def sample_of(self, picture: int) -> bytes | None:
        key = self._by_picture.get(_PICTURE.pack(picture))
        return key[_SIZE.size :] if key else None

    def like(self, size: int, sample: bytes = b"") -> Iterator[Filed]:
        """Those of this size, and of this sample if one is given. Equal samples come together."""
        for key, flag in self._by_sample.items(_SIZE.pack(size) + sample):
            yield Filed(_PICTURE.unpack(key[-4:])[0], key[_SIZE.size : -4], flag == b"1")

    def any_lacks_digest(self, size: int) -> bool:
        return not all(filed.has_digest for filed in self.like(size))

    def collisions(self) -> dict[int, int]:
        """Each size that is yet to be settled, and how often it has been marked."""
        if not len(self._collided):
            return {}
        return {_SIZE.unpack(key)[0]: int(times) for key, times in self._collided.items()}

    def collision_count(self) -> int:
        return len(self._collided)

    def times_collided(self, size: int) -> int:
        return int(self._collided.get(_SIZE.pack(size)) or 0)

    def clear_collision(self, size: int) -> None:
        self._collided.delete(_SIZE.pack(size))
