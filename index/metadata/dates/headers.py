"""Find the dates in a file's headers, even if the rest of it cannot be read. Imports no decoder.

The readers in `read` account for every byte of a picture. These only look for a few values, in a
bounded part of the file, so that they are quick on a video of any size.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import BinaryIO

from dedupd.index.containers import walks
from dedupd.index.containers.boxes import ByteRange, claimed_boxes
from dedupd.index.containers.tiff_directories import Tiff, TiffTag
from dedupd.index.containers.videos import ASF_FILE_PROPERTIES, transport_layout
from dedupd.index.metadata.dates.taken import DateSource, Position, Taken, by_clock, by_utc
from dedupd.index.metadata.model.moments import (
    Moment,
    from_matroska,
    from_quicktime,
    is_unset_in_a_video,
    time_at,
)

_HEAD_BYTES, _TAIL_BYTES = 256 << 10, 4 << 10
_MOST_BOXES, _MOST_METADATA_BYTES, _MOST_EXIF_BLOCKS = 1000, 4 << 20, 8
_WINDOWS_EPOCH = 11_644_473_600  # the seconds from the start of its clock to 1970

# EXIF in a JPEG or HEIC, a RAF's preview or a video's thumbnail; a CR3; an MRW; a PNG; a WebP.
_EXIF_START = re.compile(rb"(?:Exif\0\0|CMT[12]|\0TTW....|eXIf|EXIF....)(?=II\*\0|MM\0\*)", re.S)
_MAKE, _VIDEO_MAKES = 0x10F, re.compile(rb"quicktime\.make|\xa9mak|com\.android\.|FIRM|CAME|SMRD")
_XMP_MAKE_AND_DATE = (b"tiff:Make", b"exif:DateTimeOriginal")
_EXIF_POINTER, _MAKER_NOTE, _APPLE_CONTENT_ID = 0x8769, 0x927C, 0x11
# The tags of each date, of its fraction of a second and of its zone.
_EXIF_DATES = (
    (DateSource.CAMERA, (0x9003, 0x9291, 0x9011)),
    (DateSource.CAMERA, (0x9004, 0x9292, 0x9012)),
    (DateSource.SAVE, (0x0132, 0x9290, 0x9010)),
)
_WRITTEN_TIME = re.compile(
    rb"(\d{4})[-:/] ?(\d\d?)[-:/] ?(\d\d?)"
    rb"(?:/?[T ] ?(\d\d?):(\d\d)(?::(\d\d))?(?:\.(\d+))?(Z|[+-]\d\d:?\d\d)?)?"
)
# What comes before a video's own date: in XMP, in Sony's XML, and in QuickTime's user data.
_BEFORE_A_DATE = re.compile(
    rb"exif:DateTimeOriginal(?:>|=.)|<CreationDate value=.|\0(?:\xa9day|date).{0,16}?(?=\d{4}-)",
    re.S,
)
_COORDINATES = re.compile(rb"([+-]\d{1,2}\.\d+)([+-]\d{1,3}\.\d+)[-+/]")  # ISO 6709
_AVI_TIME = re.compile(rb"IDIT.{4}\w{3} (\w{3}) +(\d\d?) (\d\d:\d\d:\d\d) (\d{4})", re.S)
_MONTHS = b"jan feb mar apr may jun jul aug sep oct nov dec".split()
_AVCHD_DATE = re.compile(rb"\x9a\x66MDPM.(?:.{5})*?\x18.(.{3})\x19(.{4})", re.S)


@dataclass(slots=True)
class Header:
    """What a file's headers say of when and where it was taken."""

    clocks: list[Taken] = field(default_factory=list)  # in local time; of one source, best first
    utc: list[float] = field(default_factory=list)  # seconds since 1970
    position: Position | None = None
    length: float = 0.0  # a video's, in seconds
    content_id: bytes = b""  # Apple gives a Live Photo's still and clip the same one
    has_make: bool = False  # of a camera or a phone
    has_camera_in_xmp: bool = False  # both its make and its date, which only the full reader takes

    def dates(self, position: Position | None) -> Iterator[Taken]:
        yield from self.clocks
        for seconds in self.utc:
            if _utc_time(seconds):
                yield from by_utc(seconds, self.position or position)

    @property
    def cameras_dates(self) -> list[Taken]:
        return [taken for taken in self.clocks if taken.source is DateSource.CAMERA]

    @property
    def is_a_cameras(self) -> bool:
        return self.has_camera_in_xmp or (self.has_make and bool(self.clocks or self.utc))

    @property
    def roughly_taken(self) -> datetime | None:
        """To within a time zone, which saves looking that up."""
        if self.cameras_dates:
            return self.cameras_dates[0].time
        return _utc_time(self.utc[0]) if self.utc else None


def _utc_time(seconds: float) -> datetime | None:
    """None if there is no such time, or the clock was never set."""
    with suppress(ValueError, OverflowError, OSError):
        time = time_at(seconds).replace(tzinfo=None)
        return None if is_unset_in_a_video(time.isoformat()) else time
    return None


