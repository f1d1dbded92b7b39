"""Read no more of a file than the index needs."""

import os
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dedupd.daemon.pipeline.intake.entries import Pending
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.workers.pool import Pool
from dedupd.index import jobs
from dedupd.index.formats import PICTURE_SUFFIXES, Format, suffix_of
from dedupd.index.jobs import Task
from dedupd.index.records import Entry, Fingerprint, Mark, Reading, Stamp, Trait
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.samples import LEAST_SAMPLED, UNKNOWN

Done = Callable[[Reading | Exception], None]


class Reader:
    """Decodes no content that is known, samples large videos, and reads hard links once."""

    def __init__(self, catalog: Catalog, held_table: HeldTable, pool: Pool) -> None:
        self._catalog, self._held_table, self._pool = catalog, held_table, pool
        # By the stamp and suffix that hard links share: who waits, and what is not recorded yet.
        self._waiting: dict[tuple[Stamp, str], list[Done]] = {}
        self._results: dict[tuple[Stamp, str], Reading | Exception] = {}
        # By size: files of a first scan that wait for one which may be their twin, and its result.
        self._behind: dict[int, list[tuple[Pending, Done]]] = {}
        self._leads: dict[int, Reading] = {}

    def read(self, pending: Pending, done: Done) -> None:
        key = pending.stamp, suffix_of(pending.path)
        if not pending.has_links or pending.distrusted:
            self._start(pending, done)
        elif result := self._results.get(key) or self._indexed_link(*key):
            done(result)
        elif key in self._waiting:
            self._waiting[key].append(done)
        else:
            self._waiting[key] = [done]
            self._start(pending, partial(self._share, key))

    def _start(self, pending: Pending, done: Done) -> None:
        size = pending.stamp.size
        if not pending.first or size in self._leads:
            self._pool.start(self._reading(pending), done, urgent=not pending.first)
        elif size in self._behind:
            self._behind[size].append((pending, done))
        else:
            self._behind[size] = []
            self._pool.start(self._reading(pending), partial(self._lead, size, done), urgent=False)

    def _lead(self, size: int, done: Done, result: Reading | Exception) -> None:
        done(result)
        if isinstance(result, Reading) and not result.problem:
            self._leads[size] = result
        for pending, its_done in self._behind.pop(size):
            self._pool.start(self._reading(pending), its_done, urgent=False)

    def _share(self, key: tuple[Stamp, str], result: Reading | Exception) -> None:
        self._results[key] = result
        for done in self._waiting.pop(key):
            done(result)

    def forget_results(self) -> None:
        """Once they are in the index."""
        self._results.clear()
        self._leads.clear()

    def _indexed_link(self, stamp: Stamp, suffix: str) -> Reading | None:
        for entry in self._catalog.with_inode(stamp.inode):
            is_link = (entry.stamp, suffix_of(entry.path)) == (stamp, suffix)
            if is_link and _decoded(entry) and (known := self._catalog.picture(entry.picture)):
                return Reading(known.digest, stamp)
        return None

    def _reading(self, pending: Pending) -> Task[Reading]:
        path, size, sample = pending.path, pending.stamp.size, b""
        old = None if pending.first else self._catalog.entry(path)
        if size >= LEAST_SAMPLED and suffix_of(path) not in PICTURE_SUFFIXES:
            sample, stamp = yield jobs.sampling(path)
            if sample and (stand_in := self._stand_in(pending, sample)):
                return Reading(stand_in.digest, stamp, stand_in, sample=sample)
        twin = self._leads.get(size)
        known = self._catalog.digests_of_size(size) + ([twin.digest] if twin else [])
        if old and (former := self._catalog.picture(old.picture)):
            known.append(former.digest)
        # What did not decode before may now, with a decoder installed or a limit raised.
        reading: Reading = yield jobs.reading(
            path, size, () if old and not _decoded(old) else (*known,)
        )
        if twin and reading.digest == twin.digest:
            reading = replace(reading, fingerprint=twin.fingerprint)
        return replace(reading, sample=sample) if sample else reading

    def _stand_in(self, pending: Pending, sample: bytes) -> Fingerprint | None:
        """None if a video's true digest is needed: for a file held for it, or to tell it apart."""
        catalog, size = self._catalog, pending.stamp.size
        if pending.distrusted or self._held_table.kept_by(pending.path):
            return None
        alike = [*catalog.samples.like(size, sample), *catalog.samples.like(size, UNKNOWN)]
        if not alike:
            traits = Trait.EXACT_ONLY | Trait.SAMPLED
            return Fingerprint(secrets.token_bytes(32), size, Format.VIDEO, traits)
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
    return Mark.WAS_WHOLE in entry.marks and Mark.NEEDS_DECODER not in entry.marks
