"""Find, and read again, the files that a held picture depends on."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.albums import with_albums
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision, why_no_keeper
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.engine.losses import losses
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.policy.albums import is_an_album_by_name
from dedupd.daemon.policy.files import File, Occasion
from dedupd.daemon.policy.names import title_in
from dedupd.daemon.policy.objections import HOLDS_MORE, NO_KEEPER, Objection, Why, because
from dedupd.daemon.policy.ranks import album_of, on_purpose, rank
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import HeldFile, QuarantineRecord
from dedupd.daemon.quarantine.roles import (
    Conflicts,
    Copy,
    LikelyCopy,
    OldKeeper,
    OldSidecar,
    UserChoice,
    is_likely,
)
from dedupd.daemon.quarantine.snapshot import Snapshot, stamp_now
from dedupd.daemon.roots.companions import follows, name_beside
from dedupd.daemon.system import views
from dedupd.daemon.system.paths import is_within, upwards
from dedupd.daemon.system.tags import tags_of
from dedupd.index import system
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.errors import ChangedError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.match import exact, matching
from dedupd.index.match.comparer import Comparer
from dedupd.index.records import Fingerprint, Trait
from dedupd.index.rules import digest_of_code, rules_version

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

Proven = tuple[QuarantineRecord, "Proof"]  # the record with its keepers as they are now
_LONGEST_CHAIN = 64


@cache
def held_rules_version() -> str:
    """Changes with the code that decides whether a held file is redundant."""
    packages = (Path(__file__).parents[1] / name for name in ("policy", "engine", "exports"))
    return digest_of_code(packages, start=rules_version())


@dataclass(frozen=True, slots=True)
class HeldKeepers:
    """Proves that a held picture is still not needed, or says why it is."""

    context: Context
    held_table: HeldTable
    on_stale: Callable[[str], None] = lambda _: None  # told of a keeper that is not as indexed

    def prove(self, held: QuarantineRecord, trust_record: bool) -> Task[Proven | Objection]:
        """With `trust_record`, the pair is not decoded again if today's rules wrote the record."""
        try:
            if any(views.may_hide_another(p.held, system.lstat(p.held).st_dev) for p in held.parts):
                return because(Why.HIDES_ANOTHER)
            match held.role:
                case OldSidecar():
                    return (yield from self._prove_sidecar(held, held.role))
                case UserChoice():
                    return (yield from self._prove_choice(held, held.role))
                case Copy():
                    return (yield from self._prove_copy(held, held.role, trust_record))
        except ChangedError as error:
            return because(Why.CHANGED, error.path)
        except FileNotFoundError as error:
            return because(Why.CHANGED, error.filename)

    def why_keeper_fails(self, held: QuarantineRecord) -> Objection | None:
        """From the index and a look at the disk, with nothing read: for `check` and the page."""
        lead, catalog, facts = held.lead, self.context.catalog, self.context.facts
        if not self.context.roots.is_online(lead.keeper):
            return because(Why.KEEPER_OFFLINE)
        entry = catalog.entry(lead.keeper)
        bare = Fingerprint(lead.keeper_digest, lead.keeper_size, Format.UNKNOWN, Trait.EXACT_ONLY)
        known = (entry and catalog.picture(entry.picture)) or bare
        try:
            keeper = facts.of(lead.keeper, known)
            is_as_indexed = not entry or entry.stamp[:2] == keeper.stamp[:2]
            if not is_as_indexed or keeper.stamp.size != lead.keeper_size:
                raise ChangedError(lead.keeper)
            if known.digest != lead.keeper_digest and Trait.SAMPLED not in known.traits:
                raise ChangedError(lead.keeper)
            return why_no_keeper(
                facts.of_held(held), keeper, self.context.rules(Occasion.CONTENT, held.prefer)
            )
        except (ChangedError, OSError):
            return because(Why.CHANGED, lead.keeper)

    def _prove_copy(
        self, held: QuarantineRecord, role: Copy, trust_record: bool
    ) -> Task[Proven | Objection]:
        file, lead, objection = self.context.facts.of_held(held), held.lead, None
        context = self.context.trusting_likely(is_likely(role))
        yield from exact.hash_rivals(context.catalog, file.side, context.videos)
        comparer = Comparer(file.side, context.search)  # which takes no stored verdict on trust
        # What a sidecar holds for it can change while both pictures stay as they are.
        is_current = held.rules == held_rules_version() and not (held.relies_on or role.waived)
        if trust_record and is_current:
            recorded = Comparison(held.kind, held.reason, likely=is_likely(role))
            comparer.known[lead.keeper_digest] = recorded
        rules, former = context.rules(Occasion.CONTENT, held.prefer), self._files_with(lead)

        def is_passed_over(path: str) -> bool:
            return path in former or not self._may_keep(path, lead)

        lookup = Lookup(context, rules, passed_over=is_passed_over, on_stale=self.on_stale)
        lookup.comparers[held.fingerprint.digest] = comparer
        for path in former:
            if not (keeper := (yield from self._keeper_at(path, held))):
                continue
            # What the user accepted, they accepted for one keeper and for no other.
            is_same = keeper.fingerprint.digest == lead.keeper_digest
            likely = is_likely(role) and (is_same or path == lead.keeper)
            waives = partial(_is_waived, role) if role.waived and is_same else None
            accepting = replace(lookup, rules=replace(rules, likely=likely, waives=waives))
            # Owners were judged at the move; since then the whole root may have changed hands.
            owned = replace(file, owner=keeper.owner) if path == lead.keeper else file
            decision, proof = yield from accepting.proven(owned, keeper)
            if decision and proof:
                return _with_keepers(held, role, decision, proof.seen), proof
            objection = objection or (decision.objection if decision and is_same else None)
        decision, proof = yield from lookup.proven(file)
        if decision and proof:
            return _with_keepers(held, role, decision, proof.seen), proof
        return objection or because(Why.KEEPER_LOST)

    def _files_with(self, lead: HeldFile) -> list[str]:
        """The recorded keeper, and those that the index knows to have the bytes that it had."""
        catalog = self.context.catalog
        entries = catalog.files_of(catalog.picture_with(lead.keeper_digest, lead.keeper_size))
        counted = (entry.path for entry in entries if self._may_keep(entry.path, lead))
        return list(dict.fromkeys([lead.keeper, *counted]))

    def _may_keep(self, path: str, lead: HeldFile) -> bool:
        """A new keeper is in no worse a place than the old one, since that may be its mirror."""
        roots, places = self.context.roots, self.context.facts.places
        own, old, new = map(roots.in_library, (lead.path, lead.keeper, path))
        first = old or own
        if not roots.takes_part(path) or (first and (not new or new.order > first.order)):
            return False
        now, before = map(os.path.dirname, (path, lead.keeper))
        if now == before or _is_renamed(lead, path):
            return True
        rules = with_albums(self.context, self.context.rules(Occasion.CONTENT))
        theirs, ours = places.of(now), places.of(before)
        if on_purpose(theirs, rules) not in ("", on_purpose(ours, rules)):
            return False
        if is_an_album_by_name(theirs) > is_an_album_by_name(ours) or album_of(theirs, rules):
            return False
        if not (new or theirs.top == ours.top or is_within(lead.path, theirs.top)):
            return False
        is_later = bool(old) and theirs.root > ours.root
        return not is_later and rank(theirs, rules) <= rank(ours, rules)

    def _keeper_at(self, path: str, held: QuarantineRecord) -> Task[File | None]:
        """Reads the file if no index has it, as in a folder that was only pruned."""
        if self.context.roots.is_online(path) and os.path.lexists(path):
            with suppress(ChangedError, UnreadableError, OSError):
                side = yield from matching.side_of_file(self.context.catalog, path)
                twins = [p.keeper for p in held.parts[1:] if p.digest == p.keeper_digest]
                labels = list(filter(os.path.lexists, twins)) if path == held.lead.keeper else []
                return self.context.facts.of(path, side.fingerprint, labels)
            self.on_stale(path)
        return None

    def late_companion(self, held: QuarantineRecord) -> str:
        if held.successor:  # what is beside its place is its successor's
            return ""
        if os.path.lexists(inside := held.lead.held + ".xmp"):
            alike = filter(
                None, map(self.held_table.get, self.held_table.named_like(held.lead.path))
            )
            if all(part.held != inside for each in (held, *alike) for part in each.parts):
                return inside  # a gallery wrote it, in the quarantine
        family = self.context.facts.families.of(held.lead.path, read_at=held.lead.held)
        staying = {*held.relies_on, *held.left, *(part.keeper for part in held.parts)}
        # One that was sent again, as the picture itself may be, is judged on its own.
        resent = {part.path for part in held.parts} if os.path.lexists(held.lead.path) else set()
        # A clip or a RAW belongs to a still of its stem, and not the other way round.
        late = family.companions + (family.others if follows(held.lead.path) else ())
        return next((path for path in late if path not in staying | resent), "")

    def followed(self, held: QuarantineRecord) -> QuarantineRecord:
        """The record with its keeper's present path. If that is held too, its keeper is taken."""
        lead = held.lead
        for _ in range(_LONGEST_CHAIN):
            if found := next(filter(os.path.lexists, self._files_with(lead)), ""):
                return _kept_by(held, found, lead.keeper_digest, lead.keeper_size)
            ids = self.held_table.with_content(lead.keeper_digest, limit=1)
            if not ids or not (gone_too := self.held_table.get(ids[0])):
                break
            lead = gone_too.lead
        return held

    def given_up_with_keeper(self, held: QuarantineRecord) -> QuarantineRecord | None:
        """If the user has given up a copy's keeper, that choice covers the copy as well."""
        is_identical = all(part.digest == part.keeper_digest for part in held.parts)
        was_proven = is_identical or held.rules == held_rules_version()
        if not isinstance(held.role, Copy) or is_likely(held.role) or not was_proven:
            return None
        if held.role.sidecar:  # which may have lost this copy's facts before the user was shown it
            return None
        ids = self.held_table.named_like(held.lead.keeper)
        wanted = held.lead.keeper, held.lead.keeper_digest
        for choice in filter(None, map(self.held_table.get, ids)):
            if choice.chosen and (choice.lead.path, choice.lead.digest) == wanted:
                gone = {(part.path, part.digest): part for part in choice.parts}
                parts = [_handed_on(p, gone.get((p.keeper, p.keeper_digest))) for p in held.parts]
                if all(os.path.lexists(part.keeper) for part in parts):
                    given_up = replace(held, kind=choice.kind, reason=choice.reason)
                    return replace(
                        given_up, parts=tuple(parts), role=UserChoice(original=wanted[0])
                    )
        return None

    def _prove_choice(self, held: QuarantineRecord, role: UserChoice) -> Task[Proven | Objection]:
        held, catalog = self.followed(held), self.context.catalog
        if not all(self.context.roots.is_online(part.keeper) for part in held.parts):
            return because(Why.KEEPER_LOST)
        proof = yield from proving.of_choice(held)
        if objection := (yield from self._lost_since(held, role)):
            return objection
        for part in held.parts:
            kept = catalog.picture(catalog.picture_with(part.keeper_digest, part.keeper_size))
            if kept and Trait.DAMAGED in kept.traits and part.digest != part.keeper_digest:
                return because(Why.KEEPER_DAMAGED)
        failure = self.why_keeper_fails(held)
        return failure if failure and failure.why in NO_KEEPER else (held, proof)

    def _lost_since(self, held: QuarantineRecord, role: UserChoice) -> Task[Objection | None]:
        """A fact that the user never gave up, since the keeper had it, though not in its bytes."""
        file, sidecar = self.context.facts.of_held(held), stamp_now(role.sidecar)
        is_rewritten = role.sidecar and not (sidecar and sidecar.ctime_ns < held.time * 1e9)
        if not (is_rewritten or file.tags or file.listed or title_in(held.lead.path)):
            return None
        if not (keeper := (yield from self._keeper_at(held.lead.keeper, held))):
            return because(Why.KEEPER_LOST)
        rules = self.context.rules(Occasion.CONTENT, held.prefer)
        comparison = yield from KeeperSelector(self.context, rules).compare(file, keeper)
        lost = (yield from losses(file, keeper, comparison, in_full=True)).found
        doubted = (
            HOLDS_MORE - {Why.BETTER} if is_rewritten else {Why.ATTRIBUTES, Why.NAME, Why.LISTED}
        )
        return next((o for o in lost if o.why in doubted and str(o) not in held.reason), None)

    def _prove_sidecar(self, held: QuarantineRecord, role: OldSidecar) -> Task[Proven | Objection]:
        """The sidecar that replaced it counts if it was edited since, but not if overwritten.

        Any other sidecar of its picture counts only if it has everything that the old one has.
        """
        lead, recorded = held.lead, (held.lead.keeper, role.sidecar)
        if tags := tags_of(lead.held):
            return because(Why.ATTRIBUTES, "it", ", ".join(sorted(name for name, _ in tags)))
        pictures = (
            *self._files_with(lead),
            *self.context.facts.families.of(lead.path).others,
            self.followed(held).lead.keeper,
        )
        for picture, successor in dict.fromkeys([recorded, *((p, p + ".xmp") for p in pictures)]):
            with suppress(OSError):
                if not (self.context.roots.is_online(picture) and system.lstat(successor).st_size):
                    continue
                if (picture, successor) == recorded:
                    proof = yield from proving.of_replaced_sidecar(lead.held, picture, successor)
                else:
                    side = yield from matching.side_of_file(self.context.catalog, picture)
                    file = self.context.facts.of(picture, side.fingerprint)
                    proof = yield from proving.of_sidecar(lead.held, file, successor)
                if proof:
                    part = proof.seen.part(lead.held, picture, lead.path, lead.held)
                    return replace(held, parts=(part,), role=OldSidecar(successor)), proof
        return because(Why.CHANGED, "the sidecar that replaced it")


