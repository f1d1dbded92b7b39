"""The quarantine as the page lists it."""

import os
import threading
import time
from enum import StrEnum
from typing import Any

from dedupd.daemon.gate.plan import Purge
from dedupd.daemon.judge.held_keepers import HeldKeepers
from dedupd.daemon.planners.review.health import Trouble, health_check
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.web.page.lists.freshness import Recent
from dedupd.daemon.web.page.lists.rows import Filter, Row, Rows, Sort, Window, page_of, row_of
from dedupd.daemon.web.page.pictures.cards import Pictures

PAGE_SIZE = 24
_READING_SECONDS = 0.1  # of one request. A large quarantine takes several, the newest first.


class Reason(StrEnum):
    """Why a file is held, to filter by."""

    PROVEN = "A proven copy"
    CHOSEN = "Your own choice"
    REPLACED = "Replaced by a merge"
    COMPANIONS = "It has companions"
    NO_KEEPER = "Its keeper is lost or offline"


class HeldList:
    """Keeps a row for each record. What a page shows is read from the store and the disk anew."""

    def __init__(self, finder: HeldKeepers, pictures: Pictures) -> None:
        self._finder, self._table, self._pictures = finder, finder.held_table, pictures
        self._lock = threading.Lock()
        self._version: object = None
        self._known: dict[str, Row] = {}
        self._keepers: dict[str, str] = {}  # by id
        self._unread: list[str] = []
        self._rows = Rows()
        self._without_keeper = Recent(self._find_without_keeper)

    def _current(self, seconds: float) -> Rows:
        """Reads new records for about that long, and at least enough for a page."""
        table, deadline = self._table, time.monotonic() + seconds
        with self._lock:
            version = len(table), table.totals(), [held.id for held in table.newest(1)]
            if version == self._version and not self._unread:
                return self._rows
            if version != self._version:
                self._version, ids = version, self._finder.held_table.ids()
                for id in self._known.keys() - ids:
                    del self._known[id], self._keepers[id]
                self._unread = [id for id in ids if id not in self._known]
            enough = len(self._known) + PAGE_SIZE
            while self._unread and (len(self._known) < enough or time.monotonic() < deadline):
                if held := table.get(self._unread.pop()):
                    self._known[held.id], self._keepers[held.id] = _row(held), held.lead.keeper
            self._rows = Rows(self._known.values())
            return self._rows

    def _matching(self, rows: Rows, wanted: Filter, sort: Sort) -> list[Row]:
        if wanted.reason != Reason.NO_KEEPER:
            return rows.matching(wanted, sort)
        ids = self._without_keeper.get()
        others = wanted.model_copy(update={"reason": ""})
        return [row for row in rows.matching(others, sort) if row.id in ids]

    def all_matching(self, wanted: Filter) -> list[Row]:
        self._without_keeper.forget()
        return self._matching(self._current(float("inf")), wanted, Sort.NEWEST)

    def _find_without_keeper(self) -> set[str]:
        keepers, judge = dict(self._keepers), health_check(self._finder)
        absent = {path for path in {*keepers.values()} if not os.access(path, os.F_OK)}
        doubted = (self._table.get(id) for id, path in keepers.items() if path in absent)
        return {held.id for held in doubted if held and judge(held)[1]}

    def page(self, wanted: Filter, window: Window) -> dict[str, Any]:
        rows, judge = self._current(_READING_SECONDS), health_check(self._finder)
        found = self._matching(rows, wanted, window.sort)
        shown, place = page_of(found, window, PAGE_SIZE)
        records = filter(None, (self._table.get(row.id) for row in shown))
        reading = {"doing": "reading the quarantine", "done": len(rows), "total": len(self._table)}
        facets = rows.facets(self._pictures.root_paths, self._pictures.short)
        return place | {
            "items": [self._item(*judge(held)) for held in records],
            "bytes": sum(row.size for row in found),
            "all": len(rows),
            "facets": facets | {"reasons": [*facets["reasons"], Reason.NO_KEEPER]},
            "reading": reading if self._unread else None,
        }

    def _item(self, held: Held, trouble: Trouble | None) -> dict[str, Any]:
        _, *companions = Purge(held).files()
        beside = [
            {"name": os.path.basename(file.path), "bytes": file.size, "only": file.only_copy}
            for file in companions
        ]
        return {
            "id": held.id,
            "time": held.time,
            "kind": held.kind,
            "reason": self._pictures.reworded(held.reason),
            "chosen": held.chosen,
            "file": self._pictures.card(held.lead.path, held.id) | {"companions": beside},
            "keeper": self._pictures.card(held.lead.keeper),
            "trouble": trouble and trouble.as_json(),
        }


def _row(held: Held) -> Row:
    reasons = [Reason.CHOSEN if held.chosen else Reason.PROVEN]
    if held.replaced or held.is_old_sidecar:
        reasons = [Reason.REPLACED]
    if len(held.parts) > 1:
        reasons.append(Reason.COMPANIONS)
    paths = [part.path for part in held.parts]
    return row_of(held.id, paths, held.time, held.size, [held.kind], reasons, held.reason)
