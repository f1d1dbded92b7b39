"""The files that the page may show, by id. No path of a picture ever comes from a request."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from dedupd.daemon.engine.context import Context
from dedupd.daemon.planners.review.disk import file_id
from dedupd.daemon.planners.summary import shortener
from dedupd.daemon.policy.files import File
from dedupd.daemon.quarantine.held_table import HeldTable
from dedupd.daemon.quarantine.record import ID
from dedupd.daemon.system.paths import joined
from dedupd.daemon.web.page.wording import Short
from dedupd.index import system
from dedupd.index.comparison import Side
from dedupd.index.errors import DedupdError, UnreadableError
from dedupd.index.formats import Format
from dedupd.index.records import Fingerprint, Stamp, Trait

Card = dict[str, Any]  # what the page shows of one file
_DROPPED_KEPT = 2


class GoneError(DedupdError):
    """What a request names is not there, or no longer."""


class Pictures:
    """An id names a held picture, an indexed file, or one that the user has just looked up."""

    def __init__(self, context: Context, held_table: HeldTable) -> None:
        self._context, self._catalog, self._held_table = context, context.catalog, held_table
        self._dropped: dict[str, Side] = {}

    def remember(self, dropped: Side) -> str:
        id = "dropped-" + secrets.token_hex(8)
        self._dropped = dict([*self._dropped.items(), (id, dropped)][-_DROPPED_KEPT:])
        return id

    def side(self, id: str) -> Side:
        return self._found(id)[0]

    def _found(self, id: str) -> tuple[Side, Stamp | None]:
        """With the stamp that the index has for it."""
        if dropped := self._dropped.get(id):
            return dropped, None
        if ID.fullmatch(id) and (held := self._held_table.get(id)):
            return Side(held.lead.held, held.fingerprint), None
        with suppress(ValueError):
            entry = self._catalog.entry_at(bytes.fromhex(id)) if len(id) == 32 else None
            if entry:  # of an empty or unreadable file, the index may know no content
                bare = Fingerprint(b"", entry.stamp.size, Format.UNKNOWN, Trait.UNREADABLE)
                return Side(entry.path, self._catalog.picture(entry.picture) or bare), entry.stamp
        raise GoneError("that file is no longer there")

    def file(self, id: str) -> File:
        """With its related files, which for a held picture lie in the quarantine."""
        side, facts = self.side(id), self._context.facts
        if not side.fingerprint.digest:
            raise UnreadableError("nothing in this file can be compared")
        if side.data is not None:
            return File("", side.fingerprint, Stamp(len(side.data), 0, 0, 0), data=side.data)
        held = self._held_table.get(id) if ID.fullmatch(id) else None
        return facts.of_held(held) if held else facts.of(side.path, side.fingerprint)

    @property
    def root_paths(self) -> list[str]:
        return self._context.roots.taking_part()

    @property
    def short(self) -> Short:
        """Gives a path as the terminal does, from its root."""
        return _shortener(*self.root_paths)

    def card(self, path: str, id: str = "") -> Card:
        """`path` is the name to show it by. With no `id`, it is the indexed file there."""
        folder, name = os.path.split(path)
        card: Card = {"id": id or file_id(path), "path": path, "name": name, "state": "missing"}
        card["folder"] = {"path": folder, "label": self.short(folder)}
        with suppress(GoneError, OSError):
            side, indexed = self._found(card["id"])
            card |= _known_of(side.fingerprint)
            is_same = True
            if side.data is None:
                now = system.lstat(side.path)
                card["modified"] = now.st_mtime
                is_same = not indexed or Stamp.of(now)[:2] == indexed[:2]  # the size and mtime
            card["state"] = "there" if is_same else "changed"
        return card


def related_cards(files: Iterable[tuple[str, int]]) -> list[dict[str, Any]]:
    return [{"name": os.path.basename(path), "bytes": size} for path, size in files]


def thumbnail_card(id: str, known: Fingerprint) -> Card:
    """Just enough for a thumbnail, with no look at the disk."""
    return {"id": id, "state": "there"} | _known_of(known)


def _known_of(known: Fingerprint) -> Card:
    size: Card = {"width": known.width, "height": known.height, "bytes": known.size}
    size |= {"seconds": known.clip.seconds} if known.clip else {}
    return size | {"format": known.format.name, "version": known.digest[:8].hex()}


@lru_cache(maxsize=1)
def _shortener(*roots: str) -> Short:
    from_root = shortener(list(roots))

    @cache
    def start(folder: str) -> str:
        return from_root(joined(folder, "x")).removesuffix("x")

    def short(path: str) -> str:
        folder, name = os.path.split(path)
        if path in roots:
            return start(path).rstrip(os.sep) or name
        return start(folder) + name if name else path

    return short
