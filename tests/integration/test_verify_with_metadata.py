"""A camera's own file came before its copies, but a file with copied tags may not have."""

import numpy as np
import pytest
from cameras import OWN_TABLES, as_a_camera_codes, cameras_tags, soft_photo
from pictures import decode, encode, photo
from PIL import Image, ImageDraw, ImageFilter
from PIL.ExifTags import Base as Tag

from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.files import content_of
from dedupd.index.limits import Limits
from dedupd.index.verify import verify

DOUBT = "it may be the better of the two"


def why_it_stays(original, copy):
    sources = (Source(data, content_of(data).format, Limits()) for data in (original, copy))
    return (found := verify(*sources, 0)) and found.reason


def why_the_shrunk_one_stays(larger, edit=lambda image: None, **options):
    smaller = decode(larger).resize((400, 300), Image.Resampling.LANCZOS)
    edit(smaller)
    return why_it_stays(larger, encode(smaller, "WEBP", quality=95, **options))


def test_a_cameras_own_file_came_first():
    assert why_the_shrunk_one_stays(as_a_camera_codes(soft_photo(), exif=b"")) == DOUBT
    assert why_the_shrunk_one_stays(as_a_camera_codes(soft_photo())) is None


def test_it_excuses_no_spot():
    original = as_a_camera_codes(soft_photo())
    why = why_the_shrunk_one_stays(original, lambda i: ImageDraw.Draw(i).circle((99, 99), 3, "red"))
    assert "differs at the" in why


def grainy(image, levels):
    noise = np.random.default_rng(0).normal(0, levels, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) + noise).round().clip(0, 255).astype(np.uint8))


def test_it_excuses_no_added_grain():
    original = as_a_camera_codes(photo(1))
    smaller = decode(original).resize((240, 180), Image.Resampling.LANCZOS)
    assert why_it_stays(original, encode(smaller, "PNG")) is None
    assert why_it_stays(original, encode(grainy(smaller, 2), "PNG"))


def test_it_excuses_no_noise_reduction():
    original = as_a_camera_codes(grainy(photo(1), 6))
    pixels = np.asarray(decode(original), np.float32)
    detail = pixels - np.asarray(decode(original).filter(ImageFilter.GaussianBlur(2)))
    smooth = (pixels - detail * np.exp(-((detail / 12) ** 2))).round().clip(0, 255)
    smaller = Image.fromarray(smooth.astype(np.uint8)).resize((360, 270), Image.Resampling.LANCZOS)
    assert why_it_stays(original, encode(smaller, quality=88))


def test_at_full_size_it_excuses_neither_a_re_save_nor_sharpening():
    luma, colour = map(list, decode(encode(photo(1), quality=92)).quantization.values())
    tables = [[*luma[:63], luma[63] - 1], colour]
    source = encode(photo(1), quality=84)
    assert why_it_stays(as_a_camera_codes(decode(source), qtables=tables), source)
    original = as_a_camera_codes(photo(1), qtables=tables)
    sharper = decode(original).filter(ImageFilter.UnsharpMask(1, 25, 0))
    assert why_it_stays(original, encode(sharper, "WEBP", quality=95))


def test_it_shows_nothing_if_both_have_the_cameras_notes():
    assert why_the_shrunk_one_stays(as_a_camera_codes(soft_photo()), exif=cameras_tags()) == DOUBT


def test_the_cameras_tags_and_tables_show_nothing_in_a_file_from_libjpeg():
    saved = encode(soft_photo(), exif=cameras_tags(), **OWN_TABLES)
    assert why_the_shrunk_one_stays(saved) == DOUBT


MARKS = {
    "a program's name": {"exif": cameras_tags({Tag.Software: "GIMP 2.10"})},
    "a name in Chinese": {"exif": cameras_tags({Tag.Software: "美图秀秀".encode()})},
    "a later save": {"exif": cameras_tags({Tag.DateTime: "2021:01:01 09:00:00"})},
    "another size": {"exif": cameras_tags(of_the_shot={Tag.ExifImageWidth: 240})},
    "no maker's notes": {"exif": cameras_tags(of_the_shot={Tag.MakerNote: b"\0" * 8})},
    "a comment": {"comment": b"Lavc60"},
    "a history": {"xmp": b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- xmpMM:History --></x:xmpmeta>'},
    "progressive coding": {"progressive": True},
    "its own Huffman tables": {"optimize": True},
    "one table for all, as from FFmpeg": {"qtables": [[3] * 64] * 2},
    "only libjpeg's tables": {"qtables": None, "quality": 88},
}


@pytest.mark.parametrize("mark", MARKS.values(), ids=MARKS)
def test_tags_that_a_program_has_copied_show_nothing(mark):
    assert why_the_shrunk_one_stays(as_a_camera_codes(soft_photo(), **mark)) == DOUBT
