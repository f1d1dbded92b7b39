"""From a picture to its verified matches in the catalog."""

import os
from contextlib import suppress
from dataclasses import dataclass

from dedupd.index import jobs
from dedupd.index.comparison import Candidate, Comparison, Kind, Search, Side
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.match import exact
from dedupd.index.match.comparer import Comparer, unproven
from dedupd.index.records import Entry, Fingerprint, Reading, Stamp, Trait
from dedupd.index.storage.catalog import Catalog


@dataclass(frozen=True, slots=True)
class Match:
    """An indexed file, and how a picture stands to it."""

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
    is_hashed_video = (
        stored and stored.format is Format.VIDEO and Trait.SAMPLED not in stored.traits
    )
    if stored and (stored.hashes or is_hashed_video):
        return Side(path, stored)
    side = Side(path, _usable(catalog, (yield jobs.reading(path, stamp.size))))
    yield from exact.settle(catalog, side)
    return side


def side_of_bytes(catalog: Catalog, data: bytes, name: str = "") -> Task[Side]:
    side = Side("", _usable(catalog, (yield jobs.reading_bytes(data, name))), data)
    yield from exact.settle(catalog, side)
    return side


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


def matches(catalog: Catalog, subject: Side, search: Search, limit: int) -> Task[list[Match]]:
    """Best first, and never the subject's own file."""
    found: list[Match] = []
    comparer, radius = Comparer(subject, search), max(search.radius, search.similar_radius)
    for candidate in candidates(catalog, subject.fingerprint, radius, max(limit, 16)):
        files = [
            e for e in catalog.files_of(candidate.picture, limit + 1) if e.path != subject.path
        ]
        comparison = unproven(candidate, "not verified, since the file is offline or has changed")
        for entry in files:
            with suppress(ChangedError, OSError):
                comparison = yield from comparer.against(candidate, entry.path)
                break
        if comparison.kind is not Kind.SIMILAR or candidate.distance <= search.similar_radius:
            found += [Match(entry, candidate.fingerprint, comparison) for entry in files]
    return sorted(found, key=lambda match: list(Kind).index(match.kind))[:limit]
