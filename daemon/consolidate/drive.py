"""List all that is on a drive, hidden or not, but for known litter."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from dedupd.daemon.quarantine.record import QUARANTINE, RECORDS
from dedupd.daemon.roots.litter import is_litter_file, is_litter_folder

# Where drives are mounted. An empty folder there is most likely one that is not.
_MOUNT_PLACES = re.compile(r"/(?:mnt|Volumes|volumeUSB\d+|(?:run/)?media)(?:/[^/]+){0,2}")


@dataclass(slots=True)
class Listing:
    """One folder's own contents."""

    folder: str
    identity: tuple[int, int] = (0, 0)  # its device and inode
    files: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # links, pipes and the like
    problem: str = ""  # why there may be more in it


def listings(top: str) -> Iterator[Listing]:
    """Parents before their children, in the order of their names."""
    stack = [top]
    while stack:
        listing, folders = Listing(stack.pop()), []
        try:
            found = os.stat(listing.folder)
            listing.identity = found.st_dev, found.st_ino
            with os.scandir(listing.folder) as items:
                for item in items:
                    if item.is_dir(follow_symlinks=False):
                        if not _is_litter_folder(item):
                            folders.append(item.path)
                    elif not item.is_file(follow_symlinks=False):
                        listing.others.append(item.path)
                    elif not is_litter_file(item.path):
                        listing.files.append(item.path)
        except OSError as error:
            listing.problem = f"the folder cannot be listed: {error.strerror}"
        listing.files.sort()
        stack += sorted(folders, reverse=True)
        yield listing


def _is_litter_folder(item: os.DirEntry[str]) -> bool:
    return item.path.endswith(f"/{QUARANTINE}/{RECORDS}") or is_litter_folder(item.name)


def looks_unmounted(folder: str) -> bool:
    with suppress(OSError):
        return bool(_MOUNT_PLACES.fullmatch(folder)) and not (
            os.listdir(folder) or os.path.ismount(folder)
        )
    return False
