"""Keep each root watched and scanned, through unplugging, remounts, lost events and sleep."""

import os
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.pipeline.scan.scanner import Scanner
from dedupd.daemon.quarantine.record import QUARANTINE
from dedupd.daemon.roots.exclusions import Exclusions, is_too_deep
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import Root
from dedupd.daemon.settings import Settings
from dedupd.daemon.system.clock import NEVER, Clock
from dedupd.daemon.system.mounts import Mounts

if TYPE_CHECKING:
    from dedupd.daemon.pipeline.watch.watcher import Watch

_SLEPT_SECONDS = 30.0


@dataclass(slots=True)
class RootState:
    """How one root is being watched."""

    root: Root
    offline: str | None = None  # why; empty if online, and None before the first look
    watch: "Watch | None" = None
    mounts: dict[str, str] = field(default_factory=dict)
    silent: bool = False  # changes may come without events
    warned: str = ""
    rescan_due: float = NEVER


@dataclass
class RootMonitor:
    """Notices roots come and go, and asks the scanner for each scan that they need."""

    _roots: Roots
    _exclusions: Exclusions
    _log: EventLog
    _scanner: Scanner
    _settings: Settings
    _clock: Clock
    _wake: Callable[[], None] | None  # with none nothing is watched, and each root is scanned once
    _dry_run: bool
    _came_online: Callable[[Root], None]
    _inspect_held: Callable[[], None]

    def __post_init__(self) -> None:
        self.states = [RootState(root) for root in self._roots.active]
        self._clock_gap = self._clock.date() - self._clock.now()

    def starting(self) -> int:
        """Roots whose scan is yet to be asked for."""
        return sum(s.offline is None or bool(s.watch and not s.watch.started) for s in self.states)

    def check(self, mounts: Mounts) -> None:
        gap, self._clock_gap = self._clock_gap, self._clock.date() - self._clock.now()
        slept = abs(self._clock_gap - gap) > _SLEPT_SECONDS
        for state in self.states:
            self._check_presence(state, mounts)
            if state.offline:
                continue
            inside = mounts.inside(state.root.path)
            if state.watch and (state.watch.is_dead() or inside != state.mounts):
                self._begin(state, mounts)
            elif slept or self._clock.now() >= state.rescan_due:
                self._mark(state.root)
                self._rescan(state)
            elif self._roots.has_lost_marker(state.root):
                self._mark(state.root)
            self._warn_of_blind_spots(state)

    def _check_presence(self, state: RootState, mounts: Mounts) -> None:
        root, log = state.root, self._log
        offline = self._roots.why_offline(root)
        if offline and not state.offline:
            self._stop(state)
            self._scanner.cancel(root)
            log.append([event("offline", root.path, reason=offline)])
        elif not offline and state.offline != "":
            if state.offline:
                log.append([event("online", root.path)])
            self._begin(state, mounts)
        if offline != state.offline:
            self._inspect_held()
        state.offline = offline

    def _begin(self, state: RootState, mounts: Mounts) -> None:
        root = state.root
        self._stop(state)
        self._mark(root)
        state.mounts = mounts.inside(root.path)
        state.silent = any(map(mounts.is_silent, (root.path, *state.mounts)))
        reason = "a drive was mounted here; mount it again, or `dedupd forget` this folder"
        unplugged = [folder for folder in root.mounts if folder not in state.mounts]
        self._log.append([event("offline", f, reason=reason) for f in unplugged])
        self._came_online(root)
        if self._wake:
            from dedupd.daemon.pipeline.watch.watcher import Watch

            state.watch = Watch(root.path, self._exclusions, self._wake)
        else:
            self._scanner.request(root, root.path)

    def _mark(self, root: Root) -> None:
        if not self._dry_run:
            with suppress(OSError):
                self._roots.mark(root)

    def _warn_of_blind_spots(self, state: RootState) -> None:
        problem = state.watch.problem if state.watch else ""
        if problem and problem != state.warned:
            seconds = self._settings.poll_seconds
            reason = f"{problem}; meanwhile it is scanned every {seconds:g} s"
            self._log.warn(state.root.path, reason)
            state.warned = problem
            state.rescan_due = min(state.rescan_due, self._clock.now() + seconds)

    def _rescan(self, state: RootState) -> None:
        if not self._wake:
            return
        settings = self._settings
        seconds = settings.rescan_seconds
        if state.silent or (state.watch and state.watch.problem):
            seconds = min(seconds, settings.poll_seconds)
        # With jitter, so that roots on one disk drift apart.
        state.rescan_due = self._clock.now() + seconds * random.uniform(0.9, 1.0)
        self._scanner.request(state.root, state.root.path)
        self._inspect_held()

    def next_due(self) -> float:
        return min((state.rescan_due for state in self.states), default=NEVER)

    def follow_hints(self) -> None:
        for state in self.states:
            if not state.watch:
                continue
            root, hints = state.root, state.watch.take()
            try:
                if hints.lost:
                    self._rescan(state)
                for folder in sorted(hints.folders):
                    if not self._exclusions.hides(root.path, folder, is_folder=True):
                        self._scanner.request(root, folder)
                    elif os.path.basename(folder) == QUARANTINE:
                        self._inspect_held()
                    elif is_too_deep(root.path, folder):
                        self._scanner.report_depth(root)
                for path in hints.files:
                    self._scanner.look_at(path)
            except Exception:
                self._rescan(state)
                raise

    def _stop(self, state: RootState) -> None:
        if state.watch:
            state.watch.stop()
        state.watch, state.rescan_due = None, NEVER

    def close(self) -> None:
        for state in self.states:
            self._stop(state)
