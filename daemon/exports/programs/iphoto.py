"""A library of iPhoto, which lists its pictures for other programs in `AlbumData.xml`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from dedupd.daemon.exports.documents import as_number, is_a_picture, is_empty, plist_in
from dedupd.daemon.exports.photos_database import APPLE_EPOCH, SAYS_MORE, folders_around
from dedupd.daemon.exports.reader import (
    Export,
    Item,
    Reader,
    SourceFiles,
    Standing,
    as_an_edit,
    stills_first,
)
from dedupd.daemon.system.paths import folded, joined, relative, slashed, upwards
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.model.moments import time_at
from dedupd.index.metadata.read.json_notes import Fields, as_fields, as_list, as_text

_TOP_FOLDERS = "Masters", "Originals", "Modified", "Previews", "Thumbnails", "Data", "Data.noindex"
_PICTURES = re.compile(f"(?:{'|'.join(_TOP_FOLDERS)})/")
_IN_AN_EVENT = re.compile(r"(?:Originals|Modified)/\d{4}/([^/]+)/[^/]+")
_ORIGINALS = re.compile(r"(?:Masters|Originals|Modified|\d{4})/")
_PREVIEWS = re.compile(r"(?:Previews|Thumbnails|Data(?:\.noindex)?)/")
_LISTS = "AlbumData.xml", "AlbumData2.xml"
_ITS_DATABASES = re.compile(r"(?:Database|Backup)/.+|[^/]+\.(?:iPhoto|db|data)")
_ITS_CACHES = re.compile(
    r"(?:Thumb\w+|Dir|iPhotoLock)\.data|Library\.cache|ThemeCache|(?:iPhoto)?\.ipspot(?:_update)?"
    r"|(?:Contents/)?(?:PkgInfo|Info\.plist)|ProjectDBVersion\.plist|com\.apple\.iPhoto\.plist"
    r"|(?:Caches|iLifeShared|Thumbnails|iPod Photo Cache)/.*(?:\.(?:data|plist|ithmb|db)|Database)"
)
_KNOWN_KEYS = re.compile(
    r"Caption|Comment|Rating|Keywords|Faces|latitude|longitude|(?:Original|Image|Thumb)Path"
    r"|\w*Date(?:AsTimerInterval\w*)?|(?:Media|Image)Type|GUID|Aspect Ratio|Roll|RotationIsOnlyEdit"
)
# Of the library, an event or an album. Words under any other key may be its owner's.
_KNOWN_WORDS = re.compile(
    r"(?:Album|Roll)Name|Album Type|\w*(?:GUID|Uuid|Id|ID)|Key(?:List|PhotoKey)|Parent|Sort Order"
    r"|Transition\w+|SongPath|PlaylistName|Archive Path|\w+ Version|Master Image List"
    r"|List of (?:Albums|Rolls|Keywords|Faces)"
)
# Those that are read, and those that iPhoto fills by itself.
_KNOWN_ALBUMS = (
    "Regular",
    "Folder",
    "Event",
    "Selected Event Album",
    "Special Roll",
    "Special Month",
)
# What iPhoto calls an event that nobody has named: a date, or a roll with a number.
_MONTHS = (
    "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july "
    "august september october november december mär mai okt dez januar februar märz juni juli "
    "oktober dezember janv févr mars avr juin juil août déc ene abr ago dic"
)
_UNNAMED = re.compile(
    rf"(?:\d+\.? )?(?:{_MONTHS.replace(' ', '|')})\.? (?:\d\d?,? )?\d{{4}}"
    r"|roll \d+|\d+[./-]\d+[./-]\d+|untitled event",
    re.IGNORECASE,
)
_MARKS = re.compile(r"^thumb_|_1024$|_face\d+$")
_UNLISTED = "iPhoto's list lacks it, so it may be hidden or in its trash"
_UNREAD = "it may be hidden or deleted, since iPhoto's AlbumData.xml cannot be read"
_NOT_READ = "it is a database of iPhoto, which is not read and may have books or places"
_Place = tuple[tuple[str, ...], str]  # the folders below one such as `Masters`, and a stem


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    for sign in sorted({_list_above(os.path.dirname(path)) for path in signs} - {""}):
        top = os.path.dirname(sign)
        if any(_PICTURES.match(slashed(relative(path, top))) for path in files.under(top)):
            yield Export(_items(sign, as_fields(plist_in(sign)), files), read_from=(sign,))
            yield from (Export((), joined(top, name)) for name in _TOP_FOLDERS)


@lru_cache(maxsize=1)  # the files of a folder come in a row
def _list_above(folder: str) -> str:
    """It may lie outside the folder that was named."""
    return next(
        filter(blob.exists, (joined(each, "AlbumData.xml") for each in upwards(folder))), ""
    )


def _items(sign: str, library: Fields, files: SourceFiles) -> Iterator[Item]:
    top, listed = os.path.dirname(sign), set[str]()
    present = {folded(slashed(relative(path, top))): path for path in files.under(top)}
    has_more, pictures = _says_more(library), defaultdict[_Place, set[str]](set)
    entries, albums = as_fields(library.get("Master Image List")), _albums(library)
    on_the_mac = {key: _original_of(as_fields(entry)) for key, entry in entries.items()}
    claims = Counter(_found(path, present) for path in set(on_the_mac.values()))
    for key, entry in ((key, as_fields(each)) for key, each in entries.items()):
        first, now, small = (
            _found(as_text(entry.get(name)), present)
            for name in ("OriginalPath", "ImagePath", "ThumbPath")
        )
        said = (*_facts(entry, library, on_the_mac[key]), *albums[key])
        facts = tuple(replace(each, source=sign) for each in said if each.label)
        is_described, inside = any(not e.clock for e in facts), _found(on_the_mac[key], present)
        if inside and claims[inside] > 1:  # a file in another library has the same path there
            facts, has_more = (), has_more or is_described
        if outside := "" if inside else files.ending_with(on_the_mac[key]):
            listed.add(outside)
            yield Item(outside, family=key, facts=facts)
        if original := first or now:
            listed.update((original, now))
            pictures[_place_of(original, top)].add(now or original)
            yield Item(original, family=key, facts=facts)
        if now not in ("", original):
            yield Item(now, as_an_edit(original, now), key, facts)
        if not (shown := now or original or outside):
            has_more |= is_described
        elif small not in ("", original, now):
            listed.add(small)
            pictures[_place_of(small, top)].add(shown)
            yield Item(small, original=shown)
    unlisted = {p: slashed(relative(p, top)) for p in present.values() if p not in listed}
    hidden = {p for p, below in unlisted.items() if _ORIGINALS.match(below) and is_a_picture(p)}
    for path in hidden:
        pictures[_place_of(path, top)].add(path)
    for path, below in unlisted.items():
        if not (entries or path in hidden):
            if _is_media(path):
                yield Item(path, standing=Standing.UNSURE, reason=_UNREAD)
        elif path in hidden:
            event = found[1] if (found := _IN_AN_EVENT.fullmatch(below)) else ""
            is_named = event and not _UNNAMED.fullmatch(event)
            facts = (Listed(folder=event, source=path),) if is_named else ()
            reason = _UNLISTED if entries else _UNREAD
            yield Item(path, facts=facts, standing=Standing.UNSURE, reason=reason)
        elif _is_media(path):
            owners = _owners_of(_place_of(path, top), pictures) if _PREVIEWS.match(below) else set()
            if owners and (owners <= hidden or owners.isdisjoint(hidden)):
                is_plain = len(owners) == 1 and not below.startswith("Previews/")
                original = min(owners, key=stills_first)
                yield Item(path, original=original, may_be_an_edit=not is_plain)
            else:
                yield Item(path, standing=Standing.UNSURE, reason=_UNLISTED)
        elif has_more and below in _LISTS:
            yield Item(path, standing=Standing.OTHER, reason=SAYS_MORE)
        elif below in _LISTS or _ITS_CACHES.fullmatch(below):
            yield Item(path, standing=Standing.SYSTEM, reason="it is a file of iPhoto itself")
        elif _ITS_DATABASES.fullmatch(below):
            yield Item(path, standing=Standing.OTHER, reason=_NOT_READ)


def _is_media(path: str) -> bool:
    return suffix_of(path) in MEDIA_SUFFIXES


def _place_of(path: str, top: str) -> _Place:
    return tuple(folded(slashed(relative(path, top))).split("/")[1:-1]), _stem(path)


def _owners_of(preview: _Place, pictures: dict[_Place, set[str]]) -> set[str]:
    """The previews of one picture may have a folder of their own."""
    folders, stem = preview
    stems = stem, _MARKS.sub("", stem)
    places = ((each, name) for each in (folders, folders[:-1]) for name in stems)
    return next((pictures[place] for place in places if place in pictures), set())


def _original_of(entry: Fields) -> str:
    return as_text(entry.get("OriginalPath") or entry.get("ImagePath"))


def _stem(path: str) -> str:
    return folded(os.path.splitext(os.path.basename(path))[0])


def _says_more(library: Fields) -> bool:
    rolls, albums = (
        list(map(as_fields, as_list(library.get(f"List of {each}"))))
        for each in ("Rolls", "Albums")
    )
    entries = map(as_fields, as_fields(library.get("Master Image List")).values())
    unknown = (v for each in entries for k, v in each.items() if not _KNOWN_KEYS.fullmatch(str(k)))
    filled = (each for each in albums if each.get("KeyList") and not each.get("Master"))
    others = ((str(k), v) for each in (library, *rolls, *albums) for k, v in each.items())
    words = (v for k, v in others if not (isinstance(v, int | float) or _KNOWN_WORDS.fullmatch(k)))
    return not all(map(is_empty, chain(unknown, words))) or any(
        each.get("Album Type", "Regular") not in _KNOWN_ALBUMS for each in filled
    )


def _found(on_the_mac: str, present: dict[str, str]) -> str:
    """The list has the paths that the library had on its Mac."""
    steps = folded(on_the_mac).split("/")
    tails = ("/".join(steps[start:]) for start in range(min(len(steps) - 1, 32)))
    return next((present[tail] for tail in tails if tail in present), "")


def _albums(library: Fields) -> dict[str, list[Listed]]:
    found = defaultdict[str, list[Listed]](list)
    albums = list(map(as_fields, as_list(library.get("List of Albums"))))
    folders: dict[str, tuple[object, object]] = {
        str(each.get("AlbumId", "")): (each.get("AlbumName"), str(each.get("Parent")))
        for each in albums
        if each.get("Album Type") == "Folder"
    }
    for album in albums:
        if album.get("Album Type", "Regular") == "Regular" and not album.get("Master"):
            around = folders_around(str(album.get("Parent")), folders)
            facts = Listed(album=as_text(album.get("AlbumName"))), *around
            for key in as_list(album.get("KeyList")):
                found[str(key)] += facts
    for event in map(as_fields, as_list(library.get("List of Rolls"))):
        name = as_text(event.get("RollName", event.get("AlbumName"))).strip()
        is_named = not _UNNAMED.fullmatch(name) or re.fullmatch(r"\w+ \d{4}|.*\b1[89]\d\d", name)
        for key in as_list(event.get("KeyList")) if is_named else ():
            found[str(key)].append(Listed(album=name))
    return found


def _facts(entry: Fields, library: Fields, path: str) -> Iterator[Listed]:
    name, title = os.path.basename(path), as_text(entry.get("Caption")).strip()
    if folded(title) not in map(folded, (name, os.path.splitext(name)[0])):
        yield Listed(title=title, overrides=True)
    yield Listed(caption=as_text(entry.get("Comment")).strip(), overrides=True)
    yield Listed(rating=min(5, max(0, int(as_number(entry.get("Rating"))))), overrides=True)
    keywords, faces = (as_fields(library.get(f"List of {each}")) for each in ("Keywords", "Faces"))
    for key in as_list(entry.get("Keywords")):
        word = as_text(keywords.get(str(key)) if keywords else key)
        yield Listed(is_favourite=True) if word == "_Favorite_" else Listed(keyword=word)
    for face in map(as_fields, as_list(entry.get("Faces"))):
        yield Listed(person=as_text(as_fields(faces.get(str(face.get("face key")))).get("name")))
    if any(place := (as_number(entry.get("latitude")), as_number(entry.get("longitude")))):
        yield Listed(position=place, overrides=True)
    with suppress(ValueError, OverflowError, OSError):
        if seconds := as_number(entry.get("DateAsTimerInterval")):  # by the local clock
            clock = time_at(int(seconds + APPLE_EPOCH)).isoformat()[:19]
            yield Listed(clock=clock, time_is=TimeIs.EDITABLE)


READER = Reader(lambda path: bool(_list_above(os.path.dirname(path))), _read)
