"""A held file depends on its keeper: it goes back without one, and is purged only with one."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from dedupd.daemon.decide.gate import require_keepers
from dedupd.daemon.decide.keeper_search import Judge, Ruling, Terms, Twin
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.roots.companions import follows
from dedupd.daemon.state.folder import Workspace
from dedupd.daemon.state.status import is_running
from dedupd.index import jobs
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Case


def reconsider(workspace: Workspace, held: Held, terms: Terms) -> Case[None]:
    """After a change to its keeper or its old folder: find it a keeper, or put it back."""
    mover, lead = workspace.mover, held.lead
    if not os.path.lexists(lead.held):
        if any(os.path.lexists(part.held) for part in held.parts):
            mover.restore(held, "daemon", "its picture has left the quarantine")
        else:
            mover.write_off(held)
        return
    if held.chosen:
        return _follow_keeper(workspace, held)
    if late := _late_companion(workspace, held):
        mover.restore(held, "daemon", f"{late} has arrived beside it", as_arrival=True)
        return
    if _keeper_is_merely_offline(workspace, held):
        return
    judge = Judge(workspace, terms)
    try:
        ruling = yield from judge.rule_on_held(held, trust_record=True)
        if ruling and not ruling.objection:
            ruling = yield from judge.confirm(ruling)
            if ruling.twins and [t.digest for t in ruling.twins] != [p.digest for p in held.parts]:
                ruling = None
    except (ChangedError, OSError):
        ruling = None
    if not ruling or ruling.objection:
        if not _keeper_is_merely_offline(workspace, held):
            mover.restore(held, "daemon", f"its keeper {lead.keeper} is gone or has changed")
        return
    with mover.exclusive():
        require_keepers(workspace, ruling.twins)
        if (relinked := _with_keepers(held, ruling)) != held:
            mover.relink(relinked)


def settle_doubts(workspace: Workspace, run: Callable[[Case[None]], None]) -> None:
    """For commands. A running daemon does this itself, and what fails is left for the next."""
    if is_running(workspace.state_dir):
        return
    ledger = workspace.ledger
    doubts = [(held, times) for id, times in ledger.doubts() if (held := ledger.get(id))]
    for held, times in sorted(doubts, key=lambda doubt: doubt[0].fingerprint.rank):
        if workspace.mover.can_reach(held):
            with suppress(DedupdError, OSError):
                run(reconsider(workspace, held, Terms()))
                ledger.dispel(held.id, times)


def _follow_keeper(workspace: Workspace, held: Held) -> None:
    """The user's choice stands whatever becomes of the keeper, but a purge must find it."""
    catalog, lead = workspace.catalog, held.lead
    files = catalog.files_of(catalog.picture_with(lead.keeper_digest, lead.keeper_size))
    if files and lead.keeper not in (entry.path for entry in files):
        parts = tuple(replace(part, keeper=files[0].path) for part in held.parts)
        workspace.mover.relink(replace(held, parts=parts))


def _late_companion(workspace: Workspace, held: Held) -> str:
    workspace.facts.families.changed(os.path.dirname(held.lead.path))
    family = workspace.facts.families.of(held.lead.path)
    keepers = {part.keeper for part in held.parts}
    # One that was sent again, as the picture itself may be, is judged on its own.
    resent = {part.path for part in held.parts} if os.path.lexists(held.lead.path) else set()
    # A clip or a RAW belongs to a still of its stem, and not the other way round.
    late = family.companions + (family.others if follows(held.lead.path) else ())
    return next((path for path in late if path not in keepers | resent), "")


def _keeper_is_merely_offline(workspace: Workspace, held: Held) -> bool:
    entry = workspace.catalog.entry(held.lead.keeper)
    return bool(entry) and not workspace.roots.is_online(held.lead.keeper)


def _with_keepers(held: Held, ruling: Ruling) -> Held:
    parts = tuple(
        twin.as_part(part.path, part.held)
        for part, twin in zip(held.parts, ruling.twins, strict=True)
    )
    return replace(held, parts=parts, kind=ruling.comparison.kind, reason=ruling.comparison.reason)


def purge(workspace: Workspace, held: Held, by: str) -> Case[str]:
    """Delete `held` if its keeper is verified anew. Otherwise say why not."""
    try:
        if held.chosen:
            twins = yield from _confirm_chosen(held)
        else:
            judge = Judge(workspace, Terms(by_itself=False))
            ruling = yield from judge.rule_on_held(held, trust_record=False)
            if ruling and not ruling.objection:
                ruling = yield from judge.confirm(ruling)
            if not ruling or ruling.objection:
                return ruling.objection if ruling else "its keeper is gone, changed or offline"
            held, twins = _with_keepers(held, ruling), ruling.twins
        with workspace.mover.exclusive():
            require_keepers(workspace, twins)
            workspace.mover.purge(held, by)
    except ChangedError as error:
        return f"{error.path} is gone or has changed"
    return ""


def _confirm_chosen(held: Held) -> Case[tuple[Twin, ...]]:
    lead = held.lead
    try:
        (ours, stamp), (theirs, keeper_stamp) = yield jobs.hashing(
            [lead.held, lead.keeper], held.size
        )
    except OSError as error:
        raise ChangedError(error.filename or lead.keeper) from None
    if (ours, theirs) != (lead.digest, lead.keeper_digest):
        raise ChangedError(lead.held if ours != lead.digest else lead.keeper)
    return (Twin(lead.held, stamp, ours, lead.keeper, keeper_stamp, theirs),)
