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
from dedupd.daemon.exports.reader import Export, FolderNotes, Item, Reader, SourceFiles, Standing
from dedupd.daemon.sources.parts import in_sets, without_suffix
from dedupd.daemon.system.paths import joined, relative, steps_of
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model import note_limits
from dedupd.index.metadata.model.described import DELETED, PRIVATE, Listed
from dedupd.index.metadata.read.json_notes import as_fields

_PICTURES, _ALBUMS, _MEMORIES, _SHARED = "Photos", "Albums", "Memories", "iCloud Shared Albums"
_DETAILS = re.compile(r"photo details[\d ()-]*\.csv", re.I)
_PLACEHOLDER = re.compile(r"\..+\.icloud", re.DOTALL)
_TOO_MANY = f"the albums are past the limit of {note_limits.MOST_FACTS_OF_A_FOLDER:,} entries"
_COLUMNS = {"imgname", "favorite", "hidden", "deleted", "originalcreationdate"}
_BOOKKEEPING = {"filechecksum", "viewcount", "importdate"}
_TIME = re.compile(r"(\w{3})\w* (\d\d?), ?(\d{4}) (\d\d?):(\d\d)\s?([AP]M) (?:GMT|UTC)$")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def _is_a_sign(path: str) -> bool:
    name = os.path.basename(path)
    return bool(
        _DETAILS.fullmatch(name) or _PLACEHOLDER.fullmatch(name) or os.sep + _SHARED in path
    )


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    details = (path for path in signs if _DETAILS.fullmatch(os.path.basename(path)))
    folders = {os.path.dirname(path) for path in details}
    tops = sorted(os.path.dirname(each) for each in folders if os.path.basename(each) == _PICTURES)
    by_name = defaultdict[str, list[str]](list)
    for top in tops:
        by_name[without_suffix(os.path.basename(top))].append(top)
    for names in in_sets(by_name):
        parts = [top for name in names for top in by_name[name]]
        for together in [parts] if len(parts) == len(names) else ([top] for top in parts):
            yield from _lists_of(together, files)
    yield from (Export((), top) for top in tops)
    yield from filter(None, map(_by_itself, signs))


def _lists_of(parts: list[str], files: SourceFiles) -> Iterator[Export]:
    """The first part has the albums of all. They give only names, which two pictures may share."""
    pictures, room = defaultdict[str, list[str]](list), note_limits.MOST_FACTS_OF_A_FOLDER
    for path in (path for top in parts for path in files.under(joined(top, _PICTURES))):
        pictures[os.path.basename(path)].append(path)
    for path in (path for top in parts for path in files.under(joined(top, _ALBUMS))):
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
    memories = (path for top in parts for path in files.under(joined(top, _MEMORIES)))
    reason = "it is a list that Photos has made by itself"
    lists = (path for path in memories if suffix_of(path) == ".csv")
    yield Export([Item(path, standing=Standing.SYSTEM, reason=reason) for path in lists])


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
    rows, name = csv.reader(io.StringIO(decoded(data), newline="")), os.path.basename(path)
    if not (table := [[cell.strip() for cell in row] for row in rows if any(row)]):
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
            found.said[row["imgname"]].append(Listed(withheld=PRIVATE))
            continue
        flags = {name for name, value in row.items() if value.lower() in ("yes", "true")}
        said, time = found.said[row["imgname"]], row.get("originalcreationdate", "")
        if times_named[row["imgname"]] > 1:  # nothing says which row is which picture's
            stem, suffix = os.path.splitext(row["imgname"])
            numbered = (f"{stem}({n}){suffix}" for n in range(1, times_named[row["imgname"]]))
            for name in (row["imgname"], *numbered) if "hidden" in flags else ():
                found.said[name].append(Listed(withheld=PRIVATE))
            found.says_more = True
            continue
        if flags & {"deleted", "hidden"}:
            said.append(Listed(withheld=DELETED if "deleted" in flags else PRIVATE))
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
    if table[0][0].lower() not in ("images", "imgname", "imagename") or len(table[0]) > 1:
        raise ValueError("not the list of an album")
    album = os.path.splitext(name)[0]
    fact = Listed(is_favourite=True) if album == "Favorites" else Listed(album=album)
    return FolderFile({picture: [fact] for [picture] in table[1:] if picture})


READER = Reader(_is_a_sign, _read, FolderNotes(_folder_of, _parse, _album_lists))
