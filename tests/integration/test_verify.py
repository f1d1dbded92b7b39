"""Colour verification: what counts as a copy, and what does not."""

import struct
import subprocess
from functools import cache

import numpy as np
import pytest
from pictures import decode, encode, photo
from PIL import (
    ExifTags,
    Image,
    ImageChops,
    ImageCms,
    ImageDraw,
    ImageEnhance,
    ImageFilter,
    ImageFont,
)
from pillow_heif import register_heif_opener
from systems import needs

from dedupd.index import Index
from dedupd.index.comparison import Kind, Search, Side
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.files import content_of
from dedupd.index.imaging.orientation import FROM_EXIF, TURNS, turn_image, undo
from dedupd.index.limits import Limits
from dedupd.index.match.comparer import decided_without_decoding
from dedupd.index.match.ranking import relate
from dedupd.index.verify import verify
from dedupd.index.verify.compare import compare_each

Filter = Image.Resampling


def difference(original, copy, turn=0, recolour=False):
    sources = (Source(data, content_of(data).format, Limits()) for data in (original, copy))
    return verify(*sources, turn, recolour)


def is_copy(original, copy, **options):
    return difference(original, copy, **options) is None


def goes(subject, keeper):
    """Through screening and comparison, as the daemon asks."""
    ours, theirs = (
        Side("", read_bytes(data, "", limits=Limits()).fingerprint, data)
        for data in (subject, keeper)
    )
    candidate = relate(ours.fingerprint, 1, theirs.fingerprint)
    found = decided_without_decoding(ours.fingerprint, candidate, Search())
    found = found or compare_each([(ours, candidate)], theirs, False, limits=Limits())[0][0]
    return found.kind is not Kind.SIMILAR and not found.better


def piped(data, *command):
    needs(command[0])
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def png(image):
    return encode(image, "PNG", compress_level=1)


def scaled(image, factor, filter=Filter.LANCZOS):
    return image.resize((round(image.width * factor), round(image.height * factor)), filter)


def resaved(image, quality):
    return decode(encode(image, quality=quality))


def dotted(image, x=300, y=100, side=6):
    image = image.copy()
    level = np.mean(image.getpixel((x, y)))
    fill = (round(level + (70 if level < 128 else -70)),) * 3
    ImageDraw.Draw(image).ellipse((x, y, x + side - 1, y + side - 1), fill)
    return image


def bill(last_digit, paper="white", ink="black"):
    page = Image.new("RGB", (300, 260), paper)
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(12)
    for row in range(10):
        digit = last_digit if row == 6 else row
        draw.text((20, 12 + 23 * row), f"Item {7919 * (row + 13)}   EUR 41.7{digit}", ink, font)
    return page


@cache
def large_photo():
    return encode(photo(3, (2004, 1503)), quality=90)


@cache
def crisp(seed):
    """With a smooth sky and sharp edges. photo() is itself an enlargement with grain added."""
    image, rng = photo(seed), np.random.default_rng(seed)
    image.paste(image.crop((0, 0, 480, 180)).filter(ImageFilter.GaussianBlur(3)))
    for x, y, level in rng.integers((0, 190, 30), (480, 360, 226), (150, 3)).tolist():
        end = x + int(rng.integers(-20, 20)), y + 20
        ImageDraw.Draw(image).line(((x, y), end), (level,) * 3, width=2)
    return image


ORIGINAL = encode(crisp(1), quality=95)
IMAGE = decode(ORIGINAL)
RENDITIONS = {
    "JPEG 90": lambda image: encode(image, quality=90),
    "JPEG 60": lambda image: encode(image, quality=60),
    "JPEG 4:4:4": lambda image: encode(image, quality=80, subsampling=0),
    "JPEG twice": lambda image: encode(resaved(image, 85), quality=70),
    "WebP": lambda image: encode(image, "WEBP", quality=75),
    "shrunk JPEG": lambda image: encode(scaled(image, 0.7), quality=80),
    "shrunk PNG": lambda image: png(scaled(image, 0.5)),
    "forwarded": lambda image: encode(resaved(scaled(image, 0.8), 82), quality=70),
}
each_rendition = pytest.mark.parametrize("render", RENDITIONS.values(), ids=RENDITIONS)


