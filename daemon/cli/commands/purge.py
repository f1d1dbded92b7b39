"""`dedupd purge`."""

import time
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.cli.commands.quarantine import named
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    if args.older_than is None and not args.names:
        raise DedupdError("say what to purge, as in --older-than 30d")
    with StateFolder(settings) as state, pool_for(settings) as pool:
        before = time.time() - (args.older_than or 0)
        records = [held for held in named(state, args.names) if held.time <= before]
        total = f"{text.count(len(records), 'picture')}, {text.size(sum(h.size for h in records))}"
        if not args.yes:
            for held in records:
                if args.json:
                    console.emit(held.as_json())
                else:
                    console.say(
                        f"would purge {held.lead.path}" + " (no exact copy stays)" * held.chosen
                    )
        if not records or not console.confirmed(args, f"Delete {total}, for good?"):
            if not records and not args.json:
                console.say("nothing to purge")
            return 0
        state.log.listener = console.emit if args.json else console.say_event
        freed, failed = 0, False
        results = pool.map(state.held_files.purge(held, "user") for held in records)
        for held, objection in zip(records, results, strict=True):
            if isinstance(objection, Exception):
                failed = True
                console.warn(f"{held.lead.path} was not purged: {text.cause(objection)}")
            elif objection:
                console.warn(f"{held.lead.path} was not purged: {objection}")
            else:
                freed += held.size
        if not args.json:
            console.say(f"{text.size(freed)} freed")
    return 2 if failed else 0
