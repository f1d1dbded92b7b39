"""Read the files of a drive, and none of them more often than is needed."""

import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from dedupd.daemon.engine.context import Context
from dedupd.daemon.planners.drives.withheld import standing_apart
from dedupd.daemon.policy.files import File, Label, Place
from dedupd.daemon.system.paths import is_within_any
from dedupd.index import blob, jobs
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Job, RunAll, Task
from dedupd.index.match import exact, reading
from dedupd.index.records import Entry, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.store import Store

# No real folder, so that no rule about the library's folders applies to a file on the drive.
_ON_THE_DRIVE = Place("the drive", is_source=True)


@dataclass(frozen=True, slots=True)
class ReadResult:
    """What one read of a file gave."""

    fingerprint: Fingerprint
    stamp: Stamp
    problem: str = ""  # why it does not decode


@dataclass(slots=True)
class SourceCache:
    """An import keeps all that it reads, since its verdict goes through the drive again."""

    context: Context
    keeps_all: bool
    labels_of: Callable[[str], tuple[Label, ...]]
    is_excluded: Callable[[str], bool]
    _reads: dict[str, ReadResult] = field(default_factory=dict)
    _digests: dict[str, tuple[bytes, Stamp]] = field(default_factory=dict)

    def read(self, path: str, keep: bool = False) -> Task[ReadResult]:
        catalog, stamp = self.context.catalog, blob.stamp_of(path)
        key = blob.true_path(path)
        if (earlier := self._reads.get(key)) and earlier.stamp == stamp:
            return earlier
        found = yield from reading.read_unless_known(catalog, path, stamp.size)
        indexed = catalog.picture_with(found.digest, stamp.size)
        if (
            not (fingerprint := found.fingerprint or catalog.picture(indexed))
            or found.stamp != stamp
        ):
            raise ChangedError(path)
        yield from exact.hash_rivals(catalog, Side(path, fingerprint), self.context.search.videos)
        read = ReadResult(fingerprint, stamp, found.problem)
        if keep or self.keeps_all:
            self._reads[key] = read
            self.note_digest(path, found.digest, stamp)
        return read

    def file(self, path: str, read: ReadResult) -> File:
        """Without all that only says whether a file may move, since this one never does."""
        file = self.context.facts.of(path, read.fingerprint, place=_ON_THE_DRIVE)
        if file.stamp != read.stamp:
            raise ChangedError(path)
        apart = standing_apart(path, self.context.facts.family_of) if file.companions else set()
        # With no `picture`, a companion and its twin are read, whatever the index knows of them.
        companions = tuple(
            replace(each, picture=0, is_link=False, is_kept=False, is_excluded=False)
            for each in file.companions
            if _is_a_file(each.path)
            and not (
                each.is_doubtful
                or each.is_litter
                or self.is_excluded(each.path)
                or each.path in apart
            )
        )
        return File(
            path,
            file.fingerprint,
            file.stamp,
            _place_with(
                ()
                if is_within_any(path, self.context.facts.places.inboxes)
                else self.labels_of(path)
            ),
            file.device,
            owner=file.owner,
            tags=file.tags,
            marks=Mark(0),
            companions=companions,
            sidecar=file.sidecar if any(c.path == file.sidecar for c in companions) else "",
            listed=file.listed,
        )

    def note_digest(self, path: str, digest: bytes, stamp: Stamp) -> None:
        self._digests[path] = digest, stamp

    def running_on(self, run_all: RunAll) -> RunAll:
        """Like `run_all`, but a file that this command has hashed is not hashed again."""

        def run(tasks: Iterable[Task[Any]]) -> Iterator[Any]:
            return run_all(jobs.through(task, self._run) for task in tasks)

        return run if self.keeps_all else run_all

    def _run(self, job: Job) -> Task[Any]:
        if not (paths := jobs.hashed_by(job)):
            return (yield job)
        if unread := [path for path in paths if not self._is_known(path)]:
            self._digests.update(zip(unread, (yield jobs.hashing(unread, job.size)), strict=True))
        return [self._digests[path] for path in paths]

    def _is_known(self, path: str) -> bool:
        with suppress(OSError, KeyError):
            return self._digests[path][1] == blob.stamp_of(path)
        return False


@lru_cache(maxsize=64)
def _place_with(labels: tuple[Label, ...]) -> Place:
    return replace(_ON_THE_DRIVE, folder_labels=labels)


def _is_a_file(path: str) -> bool:
    return stat.S_ISREG(blob.lstat(path).st_mode)


class Repeats:
    """An index of the drive's own pictures, in which to find those that it has more than once."""

    def __init__(self, context: Context) -> None:
        self._context, self._catalog = context, context.catalog
        self.sides: dict[bytes, Side] = {}  # the first file with each digest

    def add(self, side: Side) -> None:
        if self.sides.setdefault(side.fingerprint.digest, side) is side:
            picture = self._catalog.add_picture(side.fingerprint)
            self._catalog.put(Entry(side.path, blob.stamp_of(side.path), picture, 0))

    def near(self, fingerprint: Fingerprint) -> list[Side]:
        digests = (each.fingerprint.digest for each in self._context.near(fingerprint, False))
        return [self.sides[each] for each in digests if each != fingerprint.digest]


@contextmanager
def repeats_for(context: Context) -> Iterator[Repeats]:
    with tempfile.TemporaryDirectory() as folder, closing(Store(folder, durable=False)) as store:
        yield Repeats(replace(context, catalog=Catalog(store)))
