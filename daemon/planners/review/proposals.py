"""Turn what the user asks for into a plan, by the files as they are now. Nothing changes here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.held_status import PREVENT_RESTORE, HeldStatus, Trouble
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.engine.plan import Add, Plan, restores
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.groups import Group, Survey, cleaning_plan
from dedupd.daemon.planners.progress import Progress, counted
from dedupd.daemon.planners.purging import plan_purge
from dedupd.daemon.planners.review.disk import Disk
from dedupd.daemon.planners.review.picks import Arranged, PickDecider
from dedupd.daemon.policy.files import Occasion, Rules
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match.related import related

HEALING = "healing"  # the command of such a batch
_NO_GOOD_COPY = "it has no good copy that is proven, or that was shown beside it"


def healing_plan(
    context: Context, asked: Mapping[str, str], run_all: RunAll
) -> tuple[Plan, dict[str, Objection | DedupdError]]:
    """It heals the files that can be healed, and says why not of the rest. Good copies stay.

    `asked` has for each file the good copy that the user saw beside it, or nothing. That settles
    that they are the same picture. Any other must be proven to be.
    """
    rules, steps = replace(context.rules(Occasion.COMMAND), likely=True), list[Add]()
    refused = dict[str, Objection | DedupdError]()
    tasks = (_steps_for(path, seen, context, rules) for path, seen in asked.items())
    for path, found in zip(asked, run_all(tasks), strict=True):
        if isinstance(found, ChangedError | OSError):
            refused[path] = because(Why.CHANGED, path)
        elif isinstance(found, Exception):
            raise found
        elif isinstance(found, tuple):
            steps += found
        else:
            refused[path] = found or DedupdError(_NO_GOOD_COPY)
    return Plan(tuple(steps), "user", rules, HEALING), refused


def _steps_for(
    path: str, seen: str, context: Context, rules: Rules
) -> Task[tuple[Add, ...] | Objection | None]:
    disk, catalog, objections = Disk(context), context.catalog, list[Objection]()
    if not (damaged := disk.file(path)):
        raise ChangedError(path)
    entries = (e for each in related(catalog, damaged.fingerprint) for e in catalog.files_of(each))
    others = filter(None, (disk.file(entry.path) for entry in entries))
    selector = KeeperSelector(context, rules, merging=MergeOptions())
    healed = yield from selector.healing(
        damaged, others, on_refusal=objections.append, may_guess=lambda good: good.path == seen
    )
    if not healed:
        return next(iter(objections), None)
    decision, merge = healed
    return (yield from merge.additions({path: decision}))


class Spared(Enum):
    """Why a proven copy stays by the user's own wish."""

    MADE_KEEPER = auto()
    UNTICKED = auto()


Reason = Objection | Trouble | Spared | Exception


class Staying(NamedTuple):
    """A file that was asked for and is left as it is."""

    path: str
    why: Reason


@dataclass(frozen=True, slots=True)
class Proposal:
    """A plan, and what the user should know beside it."""

    plan: Plan
    staying: tuple[Staying, ...] = ()
    gone: int = 0  # how many of the things asked for are no longer there
    undo: undoing.Undo | None = None

    def is_same_as(self, other: "Proposal") -> bool:
        batches = [each.undo and each.undo.batch.key for each in (self, other)]
        if self.plan.emptied != other.plan.emptied:
            return False
        return batches[0] == batches[1] and list(self.plan.files()) == list(other.plan.files())


def _records(finder: HeldKeepers, ids: list[str], progress: Progress) -> Iterator[QuarantineRecord]:
    return filter(None, map(finder.held_table.get, counted(ids, "checking the files", progress)))


def restoring(finder: HeldKeepers, ids: list[str], progress: Progress) -> Proposal:
    """The latest first: of several that were taken from one path, it gets the name back."""
    chosen, staying = [], []
    records = _records(finder, sorted(ids, reverse=True), progress)
    for held, trouble in map(HeldStatus(finder).by_presence, records):
        if trouble and trouble in PREVENT_RESTORE:
            staying.append(Staying(held.lead.path, trouble))
        else:
            chosen.append(held)
    plan = Plan(tuple(restores(chosen, finder.held_table)))
    return Proposal(plan, tuple(staying), gone=len(ids) - len(chosen) - len(staying))


def purging(finder: HeldKeepers, ids: list[str], progress: Progress) -> Proposal:
    found = plan_purge(finder, _records(finder, ids, progress))
    staying = tuple(Staying(held.lead.path, trouble) for held, trouble in found.staying)
    return Proposal(found.plan, staying, gone=len(ids) - len(found.steps) - len(staying))


def healing(context: Context, asked: Mapping[str, str], run_all: RunAll, _: Progress) -> Proposal:
    plan, refused = healing_plan(context, asked, run_all)
    return Proposal(plan, tuple(Staying(*each) for each in refused.items()))


def reversing(gate: Gate, _: Progress) -> Proposal:
    if not (undo := undoing.last_undo(gate)):
        raise DedupdError("there is nothing to undo")
    staying = tuple(Staying(path, why) for path, why in undo.staying.items())
    return Proposal(undo.plan, staying, gone=undo.purged, undo=undo)


def quarantining(asked: list[Arranged], judge: PickDecider, gone: int) -> Proposal:
    """In each group, what is proven to be a copy; or what the user picked instead."""
    judge = replace(judge, leaving={path for each in asked for path in each.going})
    planned: list[Group] = []
    staying: list[Staying] = []
    for each in asked:
        if (group := judge.decided(each)).movable:
            planned.append(group)
        decisions = (*group.decisions, *each.refused)
        staying += [Staying(d.file.path, d.objection) for d in decisions if d.objection]
        for file in each.spared:
            why = Spared.MADE_KEEPER if file is each.keeper else Spared.UNTICKED
            staying.append(Staying(file.path, why))
    plan = cleaning_plan(judge.context, Survey(planned, [], judge.rules), "review")
    return Proposal(plan, tuple(staying), gone)
