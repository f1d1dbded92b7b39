"""Heavy work as a value, so that one piece of logic runs in this process or in workers.

A Task is a generator: it yields a Job and is sent the result, or thrown the error.
"""

import importlib
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from dedupd.index.comparison import Side
from dedupd.index.errors import DedupdError
from dedupd.index.limits import Limits
from dedupd.index.records import Fingerprint
from dedupd.index.work import index


@dataclass(frozen=True, slots=True)
class Job:
    """A call of a function that takes `limits=`. It is named, so the caller imports no decoder."""

    function: str
    arguments: tuple[Any, ...]
    size: int = 0  # bytes that it reads
    carries_bytes: bool = False
    extra_seconds: float = 0.0  # added to its time limit, for work that its size does not show

    @classmethod
    def of(
        cls,
        call: partial[Any],
        size: int = 0,
        carries_bytes: bool = False,
        extra_seconds: float = 0,
    ) -> Self:
        """`call` is of a function in `work.index`, with all its arguments by position."""
        return cls(str(call.func), call.args, size, carries_bytes, extra_seconds)

    def run(self, limits: Limits) -> Any:
        module, name = self.function.split(":")
        return getattr(importlib.import_module(module), name)(*self.arguments, limits=limits)


T = TypeVar("T")
Task = Generator[Job, Any, T]
RunAll = Callable[[Iterable[Task[Any]]], Iterator[Any]]  # gives each result, or error, in order


def in_worker(
    call: partial[T], size: int = 0, carries_bytes: bool = False, extra_seconds: float = 0
) -> Task[T]:
    """The result of `call`, as `Job.of` takes it."""
    result: T = yield Job.of(call, size, carries_bytes, extra_seconds)
    return result


def reading(
    path: str, size: int, known: tuple[bytes, ...] = (), alike: tuple[Fingerprint, ...] = ()
) -> Job:
    return Job.of(partial(index.media.kinds.read_file, path, known, alike), size)


def reading_bytes(data: bytes, name: str = "") -> Job:
    return Job.of(partial(index.media.kinds.read_bytes, data, name), len(data), True)


def hashing(paths: list[str], size: int) -> Job:
    """Gives a digest and a Stamp for each path."""
    return Job.of(partial(index.imaging.files.digests_of, paths), size)


def hashed_by(job: Job) -> list[str]:
    """The paths, if it is a job of `hashing`."""
    return list(job.arguments[0]) if job.function == str(index.imaging.files.digests_of) else []


def sampling(path: str) -> Job:
    """Gives a sample, which is empty for what is no video, and a Stamp."""
    return Job.of(partial(index.hashing.sampling.sample_of_file, path))


def completing(side: Side) -> Job:
    """Gives a Reading with a complete Fingerprint, for a side whose own is incomplete."""
    return Job.of(partial(index.media.kinds.complete, side), 0, side.data is not None)


def reading_contents(side: Side) -> Job:
    """Gives the Contents of a file of any kind."""
    size, carries_bytes = side.fingerprint.size, side.data is not None
    return Job.of(partial(index.media.kinds.contents_of, side), size, carries_bytes)


def results_of(run_all: RunAll, tasks: Iterable[Task[T]]) -> Iterator[T]:
    """Each result in order. The first error is raised."""
    for result in run_all(tasks):
        if isinstance(result, Exception):
            raise result
        yield result


def through(task: Task[T], run: Callable[[Job], Task[Any]]) -> Task[T]:
    """The same task, with each of its jobs left to `run`, which may change it or answer it."""
    try:
        job = next(task)
        while True:
            try:
                result = yield from run(job)
            except (DedupdError, OSError) as error:
                job = task.throw(error)
            else:
                job = task.send(result)
    except StopIteration as done:
        value: T = done.value
        return value


def describing(side: Side) -> Job:
    """Gives all the metadata that a merge or a date needs, for `Side.metadata`."""
    size, carries_bytes = side.fingerprint.size, side.data is not None
    return Job.of(partial(index.metadata.pictures.metadata_of, side), size, carries_bytes)


def run_here(task: Task[T], limits: Limits) -> T:
    return drive(task, lambda job: job.run(limits))


def drive(task: Task[T], result_of: Callable[[Job], Any]) -> T:
    """Run the task to its end, with `result_of` answering each of its jobs at once."""

    def answered(job: Job) -> Task[Any]:
        yield from ()
        return result_of(job)

    try:
        next(through(task, answered))
    except StopIteration as done:
        value: T = done.value
    return value
