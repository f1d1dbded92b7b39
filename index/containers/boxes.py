"""The one walk of ISO boxes and the one of RIFF chunks. They read only headers.

MP4, QuickTime, HEIF, AVIF, CR3 and JPEG XL are made of boxes, and AVI and WebP of chunks.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

LOOSE_BYTES = "loose"  # no box or chunk has a name of five letters
MOST_TOP_BOXES = 64  # each one costs a seek
_FIRST_BOXES = "ftyp", "moov", "mdat", "wide", "free", "JXL "
_BLOCK_BYTES = 1 << 20
_MOST_BODY_BYTES = 16 << 20


def read_at(file: BinaryIO, start: int, length: int) -> bytes:
    file.seek(start)
    return file.read(length)


def size_of(file: BinaryIO) -> int:
    return file.seek(0, io.SEEK_END)


class ByteRange(NamedTuple):
    """A file, or the body of a box, chunk or element. It is read only when asked for."""

    name: str
    file: BinaryIO
    start: int
    end: int

    @staticmethod
    def of(file: BinaryIO) -> "ByteRange":
        return ByteRange("", file, 0, size_of(file))

    @property
    def size(self) -> int:
        return self.end - self.start

    def head(self, length: int) -> bytes:
        return read_at(self.file, self.start, max(0, min(length, self.size)))

    def body(self) -> bytes:
        if self.size > _MOST_BODY_BYTES:
            raise ValueError("a part that is too large to hold a tag")
        return self.head(self.size)

    def after(self, length: int) -> "ByteRange":
        return self._replace(start=min(self.start + length, self.end))

    def blocks(self) -> Iterator[bytes]:
        for at in range(0, self.size, _BLOCK_BYTES):
            yield self.after(at).head(_BLOCK_BYTES)


def claimed_boxes(parent: ByteRange) -> Iterator[ByteRange]:
    """One level. The last one may claim to end after its parent does."""
    _, file, at, end = parent
    while at + 8 <= end and len(head := read_at(file, at, min(16, end - at))) >= 8:
        length, body = int.from_bytes(head[:4]) or end - at, at + 8
        if length == 1:
            length, body = int.from_bytes(head[8:]), at + 16
        if at + length < body:
            return
        yield ByteRange(head[4:8].decode("latin-1"), file, body, at := at + length)


def boxes(parent: ByteRange) -> Iterator[ByteRange]:
    """One level. What follows the last whole box comes as one part named LOOSE_BYTES."""
    at = parent.start
    for box in claimed_boxes(parent):
        if box.end <= parent.end:
            yield box
            at = box.end
    if at < parent.end:
        yield ByteRange(LOOSE_BYTES, parent.file, at, parent.end)


def top_boxes(whole: ByteRange) -> list[ByteRange]:
    """The first claimed ones. A fragmented video is followed only as far as its first fragment."""
    found: list[ByteRange] = []
    for box in claimed_boxes(whole):
        if not (found or box.name in _FIRST_BOXES):
            break
        found.append(box)
        if box.name == "moof" or len(found) == MOST_TOP_BOXES:
            break
    return found


def claimed_chunks(parent: ByteRange) -> Iterator[tuple[ByteRange, int]]:
    """One level, and where the next begins. The last one may claim to end after its parent does."""
    _, file, at, end = parent
    while at + 8 <= end:
        head = read_at(file, at, 8)
        length, body = int.from_bytes(head[4:], "little"), at + 8
        at = body + length + length % 2
        yield ByteRange(head[:4].decode("latin-1"), file, body, body + length), at
