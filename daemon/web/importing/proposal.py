"""The plan that the import page shows, and what a tick does to it before it is made again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dedupd.daemon.engine.plan import Add, Plan, PlanLine
from dedupd.daemon.planners.drives.findings import MissingReason
from dedupd.daemon.planners.drives.import_run import ImportRun
from dedupd.daemon.planners.drives.importing import require_room
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.web.importing import findings
from dedupd.daemon.web.importing.findings import Entry, Findings, digest_of
from dedupd.daemon.web.importing.ticks import Ticks
from dedupd.index import blob
from dedupd.index.errors import DedupdError

Totals = dict[str, dict[str, int]]  # the files and bytes of each action


def totals_of(lines: Iterable[PlanLine]) -> Totals:
    totals: Totals = {}
    for line in lines:
        total = totals.setdefault(line.action, {"files": 0, "bytes": 0})
        total["files"] += 1
        total["bytes"] += line.size
    return totals


@dataclass(frozen=True)
class Shown:
    """What the user agrees to. It has no steps: those are made anew, and must give the same."""

    found: Findings
    lines: frozenset[PlanLine]
    unticked: frozenset[str]
    grounds: str  # a digest of the files behind it, ticked or not
    problem: str  # why it cannot be carried out

    @cached_property
    def version(self) -> str:
        """Only a request that names it confirms the plan."""
        return digest_of([self.grounds, hash(self.lines), hash(self.unticked)])

    @cached_property
    def totals(self) -> Totals:
        return totals_of(self.found.lines)

    def is_the_same_as(self, other: "Shown") -> bool:
        ours, theirs = ((e.grounds, e.unticked, e.lines) for e in (self, other))
        return ours == theirs

    def after_tick(self, entries: Sequence[Entry], is_ticked: bool) -> "Shown | None":
        """Their own lines come or go. None if the tick may do more, which only a plan can tell."""
        changing = [entry for entry in entries if (entry.path in self.unticked) == is_ticked]
        if self.problem or not all(entry.own_lines for entry in changing):
            return None
        paths, own = {e.path for e in changing}, [line for e in changing for line in e.own_lines]
        if not is_ticked:
            lines, unticked = self.lines.difference(own), self.unticked | paths
            found = replace(self.found, lines=[line for line in self.found.lines if line in lines])
            return replace(self, found=found, lines=lines, unticked=unticked)
        targets = {line.path for line in own}
        if len(targets) < len(own) or any(line.path in targets for line in self.found.lines):
            return None  # another file has got that name meanwhile
        veiled = (e for e in changing if e.why is MissingReason.PRIVATE)
        private = self.found.private | {line.path for e in veiled for line in e.own_lines}
        found = replace(self.found, lines=[*self.found.lines, *own], private=private)
        return replace(
            self, found=found, lines=self.lines.union(own), unticked=self.unticked - paths
        )


@dataclass(frozen=True, slots=True)
class Proposed:
    """A plan that has just been made from the disk."""

    plan: Plan
    due: Plan  # what must first come back from the quarantine
    shown: Shown


def propose(
    run: ImportRun, ticks: Ticks, due_back: Callable[[], Plan], progress: Progress
) -> Proposed:
    progress("listing the files", 0, 0)
    unticked = ticks.hand_to(run)
    plan, problem = run.plan(progress), ""
    unticked, due = ticks.still_in_force(unticked, run), due_back()
    try:
        require_room(plan)
    except DedupdError as error:
        problem = str(error)
    found = findings.of_plan(run, replace(plan, steps=(*due.steps, *plan.steps)), unticked)
    entries = found.tickable.values()
    digests = {blob.true_path(f.path): f.fingerprint.digest for e in entries for f in e.files}
    adds = (step for step in plan.steps if isinstance(step, Add))
    digests |= {step.source: step.fingerprint.digest for step in adds if step.fingerprint}
    grounds = [*sorted(digests.items()), *sorted(e.as_shown for e in entries), run.asked.include]
    paths = frozenset(entry.path for entry in unticked)
    shown = Shown(found, frozenset(found.lines), paths, digest_of(grounds), problem)
    return Proposed(plan, due, shown)
