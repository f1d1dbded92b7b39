"""`dedupd clean`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.decide.groups import find_groups
from dedupd.daemon.decide.keeper_search import Decision, Options
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Task


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state, pool_for(settings) as pool:
        state.require_protected_folders(settings)
        groups = find_groups(state.keepers, pool, False, console.Progress("comparing"))
        plan = [decision for group in groups for decision in group.movable]
        show = console.emit if args.json else console.say_event
        if not args.yes:
            for decision in plan:
                show(decision.as_event("would move"))
        size = text.size(sum(decision.file.stamp.size for decision in plan))
        question = f"Quarantine {text.count(len(plan), 'file')}, {size}?"
        if not plan or not console.confirmed(args, question):
            if not plan and not args.json:
                console.say("there are no duplicates to move")
            return 0
        state.log.listener = show
        moved, failed = 0, False
        results = pool.map(_move(state, decision) for decision in plan)
        for decision, error in zip(plan, results, strict=True):
            if isinstance(error, DedupdError | OSError):
                failed |= not isinstance(error, ChangedError)
                console.warn(f"{decision.file.path} stays: {text.cause(error)}")
            moved += not error
        # What was held for a file that has just moved needs a keeper that stays.
        state.held_files.recheck_all(pool.run)
        if not args.json:
            console.say(
                f"{text.count(moved, 'file')} quarantined; `dedupd restore` undoes any of it"
            )
    return 2 if failed else 0


def _move(state: StateFolder, decision: Decision) -> Task[None]:
    confirmed = yield from state.keepers.using(Options(by_itself=False)).confirm(decision)
    state.gate.quarantine(confirmed, "user")
