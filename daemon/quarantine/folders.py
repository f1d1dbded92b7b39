"""Make a held file's folders, so that its owner may empty them and they expose nothing."""

import errno
import os
import stat

from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.record import RECORDS, HeldFile, QuarantineRecord
from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import restrict_folder
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import below
from dedupd.index import system

_SPARE_BYTES = 32  # of a path: for the name of a partial copy, or a note such as " (restored)"


def make_quarantine(root: str, quarantine: str) -> None:
    records = os.path.join(quarantine, RECORDS)
    transfer.refuse_links(records)
    durable.make_folders(records, native.quarantine_mode)
    if os.path.basename(quarantine).startswith("."):
        native.hide(quarantine)
    owner = system.stat(root)
    # The quarantine itself goes last: as long as it is ours, so may be the folders in it.
    if system.stat(quarantine).st_uid == native.own_user() != owner.st_uid:
        for name in (*os.listdir(quarantine), ""):
            restrict_folder(os.path.join(quarantine, name), 0o700, owner)
    restrict_folder(quarantine, 0o700)
    restrict_folder(records, 0o700, system.stat(quarantine))


def require_short_paths(held: QuarantineRecord) -> None:
    longest = max(len(os.fsencode(path)) for part in held.parts for path in (part.path, part.held))
    if longest + _SPARE_BYTES > native.longest_path:
        raise OSError(errno.ENAMETOOLONG, "its path in the quarantine would be too long")


def require_privacy(held: QuarantineRecord) -> None:
    """A filesystem without modes, such as exFAT, leaves the quarantine open to every user."""
    for part in held.parts if system.stat(held.quarantine).st_mode & stat.S_IXOTH else ():
        shared = os.path.commonpath([part.path, held.quarantine])
        if _is_open_to_all(held.quarantine, shared) and not _is_open_to_all(part.path, shared):
            raise OSError(errno.EACCES, "it is private, and the quarantine's filesystem is not")


def make_way(held: QuarantineRecord, part: HeldFile) -> None:
    """Makes the part's folders, each no more open than the one that it stands for is now."""
    transfer.make_way(part.held, part.path)
    ours = below(os.path.dirname(part.held), held.quarantine)
    for folder, model in zip(ours, below(os.path.dirname(part.path), held.root), strict=False):
        found = system.stat(model)
        restrict_folder(folder, found.st_mode | stat.S_IRWXU, found)


def _is_open_to_all(path: str, top: str) -> bool:
    modes = (system.stat(step).st_mode for step in below(path, top))
    return all(mode & (stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH) for mode in modes)
