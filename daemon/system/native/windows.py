"""Windows. A file's rights come from its folder, so owners and modes are left alone."""

import ctypes
import errno
import io
import os
import pickle
import re
import select
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from socket import socket
from string import ascii_uppercase
from typing import Any

from dedupd.daemon.system.native import service_files
from dedupd.daemon.system.native.interface import Service, System
from dedupd.index import system

assert sys.platform == "win32"
import msvcrt  # noqa: E402
from socket import fromshare  # noqa: E402

from dedupd.daemon.system.native import ntfs  # noqa: E402
from dedupd.index.system import win32  # noqa: E402
from dedupd.index.system.win32 import check, kernel  # noqa: E402

_WRITE_THROUGH, _REMOTE = 8, 4
_LOCKED_BYTE = 1 << 40  # far past the end, since nobody else may read a byte that is locked
_PAUSE_SECONDS, _TRIES, _SIGNAL_SECONDS = 0.01, 200, 0.5
_NO_ERROR_BOXES, _TERMINAL_CODES = 0x8003, 4
_TYPES = {"fat": "vfat", "fat32": "vfat", "cdfs": "iso9660"}  # as Linux calls them
_SYSTEM32 = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
_TOAST = r"""
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows, ContentType=WindowsRuntime]
$toast = $manager::GetTemplateContent('ToastText02')
$lines = $toast.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:TOAST_TITLE
$lines.Item(1).InnerText = $env:TOAST_BODY
$sender = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($sender).Show([Windows.UI.Notifications.ToastNotification]::new($toast))
"""


