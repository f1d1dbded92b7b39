"""`dedupd forget`."""

import os
from argparse import Namespace
from dataclasses import replace

from dedupd.daemon.cli import console
from dedupd.daemon.quarantine.adoption import adopt_where_online
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.state.recalled import marks_for_the_log
from dedupd.daemon.state.status import activity_of
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import as_indexed, is_within, rebased, resolved
from dedupd.index.errors import DedupdError
from dedupd.index.records import CHOICES


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state, pool_for(settings) as pool:
        folders = dict.fromkeys(_as_remembered(name, state) for name in args.dirs)
        for folder in folders:  # so that a misspelt name changes nothing
            _require_forgettable(state, folder)
        state.log.listener = console.emit if args.json else console.say_event
        left = {folder: _forget(state, folder) for folder in folders}
        if any(left.values()):  # it may have been copied to another folder, quarantine and all
            ours = filter(state.roots.is_ours, (root.path for root in state.roots.active))
            adopt_where_online(
                state.mover, state.held_table, state.roots, ours, settings.quarantine_dir
            )
        new_places = state.roots.new_places()
        state.held_files.recheck_all(pool.run)
    for folder, files in left.items() if not args.json else ():
        console.say(f"Forgot {folder}. Its files are untouched.")
        if new := new_places.get(folder):
            console.say(f"{new} takes its place, with its quarantine and its kept files.")
        elif files:
            console.say(
                f"Its quarantine still has {text.count(files, 'file')}. "
                "To restore or purge anything there, run `dedupd groups` on that folder first."
            )
    return 0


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
        for root in own:
            _hand_on_marks(state, root.path)
        # Its entries stay where another root covers them too.
        state.index_writer.remove_tree(
            folder, lambda each: not hosts and bool(state.roots.of(each))
        )
    return left


def _hand_on_marks(state: StateFolder, old: str) -> None:
    """To the same files in the folder's new place, or else to those that a later scan finds."""
    catalog, new = state.catalog, state.roots.new_places().get(old)
    leaving = (each for each in state.folders.entries_under(old) if not state.roots.of(each.path))
    for entry in [each for each in leaving if each.marks & CHOICES]:
        known = catalog.picture(entry.picture)
        if new and (twin := catalog.entry(rebased(entry.path, old, new))):
            catalog.put(twin := replace(twin, marks=twin.marks | entry.marks & CHOICES))
            state.log.append(marks_for_the_log(twin, known.digest) if known else [])
        elif known:
            state.recalled.await_content(known.digest, entry.marks & CHOICES)
