"""`dedupd purge`."""

import time
from argparse import Namespace

from dedupd.daemon.cli import console, plans
from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.plan import Purge
from dedupd.daemon.planners.purging import plan_purge
from dedupd.daemon.quarantine.emptied import litter_left_in
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    if args.older_than is None and not args.names:
        raise DedupdError(
            "say what to purge: name files or folders, or give an age such as --older-than 30d. "
            "--older-than 0d purges everything"
        )
    with StateFolder(settings) as state, pool_for(settings) as pool:
        named, age = plans.held_named(state, args.names), args.older_than
        old = (held for held in named if not age or held.since() <= time.time() - age)
        purging = plan_purge(HeldKeepers(state.context, state.held_table), old)
        plan, steps = purging.plan, purging.steps
        for held, trouble in purging.staying:
            console.warn(f"{held.lead.path} was not purged. {trouble.what} {trouble.remedy}")
        if not args.json:
            plans.show(plan, [root.path for root in state.roots.active], args)
        for step in steps if args.json and not args.yes else ():
            alone = [file.path for file in step.files() if file.only_copy]
            console.emit(step.held.as_json() | {"only_copies": alone})
        if not steps and not args.json:
            is_too_new = named and not purging.staying
            why = " Nothing has been in the quarantine for that long." if is_too_new else ""
            console.say(f"There is nothing to purge.{why}")
        elif not args.json:
            console.say("Each file is compared with its keeper again, and stays if that fails.")
        question = f"Delete {plans.amount(list(plan.files()))}, for good? This cannot be undone."
        if not steps or not console.confirmed(args, question):
            return 0
        outcomes = state.gate.carry_out(plan, pool.map)
        result = plans.follow(plan, outcomes, state.log, args, "purging", "was not purged")
        state.held_files.recheck_all(pool.run)
    purged_from = {step.held.quarantine for step in result.done if isinstance(step, Purge)}
    for folder in filter(None, map(litter_left_in, sorted(purged_from))):
        console.warn(
            f"{folder} has previews or comments from folders that an earlier release removed. "
            "They may be the only copies, so look at them before you delete that folder by hand."
        )
    if not args.json:
        console.say(f"Deleted {plans.amount(result.files('purge'))}.")
    return result.status
