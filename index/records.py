"""What the store keeps about a picture and about a file, and how each is packed."""

import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple, ParamSpec, Self, TypeVar

from dedupd.index.errors import DamagedRecordError
from dedupd.index.formats import Format

SKETCH_SIDE = 16
HISTOGRAM_BYTES = 3 * 16 * 2
# For ranking only: codecs without tables count as a JPEG of quality 90 or so.
_ASSUMED_STEP = 5.0
_P = ParamSpec("_P")
_T = TypeVar("_T")


def _checked(unpack: Callable[_P, _T]) -> Callable[_P, _T]:
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return unpack(*args, **kwargs)
        except (ValueError, struct.error) as error:
            raise DamagedRecordError from error

    return checked


class Trait(IntFlag):
    """Flags of a picture's content."""

    LOSSLESS = 1
    EXACT_ONLY = 2
    DAMAGED = 4
    UNREADABLE = 8
    PALETTE = 16
    NO_DECODER = 32
    SAMPLED = 64  # only a few blocks were read, so its digest is a stand-in that equals no other


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """All that is known of one content; files with the same bytes share it."""

    digest: bytes
    size: int
    format: Format
    traits: Trait
    width: int = 0
    height: int = 0
    step: float = 0.0  # a JPEG's mean luma quantisation step
    hashes: tuple[int, ...] = ()  # the pHash in each of the eight turns
    histogram: bytes = b""
    sketch: bytes = b""  # 16×16 grey levels in 8.8 fixed point
    pixel_digest: bytes = b""
    firm_hashes: tuple[int, ...] = ()  # only where the pHash is unsteady; see phash.hashes_of

    @property
    def filed_under(self) -> set[int]:
        return {*self.hashes[:1], *self.firm_hashes[:1]}

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def comparable(self) -> bool:
        return bool(self.hashes) and Trait.EXACT_ONLY not in self.traits

    @property
    def rank(self) -> tuple[bool, int, float]:
        """Sorts the best file first."""
        step = 0.0 if Trait.LOSSLESS in self.traits else self.step or _ASSUMED_STEP
        return Trait.DAMAGED in self.traits, -self.pixels, step

    def pack(self) -> bytes:
        head = _PICTURE.pack(
            self.digest, self.size, self.format, self.traits, self.width, self.height, self.step
        )
        if not self.hashes:
            return head
        firm = _HASHES.pack(*self.firm_hashes) if self.firm_hashes else b""
        optional = firm + self.pixel_digest
        return head + _HASHES.pack(*self.hashes) + self.histogram + self.sketch + optional

    @classmethod
    @_checked
    def unpack(cls, data: bytes) -> Self:
        digest, size, format, traits, width, height, step = _PICTURE.unpack_from(data)
        head = digest, size, Format(format), Trait(traits), width, height, step
        if len(data) == _PICTURE.size:
            return cls(*head)
        if len(data) - SKETCH_END not in (0, 32, _HASHES.size, _HASHES.size + 32):
            raise ValueError(f"a picture record of {len(data)} bytes")
        hashes = _HASHES.unpack_from(data, _PICTURE.size)
        histogram = data[SKETCH_START - HISTOGRAM_BYTES : SKETCH_START]
        sketch, rest = data[SKETCH_START:SKETCH_END], data[SKETCH_END:]
        firm = _HASHES.unpack_from(rest) if len(rest) >= _HASHES.size else ()
        return cls(*head, hashes, histogram, sketch, rest[8 * len(firm) :], firm)


_PICTURE = struct.Struct("<32sQBBIIf")
_HASHES = struct.Struct("<8Q")
SKETCH_START = _PICTURE.size + _HASHES.size + HISTOGRAM_BYTES
SKETCH_END = SKETCH_START + 2 * SKETCH_SIDE**2


class Stamp(NamedTuple):
    """What decides that a file is unchanged."""

    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int

    @classmethod
    def of(cls, stat: os.stat_result) -> Self:
        return cls(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)

    def survives_rename_as(self, other: "Stamp") -> bool:
        """A rename changes the ctime and nothing else."""
        return self._replace(ctime_ns=other.ctime_ns) == other


@dataclass(frozen=True, slots=True)
class Reading:
    """What one read of a file gave. `fingerprint` is None if the digest was already known."""

    digest: bytes
    stamp: Stamp | None
    fingerprint: Fingerprint | None = None
    problem: str = ""
    sample: bytes = b""  # a large video's; see storage/samples.py


class FileState(IntEnum):
    """Whether a file is yet to be decided. It is the daemon's, and stored with each entry."""

    LIBRARY = 0
    ARRIVAL = 1  # may move by itself
    CHANGED = 2  # its matches are yet to be logged


class Mark(IntFlag):
    """Flags of one file. They are the daemon's, and stored with each entry."""

    WAS_WHOLE = 1
    RESTORED = 2
    RETRY = 4  # the read failed for a reason that may pass
    NEEDS_DECODER = 8
    KEPT = 16  # the user wants it although it has a match
    SECOND_COPY = 32  # imported for what it adds to the library's; lapses once it is changed


@dataclass(frozen=True, slots=True)
class Entry:
    """One file. `picture` is 0 where it is not media, or could not be read."""

    path: str
    stamp: Stamp
    picture: int
    seen: int  # when it was first seen, in nanoseconds
    state: FileState = FileState.LIBRARY
    marks: Mark = Mark.WAS_WHOLE

    def pack(self) -> bytes:
        size, mtime, ctime, inode = self.stamp
        times = *divmod(mtime, _NS), *divmod(ctime, _NS)
        head = _ENTRY.pack(size, *times, inode, self.picture, self.seen, self.state, self.marks)
        return head + os.fsencode(self.path)

    @classmethod
    @_checked
    def unpack(cls, data: bytes) -> Self:
        size, ms, mns, cs, cns, inode, picture, seen, state, marks = _ENTRY.unpack_from(data)
        stamp = Stamp(size, ms * _NS + mns, cs * _NS + cns, inode)
        path = os.fsdecode(data[_ENTRY.size :])
        return cls(path, stamp, picture, seen, FileState(state), Mark(marks))


# Seconds and nanoseconds apart: a date of 1601 from Windows overflows 64 bits of nanoseconds.
_NS = 10**9
_ENTRY = struct.Struct("<QqIqIQIQBB")
