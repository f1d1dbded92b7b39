"""A camera maker's private EXIF, by its entries: their offsets change with every rewrite."""

import hashlib
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dedupd.index.containers.tiff_directories import POINTER, Directory, Order, Span, Tiff, TiffTag
from dedupd.index.containers.walks import uncovered

NAME = "a maker note"
_Entries = frozenset[Hashable]


@dataclass(frozen=True, slots=True)
class _Layout:
    signature: bytes
    start: int  # of its directory
    base: int | None = None  # where in the note its offsets count from; None for the EXIF's start
    below: tuple[int, ...] = ()  # tags that lead to further directories
    previews: tuple[int, ...] = ()  # tags that only place a preview or other block in the file
    make: bytes = b""


_OLYMPUS_BELOW = (0x2010, 0x2020, 0x2030, 0x2031, 0x2040, 0x2050, 0x3000)
_OLYMPUS_PREVIEWS = (0x88, 0x89, 0x1036, 0x1037, 0x2020_0101, 0x2020_0102)
_LAYOUTS = (
    _Layout(b"Nikon\0\2", 18, 10, below=(0xE10,), previews=(0x11,)),
    _Layout(b"Nikon\0\1", 8),
    _Layout(b"Apple iOS\0", 14, 0),
    _Layout(b"FUJIFILM", 12, 0),
    _Layout(b"OLYMPUS\0", 12, 0, _OLYMPUS_BELOW, _OLYMPUS_PREVIEWS),
    _Layout(b"OM SYSTEM\0", 16, 0, _OLYMPUS_BELOW, _OLYMPUS_PREVIEWS),
    _Layout(b"OLYMP\0", 8, None, _OLYMPUS_BELOW, _OLYMPUS_PREVIEWS),
    _Layout(b"EPSON\0", 8, None, _OLYMPUS_BELOW, _OLYMPUS_PREVIEWS),
    _Layout(b"Panasonic\0", 12),
    _Layout(b"LEICA\0\0\0", 8),
    _Layout(b"SONY ", 12, previews=(0x2001,)),
    _Layout(b"AOC\0", 6, previews=(0x3, 0x4)),
    _Layout(b"PENTAX \0", 10, 0, previews=(0x3, 0x4)),
    _Layout(b"QVC\0", 6, previews=(0x3, 0x4, 0x2000)),
    _Layout(b"SANYO\0", 8),
    _Layout(b"MOT\0", 8, 0),
    _Layout(b"JVC ", 4),
    _Layout(b"SIGMA\0", 10, previews=(0x1A, 0x1B)),
    _Layout(b"", 0, make=b"canon", previews=(0x83, 0xB6, 0xD0)),
    _Layout(b"", 0, make=b"sony", previews=(0x2001,)),
    _Layout(b"", 0, make=b"minolta", previews=(0x81, 0x88, 0x89)),
    _Layout(b"", 0, make=b"nikon", previews=(0x11,)),
)
_UNKNOWN = _Layout(b"", 0)
_MAX_ENTRIES = 512


@dataclass(frozen=True, slots=True)
class MakerNote:
    """Its bytes' digest, and its entries where they can be read."""

    digest: bytes
    entries: _Entries = frozenset()
    # The entries, supposing that a program moved the note without mending its offsets.
    entries_if_moved: _Entries = frozenset()

    def is_within(self, other: "MakerNote") -> bool:
        pairs = (
            (self.entries, other.entries),
            (self.entries_if_moved, other.entries),
            (self.entries, other.entries_if_moved),
        )
        return self.digest == other.digest or any(a and a <= b for a, b in pairs)


def read(exif: Tiff, note: TiffTag, make: bytes) -> MakerNote:
    data, span = bytes(note.raw), (note.start, note.start + note.size)
    known = (each for each in _LAYOUTS if data.startswith(each.signature))
    layout = next((each for each in known if each.make in make.lower()), _UNKNOWN)
    readings: list[_Entries] = []
    with suppress(ValueError):
        # A note keeps the camera's byte order when the EXIF around it changes its own.
        count = data[layout.start : layout.start + 2]
        order: Order = "<" if count[1:] < count[:1] else ">"
        tiff, at = Tiff(exif.data, order), note.start + layout.start
        bases = [0 if layout.base is None else note.start + layout.base]
        top = _directory(tiff, at, 0)
        offsets = [e.start for e in top.entries if not e.inline and e.tag not in layout.previews]
        if layout.base is None and data[-8:-4] in (b"II*\0", b"MM\0*"):  # Canon notes its place
            bases.append(note.start - Tiff.of(data[-8:]).first)
        elif layout.base is None and offsets:  # the first value follows the directory
            bases.append(top.span[1] - min(offsets))
        readings = [_reading(tiff, at, base, layout, span) for base in bases]
    return MakerNote(hashlib.sha256(data.rstrip(b"\0")).digest(), *readings)


def _directory(tiff: Tiff, at: int, base: int) -> Directory:
    directory = tiff.directory(at, base)
    if len(directory.entries) > _MAX_ENTRIES:
        raise ValueError("not a directory")
    return directory


def _reading(tiff: Tiff, at: int, base: int, layout: _Layout, span: Span) -> _Entries:
    covered = [(0, at), (span[1], len(tiff.data))]

    def entries(at: int, parent: int) -> Iterator[Hashable]:
        directory = _directory(tiff, at, base)
        covered.append(directory.span)
        for entry in directory.entries:
            if (tag := parent << 16 | entry.tag) in layout.previews or not entry.size:
                continue
            if not entry.is_whole or sum(b - a for a, b in covered[2:]) > 4 * len(tiff.data):
                raise ValueError("a value outside the EXIF, or values that overlap")
            covered.append((entry.start, entry.start + entry.size))
            if tag in layout.below:
                is_pointer = entry.type in (4, POINTER)
                yield from entries(base + entry.numbers()[0] if is_pointer else entry.start, tag)
            else:
                yield tag, bytes(entry.raw).rstrip(b"\0") if entry.is_bytes else entry.numbers()

    try:
        found = set(entries(at, 0))
    except ValueError:
        return frozenset()
    # An unknown maker's entry may be a pointer, so the bytes that no entry takes count too.
    if layout is _UNKNOWN and (rest := uncovered(tiff.data, covered)):
        found.add(rest)
    return frozenset(found)
