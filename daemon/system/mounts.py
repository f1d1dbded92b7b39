"""What is mounted where, and what each filesystem can be trusted with."""

import os

from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import is_top, is_within

_NETWORK = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "9p", "ceph", "afs", "glusterfs"),
    *("lustre", "davfs", "fuse.sshfs", "fuse.rclone", "fuse.glusterfs", "fuse.s3fs"),
    "fuse.gvfsd-fuse",
}
_INVENTED_INODES = frozenset(("vfat", "msdos", "exfat", "fuseblk", "cifs", "smb3", "smbfs"))
_WINDOWS_NAMES = _INVENTED_INODES | {"ntfs", "ntfs3", "fuse"}  # ntfs-3g may not say what it is
# NTFS, exFAT, sshfs and many others report a date that a program can set, or none at all.
_TRUE_CTIME = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs"),
    *("tmpfs", "overlay", "ecryptfs", "apfs", "hfs"),
}


class Mounts:
    """A snapshot of the mount table."""

    def __init__(self) -> None:
        self.types = native.mount_table()

    def point_of(self, path: str) -> str:
        while path not in self.types and not is_top(path):
            path = os.path.dirname(path)
        return path

    def type_at(self, path: str) -> str:
        point = self.point_of(path)
        return self.types.get(point, "cifs" if point.startswith("\\\\") else "")

    def inside(self, folder: str) -> dict[str, str]:
        return {p: kind for p, kind in self.types.items() if is_within(p, folder) and p != folder}

    def is_network(self, path: str) -> bool:
        return self.type_at(path) in _NETWORK

    def is_silent(self, path: str) -> bool:
        """Whether files can change there without an event."""
        kind = self.type_at(path)
        return kind in _NETWORK or kind == "virtiofs" or _is_fuse(kind)

    def keeps_true_ctime(self, path: str) -> bool:
        """Whether every write to a file there changes its ctime."""
        return self.type_at(path) in _TRUE_CTIME

    def has_windows_names(self, path: str) -> bool:
        """Whether a name there must be one that Windows allows."""
        return native.has_windows_names or self.type_at(path) in _WINDOWS_NAMES

    def keeps_inodes(self, path: str) -> bool:
        """Whether a file has the same inode number after a remount."""
        kind = self.type_at(path)
        return kind not in _INVENTED_INODES and not _is_fuse(kind)


def _is_fuse(kind: str) -> bool:
    """Linux's fuseblk does not count: it is a local disk that only this machine writes to."""
    return kind.partition(".")[0] == "fuse" or kind.startswith(("macfuse", "osxfuse", "fusefs"))
