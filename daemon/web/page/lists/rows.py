"""Search, filter, sort and page a long list in memory. Every list of the page is one of these."""

import os
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Annotated, Any

from pydantic import BaseModel, PlainValidator

from dedupd.daemon.system.paths import as_prefix, is_within_any, steps_of, upwards
from dedupd.index.comparison import Kind

PICTURES_OF_A_FOLDER = 4
_MOST_FOLDERS = 300
_ACCENTS = re.compile("[\u0300-\u036f]")


def _text(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("must be text")
    os.fsencode(value)  # a ValueError, for a surrogate that stands for no byte
    return value


# Not pydantic's str, which refuses the surrogates that stand for a name's undecodable bytes.
Text = Annotated[str, PlainValidator(_text)]
# A row's place in one order. Only one of the first two is in use; the last is its id.
Cursor = tuple[float, Text, Text]


class Sort(StrEnum):
    """The orders of a list."""

    NEWEST = "newest"
    OLDEST = "oldest"
    LARGEST = "largest"
    NAME = "name"
    FOLDER = "folder"


@dataclass(frozen=True, slots=True)
class ListRow:
    """What a list knows of one item without looking at the disk."""

    id: str
    path: str
    name: str  # folded
    time: float
    size: int
    words: str  # all that a search looks in, folded
    kinds: tuple[Kind, ...] = ()
    reasons: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # each with a slash at its end


def without_accents(words: str) -> str:
    """Without letter case and accents, which a Mac writes as characters of their own."""
    if words.isascii():
        return words.lower()
    return unicodedata.normalize(
        "NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", words.casefold()))
    )


def row_of(
    id: str,
    paths: list[str],
    time: float,
    size: int,
    shown: Iterable[str] = (),
    kinds: Iterable[Kind] = (),
    reasons: Iterable[str] = (),
) -> ListRow:
    """It is sorted by the first of its `paths`. A search looks in the words that are `shown`."""
    name, words = without_accents(os.path.basename(paths[0])), without_accents("\n".join(shown))
    folders = tuple(dict.fromkeys(as_prefix(os.path.dirname(path)) for path in paths))
    return ListRow(id, paths[0], name, time, size, words, (*{*kinds},), (*{*reasons},), folders)


class Filter(BaseModel, frozen=True):
    """What a row must match. Each part that is left out matches all."""

    search: Text = ""
    folder: Text = ""
    subfolders: bool = True
    kind: Kind | None = None
    reason: str = ""
    since: float | None = None
    before: float | None = None


class Window(BaseModel, frozen=True):
    """A page, as the stretch of the order between two rows: after one, up to the other.

    A page keeps its ends while its rows are dealt with, so none slides in from the next page, there
    to be skipped. One that is open at its end takes as many rows as fit.
    """

    sort: Sort = Sort.NEWEST
    after: Cursor | None = None
    until: Cursor | None = None
    backwards: bool = False  # begin as far before `until` as fits
    viewing: Text = ""  # the id of a row that is open in the viewer, which no arrival may push out


class Ticked(BaseModel, frozen=True):
    """Just the `ids`, or all that match a filter."""

    ids: list[Text] = []
    matching: Filter | None = None

    def among(self, ids_matching: Callable[[Filter], list[str]]) -> list[str]:
        return ids_matching(self.matching) if self.matching else list(dict.fromkeys(self.ids))


# The field that each order goes by, and the sign of a number.
_ORDERS = {
    Sort.NEWEST: ("time", -1),
    Sort.OLDEST: ("time", +1),
    Sort.LARGEST: ("size", -1),
    Sort.NAME: ("name", 0),
    Sort.FOLDER: ("path", 0),
}


def _cursor(row: ListRow, sort: Sort) -> Cursor:
    field, sign = _ORDERS[sort]
    return (sign * getattr(row, field), "", row.id) if sign else (0, getattr(row, field), row.id)


class Rows:
    """A fixed set of rows. It keeps each order, and its facets, once they have been asked for."""

    def __init__(self, rows: Iterable[ListRow] = ()) -> None:
        self._by_id = sorted(rows, key=attrgetter("id"))
        self._sorted: dict[Sort, list[ListRow]] = {}
        self._facets: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._by_id)

    def matching(self, wanted: Filter, sort: Sort = Sort.FOLDER) -> list[ListRow]:
        if sort not in self._sorted:
            field, sign = _ORDERS[sort]
            self._sorted[sort] = sorted(self._by_id, key=attrgetter(field), reverse=sign < 0)
        rows = self._sorted[sort]
        if (since := wanted.since) is not None:
            rows = [row for row in rows if row.time >= since]
        if (before := wanted.before) is not None:
            rows = [row for row in rows if row.time < before]
        if kind := wanted.kind:
            rows = [row for row in rows if kind in row.kinds]
        if reason := wanted.reason:
            rows = [row for row in rows if reason in row.reasons]
        for word in {*without_accents(wanted.search).split()}:
            rows = [row for row in rows if word in row.words]
        if wanted.folder:
            top = as_prefix(wanted.folder)
            inside = {each for row in rows for each in row.folders if each.startswith(top)}
            inside = inside if wanted.subfolders else {top}
            rows = [row for row in rows if not inside.isdisjoint(row.folders)]
        return rows

    def facets(self, roots: Collection[str], short: Callable[[str], str]) -> dict[str, Any]:
        """What there is to filter by. Of the folders, those with the most rows at or below them."""
        if not self._facets:
            trees = Counter[str]()
            for folder, rows in Counter(f for row in self._by_id for f in row.folders).items():
                for step in upwards(folder[:-1]):
                    trees[step] += rows
            inside = (step for step, _ in trees.most_common() if is_within_any(step, roots))
            chosen = [step for step, _ in zip(inside, range(_MOST_FOLDERS), strict=False)]
            chosen.sort(key=steps_of)
            self._facets = {
                "folders": [{"path": step, "label": short(step)} for step in chosen],
                "kinds": sorted({kind for row in self._by_id for kind in row.kinds}),
                "reasons": sorted({reason for row in self._by_id for reason in row.reasons}),
            }
        return self._facets


def page_of(rows: list[ListRow], window: Window, most: int) -> tuple[list[ListRow], dict[str, Any]]:
    """The rows that a window shows, and for the page its place and its ends."""

    def cursor(row: ListRow) -> Cursor:
        return _cursor(row, window.sort)

    after, until = window.after, window.until
    start = bisect_right(rows, after, key=cursor) if after else 0
    end = bisect_right(rows, until, key=cursor) if until else len(rows)
    if window.backwards:
        start = max(0, end - most)
        after = cursor(rows[start - 1]) if start else None
    if window.backwards or start >= end:  # a first page is filled up, and an empty one moves on
        end, until = len(rows), None
    if rows and start >= end:  # nothing is left from here on
        return page_of(rows, Window(sort=window.sort, backwards=True), most)
    ids = (row.id for row in rows[start + most : end]) if window.viewing else ()
    if pushed := next((n for n, id in enumerate(ids, 1) if id == window.viewing), 0):
        start += pushed
        after = cursor(rows[start - 1])
    if end > start + most:
        end = start + most
        until = cursor(rows[end - 1])
    place = {"total": len(rows), "before": start, "beyond": len(rows) - end}
    return rows[start:end], place | {"after": after, "until": until}
