"""The duplicates that are already in the library, and the plan that would clear them."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from dedupd.daemon.engine.albums import with_albums
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.engine.plan import Add, Plan, Share, holding
from dedupd.daemon.engine.selection import KeeperSelector, Selection, clusters
from dedupd.daemon.planners.folders import emptied_by
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.policy import ranks
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.policy.preference import why_preferred
from dedupd.daemon.system.paths import is_within_any
from dedupd.index.comparison import Kind
from dedupd.index.errors import ChangedError
from dedupd.index.formats import Format
from dedupd.index.jobs import RunAll, Task, results_of
from dedupd.index.match import versions
from dedupd.index.records import CHOICES

_SEARCHES_WORTH_LOADING = 2000  # fewer save less time than it takes to load the hashes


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

    groups: list[Group]
    settled: list[Group]  # those that the user has chosen to keep whole
    rules: Rules
    mirrored: frozenset[tuple[str, str]] = frozenset()  # roots that show the same files

    def plan(self, command: str, share: bool = False) -> Plan:
        added: dict[str, Add] = {}  # a clip that two pictures share is planned for each
        for step in (step for group in self.groups for step in group.additions):
            added.setdefault(step.path, step)
        going = [each for group in self.groups for each in group.movable]
        holds = holding(each for each in going if not each.is_replacement)
        shares = list(self._shares()) if share else []
        return Plan((*added.values(), *holds, *shares), "user", self.rules, command)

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
        for group in (*self.groups, *self.settled):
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
    neighbours = library.neighbours(with_similar, progress)
    all_clusters = list(map(tuple, clusters(neighbours)))  # a tuple takes a quarter of a set
    rules = with_albums(context, rules, library.place_of)

    mirrored = set[tuple[str, str]]()

    def choose(cluster: tuple[bytes, ...]) -> Task[list[Group]]:
        with context.catalog.store.reading():
            files = [file for digest in cluster for file in library.files_with(digest)]
        selection = yield from KeeperSelector(context, rules, neighbours, merging).select(files)
        for each in filter(_is_second_view, selection.decisions.values()):
            first, second = sorted(file.place.top for file in (each.file, each.keeper))
            mirrored.add((first, second))
        return list(groups_in(selection, rules, with_similar))

    groups = []
    for done, found in enumerate(results_of(run_all, map(choose, all_clusters)), 1):
        progress("comparing", done, len(all_clusters))
        groups += found
    groups = _past_going_companions(groups)
    groups.sort(key=lambda g: (-sum(each.file.size for each in g.movable), g.keeper.path))
    unsettled, settled = ([g for g in groups if g.is_settled is want] for want in (False, True))
    return Survey(unsettled, settled, rules, frozenset(mirrored))


def read_old_links(context: Context, run_all: RunAll, progress: Progress) -> None:
    """Those that no daemon has read since an upgrade."""
    catalog = context.catalog
    pictures = counted(list(catalog.versions.unread()), "updating the index", progress)
    list(results_of(run_all, (versions.read_links(catalog, picture) for picture in pictures)))


def _is_second_view(decision: Decision) -> bool:
    return any(each.why is Why.SAME_VIEW for each in decision.objections)


class LibraryPictures:
    """The pictures of each folder that is online, from one pass over the index."""

    def __init__(self, context: Context, rules: Rules) -> None:
        self._context, self._catalog, self._rules = context, context.catalog, rules
        self._pictures: dict[str, set[int]] = defaultdict(set)
        self._facts = context.facts.for_one_pass()
        self._copies = Counter[int]()
        self._ids: dict[bytes, int] = {}
        self.place_of = cache(context.place_if_counted)
        for entry in self._catalog.all_entries():
            if entry.picture and self.place_of(folder := os.path.dirname(entry.path)):
                self._pictures[folder].add(entry.picture)
                self._copies[entry.picture] += 1

    def neighbours(self, with_similar: bool, progress: Progress) -> dict[bytes, set[bytes]]:
        """For each content that has a match, or several files, the others that may match it."""
        only_in, found = self._rules.only_in, defaultdict[bytes, set[bytes]](set)
        named = (p for f, p in self._pictures.items() if not only_in or is_within_any(f, only_in))
        wanted = set[int]().union(*named)
        context = self._context
        if len(wanted) > _SEARCHES_WORTH_LOADING and not self._rules.exact_only:
            context = replace(context, catalog=self._catalog.for_many_searches())
        for done, picture in enumerate(wanted, 1):
            progress("looking for matches", done, len(wanted))
            with self._catalog.store.reading():
                ours = self._catalog.picture(picture)
                if not ours or ours.format is Format.UNKNOWN:
                    continue
                near = () if self._rules.exact_only else context.near(ours, with_similar)
                others = {c.fingerprint.digest: c.picture for c in near if c.picture != picture}
                if with_similar and not self._rules.exact_only:
                    paths = (entry.path for entry in self._catalog.files_of(picture))
                    linked = versions.linked(context.catalog, ours, paths)
                    others |= {other.digest: each for each, other in linked.items()}
            if others or self._copies[picture] > 1:
                self._ids |= others | {ours.digest: picture}
                found[ours.digest] |= others.keys()
                for digest in others:
                    found[digest].add(ours.digest)
        return found

    def files_with(self, digest: bytes) -> Iterator[File]:
        picture = self._ids[digest]
        if fingerprint := self._catalog.picture(picture):
            for entry in self._catalog.files_of(picture, self._copies[picture] + 64):
                with suppress(ChangedError, OSError):
                    if place := self.place_of(os.path.dirname(entry.path)):
                        file = self._facts.of_entry(entry, fingerprint, place)
                        if not file.is_excluded:
                            yield file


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


def _past_going_companions(groups: list[Group]) -> list[Group]:
    """A RAW file or clip that moves with its photo cannot be a keeper, so its twin is named."""
    going = (each for group in groups for each in group.movable)
    twins = {c.path: each.twins.get(c.path, "") for each in going for c in each.file.along}

    def instead(file: File) -> File:
        return replace(file, path=twins[file.path]) if twins.get(file.path) else file

    def redirected(group: Group) -> Group:
        decisions = (replace(each, keeper=instead(each.keeper)) for each in group.decisions)
        left = tuple(each for each in decisions if each.keeper.path not in twins)
        return replace(group, keeper=instead(group.keeper), decisions=left)

    groups = [redirected(g) if g.keeper.belongs_to else g for g in groups]
    return [group for group in groups if group.decisions]
