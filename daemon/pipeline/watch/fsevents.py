"""watchdog's observer for macOS, made to tell when FSEvents has dropped events."""

from typing import Any

from watchdog.events import EventsLostEvent
from watchdog.observers.api import BaseObserver
from watchdog.observers.fsevents import FSEventsEmitter, FSEventsObserver

WHOLE_TREE = True
# kFSEventStreamEventFlagMustScanSubDirs, UserDropped and KernelDropped. watchdog reads none.
_DROPPED = 0x1 | 0x2 | 0x4


class _Emitter(FSEventsEmitter):
    def events_callback(
        self, paths: list[bytes], inodes: list[int], flags: list[int], ids: list[int]
    ) -> None:
        if any(each & _DROPPED for each in flags):
            self.queue_event(EventsLostEvent(self.watch.path))
        super().events_callback(paths, inodes, flags, ids)


def observer_for(_: object) -> BaseObserver:
    made: Any = FSEventsObserver()
    made._emitter_class = _Emitter
    return made  # type: ignore[no-any-return]
