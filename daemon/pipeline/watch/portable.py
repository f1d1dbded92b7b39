"""watchdog's own choice of observer, as it is."""

from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

WHOLE_TREE = True


def observer_for(_: object) -> BaseObserver:
    return Observer()
