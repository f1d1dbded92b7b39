"""From a picture to its verified matches in the catalog."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

from dedupd.index import jobs, system
from dedupd.index.comparison import Candidate, Comparison, Kind, Search, Side, VideoSearch
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import RAW_SUFFIXES, VIDEO_SUFFIXES, Format, suffix_of
from dedupd.index.jobs import Task
from dedupd.index.match import exact, reading, versions, videos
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

    found = ranking.candidates(catalog, subject, radius, limit)
    return found + videos.candidates(catalog, subject)[:limit]


def relate(subject: Fingerprint, picture: int, other: Fingerprint) -> Candidate:
    if subject.clip and other.clip:
        return videos.relate(subject, picture, other)
    from dedupd.index.match import ranking

    return ranking.relate(subject, picture, other)


def side_of_file(catalog: Catalog, path: str) -> Task[Side]:
    """A file's fingerprint: the stored one if it is indexed and unchanged."""
    path = os.path.realpath(path)
    stamp, entry = Stamp.of(system.stat(path)), catalog.entry(path)
    stored = catalog.picture(entry.picture) if entry and entry.stamp == stamp else None
    if stored and (stored.hashes or (stored.clip and stored.is_hashed)):
        return Side(path, stored)
    return (yield from _usable(catalog, path, None, (yield jobs.reading(path, stamp.size))))


def side_of_bytes(catalog: Catalog, data: bytes, name: str = "") -> Task[Side]:
    return (yield from _usable(catalog, "", data, (yield jobs.reading_bytes(data, name))))


def _usable(catalog: Catalog, path: str, data: bytes | None, read: Reading) -> Task[Side]:
    """What does not decode is an error, unless it can match by its digest."""
    read = yield from reading.with_complete_fingerprint(read, path, data)
    fingerprint = read.fingerprint
    assert fingerprint
    known = catalog.picture_with(fingerprint.digest, fingerprint.size)
    if fingerprint.format is Format.UNKNOWN or (
        Trait.UNREADABLE in fingerprint.traits and not known
    ):
        raise UnreadableError(read.problem)
    side = Side(path, fingerprint, data)
    yield from exact.hash_rivals(catalog, side)
    return side


def holds_all_of(keeper: str, path: str) -> Task[bool]:
    """Whether a RAW file or a clip has the other's coded data, and every tag and track of it."""
    if suffix_of(path) not in RAW_SUFFIXES | VIDEO_SUFFIXES:
        return False
    with suppress(ChangedError, UnreadableError, OSError):
        ours = (yield from reading.read_afresh(path, system.lstat(path).st_size)).fingerprint
        theirs = (yield from reading.read_afresh(keeper, system.lstat(keeper).st_size)).fingerprint
        if ours and theirs:
            comparer = Comparer(Side(path, ours), Search())
            found = yield from comparer.against(relate(ours, 0, theirs), keeper)
            return found.kind in (Kind.EXACT, Kind.PIXEL) and not found.surplus
    return False


def matches(
    catalog: Catalog, subject: Side, search: Search, limit: int, with_versions: bool = False
) -> Task[list[Match]]:
    """Best first, and never the subject's own file."""
    found: list[Match] = []
    ours, search = subject.fingerprint, replace(search, videos=VideoSearch.PARTS)
    comparer, radius = Comparer(subject, search), max(search.radius, search.similar_radius)
    near = candidates(catalog, ours, radius, max(limit, 16))
    far = [each for each in videos.possible_parts(catalog, ours) if each not in near]
    linked = versions.linked(catalog, ours, [subject.path]) if with_versions else {}
    far += [relate(ours, p, linked[p]) for p in sorted(linked.keys() - {c.picture for c in near})]
    for candidate in (*near, *far):
        files = [
            e for e in catalog.files_of(candidate.picture, limit + 1) if e.path != subject.path
        ]
        comparison = unproven(candidate, "not verified, since the file is offline or has changed")
        for entry in files:
            with suppress(ChangedError, OSError):
                yield from comparer.against(candidate, entry.path)
                comparison = comparer.known[candidate.fingerprint.digest]
                break
        is_near = candidate.distance <= search.similar_radius or candidate.picture in linked
        if ours.clip:
            is_near = candidate in near or bool(comparison.covers)
        for entry in files if comparison.kind is not Kind.SIMILAR or is_near else ():
            named = versions.with_link(comparison, subject, Side(entry.path, candidate.fingerprint))
            found.append(Match(entry, candidate.fingerprint, named))
    return sorted(found, key=lambda match: list(Kind).index(match.kind))[:limit]
