"""Bring an original into the frame, the colours and the size of its supposed copy."""

import numpy as np
from PIL import Image

from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.orientation import compose, turn_image, undo
from dedupd.index.verify import judge, resampling, rotation
from dedupd.index.verify.judge import Difference
from dedupd.index.verify.planes import Pair, planes_of, steps_of
from dedupd.index.verify.recolour import recoloured


def verify(original: Source, copy: Source, turn: int, recolour: bool = False) -> Difference | None:
    """None if `copy` is `original`, turned by `turn`, and then only shrunk or re-encoded.

    With `recolour`, its tones and colours may also have changed, if alike all over.
    """
    original.limits.reserve(_peak_bytes(original, copy, recolour))
    # All is compared in the frame in which the copy is stored, on its block grid.
    turn = compose(original.turn, turn, undo(copy.turn))
    found = _difference(original, copy, turn, recolour=False)
    return _difference(original, copy, turn, recolour=True) if found and recolour else found


def _peak_bytes(original: Source, copy: Source, recolour: bool) -> float:
    """Both decoded pictures, beside their planes and what is made from them."""
    large, small = (source.size[0] * source.size[1] for source in (original, copy))
    recolouring = 4 * (2 * large + small) if recolour else 0
    return original.peak_bytes() + copy.peak_bytes() + 3 * (large + small) + recolouring


def _difference(original: Source, copy: Source, turn: int, recolour: bool) -> Difference | None:
    space = copy.profile if colour.is_rgb(copy.profile) else colour.SRGB
    same_space = colour.space_id(original.profile) == colour.space_id(space)
    # A JPEG's own planes have not been through the clipping of RGB, as its source's had.
    native = len(copy.tables()) == 3 and steps_of(copy)[0] is not None
    keeps_tables = native and not recolour and rotation.keeps_tables(original, copy, turn)
    theirs, ours = _decoded(copy, native), _decoded(original, keeps_tables and same_space)
    theirs = colour.converted(theirs, copy.profile, space)
    if not same_space and _lost_its_profile(original, ours, copy, theirs, turn):
        same_space = True
    else:
        ours = colour.converted(ours, original.profile, space)
    if recolour:
        ours = recoloured(ours, turn_image(theirs.convert("RGB"), undo(turn)))
    sampling = copy.chroma_sampling()
    planes = planes_of(theirs, sampling)
    if keeps_tables and (turned := rotation.losslessly_turned(ours, turn, copy)):
        reference = planes_of(turned, sampling)
        if not judge.difference(Pair(original, copy, turn, reference, reference, planes)):
            return None
    ours = turn_image(ours, turn)
    if ours.width < theirs.width or ours.height < theirs.height:
        return Difference("their shapes differ")
    if ours.size != theirs.size:
        larger = planes_of(ours, (2, 2) if ours.width >= 2 * theirs.width else (1, 1))
        del ours, theirs
        reference, gain = resampling.shrunk(larger, planes, steps_of(copy)[0], turn)
    elif copy.is_lossless() and same_space and not recolour:
        return judge.any_change(ours, theirs, copy.turn)
    else:
        reference = larger = planes_of(ours, sampling)
        gain = 1.0
    return judge.difference(Pair(original, copy, turn, larger, reference, planes, gain), recolour)


def _decoded(source: Source, native: bool) -> Image.Image:
    image = source.load(mode="YCbCr" if native else None)
    return image if image.mode == "YCbCr" else colour.eight_bit(image)


def _lost_its_profile(
    original: Source, ours: Image.Image, copy: Source, theirs: Image.Image, turn: int
) -> bool:
    """Whether the copy has the original's numbers, but no profile to read them by."""
    if copy.header.info.get("icc_profile") or ours.mode == "CMYK":
        return False
    kept, theirs = (image.resize((64, 64), Image.Resampling.BOX) for image in (ours, theirs))
    as_it_is, converted = (
        np.abs(
            np.asarray(turn_image(image, turn).convert("RGB"), int) - theirs.convert("RGB")
        ).sum()
        for image in (kept, colour.converted(kept, original.profile))
    )
    return bool(as_it_is < converted)
