"""Shrink a picture in the way that its smaller copy was most likely made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging import colour
from dedupd.index.verify import blocks, kernels
from dedupd.index.verify.blocks import Plane
from dedupd.index.verify.planes import Planes, planes_of

Box = tuple[int, int, int, int]
Extent = tuple[float, float, float, float]
Filter = Image.Resampling

# What OpenCV, Android and browser canvases do.
_POINT_SAMPLED = (Filter.BILINEAR, Filter.BICUBIC)
_PROBES, _PROBE_SIDE, _PROBE_SAMPLE = 16, 16, 2000


def _light_of(levels: Floats) -> Floats:
    value = levels / 255
    return np.where(value < 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


_LIGHT = _light_of(np.arange(256, dtype=np.float32)).tolist()
_BETWEEN_LIGHTS = _light_of(np.arange(255, dtype=np.float32) + 0.5)


@dataclass(frozen=True, slots=True)
class Resampler:
    """One way to shrink the `extent` of a picture to `size`."""

    extent: Extent
    size: tuple[int, int]
    filter: Filter
    antialiased: bool = True
    in_linear_light: bool = False
    cell: int = 0  # if set, squares of this side are averaged instead

    def part(self, image: Image.Image, box: Box) -> Image.Image:
        if self.cell:
            x, y, *far = (self.cell * n for n in box)
            covered = x, y, min(far[0], image.width), min(far[1], image.height)
            return image.reduce(self.cell, covered)
        left, top, right, bottom = self.extent
        across, down = (right - left) / self.size[0], (bottom - top) / self.size[1]
        source = (
            left + box[0] * across,
            top + box[1] * down,
            min(right, left + box[2] * across),
            min(bottom, top + box[3] * down),
        )
        size = box[2] - box[0], box[3] - box[1]
        if self.in_linear_light:
            return _resized_in_linear_light(image, size, self.filter, source)
        if self.antialiased:
            return image.resize(size, self.filter, source)
        return image.transform(size, Image.Transform.EXTENT, source, self.filter)


def _resized_in_linear_light(
    image: Image.Image, size: tuple[int, int], filter: Filter, source: Extent
) -> Image.Image:
    """What GIMP and RAW developers do. Only the pixels within the filter's reach are converted."""
    reach = 3 * (source[2] - source[0]) / size[0] + 1
    left, top = (max(0, int(n - reach)) for n in source[:2])
    right, bottom = (
        min(end, int(n + reach)) for n, end in zip(source[2:], image.size, strict=True)
    )
    inner = source[0] - left, source[1] - top, source[2] - left, source[3] - top
    bands = []
    for band in image.crop((left, top, right, bottom)).split():
        light = np.asarray(band.point(_LIGHT, "F").resize(size, filter, inner))
        bands.append(Image.fromarray(np.searchsorted(_BETWEEN_LIGHTS, light).astype(np.uint8)))
    return Image.merge(image.mode, bands)


def shrunk_like(image: Image.Image, extent: Extent, copy: Planes, steps: Floats) -> Planes:
    """`image` under the resampler that best explains `copy`, whose luma was rounded to `steps`."""
    size = copy.luma.shape[1], copy.luma.shape[0]
    best = _best(_resamplers(image, extent, size), colour.flattened(image), copy.luma, steps)
    return planes_of(best.part(image, (0, 0, *size)), copy.sampling)


def roughly_shrunk_like(larger: Planes, extent: Extent, copy: Planes, steps: Floats) -> Planes:
    """For a reduced decode, which no resampler fits exactly. Plane by plane is much faster."""
    size = copy.luma.shape[1], copy.luma.shape[0]
    resamplers = (Resampler(extent, size, filter) for filter in kernels.REACH)
    best = _best(resamplers, Image.fromarray(larger.luma), copy.luma, steps)
    luma = kernels.resized(larger.luma, size, best.filter, extent)
    blue, red = (_shrunk_chroma(plane, extent, copy) for plane in (larger.blue, larger.red))
    return Planes(luma, blue, red, None, copy.sampling)


def _shrunk_chroma(plane: Plane, extent: Extent, copy: Planes) -> Plane:
    """A last row or column that covers fewer pixels than the rest repeats its neighbour."""
    (height, width), (across, down) = copy.luma.shape, copy.sampling
    size = max(1, width // across), max(1, height // down)
    left, top, right, bottom = extent
    right = left + (right - left) * min(1, size[0] * across / width)
    bottom = top + (bottom - top) * min(1, size[1] * down / height)
    box = left / across, top / down, right / across, bottom / down
    shrunk = kernels.resized(plane, size, Filter.BILINEAR, box)
    padding = (0, copy.blue.shape[0] - size[1]), (0, copy.blue.shape[1] - size[0])
    return np.pad(shrunk, padding, mode="edge")


def _best(
    resamplers: Iterable[Resampler], image: Image.Image, luma: Plane, steps: Floats
) -> Resampler:
    """The choice is made first and judged once.

    Trying each until one passes would let a poor fit, with the wider allowance that it earns,
    hide an edit that the right one shows.
    """
    boxes = _busiest(luma)
    theirs = _spectra([luma[top:bottom, left:right] for left, top, right, bottom in boxes])
    # A coefficient that rounds to zero would otherwise count in favour of any blur.
    dropped = np.where(np.abs(theirs) < steps / 2, steps / 2, 0)

    def misfit(resampler: Resampler) -> float:
        tiles = (colour.in_mode(resampler.part(image, box), "L") for box in boxes)
        ours = _spectra([np.asarray(tile) for tile in tiles])
        errors = (np.abs(theirs - ours) - dropped).clip(0) / (steps + 4)
        return float(np.linalg.norm(errors, axis=1).sum())

    return min(resamplers, key=misfit)


def _resamplers(image: Image.Image, extent: Extent, size: tuple[int, int]) -> Iterator[Resampler]:
    for filter in Filter:
        yield Resampler(extent, size, filter)
    for filter in _POINT_SAMPLED:
        yield Resampler(extent, size, filter, antialiased=False)
    if image.mode != "RGBA":
        for filter in (Filter.LANCZOS, Filter.BILINEAR):
            yield Resampler(extent, size, filter, in_linear_light=True)
    # Averaging whole cells leaves a remainder at two edges, which is dropped or stands alone.
    factor = round(image.width / size[0])
    covered = factor * size[0], factor * size[1]
    spare = max(abs(a - b) for a, b in zip(covered, image.size, strict=True))
    if 0 < spare < factor:
        yield Resampler(extent, size, Filter.BOX, cell=factor)


def _busiest(luma: Plane) -> list[Box]:
    """Resamplers differ where contrast is highest."""
    height, width = luma.shape
    grid, sample = blocks.blocks_of(luma), blocks.scattered(luma.shape, _PROBE_SAMPLE)
    detail = np.abs(blocks.spectrum(blocks.picked(grid, sample))) @ blocks.FREQUENCY
    rows, columns = np.divmod(sample[np.argsort(detail)[-_PROBES:]], grid.shape[1])
    return [
        (x, y, min(width, x + _PROBE_SIDE), min(height, y + _PROBE_SIDE))
        for x, y in zip((8 * columns).tolist(), (8 * rows).tolist(), strict=True)
    ]


def _spectra(tiles: list[Plane]) -> Floats:
    rows = [blocks.blocks_of(tile).reshape(-1, 64) for tile in tiles]
    return blocks.spectrum(np.concatenate(rows).astype(np.float32))
