"""Measure, on a sample of blocks, how a copy departs from its reference as a whole.

No single block tells a copy from its better original, or from the next frame on a tripod.
The whole picture does: compression only takes detail away.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageFilter

from dedupd.index.hashing.phash import Floats, dct_matrix
from dedupd.index.imaging.decode import Plane
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import FREQUENCY, Flags, Indices

# Fewer coefficients than this prove nothing either way.
_ENOUGH = 200
_LOW = (FREQUENCY > 0) & (FREQUENCY < 0.6)
_FEWEST_BLOCKS = 40
_PLAIN_CONTRAST, _BUSY_CONTRAST = 2, 24  # eight times the deviation of a block's levels
_ROUNDING = 0.8  # of pixels to whole levels, in a coefficient
_BAND_ROWS, _BAND_PLACES = 24, (0.2, 0.4, 0.6, 0.8)  # a sample of rows, from top to bottom
_ROUND_TRIP_SIDE = 256  # pixels
# The steps of an earlier pass that are looked for, and how well sizes must fit one, from 0 to 1.
_COARSE_STEPS, _SIZES, _ON_STEPS = np.arange(5, 65), 256, 0.5
_MAX_CHANCE_RISE = 3.3  # standard deviations
_LEAST_STEPS = np.array([3, 5, 8, 13])  # grain hides fine steps, so each cut is tried
_WINDOW_SIDE, _WINDOWS = 32, 512
_WINDOWED_DCT = (dct_matrix(_WINDOW_SIDE) * np.hanning(_WINDOW_SIDE + 2)[1:-1]).astype(np.float32)
_WAVES = np.maximum(*np.divmod(np.arange(_WINDOW_SIDE**2), _WINDOW_SIDE)) / _WINDOW_SIDE
# In multiples of the finest wave that the smaller picture can hold.
_JUST_WITHIN, _JUST_BEYOND = (0.5, 0.86), (1.1, 1.5)
_DCT_4 = np.kron(dct_matrix(4), dct_matrix(4)).T


def typical_step(steps: Floats) -> float:
    """Of the low frequencies, which every picture has."""
    return float(np.sqrt(np.mean(steps[_LOW] ** 2)))


def _quartered(spectra: Floats) -> Floats:
    """The spectra of the four 4×4 quarters of each block."""
    quarters = (spectra @ blocks.DCT.T).reshape(-1, 2, 4, 2, 4).swapaxes(2, 3)
    return np.asarray(quarters.reshape(-1, 16) @ _DCT_4, np.float32)


def _share(chosen: Flags) -> float:
    return int(np.count_nonzero(chosen)) / max(len(chosen), _ENOUGH)


@dataclass(frozen=True, slots=True)
class Stored:
    """The AC coefficients that a JPEG stores, each beside its origin in the other picture."""

    table: Floats
    places: Indices
    sizes: Floats
    error: Floats  # the size less the origin's
    unclipped: Flags  # elsewhere the decoder has changed them

    @property
    def is_telling(self) -> bool:
        return bool(self.unclipped.sum() >= _ENOUGH)

    def unfounded(self) -> float:
        """The share that have no origin to speak of."""
        return _share((np.abs(self.sizes - self.error) < 0.2 * self.sizes)[self.unclipped])

    def too_far(self, steps: float = 0.5, of_size: float = 0.0) -> float:
        """The share rounded up by more than `steps`. One pass never does by more than a half."""
        bounds = steps * self.table[self.places] + of_size * self.sizes + _ROUNDING
        return _share((self.error > bounds)[self.unclipped])

    def past(self, finer: Floats) -> float:
        """The share whose origins are no mere rounding of them to the steps of `finer`."""
        return _share(np.abs(self.error) > finer[self.places] / 2 + _ROUNDING)

    def is_rounding_of(self, coarser: Floats) -> bool:
        """Whether they hold nothing between the steps of `coarser`, where that would show."""
        telling = (coarser >= 1.25 * self.table + 3)[self.places] & self.unclipped
        astray = (np.abs(self.error) > self.table[self.places] / 2 + _ROUNDING)[telling]
        return len(astray) >= _ENOUGH and _share(astray) <= 0.02

    def shared(self) -> float:
        """The share of small ones whose rounding the other picture has too: by chance, a half."""
        steps = self.table[self.places]
        chosen = (steps >= 4) & (self.sizes < 2.5 * steps)
        near = np.count_nonzero(chosen & (np.abs(self.error) < steps / 4))
        return float((near + _ENOUGH / 4) / (np.count_nonzero(chosen) + _ENOUGH / 2))

    def coarser_than(self, other: Floats) -> float:
        """The mean ratio of the steps, at the frequencies that this picture has."""
        return float(np.exp(np.log(self.table / other)[np.r_[0, 1, 8, self.places]].mean()))


class Grain:
    """The spectra of the same blocks in the reference and in the copy."""

    def __init__(self, ours: Floats, theirs: Floats) -> None:
        self.ours, self.theirs = (ours - 128) @ blocks.DCT, (theirs - 128) @ blocks.DCT
        self._unclipped = ~blocks.any_in_row((theirs == 0) | (theirs == 255))

    def stored(self, table: Floats) -> Stored:
        found = np.flatnonzero(
            (np.abs(self.theirs) > np.maximum(0.75 * table, 2.5)) & (FREQUENCY > 0)
        )
        theirs, ours = self.theirs.take(found), self.ours.take(found)
        error = (theirs - ours) * np.sign(theirs)
        return Stored(table, found % 64, np.abs(theirs), error, self._unclipped[found // 64])

    @cached_property
    def noise(self) -> float:
        """The typical error where there is detail, which a local edit cannot inflate."""
        errors = np.sqrt(np.mean((self.theirs - self.ours)[:, _LOW] ** 2, axis=1))
        contrast = np.linalg.norm(self.ours[:, 1:], axis=1)
        busy = contrast >= max(np.quantile(contrast, 0.75), _BUSY_CONTRAST)
        return float(np.quantile(errors[busy], 0.7) if busy.sum() >= 8 else np.median(errors))

    def detail_lost(self) -> float:
        """Near 1 if the copy lost faint detail, near -1 if the reference did, else near 0."""
        ours, theirs = self.ours[:, 1:], self.theirs[:, 1:]
        faint = np.abs(ours) + np.abs(theirs) < 8 * max(self.noise, 1.0)
        error = float(np.sum((theirs - ours)[faint] ** 2))
        return float(np.sum(ours[faint] ** 2) - np.sum(theirs[faint] ** 2)) / max(error, _ENOUGH)

    def detail_dropped(self) -> tuple[float, float]:
        """From 1, if only the copy lacks coefficients that the other has, to -1 for the reverse.

        Counted in 8×8 blocks, where JPEG leaves its gaps, and in 4×4, where WebP does.
        """
        clear = 1.5 * self.noise

        def balance(ours: Floats, theirs: Floats) -> float:
            a, b = np.abs(ours[:, 1:]), np.abs(theirs[:, 1:])
            dropped = np.count_nonzero((a > clear) & (b < a / 4))
            added = np.count_nonzero((b > clear) & (a < b / 4))
            return float((dropped - added) / (dropped + added + _ENOUGH / 2))

        return balance(self.ours, self.theirs), balance(*map(_quartered, (self.ours, self.theirs)))

    def carries(self, steps: Floats) -> float:
        """How clearly the reference keeps to multiples of `steps`, in standard deviations.

        Grain blurs each coefficient, but thousands of them together still show it.
        """
        multiples = np.abs(self.ours[self._unclipped, 1:]) / steps[1:]
        chosen = (multiples > 1.5) & (multiples < 5.5)
        sums, counts = (np.cos(2 * np.pi * multiples) * chosen).sum(axis=0), chosen.sum(axis=0)
        coarse = steps[1:] >= _LEAST_STEPS[:, None]
        return float((coarse @ sums / np.sqrt(coarse @ counts / 2 + 5)).max())

    def unexplained(self, steps: Floats) -> tuple[float, float]:
        """The typical error past half of `steps`, in levels: in flat blocks, and in busy ones."""
        contrast = np.linalg.norm(self.ours[:, 1:], axis=1)
        telling = self._unclipped & (contrast > _PLAIN_CONTRAST)
        if len(telling) < _FEWEST_BLOCKS:
            return 0.0, 0.0
        telling |= telling.sum() < _FEWEST_BLOCKS
        errors = blocks.past(self.theirs - self.ours, steps / 2)[telling][:, _LOW]
        errors = np.sqrt(np.mean(errors**2, axis=1))[np.argsort(contrast[telling])]
        flat, busy = errors[: 1 + len(errors) // 3], errors[-len(errors) // 5 :]
        return float(np.quantile(flat, 0.6)), float(np.median(busy))


def was_saved_before(spectra: Floats, steps: Floats) -> bool:
    """Whether a coarser pass came before `steps`. Without one, larger sizes are always rarer."""
    counts = _histograms(spectra / steps)[:, 1:16]
    rises = np.diff(counts) / np.sqrt(counts[:, 1:] + counts[:, :-1] + 4)
    return bool(rises.max() > _MAX_CHANCE_RISE)


def _histograms(spectra: Floats) -> Indices:
    """For each low frequency, how often each whole size occurs."""
    sizes = np.abs(spectra[:, _LOW]).round().astype(np.intp)
    return np.array([np.bincount(column, minlength=_SIZES)[:_SIZES] for column in sizes.T])


def earlier_step(spectra: Floats) -> float:
    """The typical step of the coarsest JPEG pass that some blocks have been through, or 0.

    Such a pass leaves each coefficient at a multiple of its step, through later saves too.
    """
    counts, phases = _histograms(spectra), np.arange(_SIZES)[:, None] / _COARSE_STEPS
    nonzero = phases > 0.5
    fits = counts @ (np.cos(2 * np.pi * phases) * nonzero) / (counts @ nonzero + _ENOUGH / 4)
    steps = np.where(fits > _ON_STEPS, _COARSE_STEPS, 0).max(axis=1)
    found = steps[steps > 0]  # a frequency that was nearly always dropped shows no step
    return float(np.median(found)) if 3 * len(found) >= len(steps) else 0.0


def detail_beyond(larger: Plane, scale: float) -> float:
    """The energy of edges that is just too fine for `scale`, as a share of what just fits.

    Grain is the same in flat places, and so is left out. An enlargement has nothing else there.
    """
    corners = blocks.scattered(larger.shape, _WINDOWS)
    found = blocks.windows(larger, corners, _WINDOWED_DCT.shape).astype(np.float32)
    found -= found.mean(axis=(1, 2), keepdims=True)
    energy = (_WINDOWED_DCT @ found @ _WINDOWED_DCT.T).reshape(len(found), -1) ** 2
    waves = _WAVES / np.clip(scale, 0.2, 0.85)  # so that neither band is empty
    energy = energy[np.argsort(energy[:, waves < _JUST_WITHIN[0]].sum(axis=1))]
    edges = energy[-len(energy) // 5 :].mean(axis=0) - energy[: 1 + len(energy) // 3].mean(axis=0)
    within, beyond = ((waves > low) & (waves < high) for low, high in (_JUST_WITHIN, _JUST_BEYOND))
    return float(edges[beyond].mean() / max(edges[within].mean(), 1e-3))


def sharpness_gained(larger: Plane, smaller: Plane) -> float:
    """The smaller picture's finest detail, as a multiple of what plain shrinking would leave."""
    rows, ratio = min(_BAND_ROWS, len(smaller)), len(larger) / len(smaller)
    energy, blur = np.full(2, 0.01), ImageFilter.GaussianBlur(1)
    for top in (round(share * (len(smaller) - rows)) for share in _BAND_PLACES):
        start, end = top * ratio, min((top + rows) * ratio, len(larger))
        band, theirs = larger[int(start) : int(end) + 1], Image.fromarray(smaller[top : top + rows])
        box = 0, start % 1, band.shape[1], end - int(start)
        ours = Image.fromarray(band).resize(theirs.size, Image.Resampling.LANCZOS, box)
        both = (np.array([each, each.filter(blur)], np.float32) for each in (ours, theirs))
        energy += [(sharp - soft).var() for sharp, soft in both]
    return float(np.sqrt(energy[1] / energy[0]))


