"""A library of iPhoto, which lists its pictures for other programs in `AlbumData.xml`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dedupd.daemon.exports.documents import as_number, plist_in
from dedupd.daemon.exports.photos_database import APPLE_EPOCH
from dedupd.daemon.exports.reader import Export, Item, Reader, SourceFiles, Standing, as_an_edit
from dedupd.daemon.system.paths import folded, relative, slashed
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.model.moments import time_at
from dedupd.index.metadata.read.json_notes import Fields, as_fields, as_list, as_text

_PICTURES = re.compile(r"(?:Masters|Originals|Modified|Previews|Thumbnails|Data(?:\.noindex)?)/")
_ORIGINALS = re.compile(r"(?:Masters|Originals|Modified|\d{4})/")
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


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    for sign in signs:
        top = os.path.dirname(sign)
        if any(_PICTURES.match(slashed(relative(path, top))) for path in files.under(top)):
            yield Export(_items(sign, as_fields(plist_in(sign)), files), top, (sign,))


def _items(sign: str, library: Fields, files: SourceFiles) -> Iterator[Item]:
    top, listed, shown = os.path.dirname(sign), set[str](), dict[str, str]()
    present = {folded(slashed(relative(path, top))): path for path in files.under(top)}
    has_more, lost = _says_more(library), set[str]()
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
            yield Item(outside, facts=facts)
        if not (original := first or now):
            has_more |= is_described and not outside
            lost.update(() if outside else [_stem(on_the_mac[key])])
            continue
        listed.update((original, now, small))
        shown[_stem(original)] = original
        yield Item(original, facts=facts)
        if now not in ("", original):
            yield Item(now, as_an_edit(original, now), key, facts)
        if small not in ("", original, now):
            yield Item(small, original=now or original)
    unlisted = [
        (slashed(relative(path, top)), path) for path in present.values() if path not in listed
    ]
    # A preview is told only by its stem, which a hidden picture may have too.
    hidden = {
        _stem(p)
        for below, p in unlisted
        if _ORIGINALS.match(below) and suffix_of(p) in MEDIA_SUFFIXES
    }
    for below, path in unlisted:
        is_picture = suffix_of(path) in MEDIA_SUFFIXES
        stem = _MARKS.sub("", _stem(path))
        of = None if _ORIGINALS.match(below) or stem in hidden or stem in lost else shown.get(stem)
        if is_picture and of:  # it is a preview of some picture of that stem
            yield Item(
                path, standing=Standing.SYSTEM, reason="it is a preview that iPhoto has made"
            )
        elif is_picture:
            yield Item(path, standing=Standing.PRIVATE, reason=_UNLISTED if entries else _UNREAD)
        elif entries and not (_ORIGINALS.match(below) or (path == sign and has_more)):
            yield Item(path, standing=Standing.SYSTEM, reason="it is a file of iPhoto itself")


def _original_of(entry: Fields) -> str:
    return as_text(entry.get("OriginalPath") or entry.get("ImagePath"))


def _stem(path: str) -> str:
    return folded(os.path.splitext(os.path.basename(path))[0])


def _says_more(library: Fields) -> bool:
    lists = (*as_list(library.get("List of Rolls")), *as_list(library.get("List of Albums")))
    return any(as_fields(each).get(key) for each in lists for key in ("Comments", "Description"))


def _found(on_the_mac: str, present: dict[str, str]) -> str:
    """The list has the paths that the library had on its Mac."""
    steps = folded(on_the_mac).split("/")
    tails = ("/".join(steps[start:]) for start in range(min(len(steps) - 1, 32)))
    return next((present[tail] for tail in tails if tail in present), "")


def _albums(library: Fields) -> dict[str, list[Listed]]:
    found = defaultdict[str, list[Listed]](list)
    for album in map(as_fields, as_list(library.get("List of Albums"))):
        if album.get("Album Type", "Regular") == "Regular" and not album.get("Master"):
            for key in as_list(album.get("KeyList")):
                found[str(key)].append(Listed(album=as_text(album.get("AlbumName"))))
    for event in map(as_fields, as_list(library.get("List of Rolls"))):
        name = as_text(event.get("RollName", event.get("AlbumName"))).strip()
        is_named = not _UNNAMED.fullmatch(name) or re.fullmatch(r"\w+ \d{4}", name)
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


READER = Reader(lambda path: os.path.basename(path) == "AlbumData.xml", _read)
