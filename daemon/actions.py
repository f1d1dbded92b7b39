"""From a ruling to a move: the last checks, shared by the daemon, the commands and the page."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from dedupd.daemon import policy
from dedupd.daemon.companions import follows
from dedupd.daemon.facts import is_open_for_writing
from dedupd.daemon.held import Held, new_id, quarantine_of
from dedupd.daemon.judge import Judge, Ruling, Terms, Twin
from dedupd.daemon.mounts import Mounts
from dedupd.daemon.paths import is_within
from dedupd.daemon.status import is_running
from dedupd.daemon.workspace import Workspace
from dedupd.index import jobs
from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Case
from dedupd.index.records import Fingerprint, Mark, Stamp


class QuarantineOfflineError(DedupdError):
    """Moves wait until it is back."""


def _require_unchanged(path: str, stamp: Stamp) -> None:
    with suppress(OSError):
        if Stamp.of(os.lstat(path)) == stamp:
            return
    raise ChangedError(path)


def _require_keepers(workspace: Workspace, twins: tuple[Twin, ...]) -> None:
    for twin in twins:
        if not workspace.roots.is_online(twin.keeper):
            raise ChangedError(twin.keeper)
        _require_unchanged(twin.keeper, twin.keeper_stamp)
        _require_unchanged(twin.path, twin.stamp)


def quarantine(workspace: Workspace, ruling: Ruling, by: str) -> Held:
    """Move a confirmed ruling's file. Raises ChangedError if anything is no longer as it was."""
    file = ruling.file
    with workspace.mover.exclusive():
        entry = workspace.catalog.entry(file.path)
        companions = set(workspace.facts.families.of(file.path).companions)
        if not entry or entry.marks != file.marks or companions - {t.path for t in ruling.twins}:
            raise ChangedError(file.path)
        return _hold(workspace, file.fingerprint, ruling.twins, ruling.comparison, by, chosen=False)


def _hold(
    workspace: Workspace,
    fingerprint: Fingerprint,
    twins: tuple[Twin, ...],
    comparison: Comparison,
    by: str,
    chosen: bool,
) -> Held:
    path = twins[0].path
    with workspace.mover.exclusive():
        if not (root := workspace.roots.of(path)) or not workspace.roots.is_online(path):
            raise ChangedError(path)
        _require_keepers(workspace, twins)
        for twin in twins:
            if is_open_for_writing(twin.path) and not Mounts().is_network(twin.path):
                raise ChangedError(twin.path)
            if not is_within(twin.path, root.path):
                raise DedupdError(f"{twin.path} lies outside the root {root.path}")
        elsewhere = workspace.settings.quarantine_dir
        if elsewhere and not os.path.isdir(elsewhere):
            raise QuarantineOfflineError(f"the quarantine_dir {elsewhere} is missing")
        folder = quarantine_of(root.path, elsewhere)
        places = workspace.mover.place_for(root.path, folder, [twin.path for twin in twins])
        parts = tuple(t.as_part(t.path, place) for t, place in zip(twins, places, strict=True))
        kind, reason, owner = comparison.kind, comparison.reason, os.lstat(path).st_uid
        held = Held(
            new_id(),
            time.time(),
            root.path,
            folder,
            parts,
            kind,
            reason,
            fingerprint,
            owner,
            chosen,
        )
        workspace.mover.hold(held, [twin.stamp for twin in twins], by)
        return held


def put_away(
    workspace: Workspace, picture: Side, keeper: Side, along: list[str], reason: str
) -> Case[Held]:
    """Quarantine a picture, and the files that go `along`, as the user's own decision."""
    paths = [picture.path, *along]
    if keeper.path in paths:
        raise DedupdError(f"{picture.path} stays: the file to be kept would go with it")
    size = picture.fingerprint.size + keeper.fingerprint.size
    (keeper_digest, keeper_stamp), *ours = yield jobs.hashing([keeper.path, *paths], size)
    for side, digest in ((picture, ours[0][0]), (keeper, keeper_digest)):
        if digest != side.fingerprint.digest:
            raise ChangedError(side.path)
    twins = tuple(
        Twin(path, stamp, digest, keeper.path, keeper_stamp, keeper_digest)
        for path, (digest, stamp) in zip(paths, ours, strict=True)
    )
    kind = Kind.EXACT if keeper_digest == picture.fingerprint.digest else Kind.SIMILAR
    return _hold(workspace, picture.fingerprint, twins, Comparison(kind, reason), "user", True)


def quarantine_by_choice(workspace: Workspace, path: str, keeper_path: str) -> Case[Held]:
    """The user gives up `path` for `keeper_path`, though it may be no mere copy."""
    judge = Judge(workspace, Terms(by_itself=False))
    ruling = yield from judge.rule_on_pair(path, keeper_path)
    if not ruling.objection:
        return quarantine(workspace, (yield from judge.confirm(ruling)), "user")
    file, keeper = ruling.file, ruling.keeper
    # An earlier choice to keep it gives way to this one; protection does not.
    fixed = policy.why_fixed(replace(file, marks=Mark(0)), by_itself=False)
    if (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode):
        fixed = "it is the file to be kept"
    if fixed:
        raise DedupdError(f"{path} stays: {fixed}")
    sides = Side(path, file.fingerprint), Side(keeper_path, keeper.fingerprint)
    along = [companion.path for companion in file.companions]
    return (yield from put_away(workspace, *sides, along, ruling.objection))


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
        _require_keepers(workspace, ruling.twins)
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


def purge(workspace: Workspace, held: Held, by: str, really: bool = True) -> Case[str]:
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
            _require_keepers(workspace, twins)
            if really:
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


def set_kept(workspace: Workspace, paths: list[str], kept: bool) -> None:
    """Keep both: these files never move, and their group is no longer offered."""
    with workspace.mover.exclusive(), workspace.store.writing():
        for path in paths:
            if not (entry := workspace.catalog.entry(path)) or not entry.picture:
                raise DedupdError(f"{path} is not in the index")
            marks = entry.marks | Mark.KEPT if kept else entry.marks & ~(Mark.KEPT | Mark.RESTORED)
            workspace.catalog.put(replace(entry, marks=marks))