def _is_renamed(lead: HeldFile, path: str) -> bool:
    """Whether it is the keeper itself, and just one folder above it has got another name."""
    if not (stamp := stamp_now(path)) or lead.keeper_inode not in (0, stamp.inode):
        return False
    before, now = map(os.path.dirname, (lead.keeper, path))
    for old, new in zip(upwards(before), upwards(now), strict=False):
        if os.path.basename(old) != os.path.basename(new):
            return os.path.dirname(old) == os.path.dirname(new) and not os.path.lexists(old)
    return False


def _is_waived(role: Copy, objection: Objection) -> bool:
    """The user waived a conflict only between the two values that they were shown."""
    return objection.why is Why.CONFLICT and objection.details in role.waived


def role_of_copy(decision: Decision, waived: Conflicts, is_old_keeper: bool) -> Copy:
    """The role of a file that goes to the quarantine because its keeper has all that it has."""
    sidecar = decision.keeper.sidecar if decision.in_sidecar else ""
    is_unproven = decision.comparison.kind is Kind.SIMILAR
    if is_old_keeper:
        awaited = decision.keeper.path if decision.keeper.source else ""
        return OldKeeper(sidecar, waived, awaited, is_likely=is_unproven)
    return LikelyCopy(sidecar, waived) if is_unproven else Copy(sidecar, waived)


