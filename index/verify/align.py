"""Bring an original into the frame, the colours and the size of its supposed copy."""

import numpy as np
from PIL import Image

from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.orientation import compose, turn_image, undo
from dedupd.index.verify import blocks, judge, resampling, rotation
from dedupd.index.verify.judge import Difference
from dedupd.index.verify.planes import Pair, Planes, planes_of, steps_of
from dedupd.index.verify.recolour import recoloured

_SIDE_TO_COMPARE_COLOURS = 64  # pixels
_SAMPLE_BLOCKS, _MAX_CUT_LEVELS = 512, 0.03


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


def _difference(original: Source, copy: Source, turn: int, recolour: bool) -> Difference | None:
    space = copy.profile if colour.is_rgb(copy.profile) else colour.SRGB
    same_space = colour.space_id(original.profile) == colour.space_id(space)
    if not same_space and _has_the_same_numbers(original, copy, turn):
        if copy.profile:
            return Difference("its colour profile differs")
        same_space = True
    steps = steps_of(copy)[0]
    if copy.is_lossless() and same_space and not recolour:
        pixels = turn_image(_pixels(original, original.profile), turn), _pixels(copy, space)
        if pixels[0].size == pixels[1].size:
            return judge.any_change(*pixels, copy.turn)
    theirs = _stored(copy) or planes_of(_pixels(copy, space), copy.chroma_sampling())
    ours = _stored(original) if same_space and not recolour else None
    keeps_tables = not recolour and rotation.keeps_tables(original, copy, turn)
    if not ours or (not keeps_tables and _leaves_rgb(ours)):
        image = _pixels(original, original.profile if same_space else space)
        if recolour:
            image = recoloured(image, turn_image(_pixels(copy, space).convert("RGB"), undo(turn)))
        ours = planes_of(image, (2, 2) if min(image.size) >= 2 * min(theirs.luma.shape) else (1, 1))
        del image
    turned = rotation.losslessly_turned(original, ours, copy, turn) if keeps_tables else None
    if turned and not judge.difference(Pair(original, copy, turn, turned, turned, theirs)):
        return None
    ours, gain = ours.turned(turn), 1.0
    if np.less(ours.luma.shape, theirs.luma.shape).any():
        return Difference("their shapes differ")
    if ours.luma.shape == theirs.luma.shape:
        reference = ours.sampled(theirs.sampling)
    else:
        reference, gain = resampling.shrunk(ours, theirs, steps, turn)
    return judge.difference(Pair(original, copy, turn, ours, reference, theirs, gain), recolour)


def _stored(source: Source) -> Planes | None:
    planes = source.stored_planes()
    return Planes(planes[0], planes[1:], source.chroma_sampling()) if planes else None


def _leaves_rgb(planes: Planes) -> bool:
    """Whether it has many colours that a program cuts off before it saves a copy."""
    rgb = planes.rgb(blocks.scattered(planes.luma.shape, _SAMPLE_BLOCKS))
    return bool(np.abs(rgb - rgb.clip(0, 255)).mean() > _MAX_CUT_LEVELS)


def _pixels(source: Source, space: bytes) -> Image.Image:
    return colour.converted(colour.eight_bit(source.load()), source.profile, space)


def _has_the_same_numbers(original: Source, copy: Source, turn: int) -> bool:
    """Whether one was saved from the other with no conversion, although their profiles differ."""
    if "CMYK" in (original.header.mode, copy.header.mode) or not colour.is_rgb(copy.profile):
        return False
    size = _SIDE_TO_COMPARE_COLOURS, _SIDE_TO_COMPARE_COLOURS
    ours, theirs = (
        colour.eight_bit(source.load(shrink=2)).resize(size, Image.Resampling.BOX)
        for source in (original, copy)
    )
    as_it_is, converted = (
        np.abs(np.asarray(turn_image(each, turn).convert("RGB"), int) - theirs.convert("RGB")).sum()
        for each in (ours, colour.converted(ours, original.profile, copy.profile))
    )
    return bool(as_it_is < converted)
