"""The folder that an import copies into. It need not have been indexed before."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Self

from dedupd.daemon.planners.drives.drive import looks_unmounted
from dedupd.daemon.policy.discarded import is_trash
from dedupd.daemon.quarantine.record import QUARANTINE
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.forgetting import share_marks_with
from dedupd.daemon.system import views
from dedupd.daemon.system.paths import (
    is_within,
    is_within_any,
    nearest_folder,
    resolved,
    steps_of,
    upwards,
)
from dedupd.index.errors import DedupdError


class Destination:
    """A folder that is in no root becomes one, but stays one only if `keep` is called."""

    def __init__(self, state: StateFolder, typed: str, sources: tuple[str, ...]) -> None:
        self._state, self.folder = state, resolved(typed)
        root = state.roots.of(self.folder)
        self.is_new, self._was_pruned = not (root and root.watched), root
        self.is_made = self._is_kept = False
        if problem := self._problem(sources) if typed else "has no name":
            raise DedupdError(f"the folder {self.folder if typed else 'after --to'} {problem}")

    def _problem(self, sources: tuple[str, ...]) -> str:
        folder, state = self.folder, self._state
        own_folders = filter(None, (state.state_dir, state.settings.quarantine_dir))
        if _is_in_any(folder, sources):
            return "is one that you are importing from, or is inside one; choose another for --to"
        if os.path.lexists(folder) and not os.path.isdir(folder):
            return "is not a folder"
        if is_within_any(folder, own_folders):
            return "is one of dedupd's own; choose another"
        if (root := state.roots.of(folder)) and root.watched:
            if not state.roots.is_online(folder):
                return "is offline; `dedupd status` says why"
            if state.exclusions.hides(root.path, folder, is_folder=True):
                return "is hidden or excluded, so its pictures would not be indexed"
        elif not os.path.isdir(parent := os.path.dirname(folder)) or any(
            map(looks_unmounted, (folder, parent))
        ):
            return "cannot be used; check the name, or mount the drive"
        if state.places.of(folder).short_lived:
            return "is named like a trash, a cache or `tmp`, so it may not last; choose another"
        return ""

    def __enter__(self) -> Self:
        if self.is_new:
            self.is_made = not os.path.isdir(self.folder)
            os.makedirs(self.folder, exist_ok=True)
            share_marks_with(self._state, [self.folder])
            self._state.roots.activate([self.folder])
            self._state.roots.refresh()
        return self

    def __exit__(self, *_: object) -> None:
        """What was indexed stays in the index, so that the next try is quick."""
        roots = self._state.roots
        if self.is_new and not self._is_kept and (root := roots.of(self.folder)):
            roots.drop(root)
            if self._was_pruned:
                roots.save(self._was_pruned)
            with suppress(OSError):
                if self.is_made:
                    os.rmdir(self.folder)

    def notes(self) -> Iterator[str]:
        if self._is_kept:
            return
        if self.is_made:
            yield f"{self.folder} does not exist yet. It will be made as a new, empty library."
        if self.is_new:
            yield f"{self.folder} becomes part of your library, which dedupd remembers."

    def keep(self) -> None:
        if self.is_new and (root := self._state.roots.of(self.folder)):
            self._state.roots.mark(root)
        self._is_kept = True


def _is_in_any(folder: str, sources: tuple[str, ...]) -> bool:
    """Also through a second mount, or another way to write its path."""
    for above, source in product(upwards(nearest_folder(folder), with_top=True), sources):
        with suppress(OSError):
            if os.path.samefile(above, source):
                return True
    return is_within_any(folder, sources)


def rest_folder(state: StateFolder, typed: str, sources: tuple[str, ...]) -> str:
    """The folder after `--rest`. It is made only when a file is copied there."""
    folder = resolved(typed)
    parent, place = os.path.dirname(folder), state.places.of(folder)
    own_folders = filter(None, (state.state_dir, state.settings.quarantine_dir))
    is_in_a_bin = any(is_trash(name) or name == QUARANTINE for name in steps_of(folder))
    is_unusable = os.path.lexists(folder) and not os.path.isdir(folder)
    # As `~/Documents/Old` on a NAS, which has no `Documents` yet.
    can_be_made = os.path.isdir(parent) or os.path.dirname(parent) == resolved("~")
    is_astray = not can_be_made or any(map(looks_unmounted, (folder, parent)))
    problems = {
        "has no name": not typed,
        "is in a source, and would be wiped with it": _is_in_any(folder, sources),
        "has a source in it": any(is_within(each, folder) for each in sources),
        "is one of dedupd's own": is_within_any(folder, own_folders),
        "is not a folder": is_unusable,
        "cannot be used; check the name, or mount the drive": is_astray,
        "may not last, as it is in a trash, a cache, `tmp` or memory": is_in_a_bin
        or place.short_lived
        or (
            views.is_in_memory(nearest_folder(folder)) and not all(map(views.is_in_memory, sources))
        ),
    }
    if problem := next((words for words, holds in problems.items() if holds), ""):
        raise DedupdError(f"the folder {folder if typed else ''} after --rest {problem}")
    return folder
