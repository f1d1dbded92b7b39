"""Report how far a long loop has come."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from dedupd.daemon.engine.selection import Progress

_T = TypeVar("_T")


def counted(items: Sequence[_T], doing: str, progress: Progress) -> Iterator[_T]:
    for done, item in enumerate(items):
        progress(doing, done, len(items))
        yield item
