"""`dedupd forget`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.quarantine.adoption import adopt_where_online
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.state.status import activity_of
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within, resolved
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    folders = dict.fromkeys(resolved(name) for name in args.dirs)
    with StateFolder(settings) as state, pool_for(settings) as pool:
        for folder in folders:  # so that a misspelt name changes nothing
            _require_forgettable(state, folder)
        state.log.listener = console.emit if args.json else console.say_event
        left = {folder: _forget(state, folder) for folder in folders}
        if any(left.values()):  # it may have been copied to another folder, quarantine and all
            ours = filter(state.roots.is_ours, (root.path for root in state.roots.active))
            adopt_where_online(state.mover, state.held_table, state.roots, ours)
        state.held_files.recheck_all(pool.run)
    for folder, files in left.items() if not args.json else ():
        console.say(f"Forgot {folder}. Its files are untouched.")
        if files:
            console.say(
                f"Its quarantine still has {text.count(files, 'file')}. "
                "To restore or purge anything there, run `dedupd groups` on that folder first."
            )
    return 0


def _require_forgettable(state: StateFolder, folder: str) -> None:
    activity = activity_of(state.state_dir)
    if activity and any(is_within(folder, r) or is_within(r, folder) for r in activity.roots):
        raise DedupdError(f"the daemon is watching {folder}; stop it first")
    if not any(folder in (root.path, *root.mounts) for root in state.roots.remembered()):
        raise DedupdError(f"{folder} is not an indexed folder; `dedupd status` lists them")


def _forget(state: StateFolder, folder: str) -> int:
    """How many files are left in its quarantine."""
    roots, left = state.roots.remembered(), 0
    own = [root for root in roots if root.path == folder]
    hosts = [root for root in roots if folder in root.mounts]
    with state.mover.exclusive():
        for root in own:
            state.roots.drop(root)
        for root in hosts:
            root.mounts.remove(folder)
            root.unscanned.append(folder)
            state.roots.save(root)
        state.roots.refresh()
        for held in state.held_table:
            if is_within(held.root, folder) and not state.roots.of(held.lead.path):
                state.held_table.remove(held.id)
                left += len(held.parts)
        # Its entries stay where another root covers them too.
        state.index_writer.remove_tree(
            folder, lambda each: not hosts and bool(state.roots.of(each))
        )
    return left
