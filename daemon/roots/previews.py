"""Find the original of a thumbnail or a preview, by the layout of the program that drew it.

A word such as "cache" in a folder's name says nothing.
"""

import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

from dedupd.daemon.roots.companion_names import rank_of
from dedupd.daemon.system.paths import folded, joined, slashed, unslashed
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

# A library of iPhoto, Aperture or Photos, and then one of the folders that it fills by itself.
_IN_APPLE_LIBRARY = re.compile(
    r"(?P<library>.*(?:\.(?:migrated)?(?:photos?|ap)library|/iPhoto Library))/"
    r"(?:(?P<nested>(?P<edits>Previews)|Thumbnails)|(?P<plain>Data(?:\.noindex)?)"
    r"|iPod Photo Cache"
    r"|resources/(?:derivatives(?:/masters)?|proxies|media/face|modelresources))"
    r"(?P<below>/.*)?",
    re.IGNORECASE | re.DOTALL,
)
_ORIGINALS = ("Masters", "Originals", "originals")
# What those programs add to the name of the original.
_MARKS = re.compile(
    r"^(?:un)?(?:adjusted)?(?:nonraw)?_?(?:thumb|mini)_|_face\d+$|(?<=\d)_1024$|(?:_\d+){2}_[a-z]$"
)
# Synology's, and then QNAP's.
_ON_A_NAS = re.compile(
    r"(?P<folder>.*)/(?:@eaDir/(?P<a>[^/]+)/SYNO(?:PHOTO|FILE|VIDEO)[_:][\w.]+"
    r"|\.@__thumb/(?:default|s100|s800|s2000)(?P<b>[^/]+))",
    re.DOTALL,
)
# PhotoRec names a file for the sector at which it begins.
_RECOVERED = re.compile(r".*/(?:recup_dir\.\d+/t(?P<a>\d+)|t(?P<b>\d{7,}))\.jpg", re.DOTALL)
# Linux desktops name a thumbnail for a checksum of its original's path, which cannot be reversed.
_OF_A_DESKTOP = re.compile(
    r".*/(?:\.cache/|\.)thumbnails/(?:normal|x{0,2}-?large|fail/[^/]+)/[\da-f]{32}\.png", re.DOTALL
)


def original_of(path: str) -> str:
    """Empty if no layout names one, or if that is not there."""
    folder, name = os.path.split(path)
    if original := original_on_a_nas(path):
        return original if blob.exists(original) else ""
    if found := _RECOVERED.fullmatch(slashed(path)):
        return _media_in(folder).get(f"f{found['a'] or found['b']}", "")
    if found := _IN_APPLE_LIBRARY.fullmatch(slashed(folder)):
        stem, below = folded(os.path.splitext(name)[0]), found["below"] or ""
        bare = stem if found["plain"] and "_face" not in stem else _MARKS.sub("", stem)
        for originals in _ORIGINALS:
            # iPhoto gives the thumbnails of each picture a folder, which its original lacks.
            folder = unslashed(f"{found['library']}/{originals}{below}")
            is_nested = found["nested"] and below and not _is_there(folder)
            by_stem = _media_in(os.path.dirname(folder) if is_nested else folder)
            if original := by_stem.get(stem) or by_stem.get(bare, ""):
                return original
    return ""


def original_on_a_nas(path: str) -> str:
    """Where its original is or was."""
    found = _ON_A_NAS.fullmatch(slashed(path))
    return unslashed(f"{found['folder']}/{found['a'] or found['b']}") if found else ""


def may_be_an_edit(path: str) -> bool:
    """iPhoto keeps the edited versions of its pictures among their previews."""
    found = _IN_APPLE_LIBRARY.fullmatch(slashed(os.path.dirname(path)))
    return bool(found and found["edits"])


def is_for_previews(folder: str) -> bool:
    return bool(
        _IN_APPLE_LIBRARY.fullmatch(slashed(folder))
        or re.search(r"/(@eaDir|\.@__thumb)/", slashed(folder) + "/")
    )


def names_only_a_stem(path: str) -> bool:
    """iPhoto's `IMG_1.jpg` may be of a still that is gone, and not of the video `IMG_1.mov`."""
    found = _IN_APPLE_LIBRARY.fullmatch(slashed(os.path.dirname(path)))
    return bool(found and (found["nested"] or found["plain"]))


def was_recovered(path: str) -> bool:
    return bool(_RECOVERED.fullmatch(slashed(path)))


def is_a_desktops(path: str) -> bool:
    return bool(_OF_A_DESKTOP.fullmatch(slashed(path)))


@lru_cache(maxsize=16)
def _is_there(folder: str) -> bool:
    with suppress(OSError):
        blob.listdir(folder)
        return True
    return False


@lru_cache(maxsize=16)
def _media_in(folder: str) -> dict[str, str]:
    """By stem. A still stands for its RAW file and its clip, but of two stills neither is known."""
    by_stem = defaultdict(list)
    with suppress(OSError):
        for name in (each for each in blob.listdir(folder) if suffix_of(each) in MEDIA_SUFFIXES):
            by_stem[folded(os.path.splitext(name)[0])].append(joined(folder, name))
    in_order = {stem: sorted(paths, key=rank_of) for stem, paths in by_stem.items()}
    return {
        stem: first
        for stem, (first, *others) in in_order.items()
        if not others or rank_of(first) < rank_of(others[0])
    }
