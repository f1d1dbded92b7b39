"""The label files of a dataset's pictures: beside them, or in a parallel folder."""

import os
from collections import Counter, defaultdict
from functools import cache

from dedupd.daemon.roots.companions import follows, stems_of

# As in YOLO's images/ and labels/, and VOC's JPEGImages/ and Annotations/.
_PICTURE_FOLDERS = ("images", "jpegimages", "img", "imgs")
_LABEL_FOLDERS = ("labels", "annotations", "masks", "segmentationclass", "segmentationobject")
_LABEL_SUFFIXES = (".csv", ".cls", ".pts", ".npy", ".mat")


class Labels:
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
            names = (other for stem in stems_of(name) for other in self._names(place).get(stem, ()))
            found |= {
                os.path.join(place, other)
                for other in names
                if place != folder or follows(other) or other.lower().endswith(_LABEL_SUFFIXES)
            }
        return sorted(found)

    def is_label(self, path: str) -> bool:
        return path in self._users

    def going_with(self, picture: str) -> list[str]:
        """A label that another picture shares stays."""
        return [label for label in self._of.get(picture, ()) if self._users[label] == 1]


def _names_by_stem(folder: str) -> dict[str, list[str]]:
    by_stem = defaultdict(list)
    with os.scandir(folder) as listing:
        for item in listing:
            for stem in stems_of(item.name) if item.is_file(follow_symlinks=False) else ():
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
