"""Read the files that describe a whole folder of pictures. Imports no decoder.

These are Picasa's `.picasa.ini`, the CSV files of an iCloud export, and the `metadata.json` of
an album in a Google Takeout.
"""

import codecs
import csv
import io
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from dedupd.index.metadata.model import note_limits
from dedupd.index.metadata.model.described import DELETED, PRIVATE, Listed
from dedupd.index.metadata.read.json_notes import as_fields, fields_in

EVERY_PICTURE = ""  # stands for a name, in what is said of the whole folder
_PICASA = re.compile(r"\.?picasa\.ini", re.I)
_ICLOUD_DETAILS = re.compile(r"photo details[\d ()-]*\.csv", re.I)
_TAKEOUT_ALBUM = re.compile(
    r"(?:metadat(?:a|en|os|i)|m[eé]\W?tadonn[eé]\W?es|metadados|metadane|metagegevens|metatiedot"
    r"|метаданные|メタデータ|元数据|中繼資料|메타데이터)(?:\(\d+\))?\.json",
    re.I,
)

_PICASA_BOOKKEEPING = re.compile(
    r"backuphash|bktag .*|iidlist_.*|originhash|onlinechecksum|width|height|moddate|textactive"
    r"|.*_lh|token|date|link|name"
)
# The collections that Picasa makes by itself. Any other was named by its owner.
_PICASA_COLLECTION = re.compile(
    r"(?:p2)?category=(?:folders on disk|exported pictures|other stuff|web albums|projects"
    r"|downloaded albums|my pictures|my documents|desktop)(?: \(internal\))?",
    re.I,
)
_PICASA_FACE = re.compile(r"rect64\(([0-9a-f]{1,16})\),([0-9a-f]+)", re.I)
_UNDECODED = re.compile("[\\udc80-\\udcff]")
_PICASA_NOBODY = "f" * 16  # a face that it found, and that nobody has named
_ICLOUD_COLUMNS = {"imgname", "favorite", "hidden", "deleted", "originalcreationdate"}
_ICLOUD_BOOKKEEPING = {"filechecksum", "viewcount", "importdate"}
_ICLOUD_TIME = re.compile(r"(\w{3})\w* (\d\d?), ?(\d{4}) (\d\d?):(\d\d)\s?([AP]M) (?:GMT|UTC)$")
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_ALBUM_BOOKKEEPING = {"title", "access", "date", "geoData"}
_ALBUM_WORDS = {"description", "location", "enrichments", "sharedAlbumComments"}
# Takeout describes its folders of a year, and its trash, as if they were albums.
_NO_ALBUM = re.compile(
    r"(?:(?:photos?|fotos?|foto's) (?:from|von|de|del|dal|van|uit) \d{4}|untitled(?:\(\d+\))?"
    r"|trash|bin|archive|locked folder|failed videos)?",
    re.I,
)


@dataclass(slots=True)
class FolderFile:
    """What one such file says, by the name of each picture. Each `Listed` has one fact."""

    said: dict[str, list[Listed]] = field(default_factory=lambda: defaultdict(list))
    says_more: bool = False  # it also holds something that is no picture's fact
    title: str = ""  # what it calls its folder
    problem: str = ""  # the limit that it is past


def describes_its_folder(name: str) -> bool:
    return any(each.fullmatch(name) for each in (_PICASA, _ICLOUD_DETAILS, _TAKEOUT_ALBUM))


def is_icloud_details(name: str) -> bool:
    return bool(_ICLOUD_DETAILS.fullmatch(name))


def refused(problem: str) -> FolderFile:
    return FolderFile(says_more=True, problem=problem)


def read(name: str, data: bytes) -> FolderFile:
    """A CSV file of any other name is taken for one of iCloud's albums."""
    if problem := note_limits.limit_for(name).problem(len(data), data):
        return refused(problem)
    found = _read(name, data)
    most, longest = note_limits.MOST_FACTS_OF_A_PICTURE, note_limits.LONGEST_NAME
    for facts in found.said.values():
        if len(facts) > most:
            return refused(f"it says too much of one picture, past the limit of {most:,} facts")
        if any(len(each.face[0] if each.face else each.album) > longest for each in facts):
            return refused(f"a name in it is past the limit of {longest:,} letters")
    return found


def _read(name: str, data: bytes) -> FolderFile:
    with suppress(ValueError, csv.Error):
        if _PICASA.fullmatch(name):
            return _picasa(decoded(data))
        if _TAKEOUT_ALBUM.fullmatch(name):
            return _takeout_album(data)
        rows = csv.reader(io.StringIO(decoded(data), newline=""))
        table = [[cell.strip() for cell in row] for row in rows if any(row)]
        if table:
            return _icloud_details(table) if is_icloud_details(name) else _icloud_album(name, table)
    return FolderFile(says_more=True)


def decoded(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "surrogateescape")


def _picasa(text: str) -> FolderFile:
    """Picasa repeats sections and keys, which `configparser` would refuse or drop."""
    found, section = FolderFile(), ""
    sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for line in filter(None, (each.strip() for each in re.split(r"[\r\n]", text))):
        key, is_pair, value = line.partition("=")
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif is_pair and section:
            sections[section].append((key.strip().lower(), value.strip()))
        else:
            found.says_more = True
    people = {key: value.split(";")[0] for key, value in sections.pop("Contacts2", ())}
    found.title = _as_file_name(dict(sections.get("Picasa", ())).get("name", ""))
    albums = {s.removeprefix(".album:"): dict(keys).get("name", "") for s, keys in sections.items()}
    for section, keys in sections.items():
        values = [
            (k, v)
            for k, v in dict.fromkeys(keys)
            if v
            and not (_PICASA_BOOKKEEPING.fullmatch(k) or _PICASA_COLLECTION.fullmatch(f"{k}={v}"))
        ]
        if section == "Picasa" or section.startswith(".album:"):
            found.says_more |= bool(values)  # the description of the folder or of an album
        elif section not in ("encoding", "Contacts"):
            facts = [fact for pair in values for fact in _picasa_facts(*pair, people, albums)]
            if facts:
                found.said[_as_file_name(section)] += map(_if_readable, facts)
    return found


