"""Conclude an action: bring the index, the log and the journal into line with the disk.

It looks only at what is on disk, so it serves alike after success, an error or a crash.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

from dedupd.daemon.event_log import Event, EventLog, event
from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.journal import Action, Intent, Journal
from dedupd.daemon.quarantine.record import Held, Part
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.index.errors import DedupdError
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import FileState, Mark
from dedupd.index.storage.store import Store


@dataclass(frozen=True, slots=True)
class Recovery:
    """Finishes or undoes what an intent began. The caller holds the mover's lock."""

    _journal: Journal
    _store: Store
    _index_writer: IndexWriter
    _held_table: HeldTable
    _roots: Roots
    _log: EventLog

    def conclude_all(self) -> None:
        for id in self._journal.ids():
            # What cannot be concluded now stays in the journal, where `check` reports it.
            with suppress(OSError, DedupdError):
                intent = self._journal.read(id)
                if self.can_reach(intent.held):
                    self.conclude(intent, recovering=True)

    def can_reach(self, held: Held) -> bool:
        """A quarantine that is missing from its root was deleted; elsewhere, it is unplugged."""
        is_there = held.is_in_its_root or os.path.isdir(held.quarantine)
        return is_there and self._roots.is_online(held.lead.path)

    def conclude(self, intent: Intent, recovering: bool) -> None:
        held = intent.held
        if intent.action is Action.HOLD:
            events = self._conclude_hold(intent, recovering)
        elif intent.action is Action.RESTORE:
            events = self._conclude_restore(intent)
        else:
            events = self._conclude_removal(intent)
        if recovering:
            self._log.append_once(events)
        else:
            self._log.append(events, sync=True)
        for part in held.parts:
            transfer.prune_folders(os.path.dirname(part.held), held.quarantine)
        self._journal.close(intent)

    def _conclude_hold(self, intent: Intent, recovering: bool) -> list[Event]:
        held = intent.held
        if held.id not in self._held_table:
            for part in held.parts if recovering else ():
                _drop_leftovers(part, part.path, held.id)
            moved = [part for part in held.parts if os.path.lexists(part.held)]
            whole = len(moved) == len(held.parts) and (not recovering or all(map(is_intact, moved)))
            # A keeper that left with the copy was the same file, seen through another mount.
            if not whole or not all(os.path.lexists(part.keeper) for part in held.parts):
                targets = transfer.free_names([p.path for p in moved], "restored") if moved else []
                for part, target in zip(moved, targets, strict=True):
                    bring_back(held, part, target)
                durable.remove_file(held.record_path + durable.TEMPORARY)
                durable.remove_file(held.record_path)
                return []
            with self._store.writing():
                self._held_table.put(held)
                self._held_table.count_quarantining(held.lead.path, held.lead.digest, +1)
                for part in held.parts:
                    self._index_writer.remove(part.path)
        fields = {"id": held.id, "kind": held.kind.value, "by": intent.by}
        return [
            event("quarantined", part.path, keeper=part.keeper, held=part.held, **fields)
            | ({"reason": held.reason} if part is held.lead else {"companion_of": held.lead.path})
            for part in held.parts
        ]

    def _conclude_restore(self, intent: Intent) -> list[Event]:
        held = intent.held
        pairs = list(zip(held.parts, intent.targets, strict=True))
        for part, target in pairs:
            durable.remove_file(transfer.partial_name(target, held.id))
            _drop_if_at(part, target)
        if all(os.path.lexists(part.held) for part in held.parts):
            return []  # nothing has moved, so nothing has happened
        for number, (part, target) in enumerate(pairs):
            if os.path.lexists(part.held):
                [free] = transfer.free_names([target], "restored")
                if free != target:
                    pairs[number] = part, free
                    self._journal.write(replace(intent, targets=tuple(t for _, t in pairs)))
                bring_back(held, part, free)
        state = FileState.ARRIVAL if intent.as_arrival else FileState.LIBRARY
        marks = Mark.WAS_WHOLE | (Mark.RESTORED if intent.by == "user" else 0)
        durable.remove_file(held.record_path)
        with self._store.writing():
            if held.id in self._held_table:
                self._held_table.remove(held.id)
                self._held_table.count_quarantining(held.lead.path, held.lead.digest, -1)
                root = self._roots.of(held.lead.path)
                for part, target in pairs if root and root.watched else ():
                    is_picture = part is held.lead and not held.is_old_sidecar
                    fingerprint = held.fingerprint if is_picture else None
                    with suppress(FileNotFoundError):
                        self._index_writer.add_placed(target, fingerprint, state, marks)
        reason = {"reason": intent.reason} if intent.reason else {}
        return [
            event("restored", target, id=held.id, by=intent.by, **reason)
            | ({"origin": part.path} if target != part.path else {})
            for part, target in pairs
        ]

    def _conclude_removal(self, intent: Intent) -> list[Event]:
        held = intent.held
        if all(os.path.lexists(part.held) for part in held.parts):
            return []
        if intent.action is Action.PURGE:
            for part in held.parts:
                durable.remove_file(part.held)
        durable.remove_file(held.record_path)
        self._held_table.remove(held.id)
        if intent.action is Action.WRITE_OFF:
            return [event("missing", p.path, id=held.id, reason=intent.reason) for p in held.parts]
        return [
            event("purged", p.path, id=held.id, keeper=p.keeper, by=intent.by) for p in held.parts
        ]


def is_intact(part: Part) -> bool:
    return not os.path.islink(part.held) and digest_of(part.held)[0] == part.digest


def bring_back(held: Held, part: Part, target: str) -> None:
    if os.path.lexists(part.held):
        recorded = held.attributes_of(part)
        # Where the file's own mode was not kept, its folders' are no model either.
        is_kept = not recorded or recorded.mode == os.lstat(part.held).st_mode & 0o777
        transfer.make_way(target, part.held if is_kept else "")
        transfer.move(part.held, target, held.id, recorded)


def _drop_if_at(part: Part, outside: str) -> None:
    """A move cut short can leave a file in both places. Only the quarantine's is ever removed."""
    both = os.path.lexists(part.held) and os.path.lexists(outside)
    if both and transfer.same_content(part.held, outside):
        durable.remove_file(part.held)


def _drop_leftovers(part: Part, outside: str, id: str) -> None:
    durable.remove_file(transfer.partial_name(part.held, id))
    durable.remove_file(transfer.partial_name(outside, id))
    if part.size and os.path.lexists(part.held) and not os.path.getsize(part.held):
        durable.remove_file(part.held)  # the empty file that claims a name on exFAT
    _drop_if_at(part, outside)
