"""Decide whether the library has everything that one picture of a drive holds."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from dedupd.daemon.consolidate import caches
from dedupd.daemon.consolidate.drive import Drive, Listing
from dedupd.daemon.consolidate.lacks import Lack, Missing, Safe
from dedupd.daemon.consolidate.library import Library, WipedToo
from dedupd.daemon.consolidate.readings import Readings
from dedupd.daemon.judge import notes
from dedupd.daemon.judge.decision import Decision
from dedupd.daemon.judge.keeper_search import Options
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.discarded import is_trash
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.system import text
from dedupd.index.damage.health import Fault, Health
from dedupd.index.errors import DedupdError, StoreError
from dedupd.index.formats import Format
from dedupd.index.jobs import Task
from dedupd.index.records import Trait

_WITHHELD = {
    Lack.DELETED: "it was deleted, and is imported only with --include deleted",
    Lack.PRIVATE: "it was hidden or locked, and is imported only with --include private",
}


@dataclass(slots=True)
class Judged:
    """The findings of one task, and the files that they answer for."""

    paths: list[str] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    safe: dict[str, Safe] = field(default_factory=dict)
    ended: Listing | None = None  # all pictures of this folder have been judged


@dataclass(frozen=True, slots=True)
class Judge:
    """Compares one picture at a time, and its companions, with the library."""

    drive: Drive
    library: Library
    readings: Readings
    wiped_too: WipedToo
    known_safe: Mapping[str, Safe]  # these are not judged again

    def other(self, path: str, reason: str) -> Missing:
        return Missing(path, Lack.DELETED if self._is_in_trash(path) else Lack.OTHER, reason)

    def _is_in_trash(self, path: str) -> bool:
        steps = self.drive.steps_to(os.path.dirname(path))
        return any(map(is_trash, steps)) or os.path.basename(path).startswith(".trashed-")

    def picture(self, path: str, related: tuple[str, ...]) -> Task[Judged]:
        """`related` are the files that its name ties to it, whether they are its own or not."""
        found, with_it = Judged([path]), set[str]()
        try:
            outcome = self.known_safe.get(path) or (yield from self._outcome(path, with_it))
        except StoreError:
            raise
        except (DedupdError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else None
            outcome = Missing(path, Lack.UNREADABLE, cause or text.cause(error))
        if isinstance(outcome, Safe):
            found.safe[path] = outcome
            found.paths += outcome.companions
        else:
            found.missing.append(outcome)
            why = outcome.why if outcome.why in (Lack.ELSEWHERE, *_WITHHELD) else Lack.NEW
            why = Lack.ADDS if outcome.keeper and why is Lack.NEW else why
            if outcome.file:
                own = [each.path for each in outcome.file.companions]
            else:  # no import takes it, so its RAW file and its clip stand alone
                own = [each for each in related if not self.drive.is_media(each)]
            reason = f"it belongs to {os.path.basename(path)}"
            found.missing += [Missing(each, why, reason) for each in own if each not in with_it]
            found.paths += own
        for each in related:
            if each not in found.paths and not os.path.islink(each) and self.drive.is_media(each):
                alone = yield from self.picture(each, ())
                found.paths += alone.paths
                found.missing += alone.missing
                found.safe |= alone.safe
        return found

    def _outcome(self, path: str, twinned: set[str]) -> Task[Safe | Missing]:
        """Adds to `twinned` the companions that the library has, though it lacks the picture's."""
        read = yield from self.readings.read(path)
        file, has = self.readings.file(path, read), self.library.has
        decision = yield from self._search(file, has)
        if decision and not decision.objections:
            return (yield from self._safe(decision))
        is_copy = decision and decision.keeper_counts and _is_same_picture(decision)
        if not file.companions and (yield from self._is_thumbnail(file)):
            return Safe("")
        lack = _lack_of(file, decision, read.problem)
        if decision and lack.keeper:
            twinned.update(decision.twins.keys() & {c.path for c in file.companions if not c.tags})
        if decision and any(each.why is Why.KEEPER_IN_STORE for each in decision.objections):
            lack = replace(lack, would_count_if_preferred=True)
        if withheld := Lack.DELETED if self._is_in_trash(path) else notes.withheld(file):
            return replace(lack, why=Lack(withheld), reason=_WITHHELD[Lack(withheld)])
        if is_copy or all(has(root.path) for root in self.readings.keepers.roots.active):
            return lack
        outside = yield from self._search(file, lambda path: not has(path))
        if outside and not outside.objections:
            reason = "its only other copy is outside the library"
            found = Missing(path, Lack.ELSEWHERE, reason, outside.keeper.path, file)
            return replace(found, would_count_if_preferred=True)
        return lack

    def _safe(self, decision: Decision) -> Task[Safe]:
        """A copy in a temporary folder counts, but is named only if there is no other."""
        first = decision.keeper
        if self.library.temporary_folder_of(first):
            places = self.readings.keepers.facts.places

            def is_lasting(path: str) -> bool:
                there = replace(first, place=places.of(os.path.dirname(path)))
                return self.library.has(path) and not self.library.temporary_folder_of(there)

            other = yield from self._search(decision.file, is_lasting)
            decision = other if other and not other.objections else decision
        return Safe(
            decision.keeper.path,
            tuple(each.path for each in decision.file.companions),
            self.library.temporary_folder_of(decision.keeper),
            decision.comparison.likely,
        )

    def _search(self, file: File, is_wanted: Callable[[str], bool]) -> Task[Decision | None]:
        def is_passed_over(path: str) -> bool:
            return not is_wanted(path) or self.wiped_too.has(path, apart_from=file.path)

        keepers = self.readings.keepers.using(Options(passed_over=is_passed_over))
        return keepers.read_again_for(file, self.library.rules)

    def _is_thumbnail(self, file: File) -> Task[bool]:
        """Whether it is in a cache, and the picture that it shows exists."""
        folder, keepers = os.path.dirname(file.path), self.readings.keepers
        if not caches.is_in_cache(folder, self.drive.steps_to(folder)):
            return False
        original = caches.original_by_name(file.path)
        if original and caches.is_whole((yield from self.readings.read(original)).fingerprint):
            return True
        alike = keepers.using(Options(with_similar=True)).pairs(file.fingerprint, "")
        for candidate, entry in alike:
            if (
                caches.shows_one_of(file.fingerprint, [candidate.fingerprint])
                and self.library.has(entry.path)
                and not self.wiped_too.has(entry.path, apart_from="")
            ):
                place = keepers.facts.of_entry(entry, candidate.fingerprint).place
                if not policy.why_keeps_nothing(place, self.library.rules):
                    return True
        return False


