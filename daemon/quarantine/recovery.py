"""Conclude an action: bring the index, the log and the journal into line with the disk.

It looks only at what is on disk, so it serves alike after success, an error or a crash.
"""

import os
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from dedupd.daemon.event_log import Event, EventLog, event
from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.journal import Action, Intent, Journal
from dedupd.daemon.quarantine.record import HeldFile, QuarantineRecord
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import Attributes
from dedupd.daemon.system.tags import personal, tags_of
from dedupd.index import system
from dedupd.index.errors import DedupdError
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import FileState, Mark
from dedupd.index.storage.store import Store


@dataclass(frozen=True, slots=True)
class Recovery:
    """Finishes or undoes what the intents of a journal entry began. The caller has the lock."""

    _journal: Journal
    _store: Store
    _index_writer: IndexWriter
    _held_table: HeldTable
    _roots: Roots
    _log: EventLog

    def conclude_all(self) -> None:
        for name in self._journal.ids():
            # What cannot be concluded now stays in the journal, where `check` reports it.
            with suppress(OSError, DedupdError):
                intents = self._journal.read_all(name)
                self.conclude(name, intents, {each.held.id for each in intents}, is_repeat=True)

    def reach(self) -> Callable[[QuarantineRecord], bool]:
        """Makes a function that says whether a held file's drives are online, for one pass."""
        is_online = cache(self._roots.is_online)

        def can_reach(held: QuarantineRecord) -> bool:
            # A quarantine that is missing from its root was deleted; elsewhere, it is unplugged.
            is_there = held.is_in_its_root or os.path.isdir(held.quarantine)
            return is_there and is_online(os.path.dirname(held.lead.path))

        return can_reach

    def conclude(
        self, name: str, intents: list[Intent], cut_short: Container[str], is_repeat: bool = False
    ) -> dict[str, Exception]:
        """Gives, by id, why each intent that remains in the journal could not be concluded.

        `cut_short` has the ids of those whose files may have been left half moved.
        """
        entry, can_reach = {each.held.id: each for each in intents}, self.reach()
        happened, stuck = dict[str, bool](), dict[str, Exception]()
        for id, intent in list(entry.items()):
            try:
                if not can_reach(intent.held):
                    raise DedupdError(f"{intent.held.root} or its quarantine went offline")
                if intent.action is Action.HOLD:
                    happened[id] = self._finish_hold(intent.held, id in cut_short)
                elif intent.action is Action.RESTORE:
                    happened[id] = self._finish_restore(name, entry, id, id in cut_short)
                else:
                    happened[id] = _finish_removal(intent)
            except (OSError, DedupdError) as error:
                stuck[id] = error
        if happened:
            self._write_down([(entry[id], done) for id, done in happened.items()], is_repeat)
            self._journal.write(name, [entry[id] for id in stuck])
        return stuck

    def _write_down(self, settled: list[tuple[Intent, bool]], is_repeat: bool) -> None:
        """Each of these writes is on the disk before the next begins."""
        records = [intent.held for intent, _ in settled]
        paths = [path for held in records for part in held.parts for path in (part.path, part.held)]
        durable.sync_folders_of(paths)
        # A record remains only for a hold that happened, or for another action that did not.
        gone = [i.held.record_path for i, done in settled if done != (i.action is Action.HOLD)]
        durable.remove_files([*gone, *(path + durable.TEMPORARY for path in gone)])
        done = [intent for intent, has_happened in settled if has_happened]
        if done:
            with self._store.writing():
                for intent in done:
                    self._commit(intent)
        events = [each for intent in done for each in _events_of(intent)]
        self._log.append_once(events) if is_repeat else self._log.append(events, sync=True)
        places = {(os.path.dirname(p.held), h.quarantine) for h in records for p in h.parts}
        for folder, quarantine in sorted(places, reverse=True):
            transfer.prune_folders(folder, quarantine)

    def _finish_hold(self, held: QuarantineRecord, is_cut_short: bool) -> bool:
        """Unless all of its files have arrived, those that have go back."""
        if is_cut_short and held.id in self._held_table:
            return True
        for part in held.parts if is_cut_short else ():
            _drop_leftovers(part, held.id)
        moved = [part for part in held.parts if os.path.lexists(part.held)]
        is_whole = len(moved) == len(held.parts) and (
            not is_cut_short or all(map(is_intact, moved))
        )
        # A keeper that left with the copy was the same file, seen through another mount.
        if is_whole and all(_keeper_is_there(held, part) for part in held.parts):
            return True
        targets = transfer.free_names([part.path for part in moved], "restored") if moved else []
        for part, target in zip(moved, targets, strict=True):
            bring_back(held, part, target)
        return False

    def _finish_restore(
        self, name: str, entry: dict[str, Intent], id: str, is_cut_short: bool
    ) -> bool:
        """Once one of its files has gone back, the rest follow."""
        held, targets = entry[id].held, list(entry[id].targets)
        for part, target in zip(held.parts, targets, strict=True) if is_cut_short else ():
            durable.remove_file(transfer.partial_name(target, id))
            _drop_if_at(part, target)
        if all(os.path.lexists(part.held) for part in held.parts):
            return False
        for number, part in enumerate(held.parts):
            if os.path.lexists(part.held):
                [free] = transfer.free_names([targets[number]], "restored")
                if free != targets[number]:
                    targets[number] = free
                    entry[id] = replace(entry[id], targets=tuple(targets))
                    self._journal.write(name, list(entry.values()))
                bring_back(held, part, free)
        return True

    def _commit(self, intent: Intent) -> None:
        held, table = intent.held, self._held_table
        if intent.action is Action.HOLD and held.id not in table:
            table.put(held)
            table.count_quarantining(held.lead.path, held.lead.digest, +1)
            for part in held.parts:
                self._index_writer.remove(part.path)
        elif intent.action is not Action.HOLD and held.id in table:
            table.remove(held.id)
            if intent.action is Action.RESTORE:
                table.count_quarantining(held.lead.path, held.lead.digest, -1)
                self._index_restored(intent)

    def _index_restored(self, intent: Intent) -> None:
        held, root = intent.held, self._roots.of(intent.held.lead.path)
        state = FileState.ARRIVAL if intent.as_arrival else FileState.LIBRARY
        marks = Mark.WAS_WHOLE | (Mark.RESTORED if intent.is_wanted_back else 0)
        for part, target in zip(held.parts, intent.targets, strict=True):
            is_picture = part is held.lead and not held.is_old_sidecar
            with suppress(FileNotFoundError):
                if root:
                    fingerprint = held.fingerprint if is_picture else None
                    self._index_writer.add_placed(target, fingerprint, state, marks)


