"""Remove from the index the files that are gone from the disk."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from dedupd.daemon.pipeline.intake.departures import Departures
from dedupd.daemon.quarantine.index_writer import IndexWriter
from dedupd.daemon.roots.exclusions import Exclusions
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.state.gone import Gone
from dedupd.daemon.system.clock import NEVER, Clock
from dedupd.daemon.system.paths import is_within_any
from dedupd.index import system
from dedupd.index.formats import Format
from dedupd.index.records import Stamp
from dedupd.index.storage.catalog import Catalog


@dataclass
class Sweeper:
    """The folders that have lost files. Each waits a while, since its files may turn up renamed."""

    _catalog: Catalog
    _folders: FolderTree
    _roots: Roots
    _exclusions: Exclusions
    _index_writer: IndexWriter
    _departures: Departures
    _gone: Gone
    _clock: Clock
    _grace_seconds: float
    _due: dict[str, float] = field(default_factory=dict)
    _sweeping: Iterator[None] | None = None

    def __len__(self) -> int:
        return len(self._due) + (1 if self._sweeping else 0)

    def add(self, folder: str) -> None:
        self._due.setdefault(folder, self._clock.now() + self._grace_seconds)

    def expect(self, placeholders: list[tuple[str, Stamp]]) -> None:
        with self._catalog.store.writing():
            for path, stamp in placeholders:
                self._departures.note_placeholder(path, stamp)

    def remove(self, path: str) -> None:
        """A file that is known to be gone."""
        with self._catalog.store.writing():
            if entry := self._catalog.entry(path):
                self._departures.note(entry)
                if (
                    known := self._catalog.picture(entry.picture)
                ) and known.format is not Format.UNKNOWN:
                    self._gone.miss(path, known, self._clock.date())
                self._index_writer.remove(path)

    def next_due(self) -> float:
        return 0.0 if self._sweeping else next(iter(self._due.values()), NEVER)

    def step(self, may_begin: bool) -> bool:
        """Whether there was anything to do."""
        if not self._sweeping:
            if not may_begin or self.next_due() > self._clock.now():
                return False
            del self._due[folder := next(iter(self._due))]
            self._sweeping = self._sweep(folder)
        sweeping, self._sweeping = self._sweeping, None
        if next(sweeping, True) is None:
            self._sweeping = sweeping
        return True

    def _sweep(self, top: str) -> Iterator[None]:
        """Remove what is gone from `top`, and everything under its subfolders that are gone."""
        folders = self._folders
        # A root of its own inside an excluded folder is not this root's to sweep.
        apart = [root.path for root in self._roots.remembered() if self._is_hidden(root.path)]
        gone = [child for child in folders.children(top) if self._files_in(child) is None]
        try:
            for folder in reversed([top, *(f for child in gone for f in folders.tree(child))]):
                if self._roots.is_online(folder) and not is_within_any(folder, apart):
                    self._remove_missing(folder)
                yield
        except Exception:
            self.add(top)
            raise

    def _is_hidden(self, folder: str) -> bool:
        root = self._roots.of(folder)
        return bool(root and self._exclusions.hides(root.path, folder, is_folder=True))

    def _files_in(self, folder: str) -> set[str] | OSError | None:
        """None if the folder is gone; an error if there is no telling."""
        root, skips = self._roots.of(folder), self._exclusions.skips
        if not root or self._is_hidden(folder) or os.path.realpath(folder) != folder:
            return None
        try:
            with system.scandir(folder) as listing:
                files = (item for item in listing if item.is_file(follow_symlinks=False))
                return {i.path for i in files if not skips(root.path, i.path, i.name, False)}
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return error

    def _remove_missing(self, folder: str) -> None:
        # Read before the listing: what a restore enters meanwhile is then not taken for missing.
        entries = list(self._catalog.entries_in(folder))
        present = self._files_in(folder)
        if isinstance(present, OSError) or not self._roots.is_online(folder):
            return
        with self._catalog.store.writing():
            for entry in entries:
                if entry.path not in (present or ()) and self._catalog.entry(entry.path) == entry:
                    self.remove(entry.path)
            if present is None and not self._folders.children(folder):
                self._folders.remove(folder)
