"""Turn a JPEG as lossless programs do. They can mirror only whole blocks of luma and chroma."""

import numpy as np

from dedupd.index.imaging.decode import Plane, Source
from dedupd.index.imaging.orientation import turn_array, turn_size
from dedupd.index.verify.planes import Planes


def keeps_tables(original: Source, copy: Source, turn: int) -> bool:
    """Whether both are JPEGs, and `copy` has the tables that a lossless turn gives."""
    ours, theirs = (np.reshape(source.tables(), (-1, 8, 8)) for source in (original, copy))
    return len(ours) > 0 and np.array_equal(ours.swapaxes(1, 2) if turn & 4 else ours, theirs)


def losslessly_turned(original: Source, planes: Planes, copy: Source, turn: int) -> Planes | None:
    """The strip past the last whole block is trimmed, or left unmirrored where it was.

    None if there is no such strip, or if `copy` has another size.
    """
    whole, (across, down) = turn_size(original.header.size, turn), copy.chroma_sampling()
    width = whole[0] - whole[0] % (8 * across) if turn & 1 else whole[0]
    height = whole[1] - whole[1] % (8 * down) if turn & 2 else whole[1]
    if (width, height) == whole or copy.header.size not in ((width, height), whole):
        return None

    def turned(plane: Plane, columns: int, rows: int) -> Plane:
        plane = turn_array(plane, turn & 4).copy()
        plane[:, :columns] = turn_array(plane[:, :columns], turn & 1)
        plane[:rows] = turn_array(plane[:rows], turn & 2)
        return plane if copy.header.size == whole else plane[:rows, :columns]

    luma, chroma = (
        turned(planes.luma, width, height),
        planes.sampled(turn_size((across, down), turn)),
    )
    # Turning back mends the strip again, so the file with the seam is the copy.
    before = _seams(turn_array(planes.luma, turn & 4), width, height)
    if copy.header.size == whole and _seams(luma, width, height) <= before:
        return None
    blue_and_red = [turned(each, -(-width // across), -(-height // down)) for each in chroma.chroma]
    return Planes(luma, blue_and_red, (across, down))


def _seams(luma: Plane, width: int, height: int) -> float:
    right, bottom = luma[:height, width - 1 : width + 1], luma[height - 1 : height + 1, :width].T
    return sum(float(np.abs(np.diff(seam.astype(int))).sum()) for seam in (right, bottom))
