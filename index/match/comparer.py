"""Compare one picture with its candidates in turn, decoding no more than is needed."""

import json
from contextlib import suppress
from dataclasses import astuple, replace

from dedupd.index.comparison import SAME_BYTES, Candidate, Comparison, Kind, Search, Side, place_of
from dedupd.index.errors import ChangedError, StoreFullError, UnreadableError
from dedupd.index.jobs import Job, Task
from dedupd.index.records import Fingerprint
from dedupd.index.rules import rules_version
from dedupd.index.storage.catalog import PICTURE_KEY, Catalog

# Candidates come best first, so after this many differ the rest will too.
_MOST_REFUTED = 3
_MOST_AHEAD = 6  # one job has one limit of time


def settled_without_decoding(
    subject: Fingerprint, candidate: Candidate, search: Search
) -> Comparison | None:
    other = candidate.fingerprint
    if subject.digest == other.digest:
        return SAME_BYTES
    if not (subject.comparable and other.comparable):
        return unproven(candidate, "one of them cannot be compared in full")
    if not candidate.same_shape:
        return unproven(candidate, "their shapes differ, as after a crop")
    if not candidate.may_be_copy(search.recoloured):
        found = unproven(candidate, f"brightness differs at the {place_of(candidate.gap_at)}")
        return replace(found, region=candidate.gap_at)
    if min(candidate.distance, candidate.firm_distance) > search.radius:
        return unproven(candidate, "their hashes are further apart than match.radius")
    return None


def unproven(candidate: Candidate, reason: str) -> Comparison:
    return Comparison(Kind.SIMILAR, reason, distance=candidate.distance, turn=candidate.turn)


class Comparer:
    """One subject's comparisons, each made once. With a `catalog`, verdicts are stored there."""

    def __init__(self, subject: Side, search: Search, catalog: Catalog | None = None) -> None:
        self._subject, self._search, self._catalog = subject, search, catalog
        self.known: dict[bytes, Comparison] = {}  # by the other's digest
        self._refuted = 0

    def against(self, candidate: Candidate, path: str) -> Task[Comparison]:
        """Raises ChangedError or OSError if either file is not what its fingerprint says."""
        digest = candidate.fingerprint.digest
        found = self.known.get(digest) or settled_without_decoding(
            self._subject.fingerprint, candidate, self._search
        )
        if not found and self._refuted >= _MOST_REFUTED:
            found = unproven(candidate, "not verified, since closer matches differ")
        elif not found:
            found = yield from self._verified(candidate, Side(path, candidate.fingerprint))
            if found.kind is Kind.SIMILAR:
                self._refuted += 1
        self.known[digest] = found
        return found

    def would_decode(self, candidate: Candidate) -> bool:
        """Whether `against` would, and would then store its verdict."""
        settled = settled_without_decoding(self._subject.fingerprint, candidate, self._search)
        return bool(self._key(candidate)) and not (settled or self._stored(candidate))

    def _verified(self, candidate: Candidate, other: Side) -> Task[Comparison]:
        if stored := self._stored(candidate):
            return stored
        try:
            [found] = yield from _compare(other, [(self, candidate)])
        except UnreadableError as error:
            return unproven(candidate, f"they could not be compared: {error}")
        return found

    def _key(self, candidate: Candidate) -> bytes:
        """Empty where the verdict cannot be stored."""
        if not (self._catalog and candidate.picture):
            return b""
        key = PICTURE_KEY.pack(candidate.picture) + self._subject.fingerprint.digest[:16]
        return key + f"{rules_version()} {self._search.recoloured}".encode()

    def _stored(self, candidate: Candidate) -> Comparison | None:
        catalog, key = self._catalog, self._key(candidate)
        if not (catalog and key and (stored := catalog.store.table("verdicts").get(key))):
            return None
        kind, *fields = json.loads(stored)
        found = Comparison(Kind(kind), *fields)
        return replace(found, region=found.region and (*found.region,))

    def _store(self, candidate: Candidate, found: Comparison, digests: tuple[bytes, bytes]) -> None:
        if (catalog := self._catalog) and (key := self._key(candidate)):
            both = self._subject.fingerprint, candidate.fingerprint
            with suppress(StoreFullError), catalog.store.writing():
                catalog.store.table("verdicts").put(key, json.dumps(astuple(found)).encode())
                for fingerprint, digest in zip(both, digests, strict=True):
                    if digest != fingerprint.pixel_digest:
                        catalog.set_pixel_digest(fingerprint, digest)


def compare_ahead(original: Side, copies: list[tuple[Comparer, Candidate]]) -> Task[None]:
    """Store the verdicts on several copies from one decode of their original.

    Whatever goes wrong is met again, and blamed on the right pair, when each is asked for.
    """
    wanted = [
        (comparer, candidate) for comparer, candidate in copies if comparer.would_decode(candidate)
    ]
    if len(wanted) > 1:
        with suppress(UnreadableError, ChangedError, OSError):
            yield from _compare(original, wanted[:_MOST_AHEAD])


def _compare(other: Side, pairs: list[tuple[Comparer, Candidate]]) -> Task[list[Comparison]]:
    subjects = [(comparer._subject, candidate) for comparer, candidate in pairs]
    size = other.fingerprint.size + sum(side.fingerprint.size for side, _ in subjects)
    carries_bytes = any(side.data is not None for side, _ in subjects)
    arguments = subjects, other, pairs[0][0]._search.recoloured
    results = yield Job("dedupd.index.verify.compare:compare_each", arguments, size, carries_bytes)
    for (comparer, candidate), (found, digests) in zip(pairs, results, strict=True):
        comparer._store(candidate, found, digests)
    return [found for found, _ in results]