def _as_file_name(name: str) -> str:
    """Early versions of Picasa wrote Windows' code page. A wrong guess only finds no file."""
    if not _UNDECODED.search(name):
        return name
    return name.encode(errors="surrogateescape").decode("cp1252", "surrogateescape")


def _if_readable(fact: Listed) -> Listed:
    words = fact.caption + fact.keyword + fact.album + (fact.face[0] if fact.face else "")
    if _UNDECODED.search(words):
        return Listed(uncarried=("words that are not saved as UTF-8", ascii(words)))
    return fact


def _picasa_facts(
    key: str, value: str, people: dict[str, str], albums: dict[str, str]
) -> Iterator[Listed]:
    items = [each.strip() for each in value.split(";" if key == "faces" else ",") if each.strip()]
    if key == "caption":
        yield Listed(caption=value)
    elif key in ("star", "hidden"):
        if value.lower() == "yes":
            yield Listed(is_favourite=True) if key == "star" else Listed(withheld=PRIVATE)
    elif key == "keywords":
        yield from (Listed(keyword=word) for word in items)
    elif key == "albums":
        for id in items:
            name = albums.get(id)
            yield Listed(album=name) if name else Listed(uncarried=("an album with no name", id))
    elif key == "faces":
        yield from (face for item in items for face in _picasa_face(item, people))
    elif key == "geotag" and re.fullmatch(r"-?\d{1,2}(\.\d+)?, ?-?\d{1,3}(\.\d+)?", value):
        yield Listed(position=(float(items[0]), float(items[1])))
    elif (key, value) != ("rotate", "rotate(0)"):
        yield Listed(uncarried=("edits made in Picasa", f"{key}={value}"))


def _picasa_face(item: str, people: dict[str, str]) -> Iterator[Listed]:
    """The box is four numbers of 16 bits, written without leading zeros."""
    if (face := _PICASA_FACE.fullmatch(item)) and (name := people.get(face[2].lower())):
        left, top, right, bottom = (
            int(n, 16) / 65535 for n in re.findall("....", face[1].zfill(16))
        )
        yield Listed(face=(name, (left, top, right, bottom)))
    elif not face or face[2].lower() != _PICASA_NOBODY:
        yield Listed(uncarried=("a face whose name only Picasa's database has", item))


def _icloud_details(table: list[list[str]]) -> FolderFile:
    columns = [name.lower() for name in table[0]]
    if "imgname" not in columns:
        raise ValueError("another program's table")

    def rows() -> Iterator[dict[str, str]]:
        return (dict(zip(columns, row, strict=True)) for row in table[1:])

    found = FolderFile(says_more=not set(columns) <= _ICLOUD_COLUMNS | _ICLOUD_BOOKKEEPING)
    times_named = Counter(row["imgname"] for row in rows())
    for row in (row for row in rows() if row["imgname"]):
        flags = {name for name, value in row.items() if value.lower() in ("yes", "true")}
        said, time = found.said[row["imgname"]], row.get("originalcreationdate", "")
        if flags & {"deleted", "hidden"}:
            said.append(Listed(withheld=DELETED if "deleted" in flags else PRIVATE))
        if times_named[row["imgname"]] > 1:  # nothing says which row is which picture's
            found.says_more = True
            continue
        if "favorite" in flags:
            said.append(Listed(is_favourite=True))
        if seconds := _icloud_seconds(time):
            said.append(Listed(seconds=seconds))
        found.says_more |= bool(time and not seconds)
    return found


def _icloud_seconds(words: str) -> int:
    """From `Thursday January 1,2015 11:00 AM GMT`, which is in English whatever the locale."""
    with suppress(ValueError):
        if found := _ICLOUD_TIME.search(words.partition(" ")[2]):
            day, year, hour, minute = map(int, found.groups()[1:5])
            month, hour = _MONTHS.index(found[1]) + 1, hour % 12 + (12 if found[6] == "PM" else 0)
            return int(datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp())
    return 0


def _icloud_album(name: str, table: list[list[str]]) -> FolderFile:
    if table[0][0].lower() not in ("images", "imgname", "imagename") or len(table[0]) > 1:
        raise ValueError("not the list of an album")
    album = os.path.splitext(name)[0]
    fact = Listed(is_favourite=True) if album == "Favorites" else Listed(album=album)
    return FolderFile({picture: [fact] for [picture] in table[1:] if picture})


def _takeout_album(data: bytes) -> FolderFile:
    notes = fields_in(data)
    notes = as_fields(notes.get("albumData", notes))  # as exports before 2021 have it
    title = notes.get("title")
    if not (isinstance(title, str) and set(notes) <= _ALBUM_BOOKKEEPING | _ALBUM_WORDS):
        raise ValueError("another program's JSON")
    title = title.strip()
    said = {} if _NO_ALBUM.fullmatch(title) else {EVERY_PICTURE: [Listed(album=title)]}
    has_place = isinstance(place := notes.get("geoData"), dict) and any(place.values())
    return FolderFile(said, says_more=has_place or any(notes.get(key) for key in _ALBUM_WORDS))
