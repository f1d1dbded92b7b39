"""What would be lost with a drive. It errs one way: what is not proven safe is listed."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum

from dedupd.daemon.consolidate import caches
from dedupd.daemon.consolidate.drive import Drive, Listing, looks_unmounted
from dedupd.daemon.consolidate.library import Library, WipedToo
from dedupd.daemon.consolidate.readings import Readings
from dedupd.daemon.judge import notes
from dedupd.daemon.judge.decision import Decision
from dedupd.daemon.judge.keeper_search import Options
from dedupd.daemon.library.folder_notes import pictures_covering
from dedupd.daemon.planners.choosing import Progress
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.discarded import is_trash
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.roots.companion_names import rank_of
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within_any
from dedupd.index.errors import DedupdError, StoreError
from dedupd.index.formats import Format
from dedupd.index.jobs import RunAll, Task
from dedupd.index.records import Trait


class Lack(StrEnum):
    """Why a file would be lost."""

    NEW = "new"
    BETTER = "better"
    ADDS = "adds"
    ELSEWHERE = "elsewhere"
    DELETED = "deleted"
    PRIVATE = "private"
    OTHER = "other"
    UNREADABLE = "unreadable"


_WITHHELD = {
    Lack.DELETED: "it was deleted, and is imported only with --include deleted",
    Lack.PRIVATE: "it was hidden or locked, and is imported only with --include private",
}


@dataclass(frozen=True, slots=True)
class Missing:
    """One file that the library does not wholly hold."""

    path: str
    why: Lack
    reason: str
    match: str = ""  # the closest indexed file
    file: File | None = None  # if it is a picture or a video that could be copied
    keeper: File | None = None  # the library's file of the same picture, which lacks something

    def as_json(self) -> dict[str, str | None]:
        return {
            "file": self.path,
            "why": self.why,
            "match": self.match or None,
            "reason": self.reason,
        }


@dataclass(frozen=True, slots=True)
class Safe:
    """A picture whose keeper holds everything that it and its companions do."""

    keeper: str  # empty for a thumbnail, which needs none
    companions: tuple[str, ...] = ()
    temporary_folder: str = ""
    is_likely: bool = False


@dataclass(slots=True)
class _Judged:
    """The findings of one task, and the files that they answer for."""

    paths: list[str] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    safe: dict[str, Safe] = field(default_factory=dict)
    ended: Listing | None = None  # all pictures of this folder have been judged


@dataclass(slots=True)
class Tally:
    """What a verdict is worded from."""

    files: int = 0
    lacks: Counter[Lack] = field(default_factory=Counter)
    in_temporary_folders: Counter[str] = field(default_factory=Counter)
    likely: dict[str, str] = field(default_factory=dict)  # each video, and its keeper
    thumbnails: int = 0
    has_keepers_in_stores: bool = False


@dataclass(slots=True)
class Inventory:
    """Goes through the drive folder by folder."""

    drive: Drive
    library: Library
    readings: Readings
    # Kept only for an import. What is in it already is not judged again.
    safe: dict[str, Safe] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)
    _wiped_too: WipedToo = field(init=False)
    _claimed: set[str] = field(default_factory=set)  # companions, which their picture answers for

    def missing(self, run_all: RunAll, progress: Progress) -> Iterator[Missing]:
        self.tally = tally = Tally()
        roots = [root.path for root in self.readings.keepers.roots.active]
        self._wiped_too = WipedToo(self.drive, roots)
        for listing in self.drive.listings():
            self._wiped_too.add(listing)
            tally.files += len(listing.files) + len(listing.others)
            tally.files += sum(not os.path.isdir(path) for path, _ in listing.problems)
        listed = set[str]()
        for found in self._findings(run_all, progress, listed):
            if found.path not in listed:
                listed.add(found.path)
                tally.lacks[found.why] += 1
                yield found

    def _findings(self, run_all: RunAll, progress: Progress, listed: set[str]) -> Iterator[Missing]:
        yield from self._unplugged()
        answered, lists, done = set[str](), dict[str, list[str]](), 0
        for judged in run_all(task for each in self.drive.listings() for task in self._tasks(each)):
            if isinstance(judged, Exception):
                raise judged
            answered.update(judged.paths)
            yield from judged.missing
            self._count(judged.safe)
            if listing := judged.ended:
                for path in (each for each in listing.files if each not in answered):
                    pictures = pictures_covering(path)
                    if pictures is None:
                        yield self._other(path, "it is no picture or video")
                    else:
                        lists[path] = pictures
                yield from (
                    self._other(p, "it is a link or a special file") for p in listing.others
                )
                answered.difference_update(listing.files)
            done += len(judged.safe) + len(judged.missing)
            progress("checking", done, self.tally.files)
        for path, pictures in lists.items():
            if not listed.isdisjoint(pictures):
                yield Missing(path, Lack.ADDS, "it describes pictures that are listed here")

    def _count(self, safe: dict[str, Safe]) -> None:
        for path, each in safe.items():
            self.tally.thumbnails += not each.keeper
            self.tally.in_temporary_folders.update(filter(None, [each.temporary_folder]))
            if each.is_likely:
                self.tally.likely[path] = each.keeper
        if self.readings.keeps_all:
            self.safe |= safe

    def _other(self, path: str, reason: str) -> Missing:
        return Missing(path, Lack.DELETED if self._is_in_trash(path) else Lack.OTHER, reason)

    def _is_in_trash(self, path: str) -> bool:
        steps = self.drive.steps_to(os.path.dirname(path))
        return any(map(is_trash, steps)) or os.path.basename(path).startswith(".trashed-")

    def _unplugged(self) -> Iterator[Missing]:
        offline, tops = self.readings.keepers.roots.offline_places(), self.drive.folders
        known = (place for place in offline if is_within_any(place, tops))
        for folder in dict.fromkeys([*known, *filter(looks_unmounted, tops)]):
            if os.path.isdir(folder) and not os.listdir(folder):
                reason = "it is empty, as if its drive were not mounted"
                yield Missing(folder, Lack.UNREADABLE, reason)

    def _tasks(self, listing: Listing) -> Iterator[Task[_Judged]]:
        """Stills first, and then the RAW files and clips that belong to none."""
        for path in sorted(listing.files, key=rank_of):
            if path not in self._claimed and self.drive.is_media(path):
                related = self.readings.keepers.facts.families.of(path).companions
                self._claimed.update(related)
                yield self._judge(path, related)
        self._claimed.difference_update(listing.files)
        problems = [Missing(path, Lack.UNREADABLE, why) for path, why in listing.problems]
        yield _given(_Judged(missing=problems, ended=listing))

    def _judge(self, path: str, related: tuple[str, ...]) -> Task[_Judged]:
        """`related` are the files that its name ties to it, whether they are its own or not."""
        found, with_it = _Judged([path]), set[str]()
        try:
            outcome = self.safe.get(path) or (yield from self._outcome(path, with_it))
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
                alone = yield from self._judge(each, ())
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
        companions = tuple(each.path for each in file.companions)
        is_copy = decision and decision.keeper_counts and _is_same_picture(decision)
        if not companions and (yield from self._is_thumbnail(file)):
            return Safe("")
        lack = _lack_of(file, decision, read.problem)
        if decision and lack.keeper:
            twinned.update(
                c.path for c in file.companions if c.path in decision.twins and not c.tags
            )
        if decision and any(each.why is Why.KEEPER_IN_STORE for each in decision.objections):
            self.tally.has_keepers_in_stores = True
        if withheld := Lack.DELETED if self._is_in_trash(path) else notes.withheld(file):
            return replace(lack, why=Lack(withheld), reason=_WITHHELD[Lack(withheld)])
        outside = None if is_copy else (yield from self._search(file, lambda path: not has(path)))
        if outside and not outside.objections:
            reason = "its only other copy is outside the library"
            return Missing(path, Lack.ELSEWHERE, reason, outside.keeper.path, file)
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
            return not is_wanted(path) or self._wiped_too.has(path, apart_from=file.path)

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
        for candidate, entry in keepers.using(Options(with_similar=True)).pairs(
            file.fingerprint, ""
        ):
            if (
                caches.shows_one_of(file.fingerprint, [candidate.fingerprint])
                and self.library.has(entry.path)
                and not self._wiped_too.has(entry.path, apart_from="")
            ):
                place = keepers.facts.of_entry(entry, candidate.fingerprint).place
                if not policy.why_keeps_nothing(place, self.library.rules):
                    return True
        return False


def _given(judged: _Judged) -> Task[_Judged]:
    yield from ()
    return judged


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
    if Trait.UNREADABLE in fingerprint.traits:
        is_media = fingerprint.format is not Format.UNKNOWN
        reason = problem or "it does not decode"
        return Missing(path, Lack.UNREADABLE, reason, "", file if is_media else None)
    if decision:
        return Missing(path, Lack.NEW, str(decision.objection), decision.keeper.path, file)
    return Missing(path, Lack.NEW, "the library has no copy", "", file)


def _has_refusal_but_damage(decision: Decision) -> bool:
    """A damaged file keeps nothing, but a merge can put the good one in its place."""
    whys = {each.why for each in decision.objections}
    return not decision.keeper_counts and Why.KEEPER_DAMAGED not in whys
