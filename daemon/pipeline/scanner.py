"""Compare folders with the index, a slice of time at once. An unchanged tree costs no write."""

import os
import stat
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from dedupd.daemon.event_log import event
from dedupd.daemon.pipeline.intake import Intake
from dedupd.daemon.quarantine.adoption import adopt
from dedupd.daemon.quarantine.record import QUARANTINE, quarantine_of
from dedupd.daemon.roots.exclusions import Exclusions
from dedupd.daemon.roots.registry import Root
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import below, is_within, is_within_any
from dedupd.index.records import Stamp

_SLICE_SECONDS = 0.03
_FILES_A_STEP = 100


@dataclass(slots=True)
class _Walk:
    root: Root
    top: str
    steps: Iterator[None] = field(init=False)
    begun: bool = False
    again: bool = False
    first: bool = False  # it is in a folder's first scan just now
    examined: int = 0
    expected: int = 0  # files in all, as far as the count has got
    failed: list[str] = field(default_factory=list)


def _count_files(walk: _Walk, exclusions: Exclusions) -> None:
    """For an estimate of the time left. Listing alone runs far ahead of reading."""
    for parent, folders, names in os.walk(walk.top):
        paths = ((os.path.join(parent, name), name) for name in folders)
        folders[:] = [n for path, n in paths if not exclusions.skips(walk.root.path, path, n, True)]
        walk.expected += len(names)


