"""Compare one picture with its candidates in turn, decoding no more than is needed."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial

from dedupd.index.comparison import (
    NOT_COMPARABLE,
    SAME_BYTES,
    Candidate,
    Comparison,
    Kind,
    Search,
    Side,
    place_of,
)
from dedupd.index.errors import ChangedError, StoreFullError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match import versions, videos
from dedupd.index.match.related import damage_between
from dedupd.index.records import NOT_WHOLE, Fingerprint
from dedupd.index.rules import rules_version
from dedupd.index.storage.catalog import PICTURE_KEY, Catalog
from dedupd.index.work import index

# Candidates come best first, so after this many differ the rest will too.
_MOST_REFUTED = 3
_MOST_AHEAD = 6  # one job has one limit of time
_GAP_OF_ONE_RAW = 1.0  # grey levels; tagging a RAW file leaves its preview as it was


@dataclass(frozen=True, slots=True)
class VerdictCache:
    """The stored comparisons of one subject. Without a catalog, none is stored or found."""

    catalog: Catalog | None
    subject: Fingerprint
    recoloured: bool

    def can_store(self, candidate: Candidate) -> bool:
        return bool(self.catalog and candidate.picture)

    def get(self, candidate: Candidate) -> Comparison | None:
        if not (self.catalog and candidate.picture):
            return None
        if not (stored := self.catalog.store.table("verdicts").get(self._key(candidate))):
            return None
        kind, *fields = json.loads(stored)
        found = Comparison(Kind(kind), *fields)
        region, covers = found.region and (*found.region,), found.covers and (*found.covers,)
        return replace(found, region=region, covers=covers)

    def put(self, candidate: Candidate, found: Comparison, digests: tuple[bytes, bytes]) -> None:
        """`digests` are the pixel digests of the subject and of the candidate."""
        if not (self.catalog and candidate.picture):
            return
        store, both = self.catalog.store, (self.subject, candidate.fingerprint)
        with suppress(StoreFullError), store.writing():
            store.table("verdicts").put(self._key(candidate), json.dumps(astuple(found)).encode())
            for fingerprint, digest in zip(both, digests, strict=True):
                if digest != fingerprint.pixel_digest:
                    self.catalog.set_pixel_digest(fingerprint, digest)

    def _key(self, candidate: Candidate) -> bytes:
        pair = PICTURE_KEY.pack(candidate.picture) + self.subject.digest[:16]
        return pair + f"{rules_version()} {self.recoloured}".encode()


def decided_without_decoding(
    subject: Fingerprint, candidate: Candidate, search: Search
) -> Comparison | None:
    other = candidate.fingerprint
    if subject.digest == other.digest:
        return SAME_BYTES
    if subject.clip and other.clip:
        if videos.reach(subject, other) <= search.videos:
            return None
        return unproven(candidate, "they look alike, but are not the same coded video")
    if subject.format is other.format is Format.RAW and subject.hashes and other.hashes:
        if subject.pixels == other.pixels and candidate.gap <= _GAP_OF_ONE_RAW:
            return None
        return unproven(candidate, "they are RAW files with different previews")
    if not (subject.comparable and other.comparable):
        if _may_have_same_code(subject, candidate):
            return None
        return unproven(candidate, NOT_COMPARABLE)
    if not candidate.same_shape:
        return unproven(candidate, "their shapes differ, as after a crop")
    if not candidate.may_be_copy(search.recoloured):
        found = unproven(candidate, f"brightness differs at the {place_of(candidate.gap_at)}")
        return replace(found, region=candidate.gap_at)
    if min(candidate.distance, candidate.firm_distance) > search.radius:
        return unproven(candidate, "their hashes are further apart than match.radius")
    return None


def _may_have_same_code(subject: Fingerprint, candidate: Candidate) -> bool:
    other = candidate.fingerprint
    are_whole = subject.hashes and other.hashes and not (subject.traits | other.traits) & NOT_WHOLE
    are_alike = subject.format is other.format and subject.pixels == other.pixels
    return bool(are_whole) and are_alike and subject.sketch == other.sketch


def unproven(candidate: Candidate, reason: str) -> Comparison:
    return Comparison(Kind.SIMILAR, reason, distance=candidate.distance, turn=candidate.turn)


class Comparer:
    """One subject's comparisons, each made once. With a `catalog`, verdicts are stored there."""

    def __init__(self, subject: Side, search: Search, catalog: Catalog | None = None) -> None:
        self.subject, self._search = subject, search
        self.verdicts = VerdictCache(catalog, subject.fingerprint, search.recoloured)
        self.known: dict[bytes, Comparison] = {}  # by the other's digest
        self._refuted = 0

    def against(
        self, candidate: Candidate, path: str, keeps_its_name: bool = True
    ) -> Task[Comparison]:
        """Raises ChangedError or OSError if either file is not what its fingerprint says."""
        digest = candidate.fingerprint.digest
        found, other = self.known.get(digest), Side(path, candidate.fingerprint)
        # This verdict is never stored, since it depends on what is known of each file's damage.
        if not found and (
            verdict := (yield from damage_between(self.subject, other, self.verdicts.catalog))
        ):
            found = verdict.as_comparison()
        found = found or decided_without_decoding(self.subject.fingerprint, candidate, self._search)
        if not found and self._refuted >= _MOST_REFUTED:
            found = unproven(candidate, "not verified, since closer matches differ")
        elif not found:
            found = yield from self._verified(candidate, other)
            if found.kind is Kind.SIMILAR and not found.likely:
                self._refuted += 1
        self.known[digest] = found
        return versions.with_link(found, self.subject, other, keeps_its_name)

    def would_decode(self, candidate: Candidate) -> bool:
        """Whether `against` would, and would then store its verdict."""
        decided = decided_without_decoding(self.subject.fingerprint, candidate, self._search)
        return self.verdicts.can_store(candidate) and not (decided or self.verdicts.get(candidate))

    def _verified(self, candidate: Candidate, other: Side) -> Task[Comparison]:
        if stored := self.verdicts.get(candidate):
            return stored
        try:
            [found] = yield from _compare(other, [(self, candidate)])
        except UnreadableError as error:
            return unproven(candidate, f"they could not be compared: {error}")
        return found


def compare_ahead(original: Side, copies: list[tuple[Comparer, Candidate]]) -> Task[None]:
    """Store the verdicts on several copies from one decode of their original.

    Whatever goes wrong is met again, and blamed on the right pair, when each is asked for.
    """
    wanted = [
        (comparer, candidate) for comparer, candidate in copies if comparer.would_decode(candidate)
    ]
    if len(wanted) > 1 and not original.fingerprint.clip:  # no decoded video is kept
        with suppress(UnreadableError, ChangedError, OSError):
            yield from _compare(original, wanted[:_MOST_AHEAD])


def _compare(other: Side, pairs: list[tuple[Comparer, Candidate]]) -> Task[list[Comparison]]:
    subjects = [(comparer.subject, candidate) for comparer, candidate in pairs]
    sides = [other, *(side for side, _ in subjects)]
    results = yield from in_worker(
        partial(index.media.kinds.compare_each, subjects, other, pairs[0][0].verdicts.recoloured),
        size=sum(side.fingerprint.size for side in sides),
        carries_bytes=any(side.data is not None for side in sides),
        extra_seconds=sum(videos.seconds_to_decode(side.fingerprint) for side in sides),
    )
    for (comparer, candidate), (found, digests) in zip(pairs, results, strict=True):
        comparer.verdicts.put(candidate, found, digests)
    return [found for found, _ in results]
