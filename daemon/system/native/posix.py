"""What Linux and macOS do alike."""

import errno
import os
import select
import shlex
import signal
import stat
import subprocess
import sys
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from socket import socket
from typing import Any

from dedupd.daemon.system.native.interface import System
from dedupd.index.system import open_file

assert sys.platform != "win32"
import fcntl  # noqa: E402

_AMPLE_BYTES = 64 << 20


def xdg_folder(variable: str, default: str) -> str:
    folder = os.environ.get(variable, "")
    return folder if os.path.isabs(folder) else os.path.expanduser(default)


class Posix(System):
    """Each method is described in `System`."""

    longest_path = os.pathconf("/", "PC_PATH_MAX")
    stop_signals, reload_signals = (signal.SIGTERM, signal.SIGINT), (signal.SIGHUP,)

    def own_folder(self, kind: str) -> str:
        default = "~/.local/state" if kind == "state" else "~/.config"
        return os.path.join(xdg_folder(f"XDG_{kind.upper()}_HOME", default), "dedupd")

    def short_lived_folders(self, home: str) -> list[str]:
        data = xdg_folder("XDG_DATA_HOME", "~/.local/share")
        own = (f"{home}/{each}" for each in (".cache", ".thumbnails", ".Trash", "Library/Caches"))
        return [*own, f"{data}/Trash", xdg_folder("XDG_CACHE_HOME", "~/.cache")]

    def filesystem_id(self, path: str) -> int:
        return os.statvfs(path).f_fsid

    def exists(self, path: str) -> bool:
        return os.access(path, os.F_OK, effective_ids=True, follow_symlinks=False)

    def may_write_in(self, folder: str) -> bool:
        return os.access(folder, os.W_OK, effective_ids=True)

    def replace(self, source: str, target: str) -> None:
        os.replace(source, target)

    def unlink(self, path: str) -> None:
        os.unlink(path)

    def sync_folder(self, folder: str) -> None:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            self.sync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # SMB and FUSE may not offer it
                raise
        finally:
            os.close(descriptor)

    def has_much_room(self, descriptor: int) -> bool:
        disk = os.fstatvfs(descriptor)
        return disk.f_bavail * disk.f_frsize > _AMPLE_BYTES

    def own_user(self) -> int:
        return os.geteuid()

    def set_mode(self, file: str | int, mode: int) -> None:
        """On a Synology any chmod replaces the ACL, so it is called only if the mode differs."""
        if stat.S_IMODE(os.stat(file).st_mode) != mode:
            os.chmod(file, mode)

    def set_owner(self, file: str | int, uid: int, gid: int) -> None:
        with suppress(OSError, OverflowError):
            is_open = isinstance(file, int)
            found = os.stat(file, follow_symlinks=is_open)
            if found.st_gid != gid:
                os.chown(file, -1, gid, follow_symlinks=is_open)
            if found.st_uid != uid:
                os.chown(file, uid, -1, follow_symlinks=is_open)

    def set_date(self, descriptor: int, mtime_ns: int) -> None:
        os.utime(descriptor, ns=(mtime_ns, mtime_ns))

    def open_folder(self, folder: str) -> int:
        return open_file(folder, os.O_RDONLY | os.O_DIRECTORY)

    def keep_private(self, path: str) -> None:
        if os.stat(path).st_mode & 0o077:
            self.set_mode(path, 0o600)

    def lock(self, descriptor: int, is_exclusive: bool, wait: bool) -> None:
        kind = fcntl.LOCK_EX if is_exclusive else fcntl.LOCK_SH
        fcntl.flock(descriptor, kind | (0 if wait else fcntl.LOCK_NB))

    def claim(self, descriptor: int, byte: int) -> None:
        self._lock_range(descriptor, False, fcntl.F_RDLCK, byte, 1)

    def is_claimed(self, descriptor: int, start: int, length: int) -> bool:
        return self._lock_range(descriptor, True, fcntl.F_WRLCK, start, length) != fcntl.F_UNLCK

    @abstractmethod
    def _lock_range(self, file: int, only_asks: bool, kind: int, start: int, length: int) -> int:
        """A lock of the open file, not of the process. Gives the kind that is in its way."""

    def hold_back_reloads(self, is_held: bool) -> None:
        how = signal.SIG_BLOCK if is_held else signal.SIG_UNBLOCK
        signal.pthread_sigmask(how, self.reload_signals)

    def start(
        self, command: list[str], sockets: Sequence[socket], is_apart: bool, **options: Any
    ) -> "subprocess.Popen[bytes]":
        numbers = [each.fileno() for each in sockets]
        return subprocess.Popen(
            [sys.executable, *command, *map(str, numbers)],
            stdin=subprocess.DEVNULL,
            pass_fds=numbers,
            process_group=0 if is_apart else None,
            **options,
        )

    def sockets_from_parent(self) -> list[socket]:
        return [socket(fileno=int(number)) for number in sys.argv[1:]]

    def stop_own_process(self) -> None:
        os.kill(os.getpid(), signal.SIGTERM)

    def readable(self, sockets: Iterable[int], seconds: float | None) -> list[int]:
        poll = select.poll()
        for each in sockets:
            poll.register(each, select.POLLIN)
        return [each for each, _ in poll.poll(None if seconds is None else seconds * 1000)]

    def run_only_when_idle(self) -> None:
        with suppress(OSError):  # the system unit has done it already, and forbids the call
            os.nice(19)

    def command_line(self, words: Sequence[str]) -> str:
        return shlex.join(words)
