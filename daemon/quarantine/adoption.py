"""Read a quarantine's own records into an index that lacks them."""

import os
from collections.abc import Iterable
from dataclasses import replace

from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import (
    MOST_BYTES,
    RECORDS,
    QuarantineRecord,
    RecordError,
    quarantine_of,
)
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
            try:
                stored = _read(path)
            except (OSError, RecordError) as error:
                damaged.append((path, str(error)))
                continue
            if stored.id == id and (not known or _takes_over(stored, root, known, roots)):
                found.append(stored.found_in(root, folder))
        mover.take_in(found)
    return damaged


def adopt_where_online(
    mover: Mover, held_table: HeldTable, roots: Roots, paths: Iterable[str]
) -> None:
    """From the roots of these paths, without waiting for their next scan."""
    for root in {root.path for root in map(roots.of, paths) if root}:
        if roots.is_online(root):
            adopt(mover, held_table, roots, root, quarantine_of(root, None))


def _takes_over(stored: QuarantineRecord, root: str, known: QuarantineRecord, roots: Roots) -> bool:
    """A backup has the same records as its original, and so has a folder that has moved.

    A copy stands in while the other is away. The folder that the record names gets it back.
    """
    try:
        is_known_at_home = _read(known.record_path).root == known.root
    except (OSError, RecordError):
        return roots.is_ours(root) or not roots.in_library(known.root)
    return stored.root == root and (not is_known_at_home or roots.ranks_before(root, known.root))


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
