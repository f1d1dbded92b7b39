"""Pictures for a browser: any format as upright sRGB, with no metadata."""

import io
from functools import reduce

from PIL import Image, ImageChops, ImageFilter, ImageOps

from dedupd.index.comparison import Side
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.orientation import turn_image, undo
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import kind_of

Rendition = tuple[str, bytes]  # a media type, and the file
_LARGEST_SIDE = 16384  # more than browsers will draw
_THUMBNAIL_SIDE = 1000  # up to here, a quick load matters more than fine detail
# In levels of 255. Compression errs up and down by turns, so little of it outlasts a blur.
_BLUR_PIXELS, _LEFT_BY_COMPRESSION, _GAIN = 2.0, 10, 8
_LIGHTEST_GREY = 70


def _fitted(picture: Side, side: int, limits: Limits, at: float = 0) -> Image.Image:
    """Within `side` pixels each way; 0 is full size. `at` is a share of a video's length."""
    known = picture.fingerprint
    if known.format is Format.JPEG and not known.width:
        return _remains_of_jpeg(picture, side or _THUMBNAIL_SIDE, limits)
    longest = max(known.width, known.height, 1)
    side = min(side or _LARGEST_SIDE, longest)
    limits.reserve(16 * known.pixels * (side / longest) ** 2)
    short_side = max(1, side * min(known.width, known.height) // longest)
    [image] = kind_of(known.format).previews(picture, [at], short_side, limits)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return image


def _remains_of_jpeg(picture: Side, side: int, limits: Limits) -> Image.Image:
    """With the end marker that it has lost, a decoder draws it as far as it goes."""
    with decoding():
        image = Image.open(io.BytesIO(bytes_of(picture, limits) + b"\xff\xd9"), formats=["JPEG"])
        limits.admit_size(*image.size)
        limits.reserve(8 * image.width * image.height)
        image.thumbnail((side, side))
        return ImageOps.exif_transpose(image).convert("RGB")


def _encoded(image: Image.Image, lossless: bool) -> Rendition:
    image.info.clear()
    file = io.BytesIO()
    if lossless:
        image.save(file, "PNG", compress_level=1)
    else:
        is_small = max(image.size) <= _THUMBNAIL_SIDE
        image.save(file, "JPEG", quality=82 if is_small else 90, subsampling=2 if is_small else 0)
    return f"image/{'png' if lossless else 'jpeg'}", file.getvalue()


def thumbnail(picture: Side, side: int, at: float, *, limits: Limits) -> Rendition:
    return _encoded(_fitted(picture, side, limits, at), lossless=False)


def view(picture: Side, turn: int, side: int, *, limits: Limits) -> Rendition:
    """With `turn` undone. At full size it is lossless, so that what is seen is what is there."""
    return _encoded(turn_image(_fitted(picture, side, limits), undo(turn)), lossless=not side)


def difference(
    picture: Side, other: Side, turn: int, side: int, second: float, *, limits: Limits
) -> Rendition:
    """Black where they agree, grey for what compression does, and then red to yellow.

    They are compared at the full size of the smaller, and videos at that `second`.
    """

    def drawn(each: Side) -> Image.Image:
        length = each.fingerprint.clip.seconds if each.fingerprint.clip else 0
        return _fitted(each, smaller, limits, min(1, second / length) if length else 0)

    smaller = min(max(each.fingerprint.width, each.fingerprint.height) for each in (picture, other))
    theirs = drawn(other)
    ours = turn_image(drawn(picture), undo(turn)).resize(theirs.size, Image.Resampling.LANCZOS)
    blur = ImageFilter.GaussianBlur(_BLUR_PIXELS)
    grey = _apart(ours, theirs).point(lambda level: min(_LIGHTEST_GREY, 2 * level))
    heat = _apart(ours.filter(blur), theirs.filter(blur)).point(
        lambda level: min(255, max(0, level - _LEFT_BY_COMPRESSION) * _GAIN)
    )
    colours = ImageOps.colorize(heat, "black", "yellow", mid="#d02020", midpoint=48)
    image = ImageChops.lighter(colours, grey.convert("RGB"))
    if side:
        image.thumbnail((side, side), Image.Resampling.BOX)
    return _encoded(image, lossless=not side)


def _apart(ours: Image.Image, theirs: Image.Image) -> Image.Image:
    """How far, in the band that differs most."""
    return reduce(ImageChops.lighter, ImageChops.difference(ours, theirs).split())
