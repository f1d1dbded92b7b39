"""Plan to thin a folder out: clones go, a burst keeps one frame, a scene keeps a diverse few."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dedupd.index.comparison import Kind, Side
from dedupd.index.datasets.frame_features import FrameFeatures, with_something_new
from dedupd.index.datasets.temporary_index import TemporaryIndex, Tools
from dedupd.index.hashing import phash
from dedupd.index.hashing.phash import Floats
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match import matching
from dedupd.index.storage.bands import Bands
from dedupd.index.storage.store import Store
from dedupd.index.work import index

CLONE, NEAR, SIBLING, DISTINCT = TIERS = "exact clone", "near clone", "sibling", "distinct"
# Without embeddings: the correlation of the grey sketches, among pictures close by pHash.
SKETCH_NEAR, SKETCH_SIBLING, _HASH_RADIUS = 0.99, 0.93, 6


@dataclass(frozen=True, slots=True)
class PruneOutcome:
    """Whether one picture is kept, or for which it goes."""

    side: Side
    tier: str
    reason: str
    keeper: Side | None = None  # None: it is kept
    similarity: float | None = None
    is_copy: bool = False  # of its keeper, and no other frame


@dataclass(frozen=True, slots=True)
class Options:
    """How far a folder is thinned out."""

    keep: int = 3  # siblings a scene
    near: float | None = None
    sibling: float | None = None


@dataclass(frozen=True, slots=True)
class _Frame:
    side: Side
    look: FrameFeatures
    vector: Floats


def plan(paths: list[str], tools: Tools, options: Options) -> list[PruneOutcome]:
    with TemporaryIndex(tools) as scratch:
        sides = sorted(
            scratch.read(paths).values(), key=lambda s: (s.fingerprint.rank, len(s.path))
        )
        scratch.add(sides)
        verdicts = {clone.side.path: clone for clone in _clones(scratch, sides)}
        for path in verdicts:
            scratch.catalog.remove(path)
        rest = [side for side in sides if side.path not in verdicts]
        scratch.embed()
        cuts = scratch.semantic.model.cuts if scratch.semantic else None
        near = options.near or (cuts.near if cuts else SKETCH_NEAR)
        sibling = min(near, options.sibling or (cuts.sibling if cuts else SKETCH_SIBLING))
        for scene in _scenes(scratch, _frames(scratch, rest), sibling):
            verdicts |= {each.side.path: each for each in _thin(scene, near, options.keep)}
    for side in rest:
        verdicts.setdefault(
            side.path, PruneOutcome(side, DISTINCT, "it is matched by its bytes alone")
        )
    for path, verdict in verdicts.items():
        # A clone of a frame that goes is as close as that frame is to the one that stays.
        if verdict.keeper and (original := verdicts[verdict.keeper.path]).keeper:
            reason = f"a clone of {original.side.path}, which goes too"
            verdicts[path] = replace(original, side=verdict.side, tier=CLONE, reason=reason)
    return sorted(verdicts.values(), key=lambda verdict: verdict.side.path)


def _clones(scratch: TemporaryIndex, sides: list[Side]) -> Iterator[PruneOutcome]:
    """`sides` come best first, and a clone's keeper is an earlier one that is no clone.

    Which of them may go, if one holds more than the other, is for the policy to say.
    """
    search = scratch.tools.search
    tasks = (matching.matches(scratch.catalog, side, search, 4) for side in sides)
    by_path, originals = {side.path: side for side in sides}, dict[str, Side]()
    same_bytes: dict[bytes, PruneOutcome] = {}
    for path, found in scratch.each("comparing", list(by_path), tasks):
        side = by_path[path]
        if match := next(
            (m for m in found if m.kind is not Kind.SIMILAR and m.path in originals), None
        ):
            clone = PruneOutcome(
                side, CLONE, match.comparison.reason, originals[match.path], 1.0, True
            )
            same_bytes[side.fingerprint.digest] = clone
            yield clone
        elif twin := same_bytes.get(side.fingerprint.digest):
            yield replace(twin, side=side)
        else:
            originals[path] = side


def _look(side: Side) -> Task[FrameFeatures]:
    call = partial(index.datasets.frame_features.features_of, side)
    return in_worker(call, side.fingerprint.size)


def _frames(scratch: TemporaryIndex, sides: list[Side]) -> list[_Frame]:
    """The largest first, and of those the sharpest. What is seen only in part is no frame."""
    stills = {side.path: side for side in sides if side.fingerprint.comparable}
    frames = []
    for path, look in scratch.each("measuring", list(stills), map(_look, stills.values())):
        side, semantic = stills[path], scratch.semantic
        vector = semantic.vectors.get(scratch.picture_of(side)) if semantic else _sketch(side)
        if vector is not None:
            frames.append(_Frame(side, look, vector))
    return sorted(frames, key=lambda frame: (-_size_class(frame.side), -frame.look.sharpness))


def _size_class(side: Side) -> int:
    return round(math.log2(side.fingerprint.width * side.fingerprint.height))


def _sketch(side: Side) -> Floats:
    levels = phash.sketch_levels(side.fingerprint.sketch)[0]
    levels -= levels.mean()
    return np.asarray(levels / (np.linalg.norm(levels) + 1e-3), np.float32)


def _scenes(scratch: TemporaryIndex, frames: list[_Frame], sibling: float) -> list[list[_Frame]]:
    """A frame joins a scene by its closeness to the scene's first frame, so nothing chains."""
    leaders = _ByEmbedding() if scratch.semantic else _ByHash(scratch.folder)
    scenes: dict[int, list[_Frame]] = defaultdict(list)
    for number, frame in enumerate(frames):
        closeness = {n: float(frames[n].vector @ frame.vector) for n in leaders.near(frame)}
        leader = max(closeness, key=closeness.__getitem__, default=number)
        if closeness.get(leader, 0) < sibling:
            leaders.add(leader := number, frame)
        scenes[leader].append(frame)
    leaders.close()
    return list(scenes.values())


