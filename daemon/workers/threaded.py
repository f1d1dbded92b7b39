"""Let request threads share one pool of workers, and so one budget of memory."""

import threading
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from dedupd.daemon.workers.pool import IDLE_SECONDS, Pool
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import Job, T, Task, drive


class ThreadedPool:
    """A pool that any thread may hand tasks to. A thread of its own drives it."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._asked: SimpleQueue[tuple[Job, Future[Any]]] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        waiting: set[Future[Any]] = set()
        while True:
            while not self._asked.empty():
                job, future = self._asked.get()
                waiting.add(future)
                future.add_done_callback(waiting.discard)
                self._pool.submit(job, future.set_result)
            try:
                self._pool.wait(IDLE_SECONDS)
            except (DedupdError, OSError) as error:  # no worker could be started
                self._pool.cancel()
                for future in list(waiting):
                    future.set_result(error)

    def result_of(self, job: Job) -> Any:
        future: Future[Any] = Future()
        self._asked.put((job, future))
        self._pool.wake()
        if isinstance(result := future.result(), Exception):
            raise result
        return result

    def run(self, task: Task[T]) -> T:
        """The task's own steps run in the calling thread."""
        return drive(task, self.result_of)
