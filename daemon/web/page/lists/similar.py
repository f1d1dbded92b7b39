"""Bursts, edits and look-alikes as the page lists them."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.planners.progress import counted
from dedupd.daemon.planners.review import bursts
from dedupd.daemon.planners.review.bursts import Burst
from dedupd.daemon.planners.review.frames import FrameQuality, best_of, frame_of, in_time_order
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.web.page.background import Work
from dedupd.daemon.web.page.lists.groups import (
    FILES_EXPANDED,
    FILES_SHOWN,
    GroupList,
    ListedGroup,
    card_of,
    is_kept,
    shown_of,
)
from dedupd.daemon.web.page.lists.rows import row_of
from dedupd.daemon.web.page.pictures.cards import Card
from dedupd.index.comparison import Comparison
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Task

_Pair = tuple[bytes, bytes]
_SAME_FOLDER, _ACROSS = "All in one folder", "In several folders"


class Similar(GroupList[Burst]):
    """Frames are decoded only for the groups that a page shows, and in the background."""

    _measuring: Work | None = None

    @cached_property
    def _frames(self) -> dict[bytes, FrameQuality]:
        return {}

    @cached_property
    def _comparisons(self) -> dict[_Pair, Comparison | None]:
        return {}

    def find(self, work: Work) -> tuple[list[Burst], Rules]:
        rules = self.context.rules(Occasion.COMMAND)
        return bursts.find_bursts(self.context, rules, self.runner.map, work.report), rules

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

    def items(
        self, groups: list[ListedGroup[Burst]], expanded: Collection[str]
    ) -> list[dict[str, Any]]:
        items = [self._item(each.row.id, each.group, expanded) for each in groups]
        due = [each.group for each, item in zip(groups, items, strict=True) if item["measuring"]]
        with self._lock:
            if due and not (self._measuring and self._measuring.is_running):
                self._measuring = self._background.start(partial(self._measure, due))
        return items

    def _unmeasured(self, burst: Burst) -> list[File]:
        return [f for f in burst[:FILES_EXPANDED] if f.fingerprint.digest not in self._frames]

    def _shown(self, burst: Burst, most: int) -> tuple[list[File], File, str]:
        """In time order, with the suggested frame among them."""
        best, why = best_of(burst, self._frames, self.rules)
        files = in_time_order(burst, self._frames)[:most]
        return files if best in files else [*files[:-1], best], best, why

    def _uncompared(self, burst: Burst) -> list[tuple[File, File]]:
        files, best, _ = self._shown(burst, FILES_SHOWN)
        others = (file for file in files if file is not best)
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

    def _item(self, id: str, burst: Burst, expanded: Collection[str]) -> dict[str, Any]:
        is_measured = not self._unmeasured(burst)
        files, best, why = self._shown(burst, shown_of(id, expanded))
        known = (self._frames.get(file.fingerprint.digest, FrameQuality()) for file in burst)
        sharpest = max(frame.sharpness for frame in known) if is_measured else 0
        cards = [self._member(file, best, sharpest) for file in files]
        return {
            "id": id,
            "files": cards,
            "keeper": cards[files.index(best)]["key"] if is_measured else None,
            "why": why,
            "unseen": len(burst) - len(files),
            "unseen_going": 0,
            "gains": [],
            "measuring": not is_measured or bool(self._uncompared(burst)),
        }

    def _member(self, file: File, best: File, sharpest: float) -> Card:
        card, frame = card_of(file, self.pictures), self._frames.get(file.fingerprint.digest)
        if frame and sharpest:
            card |= {"taken": frame.taken, "sharpness": frame.sharpness / sharpest}
        if comparison := self._comparisons.get(_pair(file, best)):
            card |= {"note": comparison.reason, "region": comparison.region}
        return card


def _pair(file: File, other: File) -> _Pair:
    return file.fingerprint.digest, other.fingerprint.digest
