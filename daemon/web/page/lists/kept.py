"""What the user has marked to be kept, as the page lists it."""

import os
from typing import Any

from dedupd.daemon.planners.choices import Kept
from dedupd.daemon.web.page.lists.freshness import Recent
from dedupd.daemon.web.page.lists.rows import Filter, Row, Rows, Window, page_of, row_of
from dedupd.daemon.web.page.pictures.cards import Pictures
from dedupd.index.records import Mark

PAGE_SIZE = 48
_FOLDER, _MARKED, _RESTORED = "A kept folder", "Marked to be kept", "Restored from the quarantine"


class KeptList:
    """The kept folders and files. A row's id is its path."""

    def __init__(self, kept: Kept, pictures: Pictures) -> None:
        self._kept, self._pictures = kept, pictures
        self._rows = Recent(lambda: Rows(map(self._row, kept.listed())))

    def forget(self) -> None:
        self._rows.forget()

    def _row(self, path: str) -> Row:
        if not (entry := self._kept.keepers.catalog.entry(path)):
            return row_of(path, [path + "/"], 0, 0, reasons=[_FOLDER])
        reason = _MARKED if Mark.KEPT in entry.marks else _RESTORED
        return row_of(path, [path], entry.stamp.mtime_ns / 1e9, entry.stamp.size, reasons=[reason])

    def all_matching(self, wanted: Filter) -> list[Row]:
        return self._rows.get().matching(wanted)

    def page(self, wanted: Filter, window: Window) -> dict[str, Any]:
        rows, pictures = self._rows.get(), self._pictures
        shown, place = page_of(rows.matching(wanted, window.sort), window, PAGE_SIZE)
        items = [
            {"id": row.id, "reason": row.reasons[0], "is_folder": os.path.isdir(row.id)}
            | {"label": pictures.short(row.id), "file": pictures.card(row.id)}
            for row in shown
        ]
        facets = rows.facets(pictures.root_paths, pictures.short)
        return place | {"items": items, "all": len(rows), "facets": facets}
