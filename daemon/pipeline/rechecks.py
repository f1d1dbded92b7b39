"""The daemon's care of held files: judge again those in doubt, and purge those that expire."""

import time
from collections.abc import Callable
from functools import partial
from itertools import takewhile

from dedupd.daemon.decide import held_files
from dedupd.daemon.decide.keeper_search import Options
from dedupd.daemon.event_log import event
from dedupd.daemon.pipeline.intake import Intake
from dedupd.daemon.pipeline.scanner import Scanner
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.daemon.system.errors import is_transient
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import ChangedError, DedupdError, StoreError
from dedupd.index.records import Entry, FileState

_PATIENCE_SECONDS = 10.0  # for a keeper that is being copied elsewhere to settle there


class RecheckQueue:
    def __init__(
        self,
        workspace: StateFolder,
        pool: Pool,
        intake: Intake,
        scanner: Scanner,
        returned: Callable[[Entry], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._workspace, self._held_table, self._pool = workspace, workspace.held_table, pool
        self._intake, self._scanner = intake, scanner
        self._returned, self._failed = returned, failed
        self._due: list[tuple[str, int]] = []  # the best last
        self._expired: list[str] = []
        self._running: set[str] = set()
        self._stuck: dict[str, int] = {}  # doubts that cannot be looked into for now
        self._waiting_since: float | None = None
        self._rest_until = 0.0

    def __len__(self) -> int:
        rechecks = self._held_table.recheck_count() - len(self._stuck)
        return max(rechecks, len(self._running), self._has_news()) + len(self._expired)

    def _has_news(self) -> bool:
        def look() -> bool:
            rechecks = self._held_table.rechecks()
            return any(self._stuck.get(id) != times for id, times in rechecks)

        return bool(self._workspace.store.cached_count(("doubts", len(self._stuck)), look))

    def retry(self) -> None:
        self._stuck.clear()

    def expire(self, before: float) -> None:
        """A similar picture that the user put away has no true copy, so it never expires."""
        old = takewhile(lambda held: held.time < before, self._held_table)
        self._expired = [held.id for held in old if not held.chosen]

    def has_work_ready(self) -> bool:
        return bool(self._due or self._expired) and len(self._running) < self._pool.size

    def advance(self) -> None:
        if not (self._due or self._running):
            self._gather()
        deadline = time.monotonic() + 0.05
        while self.has_work_ready() and time.monotonic() < deadline:
            if self._due:
                self._begin_recheck(*self._due.pop())
            else:
                self._begin_purge(self._expired.pop())

    def _gather(self) -> None:
        if not self._has_news():
            self._waiting_since = None
            return
        now = time.monotonic()
        self._waiting_since = self._waiting_since or now
        patient = now - self._waiting_since < _PATIENCE_SECONDS and not self._intake.is_quiet()
        if patient or now < self._rest_until or self._scanner.is_walking(first_scans_too=False):
            return
        rechecks = dict(self._held_table.rechecks())
        self._stuck = dict(self._stuck.items() & rechecks.items())
        records = filter(None, map(self._held_table.get, rechecks.keys() - self._stuck.keys()))
        due = [(h.fingerprint.rank, h.id) for h in records if not self._keeper_may_be_unread(h)]
        # The best goes back first, and can then keep the others.
        self._due = [(id, rechecks[id]) for _, id in sorted(due, reverse=True)]
        self._rest_until = now if due else now + 20 * (time.monotonic() - now)

    def _keeper_may_be_unread(self, held: Held) -> bool:
        """As after a lost index."""
        root = self._workspace.roots.of(held.lead.keeper)
        return bool(
            root and root.is_unscanned(held.lead.keeper) and self._scanner.is_scanning(root)
        )

    def _begin_recheck(self, id: str, times: int) -> None:
        if not (held := self._held_table.get(id)):
            return
        if not self._workspace.mover.can_reach(held):
            self._stuck[id] = times
            return
        options = Options(on_stale=partial(self._scanner.look_at, distrust=True))
        self._running.add(id)
        task = held_files.recheck(self._workspace, held, options)
        self._pool.start(task, partial(self._rechecked, held, times))

    def _rechecked(self, held: Held, times: int, error: Exception | None) -> None:
        self._running.discard(held.id)
        if not error:
            self._held_table.clear_recheck(held.id, times)
            for part in held.parts:
                self._scanner.look_at(part.path)
            entry = self._workspace.catalog.entry(held.lead.path)
            if entry and entry.state is FileState.ARRIVAL and held.id not in self._held_table:
                self._returned(entry)
        elif is_transient(error):
            self._failed(error)
        elif isinstance(error, StoreError):
            raise error
        elif not isinstance(error, ChangedError) and held.id in self._held_table:
            assert isinstance(error, OSError | DedupdError)
            self._stuck[held.id] = times
            reason = f"it has no keeper, and could not be put back: {text.cause(error)}"
            self._workspace.log.append(
                [event("warning", held.lead.path, id=held.id, reason=reason)]
            )

    def _begin_purge(self, id: str) -> None:
        if (held := self._held_table.get(id)) and id not in self._running:
            self._running.add(id)
            task = held_files.purge(self._workspace, held, "retention")
            self._pool.start(task, lambda _: self._running.discard(id))
