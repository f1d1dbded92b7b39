"""Account for every box of an MP4, MOV or 3GP file."""

import re
import struct
from dataclasses import dataclass

from dedupd.index.metadata.model.contents import APPENDED, decoded
from dedupd.index.video.containers import quicktime_tags, tags
from dedupd.index.video.containers.boxes import LOOSE_BYTES, boxes
from dedupd.index.video.containers.header import (
    MATRIX,
    PRIMARIES,
    RANGE,
    TRANSFER,
    Edit,
    Header,
    Stretch,
)


def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


# For each box that only holds others, those of them that say no more than where the packets are
# and how to decode them. The file itself has no name.
_HARMLESS_IN = {
    "": _words("ftyp styp sidx ssix mfra pdin"),
    "moov": _words("iods"),
    "mvex": _words("mehd trex trep"),
    "moof": _words("mfhd"),
    "traf": _words("tfhd tfdt trun sdtp sbgp sgpd"),
    "trak": _words("tapt"),
    "tref": _words("tmcd chap cdsc cdep"),
    "edts": _words(""),
    "mdia": _words(""),
    "minf": _words("vmhd smhd nmhd sthd gmhd"),
    "dinf": _words(""),
    "stbl": _words("stts ctts cslg stss stps sdtp stsc stsz stz2 stco co64 sgpd sbgp"),
}
_DECODER_SETTINGS = _words(
    "avcC hvcC av1C vpcC d263 esds glbl btrt pasp wave damr dac3 dec3 dOps dfLa alac pcmC srat"
)
_PROGRESSIVE = b"\1\0"
_MONO_OR_STEREO = re.compile(rb"\0{5}(\x64\0\x01|\x65\0\x02|\x01\0{5}[\x03\x04])\0*")
_STOCK_FILLER = re.compile(rb"IsoMedia File Produced with GPAC [\w .+~-]{1,80}\0*")
_PICTURE_ENTRY_BYTES = 78
_SOUND_ENTRY_BYTES = {0: 28, 1: 44, 2: 64}  # by its version
_FULL_RATE, _FULL_VOLUME = 1 << 16, 1 << 8
_SAME_MOMENT_SECONDS = 2
_MOST_DEPTH = 8


def read(whole: Stretch, header: Header) -> None:
    _Reader(header).read_inside(whole, depth=0)


@dataclass(slots=True)
class _Track:
    id: int = 0
    kind: bytes = b""
    ticks: int = 1  # a second
    edit_list: bytes = b""
    matrix: bytes = b""
    is_played: bool = True
    volume: int = _FULL_VOLUME


