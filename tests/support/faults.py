"""Make the Nth file or store operation fail, or end the process."""

import errno
import itertools
import os
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

import pytest
from systems import IS_WINDOWS
from world import QUARANTINE

from dedupd.daemon.quarantine import additions
from dedupd.daemon.system.native import native
from dedupd.index.errors import DedupdError
from dedupd.index.storage import store

OPERATIONS = [
    *((os, name) for name in ("open", "write", "fsync", "replace", "rename", "link", "unlink")),
    *((os, name) for name in ("mkdir", "rmdir", "ftruncate", "chmod", "utime")),
    (native, "rename_exclusively"),
    (store.Store, "_commit"),
]
_SYNCS = "fsync", "sync_folder"
if IS_WINDOWS:
    from dedupd.index.system import win32

    OPERATIONS += [(win32, "create"), (native, "sync_folder"), (native, "set_date")]


class Crash(BaseException):
    """Nothing catches it, and no operation succeeds after it."""


def _only_opens(name, args, options):
    if name == "create":
        return options["how"] == win32.OPEN_EXISTING
    return name == "open" and not args[1] & os.O_CREAT


@contextmanager
def fault_at(number, crash, only_changes=False, only_syncs=False):
    """Yields a list that is filled if the fault was reached."""
    count, reached = itertools.count(1), []

    def faulty(name, real):
        def operation(*args, **options):
            if name == "create" and "how" not in options:  # Windows opens a file to look at it
                return real(*args, **options)
            is_idle = name in _SYNCS or _only_opens(name, args, options)
            counts = name in (*_SYNCS, "_commit") if only_syncs else not (only_changes and is_idle)
            if counts and next(count) == number:
                reached.append(name)
                if name == "write":
                    real(args[0], args[1][: len(args[1]) // 2])
                if not crash:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            if reached and crash:
                raise Crash
            return real(*args, **options)

        return operation

    with pytest.MonkeyPatch.context() as patch, suppress(Crash, OSError, DedupdError):
        for owner, name in OPERATIONS:
            patch.setattr(owner, name, faulty(name, getattr(owner, name)))
        yield reached


def refuse(code):
    def refusal(*_, **__):
        raise OSError(code, os.strerror(code))

    return refusal


class _OneAtATime(ThreadPoolExecutor):
    def submit(self, *call):
        wait([future := super().submit(*call)])
        return future


def force_moves_by(way, monkeypatch):
    """Each way in which a file is moved, as a filesystem would force it."""
    rename, open_store = native.rename_exclusively, store.lmdb.open

    def across_devices(source, target):
        if (QUARANTINE in source) != (QUARANTINE in target):
            refuse(errno.EXDEV)()
        rename(source, target)

    if way == "copy":
        monkeypatch.setattr(native, "rename_exclusively", across_devices)
    elif way != "rename":
        monkeypatch.setattr(native, "rename_exclusively", refuse(errno.EINVAL))
    if way == "placeholder":
        monkeypatch.setattr(os, "link", refuse(errno.EPERM))
    # Or the Nth operation would not be the same one in every run.
    monkeypatch.setattr(additions, "ThreadPoolExecutor", _OneAtATime)
    # These crashes spare the kernel, so syncing would only cost time.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    if IS_WINDOWS:
        monkeypatch.setattr(native, "sync_folder", lambda _: None)
    monkeypatch.setattr(store.lmdb, "open", lambda *a, **k: open_store(*a, **k | {"sync": False}))
