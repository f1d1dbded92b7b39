"""A camera's own file came before its copies, but a file with copied tags may not have."""

from functools import cache

import pytest
from pictures import decode, encode, photo
from PIL import Image, ImageDraw, ImageFilter
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.files import content_of
from dedupd.index.limits import Limits
from dedupd.index.verify import verify

TAKEN = "2019:06:01 10:00:00"
OWN_TABLES = {"qtables": [[3] * 64, [4] * 64]}
DOUBT = "the other may be an enlargement of it"


@cache
def soft_photo():
    """Its pixels cannot show that it is no enlargement."""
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


def why_the_shrunk_one_stays(larger, edit=lambda image: None, **options):
    smaller = decode(larger).resize((240, 180), Image.Resampling.LANCZOS)
    edit(smaller)
    copy = encode(smaller, "WEBP", quality=85, **options)
    original = Source(larger, Format.JPEG, Limits())
    found = verify(original, Source(copy, content_of(copy).format, Limits()), 0)
    return found and found.reason


def test_a_cameras_own_file_is_no_enlargement():
    assert why_the_shrunk_one_stays(encode(soft_photo(), **OWN_TABLES)) == DOUBT
    assert why_the_shrunk_one_stays(encode(soft_photo(), exif=cameras_tags(), **OWN_TABLES)) is None


def test_it_excuses_no_edit():
    original = encode(soft_photo(), exif=cameras_tags(), **OWN_TABLES)
    why = why_the_shrunk_one_stays(original, lambda i: ImageDraw.Draw(i).circle((99, 99), 3, "red"))
    assert "differs at the" in why


def test_it_shows_nothing_if_both_have_the_cameras_notes():
    original = encode(soft_photo(), exif=cameras_tags(), **OWN_TABLES)
    assert why_the_shrunk_one_stays(original, exif=cameras_tags()) == DOUBT


MARKS = {
    "a program's name": {"exif": cameras_tags({Tag.Software: "GIMP 2.10"})},
    "a later save": {"exif": cameras_tags({Tag.DateTime: "2021:01:01 09:00:00"})},
    "another size": {"exif": cameras_tags(of_the_shot={Tag.ExifImageWidth: 240})},
    "no maker's notes": {"exif": cameras_tags(of_the_shot={Tag.MakerNote: b"\0" * 8})},
    "a comment": {"comment": b"Lavc60"},
    "a history": {"xmp": b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- xmpMM:History --></x:xmpmeta>'},
    "progressive coding": {"progressive": True},
    "only libjpeg's tables": {"qtables": None, "quality": 95},
}


@pytest.mark.parametrize("mark", MARKS.values(), ids=MARKS)
def test_tags_that_a_program_has_copied_show_nothing(mark):
    options = {"exif": cameras_tags()} | OWN_TABLES | mark
    assert why_the_shrunk_one_stays(encode(soft_photo(), **options)) == DOUBT