class Scanner:
    def __init__(self, workspace: StateFolder, intake: Intake, grace: float) -> None:
        self._workspace, self._intake, self._roots = workspace, intake, workspace.roots
        self._walks: dict[str, _Walk] = {}
        self._ended_first: list[_Walk] = []
        # A file that is missing here may turn up renamed there, so it is struck only later.
        self._grace = grace
        self._to_sweep: dict[str, float] = {}
        self._sweeping: Iterator[None] | None = None
        self._reported: set[str] = set()

    def __len__(self) -> int:
        return (
            len(self._walks) + len(self._ended_first) + len(self._to_sweep) + bool(self._sweeping)
        )

    def is_walking(self, first_scans_too: bool = True) -> bool:
        return any(first_scans_too or not walk.first for walk in self._walks.values())

    def is_scanning(self, root: Root) -> bool:
        return root.path in self._walks or any(walk.root is root for walk in self._ended_first)

    def files_ahead(self) -> int:
        return sum(max(0, walk.expected - walk.examined) for walk in self._walks.values())

    def request(self, root: Root, top: str) -> None:
        for folder in (root.path, *below(top, root.path)):
            if (walk := self._walks.get(folder)) and not walk.begun:
                return
        if walk := self._walks.get(top):
            walk.again = True
            return
        walk = self._walks[top] = _Walk(root, top, first=root.is_unscanned(top))
        walk.steps = self._walk(walk)

    def cancel(self, root: Root) -> None:
        self._walks = {top: walk for top, walk in self._walks.items() if walk.root is not root}
        self._ended_first = [walk for walk in self._ended_first if walk.root is not root]

    def look_at(self, path: str, distrust: bool = False) -> None:
        """One file, that an event named or that turned out not to be as indexed."""
        root = self._roots.of(path)
        if not root or self._workspace.exclusions.hides(root.path, path, is_folder=False):
            return
        folder = os.path.dirname(path)
        try:
            found = os.lstat(path)
        except OSError:
            found = None
        if not found or not stat.S_ISREG(found.st_mode) or os.path.realpath(folder) != folder:
            if self._workspace.catalog.entry(path):
                self._sweep_later(folder)
        elif self._roots.is_online(path):
            self._intake.examine(root, path, found, True, distrust)

    def next_due(self) -> float:
        if self._sweeping or any(not self._intake.is_full(w.first) for w in self._walks.values()):
            return 0.0
        if self.is_walking(first_scans_too=False):
            return float("inf")
        return next(iter(self._to_sweep.values()), float("inf"))

    def advance(self) -> None:
        deadline = time.monotonic() + _SLICE_SECONDS
        # What an event asked for is small and is waited for, so it goes before whole roots.
        for walk in sorted(self._walks.values(), key=lambda w: (w.top == w.root.path, w.first)):
            while not self._intake.is_full(walk.first) and time.monotonic() < deadline:
                if not self._step(walk):
                    break
        if self.is_walking(first_scans_too=False):
            return
        deadline = time.monotonic() + _SLICE_SECONDS
        while time.monotonic() < deadline and self._step_sweep():
            pass

    def _step(self, walk: _Walk) -> bool:
        walk.begun, ended = True, False
        try:
            ended = next(walk.steps, True) is True
        except BaseException:  # a generator that raised is spent: begin anew
            del self._walks[walk.top]
            self.request(walk.root, walk.top)
            raise
        if ended:
            del self._walks[walk.top]
            if any(is_within(folder, walk.top) for folder in walk.root.unscanned):
                self._ended_first.append(walk)
            if walk.again:
                self.request(walk.root, walk.top)
        return not ended

    def finish_first_scans(self) -> list[Root]:
        """The roots whose own first scan has just ended, with every file recorded."""
        finished = []
        for walk in list(self._ended_first):
            root = walk.root
            if self._intake.first_in_hand[root.path]:
                continue
            if not self._roots.why_offline(root):
                was_new = root.path in root.unscanned
                outside = [folder for folder in root.unscanned if not is_within(folder, walk.top)]
                if (unscanned := outside + walk.failed) != root.unscanned:
                    root.unscanned = unscanned
                    self._roots.save(root)
                finished += [root] * (was_new and root.path not in unscanned)
            self._ended_first.remove(walk)
        return finished

    def _walk(self, walk: _Walk) -> Iterator[None]:
        root, mounts = walk.root, Mounts()
        if walk.top == root.path and (elsewhere := self._workspace.settings.quarantine_dir):
            self._adopt(root.path, quarantine_of(root.path, elsewhere))
        if walk.top in root.unscanned:
            counting = (walk, self._workspace.exclusions)
            threading.Thread(target=_count_files, args=counting, daemon=True).start()
        stack = [walk.top]
        while stack:
            folder = stack.pop()
            if folder in mounts.types and folder != root.path and folder not in root.mounts:
                # What a drive brings with it when it is mounted here is no arrival.
                root.mounts.append(folder)
                root.unscanned.append(folder)
                self._roots.save(root)
            walk.first = root.is_unscanned(folder)
            try:
                if not self._roots.is_online(folder):
                    walk.failed += [folder] * walk.first
                elif os.path.realpath(folder) != folder:
                    self._sweep_later(folder)
                else:
                    yield from self._scan(walk, folder, stack)
            except (FileNotFoundError, NotADirectoryError):
                self._sweep_later(folder)
            except OSError as error:
                walk.failed += [folder] * walk.first
                self._report(folder, f"the folder cannot be listed: {error.strerror}")
            yield

    def _scan(self, walk: _Walk, folder: str, stack: list[str]) -> Iterator[None]:
        root, skips = walk.root, self._workspace.exclusions.skips
        stored = {entry.path: entry for entry in self._workspace.catalog.entries_in(folder)}
        subfolders, changed = [], []
        with os.scandir(folder) as listing:
            for number, item in enumerate(listing, 1):
                if number % _FILES_A_STEP == 0:
                    yield
                is_folder = item.is_dir(follow_symlinks=False)
                if is_folder and item.name == QUARANTINE:
                    self._adopt(folder, item.path)
                if skips(root.path, item.path, item.name, is_folder):
                    continue
                if is_folder:
                    subfolders.append(item.path)
                elif item.is_file(follow_symlinks=False):
                    try:
                        found = item.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    if self._intake.is_current(stored.pop(item.path, None), Stamp.of(found)):
                        walk.examined += 1
                    else:
                        changed.append((found.st_mtime_ns, len(item.name), item.path, found))
        if stored or set(self._workspace.folders.children(folder)) - set(subfolders):
            self._sweep_later(folder)
        stack += sorted(subfolders, reverse=True)
        # The oldest counts as seen first, and "a.jpg" before "a (1).jpg".
        changed.sort(key=lambda change: change[:3])
        for start in range(0, len(changed), _FILES_A_STEP):
            for *_, path, found in changed[start : start + _FILES_A_STEP]:
                self._intake.examine(root, path, found, live=walk.top != root.path)
                walk.examined += 1
            yield

    def _adopt(self, root: str, quarantine: str) -> None:
        for path, problem in adopt(self._workspace, root, quarantine):
            self._report(path, f"a quarantine record: {problem}")

    def _report(self, path: str, reason: str) -> None:
        if path not in self._reported:
            self._workspace.log.append([event("unreadable", path, reason=reason)])
            self._reported.add(path)

    def _sweep_later(self, folder: str) -> None:
        self._to_sweep.setdefault(folder, time.monotonic() + self._grace)

    def _step_sweep(self) -> bool:
        if not self._sweeping:
            folder, due = next(iter(self._to_sweep.items()), ("", float("inf")))
            if due > time.monotonic() or self._intake.has_unrecorded_renames():
                return False
            del self._to_sweep[folder]
            self._sweeping = self._sweep(folder)
        sweeping, self._sweeping = self._sweeping, None
        if next(sweeping, True) is None:
            self._sweeping = sweeping
        return True

    def _sweep(self, top: str) -> Iterator[None]:
        """Strike what is gone from `top`, and everything under its subfolders that are gone."""
        folders = self._workspace.folders
        # A root of its own inside an excluded folder is not this root's to strike.
        apart = [root.path for root in self._roots.remembered() if self._is_hidden(root.path)]
        gone = [child for child in folders.children(top) if self._files_in(child) is None]
        try:
            for folder in reversed([top, *(f for child in gone for f in folders.tree(child))]):
                if self._roots.is_online(folder) and not is_within_any(folder, apart):
                    self._remove_missing(folder)
                yield
        except Exception:
            self._sweep_later(top)
            raise

    def _is_hidden(self, folder: str) -> bool:
        root = self._roots.of(folder)
        return bool(root and self._workspace.exclusions.hides(root.path, folder, is_folder=True))

    def _files_in(self, folder: str) -> set[str] | OSError | None:
        """None if the folder is gone; an error if there is no telling."""
        root, skips = self._roots.of(folder), self._workspace.exclusions.skips
        if not root or self._is_hidden(folder) or os.path.realpath(folder) != folder:
            return None
        try:
            with os.scandir(folder) as listing:
                files = (item for item in listing if item.is_file(follow_symlinks=False))
                return {i.path for i in files if not skips(root.path, i.path, i.name, False)}
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            return error

    def _remove_missing(self, folder: str) -> None:
        workspace = self._workspace
        # Read before the listing: what a restore enters meanwhile is then not taken for missing.
        entries = list(workspace.catalog.entries_in(folder))
        present = self._files_in(folder)
        if isinstance(present, OSError) or not self._roots.is_online(folder):
            return
        with workspace.store.writing():
            for entry in entries:
                if (
                    entry.path not in (present or ())
                    and workspace.catalog.entry(entry.path) == entry
                ):
                    workspace.index_writer.remove(entry.path)
            if present is None and not workspace.folders.children(folder):
                workspace.folders.remove(folder)
