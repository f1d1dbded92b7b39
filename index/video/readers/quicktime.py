"""Account for every box of an MP4, MOV or 3GP file."""

import re
import struct
from dataclasses import dataclass, replace

from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange, boxes
from dedupd.index.metadata.model.contents import APPENDED, decoded
from dedupd.index.metadata.model.moments import from_quicktime
from dedupd.index.video.movie import Movie
from dedupd.index.video.readers import quicktime_tags, tags
from dedupd.index.video.readers.header import (
    MATRIX,
    PRIMARIES,
    RANGE,
    TRANSFER,
    ContainerHeader,
    Edit,
)


def _words(names: str) -> frozenset[str]:
    return frozenset(names.split())


# For each box that only holds others, those of them that say no more than where the packets are
# and how to decode them. The file itself has no name.
_HARMLESS_IN = {
    "": _words("ftyp styp sidx ssix mfra pdin"),
    "moov": _words(""),
    "mvex": _words("mehd trex"),
    "moof": _words("mfhd"),
    "traf": _words("tfhd tfdt trun sdtp"),
    "trak": _words(""),
    "tref": _words("tmcd chap cdsc cdep"),
    "edts": _words(""),
    "mdia": _words(""),
    "minf": _words(""),
    "gmhd": _words("text tmcd"),  # where and in which font a player would draw it
    "dinf": _words(""),
    "stbl": _words("stts ctts cslg stss stps sdtp stsc stsz stz2 stco co64"),
}
_DECODER_SETTINGS = _words(
    "avcC hvcC av1C vpcC d263 esds glbl btrt pasp damr dac3 dec3 dOps alac pcmC srat frma mp4a enda"
)
_OPAQUE = rb"\0[\0\x40].{6}"  # how it is drawn, and a colour that then has no use
_FOR_SEEKING = rb".{4}(roll|prol|sync|rap |tscl|tele|tsas|stsa).*"
# These can hold a setting or a text, and are harmless only with what programs write unasked.
_STOCK_BODIES = {
    "free": rb"IsoMedia File Produced with GPAC \d[\w.+~-]{1,80} ?\0*",
    "iods": rb"\0{4}\x10\x80{0,3}.\0\x4f.{5}(\x0e\x80{0,3}\x04.{4})*",
    "trep": rb".{8}",
    "tapt": rb"\0{3}\x14clef(.{12})\0{3}\x14prof\1\0{3}\x14enof.{12}",  # nothing is cropped
    "vmhd": rb".{4}" + _OPAQUE,
    "gmin": rb".{4}" + _OPAQUE + rb"\0{4}",
    "sgpd": _FOR_SEEKING,
    "sbgp": _FOR_SEEKING,
    "fiel": rb"\x01\0",  # not interlaced
    "chan": rb"\0{5}(\x64\0\x01|\x65\0\x02|\x01\0{5}[\x03\x04])\0*",  # mono or stereo
    "dfLa": rb".{42}",  # without tags
}
_TIMECODE_ENTRY_BYTES = 26
_PICTURE_ENTRY_BYTES = 78
_SOUND_ENTRY_BYTES = {0: 28, 1: 44, 2: 64}  # by its version
_FULL_RATE, _FULL_VOLUME = 1 << 16, 1 << 8
_FAINT = 0.25  # of the full volume. GoPro writes 0.39, and a remux makes that 1.
_SAME_MOMENT_SECONDS = 2
_MOST_DEPTH = 8


def read(movie: Movie, header: ContainerHeader) -> None:
    _BoxReader(header).read_inside(movie.whole, depth=0)


@dataclass(slots=True)
class _Track:
    id: int = 0
    kind: bytes = b""
    ticks: int = 1  # a second
    edit_list: bytes = b""
    matrix: bytes = b""
    size: tuple[int, ...] = ()  # of its coded picture
    is_played: bool = True
    volume: int = _FULL_VOLUME


