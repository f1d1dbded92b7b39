"""Say what Undo would undo."""

import os
from typing import Any

from dedupd.daemon.quarantine.batches import Batch, Made, Moved
from dedupd.daemon.quarantine.held_table import HeldTable


def undoable(batch: Batch | None, held_table: HeldTable) -> dict[str, Any] | None:
    """What is left of a batch; None if that is nothing, as when its files were all restored."""
    if not batch or batch.is_purge:
        return None
    steps = batch.steps()
    moved = sum(each.id in held_table for each in steps if isinstance(each, Moved))
    added = sum(os.path.lexists(each.path) for each in steps if isinstance(each, Made))
    said = {"command": batch.command, "time": batch.time, "moved": moved, "added": added}
    return said if moved or added else None
