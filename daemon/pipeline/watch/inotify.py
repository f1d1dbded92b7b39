"""watchdog's observer for Linux, made to leave out the folders that are excluded.

Synology keeps a folder for each photo, and watches are few. watchdog has no option for this, so
three of its own methods are overridden; a test counts the watches.
"""

import os
from functools import partial
from typing import Any

from watchdog.observers.inotify import InotifyEmitter, InotifyObserver, InotifyWatchGroup
from watchdog.observers.inotify_c import InotifyEvent
from watchdog.observers.inotify_move_event_grouper import GroupedInotifyEvent, PathedInotifyEvent

from dedupd.daemon.roots.exclusions import Exclusions

WHOLE_TREE = False  # the emitter chooses the folders


class _Watches(InotifyWatchGroup):
    def __init__(self, exclusions: Exclusions, root: str, *arguments: Any) -> None:
        self._exclusions, self._top = exclusions, root
        super().__init__(*arguments)

    def _is_hidden(self, folder: bytes) -> bool:
        return self._exclusions.hides(self._top, os.fsdecode(folder), is_folder=True)

    def _add_all_callbacks(self, path: bytes) -> None:
        if not self._is_hidden(path):
            self._add_callback(path)
            for item in self._exclusions.walk(self._top, os.fsdecode(path)):
                if item.is_dir(follow_symlinks=False):
                    self._add_callback(os.fsencode(item.path))

    def _move_watches(self, move_src_path: bytes, move_dst_path: bytes) -> bool:
        if self._is_hidden(move_dst_path) and (node := self._find_node_by_path(move_src_path)):
            self._remove_node_and_watches(node, move_src_path)
            return False
        return super()._move_watches(move_src_path, move_dst_path)

    def _recursive_simulate(self, src_path: bytes) -> list[InotifyEvent]:
        return []  # the scan of a new folder covers its children


class _InotifyEmitter(InotifyEmitter):
    """Scheduled as not recursive, so that it walks no tree to invent an event for each child."""

    def __init__(self, exclusions: Exclusions, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._exclusions = exclusions

    def on_thread_start(self) -> None:
        root, mask = self.watch.path, self.get_event_mask_from_filter()
        recursively = self._inotify_fd, os.fsencode(root), mask, True
        self._inotify = _Watches(self._exclusions, root, *recursively)

    def build_and_queue_event(self, event: GroupedInotifyEvent, **options: Any) -> None:
        super().build_and_queue_event(event, **options)
        if isinstance(event, PathedInotifyEvent) and event.ev.is_moved_from and self._inotify:
            self._inotify.remove_watched_directory(event.path)


def observer_for(exclusions: Exclusions) -> InotifyObserver:
    observer: Any = InotifyObserver()
    observer._emitter_class = partial(_InotifyEmitter, exclusions)
    return observer  # type: ignore[no-any-return]
