"""Look for damage in one file. A file that a decoder merely does not support has none."""

import re
import warnings
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from typing import BinaryIO

from PIL import ImageSequence

from dedupd.index.comparison import Side
from dedupd.index.containers import walks, wholeness
from dedupd.index.containers.boxes import read_at
from dedupd.index.containers.coded_data import coded_data, whole_file
from dedupd.index.containers.heif_items import items_of
from dedupd.index.containers.walks import END_MARKER
from dedupd.index.damage import video_faults
from dedupd.index.damage.blanks import (
    SECTOR_BYTES,
    has_blank_directory,
    has_blank_frame_data,
    has_blank_run,
)
from dedupd.index.damage.health import Fault
from dedupd.index.errors import NeedsRoomError, UnreadableError, raise_if_internal
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.files import opened_side
from dedupd.index.imaging.jpeg_losses import (
    Condition,
    condition,
    ends_in_stray_bytes,
    with_end_marker,
)
from dedupd.index.imaging.jpeg_scans import Layout
from dedupd.index.limits import MAX_STILL_BYTES, Limits

_UNSUPPORTED = re.compile(r"unsupported|not supported|unknown|not compiled|could not det", re.I)
# libheif also refuses some whole files for the way that their boxes are arranged.
_HEIF_DATA_ERROR = re.compile(r"decoder plugin generated an error|unexpected end", re.I)
_COMMON_TIFF_CODECS = "raw", "tiff_lzw", "tiff_adobe_deflate", "tiff_deflate", "packbits", "jpeg"
_PNG_PICTURE_CHUNKS = "IHDR", "PLTE", "IDAT", "fdAT"
_SMALLEST_DECODE = 8
_ENDINGS = {
    Format.PNG: b"\0\0\0\0IEND\xaeB`\x82",
    Format.GIF: b";",
}
_MPEG_PACK = b"\x01\xba"  # after two zeros


@dataclass(frozen=True, slots=True)
class Finding:
    """What a full decode showed.

    Whole files also draw complaints from decoders, so one counts only against a twin without any.
    """

    fault: Fault = Fault.NONE
    has_complaint: bool = False
    is_harmless: bool = False  # all that it lacks is the mark of its end


_WHOLE, _ODD = Finding(), Finding(has_complaint=True)
_ERRORS, _BAD_HEADER = Finding(Fault.DECODER_ERROR, True), Finding(Fault.BAD_HEADER, True)


def plain_fault(file: BinaryIO, format: Format) -> Fault:
    """What shows without decoding. Zeros and ones are what failing disks and cards leave."""
    start = read_at(file, 0, SECTOR_BYTES)
    if not start or (start.strip(b"\0") and start.strip(b"\xff")):
        return _of_container(file) if format is Format.VIDEO else Fault.NONE
    rest = next(filter(None, (chunk.lstrip(start[:1]) for chunk in whole_file(file).chunks())), b"")
    if rest.startswith(_MPEG_PACK):  # a video from a disc may begin with padding
        return Fault.NONE
    return Fault.START_LOST if rest else Fault.ZEROS


def _of_container(video: BinaryIO) -> Fault:
    if wholeness.video_is_cut_short(video):
        return Fault.CUT_SHORT
    return Fault.NO_INDEX if wholeness.video_lacks_its_index(video) else Fault.NONE


def decode_in_full(side: Side, limits: Limits) -> Finding:
    """A file that is past the limits is checked only as far as it can be without decoding."""
    format, size = side.fingerprint.format, side.fingerprint.size
    with opened_side(side) as file, suppress(UnreadableError):
        if fault := plain_fault(file, format):
            return Finding(fault, True)
        if format is Format.VIDEO:
            return _ERRORS if video_faults.has_broken_frames(side, limits) else _WHOLE
        if format is not Format.UNKNOWN and size <= MAX_STILL_BYTES:
            limits.reserve(size)
            with warnings.catch_warnings(action="ignore"):
                found = _of_still(data := read_at(file, 0, size), format, limits)
                if found.fault is Fault.CUT_SHORT and _lacks_only_its_end(data, format, limits):
                    return replace(found, is_harmless=True)
                return found
    return _ODD


def _of_still(data: bytes, format: Format, limits: Limits) -> Finding:
    if format is Format.RAW:
        return _of_raw(data, limits)
    is_short_bitmap = format is Format.BMP and wholeness.bitmap_is_cut_short(data)
    if is_short_bitmap or wholeness.is_cut_short(data, format):
        return Finding(Fault.CUT_SHORT, True)
    if format is Format.JPEG:
        return _of_jpeg(data, limits)
    if format is Format.PNG:
        return _of_png(data)
    if has_blank_frame_data(data, format):
        return Finding(Fault.BLANK_BLOCKS, True)
    found = _of_frames(data, format, limits)
    return _of_tiles(data) if format is Format.HEIF and found is _WHOLE else found


