"""What the daemon tells other processes of itself, and the `status` that is made from it."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from dedupd.daemon.planners.damage.listing import damaged_count
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.state.folder import RUNNING_LOCK, StateFolder, is_running
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.native import native
from dedupd.index import system
from dedupd.index.errors import DedupdError

# Two locks, so that a `status` that probes one can never make a daemon fail to start.
_DAEMON_LOCK, _ACTIVITY = "daemon.lock", "activity.json"
_REWRITE_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Activity:
    """What a running daemon is doing."""

    pending: int = 1
    read: int = 0
    to_read: int = 0
    paused: str = ""
    roots: dict[str, tuple[str, str]] = field(default_factory=dict)  # the state, and why


@contextmanager
def sole_daemon(state_dir: str, remedy: str = "stop it first") -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(os.path.join(state_dir, _DAEMON_LOCK), wait=False))
        except BlockingIOError:
            raise DedupdError(f"dedupd is already running on {state_dir}; {remedy}") from None
        yield


class Publisher:
    """Writes the daemon's activity to a file, only when it has changed."""

    def __init__(self, state_dir: str) -> None:
        self._state_dir, self._path = state_dir, os.path.join(state_dir, _ACTIVITY)
        self._written: Activity | None = None
        self._due = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        with suppress(FileNotFoundError):
            native.unlink(self._path)
        with locked(os.path.join(self._state_dir, RUNNING_LOCK)):
            yield

    def publish(self, activity: Activity) -> None:
        last = self._written
        turned = not last or bool(last.pending) != bool(activity.pending) or not activity.pending
        if activity != last and (turned or time.monotonic() >= self._due):
            self._due = time.monotonic() + _REWRITE_SECONDS
            try:
                with open(self._path + ".tmp", "w") as file:
                    json.dump(asdict(activity), file)
                native.replace(self._path + ".tmp", self._path)
                self._written = activity
            except OSError:  # a full disk: no news reads as "pending", where stale news would lie
                with suppress(OSError):
                    os.unlink(self._path)


def activity_of(state_dir: str) -> Activity | None:
    """None if no daemon runs."""
    if not is_running(state_dir):
        return None
    with (
        suppress(OSError, ValueError, TypeError),
        open(os.path.join(state_dir, _ACTIVITY), opener=system.open_shared) as file,
    ):
        return Activity(**json.load(file))
    return Activity()


def without_keeper(held_table: HeldTable, roots: Roots) -> Iterator[QuarantineRecord]:
    """What is held for a keeper that is offline, and is within reach itself."""
    is_online, is_there = cache(roots.is_online), cache(os.path.isdir)
    for held in held_table:
        keepers = (os.path.dirname(part.keeper) for part in held.parts)
        if not held.chosen and is_there(held.quarantine) and not all(map(is_online, keepers)):
            yield held


def _count_without_keeper(state: StateFolder) -> int:
    """The records are read only while something is offline, and once for each commit."""
    if not (offline := tuple(state.roots.offline_places())):
        return 0
    stranded = without_keeper(state.held_table, state.roots)
    return state.store.cached_count(offline, lambda: sum(len(held.parts) for held in stranded))


def _count_rechecks(state: StateFolder) -> int:
    """Those in another computer's quarantine are never made."""
    table, roots = state.held_table, state.roots
    if all(roots.may_change(root.path) for root in roots.active):
        return table.recheck_count()
    marked = filter(None, (table.get(id) for id, _ in table.rechecks()))
    return state.store.cached_count(
        "our rechecks", lambda: sum(roots.may_change(h.root) for h in marked)
    )


def status_of(state: StateFolder) -> dict[str, Any]:
    activity = activity_of(state.state_dir)
    state.roots.refresh()
    shown = {root.path: root for root in state.roots.active}
    roots = {
        path: ("offline", why) if (why := state.roots.why_offline(root)) else ("not watched", "")
        for path, root in shown.items()
    } | (activity.roots if activity else {})
    unscanned = sum(root.path in root.unscanned for root in shown.values())
    left_over = unscanned + state.catalog.waiting_count() + _count_rechecks(state)
    left_over += state.catalog.samples.collision_count()
    (files, size), now = state.held_table.totals(), time.time()
    return {
        "running": activity is not None,
        "files": state.catalog.file_count(),
        "pending": activity.pending if activity else left_over,
        "read": activity.read if activity else 0,
        "to_read": activity.to_read if activity else 0,
        "embedded": len(state.store.table("vectors")),
        "quarantined": files,
        "bytes_held": size,
        "without_keeper": _count_without_keeper(state),
        "damaged": damaged_count(state.catalog, state.roots),
        "gone": state.store.cached_count(
            ("gone", int(now // 3600)), lambda: sum(1 for _ in state.gone.recent(now))
        ),
        "paused": (activity and activity.paused) or None,
        "state_dir": state.state_dir,
        "roots": [
            {"path": path, "state": state, "reason": why or None}
            for path, (state, why) in sorted(roots.items())
        ],
    }