def error_after_round_trip(larger: Plane, smaller: Plane) -> float:
    """As a multiple of the error before it, in the middle of the picture.

    Shrunk again, an enlargement gives its source back, but a little blurred. So the source comes
    nearer to it by making the same round trip, and a copy does not.
    """
    left, top = (max(0, n - _ROUND_TRIP_SIDE) // 2 for n in smaller.shape[::-1])
    theirs = Image.fromarray(smaller[top:, left:][:_ROUND_TRIP_SIDE, :_ROUND_TRIP_SIDE])
    down, across = np.divide(larger.shape, smaller.shape)
    right, bottom = (left + theirs.width) * across, (top + theirs.height) * down
    box = left * across, top * down, min(right, larger.shape[1]), min(bottom, larger.shape[0])
    lanczos, ratio = Image.Resampling.LANCZOS, min(2, across)  # beyond 2 nothing changes
    ours = np.asarray(Image.fromarray(larger).resize(theirs.size, lanczos, box), np.float32)
    large = round(theirs.width * ratio), round(theirs.height * ratio)
    ups = lanczos, Image.Resampling.BICUBIC, Image.Resampling.BILINEAR
    trips = [theirs.resize(large, up).resize(theirs.size, lanczos) for up in ups]
    before, *after = (np.mean((np.asarray(each) - ours) ** 2) + 1 / 12 for each in (theirs, *trips))
    return float(np.sqrt(min(after) / before))
