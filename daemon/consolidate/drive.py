"""List all that is on a drive, hidden or not, but for known litter."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dedupd.daemon.decide.places import KEEP_FILE
from dedupd.daemon.quarantine.record import QUARANTINE, RECORDS
from dedupd.daemon.roots.registry import MARKER

# What a system or dedupd itself keeps, and can make again. The trash is no litter.
_LITTER_FOLDERS = re.compile(
    r"\.(?:spotlight-v100|fseventsd|@__thumb)|system volume information", re.IGNORECASE
)
_LITTER_FILES = re.compile(
    rf"\.ds_store|(?:eh)?thumbs\.db|desktop\.ini|\.localized|\.nomedia|{re.escape(MARKER)}"
    rf"|{re.escape(KEEP_FILE)}|\.metadata_never_index|syno(?:photo|file)_thumb_\w+\.jpg"
    r"|synoindex_media_info",
    re.IGNORECASE,
)
_APPLE_DOUBLE, _APPLE_DOUBLE_BYTES = b"\0\x05\x16\x07", 4096
_APPLE_ATTRIBUTE = re.compile(rb"com\.apple\.([\w.:#]+)\0")
_APPLE_BOOKKEEPING = {b"quarantine", b"provenance", b"macl", b"lastuseddate#PS"}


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
                    elif not _is_litter_file(item):
                        listing.files.append(item.path)
        except OSError as error:
            listing.problem = f"the folder cannot be listed: {error.strerror}"
        listing.files.sort()
        stack += sorted(folders, reverse=True)
        yield listing


def _is_litter_folder(item: os.DirEntry[str]) -> bool:
    is_records = item.path.endswith(f"/{QUARANTINE}/{RECORDS}")
    return is_records or bool(_LITTER_FOLDERS.fullmatch(item.name))


def _is_litter_file(item: os.DirEntry[str]) -> bool:
    is_apple_double = item.name.startswith("._") and _is_bare_apple_double(item.path)
    return is_apple_double or bool(_LITTER_FILES.fullmatch(item.name))


def _is_bare_apple_double(path: str) -> bool:
    """macOS leaves one beside each file on a card. It can hold Finder's tags and comments too."""
    try:
        with open(path, "rb") as file:
            data = file.read(_APPLE_DOUBLE_BYTES + 1)
    except OSError:
        return False
    names, finder_info = _APPLE_ATTRIBUTE.findall(data), data[50:82]
    # The count of its attributes follows the header of their block.
    count = int.from_bytes(data[118:120]) if data[84:88] == b"ATTR" else 0
    is_plain = len(names) == count and _APPLE_BOOKKEEPING.issuperset(names)
    is_small = data.startswith(_APPLE_DOUBLE) and len(data) <= _APPLE_DOUBLE_BYTES
    return is_small and is_plain and not any(finder_info[8:])
