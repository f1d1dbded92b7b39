"""Find an edit that is too faint to show in any one block, but leans the same way in all.

An encoder's errors in the blocks' mean colours cancel out. A change of saturation, white
balance, contrast or tone, or a vignette, is a smooth function of colour and place, and remains.
"""

from typing import NamedTuple

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks
from dedupd.index.verify.planes import TO_RGB, Pair, steps_of


class _Bound(NamedTuple):
    """The most that a trend may move the mean of a typical block."""

    levels: float
    per_step: float  # plus this share of the step to which the copy rounds a block's mean


_BRIGHTNESS = _Bound(levels=0.6, per_step=0.35)
_TONES = _Bound(levels=0.3, per_step=0.08)  # what is left without an even shift
_TINT = _Bound(levels=0.88, per_step=0.1)  # converters disagree by half a level on what is grey
_COLOURS = _Bound(levels=0.42, per_step=0.13)  # likewise
_SATURATION = _Bound(levels=0.15, per_step=0.25)
_MAX_SATURATION_SHARE = 0.045  # a change of saturation or hue must be past this too
_GUESSED_STEP = 2.0  # levels, for a codec without tables
_SHIFT_IF_CUT = 1 / 16  # of a block's mean, as a share of its deviation
_PLAIN_DEVIATION = 0.3  # levels
_CHANCE_LEVELS = 8  # shared among the blocks, for a picture that has few
_SAMPLE_BLOCKS = 1024
# A block counts half as much if its pixels deviate by this many levels, or lose this many to RGB.
_HALF_WEIGHT_DEVIATION, _HALF_WEIGHT_CLIPPING = 16, 0.6


def leans(pair: Pair, slack: float) -> bool:
    """Whether the copy's tones or colours differ as a whole, by `slack` levels more than usual."""
    corners = blocks.scattered(pair.theirs.luma.shape, _SAMPLE_BLOCKS)
    rgb = np.array([planes.rgb(corners) for planes in (pair.ours, pair.theirs)])
    shown = rgb.clip(0, 255)
    ours, theirs = (np.linalg.inv(TO_RGB) @ shown.mean(axis=3)).swapaxes(1, 2)
    deviation = blocks.contrast_of(shown[0, 1]) / 8
    # Where either was cut off at black or white, ringing and blur have shifted the mean.
    is_cut = blocks.any_in_row(np.abs(rgb[1] - 127.5).max(axis=0) > 126.5)
    clipping = (
        np.abs(rgb - shown).mean(axis=(1, 3)).sum(axis=0) + is_cut * deviation * _SHIFT_IF_CUT
    )
    weights = 1 / (
        1 + (deviation / _HALF_WEIGHT_DEVIATION) ** 2 + (clipping / _HALF_WEIGHT_CLIPPING) ** 2
    )
    steps = np.array([_GUESSED_STEP if s is None else s[0] / 8 for s in steps_of(pair.copy)])
    # All the pixels of a plain area are rounded the same way.
    rounding = np.outer(deviation < _PLAIN_DEVIATION, 0.5 + steps / 2)
    change = (theirs - ours) * (np.abs(theirs - ours) > rounding)
    slack += _CHANCE_LEVELS / len(change)
    light, (y, x) = ours[:, :1] / 128, 2 * corners / np.array([pair.theirs.luma.shape]).T - 1
    terms = np.c_[(light - 1) ** range(4), ours[:, 1:] / 32, light * np.c_[x, y, x**2 + y**2]]
    weighted = terms.T * (weights / weights.sum())
    mix = np.linalg.solve(weighted @ terms + 1e-5 * np.eye(len(weighted)), weighted @ change)
    # Blue and red as one complex number, which saturation scales and hue turns.
    tone, tint, colour = terms @ mix[:, 0], terms @ mix[:, 1:] @ (1, 1j), ours[:, 1:] @ (1, 1j)

    def mean(values: Floats) -> complex:
        return complex(np.average(values, weights=weights))

    def size(values: Floats) -> float:
        return float(np.sqrt(mean(np.abs(values) ** 2).real))

    def bound(limit: _Bound, plane: int) -> float:
        return float(limit.levels + limit.per_step * steps[plane] + slack)

    spread = size(colour := colour - mean(colour))
    saturation = abs(mean(tint * colour.conj())) / (spread + 1e-3)
    return (
        size(tone) > bound(_BRIGHTNESS, 0)
        or size(tone - mean(tone)) > bound(_TONES, 0)
        or size(tint) > bound(_TINT, 1)
        or size(tint - mean(tint)) > bound(_COLOURS, 1)
        or saturation > max(bound(_SATURATION, 1), _MAX_SATURATION_SHARE * spread)
    )
