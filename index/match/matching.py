"""From a picture to its verified matches in the catalog."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

from dedupd.index import jobs
from dedupd.index.comparison import SAME_BYTES, Candidate, Comparison, Kind, Search, Side, place_of
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Job, Task
from dedupd.index.records import Entry, Fingerprint, Reading, Stamp, Trait
from dedupd.index.storage.catalog import Catalog

# Candidates come best first, so after this many differ the rest will too.
MOST_REFUTED = 3
NOT_COMPARED = "they could not be compared"
Remember = Callable[[Fingerprint, bytes], None]


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    fingerprint: Fingerprint
    comparison: Comparison

    @property
    def path(self) -> str:
        return self.entry.path

    @property
    def kind(self) -> Kind:
        return self.comparison.kind

    def as_json(self) -> dict[str, object]:
        size = {"width": self.fingerprint.width, "height": self.fingerprint.height}
        return {
            "path": self.path,
            **self.comparison.as_json(),
            **size,
            "format": self.fingerprint.format.name,
            "bytes": self.entry.stamp.size,
        }

    @property
    def adds_nothing(self) -> bool:
        """Whether the subject could be dropped in favour of this match."""
        return self.kind is not Kind.SIMILAR and not self.comparison.surplus


def candidates(catalog: Catalog, subject: Fingerprint, radius: int, limit: int) -> list[Candidate]:
    from dedupd.index.match import ranking  # NumPy, which an idle daemon does without

    return ranking.candidates(catalog, subject, radius, limit)


def relate(subject: Fingerprint, picture: int, other: Fingerprint) -> Candidate:
    from dedupd.index.match import ranking

    return ranking.relate(subject, picture, other)


def side_of_file(catalog: Catalog, path: str) -> Task[Side]:
    """A file's fingerprint: the stored one if it is indexed and unchanged."""
    path = os.path.realpath(path)
    stamp, entry = Stamp.of(os.stat(path)), catalog.entry(path)
    stored = catalog.picture(entry.picture) if entry and entry.stamp == stamp else None
    if stored and stored.hashes:
        return Side(path, stored)
    return Side(path, _usable(catalog, (yield jobs.reading(path, stamp.size))))


def side_of_bytes(catalog: Catalog, data: bytes, name: str = "") -> Task[Side]:
    return Side("", _usable(catalog, (yield jobs.reading_bytes(data, name))), data)


def _usable(catalog: Catalog, reading: Reading) -> Fingerprint:
    """What does not decode is an error, unless it can match by its digest."""
    fingerprint = reading.fingerprint
    assert fingerprint
    known = catalog.picture_with(fingerprint.digest, fingerprint.size)
    if fingerprint.format is Format.UNKNOWN or (
        Trait.UNREADABLE in fingerprint.traits and not known
    ):
        raise UnreadableError(reading.problem)
    return fingerprint


def settled_without_decoding(
    subject: Fingerprint, candidate: Candidate, search: Search
) -> Comparison | None:
    other = candidate.fingerprint
    if subject.digest == other.digest:
        return SAME_BYTES
    if not (subject.comparable and other.comparable):
        return _similar(candidate, "one of them cannot be compared in full")
    if not candidate.same_shape:
        return _similar(candidate, "their shapes differ, as after a crop")
    if not candidate.may_be_copy(search.recoloured):
        return replace(
            _similar(candidate, f"brightness differs at the {place_of(candidate.gap_at)}"),
            region=candidate.gap_at,
        )
    if min(candidate.distance, candidate.firm_distance) > search.radius:
        return _similar(candidate, "their hashes are further apart than match.radius")
    return None


def _similar(candidate: Candidate, reason: str) -> Comparison:
    return Comparison(Kind.SIMILAR, reason, distance=candidate.distance, turn=candidate.turn)


def compared(
    subject: Side, path: str, candidate: Candidate, search: Search, remember: Remember | None = None
) -> Task[Comparison]:
    """Raises ChangedError or OSError if either file is not what its fingerprint says."""
    if quick := settled_without_decoding(subject.fingerprint, candidate, search):
        return quick
    other = Side(path, candidate.fingerprint)
    size = subject.fingerprint.size + other.fingerprint.size
    try:
        result: tuple[Comparison, tuple[bytes, bytes]] = yield Job(
            "dedupd.index.verify.compare:compare",
            (subject, other, candidate, search.recoloured),
            size,
            subject.data is not None,
        )
    except UnreadableError as error:
        return _similar(candidate, f"{NOT_COMPARED}: {error}")
    comparison, digests = result
    for side, digest in zip((subject, other), digests, strict=True):
        if remember and digest != side.fingerprint.pixel_digest:
            remember(side.fingerprint, digest)
    return comparison


def matches(catalog: Catalog, subject: Side, search: Search, limit: int) -> Task[list[Match]]:
    """Best first, and never the subject's own file."""
    found: list[Match] = []
    refuted = 0
    radius = max(search.radius, search.similar_radius)
    for candidate in candidates(catalog, subject.fingerprint, radius, max(limit, 16)):
        files = [
            e for e in catalog.files_of(candidate.picture, limit + 1) if e.path != subject.path
        ]
        comparison = settled_without_decoding(subject.fingerprint, candidate, search)
        if files and not comparison:
            comparison = _similar(candidate, "not verified, since closer matches differ")
            if refuted < MOST_REFUTED:
                comparison = yield from _compared_with_any(subject, files, candidate, search)
                refuted += comparison.kind is Kind.SIMILAR
        if comparison and (
            comparison.kind is not Kind.SIMILAR or candidate.distance <= search.similar_radius
        ):
            found += [Match(entry, candidate.fingerprint, comparison) for entry in files]
    return sorted(found, key=lambda match: list(Kind).index(match.kind))[:limit]


def _compared_with_any(
    subject: Side, files: list[Entry], candidate: Candidate, search: Search
) -> Task[Comparison]:
    for entry in files:
        try:
            return (yield from compared(subject, entry.path, candidate, search))
        except (ChangedError, OSError):
            continue
    return _similar(candidate, "not verified, since the file is offline or has changed")
