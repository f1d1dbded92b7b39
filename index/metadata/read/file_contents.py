"""Read all that a picture file holds beside its pixels, whatever its container."""

import struct
from collections.abc import Callable

from dedupd.index.containers import walks
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source
from dedupd.index.metadata.model import harmless
from dedupd.index.metadata.model.contents import APPENDED, COMMENT, Contents
from dedupd.index.metadata.read import (
    box_contents,
    colour_signals,
    exif,
    jpeg_contents,
    photoshop,
    png_contents,
)

_ENDS = (walks.TRAILER, walks.UNCLOSED)
_GIF_CONTROL, _GIF_COMMENT, _GIF_APPLICATION = "F9", "FE", "FF"
_GIF_XMP_END = b"\x01\xff\xfe"  # the start of the 257 bytes by which a GIF reader skips XMP


def contents_of(source: Source) -> Contents:
    contents = read(source.stored, source.stored_format)
    if source.format is not source.stored_format:
        with contents.or_unreadable(source.data):
            jpeg_contents.read(source.data, contents)
    return contents


def read(data: bytes, format: Format) -> Contents:
    contents = Contents()
    with contents.or_unreadable(data):
        _READERS[format](data, contents)
    return contents


def _read_webp(data: bytes, contents: Contents) -> None:
    for name, body, _ in walks.riff_chunks(data):
        contents.has_profile |= name == "ICCP"
        if name == "EXIF":
            exif.read(body, contents)
        elif name in ("XMP ", "XMP\0"):
            contents.add_xmp(body)
        elif name not in harmless.RIFF_CHUNKS:
            contents.add_bytes(APPENDED if name in _ENDS else f"{name} data", body)


def _read_gif(data: bytes, contents: Contents) -> None:
    for name, body, _ in walks.gif_blocks(data):
        if name in _ENDS:
            contents.add_bytes(APPENDED, body)
        elif name == _GIF_COMMENT:
            contents.add_text(COMMENT, walks.gif_payload(body))
        elif name == _GIF_APPLICATION and body.startswith(walks.GIF_XMP):
            contents.add_xmp(body.removeprefix(walks.GIF_XMP).partition(_GIF_XMP_END)[0])
        elif name not in (_GIF_CONTROL, walks.GIF_PICTURE):
            _read_gif_extension(walks.gif_payload(body), contents)


def _read_gif_extension(payload: bytes, contents: Contents) -> None:
    application, block = payload[:11], payload[11:]
    if application == b"ICCRGBG1012":
        colour_signals.read_unapplied_profile(block, contents)
    elif application == b"MGK8BIM0000":
        photoshop.read_resources(block, contents)
    elif application == b"MGKIPTC0000":
        photoshop.read_iptc(block, contents)
    elif not harmless.GIF_APPLICATIONS.fullmatch(payload):
        contents.add_bytes("a GIF extension", payload)


def _read_bmp(data: bytes, contents: Contents) -> None:
    start, header = struct.unpack_from("<II", data, 10)
    if header == 12:
        width, height, bits = struct.unpack_from("<HH2xH", data, 18)
        packing = size = colours = 0
    else:
        width, height, bits, packing, size, colours = struct.unpack_from("<ii2xHII8xI", data, 18)
    if packing in (0, 3, 6):  # not compressed
        size = (abs(width) * bits + 31) // 32 * 4 * abs(height)
    palette = (colours or (1 << bits if bits <= 8 else 0)) * (3 if header == 12 else 4)
    masks = 16 if packing in (3, 6) else 0
    covered = [(0, 14 + header + masks + palette), (start, start + size)]
    if header >= 124 and data[70:74] == b"DEBM":
        at, length = struct.unpack_from("<II", data, 126)
        covered.append((14 + at, 14 + at + length))
        colour_signals.read_unapplied_profile(data[14 + at : 14 + at + length], contents)
    contents.add_bytes(APPENDED, walks.uncovered(data, covered))
    if header >= 108 and data[70:74] == bytes(4):
        colour_signals.read_bmp_end_points(data[74:122], contents)


_READERS: dict[Format, Callable[[bytes, Contents], None]] = {
    Format.JPEG: jpeg_contents.read,
    Format.PNG: png_contents.read,
    Format.WEBP: _read_webp,
    Format.GIF: _read_gif,
    Format.BMP: _read_bmp,
    Format.TIFF: lambda data, contents: exif.read(data, contents, counted_from=0),
    Format.HEIF: box_contents.read_heif,
    Format.AVIF: box_contents.read_heif,
    Format.JXL: box_contents.read_jxl,
    Format.RAW: exif.read,  # most are TIFFs; any other is unreadable
}
