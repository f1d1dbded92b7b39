"""`dedupd check`."""

from argparse import Namespace
from dataclasses import asdict

from dedupd.daemon.check import audit, repair, sidecars
from dedupd.daemon.cli import console
from dedupd.daemon.cli.indexing import catch_up
from dedupd.daemon.event_log import describe
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.state.status import sole_daemon
from dedupd.daemon.system import text


def main(args: Namespace, settings: Settings) -> int:
    report = console.warn if args.json else console.say
    damage = repair.damage_to_index(settings)
    if args.repair and console.can_ask() and not (args.yes or args.json):
        mendable = [f for f in _findings(settings, damage) if audit.REPAIR in f.remedy]
        console.say(*(f"{each.path}: {each.problem}" for each in mendable))
        question = f"Repair {text.count(len(mendable), 'problem')}?"
        if mendable and not console.confirmed(args, question):
            return 1
    if args.repair:
        _repair(settings, damage, report)
    findings = _findings(settings, "" if args.repair else damage)
    for finding in findings:
        if args.json:
            console.emit(asdict(finding))
        else:
            console.say(f"{finding.path}: {finding.problem}", f"    to fix it: {finding.remedy}")
    if not args.json:
        console.say(text.count(len(findings), "problem") if findings else "no problems")
    return 1 if findings else 0


def _findings(settings: Settings, damage_to_index: str) -> list[audit.Problem]:
    if damage_to_index:
        return [audit.Problem(settings.state_dir, damage_to_index, audit.REPAIR)]
    with StateFolder(settings) as state, pool_for(settings) as pool:
        overwritten = sidecars.overwritten(state.context, pool.map)
        return [*audit.audit(state), *(each.finding for each in overwritten)]


def _repair(settings: Settings, damage_to_index: str, report: console.Report) -> None:
    if damage_to_index:
        with sole_daemon(settings.state_dir):
            report(f"{damage_to_index}; it is set aside as {repair.start_new_index(settings)}")
            with StateFolder(settings, create=True) as state, pool_for(settings) as pool:
                catch_up(state, pool)  # a first scan, which adopts the quarantine's records
    with StateFolder(settings) as state, pool_for(settings) as pool:
        for done in repair.mend(audit.audit_of(state), state.gate):
            report(done)
        catch_up(state, pool)
        state.log.listener = lambda event: report(describe(event))
        state.held_files.recheck_all(pool.run)
        state.log.listener = lambda _: None
        overwritten = sidecars.overwritten(state.context, pool.map)
        for done in sidecars.mend(overwritten, state.gate, pool.map):
            report(done)
