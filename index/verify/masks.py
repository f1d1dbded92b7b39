"""Find a picture that lies under a file's transparent part, as a background remover leaves it."""

import numpy as np

from dedupd.index.imaging.decode import Source

_LEAST_DETAILED_SHARE = 0.002  # of all pixels
_MOST_LOST_SHARE = 0.1


def hides_more(ours: Source, theirs: Source) -> bool:
    """Encoders fill what cannot be seen with one colour, or with streaks. Those are no picture."""
    if not (ours.header.has_transparency_data and ours.is_lossless()):
        return False
    if (share := _share_with_hidden_detail(ours)) < _LEAST_DETAILED_SHARE:
        return False
    is_there = theirs.header.has_transparency_data and theirs.is_lossless()
    return not is_there or _share_with_hidden_detail(theirs) < (1 - _MOST_LOST_SHARE) * share


def _share_with_hidden_detail(source: Source) -> float:
    source.limits.reserve(2 * source.peak_bytes())
    image = source.load().convert("RGBA")
    hidden, grey = np.asarray(image.getchannel("A")) == 0, np.asarray(image.convert("L"))
    is_inside = hidden[1:, 1:] & hidden[:-1, 1:] & hidden[1:, :-1]
    differs = (grey[1:, 1:] != grey[:-1, 1:]) & (grey[1:, 1:] != grey[1:, :-1])
    return float(np.count_nonzero(is_inside & differs) / grey.size)
