"""What ties a picture to other versions of its shot, which need not look like it."""

import hashlib
import os
import struct
import unicodedata
from dataclasses import dataclass
from typing import Self

from dedupd.index.records import GLIMPSE_SIDE, Fingerprint, FrameHash

MOST_KEYS = 6  # of its own, and of its sources
_KEY_BYTES = 8
_HEAD = struct.Struct("<8s4s4sBB")
_INSIDE = struct.Struct(f"<Q{GLIMPSE_SIDE**2}s")


def key_of(text: str) -> bytes:
    """Whatever its letter case and its Unicode form."""
    folded = unicodedata.normalize("NFC", text).casefold()
    return hashlib.blake2b(os.fsencode(folded), digest_size=_KEY_BYTES).digest()


def name_key(path: str) -> bytes:
    return key_of(os.path.basename(path))


@dataclass(frozen=True, slots=True)
class Links:
    """Each key is a hash, and is empty where the picture does not say."""

    shot: bytes = b""  # the camera's make and model, and the second
    fraction: bytes = b""  # of that second
    serial: bytes = b""  # the camera's
    own: tuple[bytes, ...] = ()  # the ids that its XMP gives it
    sources: tuple[bytes, ...] = ()  # the ids and the file names that it gives its source
    inside: FrameHash | None = None  # the look of what is within a plain border

    @classmethod
    def of(cls, fingerprint: Fingerprint) -> Self:
        if not (packed := fingerprint.links):
            return cls()
        *exposure, own, sources = _HEAD.unpack_from(packed)
        end = _HEAD.size + _KEY_BYTES * (own + sources)
        keys = tuple(packed[at : at + _KEY_BYTES] for at in range(_HEAD.size, end, _KEY_BYTES))
        inside = FrameHash(*_INSIDE.unpack(packed[end:])) if packed[end:] else None
        shot, fraction, serial = (each if any(each) else b"" for each in exposure)
        return cls(shot, fraction, serial, keys[:own], keys[own:], inside)

    def pack(self) -> bytes:
        if not (self.shot or self.own or self.sources or self.inside):
            return b""
        head = _HEAD.pack(self.shot, self.fraction, self.serial, len(self.own), len(self.sources))
        inside = _INSIDE.pack(*self.inside) if self.inside else b""
        return head + b"".join(self.own + self.sources) + inside

    def is_other_shot_than(self, other: "Links") -> bool:
        """Only by what both say."""
        pairs = zip(self._exposure, other._exposure, strict=True)
        return any(ours and theirs and ours != theirs for ours, theirs in pairs)

    def names_other_id_than(self, other: "Links") -> bool:
        """Whether it gives its source an id besides a name, and the other has only other ids."""
        return len(self.sources) > 1 and bool(other.own) and not {*other.own} & {*self.sources}

    @property
    def _exposure(self) -> tuple[bytes, bytes, bytes]:
        return self.shot, self.fraction, self.serial
