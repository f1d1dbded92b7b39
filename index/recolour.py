"""Give a picture the overall colouring of another, for `match.recoloured`."""

import numpy as np
from PIL import Image

from dedupd.index import colour

_SIDE = 256


def recoloured(image: Image.Image, like: Image.Image) -> Image.Image:
    """`image` under the global change that best gives `like`: curves, a tint or a channel mix.

    None of them knows about places, so a local edit still stands out afterwards.
    """
    size = min(_SIDE, like.width), min(_SIDE, like.height)
    source, target = (
        np.asarray(picture.convert("RGB").resize(size, Image.Resampling.LANCZOS))
        for picture in (image, like)
    )
    small, flat = Image.fromarray(source), target.reshape(-1, 3)
    curves = _curves(source.reshape(-1, 3), flat)
    tint = _curves(np.asarray(small.convert("L").convert("RGB")).reshape(-1, 3), flat)
    inputs = np.c_[source.reshape(-1, 3), np.ones(len(flat))]
    mix = tuple(np.linalg.lstsq(inputs, flat)[0].T.ravel().tolist())

    def changed(picture: Image.Image, way: int) -> Image.Image:
        if way == 0:
            return picture.point(curves)
        if way == 1:
            return picture.convert("L").convert("RGB").point(tint)
        return picture.convert("RGB", mix)

    best = min(range(3), key=lambda w: np.abs(np.asarray(changed(small, w), int) - target).mean())
    result = changed(colour.in_mode(image, "RGB"), best)
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    return result


def _curves(source: np.ndarray, target: np.ndarray) -> list[int]:
    """A rising curve for each channel, from the median target of each source level."""
    table: list[int] = []
    for ours, theirs in zip(source.T, target.T, strict=True):
        order = np.lexsort((theirs, ours))
        levels, starts, counts = np.unique(ours[order], return_index=True, return_counts=True)
        medians = theirs[order][starts + counts // 2].astype(float)
        # Rare levels are a local edit's to choose, so they follow the common ones.
        common = counts >= min(12, counts.max())
        xs, ys = levels[common].astype(float), np.maximum.accumulate(medians[common])
        # Past the common levels, carry on at the slope of the nearest of them.
        reach = max(1, len(xs) // 8)
        low = (ys[: reach + 1][-1] - ys[0]) / max(xs[: reach + 1][-1] - xs[0], 1)
        high = (ys[-1] - ys[-reach - 1 :][0]) / max(xs[-1] - xs[-reach - 1 :][0], 1)
        xs, ys = (
            np.r_[xs[0] - 256, xs, xs[-1] + 256],
            np.r_[ys[0] - 256 * low, ys, ys[-1] + 256 * high],
        )
        table += np.interp(np.arange(256), xs, ys).clip(0, 255).round().astype(int).tolist()
    return table
