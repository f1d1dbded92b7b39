"""What is mounted where, and what each filesystem can be trusted with."""

import os
import re
import subprocess
from contextlib import suppress

from dedupd.daemon.system.paths import is_within

_NETWORK = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "9p", "ceph", "afs", "glusterfs"),
    *("lustre", "davfs", "fuse.sshfs", "fuse.rclone", "fuse.glusterfs", "fuse.s3fs"),
    "fuse.gvfsd-fuse",
}
_INVENTED_INODES = frozenset(("vfat", "msdos", "exfat", "fuseblk", "cifs", "smb3", "smbfs"))
_WINDOWS_NAMES = _INVENTED_INODES | {"ntfs", "ntfs3", "fuse"}  # ntfs-3g may not say what it is
# exFAT, sshfs and many others report a date that a program can set, or none at all.
_TRUE_CTIME = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs"),
    *("tmpfs", "overlay", "ecryptfs", "apfs", "hfs"),
}


class Mounts:
    """A snapshot of the mount table."""

    def __init__(self) -> None:
        self.types = _read_table()

    def point_of(self, path: str) -> str:
        while path not in self.types and path != "/":
            path = os.path.dirname(path)
        return path

    def type_at(self, path: str) -> str:
        return self.types.get(self.point_of(path), "")

    def inside(self, folder: str) -> dict[str, str]:
        return {p: kind for p, kind in self.types.items() if is_within(p, folder) and p != folder}

    def is_network(self, path: str) -> bool:
        return self.type_at(path) in _NETWORK

    def server_of(self, point: str) -> str:
        """The numeric address of an NFS or SMB share's server, where the system gives it."""
        with suppress(FileNotFoundError), open("/proc/self/mounts", "rb") as table:
            options = {_unescaped(row[1]): row[3] for row in map(bytes.split, table)}
            if found := re.search(rb"(?:^|,)addr=([\da-f.:]+)", options.get(point, b"")):
                return found[1].decode()
        return ""

    def is_silent(self, path: str) -> bool:
        """Whether files can change there without an event."""
        kind = self.type_at(path)
        return kind in _NETWORK or kind == "virtiofs" or _is_fuse(kind)

    def keeps_true_ctime(self, path: str) -> bool:
        """Whether every write to a file there changes its ctime."""
        return self.type_at(path) in _TRUE_CTIME

    def has_windows_names(self, path: str) -> bool:
        """Whether a name there must be one that Windows allows."""
        return self.type_at(path) in _WINDOWS_NAMES

    def keeps_inodes(self, path: str) -> bool:
        """Whether a file has the same inode number after a remount."""
        kind = self.type_at(path)
        return kind not in _INVENTED_INODES and not _is_fuse(kind)


def _is_fuse(kind: str) -> bool:
    """Linux's fuseblk does not count: it is a local disk that only this machine writes to."""
    return kind.partition(".")[0] == "fuse" or kind.startswith(("macfuse", "osxfuse", "fusefs"))


def _read_table() -> dict[str, str]:
    with suppress(FileNotFoundError), open("/proc/self/mounts", "rb") as table:
        rows = (line.split() for line in table)
        return {_unescaped(row[1]): row[2].decode() for row in rows}
    return parse_listing(os.fsdecode(subprocess.run(["/sbin/mount"], capture_output=True).stdout))


def parse_listing(listing: str) -> dict[str, str]:
    """Reads the mount table as `mount` prints it on macOS."""
    return dict(re.findall(r" on (/.*) \((\w+)", listing))


def _unescaped(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))
