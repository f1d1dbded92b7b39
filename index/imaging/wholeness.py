"""Tell a file that is cut short from one that only ends in an unusual way."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from dedupd.index.formats import Format
from dedupd.index.imaging import containers, jpeg_losses
from dedupd.index.imaging.containers import UNCLOSED, Part
from dedupd.index.imaging.heif_items import items_of
from dedupd.index.imaging.jpeg_scans import END_MARKER, START_MARKER, Layout
from dedupd.index.imaging.tiff_directories import Tiff, further_pictures
from dedupd.index.limits import Limits


def with_end_marker(data: bytes, limits: Limits) -> bytes | None:
    """The plain JPEG, if `data` has every block, and then a trailer instead of an end marker."""
    jpeg = Layout(data)
    if jpeg.end.name != UNCLOSED or not jpeg.scans:
        return None
    if containers.is_padding(data[-32:]):  # zeros decode as blocks
        return None
    has_trailer = jpeg.end.body or jpeg_losses.ends_in_stray_bytes(jpeg, limits)
    if not has_trailer or jpeg_losses.condition(jpeg, limits) is jpeg_losses.Condition.LOST:
        return None
    return data[: jpeg.end.start] + END_MARKER


def is_cut_short(data: bytes, format: Format, trusts_lengths: bool = True) -> bool:
    """Whether the container promises bytes that are not there, though a picture may decode.

    Unless it `trusts_lengths`, a piece of a TIFF is missing only if its start is.
    """
    if format is Format.JPEG:
        return _jpeg_is_cut_short(data)
    if format in (Format.HEIF, Format.AVIF):
        return _is_unclosed(containers.iso_boxes(data)) or _lacks_an_item(data)
    if data[4:8] in (b"ftyp", b"JXL "):  # also Canon's CR3, MP4 and QuickTime
        return _is_unclosed(containers.iso_boxes(data))
    if format in (Format.TIFF, Format.RAW):
        return _lacks_a_piece(data, format, trusts_lengths)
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
    """In a gain map or clip that follows the picture; `jpeg_losses` is for the picture."""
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
