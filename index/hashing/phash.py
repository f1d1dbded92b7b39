"""The perceptual hash, the grey sketch and the colour histogram of a reduced picture."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.imaging.orientation import TURNS, undo
from dedupd.index.records import GLIMPSE_SIDE, SKETCH_SIDE, FrameHash

Floats = NDArray[np.floating]
SIDE = 32
_BLOCK = 16  # pixels, in most JPEGs
_NOISE = 1.0  # what JPEG at quality 40 does to a coefficient, twice over
_MOST_UNSTEADY_BITS = 12


def dct_matrix(size: int) -> Floats:
    """The orthonormal DCT-II, a frequency in each row."""
    frequency, place = np.ogrid[:size, :size]
    matrix = np.cos(np.pi * (2 * place + 1) * frequency / (2 * size)) * np.sqrt(2 / size)
    matrix[0] /= np.sqrt(2)
    return np.asarray(matrix, np.float32)


_LOW_DCT = dct_matrix(SIDE)[:8]
_ODD = np.array([1, -1] * 4, np.float32)
# Mirroring a picture negates its odd frequencies along that axis.
_SIGNS = np.array([np.outer(_ODD ** (turn >> 1 & 1), _ODD ** (turn & 1)) for turn in TURNS])
_TURNS_BACK = [undo(mirrored | swapped) for swapped in (0, 4) for mirrored in (1, 2, 3)]
_BIT_VALUES = np.uint64(1) << np.arange(62, -1, -1, dtype=np.uint64)


@lru_cache(maxsize=32)
def _lanczos(pixels: int, extent: float) -> Floats:
    scale = extent / SIDE
    centres = (np.arange(SIDE, dtype=np.float32)[:, None] + 0.5) * scale
    offsets = (np.arange(pixels, dtype=np.float32) + 0.5 - centres) / max(scale, 1.0)
    weights = np.sinc(offsets) * np.sinc(offsets / 3) * (np.abs(offsets) < 3)
    weights[:, -1] *= min(1.0, extent - pixels + 1)  # a reduced decode's last pixel may be partial
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def grey_square(image: Image.Image, extent: tuple[float, float]) -> Floats:
    """32×32 Lanczos, unrounded: fractions of a level tell look-alike screenshots apart."""
    grey = np.asarray(image.convert("L"), np.float32)
    return _lanczos(image.height, extent[1]) @ grey @ _lanczos(image.width, extent[0]).T


def _turned_spectra(square: Floats) -> Floats:
    # Rounded so that a flat picture hashes to 0 rather than to arithmetic noise.
    block = (_LOW_DCT @ (square - square.mean()) @ _LOW_DCT.T).round(2)
    return np.asarray((np.array([block] * 4 + [block.T] * 4) * _SIGNS).reshape(8, 64)[:, 1:])


def hashes_of(square: Floats) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The 63-bit pHash in each of the eight turns; and, if that is unsteady, the firm hashes.

    In a smooth or symmetric picture many coefficients are all but zero, so noise decides
    their side of the median. A firm hash sets only the bits that stand clear of noise.
    """
    turned = _turned_spectra(square)
    plain, medians = _above_medians(turned)
    if np.count_nonzero(np.abs(turned[0] - medians[0]) < _NOISE) < _MOST_UNSTEADY_BITS:
        return plain, ()
    return plain, tuple(((turned > 4 * _NOISE) @ _BIT_VALUES).tolist())


def _above_medians(spectra: Floats) -> tuple[tuple[int, ...], Floats]:
    """Each row's hash, and its median."""
    medians = np.sort(spectra, axis=1)[:, 31:32]
    return tuple(((spectra > medians) @ _BIT_VALUES).tolist()), medians


