"""`dedupd undo`."""

import time
from argparse import Namespace

from dedupd.daemon.cli import console, plans
from dedupd.daemon.planners import undoing
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text


def main(args: Namespace, settings: Settings) -> int:
    say = console.warn if args.json else console.say
    with StateFolder(settings) as state, pool_for(settings) as pool:
        if not (undo := undoing.last_undo(state.gate)):
            say("there is nothing to undo; `dedupd restore` puts back what the daemon held")
            return 0
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(undo.batch.time))
        if args.skip:
            if console.confirmed(
                args, f"Leave the {undo.batch.command} of {when} as it is for good?"
            ):
                undo.batch.drop()
            return 0
        files = list(undo.plan.files())
        say(f"the last batch: {undo.batch.command}, {when}, with {plans.amount(files)} to undo")
        if undo.purged:
            say(f"{text.count(undo.purged, 'picture')} of it no longer in quarantine cannot return")
        for path, objection in undo.staying.items():
            console.warn(f"{path} stays: {objection}")
        if undo.awaits_its_source:
            say("plug its source in, or pass over this import with `dedupd undo --skip`")
        plans.show(undo.plan, [root.path for root in state.roots.active], args)
        if not console.confirmed(args, "Undo it?"):
            return 0
        outcomes = undoing.carry_out(state.gate, undo, pool.map)
        result = plans.follow(undo.plan, outcomes, state.log, args, "undoing", "is left as it is")
        state.held_files.recheck_all(pool.run)
    if not args.json:
        restored, removed = (len(result.files(action)) for action in ("restore", "remove"))
        say(
            f"{text.count(restored, 'file')} put back"
            + (f", {removed:,} removed" if removed else "")
        )
    return result.status