def _lacks_only_its_end(data: bytes, format: Format, limits: Limits) -> bool:
    """Some cameras and programs never write one."""
    if format is Format.JPEG:
        jpeg = Layout(data)
        if not jpeg.scans or condition(jpeg, limits) is Condition.LOST:
            return False
        is_whole = not _of_still(data + END_MARKER, format, limits).fault
        return is_whole and not ends_in_stray_bytes(jpeg, limits)
    if not (ending := _ENDINGS.get(format)) or _of_still(data + ending, format, limits) != _WHOLE:
        return False
    return format is not Format.PNG or _of_frames(data + ending, format, limits) == _WHOLE


def _of_jpeg(data: bytes, limits: Limits) -> Finding:
    jpeg = Layout(plain := b"".join(coded_data(BytesIO(data), Format.JPEG).chunks()))
    frame, is_open = jpeg.frame, jpeg.end.name == walks.UNCLOSED
    limits.admit_size(frame.width, frame.height)
    if frame.kind and not frame.is_supported:
        return _ODD
    if not (frame.is_progressive or frame.is_arithmetic) and has_blank_run(jpeg):
        return Finding(Fault.BLANK_BLOCKS, True)
    if is_open and not jpeg.end.body and not with_end_marker(plain, limits):
        return Finding(Fault.CUT_SHORT, True)
    if (found := condition(jpeg, limits)) is Condition.LOST:
        return _ERRORS
    is_odd = found is Condition.ODD or any(part.name == walks.STRAY for part in jpeg.segments)
    return _of_odd_jpeg(data, limits) if is_odd else _WHOLE


def _of_odd_jpeg(data: bytes, limits: Limits) -> Finding:
    """A decoder did not like it. That is damage if no picture comes out either."""
    try:
        Source(data, Format.JPEG, limits).load(_SMALLEST_DECODE)
    except (UnreadableError, NeedsRoomError, MemoryError):
        raise
    except Exception as error:
        raise_if_internal(error)
        return _BAD_HEADER
    return _ODD


def _of_png(data: bytes) -> Finding:
    """Its own checksums say more than a decoder would. Some programs get those of tags wrong."""
    found, view = _WHOLE, memoryview(data)
    for name, _, start in list(walks.png_chunks(data))[:-1]:
        end = start + int.from_bytes(data[start - 8 : start - 4], "big")
        if zlib.crc32(view[start - 4 : end]) != int.from_bytes(data[end : end + 4], "big"):
            if name in _PNG_PICTURE_CHUNKS:
                return _ERRORS
            found = _ODD
    return found


def _of_tiles(data: bytes) -> Finding:
    """If no tile of a size passes, FFmpeg may just not support the way that they are coded."""
    results: dict[bytes, set[bool]] = defaultdict(set)
    with suppress(ValueError):
        for item in (each for each in items_of(data) if each.type == "hvc1"):
            setup = walks.first(item.properties, "hvcC")
            results[setup].add(video_faults.is_broken_frame("hevc", item.content(data), setup))
    if {True, False} in results.values():
        return _ERRORS
    return _ODD if {True} in results.values() else _WHOLE


def _of_raw(data: bytes, limits: Limits) -> Finding:
    """LibRaw reports the same errors for a camera that is too new for it as for broken data."""
    from dedupd.index.imaging import sensors

    error = sensors.error_in(data, limits)
    if sensors.is_cut_short(data, error):
        return Finding(Fault.CUT_SHORT, True)
    return _ODD if error else _WHOLE


def _of_frames(data: bytes, format: Format, limits: Limits) -> Finding:
    source = None
    try:
        source = Source(data, format, limits)
        if source.is_raw:
            return _of_raw(data, limits)
        if source.is_jpeg:  # inside a JPEG XL
            return _of_jpeg(source.data, limits)
        for frame in ImageSequence.Iterator(source.header):
            limits.admit_size(*frame.size)
            limits.reserve(source.peak_bytes())
            frame.load()
    except (UnreadableError, NeedsRoomError, MemoryError):
        raise
    except Exception as error:  # decoders raise almost anything
        raise_if_internal(error)
        if format is Format.TIFF and not source and has_blank_directory(data):
            return _BAD_HEADER
        return _ERRORS if _is_data_error(str(error), format, source) else _ODD
    return _WHOLE


def _is_data_error(message: str, format: Format, source: Source | None) -> bool:
    if format is Format.HEIF:
        return bool(_HEIF_DATA_ERROR.search(message))
    if _UNSUPPORTED.search(message):
        return False
    if not source:  # for these two, opening is decoding, and every valid file opens
        return format in (Format.WEBP, Format.JXL)
    return format is not Format.TIFF or source.header.info.get("compression") in _COMMON_TIFF_CODECS
