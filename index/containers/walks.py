"""Walk the containers of picture files, for what decoders pass over in silence.

Each walk takes any bytes, never raises, and runs in linear time. What follows the last
part is yielded as a part named TRAILER, or UNCLOSED where the container never ended.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange, boxes, claimed_chunks

START_MARKER, END_MARKER = b"\xff\xd8", b"\xff\xd9"  # of a JPEG
TRAILER = "trailer"
UNCLOSED = "unclosed"
STRAY = "stray"  # bytes between a JPEG's segments
SCAN = "DA"
GIF_PICTURE = "picture"
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")  # begins a `uuid` box that holds XMP
GIF_XMP = b"\x0bXMP DataXMP"

# Inside entropy-coded data, FF is followed by 00, by a restart marker or by more fill.
_NEXT_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_MARKERS_AFTER_A_SCAN = {0xC4, 0xCC, 0xD9, 0xDA, 0xDB, 0xDC, 0xDD, 0xFE, *range(0xE0, 0xF0)}
# A block of Samsung's trailer begins with its type, the length of its name, and that name.
_SAMSUNG_BLOCK = re.compile(rb"\0\0..[\x08-\x40]\0\0\0[A-Z]\w{7}", re.S)
SAMSUNG_END = b"SEFT"


class Part(NamedTuple):
    """A segment, chunk or box, and where its body starts."""

    name: str
    body: bytes
    start: int = 0


def first(parts: Iterable[Part], name: str) -> bytes:
    """The body of the first part of that name; empty if there is none."""
    return next((part.body for part in parts if part.name == name), b"")


def is_padding(data: bytes) -> bool:
    return not data.strip(b"\0\xff \r\n")


def uncovered(data: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    """The bytes that lie in none of the spans, each of which is a start and an end."""
    gaps, at = [], 0
    for start, end in sorted(spans):
        gaps.append(data[at:start])
        at = max(at, end)
    return b"".join(gap for gap in (*gaps, data[at:]) if not is_padding(gap))


def jpeg_segments(data: bytes, skip: Callable[[int], int] = int) -> Iterator[Part]:
    """Segments, named by their marker in hex. `skip` may know where the next one is."""
    at, stop, last, scanned = 2, len(data), "", False
    while found := _NEXT_MARKER.search(data, skip(at) if last == SCAN else at):
        marker, after = data[found.end() - 1], found.end()
        end = after + max(2, int.from_bytes(data[after : after + 2], "big"))
        if last != SCAN and found.start() > at:
            yield Part(STRAY, data[at : found.start()], at)
            at = found.start()
        if marker == 0xD9:
            yield Part(TRAILER, data[after:], after)
            return
        is_segment = marker in _MARKERS_AFTER_A_SCAN and end < len(data)
        if scanned and not (is_segment and (marker == 0xDA or data[end] == 0xFF)):
            stop = found.start()
            break
        last, scanned = f"{marker:02X}", scanned or marker == 0xDA
        if marker in (0x01, 0xD8):
            at = after
        else:
            yield Part(last, data[after + 2 : end], after + 2)
            at = end
    if data.endswith(SAMSUNG_END) and (block := _SAMSUNG_BLOCK.search(data, at, stop + 64)):
        stop = min(stop, block.start())
    yield Part(UNCLOSED, data[stop:], stop)


def png_chunks(data: bytes) -> Iterator[Part]:
    at = 8
    while at + 12 <= len(data):
        length, name = int.from_bytes(data[at : at + 4], "big"), data[at + 4 : at + 8]
        body = b"" if name == b"IDAT" else data[at + 8 : at + 8 + length]
        yield Part(name.decode("latin-1"), body, at + 8)
        at += length + 12
        if name == b"IEND":
            yield Part(TRAILER, data[at:], at)
            return
    yield Part(UNCLOSED, data[at:], at)


def riff_chunks(data: bytes) -> Iterator[Part]:
    at, end = 12, 8 + int.from_bytes(data[4:8], "little")
    for chunk, following in claimed_chunks(ByteRange("", BytesIO(data), at, min(end, len(data)))):
        yield Part(chunk.name, data[chunk.start : chunk.end], chunk.start)
        at = following
    yield Part(UNCLOSED if end > len(data) + 1 else TRAILER, data[at:], at)


def gif_blocks(data: bytes) -> Iterator[Part]:
    """Pictures, and extensions named by their label in hex. A body keeps its length bytes."""
    at = 13 + _gif_palette_size(data[10:11])
    while kind := data[at : at + 1]:
        if kind == b"!":
            name, start = data[at + 1 : at + 2].hex().upper(), at + 2
        elif kind == b",":
            name, start = GIF_PICTURE, at + 11 + _gif_palette_size(data[at + 9 : at + 10])
        else:
            at = at + 1 if kind == b";" else at
            yield Part(TRAILER, data[at:], at)
            return
        at = start
        while at < len(data) and data[at]:
            at += data[at] + 1
        yield Part(name, b"" if name == GIF_PICTURE else data[start:at], start)
        at += 1
    yield Part(UNCLOSED, b"", at)


def _gif_palette_size(flags: bytes) -> int:
    return 6 << (flags[0] & 7) if flags and flags[0] & 0x80 else 0


def gif_payload(body: bytes) -> bytes:
    """An extension's body without its length bytes."""
    pieces, at = [], 0
    while at < len(body):
        pieces.append(body[at + 1 : at + 1 + body[at]])
        at += body[at] + 1
    return b"".join(pieces)


def iso_boxes(data: bytes) -> Iterator[Part]:
    """One level of the boxes that HEIF, AVIF and JPEG XL are made of."""
    at = 0
    for name, _, start, end in boxes(ByteRange("", BytesIO(data), 0, len(data))):
        if name != LOOSE_BYTES:
            yield Part(name, data[start:end], start)
            at = end
    # Appended text or noise also reads as a box that is too long, but has no such name.
    yield Part(UNCLOSED if data[at + 4 : at + 8] in _LARGE_BOXES else TRAILER, data[at:], at)


_LARGE_BOXES = {
    *(b"mdat", b"meta", b"moov", b"moof", b"mpvd", b"sefd", b"uuid", b"free"),
    *(b"jxlc", b"jxlp", b"jbrd", b"brob", b"Exif", b"xml ", b"jumb", b"jhgm"),
}


def iso_properties(data: bytes) -> Iterator[Part]:
    """The item properties of a HEIF or AVIF file: depth, colour, kinds of auxiliary image."""
    for name, skip in (("meta", 4), ("iprp", 0), ("ipco", 0)):
        data = first(iso_boxes(data), name)[skip:]
    return iso_boxes(data)
