"""An export of iCloud Photos, and the placeholders that iCloud Drive leaves for a file."""

import csv
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from dedupd.daemon.exports.documents import head_of, plist_in
from dedupd.daemon.exports.folder_files import FolderFile, decoded, names_in
from dedupd.daemon.exports.reader import (
    Export,
    FolderNotes,
    Item,
    Reader,
    SourceFiles,
    Standing,
    plain_name,
)
from dedupd.daemon.sources.parts import in_sets, total_of_parts, without_suffix
from dedupd.daemon.system.paths import joined, relative, steps_of
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model import note_limits
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.read.json_notes import as_fields

_PICTURES, _ALBUMS, _TRASH, _SHARED = "Photos", "Albums", "Recently Deleted", "iCloud Shared Albums"
_DETAILS = re.compile(r"photo details[\d ()-]*\.csv", re.I)
_NUMBER = re.compile(r" ?\(\d+\)|[ -]\d+")
_PLACEHOLDER = re.compile(r"\..+\.icloud", re.DOTALL)
_TOO_MANY = f"the albums are past the limit of {note_limits.MOST_FACTS_OF_A_FOLDER:,} entries"
_PARTS_MISSING = "it may name pictures in other parts of the export; name all in one command"
_COLUMNS = {"imgname", "favorite", "hidden", "deleted", "originalcreationdate"}
_NAMES, _YES = ("images", "imgname", "imagename"), ("yes", "true")
_WITHHOLDING = {"hidden": Standing.PRIVATE, "deleted": Standing.DELETED}  # as in WITHHELD
_BOOKKEEPING = {"filechecksum", "viewcount", "importdate"}
_TIME = re.compile(r"(\w{3})\w* (\d\d?), ?(\d{4}) (\d\d?):(\d\d)\s?([AP]M) (?:GMT|UTC)$")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def _is_a_sign(path: str) -> bool:
    name = os.path.basename(path)
    return bool(
        _DETAILS.fullmatch(name) or _PLACEHOLDER.fullmatch(name) or os.sep + _SHARED in path
    )


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    folders = defaultdict[str, list[str]](list)
    for path in (each for each in signs if _DETAILS.fullmatch(os.path.basename(each))):
        folders[os.path.dirname(path)].append(path)
    yield from (Export(_of_one_name(*each, files)) for each in folders.items())
    yield from (Export(_unless_readable(*each, files)) for each in folders.items())
    tops = sorted(os.path.dirname(each) for each in folders if os.path.basename(each) == _PICTURES)
    by_name = defaultdict[str, list[str]](list)
    for top in tops:
        by_name[without_suffix(os.path.basename(top))].append(top)
    for names in in_sets(by_name):
        parts = [top for name in names for top in by_name[name]]
        for together in [parts] if len(parts) == len(names) else ([top] for top in parts):
            yield from _lists_of(together, files)
    yield from (Export((), joined(top, _TRASH)) for top in tops)
    yield from filter(None, map(_by_itself, signs))


def _lists_of(parts: list[str], files: SourceFiles) -> Iterator[Export]:
    """The first part has the albums of all. They give only names, which two pictures may share."""
    pictures, room = defaultdict[str, list[str]](list), note_limits.MOST_FACTS_OF_A_FOLDER
    for path in (path for top in parts for path in files.under(joined(top, _PICTURES))):
        pictures[os.path.basename(path)].append(path)
    for path in (path for top in parts for path in files.under(joined(top, _ALBUMS))):
        if len(parts) < total_of_parts(parts[0]):
            yield Export([Item(path, standing=Standing.OTHER, reason=_PARTS_MISSING)])
            continue
        with suppress(ValueError, csv.Error):
            data = head_of(path, note_limits.CSV.most_bytes + 1)
            if suffix_of(path) != ".csv" or note_limits.CSV.problem(len(data), data):
                continue
            said = _parse(path, data).said
            if (room := room - len(said)) < 0:
                yield Export([Item(path, standing=Standing.UNREADABLE, reason=_TOO_MANY)])
                continue
            items = [
                Item(pictures[name][0], facts=tuple(replace(f, source=path) for f in facts))
                for name, facts in said.items()
                if len(pictures.get(name, ())) == 1
            ]
            described = tuple(each.path for each in items) if len(items) == len(said) else None
            yield Export([*items, Item(path, describes=described)], read_from=(path,))


