"""In the background, read the links of the pictures that an earlier release indexed."""

from itertools import islice

from dedupd.daemon.pipeline.queues.task_queue import Backoff, TaskQueue
from dedupd.daemon.workers.pool import Pool
from dedupd.index.match.versions import read_links
from dedupd.index.storage.catalog import Catalog

_AT_A_TIME = 256


class LinkQueue(TaskQueue):
    """Goes through them once, with one worker, and again when a folder comes online."""

    _is_urgent = False

    def __init__(self, catalog: Catalog, pool: Pool, backoff: Backoff) -> None:
        super().__init__(pool, 1, backoff)
        self._catalog = catalog
        self._last: int | None = None  # the last picture that was taken up, until all have been

    def __len__(self) -> int:
        return len(self._ready) + len(self._running)

    def retry(self) -> None:
        self._last = 0

    def _gather(self) -> None:
        if self._last is not None:
            pictures = list(islice(self._catalog.versions.unread(self._last), _AT_A_TIME))
            self._ready = list(map(str, reversed(pictures)))
            self._last = max(pictures, default=None)

    def _begin(self, key: str) -> None:
        self._start(key, read_links(self._catalog, int(key)), lambda _: None)
