"""Reverse the last batch. Each step looks at the disk, so one that was cut short just goes on."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from dedupd.daemon.engine.plan import Plan, Remove, Restore
from dedupd.daemon.gate.gate import Gate, Outcome
from dedupd.daemon.policy.objections import Objection, RefusedError, Why, because
from dedupd.daemon.quarantine.adoption import adopt_where_online
from dedupd.daemon.quarantine.batches import Batch, Made, Moved
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import was_deleted
from dedupd.daemon.system.paths import moved
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll


@dataclass(frozen=True, slots=True)
class Undo:
    """The plan that reverses a batch."""

    batch: Batch
    plan: Plan
    purged: int  # of its held pictures, those that are neither held nor back
    staying: dict[str, Objection]  # what it made, and may be the only copy now

    @property
    def awaits_its_source(self) -> bool:
        """Whether an import stays the last batch, because its card may just be unplugged."""
        whys = {objection.why for objection in self.staying.values()}
        return self.batch.command == "import" and Why.SOURCE_GONE in whys


def last_undo(gate: Gate) -> Undo | None:
    """Raises DedupdError if the last batch was a purge."""
    gate.mover.recover()
    gate.additions.recover()
    if not (batch := gate.batches.last()):
        return None
    if batch.is_purge:
        raise DedupdError(
            "the last change was a purge; neither it nor anything before it can be undone"
        )
    roots, away, purged = gate.context.roots, dict[str, Objection](), 0
    for old, new in (pair for root in roots.remembered() for pair in root.earlier.items()):
        if not roots.of(old):  # it was forgotten before its new place was known
            gate.batches.follow(partial(moved, old=old, new=new))
    done, folders = batch.steps()[::-1], batch.emptied()
    away |= {each.path: because(Why.FORGOTTEN) for each in done if _is_forgotten(each, gate)}
    done = [each for each in done if each.path not in away]
    if elsewhere := [each.path for each in done if _is_held_elsewhere(each, gate.held_table)]:
        adopt_where_online(gate.mover, gate.held_table, roots, elsewhere)
    has_moved = any(_is_held_elsewhere(each, gate.held_table) for each in done)
    if has_moved and any(isinstance(e, Made) and not _is_in_reach(e, roots) for e in done):
        return Undo(batch, Plan(()), 0, {each.path: because(Why.UNPLUGGED) for each in done})
    families: dict[str, list[Made]] = defaultdict(list)
    for made in (each for each in done if isinstance(each, Made)):
        if os.path.lexists(made.path) or not _is_in_reach(made, roots):
            families[made.family or made.path].append(made)
    steps: list[Remove | Restore] = []
    for each in done:
        if isinstance(each, Made):
            if family := families.pop(each.family or each.path, None):
                steps.append(Remove(tuple(family), ends_a_merge=batch.command != "repair"))
        elif _is_held_elsewhere(each, gate.held_table) and _is_unplugged(each.path, roots):
            away[each.path] = because(Why.UNPLUGGED)
        elif (held := gate.held_table.get(each.id)) and (
            held.lead.path == each.path
            or (roots.is_ours(held.root) and not os.path.lexists(each.path))
        ):
            steps.append(Restore(held, undoes=True))
        elif not os.path.lexists(each.path):
            purged += 1
    returning = {file.path for file in Plan(tuple(steps)).files() if file.action == "restore"}
    emptied = {each.folder for each in folders}
    staying: dict[str, Objection] = {}
    for family_step in (step for step in steps if isinstance(step, Remove)):
        if why := _why_it_stays(family_step, batch, returning, emptied, gate.held_table):
            staying |= {made.path: why for made in family_step.made}
    steps = [step for step in steps if _path_of(step) not in staying]
    plan = Plan(
        tuple(steps),
        "undo",
        returning=tuple(each for each in folders[::-1] if roots.of(each.folder)),
    )
    return Undo(batch, plan, purged, staying | away)


def _is_in_reach(made: Made, roots: Roots) -> bool:
    return os.path.isdir(made.top) if made.is_rest else roots.is_online(made.path)


def _is_forgotten(step: Moved | Made, gate: Gate) -> bool:
    if isinstance(step, Moved) and gate.held_table.is_set_aside(step.id):
        return True
    is_known = step.id in gate.held_table if isinstance(step, Moved) else step.is_rest
    return not (is_known or gate.context.roots.of(step.path))


def _is_held_elsewhere(step: Moved | Made, table: HeldTable) -> bool:
    """In a copy of its quarantine, which may be a backup or the folder's new place."""
    held = table.get(step.id) if isinstance(step, Moved) else None
    return bool(held and held.lead.path != step.path)


def _is_unplugged(path: str, roots: Roots) -> bool:
    root = roots.of(path)
    return bool(root and roots.why_offline(root) and not was_deleted(root))


def _path_of(step: Remove | Restore) -> str:
    """A replaced file cannot come back while the one that took its place stays."""
    return step.made[0].path if isinstance(step, Remove) else step.held.lead.path


def _why_it_stays(
    step: Remove, batch: Batch, returning: set[str], emptied: set[str], held: HeldTable
) -> Objection | None:
    for made in step.made:
        if batch.is_needed(made):
            return because(Why.PURGED_FOR)
        if made.replaced and made.replaced not in held:
            return because(Why.REPLACED_NOT_HELD)
        for source in (*made.sources, *made.archives):
            if source not in returning and not os.path.lexists(source):
                return because(Why.SOURCE_GONE, source)
            # Release 0.3 did not note a `.picasa.ini` as a source, and that went with its folder.
            folder = os.path.dirname(source)
            if made.may_lack_sources and not (os.path.isdir(folder) or folder in emptied):
                return because(Why.SOURCE_GONE, folder)
    return None


def carry_out(gate: Gate, undo: Undo, run_all: RunAll) -> Iterator[Outcome]:
    """If a step failed, the batch is kept for another try. A refusal is no failure."""
    failed = undo.awaits_its_source or any(
        each.why in (Why.UNPLUGGED, Why.FORGOTTEN) for each in undo.staying.values()
    )
    for step, result in gate.carry_out(undo.plan, run_all):
        if isinstance(result, RefusedError):
            failed |= undo.batch.command == "import" and result.objection.why is Why.SOURCE_GONE
        else:
            failed |= isinstance(result, Exception)
        yield step, result
    if not failed:
        undo.batch.drop()