@each_rendition
def test_a_rendition_of_a_photo_is_a_copy(render):
    assert difference(ORIGINAL, render(IMAGE)) is None


@each_rendition
def test_a_dot_of_six_pixels_is_a_difference(render):
    assert not is_copy(ORIGINAL, render(dotted(IMAGE)))


@each_rendition
def test_a_slight_change_of_brightness_is_a_difference(render):
    assert not is_copy(ORIGINAL, render(IMAGE.point(lambda level: level + 4)))


@each_rendition
def test_a_change_of_colour_alone_is_a_difference(render):
    pixels = np.array(IMAGE.convert("YCbCr"))
    pixels[100:140, 200:240, 2] += 24
    tinted = Image.fromarray(pixels, "YCbCr").convert("RGB")
    assert not is_copy(ORIGINAL, render(tinted))


@each_rendition
@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("black", "white")])
def test_small_text_is_a_copy_until_one_digit_changes(render, paper, ink):
    original = png(bill(8, paper, ink))
    assert difference(original, render(bill(8, paper, ink))) is None
    for digit in (0, 3, 6):
        assert not is_copy(original, render(bill(digit, paper, ink)))


@pytest.mark.parametrize("factor", [0.4, 0.6])
def test_raised_clarity_is_a_difference_after_a_shrink(factor):
    clearer = IMAGE.filter(ImageFilter.UnsharpMask(8, 18, 0))
    found = difference(ORIGINAL, encode(scaled(clearer, factor), quality=75))
    assert found.reason == "its local contrast differs"


def test_a_slightly_smoothed_part_is_a_difference_after_a_shrink():
    smoothed, part = IMAGE.copy(), (0, 0, 480, 180)
    smoothed.paste(Image.blend(IMAGE, IMAGE.filter(ImageFilter.GaussianBlur(6)), 0.25).crop(part))
    assert difference(ORIGINAL, png(scaled(smoothed, 0.4))).reason == "its local contrast differs"


def test_an_avif_is_a_copy_until_it_is_edited():
    copy, edit = (encode(image, "AVIF", quality=60, speed=10) for image in (IMAGE, dotted(IMAGE)))
    assert difference(ORIGINAL, copy) is None
    assert not is_copy(ORIGINAL, edit)


def test_saturated_colours_that_clip_do_not_spoil_a_copy():
    graphic = Image.new("RGB", (200, 160), "blue")
    draw = ImageDraw.Draw(graphic)
    for n, fill in enumerate(("red", "yellow", "lime", "black", "white", "magenta")):
        draw.ellipse((24 * n, 15 * n, 24 * n + 64, 15 * n + 56), fill)
    for format in ("JPEG", "WEBP"):
        assert difference(png(graphic), encode(graphic, format, quality=85)) is None


@pytest.mark.parametrize("filter", Filter)
def test_any_common_filter_makes_a_copy(filter):
    assert difference(ORIGINAL, encode(scaled(IMAGE, 0.7, filter), quality=85)) is None


def test_averaging_whole_cells_with_a_remainder_makes_a_copy():
    image = IMAGE.crop((0, 0, 478, 359))
    assert difference(png(image), encode(image.reduce(3), quality=85)) is None


def test_shrinking_in_linear_light_makes_a_copy():
    light = (np.asarray(bill(8).convert("L"), np.float32) / 255) ** 2.2
    shrunk = np.asarray(scaled(Image.fromarray(light), 0.5)).clip(0, 1) ** (1 / 2.2)
    copy = Image.fromarray((255 * shrunk).round().astype(np.uint8))
    assert difference(png(bill(8)), encode(copy, quality=80)) is None


