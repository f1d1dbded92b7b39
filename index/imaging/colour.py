"""Colour profiles and pixel modes."""

import hashlib
import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

SRGB = b""
DEEP_GREY_MODES = ("I;16", "I;16L", "I;16B", "I;16N")
_MODE_OF_SPACE = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}


@lru_cache(maxsize=16)
def _transform(source: bytes, target: bytes) -> "ImageCmsTransform | None":
    from PIL import ImageCms

    def profile(data: bytes) -> ImageCms.ImageCmsProfile:
        return ImageCms.ImageCmsProfile(
            io.BytesIO(data) if data else ImageCms.createProfile("sRGB")
        )

    try:
        return ImageCms.buildTransform(profile(source), profile(target), _mode_of(source), "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None


def _mode_of(profile: bytes) -> str:
    return _MODE_OF_SPACE.get(profile[16:20], "RGB")


@lru_cache(maxsize=16)
def _probe(profile: bytes) -> bytes | None:
    """How a grid of colours looks under `profile`; None where it looks as it does in sRGB."""
    transform = _transform(profile, SRGB)
    if transform is None:  # viewers ignore a broken profile too
        return None
    levels = np.linspace(0, 255, 9).astype(np.uint8)
    grid = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(27, 27, 3)
    before = Image.fromarray(grid).convert(_mode_of(profile))
    after = transform.apply(before)
    # Renditions of sRGB differ by a few levels in the dark channels of saturated colours.
    shift = np.abs(np.asarray(after, np.int16) - np.asarray(before.convert("RGB")))
    return None if shift.mean() < 0.5 and shift.max() <= 8 else after.tobytes()


def looks_like_srgb(profile: bytes) -> bool:
    return _transform(profile, SRGB) is not None and _probe(profile) is None


def profile_of(image: Image.Image) -> bytes:
    """The profile that applies to `image`, with every rendition of sRGB as SRGB."""
    profile = image.info.get("icc_profile")
    if not isinstance(profile, bytes) or not profile:
        return SRGB
    is_grey = Image.getmodebase(image.mode) == "L"
    fits = {"CMYK": image.mode == "CMYK", "L": is_grey, "RGB": image.mode != "CMYK"}
    return profile if fits[_mode_of(profile)] and _probe(profile) else SRGB


def space_id(profile: bytes) -> bytes:
    """Equal for profiles that are the same but for their date and description."""
    return hashlib.sha256(_probe(profile) or b"").digest() if profile else SRGB


def eight_bit(image: Image.Image) -> Image.Image:
    """`image` as L, RGB, RGBA or CMYK; RGBA only if something shows through."""
    if image.mode in DEEP_GREY_MODES:
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        spread = float(values.max()) - float(values.min()) or 1.0
        return Image.fromarray(((values - values.min()) * (255 / spread)).astype(np.uint8))
    if image.has_transparency_data:
        image = in_mode(image, "RGBA")
        return image.convert("RGB") if image.getchannel("A").getextrema()[0] == 255 else image
    if image.mode in ("L", "CMYK"):
        return image
    return in_mode(image, "L" if image.mode == "1" else "RGB")


def in_mode(image: Image.Image, mode: str) -> Image.Image:
    """Like convert(), without the copy where there is nothing to convert."""
    return image if image.mode == mode else image.convert(mode)


def converted(image: Image.Image, source: bytes, target: bytes = SRGB) -> Image.Image:
    """An `eight_bit` image in the RGB space `target`, as L, RGB or RGBA."""
    transform = None if space_id(source) == space_id(target) else _transform(source, target)
    if transform is None:
        return image.convert("RGB") if image.mode == "CMYK" else image
    result = transform.apply(in_mode(image, _mode_of(source)))
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    return result


def is_rgb(profile: bytes) -> bool:
    return _mode_of(profile) == "RGB"


def flattened(image: Image.Image) -> Image.Image:
    """Alpha laid over a grey on which both black and white line art show."""
    if image.mode != "RGBA":
        return image
    ground = Image.new("RGB", image.size, (160, 160, 160))
    ground.paste(image, mask=image)
    return ground
