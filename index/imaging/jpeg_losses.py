"""Find out whether part of a JPEG's picture is gone.

libjpeg fills what is lost with grey, and Pillow does not pass its warnings on. So it is asked in
other ways whether a run of coded data ends before its last block, or goes on long after it.
FFmpeg is stricter, but also refuses some whole files, so its complaint alone is never a loss.
"""

import hashlib
import io
import zlib
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.containers.walks import (
    END_MARKER,
    START_MARKER,
    TRAILER,
    UNCLOSED,
    is_padding,
    jpeg_segments,
)
from dedupd.index.imaging.jpeg_scans import Layout, Scan, huffman_tables
from dedupd.index.limits import Limits

# Stray bytes before a marker are a camera's padding if few, and lost sync if many.
MAX_STRAY_BYTES = 1024
_FEW_BYTES = 4
# Eight bytes of ones, which no code consists of. libjpeg reads that far ahead.
_ONES = b"\xff\0" * 8
_NOISE = hashlib.sha512().digest().replace(b"\xff", b"")
_BLANK_SECTOR = bytes(512)
_GREY = 128
_MOST_PIXELS_UNSHRUNK = 50_000_000
_STRIP_ROWS = 256
# Code with fewer different bytes may stand for a flat area, whose loss would not show.
_LEAST_VARIETY = 16
_SMALLEST = 8  # the most that a JPEG shrinks as it is decoded


class Condition(Enum):
    """What reading all of a JPEG's coded data showed."""

    WHOLE = auto()
    ODD = auto()  # a decoder objects or has bytes left, and no loss shows
    LOST = auto()


