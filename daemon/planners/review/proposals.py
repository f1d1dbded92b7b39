"""Turn what the user asks for into a plan, by the files as they are now. Nothing changes here."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.gate.plan import Plan, Purge, Touched, restores
from dedupd.daemon.judge.held_keepers import HeldKeepers, never_named
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.choosing import Progress
from dedupd.daemon.planners.groups import Group, Survey
from dedupd.daemon.planners.review.health import Trouble, health_check
from dedupd.daemon.planners.review.picks import Arranged, Judge
from dedupd.daemon.planners.review.progress import counted
from dedupd.daemon.policy.files import File
from dedupd.daemon.policy.objections import Why, because
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within
from dedupd.index.errors import DedupdError

Totals = dict[str, dict[str, int]]  # for each of move, purge, restore, add and remove
_CHECKING = "checking the files"
_KEEPER, _UNTICKED = "you have made it the keeper", "you have unticked it"


class Verb(StrEnum):
    """What a plan of the page does."""

    QUARANTINE = "quarantine"
    RESTORE = "restore"
    PURGE = "purge"
    UNDO = "undo"


class Staying(NamedTuple):
    """A file that was asked for and is left as it is."""

    path: str
    why: str


@dataclass(frozen=True, slots=True)
class Proposal:
    """A plan, and what the user should know beside it."""

    plan: Plan
    staying: tuple[Staying, ...] = ()
    note: str = ""
    undo: undoing.Undo | None = None

    def is_same_as(self, other: "Proposal") -> bool:
        batches = [each.undo and each.undo.batch.key for each in (self, other)]
        return batches[0] == batches[1] and list(self.plan.files()) == list(other.plan.files())


def totals_of(files: Iterable[Touched]) -> Totals:
    totals: Totals = {}
    for file in files:
        total = totals.setdefault(file.action, {"files": 0, "companions": 0, "bytes": 0})
        total["files"] += 1
        total["bytes"] += file.size
        if file.companion_of:
            total["companions"] += 1
    return totals


def _records(finder: HeldKeepers, ids: list[str], progress: Progress) -> Iterable[Held]:
    return filter(None, map(finder.held_table.get, counted(ids, _CHECKING, progress)))


def restoring(finder: HeldKeepers, ids: list[str], progress: Progress) -> Proposal:
    """The latest first: of several that were taken from one path, it gets the name back."""
    chosen, staying, judge, table = [], [], health_check(finder), finder.held_table
    for held in filter(
        None, map(table.get, counted(sorted(ids, reverse=True), _CHECKING, progress))
    ):
        if (trouble := judge(held)[1]) in (Trouble.OUT_OF_REACH, Trouble.VANISHED):
            staying.append(Staying(held.lead.path, trouble.what))
        else:
            chosen.append(held)
    gone = len(ids) - len(chosen) - len(staying)
    return Proposal(Plan(tuple(restores(chosen, table))), tuple(staying), _no_longer_held(gone))


def purging(finder: HeldKeepers, ids: list[str], progress: Progress) -> Proposal:
    steps, staying, judge = [], [], health_check(finder)
    for held, trouble in map(judge, _records(finder, ids, progress)):
        if trouble:
            staying.append(Staying(held.lead.path, trouble.what))
        elif held.chosen and (part := never_named(held)):
            why = because(Why.NEVER_NAMED, os.path.basename(part.path))
            staying.append(Staying(held.lead.path, str(why)))
        else:
            steps.append(Purge(held))
    gone = len(ids) - len(steps) - len(staying)
    return Proposal(Plan(tuple(steps), command="purge"), tuple(staying), _no_longer_held(gone))


def _no_longer_held(number: int) -> str:
    return f"{text.count(number, 'picture')} had left the quarantine already" if number else ""


def reversing(gate: Gate, _: Progress) -> Proposal:
    if not (undo := undoing.last_undo(gate)):
        raise DedupdError("there is nothing to undo")
    by = "this page" if undo.batch.command == "review" else f"dedupd {undo.batch.command}"
    note = f"the last batch was made by {by}"
    if undo.purged:
        note += (
            f"; {text.count(undo.purged, 'picture')} of it left the quarantine and cannot return"
        )
    staying = tuple(Staying(path, str(why)) for path, why in undo.staying.items())
    return Proposal(undo.plan, staying, note, undo=undo)


def in_folder(folder: str, is_tree: bool) -> Callable[[File], bool]:
    return lambda file: is_within(file.path, folder) if is_tree else file.place.folder == folder


def quarantining(asked: list[Arranged], judge: Judge, gone: int) -> Proposal:
    """In each group, what is proven to be a copy; or what the user picked instead."""
    judge = replace(judge, leaving={path for each in asked for path in each.going})
    planned: list[Group] = []
    staying: list[Staying] = []
    for each in asked:
        if (group := judge.decided(each)).movable:
            planned.append(group)
        refused = (d for d in (*group.decisions, *each.refused) if d.objection)
        staying += [Staying(d.file.path, str(d.objection)) for d in refused]
        staying += [
            Staying(f.path, _KEEPER if f is each.keeper else _UNTICKED) for f in each.spared
        ]
    note = f"the files of {text.count(gone, 'group')} have changed meanwhile" if gone else ""
    return Proposal(Survey(planned, [], judge.rules).plan("review"), tuple(staying), note)
