"""Bring back from the log what only a lost index knew: the user's marks, and merged facts."""

import os
from collections import defaultdict
from contextlib import suppress
from typing import Any

from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate import merged_facts
from dedupd.index.records import Mark
from dedupd.index.storage.catalog import path_key
from dedupd.index.storage.store import Store

_BY_PATH, _BY_CONTENT = b"recalled path ", b"recalled content "


class Recalled:
    """The marks wait in the new index until a first scan comes to their files."""

    def __init__(self, store: Store) -> None:
        self._store, self._meta = store, store.table("meta")

    def read(self, log: EventLog) -> None:
        marks: dict[str, Mark] = defaultdict(lambda: Mark(0))
        digests: dict[str, str] = {}
        merges: dict[str, list[dict[str, Any]]] = defaultdict(list)  # by sidecar, the oldest first
        for event in log.read():
            name, path = event["event"], event["path"]
            if name == "marked":
                marks[path] |= Mark.KEPT
                digests[path] = str(event.get("sha256", ""))
                merges.pop(path + ".xmp", None)
            elif name == "restored" and event.get("by") == "user":
                marks[path] |= Mark.RESTORED
            elif name in ("unmarked", "quarantined"):
                marks.pop(path, None)
            elif name == "added" and isinstance(event.get("merged"), dict):
                merges[path].append(event["merged"])
            elif name == "removed" and merges.get(path):
                merges[path].pop()
        with self._store.writing():
            for path, mark in marks.items():
                self._meta.put(_BY_PATH + path_key(path), bytes([mark]))
                if digests.get(path) and not os.path.lexists(path):
                    self._meta.put(_BY_CONTENT + digests[path][:64].encode(), bytes([mark]))
            for sidecar, fields in ((s, each) for s in merges for each in merges[s]):
                with suppress(LookupError, ValueError):  # a line that was edited by hand
                    merged_facts.remember(self._store, sidecar, fields)

    def marks_of(self, path: str) -> Mark:
        """They are given only once, so that they do not outlive a later `keep --undo`."""
        if marks := self._marks_at(key := _BY_PATH + path_key(path)):
            self._meta.delete(key)
        return marks

    def marks_of_content(self, digest: bytes) -> Mark:
        """Of a file that is no longer where it was marked. Any file with its bytes may be it."""
        return self._marks_at(_BY_CONTENT + digest.hex().encode())

    def _marks_at(self, key: bytes) -> Mark:
        return Mark(int.from_bytes(self._meta.get(key) or b""))
