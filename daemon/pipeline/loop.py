"""The daemon's loop: watch or scan, settle, fingerprint, decide. One thread owns all state."""

import os
import time
from collections.abc import Callable, Sized
from contextlib import suppress

from dedupd.daemon.event_log import event
from dedupd.daemon.pipeline.arrivals import ArrivalQueue
from dedupd.daemon.pipeline.intake import Intake
from dedupd.daemon.pipeline.rechecks import RecheckQueue
from dedupd.daemon.pipeline.root_monitor import RootMonitor
from dedupd.daemon.pipeline.scanner import Scanner
from dedupd.daemon.roots.registry import Root
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.status import Activity
from dedupd.daemon.system import text
from dedupd.daemon.system.errors import is_transient
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError
from dedupd.index.records import Entry

TICK_SECONDS = 3.0
_BUSY_SECONDS = 0.1
_RENAME_GRACE_SECONDS = 0.7  # watchdog holds back half of a rename for up to 0.5 s
_RETENTION_SECONDS = 6 * 3600.0


class Loop:
    def __init__(self, workspace: StateFolder, pool: Pool, once: bool, dry_run: bool) -> None:
        self._workspace, self._pool, self._once = workspace, pool, once
        self._alarm, self._bell = os.pipe()
        for descriptor in (self._alarm, self._bell):
            os.set_blocking(descriptor, False)
        self._intake = Intake(workspace, pool, self._entered)
        self._scanner = Scanner(workspace, self._intake, 0 if once else _RENAME_GRACE_SECONDS)
        self._arrivals = ArrivalQueue(
            workspace, pool, self._intake, self._scanner, dry_run, self._pause
        )
        self._rechecks = RecheckQueue(
            workspace, pool, self._intake, self._scanner, self._entered, self._pause
        )
        # A dry run moves nothing back, either.
        self._deciders = (self._arrivals,) if dry_run else (self._rechecks, self._arrivals)
        wake = None if once else self.wake
        self._monitor = RootMonitor(workspace, self._scanner, wake, dry_run, self._came_online)
        self._tick_due = self._expiry_due = self._resume_due = 0.0
        self._paused, self._last_failure = "", 0.0

    def wake(self) -> None:
        """Safe from any thread, and from a signal handler."""
        with suppress(OSError):
            os.write(self._bell, b".")

    def close(self) -> None:
        self._monitor.stop()
        bell, self._bell = self._bell, -1
        os.close(bell)
        os.close(self._alarm)

    def run(self, goes_on: Callable[[Activity], bool], longest_wait: float = TICK_SECONDS) -> None:
        """Until `goes_on` says no or, with `once`, until all is caught up."""
        while True:
            try:
                self._step()
                if not goes_on(self.activity()) or (self._once and self._is_done()):
                    return
                self._pool.wait(min(longest_wait, self._seconds_free()), [self._alarm])
            except (OSError, DedupdError) as error:
                if not is_transient(error):
                    raise
                self._pause(error)
                if not goes_on(self.activity()):
                    return
                time.sleep(min(longest_wait, 1.0))

    def _step(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._alarm, 1 << 16)
        now = time.monotonic()
        if now >= min(self._tick_due, self._monitor.next_due()):
            self._tick(now)
        self._monitor.follow_hints()
        self._scanner.advance()
        self._intake.advance()
        for root in self._scanner.finish_first_scans():
            self._report_first_scan(root)
        for decider in self._deciders if now >= self._resume_due else ():
            decider.advance()

    def _tick(self, now: float) -> None:
        """Reads only what the kernel has cached, so that disks may sleep."""
        self._intake.mounts = Mounts()
        self._monitor.check(self._intake.mounts)
        self._tick_due = now + TICK_SECONDS
        self._workspace.mover.recover()
        self._workspace.store.release_dead_readers()
        if self._paused and now - self._last_failure > 2.5 * TICK_SECONDS:
            self._paused = ""
        if not self._pending():
            self._intake.recorder.displaced.clear()
            self._workspace.facts.families.clear()
            self._expire(now)

    def _expire(self, now: float) -> bool:
        days = self._workspace.settings.retention_days
        if now < self._expiry_due:
            return False
        self._expiry_due = now + _RETENTION_SECONDS
        if not self._once:
            self._rechecks.retry()
        if days:
            self._rechecks.expire(before=time.time() - days * 86400)
        return True

    def _is_done(self) -> bool:
        """A file that is still being written is left for the next run."""
        busy = len(self._scanner) or any(self._deciders) or self._intake.first_in_hand.total()
        if busy or not self._intake.is_quiet():
            return False
        return not (self._expire(time.monotonic()) and any(self._deciders))

    def _seconds_free(self) -> float:
        now = time.monotonic()
        if now >= self._resume_due and any(decider.has_work_ready() for decider in self._deciders):
            return 0.0
        dues = self._tick_due, self._monitor.next_due(), self._scanner.next_due()
        seconds = min(*dues, self._intake.next_due()) - now
        return min(seconds, _BUSY_SECONDS) if self._pending() else seconds

    def _pending(self) -> int:
        stages: tuple[Sized, ...] = self._scanner, self._intake, *self._deciders
        return sum(map(len, stages)) + self._monitor.starting()

    def activity(self) -> Activity:
        roots = {}
        for state in self._monitor.states:
            if state.offline:
                roots[state.root.path] = "offline", state.offline
            elif self._scanner.is_scanning(state.root) or not (state.watch and state.watch.started):
                roots[state.root.path] = "scanning", ""
            elif state.watch.problem or state.silent:
                roots[state.root.path] = "polling", state.watch.problem or "it gives no events"
            else:
                roots[state.root.path] = "watching", ""
        done, to_read = self._intake.recorded, self._intake.to_read() + self._scanner.files_ahead()
        return Activity(self._pending(), done, to_read, self._paused, roots)

    def _entered(self, entry: Entry, live: bool = True) -> None:
        self._arrivals.add(entry, live)

    def _came_online(self, root: Root) -> None:
        self._arrivals.add_waiting(root.path)
        self._rechecks.retry()

    def _report_first_scan(self, root: Root) -> None:
        catalog = self._workspace.catalog
        files = catalog.file_count()
        copies = files - len(catalog.pictures)
        self._workspace.log.append([event("scanned", root.path, files=files, exact_copies=copies)])

    def _pause(self, error: Exception) -> None:
        assert isinstance(error, OSError | DedupdError)
        reason = f"moves are paused until this passes: {text.cause(error)}"
        if self._once:
            raise DedupdError(f"{text.cause(error)}; nothing is lost, so mend that and run again")
        if not self._paused:
            warning = event("warning", self._workspace.state_dir, reason=reason)
            try:
                self._workspace.log.append([warning])
            except OSError:
                self._workspace.log.listener(warning)
        self._paused, self._last_failure = reason, time.monotonic()
        self._resume_due = self._last_failure + TICK_SECONDS
