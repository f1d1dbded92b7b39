"""Store each picture's vector, and search the vectors through a USearch graph.

The graph is a cache beside the store. Vectors that are not in it yet are compared one by one,
and so are all vectors if the graph is missing.
"""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from usearch.index import Index

from dedupd.index.hashing.phash import Floats
from dedupd.index.storage.catalog import PICTURE_KEY
from dedupd.index.storage.store import Store

_MODEL, _GRAPH = b"model", b"graph"
_WORTH_A_GRAPH = 2000  # vectors; fewer are compared one by one
_CHUNK = 4096  # vectors in memory at once
# The shape of the graph. benchmarks/README.md gives the recall and the speed with these values.
_LINKS = 24  # for each node
_WIDTH_ADDING = 128  # candidates that are looked at for a new node
_WIDTH_SEARCHING = 512  # candidates that are looked at in a search


def new_graph(dimensions: int) -> Any:
    return Index(
        ndim=dimensions,
        metric="ip",
        dtype="f16",
        connectivity=_LINKS,
        expansion_add=_WIDTH_ADDING,
        expansion_search=_WIDTH_SEARCHING,
    )


def _chunks(items: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[list[int], Floats]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, _CHUNK)):
        rows = np.frombuffer(b"".join(value for _, value in chunk), "<f2").reshape(len(chunk), -1)
        yield [PICTURE_KEY.unpack(key)[0] for key, _ in chunk], rows.astype(np.float32)


class Vectors:
    """The vectors of the model with this identity. Those of another count as absent."""

    def __init__(self, store: Store, identity: str) -> None:
        self._store, self._identity = store, identity.encode()
        self._meta, self._vectors = store.table("meta"), store.table("vectors")
        self._ungraphed = store.table("ungraphed")

    def __len__(self) -> int:
        return len(self._vectors) if self.is_current() else 0

    def is_current(self) -> bool:
        return self._meta.get(_MODEL) == self._identity

    def adopt_model(self) -> None:
        """Drop another model's vectors."""
        with self._store.writing():
            if not self.is_current():
                self._vectors.clear()
                self._ungraphed.clear()
                self._meta.delete(_GRAPH)
                self._meta.put(_MODEL, self._identity)

    def get(self, picture: int) -> Floats | None:
        packed = self._vectors.get(PICTURE_KEY.pack(picture)) if self.is_current() else None
        return np.frombuffer(packed, "<f2").astype(np.float32) if packed else None

    def put(self, picture: int, vector: Floats) -> None:
        key = PICTURE_KEY.pack(picture)
        with self._store.writing():
            self._vectors.put(key, vector.astype("<f2").tobytes())
            self._ungraphed.put(key)

    def nearest(self, vector: Floats, count: int) -> list[tuple[int, float]]:
        """Pictures and their cosines, closest first."""
        with self._store.reading():
            if not self.is_current():
                return []
            graph = self._graph(view=True)
            if graph is None:
                items: Iterable[tuple[bytes, bytes]] = self._vectors.items()
            else:
                graph.expansion_search = _WIDTH_SEARCHING
                # Ask for more, since the graph may still have pictures that have left the store.
                near = graph.search(vector, min(len(graph), 2 * count + 32)).keys.tolist()
                keys = {*map(PICTURE_KEY.pack, near), *(key for key, _ in self._ungraphed.items())}
                items = self._vectors.get_many(sorted(keys))
            best: list[tuple[int, float]] = []
            for pictures, rows in _chunks(items):
                cosines = rows @ vector
                best += [
                    (pictures[row], float(cosines[row])) for row in np.argsort(-cosines)[:count]
                ]
        return sorted(best, key=lambda found: -found[1])[:count]

    def _graph(self, view: bool) -> Any:
        """Open the graph. The store has its name and size, so a stale or partial one is ignored."""
        if described := self._meta.get(_GRAPH):
            name, size = described.decode().split()
            path = os.path.join(self._store.folder, name)
            with suppress(OSError, RuntimeError, ValueError):
                if os.path.getsize(path) == int(size):
                    return Index.restore(path, view=view)
        return None

    def update_graph(self) -> None:
        """Only one process may call this at a time."""
        viewed = self._graph(view=True)
        stale = viewed is None or len(viewed) > 1.2 * len(self._vectors)
        if len(self._vectors if stale else self._ungraphed) < _WORTH_A_GRAPH:
            if stale and viewed is not None:
                self._meta.delete(_GRAPH)
            return
        keys = [key for key, _ in self._ungraphed.items()]
        graph = None if stale else self._graph(view=False)
        fresh = ((key, packed) for key in keys if (packed := self._vectors.get(key)))
        for pictures, rows in _chunks(self._vectors.items() if graph is None else fresh):
            graph = new_graph(rows.shape[1]) if graph is None else graph
            graph.add(np.array(pictures, np.uint64), rows)
        name = f"graph-{os.urandom(4).hex()}.usearch"
        path = os.path.join(self._store.folder, name)
        try:
            self._save(graph, path)
            with self._store.writing():
                self._meta.put(_GRAPH, f"{name} {os.path.getsize(path)}".encode())
                for key in keys:
                    self._ungraphed.delete(key)
        finally:
            current = (self._meta.get(_GRAPH) or b"-").decode().split()[0]
            for old in set(glob.glob("graph-*.usearch", root_dir=self._store.folder)) - {current}:
                os.unlink(os.path.join(self._store.folder, old))

    @staticmethod
    def _save(graph: Any, path: str) -> None:
        try:
            graph.save(path)
        except RuntimeError as error:
            raise OSError(f"cannot write {path}: {error}") from None
        with open(path, "r+b") as file:
            os.fsync(file.fileno())
