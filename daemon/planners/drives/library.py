"""The library: the folders that must have everything, before a drive is safe to wipe."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from dedupd.daemon.engine.albums import with_albums
from dedupd.daemon.engine.context import Context
from dedupd.daemon.planners.drives.drive import Drive
from dedupd.daemon.planners.drives.folder_contents import FolderContents
from dedupd.daemon.policy import names, ranks
from dedupd.daemon.policy.files import File, Occasion, Rules
from dedupd.daemon.system import views
from dedupd.daemon.system.paths import folded, is_within, is_within_any, outermost
from dedupd.index import system
from dedupd.index.errors import DedupdError


@dataclass(frozen=True, slots=True)
class Library:
    """Its folders, and the rules by which a file in them stands in for one on a drive."""

    folders: tuple[str, ...]
    rules: Rules
    mirrors: tuple[str, ...] = ()  # inside those folders

    def __str__(self) -> str:
        return " and ".join(self.folders)

    def has(self, path: str) -> bool:
        return is_within_any(path, self.folders) and not is_within_any(path, self.mirrors)

    def temporary_folder_of(self, file: File) -> str:
        """The backup or downloads folder that a library file is in, if it is in one."""
        is_temporary = ranks.rank(file.place, replace(self.rules, prefer=self.folders))[1]
        is_named_so = names.is_passing(os.path.basename(file.place.passing))
        return file.place.passing if is_temporary and is_named_so else ""


def library_of(
    context: Context,
    prefer: tuple[str, ...],
    watch: list[str],
    destination: str,
    sources: Sequence[str],
) -> Library:
    """`prefer` is from the command line. `destination` is that of an import."""
    folders, roots = prefer or context.prefer, context.roots
    if root := roots.of(destination):
        # Drives that were copied into the library must not vouch for each other.
        top = destination if any(is_within(each, root.path) for each in sources) else root.path
        folders, prefer = (*folders, top), (*prefer, destination, top)
    if not folders:
        added = sorted((root for root in roots.active if root.watched), key=lambda root: root.order)
        folders = (*watch, *(root.path for root in added))[:1]
    if not folders:
        raise DedupdError("there is no library yet; name its folder with --prefer")
    rules = replace(context.rules(Occasion.CONTENT, prefer), across_owners=True)
    parts, named = (p.path for root in roots.active for p in roots.parts_of(root)), prefer + folders
    unasked = (part for part in parts if not any(is_within(each, part) for each in named))
    mirrors = tuple(filter(rules.may_be_a_mirror, unasked))
    return Library(outermost(folders), with_albums(context, rules), mirrors)


class FilesOnSource:
    """Tells which indexed files would go with the drive, by whatever path the index sees them."""

    def __init__(self, drive: Drive, roots: list[str]) -> None:
        self._folders: set[tuple[int, int]] = set()
        self._has_views = any(map(views.may_be_view, chain(drive.folders, roots)))
        self._by_name: dict[tuple[str, int], list[str]] = defaultdict(list)

    def add(self, listing: FolderContents) -> None:
        self._folders.add(listing.identity)
        for path in listing.files if self._has_views else ():
            with suppress(OSError):
                self._by_name[_name_and_size(path)].append(path)

    def has(self, keeper: str, apart_from: str) -> bool:
        """Whether it is the very file `apart_from` is left to the test of a keeper."""
        with suppress(OSError):
            found = system.stat(os.path.dirname(keeper))
            if (found.st_dev, found.st_ino) in self._folders:
                return True
            namesakes = self._by_name.get(_name_and_size(keeper), ()) if self._has_views else ()
            return any(views.may_be_one_file(keeper, p) for p in namesakes if p != apart_from)
        return True


def _name_and_size(path: str) -> tuple[str, int]:
    return folded(os.path.basename(path)), system.lstat(path).st_size
