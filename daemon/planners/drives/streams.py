"""Learn all that is needed of a compressed tar archive's members as they go by.

Such an archive can only be read from its start, and a Takeout has 50 GB in each. So one pass
fingerprints each picture, reads its metadata, and compares it with all that it may be a copy of.
An import makes one more pass, to copy.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.planners.drives.source_cache import Repeats, SourceCache
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.roots.companions import is_sidecar
from dedupd.daemon.sources.member import Member
from dedupd.daemon.system import text
from dedupd.index import jobs
from dedupd.index.comparison import Candidate, Comparison, Side
from dedupd.index.errors import ChangedError, InternalError, StoreError, UnreadableError
from dedupd.index.formats import suffix_of
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match import matching
from dedupd.index.metadata.model.note_limits import limit_for

_OF_ONE_FILE = ChangedError, InternalError, UnreadableError, OSError


@dataclass(frozen=True, slots=True)
class Streams:
    """`repeats` is None for `missing`, which compares the drive only with the library."""

    cache: SourceCache
    repeats: Repeats | None
    is_media: Callable[[str], bool]
    run_all: RunAll
    progress: Progress

    def after(self, files: list[str]) -> Callable[[Iterator[Member]], None]:
        """Index the drive's other `files` first, as a member is compared only as it passes."""
        if repeats := self.repeats:
            media = list(filter(self.is_media, files))
            for done, found in enumerate(self.run_all(map(self.cache.read, media)), 1):
                self.progress("reading", done, len(media))
                if not isinstance(found, Exception):
                    repeats.add(Side(media[done - 1], found.fingerprint))
        return self._read

    def _read(self, members: Iterator[Member]) -> None:
        for result in self.run_all(self._look_at(each) for each in members if not each.problem):
            if isinstance(result, Exception):
                raise result

    def _look_at(self, member: Member) -> Task[None]:
        """A task runs up to its first job at once, and so before the stream moves on."""
        name, size = os.path.basename(member.path), member.header.size
        is_note = is_sidecar(name) or suffix_of(name) in (".csv", ".ini") or name.startswith("._")
        doing, packed = f"reading {os.path.basename(member.archive)}", member.source.status.st_size
        self.progress(doing, min(member.header.position, packed - 1) >> 20, (packed >> 20) + 1)
        with member.spool.using(member.path):
            try:
                if not member.take_from_stream(is_note and not limit_for(name).problem(size)):
                    return
                read = yield from self.cache.read(member.path, keep=True)
            except StoreError:
                raise
            except _OF_ONE_FILE as error:
                member.problem = text.cause(error)
                return
            side = Side(member.path, read.fingerprint)
            with suppress(*_OF_ONE_FILE):
                member.keep_metadata(metadata := (yield jobs.describing(side)))
                self.cache.context.facts.families.member_headers[member.path] = metadata.header
            yield from self._compare(side)

    def _compare(self, side: Side) -> Task[None]:
        context, seen = self.cache.context, set[bytes]()
        lookup = Lookup(context, context.rules(Occasion.CONTENT))
        for candidate, entry in lookup.pairs(side.fingerprint, side.path):
            if candidate.fingerprint.digest not in seen and context.roots.is_online(entry.path):
                other = Side(entry.path, candidate.fingerprint)
                if found := (yield from self._remember(side, other, candidate)):
                    seen.add(candidate.fingerprint.digest)
                    if self.repeats and found.surplus:  # it may take that file's place
                        yield from self._remember(other, side)
        if self.repeats and side.fingerprint.digest not in self.repeats.sides:
            others = self.repeats.near(side.fingerprint)
            self.repeats.add(side)
            for other in others:
                yield from self._remember(side, other)
                yield from self._remember(other, side)

    def _remember(
        self, subject: Side, other: Side, candidate: Candidate | None = None
    ) -> Task[Comparison | None]:
        context = self.cache.context
        context.remembered.setdefault(subject.fingerprint.digest, {})
        candidate = candidate or matching.relate(subject.fingerprint, 0, other.fingerprint)
        with suppress(*_OF_ONE_FILE):
            return (yield from context.comparer_of(subject).against(candidate, other.path))
        return None
