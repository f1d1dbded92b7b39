"""Edits that a photo editor's sliders make: wide, soft, and steered by the picture itself."""

import random
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageChops, ImageEnhance, ImageFilter

_HUES = (0, 20, 40, 75, 110, 155)  # from red to blue, of 256
_SKIN = 15


def _levels(image: Image.Image) -> np.ndarray:
    return np.atleast_3d(np.asarray(image, np.float32))


def _picture(levels: np.ndarray) -> Image.Image:
    return Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))


def _softened(image: Image.Image, share_of_width: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(image.width * share_of_width))


def _where_hue_is(image: Image.Image, hue: int, leeway: int) -> Image.Image:
    hues, saturations, _ = image.convert("HSV").split()
    near = hues.point(lambda each: 255 * (abs((each - hue + 128) % 256 - 128) < leeway))
    return ImageChops.multiply(near, saturations.point(lambda each: min(255, 8 * each)))


def _clarity(image: Image.Image, rng: random.Random) -> Image.Image:
    radius, amount = rng.choice((1 / 150, 1 / 60, 1 / 30)), rng.choice((-0.2, 0.15, 0.2, 0.3))
    grey = image.convert("L")
    return _picture(_levels(image) + amount * (_levels(grey) - _levels(_softened(grey, radius))))


def _dehaze(image: Image.Image, rng: random.Random) -> Image.Image:
    darkest = Image.fromarray(np.asarray(image).min(axis=2))
    clear = 1 - rng.uniform(0.1, 0.25) * _levels(_softened(darkest, 1 / 40)) / 255
    return _picture(235 + (_levels(image) - 235) / clear)


def _shadows(image: Image.Image, rng: random.Random) -> Image.Image:
    dark = (1 - _levels(_softened(image.convert("L"), 1 / 80)) / 90).clip(0)
    return _picture(_levels(image) * (1 + rng.choice((-0.4, 0.4, 0.7)) * dark))


def _highlights(image: Image.Image, rng: random.Random) -> Image.Image:
    bright = ((_levels(_softened(image.convert("L"), 1 / 80)) - 170) / 85).clip(0)
    return _picture(_levels(image) * (1 - rng.uniform(0.05, 0.12) * bright))


def _one_colour(image: Image.Image, rng: random.Random) -> Image.Image:
    changed = ImageEnhance.Color(image).enhance(rng.choice((0.7, 1.25, 1.4)))
    return Image.composite(changed, image, _where_hue_is(image, rng.choice(_HUES), 22))


def _smoothed_skin(image: Image.Image, rng: random.Random) -> Image.Image:
    """Only faint detail goes, so the edges stay."""
    detail = _levels(image) - _levels(_softened(image, rng.choice((1 / 200, 1 / 100))))
    smooth = _picture(_levels(image) - detail * np.exp(-((detail / 30) ** 2)))
    return Image.composite(smooth, image, _softened(_where_hue_is(image, _SKIN, 12), 1 / 200))


SLIDERS: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    "clarity": _clarity,
    "dehaze": _dehaze,
    "shadows": _shadows,
    "highlights": _highlights,
    "one colour's saturation": _one_colour,
    "smoothed skin": _smoothed_skin,
}


def is_plain_to_see(before: Image.Image, after: Image.Image) -> bool:
    """Whether 2% of the picture changed by more than 8 levels, at a quarter of its size."""
    change = np.asarray(ImageChops.difference(before.reduce(4), after.reduce(4))).max(axis=2)
    return bool(np.mean(change > 8) > 0.02)
