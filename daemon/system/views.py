"""Tell a second copy of a file from a second view of it.

A pool, an overlay, a FUSE mount or a network share can show one file under two paths, with another
device and inode. Time stamps cannot settle which it is, so this module looks for proof.
"""

import errno
import os
import secrets
import socket
import time
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import relative
from dedupd.index import system


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


_MEMORY = _kinds("tmpfs ramfs rootfs")
# These store their own files. Any kind that is not listed may be showing another's.
_DISKS = _MEMORY | _kinds(
    "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs jfs reiserfs nilfs2 vfat msdos exfat ntfs ntfs3"
    " fuseblk hfs hfsplus refs apfs ufs iso9660 cd9660 udf squashfs erofs"
)
# These merge several folders under their own names. A new file may land in any one of those.
_MERGERFS = "fuse.mergerfs"
_POOLS = _kinds(f"{_MERGERFS} fuse.shfs overlay fuse.fuse-overlayfs fuse.unionfs aufs")
_SHARES = _kinds("nfs nfs4 cifs smb3 smbfs afpfs fuse.sshfs fuse.bindfs virtiofs 9p")
# These ask what is behind them about a name that they have not seen. rclone, for one, does not.
_NOTICE_NEW_NAMES = (_DISKS | _POOLS | _SHARES) - {"fuse.fuse-overlayfs"}
_WRITE_STRAIGHT_THROUGH = _DISKS | _SHARES | {"fuse.rclone"}
_REMEMBERED_SECONDS = 60
_SAME_TIME_NS = 2 * 10**9  # FAT keeps times to two seconds


class _Folder(NamedTuple):
    path: str
    kind: str
    mount_point: str


