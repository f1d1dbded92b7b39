"""The record of a held picture. It lies in the quarantine, so it outlives the index."""

import base64
import json
import os
import re
import secrets
import struct
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

from dedupd.daemon.event_log import timestamp
from dedupd.daemon.quarantine.attributes import Attributes
from dedupd.daemon.system.clock import EARLIEST_DATE, SYSTEM_CLOCK, Boot, Clock
from dedupd.daemon.system.paths import is_within, relative
from dedupd.index.comparison import Kind
from dedupd.index.errors import DedupdError
from dedupd.index.formats import Format
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import short_hash

FORMAT = 1
QUARANTINE = ".dedupd-quarantine"
RECORDS = "records"
ID = re.compile(r"[0-9a-f]{16}")
MOST_BYTES = 1 << 20
_CLOCK_STEP_SECONDS = 60.0
_DAMAGE = ValueError, TypeError, LookupError, ArithmeticError, RecursionError, struct.error


class RecordError(DedupdError):
    """A record is damaged, or of a newer format."""


def new_id() -> str:
    """Sorts by time."""
    return f"{time.time_ns() // 1000:013x}{secrets.randbits(12):03x}"


def quarantine_of(root: str, quarantine_dir: str | None) -> str:
    if not quarantine_dir:
        return os.path.join(root, QUARANTINE)
    return os.path.join(quarantine_dir, f"{os.path.basename(root)[:50]}-{short_hash(root).hex()}")


@dataclass(frozen=True, slots=True)
class Part:
    """One file: the picture, or a companion that moved with it."""

    path: str  # where it came from
    held: str  # where it is
    digest: bytes
    size: int
    keeper: str
    keeper_digest: bytes
    keeper_size: int
    named: bool = False  # to the user who chose to give it up, as the only one


