"""Read no more of a file than the index needs."""

import os
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from dedupd.daemon.pipeline.intake.entries import Pending
from dedupd.daemon.planners.damage.changes import ready_to_compare
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.workers.pool import Pool
from dedupd.index import jobs
from dedupd.index.damage.health import keeps_size_and_date
from dedupd.index.formats import PICTURE_SUFFIXES, Format, suffix_of
from dedupd.index.jobs import Task
from dedupd.index.match import reading
from dedupd.index.records import Entry, Fingerprint, Mark, Reading, Stamp, Trait, placeholder_digest
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.namesakes import backup_key
from dedupd.index.storage.samples import LEAST_SAMPLED, UNKNOWN

Done = Callable[[Reading | Exception], None]


class Reader:
    """Decodes no content that is known, samples large videos, and reads hard links once."""

    def __init__(self, catalog: Catalog, held_table: HeldTable, pool: Pool) -> None:
        self._catalog, self._held_table, self._pool = catalog, held_table, pool
        # Files that may be the same picture share a key: hard links their stamp and suffix, and
        # the files of a first scan their size or name. The first is read while the others wait.
        self._waiting: dict[Hashable, list[tuple[Pending, Done]]] = {}
        self._firsts: dict[Hashable, Reading | Exception] = {}  # until they are in the index

    def read(self, pending: Pending, done: Done) -> None:
        keys: list[Hashable] = []
        if pending.has_links and not pending.distrusted:
            link = pending.stamp, suffix_of(pending.path)
            if result := self._firsts.get(link) or self._indexed_link(*link):
                return done(result)
            keys.append(link)
        if pending.first:
            alike = pending.stamp.size, backup_key(pending.path, pending.stamp.size)
            keys += [key for key in alike if key and key not in self._firsts]
        for key in keys:
            if key in self._waiting:
                return self._waiting[key].append((pending, done))
        self._waiting.update((key, []) for key in keys)
        finished = partial(self._finished, keys, done)
        self._pool.start(self._reading(pending), finished, urgent=not pending.first)

    def _finished(self, keys: list[Hashable], done: Done, result: Reading | Exception) -> None:
        self._firsts.update(dict.fromkeys(keys, result))
        done(result)
        for pending, its_done in [each for key in keys for each in self._waiting.pop(key)]:
            self.read(pending, its_done)

    def forget_results(self) -> None:
        """Call it once they are in the index."""
        self._firsts.clear()

    def _indexed_link(self, stamp: Stamp, suffix: str) -> Reading | None:
        for entry in self._catalog.with_inode(stamp.inode):
            is_link = (entry.stamp, suffix_of(entry.path)) == (stamp, suffix)
            if is_link and _decoded(entry) and (known := self._catalog.picture(entry.picture)):
                return Reading(known.digest, stamp)
        return None

    def _reading(self, pending: Pending) -> Task[Reading]:
        path, size, sample = pending.path, pending.stamp.size, b""
        old = None if pending.first else self._catalog.entry(path)
        former = self._catalog.picture(old.picture) if old else None
        # Only its digest can show that it has changed in spite of its size and date.
        may_have_rotted = (
            old and former and former.is_hashed and keeps_size_and_date(old.stamp, pending.stamp)
        )
        if size >= LEAST_SAMPLED and suffix_of(path) not in PICTURE_SUFFIXES:
            sample, stamp = yield jobs.sampling(path)
            if sample and not may_have_rotted and (stand_in := self._stand_in(pending, sample)):
                sampled = Reading(stand_in.digest, stamp, stand_in, sample=sample)
                return (yield from reading.with_complete_fingerprint(sampled, path))
        first = self._firsts.get(size)
        twin = first if isinstance(first, Reading) and not first.problem else None
        if old and not _decoded(old):  # it may now, with a decoder installed or a limit raised
            found = yield from reading.read_afresh(path, size)
        else:
            likely = [each.digest for each in (twin, former) if each]
            named = self._firsts.get(backup_key(path, size))
            namesake = named.fingerprint if isinstance(named, Reading) else None
            found = yield from reading.read_unless_known(
                self._catalog, path, size, likely, namesake
            )
        if twin and found.digest == twin.digest:
            found = replace(found, fingerprint=twin.fingerprint)
        if old:
            found = yield from ready_to_compare(self._catalog, old, found)
        return replace(found, sample=sample)

    def _stand_in(self, pending: Pending, sample: bytes) -> Fingerprint | None:
        """None if a video's true digest is needed: for a file held for it, or to tell it apart."""
        catalog, size = self._catalog, pending.stamp.size
        if pending.distrusted or self._held_table.kept_by(pending.path):
            return None
        alike = [*catalog.samples.like(size, sample), *catalog.samples.like(size, UNKNOWN)]
        if not alike:
            digest = placeholder_digest(sample, pending.path, pending.stamp)
            return Fingerprint(digest, size, Format.VIDEO, Trait.EXACT_ONLY | Trait.SAMPLED)
        if len(alike) > 1 or alike[0].has_digest:
            return None
        is_own = all(_is_one_file(e.path, pending.path) for e in catalog.files_of(alike[0].picture))
        return catalog.picture(alike[0].picture) if is_own else None


def _is_one_file(a: str, b: str) -> bool:
    try:
        return os.path.samefile(a, b)
    except OSError:
        return False


def _decoded(entry: Entry) -> bool:
    return Mark.WAS_WHOLE in entry.marks and not entry.marks & (Mark.NEEDS_DECODER | Mark.RETRY)
