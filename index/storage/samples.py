"""File large videos by their size and a few of their blocks, so that few are ever read in full.

While no other video has its size and sample, none can have its bytes, and its picture has
Trait.SAMPLED and a placeholder for a digest. `match/exact.py` hashes those that need it.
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
_SAMPLED, _HASHED, _WANTED = b"0", b"1", b"2"


def is_large_video(fingerprint: Fingerprint) -> bool:
    return fingerprint.format is Format.VIDEO and fingerprint.size >= LEAST_SAMPLED


class Filed(NamedTuple):
    """One large video's picture."""

    picture: int
    sample: bytes
    has_digest: bool
    is_wanted: bool  # it has no digest, and needs one because another file may match it


class Samples:
    """The tables of samples, and of the sizes at which some video has to be read."""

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
                self.mark(size)
            key = _SIZE.pack(size) + sample
            self._by_picture.put(_PICTURE.pack(picture), key)
            self._by_sample.put(key + _PICTURE.pack(picture), _HASHED if has_digest else _SAMPLED)

    def mark(self, size: int) -> None:
        """Have the daemon hash the videos of this size."""
        self._collided.add(_SIZE.pack(size), 1)

    def want_digest(self, picture: int) -> None:
        """Have the daemon hash this picture in full, if it was only sampled."""
        with self._store.writing():
            key = self._by_picture.get(_PICTURE.pack(picture))
            if key and self._by_sample.get(key + _PICTURE.pack(picture)) == _SAMPLED:
                self._by_sample.put(key + _PICTURE.pack(picture), _WANTED)
                self.mark(_SIZE.unpack_from(key)[0])

    def remove(self, picture: int) -> None:
        with self._store.writing():
            if key := self._by_picture.get(_PICTURE.pack(picture)):
                self._by_picture.delete(_PICTURE.pack(picture))
                self._by_sample.delete(key + _PICTURE.pack(picture))

    def like(self, size: int, sample: bytes = b"") -> Iterator[Filed]:
        """Those of this size, and of this sample if one is given. Equal samples come together."""
        for key, flag in self._by_sample.items(_SIZE.pack(size) + sample):
            [picture] = _PICTURE.unpack(key[-4:])
            yield Filed(picture, key[_SIZE.size : -4], flag == _HASHED, flag == _WANTED)

    def lacking_digests(self) -> list[int]:
        found = self._by_sample.items()
        return [_PICTURE.unpack(key[-4:])[0] for key, flag in found if flag != _HASHED]

    def any_lacks_digest(self, size: int) -> bool:
        return not all(filed.has_digest for filed in self.like(size))

    def collisions(self) -> dict[int, int]:
        """Each size that is yet to be hashed, and how often it has been marked."""
        if not len(self._collided):
            return {}
        return {_SIZE.unpack(key)[0]: int(times) for key, times in self._collided.items()}

    def collision_count(self) -> int:
        return len(self._collided)

    def times_collided(self, size: int) -> int:
        return int(self._collided.get(_SIZE.pack(size)) or 0)

    def clear_collision(self, size: int) -> None:
        self._collided.delete(_SIZE.pack(size))
