"""Accidents that are staged from inside the process."""

import os
import time

import bad_decoders
import pytest
from clocks import FakeClock
from pictures import jpeg, put
from systems import IS_WINDOWS

from dedupd.daemon.pipeline.loop import Loop
from dedupd.daemon.pipeline.watch import watcher
from dedupd.daemon.system.native import native
from dedupd.daemon.workers.pool import Pool
from dedupd.index import jobs
from dedupd.index.limits import Limits
from dedupd.index.storage.store import Store


def run_live(world, *stages):
    """Each stage is called once the daemon is idle, and may return a condition to wait for.

    An idle turn of the loop takes a second by its clock, and no real time.
    """
    stages, waiting, deadline = list(stages), [], time.monotonic() + 60
    world.clock = FakeClock(running=True)

    def goes_on(activity):
        assert time.monotonic() < deadline
        world.clock.advance(0 if activity.pending else 1)
        if activity.pending or (waiting and not waiting[0]()):
            return True
        waiting[:] = filter(None, [stages.pop(0)(loop)]) if stages else []
        return bool(stages or waiting)

    with world.open_state() as state:
        state.roots.activate([str(world.root)])
        loop = Loop(state, world.pool, once=False, dry_run=False, clock=world.clock)
        loop.run(goes_on, longest_wait=0.001)


@pytest.fixture
def arrive(world):
    world.configure(rescan_seconds=1e8)
    world.put("a.jpg", jpeg(0))

    def stage(_):
        copy = world.put("b.jpg", jpeg(0))
        return lambda: not copy.exists()

    yield stage
    assert len(world.events("quarantined")) == 1


@pytest.fixture
def no_events(monkeypatch):
    monkeypatch.setattr(watcher, "_WANTED", [watcher.events.EventsLostEvent])


def test_a_dead_observer_is_replaced(world, arrive):
    def kill_observer(loop):
        observer = loop._monitor.states[0].watch._observer
        observer.stop()
        observer.join()

    run_live(world, kill_observer, arrive)


def test_a_network_mount_is_polled(world, arrive, no_events, monkeypatch):
    monkeypatch.setattr(native, "mount_table", lambda: {"/": "ext4", str(world.root): "nfs4"})
    world.configure(rescan_seconds=1e8)
    run_live(world, arrive)


def test_rescans_find_what_events_missed(world, arrive, no_events):
    world.configure(rescan_seconds=200)
    run_live(world, arrive)


def test_waking_from_suspend_starts_a_scan(world, arrive, no_events):
    def sleep_for_an_hour(loop):
        world.clock.set_date(world.clock.date() + 3600)
        return arrive(loop)

    run_live(world, sleep_for_an_hour)


def test_a_state_folder_on_a_network_mount_is_refused(world, monkeypatch):
    monkeypatch.setattr(native, "mount_table", lambda: {world.base.anchor: "cifs"})
    assert "network filesystem" in world.cli("run", "--once", world.root, code=2).err
    assert not world.state.exists()


def test_a_rescan_of_an_unchanged_tree_reads_and_writes_nothing(world, held, monkeypatch):
    world.put("notes.md", b"no picture")
    world.once()
    index = world.state / "index/data.mdb"

    def times():
        files = (path for path in world.state.rglob("*") if path.name != "lock.mdb")
        found = {path: path.stat().st_mtime_ns for path in [*files, *world.root.rglob("*")]}
        if IS_WINDOWS:  # LMDB sets this file's length whenever it opens it
            found[index] = index.read_bytes()
        return found

    before = times()
    monkeypatch.setattr(world.pool, "submit", None)
    monkeypatch.setattr("dedupd.daemon.pipeline.intake.intake.format_of", None)
    assert not world.once()
    assert times() == before


def test_an_idle_daemon_begins_no_transaction(world, arrive, monkeypatch):
    """Even a read transaction dirties LMDB's lock file, which would wake the disk."""
    quiet_turns, begin = [], Store._begin
    monkeypatch.setattr(Store, "_begin", lambda *a, **k: quiet_turns.clear() or begin(*a, **k))

    def twenty_turns_without_one(_):
        return lambda: quiet_turns.append(1) or len(quiet_turns) == 20

    run_live(world, arrive, twenty_turns_without_one)
    assert len(quiet_turns) == 20


@pytest.mark.parametrize(
    ("function", "words"), [("crash", "crashed"), ("hang", "longer than"), ("give_up", "exit 1")]
)
def test_a_decoder_that_dies_costs_one_file_until_that_changes(world, monkeypatch, function, words):
    reading, asked = jobs.reading, []

    def fatal_for_one(path, *rest):
        asked.append(os.path.basename(path))
        # Only the job that hangs has a short limit, so that a slow machine fails no other.
        bad = jobs.Job(f"bad_decoders:{function}", (), extra_seconds=-119.9 * (function == "hang"))
        return bad if "bad" in path[-7:] else reading(path, *rest)

    monkeypatch.setenv("PYTHONPATH", os.path.dirname(bad_decoders.__file__), prepend=os.pathsep)
    monkeypatch.setattr(jobs, "reading", fatal_for_one)
    for seed, name in enumerate(["a.jpg", "bad.jpg", "c.jpg", "d.jpg"]):
        world.put(name, jpeg(seed))
    with Pool(1, Limits(), 120) as world.pool:
        world.once()
        world.once()
        assert (asked.count("bad.jpg"), world.json("status")[0]["files"]) == (1, 3)
        world.put("bad.jpg", jpeg(5))
        world.once()
    assert [words in event["reason"] for event in world.events("unreadable")] == [True, True]


def test_a_first_scan_reports_its_own_root(world):
    world.put("a.jpg", jpeg(0))
    world.once()
    for name, seed in (("a.jpg", 0), ("b.jpg", 1), ("deep/b.jpg", 1)):
        put(world.base / "second" / name, jpeg(seed))
    [scanned] = world.once(world.root, world.base / "second")
    assert (scanned["files"], scanned["exact_copies"]) == (3, 1)
