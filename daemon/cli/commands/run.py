"""`dedupd run`: start the daemon, or with --once deal with every change and exit."""

from argparse import Namespace
from functools import partial

from dedupd.daemon.cli import console
from dedupd.daemon.service import Daemon, Run
from dedupd.daemon.settings import Settings, load


def main(args: Namespace, settings: Settings) -> int:
    reload = partial(load, args.config, state_dir=args.state_dir)
    output = console.emit if args.json else console.say_event, console.say, console.Progress
    Daemon(Run(args.dirs, args.once, args.dry_run, args.json, reload, *output), settings).run()
    console.clear_progress()
    return 0
