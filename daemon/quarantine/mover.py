"""The one place where users' files move. docs/architecture.md gives the order of writes.

Each action is: a durable intent, the files, then its conclusion in `recovery`.
"""

import errno
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.quarantine import folders, transfer
from dedupd.daemon.quarantine.attributes import Attributes
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.journal import Action, Intent, Journal
from dedupd.daemon.quarantine.record import MOST_BYTES, Held
from dedupd.daemon.quarantine.recovery import Recovery, bring_back, is_intact
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.daemon.system.claims import claimed
from dedupd.daemon.system.clock import this_boot
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.paths import relative
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.records import FileState, Mark, Stamp
from dedupd.index.storage.store import Store

_LOW_ON_ROOM = 1 << 20


class Mover:
    """Holds, restores and purges files, one action at a time across all processes."""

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
        self._log, self._state_dir = log, state_dir
        self.journal = Journal(state_dir)
        self._recovery = Recovery(self.journal, store, index_writer, held_table, roots, log)
        self._lock_path = os.path.join(state_dir, "moves.lock")
        self._turn, self._depth = threading.RLock(), 0
        self._busy_since = 0.0

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """No other thread or process moves anything meanwhile, and nothing is half done."""
        with self._turn, ExitStack() as stack:
            self._depth += 1
            try:
                if self._depth == 1:
                    self._busy_since = time.monotonic()
                    stack.enter_context(locked(self._lock_path))
                    self._recovery.conclude_all()
                yield
            finally:
                self._depth -= 1

    def seconds_busy(self) -> float:
        """How long it has been moving files, or waiting for another process to. For any thread."""
        return time.monotonic() - self._busy_since if self._depth else 0.0

    def recover(self) -> None:
        if self.journal.ids():
            with self.exclusive():
                pass

    def can_reach(self, held: Held) -> bool:
        return self._recovery.can_reach(held)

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
        with self.exclusive(), claimed([held.root], self._state_dir):
            attributes = tuple(Attributes.of(part.path) for part in held.parts)
            held = replace(held, attributes=attributes, boot=this_boot(held.time))
            if len(held.pack()) > MOST_BYTES // 2:
                raise OSError(errno.E2BIG, "its extended attributes are too large to be recorded")
            self.journal.keep_reserve()
            folders.make_quarantine(held)
            with self._intent(Intent(Action.HOLD, held, by)):
                _write_record(held)
                for part, stamp in zip(held.parts, stamps, strict=True):
                    folders.make_way(held, part)
                    transfer.move(part.path, part.held, held.id)
                    # Another file may have taken its name between the check and the rename.
                    same = stamp.survives_rename_as(Stamp.of(os.lstat(part.held)))
                    if not same and not is_intact(part):
                        raise ChangedError(part.path)
            if held.id not in self._held_table:
                raise ChangedError(held.lead.keeper)

    def restore(self, held: Held, by: str, reason: str = "", as_arrival: bool = False) -> str:
        """Where the picture is now: beside its old place, if that is taken."""
        with self.exclusive(), claimed([held.root], self._state_dir):
            held = self._require(held)
            if not (paths := [part.path for part in held.parts if os.path.lexists(part.held)]):
                raise DedupdError(f"{held.lead.held} is gone; run `dedupd check --repair`")
            free = dict(zip(paths, transfer.free_names(paths, "restored"), strict=True))
            targets = tuple(free.get(part.path, part.path) for part in held.parts)
            with self._intent(Intent(Action.RESTORE, held, by, reason, targets, as_arrival)):
                for part, target in zip(held.parts, targets, strict=True):
                    bring_back(held, part, target)
            return targets[0]

    def purge(self, held: Held, by: str) -> None:
        """The caller has verified the keeper, inside the same `exclusive`."""
        with self.exclusive(), claimed([held.root], self._state_dir):
            self._require(held)
            with self._intent(Intent(Action.PURGE, held, by)):
                for part in held.parts:
                    durable.remove_file(part.held)

    def write_off(self, held: Held) -> None:
        with self.exclusive():
            self._require(held)
            reason = "it was taken out of the quarantine, or deleted, by hand or by another program"
            with self._intent(Intent(Action.WRITE_OFF, held, "user", reason)):
                pass

    def relink(self, held: Held) -> None:
        """Record another keeper, or a truer time."""
        with self.exclusive():
            held = self._require(held)
            durable.make_folders(os.path.dirname(held.record_path), 0o700)
            _write_record(held)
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
            marks = Mark.WAS_WHOLE | Mark.RESTORED
            self._index_writer.add_placed(target, None, FileState.LIBRARY, marks)
            self._log.append([event("restored", target, by="user", reason="it had no record")])
            return target

    def _require(self, held: Held) -> Held:
        """`held`, with the attributes that were recorded for it."""
        if not (recorded := self._held_table.get(held.id)):
            raise DedupdError(f"{held.lead.path} is no longer in quarantine")
        if not self.can_reach(held):
            raise DedupdError(f"{held.root} or its quarantine is offline; plug it in and try again")
        if held.id in self.journal.ids():
            raise DedupdError(f"a move of {held.lead.path} is unfinished; run `dedupd check`")
        return replace(held, attributes=recorded.attributes)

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
                self._recovery.conclude(intent, recovering=True)
            raise
        self._recovery.conclude(intent, recovering=False)


def _write_record(held: Held) -> None:
    durable.write_file(held.record_path, held.pack())
    transfer.give_to_owner_of(held.record_path, held.quarantine)
