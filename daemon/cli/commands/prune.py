"""`dedupd prune`."""

import csv
import json
import os
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from typing import Any

from dedupd.daemon.cli import console
from dedupd.daemon.cli.dataset_options import pictures_in, tools_for
from dedupd.daemon.decide.dataset_labels import Labels
from dedupd.daemon.decide.facts import is_protected
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.index.datasets import pruning
from dedupd.index.datasets.pruning import Verdict
from dedupd.index.errors import DedupdError
from dedupd.index.formats import suffix_of


def main(args: Namespace, settings: Settings) -> int:
    if args.export and suffix_of(args.export) not in (".csv", ".jsonl"):
        raise DedupdError(f"name the plan {args.export} with .jsonl or .csv")
    console.require_new_file(args.export)
    folder = os.path.realpath(os.path.expanduser(args.dir)) if args.dir else ""
    paths = pictures_in(folder, settings, follow_links=False)
    labels = Labels(paths)
    with tools_for(args, settings) as tools:
        options = pruning.Options(args.keep, args.near, args.sibling)
        plan = pruning.plan([path for path in paths if not labels.is_label(path)], tools, options)
    plan = [_spared(verdict, labels, settings) for verdict in plan]
    rows = [_row(verdict, labels) for verdict in plan]
    if args.export:
        _export(rows, args.export)
    for row in rows:
        if args.json:
            console.emit(row)
        elif not args.export and row["tier"] != pruning.DISTINCT:
            console.say(_line(row))
    going = [verdict for verdict in plan if verdict.keeper]
    tiers = Counter(verdict.tier for verdict in going)
    counted = ", ".join(text.count(tiers[tier], tier) for tier in pruning.TIERS[:3])
    report = console.warn if args.json else console.say
    report(
        f"{len(plan) - len(going):,} of {text.count(len(plan), 'picture')} stay; to go: {counted}"
    )
    if going and not args.yes:
        console.warn("nothing was changed; add --yes to move them to the quarantine")
    if not going or not args.yes:
        return 0
    moved = _apply(going, labels, folder, settings)
    report(f"{text.count(moved, 'picture')} quarantined; `dedupd restore {folder}` undoes it")
    return 0 if moved == len(going) else 2


def _spared(verdict: Verdict, labels: Labels, settings: Settings) -> Verdict:
    paths = verdict.side.path, *labels.going_with(verdict.side.path)
    if verdict.keeper and any(is_protected(path, settings.protect) for path in paths):
        return replace(verdict, keeper=None, similarity=None, reason="it is in a protected folder")
    return verdict


def _row(verdict: Verdict, labels: Labels) -> dict[str, Any]:
    return {
        "path": verdict.side.path,
        "action": "prune" if verdict.keeper else "keep",
        "tier": verdict.tier,
        "keeper": verdict.keeper.path if verdict.keeper else None,
        "similarity": verdict.similarity and round(verdict.similarity, 4),
        "reason": verdict.reason,
        "labels": labels.going_with(verdict.side.path),
    }


def _line(row: dict[str, Any]) -> str:
    why = f"{row['tier']} of {row['keeper']}" if row["keeper"] else row["reason"]
    return f"{row['action']:5} {row['path']} ({why})"


def _export(rows: list[dict[str, Any]], path: str) -> None:
    """Paths are absolute, so no cell starts as a spreadsheet's formula does."""
    with open(path, "x", encoding="utf-8", errors="surrogateescape", newline="") as file:
        if suffix_of(path) == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        elif rows:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row | {"labels": "\n".join(row["labels"])} for row in rows)


def _apply(going: list[Verdict], labels: Labels, folder: str, settings: Settings) -> int:
    along = {verdict.side.path: labels.going_with(verdict.side.path) for verdict in going}
    top = os.path.commonpath([folder, *(os.path.dirname(p) for ps in along.values() for p in ps)])
    with StateFolder(settings, create=True) as state, pool_for(settings) as pool:
        state.require_protected_folders(settings)
        state.roots.include(top)
        tasks = (
            state.gate.put_away(v.side, v.keeper, along[v.side.path], f"pruned: {v.tier}")
            for v in going
            if v.keeper
        )
        moved = 0
        for verdict, result in zip(going, pool.map(tasks), strict=True):
            if isinstance(result, OSError | DedupdError):
                console.warn(f"{verdict.side.path} stays: {text.cause(result)}")
            else:
                moved += 1
        state.held_files.recheck_all(pool.run)
        return moved
