"""Split a RAW file into its sensor data, as it is coded, and all else that it holds."""

import hashlib
import struct
from typing import NamedTuple

from dedupd.index.containers.walks import uncovered
from dedupd.index.metadata.model.contents import APPENDED, UNREADABLE, Contents
from dedupd.index.raw import canon, tiff_based

_FUJI = b"FUJIFILMCCD-RAW"
# In a RAF's header: where its JPEG and its sensor data are, and where a second exposure is.
_FUJI_PLACES = ((84, 108), (120, 136))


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
            sensor = canon.read(data, contents)
        else:
            sensor = tiff_based.read(data, contents)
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
    tiff_based.read_preview(data[start : start + length], contents)
    covered = [*_FUJI_PLACES, (start, start + length), (sensor_start, len(data))]
    contents.add_bytes(APPENDED, uncovered(data, covered))
    return [data[sensor_start:]]
