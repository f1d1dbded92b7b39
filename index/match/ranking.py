"""Propose and rank the pictures that might match, from stored data alone."""

import heapq
from itertools import permutations
from math import isclose

import numpy as np

from dedupd.index.comparison import Candidate
from dedupd.index.hashing import phash
from dedupd.index.imaging.orientation import TURNS, turn_array, turn_size
from dedupd.index.records import SKETCH_END, SKETCH_SIDE, SKETCH_START, Fingerprint
from dedupd.index.storage.catalog import PICTURE_KEY, Catalog

# Thousands of screenshots can share a hash. Past this many, the nearest and newest are ranked.
_MOST_RANKED = 4000
# Unrelated pictures share a hash now and then, but not the lie of their light and shade too.
_MIN_CORRELATION = 0.5
# On a longer side, the strip that a lossless turn leaves out hardly changes the hash.
_MOST_PIXELS_SHIFTED_BY_A_TURN = 1200


def candidates(catalog: Catalog, subject: Fingerprint, radius: int, limit: int) -> list[Candidate]:
    """Best first. The picture with the subject's own bytes leads, outside the limit."""
    with catalog.store.reading():
        own = catalog.picture_with(subject.digest, subject.size)
        found = [Candidate(own, subject)] if own else []
        if not subject.hashes:
            return found
        wanted = subject.hashes + subject.firm_hashes + _hashes_before_turn(subject)
        near = catalog.bands.near(wanted, radius)
        near.pop(own, None)
        chosen = heapq.nsmallest(_MOST_RANKED, near, key=lambda picture: (near[picture], -picture))
        records = catalog.pictures.get_many([PICTURE_KEY.pack(picture) for picture in chosen])
    if not records:
        return found
    sketches = phash.sketch_levels(b"".join(data[SKETCH_START:SKETCH_END] for _, data in records))
    ours = np.array([_turned(subject, turn).ravel() for turn in TURNS])
    nearest_turn = (sketches @ ours.T).argmax(axis=1)
    errors = np.square(sketches - ours[nearest_turn]).sum(axis=1)
    for row in np.argsort(errors, kind="stable")[:limit]:
        key, data = records[row]
        candidate = relate(subject, PICTURE_KEY.unpack(key)[0], Fingerprint.unpack(data))
        # All smooth pictures have much the same firm hash, so it proposes copies only.
        alike = (
            candidate.distance <= radius and _correlation(subject, candidate) >= _MIN_CORRELATION
        )
        comparable = subject.comparable and candidate.fingerprint.comparable
        if alike or (comparable and candidate.may_be_copy()):
            found.append(candidate)
    return found


def relate(subject: Fingerprint, picture: int, other: Fingerprint) -> Candidate:
    """How `other` lies against the subject."""
    if subject.digest == other.digest:
        return Candidate(picture, other)
    if not (subject.hashes and other.hashes):
        return Candidate(picture, other, distance=63, same_shape=False)
    ours = _turned(subject, 0)

    def misfit(turn: int) -> tuple[bool, float]:
        difference = _turned(other, turn) - ours
        # A symmetric picture fits several ways; then it was most likely not turned.
        error = (float(difference.var()) + 0.01) * (1.2 if turn else 1)
        return not _same_shape(subject, other, turn), error

    turn = min(TURNS, key=misfit)
    if not _same_shape(subject, other, turn):
        turn = min(TURNS, key=lambda turn: misfit(turn)[1])
    gaps = np.abs(_turned(other, turn) - ours)
    # The strip that a lossless turn trims or leaves behind shifts every cell of the sketch.
    gap, firm_distance = float(gaps.max()), _distance(subject.firm_hashes, other.firm_hashes)
    if turn and _may_be_lossless_turn(subject, other, turn):
        before = (
            _distance(_hashes_before_turn(a), b.hashes) for a, b in permutations((subject, other))
        )
        gap, firm_distance = 0.0, min(firm_distance, *before)
    row, column = divmod(int(gaps.argmax()), SKETCH_SIDE)
    left, top, right, bottom = (n / SKETCH_SIDE for n in (column, row, column + 1, row + 1))
    return Candidate(
        picture,
        other,
        _distance(subject.hashes, other.hashes),
        turn,
        gap,
        (left, top, right, bottom),
        _same_shape(subject, other, turn),
        firm_distance,
    )


def _hashes_before_turn(picture: Fingerprint) -> tuple[int, ...]:
    size = picture.width, picture.height
    if not picture.step or min(size) > _MOST_PIXELS_SHIFTED_BY_A_TURN:
        return ()
    return phash.hashes_before_lossless_turn(picture.sketch, size)


def _distance(ours: tuple[int, ...], theirs: tuple[int, ...]) -> int:
    return min(((a ^ b).bit_count() for a in ours for b in theirs[:1]), default=63)


def _turned(fingerprint: Fingerprint, turn: int) -> phash.Floats:
    sketch = phash.sketch_levels(fingerprint.sketch).reshape(SKETCH_SIDE, SKETCH_SIDE)
    return turn_array(sketch, turn)


def _same_shape(subject: Fingerprint, other: Fingerprint, turn: int) -> bool:
    """Whether one is the other scaled, give or take the rounding of each side, or trimmed."""
    if _may_be_lossless_turn(subject, other, turn):
        return True
    small, large = sorted(
        ((subject.width, subject.height), turn_size((other.width, other.height), turn)), key=sum
    )
    return abs(small[0] * large[1] - small[1] * large[0]) <= large[0] + large[1]


def _may_be_lossless_turn(subject: Fingerprint, other: Fingerprint, turn: int) -> bool:
    """Whether they are JPEGs of one quality, whose sides differ only by a last, partial block."""
    sides = zip(
        (subject.width, subject.height), turn_size((other.width, other.height), turn), strict=True
    )
    trimmed = all(a == b or (abs(a - b) < 16 and min(a, b) % 8 == 0) for a, b in sides)
    return trimmed and subject.step > 0 and isclose(subject.step, other.step, rel_tol=1e-4)


def _correlation(subject: Fingerprint, candidate: Candidate) -> float:
    return phash.correlation(_turned(subject, 0), _turned(candidate.fingerprint, candidate.turn))
