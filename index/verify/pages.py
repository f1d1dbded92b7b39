"""Tell a page of text from a photo, and weigh the least mark that would change what it says."""

import numpy as np

from dedupd.index.imaging.decode import Plane
from dedupd.index.verify import blocks

_SIDE, _SAMPLE = 32, 768
_MIN_DEPTH, _PAPER = 64, 0.15
_MIN_CROSSINGS = 3
_MIN_SHARE_OF_TEXT, _FEWEST = 0.4, 3
# What tells an 8 from a 9 is a piece of a stroke, this many times as long as it is wide.
_MARK_LENGTH = 3


def least_mark(luma: Plane) -> float | None:
    """In levels times pixels; None unless much of the detail is thin strokes on plain ground."""
    found = blocks.windows(luma, blocks.scattered(luma.shape, _SAMPLE), (_SIDE, _SIDE))
    found = found[np.ptp(found.reshape(len(found), -1), axis=1) >= _MIN_DEPTH]
    busy = found[:: 1 + len(found) // 128].astype(np.float32)
    low, high = (pick(busy, axis=(1, 2), keepdims=True) for pick in (np.min, np.max))
    ink = (busy - low) / (high - low)
    ink = np.where(ink.mean(axis=(1, 2), keepdims=True) > 0.5, 1 - ink, ink)
    outline = np.add(*(np.abs(np.diff(ink, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2)))
    is_text = ((ink < _PAPER).mean(axis=(1, 2)) > 0.55) & (outline > _MIN_CROSSINGS * _SIDE)
    if is_text.sum() < max(_FEWEST, _MIN_SHARE_OF_TEXT * len(busy)):
        return None
    strokes = 2 * ink.sum(axis=(1, 2))[is_text] / outline[is_text]
    return float(np.median(_MARK_LENGTH * strokes**2 * (high - low)[is_text, 0, 0]))
