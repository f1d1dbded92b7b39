"""Give a picture the overall colouring of another, for `match.recoloured`."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.imaging import colour

Levels = NDArray[np.float64]

_SIDE = 160
_LUMA = np.array([0.299, 0.587, 0.114])
_DEGREE = 4
_SLOPES = 0.4, 2.5
_MAX_SATURATION = 2.5
# Targets this near to black or white may be clipped, which says nothing about the curve.
_CLIPPED = 8
# A richer model has to cut the error to this share, since a simple one extends more safely.
_WORTHWHILE = 0.7


def recoloured(image: Image.Image, like: Image.Image) -> Image.Image:
    """`image` under the saturation and the smooth rising curves that best give `like`.

    Neither knows about places, and the curves are too stiff to single out one colour, so a
    local edit still stands out afterwards.
    """
    source, target = _smooth_places(colour.in_mode(image, "RGB"), like)
    fits = [_fit(source, target, s) for s in (1.0, 0.0, _saturation(source, target))]
    _, saturation, curves = min(
        fits, key=lambda fit: fit[0] * (_WORTHWHILE if fit[1] in (0, 1) else 1)
    )
    result = colour.in_mode(image, "RGB")
    if saturation != 1:
        matrix = np.c_[_mix(saturation), np.zeros(3)]
        result = result.convert("RGB", tuple(matrix.ravel().tolist()))
    result = result.point(curves.round().astype(int).ravel().tolist())
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    return result


def _smooth_places(image: Image.Image, like: Image.Image) -> tuple[Levels, Levels]:
    """Pairs of colours from the smoother cells: the mean of a busy one is on no curve."""
    width, height = (max(1, min(_SIDE, n // 4)) for n in like.size)
    source, target = (
        np.asarray(picture.resize((4 * width, 4 * height), Image.Resampling.BOX), np.float64)
        .reshape(height, 4, width, 4, 3)
        .transpose(1, 3, 0, 2, 4)
        .reshape(16, -1, 3)
        for picture in (image, like)
    )
    spread = np.ptp(source, axis=0).max(axis=1)
    smooth = spread <= max(16, np.median(spread))
    return source.mean(axis=0)[smooth], target.mean(axis=0)[smooth]


def _mix(saturation: float) -> Levels:
    return np.asarray(saturation * np.eye(3) + (1 - saturation) * _LUMA)


def _saturation(source: Levels, target: Levels) -> float:
    """How much more colour has grown than contrast has."""
    kept = ((target > _CLIPPED) & (target < 255 - _CLIPPED)).all(axis=1)
    if kept.sum() < 16:
        return 1.0
    source, target = source[kept] - source[kept].mean(0), target[kept] - target[kept].mean(0)
    luma = np.repeat((source @ _LUMA)[:, None], 3, axis=1)
    terms = np.c_[luma.ravel(), (source - luma).ravel()]
    contrast, colouring = np.linalg.lstsq(terms, target.ravel())[0]
    return float(np.clip(colouring / max(contrast, _SLOPES[0]), 0, _MAX_SATURATION))


def _fit(source: Levels, target: Levels, saturation: float) -> tuple[float, float, Levels]:
    """The mean error, the saturation, and a curve for each channel."""
    mixed = (source @ _mix(saturation).T).round().clip(0, 255).astype(np.intp)
    curves = np.array([_curve(mixed[:, n], target[:, n]) for n in range(3)])
    return float(np.abs(curves[np.arange(3), mixed] - target).mean()), saturation, curves


def _curve(source: NDArray[np.intp], target: Levels) -> Levels:
    """A line or a gentle curve through the median target of each level."""
    order = np.lexsort((target, source))
    levels, starts, counts = np.unique(source[order], return_index=True, return_counts=True)
    medians = target[order][starts + counts // 2]
    kept = (medians > _CLIPPED) & (medians < 255 - _CLIPPED)
    if kept.sum() < 2:  # as on a page of text: little but black, white and one more level
        offset = np.median((medians - levels)[kept]) if kept.any() else np.median(target - source)
        return np.asarray(np.clip(np.arange(256) + offset, 0, 255))
    levels, medians, weights = levels[kept], medians[kept], np.sqrt(counts[kept].clip(max=50))
    best, least = np.zeros(256), np.inf
    for degree in (1, _DEGREE) if len(levels) > 8 * _DEGREE else (1,):
        trust = weights
        for _ in range(4):  # levels that a local edit owns lose their say
            fitted = np.polynomial.Polynomial.fit(levels, medians, degree, w=trust)
            trust = weights / np.maximum(1, np.abs(fitted(levels) - medians))
        slopes = fitted.deriv()((np.arange(255) + 0.5).clip(levels[0], levels[-1]))
        curve = np.r_[0, slopes.clip(*_SLOPES).cumsum()]
        curve += np.average(medians - curve[levels], weights=trust)
        error = np.average(np.abs(curve[levels] - medians), weights=weights)
        if error + 0.1 < _WORTHWHILE * least:
            best, least = curve, error
    return best.clip(0, 255)
