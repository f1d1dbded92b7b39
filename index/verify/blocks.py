"""Planes of pixels as JPEG sees them: 8×8 blocks, numbered row by row, and their spectra."""

import numpy as np
from numpy.typing import NDArray

from dedupd.index.hashing.phash import Floats, dct_matrix

Plane = NDArray[np.uint8]
Indices = NDArray[np.intp]

DCT = np.kron(dct_matrix(8), dct_matrix(8)).T.astype(np.float32)
# 0 at DC, 1 at the finest detail along one axis.
FREQUENCY = (np.hypot(*np.divmod(np.arange(64), 8)) / 7).astype(np.float32)
_GOLDEN = (5**0.5 - 1) / 2


def blocks_of(plane: Plane, padding_from: Plane | None = None) -> Plane:
    """A view of shape (rows, columns, 8, 8), with the edges repeated as JPEG does."""
    height, width = plane.shape
    if height % 8 or width % 8:
        padded = plane if padding_from is None else padding_from
        padded = np.pad(padded, ((0, -height % 8), (0, -width % 8)), mode="edge")
        padded[:height, :width] = plane
        plane = padded
    return plane.reshape(-1, 8, plane.shape[1] // 8, 8).swapaxes(1, 2)


def flat(blocks: Plane) -> Plane:
    """Blocks as rows of 64. Copying eight pixels as one word is several times faster."""
    return np.ascontiguousarray(blocks.view(np.uint64)).view(np.uint8).reshape(-1, 64)


def picked(blocks: Plane, indices: Indices) -> Floats:
    """Some of `blocks`, as rows of 64 levels."""
    words = blocks.view(np.uint64)[np.divmod(indices, blocks.shape[1])]
    return flat(words.view(np.uint8)).astype(np.float32)


def windows(
    plane: Plane, tops: Indices, lefts: Indices, side: int, sampling: tuple[int, int] = (1, 1)
) -> Floats:
    """Squares from anywhere, as rows. `plane` may be reduced by `sampling`, as chroma is."""
    ys = ((tops[:, None] + np.arange(side)) // sampling[1]).clip(0, plane.shape[0] - 1)
    xs = ((lefts[:, None] + np.arange(side)) // sampling[0]).clip(0, plane.shape[1] - 1)
    places = (ys * plane.shape[1])[:, :, None] + xs[:, None]
    return np.asarray(plane.take(places.reshape(-1, side**2)), np.float32)


def spectrum(levels: Floats) -> Floats:
    return (levels - 128) @ DCT


def contrast_of(levels: Floats) -> Floats:
    """The norm of the AC coefficients, for a block."""
    return np.asarray(8 * levels.std(axis=1), np.float32)


def scattered(shape: tuple[int, ...], count: int) -> Indices:
    """Up to `count` whole blocks, spread so that they fall in step with no row or column."""
    rows, columns = (max(1, n // 8) for n in shape)
    total = rows * columns
    chosen = np.arange(min(total, count))
    if total > count:
        chosen = ((chosen + chosen * _GOLDEN % 1) * (total / count)).astype(np.intp)
    row, column = np.divmod(chosen, columns)
    return np.asarray(row * -(-shape[1] // 8) + column, np.intp)
