"""The library's duplicates as the page lists them: the groups, and their plan by folder."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic import BaseModel

from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.planners.groups import Group, Survey, groups_in, survey
from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.planners.review.picks import in_folder
from dedupd.daemon.planners.summary import FolderLine, by_folder
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.policy.objections import HOLDS_MORE, Why
from dedupd.daemon.web.page.background import Work
from dedupd.daemon.web.page.lists.groups import GroupList, ListedGroup
from dedupd.daemon.web.page.lists.rows import PICTURES_OF_A_FOLDER, Rows, Text, row_of
from dedupd.daemon.web.page.pictures.cards import Card, thumbnail_card
from dedupd.daemon.web.page.wording import label_of, worded
from dedupd.index.comparison import Comparison, Kind
from dedupd.index.match import exact

_MOST_FOLDERS = 100
_PROVEN, _LIKELY, _OTHER = "Proven copies", "Likely copies", "Staying for another reason"
_ON_PURPOSE = Why.ALBUM, Why.WORK_TREE, Why.KEEPER_ON_PURPOSE
_KEPT = Why.KEPT, Why.RESTORED, Why.KEPT_FOLDER, Why.PROTECTED, Why.COMPANION_KEPT
_REASONS = {
    **dict.fromkeys(HOLDS_MORE, "With tags or related files that the keeper lacks"),
    Why.BETTER: "Better than the keeper",
    Why.CONFLICT: "With tags that contradict the keeper's",
    **dict.fromkeys(_ON_PURPOSE, "In an album or a project"),
    **dict.fromkeys(_KEPT, "Always kept, or protected"),
    **dict.fromkeys((Why.PREFERRED, Why.KEEPER_PASSING), "In a better place than the keeper"),
    **dict.fromkeys((Why.NOT_NAMED, Why.NOT_EXACT), "Left out by the options"),
}


class CleanOptions(BaseModel, frozen=True):
    """The arguments of `dedupd clean`."""

    prefer: tuple[Text, ...] = ()
    only_in: tuple[Text, ...] = ()
    exact_only: bool = False
    merge: bool = False
    keeper_wins: bool = False


class Duplicates(GroupList[Group]):
    """The groups that `dedupd clean` would go by. Every open page shares its options."""

    name = "duplicates"
    options = CleanOptions()
    _summary: tuple[Rows, dict[str, Any]] | None = None

    def choose(self, options: CleanOptions) -> None:
        with self._lock:
            self.options = options
            self.outdate(afresh=True)

    @property
    def merging(self) -> MergeOptions | None:
        return MergeOptions(self.options.keeper_wins) if self.options.merge else None

    def find(self, work: Work) -> tuple[list[Group], Rules]:
        rules = self.context.rules(Occasion.COMMAND, self.options.prefer)
        rules = replace(rules, only_in=self.options.only_in, exact_only=self.options.exact_only)
        found = survey(self.context, rules, self.runner.map, work.report, merging=self.merging)
        return [*found.groups, *found.settled], found.rules

    def lists(self, comparison: Comparison) -> bool:
        return comparison.kind is not Kind.SIMILAR

    def files_of(self, group: Group) -> list[File]:
        files = (group.keeper, *(decision.file for decision in group.decisions))
        return [file for file in files if not file.source]

    def regrouped(self, files: list[File]) -> Group | None:
        selector = KeeperSelector(self.context, self.rules, merging=self.merging)
        groups = groups_in(self.runner.run(selector.select(files)), self.rules, with_similar=False)
        return next(filter(None, map(self._as_listed, groups)), None)

    def _as_listed(self, group: Group) -> Group | None:
        decisions = tuple(each for each in group.decisions if self.lists(each.comparison))
        return replace(group, decisions=decisions) if decisions else None

    def listing(self, id: str, group: Group) -> ListedGroup[Group]:
        paths = [file.path for file in self.files_of(group)]
        paths += [each.path for decision in group.decisions for each in decision.file.along]
        date, size = group.keeper.stamp.mtime_ns / 1e9, sum(d.file.size for d in group.movable)
        kinds = (decision.comparison.kind for decision in group.decisions)
        reasons, shown = map(_reason, group.decisions), map(self.pictures.short, paths)
        row = row_of(id, paths, date, size, shown, kinds, reasons)
        return ListedGroup(group, row, group.is_settled)

    def suggestion(self, group: Group) -> Group:
        return group

    def in_order(self, group: Group) -> list[File]:
        return [group.keeper, *(decision.file for decision in group.decisions)]

    def described(self, group: Group, shown: list[File]) -> tuple[dict[str, Any], list[Card]]:
        decisions, short = {each.file.path: each for each in group.decisions}, self.pictures.short
        gains = [{"path": short(each.path), "reason": each.reason} for each in group.additions]
        cards = [{} if f is group.keeper else self._member(decisions[f.path], group) for f in shown]
        return {"why": group.why, "gains": gains}, cards

    def _member(self, decision: Decision, group: Group) -> Card:
        comparison, note = decision.comparison, decision.comparison.reason
        if decision.keeper.path != group.keeper.path:
            note += f", against {self.pictures.short(decision.keeper.path)}"
        whys = {each.why for each in decision.objections}
        return {
            "kind": comparison.kind,
            "label": label_of(comparison.kind, comparison.likely),
            "note": note,
            "goes": not decision.objections,
            "stays": [worded(each, self.pictures.short) for each in decision.objections],
            "needs_naming": bool(whys) and whys <= {Why.ALBUM, Why.WORK_TREE, Why.IN_STORE},
            "replaced": decision.is_replacement,
        }

    def summary(self) -> dict[str, Any]:
        """The plan by folder, and what it leaves."""
        return self.status() | self.sum_up()

    def _look(self, work: Work) -> None:
        super()._look(work)
        self.sum_up()  # here, where no request waits for it

    def sum_up(self) -> dict[str, Any]:
        rows = self.rows()
        if not self._summary or self._summary[0] is not rows:
            self._summary = rows, self._summed_up([each.group for each in self.shown()])
        return self._summary[1]

    def _summed_up(self, groups: list[Group]) -> dict[str, Any]:
        files = list(Survey(groups, [], self.rules).plan("").files())
        going = [file for file in files if file.action == "move"]
        staying = Counter(_reason(d) for group in groups for d in group.decisions if d.objections)
        settled = Counter(_reason(d) for each in self.settled() for d in each.group.decisions)
        lines = by_folder(files, self.pictures.root_paths, _MOST_FOLDERS)
        examples: dict[str, list[File]] = defaultdict(list)
        for file in (decision.file for group in groups for decision in group.movable):
            examples[file.place.folder].append(file)
        return {
            "files": len(going),
            "bytes": sum(file.size for file in going),
            "added": len(files) - len(going),
            "lines": [self._line(line, examples) for line in sorted(lines, key=lambda f: -f.size)],
            "staying": [
                {"reason": reason, "files": number, "settled": settled[reason]}
                for reason, number in (staying + settled).most_common()
            ],
            "facets": self.rows().facets(self.pictures.root_paths, self.pictures.short),
        }

    def _line(self, line: FolderLine, examples: dict[str, list[File]]) -> dict[str, Any]:
        is_inside = in_folder(line.folder, line.is_tree)
        files = (file for alike in examples.values() if is_inside(alike[0]) for file in alike)
        some = islice(files, PICTURES_OF_A_FOLDER)
        pictures = [thumbnail_card(file_id(file.path), file.fingerprint) for file in some]
        return {
            "path": line.folder,
            "label": self.pictures.short(line.folder),
            "subfolders": line.is_tree,
            "files": line.files,
            "bytes": line.size,
            "staying": line.staying,
            "replaced": line.replaced,
            "keepers_in": [self.pictures.short(folder) for folder in line.keeper_folders],
            "pictures": pictures,
        }


class LikelyCopies(Duplicates):
    """The videos that `dedupd clean --likely` would take for copies as well."""

    name = "likely"

    def prepare(self, work: Work) -> None:
        for _ in self.runner.map(exact.hash_re_encodes(self.context.catalog)):
            work.report("reading videos", 0, 0)

    def find(self, work: Work) -> tuple[list[Group], Rules]:
        rules = replace(self.context.rules(Occasion.COMMAND, self.options.prefer), likely=True)
        found = survey(self.context, rules, self.runner.map, work.report)
        groups = map(self._as_listed, (*found.groups, *found.settled))
        return list(filter(None, groups)), found.rules

    def lists(self, comparison: Comparison) -> bool:
        return comparison.likely


def _reason(decision: Decision) -> str:
    if decision.objection:
        return _REASONS.get(decision.objection.why, _OTHER)
    return _LIKELY if decision.comparison.likely else _PROVEN
