"""The pictures that were unticked on the import page. An untick gives up only what was shown."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import starmap

from dedupd.daemon.engine.folder_notes import listed_for
from dedupd.daemon.policy.files import File
from dedupd.daemon.quarantine.snapshot import Snapshot
from dedupd.daemon.roots.companions import Families, is_sidecar
from dedupd.daemon.system.paths import joined
from dedupd.index import blob
from dedupd.index.errors import DedupdError
from dedupd.index.metadata.model.described import Listed
from dedupd.index.records import Stamp


def stamps_of(files: Iterable[File]) -> dict[str, Stamp]:
    """With their related files. One that is shared stays with the other picture."""
    stamps: dict[str, Stamp] = {}
    for file in files:
        stamps |= {file.path: file.stamp} | {each.path: each.stamp for each in file.along}
    return stamps


def said_of(files: Iterable[File]) -> dict[str, tuple[Listed, ...]]:
    """What their folders' notes say of them, and of their RAW files and clips."""
    said: dict[str, tuple[Listed, ...]] = {}
    for file in files:
        media = (each for each in file.along if not is_sidecar(each.path))
        said |= {file.path: file.listed} | {each.path: each.listed for each in media}
    return said


class Unticked:
    """A path alone says nothing, since the next card has other pictures of the same names."""

    def __init__(self, unticks: Iterable[tuple[Sequence[File], Sequence[File]]] = ()) -> None:
        """Each is what is given up, and the other files of that picture, which the user saw."""
        self._given_up: dict[str, list[str]] = {}
        self._shown: dict[str, Snapshot] = {}
        self._said: dict[str, dict[str, tuple[Listed, ...]]] = {}
        for files, others in unticks:
            self._given_up[files[0].path] = list(stamps := stamps_of(files))
            self._shown[files[0].path] = Snapshot(stamps=stamps | stamps_of(others))
            self._said[files[0].path] = said_of(files)
        self._paths = self._true_paths()

    def _true_paths(self) -> set[str]:
        return {blob.true_path(path) for each in self._shown for path in self._given_up[each]}

    def __bool__(self) -> bool:
        return bool(self._paths)

    def __contains__(self, path: str) -> bool:
        return bool(self._paths) and blob.true_path(path) in self._paths

    def drop_changed(self) -> list[str]:
        """Ends each untick of which a file or a note has changed, and gives its picture."""
        families = Families()
        notes_in = cache(lambda folder: families.folder_files(joined(folder, "any.jpg")))

        def has_new_note(path: str, shown: tuple[Listed, ...]) -> bool:
            try:
                notes = notes_in(os.path.dirname(path))
                now = listed_for(path, notes) if notes else ()
            except (DedupdError, OSError):
                return True
            return any(each.label and each not in shown for each in now)

        changed = [
            path
            for path, seen in self._shown.items()
            if not seen.is_unchanged() or any(starmap(has_new_note, self._said[path].items()))
        ]
        if changed:
            for path in changed:
                del self._shown[path]
            self._paths = self._true_paths()
        return changed