def _is_same_picture(decision: Decision) -> bool:
    return not any(each.why is Why.DIFFERENT for each in decision.objections)


def _lack_of(file: File, decision: Decision | None, problem: str) -> Missing:
    path, fingerprint = file.path, file.fingerprint
    if decision and _is_same_picture(decision):
        reason, keeper = str(decision.objection), decision.keeper
        if decision.comparison.better and not _has_refusal_but_damage(decision):
            return Missing(path, Lack.BETTER, reason, keeper.path, file, keeper)
        if decision.keeper_counts:
            return Missing(path, Lack.ADDS, reason, keeper.path, file, keeper)
    is_blank = Health.of(fingerprint).fault in (Fault.EMPTY, Fault.ZEROS)
    is_media = fingerprint.format is not Format.UNKNOWN and not is_blank
    if Trait.UNREADABLE in fingerprint.traits or not is_media:
        reason = problem or "it cannot be decoded"
        return Missing(path, Lack.UNREADABLE, reason, "", file if is_media else None)
    if decision:
        return Missing(path, Lack.NEW, str(decision.objection), decision.keeper.path, file)
    return Missing(path, Lack.NEW, "the library has no copy", "", file)


def _has_refusal_but_damage(decision: Decision) -> bool:
    """A damaged file keeps nothing, but a merge can put the good one in its place."""
    whys = {each.why for each in decision.objections}
    return not decision.keeper_counts and Why.KEEPER_DAMAGED not in whys
