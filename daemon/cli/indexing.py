"""Bring the index up to date, so that a command answers for the folders as they are now."""

from dedupd.daemon.cli import console
from dedupd.daemon.pipeline.loop import Loop
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.status import Activity, activity_of
from dedupd.daemon.system.paths import is_within
from dedupd.daemon.workers.pool import Pool


def catch_up(state: StateFolder, pool: Pool, paths: tuple[str, ...] = ("/",)) -> None:
    """Read what has changed in the roots in or around `paths`. No file moves.

    The roots that a daemon is watching are left to it.
    """
    progress = console.Progress("indexing the library")
    watched = activity.roots if (activity := activity_of(state.state_dir)) else {}

    def show(activity: Activity) -> bool:
        progress(activity.read, activity.read + activity.to_read)
        return True

    state.roots.active = [
        root
        for root in state.roots.active
        if root.watched
        and root.path not in watched
        and any(is_within(each, root.path) or is_within(root.path, each) for each in paths)
    ]
    try:
        if state.roots.active:
            Loop(state, pool, once=True, dry_run=True).run(show)
    finally:
        state.roots.refresh()
