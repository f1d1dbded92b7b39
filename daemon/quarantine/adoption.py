"""Read a quarantine's own records into an index that lacks them."""

import os
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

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
from dedupd.daemon.roots.root import Root
from dedupd.daemon.system.native import native
from dedupd.index import system


def adopt(
    mover: Mover,
    held_table: HeldTable,
    roots: Roots,
    root: str,
    folder: str,
    is_named: bool = False,
) -> list[tuple[str, str]]:
    """Take in the records that the index lacks. Returns those that cannot be read, and why.

    `is_named` says that the user has asked to restore or purge in this very folder.
    """
    records, damaged = os.path.join(folder, RECORDS), []
    if os.path.realpath(records) != records or not _can_list(records):
        return []
    with mover.exclusive():
        unfinished = mover.journal.unfinished()
        found = []
        for name in sorted(os.listdir(records)):
            id, path = name.removesuffix(".json"), os.path.join(records, name)
            if id == name or name.startswith("._") or id in unfinished or not os.path.isfile(path):
                continue
            known = held_table.get(id)
            if known and known.quarantine == folder:
                continue
            try:
                stored = _read(path)
            except (OSError, RecordError) as error:
                damaged.append((path, str(error)))
                continue
            if stored.id == id and (not known or _takes_over(stored, root, known, roots, is_named)):
                found.append(_as_spelled_here(stored.found_in(root, folder)))
        mover.take_in(found)
    return damaged


def quarantines_of(root: Root, quarantine_dir: str | None) -> list[tuple[str, str]]:
    """Each with its folder. In a `quarantine_dir`, it is named for the path that that had then."""
    places = {root.path: root.path} | root.earlier if quarantine_dir else {}
    elsewhere = ((now, quarantine_of(then, quarantine_dir)) for then, now in places.items())
    return [(root.path, quarantine_of(root.path, None)), *elsewhere]


def adopt_where_online(
    mover: Mover,
    held_table: HeldTable,
    roots: Roots,
    paths: Iterable[str],
    quarantine_dir: str | None = None,
    is_named: bool = False,
) -> None:
    """From the roots of these paths, without waiting for their next scan."""
    for path, root in sorted({root.path: root for root in map(roots.of, paths) if root}.items()):
        for place in quarantines_of(root, quarantine_dir) if roots.is_online(path) else ():
            adopt(mover, held_table, roots, *place, is_named)


def _as_spelled_here(held: QuarantineRecord) -> QuarantineRecord:
    """A Mac lists `é` as two letters, on a drive where other systems see one."""
    composed = partial(unicodedata.normalize, "NFC")
    if os.path.lexists(held.lead.held) or not os.path.lexists(composed(held.lead.held)):
        return held
    parts = (
        replace(p, path=composed(p.path), held=composed(p.held), keeper=composed(p.keeper))
        for p in held.parts
    )
    return replace(held, parts=tuple(parts))


def _takes_over(
    stored: QuarantineRecord, root: str, known: QuarantineRecord, roots: Roots, is_named: bool
) -> bool:
    """A backup has the same records as its original, and so has a folder that has moved.

    A copy stands in while the other is away. If both are there, the folder in which the file was
    moved has it, unless that was forgotten. After that, the one that ranks first does.
    """
    try:
        if os.path.realpath(known.quarantine) != known.quarantine:
            raise FileNotFoundError  # it has moved, and left a link
        moved_in = _read(known.record_path).root
    except (OSError, RecordError):
        return is_named or roots.is_ours(root) or not roots.in_library(known.root)
    ours, theirs = (
        (is_home and roots.is_ours(path), roots.is_ours(path), is_home)
        for path, is_home in ((root, stored.root == root), (known.root, moved_in == known.root))
    )
    return ours > theirs or (ours == theirs and roots.ranks_before(root, known.root))


def _can_list(folder: str) -> bool:
    """It simply tries, because access() ignores the capabilities of the systemd unit."""
    try:
        os.scandir(folder).close()
    except OSError:
        return False
    return True


def _read(path: str) -> QuarantineRecord:
    with open(path, "rb", opener=system.open_shared) as file:
        held, writer = QuarantineRecord.unpack(file.read(MOST_BYTES)), system.fstat(file.fileno())
    if writer.st_uid in (0, native.own_user()):
        return held
    theirs = (each.as_set_by(writer.st_uid, writer.st_gid) for each in held.attributes)
    return replace(held, attributes=tuple(theirs))
