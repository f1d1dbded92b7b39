"""A root, which is a folder that was indexed, and how to tell that it is still that folder."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within_any, relative, steps_of, upwards, walk
from dedupd.index import system
from dedupd.index.system import open_file

MARKER = ".dedupd-root"
_MOST_LEVELS, _MOST_FOLDERS = 4, 5000


@dataclass(slots=True)
class Root:
    """A folder that dedupd was given, as `roots.json` keeps it."""

    path: str
    marker: str = ""  # the content of its marker file, if it could be given one
    identity: list[int] = field(default_factory=list)
    exclude: str = ""
    unscanned: list[str] = field(default_factory=list)  # folders whose first scan is not over
    mounts: list[str] = field(default_factory=list)  # folders in it that were seen as mount points
    watched: bool = True  # False if a command has only looked at it, since it may be an old drive
    born: int = 0  # when its folder was made, if the filesystem keeps that
    mount_point: str = ""
    order: int = 0  # of equal copies, the one in the root that was named first stays
    joined: float = 0.0  # when it joined the library; release 0.3 did not note it
    earlier: dict[str, str] = field(
        default_factory=dict
    )  # forgotten roots, and where in it they are

    def is_unscanned(self, path: str) -> bool:
        """Whether the files found there are no arrivals. A folder that is not watched has none."""
        return not self.watched or is_within_any(path, self.unscanned)


def identity_of(path: str) -> list[int]:
    return [system.stat(path).st_ino, native.filesystem_id(path)]


def note_identity(root: Root) -> None:
    root.identity, root.born = identity_of(root.path), native.birth_of(root.path)
    root.mount_point = Mounts().point_of(root.path)


def is_same_folder(root: Root) -> bool:
    """Whether it is the folder that was indexed, even if `rsync --delete` has emptied it."""
    if identity_of(root.path) != root.identity:
        return False
    if root.born:
        return native.birth_of(root.path) == root.born
    # It may be a new folder that reuses the inode, or another card or share at the same path.
    is_told_apart = bool(root.identity[1]) or root.mount_point != root.path
    return is_told_apart and Mounts().keeps_inodes(root.path) and bool(os.listdir(root.path))


def has_moved_to(old: Root, new: Root) -> bool:
    """Whether it is the same folder at another path. A backup has a copy of the marker too."""
    return old.identity[:1] == new.identity[:1] and old.born == new.born > 0


def was_deleted(root: Root) -> bool:
    """Whether its path is gone although the filesystem that it was on is still there."""
    for folder in upwards(root.path, with_top=True):
        try:
            system.lstat(folder)
            filesystem = native.filesystem_id(folder)
        except FileNotFoundError:
            continue
        except OSError:
            return False
        if folder == root.path or root.identity[1:] != [filesystem]:
            return False
        return bool(filesystem) or Mounts().point_of(folder) == root.mount_point
    return False


def read_marker(path: str) -> str:
    with suppress(OSError):
        descriptor = open_file(os.path.join(path, MARKER))
        with open(descriptor, "rb") as file:
            return file.readline(64).strip().decode("latin-1")
    return ""


def markers_in(top: str) -> dict[str, str]:
    """By folder, for `top` and the folders near it, into which a library may have been moved."""

    def skips(item: system.Entry) -> bool:
        is_too_deep = len(steps_of(relative(item.path, top))) > _MOST_LEVELS
        return is_too_deep or item.name[0] == "." or not item.is_dir(follow_symlinks=False)

    folders = (top, *(item.path for item in islice(walk(top, skips), _MOST_FOLDERS)))
    return {folder: marker for folder in folders if (marker := read_marker(folder))}


def is_at(root: Root, folder: str) -> bool:
    with suppress(OSError):
        note_identity(there := Root(folder))
        return has_moved_to(root, there)
    return False
