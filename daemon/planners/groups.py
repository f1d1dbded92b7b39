"""The duplicates that are already in the library, and the plan that would clear them."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from dedupd.daemon.engine.albums import with_albums
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.engine.plan import FIRST, LAST, Add, Plan, Share, holding
from dedupd.daemon.engine.selection import KeeperSelector, Selection
from dedupd.daemon.planners.folders import emptied_by
from dedupd.daemon.planners.library_pictures import LibraryPictures
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.policy import ranks
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.policy.preference import why_preferred
from dedupd.daemon.system.spill import Spill
from dedupd.index.comparison import Kind
from dedupd.index.jobs import RunAll, Task, results_of
from dedupd.index.match import versions
from dedupd.index.records import CHOICES

_MOST_BYTES = 2**63


@dataclass(frozen=True, slots=True)
class Group:
    """A keeper, and the files that match it or one of the others that stay."""

    keeper: File
    why: str  # it is the keeper
    decisions: tuple[Decision, ...]  # one for each other file
    additions: tuple[Add, ...] = ()

    @property
    def movable(self) -> list[Decision]:
        return [decision for decision in self.decisions if not decision.objections]

    @property
    def is_settled(self) -> bool:
        """Whether the user has chosen to keep all of its files."""
        files = (decision.file for decision in self.decisions)
        return all(file.marks & CHOICES or file.place.kept for file in files)

    def as_json(self) -> dict[str, Any]:
        files = [
            {"path": each.file.path, "match": each.keeper.path, **each.comparison.as_json()}
            | {"moves": not each.objection, "why_not": each.objection and str(each.objection)}
            | {"companions": [companion.path for companion in each.file.along]}
            for each in self.decisions
        ]
        return {"keeper": self.keeper.path, "why_keeper": self.why, "files": files}


@dataclass(frozen=True, slots=True)
class Survey:
    """The groups, those that would free the most space first, and the rules that made them."""

    groups: Collection[Group]
    settled: Collection[Group]  # those that the user has chosen to keep whole
    rules: Rules
    mirrored: frozenset[tuple[str, str]] = frozenset()  # roots that show the same files

    def plan(self, command: str, share: bool = False) -> Plan:
        added: dict[str, Add] = {}  # a clip that two pictures share is planned for each

        def going() -> Iterator[Decision]:
            for group in self.groups:
                for step in group.additions:
                    added.setdefault(step.path, step)
                yield from (each for each in group.movable if not each.is_replacement)

        steps = holding(going())
        for step in added.values():
            steps.append(step, FIRST)
        for shared in self._shares() if share else ():
            steps.append(shared, LAST)
        return Plan(steps, "user", self.rules, command)

    def backups(self) -> Counter[tuple[str, str]]:
        """How many of the files that would go look like a backup, by their root and the other's."""
        counts = Counter[tuple[str, str]]()
        for group in self.groups:
            staying = [group.keeper, *(each.file for each in group.decisions if each.objections)]
            for file in (each.file for each in group.movable):
                tops = {each.place.top for each in staying if ranks.looks_like_a_backup(file, each)}
                counts.update((file.place.top, top) for top in tops)
        return counts

    def _shares(self) -> Iterator[Share]:
        """Pairs each copy that stays with the first file of its group that has the same bytes."""
        for group in chain(self.groups, self.settled):
            first = {group.keeper.fingerprint.digest: group.keeper}
            for file in (each.file for each in group.decisions if each.objections):
                same = first.setdefault(file.fingerprint.digest, file)
                is_ours = ranks.is_named(file, self.rules) and not file.is_protected
                if is_ours and file.place.is_writable and file.stamp.inode != same.stamp.inode:
                    yield Share(file.path, same.path, file.stamp.size)


def cleaning_plan(context: Context, found: Survey, command: str, share: bool = False) -> Plan:
    """All that `clean` or the page does about these groups, down to the folders that it empties."""
    plan, rules = found.plan(command, share), found.rules
    roots = (root.path for root in context.roots.remembered())
    lasting = [*context.lasting, *rules.prefer, *rules.only_in, *roots, os.getcwd()]
    return replace(plan, emptied=emptied_by(plan, context.roots.taking_part(), lasting))


