"""What the lists of duplicates and of similar pictures share: finding groups, and checking them.

A search of the whole library is slow, so it runs in the background and its result is kept. Each
group is checked against the disk again whenever it is shown or planned.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.planners.groups import Group
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.planners.review.disk import DECIDING, Disk, file_id
from dedupd.daemon.planners.review.picks import (
    Arranged,
    Only,
    Pick,
    PickDecider,
    Picks,
    arrange,
    for_new_keeper,
    in_folder,
)
from dedupd.daemon.planners.review.proposals import Proposal, quarantining
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.web.page.background import Background, Work
from dedupd.daemon.web.page.lists.as_shown import AsShown, state_of
from dedupd.daemon.web.page.lists.freshness import next_due
from dedupd.daemon.web.page.lists.group_view import GroupView, is_kept, key_of
from dedupd.daemon.web.page.lists.rows import Filter, ListRow, Rows, Ticked, Window, page_of
from dedupd.daemon.web.page.pictures.cards import Card, GoneError, Pictures
from dedupd.daemon.web.page.saved import Saved
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.errors import DedupdError

PAGE_SIZE = 12
FILES_SHOWN, FILES_EXPANDED = 12, 500
_MOST_TRIES = 8
_CHECKING_SECONDS = 0.02  # of one request
_SOON_SECONDS = 10  # a search that is due by then is not worth asking the user for
_REPORT_SECONDS = 0.2
G = TypeVar("G")


@dataclass(frozen=True, slots=True)
class ListedGroup(Generic[G]):
    """A group in its list."""

    group: G
    row: ListRow
    is_settled: bool  # the user has chosen to keep all of it, so it is not shown


class GroupList(ABC, Generic[G]):
    """The groups of one sort. A group keeps its id and its place in each order while it changes."""

    name: ClassVar[str]  # in addresses, and among the saved picks

    def __init__(
        self,
        context: Context,
        runner: ThreadedPool,
        background: Background,
        pictures: Pictures,
        saved: Saved,
    ) -> None:
        self._saved, self._picking = saved, threading.Lock()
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
    def suggestion(self, group: G) -> Group | File | None:
        """What goes for which keeper, or only the keeper. None while that is being worked out."""

    @abstractmethod
    def in_order(self, group: G) -> list[File]:
        """As they are displayed, whichever is the keeper, so that no control moves."""

    @abstractmethod
    def described(self, group: G, shown: list[File]) -> tuple[dict[str, Any], list[Card]]:
        """What only this sort of list says of a group, and of each file that is shown."""

    def about_to_show(self, groups: list[G]) -> None:
        """For work that is worth doing only for the groups of a page."""

    def copies_of(self, file: File) -> list[File]:
        """Those that are not listed by themselves, and go when it goes."""
        return []

    def _library_version(self) -> tuple[int, int, list[str]]:
        catalog = self.context.catalog
        return *catalog.version(), self.context.roots.offline_places()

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
        if all(now and DECIDING(now) == DECIDING(then) for then, now in pairs):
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

    def await_groups(self, progress: Progress) -> None:
        """After a new option or a restart, an empty list would pass for nothing to move."""
        while not (status := self.status())["found"]:
            if not status["searching"]:
                raise DedupdError(status["problem"] or "the search was stopped")
            progress(*status["searching"].values())
            if search := self._search:
                search.wait(_REPORT_SECONDS)

    def _arranged(self, group: G, files: list[File], picks: Picks, only: Only) -> Arranged | None:
        suggestion = self.suggestion(group)
        return arrange(files, suggestion, picks, only) if suggestion else None

    def _state_of(self, files: list[File], arranged: Arranged | None) -> str:
        return state_of((each for f in files for each in (f, *self.copies_of(f))), arranged)

    def only_for(self, wanted: Filter) -> Only:
        """Which files may go while the list is filtered so."""
        return in_folder(wanted.folder, wanted.subfolders or not wanted.folder)

    def _as_shown(self, listed: ListedGroup[G], picks: Picks, only: Only) -> AsShown:
        files = self.files_of(listed.group)
        state = self._state_of(files, self._arranged(listed.group, files, picks, only))
        return AsShown(listed.row.id, max(file.seen for file in files), state)

    def _matching(self, wanted: Filter) -> list[ListedGroup[G]]:
        with self._lock:
            return [self._listed[row.id] for row in self.rows().matching(wanted)]

    def ids_matching(self, wanted: Filter) -> list[str]:
        picks, only = self.picks(), self.only_for(wanted)
        return [str(self._as_shown(each, picks, only)) for each in self._matching(wanted)]

    def named(self, selection: Ticked) -> list[AsShown]:
        if not selection.matching:
            return list({each.id: each for each in map(AsShown.parse, selection.ids)}.values())
        return [
            AsShown(each.row.id, max(file.seen for file in self.files_of(each.group)), None)
            for each in self._matching(selection.matching)
        ]

    def _selected(
        self, names: Iterable[AsShown], disk: Disk
    ) -> Iterator[tuple[AsShown, G, list[File]]]:
        """Each group that is still there, and those of its files that were in it when shown."""
        for name in names:
            if listed := self.current(name.id, disk):
                files = self.files_of(listed.group)
                yield name, listed.group, [file for file in files if file.seen <= name.newest]

    def paths_not_kept(self, names: list[AsShown]) -> list[str]:
        groups = self._selected(names, Disk(self.context))
        return [file.path for *_, files in groups for file in files if not is_kept(file)]

    def picks(self) -> Picks:
        return self._saved.picks(self.name)

    def pick(self, id: str, key: str, pick: Pick) -> None:
        with self._picking:
            listed = self.current(id, Disk(self.context))
            files = {key_of(file): file for file in self.in_order(listed.group)} if listed else {}
            if not (listed and key in files and (suggestion := self.suggestion(listed.group))):
                raise GoneError("that file is no longer in this group")
            now = arrange(self.files_of(listed.group), suggestion, self.picks(), lambda _: True)
            if pick is Pick.KEEPER:
                self._saved.pick(self.name, for_new_keeper(suggestion, now, files[key]))
            elif not (files[key] is now.keeper or files[key].source):
                self._saved.pick(self.name, {key: pick})

    def proposal(
        self, names: list[AsShown], only: Only, instead: Only | None, progress: Progress
    ) -> Proposal:
        """It leaves out each group that is not as it was shown. `instead` overrules the ticks."""
        disk, picks, asked = Disk(self.context), self.picks(), []
        for name, group, files in self._selected(
            counted(names, "checking the files", progress), disk
        ):
            arranged = self._arranged(group, files, picks, only)
            if not arranged or name.state not in (None, self._state_of(files, arranged)):
                continue
            if instead:
                ticks = {file_id(file.path): Pick.GOES for file in files}
                ticks |= {} if arranged.keeper.source else {key_of(arranged.keeper): Pick.KEEPER}
                arranged = self._arranged(group, files, ticks, instead) or arranged
            asked.append(self._with_copies(arranged, disk))
        judge = PickDecider(self.context, self.rules, self.merging, self.runner.run, disk, progress)
        return quarantining(asked, judge, len(names) - len(asked))

    def _with_copies(self, arranged: Arranged, disk: Disk) -> Arranged:
        pairs = [(c, f) for f in arranged.going.values() for c in self._copies_there(f, disk)]
        return replace(
            arranged,
            going=arranged.going | {copy.path: copy for copy, _ in pairs},
            chosen={*arranged.chosen, *(copy.path for copy, _ in pairs)},
            follows={copy.path: file.path for copy, file in pairs},
        )

    def _copies_there(self, file: File, disk: Disk) -> list[File]:
        pairs = ((then, disk.file(then.path)) for then in self.copies_of(file))
        same = (now for then, now in pairs if now and DECIDING(now) == DECIDING(then))
        return [each for each in same if not is_kept(each)]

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
        self.about_to_show([each.group for each in listed])
        picks, only = self.picks(), self.only_for(wanted)
        items = [self._item(e, shown_of(e.row.id, expanded), picks, only, disk) for e in listed]
        return status | place | {"items": items, "all": len(rows), "facets": facets}

    def _item(
        self, listed: ListedGroup[G], most: int, picks: Picks, only: Only, disk: Disk
    ) -> dict[str, Any]:
        group, files = listed.group, self.files_of(listed.group)
        suggestion = self.suggestion(group)
        arranged = arrange(files, suggestion, picks, only) if suggestion else None
        view = GroupView(self.in_order(group), suggestion, arranged, only)
        about, extras = self.described(group, shown := view.shown(most, picks))
        cards = [
            view.card(file, self.pictures)
            | {"copies": [self.pictures.short(c.path) for c in self._copies_there(file, disk)]}
            | extra
            for file, extra in zip(shown, extras, strict=True)
        ]
        name = AsShown(listed.row.id, max(f.seen for f in files), self._state_of(files, arranged))
        return about | view.as_json(shown) | {"id": name.id, "as_shown": str(name), "files": cards}


def shown_of(id: str, expanded: Collection[str]) -> int:
    """How many of a group's files the page shows."""
    return FILES_EXPANDED if id in expanded else FILES_SHOWN
