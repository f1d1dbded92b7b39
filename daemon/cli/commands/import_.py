"""`dedupd import`."""

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from dedupd.daemon.cli import console, plans
from dedupd.daemon.cli.commands.missing import inventory_of, line_of, sources_of
from dedupd.daemon.cli.destination import Destination
from dedupd.daemon.cli.indexing import catch_up, folders_named, take_in_library
from dedupd.daemon.engine.plan import Add, Plan, QuarantineStep
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.planners.drives.filing import REFUSED_NAME
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.importing import ImportOptions, plan_import, require_room
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.repeats import ImportSelection
from dedupd.daemon.planners.drives.verdict import verdict_on
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.durable import NO_ROOM
from dedupd.daemon.system.paths import is_within_any
from dedupd.daemon.workers.pool import Pool
from dedupd.index import blob
from dedupd.index.damage.health import is_damaged
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll
from dedupd.index.records import NOT_WHOLE, Mark

_DATE_CODES = set("YymdBbFjUWVGaAe")
_MOST_LISTED = 20


def main(args: Namespace, settings: Settings) -> int:
    sources, layout = sources_of(args.dirs), _layout(args.layout)
    if args.keeper_wins and not args.merge:
        raise DedupdError("--keeper-wins works only together with --merge")
    with (
        StateFolder(settings, create=True) as state,
        pool_for(settings) as pool,
        Destination(state, args.to, sources) as to,
    ):
        take_in_library(state, prefer := folders_named(args.prefer))
        catch_up(state, pool, (to.folder, *(prefer or settings.prefer)))
        asked = ImportOptions(
            to.folder, layout, args.merge, args.keeper_wins, tuple(args.include or ())
        )
        with inventory_of(sources, state, pool.map, args, to.folder) as (inventory, run_all):
            return _Import(state, pool, args, to, asked, inventory, run_all).run()


@dataclass(slots=True)
class _Import:
    """One import, from its plan to its verdict."""

    state: StateFolder
    pool: Pool
    args: Namespace
    to: Destination
    asked: ImportOptions
    inventory: Inventory
    run_all: RunAll
    _left: list[Missing] = field(default_factory=list)
    _chosen: ImportSelection = field(default_factory=ImportSelection)

    def run(self) -> int:
        """The exit code is what `missing` would give afterwards."""
        state, pool, args, inventory = self.state, self.pool, self.args, self.inventory
        plan = plans.agreed_to(self._plan, self._present, state, pool, args, self._is_not_a_sources)
        if plan is None:
            return 1 if self._left or self._take_stock() else 0
        result = plans.Result()
        if plan.steps or args.yes:
            self.to.keep()
        if plan.steps:
            result = _carry_out(plan, inventory, state, pool.map, self.to.folder, args)
            state.held_files.recheck_all(pool.run, self._is_not_a_sources)
            self._take_stock()
        _tell_what_is_left(self._left, args)
        console.reporter(args)(*verdict_on(inventory))
        return 1 if self._left else result.status

    def _take_stock(self) -> list[Missing]:
        self._left = list(self.inventory.missing(self.run_all, console.Stages()))
        return self._left

    def _plan(self) -> Plan:
        left, stages = self._take_stock(), console.Stages()
        plan, self._chosen = plan_import(self.inventory, left, self.asked, self.run_all, stages)
        require_room(plan, self.to.folder)
        return plan

    def _present(self, plan: Plan) -> str:
        to, report = self.to, console.reporter(self.args)
        if to.is_made:
            report(f"{to.folder} does not exist yet. It will be made as a new, empty library.")
        if to.is_new:
            report(f"{to.folder} becomes part of your library, which dedupd remembers.")
        plans.show(plan, [root.path for root in self.state.roots.active], self.args)
        report(*_notes(self.inventory, self._left, plan, self._chosen, self.asked))
        return _question(plan, to.folder)

    def _is_not_a_sources(self, held: QuarantineRecord) -> bool:
        """A source is only read, even if it is an indexed folder with a quarantine."""
        return not is_within_any(held.lead.path, self.inventory.drive.tops)


def _layout(typed: str | None) -> str:
    layout = (typed or "").rstrip("/")
    codes, steps = set(re.findall("%-?(.?)", layout)), set(layout.split("/"))
    if typed is not None and (not codes or codes - _DATE_CODES or steps & {"", ".", ".."}):
        raise DedupdError(f"{typed!r} is not a layout of folders by date; try %Y/%Y-%m-%d")
    return layout


