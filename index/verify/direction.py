"""Doubt a copy whose every block is within bounds, but which may be the better picture."""

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging.decode import Source
from dedupd.index.records import Trait
from dedupd.index.verify.statistics import Grain, rounding_noise

_MAX_NEW_DETAIL = 0.04
_MIN_DROPPED_IN_QUARTERS, _MIN_TOTAL_LOSS = -0.43, -0.48
_MIN_LOST_BETWEEN_LOSSY = 0.15
_MIN_NOISE_OVER_JPEG = 2.3
_ONE_ROUNDING = 0.75, 1.3
_BETTER = "it may be the better of the two"


def doubt(original: Source, grain: Grain, steps: Floats | None, scale: float) -> str | None:
    """`steps` is the copy's luma table: zeros if it is lossless, None if it is unknown."""
    unrated = not original.is_jpeg and (
        original.traits() & (Trait.LOSSLESS | Trait.PALETTE) != Trait.LOSSLESS
    )
    if steps is None:
        return _doubt_without_tables(original, grain, scale, unrated)
    if steps.any() and grain.new_detail(steps) > _MAX_NEW_DETAIL:
        return "it has fine detail that the other lacks"
    if unrated and scale == 1 and steps.any():
        ratio = grain.error_over_rounding(steps)
        if ratio is not None and not _ONE_ROUNDING[0] < ratio < _ONE_ROUNDING[1]:
            return _BETTER
    return None


def _doubt_without_tables(
    original: Source, grain: Grain, scale: float, unrated: bool
) -> str | None:
    lost, (in_blocks, in_quarters) = grain.detail_lost(), grain.detail_dropped()
    if (
        in_quarters < _MIN_DROPPED_IN_QUARTERS
        or lost + in_blocks + in_quarters / 2 < _MIN_TOTAL_LOSS
        or (unrated and scale == 1 and lost < _MIN_LOST_BETWEEN_LOSSY)
    ):
        return _BETTER
    own = grain.earlier_noise() if scale == 1 else 0.0
    if original.is_jpeg:
        own = max(own, rounding_noise(np.array(original.tables()[0], np.float32)) * scale)
    return _BETTER if grain.noise() < _MIN_NOISE_OVER_JPEG * own else None
