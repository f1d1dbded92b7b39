"""The damaged files as the page lists them, each with its good copy."""

from collections.abc import Mapping
from typing import Any

from dedupd.daemon.planners.damage.listing import DamagedFile, Found, damaged_files, known_damage
from dedupd.daemon.planners.review.disk import DECIDING, Disk
from dedupd.daemon.planners.review.proposals import Reason, healing_plan
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.web.page.background import Background, Work
from dedupd.daemon.web.page.lists.freshness import Watched
from dedupd.daemon.web.page.lists.rows import Filter, ListRow, Rows, Window, page_of, row_of
from dedupd.daemon.web.page.pictures.cards import Card, Pictures
from dedupd.daemon.web.page.wording import worded
from dedupd.daemon.workers.threaded import ThreadedPool

PAGE_SIZE = 12


class DamagedList:
    """The index knows which files are damaged. Their good copies are found in the background."""

    def __init__(
        self, state: StateFolder, runner: ThreadedPool, background: Background, pictures: Pictures
    ) -> None:
        self._state, self._runner, self._pictures = state, runner, pictures
        self._examined = Watched(self._examine, background)
        self._latest: tuple[object, dict[str, DamagedFile]] = None, {}
        self._refusals: tuple[object, Mapping[str, Reason]] = None, {}
        self._held_ids: dict[str, str] = {}  # by where a file lies in the quarantine
        self._shown: dict[str, str] = {}  # the good copy that a page was last given for each file

    def _examine(self, _: Work) -> dict[str, DamagedFile]:
        """That reads the files, so it is done again only when the library has changed."""
        state, catalog = self._state, self._state.catalog
        library = catalog.version(), state.roots.offline_places()
        version = library, len(state.held_table), list(known_damage(catalog, state.roots))
        if version != self._latest[0]:
            found = self._runner.run(damaged_files(state.context, state.held_table))
            if any(each.found is Found.IN_QUARANTINE for each in found):
                self._held_ids = {held.lead.held: held.id for held in state.held_table}
            self._latest = version, {each.path: each for each in found}
        self._ask_the_planner([each for each in self._latest[1].values() if each.can_heal])
        return self._latest[1]

    def _ask_the_planner(self, files: list[DamagedFile]) -> None:
        """Heal is offered only where its plan would heal, on which marks and folders bear."""
        context = self._state.context
        pairs = (path for each in files for path in (each.path, each.good_copy))
        version = [file and DECIDING(file) for file in map(Disk(context).file, pairs)]
        if version != self._refusals[0]:
            asked = {each.path: each.good_copy for each in files}
            self._refusals = version, healing_plan(context, asked, self._runner.map)[1]

    def _rows(self) -> Rows:
        """A row's id is its path."""
        short, rows = self._pictures.short, []
        for entry, fault in known_damage(self._state.catalog, self._state.roots):
            path, date, size = entry.path, entry.stamp.mtime_ns / 1e9, entry.stamp.size
            rows.append(row_of(path, [path], date, size, [short(path)], reasons=[str(fault)]))
        return Rows(rows)

    def ids_matching(self, wanted: Filter) -> list[str]:
        return [row.id for row in self._rows().matching(wanted)]

    def as_shown(self, paths: list[str]) -> dict[str, str]:
        """Each with the good copy that stood beside it, or with nothing."""
        return {path: self._shown.get(path, "") for path in paths}

    def page(self, wanted: Filter, window: Window) -> dict[str, Any]:
        rows, examined, pictures = self._rows(), self._examined.get(), self._pictures
        shown, place = page_of(rows.matching(wanted, window.sort), window, PAGE_SIZE)
        return place | {
            "items": [self._item(row, examined) for row in shown],
            "all": len(rows),
            "facets": rows.facets(pictures.root_paths, pictures.short),
        }

    def _item(self, row: ListRow, examined: dict[str, DamagedFile] | None) -> dict[str, Any]:
        pictures = self._pictures
        item: dict[str, Any] = {"id": row.id, "file": pictures.card(row.id), "why": row.reasons[0]}
        if not (examined and (file := examined.get(row.id))):
            return item | {"measuring": examined is None}
        self._shown[file.path] = file.good_copy
        other = self._card(file.good_copy or file.twin)
        is_there = bool(other and other["state"] == "there")
        found = "twin" if file.twin else file.found.name.lower()
        refusal = self._refusals[1].get(file.path) if file.can_heal and is_there else None
        item |= {
            "other": other,
            "found": found,
            "why_not": refusal and worded(refusal, pictures.short),
        }
        return item | {"can_heal": file.can_heal and is_there and not refusal}

    def _card(self, path: str) -> Card | None:
        if (id := self._held_ids.get(path)) and (held := self._state.held_table.get(id)):
            return self._pictures.card(held.lead.path, id)
        return self._pictures.card(path) if path else None
