"""Planes of pixels as JPEG sees them: 8×8 blocks, each named by its top and left, and spectra."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dedupd.index.hashing.phash import Floats, dct_matrix
from dedupd.index.imaging.decode import Plane

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

DCT = np.kron(dct_matrix(8), dct_matrix(8)).T.astype(np.float32)
_DOWN = dct_matrix(8).astype(np.float32)
_ACROSS = _DOWN.T.copy()
# 0 at DC, 1 at the finest detail along one axis.
FREQUENCY = (np.hypot(*np.divmod(np.arange(64), 8)) / 7).astype(np.float32)
NO_STEPS = np.zeros(64, np.float32)
_ASSUMED_STEPS = np.full(64, 12, np.float32)  # for fitting, where a codec has no tables
_GOLDEN = (5**0.5 - 1) / 2
_COLUMNS_AT_ONCE = 8192  # stays in the cache


def differing(ours: Plane, theirs: Plane, bounds: Floats, peak: float | None) -> Indices:
    """The blocks cut off by an edge, or with a coefficient past `bounds` or a pixel past `peak`."""
    rows, columns = (n // 8 for n in ours.shape)
    bounds = np.tile(bounds.reshape(8, 8).astype(np.float32), columns)
    stride = 1 + _COLUMNS_AT_ONCE // ours.shape[1]
    found = np.ones([-(-n // 8) for n in ours.shape], bool)
    for top in range(0, rows if columns else 0, stride):
        part = np.s_[8 * top : 8 * min(rows, top + stride), : 8 * columns]
        change = np.subtract(theirs[part], ours[part], dtype=np.int16).astype(np.float32)
        # Down and then across, with every block left in its place.
        change = change.reshape(-1, 8, 8 * columns)
        error = ((_DOWN @ change).reshape(-1, 8) @ _ACROSS).reshape(change.shape)
        over = np.abs(error, out=error) > bounds
        if peak:
            over |= np.abs(change) > peak
        found[top : top + len(over), :columns] = np.bitwise_or.reduce(over.view(np.uint64), axis=1)
    return 8 * np.array(np.nonzero(found))


def any_in_row(flags: Flags) -> Flags:
    """For rows of 64. Eight flags at a time is several times faster than `any`."""
    return np.asarray(np.bitwise_or.reduce(flags.view(np.uint64).T.copy()) != 0)


def windows(plane: Plane, corners: Indices, shape: tuple[int, int]) -> Plane:
    """Rectangles from anywhere. Past the plane's edge its last pixels repeat, as in a JPEG."""
    inside = ((corners.T >= 0) & (corners.T + shape <= plane.shape)).all(axis=1)
    found = np.empty((corners.shape[1], *shape), np.uint8)
    if inside.any():
        found = sliding_window_view(plane, shape)[*(corners * inside)]
    ys, xs = (corners[n, ~inside, None] + np.arange(shape[n]) for n in (0, 1))
    last_row, last_column = plane.shape[0] - 1, plane.shape[1] - 1
    found[~inside] = plane[ys.clip(0, last_row)[:, :, None], xs.clip(0, last_column)[:, None]]
    return found


def levels(plane: Plane, corners: Indices, margin: int = 0) -> Floats:
    """Blocks, with `margin` pixels around each, as rows."""
    side = 8 + 2 * margin
    return windows(plane, corners - margin, (side, side)).reshape(-1, side**2).astype(np.float32)


def contrast_of(blocks: Floats) -> Floats:
    """Eight times the standard deviation: for a block, the norm of its AC coefficients."""
    count = blocks.shape[1]
    centred = blocks - (blocks @ np.full(count, 1 / count, np.float32))[:, None]
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", centred, centred) * (64 / count)))


def scattered(shape: tuple[int, ...], count: int) -> Indices:
    """Up to `count` whole blocks, spread so that they fall in step with no row or column."""
    rows, columns = (max(1, n // 8) for n in shape)
    chosen = np.arange(min(rows * columns, count))
    if rows * columns > count:
        chosen = ((chosen + chosen * _GOLDEN % 1) * (rows * columns / count)).astype(np.intp)
    return np.array(np.divmod(chosen, columns), np.intp) * 8


def past(values: Floats, bound: Floats) -> Floats:
    """The part of each value that lies beyond ±`bound`."""
    return np.asarray(values - np.minimum(np.maximum(values, -bound), bound))


def unexplained(error: Floats, steps: Floats | None) -> Floats:
    """What of the spectra `error` is no rounding to `steps`, in about steps."""
    steps = _ASSUMED_STEPS if steps is None else steps
    return past(error, steps / 2) / (steps + 8)


def fitted(terms: Floats, error: Floats, steps: Floats | None, stiffness: float) -> Floats:
    """The mix of `terms` (term, block, coefficient) that best explains each block's `error`.

    An error within half a step is the encoder's rounding and hardly counts, or every dropped
    coefficient would speak for a blur. Blocks that fit far worse than most lose their say.
    """
    scale = 1 / ((_ASSUMED_STEPS if steps is None else steps) + 8)
    rows, mix = (terms * scale).reshape(len(terms), -1), np.zeros(len(terms), np.float32)
    for _ in range(3):
        left = error - np.tensordot(mix, terms, 1)
        beyond = unexplained(left, steps)
        misfit = np.abs(beyond).sum(axis=1, keepdims=True)
        trust = 1 / np.maximum(1, misfit / (2 * np.sort(misfit, 0)[len(misfit) // 2] + 0.2)) ** 2
        weighted = rows * (trust * ((beyond != 0) + np.float32(0.02))).ravel()
        pull = rows @ (trust * (beyond + 0.02 * left * scale)).ravel() - stiffness * mix
        mix += np.linalg.solve(weighted @ rows.T + stiffness * np.eye(len(terms)), pull)
    return mix
