"""Fit the filter that made a smaller picture from a larger, and shrink planes with it.

The fit has a dozen numbers for the whole picture, so it cannot absorb a local edit.
"""

from dataclasses import dataclass, replace

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import ASSUMED_STEPS, DCT, FREQUENCY, Indices, Plane
from dedupd.index.verify.planes import Planes

_PROBES, _CELLS, _SAMPLE = 48, 10, 1500
_STRIP = 16  # narrow, so that few of the weights multiplied are zeros
# In pixels of the copy. Programs round sizes and place pixels differently, but by no more.
_MAX_OFFSET = 1.0
_STIFFNESS = 0.02
# A freer model must cut the misfit to this share. Below the second figure none is tried.
_WORTHWHILE, _EXACT = 0.85, 0.1
_LEVELS = np.arange(256, dtype=np.float32)
_LIGHT = (255 * (_LEVELS / 255) ** 2.2).astype(np.float32)
_LANCZOS = np.eye(9, dtype=np.float32)[0]


def _shapes(distance: Floats, ratio: float) -> Floats:
    """The curves that a filter is mixed from. `distance` is in pixels of the larger picture."""
    near, far = np.abs(distance), np.abs(distance) / np.float32(ratio)
    angle = np.float32(np.pi) * np.maximum(far, np.float32(1e-4))
    curves = [np.sin(angle) * np.sin(angle / 3) / angle**2 * (far < 3), (2 - far).clip(0) ** 2]
    curves.append(((ratio + 1) / 2 - near).clip(0, 1))
    # Each as wide as a pixel of the copy, and as one of the original, which lets detail alias.
    for x, width in ((far, ratio), (near, 1.0)):
        inner, outer = (1 - x).clip(0), (2 - x).clip(0)
        curves += [inner, (outer - 1) * outer**2 / 2 + (1 - 2 * inner) * inner**2]
        curves.append((np.abs(distance - np.float32(1e-4)) <= width / 2).astype(np.float32))
    stacked = np.stack(curves)
    return np.asarray(stacked / (stacked.sum(axis=-1, keepdims=True) + 1e-9), np.float32)


@dataclass(frozen=True, slots=True)
class Axis:
    """How `count` pixels were made from a line of `pixels`."""

    pixels: int
    count: int
    mirrored: bool  # since it was stored, so that its first pixel comes last
    cell: int = 1  # so many were averaged first, as a reduced decode does
    offset: float = 0.0  # of the first pixel, and
    drift: float = 0.0  # of the last from that, in pixels of the copy

    def taps(self, made: Indices) -> tuple[Indices, Floats]:
        """For each row of `made`: the first pixel that it draws on, and each shape's weights."""
        ratio = self.pixels / self.count
        centres = (made + 0.5 + self.offset + self.drift * made / self.count) * ratio
        reach = 3 * max(ratio, 1) + self.cell
        first = (centres[:, 0] - reach).astype(np.intp)
        used = first[:, None] + np.arange(int((made.shape[1] - 1) * ratio + 2 * reach) + 2)
        start = self.pixels % self.cell if self.mirrored else 0
        places = used - (used - start) % self.cell + self.cell / 2
        distance = ((places[:, None] - centres[:, :, None]) / self.cell).astype(np.float32)
        distance += np.where((used < 0) | (used >= self.pixels), np.float32(1e4), 0)[:, None]
        return first, _shapes(distance, max(1.0, ratio / self.cell))

    def moved(self, offset: float, drift: float) -> "Axis":
        first = float(np.clip(self.offset + offset, -_MAX_OFFSET, _MAX_OFFSET))
        last = float(np.clip(first + self.drift + drift, -_MAX_OFFSET, _MAX_OFFSET))
        return replace(self, offset=first, drift=last - first)


