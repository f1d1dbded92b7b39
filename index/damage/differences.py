"""Measure how a file that may be damaged differs from one that may be its good copy."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dedupd.index.damage.faults import SECTOR_BYTES
from dedupd.index.damage.health import BLOCK_BYTES
from dedupd.index.damage.layout import CHUNK_BYTES, Pieces
from dedupd.index.imaging.tiff_directories import Span

MOST_CHANGED_BLOCKS = 64  # two clusters of a large exFAT card
_EDGE_BYTES = 4

Places = NDArray[np.intp]


@dataclass(slots=True)
class Difference:
    """Counts of bytes, in the part that both files have. Each byte is in at most one count."""

    equal: int = 0  # of the coded data
    blank: int = 0  # in sectors that are blank in the first file alone
    changed: int = 0  # of the coded data
    changed_in_tags: int = 0
    changed_blocks: set[int] = field(default_factory=set)
    # The most that one sector differs by, of those that are blank in the first and in the other.
    most_lost: int = 0
    most_lost_in_other: int = 0
    is_lost_cleanly: bool = True  # each blank run begins in the midst of the other file's data


def difference(ours: Pieces, theirs: Pieces, coded: list[Span]) -> Difference | None:
    """None if they differ in more than a few blocks. `coded` is where their coded data lies."""
    found, edges = Difference(), np.array(coded, np.int64).ravel()
    size = min(ours.size, theirs.size)
    found.equal = sum(max(0, min(end, size) - start) for start, end in coded)
    for at in range(0, size, CHUNK_BYTES):
        length = min(CHUNK_BYTES, size - at)
        a, b = ours.read(at, length), theirs.read(at, length)
        if a == b:
            continue
        places = np.flatnonzero(np.frombuffer(a, np.uint8) != np.frombuffer(b, np.uint8))
        is_coded = np.searchsorted(edges, at + places, side="right") % 2 == 1
        _count(found, a, b, at, places, is_coded)
        if len(found.changed_blocks) > MOST_CHANGED_BLOCKS:
            return None
    return found


def _count(
    found: Difference, a: bytes, b: bytes, at: int, places: Places, is_coded: NDArray[np.bool_]
) -> None:
    """Add the differing `places` of the two chunks that begin `at`."""
    sectors = places // SECTOR_BYTES
    is_blank = _blank_sectors(a)[sectors]
    found.equal -= int(is_coded.sum())
    found.blank += int(is_blank.sum())
    found.changed += int((is_coded & ~is_blank).sum())
    found.changed_in_tags += int((~is_coded & ~is_blank).sum())
    found.changed_blocks.update(np.unique((at + places[~is_blank]) // BLOCK_BYTES).tolist())
    lost = np.bincount(sectors[is_blank])
    found.most_lost = int(lost.max(initial=found.most_lost))
    found.is_lost_cleanly &= _is_lost_cleanly(a, b, np.flatnonzero(lost))
    lost_in_other = np.bincount(sectors[is_coded & ~is_blank & _blank_sectors(b)[sectors]])
    found.most_lost_in_other = int(lost_in_other.max(initial=found.most_lost_in_other))


def _is_lost_cleanly(a: bytes, b: bytes, sectors: Places) -> bool:
    firsts = sectors[np.diff(sectors, prepend=-1) > 1] * SECTOR_BYTES
    return all(a[n] not in b[n - _EDGE_BYTES : n + _EDGE_BYTES] for n in firsts.tolist())


def _blank_sectors(chunk: bytes) -> NDArray[np.bool_]:
    """A last, short sector is filled up with its own last byte."""
    filled = chunk + chunk[-1:] * (-len(chunk) % SECTOR_BYTES)
    sectors = np.frombuffer(filled, np.uint8).reshape(-1, SECTOR_BYTES)
    blank: NDArray[np.bool_] = (sectors.max(axis=1) == 0) | (sectors.min(axis=1) == 0xFF)
    return blank
