"""Turn a JPEG as lossless programs do. They can mirror only whole blocks of luma and chroma."""

import numpy as np
from PIL import Image

from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.orientation import turn_image, turn_size

_LARGEST_BLOCK = 16


def keeps_tables(original: Source, copy: Source, turn: int) -> bool:
    """Whether `copy` has the tables and about the size that a lossless turn gives."""
    ours, theirs = (np.reshape(source.tables(), (-1, 8, 8)) for source in (original, copy))
    sizes = zip(turn_size(original.header.size, turn), copy.header.size, strict=True)
    return (
        len(ours) > 0
        and np.array_equal(ours.swapaxes(1, 2) if turn & 4 else ours, theirs)
        and all(0 <= before - after < _LARGEST_BLOCK for before, after in sizes)
    )


def losslessly_turned(image: Image.Image, turn: int, copy: Source) -> Image.Image | None:
    """The strip past the last whole block is trimmed, or left unmirrored where it was.

    None if there is no such strip, or if `copy` has another size.
    """
    whole, (across, down) = turn_size(image.size, turn), copy.chroma_sampling()
    width = whole[0] - whole[0] % (8 * across) if turn & 1 else whole[0]
    height = whole[1] - whole[1] % (8 * down) if turn & 2 else whole[1]
    if (width, height) == whole or copy.header.size not in ((width, height), whole):
        return None
    image = turn_image(image, 4) if turn & 4 else image.copy()
    before = _seams(image, width, height)
    for mirror, size in ((1, (width, image.height)), (2, (image.width, height))):
        if turn & mirror:
            image.paste(turn_image(image.crop((0, 0, *size)), mirror))
    if copy.header.size != image.size:
        return image.crop((0, 0, width, height))
    # Turning back mends the strip again, so the file with the seam is the copy.
    return image if _seams(image, width, height) > before else None


def _seams(image: Image.Image, width: int, height: int) -> float:
    right = np.asarray(image.crop((width - 1, 0, min(width + 1, image.width), height)), float)
    bottom = np.asarray(image.crop((0, height - 1, width, min(height + 1, image.height))), float)
    return float(np.abs(np.diff(right, axis=1)).sum() + np.abs(np.diff(bottom, axis=0)).sum())
