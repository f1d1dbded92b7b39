"""`dedupd import`."""

import os
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from dedupd.daemon.cli import console, plans
from dedupd.daemon.cli.commands.missing import sources_of, whereabouts
from dedupd.daemon.consolidate.importing import Destination, plan_import, require_room
from dedupd.daemon.consolidate.missing import Inventory, Lack, Missing
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.gate.plan import Plan
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.durable import NO_ROOM
from dedupd.daemon.system.paths import is_within_any
from dedupd.index.errors import DedupdError
from dedupd.index.records import Trait

_DATE_CODES = set("YymdBbFjUWVGaAe")


def main(args: Namespace, settings: Settings) -> int:
    say, progress = console.warn if args.json else console.say, console.Stages()
    with StateFolder(settings) as state, pool_for(settings) as pool:
        to = _destination(state, sources_of(state, args.dirs), args)
        inventory = Inventory(state.keepers, to.sources, to.folder)
        state.additions.recover()
        wanted, left = [], Counter[Lack]()
        for missing in inventory.missing(pool.map, progress):
            if missing.file:
                wanted.append(missing)
            elif missing.why in (Lack.OTHER, Lack.UNREADABLE):
                left[missing.why] += 1
                if missing.why is Lack.UNREADABLE:
                    console.warn(f"{missing.path} is not copied: {missing.reason}")
        files = [missing.file for missing in wanted if missing.file]
        plan = plan_import(files, to, state.keepers, pool.map, progress)
        require_room(plan, to.folder)
        plans.show(plan, [root.path for root in state.roots.active], args)
        if notes := list(_notes(plan, wanted, inventory.found_in)):
            say(*notes)
        result = plans.Result()
        if not plan.steps:
            say("there is nothing to copy")
        elif console.confirmed(args, f"Copy {plans.amount(list(plan.files()))} into {to.folder}?"):
            outcomes = _while_it_can(state.gate.carry_out(plan, pool.map), to)
            result = plans.follow(plan, outcomes, state.log, args, "copying", "was not copied")
            result.failed |= len(result.done) < len(plan.steps)
            say(f"copied {plans.amount(result.files('add'))}, and read each back")
    if left:
        say(f"{text.count(left.total(), 'other file')} not taken; `dedupd missing` lists them all")
    return result.status


def _notes(plan: Plan, wanted: list[Missing], found_in: Counter[str]) -> Iterator[str]:
    sources = {file.source for file in plan.files()}
    taken = [missing for missing in wanted if missing.path in sources]
    for each in taken:
        if each.file and each.file.fingerprint.traits & (Trait.DAMAGED | Trait.UNREADABLE):
            yield f"{each.path} is damaged, and is copied as it is"
    if found_in:
        yield f"not copied, since the library has them: {whereabouts(found_in)}"
    if again := sum(missing.why in (Lack.BETTER, Lack.ADDS) for missing in taken):
        pictures = text.count(again, "picture")
        yield f"copied though the library has a poorer file or lacks their tags: {pictures}"
        yield "    `dedupd clean --merge` then makes one of each pair"


def _destination(state: StateFolder, sources: tuple[str, ...], args: Namespace) -> Destination:
    folder = os.path.realpath(os.path.expanduser(args.to))
    root = state.roots.of(folder)
    if not args.to or not root or not root.watched or not state.roots.is_online(folder):
        raise DedupdError(f"{folder} is in no root that is online; `dedupd status` lists them")
    if state.exclusions.hides(root.path, folder, is_folder=True):
        raise DedupdError(f"{folder} is hidden or excluded, so its pictures would not be indexed")
    if is_within_any(folder, sources):
        raise DedupdError(f"{folder} lies in a folder that is to be imported; choose another")
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise DedupdError(f"{folder} is not a folder")
    layout = (args.layout or "").rstrip("/")
    codes, steps = set(re.findall("%-?(.?)", layout)), set(layout.split("/"))
    if args.layout is not None and (not codes or codes - _DATE_CODES or steps & {"", ".", ".."}):
        raise DedupdError(f"{args.layout!r} is no layout of folders by date, such as %Y/%Y-%m-%d")
    return Destination(folder, sources, layout)


def _while_it_can(outcomes: Iterator[Outcome], to: Destination) -> Iterator[Outcome]:
    """A full disk or a pulled card would fail every file that is left, so it says so once."""
    remedy = "what was copied is whole, and the same command goes on from there"
    for step, outcome in outcomes:
        if isinstance(outcome, OSError):
            if outcome.errno in NO_ROOM:
                raise DedupdError(f"the disk of {to.folder} is full; {remedy}")
            if gone := [top for top in to.sources if not _has_files(top)]:
                raise DedupdError(f"{gone[0]} has gone; {remedy}")
        yield step, outcome


def _has_files(folder: str) -> bool:
    try:
        return bool(os.listdir(folder))
    except OSError:
        return False
