"""`dedupd import`."""

import re
from argparse import Namespace
from contextlib import closing
from functools import partial

from dedupd.daemon.cli import console, import_plan, plans
from dedupd.daemon.cli.commands.missing import inventory_of, line_of, sources_of
from dedupd.daemon.cli.indexing import catch_up, folders_named, take_in_library
from dedupd.daemon.engine.plan import Plan
from dedupd.daemon.planners.drives.findings import MissingReason
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.drives.importing import ImportOptions, require_room
from dedupd.daemon.planners.drives.verdict import by_kind, verdict_on
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.destination import Destination
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system.paths import slashed
from dedupd.daemon.web.listener import listen
from dedupd.daemon.web.sessions import TICKET_SECONDS, Secrets
from dedupd.daemon.workers.pool import Pool
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.errors import DedupdError

_DATE_CODES = set("YymdBbFjUWVGaAe")
_MOST_OF_A_PROGRAM = 2


def main(args: Namespace, settings: Settings) -> int:
    sources, defaults = sources_of(args.dirs), settings.importing
    layout = "" if args.layout == "" and defaults.layout else _layout(args.layout, defaults.layout)
    if (typed := defaults.to if args.to is None else args.to) is None:
        raise DedupdError("say where the pictures go, with --to or the setting `import.to`")
    if args.keeper_wins and not args.merge:
        raise DedupdError("--keeper-wins works only together with --merge")
    if args.review and args.yes:
        raise DedupdError("--review asks on the page, so it does not work together with --yes")
    if (args.port or args.no_browser) and not args.review:
        raise DedupdError("--port and --no-browser work only together with --review")
    with (
        StateFolder(settings, create=True) as state,
        pool_for(settings) as pool,
        Destination(state, typed, sources) as to,
    ):
        take_in_library(state, prefer := folders_named(args.prefer))
        catch_up(state, pool, library := (to.folder, *(prefer or settings.prefer)))
        asked = ImportOptions(
            to.folder, layout, args.merge, args.keeper_wins, tuple(args.include or ())
        )
        if args.review:
            pool.retire(idle_seconds=0)
            return _on_the_page(sources, asked, state, to, library, args)
        with inventory_of(sources, state, pool.map, args, to.folder) as (inventory, run_all):
            return _at_the_terminal(
                ImportRun(inventory, asked, run_all, state.gate), state, pool, to, args
            )


def _at_the_terminal(
    run: ImportRun, state: StateFolder, pool: Pool, to: Destination, args: Namespace
) -> int:
    """The exit code is what `missing` would give afterwards."""
    inventory, report = run.inventory, console.reporter(args)

    def proposed() -> Plan:
        require_room(plan := run.plan(console.Stages()))
        return plan

    def present(plan: Plan) -> str:
        report(*to.notes())
        import_plan.show(plan, inventory, [root.path for root in state.roots.active], args)
        report(*import_plan.notes(inventory, plan, run.chosen, run.asked, args))
        return import_plan.question(plan, to.folder)

    plan = plans.agreed_to(proposed, present, state, pool, args, run.may_come_back)
    if plan is None:
        if not inventory.tally.lacks:
            run.take_stock(console.Stages())
        return 1 if inventory.tally.lacks else 0
    result = plans.Result()
    if plan.steps or args.yes:
        to.keep()
    if plan.steps:
        outcomes = run.carry_out(plan, pool.map)
        result = plans.follow(plan, outcomes, state.log, args, "copying", "was not copied")
        result.failed |= len(result.done) < len(plan.steps)
        report(
            f"Added {plans.amount(result.files('add'))}, and read each file back to check it. "
            "`dedupd undo` reverses this."
        )
        state.held_files.recheck_all(pool.run, run.may_come_back)
        run.take_stock(console.Stages())
    _tell_verdict(run, args)
    return 1 if inventory.tally.lacks else result.status


def _on_the_page(
    sources: tuple[str, ...],
    asked: ImportOptions,
    state: StateFolder,
    to: Destination,
    library: tuple[str, ...],
    args: Namespace,
) -> int:
    # Only now, since the web framework takes long to load.
    from dedupd.daemon.cli.commands.review import LOOPBACK, open_page
    from dedupd.daemon.web.importing.session import ImportSession
    from dedupd.daemon.web.server import server_for_import

    def index_again() -> None:
        """People rename the new folders while the page is still open."""
        with pool_for(state.settings) as pool:
            catch_up(state, pool, library)

    with (
        listen(LOOPBACK, args.port) as listener,
        ThreadedPool(pool_for(state.settings)) as runner,
        inventory_of(sources, state, runner.map, args, to.folder) as (inventory, run_all),
    ):
        run, tickets = ImportRun(inventory, asked, run_all, state.gate), Secrets(TICKET_SECONDS)
        tell = partial(_tell_or_take_back, run, args)
        with closing(ImportSession(run, state, runner, to, tell, index_again)) as session:
            open_page(server_for_import(state, session, runner, tickets), listener, tickets, args)
        why = "the page was closed without a verdict"
        if session.verdict:
            why = "a source or the library has changed since the verdict"
        if not (session.verdict and session.verdict.holds()):
            console.reporter(args)(f"Do not wipe anything: {why}.")
            return 1
    return 1 if inventory.tally.lacks else 0 if session.report and session.report.is_complete else 2


def _layout(given: str | None, default: str | None) -> str:
    typed = default if given is None else given
    layout = slashed(typed or "").rstrip("/")
    codes, steps = set(re.findall("%-?(.?)", layout)), set(layout.split("/"))
    if typed is not None and (not codes or codes - _DATE_CODES or steps & {"", ".", ".."}):
        raise DedupdError(f"{typed!r} is not a layout of folders by date; try %Y/%Y-%m-%d")
    return layout


def _tell_or_take_back(run: ImportRun, args: Namespace, is_given: bool) -> None:
    if is_given:
        _tell_verdict(run, args)
    else:
        console.reporter(args)("Do not wipe anything: that verdict no longer holds.")


def _tell_verdict(run: ImportRun, args: Namespace) -> None:
    left, tally, report = run.left, run.inventory.tally, console.reporter(args)
    if tally.lacks:
        report("These files were not found in the library:")
    for why, line in by_kind(tally.lacks):
        most = _MOST_OF_A_PROGRAM if why is MissingReason.SYSTEM else None
        named = (
            [each for each in left if each.why is why] if args.all else tally.examples[why][:most]
        )
        more = tally.lacks[why] - len(named)
        report(*map(line_of, named), *[f"and {more:,} more, which --all lists."] * (more > 0), line)
    report(*verdict_on(run.inventory, args.all))
