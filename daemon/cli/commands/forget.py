"""`dedupd forget`."""

import os
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.state.forgetting import forget
from dedupd.daemon.state.status import activity_of
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import as_indexed, is_within, resolved
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state, pool_for(settings) as pool:
        folders = dict.fromkeys(_as_remembered(name, state) for name in args.dirs)
        for folder in folders:  # so that a misspelt name changes nothing
            _require_forgettable(state, folder)
        state.log.listener = console.emit if args.json else console.say_event
        forgotten = {folder: forget(state, folder) for folder in folders}
        state.held_files.recheck_all(pool.run)
    for folder, (new_place, left) in forgotten.items() if not args.json else ():
        console.say(f"Forgot {folder}. Its files are untouched.")
        if new_place:
            console.say(f"{new_place} takes its place, with its quarantine and its kept files.")
        for quarantine, files in left.items():
            console.say(_what_is_left(folder, quarantine, text.count(files, "file")))
    return 0


def _what_is_left(folder: str, quarantine: str, files: str) -> str:
    if not os.path.isdir(quarantine):
        return f"Its quarantine had {files}. `dedupd run` finds them if the folder turns up again."
    if is_within(quarantine, folder):
        remedy = "To restore or purge anything there, run `dedupd groups` on that folder first."
        return f"Its quarantine still has {files}. {remedy}"
    return (
        f"Its quarantine, {quarantine}, still has {files} under their old paths. "
        "If the folder is gone for good, they may be the only copies, so copy them out by hand."
    )


def _as_remembered(name: str, state: StateFolder) -> str:
    """A folder that has moved may have left a link to its new place."""
    typed = os.path.abspath(os.path.expanduser(name))
    known = {root.path for root in state.roots.remembered()}
    return next((path for path in (typed, as_indexed(name)) if path in known), resolved(name))


def _require_forgettable(state: StateFolder, folder: str) -> None:
    activity = activity_of(state.state_dir)
    if activity and any(is_within(folder, r) or is_within(r, folder) for r in activity.roots):
        raise DedupdError(f"the daemon is watching {folder}; stop it first")
    if not any(folder in (root.path, *root.mounts) for root in state.roots.remembered()):
        raise DedupdError(f"{folder} is not an indexed folder; `dedupd status` lists them")