class _Reader:
    def __init__(self, header: Header) -> None:
        self._header, self._contents = header, header.contents
        self._ticks, self._created, self._track = 1, 0, _Track()
        self._readers = {
            "mdat": header.media.append,
            "mvhd": self._read_movie_header,
            "tkhd": self._read_track_header,
            "mdhd": self._read_media_header,
            "hdlr": self._read_handler,
            "elst": self._keep_edit_list,
            "dref": self._read_references,
            "stsd": self._read_descriptions,
        }

    def read_inside(self, parent: Stretch, depth: int) -> None:
        for box in boxes(parent):
            try:
                if box.name not in _HARMLESS_IN[parent.name]:
                    self._read_box(box, depth)
            except (ValueError, LookupError, ArithmeticError, struct.error):
                self._header.add_unknown(box)

    def _read_box(self, box: Stretch, depth: int) -> None:
        if box.name in _HARMLESS_IN and depth < _MOST_DEPTH:
            self._track = _Track() if box.name == "trak" else self._track
            self.read_inside(box, depth + 1)
            if box.name == "trak":
                self._finish_track()
        elif box.name in self._readers:
            self._readers[box.name](box)
        elif box.name == LOOSE_BYTES:
            self._header.add_unknown(box, APPENDED)
        elif box.name != "free" or not _STOCK_FILLER.fullmatch(box.head(256)):
            quicktime_tags.read(box, self._header)

    def _read_movie_header(self, box: Stretch) -> None:
        self._created, rest = _created_and_rest(box)
        self._ticks = int.from_bytes(rest[:4])
        if self._created:
            tags.add_tag(self._contents, "creation_time", tags.utc_time(1904, self._created))
        rate, volume, *chosen = struct.unpack(">IH46x6I4x", rest[-80:])
        if rate not in (0, _FULL_RATE) or volume not in (0, _FULL_VOLUME):
            self._contents.add_value("its speed or volume", f"{rate / _FULL_RATE}, {volume}")
        if any(chosen):
            times = (f"{ticks / self._ticks:g} s" for ticks in chosen)
            self._contents.add_value("a chosen poster frame or selection", ", ".join(times))

    def _read_track_header(self, box: Stretch) -> None:
        created, rest = _created_and_rest(box)
        self._add_track_date(created)
        self._track.id, self._track.is_played = int.from_bytes(rest[:4]), bool(box.head(4)[3] & 1)
        self._track.volume, self._track.matrix = int.from_bytes(rest[-48:-46]), rest[-44:]

    def _read_media_header(self, box: Stretch) -> None:
        created, rest = _created_and_rest(box)
        self._add_track_date(created)
        self._track.ticks, code = int.from_bytes(rest[:4]), int.from_bytes(rest[-4:-2])
        if 0x400 <= code < 0x7FFF:
            self._header.add_language("".join(chr(0x60 + (code >> n & 31)) for n in (10, 5, 0)))
        elif 0 < code < 0x400:
            self._header.add_language(f"number {code} of the Macintosh")

    def _add_track_date(self, created: int) -> None:
        if created and abs(created - self._created) > _SAME_MOMENT_SECONDS:
            self._contents.add_value("a track's date", tags.utc_time(1904, created))

    def _read_handler(self, box: Stretch) -> None:
        body = box.body()
        self._track.kind = self._track.kind or body[8:12]
        name = body[24:].rstrip(b"\0")
        has_length = bool(name) and (name[0] < 32 or name[0] == len(name) - 1)
        tags.add_tag(self._contents, "handler_name", decoded(name[1:] if has_length else name))

    def _keep_edit_list(self, box: Stretch) -> None:
        self._track.edit_list = box.body()

    def _read_references(self, box: Stretch) -> None:
        if not all(int.from_bytes(entry.head(4)) & 1 for entry in boxes(box.after(8))):
            self._header.add_unknown(box, "a reference to another file")

    def _read_descriptions(self, box: Stretch) -> None:
        for entry in boxes(box.after(8)):
            if entry.name != "tmcd":
                described = entry.name.encode() + entry.body() + self._track.matrix
                self._header.describe(self._track.id, described)
            if self._track.kind == b"vide":
                self._read_settings(entry.after(_PICTURE_ENTRY_BYTES))
            elif self._track.kind == b"soun":
                self._read_settings(entry.after(_SOUND_ENTRY_BYTES[entry.head(10)[9]]))

    def _read_settings(self, entry: Stretch) -> None:
        for box in boxes(entry):
            head = box.head(64)
            if box.name == "colr" and head.startswith((b"nclx", b"nclc")):
                points = struct.unpack_from(">3H", head, 4)
                self._header.colour |= zip((PRIMARIES, TRANSFER, MATRIX), points, strict=True)
                if head[10:11] >= b"\x80":
                    self._header.colour[RANGE] = 2
            elif not (
                box.name in _DECODER_SETTINGS
                or (box.name == "fiel" and head == _PROGRESSIVE)
                or (box.name == "chan" and _MONO_OR_STEREO.fullmatch(head))
            ):
                self._header.add_unknown(box)

    def _finish_track(self) -> None:
        track = self._track
        if track.kind in (b"vide", b"soun") and not track.is_played:
            self._contents.add_value("a track that is switched off", decoded(track.kind))
        if track.kind == b"soun" and track.volume != _FULL_VOLUME:
            self._contents.add_value("a track's volume", f"{track.volume / _FULL_VOLUME:.0%}")
        if not track.edit_list:
            return
        layout = ">QqI" if track.edit_list[0] else ">IiI"
        cuts = tuple(
            (length / self._ticks, start / track.ticks, rate / _FULL_RATE)
            for length, start, rate in struct.iter_unpack(layout, track.edit_list[8:])
        )
        self._header.edits[track.id] = _edit_of(cuts)


def _edit_of(cuts: tuple[tuple[float, float, float], ...]) -> Edit:
    """Each cut is a length, a start in the track (below 0 for a pause), and a speed."""
    delay, shown = (cuts[0][0], cuts[1:]) if cuts and cuts[0][1] < 0 else (0.0, cuts)
    if len(shown) != 1 or shown[0][1] < 0 or shown[0][2] != 1:
        return Edit(cuts=cuts)
    length, skipped, _ = shown[0]
    return Edit(delay, skipped, length) if length else Edit(delay, skipped)


def _created_and_rest(box: Stretch) -> tuple[int, bytes]:
    """A header's time of creation, and what follows the time of its last change."""
    body = box.body()
    width = 8 if body[0] else 4
    return int.from_bytes(body[4 : 4 + width]), body[4 + 2 * width :]
