"""`dedupd keep`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system.paths import as_indexed


def main(args: Namespace, settings: Settings) -> int:
    paths = [as_indexed(name) for name in args.files]
    with StateFolder(settings) as state:
        state.gate.set_kept(paths, not args.undo)
    for path in paths:
        if args.json:
            console.emit({"path": path, "kept": not args.undo})
        else:
            console.say(f"{path} {'may move again' if args.undo else 'will stay'}")
    return 0
