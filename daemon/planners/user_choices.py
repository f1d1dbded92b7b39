"""The user's own choices: to keep a file or a folder, or to give up a file that is no mere copy."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from dedupd.daemon.engine import merged_facts
from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.decision import Decision, decide
from dedupd.daemon.engine.places import KEEP_FILE, KEEP_FILES
from dedupd.daemon.engine.selection import KeeperSelector
from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import Why, because
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.system import durable
from dedupd.index import system
from dedupd.index.comparison import Kind
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import Task, in_worker
from dedupd.index.records import CHOICES, Mark
from dedupd.index.work import index

_NOTE = b"dedupd moves nothing out of this folder, or those below it, while this file is here.\n"


def given_up(context: Context, file: File, keeper: File, rules: Rules) -> Task[Decision]:
    """With all that a user may overrule as `waived`: show that to them before it is carried out."""
    comparison = yield from KeeperSelector(context, rules).compare(file, keeper)
    if comparison.adds:  # it names only the first few facts
        call = partial(index.metadata.frames.whole_surplus, file.side, keeper.side, comparison.turn)
        whole = yield from in_worker(call, file.size + keeper.size)
        comparison = replace(comparison, adds=whole or comparison.adds)
    decision = yield from decide(file, keeper, comparison, rules, in_full=True)
    if (
        comparison.kind is Kind.SIMILAR
        and file.fingerprint.comparable
        and keeper.fingerprint.comparable
    ):
        call = partial(index.metadata.frames.beyond_the_exposure, file.side, keeper.side)
        if adds := (yield from in_worker(call, file.size + keeper.size)):
            decision = replace(decision, objections=(*decision.objections, because(Why.ADDS, adds)))
    return decision.waiving(lambda _: True)


@dataclass(frozen=True, slots=True)
class Kept:
    """What the user wants to stay. A file is marked in the index, a folder by a file in it."""

    context: Context
    folders: FolderTree
    mover: Mover
    log: EventLog

    def set(self, paths: list[str], kept: bool) -> None:
        """Keeping a picture also accepts its sidecar as it is now."""
        catalog = self.context.catalog
        folders = [path for path in paths if os.path.isdir(path)]
        for folder in folders:
            if not self.context.roots.is_online(folder):
                raise DedupdError(f"{folder} is not in an indexed folder that is online")
        with self.mover.exclusive(), catalog.store.writing():
            for path in sorted({*paths} - {*folders}):
                if not (entry := catalog.entry(path)) or not entry.picture:
                    raise DedupdError(f"{path} is not in the index")
                lifted = entry.marks & ~CHOICES
                catalog.put(replace(entry, marks=entry.marks | Mark.KEPT if kept else lifted))
            former = merged_facts.accept(catalog, {*paths} - {*folders}) if kept else {}
            for folder in sorted(folders):  # the outer one first
                self._keep_folder(folder) if kept else self._release_folder(folder)
        name = "marked" if kept else "unmarked"
        events = [event(name, path, **self._content_of(path)) for path in paths]
        for each in (each for each in events if each["path"] in former):
            each["merged_as"] = former[each["path"]]
        self.log.append(events, sync=True)

    def _content_of(self, path: str) -> dict[str, str]:
        """With this in the log, a new index finds the file even if it was renamed since."""
        entry = self.context.catalog.entry(path)
        known = entry and self.context.catalog.picture(entry.picture)
        return {"sha256": known.digest.hex()} if known and known.is_hashed else {}

    def kept_folder_around(self, path: str) -> str:
        """A file or a folder stays while it is in one, whatever was said of itself."""
        return self.context.facts.places.of(os.path.dirname(path)).kept

    def _keep_folder(self, folder: str) -> None:
        self.folders.add(folder)
        if not os.path.lexists(marker := os.path.join(folder, KEEP_FILE)):
            durable.write_file(marker, _NOTE, 0o644)

    def _release_folder(self, folder: str) -> None:
        """If someone has written in the marker file, only they may delete it."""
        markers = list(filter(os.path.lexists, (os.path.join(folder, n) for n in KEEP_FILES)))
        for marker in markers:
            with open(marker, "rb", opener=system.open_shared) as file:
                if file.read(len(_NOTE) + 1) not in (_NOTE, b""):
                    raise DedupdError(
                        f"{marker} has text that dedupd did not write; delete it yourself"
                    )
            durable.remove_file(marker)
        if not markers and (above := self.kept_folder_around(folder)):
            raise DedupdError(f"{folder} lies in the kept folder {above}; name that one")

    def listed(self) -> Iterator[str]:
        """The kept folders, then the marked files."""
        for root in self.context.roots.active:
            for folder in self.folders.tree(root.path):
                if any(os.path.lexists(os.path.join(folder, name)) for name in KEEP_FILES):
                    yield folder
        for entry in self.context.catalog.all_entries():
            if entry.picture and entry.marks & CHOICES:
                yield entry.path
