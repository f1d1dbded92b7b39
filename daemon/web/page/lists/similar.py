"""Bursts, edits and look-alikes as the page lists them."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.planners.progress import counted
from dedupd.daemon.planners.review import bursts
from dedupd.daemon.planners.review.bursts import Burst
from dedupd.daemon.planners.review.frames import FrameQuality, best_of, frame_of, in_time_order
from dedupd.daemon.planners.review.picks import Only
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.web.page.background import Work
from dedupd.daemon.web.page.lists.group_view import is_kept
from dedupd.daemon.web.page.lists.groups import (
    FILES_EXPANDED,
    FILES_SHOWN,
    GroupList,
    ListedGroup,
)
from dedupd.daemon.web.page.lists.rows import Filter, row_of
from dedupd.daemon.web.page.pictures.cards import Card
from dedupd.index.comparison import Comparison
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Task

_Pair = tuple[bytes, bytes]
_SAME_FOLDER, _ACROSS = "All in one folder", "In several folders"


class Similar(GroupList[Burst]):
    """Frames are decoded only for the groups that a page shows, and in the background."""

    name = "similar"
    _measuring: Work | None = None
    _copies: Mapping[str, list[File]] = MappingProxyType({})

    @cached_property
    def _frames(self) -> dict[bytes, FrameQuality]:
        return {}

    @cached_property
    def _comparisons(self) -> dict[_Pair, Comparison | None]:
        return {}

    def find(self, work: Work) -> tuple[list[Burst], Rules]:
        rules = self.context.rules(Occasion.COMMAND)
        found, self._copies = bursts.find_bursts(self.context, rules, self.runner.map, work.report)
        return found, rules

    def copies_of(self, file: File) -> list[File]:
        return self._copies.get(file.path, [])

    def only_for(self, wanted: Filter) -> Only:
        return lambda _: True

    def files_of(self, group: Burst) -> list[File]:
        return list(group)

    def regrouped(self, files: list[File]) -> Burst:
        return tuple(files)

    def listing(self, id: str, group: Burst) -> ListedGroup[Burst]:
        paths, sizes = [file.path for file in group], [file.size for file in group]
        reason = _SAME_FOLDER if len({file.place.folder for file in group}) == 1 else _ACROSS
        date, shown = group[0].stamp.mtime_ns / 1e9, map(self.pictures.short, paths)
        row = row_of(id, paths, date, sum(sizes) - max(sizes), shown, reasons=[reason])
        return ListedGroup(group, row, sum(not is_kept(file) for file in group) < 2)

    def suggestion(self, group: Burst) -> File | None:
        return None if self._unmeasured(group) else best_of(group, self._frames, self.rules)[0]

    def in_order(self, group: Burst) -> list[File]:
        return in_time_order(group, self._frames)

    def about_to_show(self, groups: list[Burst]) -> None:
        due = list(filter(self._is_being_measured, groups))
        with self._lock:
            if due and not (self._measuring and self._measuring.is_running):
                self._measuring = self._background.start(partial(self._measure, due))

    def _is_being_measured(self, burst: Burst) -> bool:
        return bool(self._unmeasured(burst) or self._uncompared(burst))

    def _unmeasured(self, burst: Burst) -> list[File]:
        return [f for f in burst[:FILES_EXPANDED] if f.fingerprint.digest not in self._frames]

    def _uncompared(self, burst: Burst) -> list[tuple[File, File]]:
        best, _ = best_of(burst, self._frames, self.rules)
        others = (file for file in self.in_order(burst)[:FILES_SHOWN] if file is not best)
        return [(file, best) for file in others if _pair(file, best) not in self._comparisons]

    def _measure(self, due: list[Burst], work: Work) -> None:
        def measure(file: File) -> Task[None]:
            self._frames[file.fingerprint.digest] = yield from frame_of(file)

        def compare(file: File, best: File) -> Task[None]:
            found = None
            with suppress(ChangedError, OSError):
                found = yield from KeeperSelector(self.context, self.rules).compare(file, best)
            self._comparisons[_pair(file, best)] = found

        files = [file for burst in due for file in self._unmeasured(burst)]
        list(self.runner.map(map(measure, counted(files, "measuring", work.report))))
        pairs = [pair for burst in due for pair in self._uncompared(burst)]
        list(self.runner.map(compare(*pair) for pair in counted(pairs, "comparing", work.report)))

    def described(self, group: Burst, shown: list[File]) -> tuple[dict[str, Any], list[Card]]:
        best, why = best_of(group, self._frames, self.rules)
        known = (self._frames.get(file.fingerprint.digest, FrameQuality()) for file in group)
        sharpest = 0 if self._unmeasured(group) else max(frame.sharpness for frame in known)
        about = {"why": why, "gains": [], "measuring": self._is_being_measured(group)}
        return about, [self._member(file, best, sharpest) for file in shown]

    def _member(self, file: File, best: File, sharpest: float) -> Card:
        card, frame = Card(), self._frames.get(file.fingerprint.digest)
        if frame and sharpest:
            card |= {"taken": frame.taken, "sharpness": frame.sharpness / sharpest}
        if comparison := self._comparisons.get(_pair(file, best)):
            card |= {"note": comparison.reason, "region": comparison.region}
        return card


def _pair(file: File, other: File) -> _Pair:
    return file.fingerprint.digest, other.fingerprint.digest
