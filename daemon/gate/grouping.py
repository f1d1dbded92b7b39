"""Choose the steps that are carried out together, so that they share the syncs of the disk."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from typing import Any, NamedTuple

from dedupd.daemon.engine.plan import Add, Purge, QuarantineStep, Restore, Step
from dedupd.daemon.system.paths import folded

# A group has a file open for each step, and keeps other processes from moving anything.
MOST_STEPS = 128
_MOST_BYTES = 256 << 20
_MOST_SECONDS = 2.0  # that the first step of a group waits for the checks of the rest


class _Footprint(NamedTuple):
    """The names that a step changes, and those that it relies on, in one letter case."""

    changes: set[str]
    needs: set[str]
    size: int  # in bytes


def runs_of(steps: Iterable[Step]) -> Iterator[tuple[type[Step], Iterator[Step]]]:
    """The steps in order, in runs of one kind. No check in a run depends on another's result."""
    turns = count(1)
    runs = groupby(steps, lambda step: (type(step), 0 if _is_plain(step) else next(turns)))
    return ((kind, run) for (kind, _), run in runs)


def _is_plain(step: Step) -> bool:
    is_plain_add = isinstance(step, Add) and step.replaces is None
    return is_plain_add or isinstance(step, QuarantineStep | Purge | Restore)


def groups_of(checked: Iterable[tuple[Step, Any]]) -> Iterator[list[tuple[Step, Any]]]:
    """No step in a group changes a file that another one changes or relies on."""
    group: list[tuple[Step, Any]] = []
    changes, needs, size, began = set[str](), set[str](), 0, time.monotonic()
    for step, result in checked:
        own = _footprint(step)
        is_full = len(group) >= MOST_STEPS or size + own.size > _MOST_BYTES
        clashes = own.changes & changes or own.changes & needs or own.needs & changes
        if group and (is_full or clashes or time.monotonic() - began > _MOST_SECONDS):
            yield group
            group, changes, needs, size, began = [], set(), set(), 0, time.monotonic()
        group.append((step, result))
        changes |= own.changes
        needs |= own.needs
        size += own.size
    yield from filter(None, [group])


def _footprint(step: Step) -> _Footprint:
    match step:
        case QuarantineStep():
            file, keeper = step.decision.file, step.decision.keeper
            changes = [file.path, *(each.path for each in file.companions)]
            needs = [keeper.path, *(each.path for each in keeper.companions)]
            needs += [path for each in file.companions for path in each.shared_with]
            return _Footprint({*map(folded, changes)}, {*map(folded, needs)}, file.size)
        case Restore():
            return _Footprint({_name_start(p.path) for p in step.held.parts}, set(), step.held.size)
        case Add():
            return _Footprint({folded(step.path)}, set(), step.size)
        case _:
            return _Footprint(set(), set(), 0)


def _name_start(path: str) -> str:
    """It is the same for `a.jpg` and for `a (restored).jpg`, which that may have to become."""
    folder, name = os.path.split(folded(path))
    return os.path.join(folder, re.split(r" \(|\.", name)[0])