@pytest.mark.parametrize("turn", TURNS)
def test_a_turned_copy_matches_under_its_own_turn_only(turn):
    copy = encode(turn_image(scaled(IMAGE, 0.61), turn), quality=80)
    assert difference(ORIGINAL, copy, turn) is None
    assert not is_copy(ORIGINAL, copy, turn=turn ^ 1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_difference_is_located_in_the_upright_picture(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    copy, edit = (
        encode(turn_image(image, undo(FROM_EXIF[orientation])), quality=80, exif=tags)
        for image in (IMAGE, dotted(IMAGE, 400, 40))
    )
    assert difference(ORIGINAL, copy) is None
    found = difference(ORIGINAL, edit)
    left, top, right, bottom = found.region
    assert left < 403 / 480 < right and top < 43 / 360 < bottom
    assert "top right" in found.reason


def test_a_small_copy_of_a_large_photo_still_shows_a_dot():
    small = scaled(decode(large_photo()), 0.4)
    assert difference(large_photo(), encode(small, quality=75)) is None
    assert not is_copy(large_photo(), encode(dotted(small, side=4), quality=75))


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (9, 200), (300, 1), (17, 17)])
def test_pictures_smaller_than_a_block_are_compared(size):
    image = IMAGE.crop((0, 0, *size))
    assert difference(png(image), encode(image, quality=85)) is None
    assert not is_copy(png(image), encode(image.point(lambda level: level // 2), quality=85))


def test_a_lossless_file_of_the_same_size_explains_no_difference():
    touched = IMAGE.copy()
    touched.putpixel((50, 50), tuple(level + 2 for level in IMAGE.getpixel((50, 50))))
    assert difference(ORIGINAL, png(IMAGE)) is None
    assert not is_copy(ORIGINAL, png(touched))


def test_a_change_of_transparency_alone_is_a_difference():
    def veiled(alpha):
        return Image.new("RGBA", (64, 64), (160, 160, 160, alpha))

    assert "transparency" in difference(png(veiled(100)), png(veiled(200))).reason
    assert "transparency" in difference(png(veiled(100)), encode(veiled(200), "WEBP")).reason


def test_a_shift_by_one_pixel_is_a_difference():
    assert not is_copy(ORIGINAL, encode(ImageChops.offset(IMAGE, 1, 0), quality=75))


def test_another_frame_of_a_still_scene_is_a_difference():
    def frame(seed):
        noise = np.random.default_rng(seed).normal(0, 3, (360, 480, 1))
        return Image.fromarray((np.asarray(IMAGE) + noise).clip(0, 255).astype(np.uint8))

    assert not is_copy(encode(frame(1), quality=88), encode(frame(2), quality=88))


def test_sharpening_is_a_difference():
    assert not is_copy(ORIGINAL, encode(IMAGE.filter(ImageFilter.UnsharpMask(2, 80, 0))))


KEEPERS_THAT_LOOK_BETTER_THAN_THEY_ARE = {
    "coarse JPEG saved finely": lambda image: encode(resaved(image, 60), quality=95),
    "coarse JPEG saved as PNG": lambda image: png(resaved(image, 60)),
    "coarse WebP": lambda image: encode(image, "WEBP", quality=60),
    "coarse WebP saved as PNG": lambda image: png(decode(encode(image, "WEBP", quality=60))),
}


@pytest.mark.parametrize("keeper", KEEPERS_THAT_LOOK_BETTER_THAN_THEY_ARE)
@pytest.mark.parametrize(("format", "quality"), [("JPEG", 75), ("WEBP", 80), ("WEBP", 90)])
def test_a_better_encoding_of_the_same_source_is_no_copy(keeper, format, quality):
    source = photo(2)
    original = KEEPERS_THAT_LOOK_BETTER_THAN_THEY_ARE[keeper](source)
    assert not is_copy(original, encode(source, format, quality=quality))


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG"])
@pytest.mark.parametrize("factor", [1.5, 2])
def test_a_picture_is_no_copy_of_its_own_enlargement(format, factor):
    source = encode(photo(2), format, quality=85)
    assert not is_copy(encode(scaled(decode(source), factor, Filter.BICUBIC), quality=95), source)


def grainy(image, levels, seed=0):
    noise = np.random.default_rng(seed).normal(0, levels, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) + noise).round().clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize(
    ("format", "quality"), [("JPEG", 75), ("JPEG", 92), ("JPEG", 97), ("WEBP", 85), ("PNG", 0)]
)
@pytest.mark.parametrize(("factor", "grain"), [(1.5, 3), (2, 6)])
def test_grain_does_not_make_an_enlargement_the_original(format, quality, factor, grain):
    source = encode(crisp(2), format, quality=quality)
    assert not goes(source, encode(grainy(scaled(decode(source), factor), grain), quality=95))


@pytest.mark.parametrize("quality", [85, 95])
def test_noise_reduction_is_an_edit(quality):
    scene = crisp(2).filter(ImageFilter.MedianFilter(5))
    noisy = grainy(scene, 4)
    edges = scene.convert("L").filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(5))
    smooth = noisy.filter(ImageFilter.GaussianBlur(1.5))
    cleaned = Image.composite(noisy, smooth, edges.point(lambda level: 255 * (level > 24)))
    original = encode(noisy, quality=98)
    assert goes(encode(noisy, quality=85), original)
    assert not goes(encode(cleaned, quality=quality), original)


def changed(levels):
    return Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))


