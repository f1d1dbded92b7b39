"""The daemon's loop: watch or scan, settle, fingerprint, decide. One thread owns all state."""

import time
from collections import Counter
from collections.abc import Callable, Sized
from contextlib import closing
from functools import partial

from dedupd.daemon.event_log import event
from dedupd.daemon.pipeline.intake.departures import Departures
from dedupd.daemon.pipeline.intake.entries import Recorder
from dedupd.daemon.pipeline.intake.intake import Intake
from dedupd.daemon.pipeline.intake.reader import Reader
from dedupd.daemon.pipeline.intake.settling import Settling
from dedupd.daemon.pipeline.queues.arrivals import ArrivalQueue
from dedupd.daemon.pipeline.queues.collisions import CollisionQueue
from dedupd.daemon.pipeline.queues.inspection import Inspection
from dedupd.daemon.pipeline.queues.linking import LinkQueue
from dedupd.daemon.pipeline.queues.rechecks import RecheckQueue
from dedupd.daemon.pipeline.queues.task_queue import Backoff, TaskQueue
from dedupd.daemon.pipeline.scan.scanner import Scanner
from dedupd.daemon.pipeline.scan.sweeper import Sweeper
from dedupd.daemon.pipeline.watch.root_monitor import RootMonitor
from dedupd.daemon.quarantine.adoption import adopt
from dedupd.daemon.roots.root import Root
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.status import Activity
from dedupd.daemon.system import text
from dedupd.daemon.system.clock import SYSTEM_CLOCK, Clock
from dedupd.daemon.system.errors import is_transient
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError
from dedupd.index.records import Entry
from dedupd.index.rules import readers_version

TICK_SECONDS = 3.0
_BUSY_SECONDS = 0.1
_RENAME_GRACE_SECONDS = 0.7  # watchdog holds back half of a rename for up to 0.5 s
_GONE_GRACE_SECONDS = 30.0  # for a file that is moved by way of another place
_RETENTION_SECONDS = 6 * 3600.0


