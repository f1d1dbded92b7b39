"""The record of a held picture. It is a file in the quarantine, so it outlives the index."""

import base64
import json
import os
import re
import secrets
import struct
import time
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from dedupd.daemon.event_log import timestamp
from dedupd.daemon.quarantine.roles import (
    Copy,
    LikelyCopy,
    OldKeeper,
    OldSidecar,
    Role,
    UserChoice,
    is_likely,
)
from dedupd.daemon.roots.companions import follows
from dedupd.daemon.system.attributes import Attributes
from dedupd.daemon.system.clock import EARLIEST_DATE, SYSTEM_CLOCK, Boot, Clock
from dedupd.daemon.system.paths import as_one_step, from_any_system, rebased, relative, slashed
from dedupd.index.comparison import Kind
from dedupd.index.errors import DedupdError
from dedupd.index.formats import Format, suffix_of
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import short_hash

FORMAT = 1
QUARANTINE = ".dedupd-quarantine"
RECORDS = "records"
ID = re.compile(r"[0-9a-f]{16}")
MOST_BYTES = 1 << 20
_CLOCK_STEP_SECONDS = 60.0
_LABELS_OF_FIRST_RELEASE = (".txt", ".json", ".xml", ".yml", ".yaml", ".caption")
_DAMAGE = ValueError, TypeError, LookupError, ArithmeticError, RecursionError, struct.error
_ROLE_NAMES = {
    Copy: "copy",
    LikelyCopy: "likely copy",
    OldKeeper: "old keeper",
    OldSidecar: "old sidecar",
    UserChoice: "choice",
}


class RecordError(DedupdError):
    """A record is damaged, or of a newer format."""


def new_id() -> str:
    """Ids sort by the time at which they were made."""
    return f"{time.time_ns() // 1000:013x}{secrets.randbits(12):03x}"


def quarantine_of(root: str, quarantine_dir: str | None) -> str:
    if not quarantine_dir:
        return os.path.join(root, QUARANTINE)
    return os.path.join(quarantine_dir, f"{os.path.basename(root)[:50]}-{short_hash(root).hex()}")


@dataclass(frozen=True, slots=True)
class HeldFile:
    """One file: the picture, or a companion that moved with it."""

    path: str  # where it came from
    held: str  # where it is
    digest: bytes
    size: int
    keeper: str
    keeper_digest: bytes
    keeper_size: int
    keeper_inode: int = field(default=0, compare=False)  # release 0.3 did not note it


