"""Keep each root watched and scanned, through unplugging, remounts, lost events and sleep."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dedupd.daemon.event_log import event
from dedupd.daemon.pipeline.scanner import Scanner
from dedupd.daemon.roots.registry import Root
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system.mounts import Mounts

if TYPE_CHECKING:
    from dedupd.daemon.pipeline.watcher import Watch

_SLEPT_SECONDS = 30.0
_NEVER = float("inf")


@dataclass(slots=True)
class RootState:
    root: Root
    offline: str | None = None  # why; empty if online, and None before the first look
    watch: "Watch | None" = None
    mounts: dict[str, str] = field(default_factory=dict)
    silent: bool = False  # changes may come without events
    warned: str = ""
    rescan_due: float = _NEVER


class RootMonitor:
    def __init__(
        self,
        workspace: StateFolder,
        scanner: Scanner,
        wake: Callable[[], None] | None,
        dry_run: bool,
        came_online: Callable[[Root], None],
    ) -> None:
        """With no `wake` nothing is watched, and each root is scanned once."""
        self._workspace, self._scanner, self._wake = workspace, scanner, wake
        self._dry_run, self._came_online = dry_run, came_online
        self.states = [RootState(root) for root in workspace.roots.active]
        self._clock_gap = time.time() - time.monotonic()

    def starting(self) -> int:
        """Roots whose scan is yet to be asked for."""
        return sum(s.offline is None or bool(s.watch and not s.watch.started) for s in self.states)

    def check(self, mounts: Mounts) -> None:
        gap, self._clock_gap = self._clock_gap, time.time() - time.monotonic()
        slept = abs(self._clock_gap - gap) > _SLEPT_SECONDS
        for state in self.states:
            self._check_presence(state, mounts)
            if state.offline:
                continue
            inside = mounts.inside(state.root.path)
            if state.watch and (state.watch.is_dead() or inside != state.mounts):
                self._begin(state, mounts)
            elif slept or time.monotonic() >= state.rescan_due:
                self._mark(state.root)
                self._rescan(state)
            self._warn_of_blind_spots(state)

    def _check_presence(self, state: RootState, mounts: Mounts) -> None:
        root, log = state.root, self._workspace.log
        offline = self._workspace.roots.why_offline(root)
        if offline and not state.offline:
            self._stop(state)
            self._scanner.cancel(root)
            log.append([event("offline", root.path, reason=offline)])
        elif not offline and state.offline != "":
            if state.offline:
                log.append([event("online", root.path)])
            self._begin(state, mounts)
        state.offline = offline

    def _begin(self, state: RootState, mounts: Mounts) -> None:
        root = state.root
        self._stop(state)
        self._mark(root)
        state.mounts = mounts.inside(root.path)
        state.silent = any(map(mounts.is_silent, (root.path, *state.mounts)))
        reason = "a drive was mounted here; mount it again, or `dedupd forget` this folder"
        unplugged = [folder for folder in root.mounts if folder not in state.mounts]
        self._workspace.log.append([event("offline", f, reason=reason) for f in unplugged])
        self._workspace.mover.recover()
        self._came_online(root)
        if self._wake:
            from dedupd.daemon.pipeline.watcher import Watch

            state.watch = Watch(root.path, self._wake)
        else:
            self._scanner.request(root, root.path)

    def _mark(self, root: Root) -> None:
        if not self._dry_run:
            with suppress(OSError):
                self._workspace.roots.mark(root)

    def _warn_of_blind_spots(self, state: RootState) -> None:
        problem = state.watch.problem if state.watch else ""
        if problem and problem != state.warned:
            seconds = self._workspace.settings.poll_seconds
            reason = f"{problem}; meanwhile it is scanned every {seconds:g} s"
            self._workspace.log.append([event("warning", state.root.path, reason=reason)])
            state.warned = problem
            state.rescan_due = min(state.rescan_due, time.monotonic() + seconds)

    def _rescan(self, state: RootState) -> None:
        if not self._wake:
            return
        settings = self._workspace.settings
        seconds = settings.rescan_seconds
        if state.silent or (state.watch and state.watch.problem):
            seconds = min(seconds, settings.poll_seconds)
        # With jitter, so that roots on one disk drift apart.
        state.rescan_due = time.monotonic() + seconds * random.uniform(0.9, 1.0)
        self._scanner.request(state.root, state.root.path)

    def next_due(self) -> float:
        return min((state.rescan_due for state in self.states), default=_NEVER)

    def follow_hints(self) -> None:
        for state in self.states:
            if not state.watch:
                continue
            root, hints = state.root, state.watch.take()
            try:
                if hints.lost:
                    self._rescan(state)
                for folder in sorted(hints.folders):
                    if not self._workspace.exclusions.hides(root.path, folder, is_folder=True):
                        self._scanner.request(root, folder)
                for path in hints.files:
                    self._scanner.look_at(path)
            except Exception:
                self._rescan(state)
                raise

    def _stop(self, state: RootState) -> None:
        if state.watch:
            state.watch.stop()
        state.watch, state.rescan_due = None, _NEVER

    def stop(self) -> None:
        for state in self.states:
            self._stop(state)