def hashes_before_lossless_turn(sketch: bytes, size: tuple[int, int]) -> tuple[int, ...]:
    """What a JPEG's hash may have been before it was mirrored or turned without loss.

    That leaves out a last strip of under 16 pixels, which in a small picture shifts all the rest.
    The strip is still at the end if a side is no multiple of the block, and else it was trimmed.
    """
    cells = sketch_levels(sketch).reshape(SKETCH_SIDE, SKETCH_SIDE)
    across, down = (_low_dcts(pixels) for pixels in size)
    # Mirrored across, down, and both ways.
    blocks = down[[0, 1, 1]] @ (cells - cells.sum() / cells.size) @ across[[1, 0, 1]].swapaxes(1, 2)
    turned = np.concatenate([blocks, blocks.swapaxes(1, 2)]).round(2) * _SIGNS[_TURNS_BACK]
    return _above_medians(turned.reshape(-1, 64)[:, 1:])[0]


@lru_cache(maxsize=256)
def _low_dcts(pixels: int) -> Floats:
    """Of a row of the sketch: as it is, and after it was moved along."""
    plain = _LOW_DCT.reshape(8, SKETCH_SIDE, -1).sum(axis=2)
    return np.array([plain, plain @ _making_room(pixels)])


def _making_room(pixels: int) -> Floats:
    """The weights that move a row of the sketch along, for the strip to come first."""
    strip = pixels % _BLOCK or _BLOCK / 2
    whole = pixels if pixels % _BLOCK else pixels + strip
    places = ((np.arange(SKETCH_SIDE) + 0.5) * whole - strip * SKETCH_SIDE) / pixels - 0.5
    return np.asarray(
        (1 - np.abs(places.clip(0)[:, None] - range(SKETCH_SIDE))).clip(0), np.float32
    )


def sketch_of(square: Floats) -> bytes:
    cells = square.reshape(SKETCH_SIDE, 2, SKETCH_SIDE, 2).sum(axis=(1, 3))
    return bytes((cells * 64).clip(0, 65535).round().astype("<u2").tobytes())


def sketch_levels(sketches: bytes) -> Floats:
    """One or more packed sketches as rows of grey levels."""
    levels = np.frombuffer(sketches, "<u2").reshape(-1, SKETCH_SIDE**2).astype(np.float32)
    return np.asarray(levels / 256, np.float32)


def frame_hash(square: Floats) -> FrameHash:
    sketch = _as_glimpse(square).round().clip(0, 255).astype(np.uint8)
    return FrameHash(hashes_of(square)[0][0], sketch.tobytes())


def _as_glimpse(square: Floats) -> Floats:
    cell = len(square) // GLIMPSE_SIDE
    return np.asarray(square.reshape(GLIMPSE_SIDE, cell, GLIMPSE_SIDE, cell).mean(axis=(1, 3)))


def correlation(a: Floats, b: Floats) -> float:
    """Of two sketches. It is near 0 if either is flat."""
    return float(((a - a.mean()) * (b - b.mean())).mean() / (a.std() * b.std() + 1.0))


def correlation_with(frame: FrameHash, sketch: bytes) -> float:
    theirs = _as_glimpse(sketch_levels(sketch).reshape(SKETCH_SIDE, SKETCH_SIDE)).ravel()
    return correlation(np.frombuffer(frame.sketch, np.uint8).astype(np.float32), theirs)


def histogram_of(image: Image.Image) -> bytes:
    counts = image.resize((64, 64), Image.Resampling.BOX).convert("RGB").histogram()
    return bytes(np.array(counts).reshape(48, 16).sum(axis=1).astype("<u2").tobytes())


def histogram_counts(histograms: bytes) -> NDArray[np.int16]:
    """One or more packed histograms as rows."""
    return np.frombuffer(histograms, "<u2").reshape(-1, 48).astype(np.int16)


def histogram_distances(a: NDArray[np.int16], b: NDArray[np.int16]) -> NDArray[np.float64]:
    """Row by row, half the L1 distance, averaged over the channels: 0 to 1."""
    return np.asarray(np.abs(a - b).sum(axis=1) / (2 * 3 * 64 * 64))
