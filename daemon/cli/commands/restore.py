"""`dedupd restore`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.cli.commands.quarantine import named
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    if bool(args.names) == args.all:
        raise DedupdError("name the files, folders or ids to restore, or give --all")
    failed = False
    with StateFolder(settings) as state:
        state.log.listener = console.emit if args.json else console.say_event
        records = named(state, args.names)
        # Of several that were taken from one path, the latest gets the name back.
        for held in reversed(records):
            try:
                state.mover.restore(held, "user")
            except (DedupdError, OSError) as error:
                failed = True
                console.warn(f"cannot restore {held.lead.path}: {text.cause(error)}")
        if not records and not args.json:
            console.say("the quarantine is empty")
    return 2 if failed else 0
