"""Tell from a sample of blocks which of two pictures was made from the other.

No single block tells a copy from its better original, or from the next frame on a tripod.
The whole picture does: compression only takes detail away.
"""

import numpy as np

from dedupd.index.phash import Floats
from dedupd.index.residual import FREQUENCY, Plane, blocks_of, spectrum

_SAMPLE = 3000
# Fewer coefficients than this prove nothing either way.
_ENOUGH = 200
_LOW = (FREQUENCY > 0) & (FREQUENCY < 0.6)


def rounding_noise(steps: Floats) -> float:
    """The `Grain.noise` that one JPEG pass with these steps leaves."""
    return float(np.sqrt(np.mean(steps[_LOW] ** 2) / 12))


class Grain:
    """The spectra of the same blocks in the reference and in the arrival."""

    def __init__(self, reference: Plane, arrival: Plane) -> None:
        height, width = (max(8, n - n % 8) for n in reference.shape)
        ours, theirs = blocks_of(reference[:height, :width]), blocks_of(arrival[:height, :width])
        rows, columns = ours.shape[:2]
        count = min(rows * columns, _SAMPLE)
        chosen = np.divmod(np.linspace(0, rows * columns - 1, count).astype(np.intp), columns)
        a, b = ours[chosen].reshape(-1, 64), theirs[chosen].reshape(-1, 64)
        self.ours, self.theirs = spectrum(a), spectrum(b)
        self.unclipped = ((b.min(axis=1) > 0) & (b.max(axis=1) < 255))[:, None]
        self.difference = self.theirs - self.ours

    def _coded(self, coefficients: Floats, steps: Floats) -> np.ndarray:
        """AC coefficients that a JPEG really stores, clear of rounding noise."""
        stored = np.abs(coefficients) > np.maximum(0.75 * steps, 2.5)
        return np.asarray(stored & (FREQUENCY > 0) & self.unclipped)

    def new_detail(self, steps: Floats) -> float:
        """The share of a JPEG arrival's coefficients that have no origin in the reference."""
        coded = self._coded(self.theirs, steps)
        unfounded = coded & (np.abs(self.ours) < 0.2 * np.abs(self.theirs))
        return float(unfounded.sum() / max(coded.sum(), _ENOUGH))

    def error_over_rounding(self, steps: Floats, of_arrival: bool) -> float | None:
        """The error's energy over what rounding to `steps` makes: 1 for one pass from a source."""
        coded = self._coded(self.theirs if of_arrival else self.ours, steps) & _LOW
        if coded.sum() < _ENOUGH:
            return None
        expected = np.broadcast_to(steps**2 / 12 + 0.15, coded.shape)[coded]
        return float(np.mean(self.difference[coded] ** 2 / expected))

    def noise(self) -> float:
        """The typical error where there is detail, which a local edit cannot inflate."""
        contrast = np.linalg.norm(self.ours[:, 1:], axis=1)
        errors = np.sqrt(np.mean(self.difference[:, _LOW] ** 2, axis=1))
        busy = errors[contrast >= max(np.quantile(contrast, 0.75), 24)]
        return float(np.quantile(busy, 0.7)) if len(busy) >= 16 else float(np.median(errors))

    def detail_lost(self) -> float:
        """Near 1 if the arrival lost faint detail, near -1 if the reference did, else near 0."""
        ours, theirs = self.ours[:, 1:], self.theirs[:, 1:]
        faint = np.abs(ours) + np.abs(theirs) < 8 * max(self.noise(), 1.0)
        error = float(np.sum((theirs - ours)[faint] ** 2))
        return float(np.sum(ours[faint] ** 2) - np.sum(theirs[faint] ** 2)) / max(error, 1.0)