def _handed_on(part: HeldFile, keeper: HeldFile | None) -> HeldFile:
    """If its keeper is held too, the file that stays for the keeper stays for this part."""
    if not keeper:
        return part
    return replace(keeper, path=part.path, held=part.held, digest=part.digest, size=part.size)


def _kept_by(held: QuarantineRecord, keeper: str, digest: bytes, size: int) -> QuarantineRecord:
    """Gives the record with another keeper. Its companions' keepers are looked for beside that."""
    parts, old = [], held.lead.keeper
    for part in held.parts:
        if part.keeper == old:
            parts.append(replace(part, keeper=keeper, keeper_digest=digest, keeper_size=size))
        elif keeper != old and not os.path.lexists(part.keeper):
            parts.append(replace(part, keeper=name_beside(part.keeper, old, keeper)))
        else:
            parts.append(part)
    return replace(held, parts=tuple(parts))


def _with_keepers(
    held: QuarantineRecord, role: Copy, decision: Decision, seen: Snapshot
) -> QuarantineRecord:
    for part in held.parts:
        seen.require(part.held, part.digest)
    parts = (seen.part(p.held, decision.keeper_of(p.held), p.path, p.held) for p in held.parts)
    return replace(
        held,
        parts=tuple(parts),
        owner=decision.file.owner,
        kind=decision.comparison.kind,
        reason=decision.comparison.reason,
        rules=held_rules_version(),
        role=role_of_copy(decision, role.waived, is_old_keeper=isinstance(role, OldKeeper)),
    )
