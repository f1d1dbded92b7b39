"""JPEGs that are tagged and coded as a camera does it."""

from functools import cache

from pictures import encode, photo
from PIL import Image, ImageFilter
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from dedupd.index.containers.walks import jpeg_segments

TAKEN = "2019:06:01 10:00:00"
OWN_TABLES = {"qtables": [[3] * 64, [4] * 64]}


@cache
def soft_photo():
    """Its pixels cannot show that it was not made from a fine copy."""
    return photo(1).filter(ImageFilter.GaussianBlur(2))


def cameras_tags(main=(), of_the_shot=()):
    tags, (width, height) = Image.Exif(), soft_photo().size
    tags.update(
        {Tag.Make: "Acme", Tag.Software: "Acme Ver.1.02", Tag.DateTime: TAKEN, **dict(main)}
    )
    tags.get_ifd(IFD.Exif).update(
        {Tag.DateTimeOriginal: TAKEN, Tag.MakerNote: b"Acme\0settings"}
        | {Tag.ExifImageWidth: width, Tag.ExifImageHeight: height, **dict(of_the_shot)}
    )
    return tags


def as_a_camera_codes(image, **options):
    """With no JFIF segment, and each kind of table in one segment."""
    data = encode(image, **{"exif": cameras_tags()} | OWN_TABLES | options)
    bodies, start = {}, 0
    for name, body, start in jpeg_segments(data):
        if name == "DA":
            break
        key = name, start * (name not in ("DB", "C4"))
        bodies[key] = bodies.get(key, b"") + body
    header = (
        bytes.fromhex(f"FF{name}") + (len(body) + 2).to_bytes(2) + body
        for (name, _), body in bodies.items()
        if name != "E0"
    )
    return data[:2] + b"".join(header) + data[data.index(b"\xff\xda", start - 4) :]
