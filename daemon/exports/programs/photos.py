"""A library of Apple Photos 5 or later. It stores each file under the UUID of its picture."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from dedupd.daemon.exports.documents import database_at, head_of, is_a_picture
from dedupd.daemon.exports.photos_database import (
    ITS_KINDS_OF_FILE,
    SAYS_MORE,
    Asset,
    assets_in,
    says_more,
)
from dedupd.daemon.exports.reader import (
    Export,
    Item,
    Reader,
    SourceFiles,
    Standing,
    as_an_edit,
)
from dedupd.daemon.system.paths import joined, relative, slashed, unslashed
from dedupd.index import blob
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, VIDEO_SUFFIXES, suffix_of

_DATABASE, _OLD_DATABASE = "database/Photos.sqlite", "database/photos.db"
_BUNDLES = ".photoslibrary", ".photolibrary", ".migratedphotolibrary"
_TOP_FOLDERS = ["originals", "resources", "scopes", "private", "internal", "external"]
_TOP_FOLDERS += ["Masters", "Previews", "Thumbnails"]  # of Photos 4 and earlier
_UUID = re.compile(r"[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12}", re.IGNORECASE)
# Its own pictures, those that were shared with its owner, and those of shared albums.
_ORIGINALS = re.compile(r"(?:scopes/\w+/)?originals/|(?:scopes|resources)/cloudsharing/data/")
_AN_ORIGINAL = re.compile(
    rf"(.*?)(?:/scopes/\w+)?/(?:originals|resources/(?:renders|derivatives(?:/masters)?))/[0-9A-F]/{_UUID.pattern}[^/]*",
    re.DOTALL,
)
# The only list of Photos 1 and of Aperture.
_APERTURES = re.compile(r"(.*?)/[Dd]atabase/(?:apdb/)?Library\.apdb", re.DOTALL)
_EDITS = re.compile(r"(?:scopes/\w+/)?resources/renders/")
_ITS_FOLDERS = re.compile(
    r"(?:scopes/\w+/)?(?:database|private|internal|external"
    r"|resources/(?:derivatives|renders|journals|caches|cpl))/"
)
_DRAWN = re.compile(rf"(?!{_ORIGINALS.pattern})(?:private|resources|scopes|internal|external)/")
_ITS_CACHES = re.compile(r"private/com\.apple\.[^/]+/caches/")
_ITS_TABLES = re.compile(rb"RKMaster|RKVersion|ZGENERICASSET|ZADDITIONALASSETATTRIBUTES")
_UNLISTED = "Photos no longer lists its picture, so that may have been hidden or deleted"
_NAMESAKE = "it has the name of a file that is hidden or deleted in Photos"
_OWN = "it is a file of Photos itself"
_ONLY_A_RECIPE = "it describes an edit made in Photos, which at most a preview shows"
_REASONS: dict[Standing | None, str] = {
    Standing.DELETED: "it is in Recently Deleted in Photos",
    Standing.PRIVATE: "it is hidden in Photos",
}


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    for top in sorted(set(map(_top_of, signs))):
        path = joined(top, unslashed(_DATABASE))
        # Its owner may have copied its folders out, among their own.
        own = [top] if top.lower().endswith(_BUNDLES) else [joined(top, n) for n in _TOP_FOLDERS]
        try:
            with database_at(path, files) as database:
                assets, has_more = list(assets_in(database, path)), says_more(database)
        except UnreadableError as error:
            if _is_a_library(top, files):
                yield from (Export(_unknown(each, files, str(error)), each) for each in own)
        else:
            yield Export(_items(top, assets, files, has_more), read_from=(path, path + "-wal"))
            yield from (Export((), each) for each in own)


def _is_a_library(top: str, files: SourceFiles) -> bool:
    """Other programs have a `database/photos.db` too."""
    databases = (joined(top, unslashed(each)) for each in (_DATABASE, _OLD_DATABASE))
    return (
        top.lower().endswith(".photoslibrary")
        or bool(files.under(joined(top, "Masters")))
        or any(_AN_ORIGINAL.fullmatch(slashed(path)) for path in files.under(top))
        or any(_ITS_TABLES.search(head_of(path, 1 << 20)) for path in databases)
    )


def _top_of(path: str) -> str:
    """Its database may be missing, or lie outside the folder that was named."""
    if found := _APERTURES.fullmatch(slashed(path)):
        top = path[: found.end(1)]
        return "" if blob.exists(joined(top, "AlbumData.xml")) else top  # which is iPhoto's
    if slashed(path).endswith((f"/{_DATABASE}", f"/{_OLD_DATABASE}")):
        return os.path.dirname(os.path.dirname(path))
    return path[: found.end(1)] if (found := _AN_ORIGINAL.fullmatch(slashed(path))) else ""


def _unknown(top: str, files: SourceFiles, problem: str) -> Iterator[Item]:
    reason = f"it may be hidden or deleted, since the database of Photos cannot be read: {problem}"
    for path in files.under(top):  # its database may be the only place that has the captions
        if is_a_picture(path):
            yield Item(path, standing=Standing.UNSURE, reason=reason)


def _items(top: str, assets: list[Asset], files: SourceFiles, has_more: bool) -> Iterator[Item]:
    by_uuid, its_own = defaultdict[str, list[str]](list), list[str]()
    for path in files.under(top):
        below, found = slashed(relative(path, top)), _UUID.match(os.path.basename(path))
        is_an_original = _ORIGINALS.match(below) and found and suffix_of(path) != ".aae"
        is_a_recipe = found and _EDITS.match(below) and suffix_of(path) == ".plist"
        if suffix_of(path) in MEDIA_SUFFIXES or is_an_original or is_a_recipe:
            by_uuid[found[0].upper() if found else ""].append(path)
        elif _ITS_CACHES.match(below) or (
            _ITS_FOLDERS.match(below) and ITS_KINDS_OF_FILE.fullmatch(below)
        ):
            its_own.append(path)
    still_shown = {each.stored_at for each in assets if each.is_referenced and not each.standing}
    for asset in assets:
        stored = _UUID.match(os.path.basename(asset.stored_at))
        ids = {asset.uuid.upper(), stored[0].upper() if stored else ""} - {""}
        paths = [path for id in sorted(ids) for path in by_uuid.pop(id, ())]
        if not stored and (path := joined(top, unslashed(f"originals/{asset.stored_at}"))) in files:
            paths.append(path)
        yield from _of_asset(top, asset, paths)
        if asset.is_referenced:
            outside, reason = files.ending_with(asset.stored_at), _REASONS.get(asset.standing, "")
            is_withheld = asset.standing and asset.stored_at not in still_shown
            if outside and (is_withheld or not asset.standing):
                yield Item(outside, "", asset.uuid, asset.facts, asset.standing, reason)
            elif is_withheld:
                for path in files.perhaps_at(asset.stored_at):
                    yield Item(path, standing=Standing.UNSURE, reason=_NAMESAKE)
            is_lost = not (outside or paths or asset.standing)
            has_more |= is_lost and any(not each.clock for each in asset.facts)
    for uuid, paths in by_uuid.items():
        yield from _unlisted(top, paths, is_one_picture=bool(uuid))
    for path in its_own:  # the database alone has what it says of a picture that is elsewhere
        if has_more and slashed(relative(path, top)).startswith(_DATABASE):
            yield Item(path, standing=Standing.OTHER, reason=SAYS_MORE)
        else:
            yield Item(path, standing=Standing.SYSTEM, reason=_OWN)


def _unlisted(top: str, paths: list[str], is_one_picture: bool) -> Iterator[Item]:
    """An original is judged like any picture, and what Photos has drawn of it goes by that."""
    belows = {path: slashed(relative(path, top)) for path in paths if suffix_of(path) != ".plist"}
    if not (is_one_picture and any(map(_ORIGINALS.match, belows.values()))):
        drawn = (path for path, below in belows.items() if _DRAWN.match(below))
        yield from (Item(path, standing=Standing.UNSURE, reason=_UNLISTED) for path in drawn)


def _of_asset(top: str, asset: Asset, paths: list[str]) -> Iterator[Item]:
    shown = os.path.join(top, asset.day[:4] or "Undated", asset.day, asset.name or asset.uuid)
    stem = os.path.splitext(shown)[0] if suffix_of(shown) in MEDIA_SUFFIXES else shown
    shown = stem + (os.path.splitext(shown)[1] if stem != shown else suffix_of(asset.stored_at))
    reason = _REASONS.get(asset.standing, "")
    item = Item("", "", asset.uuid, asset.facts, asset.standing, reason)
    originals = [path for path in paths if _ORIGINALS.match(slashed(relative(path, top)))]
    main = next((path for path in originals if slashed(path).endswith(asset.stored_at)), "")
    if main:
        is_same_kind = suffix_of(shown).replace("e", "") == suffix_of(main).replace("e", "")
        yield replace(item, path=main, shown_at=shown if is_same_kind else stem + suffix_of(main))
    elif not (
        asset.is_referenced or blob.exists(joined(top, unslashed(f"originals/{asset.stored_at}")))
    ):
        why = asset.standing or Standing.CLOUD
        said = reason or "its original is not in the library; it may be only in the cloud"
        yield Item(shown, standing=why, reason=said, is_absent=True)
    edits = [path for path in paths if _EDITS.match(slashed(relative(path, top)))]
    recipes = [path for path in edits if suffix_of(path) == ".plist"]
    is_undrawn = edits == recipes  # or only in its previews, and nothing says in which
    if recipes and is_undrawn:
        edits += (path for path in paths if path not in (*originals, *recipes))
    for path in (each for each in paths if each != main):
        if path in recipes:
            why = asset.standing or (Standing.OTHER if is_undrawn else Standing.SYSTEM)
            said = _ONLY_A_RECIPE if is_undrawn else _OWN
            yield Item(path, standing=why, reason=reason or said)
        elif path in originals:  # its clip or its RAW file
            yield replace(item, path=path, shown_at=stem + suffix_of(path))
        elif path in edits:
            yield replace(item, path=path, shown_at=as_an_edit(shown, path))
        elif main and (shows := _drawn_from(path, [*edits, main, *originals])):
            yield Item(path, standing=asset.standing, reason=reason, original=shows)
        else:  # this is all that is here of the picture
            yield replace(item, path=path, shown_at=f"{stem} (preview){suffix_of(path)}")


def _drawn_from(preview: str, files: list[str]) -> str:
    """The first that it can be a preview of. A still holds no footage."""
    is_a_video = suffix_of(preview) in VIDEO_SUFFIXES
    media = [path for path in files if suffix_of(path) != ".plist"]
    alike = (path for path in media if (suffix_of(path) in VIDEO_SUFFIXES) == is_a_video)
    return next(alike, "" if is_a_video else media[0])


READER = Reader(lambda path: bool(_top_of(path)), _read)
