"""Animations, pages and deep colour are copies if their coded data is the same, and only then."""

import io
import re
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from commands import merged
from headers import tiff
from pictures import chunk, encode, photo, put, with_raw_profile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin, TiffImagePlugin
from tagged import sidecar

pytestmark = pytest.mark.usefixtures("jobs_here")
SIZE = 96, 72
FRAMES = [photo(seed, SIZE) for seed in range(3)]
DEEP = np.asarray(FRAMES[0]).astype(np.uint16) * 256 + 64


def animation(format, tagged=False, order=(1, 2), **options):
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "Beach")
    tags = {
        "GIF": {"comment": "Beach"},
        "PNG": {"pnginfo": text},
        "WEBP": {"xmp": sidecar("beach")},
        "TIFF": {"description": "Beach"},
    }[format]
    options = {"duration": 100, "loop": 0} | options | (tags if tagged else {})
    first, *later = (FRAMES[n].copy() for n in (0, *order))
    for page in later if format == "TIFF" else ():
        page.encoderinfo = {"description": options.get("second", "Page")}
        page.encoderinfo["tiffinfo"] = {ExifTags.Base.NewSubfileType: options.get("kind", 0)}
    data = encode(first, format, save_all=True, append_images=later, **options)
    # Pillow leaves a file's header before each page, and bytes of no known use keep a file.
    return data[:8] + re.sub(rb"II\*\0....", bytes(8), data[8:], flags=re.S)


def deep_png(levels=DEEP, tagged=False):
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in levels)
    header = chunk(b"IHDR", struct.pack(">IIB4B", *SIZE, 16, 2, 0, 0, 0))
    title = chunk(b"tEXt", b"Title\0Beach") * tagged
    end = chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + title + end


def deep_tiff(levels=DEEP, tagged=False):
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags.update({256: SIZE[0], 257: SIZE[1], 258: (16,) * 3, 259: 1, 262: 2, 277: 3})
    tags.update({273: 0, 278: SIZE[1], 279: levels.nbytes} | ({270: "Beach"} if tagged else {}))
    return b"II*\0\x08\0\0\0" + tags.tobytes(8) + levels.astype("<u2").tobytes()


def deep_heic(levels=DEEP, tagged=False):
    file = pillow_heif.from_bytes("RGB;16", SIZE, levels.tobytes())
    file.save(saved := io.BytesIO(), quality=90, xmp=sidecar("beach") if tagged else None)
    return saved.getvalue()


def fainter(levels=DEEP):
    """It differs only where 8 bits do not show it."""
    return levels + np.uint16(128) * (np.arange(SIZE[0]) > 40)[:, None].astype(np.uint16)


DEEP_FORMATS = {"a.png": deep_png, "a.tif": deep_tiff, "a.heic": deep_heic}
ANIMATED = {"a.gif": "GIF", "a.png": "PNG", "a.webp": "WEBP", "a.tif": "TIFF"}


@pytest.mark.parametrize(("name", "make"), DEEP_FORMATS.items())
def test_deep_colour_goes_only_for_the_same_data_with_all_its_tags(world, name, make):
    arriving = {f"plain-{name}": make(), f"edit-{name}": make(fainter())}
    assert world.survivors({name: make(tagged=True)}, arriving) == {f"edit-{name}"}


@pytest.mark.parametrize(("name", "make"), DEEP_FORMATS.items())
def test_deep_colour_with_a_tag_of_its_own_stays(world, name, make):
    assert world.survivors({name: make()}, {name: make(tagged=True)}) == {name}


@pytest.mark.parametrize(("name", "format"), ANIMATED.items())
def test_an_animation_goes_only_for_the_same_frames_in_the_same_order(world, name, format):
    changes = {"order": (2, 1)} | (
        {"second": "Ann"} if format == "TIFF" else {"duration": 50, "loop": 2}
    )
    edits = {f"{key}-{name}": animation(format, **{key: value}) for key, value in changes.items()}
    edits[f"short-{name}"] = animation(format, order=(1,))
    arriving = edits | {name: animation(format)}
    assert world.survivors({name: animation(format, tagged=True)}, arriving) == edits.keys()


@pytest.mark.parametrize("change", [{"append_images": FRAMES[2:]}, {"duration": 2000}])
def test_avif_animations_with_other_frames_or_times_are_not_the_same_coded_picture(world, change):
    options = {"save_all": True, "append_images": FRAMES[1:2], "duration": 50}
    ours, theirs = (encode(FRAMES[0], "AVIF", **each) for each in (options, options | change))
    world.put("a.avif", ours)
    world.once()
    [answer] = world.json("query", put(world.base / "a.avif", theirs), code=None)
    assert [match["kind"] for match in answer["matches"]] == ["similar"]


