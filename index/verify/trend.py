"""Find an edit that is too faint to show in any one block, but leans the same way in all.

An encoder's errors in the blocks' mean colours cancel out. A change of saturation, white
balance, contrast or tone, or a vignette, is a smooth function of colour and place, and remains.
So does a change of local contrast, which follows how a block stands out from its surroundings.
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
# Shrinking twice softens more than one filter explains, so a copy may lose more than it gains.
_CONTRAST_GAINED, _CONTRAST_LOST = _Bound(0.1, per_step=0.033), _Bound(0.25, per_step=0.083)
_SURROUNDINGS = 8  # pixels on each side of a block
_FEW_BLOCKS = 30  # with so few, a trend counts for less
# No more than this share of the blocks may be off by as much, as they are on smoothed skin.
_ASTRAY_SHARE, _ASTRAY = 0.02, _Bound(levels=0.6, per_step=0.15)
_GUESSED_STEP = 2.0  # levels, for a codec without tables
_SHIFT_IF_CUT = 1 / 16  # of a block's mean, as a share of its deviation
_PLAIN_DEVIATION = 0.3  # levels
_CHANCE_LEVELS = 8  # shared among the blocks, for a picture that has few
_SAMPLE_BLOCKS = 1024
# A block counts half as much if its pixels deviate by this many levels, or lose this many to RGB.
_HALF_WEIGHT_DEVIATION, _HALF_WEIGHT_CLIPPING = 16, 0.6
_HALF_IF_ASTRAY, _HALF_FOR_CONTRAST = 32, 64  # likewise, for edits that work on busy blocks


class BlockMeans:
    """The mean luma, blue and red of a sample of blocks, and how the copy has changed them.

    Each bound is wider by `slack` levels.
    """

    def __init__(self, pair: Pair, slack: float) -> None:
        self._luma = pair.ours.luma
        self._corners = blocks.scattered(self._luma.shape, _SAMPLE_BLOCKS)
        rgb = np.array([planes.rgb(self._corners) for planes in (pair.ours, pair.theirs)])
        shown = rgb.clip(0, 255)
        self._ours, theirs = (np.linalg.inv(TO_RGB) @ shown.mean(axis=3)).swapaxes(1, 2)
        self._change, self._slack = theirs - self._ours, slack
        self._deviation = blocks.contrast_of(shown[0, 1]) / 8
        # Where either was cut off at black or white, ringing and blur have shifted the mean.
        self._is_cut = blocks.any_in_row(np.abs(rgb[1] - 127.5).max(axis=0) > 126.5)
        self._clipping = np.abs(rgb - shown).mean(axis=(1, 3)).sum(axis=0)
        self._clipping += self._is_cut * self._deviation * _SHIFT_IF_CUT
        tables = steps_of(pair.copy)
        self._steps = np.array([_GUESSED_STEP if each is None else each[0] / 8 for each in tables])

    def _bound(self, limit: _Bound, plane: int = 0) -> float:
        return float(limit.levels + limit.per_step * self._steps[plane] + self._slack)

    def _weights(self, half_at: float) -> Floats:
        busy, clipped = self._deviation / half_at, self._clipping / _HALF_WEIGHT_CLIPPING
        return np.asarray(1 / (1 + busy**2 + clipped**2))

    def lean(self) -> bool:
        """Whether the copy's tones or colours differ as a whole."""
        ours, weights = self._ours, self._weights(_HALF_WEIGHT_DEVIATION)
        # All the pixels of a plain area are rounded the same way.
        rounding = np.outer(self._deviation < _PLAIN_DEVIATION, 0.5 + self._steps / 2)
        change = self._change * (np.abs(self._change) > rounding)
        light, (y, x) = ours[:, :1] / 128, 2 * self._corners / np.array([self._luma.shape]).T - 1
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
            return self._bound(limit, plane) + _CHANCE_LEVELS / len(change)

        spread = size(colour := colour - mean(colour))
        saturation = abs(mean(tint * colour.conj())) / (spread + 1e-3)
        return (
            size(tone) > bound(_BRIGHTNESS, 0)
            or size(tone - mean(tone)) > bound(_TONES, 0)
            or size(tint) > bound(_TINT, 1)
            or size(tint - mean(tint)) > bound(_COLOURS, 1)
            or saturation > max(bound(_SATURATION, 1), _MAX_SATURATION_SHARE * spread)
        )

    def differ_in_contrast(self) -> bool:
        """Whether blocks stand out more, or less, than they did: an editor's clarity."""
        weights = self._weights(_HALF_FOR_CONTRAST) * ~self._is_cut
        around = blocks.levels(self._luma, self._corners, _SURROUNDINGS).mean(axis=1)
        standing, change = self._ours[:, 0] - around, self._change[:, 0]
        change = change - weights @ change / (weights.sum() + 1)
        size = np.sqrt((weights @ standing**2 + 1) * (weights.sum() + _FEW_BLOCKS))
        gained = weights @ (standing * change) / size
        return not -self._bound(_CONTRAST_LOST) <= gained <= self._bound(_CONTRAST_GAINED)

    def stray(self) -> bool:
        """Whether many are off by more than rounding, though not enough to show in any one."""
        beyond = np.abs(self._change[:, 0]) - self._steps[0] / 2 - 2 * self._clipping
        beyond /= 1 + self._deviation / _HALF_IF_ASTRAY
        return bool(np.mean(beyond > self._bound(_ASTRAY)) > _ASTRAY_SHARE)
