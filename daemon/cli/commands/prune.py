"""`dedupd prune`."""

import csv
import json
import os
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from dedupd.daemon.cli import console
from dedupd.daemon.cli.dataset_options import pictures_in, tools_for
from dedupd.daemon.engine.plan import Plan, PlanLine
from dedupd.daemon.planners.dataset_labels import Labels, split_of
from dedupd.daemon.planners.pruning import checked
from dedupd.daemon.policy import names
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within, relative, resolved
from dedupd.index.datasets import pruning
from dedupd.index.datasets.pruning import PruneOutcome
from dedupd.index.errors import DedupdError
from dedupd.index.formats import suffix_of

_MEANINGS = (  # of the tiers, in their order
    "a copy of a picture that stays",
    "almost the same as a picture that stays",
    "the same scene as pictures that stay",
)


def main(args: Namespace, settings: Settings) -> int:
    if args.export and suffix_of(args.export) not in (".csv", ".jsonl"):
        raise DedupdError(f"name the plan {args.export} with .jsonl or .csv")
    console.require_new_file(args.export)
    folder = resolved(args.dir) if args.dir else ""
    paths = pictures_in(folder, settings, follow_links=False)
    labels = Labels(paths)
    splits: dict[str, list[str]] = defaultdict(list)
    for path in filterfalse(labels.is_label, paths):
        splits[split_of(path)].append(path)
    with tools_for(args, settings) as tools:
        options = pruning.Options(args.keep, args.near, args.sibling)
        verdicts = [v for split in splits.values() for v in pruning.plan(split, tools, options)]
    with StateFolder(settings, create=True) as state, pool_for(settings) as pool:
        state.require_named_folders(settings)
        along = {v.side.path: tuple(labels.going_with(v.side.path)) for v in verdicts}

        def albums(each: str) -> str:
            is_album = is_within(each, folder) and names.is_albums(relative(each, folder))
            return each if is_album else ""

        rules = state.context.rules(Occasion.COMMAND)
        rules = replace(rules, only_in=(folder,), albums=albums, labels=along)
        facts = replace(state.context.facts, places=replace(state.places, future_root=folder))
        verdicts, plan = checked(verdicts, replace(state.context, facts=facts), rules, pool.map)
        _show(sorted(verdicts, key=lambda verdict: verdict.side.path), plan, labels, args)
        if plan.steps and not args.yes:
            console.warn("Nothing was changed. Add --yes to move them to the quarantine.")
        if not plan.steps or not args.yes:
            return 0
        top = os.path.commonpath([folder, *(file.path for file in plan.files())])
        state.roots.include(top)
        moved = 0
        for step, outcome in state.gate.carry_out(plan, pool.map):
            if isinstance(outcome, Exception):
                console.warn(f"{next(step.files()).path} stays: {text.cause(outcome)}")
            else:
                moved += 1
        state.held_files.recheck_all(pool.run)
    remedy = " `dedupd undo` reverses this." if moved else ""
    console.reporter(args)(f"Moved {text.count(moved, 'picture')} to the quarantine.{remedy}")
    return 0 if moved == len(plan.steps) else 2


def _show(verdicts: list[PruneOutcome], plan: Plan, labels: Labels, args: Namespace) -> None:
    along: dict[str, list[PlanLine]] = defaultdict(list)
    for file in plan.files():
        along[file.companion_of].append(file)
    rows = [_row(verdict, labels, along[verdict.side.path]) for verdict in verdicts]
    if args.export:
        _export(rows, args.export)
    for row in rows:
        if args.json:
            console.emit(row)
        elif not args.export and row["tier"] != pruning.DISTINCT:
            console.say(*_lines(row))
    tiers = Counter(verdict.tier for verdict in verdicts if verdict.keeper)
    report, going = console.reporter(args), tiers.total()
    report(f"Of {text.count(len(verdicts), 'picture')}, {going:,} would move to the quarantine.")
    for tier, meaning in zip(pruning.TIERS, _MEANINGS, strict=False):
        if tiers[tier]:
            report(f"    {tier}: {tiers[tier]:,} ({meaning})")


def _row(verdict: PruneOutcome, labels: Labels, along: list[PlanLine]) -> dict[str, Any]:
    return {
        "path": verdict.side.path,
        "action": "prune" if verdict.keeper else "keep",
        "tier": verdict.tier,
        "keeper": verdict.keeper.path if verdict.keeper else None,
        "similarity": verdict.similarity and round(verdict.similarity, 4),
        "reason": verdict.reason,
        "labels": labels.going_with(verdict.side.path),
        "companions": [file.path for file in along],
        "only_copies": [file.path for file in along if file.only_copy],
    }


def _lines(row: dict[str, Any]) -> Iterator[str]:
    why = f"{row['tier']} of {row['keeper']}" if row["keeper"] else row["reason"]
    yield f"{row['action']:5} {row['path']} ({why})"
    for path in row["companions"]:
        yield f"      with {path}" + (" (the only one)" if path in row["only_copies"] else "")


def _export(rows: list[dict[str, Any]], path: str) -> None:
    """Paths are absolute, so no cell starts as a spreadsheet's formula does."""
    with open(path, "x", encoding="utf-8", errors="surrogateescape", newline="") as file:
        if suffix_of(path) == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        elif rows:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            lists = "labels", "companions", "only_copies"
            writer.writerows(row | {key: "\n".join(row[key]) for key in lists} for row in rows)
