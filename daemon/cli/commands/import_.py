"""`dedupd import`."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field

from dedupd.daemon.cli import console, import_plan, plans
from dedupd.daemon.cli.commands.missing import inventory_of, line_of, sources_of
from dedupd.daemon.cli.destination import Destination
from dedupd.daemon.cli.indexing import catch_up, folders_named, take_in_library
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.importing import ImportOptions, plan_import, require_room
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.repeats import ImportSelection
from dedupd.daemon.planners.drives.tally import Tally
from dedupd.daemon.planners.drives.verdict import by_kind, verdict_on
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system.durable import NO_ROOM
from dedupd.daemon.system.paths import is_within_any, slashed
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll

_DATE_CODES = set("YymdBbFjUWVGaAe")
_MOST_OF_A_PROGRAM = 2


def main(args: Namespace, settings: Settings) -> int:
    sources, defaults = sources_of(args.dirs), settings.importing
    layout = "" if args.layout == "" and defaults.layout else _layout(args.layout, defaults.layout)
    if (typed := defaults.to if args.to is None else args.to) is None:
        raise DedupdError("say where the pictures go, with --to or the setting `import.to`")
    if args.keeper_wins and not args.merge:
        raise DedupdError("--keeper-wins works only together with --merge")
    with (
        StateFolder(settings, create=True) as state,
        pool_for(settings) as pool,
        Destination(state, typed, sources) as to,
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
            if not inventory.tally.lacks:
                self._take_stock()
            return 1 if inventory.tally.lacks else 0
        result = plans.Result()
        if plan.steps or args.yes:
            self.to.keep()
        if plan.steps:
            result = _carry_out(plan, inventory, state, pool.map, self.to.folder, args)
            state.held_files.recheck_all(pool.run, self._is_not_a_sources)
            self._take_stock()
        _tell_what_is_left(self._left, inventory.tally, args)
        console.reporter(args)(*verdict_on(inventory, args.all))
        return 1 if inventory.tally.lacks else result.status

    def _take_stock(self) -> list[Missing]:
        self._left = list(self.inventory.missing(self.run_all, console.Stages()))
        return self._left

    def _plan(self) -> Plan:
        left, stages = self._take_stock(), console.Stages()
        plan, self._chosen = plan_import(self.inventory, left, self.asked, self.run_all, stages)
        require_room(plan)
        return plan

    def _present(self, plan: Plan) -> str:
        to, report = self.to, console.reporter(self.args)
        if to.is_made:
            report(f"{to.folder} does not exist yet. It will be made as a new, empty library.")
        if to.is_new:
            report(f"{to.folder} becomes part of your library, which dedupd remembers.")
        import_plan.show(plan, self.inventory, [r.path for r in self.state.roots.active], self.args)
        report(*import_plan.notes(self.inventory, plan, self._chosen, self.asked, self.args))
        return import_plan.question(plan, to.folder)

    def _is_not_a_sources(self, held: QuarantineRecord) -> bool:
        """A source is only read, even if it is an indexed folder with a quarantine."""
        return not is_within_any(held.lead.path, self.inventory.drive.tops)


def _layout(given: str | None, default: str | None) -> str:
    typed = default if given is None else given
    layout = slashed(typed or "").rstrip("/")
    codes, steps = set(re.findall("%-?(.?)", layout)), set(layout.split("/"))
    if typed is not None and (not codes or codes - _DATE_CODES or steps & {"", ".", ".."}):
        raise DedupdError(f"{typed!r} is not a layout of folders by date; try %Y/%Y-%m-%d")
    return layout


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


def _tell_what_is_left(left: list[Missing], tally: Tally, args: Namespace) -> None:
    report = console.reporter(args)
    if tally.lacks:
        report("These files were not found in the library:")
    for why, line in by_kind(tally.lacks):
        most = _MOST_OF_A_PROGRAM if why is MissingReason.SYSTEM else None
        named = (
            [each for each in left if each.why is why] if args.all else tally.examples[why][:most]
        )
        more = tally.lacks[why] - len(named)
        report(*map(line_of, named), *[f"and {more:,} more, which --all lists."] * (more > 0), line)


def _while_it_can(outcomes: Iterator[Outcome], to: str, tops: tuple[str, ...]) -> Iterator[Outcome]:
    """Stop at a full disk or a pulled card, which would fail every file that is left."""
    remedy = "the files that were copied are complete, and the same command will copy the rest"
    for step, outcome in outcomes:
        if isinstance(outcome, OSError) and outcome.errno in NO_ROOM:
            folder = os.path.dirname(step.path) if isinstance(step, Add) and step.is_rest else to
            raise DedupdError(f"the disk of {folder} is full; {remedy}")
        if isinstance(outcome, Exception) and (gone := [top for top in tops if _is_gone(top)]):
            raise DedupdError(f"{gone[0]} has gone, as if it were unplugged; {remedy}")
        yield step, outcome


def _is_gone(source: str) -> bool:
    try:
        return not (os.path.isfile(source) or os.listdir(source))
    except OSError:
        return True
