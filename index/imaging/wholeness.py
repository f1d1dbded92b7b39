"""Tell a file that is cut short from one that only ends in an unusual way."""

import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

import simplejpeg

from dedupd.index.formats import Format
from dedupd.index.imaging import containers
from dedupd.index.imaging.containers import UNCLOSED, Part
from dedupd.index.imaging.heif_items import items_of
from dedupd.index.imaging.tiff_directories import Tiff, further_pictures

# Stray bytes before a marker are a camera's padding if few, and lost sync if many.
MAX_STRAY_BYTES = 1024
START_MARKER, END_MARKER = b"\xff\xd8", b"\xff\xd9"
# libjpeg's words for lost data. Its other warnings are quirks of sound camera files.
_LOST_DATA = ("premature end", "bad huffman", "bad arithmetic", "instead of rst", "progression")


def tells_of_loss(warning: str) -> bool:
    """Whether a warning of libjpeg's means that part of the picture is gone."""
    return _stray_bytes(warning) > MAX_STRAY_BYTES or any(w in warning.lower() for w in _LOST_DATA)


def _stray_bytes(warning: str) -> int:
    return int(found[1]) if (found := re.search(r"(\d+) extraneous", warning)) else 0


def warning_about(jpeg: bytes) -> str:
    """What libjpeg has to say as it reads all the coded data; empty if nothing."""
    try:
        simplejpeg.decode_jpeg(jpeg, "GRAY", min_width=1, min_height=1, strict=True)
    except ValueError as error:
        return str(error)
    return ""


def with_end_marker(data: bytes) -> bytes | None:
    """The plain JPEG, if `data` has every block, and then a trailer instead of an end marker."""
    if (last := _last(containers.jpeg_segments(data))).name != UNCLOSED:
        return None
    warning = warning_about(closed := data[: last.start] + END_MARKER)
    if tells_of_loss(warning):
        return None
    if last.body.endswith(containers.SAMSUNG_END):
        return closed
    # libjpeg gives its first warning only, so another could hide a loss. Zeros decode as blocks.
    has_trailer = _stray_bytes(warning) if warning else last.body
    return closed if has_trailer and not containers.is_padding(data[-32:]) else None


def is_cut_short(data: bytes, format: Format) -> bool:
    """Whether the container promises bytes that are not there, though a picture may decode."""
    if format is Format.JPEG:
        return _jpeg_is_cut_short(data)
    if format in (Format.HEIF, Format.AVIF):
        return _is_unclosed(containers.iso_boxes(data)) or _lacks_an_item(data)
    if data[4:8] in (b"ftyp", b"JXL "):  # also Canon's CR3, MP4 and QuickTime
        return _is_unclosed(containers.iso_boxes(data))
    if format in (Format.TIFF, Format.RAW):
        return _lacks_a_piece(data, format)
    walks = {
        Format.PNG: containers.png_chunks,
        Format.GIF: containers.gif_blocks,
        Format.WEBP: containers.riff_chunks,
    }
    return format in walks and _is_unclosed(walks[format](data))


def _last(parts: Iterable[Part]) -> Part:
    return deque(parts, maxlen=1)[0]


def _is_unclosed(parts: Iterable[Part]) -> bool:
    return _last(parts).name == UNCLOSED


def _jpeg_is_cut_short(data: bytes) -> bool:
    """In a gain map or clip that follows the picture; libjpeg tells of the picture itself."""
    if data.endswith(END_MARKER):
        return False
    for name, body, start in containers.jpeg_segments(data):
        if name == "E2" and body.startswith(b"MPF\0"):
            with suppress(ValueError):
                for _, (at, end) in further_pictures(body[4:], start + 4):
                    is_short = end > len(data) and data.startswith(START_MARKER, at)
                    if is_short and _is_unclosed(containers.jpeg_segments(data[at:])):
                        return True
        elif name == containers.TRAILER and (clip := body.find(b"ftyp")) >= 4:
            return _is_unclosed(containers.iso_boxes(body[clip - 4 :]))
    return False


def _lacks_an_item(data: bytes) -> bool:
    with suppress(ValueError):  # the decoder judges a `meta` box that does not parse
        for item in items_of(data):
            for start, end in item.spans:
                # A download that was given its full size at the start ends in zeros.
                is_blank = item.type in ("hvc1", "av01") and data[start : start + 8] == bytes(8)
                if end > len(data) or is_blank:
                    return True
    return False


def _lacks_a_piece(data: bytes, format: Format) -> bool:
    if data.startswith(b"FUJIFILMCCD-RAW"):  # its header places the sensor's data
        return sum(int.from_bytes(data[at : at + 4], "big") for at in (100, 104)) > len(data)
    try:
        for directory in Tiff.of(data).pictures():
            if any(end > max(start, len(data)) for start, end in directory.pieces()):
                return True
    except (ValueError, OverflowError):
        return format is Format.TIFF  # many RAW formats are only something like a TIFF
    return False
