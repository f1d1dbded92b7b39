"""Remember the roots, which are the folders that were indexed, and tell whether each is online."""

import json
import os
import secrets
import time
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import islice

from dedupd.daemon.roots.exclusions import Exclusions
from dedupd.daemon.roots.folder_tree import FolderTree
from dedupd.daemon.roots.root import (
    MARKER,
    Root,
    has_moved_to,
    identity_of,
    is_same_folder,
    markers_in,
    note_identity,
    read_marker,
    was_deleted,
)
from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import give_to_owner_of
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_within, is_within_any, outermost
from dedupd.index import system
from dedupd.index.errors import DedupdError, NewerFormatError

_ROOTS_FILE, _FORMAT = "roots.json", 2
_WITNESSES = 20  # files that are looked at to recognise a root that has lost its marker
_REMEDY = (
    "mount the drive or, if it is gone for good, run `dedupd forget` on this folder, which "
    "puts back the copies of its files from the quarantine"
)


def _standing(root: Root) -> tuple[bool, bool, int]:
    return not root.watched, not root.marker, root.order


def read_roots_file(state_dir: str) -> list[Root]:
    """The roots are kept outside the index, so that a rebuilt index knows what to scan."""
    return _read(state_dir)[0]


def _read(state_dir: str) -> tuple[list[Root], dict[str, str], dict[str, int]]:
    """With the marker of each forgotten folder by its path, and its rank by its marker."""
    path = os.path.join(state_dir, _ROOTS_FILE)
    try:
        with open(path, "rb") as file:
            stored = json.load(file)
        if stored["format"] not in (1, _FORMAT):
            raise NewerFormatError(
                f"{path} has format {stored['format']}, from a later release; upgrade dedupd"
            )
        roots = [Root(**fields) for fields in stored["roots"]]
        return roots, dict(stored.get("forgotten", {})), dict(stored.get("ranks", {}))
    except FileNotFoundError:
        return [], {}, {}
    except (ValueError, TypeError, LookupError):
        remedy = "delete it, and then name your folders again with `dedupd run FOLDER`"
        raise DedupdError(f"{path} is damaged; {remedy}") from None


