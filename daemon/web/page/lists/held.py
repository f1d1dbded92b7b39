"""The quarantine as the page lists it: picture by picture, and summed up by folder."""

import os
import threading
import time
from collections import Counter, defaultdict
from enum import StrEnum
from functools import partial
from typing import Any

from dedupd.daemon.engine.held_keepers import HeldKeepers
from dedupd.daemon.engine.held_status import PREVENT_PURGE, PREVENT_RESTORE, HeldStatus, Trouble
from dedupd.daemon.engine.plan import Purge
from dedupd.daemon.planners.progress import counted
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.quarantine.roles import is_likely
from dedupd.daemon.system.paths import is_within, relative, steps_of, upwards
from dedupd.daemon.web.page.background import Background, Work
from dedupd.daemon.web.page.lists.freshness import Watched
from dedupd.daemon.web.page.lists.rows import (
    PICTURES_OF_A_FOLDER,
    Filter,
    ListRow,
    Rows,
    Sort,
    Window,
    page_of,
    row_of,
)
from dedupd.daemon.web.page.pictures.cards import Card, Pictures, thumbnail_card
from dedupd.daemon.web.page.wording import Short, label_of

PAGE_SIZE, _FOLDERS_A_PAGE, _LATEST = 48, 24, 8
_READING_SECONDS = 0.1  # of one request. A large quarantine takes several, the newest first.
_TROUBLES = {trouble.heading: trouble for trouble in Trouble}


class Reason(StrEnum):
    """Why a file is held, to filter by."""

    PROVEN = "Proven copy"
    LIKELY = "Likely copy"
    CHOSEN = "Your choice"
    REPLACED = "Replaced"
    RELATED = "Has related files"


class HeldList:
    """Keeps a row for each record. What a page shows is read from the store and the disk anew."""

    def __init__(self, finder: HeldKeepers, pictures: Pictures, background: Background) -> None:
        self._table, self._pictures = finder.held_table, pictures
        self._new_pass = partial(HeldStatus, finder, {})
        self._lock = threading.Lock()
        self._version: object = None
        self._known: dict[str, ListRow] = {}
        self._unread: list[str] = []
        self._rows = Rows()
        self._troubles = Watched(self._check_all, background)

    def _current(self, seconds: float) -> Rows:
        """Reads new records for about that long, and at least enough for a page."""
        table, short, deadline = self._table, self._pictures.short, time.monotonic() + seconds
        with self._lock:
            version = len(table), table.totals(), [held.id for held in table.newest(1)]
            if version == self._version and not self._unread:
                return self._rows
            if version != self._version:
                self._version, ids = version, table.ids()
                for id in self._known.keys() - ids:
                    del self._known[id]
                self._unread = [id for id in ids if id not in self._known]
            enough = len(self._known) + PAGE_SIZE
            while self._unread and (len(self._known) < enough or time.monotonic() < deadline):
                if held := table.get(self._unread.pop()):
                    self._known[held.id] = _row(held, short)
            self._rows = Rows(self._known.values())
            return self._rows

    def _check_all(self, work: Work) -> dict[str, Trouble]:
        """It also renews the rows of those that have got another keeper."""
        judge, short, troubles = self._new_pass().in_full, self._pictures.short, {}
        ids = counted(self._table.ids(), "checking the keepers", work.report)
        for held, trouble in map(judge, filter(None, map(self._table.get, ids))):
            if trouble:
                troubles[held.id] = trouble
            if (old := self._known.get(held.id)) and old != (new := _row(held, short)):
                with self._lock:
                    self._known[held.id], self._version = new, None
        return troubles

    def troubles(self) -> list[dict[str, Any]] | None:
        """How many files have each trouble. None until all have been looked at once."""
        if (found := self._troubles.get()) is None:
            return None
        counts = Counter(trouble for id, trouble in found.items() if id in self._table)
        return [trouble.as_json() | {"files": n} for trouble, n in counts.most_common()]

    def _matching(self, rows: Rows, wanted: Filter, sort: Sort) -> list[ListRow]:
        if not (trouble := _TROUBLES.get(wanted.reason)):
            return rows.matching(wanted, sort)
        found, others = self._troubles.get() or {}, wanted.model_copy(update={"reason": ""})
        return [row for row in rows.matching(others, sort) if found.get(row.id) is trouble]

    def ids_matching(self, wanted: Filter) -> list[str]:
        return [row.id for row in self._matching(self._current(float("inf")), wanted, Sort.NEWEST)]

    def latest(self) -> list[Card]:
        return _thumbnails(self._table.newest(_LATEST))

    def _about(self, rows: Rows, found: list[ListRow]) -> dict[str, Any]:
        """What both views say of the quarantine as a whole."""
        reading = {"doing": "reading the quarantine", "done": len(rows), "total": len(self._table)}
        facets = rows.facets(self._pictures.root_paths, self._pictures.short)
        troubles = None if self._unread else self.troubles()
        reasons = [*facets["reasons"], *(each["heading"] for each in troubles or ())]
        return {
            "all": len(rows),
            "files": len(found),
            "bytes": sum(row.size for row in found),
            "facets": facets | {"reasons": reasons},
            "troubles": troubles,
            "reading": reading if self._unread else None,
        }

    def page(self, wanted: Filter, window: Window) -> dict[str, Any]:
        rows, judge = self._current(_READING_SECONDS), self._new_pass().in_full
        found = self._matching(rows, wanted, window.sort)
        shown, place = page_of(found, window, PAGE_SIZE)
        items = [self._item(*judge(held)) for held in self._records(shown)]
        return place | self._about(rows, found) | {"items": items}

    def _records(self, rows: list[ListRow]) -> list[QuarantineRecord]:
        return [held for row in rows if (held := self._table.get(row.id))]

    def _item(self, held: QuarantineRecord, trouble: Trouble | None) -> dict[str, Any]:
        pictures, lead = self._pictures, held.lead
        _, *along = Purge(held).files()
        related = [
            {"name": os.path.basename(file.path), "bytes": file.size, "only": file.only_copy}
            for file in along
        ]
        return {
            "id": held.id,
            "time": held.time,
            "label": _label(held),
            "reason": held.reason,
            "is_proven": _reason(held) is Reason.PROVEN,
            "file": pictures.card(lead.path, held.id) | {"related": related},
            "keeper": pictures.card(lead.keeper),
            "trouble": trouble and trouble.as_json(),
            "can_restore": trouble not in PREVENT_RESTORE,
            "can_delete": trouble not in PREVENT_PURGE,
        }

    def folders(self, wanted: Filter, window: Window) -> dict[str, Any]:
        """A line for each subfolder of the one that is asked for, and one for its own files."""
        rows, short = self._current(_READING_SECONDS), self._pictures.short
        found = self._matching(rows, wanted, Sort.NEWEST)
        top, parts = _split(found, self._pictures.root_paths)
        lines = Rows(
            row_of(folder, [folder], inside[0].time, sum(row.size for row in inside))
            for folder, inside in parts.items()
        )
        shown, place = page_of(lines.matching(Filter(), window.sort), window, _FOLDERS_A_PAGE)
        items = [
            {"id": line.id, "label": short(line.id), "subfolders": line.id != top}
            | {"files": len(parts[line.id]), "bytes": line.size, "time": line.time}
            | {"can_open": line.id != top and _has_subfolders(line.id, parts[line.id])}
            | {"pictures": _thumbnails(self._records(parts[line.id][:PICTURES_OF_A_FOLDER]))}
            for line in shown
        ]
        return place | self._about(rows, found) | {"items": items}


