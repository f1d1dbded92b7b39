"""Bound the luma that a copy lost where its decoder cut values off at 0 or 255."""

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import Indices
from dedupd.index.verify.planes import Planes

# Blurred chroma pushes a channel out of range beside a colour edge; the cut lands in luma.
_LEAK_PER_COLOUR_EDGE = 0.5
# The peak of a block's ringing, over its typical error.
_RINGING = 4.0


def cut_off(
    copy: Planes, tops: Indices, lefts: Indices, levels: Floats, error: Floats, earlier: float
) -> tuple[Floats, Floats]:
    """For each pixel of some luma blocks, how far below and above its true value may lie.

    `earlier` is 1 if an earlier encoding may have been cut off too, elsewhere in the block.
    """
    blue, red = (
        blocks.windows(plane, tops - 2, lefts - 2, 12, copy.sampling) - 128
        for plane in (copy.blue, copy.red)
    )
    leak = _LEAK_PER_COLOUR_EDGE * np.maximum(np.ptp(blue, axis=1), np.ptp(red, axis=1))
    blue, red = (c.reshape(-1, 12, 12)[:, 2:10, 2:10].reshape(-1, 64) for c in (blue, red))
    channels = 1.402 * red, -0.344 * blue - 0.714 * red, 1.772 * blue
    darkest, brightest = levels + np.minimum.reduce(channels), levels + np.maximum.reduce(channels)
    ringing = _RINGING * error[:, None]
    reach = leak[:, None] + earlier * ringing
    below = (reach - darkest.clip(0)).clip(0) + ringing * (darkest <= 1)
    above = (reach - (255 - brightest).clip(0)).clip(0) + ringing * (brightest >= 254)
    return below, above
