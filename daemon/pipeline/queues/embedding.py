"""Keep the embeddings up to date, in a process that has the lowest priority and then leaves."""

import os
import sys
import time
from collections.abc import Callable

from dedupd.daemon.engine.semantic import semantic_of
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.clock import Clock
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.native import native
from dedupd.daemon.workers import child
from dedupd.index.errors import DedupdError
from dedupd.index.storage.catalog import Catalog

_LINGER_SECONDS = 20.0  # loading the model takes seconds, so a trickle of arrivals shares it


def embed_all(
    catalog: Catalog,
    log: EventLog,
    settings: Settings,
    goes_on: Callable[[int, int], bool] = lambda *_: True,
    linger_seconds: float = 0,
    after: int = 0,
) -> bool:
    """Whether it worked. If not the log says why, and hashing goes on without it."""
    lock = os.path.join(settings.state_dir, "embedding.lock")
    try:
        with locked(lock), pool_for(settings, 1) as pool:
            semantic = semantic_of(catalog, settings.semantic)
            while True:
                last, total = catalog.last_picture(), catalog.hashed_count() - len(semantic.vectors)
                for done in semantic.catch_up(pool.map, after):
                    if not goes_on(done, total):
                        return True
                after, deadline = last, time.monotonic() + linger_seconds
                while catalog.last_picture() == after:
                    if time.monotonic() >= deadline:
                        return True
                    time.sleep(0.5)
    except (DedupdError, OSError) as error:
        log.warn(settings.state_dir, f"pictures are not being embedded: {text.cause(error)}")
        return False


class EmbeddingProcess:
    """The daemon's side: start the process whenever there may be something for it to do."""

    def __init__(self, catalog: Catalog, settings: Settings, clock: Clock) -> None:
        self._catalog, self._seen, self._online = catalog, -1, -1
        self.child = child.Child(__name__, settings, settings.rescan_seconds, clock)

    def poll(self, roots_online: int) -> None:
        if not self.child.may_start():
            return
        # A drive that has come back may hold pictures that were passed over.
        afresh = self.child.failed or roots_online != self._online
        if afresh or self._catalog.last_picture() != self._seen:
            after = 0 if afresh else self._seen
            self._seen, self._online = self._catalog.last_picture(), roots_online
            self.child.start(after)


def main() -> int:
    native.run_only_when_idle()
    settings, after, _ = child.from_parent()
    with StateFolder(settings) as state:
        state.log.listener = lambda logged: print(
            text.printable(f"dedupd: {logged['reason']}"), file=sys.stderr
        )
        parts = state.catalog, state.log, state.settings
        return 0 if embed_all(*parts, linger_seconds=_LINGER_SECONDS, after=after) else 1


if __name__ == "__main__":
    raise SystemExit(main())
