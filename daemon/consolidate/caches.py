"""Recognise the thumbnails, previews and face tiles that programs make of a picture."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from dedupd.daemon.policy.discarded import is_cache
from dedupd.daemon.policy.names import folded
from dedupd.index import blob
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.match import matching
from dedupd.index.records import Fingerprint, Trait

# A library of iPhoto, Aperture or Photos, and then one of the folders that it fills by itself.
_IN_APPLE_LIBRARY = re.compile(
    r"(?P<library>.*(?:\.(?:migrated)?(?:photos?|ap)library|/iPhoto Library))/"
    r"(?:(?P<previews>Previews)|Thumbnails|Data(?:\.noindex)?|iPod Photo Cache"
    r"|resources/(?:derivatives(?:/masters)?|proxies|media/face|modelresources))"
    r"(?P<below>/.*)?",
    re.IGNORECASE,
)
_ORIGINALS = ("Masters", "Originals", "originals")
# What those programs add to the name of the original.
_MARKS = re.compile(
    r"^(?:un)?(?:adjusted)?(?:nonraw)?_?(?:thumb|mini)_|_face\d+$|_1024$|(?:_\d+){2}_[a-z]$"
)
_WHOLE_TRAITS = Trait.DAMAGED | Trait.UNREADABLE


def is_in_cache(folder: str, steps: list[str]) -> bool:
    """`steps` are its names below what the user named. A cache that is named itself is wanted."""
    return bool(steps) and (any(map(is_cache, steps)) or bool(_IN_APPLE_LIBRARY.fullmatch(folder)))


def original_by_name(path: str) -> str:
    """The original in the same Apple library. A preview may show an edit, so names do not do."""
    found = _IN_APPLE_LIBRARY.fullmatch(os.path.dirname(path))
    if not found or found["previews"]:
        return ""
    stem, below = folded(os.path.splitext(os.path.basename(path))[0]), found["below"] or ""
    for originals in _ORIGINALS:
        for inner in (below, os.path.dirname(below).rstrip("/")):
            by_stem = _media_in(f"{found['library']}/{originals}{inner}")
            if original := by_stem.get(stem) or by_stem.get(_MARKS.sub("", stem)):
                return original
    return ""


@lru_cache(maxsize=16)
def _media_in(folder: str) -> dict[str, str]:
    with suppress(OSError):
        media = (name for name in blob.listdir(folder) if suffix_of(name) in MEDIA_SUFFIXES)
        return {folded(os.path.splitext(name)[0]): f"{folder}/{name}" for name in media}
    return {}


def is_whole(picture: Fingerprint) -> bool:
    return not picture.traits & _WHOLE_TRAITS


def shows_one_of(cached: Fingerprint, pictures: Iterable[Fingerprint]) -> bool:
    """Whether it looks like a smaller rendition of one of these. In a cache that is enough."""
    larger = (each for each in pictures if each.pixels > cached.pixels > 0 and is_whole(each))
    return any(matching.relate(cached, 0, each).may_be_copy() for each in larger)
