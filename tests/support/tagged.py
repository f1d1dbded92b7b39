"""Small generated pictures with tags, and the sidecars that go with them."""

import json
import os
from functools import cache

from pictures import decode, encode, photo
from PIL import ExifTags, Image

CLIP = b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes(range(200))
RAW = b"II*\0\x10\0\0\0CR" + bytes(range(256))


def sidecar(*keywords, more=""):
    items = "".join(f"<rdf:li>{word}</rdf:li>" for word in keywords)
    subject = f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>" if keywords else ""
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:darktable="http://darktable.sf.net/">'
        f"{subject}{more}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


HISTORY = (
    '<darktable:history><rdf:Seq><rdf:li darktable:operation="exposure" darktable:params="0a1b"/>'
    "</rdf:Seq></darktable:history>"
)


@cache
def picture(seed=0, *keywords, taken=None, small=False, format="JPEG"):
    """The same pixels whatever its tags."""
    image, options = photo(seed, (240, 180)), {"quality": 92}
    if small:
        image = decode(encode(image, quality=92)).resize((160, 120), Image.Resampling.LANCZOS)
        options = {"quality": 80}
    if keywords:
        options["xmp"] = sidecar(*keywords)
    if taken:
        options["exif"] = Image.Exif()
        options["exif"].get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    return encode(image, format, **options)


def takeout(caption, **more):
    return json.dumps({"title": "a.jpg", "description": caption} | more).encode()


def dated(path, year):
    os.utime(path, ((year - 1970) * 31_557_600 + 10**7,) * 2)
    return path
