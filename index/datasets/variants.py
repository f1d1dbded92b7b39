"""Calibration's pictures: the fifteen variants of one, and a synthetic corpus."""

import os
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from dedupd.index.comparison import Side
from dedupd.index.imaging.preview import preview_of
from dedupd.index.limits import Limits

FAMILIES = ("gradients", "shapes", "noise", "text")
_SYNTHETIC_SIDE = 384
_LONGEST_SIDE = 1024
_ORIGINAL_QUALITY, _EDITED_QUALITY = 97, 90

Picture = Image.Image


def _scaled(image: Picture, factor: float) -> Picture:
    size = max(1, round(image.width * factor)), max(1, round(image.height * factor))
    return image.resize(size, Image.Resampling.LANCZOS)


def _cropped(image: Picture, share: float) -> Picture:
    x, y = round(image.width * share), round(image.height * share)
    return image.crop((x, y, image.width - x, image.height - y))


def _watermarked(image: Picture) -> Picture:
    image, font = image.copy(), ImageFont.load_default(max(8, image.width // 8))
    centre = image.width / 2, image.height / 2
    ImageDraw.Draw(image, "RGBA").text(centre, "SAMPLE", (255, 255, 255, 110), font, "mm")
    return image


# Each is a change, and the JPEG quality at which the result is saved.
VARIANTS: dict[str, tuple[Callable[[Picture], Picture], int]] = {
    **{f"jpeg {quality}": (Picture.copy, quality) for quality in (95, 75, 40, 15)},
    "half size": (lambda image: _scaled(image, 0.5), _EDITED_QUALITY),
    "double size": (lambda image: _scaled(image, 2), _EDITED_QUALITY),
    "crop 3%": (lambda image: _cropped(image, 0.03), _EDITED_QUALITY),
    "crop 10%": (lambda image: _cropped(image, 0.10), _EDITED_QUALITY),
    "rotate 90°": (lambda image: image.rotate(90, expand=True), _EDITED_QUALITY),
    "rotate 2°": (lambda image: image.rotate(2, Image.Resampling.BICUBIC), _EDITED_QUALITY),
    "brighter": (lambda image: ImageEnhance.Brightness(image).enhance(1.25), _EDITED_QUALITY),
    "more contrast": (lambda image: ImageEnhance.Contrast(image).enhance(1.4), _EDITED_QUALITY),
    "watermark": (_watermarked, _EDITED_QUALITY),
    "mirror": (ImageOps.mirror, _EDITED_QUALITY),
    "grey": (ImageOps.grayscale, _EDITED_QUALITY),
}


def synthetic(number: int) -> Picture:
    rng, side = np.random.default_rng(number), _SYNTHETIC_SIDE

    def colour() -> tuple[int, ...]:
        return tuple(rng.integers(0, 256, 3).tolist())

    family = FAMILIES[number % len(FAMILIES)]
    if family == "gradients":
        angle, (y, x) = rng.uniform(0, 2 * np.pi), np.ogrid[:side, :side]
        along = x * np.cos(angle) + y * np.sin(angle)
        share = ((along - along.min()) / np.ptp(along))[..., None]
        return Image.fromarray((share * colour() + (1 - share) * colour()).round().astype(np.uint8))
    if family == "noise":
        cells = int(rng.choice([12, 24, 48, 96]))
        noise = Image.fromarray(rng.integers(0, 256, (cells, cells, 3), np.uint8))
        return noise.resize((side, side), Image.Resampling.BICUBIC)
    paper = tuple(rng.integers(225, 256, 3).tolist())
    image = Image.new("RGB", (side, side), colour() if family == "shapes" else paper)
    draw = ImageDraw.Draw(image)
    if family == "shapes":
        for _ in range(rng.integers(4, 12)):
            (left, top), (width, height) = rng.integers(0, side, 2), rng.integers(20, 160, 2)
            shape = draw.ellipse if rng.random() < 0.5 else draw.rectangle
            shape((left - width, top - height, left + width, top + height), colour())
        return image
    size, letters = int(rng.integers(14, 30)), list("abcdefghijklmnopqrstuvwxyz      ")
    for top in range(16, side - 2 * size, round(size * 1.4)):
        line = "".join(rng.choice(letters, rng.integers(side // size, 2 * side // size)))
        draw.text((16, top), line, (20, 20, 20), ImageFont.load_default(size))
    return image


def write_family(source: Side | int, number: int, folder: str, *, limits: Limits) -> list[str]:
    """An original, from a user's picture or made up, and then each of its variants."""
    if isinstance(source, int):
        image = synthetic(source)
    else:
        image = preview_of(source, _LONGEST_SIDE * 3 // 4, limits)
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    paths = [os.path.join(folder, f"{number}-{n}.jpg") for n in range(len(VARIANTS) + 1)]
    Image.frombytes("RGB", image.size, image.tobytes()).save(paths[0], quality=_ORIGINAL_QUALITY)
    with Image.open(paths[0]) as original:
        for path, (change, quality) in zip(paths[1:], VARIANTS.values(), strict=True):
            change(original).save(path, quality=quality)
    return paths
