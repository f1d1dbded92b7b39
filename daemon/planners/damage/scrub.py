"""Read every file in full, to find those that have changed or no longer decode."""

import errno
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from dedupd.daemon.event_log import EventLog
from dedupd.daemon.planners.damage.changes import (
    damage_event,
    note_change,
    ready_to_compare,
    require_stamp,
)
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock
from dedupd.daemon.system.paths import is_within_any
from dedupd.index import jobs
from dedupd.index.comparison import Side
from dedupd.index.damage.health import Fault, Health, keeps_size_and_date
from dedupd.index.errors import ChangedError, StoreError, UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.jobs import RunAll, Task, in_worker
from dedupd.index.match import exact
from dedupd.index.match.reading import read_afresh
from dedupd.index.match.videos import seconds_to_decode
from dedupd.index.records import Entry, Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog, path_key, short_hash
from dedupd.index.work import index

_SAVE_SECONDS = 2.0  # a commit syncs the disk, so progress is saved for many files at once
# ZFS and btrfs give EIO for a wrong checksum. ext4 and XFS give the other two.
_DISK_ERRORS = errno.EIO, errno.EBADMSG, 117  # EUCLEAN, which only Linux has

Outcome = tuple[Entry, Exception | None]  # a file, and why it could not be scrubbed


@dataclass(frozen=True, slots=True)
class Scrub:
    """Records what it finds in the index and in the log, and changes no file."""

    catalog: Catalog
    index_writer: IndexWriter
    roots: Roots
    log: EventLog
    clock: Clock = SYSTEM_CLOCK

    def begin(self, folders: tuple[str, ...]) -> tuple[float, bool]:
        """When the scrub of these folders began, and whether that is one that was stopped."""
        meta, key = self.catalog.store.table("meta"), _key_of_scrub(folders)
        if began := meta.get(key):
            return float(began), True
        meta.put(key, repr(now := self.clock.date()).encode())
        return now, False

    def end(self, folders: tuple[str, ...]) -> None:
        self.catalog.store.table("meta").delete(_key_of_scrub(folders))

    def due(self, since: float, folders: tuple[str, ...] = ()) -> list[Entry]:
        """The pictures and videos that are in reach, and have not been scrubbed since that date."""
        now, is_online, tables = self.clock.date(), cache(self.roots.is_online), self.catalog.damage
        return [
            entry
            for entry in self.catalog.all_entries()
            if (entry.picture or suffix_of(entry.path) in MEDIA_SUFFIXES)
            and (not folders or is_within_any(entry.path, folders))
            and not since <= tables.scrubbed_at(path_key(entry.path)) <= now
            and self.roots.takes_part(entry.path)
            and is_online(os.path.dirname(entry.path))
        ]

    def run(
        self, entries: list[Entry], run_all: RunAll, before_each: Callable[[], None] = lambda: None
    ) -> Generator[Outcome, None, None]:
        """Close the iterator to stop. What has been done by then is not due again."""

        def tasks() -> Iterator[Task[None]]:
            for entry in entries:
                before_each()
                yield self._scrub(entry)

        done, save_at = list[str](), time.monotonic() + _SAVE_SECONDS
        try:
            for entry, error in zip(entries, run_all(tasks()), strict=True):
                if isinstance(error, StoreError):
                    raise error
                if not error:
                    done.append(entry.path)
                if time.monotonic() >= save_at:
                    self._save(done)
                    done, save_at = [], time.monotonic() + _SAVE_SECONDS
                yield entry, error
        finally:
            self._save(done)

    def _save(self, paths: list[str]) -> None:
        now, tables = self.clock.date(), self.catalog.damage
        with self.catalog.store.writing():
            for path in filter(self.catalog.entry, paths):
                tables.set_scrubbed_at(path_key(path), now)

    def _scrub(self, entry: Entry) -> Task[None]:
        try:
            [(digest, stamp)] = yield jobs.hashing([entry.path], entry.stamp.size)
        except OSError as error:
            if error.errno not in _DISK_ERRORS:
                raise
            return self._set_file_fault(entry.path, Fault.READ_ERROR)
        if not keeps_size_and_date(entry.stamp, stamp):
            raise ChangedError(entry.path)
        self._set_file_fault(entry.path, Fault.NONE if stamp.size else Fault.EMPTY)
        current = self.catalog.entry(entry.path)  # it may have got its true digest meanwhile
        if not current or not (known := self.catalog.picture(current.picture)):
            return None
        entry = current
        if not known.is_hashed:
            exact.record_digest(self.catalog, entry.picture, digest, stamp)
        elif digest != known.digest:
            yield from self._read_anew(entry, stamp)
        elif Mark.RENAMED in entry.marks and entry.stamp == stamp:
            self.catalog.put(replace(entry, marks=entry.marks & ~Mark.RENAMED))
        picture = self.catalog.picture_with(digest, stamp.size)
        if not (fingerprint := self.catalog.picture(picture)):
            raise ChangedError(entry.path)
        if not Health.of(fingerprint).is_decoded:
            yield from self.decode(Side(entry.path, fingerprint), stamp)

    def _set_file_fault(self, path: str, fault: Fault) -> None:
        tables, key = self.catalog.damage, path_key(path)
        if is_new := tables.file_fault(key) is not fault:
            tables.set_file_fault(key, path, fault)
        if fault and (is_new or not tables.scrubbed_at(key)):
            self.log.append([damage_event(path, fault)])

    def _read_anew(self, entry: Entry, stamp: Stamp) -> Task[None]:
        """Held files that relied on its old bytes are marked for a recheck."""
        reading = yield from read_afresh(entry.path, stamp.size)
        reading = yield from ready_to_compare(self.catalog, entry, reading)
        with self.catalog.store.writing():
            is_as_read = reading.stamp == stamp and self.catalog.entry(entry.path) == entry
            if not (is_as_read and reading.fingerprint):
                raise ChangedError(entry.path)
            picture = self.catalog.add_picture(reading.fingerprint, reading.sample)
            events = note_change(self.catalog, entry, stamp, picture)
            self.index_writer.add(replace(entry, stamp=stamp, picture=picture), is_reread=True)
        self.log.append(events)

    def decode(self, side: Side, stamp: Stamp) -> Task[None]:
        """A decoder that crashes, or takes too long, shows no damage and is tried again."""
        size, seconds = side.fingerprint.size, seconds_to_decode(side.fingerprint)
        call = partial(index.damage.examining.examine, side)
        with suppress(UnreadableError):
            found = yield from in_worker(call, size, extra_seconds=seconds)
            require_stamp(side.path, stamp)
            self.record(found)

    def record(self, found: Fingerprint) -> None:
        """Store a content's health. If it is newly damaged, its files may keep no others."""
        with self.catalog.store.writing():
            picture = self.catalog.picture_with(found.digest, found.size)
            if not (old := self.catalog.picture(picture)):
                return
            self.catalog.set_health(found)
            now, before = Health.of(found), Health.of(old)
            # A scan reports nothing, since a file that is still arriving looks cut short too.
            was_reported = before.fault and (before.is_decoded or before.earlier)
            is_news = (
                now.fault
                and not now.is_accepted
                and (now.fault != before.fault or not was_reported)
            )
            entries = self.catalog.files_of(picture) if is_news else []
            for entry in entries:
                self.index_writer.add(entry)
        self.log.append([damage_event(entry.path, now.fault) for entry in entries])


def _key_of_scrub(folders: tuple[str, ...]) -> bytes:
    return b"scrub began " + short_hash("\0".join(sorted(folders)))
