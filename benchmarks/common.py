"""What the benchmarks share."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from dedupd.index.formats import STILL_SUFFIXES

DEDUPD = [sys.executable, "-m", "dedupd"]


def pictures_in(folder):
    found = sorted(p for p in Path(folder).rglob("*") if p.suffix.lower() in STILL_SUFFIXES)
    return found or sys.exit(f"there are no pictures in {folder}")


def environment(state, **settings):
    """Default settings but for those given, whatever this user has configured."""
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DEDUPD_", "DBUS_"))
    }
    given = {f"DEDUPD_{key.upper()}": str(value) for key, value in settings.items()}
    return clean | {"XDG_CONFIG_HOME": str(state), "DEDUPD_STATE_DIR": str(state)} | given


def dedupd(env, *args, codes=(0,)):
    done = subprocess.run([*DEDUPD, *args], env=env, capture_output=True, text=True)
    assert done.returncode in codes, done.stdout + done.stderr
    return done.stdout


def status(env):
    return json.loads(dedupd(env, "status", "--json"))


@contextmanager
def daemon(env, *roots):
    process = subprocess.Popen([*DEDUPD, "run", *roots], env=env, stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def seconds(work, *args, **options):
    start = time.perf_counter()
    work(*args, **options)
    return time.perf_counter() - start


def medians(rounds, **works):
    """Taken in turns, so that a slow spell of the machine falls on all alike."""
    runs = [{name: seconds(work) for name, work in works.items()} for _ in range(rounds)]
    return {name: statistics.median(run[name] for run in runs) for name in works}


def with_other_bytes(data, number):
    """The same picture under another digest, so that it has to be decoded again."""
    return data + (16).to_bytes(4, "big") + b"free" + number.to_bytes(8, "big")


def fill(folder, sources, count):
    folder.mkdir(parents=True)
    for number in range(count):
        source = sources[number % len(sources)]
        (folder / f"{number}{source.suffix}").write_bytes(
            with_other_bytes(source.read_bytes(), number)
        )
    return folder
