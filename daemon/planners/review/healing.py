"""Put a good copy in a damaged file's place, under its name."""

from collections.abc import Iterable
from dataclasses import replace

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.merging import MergeOptions
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.planners.review.disk import Disk
from dedupd.daemon.policy.files import Occasion, Rules
from dedupd.index.errors import ChangedError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match.related import related


def healing_plan(context: Context, paths: Iterable[str], run_all: RunAll) -> Plan:
    """It heals those of the files that can be healed. Their good copies stay where they are.

    The user has seen each beside its good copy, which settles that they are the same picture.
    """
    rules, steps = replace(context.rules(Occasion.COMMAND), likely=True), list[Add]()
    for found in run_all(_steps_for(path, context, rules) for path in dict.fromkeys(paths)):
        if not isinstance(found, Exception):
            steps += found
        elif not isinstance(found, ChangedError | OSError):
            raise found
    return Plan(tuple(steps), "user", rules, "clean")


def _steps_for(path: str, context: Context, rules: Rules) -> Task[tuple[Add, ...]]:
    disk, catalog = Disk(context), context.catalog
    if not (damaged := disk.file(path)):
        return ()
    entries = (e for each in related(catalog, damaged.fingerprint) for e in catalog.files_of(each))
    others = filter(None, (disk.file(entry.path) for entry in entries))
    selector = KeeperSelector(context, rules, merging=MergeOptions())
    if not (healed := (yield from selector.healing(damaged, others))):
        return ()
    decision, merge = healed
    return (yield from merge.additions({path: decision}))
