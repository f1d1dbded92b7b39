"""`dedupd keep`."""

from argparse import Namespace

from dedupd.daemon import actions, console
from dedupd.daemon.paths import as_indexed
from dedupd.daemon.settings import Settings
from dedupd.daemon.workspace import Workspace


def main(args: Namespace, settings: Settings) -> int:
    paths = [as_indexed(name) for name in args.files]
    with Workspace(settings) as workspace:
        actions.set_kept(workspace, paths, not args.undo)
    for path in paths:
        if args.json:
            console.emit({"path": path, "kept": not args.undo})
        else:
            console.say(f"{path} {'may move again' if args.undo else 'will stay'}")
    return 0
