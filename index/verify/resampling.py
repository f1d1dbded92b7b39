"""Fit the filter that made a smaller picture from a larger, and shrink planes with it.

The fit has a dozen numbers for the whole picture, so it cannot absorb a local edit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging.decode import Plane
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import DCT, FREQUENCY, Indices
from dedupd.index.verify.planes import Planes

# So many blocks are chosen from a sample, at most one from each cell of a square grid.
_PROBES, _REGIONS, _SAMPLE = 48, 10, 1024
_STRIP = 12  # narrow, so that few of the weights multiplied are zeros
# In pixels of the copy. Programs round sizes and place pixels differently, but by no more.
_MAX_OFFSET = 1.0
_CELLS, _GAMMAS = (8, 4, 2), (2.2,)
_WORTHWHILE = 0.85  # the share of the misfit to which a freer model must cut it
# Misfits, in steps: below one no freer filter is tried, and below the other no earlier stage.
_EXACT, _POOR_FIT = 0.1, 0.2
_ROUNDS = 5
_LANCZOS = np.eye(9, dtype=np.float32)[0]

# How programs pick single pixels: at what multiple of the copy's size, and where in each cell.
_PICKINGS = (1, 0.0), (2, 0.49999), (4, 0.49999), (5, 0.49999), (5, 0.0)
_MIN_BEAT_OVER_MEDIAN = 15
_SAMPLE_ROWS, _FEWEST_BEATS = 256, 8


def _shapes(distance: Floats, ratio: float) -> Floats:
    """The curves that a filter is mixed from. `distance` is in pixels of the larger picture."""
    near, far = np.abs(distance), np.abs(distance) / ratio
    angle = np.pi * np.maximum(far, 1e-4)
    curves = [np.sin(angle) * np.sin(angle / 3) / angle**2 * (far < 3), (2 - far).clip(0) ** 2]
    curves.append(((ratio + 1) / 2 - near).clip(0, 1))
    # Each as wide as a pixel of the copy, and as one of the original, which lets detail alias.
    for x, width in ((far, ratio), (near, 1.0)):
        inner, outer = (1 - x).clip(0), (2 - x).clip(0)
        cubic = (outer - 1) * outer**2 / 2 + (1 - 2 * inner) * inner**2
        curves += [inner, cubic, np.abs(distance - 1e-4) <= width / 2]
    stacked = np.array(curves, np.float32)
    return np.asarray(stacked / (stacked.sum(axis=-1, keepdims=True) + 1e-9))


@dataclass(frozen=True, slots=True)
class _Filter:
    """A separable filter from the shape `larger` to `smaller`, as a mix of `_shapes`."""

    larger: tuple[int, ...]
    smaller: tuple[int, ...]
    turn: int  # of the larger since it was stored
    mix: Floats
    offsets: Floats  # down and across, of the first and the last pixel, in pixels of the copy
    cell: int = 1  # squares of this side were averaged first, as a reduced decode does
    gamma: float = 1.0  # 2.2 for a program that works in linear light

    def taps(self, axis: int, made: Indices) -> tuple[Indices, Floats]:
        """For each row of `made`: the first pixel that it draws on, and each shape's weights."""
        pixels, count, cell = self.larger[axis], self.smaller[axis], self.cell
        ratio, reach = pixels / count, 3 * pixels / count + cell
        centres = (made + 0.5 + np.interp(made, (0, count), self.offsets[axis])) * ratio
        first = (centres[:, 0] - reach).astype(np.intp)
        used = first[:, None] + np.arange(int((made.shape[1] - 1) * ratio + 2 * reach) + 2)
        start = pixels % cell if self.turn & (2, 1)[axis] else 0
        places = np.where((used < 0) | (used >= pixels), -1e6, used - (used - start) % cell)
        distance = (places[:, None] + cell / 2 - centres[:, :, None]) / cell
        return first, _shapes(distance.astype(np.float32), max(1.0, ratio / cell))

    def light(self, levels: Plane) -> Floats:
        if self.gamma == 1:
            return levels.astype(np.float32)
        return (255 * np.linspace(0, 1, 256, dtype=np.float32) ** self.gamma).take(levels)

    def level(self, light: Floats) -> Floats:
        return light if self.gamma == 1 else 255 * (light.clip(0) / 255) ** (1 / self.gamma)


def shrunk(larger: Planes, copy: Planes, steps: Floats | None, turn: int) -> tuple[Planes, float]:
    """`larger` under the filter that best explains `copy`, and its gain at waves of 8 pixels."""
    misfit, found = _Probes(larger.luma, copy.luma, steps).best_filter(turn)
    planes, gain = _filtered(larger, copy, found)
    stages = _stages_before(larger.luma, planes.luma, copy.luma) if misfit > _POOR_FIT else ()
    for luma in stages:
        left, found = _Probes(luma, copy.luma, steps).best_filter(0, plain=True)
        if left < _WORTHWHILE * misfit:
            alone, gain = _filtered(Planes(luma, (), (1, 1)), copy, found)
            misfit, planes = left, replace(planes, luma=alone.luma)
    return planes, gain


