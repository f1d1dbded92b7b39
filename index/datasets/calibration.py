"""Measure each method's precision and recall, threshold by threshold, on pairs of known truth."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dedupd.index.comparison import Kind, Search, Side
from dedupd.index.datasets.features import Features
from dedupd.index.datasets.labelled_pairs import LabelledPair
from dedupd.index.datasets.temporary_index import TemporaryIndex, Tools
from dedupd.index.datasets.variants import VARIANTS
from dedupd.index.errors import DedupdError
from dedupd.index.hashing import phash
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match import matching
from dedupd.index.match.comparer import Comparer
from dedupd.index.work import index

SHA, PHASH, TURNED = "SHA-256", "pHash", "pHash, 8 turns"
SCREENED, VERIFIED, EMBEDDING = "pHash + histogram", "pHash + verification", "embedding"
_RADII = tuple(range(0, 17, 2))
_HISTOGRAM_CUT = 0.05
_SEARCH_RADIUS = 6
_PAIRS_AT_ONCE = 100_000
_MOST_VERIFIED = 8  # candidates a file, best first, as a query would take them

Column = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Row:
    """How one method did at one threshold."""

    threshold: float
    precision: float | None  # None where nothing was accepted
    recall: float
    f1: float
    false_matches: int


@dataclass(frozen=True, slots=True)
class Method:
    """One way of matching, measured at each of its thresholds."""

    name: str
    default: float
    rows: list[Row]
    recall_by_kind: dict[str, float]  # at the default threshold

    def at(self, threshold: float) -> Row:
        return next(row for row in self.rows if row.threshold == threshold)


@dataclass(frozen=True, slots=True)
class Calibration:
    """All that was measured, and on how much."""

    files: int
    pairs: int
    true_pairs: int
    methods: list[Method]
    pictures: int  # different ones among the true pairs; the variants of one count once


@dataclass(frozen=True, slots=True)
class _Pairs:
    files: list[Features]
    original: Column  # indices into `files`
    variant: Column
    kind: Column  # an index into `kinds`, or -1 for a pair of different pictures
    kinds: list[str]


def _features(scratch: TemporaryIndex, paths: list[str]) -> dict[str, Features]:
    tasks = (
        in_worker(partial(index.datasets.features.features_of, os.path.realpath(path)))
        for path in paths
    )
    return dict(scratch.each("hashing", paths, tasks))


def on_variants(sources: list[str] | int, tools: Tools) -> Calibration:
    """Every variant against every original: of these files, or of that many synthetic ones."""
    with TemporaryIndex(tools) as scratch:
        originals: dict[str, Side | int]
        if isinstance(sources, int):
            originals = {f"synthetic {number}": number for number in range(sources)}
        else:
            originals = dict(_distinct(scratch, sources))
        if len(originals) < 2:
            raise DedupdError("calibration needs at least two different pictures")
        tasks = (
            in_worker(partial(index.datasets.variants.write_family, source, number, scratch.folder))
            for number, source in enumerate(originals.values())
        )
        families = [paths for _, paths in scratch.each("making variants", list(originals), tasks)]
        found = _features(scratch, [path for family in families for path in family])
        whole = [family for family in families if all(path in found for path in family)]
        size = len(VARIANTS) + 1
        numbers = np.arange(size * len(whole), dtype=np.int32)
        grid = np.meshgrid(numbers[::size], numbers[numbers % size > 0])
        original, variant = (axis.ravel() for axis in grid)
        kind = np.where(original // size == variant // size, variant % size - 1, -1)
        files = [found[path] for family in whole for path in family]
        return _measure(scratch, _Pairs(files, original, variant, kind, list(VARIANTS)))


def _distinct(scratch: TemporaryIndex, paths: list[str]) -> Iterator[tuple[str, Side]]:
    """Without copies of each other, which would count as false matches."""
    sides = {path: side for path, side in scratch.read(paths).items() if side.fingerprint.hashes}
    scratch.add(sides.values())
    tasks = (matching.matches(scratch.catalog, side, Search(), 8) for side in sides.values())
    taken: set[str] = set()
    for path, found in list(scratch.each("comparing", list(sides), tasks)):
        copies = {sides[path].path, *(m.path for m in found if m.kind is not Kind.SIMILAR)}
        if not copies & taken:
            yield path, sides[path]
        taken.add(sides[path].path)
    for side in sides.values():
        scratch.catalog.remove(side.path)


def on_pairs(labelled: list[LabelledPair], tools: Tools) -> Calibration:
    with TemporaryIndex(tools) as scratch:
        found = _features(scratch, sorted({path for p in labelled for path in (p.a, p.b)}))
        number = {path: n for n, path in enumerate(found)}
        usable = [pair for pair in labelled if pair.a in found and pair.b in found]
        if not any(pair.same for pair in usable):
            raise DedupdError("calibration needs at least one readable pair labelled as the same")
        kinds = sorted({pair.kind or "same" for pair in usable if pair.same})
        columns = np.array(
            [
                (number[p.a], number[p.b], kinds.index(p.kind or "same") if p.same else -1)
                for p in usable
            ]
        )
        a, b, kind = columns.T
        return _measure(scratch, _Pairs(list(found.values()), a, b, kind, kinds))


def _measure(scratch: TemporaryIndex, pairs: _Pairs) -> Calibration:
    prints = [file.side.fingerprint for file in pairs.files]
    a, b = pairs.original, pairs.variant

    def hamming(ours: list[int], theirs: list[int] | None = None) -> Column:
        first, second = np.array(ours, np.uint64), np.array(theirs or ours, np.uint64)
        return np.asarray(np.bitwise_count(first[a] ^ second[b]))

    digests = np.unique([p.digest.hex() for p in prints], return_inverse=True)[1]
    upright = [p.hashes[0] for p in prints]
    turned = np.minimum.reduce([hamming(upright, [p.hashes[t] for p in prints]) for t in range(8)])
    counts = phash.histogram_counts(b"".join(p.histogram for p in prints))
    histogram = _in_chunks(pairs, lambda i, j: phash.histogram_distances(counts[i], counts[j]))
    firm = [p.firm_hashes or p.hashes for p in prints]
    filed = [hashes[0] for hashes in firm]
    least = np.minimum.reduce([turned, *(hamming(filed, [h[t] for h in firm]) for t in range(8))])
    verified = np.where(_verified(scratch, pairs, least), least, 99)
    methods = [
        _method(SHA, pairs, digests[a] != digests[b], (0,), 0),
        _method("aHash", pairs, hamming([file.average_hash for file in pairs.files]), _RADII, 2),
        _method("dHash", pairs, hamming([file.difference_hash for file in pairs.files]), _RADII, 2),
        _method(PHASH, pairs, hamming(upright), _RADII, 2),
        _method(TURNED, pairs, turned, _RADII, 2),
        _method("histogram", pairs, histogram, (0.01, 0.02, 0.05, 0.1, 0.2, 0.3), _HISTOGRAM_CUT),
        _method(
            SCREENED, pairs, np.where(histogram <= _HISTOGRAM_CUT, hamming(upright), 99), _RADII, 2
        ),
        _method(VERIFIED, pairs, verified, _RADII[: _SEARCH_RADIUS // 2 + 1], _SEARCH_RADIUS),
    ]
    if semantic := scratch.semantic:
        scratch.add(file.side for file in pairs.files)
        scratch.embed()
        vectors = np.array([semantic.vectors.get(scratch.picture_of(f.side)) for f in pairs.files])
        cosines = _in_chunks(pairs, lambda i, j: np.einsum("pd,pd->p", vectors[i], vectors[j]))
        cuts = {0.99, 0.97, 0.95, 0.92, 0.9, 0.87, 0.85, 0.8, 0.75, 0.7, 0.6, semantic.threshold}
        thresholds = tuple(sorted(cuts, reverse=True))
        methods.append(_method(EMBEDDING, pairs, cosines, thresholds, semantic.threshold, sign=-1))
    return Calibration(
        len(pairs.files), len(a), int((pairs.kind >= 0).sum()), methods, _pictures_in(pairs)
    )


def _pictures_in(pairs: _Pairs) -> int:
    same, seen, pictures = pairs.kind >= 0, set[int](), 0
    for pair in zip(pairs.original[same].tolist(), pairs.variant[same].tolist(), strict=True):
        if seen.isdisjoint(pair):
            pictures += 1
        seen.update(pair)
    return pictures


def _in_chunks(pairs: _Pairs, measure: Any) -> Column:
    steps = (slice(at, at + _PAIRS_AT_ONCE) for at in range(0, len(pairs.kind), _PAIRS_AT_ONCE))
    return np.concatenate([measure(pairs.original[step], pairs.variant[step]) for step in steps])


def _verified(scratch: TemporaryIndex, pairs: _Pairs, distances: Column) -> Column:
    close = np.flatnonzero(distances <= _SEARCH_RADIUS)
    close = close[np.argsort(pairs.variant[close], kind="stable")]
    groups = (
        np.split(close, np.flatnonzero(np.diff(pairs.variant[close])) + 1) if len(close) else []
    )
    search = Search(_SEARCH_RADIUS, recoloured=scratch.tools.search.recoloured)

    def accepted(rows: Column) -> Task[list[int]]:
        side = pairs.files[pairs.variant[rows[0]]].side
        others = {int(row): pairs.files[pairs.original[row]].side for row in rows}
        related = {
            r: matching.relate(side.fingerprint, 0, o.fingerprint) for r, o in others.items()
        }
        copies = []
        for row in sorted(related, key=lambda row: related[row].gap)[:_MOST_VERIFIED]:
            comparison = yield from Comparer(side, search).against(related[row], others[row].path)
            if comparison.kind is not Kind.SIMILAR:
                copies.append(row)
        return copies

    names = [pairs.files[pairs.variant[rows[0]]].side.path for rows in groups]
    is_copy = np.zeros(len(distances), bool)
    for _, rows in scratch.each("verifying", names, map(accepted, groups)):
        is_copy[rows] = True
    return is_copy


def _method(
    name: str,
    pairs: _Pairs,
    scores: Column,
    thresholds: tuple[float, ...],
    default: float,
    sign: int = 1,
) -> Method:
    """A pair is accepted at or below the threshold; with a `sign` of -1, at or above it."""
    same, signed = pairs.kind >= 0, sign * scores.astype(np.float32)
    rows = []
    for threshold in thresholds:
        accepted = signed <= np.float32(sign * threshold)
        total, right = int(accepted.sum()), int((accepted & same).sum())
        precision, recall = right / total if total else None, right / int(same.sum())
        rows.append(
            Row(threshold, precision, recall, 2 * right / (total + int(same.sum())), total - right)
        )
    accepted = signed[same] <= np.float32(sign * default)
    by_kind = {k: float(accepted[pairs.kind[same] == n].mean()) for n, k in enumerate(pairs.kinds)}
    return Method(name, default, rows, by_kind)
