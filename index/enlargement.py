"""Tell whether the larger of two pictures is only an enlargement of the smaller, a JPEG."""

import numpy as np
from PIL import Image

from dedupd.index import blocks
from dedupd.index.blocks import FREQUENCY, Plane
from dedupd.index.phash import Floats
from dedupd.index.resampling import Box, Extent, Filter, Resampler

_SIDE = 448
# A copy that one pass explains exactly is nearer to the larger picture to begin with.
_MAX_SHARED_IF_EXACT, _MAX_SHARED_IF_LOOSE = 0.72, 0.6
# Fewer coefficients than this prove nothing, so the share starts from as many at chance.
_ENOUGH = 50


class Centre:
    """The middle of the smaller picture, and the same part of the larger, shrunk to match."""

    def __init__(self, larger: Image.Image, extent: Extent, luma: Plane) -> None:
        height, width = luma.shape
        left, top, right, bottom = box = _middle(width, height)
        self.ours = Resampler(extent, (width, height), Filter.LANCZOS).part(larger, box)
        self.theirs = Image.fromarray(luma[top:bottom, left:right])
        self.ratio = min(2.0, larger.width / width)  # beyond 2 a round trip changes no further

    def is_enlarged(self, steps: Floats, looseness: float) -> bool:
        most = _MAX_SHARED_IF_EXACT + looseness * (_MAX_SHARED_IF_LOOSE - _MAX_SHARED_IF_EXACT)
        return self.shared_rounding(steps) > most

    def shared_rounding(self, steps: Floats) -> float:
        """The share of small coefficients in which the larger has the smaller's rounding error.

        By chance it is a half. Enlarging and shrinking again blurs a little, so the smaller
        goes the same way before they are compared.
        """
        levels, ours = _levels(self.theirs), blocks.spectrum(_levels(self.ours))
        in_steps = np.abs(blocks.spectrum(levels)) / steps
        small = (in_steps > 0.75) & (in_steps < 2.5) & (steps >= 3)
        small &= (FREQUENCY > 0) & (FREQUENCY < 0.6)
        small &= ((levels > 0) & (levels < 255)).all(axis=1, keepdims=True)
        size = self.theirs.size
        large = round(size[0] * self.ratio), round(size[1] * self.ratio)
        most = 0
        for filter in (Filter.LANCZOS, Filter.BICUBIC, Filter.BILINEAR):
            back = self.theirs.resize(large, filter).resize(size, Filter.LANCZOS)
            near = np.abs(blocks.spectrum(_levels(back)) - ours) < steps / 4
            most = max(most, int(np.sum(small & near)))
        return (most + _ENOUGH / 2) / (int(small.sum()) + _ENOUGH)


def _middle(width: int, height: int) -> Box:
    left, top = (max(0, n - _SIDE) // 16 * 8 for n in (width, height))
    return left, top, min(width, left + _SIDE), min(height, top + _SIDE)


def _levels(image: Image.Image) -> Floats:
    return blocks.blocks_of(np.asarray(image.convert("L"))).reshape(-1, 64).astype(np.float32)
