"""Find hashes within a Hamming radius, by buckets of their four 16-bit bands."""

import struct
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from dedupd.index.storage.store import Store

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_RADIUS = 7
_PARTS_TO_LOAD = 16  # so that the keys of one part take little memory
_BANDS = 4
_KEY = struct.Struct(">BH")
_MEMBER = struct.Struct("<QI")  # the hash lies in the bucket, so a probe reads no record
_NEIGHBOURS = (0, *(1 << bit for bit in range(16)))


def _band(hash: int, band: int) -> int:
    return hash >> 16 * band & 0xFFFF


@cache
def _flips(radius: int) -> tuple[list[int], list[int]]:
    """The band of each probe, and the bit that it flips.

    By pigeonhole, a hash that is in none of these buckets differs in over `radius` bits.
    """
    bands = range(min(_BANDS, radius + 1))
    probes = [(b, flip) for b in bands for flip in (_NEIGHBOURS if b < radius - 3 else (0,))]
    return [band for band, _ in probes], [flip for _, flip in probes]


class Bands:
    """The table that files each picture's hash under its four bands."""

    def __init__(self, store: Store, table: str = "bands") -> None:
        self._buckets = store.table(table)

    def __len__(self) -> int:
        return len(self._buckets) // _BANDS

    def add(self, hash: int, picture: int) -> None:
        for band in range(_BANDS):
            self._buckets.put(_KEY.pack(band, _band(hash, band)), _MEMBER.pack(hash, picture))

    def remove(self, hash: int, picture: int) -> None:
        for band in range(_BANDS):
            self._buckets.delete(_KEY.pack(band, _band(hash, band)), _MEMBER.pack(hash, picture))

    def has(self, hash: int, picture: int) -> bool:
        member = _MEMBER.pack(hash, picture)
        keys = (_KEY.pack(band, _band(hash, band)) for band in range(_BANDS))
        return all(self._buckets.has(key, member) for key in keys)

    def near(self, hashes: Sequence[int], radius: int) -> dict[int, int]:
        """Each picture within `radius` of any of `hashes`, with its least distance."""
        import numpy as np

        if not 0 <= radius <= MAX_RADIUS:
            raise ValueError(f"the radius must be 0 to {MAX_RADIUS}")
        wanted = np.array(hashes, np.uint64)[:, None]
        bands, flips = np.array(_flips(radius), np.uint64)
        numbers = np.sort(bands << 16 | (wanted >> 16 * bands & 0xFFFF) ^ flips, axis=None)
        members = self._members(numbers)
        distances = np.bitwise_count(wanted ^ members["hash"].copy()).min(axis=0)
        close = distances <= radius
        return dict(zip(members["picture"][close].tolist(), distances[close].tolist(), strict=True))

    def _members(self, numbers: "NDArray[Any]") -> "NDArray[Any]":
        """Of these buckets. A bucket's number is its band, followed by that band's 16 bits."""
        import numpy as np

        probes = numbers.astype(">u4").view([("unused", "u1"), ("key", f"V{_KEY.size}")])
        keys = list(dict.fromkeys(probes["key"].tolist()))
        layout = np.dtype([("band", "u1"), ("bits", ">u2"), ("hash", "<u8"), ("picture", "<u4")])
        return np.frombuffer(self._buckets.buckets(keys, _MEMBER.size), layout)


class LoadedBands(Bands):
    """A copy of the table in memory, for a search from every picture. It sees no later change."""

    def __init__(self, store: Store) -> None:
        import numpy as np

        super().__init__(store)
        numbers = np.arange((_BANDS << 16) + 1)
        counts, parts = np.zeros(len(numbers), int), []
        for part in map(super()._members, np.split(numbers[:-1], _PARTS_TO_LOAD)):
            found = part["band"].astype(int) << 16 | part["bits"]
            counts += np.bincount(found + 1, minlength=len(numbers))
            parts.append(part[["hash", "picture"]].astype([("hash", "<u8"), ("picture", "<u4")]))
        self._starts, self._all = counts.cumsum(), np.concatenate(parts)

    def _members(self, numbers: "NDArray[Any]") -> "NDArray[Any]":
        import numpy as np

        firsts = self._starts[numbers]
        counts = self._starts[numbers + 1] - firsts
        shifts = np.repeat(firsts - (counts.cumsum() - counts), counts)
        members: NDArray[Any] = self._all.take(shifts + np.arange(len(shifts)))
        return members