def _table_at(path: str) -> list[list[str]]:
    """Empty if it cannot be read."""
    with suppress(ValueError, csv.Error):
        data = head_of(path, note_limits.CSV.most_bytes + 1) if suffix_of(path) == ".csv" else b""
        return [] if note_limits.CSV.problem(len(data), data) else _table_in(data)
    return []


def _table_in(data: bytes) -> list[list[str]]:
    rows = csv.reader(io.StringIO(decoded(data), newline=""))
    return [[cell.strip() for cell in row] for row in rows if any(row)]


def _unless_readable(folder: str, tables: list[str], files: SourceFiles) -> Iterator[Item]:
    """A spreadsheet may have saved a table in another form."""
    unread = (p for p in tables if "imgname" not in map(str.lower, [*_table_at(p), []][0]))
    if any(re.search(rb"(?i)imgname.*hidden", head_of(p).replace(b"\0", b"")) for p in unread):
        reason = "it may be hidden or deleted, since iCloud's Photo Details.csv cannot be read"
        pictures = (path for path in files.under(folder) if suffix_of(path) in MEDIA_SUFFIXES)
        yield from (Item(path, standing=Standing.UNSURE, reason=reason) for path in pictures)


def _of_one_name(folder: str, tables: list[str], files: SourceFiles) -> Iterator[Item]:
    """The files of one name are numbered, and nothing says which row is which file's."""
    rows, first_in, spread = (
        defaultdict[str, list[Standing | None]](list),
        dict[str, str](),
        set[str](),
    )
    for path, table in zip(tables, map(_table_at, tables), strict=True):
        for cells in table[1:]:
            row = dict(zip(map(str.lower, table[0]), cells, strict=False))
            flags = (why for flag, why in _WITHHOLDING.items() if row.get(flag, "").lower() in _YES)
            rows[name := plain_name(row.get("imgname"))].append(next(flags, None))
            spread.update([name] if first_in.setdefault(name, path) != path else ())
    trash = joined(os.path.dirname(folder), _TRASH)
    for name, said in ((n, said) for n, said in rows.items() if n and said[1:] and any(said)):
        own = (p for p in _numbered(folder, name, files) if os.path.basename(p) not in rows)
        paths, withheld = [joined(folder, name), *own], list(filter(None, said))
        in_trash = (joined(trash, name) in files) + len(_numbered(trash, name, files))
        if name not in spread and withheld == [Standing.DELETED] * in_trash:
            continue
        is_sure = len(set(said)) == 1 and len(paths) <= len(said)
        reason = "a picture of this name is hidden or deleted in iCloud"
        standing = said[0] if is_sure else Standing.UNSURE
        yield from (Item(path, standing=standing, reason=reason) for path in paths)


def _numbered(folder: str, name: str, files: SourceFiles) -> list[str]:
    start, suffix = os.path.splitext(joined(folder, name))
    numbers = ((p, p[len(start) :].removesuffix(suffix)) for p in files.starting(start))
    return [path for path, number in numbers if _NUMBER.fullmatch(number)]


def _by_itself(path: str) -> Export | None:
    if _PLACEHOLDER.fullmatch(os.path.basename(path)):
        reason = "it is only a placeholder; the file itself is in the cloud"
        is_one = "NSURLNameKey" in as_fields(plist_in(head_of(path)))
        return Export([Item(path, standing=Standing.CLOUD, reason=reason)]) if is_one else None
    above, mark, _ = path.rpartition(os.sep + _SHARED + os.sep)
    steps = steps_of(relative(path, above + mark))
    if not (mark and steps[1:] and suffix_of(path) in MEDIA_SUFFIXES):
        return None
    if _is_garbled(steps[-2], path):  # it stays a folder
        return None
    album = Listed(album=steps[-2], source=path)
    return Export([Item(path, facts=(album,))], above + mark.rstrip(os.sep))


