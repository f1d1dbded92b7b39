"""What can be checked of macOS without a Mac: its mount table, and FSEvents' flags."""

import importlib
import sys
from unittest.mock import Mock

import pytest
from systems import only_posix

from dedupd.daemon.pipeline.watch.watcher import _WANTED, Hints
from dedupd.daemon.system import mounts
from dedupd.daemon.system.native import native

MOUNTS = {"/": "apfs", "/Users/me/NAS (old)": "macfuse", "/Volumes/Vault": "osxfuse"}


@only_posix
def test_macfuse_and_network_mounts_are_polled(monkeypatch):
    monkeypatch.setattr(native, "mount_table", lambda: MOUNTS | {"/Volumes/photos": "smbfs"})
    paths = ["/Users/me/a", "/Users/me/NAS (old)/a", "/Volumes/Vault/a", "/Volumes/photos/a"]
    assert list(map(mounts.Mounts().is_silent, paths)) == [False, True, True, True]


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
