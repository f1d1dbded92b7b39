"""The library's groups for the page: found in the background, and then paged from memory."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from dedupd.daemon.decide.groups import Group, find_groups
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.index.errors import DedupdError


@dataclass(slots=True)
class Listing:
    version: tuple[int, int]
    groups: list[Group] = field(default_factory=list)
    done: int = 0
    total: int = 0
    finished: bool = False
    problem: str = ""


class GroupListing:
    def __init__(self, state: StateFolder) -> None:
        self._state, self._lock = state, threading.Lock()
        self._listing: Listing | None = None

    def _version(self) -> tuple[int, int]:
        return self._state.catalog.last_picture(), self._state.catalog.file_count()

    def current(self, refresh: bool = False) -> Listing:
        with self._lock:
            if not self._listing or (refresh and self._listing.finished):
                self._listing = Listing(self._version())
                threading.Thread(target=self._find, args=(self._listing,), daemon=True).start()
            return self._listing

    def is_stale(self, listing: Listing) -> bool:
        return listing.version != self._version()

    def _find(self, listing: Listing) -> None:
        def progress(done: int, total: int) -> None:
            listing.done, listing.total = done, total

        try:
            with pool_for(self._state.settings) as pool:
                listing.groups = find_groups(self._state.keepers, pool, True, progress)
        except (DedupdError, OSError) as error:
            listing.problem = text.cause(error)
        finally:
            listing.finished = True

    def settle(self, paths: Iterable[str], moved: bool) -> None:
        """The user has dealt with these files, so they leave their groups."""
        gone = set(paths)
        with self._lock:
            if listing := self._listing:
                listing.groups = list(filter(None, (g.without(gone) for g in listing.groups)))
                pictures, files = listing.version
                listing.version = pictures, files - len(gone) * moved
