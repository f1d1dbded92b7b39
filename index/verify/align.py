"""Bring an original into the frame, the colours and the size of its supposed copy."""

from functools import cache

import numpy as np
from PIL import Image

from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Plane, Source
from dedupd.index.imaging.orientation import compose, turn_array, turn_image, turn_size, undo
from dedupd.index.verify import blocks, judge, resampling
from dedupd.index.verify.judge import Difference
from dedupd.index.verify.planes import Pair, Planes, planes_of, steps_of
from dedupd.index.verify.recolour import recoloured

_SIDE_TO_COMPARE_COLOURS = 64  # pixels
_MAX_LEVELS_BETWEEN_LIKE_PROFILES = 0.3
_SAMPLE_BLOCKS, _MAX_MEAN_CUT_LEVELS = 512, 0.03


def verify(original: Source, copy: Source, turn: int, recolour: bool = False) -> Difference | None:
    """None if `copy` is `original`, turned by `turn`, and then only shrunk or re-encoded.

    With `recolour`, its tones and colours may also have changed, if alike all over.
    """
    large, small = (source.size[0] * source.size[1] for source in (original, copy))
    planes_bytes = 3 * (large + small) + (4 * (2 * large + small) if recolour else 0)
    original.limits.reserve(original.peak_bytes() + copy.peak_bytes() + planes_bytes)
    # All is compared in the frame in which the copy is stored, on its block grid.
    turn = compose(original.turn, turn, undo(copy.turn))
    found = _difference(original, copy, turn, recolour=False)
    return _difference(original, copy, turn, recolour=True) if found and recolour else found


def _difference(
    original: Source, copy: Source, turn: int, recolour: bool, through_rgb: bool = False
) -> Difference | None:
    @cache
    def decoded(source: Source) -> Image.Image:
        return colour.eight_bit(source.load())

    def pixels(source: Source, space: bytes) -> Image.Image:
        return colour.converted(decoded(source), source.profile, space)

    space = copy.profile if colour.is_rgb(copy.profile) else colour.SRGB
    same_space = colour.space_id(original.profile) == colour.space_id(space)
    if not same_space and colour.is_rgb(copy.profile) and original.header.mode != "CMYK":
        ours_as_seen = turn_image(_tiny(decoded(original)), turn)
        harm = _harm_of_converting(ours_as_seen, original.profile, _tiny(decoded(copy)), space)
        if copy.profile and harm > (_MAX_LEVELS_BETWEEN_LIKE_PROFILES if original.profile else 0):
            return Difference("its colour profile differs")
        same_space = harm > 0  # the copy has the original's numbers, and has lost its profile
    own_space = original.profile if same_space else space
    same_size = sorted(original.size) == sorted(copy.size)
    if copy.is_lossless() and same_size and same_space and not recolour:
        both = turn_image(pixels(original, own_space), turn), pixels(copy, space)
        if both[0].size == both[1].size:
            return judge.any_change(*both, copy.turn)
    theirs = _stored(copy) or planes_of(pixels(copy, space), copy.chroma_sampling())
    ours = _stored(original) if same_space and not (recolour or through_rgb) else None
    keeps_tables = not recolour and _keeps_tables(original, copy, turn)
    if not ours or (not keeps_tables and _leaves_rgb(ours)):
        through_rgb = True
        image = pixels(original, own_space)
        if recolour:
            image = recoloured(image, turn_image(pixels(copy, space).convert("RGB"), undo(turn)))
        ours = planes_of(image, (2, 2) if min(image.size) >= 2 * min(theirs.luma.shape) else (1, 1))
        del image
    decoded.cache_clear()
    turned = _losslessly_turned(original, ours, copy, turn) if keeps_tables else None
    if turned and not judge.difference(Pair(original, copy, turn, turned, turned, theirs)):
        return None
    ours, gain = ours.turned(turn), 1.0
    if np.less(ours.luma.shape, theirs.luma.shape).any():
        return Difference("their shapes differ")
    if ours.luma.shape == theirs.luma.shape:
        reference = ours.sampled_like(theirs)
    else:
        reference, gain = resampling.shrunk(ours, theirs, steps_of(copy)[0], turn)
    found = judge.difference(Pair(original, copy, turn, ours, reference, theirs, gain), recolour)
    if found and found.is_in_chroma and not through_rgb:
        # A few colours that RGB cannot hold are enough, and a sample misses those.
        del ours, reference, theirs
        return _difference(original, copy, turn, recolour, through_rgb=True)
    return found


