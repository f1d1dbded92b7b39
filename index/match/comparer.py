"""Compare one picture with its candidates in turn, decoding no more than is needed."""

import json
from contextlib import suppress
from dataclasses import astuple, replace

from dedupd.index.comparison import SAME_BYTES, Candidate, Comparison, Kind, Search, Side, place_of
from dedupd.index.errors import StoreFullError, UnreadableError
from dedupd.index.jobs import Job, Task
from dedupd.index.records import Fingerprint
from dedupd.index.rules import rules_version
from dedupd.index.storage.catalog import PICTURE_KEY, Catalog

# Candidates come best first, so after this many differ the rest will too.
_MOST_REFUTED = 3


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

    def _verified(self, candidate: Candidate, other: Side) -> Task[Comparison]:
        subject, recoloured = self._subject, self._search.recoloured
        catalog = self._catalog if candidate.picture else None
        key = PICTURE_KEY.pack(candidate.picture) + subject.fingerprint.digest[:16]
        key += f"{rules_version()} {recoloured}".encode() if catalog else b""
        if catalog and (stored := catalog.store.table("verdicts").get(key)):
            kind, *fields, region, _ = json.loads(stored)
            return replace(Comparison(Kind(kind), *fields), region=region and tuple(region))
        size = subject.fingerprint.size + other.fingerprint.size
        arguments = subject, other, candidate, recoloured
        try:
            result: tuple[Comparison, tuple[bytes, bytes]] = yield Job(
                "dedupd.index.verify.compare:compare", arguments, size, subject.data is not None
            )
        except UnreadableError as error:
            return unproven(candidate, f"they could not be compared: {error}")
        if catalog:
            with suppress(StoreFullError), catalog.store.writing():
                catalog.store.table("verdicts").put(key, json.dumps(astuple(result[0])).encode())
                for side, digest in zip((subject, other), result[1], strict=True):
                    if digest != side.fingerprint.pixel_digest:
                        catalog.set_pixel_digest(side.fingerprint, digest)
        return result[0]
