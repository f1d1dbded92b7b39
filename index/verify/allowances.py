"""Decide how much a copy may differ, from its encoding and from how well most of it fits.

An edit is local and an encoder is not. So a picture whose typical block is exactly one
encoding away from the reference is held to that everywhere, and only one that is further off
all over, having been compressed again or shrunk by an unknown filter, is given more.
"""

from dataclasses import replace
from enum import Enum

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify.blocks import FREQUENCY
from dedupd.index.verify.residual import Allowance, Residual
from dedupd.index.verify.statistics import Grain

NO_STEPS = np.zeros(64, np.float32)
_RESAMPLING = (0.02 + 0.06 * FREQUENCY).astype(np.float32)
_CHROMA_RESAMPLING = (0.15 + 0.15 * FREQUENCY).astype(np.float32)
# One pass errs by half a step, and each earlier one adds to that.
_ONE_PASS, _TWO_PASSES, _MANY_PASSES = 0.65, 0.8, 1.3
# The share of detailed blocks that must be astray for a misfit of 1.
_ASTRAY_WHEN_LOOSE = 0.4
_ASTRAY_BY_AN_EDIT = 4
_PROBED = 256
_UNKNOWN_RESAMPLING = 0.3
_RECOLOURED_ROUNDING = 2.5
# Codecs without tables get a step of this many times their measured noise, up to a cap.
_STEP_PER_NOISE, _MAX_STEP = 5.5, 37.0
_PEAK_PER_NOISE, _MIN_PEAK = 11.0, 26.0


class Scaling(Enum):
    """How the reference came to the copy's size, and the least resampling error that leaves."""

    NONE = 0.0
    EXACT = 0.1
    ROUGH = 0.5  # from a reduced decode


def for_luma(residual: Residual, grain: Grain, steps: Floats | None, scaling: Scaling) -> Allowance:
    """`steps` is None for a lossy codec whose quantiser is unknown."""
    resampling = NO_STEPS if scaling is Scaling.NONE else _RESAMPLING
    if steps is None:
        noise = min(grain.noise(), _MAX_STEP / _STEP_PER_NOISE)
        peak = _MIN_PEAK + _PEAK_PER_NOISE * noise
        per_contrast = resampling * max(scaling.value, _UNKNOWN_RESAMPLING)
        return Allowance(_estimated_steps(noise), 1.0, per_contrast, peak=peak)
    looseness = _misfit(residual, grain, Allowance(steps, 0.5, NO_STEPS, rounding=0.5))
    share = _ONE_PASS + looseness * (_MANY_PASSES - _ONE_PASS)
    slack = scaling.value
    if looseness and scaling is not Scaling.NONE:
        # Further passes err by steps. Only a filter that is not known errs by contrast.
        by_filter = _misfit(residual, grain, Allowance(steps, _TWO_PASSES, NO_STEPS, looseness))
        slack = max(slack, looseness * min(1, _UNKNOWN_RESAMPLING + 2 * by_filter))
    return Allowance(steps, share, resampling * slack, looseness)


def for_chroma(residual: Residual, steps: Floats | None, luma: Allowance) -> Allowance:
    """Encoders halve chroma, and decoders smooth it, once for each pass that luma shows."""
    if steps is None:
        own = _estimated_steps(Grain(residual).noise())
        return Allowance(
            np.maximum(own, luma.steps), 0.9, _CHROMA_RESAMPLING, rounding=luma.rounding
        )
    per_contrast = _CHROMA_RESAMPLING * (0.8 + luma.looseness)
    return Allowance(steps, luma.share + 0.05, per_contrast, rounding=luma.rounding)


def after_recolouring(luma: Allowance) -> Allowance:
    """Fitted curves are a level or two off, and do not commute with resampling."""
    per_contrast = np.maximum(luma.per_contrast, _RESAMPLING / 2)
    return replace(luma, per_contrast=per_contrast, rounding=_RECOLOURED_ROUNDING)


def _misfit(residual: Residual, grain: Grain, allowance: Allowance) -> float:
    """From 0, where `allowance` explains the detailed blocks, to 1, where many are further off."""
    busy = grain.sample[grain.busy]
    if len(busy) <= _ASTRAY_BY_AN_EDIT:
        return 0.0
    busy = busy[:: 1 + len(busy) // _PROBED]
    astray = np.count_nonzero(residual.excess(busy, allowance) > 1) - _ASTRAY_BY_AN_EDIT
    return float(np.clip(astray / len(busy) / _ASTRAY_WHEN_LOOSE, 0, 1) ** 0.5)


def _estimated_steps(noise: float) -> Floats:
    step = min(_MAX_STEP, _STEP_PER_NOISE * noise + 2)
    return np.asarray(step * (1 + 0.5 * FREQUENCY), np.float32)
