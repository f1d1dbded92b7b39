"""Mend what `audit` finds. The folders and the quarantine are the truth; the index is not."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress

from dedupd.daemon import event_log
from dedupd.daemon.check.audit import Audit, record_is_sound, unlogged, unrecorded_files
from dedupd.daemon.engine.plan import Plan, Restore, RestoreStray
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.quarantine.adoption import adopt
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import FORMAT, RECORDS, RecordError
from dedupd.daemon.roots.registry import read_roots_file
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import INDEX, StateFolder, prepare_state_dir
from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.paths import joined
from dedupd.index.errors import NewerFormatError, StoreError, StoreFullError
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits
from dedupd.index.storage.store import survives_reading

_SET_ASIDE = ".damaged"


def damage_to_index(settings: Settings) -> str:
    """What is wrong with the store itself, found without risking this process."""
    folder = os.path.join(settings.state_dir, INDEX)
    if not os.path.isdir(folder):
        return "the index is missing" if read_roots_file(settings.state_dir) else ""
    if not survives_reading(folder):
        return "the index cannot be read"
    try:
        with StateFolder(settings) as state:
            for _ in state.held_table:
                pass
            return state.catalog.inconsistency()
    except (NewerFormatError, StoreFullError):
        raise
    except (StoreError, RecordError, ValueError, TypeError) as error:
        return str(error).partition(";")[0]


def start_new_index(settings: Settings) -> str:
    """Set the index aside, for a first scan to fill a new one. Returns where the old one is."""
    folder = os.path.join(settings.state_dir, INDEX)
    aside = folder + _SET_ASIDE + time.strftime("-%Y%m%d-%H%M%S")
    prepare_state_dir(settings.state_dir)
    with suppress(FileNotFoundError):
        os.rename(folder, aside)
    return aside


def mend(audit: Audit, gate: Gate) -> Iterator[str]:
    """Says what it did."""
    mover, held_table = audit.mover, audit.held_table
    with mover.exclusive():
        for id in mover.journal.ids():
            try:
                mover.journal.read(id)
            except RecordError:
                _refuse_newer(path := mover.journal.path_of(id))
                os.rename(path, path + _SET_ASIDE)
                yield f"set aside the journal entry {id}"
        for folder, root in audit.quarantines(list(held_table)).items():
            adopt(mover, held_table, audit.roots, root, folder)
        yield from _mend_records(audit, gate)
        yield from _return_strays(audit, gate)
        yield from _mend_log(audit.log, held_table, mover)


def _mend_records(audit: Audit, gate: Gate) -> Iterator[str]:
    mover = audit.mover
    for held in filter(audit.looks_after, audit.held_table):
        present = [os.path.lexists(part.held) for part in held.parts]
        if not any(present):
            mover.write_off(held)
            yield f"wrote off {held.lead.path}, which is gone from the quarantine"
        elif not all(present):
            _put_back(gate, Restore(held, "some of its files were gone"))
            yield f"put back what was left of {held.lead.path}"
        elif not record_is_sound(held):
            mover.relink(held)
            yield f"rewrote {held.record_path}"


def _return_strays(audit: Audit, gate: Gate) -> Iterator[str]:
    """With no record there is no known keeper, so the file goes back. Its place says where."""
    records = list(audit.held_table)
    for folder, root in audit.quarantines(records).items():
        strays = list(unrecorded_files(records, folder))
        for path in [path for path in strays if os.path.dirname(path) == joined(folder, RECORDS)]:
            _refuse_newer(path)
            os.rename(path, os.path.join(folder, RECORDS, f".{os.path.basename(path)}{_SET_ASIDE}"))
            strays.remove(path)
            yield f"set aside the record {path}"
        for path in strays:
            steps = os.path.relpath(path, folder).split(os.sep)
            target = os.path.join(root, *(steps[1:] or steps))
            yield f"put back {_put_back(gate, RestoreStray(path, target, folder))}"


def _put_back(gate: Gate, step: Restore | RestoreStray) -> str:
    return run_here(gate.run(Plan((step,))), Limits())[0]


def _refuse_newer(path: str) -> None:
    with suppress(ValueError, TypeError, LookupError, RecursionError), open(path, "rb") as file:
        if json.load(file)["format"] > FORMAT:
            raise NewerFormatError(f"{path} is of a newer format; upgrade dedupd")


def _mend_log(log: EventLog, held_table: HeldTable, mover: Mover) -> Iterator[str]:
    moves = set()

    def is_sound(line: bytes) -> bool:
        event = event_log.parse(line)
        if not event or event["event"] != "quarantined":
            return bool(event)
        move = str(event.get("id")), event["path"]
        repeated = move in moves
        moves.add(move)
        return not repeated

    with locked(log.lock_path):
        for path in filter(os.path.exists, log.files()):
            with open(path, "rb") as file:
                lines = [(line, is_sound(line)) for line in file]
            if bad := [line for line, sound in lines if not sound]:
                with open(log.path + _SET_ASIDE, "ab") as aside:
                    aside.writelines(bad)
                durable.write_file(path, b"".join(line for line, sound in lines if sound))
                yield f"moved damaged lines from {path} to {log.path}{_SET_ASIDE}"
    if missing := unlogged(log, list(held_table)):
        mover.take_in(missing)
        yield f"added the missing moves to the log: {len(missing):,}"
