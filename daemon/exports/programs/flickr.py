"""Flickr's export. One archive has a JSON file for each picture, and others have the pictures."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from dedupd.daemon.exports.documents import as_number, is_empty, json_in
from dedupd.daemon.exports.reader import Export, Item, Reader, SourceFiles
from dedupd.index.formats import MEDIA_SUFFIXES, VIDEO_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.read.json_notes import Fields, as_fields, as_list, as_text

_NOTES = re.compile(r"photo_(\d+)\.json")
_ID = re.compile(r"(?:^|(?<=_))\d+(?=_|$)")
_A_FILES_NAME = re.compile(
    r"(?:(?:IMG|DSC[NF]?|P|PICT|CIMG|MVI|VID|PXL)[_-]?\d{4}[\d_-]*|\d{3}_\d{4}|\d{8}_\d{6})"
    r"(?:\.\w+)?",
    re.I,
)
_READ = {"id", "name", "description", "date_taken", "date_imported", "geo", "albums", "tags"}
_HARMLESS = re.compile(r"count_\w+|\w+_permissions|photopage|original|privacy|safety|exif")
_DEFAULTS = ("rotation", "0"), ("license", "All Rights Reserved")
_OF_AN_ALBUM = {"id", "title", "photos", "photo_count", "view_count", "url", "cover_photo"}
_OF_AN_ALBUM |= {"created", "last_updated"}
# Of a picture's tag, album or place.
_OF_A_PART = _OF_AN_ALBUM | {"tag", "user", "date_create", "latitude", "longitude", "accuracy"}


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    pictures = defaultdict[str, list[str]](list)
    ids = {os.path.basename(sign).removeprefix("photo_").removesuffix(".json") for sign in signs}
    for path in (each for each in files if suffix_of(each) in MEDIA_SUFFIXES):
        stem = os.path.splitext(os.path.basename(path))[0]
        numbers = [each for each in _ID.findall(stem) if each in ids]
        if numbers and (stem.endswith("_o") or suffix_of(path) in VIDEO_SUFFIXES):
            pictures[numbers[-1]].append(path)
    tops = set[str]()
    for sign in signs:
        notes = as_fields(json_in(sign))
        if "date_imported" in notes and (paths := pictures.get(str(notes.get("id")))):
            facts = tuple(replace(each, source=sign) for each in _facts(notes) if each.label)
            items = [Item(path, facts=facts) for path in paths]
            items += [] if _says_more(notes) else [Item(sign, describes=tuple(paths))]
            tops.update(map(os.path.dirname, paths))
            yield Export(items, read_from=(sign,))
    lists = {os.path.join(os.path.dirname(sign), "albums.json") for sign in signs}
    yield from (_albums(path, pictures) for path in sorted(lists) if path in files)
    yield from (Export((), top) for top in tops if _is_flickrs(top))


def _is_flickrs(folder: str) -> bool:
    return os.path.basename(folder).startswith("data-download-")


def _facts(notes: Fields) -> Iterator[Listed]:
    if not _A_FILES_NAME.fullmatch(title := as_text(notes.get("name")).strip()):
        yield Listed(title=title, overrides=True)
    yield Listed(caption=as_text(notes.get("description")), overrides=True)
    taken = as_text(notes.get("date_taken"))
    time_is = TimeIs.UPLOAD if taken == notes.get("date_imported") else TimeIs.EDITABLE
    yield Listed(clock=taken.replace(" ", "T"), time_is=time_is)
    for tag in as_list(notes.get("tags")):
        yield Listed(keyword=as_text(as_fields(tag).get("tag", tag)))
    for album in map(as_fields, as_list(notes.get("albums"))):
        yield Listed(album=as_text(album.get("title")))
    for place in map(as_fields, as_list(notes.get("geo")) or [notes.get("geo")]):
        north, east = (as_number(place.get(key)) for key in ("latitude", "longitude"))
        scale = 1 if "." in str(place.get("latitude")) else 10**6
        if north or east:
            yield Listed(position=(north / scale, east / scale), overrides=True)


def _says_more(notes: Fields) -> bool:
    rest = (key for key in notes.keys() - _READ if not _HARMLESS.fullmatch(key))
    parts = (as_fields(each) for key in _READ for each in as_list(notes.get(key)))
    unread = [notes[key] for key in rest if (key, str(notes[key])) not in _DEFAULTS]
    unread += (part[key] for part in parts for key in part.keys() - _OF_A_PART)
    return not all(map(is_empty, unread))


def _albums(path: str, pictures: dict[str, list[str]]) -> Export:
    items, document = list[Item](), as_fields(json_in(path))
    is_all = document.keys() == {"albums"}
    for album in map(as_fields, as_list(document.get("albums"))):
        fact = Listed(album=as_text(album.get("title")), source=path)
        is_all &= all(is_empty(album[key]) for key in album.keys() - _OF_AN_ALBUM)
        for id in (each for each in map(str, as_list(album.get("photos"))) if each != "0"):
            is_all &= id in pictures
            items += (Item(each, facts=(fact,)) for each in pictures.get(id, ()) if fact.label)
    described = Item(path, describes=tuple(each.path for each in items))
    return Export([*items, described] if is_all else items, read_from=(path,))


READER = Reader(lambda path: bool(_NOTES.fullmatch(os.path.basename(path))), _read)