def _keeper_is_there(held: QuarantineRecord, part: HeldFile) -> bool:
    """A better version that is yet to take its place may come from an archive or a card."""
    return os.path.lexists(part.keeper) or bool(held.awaited and part.keeper == held.lead.keeper)


def _finish_removal(intent: Intent) -> bool:
    """Once one file of a purge is deleted, the rest follow."""
    present = [part.held for part in intent.held.parts if os.path.lexists(part.held)]
    if len(present) == len(intent.held.parts):
        return False
    if intent.action is Action.PURGE:
        durable.remove_files(present)
    return True


def _events_of(intent: Intent) -> list[Event]:
    held, by = intent.held, intent.by
    if intent.action is Action.HOLD:
        fields = {"id": held.id, "kind": held.kind.value, "by": by}
        return [
            event("quarantined", part.path, keeper=part.keeper, held=part.held, **fields)
            | ({"reason": held.reason} if part is held.lead else {"companion_of": held.lead.path})
            for part in held.parts
        ]
    if intent.action is Action.RESTORE:
        reason = {"reason": intent.reason} if intent.reason else {}
        return [
            event("restored", target, id=held.id, by=by, sha256=part.digest.hex(), **reason)
            | ({"origin": part.path} if target != part.path else {})
            for part, target in zip(held.parts, intent.targets, strict=True)
        ]
    if intent.action is Action.WRITE_OFF:
        return [event("missing", p.path, id=held.id, reason=intent.reason) for p in held.parts]
    return [event("purged", p.path, id=held.id, keeper=p.keeper, by=by) for p in held.parts]


def is_intact(part: HeldFile) -> bool:
    return not system.is_link(part.held) and digest_of(part.held)[0] == part.digest


def bring_back(held: QuarantineRecord, part: HeldFile, target: str) -> None:
    if os.path.lexists(part.held):
        recorded = held.attributes_of(part)
        # Where the file's own mode was not kept, its folders' are no model either.
        is_kept = not recorded or recorded.mode == system.lstat(part.held).st_mode & 0o777
        transfer.make_way(target, part.held if is_kept else "")
        if recorded and (since := tags_of(part.held) - personal(recorded.extended)):
            now = (each for each in Attributes.of(part.held).extended if personal([each]) & since)
            extended = dict(recorded.extended) | dict(now)
            recorded = replace(recorded, extended=tuple(extended.items()))
        transfer.move(part.held, target, held.id, recorded)


def _drop_if_at(part: HeldFile, outside: str) -> None:
    """A move cut short can leave a file in both places. Only the quarantine's is ever removed."""
    both = os.path.lexists(part.held) and os.path.lexists(outside)
    if both and transfer.same_content(part.held, outside):
        durable.sync_folders_of([outside])
        durable.remove_file(part.held)


def _drop_leftovers(part: HeldFile, id: str) -> None:
    durable.remove_files(transfer.partial_name(path, id) for path in (part.held, part.path))
    if part.size and os.path.lexists(part.held) and not os.path.getsize(part.held):
        durable.remove_file(part.held)  # the empty file that claims a name on exFAT
    _drop_if_at(part, part.path)