def _split(rows: list[ListRow], roots: list[str]) -> tuple[str, dict[str, list[ListRow]]]:
    """The deepest folder that holds all the rows, and the rows by the folders just below it."""
    by_folder: dict[str, list[ListRow]] = defaultdict(list)
    for row in rows:
        by_folder[os.path.dirname(row.path)].append(row)
    shared = os.path.commonpath(by_folder) if by_folder else ""
    top = shared if any(is_within(shared, root) for root in roots) else ""

    def part_of(folder: str) -> str:
        if not top:
            return next((step for step in upwards(folder) if step in roots), folder)
        return os.path.join(top, *steps_of(relative(folder, top))[:1])

    parts: dict[str, list[ListRow]] = defaultdict(list)
    for folder, inside in by_folder.items():
        parts[part_of(folder)] += inside
    return top, parts


def _has_subfolders(folder: str, rows: list[ListRow]) -> bool:
    return any(os.path.dirname(row.path) != folder for row in rows)


def _thumbnails(records: list[QuarantineRecord]) -> list[Card]:
    pictures = (held for held in records if not held.is_old_sidecar)
    return [thumbnail_card(held.id, held.fingerprint) for held in pictures]


def _reason(held: QuarantineRecord) -> Reason:
    if held.replaced or held.is_old_sidecar:
        return Reason.REPLACED
    if is_likely(held.role):
        return Reason.LIKELY
    return Reason.CHOSEN if held.chosen else Reason.PROVEN


def _label(held: QuarantineRecord) -> str:
    reason = _reason(held)
    return label_of(held.kind, is_likely=False) if reason is Reason.PROVEN else reason


def _row(held: QuarantineRecord, short: Short) -> ListRow:
    paths = [part.path for part in held.parts]
    reasons = [_reason(held), Reason.RELATED] if len(paths) > 1 else [_reason(held)]
    shown = [*map(short, paths), short(held.lead.keeper), _label(held)]
    return row_of(held.id, paths, held.time, held.size, shown, [held.kind], reasons)