LEVELS = np.asarray(IMAGE, float)
ROWS, COLUMNS = np.ogrid[-1:1:360j, -1:1:480j]
FAINT_EDITS = {
    "more saturated": lambda: ImageEnhance.Color(IMAGE).enhance(1.1),
    "less saturated": lambda: ImageEnhance.Color(IMAGE).enhance(0.9),
    "white balance": lambda: changed(LEVELS * (1.02, 1, 0.98)),
    "contrast": lambda: ImageEnhance.Contrast(IMAGE).enhance(1.03),
    "tone curve": lambda: changed(LEVELS + 2 * np.sin(LEVELS * 2 * np.pi / 255)),
    "vignette": lambda: changed(LEVELS * (1.01 - 0.015 * (ROWS**2 + COLUMNS**2))[..., None]),
}


@pytest.mark.parametrize("edit", FAINT_EDITS)
@pytest.mark.parametrize("rendition", ["JPEG 90", "WebP", "forwarded"])
def test_a_faint_edit_of_the_whole_picture_is_a_difference(edit, rendition):
    assert not is_copy(ORIGINAL, RENDITIONS[rendition](FAINT_EDITS[edit]()))


def test_a_faint_tint_shows_on_a_white_page():
    page = bill(1).resize((600, 520), Filter.LANCZOS)
    tinted = Image.fromarray((np.asarray(page) * (0.98, 1, 1)).round().astype(np.uint8))
    original = encode(page, quality=95)
    assert is_copy(original, encode(page, "WEBP", quality=80))
    assert not is_copy(original, encode(tinted, "WEBP", quality=80))


def colourful(seed):
    """With thin lines of pure colours on black, where chroma and clipping matter most."""
    image, rng = crisp(seed).copy(), np.random.default_rng(seed)
    draw = ImageDraw.Draw(image)
    draw.rectangle((200, 200, 260, 260), "black")
    for x, y, *fill in rng.integers((205, 205, 0, 0, 0), (250, 250, 2, 2, 2), (12, 5)).tolist():
        draw.line((x, y, x + 9, y + 5), tuple(250 * each for each in fill), width=2)
    return image


def test_a_copy_whose_chroma_was_picked_and_not_averaged_is_a_copy_until_it_is_edited():
    original = encode(colourful(1), quality=95, subsampling=0)

    def picked(image):
        pixels = np.array(image.convert("YCbCr"))
        pixels[..., 1:] = pixels[::2, ::2, 1:].repeat(2, 0).repeat(2, 1)
        return encode(Image.fromarray(pixels, "YCbCr"), quality=85)

    assert is_copy(original, picked(decode(original)))
    assert not is_copy(original, picked(dotted(decode(original))))


def test_sharpening_that_cuts_off_a_channel_makes_a_copy_until_it_is_edited():
    pixels = np.asarray(colourful(3), float)
    pixels[200:] = (pixels[200:] - 110) * 3 + (40, 10, -10)
    harsh = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    original = encode(harsh, quality=95, subsampling=0)

    def sharpened(image):
        image = scaled(image, 0.6).filter(ImageFilter.UnsharpMask(0.75, 100, 2))
        return encode(image, quality=85, subsampling=0)

    assert is_copy(original, sharpened(decode(original)))
    assert not is_copy(original, sharpened(dotted(decode(original), side=10)))


