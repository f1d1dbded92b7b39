"""Forget an indexed folder. If it has moved, hand on to its new place all that is known of it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dedupd.daemon.engine import merged_facts
from dedupd.daemon.exports.folder_files import names_in
from dedupd.daemon.quarantine.adoption import adopt, adopt_where_online
from dedupd.daemon.quarantine.record import RecordError, quarantine_of
from dedupd.daemon.roots.root import Root, has_moved_to, is_at, markers_in, read_marker, was_deleted
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.recalled import marks_for_the_log
from dedupd.daemon.system.paths import is_within, joined, moved, rebased, upwards
from dedupd.index.records import CHOICES


class Forgotten(NamedTuple):
    """What became of a folder's quarantine."""

    new_place: str
    left: dict[str, int]  # by quarantine, how many of its files are no longer looked after


def forget(state: StateFolder, folder: str) -> Forgotten:
    roots = state.roots.remembered()
    own = next((root for root in roots if root.path == folder), None)
    hosts = [root for root in roots if folder in root.mounts]
    new = _new_place_of(state, own) if own else ""
    with state.mover.exclusive():
        if own:
            state.roots.drop(own)
        for root in hosts:
            root.mounts.remove(folder)
            root.unscanned.append(folder)
            state.roots.save(root)
        state.roots.refresh()
        gone = [h for h in state.held_table if is_within(h.root, folder)]
        gone = [held for held in gone if not state.roots.is_ours(held.lead.path)]
        for held in gone:
            state.held_table.set_aside(held.id)
        if own:
            _drop_from_the_journal(state, folder)
            hand_on_marks(state, folder, new)
        if own and new:
            _hand_on(state, own, new)
        # Its entries stay where another root covers them too.
        state.index_writer.remove_tree(folder, lambda f: not hosts and state.roots.is_ours(f))
    ours = filter(state.roots.is_ours, (root.path for root in state.roots.active))
    adopt_where_online(
        state.mover, state.held_table, state.roots, ours, state.settings.quarantine_dir
    )
    left = dict[str, int]()
    for held in (each for each in gone if each.id not in state.held_table):
        left[held.quarantine] = left.get(held.quarantine, 0) + len(held.parts)
    return Forgotten("" if new == folder else new, left)


def _new_place_of(state: StateFolder, old: Root) -> str:
    """A backup has the marker too. So it must be the same folder, or the one that joined last."""
    others = [root for root in state.roots.remembered() if root.path != old.path and old.marker]
    if same := [each for each in others if each.marker == old.marker and has_moved_to(old, each)]:
        return same[0].path
    if moved := [f for root in others for f in markers_in(root.path) if is_at(old, f)]:
        return moved[0]
    library = [root for root in others if old.watched and root.watched]
    later = [root for root in library if (root.joined, root.order) > (old.joined, old.order)]
    later.sort(key=lambda root: (-root.joined, root.order))
    # One that has vanished may have been moved into any other.
    hosts = later + [root for root in library if root not in later and was_deleted(old)]
    for root in hosts:
        folders = [root.path] * (root in later) + _folders_below(state, root)
        marked = (each for each in folders if read_marker(each) == old.marker)
        if found := next((each for each in marked if _has_its_quarantine(state, old, each)), ""):
            return found
    return ""


def _folders_below(state: StateFolder, root: Root) -> list[str]:
    """With those that no scan has come to yet."""
    known = list(state.folders.tree(root.path))[1:]
    return known + [joined(root.path, name) for name in names_in(root.path)]


def _has_its_quarantine(state: StateFolder, old: Root, new: str) -> bool:
    """A backup that was made before the last moves has not."""
    held = (each for each in state.held_table if each.root == old.path and each.is_in_its_root)
    return all(os.path.lexists(rebased(each.record_path, old.path, new)) for each in held)


def _drop_from_the_journal(state: StateFolder, folder: str) -> None:
    """Their records are in its quarantine, and are judged by what is on the disk when adopted."""
    journal = state.mover.journal
    for id in journal.ids():
        with suppress(RecordError):
            intents = journal.read_all(id)
            paths = [each.held.lead.path for each in intents]
            if all(is_within(path, folder) and not state.roots.is_ours(path) for path in paths):
                journal.write(id, [])


def share_marks_with(state: StateFolder, folders: Iterable[str]) -> None:
    """Call it before they are scanned. One with a known folder's marker may be its new place."""
    known = [root for root in state.roots.remembered() if root.marker]
    paths = {root.path for root in state.roots.remembered()}
    vanished = [root for root in known if read_marker(root.path) != root.marker]
    for named in folders if known else ():
        if (is_new := named not in paths) or vanished:
            around = markers_in(named) | {each: read_marker(each) for each in upwards(named)}
            for old in known if is_new else vanished:
                for new in (f for f, marker in around.items() if marker == old.marker):
                    _copy_marks(state, old.path, new)


def _copy_marks(state: StateFolder, old: str, new: str) -> None:
    entries = state.folders.entries_under(old) if old != new else ()
    if marked := [each for each in entries if each.marks & CHOICES]:
        with state.store.writing():
            for entry in marked:
                path, marks = rebased(entry.path, old, new), entry.marks & CHOICES
                if same := state.catalog.entry(path):
                    state.catalog.put(replace(same, marks=same.marks | marks))
                else:
                    state.recalled.await_path(path, marks)


def hand_on_marks(state: StateFolder, old: str, new: str = "") -> None:
    """To the same files in the folder's new place, or else to those that a later scan finds."""
    catalog = state.catalog
    leaving = (
        each for each in state.folders.entries_under(old) if not state.roots.is_ours(each.path)
    )
    for entry in [each for each in leaving if each.marks & CHOICES]:
        known = catalog.picture(entry.picture)
        same = catalog.entry(rebased(entry.path, old, new)) if new else None
        alike = (
            each for each in catalog.files_of(entry.picture) if new and is_within(each.path, new)
        )
        for twin in (twins := [same] if same else list(alike)):
            catalog.put(twin := replace(twin, marks=twin.marks | entry.marks & CHOICES))
            state.log.append(marks_for_the_log(twin, known.digest) if known else [])
        if known and not same:
            state.recalled.await_path(rebased(entry.path, old, new or old), entry.marks & CHOICES)
        if known and not twins:
            state.recalled.await_content(known.digest, entry.marks & CHOICES)


def _hand_on(state: StateFolder, old: Root, new: str) -> None:
    """Its rank, its quarantine, what `undo` must know, and what its sidecars must have."""
    now = partial(moved, old=old.path, new=new)
    if root := state.roots.of(new):
        root.earlier |= {then: now(its) for then, its in old.earlier.items()} | {old.path: new}
        root.order = min(root.order, old.order) if old.watched else root.order
        state.roots.save(root, with_rank=True)
        state.roots.refresh()
    places = {None, state.settings.quarantine_dir}
    for folder in (quarantine_of(old.path if place else new, place) for place in places):
        if os.path.isdir(folder):
            adopt(state.mover, state.held_table, state.roots, new, folder)
    state.gate.batches.follow(now)
    state.log.append(merged_facts.follow(state.store, now), sync=True)
