"""One request of the user's, from its plan to its outcome. The page calls the gate only here."""

import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from dedupd.daemon.engine.plan import Plan, Restore, Step
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.planners.review.proposals import Proposal, Staying
from dedupd.daemon.system.claims import FolderTakenError
from dedupd.daemon.web.page.background import Background, StoppedError, Work
from dedupd.daemon.web.page.pictures.cards import GoneError
from dedupd.index.errors import StoreError
from dedupd.index.jobs import RunAll, Task

_MOST_KEPT = 5


class Verb(StrEnum):
    """What a plan of the page does."""

    QUARANTINE = "quarantine"
    RESTORE = "restore"
    PURGE = "purge"
    HEAL = "heal"
    UNDO = "undo"


_DOING = {
    Verb.QUARANTINE: "moving to the quarantine",
    Verb.RESTORE: "restoring",
    Verb.PURGE: "deleting",
    Verb.HEAL: "healing",
    Verb.UNDO: "undoing",
}


class Stage(StrEnum):
    """How far an action has come."""

    PLANNING = "planning"
    SHOWN = "shown"
    WORKING = "working"
    OVER = "over"


@dataclass(slots=True)
class ActionResult:
    """What became of a plan's steps."""

    done: Plan = field(default_factory=lambda: Plan(()))
    failed: list[Staying] = field(default_factory=list)
    renamed: list[tuple[str, str]] = field(default_factory=list)  # the name was taken
    not_begun: int = 0


@dataclass(slots=True)
class PageAction:
    """A plan that is made, shown, and once confirmed carried out."""

    verb: Verb
    propose: Callable[[Progress], Proposal]
    work: Work = field(init=False)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    proposal: Proposal | None = None
    revision: int = 0  # how often the plan has turned out stale
    is_confirmed: bool = False
    result: ActionResult | None = None

    @property
    def stage(self) -> Stage:
        if self.work.is_running:
            return Stage.WORKING if self.is_confirmed else Stage.PLANNING
        is_over = self.is_confirmed or self.work.problem or self.work.is_stopped
        return Stage.OVER if is_over else Stage.SHOWN


class Actions:
    """The latest actions. They go on when their page is closed."""

    def __init__(
        self, gate: Gate, run_all: RunAll, background: Background, after: Callable[[Plan], None]
    ) -> None:
        self._gate, self._run_all, self._background, self._after = gate, run_all, background, after
        self._actions: dict[str, PageAction] = {}
        self._lock = threading.Lock()

    def begin(self, verb: Verb, propose: Callable[[Progress], Proposal]) -> PageAction:
        action = PageAction(verb, propose)

        def plan(work: Work) -> None:
            action.proposal = propose(work.report)

        action.work = self._background.start(plan)
        with self._lock:
            idle = [id for id, each in self._actions.items() if not each.work.is_running]
            for id in idle[:-_MOST_KEPT]:
                del self._actions[id]
            self._actions[action.id] = action
        return action

    def get(self, id: str) -> PageAction:
        if not (action := self._actions.get(id)):
            raise GoneError("that plan has expired; ask for it again")
        return action

    def working(self) -> PageAction | None:
        with self._lock:
            return next((a for a in self._actions.values() if a.stage is Stage.WORKING), None)

    def confirm(self, action: PageAction, revision: int) -> None:
        """A second confirmation, or one of a plan that has been replaced, does nothing."""
        with self._lock:
            if action.stage is Stage.SHOWN and revision == action.revision:
                begun = threading.Event()

                def carry_out(work: Work) -> None:
                    begun.wait()
                    self._carry_out(action, work)

                action.work = self._background.start(carry_out)
                action.is_confirmed = True
                begun.set()

    def stop(self, action: PageAction) -> None:
        """A plan that was only shown is dropped, since a long one takes much memory."""
        with self._lock:
            if action.stage is Stage.SHOWN:
                action.proposal = None
            action.work.stop()

    def _carry_out(self, action: PageAction, work: Work) -> None:
        """The plan that was shown, unless the same request would give another by now."""
        shown = action.proposal
        assert shown
        if not (fresh := action.propose(work.report)).is_same_as(shown):
            action.proposal, action.revision, action.is_confirmed = (
                fresh,
                action.revision + 1,
                False,
            )
            return
        action.proposal = None
        del fresh

        def run_all(tasks: Iterable[Task[Any]]) -> Iterator[Any]:
            return self._run_all(_unless_stopped(task, work) for task in tasks)

        if shown.undo:
            outcomes = undoing.carry_out(self._gate, shown.undo, run_all)
        else:
            outcomes = self._gate.carry_out(shown.plan, run_all)
        result, done = ActionResult(), list[Step]()
        work.progress = _DOING[action.verb], 0, len(shown.plan.steps)
        try:
            for number, (step, outcome) in enumerate(outcomes, 1):
                if isinstance(outcome, StoreError | FolderTakenError):
                    work.problem, work.is_stopped = str(outcome), True
                _note(step, outcome, result)
                if isinstance(outcome, str):
                    done.append(step)
                if not work.is_stopped:
                    work.progress = _DOING[action.verb], number, len(shown.plan.steps)
        finally:
            result.done, action.result = Plan(tuple(done)), result
            self._after(result.done)


def _unless_stopped(task: Task[Any], work: Work) -> Task[Any]:
    """A step that has begun is finished, so the result tells of every one."""
    if work.is_stopped:
        raise StoppedError
    return (yield from task)


def _note(step: Step, outcome: str | Exception, result: ActionResult) -> None:
    if isinstance(outcome, StoppedError):
        result.not_begun += 1
    elif isinstance(outcome, Exception):
        result.failed.append(Staying(next(step.files()).path, outcome.with_traceback(None)))
    elif isinstance(step, Restore) and outcome != step.held.lead.path:
        result.renamed.append((step.held.lead.path, os.path.basename(outcome)))
