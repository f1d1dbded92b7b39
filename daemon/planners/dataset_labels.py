"""The label files of a dataset's pictures: beside them, or in a parallel folder."""

import os
import re
from collections import Counter, defaultdict
from functools import cache

from dedupd.daemon.roots.companion_names import follows, whole_stems_of
from dedupd.index import system
from dedupd.index.formats import suffix_of

# As in YOLO's images/ and labels/, and VOC's JPEGImages/ and Annotations/.
_PICTURE_FOLDERS = ("images", "jpegimages", "img", "imgs")
_LABEL_FOLDERS = ("labels", "annotations", "masks", "segmentationclass", "segmentationobject")
_LABEL_SUFFIXES = {".txt", ".json", ".xml", ".yml", ".yaml", ".caption"}
_LABEL_SUFFIXES |= {".csv", ".cls", ".pts", ".npy", ".mat"}
_SPLIT = re.compile(
    r"(train(?:ing)?|val(?:id|idation)?|test(?:ing)?|dev|eval|holdout)[ _-]?(set|\d*)"
)


def is_label_name(path: str) -> bool:
    """A RAW, a clip or an XMP sidecar is no label."""
    return suffix_of(path) in _LABEL_SUFFIXES


def split_of(path: str) -> str:
    """The innermost folder on its way that names a split, such as `train2017`; or nothing."""
    folders = reversed(os.path.dirname(path).lower().split(os.sep))
    return next(filter(_SPLIT.fullmatch, folders), "")


def class_of(path: str) -> str:
    """Its folders below the split's, as in `train/cat/`."""
    split, folders = split_of(path), os.path.dirname(path).lower().split(os.sep)
    return os.sep.join(folders[len(folders) - folders[::-1].index(split) :]) if split else ""


class Labels:
    """Finds each picture's labels, and which of them are its alone."""

    def __init__(self, paths: list[str]) -> None:
        """`paths` are all the media files; masks and clips among them turn out to be labels."""
        self._names = cache(_names_by_stem)
        self._parallel = cache(_parallel_folders)
        stills = [path for path in paths if not follows(path)]
        self._of = {path: self._find(path) for path in stills}
        self._users = Counter(label for labels in self._of.values() for label in labels)

    def _find(self, picture: str) -> list[str]:
        folder, name = os.path.split(picture)
        found = set()
        for place in (folder, *self._parallel(folder)):
            names = (
                other for stem in whole_stems_of(name) for other in self._names(place).get(stem, ())
            )
            found |= {
                os.path.join(place, other)
                for other in names
                if place != folder or is_label_name(other)
            }
        return sorted(found)

    def is_label(self, path: str) -> bool:
        return path in self._users

    def going_with(self, picture: str) -> list[str]:
        """A label that another picture shares stays."""
        return [label for label in self._of.get(picture, ()) if self._users[label] == 1]


def _names_by_stem(folder: str) -> dict[str, list[str]]:
    by_stem = defaultdict(list)
    with system.scandir(folder) as listing:
        for item in listing:
            for stem in whole_stems_of(item.name) if item.is_file(follow_symlinks=False) else ():
                by_stem[stem].append(item.name)
    return by_stem


def _parallel_folders(folder: str) -> list[str]:
    steps = folder.split(os.sep)
    for at in reversed(range(1, len(steps))):
        if steps[at].lower() in _PICTURE_FOLDERS:
            parent = os.sep.join(steps[:at]) or os.sep
            twins = (name for name in os.listdir(parent) if name.lower() in _LABEL_FOLDERS)
            places = (os.path.join(parent, name, *steps[at + 1 :]) for name in twins)
            return [p for p in places if os.path.isdir(p) and os.path.realpath(p) == p]
    return []
