"""Judge the difference between two planes, block by block, in the frequency domain.

A JPEG's error is bounded for each coefficient of each 8×8 block by its table, so that is
where a change that no encoder made stands out. docs/verification.md gives the margins.
"""

from dataclasses import dataclass

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks, clipping
from dedupd.index.verify.blocks import DCT, Indices, Plane
from dedupd.index.verify.planes import Planes

_BLOCKS_AT_ONCE = 4096  # stays in the cache
# Rounding to 8 bits; in a flat block every pixel rounds the same way, which lands on DC.
_ROUNDING = np.array([9.0] + [3.0] * 63, np.float32)
# A block cut off by the picture's edge spreads its error over all frequencies.
_CROPPED_BLOCK = 2.0
_UNCLIPPING_ROUNDS = 12


@dataclass(frozen=True, slots=True)
class Allowance:
    """What may differ in one plane of a true copy."""

    steps: Floats  # the copy's quantisation step for each coefficient
    share: float  # how many steps a coefficient may be off
    per_contrast: Floats  # what resampling may change, as a share of the block's contrast
    looseness: float = 0.0  # from 0 for a single encoding to 1 for several
    peak: float = np.inf  # how far one pixel may be off
    rounding: float = 1.0  # the share of the worst rounding error that is allowed

    @property
    def floor(self) -> Floats:
        return self.share * self.steps + self.rounding * _ROUNDING


@dataclass(frozen=True, slots=True)
class Worst:
    """The worst block: its difference as a multiple of the allowance, and its corner."""

    excess: float
    x: int = 0
    y: int = 0


class Residual:
    """The same plane of the reference and of the copy. Give luma the copy's `colours` too."""

    def __init__(self, ours: Plane, theirs: Plane, colours: Planes | None = None) -> None:
        self.plane, self.colours = ours, colours
        self.ours = blocks.blocks_of(ours)
        self.theirs = blocks.blocks_of(theirs, padding_from=ours)
        self.rows, self.columns = self.ours.shape[:2]

    def shift(self) -> float:
        """The mean change in level."""
        sample = blocks.scattered(self.plane.shape, _BLOCKS_AT_ONCE)
        return float(np.mean(blocks.picked(self.theirs, sample) - blocks.picked(self.ours, sample)))

    def past(self, allowance: Allowance) -> Worst | None:
        """The worst block of the first strip that holds a difference past the allowance."""
        scaled_dct = DCT / allowance.floor
        stride = max(1, _BLOCKS_AT_ONCE // self.columns)
        for top in range(0, self.rows, stride):
            a, b = (blocks.flat(grid[top : top + stride]) for grid in (self.ours, self.theirs))
            difference = np.subtract(b, a, dtype=np.int16)
            scaled = difference.astype(np.float32) @ scaled_dct
            over = np.abs(scaled, out=scaled) > 1
            if allowance.peak < 255:
                over |= np.abs(difference) > int(allowance.peak)
            suspects = np.unique(np.flatnonzero(over) >> 6) + top * self.columns
            if len(suspects) and (excess := self.excess(suspects, allowance)).max() > 1:
                row, column = divmod(int(suspects[excess.argmax()]), self.columns)
                return Worst(float(excess.max()), 8 * column, 8 * row)
        return None

    def excess(self, indices: Indices, allowance: Allowance) -> Floats:
        """The closer look, for blocks that quantisation alone does not explain."""
        ours, theirs = blocks.picked(self.ours, indices), blocks.picked(self.theirs, indices)
        tops, lefts = (8 * n for n in np.divmod(indices, self.columns))
        lost = np.minimum(np.abs(blocks.spectrum(ours)), allowance.steps / 2)
        error = np.sqrt(np.mean(lost**2, axis=1))
        height, width = self.plane.shape
        cropped = (tops + 8 > height) | (lefts + 8 > width)
        limit = allowance.floor + (_CROPPED_BLOCK * error * cropped)[:, None]
        peak = np.full(len(indices), allowance.peak, np.float32)
        if allowance.per_contrast.any():
            # Resampling draws in an edge that lies just outside the block.
            contrast = blocks.contrast_of(blocks.windows(self.plane, tops - 1, lefts - 1, 10))
            limit += contrast[:, None] * allowance.per_contrast
            peak += contrast * allowance.per_contrast[-1]
        difference = theirs - ours
        excess = _excess(difference, limit, peak)
        over = np.flatnonzero(excess > 1)
        if self.colours and len(over):
            below, above = clipping.cut_off(
                self.colours,
                tops[over],
                lefts[over],
                theirs[over],
                error[over],
                allowance.looseness,
            )
            low, high = difference[over] - below, difference[over] + above
            excess[over] = _least_excess(difference[over], low, high, limit[over], peak[over])
        return excess


def _excess(difference: Floats, limit: Floats, peak: Floats) -> Floats:
    in_spectrum = np.abs(difference @ DCT / limit).max(axis=1)
    return np.asarray(np.maximum(in_spectrum, np.abs(difference).max(axis=1) / peak), np.float32)


def _least_excess(start: Floats, low: Floats, high: Floats, limit: Floats, peak: Floats) -> Floats:
    """Search between `low` and `high` for a difference that the limits explain.

    Both are convex sets, so projecting on each in turn closes in on a common point if any.
    """
    least = np.full(len(start), np.inf, np.float32)
    unsettled: Indices = np.arange(len(start))
    guess = start
    for _ in range(_UNCLIPPING_ROUNDS):
        coefficients, aim = guess @ DCT, 0.8 * limit
        guess = guess - 1.8 * (coefficients - coefficients.clip(-aim, aim)) @ DCT.T
        guess = guess.clip(-0.9 * peak[:, None], 0.9 * peak[:, None]).clip(low, high)
        least[unsettled] = np.minimum(least[unsettled], _excess(guess, limit, peak))
        left = least[unsettled] > 1
        if not left.any():
            break
        unsettled = unsettled[left]
        guess, low, high, limit, peak = (each[left] for each in (guess, low, high, limit, peak))
    return least
