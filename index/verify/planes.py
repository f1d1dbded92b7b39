"""Split a picture into the planes that are compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.verify.blocks import NO_STEPS, Plane

_BLUE = (-0.168736, -0.331264, 0.5, 128.0)
_RED = (0.5, -0.418688, -0.081312, 128.0)


@dataclass(frozen=True, slots=True)
class Planes:
    """A picture as JPEG splits it, and its transparency if it has any."""

    luma: Plane
    chroma: tuple[Plane, Plane]
    alpha: Plane | None
    sampling: tuple[int, int]  # how much `chroma` is reduced, across and down


@dataclass(frozen=True, slots=True)
class Pair:
    """An original and its supposed copy, in the frame in which the copy is stored."""

    original: Source
    copy: Source
    turn: int  # from the original as it is stored
    larger: Planes  # the original's
    ours: Planes  # those at the copy's size
    theirs: Planes
    gain: float = 1.0  # what shrinking left of a wave eight pixels long

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.ours.luma.size / self.larger.luma.size))


def steps_of(source: Source) -> Sequence[Floats | None]:
    """The quantisation steps of luma, blue and red: zeros if lossless, None if unknown."""
    if source.is_lossless():
        return [NO_STEPS] * 3
    header, tables = source.header, [np.array(t, np.float32).clip(1) for t in source.tables()]
    if not tables or header.mode == "CMYK" or header.info.get("adobe_transform") == 0:
        return [None] * 3
    return [*tables, NO_STEPS, NO_STEPS][:3]


def planes_of(image: Image.Image, sampling: tuple[int, int]) -> Planes:
    """`image` is L, RGB, RGBA or YCbCr."""
    alpha = np.asarray(image.getchannel("A")) if image.mode == "RGBA" else None
    image = colour.flattened(image)
    luma = image.getchannel("Y") if image.mode == "YCbCr" else colour.in_mode(image, "L")
    small = image.reduce(sampling) if sampling != (1, 1) else image
    if small.mode == "YCbCr":
        blue, red = small.getchannel("Cb"), small.getchannel("Cr")
    else:
        blue, red = (colour.in_mode(small, "RGB").convert("L", row) for row in (_BLUE, _RED))
    return Planes(np.asarray(luma), (np.asarray(blue), np.asarray(red)), alpha, sampling)
