"""Find, and read again, the files that a held picture depends on."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from dedupd.daemon.judge.decision import Decision, decide, sidecar_holds
from dedupd.daemon.judge.keeper_search import KeeperSearch
from dedupd.daemon.judge.proof import Proof, keeper_of, prove, read_now
from dedupd.daemon.library.dataset_labels import is_label_name
from dedupd.daemon.policy.files import File, Occasion
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import Held, Part
from dedupd.daemon.roots.companions import follows, name_beside
from dedupd.index.comparison import Comparison
from dedupd.index.errors import ChangedError, DedupdError, StoreError
from dedupd.index.jobs import Task
from dedupd.index.match import exact, matching
from dedupd.index.match.comparer import Comparer
from dedupd.index.rules import rules_version

Proven = tuple[Held, Proof]  # the record with its keepers as they are now, and what was read
_LONGEST_CHAIN = 64


def never_named(held: Held) -> Part | None:
    """A RAW, clip or sidecar that went with a choice, though the user was never told."""
    alone = (p for p in held.parts[1:] if p.digest != p.keeper_digest and not p.named)
    return next((p for p in alone if follows(p.path) and not is_label_name(p.path)), None)


@dataclass(frozen=True, slots=True)
class HeldKeepers:
    """Proves that a held picture is still not needed, or says why it is."""

    keepers: KeeperSearch
    held_table: HeldTable

    def prove(self, held: Held, trust_record: bool) -> Task[Proven | Objection]:
        """A trusted record saves decoding the pair, if today's rules wrote it."""
        try:
            if held.is_old_sidecar:
                return (yield from self._prove_sidecar(held))
            if held.chosen:
                return (yield from self._prove_choice(held))
            return (yield from self._prove_copy(held, trust_record))
        except ChangedError as error:
            return because(Why.CHANGED, error.path)

    def _prove_copy(self, held: Held, trust_record: bool) -> Task[Proven | Objection]:
        file, lead = self.keepers.facts.of_held(held), held.lead
        yield from exact.settle(self.keepers.catalog, file.side)
        rules, objection = self.keepers.rules(Occasion.CONTENT), None
        comparer = Comparer(file.side, self.keepers.settings.search)
        # What a sidecar holds for it can change while both pictures stay as they are.
        if trust_record and held.rules == rules_version() and not (held.relies_on or held.waived):
            comparer.known[lead.keeper_digest] = Comparison(held.kind, held.reason)
        for path in self._possible_keepers(held):
            try:
                keeper = yield from self._keeper_at(path, held)
                candidate = matching.relate(held.fingerprint, 0, keeper.fingerprint)
                comparison = yield from comparer.against(candidate, path)
                # Owners were judged at the move; since then the whole root may have changed hands.
                owned = replace(file, owner=keeper.owner) if path == lead.keeper else file
                decision = yield from decide(owned, keeper, comparison, rules, bool(held.waived))
                left = [o for o in decision.objections if not _is_waived(o, held, keeper)]
                if not left:
                    proof = yield from prove(decision)
                    return _with_keepers(held, decision, proof), proof
            except StoreError:
                raise
            except (DedupdError, OSError):
                self.keepers.options.on_stale(path)
                continue
            if keeper.fingerprint.digest == lead.keeper_digest:
                objection = objection or left[0]
        return objection or because(Why.KEEPER_LOST)

    def _possible_keepers(self, held: Held) -> Iterator[str]:
        """The recorded one, then files with its bytes, then any match."""
        seen, is_online = set[str](), self.keepers.roots.is_online

        def paths() -> Iterator[str]:
            yield from self._files_with(held.lead)
            yield from (entry.path for _, entry in self.keepers.pairs(held.fingerprint, ""))

        for path in paths():
            if path not in seen and is_online(path) and os.path.lexists(path):
                seen.add(path)
                yield path

    def _files_with(self, lead: Part) -> list[str]:
        """The recorded keeper, and those that the index knows to have the bytes that it had."""
        catalog = self.keepers.catalog
        entries = catalog.files_of(catalog.picture_with(lead.keeper_digest, lead.keeper_size))
        return list(dict.fromkeys([lead.keeper, *(entry.path for entry in entries)]))

    def _keeper_at(self, path: str, held: Held) -> Task[File]:
        """It may be in no index, as in a folder that was only pruned."""
        side = yield from matching.side_of_file(self.keepers.catalog, path)
        twins = [p.keeper for p in held.parts[1:] if p.digest == p.keeper_digest]
        labels = list(filter(os.path.lexists, twins)) if path == held.lead.keeper else []
        return self.keepers.facts.of(path, side.fingerprint, labels)

    def followed(self, held: Held) -> Held:
        """A choice's record, with its keeper where it is now, or what stays for that in turn."""
        lead = held.lead
        for _ in range(_LONGEST_CHAIN):
            if found := next(filter(os.path.lexists, self._files_with(lead)), ""):
                return _kept_by(held, found, lead.keeper_digest, lead.keeper_size)
            ids = self.held_table.with_content(lead.keeper_digest, limit=1)
            if not ids or not (gone_too := self.held_table.get(ids[0])):
                break
            lead = gone_too.lead
        return held

    def _prove_choice(self, held: Held) -> Task[Proven | Objection]:
        if part := never_named(held):
            return because(Why.NEVER_NAMED, os.path.basename(part.path))
        held = self.followed(held)
        if not all(self.keepers.roots.is_online(part.keeper) for part in held.parts):
            return because(Why.KEEPER_LOST)
        paths = [path for part in held.parts for path in (part.held, part.keeper)]
        proof = yield from read_now(paths, 2 * held.size)
        for part in held.parts:
            proof.require(part.held, part.digest)
            proof.require(part.keeper, part.keeper_digest)
        return held, proof

    def _prove_sidecar(self, held: Held) -> Task[Proven | Objection]:
        """Its successor stands for it however that is edited, as if it had been edited in place.

        Any other sidecar of its picture must hold all that it does.
        """
        lead, recorded = held.lead, (held.lead.keeper, held.relies_on[0])
        pictures = (
            *self._files_with(lead),
            *self.keepers.facts.families.of(lead.path).others,
            self.followed(held).lead.keeper,
        )
        for picture, successor in dict.fromkeys([recorded, *((p, p + ".xmp") for p in pictures)]):
            with suppress(OSError):
                if not (self.keepers.roots.is_online(picture) and os.lstat(successor).st_size):
                    continue
                size = os.lstat(picture).st_size
                proof = yield from read_now([lead.held, picture, successor], size)
                if (picture, successor) == recorded or (
                    yield from self._holds(successor, lead.held, picture)
                ):
                    part = proof.part(lead.held, picture, lead.path, lead.held)
                    return replace(held, parts=(part,), relies_on=(successor,)), proof
        return because(Why.CHANGED, "the sidecar that replaced it")

    def _holds(self, sidecar: str, old_sidecar: str, picture: str) -> Task[bool]:
        side = yield from matching.side_of_file(self.keepers.catalog, picture)
        file = self.keepers.facts.of(picture, side.fingerprint)
        return (yield from sidecar_holds(sidecar, old_sidecar, file))


