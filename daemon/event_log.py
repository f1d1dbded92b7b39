"""The event log: a JSON object a line, appended by any dedupd process."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise, takewhile
from typing import Any

from dedupd.daemon.system import durable, text
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.native import native
from dedupd.index import system
from dedupd.index.comparison import SAME_BYTES

FORMAT = 1
ROTATE_BYTES = 16 << 20
ROTATED_FILES = 9
_TAIL_BYTES = 1 << 18
_RELATIONS = {"exact": "it is identical to", "similar": "it looks like"}

Event = dict[str, Any]


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)  # noqa: TID251
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def event(name: str, path: str, **fields: Any) -> Event:
    return {"time": timestamp(), "event": name, "path": path, **fields, "v": FORMAT}


def parse(line: bytes) -> Event | None:
    """None for a line that is damaged."""
    with suppress(ValueError, RecursionError):
        found = json.loads(line)
        names = ("time", "event", "path")
        if isinstance(found, dict) and all(isinstance(found.get(name), str) for name in names):
            return found
    return None


def details_of(event: Event) -> str:
    if event["event"] == "scanned":
        indexed = f"indexed {text.count(event.get('files', 0), 'file')}"
        if copies := event.get("exact_copies", 0):
            return f"{indexed}, including {text.count(copies, 'exact duplicate')}"
        return indexed
    if companion := event.get("companion_of"):
        return f"with {companion}"
    if source := event.get("source"):
        return f"from {source}"
    reason = str(event.get("reason", ""))
    if origin := event.get("origin"):
        reason = f"another file is now at {origin}" + (f"; {reason}" if reason else "")
    keeper = str(event.get("keeper"))
    if "kind" not in event or keeper in reason:
        return reason
    match = f"{_RELATIONS.get(str(event['kind']), 'it matches')} {keeper}"
    return match if reason == SAME_BYTES.reason else f"{match}: {reason}"


def describe(event: Event) -> str:
    line = f"{event['event']} {event['path']}"
    line += f" ({details})" if (details := details_of(event)) else ""
    if event["event"] == "scanned" and event.get("files"):
        line += ". A first scan moves nothing. Run `dedupd clean` to see the duplicates."
    return line


def _read_from(descriptor: int, start: int) -> bytes:
    os.lseek(descriptor, start, os.SEEK_SET)
    return os.read(descriptor, _TAIL_BYTES)


class EventLog:
    """The log's files in a state folder. Its `listener` hears what this process appends."""

    def __init__(self, state_dir: str) -> None:
        self.path = os.path.join(state_dir, "events.jsonl")
        self.lock_path = os.path.join(state_dir, "events.lock")
        self.listener: Callable[[Event], None] = lambda _: None

    def append(self, events: list[Event], sync: bool = False) -> None:
        if not events:
            return
        lines = "".join(json.dumps(each) + "\n" for each in events).encode()
        with locked(self.lock_path):
            descriptor = self._open_for_appending()
            try:
                end = system.fstat(descriptor).st_size
                try:
                    durable.write_all(descriptor, lines)
                except OSError:
                    os.ftruncate(descriptor, end)
                    raise
                if sync:
                    native.sync(descriptor)
            finally:
                os.close(descriptor)
            if not end:
                native.sync_folder(os.path.dirname(self.path))
        for each in events:
            self.listener(each)

    def warn(self, path: str, reason: str, **fields: Any) -> None:
        """On a full disk only the listener hears of it."""
        warning = event("warning", path, **fields, reason=reason)
        try:
            self.append([warning])
        except OSError:
            self.listener(warning)

    def append_once(self, events: list[Event]) -> None:
        """For a move that was cut short, and may or may not have been logged."""
        ids = {each["id"] for each in events}
        # An id begins with its time, so few other lines have what these ids have in common.
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*ids, strict=False))
        prefix = "".join(letters[0] for letters in shared).encode()
        found = self.read(containing=prefix) if ids else ()
        logged = {(e["id"], e["event"], e["path"]) for e in found if str(e.get("id")) in ids}
        new = [e for e in events if (e["id"], e["event"], e["path"]) not in logged]
        self.append(new, sync=True)

    def _open_for_appending(self) -> int:
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
        descriptor = system.open_shared(self.path, flags, 0o600)
        try:
            size = system.fstat(descriptor).st_size
            if size and _read_from(descriptor, size - 1) != b"\n":  # a crash tore the last line
                start = max(0, size - _TAIL_BYTES)
                size = start + _read_from(descriptor, start).rfind(b"\n") + 1
                os.ftruncate(descriptor, size)
        except BaseException:
            os.close(descriptor)
            raise
        if size < ROTATE_BYTES:
            return descriptor
        os.close(descriptor)
        names = self.files()
        for older, newer in pairwise(names):
            with suppress(FileNotFoundError):
                native.replace(newer, older)
        return system.open_shared(self.path, flags, 0o600)

    def files(self) -> list[str]:
        """Oldest first; not all need exist."""
        return [f"{self.path}.{n}" for n in range(ROTATED_FILES, 0, -1)] + [self.path]

    def lines(self) -> Iterator[bytes]:
        for path in self.files():
            with suppress(FileNotFoundError), open(path, "rb", opener=system.open_shared) as file:
                yield from (line for line in file if line.endswith(b"\n"))

    def read(self, containing: bytes = b"") -> Iterator[Event]:
        return filter(None, (parse(line) for line in self.lines() if containing in line))

    def recent(self, limit: int) -> list[Event]:
        """Newest first, from the end of the current file alone."""
        with suppress(FileNotFoundError), open(self.path, "rb", opener=system.open_shared) as file:
            file.seek(max(0, system.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return list(filter(None, map(parse, reversed(file.readlines()[-limit:]))))
        return []

    def position(self) -> tuple[int, int]:
        """The current file's inode and size, to `follow` from."""
        with suppress(FileNotFoundError):
            stat = system.stat(self.path)
            return stat.st_ino, stat.st_size
        return 0, 0

    def follow(self, position: tuple[int, int]) -> Iterator[Event]:
        """Events after `position`, for ever and across rotations."""
        inode, offset = position
        while True:
            with (
                suppress(FileNotFoundError),
                open(self.path, "rb", opener=system.open_shared) as file,
            ):
                opened = system.fstat(file.fileno()).st_ino
                file.seek(offset if opened == inode else 0)
                rotated = False
                while not rotated:
                    rotated = self.position()[0] != opened
                    while (line := file.readline()).endswith(b"\n"):
                        yield from filter(None, [parse(line)])
                    file.seek(-len(line), os.SEEK_CUR)
                    time.sleep(0.2)
            inode = -1
            time.sleep(0.2)
