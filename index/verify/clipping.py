"""Give a copy back the luma that it may have lost where a decoder cut values off at 0 or 255."""

import numpy as np

from dedupd.index.hashing.phash import Floats
from dedupd.index.verify import blocks
from dedupd.index.verify.blocks import DCT, Indices
from dedupd.index.verify.planes import Planes

# Blurred chroma pushes a channel out of range beside a colour edge; the cut lands in luma.
_LEAK_PER_COLOUR_EDGE = np.float32(0.5)
_RINGING_LEVELS, _ROUNDS = np.float32(64), 6
_COLOUR_PER_LUMA_CONTRAST = 0.5


def undo(error: Floats, corners: Indices, colours: tuple[Planes, Planes], half: Floats) -> None:
    """Bring the `error` of the copy's blocks as near to `half` a step as clipping allows."""
    (ours, theirs), (across, down) = colours, colours[1].sampling
    at, shape = corners // np.array([[down], [across]]), (-(-8 // down), -(-8 // across))
    around = (blocks.windows(c, at - 1, (shape[0] + 2, shape[1] + 2)) for c in ours.chroma)
    leak = _LEAK_PER_COLOUR_EDGE * np.maximum(*(np.ptp(c, axis=(1, 2)) for c in around))[:, None]
    rgb = theirs.rgb(corners)
    room = np.array([rgb.min(axis=0), 255 - rgb.max(axis=0)])  # below and above
    cut = blocks.any_in_row(room.min(axis=0) < leak + 2)
    room, guess = room[:, cut], error[cut]
    # A colour past the range of RGB is one that the reference has lost, too.
    ringing = _RINGING_LEVELS * (room <= 1)
    reach = (leak[cut] - room.clip(0)).clip(0) + ringing - room[::-1].clip(max=0)
    low, high = guess - reach[0], guess + reach[1]
    # Both limits are convex sets, so projecting on each in turn closes in on a common point.
    for _ in range(_ROUNDS if half[1] else 0):
        guess = guess - 1.8 * blocks.past(guess @ DCT, 0.8 * half) @ DCT.T
        guess = np.minimum(np.maximum(guess, low), high)
    error[cut] = guess if half[1] else np.minimum(low.clip(0), high)


def contrast_cut_into_colour(corners: Indices, colours: tuple[Planes, Planes]) -> Floats:
    """For blocks of chroma. Where an edge overshoots and one channel is cut off, its hue shifts."""
    (ours, theirs), (across, down) = colours, colours[1].sampling
    found = np.zeros(corners.shape[1], np.float32)
    for part in np.ndindex(down, across):
        at = (corners.T * (down, across) + np.multiply(part, 8)).T
        is_cut = blocks.any_in_row(np.abs(theirs.rgb(at) - 127.5).max(axis=0) > 126.5)
        found = np.maximum(found, is_cut * blocks.contrast_of(blocks.levels(ours.luma, at)))
    return _COLOUR_PER_LUMA_CONTRAST * found
