"""Check the journal, the quarantine, the log and the index against each other."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dedupd.daemon import event_log
from dedupd.daemon.quarantine.record import RECORDS, Held, RecordError, quarantine_of
from dedupd.daemon.roots.exclusions import is_litter
from dedupd.daemon.roots.registry import was_deleted
from dedupd.daemon.state.folder import StateFolder, is_running
from dedupd.daemon.state.status import without_keeper
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import is_within, walk
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import digest_of

REPAIR = "dedupd check --repair"
CATCH_UP = "dedupd run --once"


@dataclass(frozen=True, slots=True)
class Finding:
    """Something that is wrong, and how to mend it."""

    path: str
    problem: str
    remedy: str  # a command


def audit(state: StateFolder) -> Iterator[Finding]:
    # Under the lock, so that a move under way is not mistaken for one cut short.
    with state.mover.exclusive():
        records = list(state.held_table)
        found = [*_journal(state), *_strays(state, records), *_log(state, records)]
    yield from found
    yield from _offline_keepers(state)
    for held in records:
        if state.mover.can_reach(held):
            problems = list(_held(state, held))
            if problems and state.held_table.get(held.id) == held:
                yield from problems


def _offline_keepers(state: StateFolder) -> Iterator[Finding]:
    files, places = Counter[str](), state.roots.offline_places()
    for held in without_keeper(state.held_table, state.roots):
        keeper = held.lead.keeper
        offline = (place for place in places if is_within(keeper, place))
        files[next(offline, os.path.dirname(keeper))] += len(held.parts)
    for place, count in files.items():
        problem = f"it is offline, which leaves {text.count(count, 'held file')} without a keeper"
        if (root := state.roots.of(place)) and not was_deleted(root):
            problem += "; plug it in, unless it is gone for good"
            yield Finding(place, problem, f"dedupd forget {shlex.quote(place)}")
        else:
            yield Finding(place, problem, CATCH_UP)


def _journal(state: StateFolder) -> Iterator[Finding]:
    journal = state.mover.journal
    for id in journal.ids():
        try:
            intent = journal.read(id)
        except RecordError as error:
            yield Finding(journal.path_of(id), f"a journal entry cannot be read: {error}", REPAIR)
            continue
        problem = f"a {intent.action} is unfinished: its drive is offline, full or read-only"
        yield Finding(intent.held.lead.path, problem, "dedupd check")


def quarantines(state: StateFolder, records: list[Held]) -> dict[str, str]:
    """Each quarantine that is online, and its root."""
    found = {held.quarantine: held.root for held in records}
    for root in state.roots.remembered():
        for place in (None, state.settings.quarantine_dir):
            found[quarantine_of(root.path, place)] = root.path
    online = state.roots.is_online
    return {place: root for place, root in found.items() if online(root) and os.path.isdir(place)}


def unrecorded_files(state: StateFolder, records: list[Held], folder: str) -> Iterator[str]:
    known = {path for held in records for path in (held.record_path, *(p.held for p in held.parts))}
    items = walk(folder, lambda item: is_litter(item.name, item.is_dir()))
    return (item.path for item in items if not item.is_dir() and item.path not in known)


def _strays(state: StateFolder, records: list[Held]) -> Iterator[Finding]:
    for folder in quarantines(state, records):
        for path in unrecorded_files(state, records, folder):
            is_record = os.path.dirname(path) == os.path.join(folder, RECORDS)
            what = "a record that the index lacks" if is_record else "a held file with no record"
            yield Finding(path, what, REPAIR)


def _held(state: StateFolder, held: Held) -> Iterator[Finding]:
    restore = f"dedupd restore {shlex.quote(held.id)}"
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
        if not held.chosen and state.roots.is_online(part.keeper):
            yield from _keeper(state, part.keeper, part.keeper_digest, part.held, restore)
    for path in held.relies_on:
        if state.roots.is_online(path) and not os.path.lexists(path):
            problem = f"{path}, which stands for some of what it holds, is gone"
            yield Finding(
                held.lead.held, problem, CATCH_UP if _scan_would_see(state, path) else restore
            )


def _scan_would_see(state: StateFolder, path: str) -> bool:
    """A folder that was only pruned is never scanned, and a running daemon has had its chance."""
    root = state.roots.of(path)
    return bool(root and root.watched) and not is_running(state.state_dir)


def _keeper(
    state: StateFolder, path: str, digest: bytes, held_path: str, restore: str
) -> Iterator[Finding]:
    entry = state.catalog.entry(path)
    try:
        found, stamp = digest_of(path)
    except (OSError, ChangedError):
        found, stamp = b"", None
    if found != digest:
        # A scan sees a keeper that was deleted or edited, but not one that has rotted.
        unseen = (entry and entry.stamp == stamp) or not _scan_would_see(state, path)
        problem = f"its keeper {path} is gone or has changed"
        yield Finding(held_path, problem, restore if unseen else CATCH_UP)


def record_is_sound(held: Held) -> bool:
    try:
        with open(held.record_path, "rb") as file:
            return Held.unpack(file.read()).found_in(held.root, held.quarantine) == held
    except (OSError, RecordError):
        return False


def _log(state: StateFolder, records: list[Held]) -> Iterator[Finding]:
    log, damaged = state.log, 0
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
    for held in unlogged(state, records):
        yield Finding(held.lead.path, "its move is not in the log", REPAIR)


def unlogged(state: StateFolder, records: list[Held]) -> list[Held]:
    """But for moves so old that their part of the log has been rotated away."""
    log = state.log
    oldest = next(log.read(), None) if os.path.exists(log.files()[0]) else None
    since = oldest["time"] if oldest else ""
    logged = {e.get("id") for e in log.read(b'"id"') if e["event"] in ("quarantined", "adopted")}
    return [h for h in records if h.id not in logged and event_log.timestamp(h.time) > since]
