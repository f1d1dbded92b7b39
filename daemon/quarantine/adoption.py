"""Read a quarantine's own records into an index that lacks them."""

import os

from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import RECORDS, Held, RecordError


def adopt(mover: Mover, held_table: HeldTable, root: str, folder: str) -> list[tuple[str, str]]:
    """Take in the records that the index lacks. Returns those that cannot be read, and why."""
    records, damaged = os.path.join(folder, RECORDS), []
    if os.path.realpath(records) != records or not os.access(records, os.R_OK):
        return []
    with mover.exclusive():
        unfinished = mover.journal.ids()
        found = []
        for name in sorted(os.listdir(records)):
            id, path = name.removesuffix(".json"), os.path.join(records, name)
            if id == name or id in unfinished or not os.path.isfile(path):
                continue
            known = held_table.get(id)
            if known and (known.quarantine == folder or os.path.exists(known.record_path)):
                continue
            try:
                with open(path, "rb") as file:
                    held = Held.unpack(file.read(1 << 20)).found_in(root, folder)
            except (OSError, RecordError) as error:
                damaged.append((path, str(error)))
                continue
            if held.id == id:
                found.append(held)
        mover.take_in(found)
    return damaged