@dataclass(frozen=True, slots=True, kw_only=True)
class QuarantineRecord:
    """A picture in the quarantine, with its companions and the keeper of each."""

    id: str
    time: float
    root: str
    quarantine: str
    parts: tuple[HeldFile, ...]  # the picture first
    kind: Kind
    reason: str
    fingerprint: Fingerprint
    owner: int  # kept here, since the quarantine's filesystem may have no owners
    role: Role
    # The mover fills these in: the attributes that each part had, and what `time` was measured by.
    attributes: tuple[Attributes, ...] = field(default=(), compare=False)
    boot: Boot = field(default=Boot(), compare=False)
    rules: str = ""  # the version of the rules that it was last judged by
    prefer: tuple[str, ...] = ()  # the folders with its keeper that the command preferred
    left: tuple[str, ...] = ()  # companions that stayed, with another picture

    @property
    def chosen(self) -> bool:
        return isinstance(self.role, UserChoice)

    @property
    def is_old_sidecar(self) -> bool:
        return isinstance(self.role, OldSidecar)

    @property
    def replaced(self) -> bool:
        """Whether a better version has taken its place."""
        return isinstance(self.role, OldKeeper) and not self.role.awaited

    @property
    def successor(self) -> str:
        """The file that a merge put in its place, if any."""
        if isinstance(self.role, OldSidecar):
            return self.role.sidecar
        return self.lead.keeper if self.replaced else ""

    @property
    def expires(self) -> bool:
        """Retention deletes only what is proven to be redundant."""
        return not (self.chosen or is_likely(self.role))

    @property
    def relies_on(self) -> tuple[str, ...]:
        """The paths, other than its keepers, at which a change is a reason to judge it again."""
        places = (self.lead.path, self.awaited) if self.awaited else ()
        return (self.role.sidecar, *places) if self.role.sidecar else places

    @property
    def awaited(self) -> str:
        """Where a better version is about to be put in its stead, if one is."""
        return self.role.awaited if isinstance(self.role, OldKeeper) else ""

    def with_successor_in_place(self) -> Self:
        """Once the better version is in the library, it is the keeper, and its source is not."""
        if not (isinstance(self.role, OldKeeper) and (path := self.role.awaited)):
            return self
        source = self.lead.keeper
        parts = tuple(replace(p, keeper=path) if p.keeper == source else p for p in self.parts)
        return replace(self, parts=parts, role=replace(self.role, awaited=""))

    @property
    def lead(self) -> HeldFile:
        return self.parts[0]

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def record_path(self) -> str:
        return os.path.join(self.quarantine, RECORDS, self.id + ".json")

    @property
    def is_in_its_root(self) -> bool:
        """False for a file in a `quarantine_dir`, whose drive can be unplugged by itself."""
        return self.quarantine == quarantine_of(self.root, None)

    def attributes_of(self, part: HeldFile) -> Attributes | None:
        return dict(zip(self.parts, self.attributes, strict=False)).get(part)

    def since(self, clock: Clock = SYSTEM_CLOCK) -> float:
        """When it was held, corrected if the clock was set since. In doubt it errs to later."""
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
            "likely": is_likely(self.role),
            "companions": [part.path for part in self.parts[1:]],
        }

    def pack(self) -> bytes:
        return json.dumps(self.as_stored()).encode() + b"\n"

    def as_stored(self) -> dict[str, Any]:
        files = [
            {
                "path": slashed(relative(part.path, self.root)),
                "held": slashed(relative(part.held, self.quarantine)),
                "sha256": part.digest.hex(),
                "size": part.size,
                "keeper": part.keeper,
                "keeper_sha256": part.keeper_digest.hex(),
                "keeper_size": part.keeper_size,
                "keeper_inode": part.keeper_inode,
            }
            for part in self.parts
        ]
        return {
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
            "role": _ROLE_NAMES[type(self.role)],
            "likely": is_likely(self.role),
            "waived": self.role.waived if isinstance(self.role, Copy) else (),
            "replaced": self.replaced,
            "original": self.role.original if isinstance(self.role, UserChoice) else "",
            "left": self.left,
            "prefer": self.prefer,
            "fingerprint": base64.b64encode(self.fingerprint.pack()).decode(),
        }

    @classmethod
    def unpack(cls, data: bytes) -> "QuarantineRecord":
        """Checks every field, so that no record can name a file outside its root or quarantine."""
        try:
            record = json.loads(data)
            if _typed(record["format"], int) != FORMAT:
                raise RecordError(f"it has format {record['format']}; upgrade dedupd")
            root, quarantine = _absolute(record["root"]), _absolute(record["quarantine"])
            parts = tuple(_part_from(file, root, quarantine) for file in record["files"])
            fingerprint = Fingerprint.unpack(base64.b64decode(record["fingerprint"]))
            if not ID.fullmatch(record["id"]) or fingerprint.digest != parts[0].digest:
                raise ValueError("its id or digest is wrong")
            if not 0 <= record["time"] < 2**37:
                raise ValueError("its time is wrong")
            boot_id, boot_date = record.get("boot", Boot())
            held = cls(
                id=record["id"],
                time=float(record["time"]),
                root=root,
                quarantine=quarantine,
                parts=parts,
                kind=Kind(record["kind"]),
                reason=_typed(record["reason"], str),
                fingerprint=fingerprint,
                owner=_typed(record["owner"], int),
                role=_role_from(record, parts[0].path, fingerprint),
                attributes=tuple(map(Attributes.from_json, record.get("attributes", ()))),
                boot=Boot(_typed(boot_id, str), _typed(boot_date, float)),
                rules=_typed(record.get("rules", ""), str),
                left=tuple(map(_absolute, record.get("left", ()))),
                prefer=tuple(map(_absolute, record.get("prefer", ()))),
            )
            if root != record["root"]:  # owners and modes mean nothing on another system
                held = replace(held, attributes=())
        except _DAMAGE as error:
            raise RecordError(f"it is damaged ({type(error).__name__}: {error})") from None
        return held if held.rules else _migrated(held)

    def found_in(self, root: str, quarantine: str) -> Self:
        """The same record, for the place where its drive is mounted now."""
        in_root = partial(rebased, old=self.root, new=root)
        in_quarantine = partial(rebased, old=self.quarantine, new=quarantine)
        parts = tuple(
            replace(p, path=in_root(p.path), held=in_quarantine(p.held), keeper=in_root(p.keeper))
            for p in self.parts
        )
        role = replace(self.role, sidecar=in_root(self.role.sidecar))
        if isinstance(role, OldKeeper):
            role = replace(role, awaited=in_root(role.awaited))
        elif isinstance(role, UserChoice):
            role = replace(role, original=in_root(role.original))
        left, prefer = (tuple(map(in_root, paths)) for paths in (self.left, self.prefer))
        moved = replace(self, root=root, quarantine=quarantine, parts=parts, role=role)
        return replace(moved, left=left, prefer=prefer)


