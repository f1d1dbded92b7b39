"""Check the journal, the quarantine, the log and the index against each other."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dedupd.daemon import event_log
from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.policy.objections import NO_KEEPER
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.journal import Journal
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import RECORDS, QuarantineRecord, RecordError, quarantine_of
from dedupd.daemon.roots.exclusions import is_litter
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import was_deleted
from dedupd.daemon.state.folder import StateFolder, is_running
from dedupd.daemon.state.status import without_keeper
from dedupd.daemon.system import text
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within, walk
from dedupd.index import system
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import digest_of
from dedupd.index.storage.catalog import Catalog

REPAIR = "dedupd check --repair"


@dataclass(frozen=True, slots=True)
class Problem:
    """Something that is wrong, and how to mend it."""

    path: str
    problem: str
    remedy: str  # a command


def audit_of(state: StateFolder) -> "Audit":
    return Audit(
        catalog=state.catalog,
        held_table=state.held_table,
        held_keepers=HeldKeepers(state.context, state.held_table),
        roots=state.roots,
        mover=state.mover,
        log=state.log,
        quarantine_dir=state.settings.quarantine_dir,
        daemon_is_running=is_running(state.state_dir),
    )


def audit(state: StateFolder) -> Iterator[Problem]:
    return audit_of(state).findings()


@dataclass(frozen=True, slots=True)
class Audit:
    """The things that must agree with each other, and with the disk."""

    catalog: Catalog
    held_table: HeldTable
    held_keepers: HeldKeepers
    roots: Roots
    mover: Mover
    log: EventLog
    quarantine_dir: str | None
    daemon_is_running: bool

    def findings(self) -> Iterator[Problem]:
        # Under the lock, so that a move under way is not mistaken for one cut short.
        with self.mover.exclusive():
            records = list(self.held_table)
            found = [
                *_journal(self.mover.journal),
                *self._strays(records),
                *_log(self.log, records),
            ]
        yield from found
        yield from self._offline_keepers()
        for held in records:
            if self.looks_after(held):
                problems = list(self._held(held))
                if problems and self.held_table.get(held.id) == held:
                    yield from problems

    def _offline_keepers(self) -> Iterator[Problem]:
        files, places = Counter[str](), self.roots.offline_places()
        for held in without_keeper(self.held_table, self.roots):
            keeper = held.lead.keeper
            offline = (place for place in places if is_within(keeper, place))
            files[next(offline, os.path.dirname(keeper))] += len(held.parts)
        for place, count in files.items():
            stranded = text.count(count, "file")
            problem = f"it is offline, which leaves {stranded} in the quarantine without a keeper"
            if root := self.roots.of(place):
                problem += "" if was_deleted(root) else "; plug it in, unless it is gone for good"
                yield Problem(place, problem, f"dedupd forget {native.command_line([place])}")
            else:
                yield Problem(place, problem, REPAIR)

    def quarantines(self, records: list[QuarantineRecord]) -> dict[str, str]:
        """Each quarantine that is online and is not another computer's, and its root."""
        found = {held.quarantine: held.root for held in records}
        for root in self.roots.remembered():
            for place in (None, self.quarantine_dir):
                found[quarantine_of(root.path, place)] = root.path
        ours = {place: root for place, root in found.items() if self.roots.may_change(root)}
        online = self.roots.is_online
        return {
            place: root for place, root in ours.items() if online(root) and os.path.isdir(place)
        }

    def looks_after(self, held: QuarantineRecord) -> bool:
        return self.roots.may_change(held.lead.path) and self.mover.can_reach(held)

    def _strays(self, records: list[QuarantineRecord]) -> Iterator[Problem]:
        for folder in self.quarantines(records):
            for path in unrecorded_files(records, folder):
                is_record = os.path.dirname(path) == os.path.join(folder, RECORDS)
                what = "this record is not in the index" if is_record else "this file has no record"
                yield Problem(path, what, REPAIR)

    def _held(self, held: QuarantineRecord) -> Iterator[Problem]:
        restore = f"dedupd restore {native.command_line([held.id])}"
        if not record_is_sound(held):
            yield Problem(held.record_path, "the record is missing or damaged", REPAIR)
        for part in held.parts:
            try:
                if digest_of(part.held)[0] != part.digest:
                    yield Problem(part.held, "this file has changed in the quarantine", restore)
            except FileNotFoundError:
                yield Problem(part.held, "this file is gone from the quarantine", REPAIR)
            except (OSError, ChangedError) as error:
                yield Problem(part.held, f"this file cannot be read: {text.cause(error)}", restore)
            if not held.chosen and self.roots.is_online(part.keeper):
                yield from self._keeper(part.keeper, part.keeper_digest, part.held, restore)
        failure = None if held.chosen else self.held_keepers.why_keeper_fails(held)
        if failure and failure.why in NO_KEEPER:
            problem = f"its keeper {held.lead.keeper} cannot stand in for it: {failure}"
            yield Problem(held.lead.held, problem, restore)
        for path in held.relies_on:
            if self.roots.is_online(path) and not os.path.lexists(path):
                problem = f"it was moved because {path} had some of its content, and that is gone"
                comes_back = self._scan_would_see(path) and not held.chosen
                yield Problem(held.lead.held, problem, REPAIR if comes_back else restore)

    def _scan_would_see(self, path: str) -> bool:
        """A folder that was only pruned is never scanned; a running daemon has had its chance."""
        root = self.roots.of(path)
        return bool(root and root.watched) and not self.daemon_is_running

    def _keeper(self, path: str, digest: bytes, held_path: str, restore: str) -> Iterator[Problem]:
        entry = self.catalog.entry(path)
        try:
            found, stamp = digest_of(path)
        except (OSError, ChangedError):
            found, stamp = b"", None
        if found != digest:
            # A scan sees a keeper that was deleted or edited, but not one that has rotted.
            unseen = (entry and entry.stamp == stamp) or not self._scan_would_see(path)
            problem = f"its keeper {path} is gone or has changed"
            yield Problem(held_path, problem, restore if unseen else REPAIR)


