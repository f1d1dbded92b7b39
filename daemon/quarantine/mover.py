"""The one place where users' files move. docs/architecture.md gives the order of writes.

An action takes a group of pictures. It writes their intents, then moves the files, and then has
`recovery` conclude them. So a group needs hardly more syncs of the disk than one picture does.
"""

import errno
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.quarantine import folders, transfer
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.journal import Action, Intent, Journal
from dedupd.daemon.quarantine.record import MOST_BYTES, QuarantineRecord
from dedupd.daemon.quarantine.recovery import Recovery, bring_back, is_intact
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import Attributes, give_to_owner_of
from dedupd.daemon.system.claims import claimed
from dedupd.daemon.system.clock import this_boot
from dedupd.daemon.system.errors import all_at_once, each_of, only
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.paths import relative
from dedupd.index import system
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.records import FileState, Mark, Stamp
from dedupd.index.storage.store import Store

if TYPE_CHECKING:
    from dedupd.daemon.quarantine.proof import Proof

_LOW_ON_ROOM = 1 << 20


class Move(NamedTuple):
    """A picture to hold or purge, and the proof that nothing is lost with it."""

    held: QuarantineRecord
    proof: "Proof"


class Return(NamedTuple):
    """A held picture to put back."""

    held: QuarantineRecord
    reason: str = ""
    as_arrival: bool = False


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
        """How long it has been moving files, or waiting for the lock. Any thread may ask."""
        return time.monotonic() - self._busy_since if self._depth else 0.0

    def recover(self) -> None:
        if self.journal.ids():
            with self.exclusive():
                pass

    def can_reach(self, held: QuarantineRecord) -> bool:
        return self._recovery.reach()(held)

    def place_for(self, root: str, quarantine: str, paths: list[str]) -> list[str]:
        """A free place for each path: the day's folder, and then its path from the root."""
        day, attempt = time.strftime("%Y-%m-%d"), 1
        while True:
            batch = os.path.join(quarantine, day if attempt == 1 else f"{day}.{attempt}")
            places = [os.path.join(batch, relative(path, root)) for path in paths]
            if all(map(transfer.is_free, places)) or not os.path.lexists(batch):
                return places
            attempt += 1

    def hold(self, moves: list[Move], by: str) -> list[str | Exception]:
        """Gives each picture's place in the quarantine, or why it stayed where it was.

        The caller has checked the files inside the same `exclusive`. No file of one move may be
        a file or a keeper of another.
        """
        make_quarantine, made_ways = cache(folders.make_quarantine), set[tuple[str, str]]()
        proofs, boot = {move.held.id: move.proof for move in moves}, this_boot(time.time())

        def intend(move: Move) -> Intent:
            attributes = tuple(Attributes.of(part.path) for part in move.held.parts)
            held = replace(move.held, attributes=attributes, boot=boot)
            if any(each.extended for each in attributes) and len(held.pack()) > MOST_BYTES // 2:
                raise OSError(errno.E2BIG, "its extended attributes are too large to be recorded")
            folders.require_short_paths(held)
            claim(held.root)
            make_quarantine(held.root, held.quarantine)
            folders.require_privacy(held)
            return Intent(Action.HOLD, held, by)

        def act(intent: Intent) -> None:
            held, proof = intent.held, proofs[intent.held.id]
            proof.require_valid_for(*(part.path for part in held.parts))
            for part in held.parts:
                if (way := (held.quarantine, os.path.dirname(part.held))) not in made_ways:
                    folders.make_way(held, part)
                    made_ways.add(way)
                transfer.move(part.path, part.held, held.id)
                # Another file may have taken its name between the check and the rename.
                same = proof.seen.stamps[part.path].survives_rename_as(
                    Stamp.of(system.lstat(part.held))
                )
                if not same and not is_intact(part):
                    raise ChangedError(part.path)

        def place_of(intent: Intent) -> str:
            if intent.held.id not in self._held_table:
                raise ChangedError(intent.held.lead.keeper)
            return intent.held.lead.held

        with self._working() as claim:
            self.journal.keep_reserve()
            return each_of(
                all_at_once(each_of(moves, intend), partial(self._carry_out, act)), place_of
            )

    def restore(self, returns: list[Return], by: str) -> list[str | Exception]:
        """Gives where each picture is now: beside its old place, if that is taken."""

        def intend(wanted: Return) -> Intent:
            held = require(wanted.held)
            claim(held.root)
            if not (paths := [part.path for part in held.parts if os.path.lexists(part.held)]):
                raise DedupdError(f"{held.lead.held} is gone; run `dedupd check --repair`")
            is_apart = wanted.as_arrival and _has_a_newer_companion(held)
            sets = [[path] for path in paths] if is_apart else [paths]
            names = (name for each in sets for name in transfer.free_names(each, "restored"))
            free = dict(zip(paths, names, strict=True))
            targets = tuple(free.get(part.path, part.path) for part in held.parts)
            return Intent(Action.RESTORE, held, by, wanted.reason, targets, wanted.as_arrival)

        def act(intent: Intent) -> None:
            for part, target in zip(intent.held.parts, intent.targets, strict=True):
                bring_back(intent.held, part, target)

        with self._working() as claim:
            require = self._requirer()
            done = all_at_once(each_of(returns, intend), partial(self._carry_out, act))
            return each_of(done, lambda intent: intent.targets[0])

    def purge(self, moves: list[Move], by: str) -> list[str | Exception]:
        """The caller has verified the keepers, inside the same `exclusive`."""

        proofs = {move.held.id: move.proof for move in moves}

        def intend(move: Move) -> Intent:
            claim(require(move.held).root)
            return Intent(Action.PURGE, move.held, by)

        def act(intent: Intent) -> None:
            proofs[intent.held.id].require_valid_for(*(part.held for part in intent.held.parts))
            for part in intent.held.parts:
                durable.unlink(part.held)

        with self._working() as claim:
            require = self._requirer()
            done = all_at_once(each_of(moves, intend), partial(self._carry_out, act))
            return each_of(done, lambda _: "")

    def write_off(self, held: QuarantineRecord) -> None:
        with self.exclusive():
            self._requirer()(held)
            reason = "it was taken out of the quarantine, or deleted, by hand or by another program"
            only(self._carry_out(lambda _: None, [Intent(Action.WRITE_OFF, held, "user", reason)]))

    def relink(self, held: QuarantineRecord) -> None:
        """Rewrites a record, for example with another keeper or a corrected time."""
        with self.exclusive():
            held = self._requirer()(held)
            durable.make_folders(os.path.dirname(held.record_path), 0o700)
            _write_records([held])
            self._held_table.put(held)

    def take_in(self, records: list[QuarantineRecord]) -> None:
        """Adds records that were found in a quarantine, and that the index did not know."""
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
            durable.sync_folders_of([target, path])
            transfer.prune_folders(os.path.dirname(path), quarantine)
            marks = Mark.WAS_WHOLE | Mark.RESTORED
            self._index_writer.add_placed(target, None, FileState.LIBRARY, marks)
            self._log.append([event("restored", target, by="user", reason="it had no record")])
            return target

    @contextmanager
    def _working(self) -> Iterator[Callable[[str], None]]:
        """Takes the lock. Yields a function that claims a root for as long as that is held."""
        with self.exclusive(), ExitStack() as claims:
            yield cache(lambda root: claims.enter_context(claimed([root], self._state_dir)))

    def _requirer(self) -> Callable[[QuarantineRecord], QuarantineRecord]:
        """Makes a function that checks that a held file can be acted on, under the lock.

        The function gives the record with the attributes that were stored for it.
        """
        can_reach, unfinished = self._recovery.reach(), self.journal.unfinished()

        def require(held: QuarantineRecord) -> QuarantineRecord:
            if not (recorded := self._held_table.get(held.id)):
                raise DedupdError(f"{held.lead.path} is no longer in the quarantine")
            if not can_reach(held):
                remedy = "plug it in and try again"
                raise DedupdError(f"{held.root} or its quarantine is offline; {remedy}")
            if held.id in unfinished:
                raise DedupdError(f"a move of {held.lead.path} is unfinished; run `dedupd check`")
            return replace(held, attributes=recorded.attributes)

        return require

    def _carry_out(
        self, act: Callable[[Intent], None], intents: list[Intent]
    ) -> list[Intent | Exception]:
        """All the intents are written at once, then each is acted on, then all are concluded."""
        name, is_hold = intents[0].held.id, intents[0].action is Action.HOLD
        if not is_hold and shutil.disk_usage(self.journal.folder).free < _LOW_ON_ROOM:
            self.journal.spend_reserve()
        try:
            self.journal.write(name, intents)
            _write_records([intent.held for intent in intents if is_hold])
        except OSError:
            with suppress(OSError, DedupdError):
                self._recovery.conclude(name, intents, {each.held.id for each in intents})
            raise
        results = zip(intents, each_of(intents, act), strict=True)
        failed = {intent.held.id: error for intent, error in results if error}
        errors = self._recovery.conclude(name, intents, failed) | failed
        return [errors.get(intent.held.id, intent) for intent in intents]


def _has_a_newer_companion(held: QuarantineRecord) -> bool:
    """Then the picture needs its own name, and only the older companion gets another."""
    taken = (part for part in held.parts[1:] if all(map(os.path.lexists, (part.path, part.held))))
    is_edited = any(not transfer.same_content(part.held, part.path) for part in taken)
    return is_edited and not os.path.lexists(held.lead.path)


def _write_records(records: list[QuarantineRecord]) -> None:
    durable.write_files({held.record_path: held.pack() for held in records})
    for held in records:
        give_to_owner_of(held.record_path, held.quarantine)
