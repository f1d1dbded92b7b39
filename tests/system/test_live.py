"""A real daemon process, with real events."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from pictures import decode, encode, jpeg, put
from world import QUARANTINE, World, visible, wait_until

from dedupd.daemon.system.locks import locked

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def children(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def goes(world, name, data=None):
    copy = world.put(name, data or jpeg(0))
    wait_until(lambda: not copy.exists())
    return copy


def test_a_copy_is_quarantined_followed_and_returned_live(world):
    keeper = world.put("old/a.jpg", jpeg(0))
    with world.daemon():
        small = decode(jpeg(0)).resize((320, 240)).rotate(90, expand=True)
        copy = goes(world, "new/deep/er/a.jpg", encode(small, quality=80))
        assert "already running" in world.cli("run", world.root, code=2).err
        wait_until(lambda: world.events("quarantined") and world.is_idle())
        keeper = keeper.parent.rename(world.root / "renamed") / "a.jpg"
        wait_until(lambda: [held.lead.keeper for held in world.held()] == [str(keeper)])
        assert not copy.exists()
        keeper.parent.rename(world.base / "moved out")
        wait_until(copy.exists)
    assert not world.findings()


def test_commands_work_beside_the_daemon(world):
    for name in "ab":
        world.put(f"{name}.jpg", jpeg(0))
    with world.daemon():
        restored = goes(world, "c.jpg")
        world.cli("restore", restored)
        world.cli("clean", "--yes")
        world.cli("purge", "--older-than", "0", "--yes")
        goes(world, "d.jpg")
        wait_until(world.is_idle)
        [status] = world.json("status")
        world.cli("check")
        assert "stop it first" in world.cli("forget", world.root, code=2).err
    assert set(visible(world.root)) == {"a.jpg", "c.jpg"}
    assert (status["running"], status["files"], status["quarantined"]) == (True, 2, 1)
    assert status["bytes_held"] == len(jpeg(0))


def test_a_poorer_copy_that_came_a_moment_earlier_goes_for_the_better(world):
    with world.daemon():
        with world.put("settling.jpg", b"x").open("ab"):
            poorer = world.put("poor.jpg", encode(decode(jpeg(0)), quality=60))
            world.put("good.jpg", jpeg(0))
        wait_until(lambda: not poorer.exists())


@linux
def test_a_file_that_is_open_for_writing_waits(world):
    world.put("a.jpg", jpeg(0))
    with world.daemon():
        with (world.root / "b.jpg").open("wb", buffering=0) as upload:
            upload.write(jpeg(0))
            goes(world, "c.jpg")
            goes(world, "d.jpg")
            assert (world.root / "b.jpg").exists()
        wait_until(lambda: not (world.root / "b.jpg").exists())


def test_a_file_waits_for_the_settle_time(world):
    world.put("a.jpg", jpeg(0))
    world.configure(settle_seconds=1000)
    with world.daemon():
        copy = world.put("b.jpg", jpeg(0))
        wait_until(lambda: not world.is_idle())
    assert copy.exists()
    assert world.json("status")[0]["files"] == 1


@linux
def test_an_overflowing_event_queue_misses_nothing(world):
    world.put("a.jpg", jpeg(0))
    limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if limit > 100_000:
        pytest.skip("the event queue is too long to fill")
    with world.daemon() as daemon:
        daemon.send_signal(signal.SIGSTOP)
        for n in range(limit):
            (world.root / f"{n % 2}.txt").touch()
        copy = world.put("b.jpg", jpeg(0))
        daemon.send_signal(signal.SIGCONT)
        wait_until(lambda: not copy.exists())


def test_a_root_that_goes_away_and_returns_is_watched_again(world):
    world.put("a.jpg", jpeg(0))
    with world.daemon():
        away = world.root.rename(world.base / "away")
        wait_until(lambda: world.events("offline"))
        put(away / "b.jpg", jpeg(0))
        away.rename(world.root)
        wait_until(lambda: not (world.root / "b.jpg").exists())
        goes(world, "c.jpg")
    assert len(world.events("online")) == 1


@linux
def test_at_the_watch_limit_the_sysctl_is_named_and_scans_cover_the_rest(world):
    """The limit is lowered in a user namespace of the daemon's own."""
    lower = 'echo 3 > /proc/sys/user/max_inotify_watches && exec "$@"'
    prefix = ["unshare", "--user", "--map-root-user", "sh", "-c", lower, "sh"]
    if subprocess.run(f"unshare -Ur sh -c '{lower}' sh true", shell=True).returncode:
        pytest.skip("needs user namespaces")
    world.put("a.jpg", jpeg(0))
    world.configure(poll_seconds=0.5)
    command = world.command
    world.command = lambda *args: prefix + command(*args)
    with world.daemon():
        for n in range(5):
            (world.root / str(n)).mkdir()
        wait_until(lambda: world.events("warning"))
        goes(world, "4/b.jpg")
    assert ["fs.inotify.max_user_watches" in e["reason"] for e in world.events("warning")] == [True]


