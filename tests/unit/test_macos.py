"""What can be checked of macOS without a Mac: its mount table, FSEvents' flags, names and locks."""

import errno
import importlib
import os
import sys
from unittest.mock import Mock

import pytest
from faults import refuse
from systems import only_posix

from dedupd.daemon.pipeline.watch.watcher import _WANTED, Hints
from dedupd.daemon.system import claims, locks, mounts, paths
from dedupd.daemon.system.native import native

MOUNTS = {"/": "apfs", "/Users/me/NAS (old)": "macfuse", "/Volumes/Vault": "osxfuse"}


@only_posix
def test_macfuse_and_network_mounts_are_polled(monkeypatch):
    monkeypatch.setattr(native, "mount_table", lambda: MOUNTS | {"/Volumes/photos": "smbfs"})
    asked = ["/Users/me/a", "/Users/me/NAS (old)/a", "/Volumes/Vault/a", "/Volumes/photos/a"]
    assert list(map(mounts.Mounts().is_silent, asked)) == [False, True, True, True]


@pytest.mark.parametrize(("flags", "lost"), [(0x1, True), (0x3, True), (0x5, True), (0x100, False)])
def test_dropped_events_bring_a_scan(monkeypatch, flags, lost):
    if sys.platform != "darwin":
        monkeypatch.setitem(sys.modules, "_watchdog_fsevents", Mock())
    observer, hints = (
        importlib.import_module("dedupd.daemon.pipeline.watch.fsevents").observer_for(None),
        Hints(),
    )
    observer.schedule(Mock(), "/pictures", recursive=True, event_filter=_WANTED)
    [emitter] = observer.emitters
    emitter.queue_events = Mock()
    emitter.events_callback([b"/pictures"], [1], [flags], [1])
    while not observer.event_queue.empty():
        hints.add(observer.event_queue.get()[0])
    assert (hints.lost, emitter.queue_events.call_count) == (lost, 1)


@only_posix
@pytest.mark.parametrize("typed", ["CAFÉ/ROME", "cafe\u0301/rome", "Café/Rome"])
def test_a_typed_path_is_spelled_as_its_folders_list_it(monkeypatch, tmp_path, typed):
    """APFS opens a name in any case and Unicode form, but the index has one key for each file."""
    (folder := tmp_path.resolve() / "Café/Rome").mkdir(parents=True)
    (folder / "a.jpg").touch()
    spellings = {paths.folded(str(each)): each for each in tmp_path.resolve().rglob("*")}
    for owner, name in ((os.path, "lexists"), (os, "listdir")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda p, r=real: r(spellings.get(paths.folded(p), p)))
    monkeypatch.setattr(native, "has_other_spellings", True)
    assert paths.resolved(f"{tmp_path}/{typed}") == str(folder)
    assert paths.as_indexed(f"{tmp_path}/{typed}/A.JPG") == str(folder / "a.jpg")
    assert paths.as_indexed(f"{tmp_path}/{typed}/New.jpg") == str(folder / "New.jpg")


@only_posix
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EINVAL, errno.EIO])
def test_a_lock_that_cannot_be_asked_about_is_not_taken_for_free(monkeypatch, tmp_path, code):
    macos = importlib.import_module("dedupd.daemon.system.native.macos").MacOS()
    monkeypatch.setattr(claims, "native", macos)
    for name in ("fcntl.fcntl", "fcntl.flock"):
        monkeypatch.setattr(name, refuse(code))
    with pytest.raises(OSError), claims.claimed([str(tmp_path)], str(tmp_path)):
        pass
    (tmp_path / "lock").touch()
    with pytest.raises(OSError):
        locks.is_locked(str(tmp_path / "lock"))
