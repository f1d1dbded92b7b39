"""Find hashes within a Hamming radius, by buckets of their four 16-bit bands."""

import struct
from collections.abc import Sequence

from dedupd.index.storage.store import Store

MAX_RADIUS = 7
_BANDS = 4
_KEY = struct.Struct(">BH")
_MEMBER = struct.Struct("<QI")  # the hash lies in the bucket, so a probe reads no record
_NEIGHBOURS = (0, *(1 << bit for bit in range(16)))


def _band(hash: int, band: int) -> int:
    return hash >> 16 * band & 0xFFFF


def _probes(hash: int, radius: int) -> list[bytes]:
    """By pigeonhole, a hash that is in none of these buckets differs in over `radius` bits."""
    keys = []
    for band in range(min(_BANDS, radius + 1)):
        flips = _NEIGHBOURS if band < radius - 3 else (0,)
        keys += [_KEY.pack(band, _band(hash, band) ^ flip) for flip in flips]
    return keys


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
        keys = sorted({key for hash in hashes for key in _probes(hash, radius)})
        layout = np.dtype([("key", f"V{_KEY.size}"), ("hash", "<u8"), ("picture", "<u4")])
        members = np.frombuffer(self._buckets.buckets(keys, _MEMBER.size), layout)
        wanted = np.array(hashes, np.uint64)[:, None]
        distances = np.bitwise_count(wanted ^ members["hash"].copy()).min(axis=0)
        close = distances <= radius
        return dict(zip(members["picture"][close].tolist(), distances[close].tolist(), strict=True))