@linux
def test_a_killed_worker_is_replaced(world):
    world.put("a.jpg", jpeg(0))
    with world.daemon() as daemon:
        goes(world, "b.jpg")
        for worker in children(daemon):
            os.kill(worker, signal.SIGKILL)
        goes(world, "c.jpg")


def test_systemd_hears_of_readiness_life_reloads_and_the_stop(world, tmp_path_factory):
    address, heard = str(tmp_path_factory.mktemp("n") / "s"), []
    systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    systemd.bind(address)
    systemd.settimeout(60)

    def hear(line, times=1):
        while heard.count(line) < times:
            heard.extend(systemd.recv(4096).decode().splitlines())

    world.put("a.jpg", jpeg(0))
    (world.root / "safe").mkdir()
    environment = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "1500000"}
    with systemd:
        with world.daemon(env=environment, wait=False) as daemon:
            hear("STATUS=watching 1 file; 0 in quarantine")
            assert heard[0] == "READY=1"
            hear("WATCHDOG=1", times=3)
            with locked(str(world.state / "moves.lock")):  # as during a long copy
                copy = world.put("c.jpg", jpeg(0))
                hear("EXTEND_TIMEOUT_USEC=1500000", times=2)
                assert heard[-2] == "WATCHDOG=1"
            wait_until(lambda: not copy.exists())
            world.config.write_text("nonsense = 1")
            daemon.send_signal(signal.SIGHUP)
            hear("READY=1", times=2)
            assert "nonsense" in world.events("warning")[0]["reason"]
            world.configure(protect=[world.root / "safe"])
            daemon.send_signal(signal.SIGHUP)
            hear("READY=1", times=3)
            world.put("safe/b.jpg", jpeg(0))
            hear("STATUS=watching 2 files; 1 in quarantine")
        hear("STOPPING=1")
    assert heard.count("RELOADING=1") == 2


def test_a_first_scan_imports_neither_numpy_nor_the_web_stack_nor_torch(world):
    world.put("a.jpg", jpeg(0))
    command = [sys.executable, "-X", "importtime", *world.command("run", "--once", world.root)[1:]]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "lmdb" in imported
    assert not {"numpy", "PIL", "fastapi", "uvicorn", "torch"} & set(imported)


def test_a_second_daemon_on_a_nested_root_is_refused(world):
    second = World(world.base / "second", world.pool)
    with world.daemon():
        (world.root / "inner").mkdir()
        assert "another state folder" in second.cli("run", world.root / "inner", code=2).err


@linux
def test_a_reload_signal_while_it_starts_does_not_end_it(world):
    with world.daemon(wait=False) as daemon:
        wait_until(lambda: children(daemon) or world.is_idle())  # workers start before most imports
        daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: world.is_idle() or daemon.poll() is not None)


@linux
def test_excluded_folders_take_no_watch_and_a_deleted_quarantine_is_noticed(world):
    def watches():
        counts = [0]
        for info in Path(f"/proc/{daemon.pid}/fdinfo").iterdir():
            with suppress(OSError):
                counts.append(info.read_text().count("inotify wd"))
        return max(counts)

    world.put("album/a.jpg", jpeg(0))
    world.put("album/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg", b"thumbnail")
    with world.daemon() as daemon:
        assert watches() == 2
        world.put("new/@eaDir/b.jpg/SYNOPHOTO_THUMB_M.jpg", b"thumbnail")
        goes(world, "new/inner/b.jpg")
        assert watches() == 4
        (world.root / "new").rename(world.root / "#recycle")
        wait_until(lambda: watches() == 2)
        (world.root / "#recycle").rename(world.root / "back")
        goes(world, "back/inner/c.jpg")
        (world.root / "back").rename(world.base / "moved out")
        wait_until(lambda: watches() == 2 and world.is_idle())
        shutil.rmtree(world.root / QUARANTINE)
        wait_until(lambda: len(world.events("missing")) == 2)


@linux
def test_a_command_with_the_daemons_process_id_is_refused_and_any_other_works(world):
    """Each is the first process of a namespace, as in two containers."""
    apart = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("needs user namespaces")
    world.put("a.jpg", jpeg(0))
    with subprocess.Popen([*apart, *world.command("run", world.root)]) as daemon:
        try:
            wait_until(world.is_idle)
            twin = subprocess.run([*apart, *world.command("check")], capture_output=True, text=True)
            assert (twin.returncode, "another container" in twin.stderr) == (2, True)
            world.cli("check")
            goes(world, "b.jpg")
        finally:
            daemon.kill()