def _filtered(larger: Planes, copy: Planes, found: _Filter) -> tuple[Planes, float]:
    lines = (found.taps(axis, np.arange(found.smaller[axis])[:, None]) for axis in (0, 1))
    taps = [(first, np.tensordot(found.mix, shapes[:, :, 0], 1)) for first, shapes in lines]

    def apply(plane: Plane, filter: _Filter, is_chroma: bool = False) -> Plane:
        before, after = (larger.sampling, copy.sampling) if is_chroma else ((1, 1), (1, 1))
        height, width = (copy.chroma[0] if is_chroma else copy.luma).shape
        lower = np.empty((height, plane.shape[1]), np.float32)
        result = np.empty((width, height), np.float32)  # transposed, so that strips are whole rows
        for place, used, weights in _strips(*taps[0], plane.shape[0], before[1], after[1]):
            np.matmul(weights, filter.light(plane[used]), out=lower[place])
        for place, used, weights in _strips(*taps[1], plane.shape[1], before[0], after[0]):
            np.matmul(weights, lower[:, used].T, out=result[place])
        result = np.add(filter.level(result), 0.5, out=result)
        return result.clip(0, 255, out=result).astype(np.uint8).T.copy()

    plain = replace(found, gamma=1)
    chroma = [apply(plane, plain, is_chroma=True) for plane in larger.chroma]
    alpha = None if larger.alpha is None else apply(larger.alpha, plain)
    phases = np.arange(taps[1][1].shape[1]) * found.smaller[1] / found.larger[1] * np.pi / 4
    gain = float(np.abs(taps[1][1] @ np.exp(1j * phases)).mean())
    return Planes(apply(larger.luma, found), chroma, copy.sampling, alpha), gain