def decoded(file: io.BytesIO, shrink: int, at_once: int) -> Image.Image:
    """libjpeg is given `at_once` bytes at a time. In arithmetic code it cannot wait for more."""
    image = Image.open(file, formats=["JPEG"])
    image.draft(None, (max(1, image.width // shrink), max(1, image.height // shrink)))
    image.decodermaxblock = at_once
    image.load()
    return image


def reduced(jpeg: Layout, shrink: int, limits: Limits) -> tuple[Image.Image | None, bool]:
    """Its pixels, if they came about, and whether it has a loss. Few files need `condition`."""
    if not jpeg.scans or jpeg.lacks_a_part:
        return None, jpeg.lacks_a_part
    limits.reserve(_peak_bytes(jpeg, shrink))
    if jpeg.is_one_pass:
        image, has_stray_bytes = _without_end_marker(jpeg, shrink, MAX_STRAY_BYTES)
        is_doubtful = not image or has_stray_bytes or _has_a_doubtful_run(jpeg, image, shrink)
    else:
        is_doubtful = bool(jpeg.unfinished) or not _ffmpeg_accepts(map(_fenced, jpeg.scans))
        is_doubtful = is_doubtful or any(
            _has_a_blank(jpeg, scan) and _goes_on(jpeg, number, True, limits)
            for number, scan in enumerate(jpeg.scans)
        )
        image = None if is_doubtful or shrink < _SMALLEST else _without_detail(jpeg)
    return image, is_doubtful and condition(jpeg, limits) is Condition.LOST


def condition(jpeg: Layout, limits: Limits) -> Condition:
    if not jpeg.scans or jpeg.lacks_a_part:
        return Condition.LOST if jpeg.lacks_a_part else Condition.ODD
    limits.reserve(_peak_bytes(jpeg))
    is_accepted = _ffmpeg_accepts(map(_fenced, jpeg.scans))
    # FFmpeg misses the lack of a last few bits, which is likely only if the end marker is gone too.
    is_sure = is_accepted and jpeg.end.name == TRAILER
    try:
        if not jpeg.is_one_pass:
            _without_detail(jpeg)  # to hear whether libjpeg takes its tables
        if not is_sure and _has_undefined_blocks(jpeg, limits):
            return Condition.LOST
        stray = _stray_bytes(jpeg, is_accepted, limits)
    except OSError:  # libjpeg refuses its tables, which says nothing of its coded data
        return Condition.ODD
    if stray >= MAX_STRAY_BYTES:
        return Condition.LOST
    return Condition.WHOLE if is_accepted and not stray else Condition.ODD


def ends_in_stray_bytes(jpeg: Layout, limits: Limits) -> bool:
    """Whether its picture is complete a few bytes before its coded data ends."""
    limits.reserve(_peak_bytes(jpeg))
    if jpeg.is_one_pass:
        return _without_end_marker(jpeg, _SMALLEST, _FEW_BYTES)[1]
    *earlier, last = jpeg.scans
    shorter = last.setup + bytes(last.data[:-_FEW_BYTES]).rstrip(b"\xff")
    if _ffmpeg_accepts(map(_fenced, jpeg.scans)):
        return _ffmpeg_accepts([*map(_fenced, earlier), shorter, _ONES])
    before = [scan.whole for scan in earlier]
    try:
        return _look_alike(jpeg, [*before, last.whole], [*before, shorter, _NOISE], limits)
    except OSError:
        return False


def _peak_bytes(jpeg: Layout, shrink: int = _SMALLEST) -> float:
    runs = sum(len(scan.restarts) + 1 for scan in jpeg.scans)
    across, down = jpeg.frame.sampling
    samples = sum(c.across * c.down for c in jpeg.frame.channels) / (across * down)
    held = 0 if jpeg.is_one_pass else 2 * samples
    pixels = jpeg.frame.width * jpeg.frame.height
    return 4 * (len(jpeg.data) + runs * len(_NOISE)) + pixels * (held + 4 / shrink**2)


def _without_end_marker(jpeg: Layout, shrink: int, spare: int) -> tuple[Image.Image | None, bool]:
    """With no marker to stop at, libjpeg asks for as many bytes as its blocks take.

    Gives the pixels unless it asks for too many, and whether it left the last `spare` unread.
    """
    [scan] = jpeg.scans
    fill = len(end := bytes(scan.data[-MAX_STRAY_BYTES:])) - len(end.rstrip(b"\xff"))
    data = scan.data[: len(scan.data) - fill]
    file = io.BytesIO(b"".join((START_MARKER, scan.setup, data, _ONES)))
    needed = len(START_MARKER + scan.setup) + max(0, len(data) - spare)
    try:
        image = decoded(file, shrink, needed)
    except OSError:
        return None, False
    return image, file.tell() <= needed


def _without_detail(jpeg: Layout) -> Image.Image:
    """At the smallest size only each block's mean shows, unless its channel is subsampled."""
    sharp = {bytes([c.name]) for c in jpeg.frame.channels if c[1:3] == jpeg.frame.sampling}
    data = _joined(
        scan.edited(lambda _: b"") if scan.is_detail and scan.channels in sharp else scan.whole
        for scan in jpeg.scans
    )
    return decoded(io.BytesIO(data), _SMALLEST, len(data))


def _has_a_doubtful_run(jpeg: Layout, image: Image.Image, shrink: int) -> bool:
    [scan] = jpeg.scans
    if not scan.restarts:
        return False
    lengths = np.pad(scan.run_lengths, 1, "reflect")
    stands_out = lengths[1:-1] > np.maximum(lengths[:-2], lengths[2:]) + MAX_STRAY_BYTES
    is_doubtful = stands_out[1:-1].any() or _ends_in_grey(jpeg, image, shrink).any()
    return bool(is_doubtful) or _has_a_blank(jpeg, scan)


def _has_a_blank(jpeg: Layout, scan: Scan) -> bool:
    return jpeg.data.find(_BLANK_SECTOR, scan.start, scan.start + len(scan.data)) >= 0


def _ends_in_grey(jpeg: Layout, image: Image.Image, shrink: int) -> NDArray[np.bool_]:
    """For each run before a restart marker, whether its last unit looks as a lost one does."""
    [scan] = jpeg.scans
    across, down = jpeg.frame.unit(scan.channels)
    units = np.arange(1, len(scan.restarts) + 1) * scan.units_a_run - 1
    rows, columns = np.divmod(units, -(-jpeg.frame.width // across))
    ys = ((rows * down + down // 2) // shrink).clip(max=image.height - 1)
    xs = ((columns * across + across // 2) // shrink).clip(max=image.width - 1)
    middles = np.atleast_3d(np.asarray(image))[ys, xs]
    if image.mode == "CMYK":  # its levels are inverted, once or twice
        middles = middles + (middles == _GREY - 1)
    return np.asarray((middles == _GREY).all(axis=1))


def _stray_bytes(jpeg: Layout, is_accepted: bool, limits: Limits) -> int:
    """So many, at least, stand before some marker. Raises OSError if libjpeg refuses the file."""
    if not jpeg.is_one_pass:
        has_many = any(_goes_on(jpeg, n, is_accepted, limits) for n in range(len(jpeg.scans)))
        return MAX_STRAY_BYTES * has_many
    [scan] = jpeg.scans
    image, has_few = _without_end_marker(jpeg, _SMALLEST, _FEW_BYTES)
    if has_few and _without_end_marker(jpeg, _SMALLEST, MAX_STRAY_BYTES)[1]:
        return MAX_STRAY_BYTES
    is_long = scan.run_lengths[:-1] > MAX_STRAY_BYTES
    if (is_long.any() or not image) and not jpeg.frame.is_arithmetic:
        data = _joined([scan.edited(_shortened)])
        image = decoded(io.BytesIO(data), _SMALLEST, len(data))
        if (is_long & ~_ends_in_grey(jpeg, image, _SMALLEST)).any():
            return MAX_STRAY_BYTES
    return _FEW_BYTES * has_few


def _goes_on(jpeg: Layout, number: int, is_accepted: bool, limits: Limits) -> bool:
    """Whether one of several scans gives the same picture without the end of its longest run."""
    *earlier, scan = jpeg.scans[: number + 1]
    longest = max(scan.runs(), key=len)
    if len(longest) <= MAX_STRAY_BYTES:
        return False

    def shortened(ending: bytes) -> bytes:
        return scan.edited(lambda run: _shortened(run) + ending if run == longest else run)

    if is_accepted:
        return _ffmpeg_accepts([*map(_fenced, earlier), shortened(_ONES)])
    if len(set(longest[-MAX_STRAY_BYTES:])) < _LEAST_VARIETY:
        return False
    before = [each.whole for each in earlier]
    return _look_alike(jpeg, [*before, scan.whole], [*before, shortened(_NOISE)], limits)


def _shortened(run: bytes) -> bytes:
    return run[:-MAX_STRAY_BYTES].rstrip(b"\xff")


def _has_undefined_blocks(jpeg: Layout, limits: Limits) -> bool:
    """Bytes added to each run, and codes added to each table, change no whole picture."""
    if jpeg.frame.is_arithmetic:  # it leaves out its last zeros, so only a marker shows its end
        return jpeg.end.name != TRAILER
    filled = [replace(scan, setup=_with_more_codes(scan.setup)) for scan in jpeg.scans]

    def changes_with(added: bytes) -> bool:
        longer = (scan.edited(lambda run: run + added) for scan in filled)
        return not _look_alike(jpeg, (scan.whole for scan in jpeg.scans), longer, limits)

    # If only a few bits are missing, one guess at them may happen to show nothing.
    return changes_with(_NOISE) or changes_with(b"\x55" * len(_NOISE))


def _with_more_codes(setup: bytes) -> bytes:
    """A Huffman table leaves the codes that begin with many ones unused. Here they have a value."""
    *segments, header, _ = jpeg_segments(_joined([setup]))
    tables = b""
    for kind, counts, symbols in huffman_tables(segments):
        longest = len(counts.rstrip(b"\0"))
        added = b"\1" * min(len(counts) - longest, max(0, 256 - len(symbols)))
        table = bytes([kind]) + (counts[:longest] + added).ljust(16, b"\0") + symbols + added
        tables += b"\xff\xc4" + (2 + len(table)).to_bytes(2) + table
    at = header.start - 4 - len(START_MARKER)
    return setup[:at] + tables + setup[at:]


def _look_alike(jpeg: Layout, a: Iterable[bytes], b: Iterable[bytes], limits: Limits) -> bool:
    shrink = 1 if jpeg.frame.width * jpeg.frame.height <= _MOST_PIXELS_UNSHRUNK else 2
    limits.reserve(_peak_bytes(jpeg, shrink))
    return _digest(_joined(a), shrink) == _digest(_joined(b), shrink)


def _digest(data: bytes, shrink: int) -> int:
    image, digest = decoded(io.BytesIO(data), shrink, len(data)), 0
    for top in range(0, image.height, _STRIP_ROWS):
        digest = zlib.crc32(image.crop((0, top, image.width, top + _STRIP_ROWS)).tobytes(), digest)
    return digest


def _joined(scans: Iterable[bytes]) -> bytes:
    return b"".join((START_MARKER, *scans, END_MARKER))


def _fenced(scan: Scan) -> bytes:
    """So that to read past the end of a run is an error."""
    return scan.edited(lambda run: run + _ONES)


def _ffmpeg_accepts(scans: Iterable[bytes]) -> bool:
    import av

    decoder = av.CodecContext.create("mjpeg", "r")
    decoder.thread_count, decoder.options = 1, {"err_detect": "explode", "lowres": "3"}
    try:
        return bool(decoder.decode(av.Packet(_joined(scans))))
    except av.FFmpegError:
        return False


def with_end_marker(data: bytes, limits: Limits) -> bytes | None:
    """The plain JPEG, if `data` has every block, and then a trailer instead of an end marker."""
    jpeg = Layout(data)
    if jpeg.end.name != UNCLOSED or not jpeg.scans:
        return None
    if is_padding(data[-32:]):  # zeros decode as blocks
        return None
    has_trailer = jpeg.end.body or ends_in_stray_bytes(jpeg, limits)
    if not has_trailer or condition(jpeg, limits) is Condition.LOST:
        return None
    return data[: jpeg.end.start] + END_MARKER
