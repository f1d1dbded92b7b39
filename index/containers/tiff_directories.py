"""Read TIFF's tag directories, of which EXIF, most maker notes and most RAW files are made.

Pillow's reader drops repeated and odd entries, and does not say where a value lies.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

ASCII, RATIONAL, SIGNED_RATIONAL, POINTER = 2, 5, 10, 13
_CODES = dict(zip((*range(1, 14), 16, 17, 18, 129), "BBHIIbBhiifdIQqQB", strict=True))
_SUB_DIRECTORIES = 330
# Where the pieces of a picture start, and how long they are: strips, tiles, a whole JPEG.
_PIECES = ((273, 279), (324, 325), (513, 514))
_MAX_DIRECTORIES = 10_000
_MP_ENTRIES = 0xB002

Order = Literal["<", ">"]
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class TiffTag:
    """One tag. `raw` is shorter than `size` if the value lies outside the data."""

    tag: int
    type: int
    order: Order
    raw: memoryview
    start: int
    size: int
    inline: bool

    @property
    def is_whole(self) -> bool:
        return self.type in _CODES and len(self.raw) == self.size

    @property
    def is_bytes(self) -> bool:
        return _CODES.get(self.type, "B") == "B"

    def numbers(self) -> tuple[int, ...]:
        """A rational gives two numbers, and the rare floating types give floats."""
        code = _CODES.get(self.type, "B")
        return struct.unpack_from(
            f"{self.order}{len(self.raw) // struct.calcsize(code)}{code}", self.raw
        )


@dataclass(frozen=True, slots=True)
class Directory:
    """A list of entries, the bytes that it takes itself, and the offset of the next one."""

    entries: tuple[TiffTag, ...]
    span: Span
    next: int

    def numbers(self, tag: int) -> tuple[int, ...]:
        return next((entry.numbers() for entry in self.entries if entry.tag == tag), ())

    def values(self) -> list[tuple[int, bytes | tuple[int, ...]]]:
        """Each tag's, but for those that only say where its picture lies."""
        entries = (e for e in self.entries if all(e.tag != starts for starts, _ in _PIECES))
        values = [(e.tag, bytes(e.raw) if e.is_bytes else e.numbers()) for e in entries]
        return sorted(values, key=lambda each: each[0])

    def pieces(self) -> Iterator[Span]:
        """Where the picture that it describes is stored."""
        for starts, lengths in _PIECES:
            for start, length in zip(self.numbers(starts), self.numbers(lengths), strict=False):
                yield int(start), int(start + length)


@dataclass(frozen=True, slots=True)
class Tiff:
    """Bytes that hold directories. Its methods raise ValueError on what is not one."""

    data: bytes
    order: Order
    first: int = 0
    big: bool = False

    @classmethod
    def of(cls, data: bytes) -> Self:
        if data[:2] not in (b"II", b"MM") or len(data) < 8:
            raise ValueError("no TIFF header")
        order: Order = "<" if data[:2] == b"II" else ">"
        big = data[2:4] in (b"+\0", b"\0+") and len(data) >= 16
        [first] = struct.unpack_from(order + ("8xQ" if big else "4xI"), data)
        return cls(data, order, first, big)

    def directory(self, at: int, base: int = 0) -> Directory:
        """`base` is where the offsets of its values count from."""
        counter, layout, pointer = ("Q", "HHQQ", "Q") if self.big else ("H", "HHII", "I")
        width, view = struct.calcsize(pointer), memoryview(self.data)
        start, step = at + struct.calcsize(counter), 4 + 2 * width
        if not 0 <= at < start <= len(view):
            raise ValueError("a directory outside the data")
        end = start + step * struct.unpack_from(self.order + counter, view, at)[0]
        if end > len(view):
            raise ValueError("a directory that is cut short")
        entries = []
        for place in range(start, end, step):
            tag, type, count, offset = struct.unpack_from(self.order + layout, view, place)
            size = count * struct.calcsize(_CODES.get(type, "B"))
            if type in (RATIONAL, SIGNED_RATIONAL):
                size *= 2
            value = place + step - width if size <= width else base + offset
            raw = view[value : value + size] if value >= 0 else view[:0]
            entries.append(TiffTag(tag, type, self.order, raw, value, size, size <= width))
        [following] = struct.unpack(
            self.order + pointer, self.data[end : end + width].ljust(width, b"\0")
        )
        return Directory(tuple(entries), (at, end + width), following)

    def pictures(self) -> Iterator[Directory]:
        """The directory of each page, and of each picture below one."""
        waiting, seen, read = [self.first], {0}, 0
        while waiting and len(seen) <= _MAX_DIRECTORIES and read <= len(self.data):
            if (at := int(waiting.pop())) not in seen:
                seen.add(at)
                yield (directory := self.directory(at))
                read += directory.span[1] - at
                waiting += [directory.next, *directory.numbers(_SUB_DIRECTORIES)[:64]]


def further_pictures(index: bytes, start: int) -> Iterator[tuple[int, Span]]:
    """The type and place of each picture after the first, in a JPEG's MPF index at `start`."""
    tiff = Tiff.of(index)
    for entry in tiff.directory(tiff.first).entries:
        if entry.tag == _MP_ENTRIES:
            for at in range(16, len(entry.raw) - 15, 16):
                kind, size, offset = struct.unpack_from(tiff.order + "III", entry.raw, at)
                yield kind & 0xFFFFFF, (start + offset, start + offset + size)
