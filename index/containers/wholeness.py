"""Tell a file that is cut short from one that only ends in an unusual way."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from dedupd.index.containers import walks
from dedupd.index.containers.boxes import MOST_TOP_BOXES, ByteRange, top_boxes
from dedupd.index.containers.heif_items import items_of
from dedupd.index.containers.tiff_directories import Tiff, further_pictures
from dedupd.index.containers.videos import HEAD_BYTES, QUICKTIME, container_of
from dedupd.index.containers.walks import END_MARKER, START_MARKER, UNCLOSED, Part
from dedupd.index.formats import Format


def is_cut_short(data: bytes, format: Format, trusts_lengths: bool = True) -> bool:
    """Whether the container promises bytes that are not there, though a picture may decode.

    Unless it `trusts_lengths`, a piece of a TIFF is missing only if its start is.
    """
    if format is Format.JPEG:
        return _jpeg_is_cut_short(data)
    if format in (Format.HEIF, Format.AVIF):
        return _is_unclosed(walks.iso_boxes(data)) or _lacks_an_item(data)
    if data[4:8] in (b"ftyp", b"JXL "):  # also Canon's CR3, MP4 and QuickTime
        return _is_unclosed(walks.iso_boxes(data))
    if format in (Format.TIFF, Format.RAW):
        return _lacks_a_piece(data, format, trusts_lengths)
    by_format = {
        Format.PNG: walks.png_chunks,
        Format.GIF: walks.gif_blocks,
        Format.WEBP: walks.riff_chunks,
    }
    return format in by_format and _is_unclosed(by_format[format](data))


def bitmap_is_cut_short(data: bytes) -> bool:
    """Some programs overstate a BMP's size by that of its header."""
    return int.from_bytes(data[2:6], "little") > len(data) + int.from_bytes(data[10:14], "little")


def video_is_cut_short(file: BinaryIO) -> bool:
    whole = ByteRange.of(file)
    # A first box of over 16 MB is not taken for the start of a video, but has its length too.
    container = container_of(whole.head(HEAD_BYTES)) or QUICKTIME
    return container.promised_size(whole) > whole.size


def video_lacks_its_index(file: BinaryIO) -> bool:
    """As when a recording was never finished."""
    names = [box.name for box in top_boxes(ByteRange.of(file))]
    may_have_index = len(names) == MOST_TOP_BOXES or {*names} & {"moov", "moof", "meta"}
    return "mdat" in names and not may_have_index


def _last(parts: Iterable[Part]) -> Part:
    return deque(parts, maxlen=1)[0]


def _is_unclosed(parts: Iterable[Part]) -> bool:
    return _last(parts).name == UNCLOSED


def _jpeg_is_cut_short(data: bytes) -> bool:
    """In a gain map or clip that follows the picture; `jpeg_losses` is for the picture."""
    if data.endswith(END_MARKER):
        return False
    for name, body, start in walks.jpeg_segments(data):
        if name == "E2" and body.startswith(b"MPF\0"):
            with suppress(ValueError):
                for _, (at, end) in further_pictures(body[4:], start + 4):
                    is_short = end > len(data) and data.startswith(START_MARKER, at)
                    if is_short and _is_unclosed(walks.jpeg_segments(data[at:])):
                        return True
        elif name == walks.TRAILER and (clip := body.find(b"ftyp")) >= 4:
            return _is_unclosed(walks.iso_boxes(body[clip - 4 :]))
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


def _lacks_a_piece(data: bytes, format: Format, trusts_lengths: bool) -> bool:
    if data.startswith(b"FUJIFILMCCD-RAW"):  # its header places the sensor's data
        return sum(int.from_bytes(data[at : at + 4], "big") for at in (100, 104)) > len(data)
    try:
        for directory in Tiff.of(data).pictures():
            starts = [start for start, end in directory.pieces() if end > max(start, len(data))]
            if starts and (trusts_lengths or max(starts) >= len(data)):
                return True
    except (ValueError, OverflowError):
        return format is Format.TIFF  # many RAW formats are only something like a TIFF
    return False
