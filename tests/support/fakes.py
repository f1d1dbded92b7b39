"""What Wine and Linux lack of Windows and macOS, put in at the lowest level of the system modules.

They hold in this process only, so a test that uses one must also use `jobs_here`.
"""

import builtins
import os
import stat
from collections import defaultdict
from pathlib import Path

from pictures import put
from systems import IS_WINDOWS, IS_WINE

RECALL_ON_DATA_ACCESS = 0x400000


class Cloud:
    """Turns files into placeholders, and notes each that is opened to be read."""

    def __init__(self, monkeypatch):
        self._dates, self.downloaded = set(), []
        if IS_WINDOWS:
            from dedupd.index.system import win32, windows

            real = windows.attributes_in
            monkeypatch.setattr(
                windows, "attributes_in", lambda s: real(s) | RECALL_ON_DATA_ACCESS * self._has(s)
            )
            self._watch(monkeypatch, win32, "create", lambda access, *_: access & win32.READ)
        else:
            from dedupd.index.system import posix

            monkeypatch.setattr(posix, "HAS_PLACEHOLDERS", True)
            monkeypatch.setattr(posix, "_is_dataless", self._has)
            self._watch(monkeypatch, os, "open", lambda *_: True)
        self._watch(monkeypatch, builtins, "open", lambda *_: True)

    def _has(self, found):
        """By its date, since a listing on Windows gives no inode."""
        return stat.S_ISREG(found.st_mode) and found.st_mtime_ns in self._dates

    def _watch(self, monkeypatch, owner, name, reads):
        real = getattr(owner, name)

        def watched(path, *arguments, **options):
            opened = real(path, *arguments, **options)
            if not isinstance(path, int) and reads(*arguments) and self._has(os.lstat(path)):
                self.downloaded.append(path)
            return opened

        monkeypatch.setattr(owner, name, watched)

    def take(self, path):
        self._dates.add(path.stat().st_mtime_ns)

    def give_back(self, path):
        self._dates.remove(path.stat().st_mtime_ns)


def stream_writer(monkeypatch, folder):
    """Gives a file a stream. Linux and macOS show those of NTFS as attributes."""
    if not IS_WINDOWS:
        return lambda path, name, value: os.setxattr(path, f"user.{name}", value)
    if not IS_WINE:
        return lambda path, name, value: Path(f"{path}:{name}").write_bytes(value)
    from dedupd.daemon.system.native import ntfs

    streams = defaultdict(dict)  # by inode and name: the file that has its content

    def listed(path):
        return ["::$DATA", *(f":{name}:$DATA" for name in streams[os.stat(path).st_ino])]

    def path_of(path, name, _handle):
        return str(streams[os.stat(path).st_ino].get(name.removeprefix("user."), folder / "none"))

    def write(path, name, value):
        inode = path.stat().st_ino
        streams[inode][name] = put(folder / f"{inode}-{len(streams[inode])}", value)

    monkeypatch.setattr(ntfs, "listed_streams", listed)
    monkeypatch.setattr(ntfs, "_path_of_stream", path_of)
    return write
