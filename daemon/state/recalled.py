"""Bring back from the log what only a lost index knew: marks, merged facts and rewritten files."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dedupd.daemon.engine import merged_facts
from dedupd.daemon.event_log import Event, EventLog, event
from dedupd.daemon.planners.damage.changes import note_rewrite_of
from dedupd.index.damage.health import Health
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import CHOICES, Entry, Fingerprint, Mark
from dedupd.index.storage.catalog import Catalog, path_key

_BY_PATH, _BY_CONTENT = b"recalled path ", b"recalled content "
_MARKS = {"kept": Mark.KEPT, "restored": Mark.RESTORED}
_LOGGED = b"merges are logged"
_LONGEST_SIGN = 256  # a longer one was edited by hand, and would not fit in a key


class _History:
    """The marks and the merges that are still in force at the end of the log."""

    def __init__(self) -> None:
        self.marks: dict[str, tuple[Mark, str]] = {}  # by path, with the file's digest if known
        self.merges: dict[str, list[dict[str, Any]]] = defaultdict(list)  # by sidecar, in order
        self.rewritten: set[str] = set()  # the signs of contents that a program wrote over

    def follow(self, event: Event) -> None:
        name, path, digest = event["event"], event["path"], str(event.get("sha256", ""))
        if mark := _mark_given_by(event):
            self.marks[path] = self.marks.get(path, (mark, ""))[0] | mark, digest
            self.marks.pop(str(event.get("renamed_from")), None)
        elif name in ("unmarked", "quarantined"):
            self.marks.pop(path, None)
        elif name in ("added", "remembered") and isinstance(merged := event.get("merged"), dict):
            self.merges[path].append(merged)
            self.merges.pop(str(event.get("renamed_from")), None)
        elif name == "remembered" and (sign := event.get("rewritten")):
            self.rewritten.add(str(sign))
        elif name == "removed" and self.merges.get(path):
            self.merges[path].pop()
        if name == "marked":  # which accepts its sidecar as it is
            for picture in (path, event.get("merged_as")):
                self.merges.pop(f"{picture}.xmp", None)


def marks_for_the_log(entry: Entry, digest: bytes, **more: str) -> list[Event]:
    """With its digest in the log, a marked file is found again under any name."""
    names = (name for name, mark in _MARKS.items() if mark in entry.marks)
    return [
        event("remembered", entry.path, mark=name, sha256=digest.hex(), **more) for name in names
    ]


def _mark_given_by(event: Event) -> Mark | None:
    if event["event"] == "remembered":
        return _MARKS.get(str(event.get("mark")))
    is_restored = event["event"] == "restored" and event.get("by") == "user"
    return Mark.KEPT if event["event"] == "marked" else Mark.RESTORED if is_restored else None


def _has(path: str, digest: str) -> bool:
    with suppress(OSError, ChangedError):
        return digest_of(path)[0].hex() == digest
    return False


class Recalled:
    """The marks wait in the new index until a scan comes to their files."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._store = catalog, catalog.store
        self._meta = catalog.store.table("meta")

    def read(self, log: EventLog) -> None:
        history = _History()
        for each in log.read():
            history.follow(each)
        with self._store.writing():
            for path, (mark, digest) in history.marks.items():
                self._meta.put(_BY_PATH + path_key(path), bytes([mark]))
                if digest and not _has(path, digest):
                    self._meta.put(_BY_CONTENT + digest[:64].encode(), bytes([mark]))
            for sign in history.rewritten:
                with suppress(ValueError):
                    self._catalog.rewrites.add(bytes.fromhex(sign)[:_LONGEST_SIGN])
            for sidecar, merges in history.merges.items():
                for fields in merges:
                    with suppress(LookupError, ValueError):  # a line that was edited by hand
                        merged_facts.remember(self._store, sidecar, fields)
            self._meta.put(_LOGGED, b"1")

    def log_what_only_the_index_has(self, log: EventLog) -> None:
        """Release 0.3 logged neither merges nor rewrites, nor the digests of marked files."""
        if not self._meta.get(_LOGGED):
            merges = merged_facts.all_fields(self._store)
            events = [event("remembered", each["picture"] + ".xmp", merged=each) for each in merges]
            for entry in (each for each in self._catalog.all_entries() if each.marks & CHOICES):
                if (known := self._catalog.picture(entry.picture)) and known.is_hashed:
                    events += marks_for_the_log(entry, known.digest)
            for picture, known in list(self._rewritten()):
                for entry in self._catalog.files_of(picture, limit=1):
                    earlier = Health.of(known).earlier
                    events += note_rewrite_of(self._catalog, entry.path, earlier, known.size)
            log.append(events, sync=True)
            self._meta.put(_LOGGED, b"1")

    def _rewritten(self) -> Iterator[tuple[int, Fingerprint]]:
        return (each for each in self._catalog.all_pictures() if Health.of(each[1]).earlier)

    def marks_of(self, path: str) -> Mark:
        """They are given only once, so that they do not outlive a later `keep --undo`."""
        if marks := self._marks_at(key := _BY_PATH + path_key(path)):
            self._meta.delete(key)
        return marks

    def await_path(self, path: str, marks: Mark) -> None:
        self._meta.put(_BY_PATH + path_key(path), bytes([marks]))

    def await_content(self, digest: bytes, marks: Mark) -> None:
        self._meta.put(_BY_CONTENT + digest.hex().encode(), bytes([marks]))

    def marks_of_content(self, digest: bytes) -> Mark:
        """Of a file that is no longer where it was marked. Any file with its bytes may be it."""
        return self._marks_at(_BY_CONTENT + digest.hex().encode())

    def _marks_at(self, key: bytes) -> Mark:
        return Mark(int.from_bytes(self._meta.get(key) or b""))
