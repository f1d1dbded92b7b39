"""Judge a copy against its aligned original: block by block, and then as a whole."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops

from dedupd.index.comparison import Region, place_of
from dedupd.index.imaging import colour
from dedupd.index.imaging.orientation import turn_box
from dedupd.index.verify import direction, pages
from dedupd.index.verify.planes import Pair, steps_of
from dedupd.index.verify.residual import Residual
from dedupd.index.verify.statistics import Grain

# Shares of the allowance. The errors of text are so even that less will do.
_LIMIT, _LIMIT_ON_A_PAGE = 1.0, 0.8
# The worst of few blocks errs less, and a spot there stands for more of the original.
_SMALL_PIXELS, _LIMIT_IF_SMALL = 200_000, 0.9
_MAX_SHIFT = 1.2
# Filters differ, and mild sharpening often follows a shrink. At full size only a codec blurs.
_GAINS_IF_SHRUNK, _GAINS = (0.8, 1.2), (0.87, 1.04)
_MIN_MARK_OVER_TOLERANCE = 6.5
_RECOLOURED_ROUNDING = 6.0


@dataclass(frozen=True, slots=True)
class Difference:
    """Why a picture is no copy. `region` is in shares of its upright width and height."""

    reason: str
    region: Region | None = None
    excess: float = 1.0


def difference(pair: Pair, recoloured: bool = False) -> Difference | None:
    ours, theirs, steps, shrunk = pair.ours, pair.theirs, steps_of(pair.copy), pair.scale < 1
    slack = _RECOLOURED_ROUNDING if recoloured else 0.0
    luma = Residual(ours.luma, theirs.luma, steps[0], shrunk, slack, colours=(ours, theirs))
    mark = pages.least_mark(pair.larger.luma)
    planes = [("brightness or detail", luma)]
    for a, b, table in zip(ours.chroma, theirs.chroma, steps[1:], strict=True):
        planes.append(("colour", Residual(a, b, table, True, slack)))
    if ours.alpha is not None or theirs.alpha is not None:
        opaque = np.full_like(ours.luma, 255)
        a, b = (opaque if alpha is None else alpha for alpha in (ours.alpha, theirs.alpha))
        planes.append(("transparency", Residual(a, b, steps[0], shrunk)))
    limit = _LIMIT_IF_SMALL if theirs.luma.size < _SMALL_PIXELS else _LIMIT
    for what, residual in planes:
        if worst := residual.past(_LIMIT_ON_A_PAGE if mark and residual is luma else limit):
            return _located(what, worst, residual.ours.shape, pair.copy.turn)
    if any(residual.shift() > _MAX_SHIFT for _, residual in planes):
        return Difference("its overall tone differs")
    least, most = _GAINS_IF_SHRUNK if shrunk else _GAINS
    if not least < pair.gain * luma.gain() < most:
        return Difference("its sharpness differs")
    if mark and mark * pair.scale**2 < _MIN_MARK_OVER_TOLERANCE * luma.tolerance():
        return Difference("its text is too coarse to show that it reads the same")
    doubt = direction.doubt(pair, Grain(*luma.sample()))
    return Difference(doubt) if doubt else None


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
            return _located(what, (1 + float(change[y, x]), y, x), change.shape, turn)
    return None


def _located(
    what: str, worst: tuple[float, int, int], shape: tuple[int, ...], turn: int
) -> Difference:
    """`worst` is the excess, top and left of a block in a plane of this `shape`."""
    (excess, y, x), (height, width) = worst, shape
    box = np.array([x - 8, y - 8, x + 16, y + 16]) / (width, height, width, height)
    region = turn_box(box.clip(0, 1).tolist(), turn)
    return Difference(f"{what} differs at the {place_of(region)}", region, excess)
