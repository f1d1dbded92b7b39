"""Linux."""

import ctypes
import errno
import os
import re
import signal
import socket
import struct
import sys
import time
from contextlib import suppress
from functools import cache

from dedupd.daemon.system.native import service_files
from dedupd.daemon.system.native.interface import CannotShareError, Service
from dedupd.index.errors import ChangedError
from dedupd.index.system import open_file

assert sys.platform == "linux"
import fcntl  # noqa: E402

from dedupd.daemon.system.native.posix import Posix, xdg_folder  # noqa: E402

_LIBC = ctypes.CDLL(None, use_errno=True)
_AT_FDCWD, _RENAME_NOREPLACE, _STATX_BTIME = -100, 1, 0x800
_IN_DELETE_SELF, _IN_MOVE_SELF = 0x400, 0x800
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_FIDEDUPERANGE = 0xC0189436
# struct file_dedupe_range with one file_dedupe_range_info, from linux/fs.h.
_REQUEST = struct.Struct("=QQHHI qQQiI")
_BYTES_A_CALL = 16 << 20  # btrfs does no more at once
_CANNOT_SHARE = (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL, errno.EXDEV, errno.ENOSYS)


class Linux(Posix):
    """Each method is described in `System`."""

    observer, has_other_spellings, file_for_claims = "inotify", False, "/"

    def mount_table(self) -> dict[str, str]:
        return {point: row[2].decode() for point, row in _mounts().items()}

    def server_of(self, mount_point: str) -> str:
        row = _mounts().get(mount_point)
        found = row and re.search(rb"(?:^|,)addr=([\da-f.:]+)", row[3])
        return found[1].decode() if found else ""

    def birth_of(self, path: str) -> int:
        if not hasattr(_LIBC, "statx"):
            return 0
        found = ctypes.create_string_buffer(256)
        failed = _LIBC.statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found)
        known, seconds, nanoseconds = struct.unpack_from("I76xqI", found)
        return int(seconds * 10**9 + nanoseconds) if known & _STATX_BTIME and not failed else 0

    def may_write_in(self, folder: str) -> bool:
        """Asks more than access(), which ignores the capability that the systemd unit has."""
        if super().may_write_in(folder):
            return True
        with suppress(OSError), open("/proc/self/status") as status:
            line = next(line for line in status if line.startswith("CapEff:"))
            read_only = os.statvfs(folder).f_flag & os.ST_RDONLY
            return bool(int(line.split()[1], 16) & 2) and not read_only
        return False

    def sentinel_on(self, folder: str) -> int | None:
        if (descriptor := _LIBC.inotify_init1(os.O_CLOEXEC)) < 0:
            return None
        _LIBC.inotify_add_watch(descriptor, os.fsencode(folder), _IN_DELETE_SELF | _IN_MOVE_SELF)
        return int(descriptor)

    def rename_exclusively(self, source: str, target: str) -> None:
        if not hasattr(_LIBC, "renameat2"):
            raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
        old, new = os.fsencode(source), os.fsencode(target)
        if _LIBC.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE):
            raise OSError(code := ctypes.get_errno(), os.strerror(code), source, None, target)

    def release_cache(self, descriptor: int) -> None:
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

    def share_blocks(self, keeper: str, copy: str) -> None:
        try:
            _share(keeper, copy, os.O_RDONLY)
        except CannotShareError:
            # Before 4.20 Linux wants the copy open for writing. That comes second, because closing
            # such a file tells sync clients and galleries that it has changed.
            try:
                _share(keeper, copy, os.O_RDWR)
            except PermissionError:
                raise CannotShareError from None

    def is_open_for_writing(self, path: str) -> bool:
        """Linux refuses a read lease on such a file."""
        try:
            # This fails too while Samba or NFS holds a write lease on it for a client.
            descriptor = open_file(path)
            try:
                # A writer who opens it just now is announced by a signal: pick a harmless one.
                fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            finally:
                os.close(descriptor)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def attribute_names(self, path: str) -> list[str]:
        return os.listxattr(path, follow_symlinks=False)

    def attribute_of(self, path: str, name: str) -> bytes:
        return os.getxattr(path, name, follow_symlinks=False)

    def set_attribute(self, descriptor: int, name: str, value: bytes) -> None:
        os.setxattr(descriptor, name, value)

    def _lock_range(self, file: int, only_asks: bool, kind: int, start: int, length: int) -> int:
        command = fcntl.F_OFD_GETLK if only_asks else fcntl.F_OFD_SETLK
        asked = struct.pack("hhqqi0q", kind, os.SEEK_SET, start, length, 0)
        try:
            return int(struct.unpack_from("h", fcntl.fcntl(file, command, asked))[0])
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOLCK, errno.ENOTSUP):
                raise
            return fcntl.F_UNLCK  # many a NAS runs a kernel before 3.15, which has no such locks

    def cores(self) -> int:
        return len(os.sched_getaffinity(0))

    def keep_freed_memory(self, largest_block: int, total: int) -> None:
        if hasattr(_LIBC, "mallopt"):
            _LIBC.mallopt(_M_MMAP_THRESHOLD, largest_block)
            _LIBC.mallopt(_M_TRIM_THRESHOLD, total)

    def become_a_worker(self) -> None:
        """If memory runs out, Linux should end this process before it ends others."""
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("500")

    def run_only_when_idle(self) -> None:
        """Its reads get the idle class too."""
        super().run_only_when_idle()
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

    def this_boot(self) -> tuple[str, float]:
        return _boot_id(), time.clock_gettime(time.CLOCK_BOOTTIME)

    def tell_service_manager(self, address: str, message: bytes) -> None:
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message, socket.MSG_DONTWAIT, address)

    def has_screen(self) -> bool:
        return bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ))

    def can_notify(self) -> bool:
        return bool(os.environ.get("DBUS_SESSION_BUS_ADDRESS"))

    def notify(self, title: str, body: str) -> bool:
        import html

        from jeepney import DBusAddress, new_method_call
        from jeepney.io.blocking import open_dbus_connection
        from jeepney.wrappers import unwrap_msg

        name = "org.freedesktop.Notifications"
        service = DBusAddress("/org/freedesktop/Notifications", name, name)
        with open_dbus_connection("SESSION") as bus:
            ask = bus.send_and_get_reply
            if "body-markup" in unwrap_msg(ask(new_method_call(service, "GetCapabilities")))[0]:
                body = html.escape(body, quote=False)
            fields: tuple[object, ...] = ("dedupd", 0, "image-x-generic", title, body, [], {}, -1)
            unwrap_msg(ask(new_method_call(service, "Notify", "susssasa{sv}i", fields)))
        return True

    def service(self, arguments: list[str]) -> Service:
        return service_files.for_systemd(xdg_folder("XDG_CONFIG_HOME", "~/.config"), arguments)


def _mounts() -> dict[str, list[bytes]]:
    def unescaped(field: bytes) -> str:
        return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), field))

    with suppress(FileNotFoundError), open("/proc/self/mounts", "rb") as table:
        return {unescaped(row[1]): row for row in map(bytes.split, table)}
    return {}


@cache
def _boot_id() -> str:
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()
    return ""


def _share(keeper: str, copy: str, access: int) -> None:
    with open(open_file(keeper), "rb") as source, open(open_file(copy, access), "rb") as target:
        done, size = 0, os.fstat(source.fileno()).st_size
        while done < size:
            length = min(_BYTES_A_CALL, size - done)
            request = _REQUEST.pack(done, length, 1, 0, 0, target.fileno(), done, 0, 0, 0)
            try:
                answer = fcntl.ioctl(source.fileno(), _FIDEDUPERANGE, request)
                *_, shared, status, _ = _REQUEST.unpack(answer)
                if status < 0:
                    raise OSError(-status, os.strerror(-status), copy)
            except OSError as error:
                if error.errno in _CANNOT_SHARE:
                    raise CannotShareError from None
                raise
            if status or not shared:
                raise ChangedError(copy)
            done += shared
