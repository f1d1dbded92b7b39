"""How far the import page has come, and which request leads on from there."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum

from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.summary import shortener
from dedupd.daemon.state.destination import Destination
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.daemon.web.importing import findings
from dedupd.daemon.web.importing.carrying_out import Carrier, Report
from dedupd.daemon.web.importing.findings import Findings, digest_of
from dedupd.daemon.web.importing.lists import Lists
from dedupd.daemon.web.importing.proposal import Proposed, Shown, propose
from dedupd.daemon.web.importing.ticks import Ticks
from dedupd.daemon.web.importing.verdict import Verdict, last_batch
from dedupd.daemon.web.page.background import Work
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.errors import DedupdError

_CORRECTED = "The plan has been made again, and is not quite what was shown a moment ago."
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


class ImportSession:
    """Requests hold `lock`, and return at once. Only one Work at a time uses the `run`."""

    def __init__(
        self,
        run: ImportRun,
        state: StateFolder,
        runner: ThreadedPool,
        destination: Destination,
        on_verdict: Callable[[bool], None],  # it is told whether one is given or taken back
        catch_up: Callable[[], None],
    ) -> None:
        self._catch_up, self._may_have_moved = catch_up, False
        self.run, self._state, self._carrier = run, state, Carrier(run, state, runner)
        self.destination, self._on_verdict = destination, on_verdict
        self.lock, self._turn = threading.RLock(), threading.Lock()
        self.stage, self.notice, self.shows_private = Stage.CHOOSING, "", False
        self.ticks = Ticks(run.asked.include, self.lock, self._tell_of_lapse)
        self.shown: Shown | None = None  # None while it is not known what the ticks give
        self.report: Report | None = None
        self.verdict: Verdict | None = None
        self.private = set[str]()  # as `Findings.private`, of every plan that was carried out
        self._batch, self._is_closed = b"", False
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
                if self._may_have_moved:
                    self._may_have_moved = False
                    self._catch_up()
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

    def _tell_of_lapse(self) -> None:
        self.notice = _TICKED_AGAIN

    # Choosing

    def tick(self, id: str, as_shown: str, is_ticked: bool) -> None:
        """Most ticks can be confirmed at once, since a confirmed plan is made anew in any case."""
        self._require(Stage.CHOOSING)
        if (entries := self.lists.named(id, as_shown)) is None:
            raise NotAsShownError
        self.ticks.tick(entries, is_ticked)
        foreseen = self.shown and self.shown.after_tick(entries, is_ticked)
        self._plan_again()
        if foreseen:
            self.shown, self.listing = foreseen, self.listing + 1
            self.lists.take_lines_of(foreseen.found)

    def take_kind(self, kind: str, is_taken: bool) -> None:
        self._require(Stage.CHOOSING)
        self.ticks.take_kind(kind, is_taken)
        self._plan_again()

    def show_private(self, is_shown: bool) -> None:
        self.shows_private = is_shown
        self._list(self.lists.found)

    def look_again(self) -> None:
        self._may_have_moved = True
        if self.stage is Stage.OVER:
            self._set_verdict(None)
            return self._begin(self._judge)
        self._plan_again()

    def _plan_again(self) -> None:
        self._require(Stage.CHOOSING)
        self.shown, self.notice = None, ""
        self._begin(self._plan)

    def _plan(self, work: Work) -> None:
        shown = self._propose(work).shown
        with self.lock:
            if not work.is_stopped:
                if self.shown and not self.shown.is_the_same_as(shown):
                    self.notice = self.notice or _CORRECTED
                self._show(shown)

    def _show(self, shown: Shown) -> None:
        self.stage, self.shown = Stage.CHOOSING, shown
        self._list(shown.found)

    def _propose(self, work: Work) -> Proposed:
        """A picture that is no longer found in the library may only have been moved there."""
        known = set(self.run.inventory.safe) | {e.path for e in self.run.left if e.keeper}
        proposed = propose(self.run, self.ticks, self._carrier.due_back, work.report)
        if any(each.path in known and not each.keeper for each in self.run.left):
            self._catch_up()
            proposed = propose(self.run, self.ticks, self._carrier.due_back, work.report)
        return proposed

    # Copying

    def confirm(self, version: str) -> None:
        self._require(Stage.CHOOSING)
        if not (shown := self.shown) or shown.version != version or shown.problem:
            raise NotAsShownError
        self.stage, self.notice, self.report = Stage.COPYING, "", None
        self._begin(lambda work: self._import(shown, work))

    def stop(self) -> None:
        self._require(Stage.COPYING)
        self.work.stop()

    def _import(self, shown: Shown, work: Work) -> None:
        report = Report(is_undo=False)
        try:
            fresh = self._propose(work)
            is_as_shown = fresh.shown.is_the_same_as(shown)
            if is_as_shown and fresh.due.steps:
                report.count(restored := self._carrier.put_back(fresh.due, lambda _: True))
                if restored:  # it is told of even if the import goes no further
                    self.report = replace(report, is_complete=True)
                fresh = self._propose(work)
                is_as_shown = fresh.shown.lines <= shown.lines
        except BaseException:
            with self.lock:
                self.stage, self.notice = Stage.CHOOSING, "Nothing was copied."
            raise
        if fresh.shown.problem or not is_as_shown:
            with self.lock:
                self.notice = "" if is_as_shown else _CHANGED
                return self._show(fresh.shown)
        self.private |= fresh.shown.found.private
        before = last_batch(self._state.gate)
        try:
            if fresh.plan.steps:
                self.destination.keep()
            self._carrier.copy(fresh.plan, report, work)
        except (DedupdError, OSError) as error:  # the verdict's Work takes this one's place
            report.problem = text.cause(error)
        finally:
            with self.lock:
                last = self._state.gate.batches.last()
                if last and last.key != before and last.command == fresh.plan.command:
                    self._batch = last.key
                self.stage, self.report, self.shown = Stage.OVER, report, None
                self._list(Findings())
                self._begin(self._judge)

    # The verdict

    def _judge(self, work: Work) -> None:
        verdict = Verdict.on(self.run, work.report)
        with self.lock:
            if work.is_stopped:
                return
            self.ticks.still_in_force(list(self.ticks.unticked.values()), self.run)
            self._list(findings.of_verdict(self.run))
            self._set_verdict(verdict)

    def _set_verdict(self, verdict: Verdict | None) -> None:
        is_news, self.verdict = verdict or self.verdict, verdict
        if is_news:
            with suppress(OSError):  # the terminal may have been closed
                self._on_verdict(bool(verdict))

    def keep_verdict_true(self, is_a_poll: bool = False) -> bool:
        """Whether it had to be withdrawn."""
        if not self.verdict or self.verdict.holds(is_a_poll):
            return False
        self.look_again()
        return True

    def choose_again(self) -> None:
        """To take in what is left."""
        self._require(Stage.OVER)
        self.stage, self.report = Stage.CHOOSING, None
        self._set_verdict(None)
        self._list(Findings())
        self.look_again()

    # Undo

    @property
    def can_undo(self) -> bool:
        return self.stage is Stage.OVER and self._batch == last_batch(self._state.gate) != b""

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
        self.stage = Stage.UNDOING
        self._set_verdict(None)
        self._list(Findings())
        self._begin(lambda work: self._undo(undo, work))

    def _undo(self, undo: undoing.Undo, work: Work) -> None:
        report = Report(is_undo=True, failed=[(p, str(why)) for p, why in undo.staying.items()])
        try:
            self._carrier.undo(undo, report, work)
        except (DedupdError, OSError) as error:
            report.problem = text.cause(error)
        finally:
            with self.lock:
                is_to_be_tried_again = self._batch == last_batch(self._state.gate)
                self.stage = Stage.OVER if is_to_be_tried_again else Stage.CHOOSING
                self.report = report
                self.look_again()
