"""Picasa keeps its captions, stars, albums and faces in a `.picasa.ini` in each folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from dedupd.daemon.exports.documents import as_number, head_of
from dedupd.daemon.exports.folder_files import FolderFile, decoded, names_in
from dedupd.daemon.exports.reader import Export, FolderNotes, Item, Reader, SourceFiles, Standing
from dedupd.daemon.system.paths import folded, joined
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import PRIVATE, Listed

_NAME = re.compile(r"\.?picasa\.ini", re.I)
_BOOKKEEPING = re.compile(
    r"backuphash|bktag .*|iidlist_.*|originhash|onlinechecksum|width|height|moddate|textactive"
    r"|.*_lh|token|date|link|name"
)
# The collections that Picasa makes by itself. Any other was named by its owner.
_COLLECTION = re.compile(
    r"(?:p2)?category=(?:folders on disk|exported pictures|other stuff|web albums|projects"
    r"|downloaded albums|my pictures|my documents|desktop)(?: \(internal\))?",
    re.I,
)
_FACE = re.compile(r"rect64\(([0-9a-f]{1,16})\),([0-9a-f]+)", re.I)
_UNDECODED = re.compile("[\\udc80-\\udcff]")
_ORIGINALS = ".picasaoriginals", "originals"  # the second is Picasa 2's
_HIDDEN_FOLDER = re.compile(r"^(?:p2)?category=hidden folders", re.I | re.M)
_MOST_BYTES = 1 << 24
# In days from 1900. Picasa dates a folder by its files, so an earlier date was typed.
_YEAR_2000 = 36526
_NOBODY = "f" * 16  # a face that it found, and that nobody has named


def _parse(_: str, data: bytes) -> FolderFile:
    """Picasa repeats sections and keys, which `configparser` would refuse or drop."""
    found, section = FolderFile(shows_the_rest=True), ""
    sections: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for line in filter(None, (each.strip() for each in re.split(r"[\r\n]", decoded(data)))):
        key, is_pair, value = line.partition("=")
        if line.startswith("[") and line.endswith("]"):
            section = line[1:-1]
        elif is_pair and section:
            sections[section].append((key.strip().lower(), value.strip()))
        else:
            found.says_more = True
    people = {key: value.split(";")[0] for key, value in sections.pop("Contacts2", ())}
    found.title = _as_file_name(dict(sections.get("Picasa", ())).get("name", ""))
    found.says_more |= 0 < as_number(dict(sections.get("Picasa", ())).get("date")) < _YEAR_2000
    dates = (dict(keys).get("date", "") for s, keys in sections.items() if s.startswith(".album:"))
    found.says_more |= any("1000" < date < "2000" for date in dates)
    albums = {s.removeprefix(".album:"): dict(keys).get("name", "") for s, keys in sections.items()}
    for section, keys in sections.items():
        values = [
            (k, v)
            for k, v in dict.fromkeys(keys)
            if v and not (_BOOKKEEPING.fullmatch(k) or _COLLECTION.fullmatch(f"{k}={v}"))
        ]
        if section == "Picasa" or section.startswith(".album:"):
            found.says_more |= bool(values)  # the description of the folder or of an album
        elif section not in ("encoding", "Contacts"):
            facts = [fact for pair in values for fact in _facts_in(*pair, people, albums)]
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


def _facts_in(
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
        yield from (face for item in items for face in _face_in(item, people))
    elif key == "geotag" and re.fullmatch(r"-?\d{1,2}(\.\d+)?, ?-?\d{1,3}(\.\d+)?", value):
        yield Listed(position=(float(items[0]), float(items[1])))
    elif (key, value) != ("rotate", "rotate(0)"):
        yield Listed(uncarried=("edits made in Picasa", f"{key}={value}"))


def _face_in(item: str, people: dict[str, str]) -> Iterator[Listed]:
    """The box is four numbers of 16 bits, written without leading zeros."""
    if (face := _FACE.fullmatch(item)) and (name := people.get(face[2].lower())):
        left, top, right, bottom = (
            int(n, 16) / 65535 for n in re.findall("....", face[1].zfill(16))
        )
        yield Listed(face=(name, (left, top, right, bottom)))
    elif not face or face[2].lower() != _NOBODY:
        yield Listed(uncarried=("a face whose name only Picasa's database has", item))


def _folder_of(path: str) -> str:
    return os.path.dirname(path) if _NAME.fullmatch(os.path.basename(path)) else ""


def _is_a_sign(path: str) -> bool:
    return _is_an_original(path) or _hides_its_folder(path)


def _is_an_original(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)).lower() in _ORIGINALS


def _hides_its_folder(path: str) -> bool:
    with suppress(ValueError):
        return bool(_folder_of(path) and _HIDDEN_FOLDER.search(decoded(head_of(path, _MOST_BYTES))))
    return False


def _hidden(signs: list[str], files: SourceFiles) -> Iterator[Item]:
    """What a picture was before it was edited is as private as it is."""
    for folder in map(os.path.dirname, filter(_hides_its_folder, signs)):
        for path in (each for each in files.under(folder) if suffix_of(each) in MEDIA_SUFFIXES):
            if folder == (_edits_folder(path) if _is_an_original(path) else os.path.dirname(path)):
                yield Item(path, standing=Standing.PRIVATE, reason="its folder is hidden in Picasa")
    originals = (p for p in signs if _is_an_original(p) and suffix_of(p) in MEDIA_SUFFIXES)
    for folder, paths in groupby(sorted(originals), _edits_folder):
        hidden = set(map(folded, _hidden_in(folder)))
        stems = {os.path.splitext(name)[0] for name in hidden}
        for path in paths:
            stem = os.path.splitext(name := folded(os.path.basename(path)))[0]
            if name in hidden:
                yield Item(path, standing=Standing.PRIVATE, reason="its edit is hidden in Picasa")
            elif {stem, re.sub(r"\.\d+$", "", stem)} & stems:
                yield Item(
                    path, standing=Standing.UNSURE, reason="its edit may be hidden in Picasa"
                )


def _edits_folder(original: str) -> str:
    return os.path.dirname(os.path.dirname(original))


def _hidden_in(folder: str) -> Iterator[str]:
    for path in (joined(folder, name) for name in names_in(folder) if _NAME.fullmatch(name)):
        with suppress(ValueError):
            said = _parse(path, head_of(path, _MOST_BYTES)).said
            yield from (name for name in said if any(fact.withheld for fact in said[name]))


READER = Reader(
    _is_a_sign,
    lambda signs, files: [Export(_hidden(signs, files))],
    FolderNotes(_folder_of, _parse),
)