def _journal(journal: Journal) -> Iterator[Problem]:
    for id in journal.ids():
        try:
            intent = journal.read(id)
        except RecordError as error:
            yield Problem(journal.path_of(id), f"a journal entry cannot be read: {error}", REPAIR)
            continue
        problem = f"a {intent.action} is unfinished: its drive is offline, full or read-only"
        yield Problem(intent.held.lead.path, problem, "dedupd check")


def unrecorded_files(records: list[QuarantineRecord], folder: str) -> Iterator[str]:
    """A backup of a quarantine has its records too, though the index lists each only once."""
    here = (held.found_in(held.root, folder) for held in records if held.quarantine != folder)
    records = [*records, *(held for held in here if os.path.lexists(held.record_path))]
    known = {path for held in records for path in (held.record_path, *(p.held for p in held.parts))}
    items = walk(folder, lambda item: is_litter(item.name, item.is_dir()))
    return (item.path for item in items if not item.is_dir() and item.path not in known)


def record_is_sound(held: QuarantineRecord) -> bool:
    try:
        with open(held.record_path, "rb", opener=system.open_shared) as file:
            return QuarantineRecord.unpack(file.read()).found_in(held.root, held.quarantine) == held
    except (OSError, RecordError):
        return False


def _log(log: EventLog, records: list[QuarantineRecord]) -> Iterator[Problem]:
    damaged = 0
    moves = Counter[tuple[str, str]]()
    for line in log.lines():
        if not (event := event_log.parse(line)):
            damaged += 1
        elif event["event"] == "quarantined":
            moves[str(event.get("id")), event["path"]] += 1
    if damaged:
        yield Problem(log.path, f"the log has {text.count(damaged, 'damaged line')}", REPAIR)
    for (_, path), times in moves.items():
        if times > 1:
            yield Problem(path, f"its move is in the log {times} times", REPAIR)
    for held in unlogged(log, records):
        yield Problem(held.lead.path, "its move is not in the log", REPAIR)


def unlogged(log: EventLog, records: list[QuarantineRecord]) -> list[QuarantineRecord]:
    """But for moves so old that their part of the log has been rotated away."""
    oldest = next(log.read(), None) if os.path.exists(log.files()[0]) else None
    since = oldest["time"] if oldest else ""
    logged = {e.get("id") for e in log.read(b'"id"') if e["event"] in ("quarantined", "adopted")}
    return [h for h in records if h.id not in logged and event_log.timestamp(h.time) > since]
