"""Everything that is kept in one state folder, opened together."""

import os
from functools import partial
from typing import Self

from dedupd.daemon.engine.context import Context
from dedupd.daemon.engine.facts import Facts
from dedupd.daemon.engine.places import Places
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.gate.held_files import HeldFiles
from dedupd.daemon.planners.damage.scrub import Scrub
from dedupd.daemon.planners.user_choices import Kept
from dedupd.daemon.quarantine.additions import Additions
from dedupd.daemon.quarantine.batches import Batches
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.quarantine.mover import Mover
from dedupd.daemon.quarantine.record import quarantine_of
from dedupd.daemon.roots.exclusions import Exclusions, Protection
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.settings import Settings, is_pattern
from dedupd.daemon.state.gone import Gone
from dedupd.daemon.state.recalled import Recalled
from dedupd.daemon.system import durable
from dedupd.daemon.system.errors import QuarantineOfflineError
from dedupd.daemon.system.locks import is_locked
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError
from dedupd.index.storage.catalog import Catalog, short_hash
from dedupd.index.storage.store import Store

INDEX, RUNNING_LOCK = "index", "running.lock"
NO_LIBRARY = "dedupd has no library yet; name its folder, as in `dedupd groups --prefer ~/Pictures`"


def is_running(state_dir: str) -> bool:
    return is_locked(os.path.join(state_dir, RUNNING_LOCK))


def prepare_state_dir(folder: str) -> None:
    if Mounts().is_network(folder):
        raise DedupdError(
            f"the state folder {folder} is on a network filesystem, where the index would be "
            "corrupted; set state_dir to a folder on a local disk"
        )
    if not os.path.isdir(folder):
        durable.make_folders(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)
    if not os.listdir(folder):  # one that holds other things is not ours to close
        native.set_mode(folder, 0o700)


def require_home_for(quarantine_dir: str) -> None:
    if not os.path.isdir(os.path.dirname(quarantine_dir)):
        raise DedupdError(f"the folder above the quarantine_dir {quarantine_dir} does not exist")


def pool_for(settings: Settings, workers: int | None = None) -> Pool:
    return Pool(workers or settings.workers, settings.limits, settings.decode_seconds)


class StateFolder:
    """Opens the store, and builds the parts that work on it."""

    def __init__(self, settings: Settings, create: bool = False) -> None:
        self.settings, self.state_dir = settings, str(settings.state_dir)
        if create:
            prepare_state_dir(self.state_dir)
        elif not os.path.isdir(self.path(INDEX)):
            if os.path.isdir(self.state_dir):
                os.listdir(self.state_dir)  # someone else's state folder is not "no index"
            raise DedupdError(f"{NO_LIBRARY} (there is no index in {self.state_dir})")
        self.store = Store(self.path(INDEX))
        self.catalog, self.held_table = Catalog(self.store), HeldTable(self.store)
        self.folders = FolderTree(self.catalog)
        self.index_writer = IndexWriter(self.catalog, self.folders, self.held_table)
        own_folders = [folder for folder in (self.state_dir, settings.quarantine_dir) if folder]
        self.exclusions = Exclusions(settings.exclude, own_folders)
        self.roots = Roots(self.state_dir, self.folders, self.exclusions)
        self.log, self.recalled = EventLog(self.state_dir), Recalled(self.catalog)
        if not (meta := self.store.table("meta")).get(b"roots reset"):
            self.roots.start_afresh()
            self.recalled.read(self.log)
            meta.put(b"roots reset", b"1")
        self.recalled.log_what_only_the_index_has(self.log)
        self.mover = Mover(
            self.state_dir, self.store, self.index_writer, self.held_table, self.roots, self.log
        )
        self.additions = Additions(self.state_dir, self.index_writer, self.roots, self.log)
        self.gone = Gone(self.catalog, self.held_table, self.roots)
        self.places = Places(self.roots, settings.inboxes)
        self.facts = Facts(
            catalog=self.catalog,
            held_table=self.held_table,
            roots=self.roots,
            places=self.places,
            exclusions=self.exclusions,
            protection=Protection(settings.protect),
        )
        self.context = Context(
            catalog=self.catalog,
            roots=self.roots,
            facts=self.facts,
            settings=settings.match,
            prefer=tuple(settings.prefer),
            lasting=(*settings.inboxes, *settings.protect, settings.http.inbox or ""),
        )
        self.gate = Gate(
            context=self.context,
            held_table=self.held_table,
            mover=self.mover,
            additions=self.additions,
            batches=Batches(self.store),
            log=self.log,
            quarantine_for=self.quarantine_for,
        )
        self.held_files = HeldFiles(
            context=self.context,
            held_table=self.held_table,
            mover=self.mover,
            gate=self.gate,
            daemon_is_running=partial(is_running, self.state_dir),
        )
        self.scrub = Scrub(self.catalog, self.index_writer, self.roots, self.log)
        self.kept = Kept(self.context, self.folders, self.mover, self.log)

    def path(self, name: str) -> str:
        return os.path.join(self.state_dir, name)

    def quarantine_for(self, root: str) -> str:
        """In `quarantine_dir` it is made just once: missing after that, its drive is unplugged."""
        elsewhere = self.settings.quarantine_dir
        folder, meta = quarantine_of(root, elsewhere), self.store.table("meta")
        made = b"quarantine " + short_hash(folder)
        if elsewhere and not meta.get(made):
            require_home_for(elsewhere)
            durable.make_folders(folder, 0o700)
            meta.put(made, b"1")
        if elsewhere and not os.path.isdir(folder):
            raise QuarantineOfflineError(f"{folder} is missing; plug in its drive, or create it")
        return folder

    def require_named_folders(self, settings: Settings) -> None:
        """A misspelt one would protect, or prefer, nothing."""
        protected = (entry for entry in settings.protect if not is_pattern(entry))
        for key, folders in (("protect", protected), ("prefer", settings.prefer)):
            for folder in folders:
                unplugged = self.roots.of(folder) and not self.roots.is_online(folder)
                if not os.path.exists(folder) and not unplugged:
                    problem = f"the folder {folder} in `{key}` does not exist"
                    raise DedupdError(f"{problem}; check the name")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()
