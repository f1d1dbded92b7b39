"""Files that are little more than their headers: videos with dates, and EXIF blocks."""

import struct
from datetime import UTC, datetime

from pictures import encode, photo
from PIL import ExifTags, Image

Tag = ExifTags.Base
NEW_YEAR = datetime(2014, 12, 31, 13, 30, tzinfo=UTC).timestamp()  # half past midnight in Sydney


def box(name, *parts):
    return (8 + len(body := b"".join(parts))).to_bytes(4) + name + body


def movie(*more, created=NEW_YEAR, seconds=3, brand=b"qt  "):
    count = int(created) + 2_082_844_800 if created else 0
    header = box(b"mvhd", struct.pack(">5I", 0, count, count, 600, 600 * seconds), bytes(80))
    start = box(b"ftyp", brand, bytes(4), brand) + box(b"mdat", bytes(range(256)))
    return start + box(b"moov", header, *more)


def apple(**values):
    names = [b"com.apple.quicktime." + name.replace("_", ".").encode() for name in values]
    keys = box(b"keys", bytes(4), len(names).to_bytes(4), *(box(b"mdta", n) for n in names))
    data = (box(b"data", b"\0\0\0\1", bytes(4), value.encode()) for value in values.values())
    items = (box(number.to_bytes(4), each) for number, each in enumerate(data, 1))
    return box(b"meta", box(b"hdlr", bytes(8), b"mdta", bytes(14)), keys, box(b"ilst", *items))


def tiff(main=(), **inner):
    exif = Image.Exif()
    exif.update({Tag[name]: value for name, value in dict(main).items()})
    exif.get_ifd(ExifTags.IFD.Exif).update({Tag[name]: value for name, value in inner.items()})
    return exif.tobytes().removeprefix(b"Exif\0\0")


def still(block=b"", format="JPEG", **options):
    return encode(photo(0, (48, 32)), format, exif=block and b"Exif\0\0" + block, **options)