class Loop:
    """Builds the pipeline's stages from a state folder, and gives each its turn."""

    def __init__(
        self,
        state: StateFolder,
        pool: Pool,
        once: bool,
        dry_run: bool,
        clock: Clock = SYSTEM_CLOCK,
        decides: bool = True,  # or else new files are only indexed, and wait for the next run
    ) -> None:
        self._decides = decides
        self._state, self._pool, self._once, self._clock = state, pool, once, clock
        self._tick_due = self._expiry_due = 0.0
        self._backoff = Backoff(clock, self._on_pause)
        self._build_intake(state)
        self._build_scanning(state)
        self._build_queues(state, dry_run)
        self._monitor = RootMonitor(
            _roots=state.roots,
            _exclusions=state.exclusions,
            _log=state.log,
            _scanner=self._scanner,
            _settings=state.settings,
            _clock=clock,
            _wake=None if once else pool.wake,
            _dry_run=dry_run,
            _came_online=self._came_online,
            _inspect_held=(lambda: None) if dry_run else self._inspection.request,
        )

    def _build_intake(self, state: StateFolder) -> None:
        catalog, held_table, clock = state.catalog, state.held_table, self._clock
        self._departures = Departures(catalog, held_table, clock)
        self._recorder = Recorder(
            catalog, state.index_writer, held_table, state.mover, self._departures, state.recalled
        )
        self._intake = Intake(
            _catalog=catalog,
            _roots=state.roots,
            _families=state.facts.families,
            _log=state.log,
            _pool=self._pool,
            _reader=Reader(catalog, held_table, self._pool),
            _recorder=self._recorder,
            _settling=Settling(clock, state.settings.settle_seconds),
            _clock=clock,
            _entered=self._entered,
        )

    def _build_scanning(self, state: StateFolder) -> None:
        sweeper = Sweeper(
            _catalog=state.catalog,
            _folders=state.folders,
            _roots=state.roots,
            _exclusions=state.exclusions,
            _index_writer=state.index_writer,
            _departures=self._departures,
            _gone=state.gone,
            _clock=self._clock,
            _grace_seconds=0 if self._once else _RENAME_GRACE_SECONDS,
        )
        self._inspection = Inspection(
            state.held_table, state.mover, state.roots, sweeper, state.log, self._clock
        )
        self._scanner = Scanner(
            _catalog=state.catalog,
            _folders=state.folders,
            _roots=state.roots,
            _exclusions=state.exclusions,
            _log=state.log,
            _intake=self._intake,
            _sweeper=sweeper,
            _quarantine_dir=state.settings.quarantine_dir,
            _adopt_records=partial(adopt, state.mover, state.held_table, state.roots),
        )

    def _build_queues(self, state: StateFolder, dry_run: bool) -> None:
        self._collisions = CollisionQueue(state.catalog, self._pool, self._backoff)
        self._arrivals = ArrivalQueue(
            gate=state.gate,
            log=state.log,
            pool=self._pool,
            intake=self._intake,
            scanner=self._scanner,
            collisions=self._collisions,
            dry_run=dry_run,
            stays=not self._once,
            backoff=self._backoff,
            clock=self._clock,
        )
        self._rechecks = RecheckQueue(
            held_files=state.held_files,
            log=state.log,
            pool=self._pool,
            intake=self._intake,
            scanner=self._scanner,
            returned=self._entered,
            backoff=self._backoff,
            clock=self._clock,
        )
        # A dry run moves nothing back, either.
        rechecks = [] if dry_run else [self._rechecks]
        self._queues: list[TaskQueue] = [self._collisions, *rechecks]
        self._queues += [self._arrivals] if self._decides else []
        # It is not counted as pending, since nothing has to wait for it.
        self._links = LinkQueue(state.catalog, self._pool, self._backoff)

    def run(self, goes_on: Callable[[Activity], bool], longest_wait: float = TICK_SECONDS) -> None:
        """Until `goes_on` says no or, with `once`, until all is caught up."""
        with closing(self._monitor):
            while True:
                try:
                    self._step()
                    if not goes_on(self.activity()) or (self._once and self._is_done()):
                        return
                    self._pool.wait(min(longest_wait, self._seconds_free()))
                except (OSError, DedupdError) as error:
                    if not is_transient(error):
                        raise
                    self._backoff.failed(error)
                    if not goes_on(self.activity()):
                        return
                    time.sleep(min(longest_wait, 1.0))

    def _step(self) -> None:
        now = self._clock.now()
        if now >= min(self._tick_due, self._monitor.next_due()):
            self._tick(now)
        self._monitor.follow_hints()
        self._scanner.advance()
        self._intake.advance()
        for root in self._scanner.finish_first_scans():
            self._report_first_scan(root)
        if self._may_inspect():
            self._inspection.advance()
        for queue in self._queues:
            queue.advance()
        if not self._once:
            self._links.advance()

    def _may_inspect(self) -> bool:
        """Last, since a file that is gone from the quarantine may turn up in a root."""
        scanning = self._scanner.is_walking(first_scans_too=False) or self._monitor.starting()
        return bool(self._inspection) and not scanning and self._intake.is_quiet()

    def _tick(self, now: float) -> None:
        """Reads only what the kernel has cached, so that disks may sleep."""
        self._intake.mounts = Mounts()
        self._monitor.check(self._intake.mounts)
        self._tick_due = now + TICK_SECONDS
        self._state.mover.recover()
        self._state.store.release_dead_readers()
        if not self._pending():
            self._recorder.displaced.clear()
            self._state.facts.families.clear()
            self._expire(now)
            self._report_gone(_GONE_GRACE_SECONDS)

    def _expire(self, now: float) -> bool:
        days = self._state.settings.retention_days
        if now < self._expiry_due:
            return False
        self._expiry_due = now + _RETENTION_SECONDS
        self._departures.expire()
        self._state.gone.expire(self._clock.date())
        if not self._once:
            self._retry_stuck()
        if days:
            self._rechecks.expire(before=self._clock.date() - days * 86400)
        return True

    def _is_done(self) -> bool:
        """A file that is still being written is left for the next run."""
        busy = len(self._scanner) or any(self._queues) or self._intake.first_in_hand.total()
        if busy or self._inspection or not self._intake.is_quiet():
            return False
        if self._expire(self._clock.now()) and any(self._queues):
            return False
        self._report_gone(0)
        return True

    def _report_gone(self, grace_seconds: float) -> None:
        """A scan of only some roots cannot tell, since a file may have moved to another."""
        state = self._state
        if not state.gone.has_missed():
            return
        watched = {root.path for root in state.roots.remembered() if root.watched}
        if self._decides or watched <= {root.path for root in state.roots.active}:
            with state.store.writing():
                events = state.gone.judge(self._clock.date() - grace_seconds)
            state.log.append(events, sync=True)

    def _seconds_free(self) -> float:
        now = self._clock.now()
        if self._may_inspect() or any(queue.has_work_ready() for queue in self._queues):
            return 0.0
        dues = self._tick_due, self._monitor.next_due(), self._scanner.next_due()
        seconds = min(*dues, self._intake.next_due()) - now
        return min(seconds, _BUSY_SECONDS) if self._pending() else seconds

    def _pending(self) -> int:
        stages: tuple[Sized, ...] = self._scanner, self._intake, self._inspection, *self._queues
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
        paused = _pause_for(error) if (error := self._backoff.cause()) else ""
        return Activity(self._pending(), done, to_read, paused, roots)

    def _entered(self, entry: Entry, live: bool = True) -> None:
        self._arrivals.add(entry, live)

    def _came_online(self, root: Root) -> None:
        self._state.mover.recover()
        self._state.additions.recover()
        self._state.held_files.mark_outdated()
        limits = self._state.settings.memory_mb, self._state.settings.decode_seconds
        self._state.catalog.retry_unreadable(f"{readers_version()} {limits}")
        self._arrivals.add_waiting(root.path)
        self._links.retry()
        self._retry_stuck()

    def _retry_stuck(self) -> None:
        self._rechecks.retry()
        self._collisions.retry()

    def _report_first_scan(self, root: Root) -> None:
        state, pictures = self._state, Counter[int]()
        for folder in state.folders.tree(root.path):
            if state.roots.of(folder) is root:
                pictures.update(e.picture for e in state.catalog.entries_in(folder) if e.picture)
        files, copies = pictures.total(), pictures.total() - len(pictures)
        self._state.log.append([event("scanned", root.path, files=files, exact_copies=copies)])

    def _on_pause(self, error: Exception) -> None:
        if self._once:
            raise DedupdError(f"{text.cause(error)}; nothing is lost, so fix that and run again")
        self._state.log.warn(self._state.state_dir, _pause_for(error))


def _pause_for(error: Exception) -> str:
    return f"moves are paused until this is fixed: {text.cause(error)}"
