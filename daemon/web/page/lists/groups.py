"""What the lists of duplicates and of similar pictures share: finding groups, and checking them.

A search of the whole library is slow, so it runs in the background and its result is kept. Each
group is checked against the disk again whenever it is shown or planned.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Generic, TypeVar

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.planners.review.disk import Disk, file_id
from dedupd.daemon.planners.review.picks import PickDecider, Picks, arrange
from dedupd.daemon.planners.review.proposals import Proposal, quarantining
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.web.page.background import Background, Work
from dedupd.daemon.web.page.lists.freshness import next_due
from dedupd.daemon.web.page.lists.rows import Filter, ListRow, Rows, Window, page_of
from dedupd.daemon.web.page.pictures.cards import Card, Pictures, related_cards
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.records import CHOICES

PAGE_SIZE = 12
FILES_SHOWN, FILES_EXPANDED = 12, 500
_MOST_TRIES = 8
_CHECKING_SECONDS = 0.02  # of one request
_SOON_SECONDS = 10  # a search that is due by then is not worth asking the user for
_DECIDING = attrgetter("stamp", "marks", "companions", "place", "tags", "links", "belongs_to")
G = TypeVar("G")


@dataclass(frozen=True, slots=True)
class ListedGroup(Generic[G]):
    """A group in its list."""

    group: G
    row: ListRow
    is_settled: bool  # the user has chosen to keep all of it, so it is not shown


class GroupList(ABC, Generic[G]):
    """The groups of one sort. A group keeps its id and its place in each order while it changes."""

    def __init__(
        self,
        context: Context,
        runner: ThreadedPool,
        background: Background,
        pictures: Pictures,
    ) -> None:
        self.context, self.runner, self.pictures = context, runner, pictures
        self.rules = context.rules(Occasion.COMMAND)
        self._background, self._lock = background, threading.RLock()
        self._listed: dict[str, ListedGroup[G]] = {}
        self._ids: dict[str, str] = {}  # by the path of each file
        self._rows: Rows | None = None
        self._search: Work | None = None
        self._is_found, self._version, self._due = False, self._library_version(), 0.0
        self._touched: set[str] = set()  # since the search began
        self._unchecked: list[str] = []
        self._is_incomplete = False

    @property
    def merging(self) -> MergeOptions | None:
        return None

    def prepare(self, work: Work) -> None:
        """Bring the index up to what `find` needs. That counts as no change to the library."""

    @abstractmethod
    def find(self, work: Work) -> tuple[list[G], Rules]:
        """Search the whole library."""

    @abstractmethod
    def files_of(self, group: G) -> list[File]:
        """Those that are on the disk."""

    @abstractmethod
    def regrouped(self, files: list[File]) -> G | None:
        """What is left of a group, of which some file has changed."""

    @abstractmethod
    def listing(self, id: str, group: G) -> ListedGroup[G]: ...

    @abstractmethod
    def items(
        self, groups: list[ListedGroup[G]], expanded: Collection[str]
    ) -> list[dict[str, Any]]:
        """For the page."""

    def _library_version(self) -> tuple[int, int, list[str]]:
        catalog = self.context.catalog
        return catalog.last_picture(), catalog.file_count(), self.context.roots.offline_places()

    def outdate(self, afresh: bool = False) -> None:
        """Search when the list is next asked for. `afresh` hides the old groups meanwhile."""
        with self._lock:
            self.stop()
            self._search = None
            if afresh:
                self._is_found, self._listed, self._ids, self._rows = False, {}, {}, None

    def stop(self) -> None:
        if self._search and self._search.is_running:
            self._search.stop()

    def _look(self, work: Work) -> None:
        self.prepare(work)
        start, version = time.monotonic(), self._library_version()
        groups, rules = self.find(work)
        listed: dict[str, ListedGroup[G]] = {}
        ids: dict[str, str] = {}
        for group in groups:
            paths = [file.path for file in self.files_of(group)]
            known = (self._ids.get(path, "") for path in paths)
            id = next((each for each in known if each and each not in listed), file_id(paths[0]))
            while id in listed:  # a group has split
                id += "+"
            listed[id] = self._in_its_place(self.listing(id, group))
            ids |= dict.fromkeys(paths, id)
        with self._lock:
            work.report("listing", 0, 0)
            self.rules, self._listed, self._ids, self._rows = rules, listed, ids, None
            self._is_found, self._version, self._due = True, version, next_due(start)
            touched, self._touched = self._touched, set()
        self.recheck(touched)

    def _in_its_place(self, new: ListedGroup[G]) -> ListedGroup[G]:
        if not (old := self._listed.get(new.row.id)):
            return new
        place = {name: getattr(old.row, name) for name in ("path", "name", "time", "size")}
        return replace(new, row=replace(new.row, **place))

    def current(self, id: str, disk: Disk, most: int | None = None) -> ListedGroup[G] | None:
        """The group as it is now, by the first `most` of its files."""
        if not (listed := self._listed.get(id)):
            return None
        files = self.files_of(listed.group)
        pairs = ((file, disk.file(file.path)) for file in files[:most])
        if all(now and _DECIDING(now) == _DECIDING(then) for then, now in pairs):
            return listed
        left = [now for file in files if (now := disk.file(file.path))]
        # A drive may be back before the next search, which would then see no change.
        if self._has_other_paths(files, left) or self.context.roots.offline_places():
            self._is_incomplete = True
        group = self.regrouped(left) if len(left) > 1 else None
        with self._lock:
            if self._listed.get(id) is listed:
                self._rows = None
                if group:
                    self._listed[id] = self._in_its_place(self.listing(id, group))
                else:
                    del self._listed[id]
            return self._listed.get(id)

    def _has_other_paths(self, files: list[File], left: list[File]) -> bool:
        """Whether what has left a group is in the index elsewhere, as after a rename."""
        catalog, present = self.context.catalog, {file.path for file in left}
        gone = {(f.fingerprint.digest, f.fingerprint.size) for f in files if f.path not in present}
        entries = (
            entry for each in gone for entry in catalog.files_of(catalog.picture_with(*each))
        )
        return any(entry.path not in self._ids for entry in entries)

    def _check_some(self) -> None:
        """In turns, so that the totals come to follow a mark or a deletion made elsewhere."""
        disk, deadline = Disk(self.context), time.monotonic() + _CHECKING_SECONDS
        with self._lock:
            ids = self._unchecked = self._unchecked or list(self._listed)
        with suppress(IndexError):  # all have had their turn
            while time.monotonic() < deadline:
                self.current(ids.pop(), disk, FILES_SHOWN)

    def recheck(self, paths: Iterable[str], moved: int = 0) -> None:
        """The page has just changed these files, and taken `moved` of them out of the index."""
        with self._lock:
            paths = set(paths)
            if self._search and self._search.is_running:
                self._touched |= paths
            ids = {self._ids[path] for path in paths if path in self._ids}
            pictures, files, offline = self._version
            self._version = pictures, files - moved, offline
        disk = Disk(self.context)
        for id in ids:
            self.current(id, disk)

    def shown(self) -> list[ListedGroup[G]]:
        with self._lock:
            return [each for each in self._listed.values() if not each.is_settled]

    def settled(self) -> list[ListedGroup[G]]:
        with self._lock:
            return [each for each in self._listed.values() if each.is_settled]

    def rows(self) -> Rows:
        """The same object, until a group changes."""
        with self._lock:
            if self._rows is None:
                self._rows = Rows(each.row for each in self.shown())
            return self._rows

    def status(self) -> dict[str, Any]:
        """Starts a search if none has been made, or if the library has changed and one is due."""
        self._check_some()
        is_outdated = self._is_incomplete or self._version != self._library_version()
        with self._lock:
            search = self._search
            is_over = search and not (search.is_running or search.is_stopped or search.problem)
            if not search or (is_over and is_outdated and time.monotonic() >= self._due):
                self._touched, self._is_incomplete = set(), False
                search = self._search = self._background.start(self._look)
            is_searching = search.is_running and not search.is_stopped
            is_far_off = self._due > time.monotonic() + _SOON_SECONDS
            return {
                "found": self._is_found,
                "searching": search.as_json() if is_searching else None,
                "outdated": (is_outdated and is_far_off) or search.is_stopped,
                "problem": search.problem,
            }

    def _as_shown(self, listed: ListedGroup[G]) -> str:
        """A group's id, with when its newest file was first seen. An action takes none newer."""
        return f"{listed.row.id}@{max(file.seen for file in self.files_of(listed.group))}"

    def ids_matching(self, wanted: Filter) -> list[str]:
        with self._lock:
            return [self._as_shown(self._listed[row.id]) for row in self.rows().matching(wanted)]

    def _selected(self, ids: Iterable[str], disk: Disk) -> Iterator[tuple[G, list[File]]]:
        """Each group that is still there, and those of its files that were in it when shown."""
        for id, _, newest in (each.partition("@") for each in ids):
            if newest.isdecimal() and (listed := self.current(id, disk)):
                files = self.files_of(listed.group)
                yield listed.group, [file for file in files if file.seen <= int(newest[:20])]

    def paths_not_kept(self, ids: list[str]) -> list[str]:
        groups = self._selected(ids, Disk(self.context))
        return [file.path for _, files in groups for file in files if not is_kept(file)]

    def proposal(
        self, ids: list[str], picks: Picks, only: Callable[[File], bool], progress: Progress
    ) -> Proposal:
        disk = Disk(self.context)
        groups = self._selected(counted(ids, "checking the files", progress), disk)
        asked = [each for group, files in groups if (each := arrange(files, group, picks, only))]
        judge = PickDecider(self.context, self.rules, self.merging, self.runner.run, disk, progress)
        return quarantining(asked, judge, len(ids) - len(asked))

    def page(self, wanted: Filter, window: Window, expanded: Collection[str]) -> dict[str, Any]:
        status, disk = self.status(), Disk(self.context)
        for _ in range(_MOST_TRIES):  # until the page's groups are all found as they were
            rows = self.rows()
            shown, place = page_of(rows.matching(wanted, window.sort), window, PAGE_SIZE)
            groups = [self.current(row.id, disk, shown_of(row.id, expanded)) for row in shown]
            if rows is self._rows:
                break
        facets = rows.facets(self.pictures.root_paths, self.pictures.short)
        listed = [each for each in groups if each and not each.is_settled]
        items = self.items(listed, expanded)
        for each, item in zip(listed, items, strict=True):
            item["as_shown"] = self._as_shown(each)
        return status | place | {"items": items, "all": len(rows), "facets": facets}


def shown_of(id: str, expanded: Collection[str]) -> int:
    """How many of a group's files the page shows."""
    return FILES_EXPANDED if id in expanded else FILES_SHOWN


def card_of(file: File, pictures: Pictures) -> Card:
    """With the files that would move along with it. `key` tells it from the rest of its group."""
    card = pictures.card(file.path, file_id(file.source or file.path))
    along = related_cards((each.path, each.stamp.size) for each in file.along)
    key = "new" if file.source else card["id"]
    return card | {"key": key, "related": along, "kept": is_kept(file)}


def is_kept(file: File) -> bool:
    return bool(file.marks & CHOICES or file.place.kept)
