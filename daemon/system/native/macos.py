"""macOS."""

import ctypes
import os
import struct
import subprocess
import sys
from contextlib import suppress

from dedupd.daemon.system.native import service_files
from dedupd.daemon.system.native.interface import USER, Service

assert sys.platform != "win32"
import fcntl  # noqa: E402

import psutil  # noqa: E402
import xattr  # noqa: E402

from dedupd.daemon.system.native.posix import Posix  # noqa: E402

_LIBC = ctypes.CDLL(None, use_errno=True)
_RENAME_EXCL, _NOT_FOLLOWING = 4, 1
_ONLY_THE_NAME = struct.pack("HH5I", 5, 0, 1, 0, 0, 0, 0)  # an attrlist with ATTR_CMN_NAME
_F_FULLFSYNC, _F_OFD_SETLK, _F_OFD_GETLK = 51, 90, 92
_APPLESCRIPT = "on run a\ndisplay notification (item 2 of a) with title (item 1 of a)\nend run"


class MacOS(Posix):
    """Each method is described in `System`."""

    observer, file_for_claims = "fsevents", "/bin/sh"

    def mount_table(self) -> dict[str, str]:
        return {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}

    def birth_of(self, path: str) -> int:
        return int(getattr(os.stat(path), "st_birthtime", 0) * 1e9)

    def stored_name(self, path: str) -> str:
        found = ctypes.create_string_buffer(1024)
        room = ctypes.c_size_t(len(found))
        if _LIBC.getattrlist(os.fsencode(path), _ONLY_THE_NAME, found, room, _NOT_FOLLOWING):
            return ""
        start = 4 + struct.unpack_from("4xi", found)[0]
        return os.fsdecode(found.raw[start:].partition(b"\0")[0])

    def rename_exclusively(self, source: str, target: str) -> None:
        if _LIBC.renamex_np(os.fsencode(source), os.fsencode(target), _RENAME_EXCL):
            raise OSError(code := ctypes.get_errno(), os.strerror(code), source, None, target)

    def sync(self, descriptor: int) -> None:
        os.fsync(descriptor)
        with suppress(OSError):  # fsync leaves the data in the drive's cache
            fcntl.fcntl(descriptor, _F_FULLFSYNC)

    def attribute_names(self, path: str) -> list[str]:
        return [USER + name for name in xattr.listxattr(path, symlink=True)]

    def attribute_of(self, path: str, name: str) -> bytes:
        return bytes(xattr.getxattr(path, name.removeprefix(USER), symlink=True))

    def set_attribute(self, descriptor: int, name: str, value: bytes) -> None:
        if name.startswith(USER):
            xattr.setxattr(descriptor, name.removeprefix(USER), value)

    def _lock_range(self, file: int, only_asks: bool, kind: int, start: int, length: int) -> int:
        asked = struct.pack("qqihh", start, length, 0, kind, os.SEEK_SET)
        answer = fcntl.fcntl(file, _F_OFD_GETLK if only_asks else _F_OFD_SETLK, asked)
        return int(struct.unpack("qqihh", answer)[3])

    def notify(self, title: str, body: str) -> bool:
        command = ["/usr/bin/osascript", "-e", _APPLESCRIPT, title, body]
        return not subprocess.run(command).returncode

    def service(self, arguments: list[str]) -> Service:
        return service_files.for_launchd(os.path.expanduser("~"), os.getuid(), arguments)
