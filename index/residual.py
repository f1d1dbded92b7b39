"""Judge the difference between two planes, block by block, in the frequency domain.

A JPEG's error is bounded for each coefficient of each 8×8 block by its table, so that is
where a change that no encoder made stands out. docs/matching.md gives the margins.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dedupd.index.phash import Floats, dct_matrix

Plane = NDArray[np.uint8]

_DCT = np.kron(dct_matrix(8), dct_matrix(8)).T.astype(np.float32)
_ROW, _COLUMN = np.divmod(np.arange(64), 8)
FREQUENCY = (np.hypot(_ROW, _COLUMN) / 7).astype(np.float32)
_BLOCKS_AT_ONCE = 4096  # stays in the cache

# Rounding to 8 bits; in a flat block every pixel rounds the same way, which lands on DC.
_ROUNDING = np.array([9.0] + [3.0] * 63, np.float32)
# One pass errs by half a step. A forwarded copy went through two.
_STEPS_ALLOWED = 1.0
# A block cut off by the picture's edge spreads its error over all frequencies.
_CROPPED_BLOCK = 2.0


@dataclass(frozen=True, slots=True)
class Allowance:
    """What may differ in one plane of a true copy."""

    steps: Floats  # the arrival's quantisation step for each coefficient
    per_contrast: Floats  # what resampling may change, as a share of the block's contrast
    per_colour_edge: float = 0.0  # luma that leaks when colours clip at a sharp edge


@dataclass(frozen=True, slots=True)
class Worst:
    """The worst block: its difference as a multiple of the allowance, and its corner."""

    excess: float
    x: int = 0
    y: int = 0


def blocks_of(plane: Plane, padding_from: Plane | None = None) -> Plane:
    """A view of shape (rows, columns, 8, 8), with the edges repeated as JPEG does."""
    height, width = plane.shape
    if height % 8 or width % 8:
        padded = plane if padding_from is None else padding_from
        padded = np.pad(padded, ((0, -height % 8), (0, -width % 8)), mode="edge")
        padded[:height, :width] = plane
        plane = padded
    return plane.reshape(-1, 8, plane.shape[1] // 8, 8).swapaxes(1, 2)


def spectrum(blocks: Plane) -> Floats:
    return (blocks.reshape(-1, 64).astype(np.float32) - 128) @ _DCT


def worst_block(
    reference: Plane, arrival: Plane, allowance: Allowance, colour_edges: Floats | None = None
) -> Worst:
    """Stops at the first strip that holds a difference past the allowance."""
    height, width = reference.shape
    ours, theirs = blocks_of(reference), blocks_of(arrival, padding_from=reference)
    rows, columns = ours.shape[:2]
    floor = _STEPS_ALLOWED * allowance.steps + _ROUNDING
    scaled_dct = _DCT / floor
    worst = Worst(0.0)
    stride = max(1, _BLOCKS_AT_ONCE // columns)
    for top in range(0, rows, stride):
        a, b = _flat(ours[top : top + stride]), _flat(theirs[top : top + stride])
        scaled = np.subtract(b, a, dtype=np.int16).astype(np.float32) @ scaled_dct
        suspects = np.unique(np.flatnonzero(np.abs(scaled, out=scaled) > 1) >> 6)
        if not len(suspects):
            continue
        extra = np.zeros(len(suspects), np.float32)
        if colour_edges is not None:
            extra += allowance.per_colour_edge * colour_edges[top:].ravel()[suspects]
        expected = spectrum(a[suspects])
        cropped = (suspects % columns >= width // 8) | (top + suspects // columns >= height // 8)
        extra[cropped] += _CROPPED_BLOCK * _typical_error(expected[cropped], allowance.steps)
        excess = _excess(expected, spectrum(b[suspects]), floor, extra, allowance)
        if excess.max() > worst.excess:
            row, column = divmod(int(suspects[excess.argmax()]), columns)
            worst = Worst(float(excess.max()), 8 * column, 8 * (top + row))
        if worst.excess > STOP:
            break
    return worst


STOP = 1.0


def _flat(blocks: Plane) -> Plane:
    """Blocks as rows of 64. Copying eight pixels as one word is several times faster."""
    return np.ascontiguousarray(blocks.view(np.uint64)).view(np.uint8).reshape(-1, 64)


def _typical_error(expected: Floats, steps: Floats) -> Floats:
    return np.asarray(np.sqrt(np.mean(np.minimum(np.abs(expected), steps / 2) ** 2, axis=1)))


def _excess(
    ours: Floats, theirs: Floats, floor: Floats, extra: Floats, allowance: Allowance
) -> Floats:
    """The closer look, for blocks that quantisation alone does not explain."""
    contrast = np.linalg.norm(ours[:, 1:], axis=1, keepdims=True)
    limit = floor + extra[:, None] + contrast * allowance.per_contrast
    difference = theirs - ours
    excess = np.abs(difference / limit).max(axis=1)
    if allowance.steps.any():
        # Ringing past black or white is cut off, once a pass, which shifts every coefficient.
        rung = (np.round(ours / allowance.steps) * allowance.steps) @ _DCT.T
        cut = (rung.clip(-128, 127) - rung) @ _DCT
        for passes in (1, 2):
            excess = np.minimum(excess, np.abs((difference - passes * cut) / limit).max(axis=1))
    return np.asarray(excess, np.float32)


def colour_edges(
    blue: Plane, red: Plane, sampling: tuple[int, int], shape: tuple[int, ...]
) -> Floats:
    """For each luma block, the sharpest step in colour in it or next to it."""
    rows, columns = -(-shape[0] // 8), -(-shape[1] // 8)
    across, down = max(1, 8 // sampling[0]), max(1, 8 // sampling[1])
    steps = np.zeros(
        (max(rows * down, blue.shape[0]), max(columns * across, blue.shape[1])), np.uint8
    )
    for plane in (blue, red):
        for a, b in ((plane[1:], plane[:-1]), (plane[:, 1:], plane[:, :-1])):
            part = steps[: a.shape[0], : a.shape[1]]
            np.maximum(part, np.maximum(a, b) - np.minimum(a, b), out=part)
    tall = np.maximum.reduce([steps[n : rows * down : down] for n in range(down)])
    cells = np.maximum.reduce([tall[:, n : columns * across : across] for n in range(across)])
    wide = np.pad(cells, 1)
    near = [wide[y : y + rows, x : x + columns] for y in range(3) for x in range(3)]
    return np.asarray(np.maximum.reduce(near), np.float32)