@pytest.mark.parametrize("kind", [0, 3], ids=["whole", "reduced"])
def test_a_merge_does_not_write_the_second_pages_caption_as_the_files(world, tool, said, kind):
    pages = animation("TIFF", second="Back of the print", kind=kind)
    plain = tool.tagged(pages, "-Artist=Bob", suffix=".tif")
    tagged = tool.tagged(plain, "-XMP:Subject=Ann", suffix=".tif")
    merged(world, {"Photos/a.tif": plain, "Downloads/a.tif": tagged})
    assert said("Photos/a.tif")["Subject"] == ["Ann"]
    assert "Description" not in said("Photos/a.tif")


def two_pictures(first=None, second=None):
    file = pillow_heif.from_pillow(FRAMES[0])
    file.add_from_pillow(FRAMES[1])
    for each, keyword in zip(file, (first, second), strict=True):
        each.info["xmp"] = sidecar(keyword) if keyword else None
    file.save(saved := io.BytesIO(), quality=60)
    return saved.getvalue()


def test_a_merge_does_not_write_the_keyword_of_a_heics_second_picture_as_the_files(world):
    files = {"Photos/a.heic": two_pictures(), "Downloads/a.heic": two_pictures(second="Bob")}
    assert merged(world, files) in (files, {"Photos/a.heic": files["Downloads/a.heic"]})


def test_a_heic_whose_pictures_are_named_the_other_way_round_stays(world):
    wrong, corrected = two_pictures("Ann", "Bob"), two_pictures("Bob", "Ann")
    assert world.survivors({"a.heic": wrong}, {"a.heic": corrected}) == {"a.heic"}


def test_an_animated_png_that_a_tag_after_its_frames_turns_stays(world):
    plain = animation("PNG")
    (tags := Image.Exif())[ExifTags.Base.Orientation] = 6
    turned = plain[:-12] + chunk(b"eXIf", tags.tobytes()[6:]) + plain[-12:]
    assert world.survivors({"a.png": plain}, {"a.png": turned}) == {"a.png"}


@pytest.mark.parametrize("plain", [deep_png(), encode(FRAMES[0], "PNG")], ids=["deep", "8 bits"])
def test_a_png_whose_only_profile_is_in_a_text_chunk_stays(world, plain):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    other = srgb.replace(b"rXYZ", b"temp").replace(b"gXYZ", b"rXYZ").replace(b"temp", b"gXYZ")
    arriving = {"a.png": with_raw_profile(plain, "icc", other)}
    arriving["srgb.png"] = with_raw_profile(plain, "icc", srgb)
    assert world.survivors({"a.png": plain}, arriving) == {"a.png"}


def test_pages_whose_pixels_are_not_square_stay_beside_ones_that_are(world, tool):
    fax = tool.tagged(animation("TIFF"), "-XResolution=204", "-YResolution=98", suffix=".tif")
    squashed = tool.tagged(fax, "-YResolution=204", suffix=".tif")
    assert world.survivors({"a.tif": squashed}, {"a.tif": fax}) == {"a.tif"}


def with_chunk(png, name, body):
    return png[:33] + chunk(name, body) + png[33:]


@pytest.mark.parametrize("plain", [deep_png(), animation("PNG")], ids=["deep", "animated"])
def test_a_png_whose_pixels_are_not_square_stays(world, plain):
    wide = with_chunk(plain, b"pHYs", (64).to_bytes(4) + (45).to_bytes(4) + b"\0")
    assert world.survivors({"a.png": plain}, {"a.png": wide}) == {"a.png"}


def test_deep_grey_stays_if_a_tag_inverts_it_or_makes_a_level_transparent(world):
    grey = Image.fromarray(DEEP[..., 1] * (np.arange(SIZE[0]) > 30))
    library = {"a.tif": encode(grey, "TIFF"), "a.png": encode(grey, "PNG")}
    white_is = b"\x06\x01\x03\0\x01\0\0\0"
    arriving = {
        "a.tif": library["a.tif"].replace(white_is + b"\1", white_is + b"\0", 1),
        "a.png": with_chunk(library["a.png"], b"tRNS", b"\0\0"),
    }
    assert world.survivors(library, arriving) == arriving.keys()


def test_a_pngs_exif_as_text_is_harmless_only_if_it_repeats_the_exif(world):
    plain = with_chunk(encode(FRAMES[0], "PNG"), b"eXIf", tiff({"Make": "Acme"}))
    texts = {
        "caption.png": b"exif:ImageDescription\0Gran at 90",
        "date.png": b"exif:DateTimeOriginal\0" + b"1974:06:01 10:00:00",
        "place.png": b"exif:GPSLatitude\0" + b"50/1, 7/1, 0/1",
        "repeated.png": b"exif:Make\0Acme",
    }
    arriving = {name: with_chunk(plain, b"tEXt", text) for name, text in texts.items()}
    assert world.survivors({"a.png": plain}, arriving) == texts.keys() - {"repeated.png"}
