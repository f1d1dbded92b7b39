"""What each plan of a command or the page did, step by step, so that it can be undone."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from dedupd.daemon.quarantine.record import RecordError
from dedupd.daemon.system.attributes import Attributes
from dedupd.index import system
from dedupd.index.storage.store import Store, Table

FORMAT = 1
_NEEDED = bytes(8)  # in place of a batch's number, which is never 0
_PATHS, _BY_PATH = ("path", "top", "folder", "litter"), ("sources", "archives", "members", "names")


class Moved(NamedTuple):
    """A picture that a batch held."""

    id: str
    path: str


@dataclass(frozen=True, slots=True)
class Made:
    """A file that a batch added."""

    path: str
    digest: bytes
    size: int
    sources: dict[str, bytes]  # the digest of each file that it was made from
    top: str  # the nearest folder above it that was there before
    alone: bool  # it had no companion then
    family: str = ""  # files that name the same one are taken away together, or not at all
    replaced: str = ""  # the id of the held file whose place it took
    archives: dict[str, list[int]] = field(default_factory=dict)  # those it was made from
    members: dict[str, list[bytes]] = field(default_factory=dict)  # in each, the digests it used
    names: dict[str, list[str]] = field(default_factory=dict)  # in each, those members' names
    is_rest: bool = False  # its folder need not be indexed
    time_ns: int = 0  # release 0.3 did not note it
    may_lack_sources: bool = False  # a sidecar that release 0.3 wrote


def archive_stamp(path: str) -> list[int]:
    """Its size and date, or nothing if it is gone."""
    with suppress(OSError):
        found = system.stat(path)
        return [found.st_size, found.st_mtime_ns]
    return []


class Emptied(NamedTuple):
    """A folder that a batch removed, because it had moved all of its files away."""

    folder: str
    litter: str  # the folder in the quarantine that has its .DS_Store and the like
    attributes: Attributes


@dataclass(slots=True)
class Batch:
    """The steps of one plan. Each is noted before it is taken; the disk shows if it was."""

    _store: Store
    _heads: Table
    _steps: Table
    command: str  # a plan with none leaves no batch
    time: float = field(default_factory=time.time)
    is_purge: bool = False
    key: bytes = b""  # until the first step, it is not stored

    def note(self, steps: Sequence[Moved | Made | Emptied]) -> None:
        if not (self.command and steps):
            return
        with self._store.writing():
            self._begin()
            last = self._store.table("meta").add(b"batch steps", len(steps))
            for number, step in enumerate(steps, last - len(steps) + 1):
                self._steps.put(self.key + number.to_bytes(8), json.dumps(_as_json(step)).encode())

    def note_purge(self, keepers: Iterable[bytes]) -> None:
        """A command's purge ends all undoing. After retention's, undo must spare `keepers`."""
        if not self.command and len(self._heads):
            with self._store.writing():
                for digest in keepers:
                    self._steps.put(_NEEDED + digest, repr(self.time).encode())
        elif self.command and not self.is_purge:
            with self._store.writing():
                self._heads.clear()
                self._steps.clear()
                self.is_purge = True
                self._begin()

    def is_needed(self, made: Made) -> bool:
        """Whether a file has been purged, since this batch, that had `made` as its keeper."""
        return float(self._steps.get(_NEEDED + made.digest) or 0) >= self.time

    def _begin(self) -> None:
        if not self.key or self._heads.get(self.key) is None:
            self.key = self._store.table("meta").add(b"batches", 1).to_bytes(8)
            head = {"command": self.command, "time": self.time, "purge": self.is_purge}
            self._heads.put(self.key, json.dumps({"format": FORMAT} | head).encode())

    def steps(self) -> list[Moved | Made]:
        stored = (each for each in self._stored() if "folder" not in each)
        return [Moved(**each) if "id" in each else _made_from_json(each) for each in stored]

    def emptied(self) -> list[Emptied]:
        return [
            Emptied(each["folder"], each["litter"], Attributes.from_json(each["attributes"], True))
            for each in self._stored()
            if "folder" in each
        ]

    def _stored(self) -> Iterable[dict[str, Any]]:
        return (json.loads(packed) for _, packed in self._steps.items(self.key))

    def drop(self) -> None:
        with self._store.writing():
            self._heads.delete(self.key)
            self._steps.delete_under(self.key)


class Batches:
    """The batches that can still be undone."""

    def __init__(self, store: Store) -> None:
        self._tables = store, store.table("batches"), store.table("steps")

    def begin(self, command: str) -> Batch:
        return Batch(*self._tables, command)

    def follow(self, now: Callable[[str], str]) -> None:
        """A folder has moved, and `now` gives each path's new place."""
        store, _, steps = self._tables
        with store.writing():
            for key, packed in [each for each in steps.items() if not each[0].startswith(_NEEDED)]:
                fields = json.loads(packed)
                if now(own := fields.get("path") or fields["folder"]) == own:
                    continue  # what it was made from may still lie in the old place
                fields |= {name: now(fields[name]) for name in _PATHS if fields.get(name)}
                for name in (each for each in _BY_PATH if each in fields):
                    fields[name] = {now(path): value for path, value in fields[name].items()}
                steps.put(key, json.dumps(fields).encode())

    def last(self) -> Batch | None:
        for key, packed in self._tables[1].last(1):
            if (head := json.loads(packed))["format"] != FORMAT:
                raise RecordError(f"the last batch has format {head['format']}; upgrade dedupd")
            return Batch(*self._tables, head["command"], head["time"], head["purge"], key)
        return None


def _as_json(step: Moved | Made | Emptied) -> dict[str, Any]:
    if isinstance(step, Moved):
        return step._asdict()
    if isinstance(step, Emptied):
        return step._asdict() | {"attributes": step.attributes.as_json()}
    sources = {path: digest.hex() for path, digest in step.sources.items()}
    members = {path: [each.hex() for each in used] for path, used in step.members.items()}
    stored = {name: value for name, value in asdict(step).items() if name != "may_lack_sources"}
    return stored | {"digest": step.digest.hex(), "sources": sources, "members": members}


def _made_from_json(fields: dict[str, Any]) -> Made:
    sources = {path: bytes.fromhex(digest) for path, digest in fields["sources"].items()}
    members = {
        path: [*map(bytes.fromhex, used)] for path, used in fields.get("members", {}).items()
    }
    digest = bytes.fromhex(fields["digest"])
    made = replace(Made(**fields), digest=digest, sources=sources, members=members)
    return replace(
        made, may_lack_sources="members" not in fields and digest not in sources.values()
    )
