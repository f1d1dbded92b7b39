"""Find the runs of zeros or ones that a failing disk, or a copy that stopped early, leaves."""

from contextlib import suppress

from dedupd.index.comparison import Side
from dedupd.index.containers import walks
from dedupd.index.containers.coded_data import coded_data
from dedupd.index.containers.heif_items import items_of
from dedupd.index.containers.walks import END_MARKER
from dedupd.index.formats import Format
from dedupd.index.imaging.files import opened_side
from dedupd.index.imaging.jpeg_scans import Layout, huffman_tables
from dedupd.index.limits import Limits

SECTOR_BYTES = 512
_BLANK_RUN = bytes(4 * SECTOR_BYTES)
_BLANK_BLOCK, _ERASED_BLOCK = bytes(8 * SECTOR_BYTES), b"\xff" * 8 * SECTOR_BYTES


def may_have_blank_blocks(side: Side, *, limits: Limits) -> bool:
    """Without decoding. Silence and black can look the same, so this is no finding of damage."""
    with opened_side(side) as file:
        format, tail = side.fingerprint.format, b""
        limits.reserve(0 if format is Format.VIDEO else side.fingerprint.size)
        for chunk in coded_data(file, format).chunks():
            seam = tail + chunk[: len(_BLANK_BLOCK)]
            if any(run in chunk or run in seam for run in (_BLANK_BLOCK, _ERASED_BLOCK)):
                return True
            tail = chunk[-len(_BLANK_BLOCK) :]
    return False


def has_blank_frame_data(data: bytes, format: Format) -> bool:
    """HEVC never has three zeros in a row. The others may, but no encoder ends with so many."""
    if format is Format.WEBP:
        frames = (bytes(part.body) for part in walks.riff_chunks(data) if part.name == "VP8 ")
        return any(frame.endswith(bytes(_most_zeros_in(frame))) for frame in frames)
    with suppress(ValueError):
        for item in items_of(data) if format in (Format.HEIF, Format.AVIF) else ():
            if item.type == "hvc1" and _BLANK_BLOCK in item.content(data):
                return True
            if item.type == "av01" and item.content(data).endswith(_BLANK_BLOCK):
                return True
    return False


def _most_zeros_in(vp8: bytes) -> int:
    """A flat picture ends in one for each 10,000 pixels or so."""
    width, height = (int.from_bytes(vp8[at : at + 2], "little") & 0x3FFF for at in (6, 8))
    return len(_BLANK_BLOCK) + width * height // 1000


def has_blank_run(jpeg: Layout) -> bool:
    """Zeros decode as the commonest symbol. Only "end of block" repeats so, in a flat picture."""
    end = jpeg.end.start
    scan = next((part.start for part in jpeg.segments if part.name == walks.SCAN), end)
    if _BLANK_RUN not in jpeg.data[scan:end].removesuffix(END_MARKER).rstrip(b"\0"):
        return False
    # The first table for detail is that of the brightness.
    detail = (symbols for kind, _, symbols in huffman_tables(jpeg.segments) if kind >> 4)
    return any(next(detail, b"")[:1])


def has_blank_directory(tiff: bytes) -> bool:
    """Most programs write it last, so a copy that stopped early lacks it."""
    at = int.from_bytes(tiff[4:8], "little" if tiff[:2] == b"II" else "big")
    return b"*" in tiff[2:4] and tiff[at : at + 14] == bytes(14)