def survey(
    context: Context,
    rules: Rules,
    run_all: RunAll,
    progress: Progress,
    with_similar: bool = False,
    merging: MergeOptions | None = None,
) -> Survey:
    if with_similar:
        read_old_links(context, run_all, progress)
    library = LibraryPictures(context, rules)
    library.search(with_similar, progress)
    rules = with_albums(context, rules, library.place_of)

    mirrored = set[tuple[str, str]]()

    def choose(cluster: Iterable[int]) -> Task[list[Group]]:
        with context.catalog.store.reading():
            files, neighbours = library.files_and_neighbours(cluster)
        selection = yield from KeeperSelector(context, rules, neighbours, merging).select(files)
        for each in filter(_is_second_view, selection.decisions.values()):
            first, second = sorted(file.place.top for file in (each.file, each.keeper))
            mirrored.add((first, second))
        return list(groups_in(selection, rules, with_similar))

    all_clusters, unsettled, settled = library.clusters(), Spill[Group](), Spill[Group]()
    found = results_of(run_all, map(choose, counted(all_clusters, "comparing", progress)))
    for group in _past_going_companions(chain.from_iterable(found)):
        unfreed = _MOST_BYTES - sum(each.file.size for each in group.movable)
        order = unfreed.to_bytes(8) + os.fsencode(group.keeper.path)
        (settled if group.is_settled else unsettled).append(group, order)
    return Survey(unsettled, settled, rules, frozenset(mirrored))


def read_old_links(context: Context, run_all: RunAll, progress: Progress) -> None:
    """Those that no daemon has read since an upgrade."""
    catalog = context.catalog
    pictures = counted(list(catalog.versions.unread()), "updating the index", progress)
    list(results_of(run_all, (versions.read_links(catalog, picture) for picture in pictures)))


def _is_second_view(decision: Decision) -> bool:
    return any(each.why is Why.SAME_VIEW for each in decision.objections)


def groups_in(selection: Selection, rules: Rules, with_similar: bool) -> Iterator[Group]:
    top: dict[str, File] = {}
    members: dict[str, list[Decision]] = defaultdict(list)
    for file in selection.order:
        decision = selection.decisions.get(file.path)
        if file.source or not decision or not _is_listed(decision, with_similar, rules.likely):
            top.setdefault(file.path, file)
        else:
            members[top[decision.keeper.path].path].append(decision)
            top.setdefault(file.path, top[decision.keeper.path])
    additions = defaultdict(list)
    for step in selection.additions:
        additions[top[step.companion_of or step.path].path].append(step)
    for path, decisions in members.items():
        keeper, rival = top[path], decisions[0]
        why = "it is the better file" if keeper.source else why_preferred(keeper, rival.file, rules)
        yield Group(keeper, why, tuple(decisions), tuple(additions[path]))


def _is_listed(decision: Decision, with_similar: bool, likely: bool) -> bool:
    """A clip or a RAW file is not listed by itself, because it is shown with its photo."""
    if _is_second_view(decision):
        return False
    if decision.comparison.kind is Kind.SIMILAR and not (decision.comparison.likely and likely):
        return with_similar and not (decision.file.belongs_to or decision.keeper.belongs_to)
    return not decision.file.belongs_to or decision.is_replacement


def _past_going_companions(groups: Iterable[Group]) -> Iterator[Group]:
    """A RAW file or clip that moves with its photo cannot be a keeper, so its twin is named."""
    twins, last = Spill[str](), Spill[Group]()
    for group in groups:
        for each in group.movable:
            for path in (companion.path for companion in each.file.along):
                twins.put(os.fsencode(path), each.twins.get(path, ""))
        if group.keeper.belongs_to:
            last.append(group)
        else:
            yield group

    def instead(file: File) -> File:
        return replace(file, path=twins.get(os.fsencode(file.path)) or file.path)

    for group in last:
        decisions = (replace(each, keeper=instead(each.keeper)) for each in group.decisions)
        if left := tuple(e for e in decisions if twins.get(os.fsencode(e.keeper.path)) is None):
            yield replace(group, keeper=instead(group.keeper), decisions=left)
