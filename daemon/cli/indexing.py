"""Index the folders that a command names, and bring the index up to date. No file moves."""

import os
from collections.abc import Sequence

from dedupd.daemon.cli import console
from dedupd.daemon.pipeline.loop import Loop
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.forgetting import hand_on_marks, share_marks_with
from dedupd.daemon.state.status import Activity, activity_of
from dedupd.daemon.system.paths import is_within, is_within_any, outermost, resolved
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError


def folders_named(names: Sequence[str] | None) -> tuple[str, ...]:
    """The real paths of the folders that were typed on the command line."""
    for name in names or ():
        if not name or not os.path.isdir(resolved(name)):
            raise DedupdError(f"{name!r} is not a folder; check the name")
    return tuple(map(resolved, names or ()))


def state_for(settings: Settings, *named: Sequence[str]) -> StateFolder:
    """It is made if there is a folder to index."""
    return StateFolder(settings, create=any((*named, settings.watch)))


def take_in(
    state: StateFolder, looked_at: Sequence[str], prefer: Sequence[str] = (), vouches: bool = False
) -> None:
    """A preferred folder joins the library. Any other may be an old drive, and is only indexed.

    A folder above the library stands for the library, so that `clean ~` stays within that. But a
    command that `vouches` for its folders reads all of them.
    """
    roots, settings = state.roots, state.settings
    for folder in (*looked_at, *prefer):
        if is_within_any(folder, filter(None, (state.state_dir, settings.quarantine_dir))):
            raise DedupdError(f"{folder} is one of dedupd's own folders; name another")
        if (root := roots.of(folder)) and state.exclusions.hides(root.path, folder, True):
            raise DedupdError(
                f"{folder} is hidden or excluded in {root.path}, so it is not indexed"
            )
    share_marks_with(state, (*settings.watch, *prefer, *looked_at))
    inner = [each for each in prefer if is_within_any(each, {*looked_at} - {each})]
    for folder in (*filter(os.path.isdir, settings.watch), *prefer):
        if not (folder in inner or roots.in_library(folder) or library_below(state, folder)):
            _drop_if_replaced(state, folder)
            roots.activate([folder])
            roots.refresh()
            console.warn(f"{folder} is now part of your library")
    named = [each for each in (*looked_at, *prefer) if not roots.in_library(each)]
    for folder in () if vouches else tuple(named):
        if below := library_below(state, folder):
            named.remove(folder)
            console.warn(
                f"of {folder}, only your library counts: {', '.join(below)}. "
                "To include other folders in it, name them"
            )
    for folder in outermost(named):
        _drop_if_replaced(state, folder)
        roots.include(folder)


def take_in_library(state: StateFolder, prefer: Sequence[str]) -> None:
    """For `missing` and `import`. Without `--prefer`, the settings say what it is."""
    named = *state.settings.prefer, state.settings.importing.to or ""
    by_setting = [] if prefer else [*filter(os.path.isdir, named)]
    take_in(state, [each for each in by_setting if not state.roots.in_library(each)], prefer, True)


def library_below(state: StateFolder, folder: str) -> list[str]:
    return [r.path for r in state.roots.active if r.watched and is_within(r.path, folder)]


def _drop_if_replaced(state: StateFolder, folder: str) -> None:
    """Another card may have been mounted where an earlier command saw one."""
    if (root := state.roots.of(folder)) and (why := state.roots.why_offline(root)):
        held = [each.id for each in state.held_table if is_within(each.root, root.path)]
        if held and (root.watched or root.marker):
            raise DedupdError(f"{root.path} has a quarantine, but {why}")
        for id in held:  # another computer's, which were only read
            state.held_table.remove(id)
        state.roots.drop(root)
        hand_on_marks(state, root.path)
        state.index_writer.remove_tree(root.path, lambda each: bool(state.roots.of(each)))


def catch_up(state: StateFolder, pool: Pool, paths: Sequence[str] = ()) -> None:
    """Read what has changed in the roots in or around `paths`, unless a daemon is watching them."""
    progress, roots = console.Progress("indexing"), state.roots
    watched = activity.roots if (activity := activity_of(state.state_dir)) else {}

    def show(activity: Activity) -> bool:
        progress(activity.read, activity.read + activity.to_read)
        return True

    taking_part = roots.taking_part()
    roots.active = [
        root
        for root in roots.active
        if root.path in taking_part
        and root.path not in watched
        and (not paths or any(is_within(p, root.path) or is_within(root.path, p) for p in paths))
    ]
    try:
        for root in roots.active:
            roots.follow_exclusions(root)
        if roots.active:
            Loop(state, pool, once=True, dry_run=True, decides=False).run(show)
    finally:
        roots.refresh()