def _notes(
    inventory: Inventory,
    found: list[Missing],
    plan: Plan,
    chosen: ImportSelection,
    asked: ImportOptions,
) -> Iterator[str]:
    copied = {file.source for file in plan.files()}
    new = [file for file in chosen.new if blob.true_path(file.path) in copied]
    for file in new:
        if file.fingerprint.traits & NOT_WHOLE:
            state = "is damaged" if is_damaged(file.fingerprint) else "cannot be decoded"
            yield f"{blob.true_path(file.path)} {state}, and will be copied as it is."
    for path, error in chosen.failed.items():
        yield f"{blob.true_path(path)} cannot be copied: {text.cause(error)}"
    if renamed := sum(REFUSED_NAME in file.reason for file in plan.files()):
        yield f"Renamed, since {REFUSED_NAME}: {text.count(renamed, 'file')}."
    if chosen.undated:
        pictures = text.count(chosen.undated, "picture")
        yield f"With no date but the file's, so perhaps filed under the wrong day: {pictures}."
    if known := sum(bool(safe.keeper) for safe in inventory.safe.values()):
        yield f"Already in the library, so not to be copied: {text.count(known, 'picture')}."
    if chosen.repeats:
        repeats = text.count(chosen.repeats, "picture")
        yield f"Duplicates of another file in this import, so not to be copied: {repeats}."
    if likely := inventory.tally.likely | chosen.trusted:
        yield "These are most likely re-encodes, so they will not be copied. That is not proven:"
        yield from (f"    {blob.true_path(path)} (of {other})" for path, other in likely.items())
    left_out = Counter(each.why for each in found if each.file and asked.leaves_out(each))
    for why, number in left_out.items():
        pictures = text.count(
            number, "preview" if why is MissingReason.SYSTEM else f"{why} picture"
        )
        yield f"Left out: {pictures}. Add --include {why} to take those too."
    if again := sum(Mark.SECOND_COPY in file.marks for file in new):
        pictures = text.count(again, "picture")
        yield f"In the library, but better here or with more tags, so copied too: {pictures}."
        if asked.merge:
            yield "    They could not be merged. Afterwards, `dedupd groups --merge` says why."
        else:
            yield "    With --merge, the library gets what it lacks and keeps one file of each."
    if not plan.steps:
        yield "There is nothing to copy."


def _question(plan: Plan, to: str) -> str:
    question = plans.question_for(plan, {"add": "add {}, to " + to}).removesuffix("?")
    if better := sum(
        isinstance(s, Add) and isinstance(s.replaces, QuarantineStep) for s in plan.steps
    ):
        question += f", and move {text.count(better, 'poorer picture')} to the quarantine"
    return question + "?"


def _carry_out(
    plan: Plan, inventory: Inventory, state: StateFolder, pool_map: RunAll, to: str, args: Namespace
) -> plans.Result:
    mounted = inventory.drive.mounted
    mounted.let_streams_start_again(True)
    outcomes = state.gate.carry_out(plan, mounted.running_on(pool_map))
    outcomes = _while_it_can(outcomes, to, inventory.drive.tops)
    result = plans.follow(plan, outcomes, state.log, args, "copying", "was not copied")
    mounted.let_streams_start_again(False)
    result.failed |= len(result.done) < len(plan.steps)
    console.reporter(args)(
        f"Added {plans.amount(result.files()['add'])}, and read each file back to check it. "
        "`dedupd undo` reverses this."
    )
    for step in result.done:
        if isinstance(step, Add) and step.fingerprint and (entry := state.catalog.entry(step.path)):
            inventory.cache.note_digest(step.path, step.fingerprint.digest, entry.stamp)
    return result


def _tell_what_is_left(left: list[Missing], args: Namespace) -> None:
    most = len(left) if args.all else _MOST_LISTED
    in_order = sorted(left, key=lambda each: each.why is MissingReason.OTHER)
    if left:
        console.reporter(args)(
            "These files were not found in the library:", *map(line_of, in_order[:most])
        )
    if len(left) > most:
        more = f"and {len(left) - most:,} more, which `dedupd missing` lists."
        console.reporter(args)(more)


def _while_it_can(outcomes: Iterator[Outcome], to: str, tops: tuple[str, ...]) -> Iterator[Outcome]:
    """Stop at a full disk or a pulled card, which would fail every file that is left."""
    remedy = "the files that were copied are complete, and the same command will copy the rest"
    for step, outcome in outcomes:
        if isinstance(outcome, OSError) and outcome.errno in NO_ROOM:
            raise DedupdError(f"the disk of {to} is full; {remedy}")
        if isinstance(outcome, Exception) and (gone := [top for top in tops if _is_gone(top)]):
            raise DedupdError(f"{gone[0]} has gone, as if it were unplugged; {remedy}")
        yield step, outcome


def _is_gone(source: str) -> bool:
    try:
        return not (os.path.isfile(source) or os.listdir(source))
    except OSError:
        return True
