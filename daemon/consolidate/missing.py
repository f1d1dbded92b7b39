"""What would be lost with some folders. It errs one way: what is not proven safe is listed."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

from dedupd.daemon.consolidate.drive import Listing, listings, looks_unmounted
from dedupd.daemon.consolidate.library_parts import LibraryParts
from dedupd.daemon.judge.decision import Decision
from dedupd.daemon.judge.keeper_search import KeeperSearch, Options
from dedupd.daemon.planners.choosing import Progress
from dedupd.daemon.policy.files import File, Occasion, Place
from dedupd.daemon.roots.companions import follows
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within_any
from dedupd.index import jobs
from dedupd.index.comparison import Kind, Side
from dedupd.index.errors import ChangedError, DedupdError, StoreError
from dedupd.index.formats import MEDIA_SUFFIXES, PICTURE_SUFFIXES, Format, suffix_of
from dedupd.index.imaging.files import format_of
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match import exact
from dedupd.index.records import Mark, Reading, Trait
from dedupd.index.storage.catalog import SAME_SIZE_DIGESTS


class Lack(StrEnum):
    """Why a file would be lost."""

    NEW = "new"
    BETTER = "better"
    ADDS = "adds"
    OTHER = "other"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Missing:
    """One file that the library does not wholly hold."""

    path: str
    why: Lack
    reason: str
    match: str = ""  # the library's closest file
    file: File | None = None  # if it is a picture or a video that could be copied

    def as_json(self) -> dict[str, str | None]:
        return {
            "file": self.path,
            "why": self.why,
            "match": self.match or None,
            "reason": self.reason,
        }


@dataclass(slots=True)
class Inventory:
    """Goes through the folders once, holding only the one in hand."""

    keepers: KeeperSearch
    tops: tuple[str, ...]
    destination: str = ""  # of an import, for which a copy in a worse place is none
    total: int = 0  # files, once `missing` has begun
    found_in: Counter[str] = field(default_factory=Counter)  # safe pictures, by part of the library
    _done: int = 0
    _folders: set[tuple[int, int]] = field(default_factory=set)
    _parts: LibraryParts = field(init=False)
    _claimed: set[str] = field(default_factory=set)  # companions, which their picture answers for

    def __post_init__(self) -> None:
        rules = replace(self.keepers.rules(Occasion.CONTENT), across_owners=True)
        self._parts = LibraryParts(self.keepers.facts.places, rules, self.destination)

    def missing(self, run_all: RunAll, progress: Progress) -> Iterator[Missing]:
        for listing in self._listings():
            self._folders.add(listing.identity)
            self.total += len(listing.files) + len(listing.others)
        yield from self._unplugged()
        tasks = (task for listing in self._listings() for task in self._tasks(listing))
        folder, named = "", set[str]()
        for result in run_all(tasks):
            if isinstance(result, Exception):
                raise result
            files, found = result
            self._done += files
            progress("checking", self._done, self.total)
            if found and os.path.dirname(found[0].path) != folder:
                folder, named = os.path.dirname(found[0].path), set()
            yield from (each for each in found if each.path not in named)
            named.update(each.path for each in found)

    def _unplugged(self) -> Iterator[Missing]:
        known = (p for p in self.keepers.roots.offline_places() if is_within_any(p, self.tops))
        for folder in dict.fromkeys([*known, *filter(looks_unmounted, self.tops)]):
            if os.path.isdir(folder) and not os.listdir(folder):
                yield Missing(
                    folder, Lack.UNREADABLE, "it is empty, as if its drive were not mounted"
                )

    def _listings(self) -> Iterator[Listing]:
        return (listing for top in self.tops for listing in listings(top))

    def _tasks(self, listing: Listing) -> Iterator[Task[tuple[int, list[Missing]]]]:
        """Stills first, then the RAWs and clips that belong to none, then what is left."""
        if listing.problem:
            yield _given(0, Missing(listing.folder, Lack.UNREADABLE, listing.problem))
        rest = []
        for path in sorted(listing.files, key=follows):
            if path in self._claimed or not _is_media(path):
                rest.append(path)
                continue
            companions = self.keepers.facts.families.of(path).companions
            unclaimed = set(companions) - self._claimed
            self._claimed |= unclaimed
            yield self._judge(path, companions, 1 + len(unclaimed))
        for path in (*rest, *listing.others):
            if path not in self._claimed:
                reason = "it is a link or a special file" if path in listing.others else ""
                yield _given(1, Missing(path, Lack.OTHER, reason or "it is no picture or video"))
            self._claimed.discard(path)

    def _judge(
        self, path: str, companions: tuple[str, ...], files: int
    ) -> Task[tuple[int, list[Missing]]]:
        kept: set[str] = set()
        try:
            file, problem = yield from self._read(path)
            decision = yield from self._decide(file)
            if decision and not decision.objections:
                ours, kept = None, {companion.path for companion in file.companions}
            else:
                ours, kept = _lack_of(file, decision, problem), _twinned(decision)
        except StoreError:
            raise
        except (DedupdError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else None
            ours = Missing(path, Lack.UNREADABLE, cause or text.cause(error))
        why, reason = Lack.ADDS, f"it belongs to {os.path.basename(path)}"
        if ours and ours.why in (Lack.NEW, Lack.UNREADABLE):
            why = Lack.NEW
        along = [Missing(each, why, reason) for each in companions if each not in kept]
        if ours and not ours.file:  # no import takes it, so its RAW and its clip stand alone
            for each in filter(_is_media, companions):
                alone = (yield from self._judge(each, (), 0))[1]
                along = [*(other for other in along if other.path != each), *alone]
        return files, [ours, *along] if ours else along

    def _decide(self, file: File) -> Task[Decision | None]:
        """Notes where a picture is safe: in the library's main part, if that has it."""
        parts = self._parts
        decision = yield from self._search(file, parts.is_worse_than_destination)
        if decision and not decision.objections:
            if (part := parts.of(decision.keeper.path)) != (main := parts.main()):
                there = yield from self._search(file, lambda path: parts.of(path) != main)
                part = main if there and not there.objections else part
            self.found_in[part.top] += 1
        return decision

    def _search(self, file: File, passed_over: Callable[[str], bool]) -> Task[Decision | None]:
        options = Options(passed_over=lambda path: self._is_inside(path) or passed_over(path))
        return self.keepers.using(options).read_again_for(file, self._parts.rules)

    def _read(self, path: str) -> Task[tuple[File, str]]:
        catalog, size = self.keepers.catalog, os.lstat(path).st_size
        reading = yield from self._reading(path, size)
        known = reading.fingerprint or catalog.picture(catalog.picture_with(reading.digest, size))
        if not known:
            raise ChangedError(path)
        yield from exact.settle(catalog, Side(path, known))
        file = self.keepers.facts.of(path, known, place=Place(os.path.dirname(path)))
        if file.stamp != reading.stamp:
            raise ChangedError(path)
        # Without what the index knows of them, its companions and their twins are read too.
        unread = tuple(replace(companion, picture=0) for companion in file.companions)
        return replace(file, companions=unread, seen=0), reading.problem

    def _reading(self, path: str, size: int) -> Task[Reading]:
        """Nothing is decoded whose bytes the index knows."""
        catalog = self.keepers.catalog
        known = tuple(catalog.digests_of_size(size))
        # Uncompressed scans and RAWs all have one size, and are too many to hand to a worker.
        if len(known) == SAME_SIZE_DIGESTS and suffix_of(path) in PICTURE_SUFFIXES:
            [(digest, stamp)] = yield jobs.hashing([path], size)
            if catalog.picture_with(digest, size):
                return Reading(digest, stamp)
        reading: Reading = yield jobs.reading(path, size, known)
        return reading

    def _is_inside(self, path: str) -> bool:
        """By whatever path or mount the library sees it."""
        with suppress(OSError):
            found = os.stat(os.path.dirname(path))
            return (found.st_dev, found.st_ino) in self._folders
        return True


