"""The one gate: it checks each step of a plan again, and only it has the mover carry one out."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import tee
from typing import Any, NamedTuple, TypeVar

from dedupd.daemon.engine import merged_facts, proving
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.held_keepers import HeldKeepers, Proven
from dedupd.daemon.engine.plan import (
    Add,
    Leaving,
    Plan,
    Purge,
    QuarantineStep,
    Remove,
    Restore,
    RestoreStray,
    Share,
    Step,
)
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate.adding import Adding, Removing
from dedupd.daemon.gate.grouping import groups_of, runs_of
from dedupd.daemon.gate.quarantining import Quarantining
from dedupd.daemon.policy.objections import Objection, RefusedError, Why, because
from dedupd.daemon.quarantine import emptied
from dedupd.daemon.quarantine.additions import Additions
from dedupd.daemon.quarantine.batches import Batch, Batches, Emptied
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Move, Mover, Return
from dedupd.daemon.quarantine.record import new_id
from dedupd.daemon.system.errors import all_at_once, each_of, only
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within_any
from dedupd.index import system
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import RunAll, Task

# A step, and where its picture is now or why it was not carried out.
Outcome = tuple[Step, str | Exception]
_Step = TypeVar("_Step")


class _Handler(NamedTuple):
    """How one kind of step is carried out."""

    check: Callable[[Any], Task[Any]]  # may read files for long, so it takes no lock
    commit: Callable[[list[Any]], list[str | Exception]]  # takes a group of the checks' results


@dataclass(frozen=True, slots=True)
class Gate:
    """Trusts nothing in a plan but what the user was shown and waived."""

    context: Context
    held_table: HeldTable
    mover: Mover
    additions: Additions
    batches: Batches
    log: EventLog
    quarantine_for: Callable[[str], str]

    def run(self, plan: Plan) -> Task[list[str]]:
        """Step by step, raising the first error. Gives where each step's picture is now."""
        handlers, places = self._handlers(plan, self.batches.begin(plan.command)), []
        for step in plan.steps:
            check, commit = handlers[type(step)]
            places.append(only(commit([(yield from check(step))])))
        return places

    def carry_out(self, plan: Plan, run_all: RunAll) -> Iterator[Outcome]:
        """Tries every step, even if some fail. Steps of one kind are carried out in groups."""
        self.additions.recover()
        batch = self.batches.begin(plan.command)
        handlers = self._handlers(plan, batch)
        # If a folder cannot be made, the steps that put files into it fail and say why.
        in_reach = [each for each in plan.returning if self.context.roots.is_online(each.folder)]
        each_of(in_reach, emptied.bring_back)
        for kind, run in runs_of(plan.steps):
            (check, commit), (steps, to_check) = handlers[kind], tee(run)
            for group in groups_of(zip(steps, run_all(map(check, to_check)), strict=True)):
                results = all_at_once([checked for _, checked in group], commit)
                yield from zip((step for step, _ in group), results, strict=True)
        if plan.emptied and batch.key:
            self._remove_folders(plan, batch)

    def _remove_folders(self, plan: Plan, batch: Batch) -> None:
        """A folder that cannot be removed simply stays."""
        roots, moved = self.context.roots, Leaving(plan, lambda path: not os.path.lexists(path))

        def noted(folder: str) -> Emptied:
            if not (root := roots.of(os.path.dirname(folder))) or not roots.is_online(folder):
                raise ChangedError(folder)
            return emptied.noted(folder, root.path, self.quarantine_for(root.path), new_id())

        def remove(each: Emptied) -> str:
            if (leftovers := proving.of_leftovers(each.folder, moved, moved.if_whole)) is None:
                raise ChangedError(each.folder)
            return emptied.remove(each, leftovers)

        def remove_all(noted: list[Emptied]) -> list[str | Exception]:
            batch.note(noted)
            return each_of(noted, remove)

        with self.mover.exclusive():
            all_at_once(each_of(plan.emptied, noted), remove_all)

    def _handlers(self, plan: Plan, batch: Batch) -> dict[type[Step], _Handler]:
        facts = self.context.facts
        holding = Quarantining(self.context, self.mover, self.quarantine_for, plan, batch)
        adding = Adding(facts, self.mover, self.additions, holding, plan, batch)
        removing = Removing(facts, self.mover, self.additions)
        handlers: dict[type[Step], _Handler] = {
            QuarantineStep: _Handler(holding.check, holding.commit),
            Add: _Handler(adding.check, adding.commit),
            Remove: _Handler(removing.check, removing.commit),
            Purge: _Handler(
                self._check_purge, partial(self._purge, by=plan.by, batch=batch, swept=set())
            ),
            Restore: _Handler(_unchecked, lambda steps: self._restore(steps, plan.by)),
            RestoreStray: _Handler(_unchecked, lambda steps: each_of(steps, self._return_stray)),
            Share: _Handler(_unchecked, lambda steps: each_of(steps, _share)),
        }
        return {
            kind: _Handler(partial(_checked_in_bounds, plan, check), commit)
            for kind, (check, commit) in handlers.items()
        }

    def _restore(self, steps: list[Restore], by: str) -> list[str | Exception]:
        def is_back(step: Restore) -> bool:
            """A running daemon may have been quicker than `undo`."""
            is_gone = step.undoes and step.held.id not in self.held_table
            return is_gone and os.path.lexists(step.held.lead.path)

        def allowed(step: Restore) -> Return:
            if step.undoes and os.path.lexists(step.held.successor):
                raise RefusedError(because(Why.REPLACED, step.held.successor))
            return Return(step.held, step.reason, step.as_arrival)

        with self.mover.exclusive():
            due = [step for step in steps if not is_back(step)]
            done = all_at_once(
                each_of(due, allowed), lambda returns: self.mover.restore(returns, by)
            )
        results = {step.held.id: result for step, result in zip(due, done, strict=True)}
        return [results.get(step.held.id, step.held.lead.path) for step in steps]

    def _return_stray(self, step: RestoreStray) -> str:
        return self.mover.return_stray(step.found_at, step.path, step.quarantine)

    def _check_purge(self, step: Purge) -> Task[Proven]:
        if not (held := self.held_table.get(step.held.id)):
            raise DedupdError("it is no longer in the quarantine")
        finder = HeldKeepers(self.context, self.held_table)
        late = "" if held.chosen else finder.late_companion(held)
        found = (
            because(Why.LATE_COMPANION, late) if late else (yield from finder.prove(held, False))
        )
        if isinstance(found, Objection):
            self.held_table.mark_for_recheck([held.id])  # so that it goes back, if it is needed
            raise RefusedError(found)
        return found

    def _purge(
        self, checked: list[Proven], by: str, batch: Batch, swept: set[str]
    ) -> list[str | Exception]:
        is_online = cache(self.context.roots.is_online)

        def still_true(proven: Proven) -> Proven:
            held, proof = proven
            if not all(is_online(os.path.dirname(part.keeper)) for part in held.parts):
                raise RefusedError(because(Why.KEEPER_LOST))
            proof.require_valid_for()
            return proven

        def purge(proven: list[Proven]) -> list[str | Exception]:
            batch.note_purge(each for _, proof in proven for each in proof.seen.digests.values())
            for quarantine in {held.quarantine for held, _ in proven if batch.is_purge} - swept:
                emptied.delete_litter(quarantine, proving.of_litter)
                swept.add(quarantine)
            store = self.context.catalog.store
            self.log.append([e for held, _ in proven for e in merged_facts.hand_on(store, held)])
            return self.mover.purge([Move(held, proof) for held, proof in proven], by)

        with self.mover.exclusive():
            return all_at_once(each_of(checked, still_true), purge)


def _checked_in_bounds(plan: Plan, check: Callable[[Any], Task[Any]], step: Step) -> Task[Any]:
    for file in step.files() if plan.command == "import" else ():
        if is_within_any(file.path, plan.sources) or not is_within_any(file.path, plan.library):
            raise RefusedError(because(Why.OUTSIDE_LIBRARY, file.path))
    return (yield from check(step))


def _unchecked(step: _Step) -> Task[_Step]:
    """For a step that can lose nothing, and so needs no file to be read first."""
    yield from ()
    return step


def _share(step: Share) -> str:
    if system.lstat(step.path).st_size != step.size:
        raise ChangedError(step.path)
    native.share_blocks(step.keeper, step.path)
    return step.path
