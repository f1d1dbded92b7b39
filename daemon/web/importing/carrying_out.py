"""Carry out the import page's plan or its undo, and count what became of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from dedupd.daemon.engine.plan import Plan, Restore, Step
from dedupd.daemon.gate.gate import Outcome
from dedupd.daemon.planners import undoing
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.daemon.system.claims import FolderTakenError
from dedupd.daemon.web.importing.proposal import Totals, totals_of
from dedupd.daemon.web.page.background import StoppedError, Work
from dedupd.daemon.workers.threaded import ThreadedPool
from dedupd.index.errors import DedupdError, StoreError
from dedupd.index.jobs import RunAll, Task


@dataclass(slots=True)
class Report:
    """What became of the import, or of its undo."""

    is_undo: bool
    totals: Totals = field(default_factory=dict)
    failed: list[tuple[str, str]] = field(default_factory=list)  # each path, and why
    is_complete: bool = False
    problem: str = ""

    def count(self, done: Iterable[Step]) -> None:
        totals = totals_of(Plan(tuple(done)).files())
        for action, earlier in self.totals.items():
            more = totals.get(action, {})
            totals[action] = {name: n + more.get(name, 0) for name, n in earlier.items()}
        self.totals = totals


class Carrier:
    """The only part of the page that changes files."""

    def __init__(self, run: ImportRun, state: StateFolder, runner: ThreadedPool) -> None:
        self._run, self._state, self._runner = run, state, runner

    def copy(self, plan: Plan, report: Report, work: Work) -> None:
        outcomes = self._run.carry_out(plan, self._unless_stopped(work))
        self._follow(plan, outcomes, report, work, "copying")

    def undo(self, undo: undoing.Undo, report: Report, work: Work) -> None:
        outcomes = undoing.carry_out(self._state.gate, undo, self._unless_stopped(work))
        self._follow(undo.plan, outcomes, report, work, "undoing")

    def due_back(self) -> Plan:
        """What must come back from the quarantine, since its keeper is lost."""
        return self._state.held_files.due_back(self._runner.run, self._run.may_come_back)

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
        due = self.due_back()
        report.count(
            self.put_back(
                due, lambda held: not touched.isdisjoint((held.lead.path, held.lead.keeper))
            )
        )

    def put_back(self, due: Plan, is_wanted: Callable[[QuarantineRecord], bool]) -> list[Restore]:
        """Gives those that came back."""
        steps = {s.held.id: s for s in due.steps if isinstance(s, Restore) and is_wanted(s.held)}
        if steps:
            self._state.held_files.recheck_all(self._runner.run, lambda held: held.id in steps)
        return [step for id, step in steps.items() if id not in self._state.gate.held_table]