def _period() -> int:
    """Part of each cache's key, since drives come and go."""
    return int(time.monotonic() // _REMEMBERED_SECONDS)


@lru_cache(maxsize=4096)
def _folder(path: str, device: int, period: int) -> _Folder:
    mounts = Mounts()
    return _Folder(path, mounts.type_at(path), mounts.point_of(path))


def _folder_of(path: str, device: int) -> _Folder:
    return _folder(os.path.dirname(path), device, _period())


def is_in_memory(folder: str) -> bool:
    device = 0
    with suppress(OSError):
        device = system.stat(folder).st_dev
    return _folder(folder, device, _period()).kind in _MEMORY


def may_be_view(folder: str) -> bool:
    """Whether this folder, or one in it, may show files that are stored somewhere else."""
    mounts = Mounts()
    return not _DISKS.issuperset([mounts.type_at(folder), *mounts.inside(folder).values()])


def may_hide_another(path: str, device: int) -> bool:
    """mergerfs shows one of the files that its disks have at a path, but moves or deletes all."""
    return _folder_of(path, device).kind == _MERGERFS and len(_paths_on_disks(path)) != 1


def require_one_on_disk(path: str) -> None:
    """A rename in the pool can fail on one of its disks, and mergerfs then deletes that file."""
    if len(stored := _paths_on_disks(path)) > 1:
        problem = f"its pool has several files at this path ({', '.join(stored)})"
        raise OSError(errno.EEXIST, f"{problem}; move them yourself, on their disks", path)


def _paths_on_disks(path: str) -> list[str]:
    """Where mergerfs stores a file. It is empty if the pool does not say."""
    with suppress(OSError):
        listed = native.attribute_of(path, "user.mergerfs.allpaths")
        return [os.fsdecode(each) for each in listed.split(b"\0") if each]
    return []


def may_be_one_file(keeper: str, other: str, only_reads_other: bool = False) -> bool:
    """False only if the two are known to be stored apart. Raises OSError if either is gone."""
    (keeper, ours), (other, theirs) = _as_stored(keeper), _as_stored(other)
    if os.path.samestat(ours, theirs):
        return True
    a, b = _folder_of(keeper, ours.st_dev), _folder_of(other, theirs.st_dev)
    if ours.st_size != theirs.st_size or {a.kind, b.kind} <= _DISKS:
        return False
    if {a.kind, b.kind} <= _DISKS | _POOLS:  # a pool never renames what it shows
        short, long = sorted(
            (os.sep + relative(keeper, a.mount_point), os.sep + relative(other, b.mount_point)),
            key=len,
        )
        if not long.endswith(short):
            return False
    # Some views make up their files' times, so a file of the same name is tested as well.
    has_same_time = abs(ours.st_mtime_ns - theirs.st_mtime_ns) <= _SAME_TIME_NS
    has_same_name = os.path.basename(keeper).lower() == os.path.basename(other).lower()
    if a.path == b.path:
        return keeper == other
    if not (has_same_time or has_same_name):
        return False
    is_one_folder = _is_one_folder(a, b, only_reads_other, _period())
    if is_one_folder and not has_same_name:  # a share may respell a name, but then lists only one
        return not os.path.lexists(os.path.join(a.path, os.path.basename(other)))
    return has_same_time if is_one_folder is None else is_one_folder


def _as_stored(path: str) -> tuple[str, os.stat_result]:
    """The file on its own disk, if it is in a mergerfs pool whose disks are in sight."""
    shown = system.lstat(path)
    if _folder_of(path, shown.st_dev).kind == _MERGERFS:
        for stored in map(os.path.realpath, _paths_on_disks(path)[:1]):
            with suppress(OSError):
                found = system.lstat(stored)
                if (found.st_size, found.st_ctime_ns) == (shown.st_size, shown.st_ctime_ns):
                    return stored, found
    return path, shown


@lru_cache(maxsize=4096)
def _is_one_folder(keepers: _Folder, others: _Folder, only_reads: bool, period: int) -> bool | None:
    """None if there is no telling. The other folder is written in only as a last resort."""
    if only_reads:
        return _shows_in(keepers.path, others.path)
    directions, unseen = ((keepers, others), (others, keepers)), 0
    for made_in, sought_in in directions:
        shows = _shows_in(made_in.path, sought_in.path)
        if shows or (shows is False and _is_proof(made_in, sought_in)):
            return shows
        unseen += shows is False
    would_show = any(a.kind not in _POOLS and b.kind in _NOTICE_NEW_NAMES for a, b in directions)
    if unseen == len(directions) and (would_show or keepers.mount_point == others.mount_point):
        return False
    return False if _is_on_another_machine(keepers, others) else None


def _is_on_another_machine(*pair: _Folder) -> bool:
    """Whether one is on a local disk and the other on a share that this machine does not serve."""
    disks = [each for each in pair if each.kind in _DISKS]
    shares = [each for each in pair if each.kind in _SHARES]
    if not (disks and shares and (address := native.server_of(shares[0].mount_point))):
        return False
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as listener:
            listener.bind((address, 0))  # only one of this machine's own addresses can be bound
    except OSError as error:
        return error.errno == errno.EADDRNOTAVAIL
    return False


def _is_proof(made_in: _Folder, sought_in: _Folder) -> bool:
    """Whether a probe that does not show settles it, with none in the other direction."""
    if made_in.kind in _DISKS:
        return sought_in.kind in _NOTICE_NEW_NAMES
    # Behind a share there may be a pool, which puts the probe on another of its disks.
    has_pool = any(k in _POOLS for point, k in Mounts().types.items() if point != "/")
    return made_in.kind in _WRITE_STRAIGHT_THROUGH and sought_in.kind in _DISKS and not has_pool


def _shows_in(folder: str, other: str) -> bool | None:
    """Make a probe in `folder`, and look for it in `other`. None if it cannot be made.

    The probe is an empty hidden folder, since some mounts send a new file on only seconds later.
    """
    name = f".dedupd-probe-{secrets.token_hex(8)}"
    try:
        os.mkdir(os.path.join(folder, name))
    except OSError:
        return None
    try:
        return os.path.lexists(os.path.join(other, name))
    finally:
        with suppress(OSError):
            os.rmdir(os.path.join(folder, name))
