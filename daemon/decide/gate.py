"""From a ruling to a move: the last checks, shared by the daemon, the commands and the page."""

import os
import time
from contextlib import suppress
from dataclasses import replace

from dedupd.daemon.decide import policy
from dedupd.daemon.decide.keeper_search import Decision, KeeperSearch, Options, VerifiedPair
from dedupd.daemon.quarantine.record import Held, new_id
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system.access import is_open_for_writing
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import is_within
from dedupd.index import jobs
from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Task
from dedupd.index.records import Fingerprint, Mark, Stamp


def _require_unchanged(path: str, stamp: Stamp) -> None:
    with suppress(OSError):
        if Stamp.of(os.lstat(path)) == stamp:
            return
    raise ChangedError(path)


def require_keepers(state: StateFolder, twins: tuple[VerifiedPair, ...]) -> None:
    for twin in twins:
        if not state.roots.is_online(twin.keeper):
            raise ChangedError(twin.keeper)
        _require_unchanged(twin.keeper, twin.keeper_stamp)
        _require_unchanged(twin.path, twin.stamp)


def quarantine(state: StateFolder, decision: Decision, by: str) -> Held:
    """Move a confirmed ruling's file. Raises ChangedError if anything is no longer as it was."""
    file = decision.file
    with state.mover.exclusive():
        entry = state.catalog.entry(file.path)
        companions = set(state.facts.families.of(file.path).companions)
        if not entry or entry.marks != file.marks or companions - {t.path for t in decision.twins}:
            raise ChangedError(file.path)
        return _hold(state, file.fingerprint, decision.twins, decision.comparison, by, chosen=False)


def _hold(
    state: StateFolder,
    fingerprint: Fingerprint,
    twins: tuple[VerifiedPair, ...],
    comparison: Comparison,
    by: str,
    chosen: bool,
) -> Held:
    path = twins[0].path
    with state.mover.exclusive():
        if not (root := state.roots.of(path)) or not state.roots.is_online(path):
            raise ChangedError(path)
        require_keepers(state, twins)
        for twin in twins:
            if is_open_for_writing(twin.path) and not Mounts().is_network(twin.path):
                raise ChangedError(twin.path)
            if not is_within(twin.path, root.path):
                raise DedupdError(f"{twin.path} lies outside the root {root.path}")
        folder = state.quarantine_for(root.path)
        places = state.mover.place_for(root.path, folder, [twin.path for twin in twins])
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
        state.mover.hold(held, [twin.stamp for twin in twins], by)
        return held


def put_away(
    state: StateFolder, picture: Side, keeper: Side, along: list[str], reason: str
) -> Task[Held]:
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
        VerifiedPair(path, stamp, digest, keeper.path, keeper_stamp, keeper_digest)
        for path, (digest, stamp) in zip(paths, ours, strict=True)
    )
    kind = Kind.EXACT if keeper_digest == picture.fingerprint.digest else Kind.SIMILAR
    return _hold(state, picture.fingerprint, twins, Comparison(kind, reason), "user", True)


def quarantine_by_choice(state: StateFolder, path: str, keeper_path: str) -> Task[Held]:
    """The user gives up `path` for `keeper_path`, though it may be no mere copy."""
    search = KeeperSearch(state, Options(by_itself=False))
    decision = yield from search.for_pair(path, keeper_path)
    if not decision.objection:
        return quarantine(state, (yield from search.confirm(decision)), "user")
    file, keeper = decision.file, decision.keeper
    # An earlier choice to keep it gives way to this one; protection does not.
    fixed = policy.why_fixed(replace(file, marks=Mark(0)), by_itself=False)
    if (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode):
        fixed = "it is the file to be kept"
    if fixed:
        raise DedupdError(f"{path} stays: {fixed}")
    sides = Side(path, file.fingerprint), Side(keeper_path, keeper.fingerprint)
    along = [companion.path for companion in file.companions]
    return (yield from put_away(state, *sides, along, decision.objection))


def set_kept(state: StateFolder, paths: list[str], kept: bool) -> None:
    """Keep both: these files never move, and their group is no longer offered."""
    with state.mover.exclusive(), state.store.writing():
        for path in paths:
            if not (entry := state.catalog.entry(path)) or not entry.picture:
                raise DedupdError(f"{path} is not in the index")
            marks = entry.marks | Mark.KEPT if kept else entry.marks & ~(Mark.KEPT | Mark.RESTORED)
            state.catalog.put(replace(entry, marks=marks))
