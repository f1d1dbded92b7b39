"""Which of two renditions of a picture is the better? In doubt, the supposed copy is."""

import numpy as np
from PIL import Image, ImageChops

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.records import Fingerprint, Trait
from dedupd.index.verify.planes import Pair, steps_of
from dedupd.index.verify.statistics import Grain, error_after_round_trip, rounding_noise

# Of a JPEG copy: shares of the coefficients that it stores. docs/verification.md has the margins.
_MAX_UNFOUNDED = 0.05
_ONE_PASS, _NEARLY_ONE_PASS, _TWO_PASSES = 0.01, 0.05, 0.03
_MAX_SHARED, _MAX_SHARED_IF_SHRUNK = 0.78, 0.57
_MIN_PAST_FINER_STEP = 0.03
_CLEARLY_COARSER = 1.5
_BARELY_SHRUNK, _MIN_AFTER_ROUND_TRIP_OF_JPEG = 0.6, 0.32  # a sharpened copy is at 0.38 or more
# Of a copy without tables.
_MIN_DROPPED_IN_BLOCKS, _MIN_DROPPED_IN_QUARTERS, _MIN_DROPPED_IF_SHRUNK = -0.75, -0.4, 0.0
_MIN_LOST_BETWEEN_LOSSY = 0.15
_MIN_NOISE_OVER_JPEG = 2.3
_MIN_ERROR_AFTER_ROUND_TRIP = 0.9
_STEPS_IF_LOSSLESS = np.full(64, 8, np.float32)
_BETTER = "it may be the better of the two"
_ENLARGED = "the other may be an enlargement of it"
_LESS_COMPRESSED = "it is less compressed"
_NEW_DETAIL = "it has fine detail that the other lacks"
_SOURCE = "the other may have been made from it"


def plainly_better(a: Fingerprint, b: Fingerprint, ours: Source, theirs: Source) -> str:
    """In what way `a` is the better file even if it is a copy of `b`, if any."""
    if Trait.DAMAGED in b.traits:
        return "the other is damaged"
    if a.pixels > b.pixels:
        return f"it has more pixels ({a.width}×{a.height} against {b.width}×{b.height})"
    if ours.header.mode == "CMYK" != theirs.header.mode:
        return "it holds CMYK separations"
    if ours.header.mode in colour.DEEP_GREY_MODES:
        return "it has 16 bits a pixel, of which only 8 are verified"
    return ""


def doubt(pair: Pair, grain: Grain) -> str | None:
    """Why a copy whose every block is within bounds may yet be the better picture."""
    if _has_wider_gamut(pair.copy.profile, pair.original.profile):
        return "its colours have a wider gamut"
    steps = steps_of(pair.copy)[0]
    if steps is not None and steps.any():
        return _doubt_of_jpeg(pair, grain, steps)
    larger, smaller = pair.larger.luma, pair.theirs.luma
    if pair.scale < 1 and error_after_round_trip(larger, smaller) < _MIN_ERROR_AFTER_ROUND_TRIP:
        return _ENLARGED
    if steps is None:
        return _doubt_without_tables(pair, grain)
    return _NEW_DETAIL if grain.stored(_STEPS_IF_LOSSLESS).unfounded() > _MAX_UNFOUNDED else None


def _has_wider_gamut(ours: bytes, theirs: bytes) -> bool:
    if not (colour.is_rgb(ours) and colour.is_rgb(theirs)):
        return False
    primaries = Image.fromarray(np.eye(3, dtype=np.uint8)[None] * 255)
    back = colour.converted(colour.converted(primaries, ours, theirs), theirs, ours)
    return bool(np.asarray(ImageChops.difference(primaries, back)).max() > 24)


def _is_unrated(source: Source) -> bool:
    """Whether it is lossy, with no tables to say how much."""
    exact = source.traits() & (Trait.LOSSLESS | Trait.PALETTE) == Trait.LOSSLESS
    return not source.is_jpeg and not exact


def _doubt_of_jpeg(pair: Pair, grain: Grain, steps: Floats) -> str | None:
    stored, original = grain.stored(steps), pair.original
    if stored.unfounded() > _MAX_UNFOUNDED:
        return _NEW_DETAIL
    before = np.array(original.tables()[0], np.float32).clip(1) if original.is_jpeg else None
    if before is not None and pair.turn & 4:
        before = before.reshape(8, 8).T.ravel()
    coarser = np.inf if before is None else stored.coarser_than(before) / pair.scale
    if pair.scale < 1:
        # The noise of a coarse enlargement hides much of what it shares.
        fine = stored.too_far() < _ONE_PASS or coarser >= _CLEARLY_COARSER
        if stored.shared() > _MAX_SHARED or stored.shared(fine) > _MAX_SHARED_IF_SHRUNK:
            return _ENLARGED
        # A slight enlargement of a graphic shares too little to tell.
        planes = pair.larger.luma, pair.theirs.luma
        is_slight = pair.scale > _BARELY_SHRUNK
        if is_slight and error_after_round_trip(*planes) < _MIN_AFTER_ROUND_TRIP_OF_JPEG:
            return _ENLARGED
        return None if coarser > 1 or stored.too_far() < _NEARLY_ONE_PASS else _LESS_COMPRESSED
    # On white paper every block is clipped, and no evidence is no proof.
    one_pass = (stored.too_far() if stored.is_telling else stored.past(steps)) < _ONE_PASS
    finer_colour = np.prod(pair.copy.chroma_sampling()) < np.prod(original.chroma_sampling())
    if before is not None:
        if (before == steps).all():
            if finer_colour or np.sum(pair.copy.tables()[1:]) < np.sum(original.tables()[1:]):
                return "its colour is less compressed"
            return None if one_pass else _BETTER
        if coarser < 1:
            return None if stored.is_rounding_of(before) else _LESS_COMPRESSED
        if stored.past(before) < _MIN_PAST_FINER_STEP + min(0.2, 3 * stored.too_far()):
            return _SOURCE
    if stored.shared() > _MAX_SHARED:
        return _SOURCE
    if stored.too_far(0.7, of_size=0.05) > _TWO_PASSES:  # the fast DCT errs by a share
        return _NEW_DETAIL
    poorer = coarser >= _CLEARLY_COARSER and not finer_colour and not _is_unrated(original)
    return None if one_pass or poorer else _BETTER


def _doubt_without_tables(pair: Pair, grain: Grain) -> str | None:
    original, same_size = pair.original, pair.scale == 1
    in_blocks, in_quarters = grain.detail_dropped()
    if in_blocks < _MIN_DROPPED_IN_BLOCKS or in_quarters < _MIN_DROPPED_IN_QUARTERS:
        return _BETTER
    # Shrinking leaves the original no gaps, so a copy has more. Another frame has as many.
    if not same_size and in_blocks + in_quarters < _MIN_DROPPED_IF_SHRUNK:
        return _NEW_DETAIL
    both_unrated = same_size and _is_unrated(original)
    if both_unrated and min(grain.detail_lost(), in_quarters) < _MIN_LOST_BETWEEN_LOSSY:
        return _BETTER
    own = grain.earlier_noise() if same_size else 0.0
    if original.is_jpeg:
        own = max(own, rounding_noise(np.array(original.tables()[0], np.float32)) * pair.scale)
    return _BETTER if grain.noise < _MIN_NOISE_OVER_JPEG * own else None
