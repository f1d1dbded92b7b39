"""The moves, restores and purges that have begun and not ended, kept on disk for recovery."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from dedupd.daemon.quarantine.record import QuarantineRecord, RecordError
from dedupd.daemon.system import durable

FORMAT = 1
_RESERVE_BYTES = 1 << 20


class Action(StrEnum):
    """What is being done to a held file."""

    HOLD = "hold"
    RESTORE = "restore"
    PURGE = "purge"
    WRITE_OFF = "write off"  # the held file is gone, by another hand


@dataclass(frozen=True, slots=True)
class Intent:
    """An action that is about to begin, with all that is needed to conclude it."""

    action: Action
    held: QuarantineRecord
    by: str  # "daemon", "user" or "retention"
    reason: str = ""
    targets: tuple[str, ...] = ()  # where a restore puts each part
    as_arrival: bool = False

    @property
    def is_wanted_back(self) -> bool:
        """A file that the user restores by name is never moved again."""
        return self.by == "user"

    def pack(self) -> bytes:
        fields = {
            "format": FORMAT,
            "action": self.action.value,
            "by": self.by,
            "reason": self.reason,
            "targets": self.targets,
            "as_arrival": self.as_arrival,
            "record": self.held.as_stored(),
        }
        return json.dumps(fields).encode() + b"\n"

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        try:
            fields = json.loads(data)
            if fields["format"] != FORMAT:
                raise RecordError(f"it has format {fields['format']}; upgrade dedupd")
            action = Action(fields["action"])
            held = QuarantineRecord.unpack(json.dumps(fields["record"]).encode())
            targets = tuple(map(os.fspath, fields["targets"]))
            if len(targets) != (len(held.parts) if action is Action.RESTORE else 0):
                raise ValueError("its targets do not fit its files")
            by, reason = str(fields["by"]), str(fields["reason"])
            return cls(action, held, by, reason, targets, bool(fields["as_arrival"]))
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise RecordError(f"it is damaged ({type(error).__name__}: {error})") from None


class Journal:
    """A folder of entries. Each is a file with one line for each intent of a group."""

    def __init__(self, state_dir: str) -> None:
        self.folder = os.path.join(state_dir, "journal")
        self._reserve = os.path.join(state_dir, "reserve")
        durable.make_folders(self.folder, 0o700)

    def path_of(self, id: str) -> str:
        return os.path.join(self.folder, id + ".json")

    def ids(self) -> list[str]:
        return sorted(name[:-5] for name in os.listdir(self.folder) if name.endswith(".json"))

    def read_all(self, id: str) -> list[Intent]:
        with open(self.path_of(id), "rb") as file:
            return [Intent.unpack(line) for line in file.readlines() or [b""]]

    def read(self, id: str) -> Intent:
        """The first intent of an entry. Raises RecordError if any of them is damaged."""
        return self.read_all(id)[0]

    def unfinished(self) -> set[str]:
        """The ids of the held files that any entry is about."""
        found = set(ids := self.ids())
        for id in ids:
            with suppress(RecordError):
                found.update(intent.held.id for intent in self.read_all(id))
        return found

    def write(self, id: str, intents: list[Intent]) -> None:
        """An entry with no intents left is removed."""
        if intents:
            durable.write_file(self.path_of(id), b"".join(map(Intent.pack, intents)))
        else:
            durable.remove_file(self.path_of(id))

    def keep_reserve(self) -> None:
        """Set room aside, so that a full disk cannot block the purge that would free it."""
        if not os.path.exists(self._reserve):
            durable.write_file(self._reserve, os.urandom(_RESERVE_BYTES))

    def spend_reserve(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._reserve)
