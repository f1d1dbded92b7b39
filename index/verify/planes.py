"""Split a picture into the planes that are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Plane, Source
from dedupd.index.imaging.orientation import turn_image, turn_size
from dedupd.index.metadata.untouched import came_first
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import NO_STEPS, Indices, windows

TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]], np.float32)
_BLUE = (-0.168736, -0.331264, 0.5, 128.0)
_RED = (0.5, -0.418688, -0.081312, 128.0)
_ROWS_APART = 7  # in a sample of rows; odd, so that it is in step with no block

_TEXT_SIDE, _TEXT_SAMPLE = 32, 768
_MIN_DEPTH, _PAPER = 64, 0.15
_MIN_CROSSINGS = 3
_MIN_SHARE_OF_TEXT, _FEWEST = 0.4, 3
# What tells an 8 from a 9 is a piece of a stroke, this many times as long as it is wide.
_MARK_LENGTH = 3


@dataclass(frozen=True, slots=True)
class Planes:
    """A picture as JPEG splits it, and its transparency if it has any."""

    luma: Plane
    chroma: Sequence[Plane]  # blue and red
    sampling: tuple[int, int]  # how much `chroma` is reduced, across and down
    alpha: Plane | None = None

    def sampled(self, sampling: tuple[int, int]) -> "Planes":
        """With the chroma smoothly enlarged and then averaged, as a re-save does it."""
        if sampling == self.sampling:
            return self
        (across, down), (height, width), chroma = self.sampling, self.luma.shape, []
        for plane in map(Image.fromarray, self.chroma):
            box = 0, 0, width / across, height / down
            whole = plane.resize((width, height), Image.Resampling.BILINEAR, box)
            chroma.append(np.asarray(whole.reduce(sampling)))
        return Planes(self.luma, chroma, sampling, self.alpha)

    def sampled_like(self, copy: "Planes") -> "Planes":
        """Most encoders average the chroma. Some, such as libheif, pick single pixels of it."""
        averaged = self.sampled(copy.sampling)
        (across, down), left = np.divmod(copy.sampling, self.sampling)
        if averaged is self or left.any():
            return averaged
        picked = replace(averaged, chroma=[plane[::down, ::across] for plane in self.chroma])

        def misfit(ours: Planes) -> float:
            pairs = zip(ours.chroma, copy.chroma, strict=True)
            changes = (np.subtract(a[::_ROWS_APART], b[::_ROWS_APART], dtype=int) for a, b in pairs)
            return float(sum(np.square(change).sum() for change in changes))

        return min(averaged, picked, key=misfit)

    def rgb(self, corners: Indices) -> Floats:
        """Some blocks by channel, block and pixel. The levels are not cut off at 0 and 255."""
        across, down = self.sampling
        at, shape = corners // np.array([[down], [across]]), (-(-8 // down), -(-8 // across))
        chroma = (windows(c, at, shape).repeat(down, 1).repeat(across, 2) for c in self.chroma)
        stored = [windows(self.luma, corners, (8, 8)), *(c[:, :8, :8] for c in chroma)]
        levels = np.array(stored, np.float32).reshape(3, -1, 64)
        levels[1:] -= 128
        return np.tensordot(TO_RGB, levels, 1)

    def turned(self, turn: int) -> "Planes":
        if not turn:
            return self
        # A last chroma sample that covers fewer pixels would come first, and shift the rest.
        even = self.sampled((1, 1)) if np.mod(self.luma.shape[::-1], self.sampling).any() else self
        luma, blue, red, *alpha = (
            np.asarray(turn_image(Image.fromarray(plane), turn))
            for plane in (even.luma, *even.chroma, even.alpha)
            if plane is not None
        )
        return Planes(luma, (blue, red), turn_size(even.sampling, turn), *alpha)


@dataclass(frozen=True)
class Pair:
    """An original and its supposed copy, in the frame in which the copy is stored."""

    original: Source
    copy: Source
    turn: int  # from the original as it is stored
    larger: Planes  # the original's
    ours: Planes  # those at the copy's size
    theirs: Planes
    gain: float = 1.0  # what shrinking left of a wave eight pixels long

    @cached_property
    def least_mark(self) -> float | None:
        """Only of a page of text."""
        return _least_mark(self.larger.luma)

    @cached_property
    def original_came_first(self) -> bool:
        """By their metadata, which says nothing of whether they show the same."""
        return came_first(self.original, self.copy)

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.ours.luma.size / self.larger.luma.size))


def steps_of(source: Source) -> Sequence[Floats | None]:
    """The quantisation steps of luma, blue and red: zeros if lossless, None if unknown."""
    if source.is_lossless():
        return [NO_STEPS] * 3
    header, tables = source.header, [np.array(t, np.float32).clip(1) for t in source.tables()]
    if not tables or header.mode == "CMYK" or header.info.get("adobe_transform") == 0:
        return [None] * 3
    return [*tables, NO_STEPS, NO_STEPS][:3]


def planes_of(image: Image.Image, sampling: tuple[int, int]) -> Planes:
    """`image` is L, RGB or RGBA."""
    alpha = np.asarray(image.getchannel("A")) if image.mode == "RGBA" else None
    image = colour.flattened(image)
    small = colour.in_mode(image.reduce(sampling) if sampling != (1, 1) else image, "RGB")
    chroma = [np.asarray(small.convert("L", row)) for row in (_BLUE, _RED)]
    return Planes(np.asarray(colour.in_mode(image, "L")), chroma, sampling, alpha)


def _least_mark(luma: Plane) -> float | None:
    """The least mark that would change what a page of text says, in levels times pixels.

    None unless much of the detail is thin strokes on plain ground.
    """
    found = blocks.windows(
        luma, blocks.scattered(luma.shape, _TEXT_SAMPLE), (_TEXT_SIDE, _TEXT_SIDE)
    )
    found = found[np.ptp(found.reshape(len(found), -1), axis=1) >= _MIN_DEPTH]
    busy = found[:: 1 + len(found) // 128].astype(np.float32)
    low, high = (pick(busy, axis=(1, 2), keepdims=True) for pick in (np.min, np.max))
    ink = (busy - low) / (high - low)
    ink = np.where(ink.mean(axis=(1, 2), keepdims=True) > 0.5, 1 - ink, ink)
    outline = np.add(*(np.abs(np.diff(ink, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2)))
    is_text = ((ink < _PAPER).mean(axis=(1, 2)) > 0.55) & (outline > _MIN_CROSSINGS * _TEXT_SIDE)
    if is_text.sum() < max(_FEWEST, _MIN_SHARE_OF_TEXT * len(busy)):
        return None
    strokes = 2 * ink.sum(axis=(1, 2))[is_text] / outline[is_text]
    return float(np.median(_MARK_LENGTH * strokes**2 * (high - low)[is_text, 0, 0]))
