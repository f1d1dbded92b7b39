"""Which of two renditions of a picture is the better? In doubt, the supposed copy is.

Metadata settles only a doubt about which was made from which. It never excuses a difference.
"""

import numpy as np
from PIL import Image, ImageChops

from dedupd.index.hashing.phash import Floats
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.records import Fingerprint, Trait
from dedupd.index.verify import statistics
from dedupd.index.verify.blocks import NO_STEPS
from dedupd.index.verify.planes import Pair, steps_of
from dedupd.index.verify.statistics import Grain, Stored

# Shares of the coefficients that a JPEG copy stores.
_MAX_UNFOUNDED = 0.05
_ONE_PASS, _NEARLY_ONE_PASS, _TWO_PASSES = 0.01, 0.05, 0.03  # rounded up further than they allow
_MAX_SHARED = 0.78
_MIN_PAST_FINER_STEP = 0.03
# The copy's steps as multiples of the original's.
_CLEARLY_COARSER, _CLEARLY_FINER = 1.5, 0.65
# In standard deviations: how clearly the other picture has the copy's rounding.
_MAX_CARRIED_IF_SHRUNK, _MAX_CARRIED = 3.0, 8.0
# The error that a JPEG's flat blocks may have past its rounding: levels, and a share of a step.
_GRAIN_LEVELS, _GRAIN_PER_STEP = 0.23, 0.043
_GRAIN_IF_FULL_SIZE = 1.7  # times that, past which the file stays whatever its busy blocks show
# Noise reduction spares edges. Flat blocks may err this many times as much, plus a share of a step.
_FLAT_OVER_BUSY, _FLAT_PER_STEP = 1.5, 0.035
# An encoder errs more in busy blocks than in flat ones, and grain is the same in both. The least
# ratio of the two errors, and how much less will do for each unit of the larger's fine detail.
_UNEVEN_WITH_TABLES, _UNEVEN_WITHOUT = (2.0, 6.0), (1.6, 2.0)
# A file with a smaller share of fine detail is no original of a copy within these levels of it.
_NO_DETAIL, _CLOSE_LEVELS = 0.035, 3.0
_MAX_LOSSLESS_LEVELS = 1.0  # in flat blocks
# Multiples of the error before a round trip. Between them, other signs decide.
_ROUND_TRIP_OF_SOURCE, _ROUND_TRIP_OF_COPY = 0.92, 1.03
# Likewise for a JPEG, past this scale: a slight enlargement hides its source's finest steps.
_ROUND_TRIP_OF_JPEG_SOURCE, _BARELY_SHRUNK = 0.6, 0.7
# Of a copy without tables: balances from -1 to 1, and a multiple of the original's own noise.
_MIN_DROPPED_IN_BLOCKS, _MIN_DROPPED_IN_QUARTERS, _MIN_DROPPED_IF_SHRUNK = -0.75, -0.4, 0.0
_MIN_LOST_BETWEEN_LOSSY, _RINGING_OF_TEXT = 0.15, 0.25
_MIN_NOISE_OVER_JPEG = 2.3
_MAX_GAMUT_LOSS_LEVELS = 24
_STEPS_IF_LOSSLESS = np.full(64, 8, np.float32)
# Softened photos had details of up to 0.039, and their crisp siblings gained 1.13 or more.
_SOFT_DETAIL, _MOST_SHARPNESS_GAINED = 0.04, 1.12
_CRISPER = "it is sharper, and the other has more pixels but no finer detail"
_BETTER = "it may be the better of the two"
_ENLARGED = "the other may be an enlargement of it"
_LESS_COMPRESSED = "it is less compressed"
_NEW_DETAIL = "it has fine detail that the other lacks"
_SMOOTHED = "it has less grain than the other, as after noise reduction"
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
    if pair.scale < 1 and _is_crisper(pair):
        return _CRISPER
    steps = steps_of(pair.copy)[0]
    if steps is not None and steps.any():
        return _doubt_of_jpeg(pair, grain, grain.stored(steps)) or _lacks_grain(pair, grain, steps)
    if pair.scale < 1 and _may_be_enlarged(pair, grain):
        return _ENLARGED
    if steps is None:
        return _doubt_without_tables(pair, grain)
    return _NEW_DETAIL if grain.stored(_STEPS_IF_LOSSLESS).unfounded() > _MAX_UNFOUNDED else None


def _is_crisper(pair: Pair) -> bool:
    """A sharpened copy and the sibling of a softened picture differ only in what that one holds."""
    larger = pair.larger.luma
    return (
        statistics.sharpness_gained(larger, pair.theirs.luma) > _MOST_SHARPNESS_GAINED
        and statistics.detail_beyond(larger, pair.scale) <= _SOFT_DETAIL
    )


def _has_wider_gamut(ours: bytes, theirs: bytes) -> bool:
    """Never for sRGB, in which a copy ends up when its profile is dropped or converted."""
    if ours == colour.SRGB or not (colour.is_rgb(ours) and colour.is_rgb(theirs)):
        return False
    primaries = Image.fromarray(np.eye(3, dtype=np.uint8)[None] * 255)
    back = colour.converted(colour.converted(primaries, ours, theirs), theirs, ours)
    return bool(np.asarray(ImageChops.difference(primaries, back)).max() > _MAX_GAMUT_LOSS_LEVELS)


def _is_unrated(source: Source) -> bool:
    """Whether it is lossy, with no tables to say how much."""
    exact = source.traits() & (Trait.LOSSLESS | Trait.PALETTE) == Trait.LOSSLESS
    return not source.is_jpeg and not exact