class Roots:
    """The remembered roots, and those of them that are active in this process."""

    def __init__(self, state_dir: str, folders: FolderTree, exclusions: Exclusions) -> None:
        self._state_dir, self._folders, self._exclusions = state_dir, folders, exclusions
        self.active: list[Root] = []
        self._library: list[Root] = []  # all that are watched, though not by this process
        self._inner: list[Root] = []  # those that are watched, but lie inside another that is
        self._marked: list[str] = []  # those that have been watched or cleaned
        self._remembered: list[str] = []
        self._named: list[str] = []  # the folders outside those that this command was given
        self.refresh()

    def remembered(self) -> list[Root]:
        return read_roots_file(self._state_dir)

    def refresh(self) -> None:
        """Make every remembered root active."""
        self.active = self._outermost(self.remembered())
        self.refresh_library()

    def refresh_library(self) -> None:
        """A command may have added to it while this daemon was running."""
        remembered = self.remembered()
        self._library = self._outermost([root for root in remembered if root.watched])
        self._inner = [root for root in remembered if root.watched and root not in self._library]
        self._remembered = [root.path for root in remembered]
        self._marked = [root.path for root in remembered if root.marker]
        ranks = {root.path: root.order for root in self._library}
        for root in self.active:
            root.order = ranks.get(root.path, root.order)

    def activate(self, paths: list[str]) -> None:
        """Make only these roots active, and remember those that are new."""
        known = {root.path: root for root in self.remembered()}
        watched = {path: root for path, root in known.items() if root.watched}
        wanted = (replace(known.get(path) or Root(path), watched=True) for path in sorted({*paths}))
        roots = self._outermost(list(wanted))
        # A new root ranks after the known ones. Roots that are named together rank in that order.
        last = max((root.order for root in watched.values()), default=-1)
        turns = {root.order for root in roots if root.path in watched}
        turns |= set(range(last + 1, last + 1 + len(roots) - len(turns)))
        named, now = sorted(roots, key=lambda root: paths.index(root.path)), time.time()
        for root, turn in zip(named, sorted(turns), strict=True):
            # `forget` may have given it an earlier folder's rank before it was watched.
            is_an_heir = root.earlier and root.path not in watched
            root.order = min(turn, root.order) if is_an_heir else turn
            absorbed = (each.order for path, each in watched.items() if is_within(path, root.path))
            root.order = root.order if root.path in watched else min([root.order, *absorbed])
            if root.path not in known:
                os.scandir(root.path).close()
                note_identity(root)
            if root.path not in watched:
                self._take_over_from_forgotten(root)
                root.exclude, root.unscanned = self._exclusions.signature, [root.path]
                root.joined = now
            if root != known.get(root.path):
                self.save(root, with_rank=True)
            self.follow_exclusions(root)
        self.active = roots
        self.refresh_library()

    def _take_over_from_forgotten(self, root: Root) -> None:
        _, forgotten, ranks = _read(self._state_dir)
        found = markers_in(root.path) if forgotten else {}
        for path, marker in forgotten.items():
            places = [folder for folder, its in found.items() if its == marker]
            is_still_there = read_marker(path) == marker  # so any other is a backup
            if not is_still_there and (places[:1] == [root.path] or len(places) == 1):
                root.earlier[path] = places[0]
                root.order = min(root.order, ranks.get(marker, root.order))

    def follow_exclusions(self, root: Root) -> None:
        """Files that a changed `exclude` uncovers were there all along, so they must not move."""
        if root.watched and root.exclude != self._exclusions.signature:
            root.exclude, root.unscanned = self._exclusions.signature, [root.path]
            self.save(root)

    def include(self, folder: str) -> Root:
        """Let its files take part in this command. A new one is remembered, but not watched.

        A folder above it that was only looked at is not its root, so nothing is written there.
        """
        root = next((each for each in self.remembered() if each.path == folder), None)
        if (outer := self.of(folder)) and (outer.marker or self.takes_part(folder)):
            root = outer
        if not root:
            os.scandir(folder).close()
            note_identity(root := Root(folder, watched=False, order=-1))
            marker = read_marker(folder)
            if any(
                each.marker == marker and has_moved_to(each, root) for each in self.remembered()
            ):
                root.marker = marker
        taking_part = self.taking_part()
        earlier = [each for each in self.active if each.path in taking_part]
        self._named.append(folder)
        if not (root.watched or root in earlier):
            root.order = max((each.order for each in earlier), default=-1) + 1
            self.save(root, with_rank=True)
            self.refresh()
        return root

    def may_change(self, path: str) -> bool:
        """False where dedupd has only looked. A quarantine there may be another computer's."""
        return self.takes_part(path) or self.is_ours(path)

    def is_ours(self, path: str) -> bool:
        """Whether it has been watched or cleaned."""
        return bool(self.in_library(path)) or is_within_any(path, self._marked)

    def ranks_before(self, path: str, other: str) -> bool:
        ours, theirs = self._best_root_of(path), self._best_root_of(other)
        return bool(ours and theirs and _standing(ours) < _standing(theirs))

    def _best_root_of(self, path: str) -> Root | None:
        around = (root for root in self.remembered() if is_within(path, root.path))
        return min(around, key=_standing, default=None)

    def in_library(self, path: str) -> Root | None:
        """Its watched root, even if this daemon was started for others."""
        return next((root for root in self._library if is_within(path, root.path)), None)

    def parts_of(self, outer: Root) -> list[Root]:
        """Two roots stay apart when a folder above both joins, since one may mirror the other."""
        earlier = (root for root in self._inner if root.joined < outer.joined)
        parts = [root for root in earlier if is_within(root.path, outer.path)]
        return parts if len(outermost(root.path for root in parts)) > 1 else []

    def outermost_around(self, root: Root) -> str:
        """A command may name a part of an indexed folder. Around the library, only that counts."""
        if outer := self.in_library(root.path):
            return outer.path
        around = (path for path in self._remembered if is_within(root.path, path))
        return min(around, key=len, default=root.path)

    def others_than(self, top: str) -> list[str]:
        """All other indexed folders, watched or not. A path is in the first that contains it."""
        roots = sorted(self.remembered(), key=lambda root: (not root.watched, len(root.path)))
        return [root.path for root in roots if root.path != top]

    def takes_part(self, path: str) -> bool:
        """Whether it is in the library, or in a folder that this command has named."""
        root = self.of(path) or self.in_library(path)
        return bool(root and (root.watched or is_within_any(path, self._named)))

    def _outermost(self, roots: list[Root]) -> list[Root]:
        """Leave out each root that lies inside another, or is another under a second name."""
        kept: list[Root] = []
        for root in roots:
            is_apart = root.watched or root.path in self._named
            outers = (o for o in kept if o.watched or not is_apart or self._absorbs(o, root))
            if not any(self._covers(outer.path, root.path) for outer in outers):
                kept.append(root)
        return kept

    def _absorbs(self, outer: Root, inner: Root) -> bool:
        """Whether a named folder is taken as part of the unwatched one around it."""
        return not inner.watched and bool(outer.marker or outer.path in self._named)

    def _covers(self, outer: str, inner: str) -> bool:
        if is_within(inner, outer):
            return not self._exclusions.hides(outer, inner, is_folder=True)
        with suppress(OSError):  # a link that was left where a folder used to be is no root
            return os.path.samefile(outer, inner) and os.path.realpath(outer) == outer
        return False

    def save(self, root: Root, with_rank: bool = False) -> None:
        """Another command may have given it a forgotten folder's rank since it was read."""
        stored = next((each for each in self.remembered() if each.path == root.path), None)
        if stored and not with_rank:
            root.order, root.earlier = stored.order, stored.earlier
        self._replace(root, [root])

    def drop(self, root: Root) -> None:
        self._replace(root, [])
        self.refresh()

    def _replace(self, old: Root, new: list[Root]) -> None:
        with locked(os.path.join(self._state_dir, "roots.lock")):
            roots, forgotten, ranks = _read(self._state_dir)
            roots = [root for root in roots if root.path != old.path] + new
            for path, now in ({old.path: old.path} | old.earlier).items():
                if new:
                    forgotten.pop(path, None)
                elif marker := (path != old.path and read_marker(now)) or old.marker:
                    forgotten[path] = marker
                    ranks |= {marker: old.order} if old.watched else {}
            ranks = {marker: ranks[marker] for marker in forgotten.values() if marker in ranks}
            fields = [asdict(root) for root in sorted(roots, key=lambda root: root.path)]
            stored = {"format": _FORMAT, "roots": fields, "forgotten": forgotten, "ranks": ranks}
            packed = json.dumps(stored, indent=1).encode()
            durable.write_file(os.path.join(self._state_dir, _ROOTS_FILE), packed + b"\n")

    def start_afresh(self) -> None:
        """Make the next scan of each root a first scan, so that a new index moves nothing."""
        for root in self.remembered():
            root.unscanned = [root.path] if root.watched else []
            self.save(root)
        self.refresh()

    def of(self, path: str) -> Root | None:
        return next((root for root in reversed(self.active) if is_within(path, root.path)), None)

    def why_offline(self, root: Root) -> str:
        """Say why the root cannot be used. The answer is empty if it is online."""
        try:
            if os.path.realpath(root.path, strict=True) != root.path:
                return "it has become a link to another folder"
            found = read_marker(root.path)
            if found == root.marker and (found or identity_of(root.path) == root.identity):
                return ""
            if is_same_folder(root) or self._has_witness(root):
                return ""
        except OSError as error:
            if was_deleted(root):
                return "it was deleted or renamed; if that is for good, run `dedupd forget` on it"
            missing = isinstance(error, FileNotFoundError)
            return f"it is missing; {_REMEDY}" if missing else str(error.strerror)
        return f"it is not the folder that was indexed; {_REMEDY}"

    def _has_witness(self, root: Root) -> bool:
        """Recognise a root that has no marker by finding one of its files unchanged."""
        if not root.marker and identity_of(root.path) == root.identity:
            return True
        for entry in islice(self._folders.entries_under(root.path), _WITNESSES):
            with suppress(OSError):
                stat = system.lstat(entry.path)
                if (stat.st_size, stat.st_mtime_ns) == entry.stamp[:2]:
                    return True
        return False

    def mark(self, root: Root) -> None:
        """Leave a marker in an online root, to tell it from its empty mount point later."""
        marker = read_marker(root.path)
        if not marker:
            with suppress(OSError):  # read-only
                fresh = root.marker or secrets.token_hex(16)
                note = "\nThis file shows dedupd that the drive with this folder is plugged in.\n"
                durable.write_file(os.path.join(root.path, MARKER), (fresh + note).encode(), 0o644)
                marker = fresh
                give_to_owner_of(os.path.join(root.path, MARKER), root.path)
                native.hide(os.path.join(root.path, MARKER))
        before, root.marker = replace(root), marker
        note_identity(root)
        if root != before:
            self.save(root)

    def has_lost_marker(self, root: Root) -> bool:
        return bool(root.marker) and not read_marker(root.path)

    def is_online(self, path: str) -> bool:
        """Whether `path` is in an active root that is online, and its own drive is mounted."""
        root = self.of(path)
        if not root or self.why_offline(root):
            return False
        needed = [mount for mount in root.mounts if is_within(path, mount)]
        return not needed or set(needed) <= Mounts().types.keys()

    def offline_places(self) -> list[str]:
        """The active roots, and the drives in them, that are offline."""
        places = (place for root in self.active for place in (root.path, *root.mounts))
        return [place for place in places if not self.is_online(place)]

    def taking_part(self) -> list[str]:
        """The active roots of which all or some takes part."""
        named = list(map(self.of, self._named))
        return [root.path for root in self.active if root.watched or root in named]
