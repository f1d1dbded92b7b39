"""Reverse the last batch. Each step looks at the disk, so one that was cut short just goes on."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from dedupd.daemon.decide.gate import Gate, Outcome
from dedupd.daemon.decide.objections import RefusedError
from dedupd.daemon.decide.plan import Plan, Remove, Restore, Step
from dedupd.daemon.quarantine.batches import Batch, Made
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll


@dataclass(frozen=True, slots=True)
class Undo:
    """The plan that reverses a batch."""

    batch: Batch
    plan: Plan
    purged: int  # of its held pictures, those that are neither held nor back
    without_source: list[Made]  # these stay, since each may be the only copy now


def last_undo(gate: Gate) -> Undo | None:
    """Raises DedupdError if the last batch was a purge."""
    gate.mover.recover()
    gate.additions.recover()
    if not (batch := gate.batches.last()):
        return None
    if batch.is_purge:
        raise DedupdError("the last batch was a purge, which cannot be undone or gone past")
    steps: list[Step] = []
    purged = 0
    for done in reversed(batch.steps()):
        if isinstance(done, Made):
            if os.path.lexists(done.path) or not gate.keepers.roots.is_online(done.path):
                steps.append(Remove(done))
        elif held := gate.held_table.get(done.id):
            steps.append(Restore(held))
        elif not os.path.lexists(done.path):
            purged += 1
    returning = {file.path for file in Plan(tuple(steps)).files() if file.action == "restore"}
    made = (step.made for step in steps if isinstance(step, Remove))
    alone = [m for m in made if not all(s in returning or os.path.lexists(s) for s in m.sources)]
    staying = {each.path for each in alone}
    steps = [s for s in steps if not (isinstance(s, Remove) and s.made.path in staying)]
    return Undo(batch, Plan(tuple(steps), "undo"), purged, alone)


def carry_out(gate: Gate, undo: Undo, run_all: RunAll) -> Iterator[Outcome]:
    """The batch is kept for another try if a step failed, and not if the gate refused it."""
    failed = False
    for step, result in gate.carry_out(undo.plan, run_all):
        failed |= isinstance(result, Exception) and not isinstance(result, RefusedError)
        yield step, result
    if not failed:
        undo.batch.drop()
