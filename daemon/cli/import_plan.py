"""The plan of an import, on one screen."""

import os
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from dedupd.daemon.cli import console, plans
from dedupd.daemon.engine.plan import Add, Plan, PlanLine, QuarantineStep
from dedupd.daemon.planners.drives.filing import REFUSED_NAME
from dedupd.daemon.planners.drives.findings import NEEDS_INCLUDE, MissingReason
from dedupd.daemon.planners.drives.importing import ImportOptions
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.repeats import ImportSelection
from dedupd.daemon.planners.drives.verdict import by_kind, given_up
from dedupd.daemon.planners.summary import shortener
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import steps_of
from dedupd.index import blob
from dedupd.index.damage.health import is_damaged
from dedupd.index.records import NOT_WHOLE, Mark

_MOST_FOLDERS, _MOST_FILES, _MOST_NAMED = 4, 10, 2


def show(plan: Plan, inventory: Inventory, roots: list[str], args: Namespace) -> None:
    is_long = any(islice(plan.files(), _MOST_FILES, None)) and not args.all
    if plan.steps and not args.json:
        added = [file for file in plan.files() if file.action == "add"]
        most, short = 10**9 if args.all else _MOST_FOLDERS, shortener(roots)
        pictures = (each for each in added if each.source and not _is_rest(each, inventory))
        sources = _by_tree(((os.path.dirname(each.source), each) for each in pictures), most)
        console.say(*_lines(sources, shortener(list(inventory.drive.tops)), "from {}: {}"))
        ours = (each for each in added if not _is_rest(each, inventory))
        folders = _by_tree(((os.path.dirname(each.path), each) for each in ours), most)
        console.say(*_lines(folders, short, "{}: gains {}"))
        if inventory.rest and (rest := [each for each in added if _is_rest(each, inventory)]):
            console.say(f"{inventory.rest.folder}: gains {plans.amount(rest)}, of other kinds")
    plans.show(plan, roots, args, is_long, 2 if is_long else _MOST_FILES)


def _is_rest(file: PlanLine, inventory: Inventory) -> bool:
    return bool(inventory.rest and file.source in inventory.rest.wanted)


def _by_tree(files: Iterable[tuple[str, PlanLine]], most: int) -> dict[str, list[PlanLine]]:
    """If there are too many folders, the deepest are counted with those above them."""
    found = defaultdict[str, list[PlanLine]](list)
    for folder, file in files:
        found[folder].append(file)
    while len(found) > most:
        deepest, joined = (
            max(len(steps_of(each)) for each in found),
            defaultdict[str, list[PlanLine]](list),
        )
        for folder, its in found.items():
            joined[os.path.dirname(folder) if len(steps_of(folder)) == deepest else folder] += its
        if len(joined) == 1:
            break
        found = joined
    largest = sorted(found, key=lambda folder: -len(found[folder]))
    shown, rest = (largest[: most - 1], largest[most - 1 :]) if len(found) > most else (largest, [])
    others = {f"{len(rest):,} more folders": [f for each in rest for f in found[each]]}
    return {folder: found[folder] for folder in sorted(shown)} | (others if rest else {})


def _lines(folders: dict[str, list[PlanLine]], short: Callable[[str], str], form: str) -> list[str]:
    return [form.format(short(folder), plans.amount(files)) for folder, files in folders.items()]


def notes(
    inventory: Inventory, plan: Plan, chosen: ImportSelection, asked: ImportOptions, args: Namespace
) -> Iterator[str]:
    copied = {file.source for file in plan.files()}
    new = [file for file in chosen.new if blob.true_path(file.path) in copied]
    odd = [
        f"{blob.true_path(file.path)} "
        f"{'is damaged' if is_damaged(file.fingerprint) else 'cannot be decoded'}, "
        "and will be copied as it is."
        for file in new
        if file.fingerprint.traits & NOT_WHOLE
    ]
    odd += (
        f"{blob.true_path(p)} cannot be copied: {text.cause(e)}" for p, e in chosen.failed.items()
    )
    yield from odd if args.all else odd[:_MOST_NAMED]
    if odd[_MOST_NAMED:] and not args.all:
        yield f"So it is with {text.count(len(odd) - _MOST_NAMED, 'more file')}, which --all lists."
    if renamed := sum(REFUSED_NAME in file.reason for file in plan.files()):
        yield f"Renamed, since {REFUSED_NAME}: {text.count(renamed, 'file')}."
    counts = {
        "With no date but the file's, so perhaps filed under the wrong day": chosen.undated,
        "Already in the library, so not to be copied": sum(
            bool(s.keeper) for s in inventory.safe.values()
        ),
        "Duplicates of another file in this import, so not to be copied": chosen.repeats,
    }
    yield from (f"{what}: {text.count(n, 'picture')}." for what, n in counts.items() if n)
    if likely := inventory.tally.likely | chosen.trusted:
        yield "These are most likely re-encodes, so they will not be copied. That is not proven:"
        yield from (f"    {blob.true_path(path)} (of {other})" for path, other in likely.items())
    if again := sum(Mark.SECOND_COPY in file.marks for file in new):
        pictures = text.count(again, "picture")
        yield f"In the library, but better here or with more tags, so copied too: {pictures}."
        if asked.merge:
            yield "    They could not be merged. Afterwards, `dedupd groups --merge` says why."
        else:
            yield "    With --merge, the library gets what it lacks and keeps one file of each."
    if not plan.steps:
        yield "There is nothing to copy."
    elif not args.yes:
        yield from _left_out(inventory, asked, args.all)


def _left_out(inventory: Inventory, asked: ImportOptions, lists_all: bool) -> Iterator[str]:
    tally, left = inventory.tally, Counter[MissingReason]()
    for why in (*NEEDS_INCLUDE, MissingReason.CLOUD):
        left[why] = tally.lacks[why] - (tally.pictures[why] if why in asked.include else 0)
    if inventory.rest and MissingReason.DELETED in asked.include:
        del left[MissingReason.DELETED]
    for why in () if inventory.rest else (MissingReason.OTHER, MissingReason.UNREADABLE):
        left[why] = tally.lacks[why] - tally.pictures[why]
    for why, line in by_kind(left):
        yield f"Left out: {line}"
        if why is MissingReason.OTHER:
            names = (os.path.basename(each.path) for each in tally.examples[why][:4])
            yield f"    Among them: {', '.join(names)}"
    ignored = sum(each.ignored.total() + each.excluded for each in tally.sources.values())
    if ignored:
        yield f"Left out, as you asked: {text.count(ignored, 'file')}."
    yield from (f"    {line}" for line in given_up(inventory, lists_all))


def question(plan: Plan, to: str) -> str:
    has_rest = any(isinstance(step, Add) and step.is_rest for step in plan.steps)
    where = to + (" and the folder for the rest" if has_rest else "")
    asked = plans.question_for(plan, {"add": "add {}, to " + where}).removesuffix("?")
    replacing = (s for s in plan.steps if isinstance(s, Add))
    if better := sum(isinstance(step.replaces, QuarantineStep) for step in replacing):
        asked += f", and move {text.count(better, 'poorer picture')} to the quarantine"
    return asked + "?"
