"""Decide whether the library has everything that one picture of a drive holds."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from dedupd.daemon.engine import proving
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.folder_notes import listed_for
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.exports import known
from dedupd.daemon.exports.reader import Standing
from dedupd.daemon.planners.drives.drive import Drive
from dedupd.daemon.planners.drives.findings import NEEDS_INCLUDE, Missing, MissingReason, Safe
from dedupd.daemon.planners.drives.folder_contents import FolderContents
from dedupd.daemon.planners.drives.library import FilesOnSource, Library
from dedupd.daemon.planners.drives.source_cache import SourceCache
from dedupd.daemon.planners.drives.withheld import standing_apart, why_withheld
from dedupd.daemon.policy.discarded import is_in_trash
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.objections import HOLDS_MORE, Why
from dedupd.daemon.policy.ranks import are_two_ends_of_a_sync
from dedupd.daemon.quarantine.snapshot import stamp_now
from dedupd.daemon.roots import previews
from dedupd.daemon.sources.parts import UNPACK_FIRST, must_be_unpacked
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within_any, rebased
from dedupd.index import system
from dedupd.index.damage.health import Fault, Health
from dedupd.index.errors import DedupdError, StoreError, UnreadableError
from dedupd.index.formats import Format, suffix_of
from dedupd.index.jobs import Task, in_worker
from dedupd.index.match import matching
from dedupd.index.metadata.model.described import Listed
from dedupd.index.records import FileState, Trait
from dedupd.index.work import index

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

_MOST_ORIGINALS = 256
_MAY_YET_GO = (
    "its copy {} is new, and the daemon may still move that for this one; "
    "run `dedupd forget` on this drive first"
)
_IS_SYNCED = "it is synced with the library, which a wipe would empty too; end the sync first"
_ONLY_FOR_WINDOWS = "only Windows can read it, as with a folder of OneDrive; import it there"
_WITHHELD: dict[str, str] = {
    Standing.DELETED: "it was deleted, and is imported only with --include deleted",
    Standing.PRIVATE: "it was hidden or locked, and is imported only with --include private",
    Standing.UNSURE: "it may be hidden or deleted, and is imported only with --include private",
}


@dataclass(slots=True)
class Checked:
    """The findings of one task, and the files that they answer for."""

    paths: list[str] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    safe: dict[str, Safe] = field(default_factory=dict)
    ended: FolderContents | None = None  # all pictures of this folder have been judged


@dataclass(frozen=True, slots=True)
class SourceCheck:
    """Compares one picture at a time, and its companions, with the library."""

    drive: Drive
    library: Library
    cache: SourceCache
    on_source: FilesOnSource
    known_safe: Mapping[str, Safe]  # these are not judged again while their proofs hold
    skips_system: bool  # the user does not want those pictures, so they are not even read
    _originals: dict[str, Safe | Missing] = field(default_factory=dict)  # of the latest previews

    def other(self, path: str, reason: str) -> Missing:
        if system.is_placeholder(path):
            return Missing(
                path, MissingReason.CLOUD, "it is only a placeholder for a file in the cloud"
            )
        if _is_an_unread_folder(path):
            return Missing(path, MissingReason.UNREADABLE, _ONLY_FOR_WINDOWS)
        if (item := known.item_at(path)) and item.reason:
            found = Missing(path, MissingReason.OTHER, item.reason)
            return found.with_standing(item.standing or Standing.OTHER, item.reason)
        reason = UNPACK_FIRST if must_be_unpacked(path) else reason
        if self._is_in_trash(path):
            return Missing(path, MissingReason.DELETED, reason, is_a_deleted_document=True)
        return Missing(path, MissingReason.OTHER, reason)

    def as_a_systems(self, missing: Missing) -> Missing:
        """For a file that is no picture, or that cannot be read."""
        path = missing.path
        if (
            path in self.drive.tops
            or not is_within_any(path, self.drive.tops)
            or known.item_at(path)
            or _is_an_unread_folder(path)
        ):
            return missing
        is_a_link = system.is_link(path)
        reason = (
            self._why_a_systems(os.path.join(path, "x") if os.path.isdir(path) else path)
            if not is_a_link
            else self.drive.systems.reason_for(path, True)
        )
        return Missing(path, MissingReason.SYSTEM, reason) if reason else missing

    def _why_a_systems(self, path: str) -> str:
        """What a camera has taken is its owner's wherever it lies."""
        if known.item_at(path) or not (reason := self.drive.systems.reason_for(path)):
            return ""
        return "" if self._may_be_a_cameras(path) else reason

    def _may_be_a_cameras(self, path: str) -> bool:
        if not self.drive.is_media(path):
            return False
        facts = self.cache.context.facts
        # An old camera keeps a clip's tags in a small picture beside it.
        thumbnails = (p for p in facts.family_of(path).companions if suffix_of(p) == ".thm")
        headers = list(map(facts.families.header_of, (path, *thumbnails)))
        return not headers[0] or any(h and h.is_a_cameras for h in headers)

    def _is_in_trash(self, path: str) -> bool:
        return is_in_trash([*self.drive.steps_to(os.path.dirname(path)), os.path.basename(path)])

    def picture(self, path: str, related: tuple[str, ...]) -> Task[Checked]:
        """`related` are the files that its name ties to it, whether they are its own or not."""
        found, with_it = Checked([path]), set[str]()
        outcome = yield from self._outcome(path, with_it)
        if isinstance(outcome, Safe):
            found.safe[path] = outcome
            found.paths += outcome.companions
        else:
            found.missing.append(outcome)
            why = (
                outcome.why
                if outcome.why in (MissingReason.ELSEWHERE, *NEEDS_INCLUDE)
                else MissingReason.NEW
            )
            if outcome.why is MissingReason.UNREADABLE and not outcome.file:
                why = MissingReason.OTHER
            why = MissingReason.ADDS if outcome.keeper and why is MissingReason.NEW else why
            if outcome.file:
                own = [each.path for each in outcome.file.companions]
            else:  # no import takes it, so its RAW file and its clip stand alone
                apart = standing_apart(path, self.cache.context.facts.family_of)
                own = [each for each in related if not (self.drive.is_media(each) or each in apart)]
            if why is MissingReason.SYSTEM and self._why_a_systems(path):
                own = [each for each in own if outcome.file or self._why_a_systems(each)]
            reason = f"it belongs to {os.path.basename(path)}"
            lacking = (each for each in own if each not in with_it)
            like = Missing(
                path, why, reason, is_unsure=outcome.is_unsure, is_copied_along=bool(outcome.file)
            )
            found.missing += (replace(like, path=each) for each in lacking)
            found.paths += own
        for each in related:
            if each not in found.paths and not system.is_link(each) and self.drive.is_media(each):
                alone = yield from self.picture(each, ())
                found.paths += alone.paths
                found.missing += alone.missing
                found.safe |= alone.safe
        return found

    def _outcome(self, path: str, twinned: set[str]) -> Task[Safe | Missing]:
        """Adds to `twinned` the companions that the library has, though it lacks the picture's."""
        try:
            surroundings, safe = self._surroundings(path), self.known_safe.get(path)
            if safe and safe.surroundings == surroundings and safe.proof.seen.is_unchanged():
                listed = self._listed_for(path, *safe.companions)
                if listed == safe.listed:
                    return safe
            found = yield from self._compared(path, twinned)
            return replace(found, surroundings=surroundings) if isinstance(found, Safe) else found
        except StoreError:
            raise
        except (DedupdError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else None
            return Missing(path, MissingReason.UNREADABLE, cause or text.cause(error))

    def _surroundings(self, path: str) -> int:
        """A proof says nothing of a related file that came later, or that did not count then."""
        if not self.cache.keeps_all:
            return 0
        family = self.cache.context.facts.family_of(path)
        related = sorted({*family.companions, *family.ties, *family.others})
        return hash(tuple((p, stamp_now(p), self.drive.is_excluded(p)) for p in related))

    def _compared(self, path: str, twinned: set[str]) -> Task[Safe | Missing]:
        if (of_a_system := self._why_a_systems(path)) and self.skips_system:
            return Missing(path, MissingReason.SYSTEM, of_a_system)
        if self._is_the_librarys_other_end(path):
            return Missing(path, MissingReason.UNREADABLE, _IS_SYNCED)
        read = yield from self.cache.read(path)
        file, has = self.cache.file(path, read), self.library.has
        decision, proof = yield from self._search(file, has)
        if decision and proof:
            return (yield from self._safe(decision, proof))
        lack = _lack_of(file, decision, read.problem)
        if as_preview := (yield from self._as_preview(file, lack)):
            return as_preview
        if decision and lack.keeper:
            twinned.update(decision.twins.keys() & {c.path for c in file.companions if not c.tags})
        if decision and any(each.why is Why.KEEPER_IN_STORE for each in decision.objections):
            lack = replace(lack, would_count_if_preferred=True)
        item = known.item_at(path)
        is_its_owners = item and item.standing is Standing.SYSTEM and self._may_be_a_cameras(path)
        if item and item.standing and not is_its_owners:
            return lack.with_standing(item.standing, item.reason)
        if withheld := self._why_withheld(path):
            return lack.with_standing(withheld, _WITHHELD[withheld])
        if of_a_system:
            return replace(lack, why=MissingReason.SYSTEM, reason=of_a_system)
        is_copy = decision and decision.keeper_counts and _is_same_picture(decision)
        if not is_copy and self.cache.context.roots.in_library(path):
            _, arrived = yield from self._search(file, has, with_arrivals=True)
            if arrived:
                return replace(lack, reason=_MAY_YET_GO.format(arrived.keeper))
        if is_copy or all(map(has, self.cache.context.roots.taking_part())):
            return lack
        _, outside = yield from self._search(file, lambda path: not has(path))
        if outside:
            reason = "its only other copy is outside the library"
            found = Missing(path, MissingReason.ELSEWHERE, reason, outside.keeper, file)
            return replace(found, would_count_if_preferred=True)
        return lack

    def _why_withheld(self, path: str) -> str:
        said = why_withheld(path, self.cache.context.facts.family_of)
        return said or (Standing.DELETED if self._is_in_trash(path) else "")

    def _safe(self, decision: Decision, proof: "Proof") -> Task[Safe]:
        """A copy in a temporary folder counts, but is named only if there is no other."""
        first, facts = decision.keeper, self.cache.context.facts
        if self.library.temporary_folder_of(first):

            def is_lasting(path: str) -> bool:
                there = replace(first, place=facts.places.of(os.path.dirname(path)))
                return self.library.has(path) and not self.library.temporary_folder_of(there)

            other, its_proof = yield from self._search(decision.file, is_lasting)
            if other and its_proof:
                decision, proof = other, its_proof

        def said_of(path: str) -> set[object]:
            said = listed_for(path, facts.family_of(path).folder_files)
            return {each for each in said if each.label}

        file, twins = decision.file, decision.twins
        media = (path for path in twins if self.drive.is_media(path))
        return Safe(
            proof,
            tuple(each.path for each in file.companions),
            tuple(p for p in media if said_of(p) <= {*file.listed, *said_of(twins[p])}),
            self.library.temporary_folder_of(decision.keeper),
            self._listed_for(file.path, *(each.path for each in file.companions)),
        )

    def _listed_for(self, path: str, *companions: str) -> tuple[Listed, ...]:
        if not self.cache.keeps_all:  # only an import comes back to a file
            return ()
        notes = self.cache.context.facts.family_of(path).folder_files
        return tuple(fact for each in (path, *companions) for fact in listed_for(each, notes))

    def _search(
        self, file: File, is_wanted: Callable[[str], bool], with_arrivals: bool = False
    ) -> Task["tuple[Decision | None, Proof | None]"]:
        is_watched = not with_arrivals and self.cache.context.roots.in_library(file.path)

        def is_passed_over(path: str) -> bool:
            if not is_wanted(path) or (is_watched and self._may_yet_go(path)):
                return True
            return self.on_source.has(path, apart_from=file.path) or self._is_synced(file, path)

        lookup = Lookup(self.cache.context, self.library.rules, passed_over=is_passed_over)
        return lookup.proven(file)

    def _is_the_librarys_other_end(self, path: str) -> bool:
        if not (ours := self.drive.synced_around(os.path.dirname(path))):
            return False
        tops = filter(None, map(self.drive.synced_around, self.library.folders))
        return any(top != ours and os.path.lexists(rebased(path, ours, top)) for top in tops)

    def _is_synced(self, file: File, keeper: str) -> bool:
        """To empty a folder that is synced with the library would empty the library's too."""
        ours, theirs = (self.drive.synced_around(os.path.dirname(p)) for p in (file.path, keeper))
        return are_two_ends_of_a_sync(file.path, ours, keeper, theirs)

    def _may_yet_go(self, path: str) -> bool:
        """The daemon may take a new file out of the library, for a watched drive's copy."""
        context = self.cache.context
        is_new = (entry := context.catalog.entry(path)) and entry.state is FileState.ARRIVAL
        return bool(is_new and context.facts.places.of(os.path.dirname(path)).is_inbox)

    def _as_preview(self, file: File, lack: Missing) -> Task[Safe | Missing | None]:
        """None if it is to be judged like any other picture."""
        if previews.is_a_desktops(file.path) and not file.companions:
            return replace(
                lack, why=MissingReason.SYSTEM, reason="it is in a desktop's thumbnail cache"
            )
        item = known.item_at(file.path)
        path = (
            item.original if item else self.drive.exports.shown_at(previews.original_of(file.path))
        )
        if not path and (gone := previews.original_on_a_nas(file.path)):
            withheld = why_withheld(gone, self.cache.context.facts.family_of)
            return lack.with_standing(withheld, _WITHHELD[withheld]) if withheld else None
        if not path or not is_within_any(path, self.drive.tops):
            return None
        outcome, name = (yield from self._of_original(path)), os.path.basename(path)
        original = None
        if not file.companions and (isinstance(outcome, Safe) or outcome.file):
            original = self.cache.file(path, (yield from self.cache.read(path)))
        may_be_an_edit = item.may_be_an_edit if item else False
        may_be_an_edit |= previews.may_be_an_edit(file.path)
        stands_alone = not original or not (yield from _stands_for(original, file, may_be_an_edit))
        withheld = self._why_withheld(path)  # even if it cannot be read, or the library has it
        as_its_original = lack.with_standing(withheld, _WITHHELD[withheld]) if withheld else None
        if isinstance(outcome, Missing) and outcome.why in _WITHHELD:
            reason = f"it is a preview of {name}; {outcome.reason}"
            own = lack.file if stands_alone else None
            return Missing(file.path, outcome.why, reason, file=own, is_unsure=outcome.is_unsure)
        if stands_alone or not original:
            return as_its_original
        is_a_guess = (
            original.fingerprint.clip and not item and previews.names_only_a_stem(file.path)
        )
        is_plain = not (is_a_guess or may_be_an_edit)
        if is_plain and isinstance(outcome, Safe):
            if proof := (yield from proving.of_thumbnail(file, original, outcome.proof)):
                return Safe(proof, listed=file.listed)
        elif (
            is_plain
            and isinstance(outcome, Missing)
            and (yield from proving.is_thumbnail_of(file, original))
        ):
            return Missing(
                file.path, outcome.why, f"it is a thumbnail of {name}", goes_with=(path,)
            )
        reason = f"it is a preview of {name}, and is not proven to be a mere copy of it"
        return as_its_original or replace(lack, why=MissingReason.SYSTEM, reason=reason)

    def _of_original(self, path: str) -> Task[Safe | Missing]:
        """A program draws several previews of each picture."""
        if not (outcome := self._originals.get(path)):
            if len(self._originals) > _MOST_ORIGINALS:
                self._originals.clear()
            outcome = self._originals[path] = yield from self._with_its_lead(path)
        return outcome

    def _with_its_lead(self, path: str) -> Task[Safe | Missing]:
        """A RAW file or a clip fares as the still that it belongs to."""
        if lead := self.cache.context.facts.family_of(path).lead:
            outcome = yield from self._outcome(lead, set())
            if isinstance(outcome, Safe) and path in outcome.companions:
                return outcome
        return (yield from self._outcome(path, set()))


def _is_an_unread_folder(path: str) -> bool:
    """ntfs-3g shows a folder of OneDrive as a link to this text."""
    with suppress(OSError):
        return system.is_link(path) and os.readlink(path).startswith("unsupported reparse")
    return False


def _stands_for(original: File, preview: File, may_be_an_edit: bool) -> Task[bool]:
    """Whether the preview shows nothing that its original does not."""
    is_edit = may_be_an_edit and not _looks_like(preview, original)
    if is_edit or not proving.is_whole(original):
        return False
    with suppress(UnreadableError):
        if previews.was_recovered(preview.path):  # recovery often puts in a block of another file
            call = partial(index.damage.faults.decode_in_full, original.side)
            return not (yield from in_worker(call, original.stamp.size)).has_complaint
        if proving.is_known_whole(original):
            return True
        is_blank = partial(index.damage.blanks.may_have_blank_blocks, original.side)
        return not (yield from in_worker(is_blank, original.stamp.size))
    return False


def _looks_like(preview: File, original: File) -> bool:
    return matching.relate(preview.fingerprint, 0, original.fingerprint).may_be_copy()


def _is_same_picture(decision: Decision) -> bool:
    return not any(each.why is Why.DIFFERENT for each in decision.objections)


def _lack_of(file: File, decision: Decision | None, problem: str) -> Missing:
    path, fingerprint = file.path, file.fingerprint
    if decision and _is_same_picture(decision):
        reason, keeper = str(decision.objection), decision.keeper
        besides = tuple(str(each) for each in decision.objections[1:] if each.why in HOLDS_MORE)
        lack = Missing(path, MissingReason.ADDS, reason, keeper.path, file, keeper, besides=besides)
        if decision.comparison.better and not _has_refusal_but_damage(decision):
            return replace(lack, why=MissingReason.BETTER)
        if decision.keeper_counts:
            return lack
    is_blank = Health.of(fingerprint).fault in (Fault.EMPTY, Fault.ZEROS)
    is_media = fingerprint.format is not Format.UNKNOWN and not is_blank
    if Trait.UNREADABLE in fingerprint.traits or not is_media:
        reason = problem or "it cannot be decoded"
        return Missing(path, MissingReason.UNREADABLE, reason, "", file if is_media else None)
    if decision:
        return Missing(path, MissingReason.NEW, str(decision.objection), decision.keeper.path, file)
    return Missing(path, MissingReason.NEW, "the library has no copy", "", file)


def _has_refusal_but_damage(decision: Decision) -> bool:
    """A damaged file keeps nothing, but a merge can put the good one in its place."""
    whys = {each.why for each in decision.objections}
    return not decision.keeper_counts and Why.KEEPER_DAMAGED not in whys
