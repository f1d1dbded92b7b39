"""Keep the embeddings up to date, in a process that has the lowest priority and then leaves."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dedupd.daemon.cli import console
from dedupd.daemon.event_log import event
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text
from dedupd.daemon.system.locks import locked
from dedupd.daemon.workers import child
from dedupd.index.errors import DedupdError

if TYPE_CHECKING:
    from dedupd.index.semantic.lookup import Semantic

_LINGER_SECONDS = 20.0  # loading the model takes seconds, so a trickle of arrivals shares it


def semantic_of(workspace: StateFolder) -> "Semantic":
    """Raises ModelError if the extra or the model is missing."""
    from dedupd.index.semantic.lookup import Semantic

    settings = workspace.settings.semantic
    return Semantic(workspace.catalog, settings.model, settings.threshold)


def embed_all(
    workspace: StateFolder,
    goes_on: Callable[[int, int], bool] = lambda *_: True,
    linger_seconds: float = 0,
    after: int = 0,
) -> bool:
    """Whether it worked. If not the log says why, and hashing goes on without it."""
    catalog = workspace.catalog
    try:
        with locked(workspace.path("embedding.lock")), pool_for(workspace.settings, 1) as pool:
            semantic = semantic_of(workspace)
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
        reason = f"pictures are not being embedded: {text.cause(error)}"
        with suppress(OSError):
            workspace.log.append([event("warning", workspace.state_dir, reason=reason)])
        return False


class EmbeddingProcess:
    """The daemon's side: start the process whenever there may be something for it to do."""

    def __init__(self, workspace: StateFolder) -> None:
        self._workspace = workspace
        self._child: child.Child | None = None
        self._seen = self._online = -1
        self._retry_due = 0.0

    def poll(self, roots_online: int) -> None:
        now, catalog = time.monotonic(), self._workspace.catalog
        if self._child:
            if (code := self._child.process.poll()) is None:
                return
            self._child.stop()
            self._child = None
            if code:
                self._retry_due, self._seen = now + self._workspace.settings.rescan_seconds, -1
        changed = (catalog.last_picture(), roots_online) != (self._seen, self._online)
        if changed and now >= self._retry_due:
            # A drive that has come back may hold pictures that were passed over.
            after = max(0, self._seen) if roots_online == self._online else 0
            self._seen, self._online = catalog.last_picture(), roots_online
            self._child = child.Child(__name__, self._workspace.settings, after)

    def stop(self) -> None:
        if self._child:
            self._child.stop()


def main() -> int:
    with suppress(OSError):  # the system unit has done it already, and forbids the call
        os.nice(19)
    with StateFolder(child.settings_from_parent()) as workspace:
        workspace.log.listener = lambda logged: console.warn(logged["reason"])
        return (
            0 if embed_all(workspace, linger_seconds=_LINGER_SECONDS, after=int(sys.argv[1])) else 1
        )


if __name__ == "__main__":
    raise SystemExit(main())
