"""The pictures that have disappeared from the library, with no copy left."""

import os
import struct
from collections.abc import Iterator
from hashlib import sha256
from itertools import groupby

from dedupd.daemon.event_log import Event, event
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.roots.registry import Roots
from dedupd.index.formats import Format
from dedupd.index.match import matching
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import Catalog
from dedupd.index.storage.rewrites import is_same_sign, sign_of

COUNTED_SECONDS = 30 * 86400
_HEAD = struct.Struct("<dI")  # when it was missed, and the length of its path
_MISSED, _GONE = b"m", b"g"
_REASON = "the library has no copy of it left, unless in a hidden or excluded folder"
_RADIUS, _MOST_NEAR = 4, 16


class Gone:
    """A file is first only missed, since it may turn up under another name."""

    def __init__(self, catalog: Catalog, held_table: HeldTable, roots: Roots) -> None:
        self._catalog, self._held_table, self._roots = catalog, held_table, roots
        self._table = catalog.store.table("gone")
        self._may_have_missed = True  # so that an idle daemon does not read the index

    def miss(self, path: str, fingerprint: Fingerprint, now: float) -> None:
        if self._roots.in_library(path):
            name, self._may_have_missed = os.fsencode(path), True
            packed = _HEAD.pack(now, len(name)) + name + fingerprint.pack()
            self._table.put(_MISSED + sha256(sign_of(fingerprint)).digest(), packed)

    def judge(self, missed_before: float) -> list[Event]:
        """Call it when all that is on the disk has been read. The caller holds the transaction."""
        events = []
        for key, packed in list(self._table.items(_MISSED)):
            time, path, fingerprint = _unpacked(packed)
            if time <= missed_before and not self._is_unplugged(path):
                self._table.delete(key)
                if self._roots.is_online(path) and not self._has_a_copy(path, fingerprint):
                    self._table.put(_GONE + key[1:], packed)
                    events.append(event("gone", path, reason=_REASON))
        return events

    def has_missed(self) -> bool:
        """Those on a drive that is unplugged wait until it is back."""
        self._may_have_missed = self._may_have_missed and bool(self._table.page(_MISSED, 1))
        missed = self._table.items(_MISSED) if self._may_have_missed else ()
        folders = (os.path.dirname(_unpacked(packed)[1]) for _, packed in missed)
        return not all(self._is_unplugged(folder) for folder, _ in groupby(folders))

    def _is_unplugged(self, path: str) -> bool:
        return bool(self._roots.in_library(path)) and not self._roots.is_online(path)

    def expire(self, now: float) -> None:
        for key, packed in list(self._table.items(_GONE)):
            if _HEAD.unpack_from(packed)[0] < now - COUNTED_SECONDS:
                self._table.delete(key)

    def recent(self, now: float) -> Iterator[str]:
        """But for those that have come back."""
        for _, packed in self._table.items(_GONE):
            time, path, fingerprint = _unpacked(packed)
            if time >= now - COUNTED_SECONDS and not self._is_in_the_library(fingerprint):
                yield path

    def _has_a_copy(self, path: str, fingerprint: Fingerprint) -> bool:
        """A copy in the quarantine comes back. One that is only excluded is still there."""
        is_held = self._held_table.with_content(fingerprint.digest, 1)
        return bool(is_held) or os.path.lexists(path) or self._is_in_the_library(fingerprint)

    def _is_in_the_library(self, fingerprint: Fingerprint) -> bool:
        return self._is_indexed(fingerprint) or self._has_a_larger(fingerprint)

    def _has_a_larger(self, small: Fingerprint) -> bool:
        """The file is gone, so only its fingerprint can say that it was a shrunk copy."""
        catalog = self._catalog
        may_be_shrunk = small.hashes and small.format is not Format.RAW
        near = matching.candidates(catalog, small, _RADIUS, _MOST_NEAR) if may_be_shrunk else ()
        larger = (
            each.picture
            for each in near
            if each.may_be_copy()
            and max(each.fingerprint.width, each.fingerprint.height)
            > max(small.width, small.height)
        )
        entries = (entry for picture in larger for entry in self._catalog.files_of(picture))
        return any(self._roots.in_library(each.path) for each in entries)

    def _is_indexed(self, fingerprint: Fingerprint) -> bool:
        """With the same bytes, or with the same coded data under other tags."""
        catalog, sign = self._catalog, sign_of(fingerprint)
        alike = (
            picture
            for picture in catalog.damage.beginning_like(fingerprint, of_any_length=False)
            if (other := catalog.picture(picture)) and is_same_sign(sign, sign_of(other))
        )
        pictures = {catalog.picture_with(fingerprint.digest, fingerprint.size), *alike} - {0}
        entries = (entry for picture in pictures for entry in catalog.files_of(picture))
        return any(self._roots.in_library(each.path) for each in entries)


def _unpacked(packed: bytes) -> tuple[float, str, Fingerprint]:
    time, length = _HEAD.unpack_from(packed)
    end = _HEAD.size + length
    return time, os.fsdecode(packed[_HEAD.size : end]), Fingerprint.unpack(packed[end:])