def _doubt_of_jpeg(pair: Pair, grain: Grain, stored: Stored) -> str | None:
    steps, original = stored.table, pair.original
    if stored.unfounded() > _MAX_UNFOUNDED:
        return _NEW_DETAIL
    before = np.array(original.tables()[0], np.float32).clip(1) if original.is_jpeg else None
    if before is not None and pair.turn & 4:
        before = before.reshape(8, 8).T.ravel()
    coarser = np.inf if before is None else stored.coarser_than(before) / pair.scale
    if pair.scale < 1:
        if _may_be_enlarged_jpeg(pair, grain, stored) and not pair.original_came_first:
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
            # If the coarser file had an ancestor, the steps that the finer shows may be that one's.
            is_resave = coarser < _CLEARLY_FINER and stored.is_rounding_of(before)
            is_proven = is_resave and (
                pair.original_came_first or not statistics.was_saved_before(grain.ours, before)
            )
            return None if is_proven else _LESS_COMPRESSED
    is_unrated = _is_unrated(original)
    if _may_be_source(grain, stored, before, is_unrated):
        return _SOURCE
    if stored.too_far(0.7, of_size=0.05) > _TWO_PASSES:  # the fast DCT errs by a share
        return _NEW_DETAIL
    poorer = coarser >= _CLEARLY_COARSER and not finer_colour and not is_unrated
    return None if one_pass or poorer else _BETTER


def _may_be_enlarged_jpeg(pair: Pair, grain: Grain, stored: Stored) -> bool:
    if stored.shared() > _MAX_SHARED or grain.carries(stored.table) > _MAX_CARRIED_IF_SHRUNK:
        return True
    return pair.scale > _BARELY_SHRUNK and _after_round_trip(pair) < _ROUND_TRIP_OF_JPEG_SOURCE


def _may_be_source(grain: Grain, stored: Stored, before: Floats | None, is_unrated: bool) -> bool:
    """Whether the other picture, of the same size and with the steps `before`, has its rounding."""
    least_past = _MIN_PAST_FINER_STEP + min(0.2, 3 * stored.too_far())
    if (before is not None and stored.past(before) < least_past) or stored.shared() > _MAX_SHARED:
        return True
    return is_unrated and grain.carries(stored.table) > _MAX_CARRIED


def _lacks_grain(pair: Pair, grain: Grain, steps: Floats) -> str | None:
    """A JPEG that lacks more grain than its table explains was smoothed, or never had any."""
    step, (flat, busy) = statistics.typical_step(steps), grain.unexplained(steps)
    bound = _GRAIN_LEVELS + _GRAIN_PER_STEP * step
    if flat > _GRAIN_LEVELS and flat > _FLAT_OVER_BUSY * busy + _FLAT_PER_STEP * step:
        return _SMOOTHED
    if pair.scale < 1 and flat > bound:
        detail = statistics.detail_beyond(pair.larger.luma, pair.scale)
        return _ENLARGED if _is_even(flat, busy, detail, _UNEVEN_WITH_TABLES) else None
    if flat > _GRAIN_IF_FULL_SIZE * bound and not statistics.was_saved_before(grain.theirs, steps):
        return _SMOOTHED
    return None


def _may_be_enlarged(pair: Pair, grain: Grain) -> bool:
    """For a copy that has no rounding to look for in the larger picture.

    An even error may also be a change of grain, so that counts whichever file came first.
    """
    if (after_trip := _after_round_trip(pair)) > _ROUND_TRIP_OF_COPY:
        return False
    flat, busy = grain.unexplained(NO_STEPS)
    detail = statistics.detail_beyond(pair.larger.luma, pair.scale)
    may_be_source = after_trip < _ROUND_TRIP_OF_SOURCE or (
        detail < _NO_DETAIL and busy < _CLOSE_LEVELS
    )
    return (
        (may_be_source and not pair.original_came_first)
        or _is_even(flat, busy, detail, _UNEVEN_WITHOUT)
        or (flat > _MAX_LOSSLESS_LEVELS and pair.copy.is_lossless())
    )


def _after_round_trip(pair: Pair) -> float:
    return statistics.error_after_round_trip(pair.larger.luma, pair.theirs.luma)


def _is_even(flat: float, busy: float, detail: float, uneven: tuple[float, float]) -> bool:
    least_ratio, less_per_detail = uneven
    return busy < (least_ratio - less_per_detail * max(0, detail)) * flat


def _doubt_without_tables(pair: Pair, grain: Grain) -> str | None:
    original, same_size = pair.original, pair.scale == 1
    in_blocks, in_quarters = grain.detail_dropped()
    # Ringing around text adds detail to a block's quarters.
    spared = max(_RINGING_OF_TEXT, in_blocks) if pair.least_mark else 0
    if in_blocks < _MIN_DROPPED_IN_BLOCKS or in_quarters < _MIN_DROPPED_IN_QUARTERS - spared:
        return _BETTER
    # Shrinking leaves the original no gaps, so a copy has more. Another frame has as many.
    if not same_size and in_blocks + in_quarters < _MIN_DROPPED_IF_SHRUNK:
        return _NEW_DETAIL
    both_unrated = same_size and _is_unrated(original)
    if both_unrated and min(grain.detail_lost(), in_quarters) < _MIN_LOST_BETWEEN_LOSSY:
        return _BETTER
    step = statistics.earlier_step(grain.ours) if same_size else 0.0
    if original.is_jpeg:
        step = max(step, statistics.typical_step(np.array(original.tables()[0])) * pair.scale)
    may_be_source = grain.noise < _MIN_NOISE_OVER_JPEG * step / np.sqrt(12)
    # At full size, so little noise may also be slight sharpening.
    return _BETTER if may_be_source and (same_size or not pair.original_came_first) else None
