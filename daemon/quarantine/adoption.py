"""Read a quarantine's own records into an index that lacks them."""

import os
from dataclasses import replace

from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import MOST_BYTES, RECORDS, QuarantineRecord, RecordError
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.attributes import own_user


def adopt(
    mover: Mover, held_table: HeldTable, roots: Roots, root: str, folder: str
) -> list[tuple[str, str]]:
    """Take in the records that the index lacks. Returns those that cannot be read, and why."""
    records, damaged = os.path.join(folder, RECORDS), []
    if os.path.realpath(records) != records or not _can_list(records):
        return []
    with mover.exclusive():
        unfinished = mover.journal.unfinished()
        found = []
        for name in sorted(os.listdir(records)):
            id, path = name.removesuffix(".json"), os.path.join(records, name)
            if id == name or id in unfinished or not os.path.isfile(path):
                continue
            known = held_table.get(id)
            if known and known.quarantine == folder:
                continue
            is_successor = not known or _succeeds(known, root, roots)
            if known and not (is_successor or roots.ranks_before(root, known.root)):
                continue
            try:
                stored = _read(path)
            except (OSError, RecordError) as error:
                damaged.append((path, str(error)))
                continue
            # A backup has the same records. The folder that a record names gets it back.
            if stored.id == id and (is_successor or stored.root == root):
                found.append(stored.found_in(root, folder))
        mover.take_in(found)
    return damaged


def _succeeds(known: QuarantineRecord, root: str, roots: Roots) -> bool:
    """Whether its folder may have moved here. One that is only looked at is not the library."""
    may_follow = roots.in_library(root) or not roots.in_library(known.root)
    return bool(may_follow) and not os.path.exists(known.record_path)


def _can_list(folder: str) -> bool:
    """It simply tries, because access() ignores the capabilities of the systemd unit."""
    try:
        os.scandir(folder).close()
    except OSError:
        return False
    return True


def _read(path: str) -> QuarantineRecord:
    with open(path, "rb") as file:
        held, writer = QuarantineRecord.unpack(file.read(MOST_BYTES)), os.fstat(file.fileno())
    if writer.st_uid in (0, own_user()):
        return held
    theirs = (each.as_set_by(writer.st_uid, writer.st_gid) for each in held.attributes)
    return replace(held, attributes=tuple(theirs))