def _is_waived(objection: Objection, held: Held, keeper: File) -> bool:
    """A contradiction was waived for one keeper, and for just the values that were shown."""
    is_same_keeper = keeper.fingerprint.digest == held.lead.keeper_digest
    return objection.why is Why.CONFLICT and is_same_keeper and objection.details in held.waived


def _kept_by(held: Held, keeper: str, digest: bytes, size: int) -> Held:
    """Another picture stands for the parts that have no twin, and the twins lie beside that."""
    parts, old = [], held.lead.keeper
    for part in held.parts:
        if part.keeper == old:
            parts.append(replace(part, keeper=keeper, keeper_digest=digest, keeper_size=size))
        elif keeper != old and not os.path.lexists(part.keeper):
            parts.append(replace(part, keeper=name_beside(part.keeper, old, keeper)))
        else:
            parts.append(part)
    return replace(held, parts=tuple(parts))


def _with_keepers(held: Held, decision: Decision, proof: Proof) -> Held:
    for part in held.parts:
        proof.require(part.held, part.digest)
    parts = (proof.part(p.held, keeper_of(p.held, decision), p.path, p.held) for p in held.parts)
    return replace(
        held,
        parts=tuple(parts),
        owner=decision.file.owner,
        kind=decision.comparison.kind,
        reason=decision.comparison.reason,
        rules=rules_version(),
        relies_on=(decision.keeper.sidecar,) if decision.in_sidecar else (),
    )
