"""How a JPEG is laid out: its frame, its scans and their restart markers. Nothing is decoded."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dedupd.index.containers import walks
from dedupd.index.containers.walks import SCAN, Part

_FRAMES = {f"C{n:X}" for n in range(16)} - {"C4", "C8", "CC"}
_DCT_FRAMES, _PROGRESSIVE, _ARITHMETIC = ("C0", "C1", "C2", "C9", "CA"), ("C2", "CA"), ("C9", "CA")
_RESTART_INTERVAL, _FIRST_RESTART = "DD", 0xD0
# All but the segments of JFIF and Adobe, which say what the channels mean.
_TAGS = {*(f"E{n:X}" for n in range(1, 14)), "EF", "FE", walks.STRAY}
_BYTES_AT_ONCE = 1 << 18
_MOST_SCANS = 100  # encoders write about ten, and each one costs a pass over the picture


class Channel(NamedTuple):
    """Its name, how many of its blocks a unit has across and down, and its quantisation table."""

    name: int
    across: int
    down: int
    table: int


@dataclass(frozen=True, slots=True)
class Frame:
    """What a JPEG's header says of its picture."""

    kind: str = ""
    bits: int = 0
    height: int = 0
    width: int = 0
    channels: tuple[Channel, ...] = ()

    @property
    def is_progressive(self) -> bool:
        return self.kind in _PROGRESSIVE

    @property
    def is_arithmetic(self) -> bool:
        return self.kind in _ARITHMETIC

    @property
    def is_supported(self) -> bool:
        """Whether it is of a kind that libjpeg is known to read. A height of 0 is stated later."""
        if self.kind not in _DCT_FRAMES or self.bits != 8 or len(self.channels) not in (1, 3, 4):
            return False
        across, down = self.sampling
        is_even = all(
            each.across and each.down and not (across % each.across or down % each.down)
            for each in self.channels
        )
        return is_even and self.width * self.height > 0

    @property
    def sampling(self) -> tuple[int, int]:
        return max(c.across for c in self.channels), max(c.down for c in self.channels)

    def unit(self, names: bytes) -> tuple[int, int]:
        """The size in pixels of what a scan of these channels codes at a time."""
        across, down = self.sampling
        for channel in self.channels:
            if bytes([channel.name]) == names:
                return 8 * across // channel.across, 8 * down // channel.down
        return 8 * across, 8 * down


def frame_of(segments: Iterable[Part]) -> Frame:
    """An empty one if there is none."""
    for name, body, _ in segments:
        if name in _FRAMES and len(body) >= 6:
            listed = zip(body[6::3], body[7::3], body[8::3], strict=False)
            channels = tuple(Channel(id, *divmod(both, 16), table) for id, both, table in listed)
            bits, height, width = struct.unpack_from(">BHH", body)
            return Frame(name, bits, height, width, channels)
    return Frame()


def is_plain_and_within(data: bytes, longest_side: int) -> bool:
    """Whether it is no larger than that, and has no Exif, XMP or IPTC."""
    segments = list(walks.jpeg_segments(data))
    frame, has_tags = frame_of(segments), any(part.name in ("E1", "ED") for part in segments)
    return 0 < max(frame.width, frame.height) <= longest_side and not has_tags


def huffman_tables(segments: Iterable[Part]) -> Iterator[tuple[int, bytes, bytes]]:
    """Each one's class and number, how many codes it has of each length, and their symbols."""
    for body in (part.body for part in segments if part.name == "C4"):
        at = 0
        while (start := at + 17) < len(body):
            counts = body[at + 1 : start]
            yield body[at], counts, body[start : (at := start + sum(counts))]


@dataclass(frozen=True, slots=True)
class Scan:
    """One pass over the picture. Restart markers divide its coded data into runs."""

    header: bytes
    setup: bytes  # the segments that a decoder needs since the scan before, and its own
    data: memoryview
    start: int  # of `data`, in the file
    units_a_run: int
    restarts: Sequence[int]  # the places of the markers in `data`
    lacks_restarts: bool

    @property
    def channels(self) -> bytes:
        return self.header[1:-3:2]

    @property
    def is_detail(self) -> bool:
        """Whether it leaves out each block's mean, as a progressive JPEG's later scans do."""
        return any(self.header[-3:-2])

    @property
    def run_lengths(self) -> NDArray[np.intp]:
        return np.asarray(np.diff([-2, *self.restarts, len(self.data)]) - 2)

    @property
    def whole(self) -> bytes:
        return self.setup + self.data

    def runs(self) -> Iterator[bytes]:
        """Without the FF bytes that may stand before any marker."""
        for start, end in pairwise((-2, *self.restarts, len(self.data))):
            yield bytes(self.data[start + 2 : end]).rstrip(b"\xff")

    def edited(self, edit: Callable[[bytes], bytes]) -> bytes:
        """Like `whole`, with each run as `edit` gives it."""
        runs = zip(self.runs(), (*self.restarts, len(self.data)), strict=True)
        return self.setup + b"".join(edit(run) + self.data[end : end + 2] for run, end in runs)


