"""The one engine: of files that may match, which stay, which go for which keeper, and why."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TypeVar

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision, decide
from dedupd.daemon.engine.merging import MergeOptions, MergePlanner
from dedupd.daemon.engine.plan import Add
from dedupd.daemon.policy import ranks
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.policy.objections import HOLDS_MORE, Objection, Why, because
from dedupd.daemon.policy.preference import in_order_of_preference, why_preferred
from dedupd.index.comparison import Candidate, Comparison, Kind
from dedupd.index.damage.health import may_be_damaged_pair
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import Task
from dedupd.index.match import matching
from dedupd.index.match.comparer import Comparer, compare_ahead

Node = TypeVar("Node")
Neighbours = Mapping[bytes, Set[bytes]]  # by digest, the other contents that may match
# Past this many files with the same bytes that all stay, one more will keep nothing new.
_MOST_KEEPERS = 16
_MOST_PASSES = 6


@dataclass(frozen=True, slots=True)
class Selection:
    """The files from the most to the least wanted, and a decision for each that has a match."""

    order: list[File]
    decisions: dict[str, Decision]  # against a file that stays, never through a chain
    additions: tuple[Add, ...] = ()  # what a merge has to write first


@dataclass(slots=True)
class KeeperSelector:
    """Goes through the files in order of preference: each goes for an earlier one, or stays.

    A file that stays because it holds more is then put ahead of one that could go for it.
    """

    context: Context
    rules: Rules
    neighbours: Neighbours | None = None  # without them, any two files may match
    merging: MergeOptions | None = None
    may_go: Callable[[File], bool] = lambda _: True  # two other files are not compared
    on_stale: Callable[[str], None] = lambda _: None
    on_match: Callable[[str], None] = lambda _: None
    comparers: dict[bytes, Comparer] = field(default_factory=dict)  # by their subject's digest
    candidates: dict[tuple[bytes, bytes], Candidate] = field(default_factory=dict)  # by both

    def decision_on(self, file: File, others: Iterable[File]) -> Task[Decision | None]:
        """For one file: the first of the others for which `select` lets it go, or the closest.

        It takes no more of them than it needs, and raises only if the file itself has changed.
        """
        refused, different = list[Decision](), set[bytes]()
        for other in (each for each in others if each.fingerprint.digest not in different):
            try:
                decision = yield from self._decide(file, other, None)
                if not decision.objections and self._may_be_the_keeper(file):
                    selected = yield from self._selected(file, other, refused)
                    if not selected or selected.objections:
                        ground = why_preferred(file, other, self.rules)
                        decision = decision.refused(because(Why.IS_THE_KEEPER, ground))
            except (ChangedError, OSError) as error:
                if (error.path if isinstance(error, ChangedError) else error.filename) == file.path:
                    raise
                self.on_stale(other.path)
                continue
            if not decision.objections:
                return decision
            if decision.comparison.kind is not Kind.SIMILAR:
                self.on_match(other.path)
            elif not decision.comparison.likely:
                different.add(other.fingerprint.digest)
            refused.append(decision)
        return min(refused, key=self._closest_first, default=None)

    def _selected(self, file: File, other: File, refused: list[Decision]) -> Task[Decision | None]:
        """The copies that did not let it go take part, since they bear on the order."""
        rest = [each.keeper for each in refused if each.comparison.kind is not Kind.SIMILAR]
        selector = replace(self, may_go=lambda each: each is file or each is other)
        return (yield from selector.select([file, other, *rest])).decisions.get(file.path)

    def _closest_first(self, decision: Decision) -> tuple[object, ...]:
        """Of true copies, the one in the best place is named, and is what a merge adds to."""
        place, rules, closeness = decision.keeper.place, self.rules, decision.closeness
        is_on_purpose = bool(ranks.on_purpose(place, rules) or ranks.album_of(place, rules))
        standing = ranks.rank(place, rules), ranks.is_swept(place, rules), is_on_purpose
        is_copy = decision.comparison.kind is not Kind.SIMILAR
        return closeness[:3], standing if is_copy else (), closeness, standing, place.untidy

    def _may_be_the_keeper(self, file: File) -> bool:
        """Not if it is on a drive, in the quarantine or in no folder, or the user has picked it."""
        is_picked = self.rules.waives or self.rules.occasion is Occasion.CONTENT
        return bool(file.path and file.place.top and not is_picked)

    def select(self, files: list[File]) -> Task[Selection]:
        order = in_order_of_preference(files, self.rules)
        if order[2:]:
            yield from self._compare_with_first(order)
        for file in list(order) if self.merging else ():
            order = yield from self._with_healed(file, order)
        merge, tried = self._new_merge(), set[tuple[str, str]]()
        decisions, rivals = yield from self._one_pass(order, merge)
        for _ in range(_MOST_PASSES):
            ahead: dict[str, list[File]] = defaultdict(list)
            for rival in rivals:
                pair = rival.file.path, rival.keeper.path
                if pair not in tried and (better := (yield from self._ahead_of(rival, ahead))):
                    ahead[rival.keeper.path].append(better)
                    tried.add(pair)
            if not ahead:
                break
            moved = {file.path for each in ahead.values() for file in each if not file.source}
            order = [
                each
                for file in order
                for each in (*ahead.get(file.path, ()), *([] if file.path in moved else [file]))
            ]
            decisions, rivals = yield from self._one_pass(order, merge := self._new_merge())
        if merge and not merge.completes(order, decisions):
            order = [file for file in order if not file.source]
            decisions, _ = yield from self._one_pass(order, merge := self._new_merge())
        additions = (yield from merge.additions(decisions)) if merge else ()
        return Selection(order, decisions, additions)

    def _compare_with_first(self, order: list[File]) -> Task[None]:
        """Most files will be compared with the first, so that is decoded once for them all."""
        first, *rest = order
        near = self._near(first, (file.fingerprint.digest for file in rest))
        copies = {
            file.fingerprint.digest: (self._comparer(file), self._candidate(file, first))
            for file in rest
            if file.fingerprint.digest in near and self._is_asked_about(file, first)
        }
        yield from compare_ahead(first.side, list(copies.values()))

    def _with_healed(self, file: File, order: list[File]) -> Task[list[File]]:
        near = self._near(file, (each.fingerprint.digest for each in order))
        others = [each for each in order if each.fingerprint.digest in near] if near else []
        if healed := (yield from self.healing(file, others, unless_it_can_go=True)):
            return _ahead_of_its_equals(healed[0], order, self.rules)
        return order

    def healing(
        self,
        file: File,
        others: Iterable[File],
        unless_it_can_go: bool = False,
        on_refusal: Callable[[Objection], None] = lambda _: None,
        may_guess: Callable[[File], bool] = lambda _: True,
    ) -> Task[tuple[Decision, MergePlanner] | None]:
        """If the file is damaged: that it goes for a copy of a good one, made in its place.

        One that may be another picture is taken only if no proven one will do.
        """
        guess = None
        for good in others:
            may_heal = may_be_damaged_pair(file.fingerprint, good.fingerprint)
            if not (may_heal and self._is_asked_about(file, good) and (merge := self._new_merge())):
                continue
            with suppress(ChangedError, OSError):
                plain = yield from self._decide(file, good, self._new_merge())
                if not (comparison := plain.comparison).damage or comparison.better:
                    continue
                if plain.may_be_another_picture and (guess or not may_guess(good)):
                    continue
                if unless_it_can_go and not plain.objections:
                    return None
                rival = Decision(good, file, comparison, (because(Why.BETTER, "it is whole"),))
                if copy := merge.copy_in_place_of(rival):
                    decision = yield from merge.decide(file, copy, comparison)
                    if decision.objection:
                        on_refusal(decision.objection)
                    elif plain.may_be_another_picture:
                        guess = decision, merge
                    else:
                        return decision, merge
        return guess

    def compare(self, file: File, other: File) -> Task[Comparison]:
        keeps_its_name = not (other.source or other.place.is_source)  # a copy may get another
        candidate = self._candidate(file, other)
        return self._comparer(file).against(candidate, other.side.path, keeps_its_name)

    def _near(self, file: File, present: Iterable[bytes]) -> Set[bytes]:
        """The other contents that may match the file's."""
        if self.neighbours is None:
            return set(present) - {file.fingerprint.digest}
        return self.neighbours.get(file.fingerprint.digest, frozenset())

    def _is_asked_about(self, *pair: File) -> bool:
        return any(ranks.is_named(file, self.rules) and self.may_go(file) for file in pair)

    def _comparer(self, file: File) -> Comparer:
        if (digest := file.fingerprint.digest) not in self.comparers:
            self.comparers[digest] = self.context.comparer_of(file.side)
        return self.comparers[digest]

    def _new_merge(self) -> MergePlanner | None:
        return MergePlanner(self.context.facts, self.rules, self.merging) if self.merging else None

    def _one_pass(
        self, order: list[File], merge: MergePlanner | None
    ) -> Task[tuple[dict[str, Decision], list[Decision]]]:
        """Gives the decisions, and those in which the file has more than an earlier one."""
        staying: dict[bytes, list[tuple[int, File]]] = defaultdict(list)
        decisions, rivals = {}, []
        for turn, file in enumerate(order):
            against = []
            for keeper in self._keepers_for(file, staying):
                with suppress(ChangedError, OSError):
                    against.append((yield from self._decide(file, keeper, merge)))
                    if not against[-1].objections:
                        break
                    if against[-1].objections[0].why is Why.SAME_VIEW:
                        against = against[-1:]  # if it went, a file that stays would go too
                        break
            if against and not file.source:
                closest = min(against, key=lambda each: (bool(each.objections), each.closeness))
                decisions[file.path] = closest
                if not closest.objections:
                    continue
                rivals += [
                    each for each in against if _may_be_better(each) or self._may_be_source(each)
                ]
            if len(alike := staying[file.fingerprint.digest]) < _MOST_KEEPERS:
                alike.append((turn, file))
        if merge:
            yield from self._ask_again(decisions, merge)
        return decisions, [each for each in rivals if decisions[each.file.path].objections]

    def _ask_again(self, decisions: dict[str, Decision], merge: MergePlanner) -> Task[None]:
        """A later copy may have given a keeper the very thing for which an earlier one stayed."""
        keepers = {each.keeper.path for each in decisions.values() if not each.objections}
        for path, before in list(decisions.items()):
            may_go = _holds_more(before) and path not in keepers and before.keeper.path in keepers
            if may_go and merge.has_given(before.keeper):
                with suppress(ChangedError, OSError):
                    again = yield from self._decide(before.file, before.keeper, merge)
                    decisions[path] = before if again.objections else again

    def _may_be_source(self, decision: Decision) -> bool:
        """Of two videos, only the re-encode is a likely copy of the other, whichever is first."""
        return self.rules.likely and bool(decision.file.fingerprint.clip)

    def _keepers_for(self, file: File, staying: dict[bytes, list[tuple[int, File]]]) -> list[File]:
        """The closest comes first, because only the first few are decoded."""
        digest = file.fingerprint.digest
        found = [
            (
                keeper.replaces != file.path,
                other != digest,
                self._candidate(file, keeper).gap,
                turn,
                keeper,
            )
            for other in (digest, *self._near(file, staying))
            for turn, keeper in staying.get(other, ())
            if self._is_asked_about(file, keeper)
        ]
        return [keeper for *_, keeper in sorted(found, key=lambda each: each[:-1])]

    def _candidate(self, file: File, keeper: File) -> Candidate:
        ours, theirs = file.fingerprint, keeper.fingerprint
        if ours.digest == theirs.digest:  # so that a plain copy is dealt with without NumPy
            return Candidate(0, theirs)
        if (key := (ours.digest, theirs.digest)) not in self.candidates:
            picture = self.context.catalog.picture_with(theirs.digest, theirs.size)
            self.candidates[key] = matching.relate(ours, picture, theirs)
        return self.candidates[key]

    def _decide(self, file: File, keeper: File, merge: MergePlanner | None) -> Task[Decision]:
        comparison = yield from self.compare(file, keeper)
        if merge:
            return (yield from merge.decide(file, keeper, comparison))
        return (yield from decide(file, keeper, comparison, self.rules))

    def _ahead_of(self, rival: Decision, ahead: dict[str, list[File]]) -> Task[File | None]:
        """The file that has more, if it can be the keeper instead. In a merge it may be a copy."""
        better, poorer, merge = rival.file, rival.keeper, self._new_merge()
        taken = {file.side.path for files in ahead.values() for file in files}
        if poorer.source or poorer.path in ahead or taken & {better.path, poorer.path}:
            return None
        with suppress(ChangedError, OSError):
            if ranks.rank(better.place, self.rules) != ranks.rank(poorer.place, self.rules):
                if not merge or not (copy := merge.copy_in_place_of(rival)):
                    return None
                if (yield from self._decide(poorer, copy, merge)).objections:
                    return None
                return None if (yield from self._decide(better, copy, merge)).objections else copy
            if not (yield from self._decide(poorer, better, merge)).objections:
                return better
        return None


