"""`dedupd keep`."""

import os
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system.paths import as_indexed
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    if "" in args.files or (args.undo and not args.files):
        raise DedupdError("name the files or folders")
    paths = [as_indexed(name) for name in args.files]
    paths = [os.path.realpath(path) if os.path.isdir(path) else path for path in paths]
    with StateFolder(settings) as state:
        state.kept.set(paths, not args.undo)
        for path in paths or state.kept.listed():
            name = f"what is in {path}" if os.path.isdir(path) else path
            if args.json:
                console.emit({"path": path, "kept": not args.undo})
            else:
                console.say(f"{name} {_fate(state, path) if args.undo else 'will stay'}")
    return 0


def _fate(state: StateFolder, path: str) -> str:
    around = state.kept.kept_folder_around(path)
    return f"is still inside the kept folder {around}" if around else "may move again"
