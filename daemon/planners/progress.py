"""Report how far a long loop has come."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Progress = Callable[[str, int, int], None]  # what is being done, how much is, and of how much
_T = TypeVar("_T")


def counted(items: Sequence[_T], doing: str, progress: Progress) -> Iterator[_T]:
    for done, item in enumerate(items):
        progress(doing, done, len(items))
        yield item
