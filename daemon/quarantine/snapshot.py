"""Read files now, since any of them may have changed or rotted since it was indexed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.daemon.quarantine.record import HeldFile
from dedupd.index import blob, jobs
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.imaging.files import digest_of
from dedupd.index.jobs import Task
from dedupd.index.records import Stamp

_LEAST_SHARED_BYTES = 16 << 10


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The stamp of each file that was looked at, and the digest of each that was read."""

    digests: Mapping[str, bytes] = field(default_factory=dict)
    stamps: Mapping[str, Stamp] = field(default_factory=dict)

    def __or__(self, other: "Snapshot") -> "Snapshot":
        return Snapshot({**self.digests, **other.digests}, {**self.stamps, **other.stamps})

    def is_unchanged(self) -> bool:
        return all(stamp_now(path) == stamp for path, stamp in self.stamps.items())

    def require_unchanged(self) -> None:
        for path, stamp in self.stamps.items():
            if stamp_now(path) != stamp:
                raise ChangedError(path)

    def require(self, path: str, digest: bytes) -> None:
        if self.digests[path] != digest:
            raise ChangedError(path)

    def part(self, read_at: str, keeper: str, path: str, held: str) -> HeldFile:
        """Describes the file at `read_at`, and its keeper, for the quarantine's record."""
        ours = self.digests[read_at], self.stamps[read_at].size
        theirs = self.stamps[keeper]
        return HeldFile(path, held, *ours, keeper, self.digests[keeper], theirs.size, theirs.inode)


def stamp_now(path: str) -> Stamp | None:
    with suppress(OSError):
        return blob.stamp_of(path)
    return None


def look_at(paths: Iterable[str]) -> Snapshot:
    """Their stamps alone. Raises ChangedError if one is gone."""
    stamps = {}
    for path in paths:
        if not (stamp := stamp_now(path)):
            raise ChangedError(path)
        stamps[path] = stamp
    return Snapshot({}, stamps)


def read_now(paths: Iterable[str], size: int) -> Task[Snapshot]:
    if not (paths := list(dict.fromkeys(paths))):
        return Snapshot()
    try:
        results = yield jobs.hashing(paths, size)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ChangedError(error.filename or paths[0]) from None
    digests, stamps = zip(*results, strict=True)
    return Snapshot(dict(zip(paths, digests, strict=True)), dict(zip(paths, stamps, strict=True)))


class SourceReader:
    """Reads the sources of one plan. A list that describes thousands of pictures is read once."""

    def __init__(self) -> None:
        self._lists: dict[str, Snapshot] = {}

    def read(self, paths: Iterable[str], size: int) -> Task[Snapshot]:
        found, unread = Snapshot(), []
        for path in paths:
            if (known := self._lists.get(path)) and known.stamps[path] == stamp_now(path):
                found |= known
            else:
                unread.append(path)
        read = yield from read_now(unread, size)
        for path, stamp in read.stamps.items():
            if stamp.size >= _LEAST_SHARED_BYTES and suffix_of(path) not in MEDIA_SUFFIXES:
                self._lists[path] = Snapshot({path: read.digests[path]}, {path: stamp})
        return found | read


class Digests:
    """Reads in this process, and each file only once for as long as it keeps its stamp."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[bytes, Stamp | None]] = {}

    def of(self, path: str) -> tuple[bytes, Stamp | None]:
        """Empty if it cannot be read."""
        stamp = stamp_now(path)
        if path not in self._known or self._known[path][1] != stamp:
            try:
                member = blob.recorded_digest(path)
                self._known[path] = (member, stamp) if member else digest_of(path)
            except (OSError, ChangedError, UnreadableError):
                return b"", None
        return self._known[path]
