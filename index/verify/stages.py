"""Propose how a picture may have been sampled, without smoothing, before it was filtered.

Thumbnailers do so to be quick, and so does a chat app whose picture is later shrunk again.
"""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging.decode import Plane

# How programs pick single pixels: at what multiple of the copy's size, and where in each cell.
_PICKINGS = (1, 0.0), (2, 0.49999), (4, 0.49999), (5, 0.49999), (5, 0.0)
_MIN_BEAT_OVER_MEDIAN = 15
_SAMPLE_ROWS, _FEWEST_BEATS = 256, 8


def stages_before(larger: Plane, ours: Plane, theirs: Plane) -> Iterator[Plane]:
    """`ours` is the nearest that one filter comes to making `theirs` from `larger`."""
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
