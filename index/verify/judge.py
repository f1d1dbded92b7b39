"""Judge a copy against its aligned original: block by block, and then as a whole."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from dedupd.index.comparison import Region, place_of
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Plane
from dedupd.index.imaging.orientation import turn_box
from dedupd.index.verify import direction
from dedupd.index.verify.planes import Pair, steps_of
from dedupd.index.verify.residual import Residual
from dedupd.index.verify.statistics import Grain
from dedupd.index.verify.trend import BlockMeans

_COLOUR = "colour"
# Shares of a block's allowance. The errors of text are so even that less will do.
_LIMIT, _LIMIT_ON_A_PAGE = 1.0, 0.8
# The worst of few blocks errs less, and a spot there stands for more of the original.
_SMALL_PIXELS, _LIMIT_IF_SMALL = 200_000, 0.9
# The least and the most gain, at waves of 8 pixels. Filters differ, and mild sharpening often
# follows a shrink. At full size only a codec blurs.
_GAINS_IF_SHRUNK, _GAINS = (0.8, 1.2), (0.87, 1.04)
_GAIN_IF_SHARPENED = 1.04  # past it, edges overshoot
# The least mark of a text, as a multiple of what a block may be off by.
_MIN_MARK, _MIN_MARK_IF_LOSSLESS = 7.5, 6.5
_RECOLOURED_ROUNDING = 6.0  # in a coefficient
# A speck stands out by these levels, plus a multiple of the mean error in its surroundings.
_SPECK_LEVELS, _SPECK_TIMES_NEARBY = 6, 6
_SPECK_RADIUS, _NEARBY_SIDE = 1.2, 24  # pixels


@dataclass(frozen=True, slots=True)
class Difference:
    """Why a picture is no copy. `region` is in shares of its upright width and height."""

    reason: str
    region: Region | None = None
    is_in_chroma: bool = False  # in a block of a colour plane


def difference(pair: Pair, recoloured: bool = False) -> Difference | None:
    ours, theirs, steps, shrunk = pair.ours, pair.theirs, steps_of(pair.copy), pair.scale < 1
    slack = _RECOLOURED_ROUNDING if recoloured else 0.0
    luma = Residual(ours.luma, theirs.luma, steps[0], shrunk, slack, colours=(ours, theirs))
    mark = pair.least_mark
    planes = [("brightness or detail", luma)]
    sharpened = (ours, theirs) if shrunk and pair.gain * luma.gain() > _GAIN_IF_SHARPENED else None
    for a, b, table in zip(ours.chroma, theirs.chroma, steps[1:], strict=True):
        planes.append((_COLOUR, Residual(a, b, table, True, slack, sharpened=sharpened)))
    if ours.alpha is not None or theirs.alpha is not None:
        opaque = np.full_like(ours.luma, 255)
        a, b = (opaque if alpha is None else alpha for alpha in (ours.alpha, theirs.alpha))
        planes.append(("transparency", Residual(a, b, steps[0], shrunk)))
    limit = _LIMIT_IF_SMALL if theirs.luma.size < _SMALL_PIXELS else _LIMIT
    for what, residual in planes:
        if worst := residual.past(_LIMIT_ON_A_PAGE if mark and residual is luma else limit):
            return _located(what, worst, residual.ours.shape, pair.copy.turn)
    if steps[0] is None and (speck := _speck(ours.luma, theirs.luma)):
        return _located("brightness or detail", speck, ours.luma.shape, pair.copy.turn)
    if (means := BlockMeans(pair, slack / 8)).lean():
        return Difference("its overall tone or colour differs")
    least, most = _GAINS_IF_SHRUNK if shrunk else _GAINS
    if not least < pair.gain * luma.gain() < most:
        return Difference("its sharpness differs")
    if means.differ_in_contrast() or (shrunk and means.stray()):
        return Difference("its local contrast differs")
    least_mark = _MIN_MARK_IF_LOSSLESS if pair.copy.is_lossless() else _MIN_MARK
    if mark and mark * pair.scale**2 < least_mark * luma.tolerance():
        return Difference("its text is too coarse to show that it reads the same")
    doubt = direction.doubt(pair, Grain(*luma.sample()))
    return Difference(doubt) if doubt else None


def _speck(ours: Plane, theirs: Plane) -> tuple[int, int] | None:
    """Without tables, a busy block's allowance could hide a small spot that the eye can see."""
    change = ImageChops.subtract(Image.fromarray(theirs), Image.fromarray(ours), offset=128)
    sizes = change.filter(ImageFilter.BoxBlur(_SPECK_RADIUS)).point(lambda n: abs(n - 128))
    nearby = sizes.point(lambda n: n * _SPECK_TIMES_NEARBY + _SPECK_LEVELS).reduce(_NEARBY_SIDE)
    allowed = nearby.resize(sizes.size, Image.Resampling.BILINEAR)
    over = np.asarray(ImageChops.subtract(sizes, allowed))
    y, x = divmod(int(over.argmax()), sizes.width)
    return (y, x) if over[y, x] else None


def any_change(ours: Image.Image, theirs: Image.Image, turn: int) -> Difference | None:
    """A lossless file of the same size explains no difference at all."""
    mode = ours.mode if ours.mode == theirs.mode else "RGBA"
    ours = colour.in_mode(ours, mode)
    bands = ImageChops.difference(ours, colour.in_mode(theirs, mode)).split()
    for band, name in reversed(list(zip(bands, mode, strict=True))):
        change = np.asarray(band)
        if mode == "RGBA" and name != "A":  # encoders change what cannot be seen
            change = np.where(np.asarray(ours.getchannel("A")) > 0, change, 0)
        y, x = divmod(int(change.argmax()), ours.width)
        if change[y, x]:
            what = "transparency" if name == "A" else "brightness or detail"
            return _located(what, (y, x), change.shape, turn)
    return None


def _located(what: str, worst: tuple[int, int], shape: tuple[int, ...], turn: int) -> Difference:
    """`worst` is the top and left of a block in a plane of this `shape`."""
    (y, x), (height, width) = worst, shape
    box = np.array([x - 8, y - 8, x + 16, y + 16]) / (width, height, width, height)
    region = turn_box(box.clip(0, 1).tolist(), turn)
    return Difference(f"{what} differs at the {place_of(region)}", region, what == _COLOUR)
