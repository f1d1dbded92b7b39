"""Bound the luma that a copy lost where a decoder cut values off at 0 or 255."""

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import DCT, Indices
from dedupd.index.verify.planes import Planes

# Blurred chroma pushes a channel out of range beside a colour edge; the cut lands in luma.
_LEAK_PER_COLOUR_EDGE = 0.5
_RINGING = np.float32(64)
_ROUNDS = 6


def unclipped(
    ours: Planes,
    theirs: Planes,
    corners: tuple[Indices, Indices],
    levels: Floats,
    error: Floats,
    half: Floats,
) -> Floats:
    """The `error` of the copy's blocks of `levels`, as near to within `half` as clipping allows."""
    across, down = theirs.sampling
    tops, lefts, height, width = corners[0] // down, corners[1] // across, 8 // down, 8 // across
    around = (blocks.windows(p, tops - 1, lefts - 1, height + 2, width + 2) for p in ours.chroma)
    leak = _LEAK_PER_COLOUR_EDGE * np.maximum(*(np.ptp(each, axis=(1, 2)) for each in around))
    blue, red = (
        blocks.windows(plane, tops, lefts, height, width) - np.float32(128)
        for plane in theirs.chroma
    )
    channels = 1.402 * red, -0.344 * blue - 0.714 * red, 1.772 * blue
    darkest, brightest = (
        levels + pick.reduce(channels).repeat(down, 1).repeat(across, 2).reshape(-1, 64)
        for pick in (np.minimum, np.maximum)
    )
    reach = leak.astype(np.float32)[:, None]
    cut = np.flatnonzero(((darkest < reach + 2) | (brightest > 253 - reach)).any(axis=1))
    darkest, spare, reach, guess = darkest[cut], 255 - brightest[cut], reach[cut], error[cut]
    # A colour past the range of RGB is one that the reference has lost, too.
    low = guess - (reach - darkest.clip(0)).clip(0) - _RINGING * (darkest <= 1) + spare.clip(max=0)
    high = guess + (reach - spare.clip(0)).clip(0) + _RINGING * (spare <= 1) - darkest.clip(max=0)
    # Both limits are convex sets, so projecting on each in turn closes in on a common point.
    for _ in range(_ROUNDS if half[1] else 0):
        guess -= 1.8 * blocks.past(guess @ DCT, 0.8 * half) @ DCT.T
        guess = np.minimum(np.maximum(guess, low), high)
    error = error.copy()
    error[cut] = guess if half[1] else np.minimum(low.clip(0), high)
    return error
