"""Compare folders with the index, a slice of time at once. An unchanged tree costs no write."""

import errno
import os
import stat
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from dedupd.daemon.event_log import EventLog, event
from dedupd.daemon.pipeline.intake.intake import Intake
from dedupd.daemon.pipeline.scan.sweeper import Sweeper
from dedupd.daemon.quarantine.adoption import quarantines_of
from dedupd.daemon.quarantine.record import QUARANTINE
from dedupd.daemon.roots.exclusions import MAX_DEPTH, Exclusions, is_too_deep
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import Root
from dedupd.daemon.system.clock import NEVER
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import below, is_within
from dedupd.index import system
from dedupd.index.records import Stamp
from dedupd.index.storage.catalog import Catalog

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
    for item in exclusions.walk(walk.root.path, walk.top):
        if not item.is_dir(follow_symlinks=False):
            walk.expected += 1


@dataclass
class Scanner:
    """Walks folders, and hands the intake each file that is not as it was indexed."""

    _catalog: Catalog
    _folders: FolderTree
    _roots: Roots
    _exclusions: Exclusions
    _log: EventLog
    _intake: Intake
    _sweeper: Sweeper
    _quarantine_dir: str | None
    _adopt_records: Callable[[str, str], list[tuple[str, str]]]
    _walks: dict[str, _Walk] = field(default_factory=dict)
    _ended_first: list[_Walk] = field(default_factory=list)
    _reported: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self._walks) + len(self._ended_first) + len(self._sweeper)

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
        if not root or self._exclusions.hides(root.path, path, is_folder=False):
            return
        folder = os.path.dirname(path)
        try:
            found = system.lstat(path)
        except OSError:
            found = None
        if not found or not stat.S_ISREG(found.st_mode) or os.path.realpath(folder) != folder:
            # Windows does not say whether what has gone was a folder.
            if self._catalog.entry(path) or path in self._folders.children(folder):
                self._sweeper.add(folder)
        elif self._roots.is_online(path):
            self._intake.examine(root, path, found, True, distrust)

    def next_due(self) -> float:
        if any(not self._intake.is_full(walk.first) for walk in self._walks.values()):
            return 0.0
        return NEVER if self.is_walking(first_scans_too=False) else self._sweeper.next_due()

    def advance(self) -> None:
        deadline = time.monotonic() + _SLICE_SECONDS
        # What an event asked for is small and is waited for, so it goes before whole roots.
        for walk in sorted(self._walks.values(), key=lambda w: (w.top == w.root.path, w.first)):
            while not self._intake.is_full(walk.first) and time.monotonic() < deadline:
                if not self._step(walk):
                    break
        deadline = time.monotonic() + _SLICE_SECONDS
        if not self.is_walking(first_scans_too=False):
            may_begin = not self._intake.has_unrecorded_renames()
            while time.monotonic() < deadline and self._sweeper.step(may_begin):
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
                if was_new and root.path not in unscanned:
                    finished.append(root)
            self._ended_first.remove(walk)
        return finished

    def _walk(self, walk: _Walk) -> Iterator[None]:
        root, mounts = walk.root, Mounts()
        if walk.top == root.path and self._quarantine_dir:
            for elsewhere in quarantines_of(root, self._quarantine_dir)[1:]:
                self._adopt(*elsewhere)
        if walk.top in root.unscanned:
            counting = (walk, self._exclusions)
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
                    walk.failed += [folder] if walk.first else []
                elif os.path.realpath(folder) != folder:
                    self._sweeper.add(folder)
                else:
                    yield from self._scan(walk, folder, stack)
            except (FileNotFoundError, NotADirectoryError):
                self._sweeper.add(folder)
            except OSError as error:
                walk.failed += [folder] if walk.first else []
                self._report(folder, f"the folder cannot be listed: {error.strerror}")
            yield

    def _scan(self, walk: _Walk, folder: str, stack: list[str]) -> Iterator[None]:
        root, skips = walk.root, self._exclusions.skips
        stored = {entry.path: entry for entry in self._catalog.entries_in(folder)}
        subfolders, changed, placeholders = [], [], []
        with system.scandir(folder) as listing:
            for number, item in enumerate(listing, 1):
                if number % _FILES_A_STEP == 0:
                    yield
                is_folder = item.is_dir(follow_symlinks=False)
                if is_folder and item.name == QUARANTINE:
                    self._adopt(folder, item.path)
                if skips(root.path, item.path, item.name, is_folder):
                    if is_folder and is_too_deep(root.path, item.path):
                        self.report_depth(root)
                    continue
                if is_folder:
                    subfolders.append(item.path)
                elif item.is_file(follow_symlinks=False):
                    try:
                        found = item.stat(follow_symlinks=False)
                    except OSError as error:
                        if error.errno == errno.ENAMETOOLONG:
                            self._report(item.path, "its path is longer than the system allows")
                        elif error.errno != errno.ENOENT:
                            raise
                        continue
                    if self._intake.is_current(stored.pop(item.path, None), Stamp.of(found)):
                        walk.examined += 1
                    else:
                        changed.append((found.st_mtime_ns, len(item.name), item.path, found))
                elif system.is_placeholder(item.path):
                    placeholders.append((item.path, Stamp.of(item.stat(follow_symlinks=False))))
        if placeholders:
            self._sweeper.expect(placeholders)
        if stored or set(self._folders.children(folder)) - set(subfolders):
            self._sweeper.add(folder)
        if not root.watched:  # a library inside it has its own scan, which tells what is new
            subfolders = [each for each in subfolders if not self._roots.in_library(each)]
        stack += sorted(subfolders, reverse=True)
        # The oldest counts as seen first, and "a.jpg" before "a (1).jpg".
        changed.sort(key=lambda change: change[:3])
        for start in range(0, len(changed), _FILES_A_STEP):
            for *_, path, found in changed[start : start + _FILES_A_STEP]:
                self._intake.examine(root, path, found, live=walk.top != root.path)
                walk.examined += 1
            yield

    def _adopt(self, root: str, quarantine: str) -> None:
        for path, problem in self._adopt_records(root, quarantine):
            self._report(path, f"a quarantine record: {problem}")

    def report_depth(self, root: Root) -> None:
        self._report(root.path, f"folders nested more than {MAX_DEPTH} deep in it are not scanned")

    def _report(self, path: str, reason: str) -> None:
        if path not in self._reported:
            self._log.append([event("unreadable", path, reason=reason)])
            self._reported.add(path)
