"""From a file that differs from the index to its entry: settle, read, record."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from dedupd.daemon.event_log import Event, EventLog
from dedupd.daemon.pipeline.intake.entries import Pending, Recorder, was_unsteady
from dedupd.daemon.pipeline.intake.reader import Reader
from dedupd.daemon.pipeline.intake.settling import FINE_TICK, Settling
from dedupd.daemon.roots.companions import Families
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import Root
from dedupd.daemon.system.clock import Clock
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.workers.pool import Pool
from dedupd.index import system
from dedupd.index.errors import ChangedError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.imaging.files import format_of
from dedupd.index.records import Entry, FileState, Mark, Reading, Stamp
from dedupd.index.storage.catalog import Catalog

_MOST_IN_HAND = 3000
_STALLED_SECONDS = 1.0  # an open file is looked at twice a second
_BATCH_SECONDS = 1.0  # a commit syncs the disk, so a first scan's entries go in together


@dataclass
class Intake:
    """The files in hand: those that are settling, being read, or waiting to be recorded."""

    _catalog: Catalog
    _roots: Roots
    _families: Families
    _log: EventLog
    _pool: Pool
    _reader: Reader
    _recorder: Recorder
    _settling: Settling
    _clock: Clock
    _entered: Callable[[Entry, bool], None]

    def __post_init__(self) -> None:
        self.mounts = Mounts()
        self.first_in_hand: Counter[str] = Counter()  # by root
        self._urgent: set[str] = set()  # settled and not yet recorded, outside first scans
        self._in_hand: dict[str, Pending] = {}
        self._by_folder = Counter[str]()  # of those in hand, outside first scans
        self._finished: list[Pending] = []
        self.recorded, self._commit_due, self._last_seen = 0, 0.0, 0

    def __len__(self) -> int:
        return len(self._in_hand)

    def __contains__(self, path: str) -> bool:
        return path in self._in_hand

    def is_quiet(self) -> bool:
        """Nothing is in hand but first scans, and files that are still being written."""
        return len(self) - self.first_in_hand.total() == len(self._settling.restless)

    def is_reading(self) -> bool:
        """Whether files outside first scans have settled, and are not recorded yet."""
        return bool(self._urgent)

    def busy_folders(self, restless_too: bool) -> Container[str]:
        """Those with a new file that is not recorded yet, unless it is merely left open."""
        if not self._settling.restless:
            return self._by_folder
        since = self._clock.date() - _STALLED_SECONDS - self._settling.seconds
        restless = (self._in_hand[path] for path in self._settling.restless)
        ignored = (p.path for p in restless if not restless_too or p.stamp.ctime_ns / 1e9 < since)
        return self._by_folder - Counter(map(os.path.dirname, ignored))

    def has_unrecorded_renames(self) -> bool:
        return any(pending.renamed_from for pending in self._finished)

    def to_read(self) -> int:
        return len(self) - len(self._settling.restless)

    def is_full(self, first: bool) -> bool:
        firsts = self.first_in_hand.total()
        others = len(self) - firsts - len(self._settling.restless)
        return (firsts if first else others) >= _MOST_IN_HAND

    def is_current(self, entry: Entry | None, stamp: Stamp) -> bool:
        return entry is not None and entry.stamp == stamp and Mark.RETRY not in entry.marks

    def examine(
        self, root: Root, path: str, found: os.stat_result, live: bool, distrust: bool = False
    ) -> None:
        stamp, entry = Stamp.of(found), self._catalog.entry(path)
        if pending := self._in_hand.get(path):
            if pending.stamp != stamp and pending.due is None:
                pending.stale = True
            elif pending.stamp != stamp:
                pending.stamp = stamp
                self._settling.put_off(pending)
            return
        if self.is_current(entry, stamp) and not distrust:
            return
        if not entry:
            self._families.changed(os.path.dirname(path))
            if not stamp.size and suffix_of(path) not in MEDIA_SUFFIXES:
                return self._recorder.note_companion(path)
        self._last_seen = max(self._last_seen + 1, time.time_ns())
        pending = Pending(path, stamp, root.path, root.is_unscanned(path), self._last_seen, live)
        pending.remote = not pending.first and self.mounts.is_network(path)
        pending.has_links, pending.distrusted = found.st_nlink > 1, distrust
        self._in_hand[path] = pending
        self.first_in_hand[root.path] += pending.first
        if not pending.first:
            self._by_folder[os.path.dirname(path)] += 1
        if not distrust and not (entry and entry.stamp.inode == stamp.inode):
            self._trace_back(pending, entry)
        if pending.renamed_from:
            self._finish(pending, None)
        elif pending.first and not self._settling.seconds_left(pending):
            self._read(pending)
        else:
            self._settling.add(pending)

    def _trace_back(self, pending: Pending, entry: Entry | None) -> None:
        """Find the entry that the file had under another name or inode, before it is swept away."""
        path, stamp = pending.path, pending.stamp
        renumbered = entry and entry.stamp[:3] == stamp[:3] and Mark.RETRY not in entry.marks
        if renumbered and not self.mounts.keeps_inodes(path):
            pending.renamed_from = entry
            return
        displaced = self._recorder.displaced.get(stamp.inode)
        for old in [*self._catalog.with_inode(stamp.inode), *filter(None, [displaced])]:
            if old.path == path or old.stamp.size != stamp.size or _is_at(old):
                continue
            if old.stamp.survives_rename_as(stamp) and self._roots.is_online(old.path):
                pending.renamed_from = old
                return
            if not entry and (known := self._catalog.picture(old.picture)):
                pending.rewritten_from = replace(old, path=path), known

    def next_due(self) -> float:
        settles = self._settling.next_due()
        return min(settles, self._commit_due) if self._finished else settles

    def advance(self) -> None:
        for pending in self._settling.take_due():
            self._check(pending)
        if self._settling.is_one_about_to_settle():
            self._pool.warm()
        drained = len(self._finished) == len(self) - len(self._settling)
        if self._finished and (drained or self._clock.now() >= self._commit_due):
            self._commit()

    def _check(self, pending: Pending) -> None:
        path = pending.path
        try:
            found = system.lstat(path)
        except OSError:
            return self._release(pending)
        if not stat.S_ISREG(found.st_mode):
            return self._release(pending)
        if pending.first:
            pending.stamp = Stamp.of(found)
        elif Stamp.of(found) != pending.stamp:
            pending.stamp = Stamp.of(found)
            self._settling.delayed(pending)
            return self._settling.add(pending, FINE_TICK)
        elif not pending.remote and native.is_open_for_writing(path):
            self._settling.delayed(pending)
            return self._settling.add(pending, min(0.5, 0.1 * pending.delays))
        self._settling.restless.discard(path)
        self._read(pending)

    def _read(self, pending: Pending) -> None:
        pending.due = None
        if not pending.first:
            self._urgent.add(pending.path)
        path, size = pending.path, pending.stamp.size
        try:
            if not size or (suffix_of(path) not in MEDIA_SUFFIXES and not format_of(path)):
                return self._finish(pending, None)
        except (OSError, ChangedError) as error:
            return self._finish(pending, error)
        self._reader.read(pending, partial(self._finish, pending))

    def _finish(self, pending: Pending, result: Reading | Exception | None) -> None:
        pending.result = result
        due = self._clock.now() + (_BATCH_SECONDS if pending.first else 0.05)
        self._commit_due = min(self._commit_due, due) if self._finished else due
        self._finished.append(pending)

    def _commit(self) -> None:
        """If this fails, as on a full disk, all stays in hand for the next try."""
        batch, events = self._finished, list[Event]()
        with self._catalog.store.writing():
            entries = [self._recorder.record(pending, events) for pending in batch]
        self._finished = []
        self._reader.forget_results()
        self.recorded += len(batch)
        for pending, entry in zip(batch, entries, strict=True):
            self._release(pending)
            if entry and entry.state is not FileState.LIBRARY:
                self._entered(entry, pending.live)
            if pending.stale or was_unsteady(pending) or not entry:
                self._look_again(pending)
        self._log.append(events)

    def _look_again(self, pending: Pending) -> None:
        with suppress(OSError):
            found = system.lstat(pending.path)
            if stat.S_ISREG(found.st_mode):
                # Not as part of a first scan, which a growing file would hold up for ever.
                self.examine(Root(pending.root), pending.path, found, pending.live)
                if again := self._in_hand.get(pending.path):
                    again.delays, again.seen = pending.delays + 1, pending.seen

    def _release(self, pending: Pending) -> None:
        del self._in_hand[pending.path]
        self._urgent.discard(pending.path)
        self._settling.restless.discard(pending.path)
        self.first_in_hand[pending.root] -= pending.first
        if not pending.first:
            folder = os.path.dirname(pending.path)
            self._by_folder[folder] -= 1
            if not self._by_folder[folder]:
                del self._by_folder[folder]


def _is_at(entry: Entry) -> bool:
    try:
        return system.lstat(entry.path).st_ino == entry.stamp.inode
    except OSError:
        return False
