"""Resize one plane by matrix products, which is about three times as fast as Pillow.

The result is within a level of Pillow's, except where Pillow clips between its two passes.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify.blocks import Plane

Filter = Image.Resampling

REACH = {Filter.LANCZOS: 3, Filter.BICUBIC: 2, Filter.BILINEAR: 1}
_STRIP = 32  # narrow, so that few of the weights multiplied are zeros


def resized(
    plane: Plane, size: tuple[int, int], filter: Filter, box: tuple[float, float, float, float]
) -> Plane:
    width, height = size
    left, top, right, bottom = box
    lower = np.empty((height, plane.shape[1]), np.float32)
    for made, used, weights in _strips(plane.shape[0], top, bottom, height, filter):
        np.matmul(weights, plane[used].astype(np.float32), out=lower[made])
    result = np.empty((height, width), np.uint8)
    for made, used, weights in _strips(plane.shape[1], left, right, width, filter):
        result[:, made] = (lower[:, used] @ weights.T + 0.5).clip(0, 255)
    return result


def _strips(
    pixels: int, start: float, stop: float, count: int, filter: Filter
) -> list[tuple[slice, slice, Floats]]:
    """For each strip of the output: its place, the input that it draws on, and the weights."""
    scale = (stop - start) / count
    stretch = max(scale, 1.0)
    reach = REACH[filter] * stretch
    strips = []
    for first in range(0, count, _STRIP):
        made = slice(first, min(count, first + _STRIP))
        centres = start + (np.arange(made.start, made.stop) + 0.5) * scale
        used = slice(max(0, int(centres[0] - reach)), min(pixels, int(centres[-1] + reach) + 1))
        offsets = (np.arange(used.start, used.stop) + 0.5 - centres[:, None]) / stretch
        weights = _kernel(filter, np.abs(offsets).astype(np.float32))
        strips.append((made, used, weights / weights.sum(axis=1, keepdims=True)))
    return strips


def _kernel(filter: Filter, x: Floats) -> Floats:
    weights: NDArray[np.floating]
    if filter is Filter.LANCZOS:
        weights = np.sinc(x) * np.sinc(x / 3)
    elif filter is Filter.BICUBIC:
        weights = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - x / 2) * x - 4) * x + 2)
    else:
        weights = 1 - x
    return np.asarray(weights * (x < REACH[filter]), np.float32)
