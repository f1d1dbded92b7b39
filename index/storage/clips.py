"""File videos by their first coded frames, by their length, and by the look of a few frames."""

import struct
from collections.abc import Iterator

from dedupd.index.records import GLIMPSE_SIDE, Clip
from dedupd.index.storage.bands import Bands
from dedupd.index.storage.store import Store

_NUMBER = struct.Struct(">I")
_BY_START, _BY_LENGTH = b"s", b"l"
_MOST_OF_ONE_START = 64
# Thousands of Live Photo clips are as long as each other. Their hashes still find them.
_MOST_OF_ONE_LENGTH = 1000
_HASH_RADIUS = 7
_SKETCH_BYTES = GLIMPSE_SIDE**2


def _milliseconds(seconds: float) -> bytes:
    return _NUMBER.pack(min(max(0, round(seconds * 1000)), 2**32 - 1))


def _picture_in(key: bytes) -> int:
    return int.from_bytes(key[-_NUMBER.size :])


def _hashes(clip: Clip) -> set[int]:
    return {glimpse.hash for glimpse in clip.glimpses} - {0}  # a blank frame's is 0


class Clips:
    """The tables in which the videos that may match one are looked up."""

    def __init__(self, store: Store) -> None:
        self._table, self._bands = store.table("clips"), Bands(store, "glimpses")

    def add(self, picture: int, clip: Clip) -> None:
        for key, value in self._rows(picture, clip):
            self._table.put(key, value)
        for hash in _hashes(clip):
            self._bands.add(hash, picture)

    def remove(self, picture: int, clip: Clip) -> None:
        for key, _ in self._rows(picture, clip):
            self._table.delete(key)
        for hash in _hashes(clip):
            self._bands.remove(hash, picture)

    def _rows(self, picture: int, clip: Clip) -> Iterator[tuple[bytes, bytes]]:
        if clip.glimpses:
            id, length = _NUMBER.pack(picture), _milliseconds(clip.seconds)
            yield _BY_START + clip.start + id, length
            yield _BY_LENGTH + length + id, b"".join(each.sketch for each in clip.glimpses)

    def with_same_start(self, clip: Clip) -> Iterator[int]:
        """Those that may have the same coded data."""
        for key, length in self._table.page(_BY_START + clip.start, _MOST_OF_ONE_START):
            if clip.is_as_long_as(int.from_bytes(length) / 1000):
                yield _picture_in(key)

    def as_long_as(self, clip: Clip) -> dict[int, bytes]:
        """The sketch of the first frame of each."""
        leeway = clip.leeway
        first, last = (_BY_LENGTH + _milliseconds(clip.seconds + n) for n in (-leeway, leeway))
        found = self._table.page(_BY_LENGTH, _MOST_OF_ONE_LENGTH, after=first)
        in_range = (row for row in found if row[0][: len(last)] <= last)
        return {_picture_in(key): sketches[:_SKETCH_BYTES] for key, sketches in in_range}

    def all_sketches(self) -> Iterator[tuple[int, bytes]]:
        """Of every frame that is filed, each with its picture."""
        for key, sketches in self._table.items(_BY_LENGTH):
            for at in range(0, len(sketches), _SKETCH_BYTES):
                yield _picture_in(key), sketches[at : at + _SKETCH_BYTES]

    def with_a_similar_frame(self, clip: Clip) -> dict[int, int]:
        """The least distance between a hash of each and one of the clip's."""
        return self._bands.near(list(hashes), _HASH_RADIUS) if (hashes := _hashes(clip)) else {}