def _markers(data: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of the restart markers, and of all others. A pattern takes twice as long."""
    values, found = np.frombuffer(data, np.uint8), [np.zeros(0, np.intp)]
    for at in range(0, len(data), _BYTES_AT_ONCE):
        part = values[at : at + _BYTES_AT_ONCE + 1]
        places = (part[:-1] == 0xFF).nonzero()[0]
        kinds = part[1:][places]
        found.append(places[(kinds != 0) & (kinds != 0xFF)] + at)
    places = np.concatenate(found)
    is_restart = values[places + 1] & 0xF8 == _FIRST_RESTART
    return places[is_restart], places[~is_restart]


class Layout:
    """The first picture in a JPEG file. Only one with a supported frame has scans."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._restarts, self._others = _markers(data)
        *self.segments, self.end = walks.jpeg_segments(data, self._next_marker)
        self.frame = frame_of(self.segments)

    def _next_marker(self, at: int) -> int:
        return int(next(iter(self._others[self._others.searchsorted(at) :]), len(self.data)))

    @cached_property
    def scans(self) -> list[Scan]:
        names = [part.name for part in self.segments]
        has_one_frame = sum(name in _FRAMES for name in names) == 1
        if not (has_one_frame and self.frame.is_supported) or names.count(SCAN) > _MOST_SCANS:
            return []
        scans, setup, interval = list[Scan](), list[bytes](), 0
        for (name, body, start), following in pairwise((*self.segments, self.end)):
            if name not in _TAGS:
                setup.append(self.data[start - 4 : start + len(body)])
            if name == _RESTART_INTERVAL:
                interval = int.from_bytes(body[:2])
            elif name == SCAN:
                framing = {walks.TRAILER: 2, walks.UNCLOSED: 0}.get(following.name, 4)
                span = start + len(body), following.start - framing
                scans.append(self._scan(body, b"".join(setup), span, interval))
                setup = []
        return scans

    def _scan(self, header: bytes, setup: bytes, span: tuple[int, int], interval: int) -> Scan:
        across, down = self.frame.unit(header[1:-3:2])
        units = -(-self.frame.width // across) * -(-self.frame.height // down)
        needed = (units - 1) // (interval or units)
        data = memoryview(self.data)[slice(*span)]
        places = self._restarts[slice(*self._restarts.searchsorted(span))] - span[0]
        if len(places) > needed:  # some cameras close the last run with one too
            data, places = data[: places[needed]], places[:needed]
        lacks = len(places) < needed
        if needed and not lacks:
            numbers = np.frombuffer(data, np.uint8)[places + 1] - _FIRST_RESTART
            lacks = bool((numbers != np.arange(needed) % 8).any())
        return Scan(header, setup, data, span[0], interval or units, places.tolist(), lacks)

    @property
    def is_one_pass(self) -> bool:
        return len(self.scans) == 1 and not self.frame.is_progressive

    @cached_property
    def _bits_to_come(self) -> dict[tuple[int, int], int] | None:
        """For each channel and coefficient that has begun. None if a scan is out of its order."""
        left: dict[tuple[int, int], int] = {}
        for scan in self.scans:
            first, last, bits = scan.header[-3:].rjust(3, b"\0")
            if not self.frame.is_progressive:  # cameras write anything there
                first, last, bits = 0, 63, 0
            for channel in scan.channels[:4]:
                band = [(channel, k) for k in range(first, min(last, 63) + 1)]
                if any(left.get(each, 0) != bits >> 4 for each in band):
                    return None
                left.update(dict.fromkeys(band, bits & 0x0F))
        return left

    @property
    def unfinished(self) -> float:
        """The share of a progressive JPEG's coefficients that no scan brings to their last bit."""
        if not (self.frame.is_progressive and self.scans):
            return 0.0
        finished = sum(not bits for bits in (self._bits_to_come or {}).values())
        return max(0.0, 1 - finished / (64 * len(self.frame.channels)))

    @property
    def lacks_a_part(self) -> bool:
        """A progressive JPEG may stop after any scan, if it then ends as a JPEG does."""
        if not self.scans:
            return False
        if any(scan.lacks_restarts for scan in self.scans):
            return True
        if self.is_one_pass:
            return len(self.scans[0].channels) < len(self.frame.channels)
        left = self._bits_to_come or {}
        if any((channel.name, 0) not in left for channel in self.frame.channels):
            return True
        is_closed = self.end.name == walks.TRAILER and self.segments[-1].name == SCAN
        return bool(self.unfinished) and not is_closed
