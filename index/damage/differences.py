"""Measure how a file that may be damaged differs from one that may be its good copy."""

import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dedupd.index.containers.coded_data import CHUNK_BYTES, Pieces
from dedupd.index.containers.tiff_directories import Span
from dedupd.index.damage.blanks import SECTOR_BYTES
from dedupd.index.damage.health import BLOCK_BYTES

MOST_CHANGED_BLOCKS = 64  # two clusters of a large exFAT card
_BLANK_RUN = re.compile(rb"\0{%d,}|\xff{%d,}" % (SECTOR_BYTES, SECTOR_BYTES))
_EDGE_BYTES = 8  # beside a lost block, this many may have its value by chance


@dataclass(slots=True)
class ByteCounts:
    """Counts of bytes, in the part that both files have. Each byte is in at most one count."""

    equal: int = 0  # of the coded data
    blank: int = 0  # in runs that are blank in the first file alone
    changed: int = 0  # of the coded data
    changed_in_tags: int = 0
    changed_blocks: set[int] = field(default_factory=set)  # of the coded data
    equal_after_changes: int = 0
    is_cut: bool = False  # the other file goes on where the first ends

    @property
    def is_in_one_place(self) -> bool:
        blocks = self.changed_blocks
        return max(blocks) - min(blocks) < len(blocks)


def difference(
    ours: Pieces, theirs: Pieces, coded: list[Span], whole_blocks: bool
) -> ByteCounts | None:
    """None if they differ in more than a few blocks. `coded` is where their coded data lies.

    With `whole_blocks`, a run counts as blank only if it begins and ends where a disk's blocks do.
    """
    found, edges = ByteCounts(is_cut=ours.size < theirs.size), np.array(coded, np.int64).ravel()
    size, blanks = min(ours.size, theirs.size), _BlankRuns(ours)
    found.equal = sum(max(0, min(end, size) - start) for start, end in coded)
    for at in range(0, size, CHUNK_BYTES):
        length = min(CHUNK_BYTES, size - at)
        a, b = ours.read(at, length), theirs.read(at, length)
        if a == b:
            continue
        places = at + np.flatnonzero(np.frombuffer(a, np.uint8) != np.frombuffer(b, np.uint8))
        is_coded = _is_within(edges, places)
        lost = [run for run in blanks.near(at) if not whole_blocks or _is_lost(run, ours, theirs)]
        is_blank = _is_within(np.array(lost, np.int64).ravel(), places)
        changed = places[is_coded & ~is_blank]
        found.equal -= int(is_coded.sum())
        found.blank += int(is_blank.sum())
        found.changed += len(changed)
        found.changed_in_tags += int((~is_coded & ~is_blank).sum())
        found.changed_blocks.update(np.unique(changed // BLOCK_BYTES).tolist())
        if len(changed):
            found.equal_after_changes = size - 1 - int(changed[-1])
        if len(found.changed_blocks) > MOST_CHANGED_BLOCKS:
            return None
    return found


def _is_within(edges: NDArray[np.int64], places: NDArray[np.intp]) -> NDArray[np.bool_]:
    """`edges` are the starts and ends of some spans, in order."""
    within: NDArray[np.bool_] = np.searchsorted(edges, places, side="right") % 2 == 1
    return within


class _BlankRuns:
    """Finds each run from its true start to its true end, however many chunks it covers."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._last = pieces, (0, 0)

    def near(self, at: int) -> list[Span]:
        """Those that touch the chunk which begins `at`. Ask for the chunks in order."""
        first = max(0, at - SECTOR_BYTES)
        data, runs = self._pieces.read(first, at - first + CHUNK_BYTES + SECTOR_BYTES), []
        for found in _BLANK_RUN.finditer(data):
            start, end, byte = first + found.start(), first + found.end(), found[0][:1]
            if start >= self._last[1] or end <= self._last[0]:
                start = start if found.start() else self._back_from(start, byte)
                self._last = start, end if found.end() < len(data) else self._on_from(end, byte)
            runs.append(self._last)
        return runs

    def _back_from(self, at: int, byte: bytes) -> int:
        for end in range(at, 0, -CHUNK_BYTES):
            start = max(0, end - CHUNK_BYTES)
            if rest := self._pieces.read(start, end - start).rstrip(byte):
                return start + len(rest)
        return 0

    def _on_from(self, at: int, byte: bytes) -> int:
        for start in range(at, self._pieces.size, CHUNK_BYTES):
            chunk = self._pieces.read(start, CHUNK_BYTES)
            if rest := chunk.lstrip(byte):
                return start + len(chunk) - len(rest)
        return self._pieces.size


def _is_lost(run: Span, ours: Pieces, theirs: Pieces) -> bool:
    """Whether it follows a disk's blocks, and the other file has data right where it begins."""
    start, end = map(ours.place_of, run)
    # No program blanks a header, so a run at the very start may end anywhere.
    ends_with_a_block = end % BLOCK_BYTES <= _EDGE_BYTES or run[1] == ours.size or not start
    has_data = ours.read(run[0], BLOCK_BYTES) != theirs.read(run[0], BLOCK_BYTES)
    early = -start % BLOCK_BYTES
    begins_with_one = early <= _EDGE_BYTES and ours.read(run[0], early) == theirs.read(
        run[0], early
    )
    return begins_with_one and ends_with_a_block and has_data