def _is_garbled(name: str, path: str) -> bool:
    return not name.isascii() and blob.has_guessed_name(path)


def _folder_of(path: str) -> str:
    folder, name = os.path.split(path)
    if os.path.basename(folder) == _ALBUMS and suffix_of(name) == ".csv":
        pictures = joined(os.path.dirname(folder), _PICTURES)
        return pictures if any(map(_DETAILS.fullmatch, names_in(pictures))) else ""
    return folder if _DETAILS.fullmatch(name) else ""


def _album_lists(folder: str) -> list[str]:
    albums = joined(os.path.dirname(folder), _ALBUMS)
    names = sorted(names_in(albums)) if os.path.basename(folder) == _PICTURES else []
    return [joined(albums, name) for name in names if suffix_of(name) == ".csv"]


def _parse(path: str, data: bytes) -> FolderFile:
    name = os.path.basename(path)
    if not (table := _table_in(data)):
        raise ValueError("an empty table")
    if _is_garbled(name, path):
        raise ValueError("the album's name is in an unknown code page")
    return _details(table) if _DETAILS.fullmatch(name) else _album(name, table)


def _details(table: list[list[str]]) -> FolderFile:
    columns = [name.lower() for name in table[0]]
    if "imgname" not in columns:
        raise ValueError("another program's table")

    def rows() -> Iterator[dict[str, str]]:
        return ({"imgname": ""} | dict(zip(columns, row, strict=False)) for row in table[1:])

    found = FolderFile(says_more=not set(columns) <= _COLUMNS | _BOOKKEEPING)
    found.says_more |= any(len(row) != len(columns) for row in table)
    times_named = Counter(row["imgname"] for row in rows())
    for row, cells in (each for each in zip(rows(), table[1:], strict=True) if each[0]["imgname"]):
        if len(cells) != len(columns):  # nothing says which cell is which, so it may be hidden
            found.said[row["imgname"]].append(Listed(withheld=Standing.UNSURE))
            continue
        flags = {name for name, value in row.items() if value.lower() in _YES}
        said, time = found.said[row["imgname"]], row.get("originalcreationdate", "")
        if times_named[row["imgname"]] > 1:  # nothing says which row is which picture's
            found.says_more = True
            continue
        said += (Listed(withheld=why) for name, why in _WITHHOLDING.items() if name in flags)
        if "favorite" in flags:
            said.append(Listed(is_favourite=True))
        if seconds := _seconds_in(time):
            said.append(Listed(seconds=seconds))
        found.says_more |= bool(time and not seconds)
    return found


def _seconds_in(words: str) -> int:
    """From `Thursday January 1,2015 11:00 AM GMT`, which is in English whatever the locale."""
    with suppress(ValueError):
        if found := _TIME.search(words.partition(" ")[2]):
            day, year, hour, minute = map(int, found.groups()[1:5])
            month, hour = _MONTHS.index(found[1]) + 1, hour % 12 + (12 if found[6] == "PM" else 0)
            return int(datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp())
    return 0


def _album(name: str, table: list[list[str]]) -> FolderFile:
    if table[0][0].lower() not in _NAMES or len(table[0]) > 1:
        raise ValueError("not the list of an album")
    album = os.path.splitext(name)[0]
    fact = Listed(is_favourite=True) if album == "Favorites" else Listed(album=album)
    return FolderFile({picture: [fact] for [picture] in table[1:] if picture})


READER = Reader(_is_a_sign, _read, FolderNotes(_folder_of, _parse, _album_lists))
