"""Errors for which work waits and then resumes, and errors that stop one item of many."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from dedupd.daemon.system import durable
from dedupd.daemon.system.native import native
from dedupd.index.errors import ChangedError, DedupdError, StoreFullError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class QuarantineOfflineError(DedupdError):
    """The drive that holds a quarantine is unplugged."""


class InUseError(ChangedError):
    """Another program has the file open."""

    def __str__(self) -> str:
        return f"{self.path} is open in another program"


def is_in_use(error: BaseException | None) -> bool:
    is_refused = isinstance(error, OSError) and native.is_about_a_busy_file(error)
    return is_refused or isinstance(error, InUseError)


def is_transient(error: BaseException) -> bool:
    no_room = isinstance(error, OSError) and error.errno in durable.NO_ROOM
    return no_room or isinstance(error, StoreFullError | QuarantineOfflineError)


def each_of(
    items: Iterable[_Item | Exception], action: Callable[[_Item], _Result]
) -> list[_Result | Exception]:
    """The result or the error for each item. An item that is an error already stays that error."""
    results: list[_Result | Exception] = []
    for item in items:
        try:
            results.append(item if isinstance(item, Exception) else action(item))
        except (OSError, DedupdError) as error:
            results.append(error)
    return results


def all_at_once(
    items: list[_Item | Exception], action: Callable[[list[_Item]], list[_Result | Exception]]
) -> list[_Result | Exception]:
    """Like `each_of`, with one call for all the items. If that call fails, they all do."""
    good = [item for item in items if not isinstance(item, Exception)]
    [done] = each_of([good], action) if good else [[]]
    results = iter([done] * len(good) if isinstance(done, Exception) else done)
    return [item if isinstance(item, Exception) else next(results) for item in items]


def only(results: list[_Result | Exception]) -> _Result:
    """The result for a single item. Raises its error."""
    [result] = results
    if isinstance(result, Exception):
        raise result
    return result
