"""Make a held file's folders, so that its owner may empty them and they expose nothing."""

import errno
import os
import stat
from contextlib import suppress

from dedupd.daemon.quarantine import transfer
from dedupd.daemon.quarantine.record import RECORDS, Held, Part
from dedupd.daemon.system import durable
from dedupd.daemon.system.paths import below

_SPARE_BYTES = 32  # of a path: for the name of a partial copy, or a note such as " (restored)"


def make_quarantine(held: Held) -> None:
    """Raises OSError if these files could not be held there, or not in private."""
    longest = max(len(os.fsencode(path)) for part in held.parts for path in (part.path, part.held))
    if longest + _SPARE_BYTES > os.pathconf("/", "PC_PATH_MAX"):
        raise OSError(errno.ENAMETOOLONG, "its path in the quarantine would be too long")
    records = os.path.join(held.quarantine, RECORDS)
    transfer.refuse_links(records)
    durable.make_folders(records, 0o700)
    owner = os.stat(held.root)
    # The quarantine itself goes last: as long as it is ours, so may be the folders in it.
    if os.stat(held.quarantine).st_uid == os.geteuid() != owner.st_uid:
        for name in (*os.listdir(held.quarantine), ""):
            _restrict(os.path.join(held.quarantine, name), 0o700, owner)
    _restrict(held.quarantine, 0o700)
    _restrict(records, 0o700, os.stat(held.quarantine))
    for part in held.parts:
        shared = os.path.commonpath([part.path, held.quarantine])
        if _is_open_to_all(held.quarantine, shared) and not _is_open_to_all(part.path, shared):
            raise OSError(errno.EACCES, "it is private, and the quarantine's filesystem is not")


def make_way(held: Held, part: Part) -> None:
    """Each folder is like the one that it stands for, which may have been closed since."""
    transfer.make_way(part.held, part.path)
    ours = below(os.path.dirname(part.held), held.quarantine)
    for folder, model in zip(ours, below(os.path.dirname(part.path), held.root), strict=False):
        found = os.stat(model)
        _restrict(folder, found.st_mode | stat.S_IRWXU, found)


def _restrict(folder: str, most: int, owner: os.stat_result | None = None) -> None:
    """By a descriptor, since the folder's owner could swap it for a link meanwhile."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            found = os.fstat(descriptor)
            if found.st_mode & ~most & 0o777:
                os.chmod(descriptor, found.st_mode & most & 0o777)
            if owner and (found.st_uid, found.st_gid) != (owner.st_uid, owner.st_gid):
                os.chown(descriptor, owner.st_uid, owner.st_gid)
        finally:
            os.close(descriptor)


def _is_open_to_all(path: str, top: str) -> bool:
    modes = (os.stat(step).st_mode for step in below(path, top))
    return all(mode & (stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH) for mode in modes)
