"""The database of Apple Photos, which an iPhone has too. Its names change with each version."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from typing import Any

from dedupd.daemon.exports.documents import as_number
from dedupd.daemon.exports.reader import Standing, plain_name
from dedupd.index.errors import UnreadableError
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.model.moments import in_zone, time_at
from dedupd.index.metadata.read.json_notes import as_text

APPLE_EPOCH = 978_307_200  # the seconds from 1970 to 2001
_NO_POSITION, _OWN_ALBUMS, _REFERENCED = -180, (2, 1505), 10  # the second album is a shared one
_NEEDED = "ZUUID", "ZDIRECTORY", "ZFILENAME", "ZHIDDEN", "ZTRASHEDSTATE"


@dataclass(frozen=True, slots=True)
class Asset:
    """One picture or video."""

    uuid: str
    stored_at: str  # below the folder of originals
    name: str  # that it had when it was imported
    day: str
    standing: Standing | None
    facts: tuple[Listed, ...]
    is_referenced: bool  # its original was left outside the library


def assets_in(database: sqlite3.Connection, path: str) -> Iterator[Asset]:
    """`path` is where it was copied from. Raises UnreadableError for a version that is unknown."""
    tables = _Tables(database)
    table = next((each for each in ("ZASSET", "ZGENERICASSET") if tables.has(each, *_NEEDED)), "")
    if not table:
        raise UnreadableError("it is of a version that dedupd does not know")
    said, names = _facts_by_asset(tables), {}
    more = "ZASSET", "ZORIGINALFILENAME", "ZTITLE", "ZTIMEZONEOFFSET"
    for key, name, title, offset in tables.rows("ZADDITIONALASSETATTRIBUTES", *more):
        names[key] = plain_name(name), offset
        said[key].append(Listed(title=as_text(title), overrides=True))
    more = "ZDATECREATED", "ZFAVORITE", "ZLATITUDE", "ZLONGITUDE"
    for key, kind, *row in tables.rows(table, "Z_PK", "ZSAVEDASSETTYPE", *_NEEDED, *more):
        uuid, folder, stored, is_hidden, is_trashed, created, is_favourite, north, east = row
        name, offset = names.get(key, ("", None))
        time = _time_of(created, offset)
        facts = [*said.pop(key, ()), time, Listed(is_favourite=bool(is_favourite))]
        if _NO_POSITION not in (north, east) and any(place := (as_number(north), as_number(east))):
            facts.append(Listed(position=place, overrides=True))
        yield Asset(
            as_text(uuid),
            f"{as_text(folder)}/{as_text(stored)}",
            name or plain_name(stored),
            time.clock[:10],
            Standing.DELETED if is_trashed else Standing.PRIVATE if is_hidden else None,
            tuple(replace(each, source=path) for each in dict.fromkeys(facts) if each.label),
            kind == _REFERENCED,
        )


def _time_of(created: object, offset: object) -> Listed:
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(created, int | float):
            zone = timezone(timedelta(seconds=offset)) if isinstance(offset, int) else None
            time = in_zone(time_at(int(created + APPLE_EPOCH)), zone)
            return Listed(clock=time.isoformat()[:25], time_is=TimeIs.EDITABLE)
    return Listed()


def _facts_by_asset(tables: "_Tables") -> dict[object, list[Listed]]:
    said = defaultdict[object, list[Listed]](list)
    asset_of = dict(tables.rows("ZADDITIONALASSETATTRIBUTES", "Z_PK", "ZASSET"))
    for key, words in tables.rows("ZASSETDESCRIPTION", "ZASSETATTRIBUTES", "ZLONGDESCRIPTION"):
        said[asset_of.get(key)].append(Listed(caption=as_text(words), overrides=True))
    keywords = dict(tables.rows("ZKEYWORD", "Z_PK", "ZTITLE"))
    for key, keyword in tables.rows(r"Z_\d+KEYWORDS", r"Z_\d+ASSETATTRIBUTES", r"Z_\d+KEYWORDS"):
        said[asset_of.get(key)].append(Listed(keyword=as_text(keywords.get(keyword))))
    listed = tables.rows("ZGENERICALBUM", "Z_PK", "ZKIND", "ZTITLE", "ZTRASHEDSTATE")
    albums = {key: title for key, kind, title, gone in listed if kind in _OWN_ALBUMS and not gone}
    for album, key in tables.rows(r"Z_\d+ASSETS", r"Z_\d+ALBUMS", r"Z_\d+ASSETS"):
        said[key].append(Listed(album=as_text(albums.get(album))))
    named = tables.rows("ZPERSON", "Z_PK", "ZFULLNAME", "ZDISPLAYNAME")
    people = {key: full or short for key, full, short in named}
    for key, person in tables.rows("ZDETECTEDFACE", "ZASSET(?:FORFACE)?", "ZPERSON(?:FORFACE)?"):
        said[key].append(Listed(person=as_text(people.get(person))))
    return said


class _Tables:
    """Takes each name as a regular expression, so that no name from the file is put into SQL."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        listed = database.execute("select name from sqlite_master where type = 'table'")
        self._names = [as_text(name) for (name,) in listed]

    def _columns(self, table: str, patterns: tuple[str, ...]) -> list[str]:
        present = [row[1] for row in self._database.execute(f"pragma table_info({table})")]
        return [next((c for c in present if re.fullmatch(p, c)), "null") for p in patterns]

    def has(self, table: str, *columns: str) -> bool:
        return table in self._names and "null" not in self._columns(table, columns)

    def rows(self, pattern: str, *columns: str) -> Iterator[Any]:
        """A column that is missing gives None."""
        for table in (name for name in self._names if re.fullmatch(pattern, name)):
            wanted = ", ".join(self._columns(table, columns))
            yield from self._database.execute(f"select {wanted} from {table}")