def test_a_fine_jpeg_is_no_copy_of_its_slight_enlargement():
    source = encode(crisp(2), quality=95)
    assert not goes(source, encode(scaled(decode(source), 1.2, Filter.BICUBIC), quality=95))


def test_a_faint_speck_among_busy_blocks_shows_in_an_avif():
    scene = IMAGE
    original = png(scene)
    assert is_copy(original, encode(scaled(scene, 0.6), "AVIF", quality=60, speed=9))
    for x, y in ((62, 134), (150, 158), (230, 174)):
        small = scaled(scene, 0.6)
        box = x, y, x + 4, y + 4
        small.paste(small.crop(box).point(lambda level: level + 30), box)
        assert not is_copy(original, encode(small, "AVIF", quality=60, speed=9))


@pytest.mark.parametrize("qualities", [(80, 95, 90), (70, 92, 85), (80, 92, 87)])
def test_a_source_that_was_saved_before_never_goes_for_its_resave(qualities):
    first, second, third = qualities
    source = encode(resaved(crisp(2), first), quality=second)
    assert not goes(source, encode(decode(source), quality=third))


def test_a_picture_that_was_sampled_and_then_shrunk_is_a_copy_until_it_is_edited():
    def forwarded(image):
        return encode(scaled(resaved(sampled(image, (311, 233)), 90), 0.75), quality=85)

    def thumbnail(image):
        options = "-sample", "338x254!", "-resize", "50%", "-quality", "90"
        return piped(png(image), "convert", "-", *options, "jpeg:-")

    scene = IMAGE.copy()
    for x in range(5, 300, 23):  # thin lines, which sampling hits or misses
        ImageDraw.Draw(scene).line((x, 200, x + 9, 350), "black")
    for shrink in (forwarded, thumbnail):
        assert difference(png(scene), shrink(scene)) is None
        assert not is_copy(png(scene), shrink(dotted(scene, side=12)))


def sampled(image, size, shift=0.0):
    """Without smoothing first, as OpenCV and Android do."""
    box = shift, shift, image.width, image.height
    return image.transform(size, Image.Transform.EXTENT, box, Filter.BILINEAR)


OTHER_PROGRAMS = {
    "point sampled": lambda image: sampled(image, (211, 158)),
    "halved first": lambda image: sampled(image.reduce(2), (200, 150)),
    "half a pixel off": lambda image: sampled(image, (320, 240), shift=0.75),
    "sharpened mildly": lambda image: scaled(image, 0.6).filter(
        ImageFilter.UnsharpMask(0.75, 75, 0)
    ),
}


@pytest.mark.parametrize("shrink", OTHER_PROGRAMS.values(), ids=OTHER_PROGRAMS)
def test_a_filter_is_fitted_and_hides_no_dot(shrink):
    assert difference(ORIGINAL, encode(shrink(IMAGE), quality=92)) is None
    assert not is_copy(ORIGINAL, encode(shrink(dotted(IMAGE, side=8)), quality=92))


@pytest.mark.parametrize(
    "change", [ImageFilter.GaussianBlur(1), ImageFilter.UnsharpMask(2, 100, 0)]
)
def test_a_blur_or_strong_sharpening_is_no_filter(change):
    assert not is_copy(ORIGINAL, encode(scaled(IMAGE, 0.6).filter(change), quality=85))


def test_the_fast_integer_transform_makes_a_copy():
    original = encode(ImageEnhance.Contrast(IMAGE).enhance(1.6), quality=98)
    pixels = piped(original, "djpeg", "-dct", "fast")
    assert difference(original, piped(pixels, "cjpeg", "-dct", "fast", "-quality", "80")) is None


