"""From a decision to a move: the last checks, shared by the daemon, the commands and the page."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from dedupd.daemon.decide import policy
from dedupd.daemon.decide.facts import Facts
from dedupd.daemon.decide.keeper_search import Decision, KeeperSearch, Options, VerifiedPair
from dedupd.daemon.decide.objections import Objection, Why
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import Held, new_id
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.access import is_open_for_writing
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import is_within
from dedupd.index import jobs
from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.jobs import Task
from dedupd.index.records import Fingerprint, Mark, Stamp
from dedupd.index.storage.catalog import Catalog


def _require_unchanged(path: str, stamp: Stamp) -> None:
    with suppress(OSError):
        if Stamp.of(os.lstat(path)) == stamp:
            return
    raise ChangedError(path)


@dataclass(frozen=True, slots=True)
class Gate:
    """Checks a decision once more, and has the mover carry it out."""

    catalog: Catalog
    roots: Roots
    facts: Facts
    keepers: KeeperSearch
    mover: Mover
    quarantine_for: Callable[[str], str]

    def require_keepers(self, twins: tuple[VerifiedPair, ...]) -> None:
        for twin in twins:
            if not self.roots.is_online(twin.keeper):
                raise ChangedError(twin.keeper)
            _require_unchanged(twin.keeper, twin.keeper_stamp)
            _require_unchanged(twin.path, twin.stamp)

    def quarantine(self, decision: Decision, by: str) -> Held:
        """Move a confirmed file. Raises ChangedError if anything has changed."""
        file = decision.file
        with self.mover.exclusive():
            entry = self.catalog.entry(file.path)
            companions = set(self.facts.families.of(file.path).companions)
            if (
                not entry
                or entry.marks != file.marks
                or companions - {t.path for t in decision.twins}
            ):
                raise ChangedError(file.path)
            return self._hold(
                file.fingerprint, decision.twins, decision.comparison, by, chosen=False
            )

    def _hold(
        self,
        fingerprint: Fingerprint,
        twins: tuple[VerifiedPair, ...],
        comparison: Comparison,
        by: str,
        chosen: bool,
    ) -> Held:
        path = twins[0].path
        with self.mover.exclusive():
            if not (root := self.roots.of(path)) or not self.roots.is_online(path):
                raise ChangedError(path)
            self.require_keepers(twins)
            for twin in twins:
                if is_open_for_writing(twin.path) and not Mounts().is_network(twin.path):
                    raise ChangedError(twin.path)
                if not is_within(twin.path, root.path):
                    raise DedupdError(f"{twin.path} lies outside the root {root.path}")
            folder = self.quarantine_for(root.path)
            places = self.mover.place_for(root.path, folder, [twin.path for twin in twins])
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
            self.mover.hold(held, [twin.stamp for twin in twins], by)
            return held

    def put_away(self, picture: Side, keeper: Side, along: list[str], reason: str) -> Task[Held]:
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
        return self._hold(picture.fingerprint, twins, Comparison(kind, reason), "user", True)

    def quarantine_by_choice(self, path: str, keeper_path: str) -> Task[Held]:
        """The user gives up `path` for `keeper_path`, though it may be no mere copy."""
        search = self.keepers.using(Options(by_itself=False))
        decision = yield from search.for_pair(path, keeper_path)
        if not decision.objection:
            return self.quarantine((yield from search.confirm(decision)), "user")
        file, keeper = decision.file, decision.keeper
        # An earlier choice to keep it gives way to this one; protection does not.
        fixed = next(policy.why_fixed(replace(file, marks=Mark(0)), by_itself=False), None)
        if (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode):
            fixed = Objection(Why.SAME_FILE)
        if fixed:
            raise DedupdError(f"{path} stays: {fixed}")
        sides = Side(path, file.fingerprint), Side(keeper_path, keeper.fingerprint)
        along = [companion.path for companion in file.companions]
        return (yield from self.put_away(*sides, along, str(decision.objection)))

    def set_kept(self, paths: list[str], kept: bool) -> None:
        """Keep both: these files never move, and their group is no longer offered."""
        with self.mover.exclusive(), self.catalog.store.writing():
            for path in paths:
                if not (entry := self.catalog.entry(path)) or not entry.picture:
                    raise DedupdError(f"{path} is not in the index")
                marks = (
                    entry.marks | Mark.KEPT if kept else entry.marks & ~(Mark.KEPT | Mark.RESTORED)
                )
                self.catalog.put(replace(entry, marks=marks))
