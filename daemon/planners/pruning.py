"""Put the frames that `prune` would drop through the policy, and make a plan of them."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.plan import Plan, holding
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.planners.dataset_labels import class_of
from dedupd.daemon.planners.user_choices import given_up
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import Why, because
from dedupd.index.comparison import Side
from dedupd.index.datasets.pruning import CLONE, PruneOutcome
from dedupd.index.jobs import RunAll, Task

# Thinning out frames gives up their differences, and their labels if the frame that stays has its
# own. It gives up no RAW, clip, sidecar or tag.
_GIVEN_UP = {Why.DIFFERENT, Why.BETTER, Why.LABELS_DISAGREE}
_LEAST_PIXELS = 0.7  # of a frame's, that the one which stays for it must have


def checked(
    verdicts: list[PruneOutcome], context: Context, rules: Rules, run_all: RunAll
) -> tuple[list[PruneOutcome], Plan]:
    """The verdicts as the policy leaves them, and the plan that carries them out."""
    by_path = {verdict.side.path: verdict for verdict in verdicts}

    def file_of(side: Side) -> File:
        return context.facts.of(side.path, side.fingerprint, rules.labels.get(side.path, ()))

    def among_clones(sides: list[Side]) -> Task[list[Decision]]:
        selection = yield from KeeperSelector(context, rules).select(
            [file_of(side) for side in sides]
        )
        return [_within_its_class(decision) for decision in selection.decisions.values()]

    def thinned(verdict: PruneOutcome, keeper: Side) -> Task[list[Decision]]:
        decision = yield from given_up(context, file_of(verdict.side), file_of(keeper), rules)
        standing = (*(o for o in decision.waived if o.why not in _GIVEN_UP), *decision.objections)
        ours, theirs = (s.fingerprint.width * s.fingerprint.height for s in (verdict.side, keeper))
        if theirs < _LEAST_PIXELS * ours:
            standing = (because(Why.BETTER, "it has far more pixels"), *standing)
        return [_within_its_class(replace(decision, objections=standing))]

    clones = _decided(run_all(map(among_clones, _clone_sets(verdicts))))
    instead = {path: each.keeper.side for path, each in clones.items() if not each.objections}
    frames = [(v, v.keeper) for v in verdicts if v.keeper and not v.is_copy]
    tasks = (thinned(verdict, instead.get(side.path, side)) for verdict, side in frames)
    decisions = clones | _decided(run_all(tasks))
    verdicts = [_as_decided(verdict, decisions.get(path)) for path, verdict in by_path.items()]
    tiers = {verdict.side.path: verdict.tier for verdict in verdicts if verdict.keeper}
    holds = holding(map(decisions.__getitem__, tiers), lambda d: f"pruned: {tiers[d.file.path]}")
    return verdicts, Plan(tuple(holds), "user", rules, "prune")


def _clone_sets(verdicts: list[PruneOutcome]) -> Iterator[list[Side]]:
    sets: dict[Side, list[Side]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.keeper and verdict.is_copy:
            sets[verdict.keeper].append(verdict.side)
    return ([original, *clones] for original, clones in sets.items())


def _decided(results: Iterator[list[Decision] | Exception]) -> dict[str, Decision]:
    """A file that has changed meanwhile gets no decision, and so stays."""
    found = (result for result in results if isinstance(result, list))
    return {decision.file.path: decision for decisions in found for decision in decisions}


def _within_its_class(decision: Decision) -> Decision:
    """Where there are no label files, a picture's folder in its split is its label."""
    file, keeper = decision.file, decision.keeper
    if class_of(file.path) == class_of(keeper.path) or any(c.is_label for c in file.companions):
        return decision
    return decision.refused(
        because(Why.LABELS_DISAGREE, *map(os.path.dirname, (file.path, keeper.path)))
    )


def _as_decided(verdict: PruneOutcome, decision: Decision | None) -> PruneOutcome:
    if decision and not decision.objections:
        if verdict.keeper and not verdict.is_copy:
            return replace(verdict, keeper=decision.keeper.side)
        return PruneOutcome(
            verdict.side, CLONE, decision.comparison.reason, decision.keeper.side, 1.0
        )
    if decision:
        tier = verdict.tier if verdict.keeper else CLONE
        return PruneOutcome(
            verdict.side, tier, f"beside {decision.keeper.path}, {decision.objection}"
        )
    return PruneOutcome(verdict.side, CLONE, "it is the one to keep") if verdict.keeper else verdict
