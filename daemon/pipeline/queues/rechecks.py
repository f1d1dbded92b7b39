"""The daemon's care of held files: recheck those that are marked, and purge those that expire."""

import time
from collections.abc import Callable
from functools import partial

from dedupd.daemon.engine.plan import Plan, Purge
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate.held_files import HeldFiles
from dedupd.daemon.pipeline.intake.intake import Intake
from dedupd.daemon.pipeline.queues.task_queue import Backoff, TaskQueue
from dedupd.daemon.pipeline.scan.scanner import Scanner
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.system import text
from dedupd.daemon.system.clock import Clock
from dedupd.daemon.system.errors import is_transient
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import ChangedError
from dedupd.index.records import Entry, FileState

_PATIENCE_SECONDS = 10.0  # for a keeper that is being copied elsewhere to settle there


class RecheckQueue(TaskQueue):
    """Finds each marked file a keeper or puts it back, and purges those past their retention."""

    def __init__(
        self,
        held_files: HeldFiles,
        log: EventLog,
        pool: Pool,
        intake: Intake,
        scanner: Scanner,
        returned: Callable[[Entry], None],
        backoff: Backoff,
        clock: Clock,
    ) -> None:
        super().__init__(pool, pool.size, backoff)
        self._held_files, self._held_table, self._log = held_files, held_files.held_table, log
        self._catalog, self._roots = held_files.context.catalog, held_files.context.roots
        self._intake, self._scanner, self._returned, self._clock = intake, scanner, returned, clock
        self._due: dict[str, int] = {}  # how often each had been marked when it was gathered
        self._expired: set[str] = set()
        self._stuck: dict[str, int] = {}  # rechecks that cannot be made for now
        self._stuck_changes = 0  # for the answer of `_has_news` not to outlast them
        self._waiting_since: float | None = None
        self._rest_until = 0.0

    def __len__(self) -> int:
        rechecks = self._held_table.recheck_count() - len(self._stuck)
        return max(rechecks, len(self._running), self._has_news()) + len(self._expired)

    def _has_news(self) -> bool:
        def look() -> bool:
            rechecks = self._held_table.rechecks()
            return any(self._stuck.get(id) != times for id, times in rechecks)

        return bool(self._catalog.store.cached_count(("rechecks", self._stuck_changes), look))

    def retry(self) -> None:
        self._stuck.clear()
        self._stuck_changes += 1

    def _give_up(self, id: str, times: int) -> None:
        self._stuck[id] = times
        self._stuck_changes += 1

    def expire(self, before: float) -> None:
        old = (held for held in self._held_table if held.since(self._clock) < before)
        self._expired = {held.id for held in old if held.expires and self._roots.of(held.root)}

    def _gather(self) -> None:
        if not self._running:
            self._gather_rechecks()
            self._ready = [*self._expired, *self._due]

    def _gather_rechecks(self) -> None:
        if not self._has_news():
            self._waiting_since = None
            return
        now, began = self._clock.now(), time.monotonic()
        self._waiting_since = self._waiting_since or now
        patient = now - self._waiting_since < _PATIENCE_SECONDS and not self._intake.is_quiet()
        if patient or now < self._rest_until or self._scanner.is_walking(first_scans_too=False):
            return
        rechecks = dict(self._held_table.rechecks())
        self._stuck = dict(self._stuck.items() & rechecks.items())
        records = filter(None, map(self._held_table.get, rechecks.keys() - self._stuck.keys()))
        due = [(h.fingerprint.rank, h.id) for h in records if not self._keeper_may_be_unread(h)]
        # The best goes back first, and can then keep the others.
        self._due = {id: rechecks[id] for _, id in sorted(due, reverse=True)}
        self._rest_until = now if due else now + 20 * (time.monotonic() - began)

    def _keeper_may_be_unread(self, held: QuarantineRecord) -> bool:
        """Whether its keeper may exist without being indexed yet, as while the index is rebuilt."""
        root = self._roots.of(held.lead.keeper)
        is_scanning = root and self._scanner.is_scanning(root)
        return bool(root and is_scanning and root.is_unscanned(held.lead.keeper))

    def _begin(self, id: str) -> None:
        held, times = self._held_table.get(id), self._due.pop(id, None)
        if times is None:
            self._expired.discard(id)
            if held and id not in self._running:
                plan = Plan((Purge(held),), "retention")
                self._start(id, self._held_files.gate.run(plan), lambda _: None)
        elif held and not self._held_files.mover.can_reach(held):
            self._give_up(id, times)
        elif held:
            task = self._held_files.recheck(held, partial(self._scanner.look_at, distrust=True))
            self._start(id, task, partial(self._rechecked, held, times))

    def _rechecked(self, held: QuarantineRecord, times: int, error: Exception | None) -> None:
        if not error:
            self._held_table.clear_recheck(held.id, times)
            for part in held.parts:
                self._scanner.look_at(part.path)
            entry = self._catalog.entry(held.lead.path)
            if entry and entry.state is FileState.ARRIVAL and held.id not in self._held_table:
                self._returned(entry)
        elif is_transient(error) or isinstance(error, ChangedError):
            return
        elif held.id in self._held_table:
            self._give_up(held.id, times)
            reason = f"it has no keeper, and could not be put back: {text.cause(error)}"
            self._log.warn(held.lead.path, reason, id=held.id)
