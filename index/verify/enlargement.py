"""Tell whether the larger of two pictures is only an enlargement of the smaller.

Shrunk again, an enlargement gives the smaller picture back, compression errors and all, but a
little blurred. So the smaller makes the same round trip before they are compared.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import FREQUENCY, Plane
from dedupd.index.verify.resampling import Box, Extent, Filter, Resampler

# Enough blocks to tell by. In a large picture fewer, since the time is better spent elsewhere.
_SIDE, _SIDE_IF_LARGE, _LARGE = 448, 256, 1000
# A copy that one pass explains exactly is nearer to the larger picture to begin with.
_MAX_SHARED_IF_EXACT, _MAX_SHARED_IF_LOOSE = 0.72, 0.6
_MIN_ERROR_AFTER_ROUND_TRIP = 0.8
# Fewer coefficients than this prove nothing, so the share starts from as many at chance.
_ENOUGH = 50


class Centre:
    """The middle of the smaller picture, and the same part of the larger, shrunk to match."""

    def __init__(self, larger: Image.Image, extent: Extent, luma: Plane) -> None:
        height, width = luma.shape
        left, top, right, bottom = box = _middle(width, height)
        self.ours = _levels(Resampler(extent, (width, height), Filter.LANCZOS).part(larger, box))
        self.smaller = Image.fromarray(luma[top:bottom, left:right])
        self.theirs = _levels(self.smaller)
        self.ratio = min(2.0, larger.width / width)  # beyond 2 a round trip changes no further

    def is_enlarged(self, steps: Floats | None, looseness: float) -> bool:
        """`steps` is the smaller's luma table: zeros if it is lossless, None if it is unknown."""
        if steps is None or not steps.any():
            return self.error_after_round_trip() < _MIN_ERROR_AFTER_ROUND_TRIP
        most = _MAX_SHARED_IF_EXACT + looseness * (_MAX_SHARED_IF_LOOSE - _MAX_SHARED_IF_EXACT)
        return self.shared_rounding(steps) > most

    def shared_rounding(self, steps: Floats) -> float:
        """The share of small coefficients in which the larger has a JPEG's rounding error.

        By chance it is a half.
        """
        in_steps = np.abs(blocks.spectrum(self.theirs)) / steps
        small = (in_steps > 0.75) & (in_steps < 2.5) & (steps >= 3)
        small &= (FREQUENCY > 0) & (FREQUENCY < 0.6)
        small &= ((self.theirs > 0) & (self.theirs < 255)).all(axis=1, keepdims=True)
        errors = (np.abs((back - self.ours) @ blocks.DCT) for back in self._round_trips())
        most = max(np.count_nonzero(small & (error < steps / 4)) for error in errors)
        return float((most + _ENOUGH / 2) / (np.count_nonzero(small) + _ENOUGH))

    def error_after_round_trip(self) -> float:
        """As a multiple of the error before it. Blurring brings a true copy no nearer."""

        def error(levels: Floats) -> float:
            return float(np.sqrt(np.mean((levels - self.ours) ** 2) + 1 / 12))

        return min(map(error, self._round_trips())) / error(self.theirs)

    def _round_trips(self) -> Iterator[Floats]:
        size = self.smaller.size
        large = round(size[0] * self.ratio), round(size[1] * self.ratio)
        for filter in (Filter.LANCZOS, Filter.BICUBIC, Filter.BILINEAR):
            yield _levels(self.smaller.resize(large, filter).resize(size, Filter.LANCZOS))


def _middle(width: int, height: int) -> Box:
    side = _SIDE_IF_LARGE if max(width, height) > _LARGE else _SIDE
    left, top = (max(0, n - side) // 16 * 8 for n in (width, height))
    return left, top, min(width, left + side), min(height, top + side)


def _levels(image: Image.Image) -> Floats:
    return blocks.blocks_of(np.asarray(image.convert("L"))).reshape(-1, 64).astype(np.float32)
