"""A Google Takeout. Each picture's JSON file is a sidecar, which `index/metadata` reads."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from dedupd.daemon.exports.documents import head_of, is_empty, json_in
from dedupd.daemon.exports.folder_files import EVERY_PICTURE, FolderFile, names_in
from dedupd.daemon.exports.reader import Export, FolderNotes, Item, Reader, SourceFiles, Standing
from dedupd.daemon.sources.parts import (
    doubtful_names,
    in_sets,
    is_same_part,
    missing_parts,
    name_without_marks,
)
from dedupd.daemon.system.paths import folded, rebased, relative, slashed, steps_of, unslashed
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, VIDEO_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.read.json_notes import Fields, as_fields, fields_in

_TOP = re.compile(r"(.*/Takeout(?:[ -]\(?\d+\)?)?)/")  # as a second part is named when unpacked
_ALBUM = re.compile(r"(?P<word>[^\d.()]{1,24})(?:\(\d+\))?\.json", re.IGNORECASE)
_MOST_ALBUM_BYTES, _MOST_EMPTY_BYTES, _SHORTEST_CUT = 1 << 20, 1024, 40
_CONTENTS = re.compile(rb'class="extracted-(?:file|folder)-name"')
_LOCKED = "Locked Folder"
_TWICE = "it is in a part that was downloaded twice; name each part once"
_ALBUM_BOOKKEEPING = {"title", "access", "date", "geoData"}
_ALBUM_WORDS = {"description", "location", "enrichments", "sharedAlbumComments"}
# Takeout describes its folders of a year, and its trash, as if they were albums.
_YEAR_FOLDER = re.compile(
    r"((?:photos?|fotos?|foto's) (?:from|von|de|del|dal|van|uit)) \d{4}", re.I
)
_NO_ALBUM = re.compile(
    r"(?:untitled(?:\(\d+\))?|trash|bin|archive|locked folder|failed videos)?", re.I
)


def _read(_: list[str], files: SourceFiles) -> Iterator[Export]:
    in_part = defaultdict[str, list[str]](list)
    for top in sorted(
        {unslashed(found[1]) for found in map(_TOP.match, map(slashed, files)) if found}
    ):
        in_part[os.path.dirname(top)].append(top)
        yield Export(_housekeeping(top, files))
        yield Export(_among_locked_ones(top, files))
    packed = {part for part, tops in in_part.items() if blob.is_member(files.under(tops[0])[0])}
    for parts in (*in_sets(sorted(packed)), *in_sets(sorted(in_part.keys() - packed))):
        yield Export(_joined([top for part in parts for top in in_part[part]], files))
        yield Export(_absent(parts, files))


def _housekeeping(top: str, files: SourceFiles) -> Iterator[Item]:
    """Its empty lists, its page of contents, and the locked pictures whose JSON may be missing."""
    for path in files.under(top):
        folders = steps_of(relative(path, top))[:-1]
        if len(folders) in (1, 2) and suffix_of(path) == ".json" and _is_an_empty_list(path):
            yield Item(path, describes=())
        is_a_page = suffix_of(path) == ".html" and not folders
        if is_a_page and _CONTENTS.search(head_of(path, 1 << 20)):
            yield Item(path, describes=())
        if folders[1:] == [_LOCKED] and suffix_of(path) in MEDIA_SUFFIXES:
            yield Item(path, standing=Standing.PRIVATE, reason="it is in the Locked Folder")


def _among_locked_ones(top: str, files: SourceFiles) -> Iterator[Item]:
    """The Locked Folder's name is translated, and a picture's JSON may be in another part."""
    reason = "it has no JSON file, and lies among pictures of the Locked Folder"
    for _, found in groupby(files.under(top), os.path.dirname):
        names = {path: os.path.basename(path) for path in found}
        notes = [p for p, name in names.items() if suffix_of(p) == ".json" and name.count(".") > 1]
        if notes and all(as_fields(json_in(each)).get("inLockedFolder") is True for each in notes):
            stems = {names[each].partition(".")[0] for each in notes}
            for path, name in names.items():
                if suffix_of(path) in MEDIA_SUFFIXES and name.partition(".")[0] not in stems:
                    yield Item(path, standing=Standing.UNSURE, reason=reason)


def _is_an_empty_list(path: str) -> bool:
    """A key that is not known may be a person's words."""
    if len(head := head_of(path)) > _MOST_EMPTY_BYTES:
        return False
    keys = set(re.findall(r'"([^"]*)"', head.decode(errors="replace"))) - {""}
    is_known = keys <= _ALBUM_BOOKKEEPING | _ALBUM_WORDS
    return is_known and isinstance(said := json_in(path), dict | list) and is_empty(said)