class Windows(System):
    """Each method is described in `System`."""

    has_windows_names, expands_patterns, longest_path = True, False, 32_000
    # With 0o700, Python names this user in its rights, and no other computer could read it.
    quarantine_mode = 0o777
    stop_signals = signal.SIGTERM, signal.SIGINT, signal.SIGBREAK
    file_for_claims = os.path.join(_SYSTEM32, "ntdll.dll")

    def own_folder(self, kind: str) -> str:
        import platformdirs

        return os.path.join(platformdirs.user_data_dir("dedupd", appauthor=False), kind)

    def short_lived_folders(self, home: str) -> list[str]:
        caches = r"AppData\Local\Temp", r"AppData\Local\Microsoft\Windows\INetCache", ".cache"
        return [os.path.join(home, each) for each in caches]

    def mount_table(self) -> dict[str, str]:
        """A drive that is mounted in a folder is a link, and is known by its own top."""
        drives, minute = kernel.GetLogicalDrives(), int(time.monotonic() // 60)
        tops = (f"{letter}:\\" for n, letter in enumerate(ascii_uppercase) if drives >> n & 1)
        return {top: _type_of(top, minute) for top in tops}

    def filesystem_id(self, path: str) -> int:
        return os.stat(path).st_dev % 2**32  # Python 3.11 gives only that much of it

    def birth_of(self, path: str) -> int:
        with win32.opened(path, win32.READ_ATTRIBUTES) as handle:
            return max(0, win32.made_and_changed(handle)[0]) if ntfs.is_at(handle) else 0

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def stored_name(self, path: str) -> str:
        return win32.stored_name(path)

    def may_write_in(self, folder: str) -> bool:
        with suppress(OSError), win32.opened(folder, win32.WRITE):
            return True
        return False

    def rename_exclusively(self, source: str, target: str) -> None:
        check(kernel.MoveFileExW(source, target, _WRITE_THROUGH), source)

    def replace(self, source: str, target: str) -> None:
        for _ in range(_TRIES):
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(_PAUSE_SECONDS)
        os.replace(source, target)

    def unlink(self, path: str) -> None:
        try:
            os.unlink(path)
        except PermissionError:
            if not os.lstat(path).st_file_attributes & stat.FILE_ATTRIBUTE_READONLY:
                raise
            os.chmod(path, stat.S_IWRITE)
            os.unlink(path)

    def sync_folder(self, folder: str) -> None:
        """Not every filesystem allows it, and a rename is written through in any case."""
        with suppress(PermissionError), win32.opened(folder, win32.WRITE) as handle:
            kernel.FlushFileBuffers(handle)

    def is_open_for_writing(self, path: str) -> bool:
        return self._is_refused(path, win32.READ)

    def is_in_use(self, path: str) -> bool:
        return self._is_refused(path, win32.READ | win32.DELETE)

    def _is_refused(self, path: str, access: int) -> bool:
        try:
            if not system.is_placeholder(path):
                with win32.opened(path, access, win32.SHARE_READ | win32.SHARE_DELETE):
                    pass
        except OSError as error:
            return self.is_about_a_busy_file(error)
        return False

    def is_about_a_busy_file(self, error: OSError) -> bool:
        return error.winerror == win32.SHARING_VIOLATION

    def attribute_names(self, path: str) -> list[str]:
        return ntfs.streams_of(path)

    def attribute_of(self, path: str, name: str) -> bytes:
        return ntfs.read_stream(path, name)

    def set_attribute(self, descriptor: int, name: str, value: bytes) -> None:
        ntfs.write_stream(descriptor, name, value)

    def has_much_room(self, descriptor: int) -> bool:
        return False

    def own_user(self) -> int:
        return 0

    def set_mode(self, file: str | int, mode: int) -> None:
        pass

    def set_owner(self, file: str | int, uid: int, gid: int) -> None:
        pass

    def set_date(self, descriptor: int, mtime_ns: int) -> None:
        date = win32.as_file_time(mtime_ns)
        check(kernel.SetFileTime(win32.handle_of(descriptor), None, date, date))

    def open_folder(self, folder: str) -> int:
        flags = win32.FOLDERS_TOO | win32.NOT_FOLLOWING
        handle = win32.create(folder, win32.WRITE | win32.READ_ATTRIBUTES, flags=flags)
        return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)

    def keep_private(self, path: str) -> None:
        ntfs.give_only_to_this_user(path)

    def hide(self, path: str) -> None:
        with suppress(OSError):
            if not (now := os.lstat(path).st_file_attributes) & stat.FILE_ATTRIBUTE_HIDDEN:
                kernel.SetFileAttributesW(path, now | stat.FILE_ATTRIBUTE_HIDDEN)

    def lock(self, descriptor: int, is_exclusive: bool, wait: bool) -> None:
        """It asks again and again, since Ctrl-C would not end a wait in the kernel."""
        while not win32.lock(descriptor, _LOCKED_BYTE, 1, is_exclusive):
            if not wait:
                raise BlockingIOError(errno.EAGAIN, "it is locked")
            time.sleep(_PAUSE_SECONDS)

    def claim(self, descriptor: int, byte: int) -> None:
        while not win32.lock(descriptor, byte, 1, is_exclusive=False):  # another is just asking
            time.sleep(_PAUSE_SECONDS)

    def is_claimed(self, descriptor: int, start: int, length: int) -> bool:
        """The only way to ask is to lock it, which another that asks may be doing too."""
        for _ in range(10):
            if win32.lock(descriptor, start, length, is_exclusive=True):
                win32.unlock(descriptor, start, length)
                return False
            time.sleep(_PAUSE_SECONDS)
        return True

    def start(
        self, command: list[str], sockets: Sequence[socket], is_apart: bool, **options: Any
    ) -> "subprocess.Popen[bytes]":
        """A socket is shared with one process, so this skips the launcher of a venv."""
        process = subprocess.Popen(
            [getattr(sys, "_base_executable", sys.executable), *command],
            stdin=subprocess.PIPE,
            env=dict(options.pop("env", os.environ), __PYVENV_LAUNCHER__=sys.executable),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
            **options,
        )
        assert process.stdin
        with suppress(OSError), process.stdin:
            process.stdin.write(pickle.dumps([each.share(process.pid) for each in sockets]))
        return process

    def sockets_from_parent(self) -> list[socket]:
        return [fromshare(each) for each in pickle.load(sys.stdin.buffer)]

    def stop_own_process(self) -> None:
        signal.raise_signal(signal.SIGTERM)

    def readable(self, sockets: Iterable[int], seconds: float | None) -> list[int]:
        """No signal interrupts `select` here."""
        listed, end = list(sockets), time.monotonic() + (1e9 if seconds is None else seconds)
        while True:
            left = max(0, end - time.monotonic())
            ready: list[int] = select.select(listed, [], [], min(left, _SIGNAL_SECONDS))[0]
            if ready or left <= _SIGNAL_SECONDS:
                return ready

    def become_a_worker(self) -> None:
        kernel.SetErrorMode(_NO_ERROR_BOXES)

    def run_only_when_idle(self) -> None:
        import psutil

        with suppress(OSError, psutil.Error):
            psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)

    def prepare_terminal(self) -> None:
        for name in ("stdout", "stderr"):
            stream = getattr(sys, name)
            if stream is None:  # the Task Scheduler has started it, with no window
                setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
            elif isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
                handle, mode = win32.handle_of(stream.fileno()), win32.Dword()
                if kernel.GetConsoleMode(handle, ctypes.byref(mode)):
                    kernel.SetConsoleMode(handle, mode.value | _TERMINAL_CODES)

    def command_line(self, words: Sequence[str]) -> str:
        """In PowerShell, where nothing has a meaning between single quotes."""
        quoted = ("'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'" for word in words)
        pairs = zip(words, quoted, strict=True)
        return " ".join(w if re.fullmatch(r"[\w:\\./-]+", w) else q for w, q in pairs)

    def notify(self, title: str, body: str) -> bool:
        shell = os.path.join(_SYSTEM32, r"WindowsPowerShell\v1.0\powershell.exe")
        return not subprocess.run(
            [shell, "-NoProfile", "-NonInteractive", "-Command", _TOAST],
            env=os.environ | {"TOAST_TITLE": title, "TOAST_BODY": body},
            creationflags=subprocess.CREATE_NO_WINDOW,
        ).returncode

    def service(self, arguments: list[str]) -> Service:
        return service_files.for_task_scheduler(self.own_folder("config"), ntfs.user(), arguments)


@lru_cache(maxsize=32)
def _type_of(drive: str, minute: int) -> str:
    """Not as psutil does it, which waits for each share and asks each drive every time."""
    if kernel.GetDriveTypeW(drive) == _REMOTE:
        return "cifs"
    name = ctypes.create_unicode_buffer(32)
    with suppress(OSError), win32.opened(drive, win32.READ_ATTRIBUTES) as handle:
        kernel.GetVolumeInformationByHandleW(handle, None, 0, None, None, None, name, len(name))
    return _TYPES.get(name.value.lower(), name.value.lower())