def _stored(source: Source) -> Planes | None:
    planes = source.stored_planes()
    return Planes(planes[0], planes[1:], source.chroma_sampling()) if planes else None


def _leaves_rgb(planes: Planes) -> bool:
    """Whether it has many colours that a program cuts off before it saves a copy."""
    rgb = planes.rgb(blocks.scattered(planes.luma.shape, _SAMPLE_BLOCKS))
    return bool(np.abs(rgb - rgb.clip(0, 255)).mean() > _MAX_MEAN_CUT_LEVELS)


def _tiny(image: Image.Image) -> Image.Image:
    return image.resize((_SIDE_TO_COMPARE_COLOURS,) * 2, Image.Resampling.BOX)


def _harm_of_converting(
    ours: Image.Image, source: bytes, theirs: Image.Image, target: bytes
) -> float:
    """By how many levels `ours` is further from `theirs` once it is in the same colour space."""
    before, after = (
        np.abs(np.asarray(each.convert("RGB"), int) - theirs.convert("RGB")).mean()
        for each in (ours, colour.converted(ours, source, target))
    )
    return float(after - before)


def _keeps_tables(original: Source, copy: Source, turn: int) -> bool:
    """Whether both are JPEGs, and `copy` has the tables that a lossless turn gives."""
    ours, theirs = (np.reshape(source.tables(), (-1, 8, 8)) for source in (original, copy))
    return len(ours) > 0 and np.array_equal(ours.swapaxes(1, 2) if turn & 4 else ours, theirs)


def _losslessly_turned(original: Source, planes: Planes, copy: Source, turn: int) -> Planes | None:
    """The planes as a lossless program turns them, which can mirror only whole blocks.

    The strip past the last whole block is trimmed, or left unmirrored where it was.
    None if there is no such strip, or if `copy` has another size.
    """
    whole, (across, down) = turn_size(original.header.size, turn), copy.chroma_sampling()
    width = whole[0] - whole[0] % (8 * across) if turn & 1 else whole[0]
    height = whole[1] - whole[1] % (8 * down) if turn & 2 else whole[1]
    if (width, height) == whole or copy.header.size not in ((width, height), whole):
        return None

    def turned(plane: Plane, columns: int, rows: int) -> Plane:
        plane = turn_array(plane, turn & 4).copy()
        plane[:, :columns] = turn_array(plane[:, :columns], turn & 1)
        plane[:rows] = turn_array(plane[:rows], turn & 2)
        return plane if copy.header.size == whole else plane[:rows, :columns]

    luma, chroma = (
        turned(planes.luma, width, height),
        planes.sampled(turn_size((across, down), turn)),
    )
    # Turning back mends the strip again, so the file with the seam is the copy.
    before = _seams(turn_array(planes.luma, turn & 4), width, height)
    if copy.header.size == whole and _seams(luma, width, height) <= before:
        return None
    blue_and_red = [turned(each, -(-width // across), -(-height // down)) for each in chroma.chroma]
    return Planes(luma, blue_and_red, (across, down))


def _seams(luma: Plane, width: int, height: int) -> float:
    right, bottom = luma[:height, width - 1 : width + 1], luma[height - 1 : height + 1, :width].T
    return sum(float(np.abs(np.diff(seam.astype(int))).sum()) for seam in (right, bottom))