class _ByHash:
    def __init__(self, folder: str) -> None:
        self._store = Store(os.path.join(folder, "leaders"), durable=False)
        self._bands, self.close = Bands(self._store), self._store.close

    def add(self, number: int, frame: _Frame) -> None:
        self._bands.add(frame.side.fingerprint.hashes[0], number)

    def near(self, frame: _Frame) -> list[int]:
        found = self._bands.near(frame.side.fingerprint.hashes[:1], _HASH_RADIUS)
        return sorted(found, key=found.__getitem__)[:64]


class _ByEmbedding:
    def __init__(self) -> None:
        self._graph: Any = None

    def add(self, number: int, frame: _Frame) -> None:
        from dedupd.index.semantic.vectors import new_graph

        if self._graph is None:
            self._graph = new_graph(len(frame.vector))
        self._graph.add(number, frame.vector)

    def near(self, frame: _Frame) -> list[int]:
        return (
            [] if self._graph is None else list(self._graph.search(frame.vector, 1).keys.tolist())
        )

    def close(self) -> None:
        self._graph = None


def _thin(scene: list[_Frame], near: float, keep: int) -> Iterator[PruneOutcome]:
    if len(scene) == 1:
        yield PruneOutcome(scene[0].side, DISTINCT, "nothing else is close to it")
        return
    vectors = np.array([frame.vector for frame in scene])
    reasons = _diverse_few(scene, vectors, near, keep)
    tier = SIBLING if (vectors @ vectors[0]).min() < near else NEAR
    for rare in with_something_new([frame.look for frame in scene], list(reasons)):
        reasons[rare] = "something is in it that no other kept frame shows"
    kept = list(reasons)
    for number, (frame, closeness) in enumerate(zip(scene, vectors @ vectors[kept].T, strict=True)):
        if number in reasons:
            yield PruneOutcome(frame.side, tier, reasons[number])
            continue
        keeper, best = scene[kept[closeness.argmax()]].side, min(1.0, float(closeness.max()))
        if best >= near:
            yield PruneOutcome(
                frame.side, NEAR, "a frame of a burst that keeps another", keeper, best
            )
        else:
            yield PruneOutcome(
                frame.side, SIBLING, "its scene keeps more diverse frames", keeper, best
            )


def _diverse_few(scene: list[_Frame], vectors: Floats, near: float, keep: int) -> dict[int, str]:
    """Never two of one burst. A burst is stood for by its sharpest frame."""
    reasons, closest = {0: "the sharpest"}, vectors @ vectors[0]
    while len(reasons) < keep and len(apart := np.flatnonzero(closest < near)):
        if len(reasons) == 1:
            wanted, why = max(apart, key=lambda n: scene[n].look.contrast), "the best contrast"
        else:
            wanted, why = apart[closest[apart].argmin()], "the farthest from those kept"
        burst = apart[vectors[apart] @ vectors[wanted] >= near]
        chosen = int(burst[0]) if len(burst) else int(wanted)
        reasons[chosen] = why
        closest = np.maximum(closest, vectors @ vectors[chosen])
        closest[chosen] = 2
    return reasons
