"""What pruning sees of a frame: its sharpness, its contrast, and its colours place by place."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.comparison import Side
from dedupd.index.imaging.preview import preview_of
from dedupd.index.limits import Limits

GRID = 48
_SHARPNESS_SIDE, _TILE_SIDE = 384, 12  # pixels
_FLAT_SHARE = 0.15  # of the tiles
_NEXT_TO_NOTHING = 1e-6  # so that a blank frame has a sharpness too
# In levels of one colour: more than noise and compression do to a cell.
_PLAIN_CHANGE = 20
# Something new stands this far above the largest change that the scene's frames usually show.
_RARE, _ENOUGH_FRAMES = 2.5, 3
# With too few frames to know that, this far above the change in nine tenths of its own frame.
_LOCAL = 5

Cells = NDArray[np.uint8]
Grey = NDArray[np.floating]


@dataclass(frozen=True, slots=True)
class FrameFeatures:
    """What `prune` ranks a frame by, and tells it from its neighbours by."""

    sharpness: float
    contrast: float
    cells: Cells


def features_of(side: Side, *, limits: Limits) -> FrameFeatures:
    image = preview_of(side, _SHARPNESS_SIDE, limits)
    # At one size for all, or a small frame would count as a sharp one.
    grey = np.asarray(image.convert("L").resize((_SHARPNESS_SIDE,) * 2), np.float32)
    cells = np.asarray(image.resize((GRID, GRID), Image.Resampling.BOX))
    return FrameFeatures(_sharpness(grey), float(grey.std()), cells)


def _sharpness(grey: Grey) -> float:
    """The energy that a blur takes from its edges, over what is left. Exposure cancels out.

    Noise stays as strong when a picture gets darker, so it would make the darkest frame seem the
    sharpest. So it is smoothed, what the flattest parts have left of it is taken off, and the
    strongest edges count the most.
    """
    smooth = _blurred(grey)
    fine, coarse = _edge_energy(smooth), _edge_energy(_blurred(_blurred(smooth)))
    flat = coarse <= np.quantile(coarse, _FLAT_SHARE)
    fine, coarse = ((each - each[flat].mean()).clip(0) for each in (fine, coarse))
    taken, left = (coarse * (fine - coarse)).mean(), (coarse * coarse).mean()
    return max(0.0, float(taken / (left + _NEXT_TO_NOTHING)))


def _blurred(grey: Grey) -> Grey:
    padded = np.pad(grey, 1, mode="edge")
    rows = padded[2:] + 2 * padded[1:-1] + padded[:-2]
    return (rows[:, 2:] + 2 * rows[:, 1:-1] + rows[:, :-2]) / 16


def _edge_energy(grey: Grey) -> Grey:
    """The mean squared step between neighbouring pixels, for each tile."""
    steps = np.diff(grey, axis=0, append=grey[-1:]) ** 2 + np.diff(grey, append=grey[:, -1:]) ** 2
    tiles = _SHARPNESS_SIDE // _TILE_SIDE
    return np.asarray(steps.reshape(tiles, _TILE_SIDE, tiles, _TILE_SIDE).mean(axis=(1, 3)))


def _change(frames: NDArray[np.int16], kept: Cells) -> NDArray[np.int16]:
    """For each frame and cell, how far it is outside the colours at and around that place."""
    padded = np.pad(kept, ((1, 1), (1, 1), (0, 0)), mode="edge").astype(np.int16)
    around = np.array([padded[y : y + GRID, x : x + GRID] for y in range(3) for x in range(3)])
    outside = np.maximum(frames - around.max(axis=0), around.min(axis=0) - frames).max(axis=3)
    return np.asarray(outside.clip(0).reshape(len(frames), -1), np.int16)


def with_something_new(looks: list[FrameFeatures], kept: list[int]) -> list[int]:
    """The frames to keep as well, because something enters a scene that is otherwise still."""
    frames = np.array([look.cells for look in looks], np.int16)
    change = np.minimum.reduce([_change(frames, looks[k].cells) for k in kept])
    others = np.delete(change.max(axis=1), kept)
    rare: list[int] = []
    while True:
        peaks = change.max(axis=1)
        if len(others) >= _ENOUGH_FRAMES:
            usual = _RARE * np.quantile(others, 0.5, method="lower")
        else:
            usual = _LOCAL * np.quantile(change, 0.9, axis=1)
        candidates = np.flatnonzero(peaks > np.maximum(usual, _PLAIN_CHANGE))
        if not len(candidates):
            return rare
        rare.append(int(candidates[peaks[candidates].argmax()]))
        change = np.minimum(change, _change(frames, looks[rare[-1]].cells))
