"""Split a picture into the planes that are compared, and resample them as a copy might have been."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dedupd.index import colour
from dedupd.index.residual import Plane

Box = tuple[int, int, int, int]
Filter = Image.Resampling

_BLUE = (-0.168736, -0.331264, 0.5, 128.0)
_RED = (0.5, -0.418688, -0.081312, 128.0)


@dataclass(frozen=True, slots=True)
class Resampler:
    filter: Filter
    antialiased: bool = True


# Most common first. The last two are what OpenCV, Android and browser canvases do.
RESAMPLERS = (
    *map(Resampler, (Filter.LANCZOS, Filter.BICUBIC, Filter.BILINEAR, Filter.BOX, Filter.HAMMING)),
    Resampler(Filter.BILINEAR, antialiased=False),
    Resampler(Filter.NEAREST),
)


@dataclass(frozen=True, slots=True)
class Planes:
    luma: Plane
    blue: Plane
    red: Plane
    alpha: Plane | None


def planes_of(image: Image.Image, sampling: tuple[int, int]) -> Planes:
    """`image` is L, RGB, RGBA or YCbCr; chroma comes out reduced by `sampling`."""
    alpha = np.asarray(image.getchannel("A")) if image.mode == "RGBA" else None
    image = colour.flattened(image)
    luma = image.getchannel("Y") if image.mode == "YCbCr" else colour.in_mode(image, "L")
    small = image.reduce(sampling) if sampling != (1, 1) else image
    return Planes(np.asarray(luma), *_chroma(small), alpha)


def _chroma(image: Image.Image) -> tuple[Plane, Plane]:
    if image.mode == "L":
        neutral = np.full((image.height, image.width), 128, np.uint8)
        return neutral, neutral
    if image.mode == "YCbCr":
        return np.asarray(image.getchannel("Cb")), np.asarray(image.getchannel("Cr"))
    return np.asarray(image.convert("L", _BLUE)), np.asarray(image.convert("L", _RED))


class Larger:
    """The larger picture of a pair, ready to be shrunk to `size` in several ways."""

    def __init__(
        self,
        image: Image.Image,
        extent: tuple[float, float, float, float],
        size: tuple[int, int],
        sampling: tuple[int, int],
    ) -> None:
        self.size, self.extent = size, extent
        self.alpha = image.getchannel("A") if image.mode == "RGBA" else None
        image = colour.flattened(image)
        self.luma = colour.in_mode(image, "L")
        self.blue, self.red = self._shrunk_chroma(image, sampling)

    def _shrunk_chroma(self, image: Image.Image, sampling: tuple[int, int]) -> tuple[Plane, Plane]:
        """Colour is judged coarsely, so one resampler stands for all."""
        width, height = (math.ceil(n / by) for n, by in zip(self.size, sampling, strict=True))
        whole = (max(1, self.size[0] // sampling[0]), max(1, self.size[1] // sampling[1]))
        covered = (
            0,
            0,
            *(min(n, w * by) for n, w, by in zip(self.size, whole, sampling, strict=True)),
        )
        small = image.resize(whole, Filter.HAMMING, self._source_box(covered), reducing_gap=1.2)
        padding = (0, height - whole[1]), (0, width - whole[0])
        blue, red = (np.pad(plane, padding, mode="edge") for plane in _chroma(small))
        return blue, red

    def _source_box(self, box: tuple[int, ...]) -> tuple[float, float, float, float]:
        left, top, right, bottom = self.extent
        across, down = (right - left) / self.size[0], (bottom - top) / self.size[1]
        return (
            left + box[0] * across,
            top + box[1] * down,
            min(right, left + box[2] * across),
            min(bottom, top + box[3] * down),
        )

    def _shrunk(self, plane: Image.Image, resampler: Resampler, box: Box) -> Plane:
        size, source = (box[2] - box[0], box[3] - box[1]), self._source_box(box)
        if resampler.antialiased:
            return np.asarray(plane.resize(size, resampler.filter, source))
        return np.asarray(plane.transform(size, Image.Transform.EXTENT, source, resampler.filter))

    def tile(self, resampler: Resampler, box: Box) -> Plane:
        return self._shrunk(self.luma, resampler, box)

    def planes(self, resampler: Resampler) -> Planes:
        box = (0, 0, *self.size)
        alpha = self._shrunk(self.alpha, resampler, box) if self.alpha else None
        return Planes(self.tile(resampler, box), self.blue, self.red, alpha)
