"""Walk the containers of picture files, for what decoders pass over in silence.

Each walk takes any bytes, never raises, and runs in linear time. What follows the last
part is yielded as a part named TRAILER.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

TRAILER = "trailer"
SCAN = "DA"

# Inside entropy-coded data, FF is followed by 00, by a restart marker or by more fill.
_NEXT_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


class Part(NamedTuple):
    name: str
    body: bytes


def jpeg_segments(data: bytes) -> Iterator[Part]:
    """Segments, named by their marker in hex."""
    at = 2
    while found := _NEXT_MARKER.search(data, at):
        marker, at = data[found.end() - 1], found.end()
        if marker == 0xD9:
            yield Part(TRAILER, data[at:])
            return
        if marker not in (0x01, 0xD8):
            end = at + max(2, int.from_bytes(data[at : at + 2], "big"))
            yield Part(f"{marker:02X}", data[at + 2 : end])
            at = end


def progression_is_complete(data: bytes, components: int) -> bool:
    """Whether a progressive JPEG's scans bring every coefficient to its last bit."""
    finished: set[tuple[int, int]] = set()
    for name, body in jpeg_segments(data):
        if name == SCAN and len(body) >= 6 and not body[-1] & 0x0F:
            band = range(body[-3], min(body[-2], 63) + 1)
            finished.update((channel, k) for channel in body[1:-3:2][:4] for k in band)
    return len(finished) >= 64 * components


def png_chunks(data: bytes) -> Iterator[Part]:
    at = 8
    while at + 12 <= len(data):
        length, name = int.from_bytes(data[at : at + 4], "big"), data[at + 4 : at + 8]
        body = b"" if name == b"IDAT" else data[at + 8 : at + 8 + length]
        yield Part(name.decode("latin-1"), body)
        at += length + 12
        if name == b"IEND":
            break
    yield Part(TRAILER, data[at:])


def riff_chunks(data: bytes) -> Iterator[Part]:
    at, end = 12, min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while at + 8 <= end:
        length = int.from_bytes(data[at + 4 : at + 8], "little")
        yield Part(data[at : at + 4].decode("latin-1"), data[at + 8 : at + 8 + length])
        at += 8 + length + length % 2
    yield Part(TRAILER, data[at:])


def iso_boxes(data: bytes) -> Iterator[Part]:
    """One level of the boxes that HEIF, AVIF and JPEG XL are made of."""
    at = 0
    while at + 8 <= len(data):
        length, header = int.from_bytes(data[at : at + 4], "big") or len(data) - at, 8
        if length == 1:
            length, header = int.from_bytes(data[at + 8 : at + 16], "big"), 16
        if not header <= length <= len(data) - at:
            break
        yield Part(data[at + 4 : at + 8].decode("latin-1"), data[at + header : at + length])
        at += length
    yield Part(TRAILER, data[at:])


def iso_properties(data: bytes) -> Iterator[Part]:
    """The item properties of a HEIF or AVIF file: depth, colour, kinds of auxiliary image."""
    for name, skip in (("meta", 4), ("iprp", 0), ("ipco", 0)):
        data = next((part.body[skip:] for part in iso_boxes(data) if part.name == name), b"")
    return iso_boxes(data)
