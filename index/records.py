"""What the store keeps about a picture and about a file, and how each is packed."""

import hashlib
import io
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
GLIMPSE_SIDE = 8
SHOWN_AS_BYTES = 4
_LENGTH_LEEWAY_SECONDS, _LENGTH_LEEWAY_SHARE = 0.5, 0.001
_NOT_HASHED = b"not read"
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
    SAMPLED = 64  # only a few blocks were read, so it has a placeholder in place of a digest


NOT_WHOLE = Trait.DAMAGED | Trait.UNREADABLE
UNDECODED = Trait.UNREADABLE | Trait.NO_DECODER


class FrameHash(NamedTuple):
    """An upright frame of a video, or a part of a still, reduced to what a search needs."""

    hash: int  # its pHash
    sketch: bytes  # 8×8 grey levels


@dataclass(frozen=True, slots=True)
class Clip:
    """What is known of a video from a few of its frames. It is empty if none could be decoded."""

    seconds: float = 0.0  # 0 if the file does not say how long it is
    start: bytes = bytes(16)  # a digest of its first coded frames, the same in any container
    glimpses: tuple[FrameHash, ...] = ()  # the first frame, then key frames from further on

    @property
    def leeway(self) -> float:
        """Seconds. Containers count a video's length in different ways, and apps drop frames."""
        return _LENGTH_LEEWAY_SECONDS + _LENGTH_LEEWAY_SHARE * self.seconds

    def is_as_long_as(self, seconds: float) -> bool:
        """A length that is not known may be any."""
        return not (self.seconds and seconds) or abs(self.seconds - seconds) <= self.leeway


def placeholder_digest(sample: bytes, path: str, stamp: "Stamp") -> bytes:
    """Names the content of one file that was only sampled. It says so, and is no file's SHA-256."""
    identity = sample + os.fsencode(path) + repr(stamp).encode()
    return _NOT_HASHED + hashlib.blake2b(identity, digest_size=32 - len(_NOT_HASHED)).digest()


class _Section(IntFlag):
    """The optional parts of a packed Fingerprint, in their order. Its last byte lists them."""

    LOOK = 1  # the hashes, the histogram and the sketch
    FIRM_HASHES = 2
    PIXEL_DIGEST = 4
    HEALTH = 8  # after a byte with its length
    SHOWN_AS = 32
    LINKS = 64  # after a byte with its length
    CLIP = 16


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """All that is known of one content; files with the same bytes share it."""

    digest: bytes  # the SHA-256, or a placeholder if it has Trait.SAMPLED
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
    clip: Clip | None = None  # a video's, once its frames have been looked at
    health: bytes = b""  # what is known of its damage; see damage/health.py
    shown_as: bytes = b""  # a JPEG's; see Source.shown_as
    links: bytes = b""  # to other versions of its shot; see links.py

    @property
    def is_hashed(self) -> bool:
        """Whether `digest` is that of the file's bytes."""
        return Trait.SAMPLED not in self.traits

    @property
    def is_incomplete(self) -> bool:
        """Whether its MediaKind has yet to look into the file."""
        return self.format is Format.VIDEO and self.clip is None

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
        format = self.format | _LISTS_SECTIONS
        head = _PICTURE.pack(
            self.digest, self.size, format, self.traits, self.width, self.height, self.step
        )
        sections = {
            _Section.LOOK: _pack_hashes(self.hashes) + self.histogram + self.sketch,
            _Section.FIRM_HASHES: _pack_hashes(self.firm_hashes),
            _Section.PIXEL_DIGEST: self.pixel_digest,
            _Section.HEALTH: self.health and bytes([len(self.health)]) + self.health,
            _Section.SHOWN_AS: self.shown_as,
            _Section.LINKS: self.links and bytes([len(self.links)]) + self.links,
            _Section.CLIP: _pack_clip(self.clip) if self.clip else b"",
        }
        listed = sum(section for section, packed in sections.items() if packed)
        return head + b"".join(sections.values()) + bytes([listed])

    @classmethod
    @_checked
    def unpack(cls, data: bytes) -> Self:
        digest, size, format, traits, width, height, step = _PICTURE.unpack_from(data)
        if format & _LISTS_SECTIONS:
            listed, body = data[-1], io.BytesIO(data[_PICTURE.size : -1])
        else:
            listed, body = _sections_in_old_record(data), io.BytesIO(data[_PICTURE.size :])

        def take(section: _Section, length: int) -> bytes:
            if not listed & section.value:
                return b""
            if len(packed := body.read(length)) < length:
                raise ValueError("a picture record that is cut short")
            return packed

        fingerprint = cls(
            digest=digest,
            size=size,
            format=Format(format & ~_LISTS_SECTIONS),
            traits=Trait(traits),
            width=width,
            height=height,
            step=step,
            hashes=_unpack_hashes(take(_Section.LOOK, _HASHES.size)),
            histogram=take(_Section.LOOK, HISTOGRAM_BYTES),
            sketch=take(_Section.LOOK, SKETCH_END - SKETCH_START),
            firm_hashes=_unpack_hashes(take(_Section.FIRM_HASHES, _HASHES.size)),
            pixel_digest=take(_Section.PIXEL_DIGEST, 32),
            health=take(_Section.HEALTH, int.from_bytes(take(_Section.HEALTH, 1))),
            shown_as=take(_Section.SHOWN_AS, SHOWN_AS_BYTES),
            links=take(_Section.LINKS, int.from_bytes(take(_Section.LINKS, 1))),
            clip=_unpack_clip(body.read()) if listed & _Section.CLIP.value else None,
        )
        if body.read():
            raise ValueError("a picture record that is too long")
        return fingerprint


def _sections_in_old_record(data: bytes) -> int:
    """Index formats 1 and 2, and the quarantine records of that time, list no sections."""
    optional = len(data) - SKETCH_END
    if optional < 0:
        return 0
    firm = _Section.FIRM_HASHES if optional >= _HASHES.size else 0
    return _Section.LOOK | firm | (_Section.PIXEL_DIGEST if optional % _HASHES.size else 0)


def _pack_hashes(hashes: tuple[int, ...]) -> bytes:
    return _HASHES.pack(*hashes) if hashes else b""


def _unpack_hashes(packed: bytes) -> tuple[int, ...]:
    return _HASHES.unpack(packed) if packed else ()


def _pack_clip(clip: Clip) -> bytes:
    glimpses = (_GLIMPSE.pack(glimpse.hash, glimpse.sketch) for glimpse in clip.glimpses)
    return _CLIP.pack(clip.seconds, clip.start) + b"".join(glimpses)


def _unpack_clip(packed: bytes) -> Clip:
    seconds, start = _CLIP.unpack_from(packed)
    glimpses = map(FrameHash._make, _GLIMPSE.iter_unpack(packed[_CLIP.size :]))
    return Clip(seconds, start, tuple(glimpses))


_PICTURE = struct.Struct("<32sQBBIIf")
_LISTS_SECTIONS = 0x80  # set in the format's byte
_HASHES = struct.Struct("<8Q")
_CLIP = struct.Struct("<d16s")
_GLIMPSE = struct.Struct(f"<Q{GLIMPSE_SIDE**2}s")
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
    RENAMED = 64  # and not read since, so its ctime no longer shows that nothing wrote to it


CHOICES = Mark.KEPT | Mark.RESTORED  # the marks by which a user has said that a file stays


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