@pytest.mark.parametrize(("format", "quality"), [("WEBP", 75), ("AVIF", 60)])
def test_a_red_dot_as_bright_as_its_ground_shows_in_a_small_copy(format, quality):
    ground = crisp(4).convert("RGB", (0.6, 0, 0, 20, 0, 0.5, 0, 0, 0, 0, 0.4, 0))
    marked = ground.copy()
    ImageDraw.Draw(marked).circle((200, 150), 4, (200, 20, 20))
    clean, edit = (
        encode(scaled(i, 0.6), format, quality=quality, speed=9) for i in (ground, marked)
    )
    assert difference(png(ground), clean) is None
    assert not is_copy(png(ground), edit)


def test_a_faint_patch_mostly_shows_through_the_finer_noise_of_a_small_webp():
    def small(image):
        return encode(scaled(image, 0.6), "WEBP", quality=75)

    box, seen = (300, 100, 310, 110), 0
    for original in (encode(crisp(seed), quality=92) for seed in range(8)):
        image = decode(original)
        assert is_copy(original, small(image))
        image.paste(image.crop(box).point(lambda level: level + 18), box)
        seen += not is_copy(original, small(image))
    assert seen >= 6  # 4 by the unblurred error alone


def test_a_page_too_coarse_to_prove_stays_and_a_photo_of_that_size_goes():
    def tiny(image):
        return encode(
            image.resize((100, 100 * image.height // image.width), Filter.LANCZOS), "WEBP"
        )

    assert "too coarse" in difference(png(bill(8)), tiny(bill(8))).reason
    assert difference(ORIGINAL, tiny(IMAGE)) is None


@pytest.mark.parametrize("render", [RENDITIONS["WebP"], RENDITIONS["forwarded"]])
def test_a_change_to_every_line_does_not_pass_for_noise(render):
    page = bill(8)
    page.paste(page.crop((48, 0, 55, 260)), (55, 0))
    assert not is_copy(png(bill(8)), render(page))


def test_lossless_files_that_are_one_level_of_blue_apart_differ():
    a, b = (png(Image.new("RGB", (32, 32), (0, 0, level))) for level in (1, 2))
    assert not is_copy(a, b)


@pytest.mark.parametrize("seed", [2, 5])
@pytest.mark.parametrize(("first", "second"), [(90, 92), (75, 85), (75, 97), (92, 90), (92, 80)])
def test_a_jpeg_never_goes_for_its_own_resave(seed, first, second):
    source = encode(photo(seed), quality=first)
    resave = encode(decode(source), quality=second)
    assert not goes(source, resave)
    assert goes(resave, source) or abs(first - second) == 2


def test_a_jpeg_never_goes_for_its_resave_with_coarser_colour():
    source = encode(photo(2), quality=90, subsampling=0)
    resave = encode(decode(source), quality=90, subsampling=2)
    assert goes(resave, source) and not goes(source, resave)


def test_a_page_on_white_never_goes_for_its_heic():
    register_heif_opener()
    page = encode(bill(8), quality=96)
    for quality in (50, 60, 70):
        assert not goes(page, encode(decode(page), "HEIF", quality=quality))


def test_a_heic_never_goes_for_its_export():
    register_heif_opener()
    heic = encode(photo(2), "HEIF", quality=55, enc_params={"preset": "ultrafast"})
    export = encode(decode(heic), quality=90)
    assert goes(export, heic) and not goes(heic, export)


@pytest.mark.parametrize("options", ["-rotate 90", "-rotate 180 -trim", "-rotate 270 -trim"])
@pytest.mark.parametrize("subsampling", [1, 2])
def test_a_lossless_turn_goes_whatever_became_of_its_edge(options, subsampling):
    whole, edit = (
        encode(image.crop((0, 0, 475, 355)), quality=90, subsampling=subsampling)
        for image in (IMAGE, dotted(IMAGE))
    )
    turned, turned_edit = (piped(data, "jpegtran", *options.split()) for data in (whole, edit))
    assert goes(turned, whole)
    assert not goes(whole, turned) and not goes(turned_edit, whole)


@pytest.mark.parametrize("options", ["-rotate 90", "-rotate 180", "-rotate 180 -trim"])
def test_a_lossless_turn_of_a_small_jpeg_is_found(options, tmp_path):
    whole = encode(IMAGE.crop((0, 0, 477, 349)), quality=90)
    (tmp_path / "whole.jpg").write_bytes(whole)
    (tmp_path / "turned.jpg").write_bytes(piped(whole, "jpegtran", *options.split()))
    with Index(tmp_path / "index") as index:
        index.add(tmp_path / "whole.jpg")
        assert [match.kind for match in index.query(tmp_path / "turned.jpg")] == [Kind.COPY]


def test_a_crop_by_a_few_pixels_is_no_trim():
    whole = encode(IMAGE.crop((0, 0, 475, 355)), quality=90)
    assert not goes(piped(whole, "jpegtran", "-crop", "464x352+0+0"), whole)


DISPLAY_P3 = (0.5151, 0.2412, -0.0011), (0.292, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
NARROW = (0.42, 0.24, 0.06), (0.37, 0.66, 0.12), (0.1742, 0.1, 0.6449)


def profile_with(primaries):
    """sRGB's, with other primaries."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True):
        (offset,) = struct.unpack_from(">I", data, data.index(tag) + 4)
        struct.pack_into(">3i", data, offset + 8, *(round(n * 65536) for n in xyz))
    return bytes(data)


@pytest.mark.parametrize("convert", [False, True], ids=["dropped", "converted"])
def test_a_file_that_lost_its_wide_profile_is_the_poorer(convert):
    profile, image = profile_with(DISPLAY_P3), ImageEnhance.Color(IMAGE).enhance(1.5)
    narrow = colour.converted(image, profile) if convert else image.copy()
    narrow.info = {}
    assert goes(encode(narrow, quality=75), encode(image, "PNG", icc_profile=profile))
    assert not goes(encode(image, quality=75, icc_profile=profile), png(narrow))


@pytest.mark.parametrize("convert", [False, True], ids=["dropped", "converted"])
def test_a_file_that_lost_its_narrow_profile_is_the_poorer(convert):
    profile = profile_with(NARROW)
    original = encode(IMAGE, quality=95, icc_profile=profile)
    plain = colour.converted(IMAGE, profile) if convert else IMAGE.copy()
    plain.info = {}
    assert goes(encode(plain, quality=75), original)
    assert not goes(original, encode(plain, quality=75))


def test_a_file_never_goes_for_the_same_numbers_without_its_profile():
    dull = ImageEnhance.Color(IMAGE).enhance(0.3)
    assert not goes(encode(dull, quality=75, icc_profile=profile_with(NARROW)), png(dull))


RECOLOURINGS = {
    "grey": lambda image: image.convert("L"),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.25),
    "more contrast": lambda image: ImageEnhance.Contrast(image).enhance(1.4),
    "paler": lambda image: ImageEnhance.Color(image).enhance(0.6),
    "warmer": lambda image: image.convert("RGB", (1.08, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.92, 0)),
}


@pytest.mark.parametrize("change", RECOLOURINGS.values(), ids=RECOLOURINGS)
@pytest.mark.parametrize("factor", [1, 0.5])
def test_recolouring_counts_as_a_copy_only_on_request_and_without_a_local_edit(change, factor):
    copy, edit = (encode(scaled(change(i), factor), quality=85) for i in (IMAGE, dotted(IMAGE)))
    assert not is_copy(ORIGINAL, copy)
    assert difference(ORIGINAL, copy, recolour=True) is None
    assert not is_copy(ORIGINAL, edit, recolour=True)


def test_a_colour_picture_is_no_recolouring_of_a_grey_one():
    assert not is_copy(encode(IMAGE.convert("L"), quality=95), encode(IMAGE), recolour=True)


def test_recolouring_explains_neither_a_digit_nor_one_changed_colour():
    def light(fill):
        image = bill(8)
        ImageDraw.Draw(image).ellipse((200, 80, 280, 160), fill)
        return image

    assert not is_copy(png(bill(8)), encode(bill(3), quality=80), recolour=True)
    assert not is_copy(png(light((200, 40, 40))), encode(light((40, 200, 40))), recolour=True)
