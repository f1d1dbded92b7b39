"""Put a good copy in a damaged file's place, under its name."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.merging import MergeOptions, MergePlanner
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.policy import policy
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.policy.objections import Why, because
from dedupd.index.comparison import Comparison
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match import matching
from dedupd.index.match.related import related


def healed_by(
    damaged: File, good: File, comparison: Comparison, merge: MergePlanner
) -> Task[Decision | None]:
    """The decision that `damaged` goes for a copy of `good` in its place, if nothing forbids it."""
    if not comparison.damage or comparison.better:
        return None
    rival = Decision(good, damaged, comparison, (because(Why.BETTER, "it is whole"),))
    if not (copy := merge.copy_in_place_of(rival)):
        return None
    decision = yield from merge.decide(damaged, copy, comparison)
    return None if decision.objections else decision


def ahead_of_its_equals(healed: Decision, order: list[File], rules: Rules) -> list[File]:
    """The order of preference with the new copy in it, ahead of the file that it is made from."""
    copy, rest = healed.keeper, [file for file in order if file.path != healed.file.path]
    damaged = [file for file in order if file.path == healed.file.path]

    def stays_ahead(file: File) -> bool:
        is_better = file.fingerprint.rank < copy.fingerprint.rank
        is_as_well_placed = not policy.is_better_placed(copy, file, rules)
        return policy.is_better_placed(file, copy, rules) or (is_better and is_as_well_placed)

    ahead = list(takewhile(stays_ahead, rest))
    return [*ahead, copy, *damaged, *rest[len(ahead) :]]


def healing_plan(context: Context, paths: Iterable[str], run_all: RunAll) -> Plan:
    """It heals those of the files that can be healed. Their good copies stay where they are.

    The user has seen each beside its good copy, which settles that they are the same picture.
    """
    rules, steps = replace(context.rules(Occasion.COMMAND), likely=True), list[Add]()
    for found in run_all(_steps_for(path, context, rules) for path in dict.fromkeys(paths)):
        if not isinstance(found, Exception):
            steps += found
        elif not isinstance(found, ChangedError | OSError):
            raise found
    return Plan(tuple(steps), "user", rules, "clean")


def _steps_for(path: str, context: Context, rules: Rules) -> Task[tuple[Add, ...]]:
    catalog, facts = context.catalog, context.facts
    if not (entry := catalog.entry(path)) or not (ours := catalog.picture(entry.picture)):
        return ()
    damaged = facts.of_entry(entry, ours)
    comparer = context.comparer(damaged)
    for picture, theirs in related(catalog, ours).items():
        candidate = matching.relate(ours, picture, theirs)
        for other in catalog.files_of(picture):
            with suppress(ChangedError, OSError):
                good, merge = (
                    facts.of_entry(other, theirs),
                    MergePlanner(facts, rules, MergeOptions()),
                )
                comparison = yield from comparer.against(candidate, good.path)
                if decision := (yield from healed_by(damaged, good, comparison, merge)):
                    return (yield from merge.additions({path: decision}))
    return ()
