"""The state of the import page: the ticks, the plan that they give, and how far it has come."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from dedupd.daemon.engine.plan import Add, Plan, PlanLine, Restore, Step
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.drives.findings import NEEDS_INCLUDE
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.drives.importing import require_room
from dedupd.daemon.planners.drives.unticked import Unticked, stamps_of
from dedupd.daemon.planners.drives.verdict import verdict_on
from dedupd.daemon.planners.summary import shortener
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.state.destination import Destination
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.daemon.system.claims import FolderTakenError
from dedupd.daemon.web.importing import findings
from dedupd.daemon.web.importing.findings import Entry, Findings, digest_of
from dedupd.daemon.web.importing.lists import Lists
from dedupd.daemon.web.page.background import StoppedError, Work
from dedupd.daemon.web.page.lists.freshness import next_due
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.errors import DedupdError, StoreError
from dedupd.index.jobs import RunAll, Task

_CHANGED = "The plan has changed since it was shown, so nothing was copied. This is the new one."
_TICKED_AGAIN = (
    "Some pictures, or other files of them, have changed since you unticked them, "
    "so they are not given up."
)
_NOT_AS_SHOWN = "the import has changed since that was shown, so nothing was done; look again"


class NotAsShownError(DedupdError):
    """A request is about something that is no longer so."""

    def __init__(self) -> None:
        super().__init__(_NOT_AS_SHOWN)


class Stage(StrEnum):
    """How far the import has come."""

    CHOOSING = "choosing"
    COPYING = "copying"
    OVER = "over"
    UNDOING = "undoing"


@dataclass(frozen=True, slots=True)
class Proposed:
    """A plan as it is shown. Only a request that names its `version` confirms it."""

    plan: Plan
    due: Plan  # what must first come back from the quarantine
    found: Findings
    version: str
    totals: dict[str, dict[str, int]]
    problem: str  # why it cannot be carried out


@dataclass(slots=True)
class Report:
    """What became of the import, or of its undo."""

    is_undo: bool
    totals: dict[str, dict[str, int]] = field(default_factory=dict)
    failed: list[tuple[str, str]] = field(default_factory=list)  # each path, and why
    is_complete: bool = False
    problem: str = ""

    def count(self, done: Iterable[Step]) -> None:
        totals = totals_of(Plan(tuple(done)).files())
        for action, earlier in self.totals.items():
            more = totals.get(action, {})
            totals[action] = {name: n + more.get(name, 0) for name, n in earlier.items()}
        self.totals = totals


@dataclass(frozen=True, slots=True)
class Verdict:
    """It holds until a source or the library changes."""

    lines: list[str]
    last_batch: bytes


def totals_of(lines: Iterable[PlanLine]) -> dict[str, dict[str, int]]:
    totals: dict[str, dict[str, int]] = {}
    for line in lines:
        total = totals.setdefault(line.action, {"files": 0, "bytes": 0})
        total["files"] += 1
        total["bytes"] += line.size
    return totals


class ImportSession:
    """Requests hold `lock`, and return at once. Only one Work at a time uses the `run`."""

    def __init__(
        self,
        run: ImportRun,
        state: StateFolder,
        runner: ThreadedPool,
        destination: Destination,
        on_verdict: Callable[[], None],
    ) -> None:
        self.run, self._state, self._runner = run, state, runner
        self.destination, self._on_verdict = destination, on_verdict
        self.lock, self._turn = threading.RLock(), threading.Lock()
        self.stage, self.notice, self.shows_private = Stage.CHOOSING, "", False
        self.include, self.unticked = set(run.asked.include), dict[str, Entry]()
        self.proposed: Proposed | None = None  # None while it does not fit the ticks
        self.report: Report | None = None
        self.verdict: Verdict | None = None
        self.private = set[str]()  # as `Findings.private`, of every plan that was carried out
        self._batch, self._is_closed, self._check_due = b"", False, 0.0
        inventory = run.inventory
        rest = [inventory.rest.folder] if inventory.rest else []
        self._short = shortener([*inventory.drive.tops, *inventory.library.folders, *rest])
        self.lists, self.listing = self._lists_of(Findings()), 0
        state.mover.recover()
        state.additions.recover()
        self.work = Work(lambda _: None)
        self._begin(self._plan)

    def close(self) -> None:
        """Waits for the files that are being copied."""
        with self.lock:
            self._is_closed = True
            self.work.stop()
        with self._turn:
            pass

    def _begin(self, function: Callable[[Work], None]) -> None:
        def in_turn(work: Work) -> None:
            with self._turn:
                self._state.roots.refresh()
                function(work)

        with self.lock:
            if not self._is_closed:
                self.work.stop()
                self.work = Work(in_turn)

    def _require(self, stage: Stage) -> None:
        if self.stage is not stage:
            raise NotAsShownError

    def _lists_of(self, found: Findings) -> Lists:
        return Lists(found, self.run.inventory.drive.tops, self.shows_private, self._short)

    def _list(self, found: Findings) -> None:
        self.lists, self.listing = self._lists_of(found), self.listing + 1

    # Choosing

    def tick(self, id: str, as_shown: str, is_ticked: bool) -> None:
        self._require(Stage.CHOOSING)
        if (entries := self.lists.named(id, as_shown)) is None:
            raise NotAsShownError
        for entry in entries:
            if is_ticked:
                self.unticked.pop(entry.path, None)
            else:
                self.unticked.setdefault(entry.path, entry)
        self.look_again()

    def take_kind(self, kind: str, is_taken: bool) -> None:
        self._require(Stage.CHOOSING)
        self.include = self.include | {kind} if is_taken else self.include - {kind}
        left_out = set(NEEDS_INCLUDE) - self.include  # their ticks are no longer to be seen
        self.unticked = {p: e for p, e in self.unticked.items() if e.why not in left_out}
        self.look_again()

    def show_private(self, is_shown: bool) -> None:
        self.shows_private = is_shown
        self._list(self.lists.found)

    def look_again(self) -> None:
        if self.stage is Stage.OVER:
            self.verdict = None
            return self._begin(self._judge)
        self._require(Stage.CHOOSING)
        self.proposed, self.notice = None, ""
        self._begin(self._plan)

    def _plan(self, work: Work) -> None:
        proposed = self._propose(work)
        with self.lock:
            if not work.is_stopped:
                self._show(proposed)

    def _show(self, proposed: Proposed) -> None:
        self.stage, self.proposed = Stage.CHOOSING, proposed
        self._list(proposed.found)

    def _propose(self, work: Work) -> Proposed:
        work.report("listing the files", 0, 0)
        with self.lock:
            unticked, include = list(self.unticked.values()), sorted(self.include)
        self.run.choose(Unticked((e.files, e.others) for e in unticked), include)
        plan, problem = self.run.plan(work.report), ""
        unticked = self._still_unticked(unticked)
        due = self._state.held_files.due_back(self._runner.run, self.run.may_come_back)
        try:
            require_room(plan)
        except DedupdError as error:
            problem = str(error)
        found = findings.of_plan(self.run, replace(plan, steps=(*due.steps, *plan.steps)), unticked)
        pictures = (
            s.fingerprint.digest for s in plan.steps if isinstance(s, Add) and s.fingerprint
        )
        shown = (f for e in found.tickable.values() for f in (*e.files, e.ours) if f)
        excluded = sorted(entry.path for entry in unticked)
        version = digest_of(
            [*found.lines, *pictures, sorted(stamps_of(shown).items()), excluded, include]
        )
        return Proposed(plan, due, found, version, totals_of(found.lines), problem)

    def _still_unticked(self, entries: list[Entry]) -> list[Entry]:
        """After a pass, which ends the untick of each picture that has changed."""
        in_force = self.run.inventory.drive.unticked
        with self.lock:
            for entry in entries:
                if entry.path not in in_force and self.unticked.get(entry.path) is entry:
                    del self.unticked[entry.path]
                    self.notice = _TICKED_AGAIN
        return [entry for entry in entries if entry.path in in_force]

    # Copying

    def confirm(self, version: str) -> None:
        self._require(Stage.CHOOSING)
        if not (shown := self.proposed) or shown.version != version or shown.problem:
            raise NotAsShownError
        self.stage, self.notice, self.report = Stage.COPYING, "", None
        self._begin(lambda work: self._import(shown, work))

    def stop(self) -> None:
        self._require(Stage.COPYING)
        self.work.stop()

    def _import(self, shown: Proposed, work: Work) -> None:
        report = Report(is_undo=False)
        try:
            fresh = self._propose(work)
            is_as_shown = fresh.version == shown.version
            if is_as_shown and fresh.due.steps:
                report.count(restored := self._put_back(fresh.due, lambda _: True))
                if restored:  # it is told of even if the import goes no further
                    self.report = replace(report, is_complete=True)
                fresh = self._propose(work)
                is_as_shown = set(fresh.found.lines) <= set(shown.found.lines)
        except BaseException:
            with self.lock:
                self.stage, self.notice = Stage.CHOOSING, "Nothing was copied."
            raise
        if fresh.problem or not is_as_shown:
            with self.lock:
                self.notice = "" if is_as_shown else _CHANGED
                return self._show(fresh)
        self.private |= fresh.found.private
        before = self._last_batch()
        try:
            if fresh.plan.steps:
                self.destination.keep()
            outcomes = self.run.carry_out(fresh.plan, self._unless_stopped(work))
            self._follow(fresh.plan, outcomes, report, work, "copying")
        finally:
            with self.lock:
                last = self._state.gate.batches.last()
                if last and last.key != before and last.command == fresh.plan.command:
                    self._batch = last.key
                self.stage, self.report, self.proposed = Stage.OVER, report, None
                self._list(Findings())
                self._begin(self._judge)

    def _unless_stopped(self, work: Work) -> RunAll:
        """A step that has begun is finished, so the report tells of every one."""

        def checked(task: Task[Any]) -> Task[Any]:
            if work.is_stopped:
                raise StoppedError
            return (yield from task)

        return lambda tasks: self._runner.map(map(checked, tasks))

    def _follow(
        self, plan: Plan, outcomes: Iterator[Outcome], report: Report, work: Work, doing: str
    ) -> None:
        done = []
        work.progress = doing, 0, len(plan.steps)
        try:
            for number, (step, outcome) in enumerate(outcomes, 1):
                if isinstance(outcome, StoreError | FolderTakenError):
                    raise outcome
                if not isinstance(outcome, Exception):
                    done.append(step)
                elif not isinstance(outcome, StoppedError):
                    report.failed.append((next(step.files()).path, text.cause(outcome)))
                if not work.is_stopped:
                    work.progress = doing, number, len(plan.steps)
        except (DedupdError, OSError) as error:
            report.problem = text.cause(error)
        report.count(done)
        report.is_complete = len(done) == len(plan.steps)
        # Only what this very plan has left without a keeper. The next plan shows any other file.
        touched = {line.path for line in plan.files()}
        due = self._state.held_files.due_back(self._runner.run, self.run.may_come_back)
        report.count(
            self._put_back(
                due, lambda held: not touched.isdisjoint((held.lead.path, held.lead.keeper))
            )
        )

    def _put_back(self, due: Plan, is_wanted: Callable[[QuarantineRecord], bool]) -> list[Restore]:
        """Gives those that came back."""
        steps = {s.held.id: s for s in due.steps if isinstance(s, Restore) and is_wanted(s.held)}
        if steps:
            self._state.held_files.recheck_all(self._runner.run, lambda held: held.id in steps)
        return [step for id, step in steps.items() if id not in self._state.gate.held_table]

    # The verdict

    def _judge(self, work: Work) -> None:
        work.report("listing the files", 0, 0)
        last_batch, inventory = self._last_batch(), self.run.inventory
        self.run.take_stock(work.report)
        verdict = Verdict(list(verdict_on(inventory)), last_batch)
        with self.lock:
            if work.is_stopped:
                return
            self._still_unticked(list(self.unticked.values()))
            self.verdict = verdict
            self._list(findings.of_verdict(self.run))
            with suppress(OSError):  # the terminal may have been closed
                self._on_verdict()

    def _last_batch(self) -> bytes:
        return last.key if (last := self._state.gate.batches.last()) else b""

    def has_verdict(self, looks_at_files: bool = True) -> bool:
        """Withdraws one that no longer holds, as after `dedupd undo` or a change of cards."""
        if self.verdict and self.verdict.last_batch != self._last_batch():
            self.verdict = None
        if self.verdict and looks_at_files:
            start = time.monotonic()
            if self.run.inventory.is_outdated():
                self.verdict = None
            self._check_due = next_due(start)
        return bool(self.verdict)

    def keep_verdict_true(self, is_a_poll: bool = False) -> bool:
        """Whether it had to be withdrawn. Not every poll looks at the files, which is slow."""
        looks_at_files = not is_a_poll or time.monotonic() >= self._check_due
        if not self.verdict or self.has_verdict(looks_at_files):
            return False
        self.look_again()
        return True

    def choose_again(self) -> None:
        """To take in what is left."""
        self._require(Stage.OVER)
        self.stage, self.report, self.verdict = Stage.CHOOSING, None, None
        self._list(Findings())
        self.look_again()

    # Undo

    @property
    def can_undo(self) -> bool:
        return self.stage is Stage.OVER and self._batch == self._last_batch() != b""

    def undo_plan(self) -> tuple[undoing.Undo, str]:
        """With its version. It is that of `dedupd undo`, while this import is the last change."""
        if not ((undo := undoing.last_undo(self._state.gate)) and undo.batch.key == self._batch):
            raise NotAsShownError
        return undo, digest_of([*undo.plan.files(), sorted(undo.staying)])

    def undo(self, version: str) -> None:
        self._require(Stage.OVER)
        undo, now = self.undo_plan()
        if now != version:
            raise NotAsShownError
        self.stage, self.verdict = Stage.UNDOING, None
        self._list(Findings())
        self._begin(lambda work: self._undo(undo, work))

    def _undo(self, undo: undoing.Undo, work: Work) -> None:
        report = Report(is_undo=True, failed=[(p, str(why)) for p, why in undo.staying.items()])
        try:
            outcomes = undoing.carry_out(self._state.gate, undo, self._unless_stopped(work))
            self._follow(undo.plan, outcomes, report, work, "undoing")
        finally:
            with self.lock:
                is_to_be_tried_again = self._batch == self._last_batch()
                self.stage = Stage.OVER if is_to_be_tried_again else Stage.CHOOSING
                self.report = report
                self.look_again()
