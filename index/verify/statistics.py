"""Measure, on a sample of blocks, how a copy departs from its reference as a whole.

No single block tells a copy from its better original, or from the next frame on a tripod.
The whole picture does: compression only takes detail away.
"""

import numpy as np
from numpy.typing import NDArray

from dedupd.index.hashing.phash import Floats, dct_matrix
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import FREQUENCY
from dedupd.index.verify.residual import Residual

_SAMPLE = 4096
# Fewer coefficients than this prove nothing either way.
_ENOUGH = 200
_LOW = (FREQUENCY > 0) & (FREQUENCY < 0.6)
_BUSY_CONTRAST = 24
_COARSE_STEPS, _SIZES, _ON_STEPS = np.arange(5, 65), 256, 0.5
_DCT_4 = np.kron(dct_matrix(4), dct_matrix(4)).T


def rounding_noise(steps: Floats) -> float:
    """The `Grain.noise` that one JPEG pass with these steps leaves."""
    return float(np.sqrt(np.mean(steps[_LOW] ** 2) / 12))


def _quartered(spectra: Floats) -> Floats:
    """The spectra of the four 4×4 quarters of each block."""
    quarters = (spectra @ blocks.DCT.T).reshape(-1, 2, 4, 2, 4).swapaxes(2, 3)
    return np.asarray(quarters.reshape(-1, 16) @ _DCT_4, np.float32)


class Grain:
    """The spectra of the same blocks in the reference and in the copy."""

    def __init__(self, residual: Residual) -> None:
        self.sample = blocks.scattered(residual.plane.shape, _SAMPLE)
        a, b = (blocks.picked(grid, self.sample) for grid in (residual.ours, residual.theirs))
        self.ours, self.theirs = blocks.spectrum(a), blocks.spectrum(b)
        self.unclipped = ((b.min(axis=1) > 0) & (b.max(axis=1) < 255))[:, None]
        self.difference = self.theirs - self.ours
        contrast = np.linalg.norm(self.ours[:, 1:], axis=1)
        self.busy = contrast >= max(np.quantile(contrast, 0.75), _BUSY_CONTRAST)

    def _coded(self, steps: Floats) -> NDArray[np.bool_]:
        """AC coefficients that a JPEG copy really stores, clear of rounding noise."""
        stored = np.abs(self.theirs) > np.maximum(0.75 * steps, 2.5)
        return np.asarray(stored & (FREQUENCY > 0) & self.unclipped)

    def new_detail(self, steps: Floats) -> float:
        """The share of a JPEG copy's coefficients that have no origin in the reference."""
        coded = self._coded(steps)
        unfounded = coded & (np.abs(self.ours) < 0.2 * np.abs(self.theirs))
        return float(unfounded.sum() / max(coded.sum(), _ENOUGH))

    def error_over_rounding(self, steps: Floats) -> float | None:
        """The error's energy over what rounding to `steps` makes: 1 for one pass from a source."""
        coded = self._coded(steps) & _LOW
        if coded.sum() < _ENOUGH:
            return None
        expected = np.broadcast_to(steps**2 / 12 + 0.15, coded.shape)[coded]
        return float(np.mean(self.difference[coded] ** 2 / expected))

    def noise(self) -> float:
        """The typical error where there is detail, which a local edit cannot inflate."""
        errors = np.sqrt(np.mean(self.difference[:, _LOW] ** 2, axis=1))
        if self.busy.sum() < 8:
            return float(np.median(errors))
        return float(np.quantile(errors[self.busy], 0.7))

    def detail_lost(self) -> float:
        """Near 1 if the copy lost faint detail, near -1 if the reference did, else near 0."""
        ours, theirs = self.ours[:, 1:], self.theirs[:, 1:]
        faint = np.abs(ours) + np.abs(theirs) < 8 * max(self.noise(), 1.0)
        error = float(np.sum((theirs - ours)[faint] ** 2))
        return float(np.sum(ours[faint] ** 2) - np.sum(theirs[faint] ** 2)) / max(error, _ENOUGH)

    def detail_dropped(self) -> tuple[float, float]:
        """From 1, if only the copy lacks coefficients that the other has, to -1 for the reverse.

        Counted in 8×8 blocks, where JPEG leaves its gaps, and in 4×4, where WebP does.
        """
        clear = 1.5 * self.noise()

        def balance(ours: Floats, theirs: Floats) -> float:
            a, b = np.abs(ours[:, 1:]), np.abs(theirs[:, 1:])
            dropped = np.count_nonzero((a > clear) & (b < a / 4))
            added = np.count_nonzero((b > clear) & (a < b / 4))
            return float((dropped - added) / (dropped + added + _ENOUGH / 2))

        return balance(self.ours, self.theirs), balance(*map(_quartered, (self.ours, self.theirs)))

    def earlier_noise(self) -> float:
        """The noise left in the reference by a coarse JPEG pass that its file does not show.

        Such a pass leaves each coefficient at a multiple of its step, through later saves too.
        """
        sizes = np.abs(self.ours[:, _LOW]).round().astype(np.intp)
        counts = np.array([np.bincount(column, minlength=_SIZES)[:_SIZES] for column in sizes.T])
        phases = np.arange(_SIZES)[:, None] / _COARSE_STEPS
        nonzero = phases > 0.5
        fits = counts @ (np.cos(2 * np.pi * phases) * nonzero) / (counts @ nonzero + _ENOUGH / 4)
        steps = np.where(fits > _ON_STEPS, _COARSE_STEPS, 0).max(axis=1)
        found = steps[steps > 0]  # a frequency that was nearly always dropped shows no step
        return float(np.median(found) / np.sqrt(12)) if 3 * len(found) >= len(steps) else 0.0
