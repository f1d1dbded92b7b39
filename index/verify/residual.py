"""Find a block of a plane that departs further from its reference than encoding explains.

A JPEG's table explains half a step of each coefficient. What lies beyond is measured against
the same in the plane's other blocks of like contrast: an edit is local, and an encoder is not.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging.decode import Plane
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import DCT, FREQUENCY, NO_STEPS, Indices
from dedupd.index.verify.planes import Planes

# Blurred chroma pushes a channel out of range beside a colour edge; the cut lands in luma.
_LEAK_PER_COLOUR_EDGE = np.float32(0.5)
_RINGING_LEVELS, _ROUNDS = np.float32(64), 6
_COLOUR_PER_LUMA_CONTRAST = 0.5


class _Allowance(NamedTuple):
    """How high a score may be: `times` that in blocks of like contrast, within two bounds."""

    least: float
    times: float
    most: float


class _Allowances(NamedTuple):
    """For each of a block's scores. Two are in a coefficient's units, and two in `_PIXEL_UNIT`."""

    gained: _Allowance
    lost: _Allowance
    pixel: _Allowance
    blurred: _Allowance


_WITH_TABLES = _Allowances(
    gained=_Allowance(least=0.45, times=3.5, most=1.5),
    lost=_Allowance(least=0.45, times=3.5, most=1.5),
    pixel=_Allowance(least=0.13, times=2.3, most=0.6),
    blurred=_Allowance(least=0.014, times=3, most=0.3),
)
_LUMA_WITHOUT = _Allowances(
    gained=_Allowance(least=0.3, times=2.3, most=0.8),
    lost=_Allowance(least=0.3, times=2.3, most=1.2),
    pixel=_Allowance(least=0.35, times=3.3, most=1.2),
    blurred=_Allowance(least=0.045, times=2.2, most=0.3),
)
_OTHER_WITHOUT = _Allowances(
    gained=_Allowance(least=0.3, times=2.3, most=1.2),
    lost=_Allowance(least=0.3, times=2.3, most=1.2),
    pixel=_Allowance(least=0.15, times=1.5, most=0.8),
    blurred=_Allowance(least=0.02, times=2, most=0.3),
)
_SAMPLE_BLOCKS, _FITTED_BLOCKS, _BLOCKS_AT_ONCE = 2048, 64, 1024
# In a flat block every pixel rounds the same way, which lands on DC.
_FLAT_ROUNDING = np.array([6.0] + [0.0] * 63, np.float32)
# A coefficient's error is counted in units: its step, or a guess at it, plus these.
_ROUNDING = np.array([24.0] + [12.0] * 63, np.float32)
_PER_CONTRAST = 0.03 + 0.08 * FREQUENCY  # for what a fitted filter leaves
_PER_SIZE = np.array([0] + [0.06] * 63, np.float32)  # for the fast integer DCT
_GUESSED_STEPS = 32 * (1 + 0.5 * FREQUENCY)
_PIXEL_UNIT = 100.0  # levels
_BLUR = np.exp(-34 * FREQUENCY**2)  # by three pixels
_BLURRED_PER_CONTRAST = 0.4  # a strong edge that is slightly out of place outlasts the blur too
_IF_EXACT = 0.4  # the share of the least allowance for a plane in which next to nothing is astray
# Blocks are grouped at these contrasts. The worst few of each group may be an edit.
_CONTRASTS, _FEWEST_ALIKE, _EDITED_BLOCKS = 4 * 2 ** np.arange(0, 8, 0.5), 60, 4
_SPREAD_WITH_TABLES, _SPREAD_WITHOUT = 3.0, 1.4  # the most noise, in a group's upper quartiles
_NEARBY_PIXELS, _TIMES_IF_BUSIEST = 8, 1.5
_TAP_RANGE = -0.25, 0.3  # shares of a neighbouring pixel
# From a window of 10×10: its middle block, and how that changes if moved a pixel each way.
_PIXELS = np.eye(100, dtype=np.float32).reshape(100, 10, 10)
_MIDDLE = _PIXELS[:, 1:9, 1:9].reshape(100, 64)
_MOVES = np.array([_PIXELS[:, y : y + 8, x : x + 8] for y, x in np.ndindex(3, 3)])
_MOVES = _MOVES.reshape(9, 100, 64) - _MIDDLE
_LOSS_PER_MOVE = np.array([2, 1, 2, 1, 0, 1, 2, 1, 2]) * (1 - np.cos(np.pi / 4)) / 2


@dataclass
class Residual:
    """The same plane of the reference and of the copy, and a sample of their blocks."""

    ours: Plane
    theirs: Plane
    steps: Floats | None  # None for a lossy codec without tables
    resampled: bool  # then a last 3×3 filter is fitted, for sharpening and for chroma's place
    slack: float = 0.0
    colours: tuple[Planes, Planes] | None = None  # of both pictures, if this is their luma
    sharpened: tuple[Planes, Planes] | None = None  # likewise, if this is a sharper copy's chroma

    def __post_init__(self) -> None:
        steps, without = self.steps, _LUMA_WITHOUT if self.colours else _OTHER_WITHOUT
        self._half = (NO_STEPS if steps is None else steps / 2) + _FLAT_ROUNDING + self.slack
        self._unit = (_GUESSED_STEPS if steps is None else steps) + _ROUNDING
        self._bounds = np.array(without if steps is None else _WITH_TABLES, np.float32).T[..., None]
        # Chroma is resampled by every encoder and decoder on its way, each in its own manner.
        per_contrast = _PER_CONTRAST if self.colours else 1.7 * _PER_CONTRAST
        self._per_contrast = per_contrast if self.resampled else NO_STEPS
        self._corners = blocks.scattered(self.ours.shape, _SAMPLE_BLOCKS)
        self._around = blocks.levels(self.ours, self._corners, margin=1)
        self._theirs = blocks.levels(self.theirs, self._corners)
        self._contrast = blocks.contrast_of(self._around)

    def sample(self) -> tuple[Floats, Floats]:
        """The levels of the same blocks in the reference and in the copy."""
        return self._expected(self._corners, self._around), self._theirs

    def gain(self) -> float:
        """What the copy keeps of a wave eight pixels long."""
        return float(1 - self._taps[:9] @ _LOSS_PER_MOVE)

    def tolerance(self) -> float:
        """How far a low frequency of a busy block may be off."""
        contrast = np.quantile(self._contrast, [0.98])
        beyond = self._allowed(contrast)[:2].mean() * (self._unit + contrast * self._per_contrast)
        return float((self._half + beyond)[FREQUENCY < 0.5].mean())

    def past(self, limit: float) -> tuple[int, int] | None:
        """The top and left of a block that is past `limit` of its allowance, if any."""
        least = limit * _IF_EXACT * self._bounds[0]
        screen = limit * self._curve[1][:, :1] if self.steps is None else least
        peak = float(screen[2, 0]) * _PIXEL_UNIT if self.steps is None else None
        # A blurred error is at most 0.4 of the largest low coefficient.
        blurred = np.where(_BLUR > 0.1, screen[3] * _PIXEL_UNIT / 0.4, np.inf)
        bounds = self._half + np.minimum(screen[:2].min() * self._unit, blurred)
        suspects = blocks.differing(self.ours, self.theirs, bounds, peak)
        for start in range(0, suspects.shape[1], _BLOCKS_AT_ONCE):
            corners = suspects[:, start : start + _BLOCKS_AT_ONCE]
            around = blocks.levels(self.ours, corners, margin=1)
            contrast, theirs = blocks.contrast_of(around), blocks.levels(self.theirs, corners)
            if self.sharpened:
                contrast += _contrast_cut_into_colour(corners, self.sharpened)
            scores = self._scores(corners, around, theirs, contrast)
            if (scores <= least).all():
                continue
            # Larger transforms, and earlier passes on other grids, spread an edge's error.
            over = (scores > limit * self._allowed(contrast)).any(axis=0)
            nearby = blocks.contrast_of(blocks.levels(self.ours, corners[:, over], _NEARBY_PIXELS))
            contrast[over] = np.maximum(contrast[over], nearby)
            excess = (scores / self._allowed(contrast)).max(axis=0) / limit
            if excess.max() > 1:
                top, left = corners[:, excess.argmax()].tolist()
                return top, left
        return None

    @cached_property
    def _taps(self) -> Floats:
        busy = np.argsort(self._contrast)[-4 * _FITTED_BLOCKS :][::-4]
        around, theirs = self._around[busy], self._theirs[busy]
        free = (theirs > 0) & (theirs < 255)
        terms = np.concatenate([around @ _MOVES, self._drifts(self._corners[:, busy], around)])
        error = (theirs - around @ _MIDDLE) * free @ DCT
        return blocks.fitted(terms * free @ DCT, error, self.steps, 1.0).clip(*_TAP_RANGE)

    def _drifts(self, corners: Indices, around: Floats) -> Floats:
        """Video scalers stretch the chroma of an odd size by half a pixel."""
        shares = (corners.T / self.ours.shape).T.astype(np.float32)[:, :, None]
        return np.asarray(around @ (_MOVES[[7, 5]] - _MOVES[[1, 3]]) * shares)

    def _expected(self, corners: Indices, around: Floats) -> Floats:
        if not self.resampled:
            return np.asarray(around @ _MIDDLE)
        levels = around @ (_MIDDLE + np.tensordot(self._taps[:9], _MOVES, 1))
        levels += np.tensordot(self._taps[9:], self._drifts(corners, around), 1)
        return np.asarray(levels.clip(0, 255))

    def _scores(self, corners: Indices, around: Floats, theirs: Floats, contrast: Floats) -> Floats:
        """Each block's most: a coefficient gained, one lost, a pixel moved, and that after a blur.

        Encoders that weigh bits against error drop much more than they add. Their errors are
        mostly fine ones, which a blur cancels, while a faint spot outlasts it.
        """
        ours = self._expected(corners, around)
        error: Floats = theirs - ours
        rows, columns = np.arange(8) < (self.ours.shape - corners.T).T[:, :, None]
        cropped = ~(rows[:, 7] & columns[:, 7])  # by the picture's edge
        error[cropped] *= (rows[cropped, :, None] & columns[cropped, None]).reshape(-1, 64)
        astray = blocks.any_in_row(np.abs(error @ DCT) > self._half)
        error, spectra = error[astray], ours[astray] @ DCT
        if self.colours:
            _undo_clipping(error, corners[:, astray], self.colours, self._half)
        error, sizes = error @ DCT, np.abs(spectra)
        beyond = np.abs(error) - self._half
        unfitted = contrast[astray, None] * self._per_contrast
        signed = np.copysign(np.maximum(beyond, 0), error)
        peaks = np.abs(np.array([signed, signed * _BLUR]) @ DCT.T).max(axis=2)
        beyond /= self._unit + unfitted + sizes * _PER_SIZE
        lost = (error * spectra < 0) & (np.abs(error) < 1.25 * sizes) & (FREQUENCY > 0)
        scores = np.zeros((4, len(ours)), np.float32)
        scores[:2, astray] = (beyond * ~lost).max(axis=1), (beyond * lost).max(axis=1)
        spare = unfitted[:, 7], _BLURRED_PER_CONTRAST * contrast[astray]
        scores[2:, astray] = peaks / (_PIXEL_UNIT + np.array(spare))
        return scores.clip(0)

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        """Rising contrasts, and each score's allowance at them."""
        order = np.argsort(self._contrast)
        scores = self._scores(self._corners, self._around, self._theirs, self._contrast)
        scores, contrast, ends = scores[:, order], self._contrast[order], [len(order)]
        for end in np.searchsorted(contrast, _CONTRASTS[::-1]).tolist():
            if _FEWEST_ALIKE <= end <= ends[0] - _FEWEST_ALIKE:
                ends.insert(0, end)
        spread, noises = _SPREAD_WITHOUT if self.steps is None else _SPREAD_WITH_TABLES, []
        for alike in map(np.sort, np.split(scores, ends[:-1], axis=1)):
            count = alike.shape[1]
            high = alike[:, max(0, count - 1 - max(_EDITED_BLOCKS, count // 25))]
            # An edit to many of the blocks, such as a column of figures, must not pass for noise.
            noises.append(np.minimum(high, spread * alike[:, count * 3 // 4] + 0.03))
        floors, times, caps = self._bounds
        astray = np.sort(scores[:2].max(axis=0))[max(0, len(order) - max(5, len(order) // 100))]
        noise = np.maximum.accumulate([*noises, noises[-1], noises[-1]]).T
        allowed = np.hypot(floors * min(1, _IF_EXACT + 5 * astray), times * noise)
        # Blocks that are busier than nearly all of the sample err more than it shows.
        allowed[:, -1] *= _TIMES_IF_BUSIEST
        busiest = contrast[-1 - len(order) // 50] + 1
        middles = contrast[np.add([0, *ends[:-1]], ends) // 2]
        return np.r_[middles, busiest, _TIMES_IF_BUSIEST * busiest], np.minimum(allowed, caps)

    def _allowed(self, contrast: Floats) -> Floats:
        places, allowances = self._curve
        return np.array([np.interp(contrast, places, each) for each in allowances], np.float32)


def _undo_clipping(
    error: Floats, corners: Indices, colours: tuple[Planes, Planes], half: Floats
) -> None:
    """Bring the `error` of the copy's blocks as near to `half` a step as clipping allows.

    The copy may have lost luma where a decoder cut values off at 0 or 255.
    """
    (ours, theirs), (across, down) = colours, colours[1].sampling
    at, shape = corners // np.array([[down], [across]]), (-(-8 // down), -(-8 // across))
    around = (blocks.windows(c, at - 1, (shape[0] + 2, shape[1] + 2)) for c in ours.chroma)
    leak = _LEAK_PER_COLOUR_EDGE * np.maximum(*(np.ptp(c, axis=(1, 2)) for c in around))[:, None]
    rgb = theirs.rgb(corners)
    room = np.array([rgb.min(axis=0), 255 - rgb.max(axis=0)])  # below and above
    cut = blocks.any_in_row(room.min(axis=0) < leak + 2)
    room, guess = room[:, cut], error[cut]
    # A colour past the range of RGB is one that the reference has lost, too.
    ringing = _RINGING_LEVELS * (room <= 1)
    reach = (leak[cut] - room.clip(0)).clip(0) + ringing - room[::-1].clip(max=0)
    low, high = guess - reach[0], guess + reach[1]
    # Both limits are convex sets, so projecting on each in turn closes in on a common point.
    for _ in range(_ROUNDS if half[1] else 0):
        guess = guess - 1.8 * blocks.past(guess @ DCT, 0.8 * half) @ DCT.T
        guess = np.minimum(np.maximum(guess, low), high)
    error[cut] = guess if half[1] else np.minimum(low.clip(0), high)


def _contrast_cut_into_colour(corners: Indices, colours: tuple[Planes, Planes]) -> Floats:
    """For blocks of chroma. Where an edge overshoots and one channel is cut off, its hue shifts."""
    (ours, theirs), (across, down) = colours, colours[1].sampling
    found = np.zeros(corners.shape[1], np.float32)
    for part in np.ndindex(down, across):
        at = (corners.T * (down, across) + np.multiply(part, 8)).T
        is_cut = blocks.any_in_row(np.abs(theirs.rgb(at) - 127.5).max(axis=0) > 126.5)
        found = np.maximum(found, is_cut * blocks.contrast_of(blocks.levels(ours.luma, at)))
    return _COLOUR_PER_LUMA_CONTRAST * found