@dataclass(frozen=True, slots=True)
class Held:
    """A picture in the quarantine, with its companions and the keeper of each."""

    id: str
    time: float
    root: str
    quarantine: str
    parts: tuple[Part, ...]  # the picture first
    kind: Kind
    reason: str
    fingerprint: Fingerprint
    owner: int  # kept here, since the quarantine's filesystem may have no owners
    chosen: bool = False  # by the user, so it does not depend on its keeper
    # The mover fills these in: the attributes that each part had, and what `time` was measured by.
    attributes: tuple[Attributes, ...] = field(default=(), compare=False)
    boot: Boot = field(default=Boot(), compare=False)
    rules: str = ""  # the version of the rules that it was last judged by
    relies_on: tuple[str, ...] = ()  # beside its keepers: a sidecar, or what is to take its place
    waived: tuple[tuple[str, ...], ...] = ()  # contradictions: a name, its value and the keeper's
    replaced: bool = False  # its keeper is a better file that took its place
    left: tuple[str, ...] = ()  # companions that stayed, with another picture

    @property
    def is_old_sidecar(self) -> bool:
        """One that a merge replaced. No other file that is no picture ever leads."""
        return self.fingerprint.format is Format.UNKNOWN

    @property
    def awaited(self) -> str:
        """Where a better file was about to take its place, when the record was written."""
        is_leaving = self.lead.path in self.relies_on and not self.is_old_sidecar
        return self.relies_on[-1] if is_leaving else ""

    def replaced_by(self, path: str) -> Self:
        """Its keeper is now the copy at `path`, and no longer that copy's source."""
        source = self.lead.keeper
        parts = tuple(replace(p, keeper=path) if p.keeper == source else p for p in self.parts)
        relies_on = tuple(each for each in self.relies_on if each not in (path, self.lead.path))
        return replace(self, parts=parts, relies_on=relies_on, replaced=True)

    @property
    def lead(self) -> Part:
        return self.parts[0]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def record_path(self) -> str:
        return os.path.join(self.quarantine, RECORDS, self.id + ".json")

    @property
    def is_in_its_root(self) -> bool:
        """And not in a quarantine_dir, whose drive can be unplugged by itself."""
        return self.quarantine == quarantine_of(self.root, None)

    def attributes_of(self, part: Part) -> Attributes | None:
        return dict(zip(self.parts, self.attributes, strict=False)).get(part)

    def since(self, clock: Clock = SYSTEM_CLOCK) -> float:
        """When it was held, by the date as it is set now. In doubt, later than the truth."""
        now, since = clock.date(), self.time
        if self.boot.id and (boot := clock.boot(now)).id == self.boot.id:
            ahead = boot.date - self.boot.date
            if ahead > _CLOCK_STEP_SECONDS:
                since = min(now, since + ahead)
        return since if since >= EARLIEST_DATE else max(now, since)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "time": timestamp(self.time),
            "path": self.lead.path,
            "held": self.lead.held,
            "keeper": self.lead.keeper,
            "kind": self.kind.value,
            "reason": self.reason,
            "bytes": self.size,
            "chosen": self.chosen,
            "companions": [part.path for part in self.parts[1:]],
        }

    def pack(self) -> bytes:
        files = [
            {
                "path": relative(part.path, self.root),
                "held": relative(part.held, self.quarantine),
                "sha256": part.digest.hex(),
                "size": part.size,
                "keeper": part.keeper,
                "keeper_sha256": part.keeper_digest.hex(),
                "keeper_size": part.keeper_size,
                "named": part.named,
            }
            for part in self.parts
        ]
        record = {
            "format": FORMAT,
            "id": self.id,
            "time": self.time,
            "root": self.root,
            "quarantine": self.quarantine,
            "kind": self.kind.value,
            "reason": self.reason,
            "owner": self.owner,
            "chosen": self.chosen,
            "files": files,
            "attributes": [each.as_json() for each in self.attributes],
            "boot": self.boot,
            "rules": self.rules,
            "relies_on": self.relies_on,
            "waived": self.waived,
            "replaced": self.replaced,
            "left": self.left,
            "fingerprint": base64.b64encode(self.fingerprint.pack()).decode(),
        }
        return json.dumps(record, indent=1).encode() + b"\n"

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        """Trusts nothing: no record can name a file outside its root or its quarantine."""
        try:
            record = json.loads(data)
            if _typed(record["format"], int) != FORMAT:
                raise RecordError(f"it has format {record['format']}; upgrade dedupd")
            root, quarantine = _absolute(record["root"]), _absolute(record["quarantine"])
            parts = tuple(
                Part(
                    _inside(root, file["path"]),
                    _inside(quarantine, file["held"]),
                    bytes.fromhex(file["sha256"]),
                    _size(file["size"]),
                    _absolute(file["keeper"]),
                    bytes.fromhex(file["keeper_sha256"]),
                    _size(file["keeper_size"]),
                    _typed(file.get("named", False), bool),
                )
                for file in record["files"]
            )
            fingerprint = Fingerprint.unpack(base64.b64decode(record["fingerprint"]))
            if not ID.fullmatch(record["id"]) or fingerprint.digest != parts[0].digest:
                raise ValueError("its id or digest is wrong")
            if not 0 <= record["time"] < 2**37:
                raise ValueError("its time is wrong")
            kind, reason = Kind(record["kind"]), _typed(record["reason"], str)
            rest = fingerprint, _typed(record["owner"], int), _typed(record["chosen"], bool)
            attributes = tuple(map(Attributes.from_json, record.get("attributes", ())))
            boot_id, boot_date = record.get("boot", Boot())
            boot = Boot(_typed(boot_id, str), _typed(boot_date, float))
            rules = _typed(record.get("rules", ""), str)
            relies_on = tuple(map(_absolute, record.get("relies_on", ())))
            waived = tuple(tuple(map(str, each)) for each in record.get("waived", ()))
            left = tuple(map(_absolute, record.get("left", ())))
            judged = rules, relies_on, waived, _typed(record.get("replaced", False), bool), left
        except _DAMAGE as error:
            raise RecordError(f"it is damaged ({type(error).__name__}: {error})") from None
        first = record["id"], float(record["time"]), root, quarantine, parts, kind, reason
        return cls(*(*first, *rest, attributes, boot, *judged))

    def found_in(self, root: str, quarantine: str) -> Self:
        """The same record, where its drive is mounted now."""

        def rebased(path: str, old: str, new: str) -> str:
            return os.path.join(new, relative(path, old)) if is_within(path, old) else path

        parts = tuple(
            replace(
                part,
                path=rebased(part.path, self.root, root),
                held=rebased(part.held, self.quarantine, quarantine),
                keeper=rebased(part.keeper, self.root, root),
            )
            for part in self.parts
        )
        relies_on = tuple(rebased(path, self.root, root) for path in self.relies_on)
        left = tuple(rebased(path, self.root, root) for path in self.left)
        moved = replace(self, root=root, quarantine=quarantine, parts=parts)
        return replace(moved, relies_on=relies_on, left=left)


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"{value!r} is no {kind.__name__}")
    return value


def _size(value: Any) -> int:
    if not 0 <= _typed(value, int) < 2**63:
        raise ValueError(f"{value} is no size")
    return int(value)


def _absolute(path: Any) -> str:
    if b"\0" in os.fsencode(_typed(path, str)) or os.path.abspath(path) != path:
        raise ValueError(f"{path!r} is no plain path")
    return str(path)


def _inside(folder: str, path: Any) -> str:
    if os.path.isabs(_typed(path, str)) or not path:
        raise ValueError(f"{path!r} is not relative")
    return _absolute(os.path.join(folder, path))
