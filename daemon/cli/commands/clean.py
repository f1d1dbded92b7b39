"""`dedupd clean`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.decide import gate, held_files
from dedupd.daemon.decide.groups import find_groups
from dedupd.daemon.decide.keeper_search import Judge, Ruling, Terms
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import Workspace, pool_for
from dedupd.daemon.system import text
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Case


def main(args: Namespace, settings: Settings) -> int:
    with Workspace(settings) as workspace, pool_for(settings) as pool:
        workspace.require_protected_folders(settings)
        groups = find_groups(workspace, pool, False, console.Progress("comparing"))
        plan = [ruling for group in groups for ruling in group.movable]
        show = console.emit if args.json else console.say_event
        if not args.yes:
            for ruling in plan:
                show(ruling.as_event("would move"))
        size = text.size(sum(ruling.file.stamp.size for ruling in plan))
        question = f"Quarantine {text.count(len(plan), 'file')}, {size}?"
        if not plan or not console.confirmed(args, question):
            if not plan and not args.json:
                console.say("there are no duplicates to move")
            return 0
        workspace.log.listener = show
        moved, failed = 0, False
        results = pool.map(_move(workspace, ruling) for ruling in plan)
        for ruling, error in zip(plan, results, strict=True):
            if isinstance(error, DedupdError | OSError):
                failed |= not isinstance(error, ChangedError)
                console.warn(f"{ruling.file.path} stays: {text.cause(error)}")
            moved += not error
        # What was held for a file that has just moved needs a keeper that stays.
        held_files.settle_doubts(workspace, pool.run)
        if not args.json:
            console.say(
                f"{text.count(moved, 'file')} quarantined; `dedupd restore` undoes any of it"
            )
    return 2 if failed else 0


def _move(workspace: Workspace, ruling: Ruling) -> Case[None]:
    confirmed = yield from Judge(workspace, Terms(by_itself=False)).confirm(ruling)
    gate.quarantine(workspace, confirmed, "user")
