"""Take off a packet the wrapping that differs from one container to another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from av.packet import Packet
from av.stream import Stream

START_CODE = b"\0\0\1"
_WRAPPING_BYTES = 3  # a delimiter has no more, and nor has filler before its padding


@dataclass(frozen=True, slots=True)
class _Units:
    """The kinds of NAL unit in H.264 or HEVC."""

    shift: int  # a unit's kind is in its first byte
    mask: int
    slices: range
    parameters: tuple[int, ...]
    wrapping: tuple[int, ...]  # delimiters and filler
    length_at: int  # where the codec's header says how wide the length of a unit is


_UNITS = {
    "h264": _Units(0, 31, range(1, 6), (7, 8, 13), (9, 10, 11, 12), length_at=4),
    "hevc": _Units(1, 63, range(32), (32, 33, 34), (35, 36, 37, 38), length_at=21),
}


@dataclass(slots=True)
class PacketParts:
    """What a packet, or a codec's header, is made of."""

    coded: list[bytes] = field(default_factory=list)  # the picture or the sound itself
    parameters: list[bytes] = field(default_factory=list)  # how to decode it
    notes: list[bytes] = field(default_factory=list)  # captions, HDR levels, a camera's dates


class Splitter:
    def __init__(self, stream: Stream) -> None:
        context = stream.codec_context
        self.codec = context.codec.canonical_name if context else ""
        self._header = (context.extradata if context else None) or b""
        self._units = _UNITS.get(self.codec)
        self._width = 0  # of the length before each unit, or 0 where start codes part them
        if self._units and self._header[:1] == b"\1" and len(self._header) > self._units.length_at:
            self._width = (self._header[self._units.length_at] & 3) + 1

    def header(self) -> PacketParts:
        if not self._units:
            return PacketParts(parameters=[self._header] if self._header else [])
        if not self._width:
            return self._sorted(iter(self._header.split(START_CODE)), self._units)
        return self._sorted(self._header_units(), self._units)

    def split(self, packet: "Packet[Any]") -> PacketParts:
        data = bytes(packet)
        if self._units:
            units = _by_length(data, self._width) if self._width else data.split(START_CODE)
            with suppress(ValueError):  # a decoder refuses such a packet, so none of it is a note
                return self._sorted(iter(units), self._units)
        if self.codec == "aac" and not self._header and len(data) > 9 and data[0] == 0xFF:
            data = data[7 if data[1] & 1 else 9 :]  # its ADTS header
        return PacketParts([data] if data else [])

    @staticmethod
    def _sorted(units: Iterator[bytes], kinds: _Units) -> PacketParts:
        pieces = PacketParts()
        for unit in filter(None, (unit.rstrip(b"\0") for unit in units)):
            kind = unit[0] >> kinds.shift & kinds.mask
            if kind in kinds.slices:
                pieces.coded.append(unit)
            elif kind in kinds.parameters:
                pieces.parameters.append(unit)
            elif kind not in kinds.wrapping or len(unit.rstrip(b"\xff\x80")) > _WRAPPING_BYTES:
                pieces.notes.append(unit)
        return pieces

    def _header_units(self) -> Iterator[bytes]:
        """An `avcC` or `hvcC` record has lists of units, each after a count."""
        header, is_hevc = self._header, self.codec == "hevc"
        at, lists = (23, int.from_bytes(header[22:23])) if is_hevc else (5, 2)
        for number in range(lists):
            if is_hevc:
                count, at = int.from_bytes(header[at + 1 : at + 3]), at + 3
            else:
                count, at = int.from_bytes(header[at : at + 1]) & (255 if number else 31), at + 1
            for _ in range(min(count, len(header))):
                end = at + 2 + int.from_bytes(header[at : at + 2])
                yield header[at + 2 : end]
                at = end


def _by_length(data: bytes, width: int) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        end = at + width + int.from_bytes(data[at : at + width])
        if end > len(data) and data[at:].strip(b"\0"):
            raise ValueError("a unit that runs past its packet")
        yield data[at + width : end]
        at = end
