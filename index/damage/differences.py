"""Measure how a file that may be damaged differs from one that may be its good copy."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dedupd.index.damage.faults import SECTOR_BYTES
from dedupd.index.damage.health import BLOCK_BYTES
from dedupd.index.damage.layout import CHUNK_BYTES, Pieces
from dedupd.index.imaging.tiff_directories import Span

MOST_CHANGED_BLOCKS = 64  # two clusters of a large exFAT card


@dataclass(slots=True)
class Difference:
    """Counts of bytes, in the part that both files have. Each byte is in at most one count."""

    equal: int = 0  # of the coded data
    blank: int = 0  # in sectors that are blank in the first file alone
    changed: int = 0  # of the coded data
    changed_in_tags: int = 0
    changed_blocks: set[int] = field(default_factory=set)
    # Of the sectors that are blank in the first file: the least and the most that one differs by.
    least_lost: int = SECTOR_BYTES
    most_lost: int = 0
    most_lost_in_other: int = 0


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
        sectors = places // SECTOR_BYTES
        blank, differing = (
            _blank_sectors(a),
            np.bincount(sectors, minlength=-(-length // SECTOR_BYTES)),
        )
        is_blank, lost = blank[sectors], differing[blank & (differing > 0)]
        found.equal -= int(is_coded.sum())
        found.blank += int(is_blank.sum())
        found.changed += int((is_coded & ~is_blank).sum())
        found.changed_in_tags += int((~is_coded & ~is_blank).sum())
        found.changed_blocks.update(np.unique((at + places[~is_blank]) // BLOCK_BYTES).tolist())
        found.least_lost = int(lost.min(initial=found.least_lost))
        found.most_lost = int(lost.max(initial=found.most_lost))
        lost_in_other = differing[sectors[is_coded & ~is_blank & _blank_sectors(b)[sectors]]]
        found.most_lost_in_other = int(lost_in_other.max(initial=found.most_lost_in_other))
        if len(found.changed_blocks) > MOST_CHANGED_BLOCKS:
            return None
    return found


def _blank_sectors(chunk: bytes) -> NDArray[np.bool_]:
    """A last, short sector is filled up with its own last byte."""
    filled = chunk + chunk[-1:] * (-len(chunk) % SECTOR_BYTES)
    sectors = np.frombuffer(filled, np.uint8).reshape(-1, SECTOR_BYTES)
    blank: NDArray[np.bool_] = (sectors.max(axis=1) == 0) | (sectors.min(axis=1) == 0xFF)
    return blank