def _strips(
    first: Indices, taps: Floats, pixels: int, factor: int, sampling: int
) -> Iterator[tuple[slice, slice, Floats]]:
    """For each strip of the output: its place, the input that it draws on, and the weights."""
    used = ((first[:, None] + np.arange(taps.shape[1])) // factor).clip(0, pixels - 1)
    made, starts = np.arange(len(first)) // sampling, used[:: _STRIP * sampling, 0]
    used = used - starts[made // _STRIP, None]
    span = int(used.max()) + 1
    sums = np.bincount((made[:, None] * span + used).ravel(), taps.ravel(), (made[-1] + 1) * span)
    weights = sums.reshape(-1, span).astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    for n, start in enumerate(starts.tolist()):
        place = slice(n * _STRIP, (n + 1) * _STRIP)
        yield place, slice(start, start + span), weights[place, : pixels - start]


class _Probes:
    """The busiest blocks from all over the smaller picture, on which filters differ most."""

    def __init__(self, larger: Plane, smaller: Plane, steps: Floats | None) -> None:
        corners = blocks.scattered(smaller.shape, _SAMPLE)
        levels = blocks.levels(smaller, corners)
        order = np.argsort(-np.abs(levels @ DCT) @ FREQUENCY)
        regions = (corners.T * _REGIONS // smaller.shape @ (_REGIONS, 1))[order]
        chosen = order[np.sort(np.unique(regions, return_index=True)[1])[:_PROBES]]
        self.larger, self.shape, self.steps = larger, smaller.shape, steps
        self.corners, self.theirs = corners[:, chosen], levels[chosen]

    def best_filter(self, turn: int, plain: bool = False) -> tuple[float, _Filter]:
        """Chosen first and judged once, or a poor fit's wider allowance could hide an edit."""
        start = _Filter(self.larger.shape, self.shape, turn, _LANCZOS, np.zeros((2, 2)))
        least, best = self._refined(start, moving=plain)
        # After averaging, only a last step of less than four pixels to one shows the cells.
        cells = (n for n in _CELLS if 0.99 < self.larger.shape[1] / self.shape[1] / n < 4)
        for cell, gamma in ((1, 1), *((n, 1) for n in cells), *((1, g) for g in _GAMMAS)):
            if least > _EXACT and not plain:
                start = replace(best, mix=_LANCZOS, cell=cell, gamma=gamma)
                misfit, found = self._refined(start, moving=True)
                least, best = (misfit, found) if misfit < _WORTHWHILE * least else (least, best)
        return least, best

    def _refined(self, filter: _Filter, moving: bool) -> tuple[float, _Filter]:
        """Gauss-Newton steps on the mix and, if `moving`, on the offsets; and the misfit left."""
        least, best = np.inf, filter
        for _ in range(_ROUNDS):
            ours, terms = self._linearised(filter)
            # Where both are cut off at black or white, they agree.
            free = ~((ours > 255) & (self.theirs > 250) | (ours < 0) & (self.theirs < 5))
            error = (self.theirs - ours) * free @ DCT
            misfit = float(np.linalg.norm(blocks.unexplained(error, self.steps), axis=1).mean())
            if misfit > 0.95 * least or misfit < _EXACT:
                return (misfit, filter) if misfit < least else (least, best)
            least, best = misfit, filter
            change = blocks.fitted(
                terms[: 13 if moving else 9] * free @ DCT, error, self.steps, 0.02
            )
            offsets = filter.offsets + (change[9:].reshape(2, 2) if moving else 0)
            mix = filter.mix * (1 - change[:9].sum()) + change[:9]
            filter = replace(filter, mix=mix, offsets=offsets.clip(-_MAX_OFFSET, _MAX_OFFSET))
        return least, best

    def _linearised(self, filter: _Filter) -> tuple[Floats, Floats]:
        """The probes as `filter` makes them, and how each of its numbers changes them."""
        ys, xs = (
            np.minimum(self.corners[n, :, None] + range(8), self.shape[n] - 1) for n in (0, 1)
        )
        (tops, downs), (lefts, acrosses) = filter.taps(0, ys), filter.taps(1, xs)
        shape, acrosses = (downs.shape[-1], acrosses.shape[-1]), acrosses.swapaxes(2, 3)
        source = filter.light(blocks.windows(self.larger, np.array([tops, lefts]), shape))
        down, across = (np.tensordot(filter.mix, each, 1) for each in (downs, acrosses))
        narrow, low, ratio = source @ across, down @ source, self.larger.shape[1] / self.shape[1]
        ours, lower = down @ narrow, down @ np.gradient(narrow, axis=1) * ratio
        further = np.gradient(low, axis=2) @ across * ratio
        y, x = ys[:, :, None] / self.shape[0], xs[:, None] / self.shape[1]
        moves = lower * (1 - y), lower * y, further * (1 - x), further * x
        terms = np.array([*(downs @ narrow + low @ acrosses - 2 * ours), *moves], np.float32)
        made = filter.level(ours)
        terms *= (255 / made.clip(32)) ** (filter.gamma - 1) / filter.gamma
        return made.reshape(-1, 64), terms.reshape(len(terms), -1, 64)


def _stages_before(larger: Plane, ours: Plane, theirs: Plane) -> Iterator[Plane]:
    """How a picture may have been sampled, without smoothing, before it was filtered.

    Thumbnailers do so to be quick, and so does a chat app whose picture is later shrunk again.
    `ours` is the nearest that one filter comes to making `theirs` from `larger`.
    """
    image = Image.fromarray(larger)
    yield np.asarray(image.resize(theirs.shape[::-1], Image.Resampling.NEAREST))
    for multiple, place in _PICKINGS:
        if multiple * len(theirs) < len(larger):
            rows, columns = (
                ((np.arange(multiple * count) + place) * pixels / (multiple * count)).astype(int)
                for pixels, count in zip(larger.shape, theirs.shape, strict=True)
            )
            yield larger[rows].take(columns, axis=1)
    error = np.subtract(theirs, ours, dtype=np.float32)
    powers = _beats(larger.T, error.T), _beats(larger, error)
    clearest = max(powers, key=np.max)
    if clearest.max() < _MIN_BEAT_OVER_MEDIAN:
        return
    # Each side was rounded by itself, so the other axis has its own peak nearby.
    near = [np.arange(-1, 2) + clearest.argmax() * len(p) // len(clearest) for p in powers]
    beats = np.array(
        [at[p.take(at, mode="clip").argmax()] for at, p in zip(near, powers, strict=True)]
    )
    # The beat is the number of samples, or how many fewer they are than the pixels decoded.
    shapes = [(1, beats), *((n, -(-np.array(larger.shape) // n) - beats) for n in (1, 2, 4, 8))]
    for cell, shape in shapes:
        if (shape > theirs.shape).all():
            yield _interpolated(np.asarray(image.reduce(cell)), shape.tolist())


def _beats(larger: Plane, error: Floats) -> Floats:
    """How strongly the error follows the detail at each number of waves across, over the median."""
    rows = np.arange(0, len(error), 1 + len(error) // _SAMPLE_ROWS)
    detail = larger[(2 * rows + 1) * len(larger) // (2 * len(error))].astype(np.float32)
    wide = np.asarray(Image.fromarray(error[rows]).resize(detail.shape[::-1]))
    slopes = np.diff(np.pad(detail, ((0, 0), (1, 1)), "edge"))
    products = np.array([(slopes[:, 1:] + slopes[:, :-1]) * wide, np.diff(slopes) * wide])
    agreement = products.sum(axis=1) / np.sqrt(np.square(products).sum(axis=1) + 1)
    power = np.square(np.abs(np.fft.rfft(agreement))).sum(axis=0)
    power[:_FEWEST_BEATS] = 0
    return np.asarray(power / (np.median(power) + 1e-9))


def _interpolated(plane: Plane, shape: list[int]) -> Plane:
    for count in shape:
        places = (np.arange(count) + 0.5) * len(plane) / count - 0.5
        first, share = places.astype(np.intp), (places % 1).astype(np.float32)[:, None]
        mixed = plane[first] * (1 - share) + plane.take(first + 1, 0, mode="clip") * share
        plane = (mixed + 0.5).astype(np.uint8).T
    return np.ascontiguousarray(plane)
