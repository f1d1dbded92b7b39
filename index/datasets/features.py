"""What each method of calibration knows of one file."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.hashing.fingerprint import read_content
from dedupd.index.imaging.files import read
from dedupd.index.imaging.preview import preview
from dedupd.index.limits import Limits


@dataclass(frozen=True, slots=True)
class Features:
    """A picture as each of the methods that `calibrate` compares sees it."""

    side: Side
    average_hash: int
    difference_hash: int


def features_of(path: str, *, limits: Limits) -> Features:
    content = read(path, limits)
    reading = read_content(content, limits=limits)
    if not reading.fingerprint or not reading.fingerprint.hashes:
        raise UnreadableError(reading.problem or "it is a video")
    grey = preview(content.data, content.format, 64, limits).convert("L")
    square, wide = (np.asarray(grey.resize((n, 8), Image.Resampling.LANCZOS)) for n in (8, 9))
    side = Side(path, reading.fingerprint)
    return Features(side, _bits(square > square.mean()), _bits(wide[:, 1:] > wide[:, :-1]))


def _bits(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags).tobytes(), "big")
