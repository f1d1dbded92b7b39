"""Embed a catalog's pictures, and find those that are close to another."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING

from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.errors import ChangedError, ModelError, UnreadableError
from dedupd.index.hashing.phash import Floats
from dedupd.index.jobs import RunAll, Task, in_worker
from dedupd.index.match import matching
from dedupd.index.match.matching import Match
from dedupd.index.records import Fingerprint
from dedupd.index.semantic.model import locate
from dedupd.index.storage.catalog import PICTURE_KEY, Catalog
from dedupd.index.work import index

if TYPE_CHECKING:
    from dedupd.index.semantic.embedder import Embedder


class Semantic:
    """One model's vectors for a catalog. Raises ModelError if the model cannot be used."""

    def __init__(self, catalog: Catalog, model: str, threshold: float | None = None) -> None:
        self._catalog, self.model = catalog, locate(model)
        from dedupd.index.semantic.vectors import Vectors

        self.vectors = Vectors(catalog.store, self.model.identity)
        self.threshold = self.model.cuts.similar if threshold is None else threshold

    @cached_property
    def embedder(self) -> "Embedder":
        """Loaded only when needed, since a picture that already has a vector needs no torch."""
        from dedupd.index.semantic.embedder import Embedder

        return Embedder(self.model)

    def square_of(self, side: Side) -> Task[bytes]:
        call = partial(index.imaging.preview.square, side, self.model.side)
        return in_worker(call, side.fingerprint.size, carries_bytes=bool(side.data))

    def _unembedded(self, after: int) -> Iterator[tuple[int, Fingerprint]]:
        for picture, fingerprint in self._catalog.all_pictures(after):
            if fingerprint.hashes and self.vectors.get(picture) is None:
                yield picture, fingerprint

    def _read(self, picture: int, fingerprint: Fingerprint) -> Task[tuple[int, bytes] | None]:
        for entry in self._catalog.files_of(picture, 4):
            try:
                return picture, (yield from self.square_of(Side(entry.path, fingerprint)))
            except (OSError, ChangedError, UnreadableError):
                continue
        return None

    def catch_up(self, run_all: RunAll, after: int = 0) -> Iterator[int]:
        """Embed the pictures with ids above `after` that lack a vector. Yields the count so far."""
        self.vectors.adopt_model()
        tasks = (self._read(*picture) for picture in self._unembedded(after))
        squares, done = (read for read in run_all(tasks) if isinstance(read, tuple)), 0
        for first in squares:
            batch = [first, *islice(squares, self.embedder.batch_size - 1)]
            vectors = self.embedder.pictures([square for _, square in batch])
            with self._catalog.store.writing():
                for (picture, _), vector in zip(batch, vectors, strict=True):
                    there = self._catalog.pictures.get(PICTURE_KEY.pack(picture))
                    if there and self.vectors.is_current():
                        self.vectors.put(picture, vector)
            done += len(batch)
            yield done
        self.vectors.update_graph()

    def vector_of(self, subject: Side) -> Task[Floats | None]:
        fingerprint = subject.fingerprint
        if not fingerprint.hashes:
            return None
        stored = self.vectors.get(self._catalog.picture_with(fingerprint.digest, fingerprint.size))
        if stored is not None:
            return stored
        vector: Floats = self.embedder.pictures([(yield from self.square_of(subject))])[0]
        return vector

    def vector_of_text(self, words: str) -> Floats:
        if not self.model.reads_text:
            raise ModelError(
                f"the model {self.model.name} cannot search by words; set semantic.model to a "
                "SigLIP or CLIP model, such as google/siglip-base-patch16-224"
            )
        return self.embedder.text(words)

    def add_similar(
        self, subject: Side, found: list[Match], limit: int, threshold: float | None = None
    ) -> Task[list[Match]]:
        """Add the model's matches to `found`. The `similar` ones are sorted by their cosine."""
        if not len(self.vectors) or (vector := (yield from self.vector_of(subject))) is None:
            return found
        threshold = self.threshold if threshold is None else threshold
        matches = {match.path: self._with_cosine(match, vector) for match in found}
        for picture, cosine in self.vectors.nearest(vector, limit + 1):
            if cosine >= threshold and (other := self._catalog.picture(picture)):
                distance = matching.relate(subject.fingerprint, picture, other).distance
                reason = "the neural network finds them alike, so one may be a crop or an edit"
                comparison = Comparison(
                    Kind.SIMILAR, reason, distance=distance, cosine=min(1, cosine)
                )
                for entry in self._catalog.files_of(picture, limit + 1):
                    if entry.path != subject.path:
                        matches.setdefault(entry.path, Match(entry, other, comparison))
        verified = [match for match in matches.values() if match.kind is not Kind.SIMILAR]
        similar = [match for match in matches.values() if match.kind is Kind.SIMILAR]
        return (verified + sorted(similar, key=lambda m: -(m.comparison.cosine or 1)))[:limit]

    def _with_cosine(self, match: Match, vector: Floats) -> Match:
        if (theirs := self.vectors.get(match.entry.picture)) is None:
            return match
        return replace(
            match, comparison=replace(match.comparison, cosine=min(1, float(theirs @ vector)))
        )
