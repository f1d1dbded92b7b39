"""In the background, hash the videos that may match another, and look into old videos."""

from functools import partial

from dedupd.daemon.pipeline.queues.task_queue import Backoff, TaskQueue
from dedupd.daemon.system.errors import is_transient
from dedupd.daemon.workers.pool import Pool
from dedupd.index.match.exact import hash_same_size
from dedupd.index.storage.catalog import Catalog


class CollisionQueue(TaskQueue):
    """Settles each size that the catalog has marked, behind the work for arrivals."""

    _is_urgent = False

    def __init__(self, catalog: Catalog, pool: Pool, backoff: Backoff) -> None:
        super().__init__(pool, pool.size, backoff)
        self._catalog, self._samples = catalog, catalog.samples
        self._stuck: dict[int, int] = {}  # sizes with a file out of reach, and their marks then
        self._turn = 0  # counts the changes to `_stuck`

    def __len__(self) -> int:
        return max(
            self._catalog.store.cached_count((self, self._turn), self._count), len(self._running)
        )

    def _count(self) -> int:
        with self._catalog.store.reading():
            stuck = (self._samples.times_collided(size) == n for size, n in self._stuck.items())
            return self._samples.collision_count() - sum(stuck)

    def _due(self) -> list[int]:
        marked = self._samples.collisions()
        return [size for size, times in marked.items() if self._stuck.get(size) != times]

    def retry(self) -> None:
        if self._stuck:
            self._stuck, self._turn = {}, self._turn + 1

    def _gather(self) -> None:
        if len(self) > len(self._running):
            self._ready = [str(size) for size in self._due() if str(size) not in self._running]

    def _begin(self, key: str) -> None:
        ended = partial(self._settled, size := int(key), self._samples.times_collided(size))
        self._start(key, hash_same_size(self._catalog, size), ended)

    def _settled(self, size: int, times: int, error: Exception | None) -> None:
        self._stuck.pop(size, None)
        if self._samples.times_collided(size) and not (error and is_transient(error)):
            self._stuck[size] = times
        self._turn += 1
