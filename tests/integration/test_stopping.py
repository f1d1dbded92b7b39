"""Ctrl-C and a kill, on real processes."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
from pictures import jpeg
from systems import kill_with_children
from world import wait_until

# Windows too delivers Ctrl-C on a thread of its own, which interrupts no call of the main thread.
WITH_CTRL_C = """
import os, signal, sys, threading, time
from dedupd.daemon.cli.main import script

def press(sign=sys.argv.pop(1)):
    while not os.path.exists(sign):
        time.sleep(0.02)
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=press, daemon=True).start()
sys.exit(script())
"""


def have_ended(processes):
    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return not any(map(is_running, processes))


def children_of(process):
    """Those of dedupd. Windows may add a console, and Wine a desktop."""

    def is_ours(child):
        with suppress(psutil.NoSuchProcess):
            return "dedupd" in " ".join(child.cmdline()[1:])

    return list(filter(is_ours, psutil.Process(process.pid).children(recursive=True)))


@contextmanager
def interrupted(world, *args, code):
    sign = world.base / "ctrl-c"
    command = [sys.executable, "-c", WITH_CTRL_C, sign, "--config", world.config, *args]
    with open(world.base / "daemon.out", "ab") as out:
        process = subprocess.Popen(command, stdout=out, stderr=out)
    try:
        yield
        children = children_of(process)
        sign.touch()
        assert process.wait(60) == code and "Traceback" not in world.output(), world.output()
        wait_until(lambda: have_ended(children))
    finally:
        kill_with_children(process)


def test_ctrl_c_stops_the_daemon_and_its_workers(world):
    world.put("Photos/a.jpg", jpeg(0))
    with interrupted(world, "run", world.root, code=0):
        wait_until(world.is_idle)
    assert not world.json("status")[0]["running"] and not world.findings()


def test_ctrl_c_ends_a_command_that_waits(world, held):
    with interrupted(world, "log", "--follow", code=130):
        wait_until(lambda: "a.jpg" in world.output())


def test_a_daemon_that_is_killed_among_its_moves_loses_nothing_and_leaves_no_worker(world):
    for seed in range(6):
        world.put(f"Photos/{seed}.jpg", jpeg(seed))
    world.once()
    copies = [world.put(f"Downloads/{n}/{n % 6}.jpg", jpeg(n % 6)) for n in range(30)]
    with open(world.base / "daemon.out", "ab") as out:
        process = subprocess.Popen(world.command("run"), stdout=out, stderr=out)
    try:
        wait_until(lambda: not all(copy.exists() for copy in copies))
        children = children_of(process)
        assert children
        process.kill()
        wait_until(lambda: have_ended(children))
    finally:
        kill_with_children(process)
    wait_until(lambda: not world.json("status")[0]["running"])
    world.once()
    assert not world.findings()
    assert sorted(event["path"] for event in world.events("quarantined")) == sorted(
        map(str, copies)
    )
    world.cli("restore", "--all")
    assert [copy.read_bytes() for copy in copies] == [jpeg(n % 6) for n in range(30)]
