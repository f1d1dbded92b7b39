"""A backup of an iPhone or iPad. It stores each file under a hash, with no suffix."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from dedupd.daemon.exports.documents import as_number, database_at, plist_in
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
    plain_name,
    stills_first,
)
from dedupd.daemon.system.paths import joined, unslashed
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.read.json_notes import as_fields, as_list, as_text

_ROLL, _DATABASE = "CameraRollDomain/Media/", "CameraRollDomain/Media/PhotoData/Photos.sqlite"
_EDIT = re.compile(rf"{_ROLL}PhotoData/Mutations/(.+)/Adjustments/[^/]+")
_PREVIEW = re.compile(rf"{_ROLL}PhotoData/(?:Thumbnails/V2/(.+)/[^/]+|Metadata/(.+?)\.[^/]+)")
_OF_PHOTOS = re.compile(rf"{_ROLL}PhotoData/(?!CPLAssets/|PhotoCloudSharingData/|Mutations/)")
_OF_AN_APP = re.compile(
    r"(?![^/]*(?i:mail|outlook|messag|messenger|sms|whatsapp|telegra|signal|viber))"
    r"[^/]+/(?!(?:.+/)?Documents/)(?:(?:.+/)?Library/(?:Caches|SplashBoard|WebKit/.*Cache)/"
    r"|(?:.+/)?[^/.]+\.(?:app|bundle|framework|theme)/)"
)
_LISTS = "Manifest.db", "Manifest.mbdb", "Manifest.plist", "Status.plist"
_IN_FILES = re.compile(r"/File Provider Storage/(?:.+/)?(?!Downloads/)([^/]+)/[^/]+$")
_HASH = re.compile(r"[0-9a-f]{40}")
_ENCRYPTED = "it is in an encrypted backup; restore that to a phone, or back up without a password"
_REASONS = {Standing.DELETED: "it was deleted on the phone", Standing.PRIVATE: "it is hidden there"}
_UNLISTED = "the phone's list does not say whose picture it is, so it may be hidden or deleted"
_Stored = dict[str, tuple[str, int]]  # by a file's domain and path: where it is, and its date


def _read(signs: list[str], files: SourceFiles) -> Iterator[Export]:
    for top in sorted(set(map(os.path.dirname, signs))):
        manifest = joined(top, "Manifest.db")
        hashed = [path for path in files.under(top) if _HASH.fullmatch(os.path.basename(path))]
        if as_fields(plist_in(joined(top, "Manifest.plist"))).get("IsEncrypted"):
            yield Export([Item(p, standing=Standing.OTHER, reason=_ENCRYPTED) for p in hashed], top)
        elif hashed:
            try:
                stored = _stored(manifest, hashed, files)
            except UnreadableError as error:
                reason = f"it may be private, since the backup's list cannot be read: {error}"
                yield Export(
                    [Item(p, standing=Standing.UNSURE, reason=reason) for p in hashed], top
                )
            else:
                lists = (stored.get(_DATABASE + end, ("", 0))[0] for end in ("", "-wal"))
                yield Export(_Backup(top, stored, files).items(), top, (manifest,))
                listed = {path for path, _ in stored.values()}
                left = (path for path in hashed if path not in listed)  # by an unfinished backup
                items = [Item(path, standing=Standing.UNSURE, reason=_UNLISTED) for path in left]
                yield Export(items, read_from=tuple(filter(None, lists)))


def _stored(manifest: str, hashed: list[str], files: SourceFiles) -> _Stored:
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


class _Backup:
    """Names are the domains and paths on the phone."""

    def __init__(self, top: str, stored: _Stored, files: SourceFiles) -> None:
        self._top, self._stored = top, stored
        self._assets, self._problem, self._says_more = dict[str, Asset](), "", False
        if _DATABASE in stored:
            self._read_database(files)
        self._by_stem = defaultdict[str, list[str]](list)  # the pictures of Photos
        unlisted = (name for name in stored if name.startswith(_ROLL) and _is_media(name))
        for name in self._assets if _DATABASE in stored else unlisted:
            self._by_stem[_stem(name)].append(name)

    def _path_of(self, name: str) -> str:
        return self._stored.get(name, ("", 0))[0]

    def _read_database(self, files: SourceFiles) -> None:
        path = self._path_of(_DATABASE)
        try:
            with database_at(path, files, self._path_of(_DATABASE + "-wal")) as database:
                self._assets = {_ROLL + each.stored_at: each for each in assets_in(database, path)}
                self._says_more = says_more(database)
        except UnreadableError as error:
            self._problem = (
                f"it may be hidden or deleted, since the phone's list cannot be read: {error}"
            )

    def items(self) -> Iterator[Item]:
        yield from (self._item(name, path) for name, (path, _) in self._stored.items() if path)
        reason = "its original is not in the backup; it may be only in the cloud"
        for name, asset in self._assets.items():
            if name not in self._stored:
                shown, standing = _shown(self._top, name), asset.standing or Standing.CLOUD
                yield Item(shown, standing=standing, reason=reason, is_absent=True)

    def _item(self, name: str, path: str) -> Item:
        own = Item(path, standing=Standing.SYSTEM, reason=f"it is the phone's own file {name}")
        if name.startswith(_DATABASE) and (self._problem or self._says_more):
            return Item(path, reason=f"it is {name} on the phone; {SAYS_MORE}")
        if name in self._assets:
            return self._picture(name, path)
        if _OF_PHOTOS.match(name):
            if _is_media(name):
                return self._preview(name, path)
            if ITS_KINDS_OF_FILE.fullmatch(name):
                return own
        elif _OF_AN_APP.match(name):
            return replace(own, shown_at=_shown(self._top, name))
        elif suffix_of(name) == ".thumb":  # WhatsApp's
            whole = filter(None, (self._path_of(_stem(name) + end) for end in (".jpg", ".mp4")))
            return Item(path, _shown(self._top, name + ".jpg"), original=next(whole, ""))
        elif _is_media(name) or suffix_of(name) == ".aae":
            return self._picture(name, path)
        return Item(path, reason=f"it is {name} on the phone, and is not a picture or a video")

    def _owners(self, name: str, stem: str) -> list[str]:
        """The pictures of Photos that a file may belong to."""
        return (
            [name]
            if name in self._assets
            else sorted(self._by_stem.get(stem, ()), key=stills_first)
        )

    def _picture(self, name: str, path: str) -> Item:
        edited = _EDIT.fullmatch(name)
        stem = _ROLL + edited[1] if edited else _stem(name)
        owners = self._owners(name, stem)
        asset = self._assets.get(owners[0]) if owners else None
        folder, own = os.path.split(_shown(self._top, stem))
        shown = joined(folder, (_stem(asset.name) if asset else own) + os.path.splitext(name)[1])
        modified, manifest = self._stored[name][1], joined(self._top, "Manifest.db")
        saved = Listed(seconds=modified, time_is=TimeIs.UPLOAD, source=manifest)
        facts = asset.facts if asset else (saved,) if modified else ()
        if filed := _IN_FILES.search(name):
            facts += (Listed(folder=filed[1], source=manifest),)
        item = Item(path, as_an_edit(shown, name) if edited else shown, stem, facts)
        if not name.startswith(_ROLL):
            return item
        return self._faring_as(owners, item, is_drawn=bool(edited))

    def _preview(self, name: str, path: str) -> Item:
        item, owners = Item(path, _shown(self._top, name)), list[str]()
        if found := _PREVIEW.fullmatch(name):
            of = _ROLL + (found[1] or found[2])
            owners = self._owners(of, _stem(of) if found[1] else of)
        if owners and (original := self._path_of(owners[0])):
            item = replace(item, original=original, may_be_an_edit=len(owners) > 1)
        elif owners and (asset := self._assets.get(owners[0])):  # it is all that is here
            shown = os.path.join(os.path.dirname(_shown(self._top, owners[0])), _stem(asset.name))
            item = Item(path, f"{shown} (preview){suffix_of(name)}", name, asset.facts)
        return self._faring_as(owners, item, is_drawn=True)

    def _faring_as(self, owners: list[str], item: Item, is_drawn: bool) -> Item:
        """What Photos has drawn can outlast a deleted picture."""
        standings = {self._assets[each].standing for each in owners if each in self._assets}
        if self._problem or len(standings) > 1 or (is_drawn and not owners):
            return replace(item, standing=Standing.UNSURE, reason=self._problem or _UNLISTED)
        standing = next(iter(standings), None)
        return replace(item, standing=standing, reason=_REASONS[standing]) if standing else item


def _is_media(name: str) -> bool:
    return suffix_of(name) in MEDIA_SUFFIXES


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]


def _shown(top: str, name: str) -> str:
    return joined(top, unslashed(name.removeprefix(_ROLL)))


READER = Reader(lambda path: os.path.basename(path) in _LISTS, _read)
