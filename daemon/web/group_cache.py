"""The library's groups for the page: found in the background, and then paged from memory."""

import threading
from dataclasses import dataclass, field

from dedupd.daemon.decide.files import Occasion
from dedupd.daemon.decide.groups import Group, survey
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
        def progress(_: str, done: int, total: int) -> None:
            listing.done, listing.total = done, total

        try:
            with pool_for(self._state.settings) as pool:
                keepers = self._state.keepers
                rules = keepers.rules(Occasion.COMMAND)
                listing.groups = survey(keepers, rules, pool.map, progress, True).groups
        except (DedupdError, OSError) as error:
            listing.problem = text.cause(error)
        finally:
            listing.finished = True

    def settle(self) -> None:
        """The user has dealt with some files, so the groups are found anew."""
        with self._lock:
            self._listing = None
