"""Account for a Canon CR3 file, which is made of boxes as an MP4 is."""

import struct

from PIL.ExifTags import Base as Tag

from dedupd.index.containers.tiff_directories import POINTER, Directory, Tiff, TiffTag
from dedupd.index.containers.walks import XMP_UUID, iso_boxes
from dedupd.index.metadata.model.contents import Contents
from dedupd.index.metadata.read import exif
from dedupd.index.raw.sony import add_entries

_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")
_PARENTS = ("moov", "trak", "mdia", "minf", "stbl")
_OFFSETS = ("co64", "stco", "CTBO")  # they change when the tags before them grow
_MAIN_TAGS, _EXIF, _MAKER_NOTE, _GPS = "CMT1", "CMT2", "CMT3", "CMT4"
_MOST_DEPTH = 8


def read(data: bytes, contents: Contents, depth: int = 0) -> list[bytes]:
    """Gives the sensor data, and the full-size preview that lies beside it."""
    sensor = []
    for name, body, _ in iso_boxes(data):
        is_parent = name in _PARENTS or (name == "uuid" and body.startswith(_CANON_UUID))
        if name == "mdat" and not depth:
            sensor.append(body)
        elif is_parent and depth < _MOST_DEPTH:
            read(body.removeprefix(_CANON_UUID), contents, depth + 1)
        elif name == "uuid" and body.startswith(XMP_UUID):
            contents.add_xmp(body.removeprefix(XMP_UUID))
        elif name in (_MAIN_TAGS, _EXIF, _MAKER_NOTE, _GPS):
            with contents.or_unreadable(body):
                _read_tags(name, Tiff.of(body), contents)
        elif name not in _OFFSETS:
            contents.add_bytes(f"{name} data", body)
    if not (sensor or depth):
        raise ValueError("no sensor data")
    return sensor


def _read_tags(name: str, tiff: Tiff, contents: Contents) -> None:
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