class _BoxReader:
    def __init__(self, header: ContainerHeader) -> None:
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

    def read_inside(self, parent: ByteRange, depth: int) -> None:
        for box in boxes(parent):
            try:
                if box.name not in _HARMLESS_IN[parent.name]:
                    self._read_box(box, depth)
            except (ValueError, LookupError, ArithmeticError, struct.error):
                self._header.add_unknown(box)

    def _read_box(self, box: ByteRange, depth: int) -> None:
        if box.name in _HARMLESS_IN and depth < _MOST_DEPTH:
            self._track = _Track() if box.name == "trak" else self._track
            self.read_inside(box, depth + 1)
            if box.name == "trak":
                self._finish_track()
        elif box.name in self._readers:
            self._readers[box.name](box)
        elif box.name == LOOSE_BYTES:
            self._header.add_unknown(box, APPENDED)
        elif not _is_stock(box):
            quicktime_tags.read(box, self._header)

    def _read_movie_header(self, box: ByteRange) -> None:
        self._created, rest = _created_and_rest(box)
        self._ticks = int.from_bytes(rest[:4])
        if self._created:
            tags.add_tag(
                self._contents, "creation_time", tags.utc_time(from_quicktime(self._created))
            )
        rate, volume, *chosen = struct.unpack(">IH46x6I4x", rest[-80:])
        if rate not in (0, _FULL_RATE) or volume not in (0, _FULL_VOLUME):
            self._contents.add_value("its speed or volume", f"{rate / _FULL_RATE}, {volume}")
        if rate not in (0, _FULL_RATE) or 0 < volume < _FAINT * _FULL_VOLUME:
            self._header.playback.append(f"{rate / _FULL_RATE:g} times the speed, volume {volume}")
        if any(chosen):
            times = (f"{ticks / self._ticks:g} s" for ticks in chosen)
            self._contents.add_value("a chosen poster frame or selection", ", ".join(times))

    def _read_track_header(self, box: ByteRange) -> None:
        created, rest = _created_and_rest(box)
        self._add_track_date(created)
        self._track.id, self._track.is_played = int.from_bytes(rest[:4]), bool(box.head(4)[3] & 1)
        self._track.volume, self._track.matrix = int.from_bytes(rest[-48:-46]), rest[-44:]

    def _read_media_header(self, box: ByteRange) -> None:
        created, rest = _created_and_rest(box)
        self._add_track_date(created)
        self._track.ticks, code = int.from_bytes(rest[:4]), int.from_bytes(rest[-4:-2])
        if 0x400 <= code < 0x7FFF:
            self._header.add_language("".join(chr(0x60 + (code >> n & 31)) for n in (10, 5, 0)))
        elif 0 < code < 0x400:
            self._header.add_language(f"number {code} of the Macintosh")

    def _add_track_date(self, created: int) -> None:
        if created and abs(created - self._created) > _SAME_MOMENT_SECONDS:
            self._contents.add_value("a track's date", tags.utc_time(from_quicktime(created)))

    def _read_handler(self, box: ByteRange) -> None:
        self._track.kind = self._track.kind or box.head(12)[8:]
        quicktime_tags.read_handler(box, self._header)

    def _keep_edit_list(self, box: ByteRange) -> None:
        self._track.edit_list = box.body()

    def _read_references(self, box: ByteRange) -> None:
        if not all(entry.head(5) == b"\0\0\0\1" for entry in boxes(box.after(8))):
            self._header.add_unknown(box, "a reference to another file")

    def _read_descriptions(self, box: ByteRange) -> None:
        for entry in boxes(box.after(8)):
            if entry.name == "tmcd":
                self._header.add_unknown(entry.after(_TIMECODE_ENTRY_BYTES), "a reel's name")
            else:
                described = entry.name.encode() + entry.body() + self._track.matrix
                self._header.describe(self._track.id, described)
            if self._track.kind == b"vide":
                self._track.size = struct.unpack_from(">2H", entry.head(28), 24)
                name = entry.head(_PICTURE_ENTRY_BYTES)[42:74]  # of its encoder, after a length
                words = name[1:] if name[0] < 32 else name
                tags.add_tag(self._contents, "encoder", decoded(words))
                self._read_settings(entry.after(_PICTURE_ENTRY_BYTES))
            elif self._track.kind == b"soun":
                self._read_settings(entry.after(_SOUND_ENTRY_BYTES[entry.head(10)[9]]))

    def _read_settings(self, entry: ByteRange) -> None:
        for box in boxes(entry):
            head = box.head(64)
            if box.name == "colr" and head.startswith((b"nclx", b"nclc")):
                points = struct.unpack_from(">3H", head, 4)
                self._header.colour |= zip((PRIMARIES, TRANSFER, MATRIX), points, strict=True)
                if head[10:11] >= b"\x80":
                    self._header.colour[RANGE] = 2
            elif box.name == "clap":
                self._read_crop(box)
            elif box.name == "wave" and entry.name != "wave":
                self._read_settings(box)
            elif box.name not in _DECODER_SETTINGS and not _is_stock(box):
                self._header.add_unknown(box)

    def _read_crop(self, box: ByteRange) -> None:
        numbers = [over / under for over, under in struct.iter_unpack(">iI", box.body())]
        if numbers != [*self._track.size, 0, 0]:
            self._header.crop = "{:g} by {:g}, moved by {:g} and {:g}".format(*numbers)

    def _finish_track(self) -> None:
        track = self._track
        layout = ">QqI" if any(track.edit_list[:1]) else ">IiI"
        cuts = tuple(
            (length / self._ticks, start / track.ticks, rate / _FULL_RATE)
            for length, start, rate in struct.iter_unpack(layout, track.edit_list[8:])
        )
        volume = track.volume / _FULL_VOLUME if track.kind == b"soun" else 1.0
        self._header.edits[track.id] = replace(_edit_of(cuts), is_played=volume > 0)
        if volume != 1:
            self._contents.add_value("a track's volume", f"{volume:.0%}")
        if volume < _FAINT:
            self._header.playback.append(f"a track at {volume:.0%}")
        if track.kind in (b"vide", b"soun") and not track.is_played:
            self._header.switch_off(track.id)


def _is_stock(box: ByteRange) -> bool:
    pattern = _STOCK_BODIES.get(box.name)
    return bool(pattern and re.fullmatch(pattern, box.body(), re.DOTALL))


def _edit_of(cuts: tuple[tuple[float, float, float], ...]) -> Edit:
    """Each cut is a length, a start in the track (below 0 for a pause), and a speed."""
    delay, shown = (cuts[0][0], cuts[1:]) if cuts and cuts[0][1] < 0 else (0.0, cuts)
    if len(shown) != 1 or shown[0][1] < 0 or shown[0][2] != 1:
        return Edit(cuts=cuts)
    length, skipped, _ = shown[0]
    return Edit(delay, skipped, length) if length else Edit(delay, skipped)


def _created_and_rest(box: ByteRange) -> tuple[int, bytes]:
    """A header's time of creation, and what follows the time of its last change."""
    body = box.body()
    width = 8 if body[0] else 4
    return int.from_bytes(body[4 : 4 + width]), body[4 + 2 * width :]
