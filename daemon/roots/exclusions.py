"""Decide which files and folders a scan skips, and which are protected from being moved."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress

from dedupd.daemon.system.paths import (
    below,
    folded,
    is_within_any,
    relative,
    slashed,
    steps_of,
    walk,
)
from dedupd.index import system

# On a Mac, these documents are folders.
PACKAGES = "pages", "numbers", "key", "rtfd", "scriv", "graffle", "band", "logicx"
DEFAULT_FOLDERS = (
    ".*",
    *("@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@tmp", "@sharesnap"),
    *("$RECYCLE.BIN", "RECYCLER", "System Volume Information", "lost+found"),
    *("Network Trash Folder", "~snapshot"),
    *("files_trashbin", "files_versions", "__MACOSX", "Backups.backupdb", "node_modules"),
    *("*.photoslibrary", "*.photolibrary", "*.aplibrary", "*.migratedphotolibrary", "*.lrdata"),
    *("*.lrlibrary", "*.lrcat-data", "*.cocatalog", "*.imovielibrary", "*.fcpbundle", "*.app"),
    *("*.sparsebundle", "*.download", "iPhoto Library", "Photo Booth Library"),
    *(f"*.{each}" for each in PACKAGES),
)
DEFAULT_FILES = (
    ".*",  # AppleDouble, the temporary names of rsync and Syncthing, Android's trash
    *("*.part", "*.partial", "*.crdownload", "*.download", "*.opdownload", "*.filepart", "*.tmp"),
    *("*.temp", "*.!qB", "*.!ut", "*.!sync", "*~", "~*.tmp", "Thumbs.db"),
)
MAX_DEPTH = 200  # folders within one another, below a root
# The name of a root's folder in a quarantine_dir. That may no longer be in the settings.
_QUARANTINE_NAME = re.compile(r".*-[0-9a-f]{16}", re.DOTALL)


def is_too_deep(root: str, folder: str) -> bool:
    return len(steps_of(relative(folder, root))) > MAX_DEPTH


def is_a_quarantine(folder: str, name: str) -> bool:
    return bool(_QUARANTINE_NAME.fullmatch(name)) and os.path.isdir(os.path.join(folder, "records"))


def _any_of(
    patterns: Iterable[str], translate: Callable[[str], str] = fnmatch.translate
) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)", re.IGNORECASE)


def _composed(name: str) -> str:
    """A Mac may write `é` as two letters."""
    return unicodedata.normalize("NFC", name)


def _narrowly(pattern: str) -> str:
    wildcards = {"**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = (wildcards.get(part) or re.escape(part) for part in re.split(r"(\*\*|[*?])", pattern))
    return rf"(?s:{''.join(parts)})\Z"


def is_litter(name: str, is_folder: bool) -> bool:
    """Whether a file manager or a NAS left this, as they do even in the quarantine."""
    return name.startswith(".") or name in (
        ("@eaDir",) if is_folder else ("Thumbs.db", "desktop.ini")
    )


class Patterns:
    """A pattern matches a name. One with a slash matches a whole path, or one from the root.

    Where a match gives a file up, it is `narrow`: `./a` is only the one at the top, only `**`
    crosses a slash, and brackets are part of a name.
    """

    def __init__(self, patterns: Iterable[str], narrow: bool = False) -> None:
        typed = [slashed(os.path.expanduser(pattern)).rstrip("/") for pattern in patterns]
        self.all = [pattern.removeprefix("./") for pattern in typed]
        is_a_path = ["/" in pattern for pattern in (typed if narrow else self.all)]
        any_of = partial(_any_of, translate=_narrowly if narrow else fnmatch.translate)
        composed = list(map(_composed, self.all))
        self._names = any_of(p for p, is_so in zip(composed, is_a_path, strict=True) if not is_so)
        paths = list(compress(composed, is_a_path))
        paths += [pattern[3:] for pattern in paths if pattern.startswith("**/")]
        self._paths = any_of(paths) if paths else None
        self._whole_paths = any_of(filter(os.path.isabs, paths) if narrow else paths)

    def match(self, root: str, path: str, name: str) -> bool:
        in_paths = self._paths and (
            self._whole_paths.match(_composed(slashed(path)))
            or self._paths.match(_composed(slashed(relative(path, root))))
        )
        return bool(in_paths or self._names.match(_composed(name)))

    def match_below(self, root: str, path: str) -> bool:
        """Whether it matches, or a folder on the way to it does."""
        return any(self.match(root, step, os.path.basename(step)) for step in below(path, root))


class Protection:
    """The folders and patterns in `protect`. Letter case is ignored, as some filesystems do."""

    def __init__(self, protect: list[str]) -> None:
        self._folders = [folded(each) for each in protect if os.path.isabs(each)]
        self._patterns = Patterns(protect)

    def covers(self, root: str, path: str) -> bool:
        steps = (*below(path, root), root) if self._patterns.all else ()
        matches = (self._patterns.match(root, step, os.path.basename(step)) for step in steps)
        return is_within_any(folded(path), self._folders) or any(matches)


class Exclusions:
    """What is skipped: the defaults, the patterns in `exclude`, and dedupd's own folders."""

    def __init__(self, patterns: list[str], own_folders: list[str]) -> None:
        self._patterns, self._own_folders = Patterns(patterns), set(own_folders)
        self.signature = "\0".join(sorted(self._patterns.all))
        self._folders, self._files = _any_of(DEFAULT_FOLDERS), _any_of(DEFAULT_FILES)

    def skips(self, root: str, path: str, name: str, is_folder: bool) -> bool:
        if (self._folders if is_folder else self._files).match(name) or path in self._own_folders:
            return True
        if is_folder and (is_too_deep(root, path) or is_a_quarantine(path, name)):
            return True
        return bool(self._patterns.all) and self._patterns.match(root, path, name)

    def walk(self, root: str, top: str) -> Iterator[system.Entry]:
        """The files and folders below `top` that a scan of `root` would see."""
        return walk(
            top, lambda i: self.skips(root, i.path, i.name, i.is_dir(follow_symlinks=False))
        )

    def hides(self, root: str, path: str, is_folder: bool) -> bool:
        """Whether a scan of `root` would skip `path`, or a folder on the way to it."""
        return any(
            self.skips(root, step, os.path.basename(step), is_folder or step != path)
            for step in below(path, root)
        )
