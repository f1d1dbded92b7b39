"""Recognise the folders in which other programs keep pictures."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from dedupd.daemon.policy.files import ManagedFolder
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within, joined, upwards
from dedupd.index import blob
from dedupd.index.formats import VIDEO_SUFFIXES, suffix_of

_DIGIKAM, _DISC = "digiKam", "a video disc or camcorder"
_MARKERS = {
    ".immich": "Immich",
    ".ppstorage": "PhotoPrism",
    ".ncdata": "Nextcloud",
    ".ocdata": "Nextcloud or ownCloud",
    ".obsidian": "Obsidian",
    ".jellyfin-data": "Jellyfin",
    "digikam4.db": _DIGIKAM,
}
_BY_NAME = re.compile(
    r"(?P<Nextcloud>appdata_[a-z0-9]+)|(?P<Jellyfin>.+\.trickplay)"
    r"|(?P<Kodi>extrafanart|extrathumbs)|(?P<Plex>Plex Media Server)"
)
# What browsers add to a saved page's name, for the folder of its pictures.
_PAGE_FOLDER = re.compile(
    r"(.+)[_.-](?:files|dateien|fichiers|bestanden|file|archivos|filer|tiedostot|pliki|soubory"
    r"|elemei|ficheiros|arquivos|dosyalar|datoteke|fitxers|failid|fails|bylos|fajlovi|fitxategiak"
    r"|файлы|文件)",
    re.IGNORECASE,
)
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".HTML", ".HTM")
_ARTWORK = re.compile(
    r"(?:(?P<of>.+)[-.])?(?:poster|folder|cover|fanart|backdrop|banner|logo|thumb|landscape|clearlogo"
    r"|clearart|discart|keyart)[-_]?\d{0,2}|albumart.*",
    re.IGNORECASE,
)
_SONGS = ".mp3 .flac .m4a .m4b .ogg .opus .wma .aac .aiff .ape .wv .wav .dsf"
_WITH_ARTWORK = VIDEO_SUFFIXES | {".nfo", ".strm", ".iso", *_SONGS.split()}
_SEASON = re.compile(r"season ?\d+", re.IGNORECASE)


def keeps_nothing(folder: str) -> bool:
    """Whether a store begins at this folder, whose files would not count as keepers."""
    return program_of(folder) not in ("", _DIGIKAM, _DISC)


def store_at(folder: str, inboxes: Sequence[str]) -> ManagedFolder | None:
    """The innermost store that `folder` lies in. A root may itself lie in one."""
    for step in upwards(folder):
        if program := program_of(step):
            return _store(step, program, folder, inboxes)
    return None


def program_of(folder: str) -> str:
    """The program whose store begins at this folder, or nothing."""
    return program_by_name(folder) or next(
        (program for marker, program in _MARKERS.items() if native.exists(joined(folder, marker))),
        "",
    )


def program_by_name(folder: str) -> str:
    if found := _BY_NAME.fullmatch(os.path.basename(folder)):
        return found.lastgroup or ""
    if os.path.basename(folder).upper() in ("VIDEO_TS", "BDMV"):
        return _DISC
    page = _PAGE_FOLDER.fullmatch(folder)
    is_page = page and any(native.exists(page[1] + suffix) for suffix in _PAGE_SUFFIXES)
    return "a saved web page" if is_page else ""


def as_artwork(path: str, inboxes: Sequence[str]) -> ManagedFolder | None:
    """A poster or a cover belongs to the media player that shows the files beside it."""
    folder, name = os.path.split(path)
    found = _ARTWORK.fullmatch(os.path.splitext(name)[0])
    if found and suffix_of(name) not in VIDEO_SUFFIXES:
        with suppress(OSError):
            if any(_has_artwork(each, found["of"] or "") for each in blob.listdir(folder)):
                return _store(folder, "a media player", folder, inboxes)
    return None


def may_be_artwork(name: str) -> bool:
    """Whether any video beside it would make it that."""
    found = _ARTWORK.fullmatch(os.path.splitext(name)[0])
    return bool(found and not found["of"] and suffix_of(name) not in VIDEO_SUFFIXES)


def _has_artwork(name: str, of: str) -> bool:
    """`of` is what the artwork's name says that it is for, as in `Home 2004-poster.jpg`."""
    stem, suffix = os.path.splitext(name)
    is_for_all = not of or _SEASON.fullmatch(of)
    is_played = suffix.lower() in _WITH_ARTWORK or _SEASON.fullmatch(name)
    return bool(is_played and (is_for_all or stem.lower() == of.lower()))


def _store(top: str, program: str, folder: str, inboxes: Sequence[str]) -> ManagedFolder:
    is_inbox = any(is_within(inbox, top) and is_within(folder, inbox) for inbox in inboxes)
    return ManagedFolder(
        top, program, has_originals=program in (_DIGIKAM, _DISC), is_inbox=is_inbox
    )
