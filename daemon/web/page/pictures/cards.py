"""The files that the page may show, by id. No path of a picture ever comes from a request."""

import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.present.summary import shortener
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import ID
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.web.page.wording import rewording
from dedupd.index.comparison import Side
from dedupd.index.errors import DedupdError
from dedupd.index.records import Fingerprint
from dedupd.index.storage.catalog import Catalog

Card = dict[str, Any]  # what the page shows of one file
_DROPPED_KEPT = 2


class GoneError(DedupdError):
    """What a request names is not there, or no longer."""


class Pictures:
    """An id names a held picture, an indexed file, or one that was just dropped on Query."""

    def __init__(self, catalog: Catalog, held_table: HeldTable, roots: Roots) -> None:
        self._catalog, self._held_table, self._roots = catalog, held_table, roots
        self._dropped: dict[str, Side] = {}

    def remember(self, dropped: Side) -> str:
        id = "dropped-" + secrets.token_hex(8)
        self._dropped = dict([*self._dropped.items(), (id, dropped)][-_DROPPED_KEPT:])
        return id

    def side(self, id: str) -> Side:
        if dropped := self._dropped.get(id):
            return dropped
        if ID.fullmatch(id) and (held := self._held_table.get(id)):
            return Side(held.lead.held, held.fingerprint)
        with suppress(ValueError):
            entry = self._catalog.entry_at(bytes.fromhex(id)) if len(id) == 32 else None
            if entry and (fingerprint := self._catalog.picture(entry.picture)):
                return Side(entry.path, fingerprint)
        raise GoneError("that file is no longer there")

    @property
    def root_paths(self) -> list[str]:
        return [root.path for root in self._roots.active]

    @property
    def short(self) -> Callable[[str], str]:
        """Gives a path as the terminal does, from its root."""
        return shortener(self.root_paths)

    @property
    def reworded(self) -> Callable[[str], str]:
        return rewording(*self.root_paths)

    def card(self, path: str, id: str = "") -> Card:
        """`path` is the name to show it by. With no `id`, it is the indexed file there."""
        folder, name = os.path.split(path)
        card: Card = {"id": id or file_id(path), "path": path, "name": name, "available": False}
        card["folder"] = {"path": folder, "label": self.short(folder)}
        with suppress(GoneError, OSError):
            side = self.side(card["id"])
            card |= _known_of(side.fingerprint)
            if side.data is None:
                card["modified"] = os.lstat(side.path).st_mtime
            card["available"] = True
        return card


def _known_of(known: Fingerprint) -> Card:
    size = {"width": known.width, "height": known.height, "bytes": known.size}
    return size | {"format": known.format.name, "version": known.digest[:8].hex()}
