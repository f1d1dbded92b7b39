"""The tables that list the damaged files, and find the pictures that begin as one of them does."""

import os
import struct
from collections.abc import Iterator
from itertools import groupby

from dedupd.index.damage.health import Fault, Health, is_damaged
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.records import Entry, Fingerprint
from dedupd.index.storage.store import Store

_NUMBER = struct.Struct(">I")
# The "damaged" table has pictures by their size and by how they begin, and files by their path.
_BY_SIZE, _BY_START, _FILE = b"s", b"b", b"f"
# Thousands of scans can have one size and one header, but then their coded data begins differently.
_MOST_ALIKE = 64


def _number(value: int) -> bytes:
    return _NUMBER.pack(value & 0xFFFFFFFF)


def _starts(fingerprint: Fingerprint) -> list[bytes]:
    """For the file and for its coded data: a checksum of the beginning, and then the length."""
    health = Health.of(fingerprint)
    both = (health.start, fingerprint.size), (health.coded_start, health.coded_size)
    return [_number(checksum) + _number(length) for checksum, length in both if checksum]


def _damage_keys(fingerprint: Fingerprint) -> list[bytes]:
    if not (is_damaged(fingerprint) or Health.of(fingerprint).fault):
        return []
    starts = (_BY_START + start[: _NUMBER.size] for start in _starts(fingerprint))
    return [_BY_SIZE + _number(fingerprint.size), *starts]


def _picture_in(key: bytes) -> int:
    return int.from_bytes(key[-_NUMBER.size :], "big")


class DamageTables:
    """The catalog keeps these in step with its pictures and entries, in its own transactions."""

    def __init__(self, store: Store) -> None:
        self._starts, self._damaged = store.table("starts"), store.table("damaged")
        self._scrubbed = store.table("scrubbed")

    def add(self, picture: int, fingerprint: Fingerprint) -> None:
        for key in _starts(fingerprint):
            self._starts.put(key + _number(picture))
        for key in _damage_keys(fingerprint):
            self._damaged.put(key + _number(picture))

    def remove(self, picture: int, fingerprint: Fingerprint) -> None:
        for key in _starts(fingerprint):
            self._starts.delete(key + _number(picture))
        for key in _damage_keys(fingerprint):
            self._damaged.delete(key + _number(picture))

    def add_file(self, key: bytes, entry: Entry) -> None:
        if not entry.stamp.size and suffix_of(entry.path) in MEDIA_SUFFIXES:
            self.set_file_fault(key, entry.path, Fault.EMPTY)

    def remove_file(self, key: bytes) -> None:
        self._damaged.delete(_FILE + key)
        self._scrubbed.delete(key)

    def set_file_fault(self, key: bytes, path: str, fault: Fault) -> None:
        """For a fault that is the file's own, since it has no content that could have it."""
        if fault:
            self._damaged.put(_FILE + key, bytes([fault]) + os.fsencode(path))
        else:
            self._damaged.delete(_FILE + key)

    def file_fault(self, key: bytes) -> Fault:
        row = self._damaged.get(_FILE + key) if len(self._damaged) else None
        return Fault(row[0]) if row else Fault.NONE

    def file_faults(self) -> dict[str, Fault]:
        return {os.fsdecode(row[1:]): Fault(row[0]) for _, row in self._damaged.items(_FILE)}

    def pictures(self) -> list[int]:
        """All that have a fault."""
        return [_picture_in(key) for key, _ in self._damaged.items(_BY_SIZE)]

    def damaged_like(self, whole: Fingerprint) -> set[int]:
        """The damaged pictures that have its size, or begin as it does."""
        if not len(self._damaged):
            return set()
        starts = (_BY_START + start[: _NUMBER.size] for start in _starts(whole))
        prefixes = _BY_SIZE + _number(whole.size), *starts
        return {_picture_in(k) for p in prefixes for k, _ in self._damaged.page(p, _MOST_ALIKE)}

    def beginning_like(self, fingerprint: Fingerprint, of_any_length: bool) -> set[int]:
        prefixes = (s[: _NUMBER.size] if of_any_length else s for s in _starts(fingerprint))
        return {_picture_in(k) for p in prefixes for k, _ in self._starts.page(p, _MOST_ALIKE)}

    def lookalikes(self) -> Iterator[list[int]]:
        """Each set of pictures that share their beginning and their length."""
        for _, rows in groupby(self._starts.items(), lambda row: row[0][: -_NUMBER.size]):
            if len(alike := [_picture_in(key) for key, _ in rows]) > 1:
                yield alike

    def scrubbed_at(self, key: bytes) -> float:
        """The date of the file's last scrub; 0 if it has had none since it last changed."""
        return float(self._scrubbed.get(key) or 0)

    def set_scrubbed_at(self, key: bytes, date: float) -> None:
        self._scrubbed.put(key, repr(date).encode())
