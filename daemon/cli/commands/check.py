"""`dedupd check`."""

import os
from argparse import Namespace
from dataclasses import asdict

from dedupd.daemon.check import audit, repair, sidecars
from dedupd.daemon.check.backup import BackupCheck
from dedupd.daemon.cli import console
from dedupd.daemon.cli.indexing import catch_up, folders_named
from dedupd.daemon.event_log import describe
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.state.status import sole_daemon
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within, is_within_any, outermost
from dedupd.index import system
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    if args.backup is not None:
        return _check_backup(args, settings)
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


def _check_backup(args: Namespace, settings: Settings) -> int:
    if args.repair:
        raise DedupdError("--backup only reads, so it does not go with --repair")
    [backup], lacking = folders_named([args.backup]), 0
    with StateFolder(settings) as state:
        watched = (*settings.watch, *(root.path for root in state.roots.active if root.watched))
        library = outermost(each for each in watched if not is_within(each, backup))
        if not library:
            raise DedupdError(f"there is no library outside {backup} to compare it with")
        if offline := [p for p in state.roots.offline_places() if is_within_any(p, library)]:
            raise DedupdError(f"{offline[0]} is offline, so its backup cannot be checked")
        if empty := [p for p in library if not (state.roots.in_library(p) or os.listdir(p))]:
            raise DedupdError(f"{empty[0]} is empty; if it is a drive, mount it")
        own_folders = tuple(filter(None, (state.state_dir, settings.quarantine_dir)))
        check = BackupCheck(state.catalog, library, backup, own_folders)
        for each in check.lacking(console.Stages()):
            lacking += 1
            note = " (it cannot be read in the library)" if each.is_unread else ""
            note += " (the backup has other bytes)" if each.why == "differs" else ""
            line, row = f"{each.why:8} {each.file}{note}", {"file": each.file, "why": each.why}
            console.emit(row) if args.json else console.say(line)
    report, files = console.reporter(args), text.count(check.files, "file")
    if any(system.stat(each).st_dev == system.stat(backup).st_dev for each in library):
        report(f"{backup} is on the same disk as the library, so one failure would take both.")
    unchecked = "is a link, a placeholder or a name that this system cannot open"
    report(*(f"{each} {unchecked}, and was not checked." for each in check.links))
    found = f"lacks {lacking:,} of the" if lacking else "has all"
    report(f"{backup} {found} {files} of {' and '.join(library)}.")
    return 1 if lacking else 0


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
