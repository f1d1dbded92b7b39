"""Remember what each merge wrote into a sidecar, since other programs overwrite sidecars."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import Any

from dedupd.daemon.event_log import Event, event
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import Catalog, short_hash
from dedupd.index.storage.rewrites import is_same_sign, sign_of
from dedupd.index.storage.store import Store

_TABLE = "merged"  # the sidecar's path and the digest that it was written with: JSON
_SAME_PICTURE_BITS = 4  # of the hash, which may differ once a program has saved it again


@dataclass(frozen=True, slots=True)
class MergedFacts:
    """What one merge added to one picture's sidecar."""

    digest: bytes
    size: int
    hashes: tuple[int, ...]  # the picture's perceptual hash, if it has one
    packets: tuple[bytes, ...]  # XMP with nothing but the facts that were added
    sign: bytes = b""  # of the picture's coded data; release 0.3 noted none

    @staticmethod
    def of(known: Fingerprint, packets: tuple[bytes, ...]) -> "MergedFacts":
        return MergedFacts(known.digest, known.size, known.hashes[:1], packets, sign_of(known))

    def is_about(self, found: Fingerprint) -> bool:
        """Whether a file is still that picture, though it may have been tagged or replaced."""
        pairs = ((ours, theirs) for ours in self.hashes for theirs in found.hashes)
        is_alike = any((a ^ b).bit_count() <= _SAME_PICTURE_BITS for a, b in pairs)
        return is_alike or self.has_same_data(found)

    def has_same_data(self, found: Fingerprint) -> bool:
        return found.digest == self.digest or is_same_sign(self.sign, sign_of(found))


@dataclass(frozen=True, slots=True)
class Record:
    """Merged facts as the store has them."""

    key: bytes
    picture: str  # where it was then
    facts: MergedFacts
    written: bytes  # the digest that the sidecar had
    time: float

    def picture_now(self, catalog: Catalog, counts: Callable[[str], bool] = bool) -> str:
        """If it was moved or renamed, a file with its bytes stands for it: one with a sidecar."""
        entry, is_there = catalog.entry(self.picture), os.path.lexists(self.picture)
        there = catalog.picture(entry.picture) if entry else None
        if is_there and (not there or self.facts.has_same_data(there)):
            return self.picture
        entries = catalog.files_of(catalog.picture_with(self.facts.digest, self.facts.size))
        paths = sorted(entry.path for entry in entries if counts(entry.path))
        with_sidecar = (path for path in paths if os.path.lexists(path + ".xmp"))
        return next(with_sidecar, self.picture if is_there or not paths else paths[0])


def as_fields(picture: str, facts: MergedFacts, sidecar: bytes) -> dict[str, Any]:
    """As the index and the log have them. `sidecar` is what is written."""
    return {
        "picture": picture,
        "digest": facts.digest.hex(),
        "size": facts.size,
        "hashes": facts.hashes,
        "sign": facts.sign.hex(),
        "packets": [packet.decode() for packet in facts.packets],
        "written": hashlib.sha256(sidecar).hexdigest(),
        "time": time.time(),
    }


def remember(store: Store, sidecar: str, fields: dict[str, Any]) -> None:
    key = short_hash(sidecar) + bytes.fromhex(fields["written"])
    store.table(_TABLE).put(key, json.dumps(fields).encode())


def forget(store: Store, sidecar: str, written: bytes) -> None:
    store.table(_TABLE).delete(short_hash(sidecar) + written)


def hand_on(store: Store, held: QuarantineRecord) -> list[Event]:
    """Before a purge, have its keeper's sidecar looked after. The events are for a rebuild."""
    lead, events = held.lead, []
    if held.chosen or lead.keeper == lead.path:
        return []
    own = (each for each in records(store, lead.path + ".xmp") if each.picture == lead.path)
    for record in [each for each in own if each.facts.is_about(held.fingerprint)]:
        fields = as_fields(lead.keeper, record.facts, record.key)  # no sidecar has those bytes
        remember(store, lead.keeper + ".xmp", fields)
        events.append(event("remembered", lead.keeper + ".xmp", merged=fields))
    return events


def follow(store: Store, now: Callable[[str], str]) -> list[Event]:
    """A folder has moved, and `now` gives each path's new place. The events are for a rebuild."""
    events = []
    for key, value in list(store.table(_TABLE).items()):
        fields = json.loads(value) | {"written": key[-32:].hex()}
        if (picture := now(fields["picture"])) != fields["picture"]:
            store.table(_TABLE).delete(key)
            remember(store, picture + ".xmp", moved := fields | {"picture": picture})
            events.append(
                event(
                    "remembered",
                    picture + ".xmp",
                    merged=moved,
                    renamed_from=fields["picture"] + ".xmp",
                )
            )
    return events


def accept(catalog: Catalog, pictures: Set[str]) -> dict[str, str]:
    """Stop looking after the sidecars of these pictures. Gives the path that each had then."""
    former = {}
    for record in records(catalog.store) if pictures else ():
        if (picture := record.picture_now(catalog)) in pictures:
            catalog.store.table(_TABLE).delete(record.key)
            former[picture] = record.picture
    return former


def all_fields(store: Store) -> Iterator[dict[str, Any]]:
    for key, value in store.table(_TABLE).items():
        yield json.loads(value) | {"written": key[-32:].hex()}


def records(store: Store, sidecar: str = "") -> Iterator[Record]:
    for key, value in store.table(_TABLE).items(short_hash(sidecar) if sidecar else b""):
        fields = json.loads(value)
        facts = MergedFacts(
            digest=bytes.fromhex(fields["digest"]),
            size=fields["size"],
            hashes=tuple(fields["hashes"]),
            packets=tuple(packet.encode() for packet in fields["packets"]),
            sign=bytes.fromhex(fields.get("sign", "")),
        )
        yield Record(key, fields["picture"], facts, key[-32:], fields["time"])
