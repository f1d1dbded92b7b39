"""Find where a file's coded data lies, apart from the tags that programs rewrite."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, takewhile
from typing import BinaryIO

from dedupd.index.containers import walks
from dedupd.index.containers.boxes import MOST_TOP_BOXES, ByteRange, read_at, size_of, top_boxes
from dedupd.index.containers.heif_items import items_of
from dedupd.index.containers.tiff_directories import Span, Tiff
from dedupd.index.containers.videos import HEAD_BYTES, container_of
from dedupd.index.containers.walks import END_MARKER
from dedupd.index.formats import Format

CHUNK_BYTES = 1 << 20
_CODED_BOXES = "mdat", "mpvd", "jxlc", "jxlp", "jbrd"
_PNG_TAGS = "tEXt", "zTXt", "iTXt", "eXIf", "tIME", "pHYs", "iCCP"
_WEBP_PICTURES = "VP8 ", "VP8L", "ALPH", "ANMF"
# This much after the end of a picture is a note of the camera's. More may be a clip.
_MOST_TRAILER_BYTES = 64 << 10
_GIF_TAGS = "FE", "FF"
# Where a layout is not known, this much of each end may be tags: a guess, on the generous side.
_MOST_LEADING_TAG_BYTES, _MOST_TRAILING_TAG_BYTES = 256 << 10, 64 << 10


class Pieces:
    """Some spans of a file, read as if they lay end to end."""

    def __init__(self, file: BinaryIO, spans: list[Span]) -> None:
        self._file, self.spans = file, spans
        self._offsets = [0, *accumulate(end - start for start, end in spans)]
        self.size = self._offsets[-1]

    def read(self, at: int, length: int) -> bytes:
        parts, stop = [], min(at + length, self.size)
        while at < stop:
            n = bisect_right(self._offsets, at) - 1
            count = min(stop, self._offsets[n + 1]) - at
            parts.append(read_at(self._file, self.spans[n][0] + at - self._offsets[n], count))
            at += count
        return b"".join(parts)

    def place_of(self, at: int) -> int:
        """Where that is in the file."""
        n = min(bisect_right(self._offsets, at), len(self.spans)) - 1
        return self.spans[n][0] + at - self._offsets[n]

    def up_to(self, end: int) -> "Pieces":
        spans = zip(self.spans, self._offsets, strict=False)
        kept = [(a, min(b, a + end - offset)) for (a, b), offset in spans if offset < end]
        return Pieces(self._file, kept)

    def chunks(self) -> Iterator[bytes]:
        return (self.read(at, CHUNK_BYTES) for at in range(0, self.size, CHUNK_BYTES))


def whole_file(file: BinaryIO) -> Pieces:
    return Pieces(file, [(0, size_of(file))])


def coded_data(file: BinaryIO, format: Format) -> Pieces:
    """It reads all of a still into memory, and only a few headers of any other file."""
    size, head = size_of(file), read_at(file, 0, HEAD_BYTES)
    if format in (Format.VIDEO, Format.UNKNOWN):
        has_no_tags = (container := container_of(head)) and not container.has_tags
        spans = _in_boxes(file) or ([(0, size)] if has_no_tags else _middle(size))
    else:
        spans = _of_still(file, read_at(file, 0, size), format)
    return Pieces(file, _without(_without(spans, size), size))


def _in_boxes(file: BinaryIO) -> list[Span]:
    boxes = top_boxes(ByteRange.of(file))
    coded = [(box.start, box.end) for box in boxes if box.name in _CODED_BOXES]
    has_more = len(boxes) == MOST_TOP_BOXES or (boxes and boxes[-1].name == "moof")
    return [*coded, (boxes[-1].end, size_of(file))] if has_more else coded


def _middle(size: int) -> list[Span]:
    leading = min(size // 8, _MOST_LEADING_TAG_BYTES)
    return [(leading, size - min(size // 32, _MOST_TRAILING_TAG_BYTES))]


def _of_still(file: BinaryIO, data: bytes, format: Format) -> list[Span]:
    size = len(data)
    match format:
        case Format.JPEG:
            segments = walks.jpeg_segments(data)
            header = list(takewhile(lambda part: part.name != walks.SCAN, segments))
            tags = (p for p in header if p.name == "FE" or p.name.startswith("E"))
            scan = header[-1].start + len(header[-1].body) if header else 0
            end = data.rfind(END_MARKER, max(scan, size - _MOST_TRAILER_BYTES))
            trailer = (end + len(END_MARKER) if end >= 0 else size, size)
            return _without([*spans_of(tags, before=4, after=0), trailer], size)
        case Format.PNG:
            *parts, last = walks.png_chunks(data)
            tags = (p for p in parts if p.name in _PNG_TAGS)
            return _without([*spans_of(tags, before=8, after=4), _trailer(last, size)], size)
        case Format.GIF:
            *parts, last = walks.gif_blocks(data)
            tags = (p for p in parts if p.name in _GIF_TAGS)
            return _without([*spans_of(tags, before=2, after=1), _trailer(last, size)], size)
        case Format.BMP:
            end = int.from_bytes(data[2:6], "little")  # some programs leave it at 0
            return [(0, end if max(size // 2, size - _MOST_TRAILER_BYTES) < end else size)]
        case Format.WEBP:
            pictures = (p for p in walks.riff_chunks(data) if p.name in _WEBP_PICTURES)
            return spans_of(pictures, before=0, after=0)
        case Format.HEIF | Format.AVIF:
            return _without([*_without(_in_boxes(file), size), *_tag_items(data)], size)
        case Format.TIFF | Format.RAW:
            return _in_boxes(file) or _strips(data) or _middle(size)
    return _in_boxes(file) or [(0, size)]


def _trailer(last: walks.Part, size: int) -> Span:
    is_trailer = last.name == walks.TRAILER and len(last.body) <= _MOST_TRAILER_BYTES
    return last.start if is_trailer else size, size


def spans_of(parts: Iterable[walks.Part], before: int, after: int) -> list[Span]:
    """With the bytes that frame each body."""
    return [(part.start - before, part.start + len(part.body) + after) for part in parts]


def _tag_items(data: bytes) -> list[Span]:
    with suppress(ValueError):
        tags = (item for item in items_of(data) if item.type in ("Exif", "mime"))
        return [span for item in tags for span in item.spans]
    return []


def _strips(data: bytes) -> list[Span]:
    """Nothing if they are only a small part of the file, as the preview of some RAW files is."""
    spans: list[Span] = []
    with suppress(ValueError, OverflowError):
        for directory in Tiff.of(data).pictures():
            spans += directory.pieces()
    return spans if 2 * sum(end - start for start, end in spans) >= len(data) else []


def _without(spans: list[Span], size: int) -> list[Span]:
    """The rest of a file, in order. Applied twice, it sorts, joins and clips the spans."""
    gaps, at = [], 0
    for start, end in sorted([*spans, (size, size)]):
        if at < min(start, size):
            gaps.append((at, min(start, size)))
        at = max(at, start, end)
    return gaps
