"""Remember library files that have vanished, so that one that turns up again is no arrival."""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.system.clock import Clock
from dedupd.index import system
from dedupd.index.records import CHOICES, Entry, FileState, Mark, Stamp
from dedupd.index.storage.catalog import Catalog, path_key

_REMEMBERED_SECONDS = 100 * 86400.0  # trash cans are emptied after 30 to 90 days
_MOVE_SECONDS = 3600.0
_HEAD = struct.Struct("<d32s?")  # when it left, its digest, and whether it was a keeper
_BY_PATH, _BY_SIZE = b"p", b"s"


@dataclass(frozen=True, slots=True)
class _Departure:
    time: float
    digest: bytes
    was_keeper: bool
    entry: Entry

    @classmethod
    def unpack(cls, packed: bytes) -> "_Departure":
        time, digest, was_keeper = _HEAD.unpack_from(packed)
        return cls(time, digest, was_keeper, Entry.unpack(packed[_HEAD.size :]))


class Departures:
    """The files that have left the library. The caller holds the transaction."""

    def __init__(self, catalog: Catalog, held_table: HeldTable, clock: Clock) -> None:
        self._catalog, self._held_table, self._clock = catalog, held_table, clock
        self._table = catalog.store.table("departed")

    def note(self, entry: Entry) -> None:
        fingerprint = self._catalog.picture(entry.picture)
        if fingerprint and entry.state is not FileState.ARRIVAL:
            keeps = bool(self._held_table.kept_by(entry.path))
            packed = _HEAD.pack(self._clock.date(), fingerprint.digest, keeps) + entry.pack()
            self._table.put(_BY_PATH + path_key(entry.path), packed)
            if entry.marks & CHOICES:
                self._table.put(_sized(entry.stamp) + path_key(entry.path), packed)

    def note_placeholder(self, path: str, stamp: Stamp) -> None:
        """A file that is only in the cloud does not arrive by being downloaded."""
        if not self._table.get(key := _BY_PATH + path_key(path)):
            now = self._clock.date()
            entry = Entry(path, stamp, 0, int(now * 1e9), FileState.LIBRARY, Mark(0))
            self._table.put(key, _HEAD.pack(now, b"", False) + entry.pack())

    def take_back(self, path: str, stamp: Stamp, digest: bytes) -> Entry | None:
        """What this file was when it left this path. The trash keeps its date; a backup may not."""
        if not (packed := self._table.get(_BY_PATH + path_key(path))):
            return None
        left = _Departure.unpack(packed)
        is_same = left.entry.stamp.size == stamp.size and _has_same_date(left.entry.stamp, stamp)
        if not (is_same or (left.was_keeper and left.digest == digest)):
            return None
        self._table.delete(_BY_PATH + path_key(path))
        self._table.delete(_sized(stamp) + path_key(path))
        return left.entry

    def digest_at(self, path: str, size: int) -> bytes:
        """Of the file of that size that has left this path, if one has."""
        packed = self._table.get(_BY_PATH + path_key(path))
        left = _Departure.unpack(packed) if packed else None
        return left.digest if left and left.entry.picture and left.entry.stamp.size == size else b""

    def choices_for(self, path: str, stamp: Stamp, digest: bytes, others: list[Entry]) -> Mark:
        """The user's marks on the file that this one was moved from by copy and delete.

        `others` are the indexed files with the same content.
        """
        for other in others:
            if other.marks & CHOICES and _is_moving(other, path, stamp):
                return other.marks & CHOICES
        for left in self._marked(stamp):
            just_now = self._clock.date() - left.time < _MOVE_SECONDS and left.digest == digest
            if just_now or _has_same_date(left.entry.stamp, stamp):
                return left.entry.marks & CHOICES
        return Mark(0)

    def _marked(self, stamp: Stamp) -> Iterator[_Departure]:
        return (_Departure.unpack(packed) for _, packed in self._table.page(_sized(stamp), 64))

    def expire(self) -> None:
        before = self._clock.date() - _REMEMBERED_SECONDS
        old = [key for key, packed in self._table.items() if _HEAD.unpack_from(packed)[0] < before]
        for start in range(0, len(old), 1000):
            with self._catalog.store.writing():
                for key in old[start : start + 1000]:
                    self._table.delete(key)


def _sized(stamp: Stamp) -> bytes:
    return _BY_SIZE + stamp.size.to_bytes(8)


def _has_same_date(old: Stamp, new: Stamp) -> bool:
    """FAT rounds it to two seconds, and NTFS and SMB to 100 ns."""
    slack = 100 if new.mtime_ns % 10**7 else 2 * 10**9
    return abs(old.mtime_ns - new.mtime_ns) <= slack


def _is_moving(other: Entry, path: str, stamp: Stamp) -> bool:
    """A file manager may copy a whole folder to another drive before it deletes any of it."""
    try:
        elsewhere = system.lstat(other.path).st_dev != system.stat(os.path.dirname(path)).st_dev
    except OSError:
        return True
    return elsewhere and _has_same_date(other.stamp, stamp)
