"""What the user wants always to be kept, as the page lists it."""

import os
from itertools import islice
from typing import Any

from dedupd.daemon.planners.user_choices import Kept
from dedupd.daemon.system.paths import as_prefix
from dedupd.daemon.web.page.lists.freshness import Recent
from dedupd.daemon.web.page.lists.rows import (
    PICTURES_OF_A_FOLDER,
    Filter,
    ListRow,
    Rows,
    Window,
    page_of,
    row_of,
)
from dedupd.daemon.web.page.pictures.cards import Pictures
from dedupd.index.records import Mark

PAGE_SIZE = 48
_FOLDER, _CHOSEN, _RESTORED = "Folder", "Kept by you", "Restored"


class KeptList:
    """The kept folders and files. A row's id is its path."""

    def __init__(self, kept: Kept, pictures: Pictures) -> None:
        self._kept, self._pictures = kept, pictures
        self._rows = Recent(lambda: Rows(map(self._row, kept.listed())))

    def forget(self) -> None:
        self._rows.forget()

    def _row(self, path: str) -> ListRow:
        shown = [self._pictures.short(path)]
        if not (entry := self._kept.context.catalog.entry(path)):
            return row_of(path, [as_prefix(path)], 0, 0, shown, reasons=[_FOLDER])
        reason = _CHOSEN if Mark.KEPT in entry.marks else _RESTORED
        date = entry.stamp.mtime_ns / 1e9
        return row_of(path, [path], date, entry.stamp.size, shown, reasons=[reason])

    def ids_matching(self, wanted: Filter) -> list[str]:
        return [row.id for row in self._rows.get().matching(wanted)]

    def page(self, wanted: Filter, window: Window) -> dict[str, Any]:
        rows, pictures = self._rows.get(), self._pictures
        shown, place = page_of(rows.matching(wanted, window.sort), window, PAGE_SIZE)
        facets = rows.facets(pictures.root_paths, pictures.short)
        return place | {"items": [*map(self._item, shown)], "all": len(rows), "facets": facets}

    def _item(self, row: ListRow) -> dict[str, Any]:
        pictures, context, path = self._pictures, self._kept.context, row.id
        item: dict[str, Any] = {"id": path, "reason": row.reasons[0], "label": pictures.short(path)}
        if outer := context.facts.places.of(os.path.dirname(path)).kept:
            item["inside"] = pictures.short(outer)
        if row.reasons[0] != _FOLDER:
            return item | {"file": pictures.card(path)}
        paths = (entry.path for entry in context.catalog.entries_in(path) if entry.picture)
        return item | {"pictures": [*map(pictures.card, islice(paths, PICTURES_OF_A_FOLDER))]}
