"""Split a RAW file into its sensor data, as it is coded, and all else that it holds."""

import hashlib
import struct
from dataclasses import replace
from typing import NamedTuple

from PIL.ExifTags import Base as Tag

from dedupd.index.containers.tiff_directories import POINTER, Directory, Span, Tiff, TiffTag
from dedupd.index.containers.walks import SCAN, XMP_UUID, iso_boxes, jpeg_segments, uncovered
from dedupd.index.metadata.model.contents import APPENDED, UNREADABLE, Contents
from dedupd.index.metadata.read import exif, jpeg_contents
from dedupd.index.raw import sony
from dedupd.index.raw.sony import add_entries

_FUJI = b"FUJIFILMCCD-RAW"
# In a RAF's header: where its JPEG and its sensor data are, and where a second exposure is.
_FUJI_PLACES = ((84, 108), (120, 136))

_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_PARENTS = ("moov", "trak", "mdia", "minf", "stbl")
_OFFSETS = ("co64", "stco", "CTBO")  # they change when the tags before them grow
_MAIN_TAGS, _EXIF, _MAKER_NOTE, _GPS = "CMT1", "CMT2", "CMT3", "CMT4"
_MOST_DEPTH = 8

PREVIEW = "another preview picture"
_LAYOUT = (
    *(Tag.ImageWidth, Tag.ImageLength, Tag.BitsPerSample, Tag.Compression, Tag.SamplesPerPixel),
    *(Tag.PhotometricInterpretation, Tag.PlanarConfiguration, Tag.Predictor, Tag.SampleFormat),
    *(Tag.RowsPerStrip, Tag.TileWidth, Tag.TileLength, Tag.FillOrder),
)
_SENSOR_COLOURS = ((32803,), (34892,))  # a mosaic, and linear RAW
_PANASONIC, _PANASONIC_JPEG, _PANASONIC_SENSOR = b"IIU\0", 0x2E, 0x118


class Parts(NamedTuple):
    """What a RAW file is made of."""

    sensor: bytes  # a digest
    contents: Contents
    is_understood: bool


def parts_of(data: bytes) -> Parts:
    """If its structure is not understood, the whole file counts as its sensor data."""
    contents, is_understood = Contents(), True
    try:
        if data.startswith(_FUJI):
            sensor = _read_fuji(data, contents)
        elif data[4:8] == b"ftyp":
            sensor = _read_canon(data, contents)
        else:
            sensor = _read_tiff(data, contents)
    except (ValueError, LookupError, ArithmeticError, struct.error):
        sensor, is_understood = [data], False
        contents.add_bytes(UNREADABLE, data)
    # Every RAW file has this fact, so that two which are turned differently both stay.
    contents.add_value("its orientation", f"number {contents.orientation}")
    digest = hashlib.sha256()
    for piece in sensor:
        digest.update(piece)
    return Parts(digest.digest(), contents, is_understood)


def _read_fuji(data: bytes, contents: Contents) -> list[bytes]:
    """Its tags are those of the JPEG inside it."""
    start, length, sensor_start = struct.unpack_from(">3I", data, _FUJI_PLACES[0][0])
    if not start + length <= sensor_start < len(data):
        raise ValueError("parts that are out of order")
    _read_preview(data[start : start + length], contents)
    covered = [*_FUJI_PLACES, (start, start + length), (sensor_start, len(data))]
    contents.add_bytes(APPENDED, uncovered(data, covered))
    return [data[sensor_start:]]


def _read_canon(data: bytes, contents: Contents, depth: int = 0) -> list[bytes]:
    """A CR3 is made of boxes. Gives the sensor data, and the full-size preview beside it."""
    sensor = []
    for name, body, _ in iso_boxes(data):
        is_parent = name in _PARENTS or (name == "uuid" and body.startswith(_CANON_UUID))
        if name == "mdat" and not depth:
            sensor.append(body)
        elif is_parent and depth < _MOST_DEPTH:
            _read_canon(body.removeprefix(_CANON_UUID), contents, depth + 1)
        elif name == "uuid" and body.startswith(XMP_UUID):
            contents.add_xmp(body.removeprefix(XMP_UUID))
        elif name in (_MAIN_TAGS, _EXIF, _MAKER_NOTE, _GPS):
            with contents.or_unreadable(body):
                _read_canon_tags(name, Tiff.of(body), contents)
        elif name not in _OFFSETS:
            contents.add_bytes(f"{name} data", body)
    if not (sensor or depth):
        raise ValueError("no sensor data")
    return sensor


