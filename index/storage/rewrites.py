"""Remember each content that a program has written over, so that no file is healed back to it.

The note is on the earlier content, so it holds however the new file is renamed, tagged or copied.
"""

import struct

from dedupd.index.damage.health import Health
from dedupd.index.records import Fingerprint
from dedupd.index.storage.store import Store

_PREFIX = b"written over "
_CODED = struct.Struct(">cQI")
_MOST_ALIKE = 64  # past this many with one length and one start, any such content counts


def sign_of(fingerprint: Fingerprint) -> bytes:
    """What tells its coded data from any other, whatever its tags are."""
    health = Health.of(fingerprint)
    if not health.coded_size:
        return sign_of_digest(fingerprint.digest)
    return _CODED.pack(b"c", health.coded_size, health.coded_start) + health.sums


def sign_of_digest(digest: bytes) -> bytes:
    return b"d" + digest


def is_same_sign(a: bytes, b: bytes) -> bool:
    """A large video has no sums until it is scrubbed, so one sign may begin the other."""
    return bool(a and b) and (a.startswith(b) or b.startswith(a))


class Rewrites:
    def __init__(self, store: Store) -> None:
        self._table = store.table("meta")

    def add(self, sign: bytes) -> None:
        self._table.put(_PREFIX + sign, b"1")

    def __contains__(self, fingerprint: Fingerprint) -> bool:
        ours = _PREFIX + sign_of(fingerprint)
        alike = [
            key for key, _ in self._table.page(ours[: len(_PREFIX) + _CODED.size], _MOST_ALIKE)
        ]
        return (
            len(alike) == _MOST_ALIKE
            or any(is_same_sign(key, ours) for key in alike)
            or self._table.get(_PREFIX + sign_of_digest(fingerprint.digest)) is not None
        )
