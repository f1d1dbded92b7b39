"""The one place where users' files move. docs/architecture.md gives the order of writes.

Each action is: a durable intent, the files, then `_conclude`. Concluding looks only at
what is on disk, so it serves alike after success, after an error and after a crash.
"""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from dedupd.daemon.event_log import Event, EventLog, event
from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.journal import Action, Intent, Journal
from dedupd.daemon.quarantine.record import RECORDS, Held, Part
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.paths import relative
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.imaging.files import digest_of
from dedupd.index.records import FileState, Fingerprint, Mark, Stamp
from dedupd.index.storage.store import Store

_LOW_ON_ROOM = 1 << 20


class Mover:
    def __init__(
        self,
        state_dir: str,
        store: Store,
        index_writer: IndexWriter,
        held_table: HeldTable,
        roots: Roots,
        log: EventLog,
    ) -> None:
        self._store, self._index_writer, self._held_table = store, index_writer, held_table
        self._roots, self._log = roots, log
        self.journal = Journal(state_dir)
        self._lock_path = os.path.join(state_dir, "moves.lock")
        self._turn, self._depth = threading.RLock(), 0

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """No other thread or process moves anything meanwhile, and nothing is half done."""
        with self._turn, ExitStack() as stack:
            self._depth += 1
            try:
                if self._depth == 1:
                    stack.enter_context(locked(self._lock_path))
                    self._recover()
                yield
            finally:
                self._depth -= 1

    def recover(self) -> None:
        if self.journal.ids():
            with self.exclusive():
                pass

    def _recover(self) -> None:
        for id in self.journal.ids():
            # What cannot be concluded now stays in the journal, where `check` reports it.
            with suppress(OSError, DedupdError):
                intent = self.journal.read(id)
                if self.can_reach(intent.held):
                    self._conclude(intent, recovering=True)

    def can_reach(self, held: Held) -> bool:
        records = os.path.join(held.quarantine, RECORDS)
        return self._roots.is_online(held.lead.path) and os.path.isdir(records)

    def place_for(self, root: str, quarantine: str, paths: list[str]) -> list[str]:
        """Free places in the quarantine, in a folder for the day, with their tree kept."""
        day, attempt = time.strftime("%Y-%m-%d"), 1
        while True:
            batch = os.path.join(quarantine, day if attempt == 1 else f"{day}.{attempt}")
            places = [os.path.join(batch, relative(path, root)) for path in paths]
            if all(map(transfer.is_free, places)) or not os.path.lexists(batch):
                return places
            attempt += 1

    def hold(self, held: Held, stamps: list[Stamp], by: str) -> None:
        """The caller has checked the files against `stamps`, inside the same `exclusive`."""
        with self.exclusive():
            self.journal.keep_reserve()
            records = os.path.join(held.quarantine, RECORDS)
            transfer.refuse_links(records)
            durable.make_folders(records, 0o700)
            with self._intent(Intent(Action.HOLD, held, by)):
                durable.write_file(held.record_path, held.pack())
                for part, stamp in zip(held.parts, stamps, strict=True):
                    transfer.make_way(part.held, part.path)
                    transfer.move(part.path, part.held, held.id)
                    # Another file may have taken its name between the check and the rename.
                    same = stamp.survives_rename_as(Stamp.of(os.lstat(part.held)))
                    if not same and not _is_intact(part):
                        raise ChangedError(part.path)
            if held.id not in self._held_table:
                raise ChangedError(held.lead.keeper)

    def restore(self, held: Held, by: str, reason: str = "", as_arrival: bool = False) -> str:
        """Where the picture is now: beside its old place, if that is taken."""
        with self.exclusive():
            self._require(held)
            if not any(os.path.lexists(part.held) for part in held.parts):
                raise DedupdError(f"{held.lead.held} is gone; run `dedupd check --repair`")
            targets = tuple(transfer.free_names([part.path for part in held.parts], "restored"))
            with self._intent(Intent(Action.RESTORE, held, by, reason, targets, as_arrival)):
                for part, target in zip(held.parts, targets, strict=True):
                    _bring_back(part, target, held.id)
            return targets[0]

    def purge(self, held: Held, by: str) -> None:
        """The caller has verified the keeper, inside the same `exclusive`."""
        with self.exclusive():
            self._require(held)
            with self._intent(Intent(Action.PURGE, held, by)):
                for part in held.parts:
                    durable.remove_file(part.held)

    def write_off(self, held: Held) -> None:
        with self.exclusive():
            self._require(held)
            reason = "it was taken out of the quarantine, or deleted, by hand"
            with self._intent(Intent(Action.WRITE_OFF, held, "user", reason)):
                pass

    def relink(self, held: Held) -> None:
        """Record another keeper."""
        with self.exclusive():
            self._require(held)
            durable.write_file(held.record_path, held.pack())
            self._held_table.put(held)

    def take_in(self, records: list[Held]) -> None:
        """Records from a quarantine that the index did not know."""
        with self.exclusive():
            adopted = [event("adopted", h.lead.path, id=h.id, held=h.lead.held) for h in records]
            self._log.append(adopted, sync=True)
            with self._store.writing():
                for held in records:
                    self._held_table.put(held)
                self._held_table.mark_for_recheck([held.id for held in records])

    def return_stray(self, path: str, target: str, quarantine: str) -> str:
        """Put back a file that no record accounts for."""
        with self.exclusive():
            [target] = transfer.free_names([target], "restored")
            transfer.make_way(target, path)
            transfer.move(path, target, "stray")
            transfer.prune_folders(os.path.dirname(path), quarantine)
            self._index_writer.add_placed(
                target, None, FileState.LIBRARY, Mark.WAS_WHOLE | Mark.RESTORED
            )
            self._log.append([event("restored", target, by="user", reason="it had no record")])
            return target

    def add(self, path: str, data: bytes, fingerprint: Fingerprint, id: str) -> str:
        """Store a new picture, beside `path` if that is taken."""
        with self.exclusive():
            transfer.make_way(path)
            transfer.refuse_links(os.path.dirname(path))
            partial = transfer.partial_name(path, id)
            try:
                durable.write_file(partial, data, 0o666)
                transfer.give_to_owner_of(partial, os.path.dirname(path))
                [path] = transfer.free_names([path], "uploaded")
                transfer.move(partial, path, id)
            finally:
                durable.remove_file(partial)
            self._index_writer.add_placed(path, fingerprint, FileState.LIBRARY, Mark.WAS_WHOLE)
            self._log.append([event("uploaded", path)])
            return path

    def _require(self, held: Held) -> None:
        if held.id not in self._held_table:
            raise DedupdError(f"{held.lead.path} is no longer in quarantine")
        if not self.can_reach(held):
            raise DedupdError(f"{held.root} or its quarantine is offline; plug it in and try again")
        if held.id in self.journal.ids():
            raise DedupdError(f"a move of {held.lead.path} is unfinished; run `dedupd check`")

    @contextmanager
    def _intent(self, intent: Intent) -> Iterator[None]:
        frees_room = intent.action is not Action.HOLD
        if frees_room and shutil.disk_usage(self.journal.folder).free < _LOW_ON_ROOM:
            self.journal.spend_reserve()
        try:
            self.journal.write(intent)
            yield
        except (OSError, DedupdError):
            with suppress(OSError, DedupdError):
                self._conclude(intent, recovering=True)
            raise
        self._conclude(intent, recovering=False)

    def _conclude(self, intent: Intent, recovering: bool) -> None:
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
        self.journal.close(intent)

    def _conclude_hold(self, intent: Intent, recovering: bool) -> list[Event]:
        held = intent.held
        if held.id not in self._held_table:
            for part in held.parts if recovering else ():
                _drop_leftovers(part, part.path, held.id)
            moved = [part for part in held.parts if os.path.lexists(part.held)]
            whole = len(moved) == len(held.parts) and (
                not recovering or all(map(_is_intact, moved))
            )
            # A keeper that left with the copy was the same file, seen through another mount.
            if not whole or self._lost_keeper(held):
                targets = transfer.free_names([p.path for p in moved], "restored") if moved else []
                for part, target in zip(moved, targets, strict=True):
                    _bring_back(part, target, held.id)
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

    def _lost_keeper(self, held: Held) -> bool:
        return not all(os.path.lexists(part.keeper) for part in held.parts)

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
                    self.journal.write(replace(intent, targets=tuple(t for _, t in pairs)))
                _bring_back(part, free, held.id)
        state = FileState.ARRIVAL if intent.as_arrival else FileState.LIBRARY
        marks = Mark.WAS_WHOLE | (Mark.RESTORED if intent.by == "user" else 0)
        durable.remove_file(held.record_path)
        with self._store.writing():
            if held.id in self._held_table:
                self._held_table.remove(held.id)
                self._held_table.count_quarantining(held.lead.path, held.lead.digest, -1)
                root = self._roots.of(held.lead.path)
                for part, target in pairs if root and root.watched else ():
                    fingerprint = held.fingerprint if part is held.lead else None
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


def _is_intact(part: Part) -> bool:
    return not os.path.islink(part.held) and digest_of(part.held)[0] == part.digest


def _bring_back(part: Part, target: str, id: str) -> None:
    if os.path.lexists(part.held):
        transfer.make_way(target, part.held)
        transfer.move(part.held, target, id)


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
