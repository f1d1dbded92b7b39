"""Filesystem events, boiled down to paths worth a look. They are hints and no more."""

import errno
import importlib
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from watchdog import events

from dedupd.daemon.roots.exclusions import Exclusions
from dedupd.daemon.system import text
from dedupd.daemon.system.native import native

MOST_HINTS = 20_000
WATCH_LIMIT = (
    "the inotify limit is reached; raise the sysctl fs.inotify.max_user_watches "
    "(or fs.inotify.max_user_instances)"
)
_WANTED = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent, events.FileClosedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent, events.DirAttribEvent),
    events.EventsLostEvent,
]
_EVENTS = importlib.import_module(f"dedupd.daemon.pipeline.watch.{native.observer}")


@dataclass(slots=True)
class Hints:
    """The paths that events have named since the last look."""

    files: dict[str, None] = field(default_factory=dict)  # in the order first seen
    folders: set[str] = field(default_factory=set)
    lost: bool = False  # the whole root needs a scan

    def add(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent) or (
            len(self.files) + len(self.folders) >= MOST_HINTS
        ):
            self.files, self.folders, self.lost = {}, set(), True
        elif not self.lost and not event.is_synthetic:  # the scan of a folder covers its children
            paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
            if event.is_directory:
                self.folders.update(paths)
            else:
                self.files.update(dict.fromkeys(paths))


class _LimitListener(logging.Handler):
    """watchdog only logs it when a new folder cannot be watched."""

    def __init__(self, watch: "Watch") -> None:
        super().__init__(logging.WARNING)
        self._watch = watch

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Unable to watch") and isinstance(record.args, tuple):
            path = record.args[0]
            if isinstance(path, str | bytes) and os.fsdecode(path).startswith(self._watch.root):
                self._watch.problem = WATCH_LIMIT


class Watch(events.FileSystemEventHandler):
    """Watches one root. Once it has started, well or badly, it asks for a scan."""

    def __init__(self, root: str, exclusions: Exclusions, wake: Callable[[], None]) -> None:
        self.root, self._wake = root, wake
        self.started = False
        self.problem = ""  # why some changes may give no event
        self._hints, self._lock = Hints(), threading.Lock()
        self._observer, self._listener = _EVENTS.observer_for(exclusions), _LimitListener(self)
        self._sentinel = native.sentinel_on(root)
        logging.getLogger("watchdog").addHandler(self._listener)
        self._starter = threading.Thread(target=self._start, daemon=True)
        self._starter.start()

    def _start(self) -> None:
        """In a thread, since it walks the whole tree."""
        try:
            self._observer.schedule(
                self, self.root, recursive=_EVENTS.WHOLE_TREE, event_filter=_WANTED
            )
            self._observer.start()
        except OSError as error:
            at_limit = error.errno in (errno.ENOSPC, errno.EMFILE)
            self.problem = WATCH_LIMIT if at_limit else text.cause(error)
        self.dispatch(events.EventsLostEvent(self.root))

    def dispatch(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            self._hints.add(event)
        self._wake()

    def take(self) -> Hints:
        with self._lock:
            hints, self._hints = self._hints, Hints()
        self.started |= hints.lost
        return hints

    def is_dead(self) -> bool:
        if self._sentinel is not None and native.readable([self._sentinel], 0):
            return True
        if not self.started or self._observer.ident is None:
            return False
        return not all(thread.is_alive() for thread in (self._observer, *self._observer.emitters))

    def stop(self) -> None:
        logging.getLogger("watchdog").removeHandler(self._listener)
        if self._sentinel is not None:
            os.close(self._sentinel)
        threading.Thread(target=self._stop_once_started, daemon=True).start()

    def _stop_once_started(self) -> None:
        self._starter.join()
        with suppress(OSError, RuntimeError):
            self._observer.stop()
