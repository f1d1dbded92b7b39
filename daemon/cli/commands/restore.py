"""`dedupd restore`."""

import os
from argparse import Namespace
from collections import Counter

from dedupd.daemon.cli import console, plans
from dedupd.daemon.engine.plan import Plan, restores
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system.native import native
from dedupd.index.errors import DedupdError

_SEVERAL, _MOST_OFFERS = 3, 3


def main(args: Namespace, settings: Settings) -> int:
    if bool(args.names) == args.all:
        raise DedupdError("name the files, folders or ids to restore, or give --all")
    with StateFolder(settings) as state, pool_for(settings) as pool:
        # Of several that were taken from one path, the latest gets the name back.
        named = reversed(plans.held_named(state, args.names))
        plan = Plan(tuple(restores(named, state.held_table)))
        outcomes = state.gate.carry_out(plan, pool.map)
        result = plans.follow(plan, outcomes, state.log, args, "restoring", "was not restored")
        if not (plan.steps or args.json or len(state.held_table)):
            console.say("The quarantine is empty.")
        elif result.done and not args.json:
            console.say("dedupd will not move a restored file again. `dedupd keep --undo` lets it.")
        pictures = (file.path for file in result.files("restore") if not file.companion_of)
        for folder, number in Counter(map(os.path.dirname, pictures)).most_common(_MOST_OFFERS):
            is_root = any(root.path == folder for root in state.roots.active)
            if number >= _SEVERAL and not (args.json or is_root or state.places.of(folder).kept):
                _offer_to_keep(state, folder, args)
    return 0 if len(result.done) == len(plan.steps) else 2


def _offer_to_keep(state: StateFolder, folder: str, args: Namespace) -> None:
    if args.yes or not console.can_ask():
        command = f"dedupd keep {native.command_line([folder])}"
        console.say(f"If you put copies in {folder} on purpose, run `{command}` to keep them.")
    elif console.asked(f"From now on, keep every copy that is put in {folder}?"):
        state.kept.set([folder], True)
