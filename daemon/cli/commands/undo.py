"""`dedupd undo`."""

import time
from argparse import Namespace
from collections import Counter

from dedupd.daemon.cli import console, plans
from dedupd.daemon.planners import undoing
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text


def main(args: Namespace, settings: Settings) -> int:
    say = console.reporter(args)
    with StateFolder(settings) as state, pool_for(settings) as pool:
        if not (undo := undoing.last_undo(state.gate)):
            say("There is nothing to undo. `dedupd restore` puts back files that `run` moved.")
            return 0
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(undo.batch.time))
        if args.skip:
            if console.confirmed(
                args, f"Leave the {undo.batch.command} of {when} as it is for good?"
            ):
                undo.batch.drop()
                say(f"The {undo.batch.command} of {when} can no longer be undone.")
            return 0
        say(f"The last change was the {undo.batch.command} of {when}.")
        if undo.purged:
            gone = text.count(undo.purged, "picture")
            say(f"The quarantine no longer has {gone} that it moved, so not all can come back.")
        for path, objection in undo.staying.items():
            console.warn(f"{path} stays: {objection}")
        if undo.awaits_its_source:
            say(
                "Plug in the drive that it came from, or skip the import with `dedupd undo --skip`."
            )
        plans.show(undo.plan, [root.path for root in state.roots.active], args)
        question = f"Undo it? That puts back or removes {plans.amount(list(undo.plan.files()))}."
        if not (undo.plan.steps or undo.staying):
            say("Nothing of it is left to reverse.")
            question = "Mark it as undone, so that the next `dedupd undo` goes further back?"
        if not console.confirmed(args, question):
            return 0
        outcomes = undoing.carry_out(state.gate, undo, pool.map)
        result = plans.follow(undo.plan, outcomes, state.log, args, "undoing", "is left as it is")
        state.held_files.recheck_all(pool.run)
    if not args.json:
        done = Counter(file.action for file in result.files())
        restored, removed = done["restore"], done["remove"]
        and_removed = f", and removed {removed:,} that had been added" if removed else ""
        say(f"Put back {text.count(restored, 'file')}{and_removed}.")
    return result.status
