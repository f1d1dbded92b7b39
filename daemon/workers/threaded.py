"""Let request threads share one pool of workers, and so one budget of memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any, Self

from dedupd.daemon.workers.pool import IDLE_SECONDS, Pool
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import Job, T, Task, drive

_Done = Callable[[Any], None]  # is given a job's result, or its error
_MOST_UNCLAIMED = 1000


class ThreadedPool:
    """A pool that any thread may hand tasks to. A thread of its own drives it.

    A task's own steps run in the thread that handed it in.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool, self._is_open = pool, True
        self._asked: SimpleQueue[tuple[Job, _Done, bool]] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._pool:
            self._is_open = False
            self._pool.wake()
            self._thread.join()

    def _serve(self) -> None:
        waiting: set[_Done] = set()

        def answer(done: _Done, result: Any) -> None:
            waiting.discard(done)
            done(result)

        def fail_all(error: Exception) -> None:
            self._pool.cancel()
            for done in list(waiting):
                answer(done, error)

        while self._is_open:
            while not self._asked.empty():
                job, done, urgent = self._asked.get()
                waiting.add(done)
                self._pool.submit(job, partial(answer, done), urgent)
            try:
                self._pool.wait(IDLE_SECONDS)
            except (DedupdError, OSError) as error:  # no worker could be started
                fail_all(error)
        fail_all(DedupdError("dedupd is stopping"))

    def _submit(self, job: Job, done: _Done, urgent: bool) -> None:
        if not self._is_open:
            return done(DedupdError("dedupd is stopping"))
        self._asked.put((job, done, urgent))
        self._pool.wake()

    def result_of(self, job: Job) -> Any:
        results: SimpleQueue[Any] = SimpleQueue()
        self._submit(job, results.put, urgent=True)
        if isinstance(result := results.get(), Exception):
            raise result
        return result

    def run(self, task: Task[T]) -> T:
        return drive(task, self.result_of)

    def map(self, tasks: Iterable[Task[T]]) -> Iterator[T | Exception]:
        """As `Pool.map`. Its jobs make way for those of `run`, for which someone is waiting."""
        ready: SimpleQueue[tuple[Task[T], list[T | Exception], Any]] = SimpleQueue()
        slots: deque[list[T | Exception]] = deque()
        remaining, running = iter(tasks), 0

        def advance(task: Task[T], slot: list[T | Exception], result: Any) -> None:
            nonlocal running
            try:
                job = task.throw(result) if isinstance(result, Exception) else task.send(result)
            except StopIteration as end:
                slot.append(end.value)
            except (DedupdError, OSError) as error:
                slot.append(error)
            else:
                running += 1
                self._submit(job, lambda result: ready.put((task, slot, result)), urgent=False)

        while True:
            while slots and slots[0]:
                yield slots.popleft()[0]
            has_room = running < 4 * self._pool.size and len(slots) < _MOST_UNCLAIMED
            if has_room and (task := next(remaining, None)):
                slots.append([])
                advance(task, slots[-1], None)
            elif slots:
                running -= 1
                advance(*ready.get())
            else:
                return
