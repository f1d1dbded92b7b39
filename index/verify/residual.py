"""Find the block of a plane that departs further from its reference than encoding explains.

A JPEG's table explains half a step of each coefficient. What lies beyond is measured against
the same in the plane's other blocks of like contrast: an edit is local, and an encoder is not.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks, clipping
from dedupd.index.verify.blocks import DCT, FREQUENCY, NO_STEPS, Indices, Plane
from dedupd.index.verify.planes import Planes

Corners = tuple[Indices, Indices]

_SAMPLE, _FITTED, _BLOCKS_AT_ONCE = 2048, 64, 1024
# In a flat block every pixel rounds the same way, which lands on DC.
_FLAT_ROUNDING = np.array([6.0] + [0.0] * 63, np.float32)
# A coefficient's error is counted in units: its step, or a guess at it, plus these.
_ROUNDING = np.array([24.0] + [12.0] * 63, np.float32)
_PER_CONTRAST = 0.03 + 0.08 * FREQUENCY
_PER_SIZE = np.array([0] + [0.06] * 63, np.float32)  # the fast integer DCT errs by a share
_GUESSED_STEPS = 32 * (1 + 0.5 * FREQUENCY)
_PIXEL_UNIT = 100.0
# For each of a block's three scores: the allowance where there is no noise, the multiple of the
# noise that is allowed, and the most that is.
_WITH_TABLES = np.array([[0.45, 0.45, 0.13], [3.5, 3.5, 2.3], [1.5, 1.5, 0.6]], np.float32)
_LUMA_WITHOUT = np.array([[0.3, 0.3, 0.35], [2.3, 2.3, 3.3], [1.2, 1.2, 1.2]], np.float32)
_OTHER_WITHOUT = np.array([[0.3, 0.3, 0.15], [2.3, 2.3, 1.5], [1.2, 1.2, 0.8]], np.float32)
# Where next to no block is astray, the first allowance shrinks to this share.
_IF_EXACT = 0.4
_FEWEST_ALIKE, _EDITED_BLOCKS, _SPREAD = 60, 4, 3.0
_CONTRASTS = 4 * 2 ** np.arange(0, 8, 0.5)
_NEARBY, _IF_BUSIEST = 8, 1.5
# A block cut off by the picture's edge spreads its error over all frequencies.
_CROPPED_BLOCK = 2.0
_TAP_RANGE = -0.25, 0.3
# Of a window of 10×10: its middle block, and that block moved a pixel in each direction.
_SHIFTS = np.array(
    [
        np.eye(100, dtype=np.float32).reshape(100, 10, 10)[:, y : y + 8, x : x + 8].reshape(100, 64)
        for y in range(3)
        for x in range(3)
    ]
)
_MIDDLE = _SHIFTS[4]
_LOSS_PER_TAP = np.array([2, 1, 2, 1, 0, 1, 2, 1, 2]) * (1 - np.cos(np.pi / 4)) / 2
_SLOPES = np.array([_SHIFTS[7] - _SHIFTS[1], _SHIFTS[5] - _SHIFTS[3]])


@dataclass(frozen=True, slots=True)
class Worst:
    """The worst block: its difference as a multiple of the allowance, and its corner."""

    excess: float
    x: int = 0
    y: int = 0


class Residual:
    """The same plane of the reference and of the copy, and a sample of their blocks.

    `steps` is None for a lossy codec without tables. If `filtered`, the copy's plane has been
    resampled, and a last 3×3 filter is fitted. Give luma both pictures' `colours` too.
    """

    def __init__(
        self,
        ours: Plane,
        theirs: Plane,
        steps: Floats | None,
        filtered: bool,
        slack: float = 0.0,
        colours: tuple[Planes, Planes] | None = None,
    ) -> None:
        self.planes, self._steps, self._filtered, self._colours = (
            (ours, theirs),
            steps,
            filtered,
            colours,
        )
        self._half = (NO_STEPS if steps is None else steps / 2) + _FLAT_ROUNDING + slack
        self._unit = (_GUESSED_STEPS if steps is None else steps) + _ROUNDING
        without = _LUMA_WITHOUT if colours else _OTHER_WITHOUT
        rows = without if steps is None else _WITH_TABLES
        self._floors, self._times, self._caps = rows[..., None]
        self._per_contrast = _PER_CONTRAST if filtered else NO_STEPS
        self._corners = blocks.scattered(ours.shape, _SAMPLE)
        self._around = blocks.levels(ours, *self._corners, margin=1)
        self._theirs = blocks.levels(theirs, *self._corners)

    def sample(self) -> tuple[Floats, Floats]:
        """The levels of the same blocks in the reference and in the copy."""
        return self._expected(self._corners, self._around), self._theirs

    def gain(self) -> float:
        """What the copy keeps of a wave eight pixels long."""
        return float(1 - self._taps[:9] @ _LOSS_PER_TAP)

    def shift(self) -> float:
        """The largest mean change of level in the dark, middle or light third of the blocks."""
        ours = self._around @ _MIDDLE.mean(axis=1)
        change = self._theirs.mean(axis=1) - ours
        # Ringing that was cut off at black or white shifts a block's mean.
        low, high = self._around.min(axis=1), self._around.max(axis=1)
        change = np.where(((low < 8) | (high > 247)) & (high - low > 32), 0, change)[
            np.argsort(ours)
        ]
        change = blocks.past(change, (NO_STEPS if self._steps is None else self._steps)[:1] / 16)
        return max(abs(float(third.mean())) for third in np.array_split(change, min(3, len(ours))))

    @cached_property
    def _taps(self) -> Floats:
        busy = np.argsort(blocks.contrast_of(self._around))[-4 * _FITTED :][::-4]
        around, theirs = self._around[busy], self._theirs[busy]
        free = (theirs > 0) & (theirs < 255)
        drifts = self._drifts((self._corners[0][busy], self._corners[1][busy]), around)
        terms = np.concatenate([around @ (_SHIFTS - _MIDDLE), drifts]) * free
        error = (theirs - around @ _MIDDLE) * free
        steps = blocks.ASSUMED_STEPS if self._steps is None else self._steps
        return blocks.fitted_change(terms @ DCT, error @ DCT, steps, 1.0).clip(*_TAP_RANGE)

    def _drifts(self, corners: Corners, around: Floats) -> Floats:
        """Video scalers stretch the chroma of an odd size by half a pixel."""
        shares = np.array(corners, np.float32) / np.array(self.planes[0].shape, np.float32)[:, None]
        return np.asarray(around @ _SLOPES * shares[:, :, None])

    def _expected(self, corners: Corners, around: Floats) -> Floats:
        if not self._filtered:
            return np.asarray(around @ _MIDDLE)
        levels = around @ (_MIDDLE + np.tensordot(self._taps[:9], _SHIFTS - _MIDDLE, 1))
        levels += np.tensordot(self._taps[9:], self._drifts(corners, around), 1)
        return np.asarray(levels.clip(0, 255))

    def tolerance(self) -> float:
        """How far a low frequency of a busy block may be off."""
        contrast = np.quantile(blocks.contrast_of(self._around), [0.98]).astype(np.float32)
        unit = self._unit + contrast * self._per_contrast
        return float(
            (self._half + self._allowed(contrast)[:2].mean() * unit)[FREQUENCY < 0.5].mean()
        )

    def _scores(self, corners: Corners, around: Floats, theirs: Floats) -> tuple[Floats, Floats]:
        """For each block, in units: the most that a coefficient gained, lost, and a pixel moved.

        Encoders that weigh bits against error drop much more than they add.
        """
        ours, contrast = self._expected(corners, around), blocks.contrast_of(around)
        scores = np.zeros((3, len(ours)), np.float32)
        error: Floats = theirs - ours
        height, width = self.planes[0].shape
        cropped = np.flatnonzero((corners[0] + 8 > height) | (corners[1] + 8 > width))
        rows, columns = (edge[cropped, None] + np.arange(8) for edge in corners)
        error[cropped] *= ((rows < height)[:, :, None] & (columns < width)[:, None]).reshape(-1, 64)
        astray = np.flatnonzero(blocks.any_in_row(np.abs(error @ DCT) > self._half))
        error, spectra = error[astray], ours[astray] @ DCT
        if self._colours:
            places = corners[0][astray], corners[1][astray]
            error = clipping.unclipped(*self._colours, places, theirs[astray], error, self._half)
        error = error @ DCT
        beyond = np.abs(error) - self._half
        cut = np.isin(astray, cropped)
        dropped = np.minimum(np.abs(spectra[cut]), self._half)
        beyond[cut] -= _CROPPED_BLOCK * np.sqrt(np.mean(dropped**2, axis=1, keepdims=True))
        peaks = np.abs(np.copysign(np.maximum(beyond, 0), error) @ DCT.T).max(axis=1)
        scores[2, astray] = peaks / (_PIXEL_UNIT + contrast[astray] * self._per_contrast[7])
        sizes = np.abs(spectra)
        beyond /= self._unit + contrast[astray, None] * self._per_contrast + sizes * _PER_SIZE
        lost = (error * spectra < 0) & (np.abs(error) < 1.25 * sizes)
        lost[:, 0] = False
        scores[:2, astray] = (beyond * ~lost).max(axis=1), (beyond * lost).max(axis=1)
        return scores, contrast

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        """Rising contrasts, and each score's allowance at them."""
        scores, contrast = self._scores(self._corners, self._around, self._theirs)
        order = np.argsort(contrast)
        contrast, scores = contrast[order], scores[:, order].clip(0)
        ends = [len(order)]
        for end in np.searchsorted(contrast, _CONTRASTS[::-1]).tolist():
            if _FEWEST_ALIKE <= end <= ends[-1] - _FEWEST_ALIKE:
                ends.append(end)
        places, noises = [], []
        for start, end in zip([0, *ends[:0:-1]], ends[::-1], strict=True):
            ranked, count = np.sort(scores[:, start:end]), end - start
            high = ranked[:, max(0, count - 1 - max(_EDITED_BLOCKS, count // 25))]
            # An edit to many of the blocks, such as a column of figures, must not pass for noise.
            noises.append(np.minimum(high, _SPREAD * ranked[:, count * 3 // 4] + 0.03))
            places.append(contrast[(start + end) // 2])
        astray = np.sort(scores[:2].max(axis=0))[max(0, len(order) - max(5, len(order) // 100))]
        floors = self._floors * min(1, _IF_EXACT + 5 * astray)
        allowed = np.hypot(floors, self._times * np.maximum.accumulate(np.array(noises)).T)
        # Blocks that are busier than nearly all of the sample err more than it shows.
        busiest = contrast[-1 - len(order) // 50] + 1
        allowed = np.c_[allowed, allowed[:, -1], _IF_BUSIEST * allowed[:, -1]]
        return np.array([*places, busiest, _IF_BUSIEST * busiest]), np.minimum(allowed, self._caps)

    def _allowed(self, contrast: Floats) -> Floats:
        places, allowances = self._curve
        return np.array([np.interp(contrast, places, each) for each in allowances], np.float32)

    def past(self, limit: float) -> Worst | None:
        """A block whose excess is past `limit`, if there is one: the worst of the first found."""
        tops, lefts = self._suspects(limit)
        for start in range(0, len(tops), _BLOCKS_AT_ONCE):
            corners = tops[start:][:_BLOCKS_AT_ONCE], lefts[start:][:_BLOCKS_AT_ONCE]
            excess = self._excess(corners, limit)
            if excess[worst := excess.argmax()] > limit:
                return Worst(
                    float(excess[worst] / limit), int(corners[1][worst]), int(corners[0][worst])
                )
        return None

    def _suspects(self, limit: float) -> Corners:
        """The blocks that are not plainly within the least allowance."""
        height, width = self.planes[0].shape
        rows, columns = height // 8, width // 8
        least = limit * (self._curve[1] if self._steps is None else _IF_EXACT * self._floors)[:, 0]
        screen = DCT / (self._half + least[:2].min() * self._unit).astype(np.float32)
        grid = np.ones((-(-height // 8), -(-width // 8)), bool)
        stride = max(1, _BLOCKS_AT_ONCE // max(1, columns))
        for top in range(0, rows if columns else 0, stride):
            count = min(stride, rows - top)
            a, b = (blocks.band(plane, top, count) for plane in self.planes)
            error = np.subtract(b, a, dtype=np.int16).astype(np.float32)
            scaled = error @ screen
            over = np.abs(scaled, out=scaled) > 1
            if self._steps is None:
                over |= np.abs(error) > float(least[2]) * _PIXEL_UNIT
            grid[top : top + count, :columns] = blocks.any_in_row(over).reshape(count, columns)
        tops, lefts = np.nonzero(grid)
        return 8 * tops, 8 * lefts

    def _excess(self, corners: Corners, limit: float) -> Floats:
        ours, theirs = self.planes
        around = blocks.levels(ours, *corners, margin=1)
        scores, contrast = self._scores(corners, around, blocks.levels(theirs, *corners))
        if (scores <= limit * _IF_EXACT * self._floors).all():
            return np.zeros_like(contrast)
        # Larger transforms, and earlier passes on other grids, spread an edge's error around it.
        over = np.flatnonzero((scores > limit * self._allowed(contrast)).any(axis=0))
        nearby = blocks.levels(ours, corners[0][over], corners[1][over], margin=_NEARBY)
        contrast[over] = np.maximum(contrast[over], blocks.contrast_of(nearby))
        return np.asarray((scores / self._allowed(contrast)).max(axis=0))