def _read_canon_tags(name: str, tiff: Tiff, contents: Contents) -> None:
    """Each of EXIF's directories is a small TIFF file of its own."""
    directory = tiff.directory(tiff.first)
    if name == _MAKER_NOTE:
        return add_entries(directory, contents)
    if name == _MAIN_TAGS:
        contents.orientation = int(next(iter(directory.numbers(Tag.Orientation)), 1))
    elif name == _GPS:
        place = memoryview(struct.pack(tiff.order + "I", tiff.first))
        pointer = TiffTag(Tag.GPSInfo, POINTER, tiff.order, place, start=0, size=4, inline=True)
        directory = Directory((pointer,), directory.span, next=0)
    exif.read_directory(tiff, directory, contents)


def _read_tiff(data: bytes, contents: Contents) -> list[bytes]:
    """Of a DNG, CR2, NEF, ARW, ORF or the like. Gives the sensor data, or raises ValueError."""
    tiff = Tiff.of(data)
    directories = list(tiff.pictures())
    covered: list[Span] = [(0, 16 if tiff.big or data[8:10] == b"CR" else 8)]
    if sum(end - start for each in directories for start, end in _pieces(each, data)) > 4 * len(
        data
    ):
        raise ValueError("pictures that overlap")
    sensor = max(directories, key=lambda directory: _likeness_to_a_sensor(directory, data))
    for directory in directories:
        covered += [directory.span, *_pieces(directory, data)]
        covered += [(entry.start, entry.start + entry.size) for entry in directory.entries]
        covered += _read_tags(tiff, directory, contents)
        if directory is not sensor:
            contents.add_bytes(PREVIEW, b"".join(data[a:b] for a, b in _pieces(directory, data)))
    contents.orientation = int(next(iter(directories[0].numbers(Tag.Orientation)), 1))
    contents.add_bytes(APPENDED, uncovered(data, covered))
    if not any(pieces := [data[start:end] for start, end in _pieces(sensor, data)]):
        raise ValueError("no sensor data")
    return [data[:4], repr([sensor.numbers(tag) for tag in _LAYOUT]).encode(), *pieces]


def _pieces(directory: Directory, data: bytes) -> list[Span]:
    if data.startswith(_PANASONIC) and (start := directory.numbers(_PANASONIC_SENSOR)):
        return [(int(start[0]), len(data))]
    return [(start, min(end, len(data))) for start, end in directory.pieces() if start < len(data)]


def _likeness_to_a_sensor(directory: Directory, data: bytes) -> tuple[bool, int]:
    has_sensor_colours = directory.numbers(Tag.PhotometricInterpretation) in _SENSOR_COLOURS
    return has_sensor_colours, sum(end - start for start, end in _pieces(directory, data))


def _read_tags(tiff: Tiff, directory: Directory, contents: Contents) -> list[Span]:
    """A tag that only says where something is changes with every rewrite, and is no fact."""
    covered, plain, is_panasonic = [], [], tiff.data.startswith(_PANASONIC)
    for entry in directory.entries:
        if entry.tag == Tag.DNGPrivateData and entry.size == 4:
            covered += sony.read_private_data(tiff, entry, contents)
        elif is_panasonic and entry.tag == _PANASONIC_JPEG:
            _read_preview(bytes(entry.raw), contents)
        elif entry.tag != Tag.SubIFDs and not (is_panasonic and entry.tag == _PANASONIC_SENSOR):
            plain.append(entry)
    return covered + exif.read_directory(tiff, replace(directory, entries=tuple(plain)), contents)


def _read_preview(jpeg: bytes, contents: Contents) -> None:
    """A JPEG that holds the RAW file's tags."""
    jpeg_contents.read(jpeg, contents)
    scans = (part for part in jpeg_segments(jpeg) if part.name == SCAN)
    contents.add_bytes(PREVIEW, jpeg[next((scan.start for scan in scans), 0) :])