def _joined(tops: list[str], files: SourceFiles) -> Iterator[Item]:
    """Shows all parts under the first, but for the files of a name that two of them have."""
    first_with = dict[frozenset[str], str]()
    for top in sorted(tops[1:] and tops, key=len):
        names = frozenset(relative(path, top) for path in files.under(top))
        first = first_with.setdefault(names, top)
        if first != top and is_same_part(os.path.dirname(first), os.path.dirname(top)):
            tops = [each for each in tops if each != top]
            yield from (Item(p, standing=Standing.OTHER, reason=_TWICE) for p in files.under(top))
    below = {path: relative(path, top) for top in tops for path in files.under(top) if tops[1:]}
    times = Counter(below.values())
    apart = doubtful_names(times)
    for top in tops[1:]:
        for path in files.under(top):
            if name_without_marks(below[path]) not in apart and times[below[path]] == 1:
                yield Item(path, rebased(path, top, tops[0]))


def _absent(parts: list[str], files: SourceFiles) -> Iterator[Item]:
    """A video that is too large for a part is sent by itself, with that part's number."""
    named = {*parts, *(blob.archive_of(each) for part in parts for each in files.under(part))}
    for number, path in missing_parts(filter(None, named)):
        beside = (each for each in files if os.path.dirname(each) == os.path.dirname(path))
        videos = (each for each in beside if suffix_of(each) in VIDEO_SUFFIXES)
        if not any(os.path.splitext(each)[0].endswith(f"-{number:03}") for each in videos):
            reason = f"part {number} of this Takeout is missing; name all parts in one command"
            yield Item(path, standing=Standing.UNREADABLE, reason=reason, is_absent=True)


def _folder_of(path: str) -> str:
    """An album's file has a translated name. Its title is the name of its folder."""
    folder, name = os.path.split(path)
    if not (found := _ALBUM.fullmatch(name)):
        return ""
    if found["word"].lower() == "metadata":
        return folder
    notes = _album_in(head_of(path, _MOST_ALBUM_BYTES))
    title, own = (
        re.sub(r"[\W_]|\(\d+\)$", "", folded(str(each)))
        for each in (notes.get("title", ""), os.path.basename(folder))
    )
    is_cut = len(os.path.basename(folder)) >= _SHORTEST_CUT and title.startswith(own)
    return folder if notes and (title == own or is_cut) else ""


def _album_in(data: bytes) -> Fields:
    """Empty for any other JSON."""
    notes = fields_in(data)
    notes = as_fields(notes.get("albumData", notes))  # as exports before 2021 have it
    has_its_keys = set(notes) <= _ALBUM_BOOKKEEPING | _ALBUM_WORDS
    return notes if isinstance(notes.get("title"), str) and has_its_keys else {}


def _is_a_year_folder(title: str, folder: str) -> bool:
    """All of them are named in one language, so a title in another is a person's."""
    names = (title, *names_in(os.path.dirname(folder))) if _YEAR_FOLDER.fullmatch(title) else ()
    return len({folded(found[1]) for found in map(_YEAR_FOLDER.fullmatch, names) if found}) == 1


def _parse(path: str, data: bytes) -> FolderFile:
    if not (notes := _album_in(data)):
        raise ValueError("another program's JSON")
    title = str(notes["title"]).strip()
    is_no_album = _NO_ALBUM.fullmatch(title) or _is_a_year_folder(title, os.path.dirname(path))
    said = {} if is_no_album else {EVERY_PICTURE: [Listed(album=title)]}
    if title == _LOCKED:
        said = {EVERY_PICTURE: [Listed(withheld=Standing.PRIVATE)]}
    has_place = isinstance(place := notes.get("geoData"), dict) and any(place.values())
    return FolderFile(said, says_more=has_place or any(notes.get(key) for key in _ALBUM_WORDS))


READER = Reader(lambda path: os.sep + "Takeout" in path, _read, FolderNotes(_folder_of, _parse))
