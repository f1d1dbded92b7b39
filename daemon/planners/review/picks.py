"""What goes from a group, once the user's own picks and a folder filter are laid over it."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.engine.merging import MergeOptions, MergePlanner
from dedupd.daemon.engine.plan import LOSES_NOTHING, QuarantineStep
from dedupd.daemon.planners.groups import Group
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.planners.review.disk import Disk, file_id
from dedupd.daemon.planners.user_choices import given_up
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.policy.objections import HOLDS_MORE, Why
from dedupd.daemon.system.paths import is_within
from dedupd.index.jobs import Task

_MAY_BE_CARRIED = HOLDS_MORE - {Why.BETTER}


class Pick(StrEnum):
    """What the user has said of one file."""

    KEEPER = auto()
    GOES = auto()
    STAYS = auto()


# By file id, so that they outlast a regrouping. Of two keepers in one group, the later counts.
Picks = Mapping[str, Pick]
Only = Callable[[File], bool]  # which files may go


@dataclass(frozen=True, slots=True)
class Arranged:
    """One group as the user wants it."""

    suggested: Group | None  # None if the keeper is the user's choice
    keeper: File
    going: dict[str, File]
    chosen: Set[str]  # those that may go though they are not proven
    spared: list[File]  # proven copies that the user wants to stay
    refused: list[Decision]
    # For each copy that is not listed by itself, the file that it goes with. That comes first.
    follows: Mapping[str, str] = field(default_factory=dict)


def in_folder(folder: str, subfolders: bool) -> Only:
    """With no folder, every file is."""
    if subfolders:
        return lambda file: not folder or is_within(file.path, folder)
    return lambda file: file.place.folder == folder


def arrange(files: list[File], suggestion: Group | File, picks: Picks, only: Only) -> Arranged:
    """Of a burst, only the keeper is suggested."""
    suggested = suggestion if isinstance(suggestion, Group) else None
    by_id = {file_id(file.path): file for file in files} if picks else {}
    ours = {id: picks[id] for id in by_id if id in picks}
    keeper = suggestion.keeper if isinstance(suggestion, Group) else suggestion
    if picked := [id for id, pick in ours.items() if pick is Pick.KEEPER]:
        keeper = by_id[max(picked, key=list(picks).index)]
    ticks = {by_id[id].path: pick is Pick.GOES for id, pick in ours.items()}
    proven = {each.file.path for each in suggested.movable} if suggested else set()
    inside = [file for file in files if only(file)]
    wanted = (f for f in inside if ticks.get(f.path, f.path in proven))
    going = {file.path: file for file in wanted if file is not keeper}
    spared = [file for file in inside if file.path in proven and file.path not in going]
    if not suggested or keeper is not suggested.keeper:
        return Arranged(None, keeper, going, going.keys(), spared, [])
    for each in suggested.movable:  # a better file cannot go unless it takes the poorer one's place
        is_displaced = each.is_replacement and each.keeper.source in going
        if is_displaced and ticks.get(each.file.path, True):
            going[each.file.path] = each.file
    others = (each for each in suggested.decisions if each.file.path not in going)
    refused = [each for each in others if each.objections and only(each.file)]
    return Arranged(suggested, keeper, going, going.keys() - proven, spared, refused)


def for_new_keeper(suggestion: Group | File, now: Arranged, keeper: File) -> dict[str, Pick]:
    """The picks by which the two change places. One that a merge has yet to make needs none."""
    if keeper is now.keeper:
        return {}
    goes = keeper.path in now.going
    if isinstance(suggestion, Group):  # the old keeper is a copy from then on
        goes = bool(now.suggested) or any(d.file is now.keeper for d in suggestion.movable)
    changes = (now.keeper, Pick.GOES if goes else Pick.STAYS), (keeper, Pick.KEEPER)
    return {file_id(file.path): pick for file, pick in changes if not file.source}


@dataclass(frozen=True, slots=True)
class PickDecider:
    """Decides each file that is asked to go, against files that stay."""

    context: Context
    rules: Rules
    merging: MergeOptions | None
    run: Callable[[Task[Any]], Any]
    disk: Disk
    progress: Progress
    leaving: Set[str] = frozenset()  # from every group of the plan

    def decided(self, asked: Arranged) -> Group:
        """A merge carries over only what the files that go add."""
        suggested = asked.suggested
        proven = {each.file.path: each for each in suggested.movable} if suggested else {}
        if suggested and asked.going.keys() == proven.keys():
            return replace(suggested, decisions=tuple(proven.values()))
        # Where a keeper lies has no bearing on a merge. `_anew` sees to the places.
        by_content = replace(self.rules, occasion=Occasion.CONTENT)
        merge = MergePlanner(self.context.facts, by_content, self.merging) if self.merging else None
        decisions: dict[str, Decision] = {}
        for path, file in counted(list(asked.going.items()), "comparing", self.progress):
            if (lead := asked.follows.get(path)) and (
                lead not in decisions or decisions[lead].objections
            ):
                continue
            if (known := proven.get(path)) and self._is_there_afterwards(known.keeper):
                if merge and known.is_merged:
                    known = self.run(merge.decide(file, known.keeper, known.comparison))
                decisions[path] = known
            elif keeper := self._on_disk(asked.keeper):
                decisions[path] = self._anew(file, keeper, merge, path in asked.chosen)
            elif suggested:  # nothing to judge it by is on the disk yet, so its objections stand
                standing = (d for d in suggested.decisions if d.file is file and d.objections)
                decisions |= {each.file.path: each for each in standing}
        additions = self.run(merge.additions(decisions)) if merge and decisions else ()
        return Group(asked.keeper, "", tuple(decisions.values()), additions)

    def _is_there_afterwards(self, keeper: File) -> bool:
        return keeper.replaces in self.leaving if keeper.source else keeper.path not in self.leaving

    def _on_disk(self, keeper: File) -> File | None:
        """For one that a merge has yet to make, a file that shows its picture and stays."""
        if not keeper.source:
            return keeper
        staying = (path for path in (keeper.replaces, keeper.source) if path not in self.leaving)
        return next(filter(None, map(self.disk.file, staying)), None)

    def _anew(
        self, file: File, keeper: File, merge: MergePlanner | None, is_chosen: bool
    ) -> Decision:
        """Against the keeper, or if that would lose something, a file that holds it all."""
        file = self.disk.file(file.path) or file  # one that was to be replaced lacks its companions

        def against(other: File) -> Decision:
            found: Decision = self.run(given_up(self.context, file, other, self.rules))
            standing = (*found.objections, *found.waived)
            return found if is_chosen else replace(found, objections=standing, waived=())

        if _loses_nothing(first := against(keeper)):
            return first
        if merge and all(each.why in _MAY_BE_CARRIED for each in first.objections):
            # The tags are carried even where the user gives up the better pixels.
            as_good = replace(first.comparison, better="")
            merged: Decision = self.run(merge.decide(file, keeper, as_good))
            if not merged.objections:
                rest = (each for each in first.waived if each.why not in _MAY_BE_CARRIED)
                return replace(merged, comparison=first.comparison, waived=(*merged.waived, *rest))
        return self._for_another(file, keeper, is_chosen) or first

    def _for_another(self, file: File, keeper: File, is_chosen: bool) -> Decision | None:
        """From the whole library, since Similar lists no copies."""

        def is_passed_over(path: str) -> bool:
            other = None if path in self.leaving or path == keeper.path else self.disk.file(path)
            return not other or bool(other.belongs_to)

        rules = replace(self.rules, waives=lambda each: is_chosen and each.why in LOSES_NOTHING)
        lookup = Lookup(self.context, rules, passed_over=is_passed_over)
        found: Decision | None = self.run(lookup.for_file(file))
        return found if found and not found.objections else None


def _loses_nothing(decision: Decision) -> bool:
    return not decision.objections and not QuarantineStep(decision).is_choice
