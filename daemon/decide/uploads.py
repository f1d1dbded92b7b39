"""Check a picture against the library and add it to the inbox, as one step."""

import os
from dataclasses import dataclass

from dedupd.daemon.decide.facts import Facts
from dedupd.daemon.decide.keeper_search import Decision, KeeperSearch, Options
from dedupd.daemon.decide.policy import File
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import new_id
from dedupd.daemon.roots.companions import follows
from dedupd.daemon.roots.exclusions import Exclusions
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.paths import below, is_within
from dedupd.index import jobs
from dedupd.index.comparison import Side
from dedupd.index.errors import ChangedError, DedupdError, UnreadableError
from dedupd.index.formats import Format, has_video_container
from dedupd.index.jobs import Task
from dedupd.index.records import Stamp, Trait

_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 900


class BadNameError(DedupdError):
    """The name is not one that the inbox can hold."""


class NoInboxError(DedupdError):
    """There is no inbox, or it is offline."""


@dataclass(frozen=True, slots=True)
class Uploads:
    """Takes pictures into `http.inbox`."""

    inbox: str | None
    lock_path: str
    roots: Roots
    exclusions: Exclusions
    facts: Facts
    keepers: KeeperSearch
    mover: Mover

    def place_of(self, name: str) -> str:
        """Where `name` belongs. It may have folders in it, but never leads out of the inbox."""
        inbox = self.inbox
        if not inbox:
            raise NoInboxError("uploads are off; set http.inbox to a folder in a watched root")
        if not (root := self.roots.of(inbox)) or not self.roots.is_online(inbox):
            raise NoInboxError(f"the inbox {inbox} is offline, or in no watched root")
        steps = name.split("/")
        if {"", ".", ".."} & set(steps) or "\\" in name or any(c < " " for c in name):
            raise BadNameError("name must be a file's name inside the inbox, such as ?name=a.jpg")
        if (
            len(os.fsencode(name)) > _MAX_PATH_BYTES
            or max(map(len, map(os.fsencode, steps))) > _MAX_NAME_BYTES
        ):
            raise BadNameError("the name is too long")
        path = os.path.join(inbox, name)
        for folder in below(os.path.dirname(path), root.path):
            if os.path.islink(folder) or (os.path.lexists(folder) and not os.path.isdir(folder)):
                raise BadNameError("the name leads through a link or a file")
        if self.exclusions.hides(root.path, path, is_folder=False) or not is_within(path, inbox):
            raise BadNameError("the name is hidden or excluded, so it would never be indexed")
        return path

    def check_and_store(self, path: str, side: Side) -> Task[str | Decision]:
        """Where it was stored, or the ruling by which it is not needed."""
        assert side.data is not None
        video_by_name = side.fingerprint.format is Format.VIDEO and not has_video_container(
            side.data
        )
        if video_by_name or Trait.UNREADABLE in side.fingerprint.traits:
            raise UnreadableError("it does not decode")
        with locked(self.lock_path):
            if decision := (yield from self._keeper_for(path, side)):
                return decision
            return self.mover.add(path, side.data, side.fingerprint, new_id())

    def _keeper_for(self, path: str, side: Side) -> Task[Decision | None]:
        self.facts.families.changed(os.path.dirname(path))
        family = self.facts.families.of(path)
        if not os.path.lexists(path) and (family.companions or (follows(path) and family.others)):
            return None  # it completes what is there: the still of a clip, or the clip of a still
        home = next(
            folder for folder in (*below(os.path.dirname(path), "/"), "/") if os.path.isdir(folder)
        )
        stamp = Stamp(side.fingerprint.size, 0, 0, 0)
        file = File("", side.fingerprint, stamp, owner=os.stat(home).st_uid, data=side.data)
        unsound: set[str] = set()
        search = self.keepers.using(Options(excluded=unsound.__contains__))
        while (decision := (yield from search.for_new(file))) and not decision.objection:
            keeper = decision.keeper
            try:
                [(digest, _)] = yield jobs.hashing([keeper.path], keeper.stamp.size)
            except (OSError, ChangedError):
                digest = b""
            if digest == keeper.fingerprint.digest:
                return decision
            unsound.add(keeper.path)
        return None
