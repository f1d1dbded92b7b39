"""Split a picture into the planes that are compared."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from dedupd.index.imaging import colour
from dedupd.index.verify.blocks import Plane

_BLUE = (-0.168736, -0.331264, 0.5, 128.0)
_RED = (0.5, -0.418688, -0.081312, 128.0)


@dataclass(frozen=True, slots=True)
class Planes:
    luma: Plane
    blue: Plane
    red: Plane
    alpha: Plane | None
    sampling: tuple[int, int]  # how much `blue` and `red` are reduced, across and down


def planes_of(image: Image.Image, sampling: tuple[int, int]) -> Planes:
    """`image` is L, RGB, RGBA or YCbCr."""
    alpha = np.asarray(image.getchannel("A")) if image.mode == "RGBA" else None
    image = colour.flattened(image)
    luma = image.getchannel("Y") if image.mode == "YCbCr" else colour.in_mode(image, "L")
    small = image.reduce(sampling) if sampling != (1, 1) else image
    return Planes(np.asarray(luma), *_chroma(small), alpha, sampling)


def _chroma(image: Image.Image) -> tuple[Plane, Plane]:
    if image.mode == "L":
        neutral = np.full((image.height, image.width), 128, np.uint8)
        return neutral, neutral
    if image.mode == "YCbCr":
        return np.asarray(image.getchannel("Cb")), np.asarray(image.getchannel("Cr"))
    return np.asarray(image.convert("L", _BLUE)), np.asarray(image.convert("L", _RED))