def _ahead_of_its_equals(healed: Decision, order: list[File], rules: Rules) -> list[File]:
    """The order of preference with the new copy in it, ahead of the file that it is made from."""
    copy, rest = healed.keeper, [file for file in order if file.path != healed.file.path]
    damaged = [file for file in order if file.path == healed.file.path]

    def stays_ahead(file: File) -> bool:
        is_better = file.fingerprint.rank < copy.fingerprint.rank
        is_as_well_placed = not ranks.is_better_placed(copy, file, rules)
        return ranks.is_better_placed(file, copy, rules) or (is_better and is_as_well_placed)

    ahead = list(takewhile(stays_ahead, rest))
    return [*ahead, copy, *damaged, *rest[len(ahead) :]]


def _holds_more(decision: Decision) -> bool:
    whys = {each.why for each in decision.objections}
    is_copy = decision.comparison.kind is not Kind.SIMILAR
    return is_copy and bool(whys & {*HOLDS_MORE, Why.BELONGS_TO})


def _may_be_better(decision: Decision) -> bool:
    """Bytes that are not understood keep a file, but may be junk. No label beats another."""
    unknown = {Why.NOT_UNDERSTOOD, *([Why.ADDS] if decision.comparison.adds_only_unknown else [])}
    unknown.update([Why.FOLDER_NAME] if decision.keeper.place.folder_labels else [])
    rest = tuple(each for each in decision.objections if each.why not in unknown)
    return _holds_more(replace(decision, objections=rest))


def clusters(neighbours: Mapping[Node, Iterable[Node]]) -> Iterator[set[Node]]:
    """The sets of nodes that are linked to each other, directly or through others."""
    seen = set[Node]()
    for start in neighbours:
        if start not in seen:
            cluster, stack = {start}, [start]
            while stack:
                new = {*neighbours.get(stack.pop(), ())} - cluster
                cluster |= new
                stack += new
            seen |= cluster
            yield cluster