def _part_from(file: Any, root: str, quarantine: str) -> HeldFile:
    return HeldFile(
        path=_inside(root, file["path"]),
        held=_inside(quarantine, file["held"]),
        digest=bytes.fromhex(file["sha256"]),
        size=_size(file["size"]),
        keeper=_absolute(file["keeper"]),
        keeper_digest=bytes.fromhex(file["keeper_sha256"]),
        keeper_size=_size(file["keeper_size"]),
        keeper_inode=_typed(file.get("keeper_inode", 0), int),
    )


def _role_from(record: Any, path: str, fingerprint: Fingerprint) -> Role:
    relies_on = list(map(_absolute, record.get("relies_on", ())))
    name = record["role"] if "role" in record else _role_of_old_record(record, path, fingerprint)
    if name == "old sidecar":
        return OldSidecar(relies_on[0])
    awaited = relies_on.pop() if path in relies_on else ""
    sidecar = next((each for each in relies_on if each != path), "")
    waived = tuple(tuple(map(str, each)) for each in record.get("waived", ()))
    roles: dict[str, Role] = {
        "copy": Copy(sidecar, waived),
        "likely copy": LikelyCopy(sidecar, waived),
        "old keeper": OldKeeper(sidecar, waived, awaited, bool(record.get("likely"))),
        "choice": UserChoice(
            sidecar, _absolute(record["original"]) if record.get("original") else ""
        ),
    }
    return roles[name]


def _role_of_old_record(record: Any, path: str, fingerprint: Fingerprint) -> str:
    """Earlier releases did not write the role down, but their other keys imply it."""
    if fingerprint.format is Format.UNKNOWN:
        return "old sidecar"
    if _typed(record["chosen"], bool):
        return "choice"
    return "old keeper" if record.get("replaced") or path in record.get("relies_on", ()) else "copy"


def _migrated(held: QuarantineRecord) -> QuarantineRecord:
    """Release 0.1.0, which noted no rules, called two things a choice that were none.

    One is a plain exact copy. The other took along a RAW, clip or sidecar that the keeper lacks,
    and the user was never told. Both are judged as copies, so the second goes back. That check
    writes today's rules into the record, so each record comes through here only until then.
    """
    is_clone = held.kind is Kind.EXACT and len(held.parts) == 1
    alone = (p.path for p in held.parts[1:] if p.digest != p.keeper_digest and follows(p.path))
    took_more = any(suffix_of(path) not in _LABELS_OF_FIRST_RELEASE for path in alone)
    return replace(held, role=Copy()) if held.chosen and (is_clone or took_more) else held


def _typed(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(f"{value!r} is no {kind.__name__}")
    return value


def _size(value: Any) -> int:
    if not 0 <= _typed(value, int) < 2**63:
        raise ValueError(f"{value} is no size")
    return int(value)


def _absolute(path: Any) -> str:
    path = from_any_system(_typed(path, str))
    if b"\0" in os.fsencode(path) or os.path.abspath(path) != path:
        raise ValueError(f"{path!r} is no plain path")
    return str(path)


def _inside(folder: str, path: Any) -> str:
    steps = _typed(path, str).split("/")
    if not all(steps) or steps != list(map(as_one_step, steps)):
        raise ValueError(f"{path!r} is not a relative path on this system")
    return _absolute(os.path.join(folder, *steps))
