"""Check the journal, the quarantine, the log and the index against each other."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dedupd.daemon import event_log
from dedupd.daemon.quarantine.record import RECORDS, Held, RecordError, quarantine_of
from dedupd.daemon.state.folder import Workspace
from dedupd.daemon.state.status import is_running
from dedupd.daemon.system import text
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import digest_of

REPAIR = "dedupd check --repair"
CATCH_UP = "dedupd run --once"


@dataclass(frozen=True, slots=True)
class Finding:
    path: str
    problem: str
    remedy: str  # a command


def audit(workspace: Workspace) -> Iterator[Finding]:
    # Under the lock, so that a move under way is not mistaken for one cut short.
    with workspace.mover.exclusive():
        records = list(workspace.ledger)
        found = [*_journal(workspace), *_strays(workspace, records), *_log(workspace, records)]
    yield from found
    for held in records:
        if workspace.roots.is_online(held.lead.path):
            problems = list(_held(workspace, held))
            if problems and workspace.ledger.get(held.id) == held:
                yield from problems


def _journal(workspace: Workspace) -> Iterator[Finding]:
    journal = workspace.mover.journal
    for id in journal.ids():
        try:
            intent = journal.read(id)
        except RecordError as error:
            yield Finding(journal.path_of(id), f"a journal entry cannot be read: {error}", REPAIR)
            continue
        problem = f"a {intent.action} is unfinished: its drive is offline, full or read-only"
        yield Finding(intent.held.lead.path, problem, "dedupd check")


def quarantines(workspace: Workspace, records: list[Held]) -> dict[str, str]:
    """Each quarantine that is online, and its root."""
    found = {held.quarantine: held.root for held in records}
    for root in workspace.roots.remembered():
        for place in (None, workspace.settings.quarantine_dir):
            found[quarantine_of(root.path, place)] = root.path
    online = workspace.roots.is_online
    return {
        folder: root for folder, root in found.items() if online(root) and os.path.isdir(folder)
    }


def unrecorded_files(workspace: Workspace, records: list[Held], folder: str) -> Iterator[str]:
    known = {path for held in records for path in (held.record_path, *(p.held for p in held.parts))}
    for parent, folders, names in os.walk(folder):
        folders[:] = [n for n in folders if not workspace.exclusions.is_litter(n, True)]
        paths = (
            os.path.join(parent, n) for n in names if not workspace.exclusions.is_litter(n, False)
        )
        yield from (path for path in paths if path not in known)


def _strays(workspace: Workspace, records: list[Held]) -> Iterator[Finding]:
    for folder in quarantines(workspace, records):
        for path in unrecorded_files(workspace, records, folder):
            is_record = os.path.dirname(path) == os.path.join(folder, RECORDS)
            what = "a record that the index lacks" if is_record else "a held file with no record"
            yield Finding(path, what, REPAIR)


def _held(workspace: Workspace, held: Held) -> Iterator[Finding]:
    restore = f"dedupd restore {shlex.quote(held.id)}"
    if not os.path.isdir(held.quarantine) and workspace.settings.quarantine_dir:
        return
    if not record_is_sound(held):
        yield Finding(held.record_path, "the record is missing or damaged", REPAIR)
    for part in held.parts:
        try:
            if digest_of(part.held)[0] != part.digest:
                yield Finding(part.held, "the held file has changed", restore)
        except FileNotFoundError:
            yield Finding(part.held, "the held file is gone", REPAIR)
        except (OSError, ChangedError) as error:
            yield Finding(part.held, f"the held file cannot be read: {text.cause(error)}", restore)
        if not held.chosen and workspace.roots.is_online(part.keeper):
            yield from _keeper(workspace, part.keeper, part.keeper_digest, part.held, restore)


def _keeper(
    workspace: Workspace, path: str, digest: bytes, held_path: str, restore: str
) -> Iterator[Finding]:
    entry = workspace.catalog.entry(path)
    try:
        found, stamp = digest_of(path)
    except (OSError, ChangedError):
        found, stamp = b"", None
    if found != digest:
        # A scan sees a keeper that was deleted or edited, but not one that has rotted.
        unseen = (entry and entry.stamp == stamp) or is_running(workspace.state_dir)
        problem = f"its keeper {path} is gone or has changed"
        yield Finding(held_path, problem, restore if unseen else CATCH_UP)


def record_is_sound(held: Held) -> bool:
    try:
        with open(held.record_path, "rb") as file:
            return Held.unpack(file.read()).found_in(held.root, held.quarantine) == held
    except (OSError, RecordError):
        return False


def _log(workspace: Workspace, records: list[Held]) -> Iterator[Finding]:
    log, damaged = workspace.log, 0
    moves = Counter[tuple[str, str]]()
    for line in log.lines():
        if not (event := event_log.parse(line)):
            damaged += 1
        elif event["event"] == "quarantined":
            moves[str(event.get("id")), event["path"]] += 1
    if damaged:
        yield Finding(log.path, f"the log has {text.count(damaged, 'damaged line')}", REPAIR)
    for (_, path), times in moves.items():
        if times > 1:
            yield Finding(path, f"its move is in the log {times} times", REPAIR)
    for held in unlogged(workspace, records):
        yield Finding(held.lead.path, "its move is not in the log", REPAIR)


def unlogged(workspace: Workspace, records: list[Held]) -> list[Held]:
    """But for moves so old that their part of the log has been rotated away."""
    log = workspace.log
    oldest = next(log.read(), None) if os.path.exists(log.files()[0]) else None
    since = oldest["time"] if oldest else ""
    logged = {e.get("id") for e in log.read(b'"id"') if e["event"] in ("quarantined", "adopted")}
    return [h for h in records if h.id not in logged and event_log.timestamp(h.time) > since]
