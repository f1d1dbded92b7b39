"""Files that belong to a picture by name: sidecars, a Live Photo's clip, the RAW of a JPEG."""

import os
import re
import time
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from dedupd.index.formats import MEDIA_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES, suffix_of

SIDECAR_SUFFIXES = frozenset(
    [
        ".xmp",
        ".aae",
        ".json",
        ".txt",
        ".xml",
        ".yml",
        ".yaml",
        ".pp3",
        ".dop",
        ".on1",
        ".acr",
        ".cos",
        ".arp",
        ".thm",
        ".lrv",
        ".srt",
        ".wav",
        ".mp",
        ".caption",
        ".tfw",
        ".jgw",
        ".pgw",
    ]
)
_TAKEOUT_NAME_LIMIT = 46
_BIG_FOLDER = 500


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def stems_of(name: str) -> set[str]:
    """Two files in a folder are related if they share one of these."""
    stem, suffix = os.path.splitext(_folded(name))
    stems = {stem}
    if suffix not in SIDECAR_SUFFIXES:
        return (
            stems | {(stem + suffix)[:_TAKEOUT_NAME_LIMIT]}
            if len(name) > _TAKEOUT_NAME_LIMIT
            else stems
        )
    inner, inner_suffix = os.path.splitext(stem)
    if inner_suffix in MEDIA_SUFFIXES:
        stems.add(inner)
    if suffix == ".aae":
        stems.add(stem.replace("img_o", "img_", 1))
    if suffix == ".json":  # a.jpg.supplemental-metadata(1).json belongs to a(1).jpg
        for match in re.finditer(r"\.\w+", stem):
            if match[0] in MEDIA_SUFFIXES:
                number = re.search(r"\(\d+\)$", stem[match.end() :])
                stems.add(stem[: match.start()] + (number[0] if number else ""))
    return stems


def is_sidecar(path: str) -> bool:
    return suffix_of(path) in SIDECAR_SUFFIXES


def follows(path: str) -> bool:
    """Whether this kind of file goes where a still of its name goes."""
    return is_sidecar(path) or suffix_of(path) in RAW_SUFFIXES | VIDEO_SUFFIXES


def role_of(path: str) -> str:
    """What a companion is to its picture, whatever the picture is called."""
    stem, suffix = os.path.splitext(_folded(os.path.basename(path)))
    return suffix + (" original" if suffix == ".aae" and stem.startswith("img_o") else "")


@dataclass(frozen=True, slots=True)
class Family:
    companions: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # pictures of the same stem, who share those companions


class Families:
    """Lists folders. A big folder's listing is reused for a while, or a big import is quadratic."""

    def __init__(self) -> None:
        self._listings: dict[str, tuple[float, dict[str, list[str]]]] = {}

    def changed(self, folder: str) -> None:
        self._listings.pop(folder, None)

    def clear(self) -> None:
        self._listings.clear()

    def of(self, path: str) -> Family:
        folder, name = os.path.split(path)
        by_stem = self._by_stem(folder)
        names = {other for stem in stems_of(name) for other in by_stem.get(stem, ())} - {name}
        paths = [p for p in (os.path.join(folder, n) for n in sorted(names)) if os.path.lexists(p)]
        return Family(
            tuple(p for p in paths if follows(p)), tuple(p for p in paths if not follows(p))
        )

    def _by_stem(self, folder: str) -> dict[str, list[str]]:
        start = time.monotonic()
        expires, by_stem = self._listings.get(folder, (0.0, {}))
        if start < expires:
            return by_stem
        by_stem = defaultdict(list)
        try:
            names = os.listdir(folder)
        except (FileNotFoundError, NotADirectoryError):
            names = []
        for name in names:
            if suffix_of(name) in _RELATED_SUFFIXES:
                for stem in stems_of(name):
                    by_stem[stem].append(name)
        if len(names) >= _BIG_FOLDER:
            now = time.monotonic()
            self._listings = {f: kept for f, kept in self._listings.items() if kept[0] > now}
            self._listings[folder] = now + 30 * (now - start), by_stem
        return by_stem


_RELATED_SUFFIXES = SIDECAR_SUFFIXES | MEDIA_SUFFIXES