def header_of(file: BinaryIO, size: int) -> Header:
    """Of a video, a picture, or a video's THM, XML or MOI file."""
    header, head = Header(), file.read(_HEAD_BYTES)
    header.has_camera_in_xmp = all(each in head for each in _XMP_MAKE_AND_DATE)
    with suppress(ValueError, LookupError, OverflowError, struct.error):
        if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip"):
            _read_boxes(file, size, header)
            if head[8:12] in (b"heic", b"heix", b"mif1", b"avif"):
                read_exif(head, header)
        elif head[8:12] == b"AVI ":
            file.seek(max(0, size - _TAIL_BYTES))
            _read_avi(head.partition(b"movi")[0], file.read(_TAIL_BYTES), header)
        elif packets := transport_layout(head):
            _read_avchd(head, *packets, header)
        elif head.startswith(b"\x1aE\xdf\xa3"):
            if found := re.search(rb"\x44\x61\x88(.{8})", head[:4096], re.S):
                header.utc.append(from_matroska(int.from_bytes(found[1], signed=True)))
        elif head.startswith(b"0&\xb2u"):
            at = head.index(ASF_FILE_PROPERTIES) + 48
            header.utc.append(struct.unpack_from("<Q", head, at)[0] / 1e7 - _WINDOWS_EPOCH)
            header.utc[:] = [seconds for seconds in header.utc if seconds > 0]
        elif head.startswith(b"V6"):  # MOI
            *clock, milliseconds = struct.unpack_from(">H4BH", head, 6)
            _read_clock(b"%d-%d-%d %d:%02d:%02d" % (*clock, milliseconds // 1000), header)
        elif head[8:12] == b"WEBP":  # its EXIF comes last
            file.seek(max(0, size - _HEAD_BYTES))
            read_exif(file.read(_HEAD_BYTES), header)
        elif head.startswith(b"\x89PNG"):  # its XMP is left to the full reader
            read_exif(head, header)
            saved = struct.unpack_from(">H5B", head, head.index(b"\0\0\0\7tIME") + 8)
            _read_clock(b"%d-%d-%d %d:%02d:%02d" % saved, header, DateSource.SAVE)
        elif b"<NonRealTimeMeta" in head[:1024]:
            _read_marked_dates(head, header)
        else:
            read_exif(head, header)
    return header


def read_exif(data: bytes, header: Header) -> None:
    """`data` is a TIFF, as most RAW files are, or has EXIF somewhere in it."""
    for tags in map(_exif_tags, _exif_blocks(data)):
        header.has_make |= bool(text_of(tags.get(_MAKE)))
        for source, parts in _EXIF_DATES:
            date, fraction, zone = (text_of(tags.get(tag)) for tag in parts)
            _read_clock(
                date + (b"." + fraction if fraction.isdigit() else b"") + zone, header, source
            )
        if (note := tags.get(_MAKER_NOTE)) and bytes(note.raw[:9]) == b"Apple iOS":
            with suppress(ValueError):
                entries = Tiff(bytes(note.raw), ">").directory(14).entries
                ids = (bytes(each.raw) for each in entries if each.tag == _APPLE_CONTENT_ID)
                header.content_id = next(ids, b"").rstrip(b"\0")


def text_of(tag: TiffTag | None) -> bytes:
    return bytes(tag.raw[:64]).strip(b"\0 ") if tag else b""


def exif_tags_in(data: bytes) -> dict[int, TiffTag]:
    """`data` is a block of EXIF, or a RAW file."""
    data = data.removeprefix(b"Exif\0\0")
    blocks = [data] if data[:2] in (b"II", b"MM") else _exif_blocks(data[:_HEAD_BYTES])
    return {tag: entry for block in reversed(blocks) for tag, entry in _exif_tags(block).items()}


def _exif_blocks(data: bytes) -> list[bytes]:
    starts = [found.end() for found in islice(_EXIF_START.finditer(data), _MOST_EXIF_BLOCKS)]
    blocks = [data[start : start + _HEAD_BYTES] for start in starts]
    return [data, *blocks] if data[:2] in (b"II", b"MM") else blocks


def _exif_tags(block: bytes) -> dict[int, TiffTag]:
    """As many as can be read before a bad pointer."""
    tags: dict[int, TiffTag] = {}
    with suppress(ValueError):
        main = (tiff := Tiff.of(block)).directory(tiff.first)
        tags |= {entry.tag: entry for entry in main.entries}
        for at in main.numbers(_EXIF_POINTER)[:1]:
            tags |= {entry.tag: entry for entry in tiff.directory(int(at)).entries}
    return tags


def _read_clock(text: bytes, header: Header, source: DateSource = DateSource.CAMERA) -> None:
    """Reads the date with which `text` begins."""
    if not (found := _WRITTEN_TIME.match(text)):
        return
    year, month, day, hour, minute, second = (int(each or 0) for each in found.groups()[:6])
    clock = f"{year:04}-{month:02}-{day:02}"
    if found[4] and hour < 24 and max(minute, second) < 60:  # the day may be right all the same
        clock += f"T{hour:02}:{minute:02}:{second:02}"
    fraction, zone = (found[7] or b"").decode().rstrip("0"), (found[8] or b"").decode()
    moment = Moment(clock, fraction, f"{zone[:3]}:{zone[-2:]}" if zone[1:] else "")
    for taken in by_clock(moment, source):
        if zone == "Z":
            header.utc.append(taken.time.replace(tzinfo=UTC).timestamp())
        else:
            header.clocks.append(taken)


def _read_marked_dates(data: bytes, header: Header) -> None:
    for found in islice(_BEFORE_A_DATE.finditer(data), _MOST_BOXES):
        _read_clock(data[found.end() : found.end() + 64], header)


def _boxes(parent: ByteRange) -> Iterator[ByteRange]:
    """With as much as there is of one that is cut short."""
    for box in islice(claimed_boxes(parent), _MOST_BOXES):
        yield box._replace(end=min(box.end, parent.end))


def _read_boxes(file: BinaryIO, size: int, header: Header) -> None:
    """MP4, MOV, 3GP and CR3."""
    room, metadata = _MOST_METADATA_BYTES, []
    for outer in _boxes(ByteRange("", file, 0, size)):
        for box in _boxes(outer) if outer.name == "moov" else [outer]:
            if box.name in ("mvhd", "udta", "meta", "uuid"):
                body = box.head(room // 2)
                room -= len(body)
                if box.name == "mvhd":
                    _read_movie_header(body, header)
                else:
                    metadata.append(body)
    for body in metadata:
        keyed = _keyed_values(body)
        _read_clock(keyed.get(b"com.apple.quicktime.creationdate", b""), header)
        header.content_id += keyed.get(b"com.apple.quicktime.content.identifier", b"")
    for body in metadata:
        read_exif(body, header)
        _read_marked_dates(body, header)
        header.has_make |= bool(_VIDEO_MAKES.search(body))
        header.position = header.position or _position_in(body)


def _read_movie_header(body: bytes, header: Header) -> None:
    created, _, scale, length = struct.unpack_from(">QQIQ" if body[0] else ">4I", body, 4)
    if created:
        header.utc.append(from_quicktime(created))
    header.length = length / scale if scale and length != 0xFFFFFFFF else 0.0


def _keyed_values(body: bytes) -> dict[bytes, bytes]:
    """QuickTime lists the names in one box, and their values by number in the next."""
    if (at := body.find(b"keys\0\0\0\0")) < 4:
        return {}
    boxes = list(islice(walks.iso_boxes(body[at - 4 :]), 8))
    keys = islice(walks.iso_boxes(walks.first(boxes, "keys")[8:]), _MOST_BOXES)
    names = {number.to_bytes(4).decode("latin-1"): key.body for number, key in enumerate(keys, 1)}
    items = islice(walks.iso_boxes(walks.first(boxes, "ilst")), _MOST_BOXES)
    return {names[item.name]: item.body[16:] for item in items if item.name in names}


def _position_in(body: bytes) -> Position | None:
    north = east = 0.0
    if found := _COORDINATES.search(body):
        north, east = float(found[1]), float(found[2])
    elif found := re.search(rb"\0loci.{6}[^\0]{0,255}\0.(.{8})", body, re.S):  # 3GP's and FFmpeg's
        east, north = (number / 65536 for number in struct.unpack(">ii", found[1]))
    return (north, east) if north or east else None


def _read_avi(head: bytes, tail: bytes, header: Header) -> None:
    """Each maker puts the date somewhere else around the frames, and spells it another way."""
    if found := _AVI_TIME.search(head):
        month = _MONTHS.index(found[1].lower()) + 1
        _read_clock(b"%s-%d-%s %s" % (found[4], month, found[2], found[3]), header)
    for pattern in (rb"IDIT.{4}", rb"(?=\d{4}:\d\d:\d\d \d\d:)", rb"ICRD.{4}"):
        if found := re.search(pattern, both := head + tail, re.S):
            _read_clock(both[found.end() : found.end() + 64], header)
    header.has_make = bool(header.clocks) and b"IDIT" in head  # which only cameras write
    microseconds, frames = struct.unpack_from("<I12xI", head, head.index(b"avih") + 8)
    header.length = microseconds * frames / 1e6


def _read_avchd(head: bytes, step: int, first: int, header: Header) -> None:
    """The date is in the first frame, in decimal digits, and may span two packets of the stream."""
    streams: dict[int, bytearray] = defaultdict(bytearray)
    for at in range(first, len(head) - 187, step):
        payload = at + 4 + (1 + head[at + 4] if head[at + 3] & 0x20 else 0)
        streams[int.from_bytes(head[at + 1 : at + 3]) & 0x1FFF] += head[payload : at + 188]
    for stream in streams.values():
        if (at := stream.find(b"\x9a\x66MDPM")) >= 0:
            notes = bytes(stream[at : at + 1024]).replace(b"\0\0\3", b"\0\0")
            if found := _AVCHD_DATE.match(notes):
                digits = (found[1] + found[2]).hex()
                clock = re.sub("(....)(..)(..)(..)(..)(..)", r"\1-\2-\3 \4:\5:\6", digits)
                _read_clock(clock.encode(), header)
                header.has_make = True
