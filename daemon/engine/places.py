"""Find out what kind of place a folder is. docs/copies.md says how they rank."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain

from dedupd.daemon.engine import stores
from dedupd.daemon.engine.folder_notes import is_an_exports
from dedupd.daemon.policy import names
from dedupd.daemon.policy.discarded import is_a_systems_trash, is_short_lived
from dedupd.daemon.policy.empty_words import HOMES
from dedupd.daemon.policy.files import Place
from dedupd.daemon.policy.labels import is_a_backups_name, is_an_event, label_of, labels_in
from dedupd.daemon.quarantine.record import QUARANTINE
from dedupd.daemon.roots.previews import is_for_previews
from dedupd.daemon.roots.registry import Roots
from dedupd.daemon.roots.root import Root
from dedupd.daemon.system import views
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import below, is_within, joined, upwards

KEEP_FILE = ".dedupd-keep"
# Notepad and TextEdit add a suffix, and Explorer hides it.
KEEP_FILES = (KEEP_FILE, KEEP_FILE + ".txt", KEEP_FILE + ".rtf")
_SYNC_MARKS = (".stfolder", ".sync")  # of Syncthing and Resilio
_WORK_TREES = (".git", ".hg", ".svn")
_real = cache(os.path.realpath)


@dataclass(frozen=True, slots=True)
class Places:
    """Looks at the disk each time, so that a new .dedupd-keep counts at once."""

    roots: Roots
    inboxes: Sequence[str]
    future_root: str = ""  # a folder that is planned for before it is made a root

    def of(self, folder: str) -> Place:
        root = self._root_of(folder)
        is_in_future_root = self.future_root and is_within(folder, self.future_root)
        top = root.path if root else self.future_root if is_in_future_root else folder
        steps = [*below(folder, top), top]  # the innermost first
        inbox = next((each for each in self.inboxes if is_within(folder, each)), "")
        passing = (step for step in steps if names.is_passing(os.path.basename(step)))
        store = stores.store_at(folder, self.inboxes)
        is_mute = inbox or (store and not store.has_originals)  # a program names its own folders
        outermost = self.roots.outermost_around(root) if root else top
        labelled = [*below(folder, outermost)]
        if root and not root.watched and (own := label_of(os.path.basename(outermost))):
            labelled += [outermost] * is_an_event(own)  # as after `clean ~/Pictures/*`
        return Place(
            folder,
            root.order if root else 0,
            max(inbox, next(passing, ""), key=len),
            sum(names.is_untidy(os.path.basename(step)) for step in steps),
            _first_with([*upwards(folder)], KEEP_FILES),
            _first_with([*steps, *_above_but_for_homes(top)], _WORK_TREES),
            synced_around(folder),
            bool(inbox) or not self.inboxes,
            native.may_write_in(folder),
            _short_lived(folder, steps),
            store,
            views.is_in_memory(folder),
            top=top if root or is_in_future_root else "",
            is_watched=not root or root.watched,
            is_in_inboxes=bool(inbox),
            is_in_a_backup=any(is_a_backups_name(os.path.basename(step)) for step in steps),
            folder_labels=() if is_mute else labels_in(names_with_labels(labelled)),
        )

    def _root_of(self, folder: str) -> Root | None:
        """A daemon that was started for a part of a watched folder sees it as `clean` does."""
        root, outer = self.roots.of(folder), self.roots.in_library(folder)
        for part in self.roots.parts_of(outer) if outer else ():
            if is_within(folder, part.path):
                return part
        if root and root.watched and outer and not self.roots.of(outer.path):
            return outer
        return root or outer

    def of_file(self, path: str, place: Place | None = None) -> Place:
        """`place` is that of its folder, if the caller has it."""
        place = place or self.of(os.path.dirname(path))
        if not place.store and (artwork := stores.as_artwork(path, self.inboxes)):
            return replace(place, store=artwork)
        return place


def synced_around(folder: str) -> str:
    return _first_with([*upwards(folder)], _SYNC_MARKS)


def names_with_labels(folders: Iterable[str]) -> list[str]:
    """The names of those `folders` that may give a label, in the opposite order."""
    paths = list(folders)[::-1]
    said = (os.path.basename(path) for path in paths if not _is_mute(path, path == paths[-1]))
    return list(filter(None, said))


def _is_mute(folder: str, is_the_nearest: bool) -> bool:
    """A volume's name says nothing. Nor does one that dedupd or another program has given."""
    if QUARANTINE in map(os.path.basename, (folder, os.path.dirname(folder))):
        return True
    is_worth_a_look = label_of(os.path.basename(folder))
    return bool(is_worth_a_look) and (
        os.path.ismount(folder) or is_for_previews(folder) or is_an_exports(folder, is_the_nearest)
    )


def _short_lived(folder: str, steps: list[str]) -> str:
    """Above the root, only a system's names count: a library may well lie in a folder `temp`."""
    named = (step for step in steps if is_short_lived(os.path.basename(step)))
    systems = (each for each in _systems_own(os.path.expanduser("~")) if is_within(folder, each))
    found = next(chain(named, systems), "") or _trash_around(steps[-1])
    return found or _first_with(steps, ["CACHEDIR.TAG"])


@lru_cache(maxsize=256)
def _trash_around(top: str) -> str:
    return next(filter(is_a_systems_trash, upwards(top)), "")


def _above_but_for_homes(top: str) -> Iterator[str]:
    """A repository in a home folder, or above one, is for settings and not for the pictures."""
    home = _real(os.path.expanduser("~"))
    for folder in upwards(top):
        if is_within(home, folder) or HOMES.fullmatch(os.path.basename(os.path.dirname(folder))):
            return
        if folder != top:
            yield folder


@cache
def _systems_own(home: str) -> list[str]:
    return [os.path.realpath(each) for each in native.short_lived_folders(home)]


def _first_with(folders: list[str], files: Sequence[str]) -> str:
    return next((f for f in folders if any(native.exists(joined(f, n)) for n in files)), "")
