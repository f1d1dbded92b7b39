"""A backup of an iPhone or iPad. It stores each file under a hash, with no suffix."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from dedupd.daemon.exports.documents import as_number, database_at, plist_in
from dedupd.daemon.exports.photos_database import Asset, assets_in
from dedupd.daemon.exports.reader import (
    Export,
    Item,
    Reader,
    SourceFiles,
    Standing,
    as_an_edit,
    plain_name,
)
from dedupd.daemon.system.paths import joined, unslashed
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.read.json_notes import as_fields, as_list, as_text

_ROLL, _DATABASE = "CameraRollDomain/Media/", "CameraRollDomain/Media/PhotoData/Photos.sqlite"
_THUMBNAIL = re.compile(rf"{_ROLL}PhotoData/Thumbnails/V2/(.+)/[^/]+")
_EDIT = re.compile(rf"{_ROLL}PhotoData/Mutations/(.+)/Adjustments/[^/]+")
_PREVIEW = re.compile(rf"{_ROLL}PhotoData/Metadata/(.+?)\.[^/]+")
_OF_A_PROGRAM = re.compile(
    rf"{_ROLL}PhotoData/(?!CPLAssets/|PhotoCloudSharingData/|Mutations/)"
    r"|[^/]+/(?:.+/)?Library/(?:Caches|SplashBoard|WebKit|Preferences|Cookies)/"
    r"|[^/]+/.+\.(?:app|bundle|framework|theme)/|.+\.thumb$"
)
_HASH = re.compile(r"[0-9a-f]{40}")
_ENCRYPTED = "it is in an encrypted backup; restore that to a phone, or back up without a password"
_REASONS = {Standing.DELETED: "it was deleted on the phone", Standing.PRIVATE: "it is hidden there"}
_Stored = dict[str, tuple[str, int]]  # by a file's domain and path: where it is, and its date


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    for top in sorted(set(map(os.path.dirname, signs))):
        manifest = joined(top, "Manifest.db")
        hashed = [path for path in files.under(top) if _HASH.fullmatch(os.path.basename(path))]
        if as_fields(plist_in(joined(top, "Manifest.plist"))).get("IsEncrypted"):
            yield Export([Item(p, standing=Standing.OTHER, reason=_ENCRYPTED) for p in hashed], top)
        elif hashed:
            try:
                yield Export(_items(top, _stored(manifest, hashed, files), files), top, (manifest,))
            except UnreadableError as error:
                reason = f"it may be private, since the backup's list cannot be read: {error}"
                yield Export(
                    [Item(p, standing=Standing.PRIVATE, reason=reason) for p in hashed], top
                )


def _stored(manifest: str, hashed: list[str], files: SourceFiles) -> _Stored:
    if manifest not in files:
        raise UnreadableError("it is of a version that dedupd does not know")
    by_hash, stored = {os.path.basename(path): path for path in hashed}, _Stored()
    with database_at(manifest, files) as database:
        for row in database.execute("select fileID, domain, relativePath, file from Files"):
            steps = filter(None, map(plain_name, f"{row[1]}/{as_text(row[2])}".split("/")))
            path, name = by_hash.get(row[0], ""), "/".join(steps)
            if name and (path or name == _DATABASE):  # without that, nothing says what is hidden
                stored[name] = path, _modified(row[3]) if suffix_of(name) in MEDIA_SUFFIXES else 0
    return stored


def _modified(archived: object) -> int:
    objects = as_list(as_fields(isinstance(archived, bytes) and plist_in(archived)).get("$objects"))
    return max((int(as_number(as_fields(each).get("LastModified"))) for each in objects), default=0)


def _items(top: str, stored: _Stored, files: SourceFiles) -> Iterator[Item]:
    assets, problem = _assets(stored, files)
    by_stem = {_stem(name): asset for name, asset in assets.items()}
    for name, (path, modified) in (each for each in stored.items() if each[1][0]):
        is_the_owners = name in assets or (problem and name.startswith(_DATABASE))
        if found := _THUMBNAIL.fullmatch(name):
            original = stored.get(_ROLL + found[1], ("", 0))[0]
            asset = by_stem.get(_stem(_ROLL + found[1]))
            item = Item(path, _shown(top, name), original=original)
            if asset and not original:  # this is all that is here of the picture
                shown = os.path.join(
                    os.path.dirname(_shown(top, _ROLL + found[1])), _stem(asset.name)
                )
                item = Item(path, f"{shown} (preview){suffix_of(name)}", name, asset.facts)
        elif _OF_A_PROGRAM.match(name) and not is_the_owners:
            asset = by_stem.get(_ROLL + found[1]) if (found := _PREVIEW.fullmatch(name)) else None
            reason, shown = f"it is the phone's own file {name}", _shown(top, name)
            item = Item(path, shown if found else "", standing=Standing.SYSTEM, reason=reason)
            if not found:
                yield item
                continue
        elif suffix_of(name) in (*MEDIA_SUFFIXES, ".aae"):
            edited = _EDIT.fullmatch(name)
            stem = _ROLL + edited[1] if edited else _stem(name)
            asset = assets.get(name) or by_stem.get(stem)
            folder, own = os.path.split(_shown(top, stem))
            shown = joined(
                folder, (_stem(asset.name) if asset else own) + os.path.splitext(name)[1]
            )
            saved = Listed(
                seconds=modified, time_is=TimeIs.UPLOAD, source=joined(top, "Manifest.db")
            )
            facts = asset.facts if asset else (saved,) if modified else ()
            item = Item(path, as_an_edit(shown, name) if edited else shown, stem, facts)
        else:
            yield Item(path, reason=f"it is {name} on the phone, and is not a picture or a video")
            continue
        if asset and asset.standing:
            item = replace(item, standing=asset.standing, reason=_REASONS[asset.standing])
        elif problem and name.startswith(_ROLL):
            item = replace(item, standing=Standing.PRIVATE, reason=problem)
        yield item
    for name, asset in assets.items():
        if name not in stored:
            reason = "its original is not in the backup; it may be only in the cloud"
            yield Item(
                _shown(top, name),
                standing=asset.standing or Standing.CLOUD,
                reason=reason,
                is_absent=True,
            )


def _assets(stored: _Stored, files: SourceFiles) -> tuple[dict[str, Asset], str]:
    """By their paths on the phone, and why they cannot be read if they cannot."""
    if _DATABASE not in stored:
        return {}, ""
    path, log = stored[_DATABASE][0], stored.get(_DATABASE + "-wal", ("", 0))[0]
    try:
        with database_at(path, files, log) as database:
            return {_ROLL + each.stored_at: each for each in assets_in(database, path)}, ""
    except UnreadableError as error:
        return {}, f"it may be hidden or deleted, since the phone's list cannot be read: {error}"


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]


def _shown(top: str, name: str) -> str:
    return joined(top, unslashed(name.removeprefix(_ROLL)))


READER = Reader(lambda path: os.path.basename(path) in ("Manifest.db", "Manifest.mbdb"), _read)
