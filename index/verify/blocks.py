"""Planes of pixels as JPEG sees them: 8×8 blocks, numbered row by row, and their spectra."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from dedupd.index.hashing.phash import Floats, dct_matrix

Plane = NDArray[np.uint8]
Indices = NDArray[np.intp]

DCT = np.kron(dct_matrix(8), dct_matrix(8)).T.astype(np.float32)
# 0 at DC, 1 at the finest detail along one axis.
FREQUENCY = (np.hypot(*np.divmod(np.arange(64), 8)) / 7).astype(np.float32)
NO_STEPS = np.zeros(64, np.float32)
# For fitting only: what a codec without tables is taken to drop.
ASSUMED_STEPS = np.full(64, 12, np.float32)
_GOLDEN = (5**0.5 - 1) / 2


def band(plane: Plane, top: int, rows: int) -> Plane:
    """The whole blocks of some rows of blocks, each as a row of 64 levels."""
    part = plane[8 * top : 8 * (top + rows), : plane.shape[1] // 8 * 8]
    # Copying eight pixels as one word is several times faster.
    words = part.view(np.uint64).reshape(rows, 8, -1).swapaxes(1, 2)
    return np.ascontiguousarray(words).view(np.uint8).reshape(-1, 64)


def windows(plane: Plane, tops: Indices, lefts: Indices, height: int, width: int) -> Plane:
    """Rectangles from anywhere. Past the plane's edge its last pixels repeat, as in a JPEG."""
    inside = (tops >= 0) & (tops <= plane.shape[0] - height)
    inside &= (lefts >= 0) & (lefts <= plane.shape[1] - width)
    if inside.any():
        found = sliding_window_view(plane, (height, width))[tops * inside, lefts * inside]
    else:
        found = np.empty((len(tops), height, width), np.uint8)
    ys = (tops[~inside, None] + np.arange(height)).clip(0, plane.shape[0] - 1)
    xs = (lefts[~inside, None] + np.arange(width)).clip(0, plane.shape[1] - 1)
    found[~inside] = plane[ys[:, :, None], xs[:, None]]
    return np.asarray(found)


def levels(plane: Plane, tops: Indices, lefts: Indices, margin: int = 0) -> Floats:
    """The blocks with these corners, and `margin` pixels around each, as rows."""
    side = 8 + 2 * margin
    found = windows(plane, tops - margin, lefts - margin, side, side)
    return found.reshape(-1, side**2).astype(np.float32)


def spectrum(blocks: Floats) -> Floats:
    return (blocks - 128) @ DCT


def contrast_of(blocks: Floats) -> Floats:
    """Eight times the standard deviation: for a block, the norm of its AC coefficients."""
    count = blocks.shape[1]
    centred = blocks - (blocks @ np.full(count, 1 / count, np.float32))[:, None]
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", centred, centred) * (64 / count)))


def scattered(shape: tuple[int, ...], count: int) -> tuple[Indices, Indices]:
    """The corners of up to `count` whole blocks, in step with no row or column."""
    rows, columns = (max(1, n // 8) for n in shape)
    total = rows * columns
    chosen = np.arange(min(total, count))
    if total > count:
        chosen = ((chosen + chosen * _GOLDEN % 1) * (total / count)).astype(np.intp)
    row, column = np.divmod(chosen, columns)
    return 8 * row, 8 * column


def fitted_change(terms: Floats, error: Floats, steps: Floats, stiffness: float) -> Floats:
    """The mix of `terms` (term, block, coefficient) that best explains each block's `error`.

    An error within half a step is the encoder's rounding and hardly counts, or every dropped
    coefficient would speak for a blur. Blocks that fit far worse than most lose their say.
    """
    scale = 1 / (steps + 8)
    rows = (terms * scale).reshape(len(terms), -1)
    change = np.zeros(len(terms), np.float32)
    error, half = error * scale, steps / 2 * scale
    for _ in range(3):
        left = error - (change @ rows).reshape(error.shape)
        beyond = past(left, half)
        misfit = np.abs(beyond).sum(axis=1, keepdims=True)
        typical = np.sort(misfit, axis=0)[len(misfit) // 2]
        trust = 1 / np.maximum(1, misfit / (2 * typical + 0.2)) ** 2
        weighted = rows * (trust * ((beyond != 0) + np.float32(0.02))).ravel()
        pull = rows @ (trust * (beyond + 0.02 * left)).ravel() - stiffness * change
        change += np.linalg.solve(weighted @ rows.T + stiffness * np.eye(len(terms)), pull)
    return change


def past(values: Floats, bound: Floats) -> Floats:
    """The part of each value that lies beyond ±`bound`."""
    return np.asarray(values - np.minimum(np.maximum(values, -bound), bound))


def any_in_row(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For rows of 64. Eight flags at a time is several times faster than `any`."""
    return np.asarray(np.bitwise_or.reduce(flags.view(np.uint64).T.copy()) != 0)
