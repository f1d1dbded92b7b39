"""A plan: every file that an action will touch, as a value that can be shown and then checked."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.merged_facts import MergedFacts
from dedupd.daemon.engine.proving import is_known_whole
from dedupd.daemon.event_log import Event, event
from dedupd.daemon.policy.files import Occasion, Rules
from dedupd.daemon.policy.objections import Why
from dedupd.daemon.quarantine.batches import Emptied, Made
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.quarantine.roles import is_likely
from dedupd.daemon.system.spill import Spill
from dedupd.index.comparison import Kind
from dedupd.index.records import Fingerprint, Mark

# A file that goes in spite of one of these has no true copy, and is the user's own choice.
LOSES_NOTHING = {Why.KEEPER_PASSING, Why.PREFERRED, Why.KEEPER_ON_PURPOSE, Why.ALBUM}
LOSES_NOTHING |= {Why.WORK_TREE, Why.CONFLICT}
FIRST, HOLDS, LAST = b"1", b"2", b"3"  # the order of the steps in a Spill
_NO_PATHS = frozenset[str]()  # one for all steps, since each empty set takes 200 bytes


class PlanLine(NamedTuple):
    """One file of a plan, as the terminal, `--json` and the page show it."""

    action: str  # move, purge, restore, add, remove or share
    path: str
    size: int
    keeper: str = ""  # what stays in its stead
    kind: str = ""
    reason: str = ""
    companion_of: str = ""
    source: str = ""
    only_copy: bool = False  # nothing that stays holds all that it does
    likely: bool = False  # it is taken for a re-encode of its keeper, which is not proven

    def as_event(self) -> Event:
        fields: dict[str, Any] = {name: value for name, value in self._asdict().items() if value}
        del fields["action"], fields["path"]
        fields.pop("size", None)
        return event(f"would {self.action}", self.path, **fields, bytes=self.size)


@dataclass(frozen=True, slots=True)
class QuarantineStep:
    """Move a picture, with its companions, to the quarantine."""

    decision: Decision
    reason: str = ""  # in place of the comparison's
    # Companions whose every picture goes in this plan. The last of those takes them along.
    shared: frozenset[str] = _NO_PATHS

    @property
    def is_choice(self) -> bool:
        return any(each.why not in LOSES_NOTHING for each in self.decision.waived)

    @property
    def is_likely(self) -> bool:
        return self.decision.comparison.kind is Kind.SIMILAR and not self.is_choice

    def is_only_copy(self, path: str) -> bool:
        return self.is_choice and path not in self.decision.twins

    def files(self) -> Iterator[PlanLine]:
        decision, file = self.decision, self.decision.file
        said = [self.reason or decision.comparison.reason, *map(str, decision.waived)]
        if decision.is_merged:
            said.insert(1, "what it adds goes to the keeper first")
        if decision.is_replacement:
            how = "good copy" if decision.comparison.damage else "better file"
            said.append(f"the {how} {decision.keeper.source} takes its place")
        if decision.may_be_another_picture and (decision.is_merged or decision.keeper.source):
            said.append("that both show the same picture is likely, but not proven")
        kind, reason = decision.comparison.kind.value, "; ".join(dict.fromkeys(said))
        lead = PlanLine("move", file.path, file.stamp.size, decision.keeper.path, kind, reason)
        yield lead._replace(only_copy=self.is_choice, likely=self.is_likely)
        for each in (c for c in file.companions if not c.shared_with or c.path in self.shared):
            only = self.is_only_copy(each.path)
            keeper = decision.twins.get(each.path, decision.keeper.path)
            yield PlanLine(
                "move", each.path, each.stamp.size, keeper, kind, "", file.path, "", only
            )


@dataclass(frozen=True, slots=True)
class Restore:
    """Put a held picture back."""

    held: QuarantineRecord
    reason: str = ""
    as_arrival: bool = False
    undoes: bool = False  # so it is refused while the file that replaced it is still there

    def files(self) -> Iterator[PlanLine]:
        for part in self.held.parts:
            lead = "" if part is self.held.lead else self.held.lead.path
            yield PlanLine("restore", part.path, part.size, reason=self.reason, companion_of=lead)


@dataclass(frozen=True, slots=True)
class RestoreStray:
    """Put back a file that lies in a quarantine with no record."""

    found_at: str
    path: str
    quarantine: str

    def files(self) -> Iterator[PlanLine]:
        yield PlanLine("restore", self.path, 0, source=self.found_at)


@dataclass(frozen=True, slots=True)
class Purge:
    """Delete a held picture for good."""

    held: QuarantineRecord

    def files(self) -> Iterator[PlanLine]:
        held = self.held
        for part in held.parts:
            lead = "" if part is held.lead else held.lead.path
            only = held.chosen and (not lead or part.digest != part.keeper_digest)
            file = PlanLine("purge", part.path, part.size, part.keeper, companion_of=lead)
            yield file._replace(only_copy=only, likely=is_likely(held.role) and not lead)


@dataclass(frozen=True, slots=True)
class Add:
    """Make a new file, from the file at `source` or from `data`."""

    path: str
    size: int
    source: str = ""
    data: bytes | None = None
    fingerprint: Fingerprint | None = None
    made_from: tuple[str, ...] = ()  # the files whose facts `data` holds
    reason: str = ""
    companion_of: str = ""
    # What is at that place now, and is held first: a poorer picture, or the bytes of a sidecar.
    replaces: QuarantineStep | bytes | None = None
    family: str = ""  # the first of the files that are added together with it
    marks: Mark = Mark(0)  # noqa: RUF009 - a flag is immutable
    tags: tuple[tuple[str, bytes], ...] = ()  # for one that is made from `data`
    event: str = "added"  # what the log calls it
    merged: MergedFacts | None = None  # what a sidecar gains, which `check` looks for later
    is_rest: bool = False  # it is no picture, and goes to a folder that need not be indexed

    def files(self) -> Iterator[PlanLine]:
        if isinstance(self.replaces, QuarantineStep):
            yield from self.replaces.files()
        elif self.replaces is not None:
            reason = "a new sidecar takes its place, with everything that it has"
            yield PlanLine("move", self.path, len(self.replaces), self.path, reason=reason)
        reason, lead = self.reason, self.companion_of
        yield PlanLine("add", self.path, self.size, "", "", reason, lead, self.source)


@dataclass(frozen=True, slots=True)
class Remove:
    """Delete files that a batch made together, while their sources are there."""

    made: tuple[Made, ...]
    ends_a_merge: bool = True  # if not, the index must keep the facts, since no file may have them

    def files(self) -> Iterator[PlanLine]:
        for made in self.made:
            yield PlanLine("remove", made.path, made.size, source=next(iter(made.sources), ""))


@dataclass(frozen=True, slots=True)
class Share:
    """Let an exact copy that stays use its keeper's blocks."""

    path: str
    keeper: str
    size: int

    def files(self) -> Iterator[PlanLine]:
        yield PlanLine("share", self.path, self.size, self.keeper)


