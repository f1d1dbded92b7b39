"""The database of Apple Photos, which an iPhone has too. Its names change with each version."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta, timezone
from itertools import filterfalse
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
_FOLDER, _MOST_FOLDERS = 4000, 32
_KINDS_OF_ITS_OWN = range(3571, 3574)  # albums that note the progress of a task
# Words in any other place may be its owner's. First those that are read, then those that Photos
# has made or taken from the files.
_KNOWN_WORDS = re.compile(
    r"Z(?:GENERIC)?ASSET\.Z(?:DIRECTORY|FILENAME)|ZASSETDESCRIPTION\.ZLONGDESCRIPTION"
    r"|ZADDITIONALASSETATTRIBUTES\.Z(?:ORIGINALFILENAME|TITLE|ACCESSIBILITYDESCRIPTION)"
    r"|Z(?:KEYWORD|GENERICALBUM)\.ZTITLE|ZPERSON\.Z(?:FULLNAME|DISPLAYNAME|PERSONURI)"
    r"|\w+\.Z\w*(?:UUID|GUID|IDENTIFIER|FINGERPRINT|HASH|VERSION|(?:BUNDLE|SESSION|BATCH|TAG)ID)"
    r"|\w+\.Z(?:ORIGINALCOLORSPACE|EXIFTIMESTAMPSTRING|TIMEZONENAME|IMPORTEDBYDISPLAYNAME"
    r"|MEDIAMETADATATYPE|SHORTCUT|CUSTOMQUERYTYPE)"
)
_TABLES_OF_ITS_OWN = re.compile(
    r"ACHANGE|ATRANSACTION\w*|Z_(?:PRIMARYKEY|METADATA|MODELCACHE|RT_\w+)|sqlite_\w+"
    r"|Z(?:MOMENT|MOMENTLIST|PHOTOSHIGHLIGHT|SUGGESTION|MEMORY|MIGRATIONHISTORY|GLOBALKEYVALUE"
    r"|EXTENDEDATTRIBUTES|INTERNALRESOURCE|CLOUDRESOURCE|CLOUDMASTER|UNMANAGEDADJUSTMENT"
    r"|FILESYSTEMBOOKMARK|FILESYSTEMVOLUME|UNIFORMTYPEIDENTIFIER|CODEC)"
)
# Its databases, settings and caches. Some have no suffix.
ITS_KINDS_OF_FILE = re.compile(
    r"(?:.*/)?(?:[^./]+|[^/]*\.(?:(?:sqlite|db|kgdb)(?:-wal|-shm|-journal)?"
    r"|plist|plj|data|cmap|ithmb|lock))",
    re.DOTALL,
)
SAYS_MORE = "it says more than can be carried over, such as comments or the name of a project"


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
            Standing.PRIVATE if is_hidden else Standing.DELETED if is_trashed else None,
            tuple(replace(each, source=path) for each in dict.fromkeys(facts) if each.label),
            kind == _REFERENCED,
        )


def says_more(database: sqlite3.Connection) -> bool:
    """Whether it has words that `assets_in` does not give, and that may be its owner's."""
    tables = _Tables(database)
    captions = set(tables.rows("ZASSETDESCRIPTION", "ZASSETATTRIBUTES", "ZLONGDESCRIPTION"))
    for_the_blind = tables.rows("ZADDITIONALASSETATTRIBUTES", "Z_PK", "ZACCESSIBILITYDESCRIPTION")
    albums = tables.rows("ZGENERICALBUM", "ZKIND", "ZTITLE", "ZTRASHEDSTATE")
    known_kinds = *_OWN_ALBUMS, _FOLDER, *_KINDS_OF_ITS_OWN
    return (
        any(words and (key, words) not in captions for key, words in for_the_blind)
        or any(title and not gone and kind not in known_kinds for kind, title, gone in albums)
        or any(map(any, tables.rows("ZMEMORY", "ZFAVORITE", "ZUSERCREATED", "ZUSERACTIONOPTIONS")))
        or tables.have_unknown_words()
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
    albums = _facts_by_album(tables)
    for album, key in tables.rows(r"Z_\d+ASSETS", r"Z_\d+ALBUMS", r"Z_\d+ASSETS"):
        said[key] += albums.get(album, ())
    named = tables.rows("ZPERSON", "Z_PK", "ZFULLNAME", "ZDISPLAYNAME")
    people = {key: full or short for key, full, short in named}
    for key, person in tables.rows("ZDETECTEDFACE", "ZASSET(?:FORFACE)?", "ZPERSON(?:FORFACE)?"):
        said[key].append(Listed(person=as_text(people.get(person))))
    return said


def _facts_by_album(tables: "_Tables") -> dict[object, list[Listed]]:
    columns = "Z_PK", "ZKIND", "ZTITLE", "ZPARENTFOLDER", "ZTRASHEDSTATE"
    listed = [row for *row, gone in tables.rows("ZGENERICALBUM", *columns) if not gone]
    folders = {key: (title, parent) for key, kind, title, parent in listed if kind == _FOLDER}
    return {
        key: [Listed(album=as_text(title)), *folders_around(parent, folders)]
        for key, kind, title, parent in listed
        if kind in _OWN_ALBUMS
    }


def folders_around(key: object, folders: dict[Any, tuple[object, object]]) -> Iterator[Listed]:
    """Those that an album is in. `folders` has the name and the parent of each."""
    for _ in range(_MOST_FOLDERS):  # they may form a circle
        if key in folders:
            name, key = folders[key]
            yield Listed(folder=as_text(name))


class _Tables:
    """Takes each name as a regular expression, so that only plain names are put into SQL."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        listed = database.execute("select name from sqlite_master where type = 'table'")
        self._names = [as_text(name) for (name,) in listed]

    def _columns(self, table: str, patterns: tuple[str, ...]) -> list[str]:
        present = [row[1] for row in self._database.execute(f"pragma table_info({table})")]
        return [next((c for c in present if re.fullmatch(p, c)), "null") for p in patterns]

    def has(self, table: str, *columns: str) -> bool:
        return table in self._names and "null" not in self._columns(table, columns)

    def have_unknown_words(self) -> bool:
        with suppress(sqlite3.Error):
            return any(map(self._has_words, filterfalse(_TABLES_OF_ITS_OWN.fullmatch, self._names)))
        return True

    def _has_words(self, table: str) -> bool:
        if not table.isidentifier():
            return True
        columns = [
            name
            for _, name, kind, *_ in self._database.execute(f"pragma table_info([{table}])")
            if kind not in ("INTEGER", "FLOAT", "TIMESTAMP", "BLOB")
            and not _KNOWN_WORDS.fullmatch(f"{table}.{name}")
        ]
        if not all(map(str.isidentifier, columns)):
            return True
        tests = " or ".join(f"(typeof([{name}]) = 'text' and [{name}] != '')" for name in columns)
        query = f"select 1 from [{table}] where {tests} limit 1"
        return bool(columns and self._database.execute(query).fetchone())

    def rows(self, pattern: str, *columns: str) -> Iterator[Any]:
        """A column that is missing gives None."""
        for table in (name for name in self._names if re.fullmatch(pattern, name)):
            wanted = ", ".join(self._columns(table, columns))
            yield from self._database.execute(f"select {wanted} from {table}")
