"""One import from its plan to its verdict, for the terminal and the page alike."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.gate.gate import Gate, Outcome
from dedupd.daemon.planners.drives.findings import Missing, MissingReason
from dedupd.daemon.planners.drives.importing import ImportOptions, plan_import
from dedupd.daemon.planners.drives.inventory import Inventory
from dedupd.daemon.planners.drives.repeats import ImportSelection
from dedupd.daemon.planners.drives.unticked import Unticked
from dedupd.daemon.planners.progress import Progress
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.system.durable import NO_ROOM
from dedupd.daemon.system.paths import is_within_any
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import RunAll

_REMEDY = "the files that were copied are complete, and the same command will copy the rest"


@dataclass(slots=True)
class ImportRun:
    """It may plan again and again, and reads no file twice for that."""

    inventory: Inventory
    asked: ImportOptions
    run_all: RunAll
    gate: Gate
    left: list[Missing] = field(default_factory=list)  # as of the last `take_stock`
    chosen: ImportSelection = field(default_factory=ImportSelection)  # as of the last `plan`

    def choose(self, unticked: Unticked, include: Collection[str]) -> None:
        """As `--exclude` of exactly these files, and as `--include` of these kinds."""
        self.inventory.drive.unticked = unticked
        self.inventory.taken = frozenset(map(MissingReason, include))
        self.asked = replace(self.asked, include=tuple(include))

    def take_stock(self, progress: Progress) -> list[Missing]:
        self.left = list(self.inventory.missing(self.run_all, progress))
        return self.left

    def plan(self, progress: Progress) -> Plan:
        if rest := self.inventory.rest:
            rest.require_its_drive()
        left = self.take_stock(progress)
        if changed := next(self.inventory.drive.changed_since_opened(), ""):
            raise DedupdError(f"{changed} is new or has changed; run the command again to read it")
        plan, self.chosen = plan_import(self.inventory, left, self.asked, self.run_all, progress)
        return plan

    def may_come_back(self, held: QuarantineRecord) -> bool:
        """A source is only read, even if it is an indexed folder with a quarantine."""
        return not is_within_any(held.lead.path, self.inventory.drive.tops)

    def carry_out(self, plan: Plan, pool_map: RunAll) -> Iterator[Outcome]:
        mounted, cache = self.inventory.drive.mounted, self.inventory.cache
        mounted.let_streams_start_again(True)
        try:
            for step, outcome in self.gate.carry_out(plan, mounted.running_on(pool_map)):
                if isinstance(outcome, Exception):
                    self._stop_if_all_would_fail((step, outcome))
                elif isinstance(step, Add) and step.fingerprint:
                    entry = cache.context.catalog.entry(step.path)
                    if entry:
                        cache.note_digest(step.path, step.fingerprint.digest, entry.stamp)
                yield step, outcome
        finally:
            mounted.let_streams_start_again(False)

    def _stop_if_all_would_fail(self, failure: Outcome) -> None:
        """As at a full disk or a pulled card."""
        step, error = failure
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            folder = self.asked.folder
            if isinstance(step, Add) and step.is_rest:
                folder = os.path.dirname(step.path)
            raise DedupdError(f"the disk of {folder} is full; {_REMEDY}")
        if gone := [top for top in self.inventory.drive.tops if _is_gone(top)]:
            raise DedupdError(f"{gone[0]} has gone, as if it were unplugged; {_REMEDY}")


def _is_gone(source: str) -> bool:
    try:
        return not (os.path.isfile(source) or os.listdir(source))
    except OSError:
        return True
