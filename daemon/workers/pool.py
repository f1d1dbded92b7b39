"""Worker processes that come when there is work and leave when there is none."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from dedupd.daemon.system.native import native
from dedupd.daemon.workers import link
from dedupd.index.errors import DedupdError, InternalError, NeedsRoomError, UnreadableError
from dedupd.index.jobs import Job, T, Task
from dedupd.index.limits import Limits

IDLE_SECONDS = 15.0
# A worker is sent its next jobs early, so that it never waits; but not many seconds of them.
_AHEAD_BYTES, _AHEAD_JOBS, _BIG_JOB = 6 << 20, 24, 32 << 20
_SLOWEST_DISK = 2 << 20  # bytes a second, added to the time limit
_KILLED = -9
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")


@dataclass(slots=True)
class _Request:
    job: Job
    done: Callable[[Any], None]  # is given the result, or the error
    urgent: bool
    alone: bool = False  # it needs all the memory there is


@dataclass(slots=True)
class _Worker:
    process: subprocess.Popen[bytes]
    pipe: Any
    requests: deque[_Request] = field(default_factory=deque)
    idle_since: float = field(default_factory=time.monotonic)
    busy_since: float = 0.0

    def has_room_for(self, request: _Request) -> bool:
        sizes = [queued.job.size for queued in self.requests]
        if self.requests[-1].urgent != request.urgent or max(*sizes, request.job.size) > _BIG_JOB:
            return False
        # Bytes in a job would fill the pipe, and block us until the worker is free.
        small = len(sizes) < 2 or (len(sizes) < _AHEAD_JOBS and sum(sizes) < _AHEAD_BYTES)
        return small and not request.job.carries_bytes


_started_early: list[_Worker] = []


def start_workers_early() -> None:
    """For the next pool. They do their imports while this process does its own."""
    if native.cores() > 1:
        _started_early.extend([_new_worker(), _new_worker()])


def _new_worker() -> _Worker:
    quiet = subprocess.DEVNULL  # decoders chatter about damaged files
    module, env = "dedupd.daemon.workers.worker", os.environ | _ONE_THREAD
    return _Worker(*link.start(module, env=env, stdout=quiet, stderr=quiet))


def _require_importable() -> None:
    imports = "import dedupd.daemon.workers.worker, dedupd.index.media.kinds"
    tried = subprocess.run([sys.executable, "-P", "-c", imports], capture_output=True, text=True)
    if tried.returncode:
        cause = tried.stderr.strip().rpartition("\n")[2]
        raise DedupdError(f"a worker cannot start ({cause}); install dedupd again")


class Pool:
    """Runs jobs in worker processes, urgent ones first, within one budget of memory.

    A fault in dedupd stops only its own job, but is raised again when the pool is closed. So no
    command that has met one ends as if all were well.
    """

    def __init__(self, workers: int, limits: Limits, decode_seconds: float) -> None:
        self.size = workers or native.cores()
        self._limits, self._seconds = limits, decode_seconds
        self._shared = replace(limits, share=limits.memory // (self.size + 1))
        self._workers, _started_early[:] = _started_early.copy(), []
        self._urgent: deque[_Request] = deque()
        self._background: deque[_Request] = deque()
        self._alarm, self._bell = socket.socketpair()
        self._bell.setblocking(False)
        self.fault: InternalError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        self.cancel()
        self._bell.close()
        self._alarm.close()
        if self.fault and not raised:
            raise self.fault

    def wake(self) -> None:
        """End the current or the next `wait`. Safe from any thread, and from a signal handler."""
        with suppress(OSError):
            self._bell.send(b".")

    def cancel(self) -> None:
        """Drop every job, unanswered."""
        self._urgent.clear()
        self._background.clear()
        for worker in self._workers:  # so that they end side by side
            worker.process.kill()
        for worker in list(self._workers):
            self._dismiss(worker)

    def submit(self, job: Job, done: Callable[[Any], None], urgent: bool = True) -> None:
        (self._urgent if urgent else self._background).append(_Request(job, done, urgent))

    def start(
        self, task: Task[T], done: Callable[[T | Exception], None], urgent: bool = True
    ) -> None:
        """Run a task to its end, a job at a time."""

        def advance(result: Any) -> None:
            try:
                job = task.throw(result) if isinstance(result, Exception) else task.send(result)
            except StopIteration as end:
                done(end.value)
            except (DedupdError, OSError) as error:
                done(error)
            else:
                self.submit(job, advance, urgent)

        advance(None)

    def run(self, task: Task[T]) -> T:
        [result] = self.map([task])
        if isinstance(result, Exception):
            raise result
        return result

    def map(self, tasks: Iterable[Task[T]]) -> Iterator[T | Exception]:
        """Run many tasks side by side, and give their results in order."""
        slots: deque[list[T | Exception]] = deque()
        remaining = iter(tasks)
        while True:
            while slots and slots[0]:
                yield slots.popleft()[0]
            running = len(self._urgent) + sum(len(worker.requests) for worker in self._workers)
            if running < 4 * self.size and len(slots) < 1000 and (task := next(remaining, None)):
                slots.append([])
                self.start(task, slots[-1].append)
            elif slots:
                self.wait(None)
            else:
                return

    def warm(self) -> None:
        """Have a worker ready for urgent work that is about to come."""
        free = [w for w in self._workers if not w.requests or w.requests[-1].urgent]
        if free:
            free[0].idle_since = time.monotonic()
        elif len(self._workers) <= self.size:
            self._spawn()

    def wait(self, timeout: float | None) -> None:
        """Hand out jobs, wait for a result or a `wake`, and deliver what is done."""
        self._dispatch()
        by_descriptor = {worker.pipe.fileno(): worker for worker in self._workers}
        seconds = None if timeout is None else max(0, timeout)
        for descriptor in native.readable((*by_descriptor, self._alarm.fileno()), seconds):
            if worker := by_descriptor.get(descriptor):
                self._collect(worker)
            else:
                self._alarm.recv(1 << 16)
        self._dispatch()
        self.retire(IDLE_SECONDS)

    def retire(self, idle_seconds: float) -> None:
        for worker in list(self._workers):
            if not worker.requests and time.monotonic() - worker.idle_since >= idle_seconds:
                self._dismiss(worker)

    def _dispatch(self) -> None:
        for queue in (self._urgent, self._background):
            while queue:
                request = queue[0]
                if not (worker := self._worker_for(request)):
                    if request.alone:
                        return
                    break
                if not worker.requests:
                    worker.busy_since = time.monotonic()
                worker.requests.append(queue.popleft())
                limits = self._limits if request.alone else self._shared
                with suppress(OSError):  # a dead worker is found by `_collect`
                    worker.pipe.send((request.job, limits, self._seconds_for(request.job)))

    def _seconds_for(self, job: Job) -> float:
        return self._seconds + job.extra_seconds + job.size / _SLOWEST_DISK

    def _worker_for(self, request: _Request) -> _Worker | None:
        busy = [worker for worker in self._workers if worker.requests]
        if busy and (request.alone or busy[0].requests[0].alone):
            return None
        # One worker more than cores, so that an arrival never queues behind a long scan.
        alike = sum(worker.requests[-1].urgent == request.urgent for worker in busy)
        if alike < self.size and len(busy) <= self.size:
            return next((w for w in self._workers if not w.requests), None) or self._spawn()
        ready = [worker for worker in busy if worker.has_room_for(request)]
        return min(ready, key=lambda worker: len(worker.requests), default=None)

    def _spawn(self) -> _Worker:
        self._workers.append(_new_worker())
        return self._workers[-1]

    def _collect(self, worker: _Worker) -> None:
        try:
            result = worker.pipe.recv()
        except (EOFError, OSError):
            return self._on_worker_death(worker)
        request = worker.requests.popleft()
        worker.idle_since = time.monotonic()
        if isinstance(result, InternalError):
            self.fault = result
        if isinstance(result, NeedsRoomError):
            self._requeue(replace(request, alone=True))
        else:
            request.done(result)

    def _on_worker_death(self, worker: _Worker) -> None:
        """The job that it was running takes the blame; the rest run again."""
        code = worker.process.wait()
        self._dismiss(worker)
        if not worker.requests:
            return
        culprit = worker.requests.popleft()
        for request in reversed(worker.requests):
            self._requeue(request)
        is_late = code == 1 and time.monotonic() - worker.busy_since >= self._seconds_for(
            culprit.job
        )
        if code >= 0 and not is_late:  # a library that calls exit(), or a broken installation
            _require_importable()
        if code == _KILLED and not culprit.alone:  # perhaps others had taken the memory
            self._requeue(replace(culprit, alone=True))
        elif is_late:
            culprit.done(UnreadableError("decoding took longer than decode_seconds allows"))
        else:
            how = signal.strsignal(-code) if code < 0 else f"exit {code}"
            culprit.done(UnreadableError(f"the decoder crashed ({how})"))

    def _requeue(self, request: _Request) -> None:
        (self._urgent if request.urgent else self._background).appendleft(request)

    def _dismiss(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        worker.pipe.close()
        worker.process.kill()
        with suppress(subprocess.TimeoutExpired):  # it may be stuck on a dead network mount
            worker.process.wait(2)
