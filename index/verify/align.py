"""Colour verification: is one picture nothing but a lossy rendition of another?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dedupd.index.comparison import place_of
from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.orientation import compose, turn_box, turn_image, turn_size, undo
from dedupd.index.verify import allowances, direction
from dedupd.index.verify.allowances import NO_STEPS, Scaling
from dedupd.index.verify.blocks import Plane
from dedupd.index.verify.enlargement import Centre
from dedupd.index.verify.planes import Planes, planes_of
from dedupd.index.verify.recolour import recoloured
from dedupd.index.verify.resampling import Extent, roughly_shrunk_like, shrunk_like
from dedupd.index.verify.residual import Residual, Worst
from dedupd.index.verify.statistics import Grain

# Below this a full decode is cheap, and it allows a stricter verdict than a reduced one.
_DRAFT_FROM_PIXELS = 3_000_000
# A reduced decode can put a true copy this far out; a full one then decides.
_DRAFT_EXCESS = 5.0
# An estimated step is wide enough to hide a slight change of tone, which no codec makes.
_MAX_SHIFT = 2.0
_REGION = 24


@dataclass(frozen=True, slots=True)
class Difference:
    """Why a picture is no copy. `region` is in shares of its upright width and height."""

    reason: str
    region: tuple[float, float, float, float] | None = None
    excess: float = 1.0


def verify(original: Source, copy: Source, turn: int, recolour: bool = False) -> Difference | None:
    """None if `copy` is `original`, turned by `turn`, and then only shrunk or re-encoded.

    With `recolour`, its tones and colours may also have changed, if alike all over.
    """
    original.limits.reserve(_peak_bytes(original, copy, recolour))
    found = _Pair(original, copy, turn, recolour=False).difference()
    if found and recolour:
        return _Pair(original, copy, turn, recolour=True).difference()
    return found


def _draft(original: Source, copy: Source) -> int:
    """How far a JPEG may be shrunk while decoding and still be clearly larger than the copy."""
    if not original.is_jpeg or original.size[0] * original.size[1] < _DRAFT_FROM_PIXELS:
        return 1
    ratio = max(original.size) / max(copy.size)
    return next(n for n in (8, 4, 2, 1) if n == 1 or ratio >= 1.1 * n)


def _peak_bytes(original: Source, copy: Source, recolour: bool) -> float:
    """One decoded picture at a time, beside the planes of both and what is made from it."""
    across, down = copy.chroma_sampling()
    large, small = (source.size[0] * source.size[1] for source in (original, copy))
    planes = 2 * (1 + 2 / (across * down)) * small
    shrinking = 4 * ((large * small) ** 0.5 + small) if small < large else 0
    recolouring = 4 * (2 * large + small) if recolour else 0
    return max(original.peak_bytes(), copy.peak_bytes()) * 1.25 + planes + shrinking + recolouring


def _steps_of(copy: Source) -> Sequence[Floats | None]:
    """The quantisation steps of luma, blue and red; None where they are unknown."""
    if copy.is_lossless():
        return [NO_STEPS] * 3
    tables = [np.array(table, np.float32).clip(1) for table in copy.tables()]
    if not tables or copy.header.mode == "CMYK" or copy.header.info.get("adobe_transform") == 0:
        return [None] * 3
    return [*tables, NO_STEPS, NO_STEPS][:3]


class _Pair:
    """Everything is compared in the frame in which the copy is stored, on its block grid."""

    def __init__(self, original: Source, copy: Source, turn: int, recolour: bool) -> None:
        self.original, self.copy, self.turn = original, copy, turn
        self.space = copy.profile if colour.is_rgb(copy.profile) else colour.SRGB
        self.steps = _steps_of(copy)
        # A JPEG's own luma has not been through the clipping of RGB.
        native = len(copy.tables()) == 3 and self.steps[0] is not None
        image = copy.load(mode="YCbCr" if native else None)
        if image.mode != "YCbCr":
            image = colour.converted(colour.eight_bit(image), copy.profile, self.space)
        self.size = image.size
        self.colouring = image.convert("RGB") if recolour else None
        self.theirs = planes_of(image, copy.chroma_sampling())
        self.resized = sorted(original.size) != sorted(self.size)
        self.centre: Centre | None = None

    def difference(self) -> Difference | None:
        if (shrink := _draft(self.original, self.copy)) > 1:
            found = self._judge(self._expected(shrink), Scaling.ROUGH)
            if found is None or found.excess > _DRAFT_EXCESS:
                return found
        ours = self._expected(1)
        if ours.luma.shape != self.theirs.luma.shape:
            return Difference("their shapes differ")
        same_space = colour.space_id(self.original.profile) == colour.space_id(self.space)
        if self.copy.is_lossless() and same_space and not (self.resized or self.colouring):
            return self._first_change(ours)
        return self._judge(ours, Scaling.EXACT if self.resized else Scaling.NONE)

    def _expected(self, shrink: int) -> Planes:
        """The original as the copy should show it: in its frame, its colours and its size."""
        source = self.original
        image = colour.converted(colour.eight_bit(source.load(shrink)), source.profile, self.space)
        turn = compose(source.turn, self.turn, undo(self.copy.turn))
        extent = self._extent(image, shrink, turn)
        image = turn_image(image, turn)
        if self.colouring:
            image = recoloured(image, self.colouring)
        theirs = self.theirs
        if not self.resized:
            return planes_of(image, theirs.sampling)
        steps = NO_STEPS if self.steps[0] is None else self.steps[0]
        self.centre = Centre(image, extent, theirs.luma)
        if shrink > 1:
            return roughly_shrunk_like(planes_of(image, theirs.sampling), extent, theirs, steps)
        return shrunk_like(image, extent, theirs, steps)

    def _extent(self, stored: Image.Image, shrink: int, turn: int) -> Extent:
        """The part that is picture once turned: a reduced decode's last pixels are partial."""
        width, height = turn_size(self.original.size, self.original.turn)
        shares = min(1, width / shrink / stored.width), min(1, height / shrink / stored.height)
        left, top, right, bottom = turn_box((0, 0, *shares), turn)
        across, down = turn_size(stored.size, turn)
        return left * across, top * down, right * across, bottom * down

    def _alphas(self, ours: Planes) -> tuple[Plane, Plane] | None:
        if ours.alpha is None and self.theirs.alpha is None:
            return None
        opaque = np.full_like(ours.luma, 255)
        a, b = (opaque if alpha is None else alpha for alpha in (ours.alpha, self.theirs.alpha))
        return a, b

    def _first_change(self, ours: Planes) -> Difference | None:
        """A lossless file of the same size explains no difference at all."""
        theirs = self.theirs
        for what, planes in (
            ("brightness or detail", (ours.luma, theirs.luma)),
            ("colour", (ours.blue, theirs.blue)),
            ("colour", (ours.red, theirs.red)),
            ("transparency", self._alphas(ours)),
        ):
            if planes and not np.array_equal(*planes):
                change = np.maximum(*planes) - np.minimum(*planes)
                y, x = divmod(int(change.argmax()), self.size[0])
                return self._located(what, Worst(1 + float(change[y, x]), x, y))
        return None

    def _judge(self, ours: Planes, scaling: Scaling) -> Difference | None:
        theirs = self.theirs
        luma = Residual(ours.luma, theirs.luma, theirs)
        grain = Grain(luma)
        allowance = allowances.for_luma(luma, grain, self.steps[0], scaling)
        if self.colouring:
            allowance = allowances.after_recolouring(allowance)
        if worst := luma.past(allowance):
            return self._located("brightness or detail", worst)
        chromas = Residual(ours.blue, theirs.blue), Residual(ours.red, theirs.red)
        for chroma, steps in zip(chromas, self.steps[1:], strict=True):
            if worst := chroma.past(allowances.for_chroma(chroma, steps, allowance)):
                return self._located("colour", worst, theirs.sampling)
        if (alphas := self._alphas(ours)) and (worst := Residual(*alphas).past(allowance)):
            return self._located("transparency", worst)
        if self.steps[0] is None and any(abs(r.shift()) > _MAX_SHIFT for r in (luma, *chromas)):
            return Difference("its overall tone differs")
        if self.centre and self.centre.is_enlarged(self.steps[0], allowance.looseness):
            return Difference("the other may be an enlargement of it")
        scale = max(self.size) / max(self.original.size)
        doubt = direction.doubt(self.original, grain, self.steps[0], scale)
        return Difference(doubt) if doubt else None

    def _located(self, what: str, worst: Worst, sampling: tuple[int, int] = (1, 1)) -> Difference:
        width, height = self.size
        left, top = max(0, worst.x * sampling[0] - 8), max(0, worst.y * sampling[1] - 8)
        right, bottom = min(width, left + _REGION), min(height, top + _REGION)
        region = turn_box(
            (left / width, top / height, right / width, bottom / height), self.copy.turn
        )
        return Difference(f"{what} differs at the {place_of(region)}", region, worst.excess)