def _given(files: int, missing: Missing) -> Task[tuple[int, list[Missing]]]:
    yield from ()
    return files, [missing]


def _is_media(path: str) -> bool:
    with suppress(OSError, ChangedError):
        if os.path.basename(path).startswith("._"):  # AppleDouble, under its picture's suffix
            return format_of(path) not in (None, Format.UNKNOWN, Format.VIDEO, Format.RAW)
        return suffix_of(path) in MEDIA_SUFFIXES or format_of(path) is not None
    return False


def _twinned(decision: Decision | None) -> set[str]:
    if not decision:
        return set()
    return {c.path for c in decision.file.companions if c.path in decision.twins and not c.tags}


def _lack_of(file: File, decision: Decision | None, problem: str) -> Missing:
    fingerprint = file.fingerprint
    if decision and decision.comparison.kind is not Kind.SIMILAR:
        why = Lack.BETTER if decision.comparison.better else Lack.ADDS
        second = replace(file, marks=Mark.SECOND_COPY)
        return Missing(file.path, why, str(decision.objection), decision.keeper.path, second)
    if Trait.UNREADABLE in fingerprint.traits:
        is_media = fingerprint.format is not Format.UNKNOWN
        reason = problem or "it does not decode"
        return Missing(file.path, Lack.UNREADABLE, reason, "", file if is_media else None)
    if decision:
        return Missing(file.path, Lack.NEW, str(decision.objection), decision.keeper.path, file)
    return Missing(file.path, Lack.NEW, "the library has no copy", "", file)
