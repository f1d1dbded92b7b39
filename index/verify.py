"""Colour verification: is one picture nothing but a lossy rendition of another?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from dedupd.index import colour, residual
from dedupd.index.decode import Source
from dedupd.index.grain import Grain, rounding_noise
from dedupd.index.phash import Floats
from dedupd.index.planes import RESAMPLERS, Box, Larger, Planes, planes_of
from dedupd.index.recolour import recoloured
from dedupd.index.records import Trait
from dedupd.index.residual import FREQUENCY, Allowance, Worst
from dedupd.index.turns import compose, turn_box, turn_image, turn_size, undo

_NOTHING = np.zeros(64, np.float32)
_RESAMPLING = (0.02 + 0.06 * FREQUENCY).astype(np.float32)
_CHROMA_RESAMPLING = (0.15 + 0.15 * FREQUENCY).astype(np.float32)
_LEAK_IN_JPEG, _LEAK_IN_RGB = 0.3, 1.0
# Codecs without tables get a step of this many times their measured noise, up to a cap.
_STEP_PER_NOISE, _MAX_STEP = 5.0, 30.0
_MAX_NEW_DETAIL = 0.04
_MIN_DETAIL_LOST = 0.1
_TILE = 32
TRACE: dict = {}


@dataclass(frozen=True, slots=True)
class Difference:
    """Why a picture is no copy. `region` is in shares of its upright width and height."""

    reason: str
    region: tuple[float, float, float, float] | None = None
    excess: float = 1.0


def verify(original: Source, copy: Source, turn: int, recolour: bool = False) -> Difference | None:
    """None if `copy` is `original`, turned by `turn`, and then only shrunk or re-encoded."""
    original.limits.reserve(_peak_bytes(original, copy))
    return _Pair(original, copy, turn, recolour).difference()


def _draft(original: Source, copy: Source) -> int:
    """How far a JPEG may be shrunk while decoding and still be clearly larger than the copy."""
    ratio = max(original.size) / max(copy.size) if original.is_jpeg else 1
    return next(n for n in (8, 4, 2, 1) if n == 1 or ratio >= 1.2 * n)


def _peak_bytes(original: Source, copy: Source) -> float:
    """One decoded picture at a time, beside the planes of both."""
    across, down = copy.chroma_sampling()
    planes = (1 + 2 / (across * down)) * copy.size[0] * copy.size[1]
    return max(original.peak_bytes(), copy.peak_bytes()) * 1.25 + 2 * planes


class _Pair:
    """Everything is compared in the frame in which the copy is stored, on its block grid."""

    def __init__(self, original: Source, copy: Source, turn: int, recolour: bool) -> None:
        self.original, self.copy, self.turn = original, copy, turn
        self.space = copy.profile if colour.is_rgb(copy.profile) else colour.SRGB
        self.tables = [np.array(table, np.float32).clip(1) for table in copy.tables()]
        if copy.header.mode == "CMYK" or copy.header.info.get("adobe_transform") == 0:
            self.tables = []  # they do not describe luma and chroma
        self.sampling = copy.chroma_sampling()
        # A JPEG's own luma has not been through the clipping of RGB.
        self.native = len(self.tables) == 3 and not recolour
        image = copy.load(mode="YCbCr" if self.native else None)
        if image.mode != "YCbCr":
            image = colour.converted(colour.eight_bit(image), copy.profile, self.space)
        self.size = image.size
        self.colouring = image if recolour else None
        self.theirs = planes_of(image, self.sampling)
        self.resized = sorted(original.size) != sorted(self.size)
        self.edges: Floats | None = None

    def _original(self, shrink: int) -> tuple[Image.Image, tuple[float, float, float, float]]:
        """The original in the copy's frame and colours, and the part of it that is picture."""
        source = self.original
        image = colour.converted(colour.eight_bit(source.load(shrink)), source.profile, self.space)
        width, height = turn_size(source.size, source.turn)
        shares = (
            0,
            0,
            min(1, width / shrink / image.width),
            min(1, height / shrink / image.height),
        )
        turn = compose(source.turn, self.turn, undo(self.copy.turn))
        image = turn_image(image, turn)
        if self.colouring:
            image = recoloured(image, self.colouring)
        left, top, right, bottom = turn_box(shares, turn)
        return image, (
            left * image.width,
            top * image.height,
            right * image.width,
            bottom * image.height,
        )

    def difference(self) -> Difference | None:
        if not self.resized:
            ours = planes_of(self._original(1)[0], self.sampling)
            if ours.luma.shape != self.theirs.luma.shape:
                return Difference("their shapes differ")
            return self._judge(ours)[0]
        least: Difference | None = None
        suspect: tuple[Box, Allowance] | None = None
        for larger in self._larger():
            for resampler in RESAMPLERS:
                # A resampler earns a full pass by explaining the place where the last one failed.
                if suspect and self._differs(larger.tile(resampler, suspect[0]), *suspect):
                    continue
                found, place = self._judge(larger.planes(resampler))
                if found is None:
                    return None
                least = min(least or found, found, key=lambda difference: difference.excess)
                if place is None:
                    break
                suspect = place
        return least

    def _larger(self) -> Iterator[Larger]:
        for shrink in sorted({_draft(self.original, self.copy), 1}, reverse=True):
            yield Larger(*self._original(shrink), self.size, self.sampling)

    def _differs(self, tile: residual.Plane, box: Box, allowance: Allowance) -> bool:
        left, top, right, bottom = box
        edges = self.edges
        if edges is not None:
            edges = edges[top // 8 : -(-bottom // 8), left // 8 : -(-right // 8)]
        theirs = self.theirs.luma[top:bottom, left:right]
        return residual.worst_block(tile, theirs, allowance, edges).excess > 1

    def _judge(self, ours: Planes) -> tuple[Difference | None, tuple[Box, Allowance] | None]:
        """The difference, and the luma tile that holds it if another resampler might explain it."""
        theirs = self.theirs
        grain = Grain(ours.luma, theirs.luma)
        luma, blue, red = self._allowances(ours, grain)
        if self.edges is None and luma.per_colour_edge:
            self.edges = residual.colour_edges(ours.blue, ours.red, self.sampling, ours.luma.shape)
        worst = residual.worst_block(ours.luma, theirs.luma, luma, self.edges)
        TRACE.setdefault("luma", []).append(worst.excess)
        if worst.excess > 1:
            return self._located("brightness or detail", worst), (self._tile_at(worst), luma)
        for a, b, allowance in ((ours.blue, theirs.blue, blue), (ours.red, theirs.red, red)):
            worst = residual.worst_block(a, b, allowance)
            TRACE.setdefault("chroma", []).append(worst.excess)
            if worst.excess > 1:
                x, y = worst.x * self.sampling[0], worst.y * self.sampling[1]
                return self._located("colour", replace(worst, x=x, y=y)), None
        if ours.alpha is not None or theirs.alpha is not None:
            opaque = np.full_like(ours.luma, 255)
            a, b = (opaque if alpha is None else alpha for alpha in (ours.alpha, theirs.alpha))
            if (worst := residual.worst_block(a, b, luma)).excess > 1:
                return self._located("transparency", worst), None
        if doubt := self._doubt(grain):
            return Difference(doubt), (self._tile_at(Worst(0)), luma)
        return None, None

    def _allowances(self, ours: Planes, grain: Grain) -> list[Allowance]:
        resampling = _RESAMPLING if self.resized or self.colouring else _NOTHING
        leak = _LEAK_IN_JPEG if self.native else _LEAK_IN_RGB
        if self.tables:
            steps = [*self.tables, _NOTHING, _NOTHING][:3]
        elif self.copy.is_lossless():
            steps, leak = [_NOTHING] * 3, leak * self.resized
        else:
            theirs = self.theirs
            grains = grain, Grain(ours.blue, theirs.blue), Grain(ours.red, theirs.red)
            noises = [max(each.noise(), grain.noise()) for each in grains]
            TRACE["noise"] = noises[0]
            steps = [
                (min(_MAX_STEP, _STEP_PER_NOISE * noise + 2) * (1 + 0.5 * FREQUENCY)).astype(
                    np.float32
                )
                for noise in noises
            ]
        chroma = _CHROMA_RESAMPLING if self.resized or not self.copy.is_lossless() else _NOTHING
        return [Allowance(steps[0], resampling, leak), *(Allowance(s, chroma) for s in steps[1:])]

    def _doubt(self, grain: Grain) -> str | None:
        """Each block may be within bounds while the whole is not a copy."""
        original = self.original
        clean = (
            original.is_jpeg
            or original.traits() & (Trait.LOSSLESS | Trait.PALETTE) == Trait.LOSSLESS
        )
        if self.tables:
            TRACE["new"] = grain.new_detail(self.tables[0])
            TRACE["rho"] = grain.error_over_rounding(self.tables[0], of_arrival=True)
            if grain.new_detail(self.tables[0]) > _MAX_NEW_DETAIL:
                return "it has fine detail that the other lacks"
            if not clean and not self.resized:
                ratio = grain.error_over_rounding(self.tables[0], of_arrival=True)
                if ratio is not None and not 0.75 < ratio < 1.3:
                    return "it may be the better of the two"
        elif not self.copy.is_lossless():
            if original.is_jpeg:
                scale = max(self.size) / max(original.size)
                own = rounding_noise(np.array(original.tables()[0], np.float32)) * scale
                TRACE["rho"] = grain.noise() / own
                if grain.noise() < 1.4 * own:
                    return "it may be the better of the two"
            elif not clean and not self.resized:
                TRACE["lost"] = grain.detail_lost()
                if grain.detail_lost() < _MIN_DETAIL_LOST:
                    return "it may be the better of the two"
        return None

    def _tile_at(self, worst: Worst) -> Box:
        left, top = max(0, worst.x - 8), max(0, worst.y - 8)
        return left, top, min(self.size[0], left + _TILE), min(self.size[1], top + _TILE)

    def _located(self, what: str, worst: Worst) -> Difference:
        (left, top, right, bottom), (width, height) = self._tile_at(worst), self.size
        region = turn_box(
            (left / width, top / height, right / width, bottom / height), self.copy.turn
        )
        column = ("left", "centre", "right")[min(2, int(1.5 * (region[0] + region[2])))]
        row = ("top", "middle", "bottom")[min(2, int(1.5 * (region[1] + region[3])))]
        return Difference(f"{what} differs at the {row} {column}", region, worst.excess)
