"""Find the sidecars that have lost what a merge wrote, or that hide their picture's facts."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from dedupd.daemon.check.audit import REPAIR, Problem
from dedupd.daemon.engine import merged_facts
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.merged_facts import Record
from dedupd.daemon.engine.merging import new_sidecar
from dedupd.daemon.engine.notes import described, merge_job, read_note
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.policy.objections import RefusedError
from dedupd.daemon.quarantine.snapshot import stamp_now
from dedupd.daemon.system import text
from dedupd.daemon.system.native import native
from dedupd.index import system
from dedupd.index.errors import StoreError
from dedupd.index.jobs import RunAll, Task
from dedupd.index.match import matching
from dedupd.index.metadata.merge.toolkit import may_hide_facts
from dedupd.index.records import Mark
from dedupd.index.work import index

_LOST = "has lost what a merge wrote there"
_DATE = re.compile(rb"CreateDate|GPSTimeStamp")


@dataclass(frozen=True, slots=True)
class Overwritten:
    """A picture whose sidecar lacks merged facts, and the step that adds them again, if any can."""

    finding: Problem
    step: Add | None = None


def overwritten(context: Context, run_all: RunAll) -> list[Overwritten]:
    by_picture: dict[str, list[Record]] = defaultdict(list)
    for record in merged_facts.records(context.catalog.store):
        path = record.picture_now(context.catalog, context.roots.may_change)
        if context.roots.is_online(path) and context.roots.may_change(path):
            by_picture[path].append(record)
    changed = sorted(
        {
            path
            for path, each in by_picture.items()
            if not _is_as_written(path, each) or _has_changed(path, each, context)
        }
        | {path for path, each in by_picture.items() if _has_a_stray_date(path, each)}
        | set(_with_early_sidecars(context))
    )
    changed = [path for path in changed if not system.is_placeholder(path + ".xmp")]
    found = []
    for result in run_all(_examined(path, by_picture[path], context) for path in changed):
        if isinstance(result, StoreError):
            raise result
        if isinstance(result, Overwritten):  # a picture that is gone has no sidecar to look after
            found.append(result)
    return found


def mend(found: list[Overwritten], gate: Gate, run_all: RunAll) -> Iterator[str]:
    """Says what it did. The other program's sidecar goes to the quarantine, as in any merge."""
    plan = Plan(tuple(each.step for each in found if each.step), command="repair")
    for step, outcome in gate.carry_out(plan, run_all) if plan.steps else ():
        assert isinstance(step, Add)
        if isinstance(outcome, Exception):
            yield f"could not write {step.path}: {text.cause(outcome)}"
        else:
            yield f"wrote {step.path} again, {step.reason}"


def _is_as_written(picture: str, records: list[Record]) -> bool:
    """A later merge may have begun from an overwritten sidecar, so each must be the last."""
    digest = hashlib.sha256(read_note(picture + ".xmp")).digest()
    return all(record.written == digest for record in records)


def _has_changed(picture: str, records: list[Record], context: Context) -> bool:
    """It may have been given tags since, which its sidecar now hides."""
    entry = context.catalog.entry(picture)
    known = context.catalog.picture(entry.picture) if entry else None
    is_as_it_was = entry and entry.stamp == stamp_now(picture) and known
    return not (
        is_as_it_was and known and any(each.facts.digest == known.digest for each in records)
    )


def _has_a_stray_date(picture: str, records: list[Record]) -> bool:
    """Release 0.3 added other dates without the time taken, to other programs' sidecars too."""
    has_date = any(_DATE.search(packet) for each in records for packet in each.facts.packets)
    return has_date and b"DateTimeOriginal" not in read_note(picture + ".xmp")


def _with_early_sidecars(context: Context) -> Iterator[str]:
    """Those of a picture that is marked to be kept are as its owner wants them."""
    paths = [each.path for each in context.catalog.all_entries() if Mark.KEPT not in each.marks]
    for path in (each for each in paths if native.exists(each + ".xmp")):
        is_ours = context.roots.may_change(path) and context.roots.is_online(path)
        if is_ours and may_hide_facts(read_note(path + ".xmp")):
            yield path


def _examined(path: str, records: list[Record], context: Context) -> Task[Overwritten | None]:
    fingerprint = (yield from matching.side_of_file(context.catalog, path)).fingerprint
    file = context.facts.of(path, fingerprint)
    gained = [
        (packet, record.facts.digest == fingerprint.digest)
        for record in sorted(records, key=lambda record: -record.time)
        if record.facts.is_about(fingerprint)
        for packet in reversed(record.facts.packets)
    ]
    if records and not gained:  # another picture has its name now
        return None
    present = read_note(file.sidecar) if file.sidecar else b""
    picture = described(file)
    picture = replace(picture, notes=tuple(each for each in picture.notes if each[1] != present))
    call = partial(index.metadata.merge.restoring.restore, picture, present, gained)
    merged = yield from merge_job(call, file.stamp.size)
    accept = f"dedupd keep {native.command_line([path])}"
    if merged.blocked and records:
        problem = "its sidecar held merged facts, and can no longer be read"
        aside = native.command_line(["mv", file.sidecar, file.sidecar + ".unreadable"])
        remedy = f"{aside} && {REPAIR}" if os.path.lexists(file.sidecar) else accept
        return Overwritten(Problem(path, problem, remedy))
    if merged.sidecar is None and merged.outdated:
        names = ", ".join(merged.outdated)
        problem = f"it has changed, and galleries still show what its sidecar says of: {names}"
        return Overwritten(Problem(path, f"{problem}; correct the sidecar, or accept it", accept))
    if merged.sidecar is None:
        return None
    fault = "hides from galleries what the picture says" if merged.was_hiding else _LOST
    problem = f"its sidecar {fault}: {', '.join(merged.carried)}"
    try:
        step = new_sidecar(file, merged)
    except RefusedError as error:
        return Overwritten(Problem(path, f"{problem}; {error}", accept))
    return Overwritten(Problem(path, f"{problem}; if you meant that, run `{accept}`", REPAIR), step)
