"""The store's copy of the quarantine's records, and what each held file depends on."""

import os
from collections.abc import Iterator

from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.quarantine.roles import UserChoice
from dedupd.daemon.roots.companions import picture_folder, stems_of
from dedupd.index.storage.catalog import path_key
from dedupd.index.storage.store import Store

_KEEPER, _ORIGIN, _CONTENT = b"k", b"o", b"c"
_ASIDE = b"set aside "


class HeldTable:
    """The held files. When a keeper changes, its files are marked until they are checked again."""

    def __init__(self, store: Store) -> None:
        self._store, self._meta = store, store.table("meta")
        self._held, self._links = store.table("held"), store.table("links")
        self._marked, self._times = store.table("doubted"), store.table("returns")

    def __len__(self) -> int:
        return len(self._held)

    def __iter__(self) -> Iterator[QuarantineRecord]:
        """Gives the oldest record first."""
        return (QuarantineRecord.unpack(packed) for _, packed in self._held.items())

    def __contains__(self, id: str) -> bool:
        return self._held.get(id.encode()) is not None

    def ids(self) -> list[str]:
        return [key.decode() for key, _ in self._held.items()]

    def get(self, id: str) -> QuarantineRecord | None:
        packed = self._held.get(id.encode())
        return QuarantineRecord.unpack(packed) if packed else None

    def newest(self, limit: int, skip: int = 0) -> list[QuarantineRecord]:
        return [QuarantineRecord.unpack(packed) for _, packed in self._held.last(limit, skip)]

    def totals(self) -> tuple[int, int]:
        """The number of held files, and their size in bytes."""
        return self._meta.number(b"held files"), self._meta.number(b"held bytes")

    def put(self, held: QuarantineRecord) -> None:
        with self._store.writing():
            self.remove(held.id)
            self._held.put(held.id.encode(), held.pack())
            self._meta.delete(_ASIDE + held.id.encode())
            self._count(held, +1)
            for link in _links(held):
                self._links.put(link)

    def remove(self, id: str) -> None:
        with self._store.writing():
            if held := self.get(id):
                self._held.delete(id.encode())
                self._marked.delete(id.encode())
                self._count(held, -1)
                for link in _links(held):
                    self._links.delete(link)

    def set_aside(self, id: str) -> None:
        """Its folder is forgotten, and the file is still there."""
        self.remove(id)
        self._meta.put(_ASIDE + id.encode(), b"1")

    def is_set_aside(self, id: str) -> bool:
        return bool(self._meta.get(_ASIDE + id.encode()))

    def _count(self, held: QuarantineRecord, sign: int) -> None:
        self._meta.add(b"held files", sign * len(held.parts))
        self._meta.add(b"held bytes", sign * held.size)

    def _linked(self, prefix: bytes) -> list[str]:
        return [key[len(prefix) :].decode() for key, _ in self._links.items(prefix)]

    def kept_by(self, path: str) -> list[str]:
        return self._linked(_KEEPER + path_key(path))

    def named_like(self, path: str) -> list[str]:
        """The ids of the files that were taken from the folder of `path`, and share its stem."""
        return [id for key in _origin_keys(path) for id in self._linked(key)]

    def with_content(self, digest: bytes, limit: int) -> list[str]:
        prefix = _CONTENT + digest[:16]
        return [key[len(prefix) :].decode() for key, _ in self._links.page(prefix, limit)]

    def mark_for_recheck(self, ids: list[str]) -> None:
        if ids:
            with self._store.writing():
                for id in filter(self.__contains__, ids):
                    self._marked.add(id.encode(), 1)

    def rechecks(self) -> Iterator[tuple[str, int]]:
        """The id of each marked file, and how often it has been marked."""
        return ((key.decode(), int(times)) for key, times in self._marked.items())

    def recheck_count(self) -> int:
        return len(self._marked)

    def clear_recheck(self, id: str, times: int) -> None:
        """Removes the mark, unless the file was marked again during its check."""
        with self._store.writing():
            if self._marked.number(id.encode()) == times:
                self._marked.delete(id.encode())

    def times_quarantined(self, path: str, digest: bytes) -> int:
        return self._times.number(path_key(path) + digest[:16])

    def count_quarantining(self, path: str, digest: bytes, amount: int) -> None:
        key = path_key(path) + digest[:16]
        if self._times.add(key, amount) <= 0:
            self._times.delete(key)


def _origin_keys(path: str) -> list[bytes]:
    folder, name = picture_folder(path), os.path.basename(path)
    return [_ORIGIN + path_key(os.path.join(folder, stem + ".")) for stem in stems_of(name)]


def _links(held: QuarantineRecord) -> set[bytes]:
    keepers = [*held.relies_on, *(part.keeper for part in held.parts)]
    if isinstance(held.role, UserChoice) and held.role.original:
        keepers.append(held.role.original)
    keys = [_KEEPER + path_key(keeper) for keeper in keepers]
    keys += [*_origin_keys(held.lead.path), _CONTENT + held.lead.digest[:16]]
    return {key + held.id.encode() for key in keys}