@dataclass(frozen=True, slots=True)
class Filter:
    """A separable filter, as a mix of `_shapes`, and where it is laid."""

    down: Axis
    across: Axis
    mix: Floats
    in_linear_light: bool = False

    def gain(self) -> float:
        """What it leaves of a wave eight pixels of the copy long."""
        axis = self.across
        _, shapes = axis.taps(np.arange(axis.count // 2, axis.count // 2 + 8)[:, None])
        waves = np.exp(0.25j * np.pi * np.arange(shapes.shape[-1]) * axis.count / axis.pixels)
        return float(np.abs(np.tensordot(self.mix, shapes, 1) @ waves).mean())


def shrunk_like(
    larger: Planes, copy: Planes, steps: Floats | None, turn: int
) -> tuple[Planes, float]:
    """`larger` under the filter that best explains `copy`, and that filter's gain.

    `steps` is the copy's luma table. `larger` was turned by `turn` since it was stored.
    """
    filter = _fitted(larger.luma, copy.luma, ASSUMED_STEPS if steps is None else steps, turn)
    taps = []
    for axis in (filter.down, filter.across):
        first, shapes = axis.taps(np.arange(axis.count)[:, None])
        taps.append((first, np.tensordot(filter.mix, shapes[:, :, 0], 1)))

    def shrunk(plane: Plane, is_chroma: bool = False, linear: bool = False) -> Plane:
        factor, (across, down) = (larger.sampling[0], copy.sampling) if is_chroma else (1, (1, 1))
        height, width = (copy.chroma[0] if is_chroma else copy.luma).shape
        lower, result = (np.empty((height, n), np.float32) for n in (plane.shape[1], width))
        for place, used, weights in _strips(*taps[0], plane.shape[0], factor, down):
            levels = _LIGHT[plane[used]] if linear else plane[used].astype(np.float32)
            np.matmul(weights, levels, out=lower[place])
        for place, used, weights in _strips(*taps[1], plane.shape[1], factor, across):
            np.matmul(lower[:, used], weights.T, out=result[:, place])
        result = _level_of(result) if linear else result
        result += 0.5
        return np.asarray(result.clip(0, 255, out=result), np.uint8)

    luma = shrunk(larger.luma, linear=filter.in_linear_light)
    blue, red = (shrunk(plane, is_chroma=True) for plane in larger.chroma)
    alpha = None if larger.alpha is None else shrunk(larger.alpha)
    return Planes(luma, (blue, red), alpha, copy.sampling), filter.gain()


def _level_of(light: Floats) -> Floats:
    return np.asarray(255 * (light.clip(0) / 255) ** (1 / 2.2), np.float32)


def _strips(
    first: Indices, taps: Floats, pixels: int, factor: int, sampling: int
) -> list[tuple[slice, slice, Floats]]:
    """For each strip of the output: its place, the input that it draws on, and the weights."""
    used = ((first[:, None] + np.arange(taps.shape[1])) // factor).clip(0, pixels - 1)
    made = np.arange(len(first)) // sampling
    starts = used[:: _STRIP * sampling, 0]
    used = used - starts[made // _STRIP, None]
    span = int(used.max()) + 1
    sums = np.bincount((made[:, None] * span + used).ravel(), taps.ravel(), (made[-1] + 1) * span)
    weights = sums.reshape(-1, span).astype(np.float32)
    weights /= weights.sum(axis=1, keepdims=True)
    places = (slice(n, n + _STRIP) for n in range(0, len(weights), _STRIP))
    return [
        (place, slice(start, start + span), weights[place, : pixels - start])
        for place, start in zip(places, starts.tolist(), strict=True)
    ]


def _fitted(larger: Plane, smaller: Plane, steps: Floats, turn: int) -> Filter:
    """The choice is made first and judged once.

    Trying each model until one passes would let a poor fit, with the wider allowance that it
    earns, hide an edit that the right one shows.
    """
    probes = _Probes(larger, smaller, steps)
    down = Axis(larger.shape[0], smaller.shape[0], bool(turn & 2))
    across = Axis(larger.shape[1], smaller.shape[1], bool(turn & 1))
    least, best = probes.refined(Filter(down, across, _LANCZOS), moving=False)

    def consider(start: Filter) -> None:
        nonlocal least, best
        if least > _EXACT:
            misfit, found = probes.refined(start, moving=True)
            if misfit < _WORTHWHILE * least:
                least, best = misfit, found

    consider(best)
    # After averaging, only a last step of less than four pixels to one shows the cells.
    for cell in (8, 4, 2):
        if 0.99 < across.pixels / across.count / cell < 4:
            axes = replace(best.down, cell=cell), replace(best.across, cell=cell)
            consider(Filter(*axes, _LANCZOS))
    consider(replace(best, in_linear_light=True))
    return best


class _Probes:
    """The busiest blocks from all over the smaller picture, on which filters differ most."""

    def __init__(self, larger: Plane, smaller: Plane, steps: Floats) -> None:
        tops, lefts = blocks.scattered(smaller.shape, _SAMPLE)
        levels = blocks.levels(smaller, tops, lefts)
        order = np.argsort(-np.abs(levels @ DCT) @ FREQUENCY)
        cells = tops * _CELLS // smaller.shape[0] * _CELLS + lefts * _CELLS // smaller.shape[1]
        chosen = order[np.sort(np.unique(cells[order], return_index=True)[1])[:_PROBES]]
        self.larger, self.steps = larger, steps
        self.tops, self.lefts, self.theirs = tops[chosen], lefts[chosen], levels[chosen]

    def refined(self, filter: Filter, moving: bool) -> tuple[float, Filter]:
        """Gauss-Newton steps on the mix and, if `moving`, on the place; and the misfit left."""
        least, best = np.inf, filter
        for _ in range(5):
            ours, terms = self._linearised(filter, moving)
            # Where both are cut off at black or white, they agree.
            free = ~((ours > 255) & (self.theirs > 250) | (ours < 0) & (self.theirs < 5))
            error = ((self.theirs - ours) * free) @ DCT
            beyond = (np.abs(error) - self.steps / 2).clip(0) / (self.steps + 8)
            misfit = float(np.linalg.norm(beyond, axis=1).mean())
            improving = misfit < 0.95 * least
            if misfit < least:
                least, best = misfit, filter
            if not improving or misfit < _EXACT:
                break
            change = blocks.fitted_change((terms * free) @ DCT, error, self.steps, _STIFFNESS)
            mix, place = change[: len(_LANCZOS)], change[len(_LANCZOS) :].tolist()
            filter = replace(filter, mix=filter.mix * (1 - mix.sum()) + mix)
            if moving:
                down, across = filter.down.moved(*place[:2]), filter.across.moved(*place[2:])
                filter = replace(filter, down=down, across=across)
        return least, best

    def _linearised(self, filter: Filter, moving: bool) -> tuple[Floats, Floats]:
        """The probes as `filter` makes them, and how each of its numbers changes them."""
        rows = np.minimum(self.tops[:, None] + np.arange(8), filter.down.count - 1)
        columns = np.minimum(self.lefts[:, None] + np.arange(8), filter.across.count - 1)
        (tops, downs), (lefts, acrosses) = filter.down.taps(rows), filter.across.taps(columns)
        found = blocks.windows(self.larger, tops, lefts, downs.shape[-1], acrosses.shape[-1])
        source = _LIGHT[found] if filter.in_linear_light else found.astype(np.float32)
        down, across = (np.tensordot(filter.mix, each, 1) for each in (downs, acrosses))
        narrow, low = source @ across.swapaxes(1, 2), down @ source
        ours = down @ narrow
        terms = [*(downs @ narrow + low @ acrosses.swapaxes(2, 3) - 2 * ours)]
        if moving:
            ratio = filter.across.pixels / filter.across.count
            lower = down @ np.gradient(narrow, axis=1) * ratio
            further = np.gradient(low, axis=2) @ across.swapaxes(1, 2) * ratio
            terms += [lower, lower * (rows / filter.down.count)[:, :, None]]
            terms += [further, further * (columns / filter.across.count)[:, None]]
        slopes = np.array(terms, np.float32)
        if filter.in_linear_light:
            ours = _level_of(ours)
            slopes *= (255 / ours.clip(32)) ** 1.2 / 2.2
        return ours.reshape(-1, 64), slopes.reshape(len(terms), -1, 64)