Step = QuarantineStep | Restore | RestoreStray | Purge | Add | Remove | Share


@dataclass(frozen=True, slots=True)
class Plan:
    """Steps in order. One that names its `command` is kept as a batch, for `undo`."""

    steps: Collection[Step]
    by: str = "user"  # or daemon, retention, undo or upload
    rules: Rules = Rules(Occasion.COMMAND)  # noqa: RUF009 - it is frozen
    command: str = ""
    emptied: tuple[str, ...] = ()  # folders to remove at the end, if they are empty by then
    returning: tuple[Emptied, ...] = ()  # folders to bring back first, the outermost first
    # An import may write only in the library's folders, and never in a source that lies in one.
    library: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()

    def files(self) -> Iterator[PlanLine]:
        named = set[str]()  # of the companions that several pictures share
        for step in self.steps:
            yield from (file for file in step.files() if file.path not in named)
            named.update(step.shared if isinstance(step, QuarantineStep) else ())


class Leaving:
    """The files that a plan moves away, and the folders that this leaves empty."""

    def __init__(self, plan: Plan, counts: Callable[[str], bool] = lambda _: True) -> None:
        self._files = Spill[Fingerprint | bool]()
        self.folders, self.gaining, self.emptied = set[str](), set[str](), set[str]()
        for step in plan.steps:
            moved = step.decision if isinstance(step, QuarantineStep) else None
            pair = (moved.file, moved.keeper) if moved else ()
            whole = pair[0].fingerprint if pair and all(map(is_known_whole, pair)) else True
            for file in step.files():
                if file.action == "move" and counts(file.path):
                    self._files.put(os.fsencode(file.path), whole)
                    self.folders.add(os.path.dirname(file.path))
                elif file.action == "add":
                    self.gaining.add(os.path.dirname(file.path))

    def __contains__(self, path: object) -> bool:
        return path in self.emptied or bool(self._files.get(os.fsencode(str(path))))

    def if_whole(self, path: str) -> Fingerprint | None:
        """Of a picture that goes, if a scan has decoded it and its keeper without fault."""
        found = self._files.get(os.fsencode(path))
        return found if isinstance(found, Fingerprint) else None


def restores(chosen: Iterable[QuarantineRecord], table: HeldTable) -> list[Restore]:
    """Also restores a picture that went later, if it took along a companion that they shared."""
    steps = {held.id: Restore(held) for held in chosen}
    for held in [step.held for step in steps.values() if step.held.left]:
        gone = {path for path in held.left if not os.path.lexists(path)}
        for other in filter(None, map(table.get, table.named_like(held.lead.path))):
            if any(part.path in gone for part in other.parts):
                steps.setdefault(other.id, Restore(other))
    return list(steps.values())


def holding(
    decisions: Iterable[Decision], reason: Callable[[Decision], str] | None = None
) -> Spill[Step]:
    """Makes a step for each decision, folder by folder."""
    steps = Spill[Step]()
    sharing = Spill[QuarantineStep]()
    going = set[str]()  # of those that share a companion
    for decision in decisions:
        step = QuarantineStep(decision, reason(decision) if reason else "")
        if any(each.shared_with for each in decision.file.companions):
            sharing.append(step)
            going.add(decision.file.path)
        else:
            steps.append(step, _folder_by_folder(decision.file.path))
    for step in sharing:
        shared = (each for each in step.decision.file.companions if each.shared_with)
        last = frozenset(each.path for each in shared if going.issuperset(each.shared_with))
        steps.append(replace(step, shared=last), _folder_by_folder(step.decision.file.path))
    return steps


def _folder_by_folder(path: str) -> bytes:
    return HOLDS + os.fsencode("\0".join(os.path.split(path)))
