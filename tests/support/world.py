"""A folder of pictures and a state folder, driven in this process or as a real daemon."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

from pictures import put
from systems import APART, ask_to_stop, kill_with_children

from dedupd.daemon.check import audit
from dedupd.daemon.cli.main import main
from dedupd.daemon.event_log import EventLog
from dedupd.daemon.pipeline.loop import Loop
from dedupd.daemon.settings import load
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.state.forgetting import share_marks_with
from dedupd.daemon.state.status import activity_of
from dedupd.daemon.system.clock import SYSTEM_CLOCK
from dedupd.daemon.system.native import native

QUARANTINE = ".dedupd-quarantine"


def wait_until(condition, seconds=60):
    """The limit only ends a test that has failed; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def name_in(path, folder):
    """With `/` between its steps, on every system."""
    return Path(os.path.relpath(path, folder)).as_posix()


def visible(folder):
    """What the folder's owner sees: relative names, and their bytes."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_bytes() for name, path in named.items() if ".dedupd" not in name}


class World:
    def __init__(self, base, pool):
        self.base, self.pool = Path(base), pool
        self.root, self.state = self.base / "pictures", self.base / "state"
        self.root.mkdir(parents=True, exist_ok=True)
        self.config = self.base / "config.toml"
        self.configure()

    def configure(self, **settings):
        """Keys of a table are written as match__radius."""
        quiet = {"settle_seconds": 0, "state_dir": self.state, "notify_desktop": False}
        lines = (
            f"{key.replace('__', '.')} = {json.dumps(value, default=str)}\n"
            for key, value in (quiet | settings).items()
        )
        self.config.write_text("".join(lines), "utf-8")

    def put(self, name, data):
        return put(self.root / name, data)

    def open_state(self):
        return StateFolder(load(str(self.config)), create=True)

    def once(self, *roots, dry_run=False, clock=SYSTEM_CLOCK):
        """As `run --once`, on workers that are already warm. Returns the new events."""
        events = []
        with self.open_state() as state:
            share_marks_with(state, folders := [str(root) for root in roots or [self.root]])
            state.roots.activate(folders)
            state.log.listener = events.append
            loop = Loop(state, self.pool, once=True, dry_run=dry_run, clock=clock)
            deadline = time.monotonic() + 120
            loop.run(lambda _: time.monotonic() < deadline)
            assert time.monotonic() < deadline, "it never caught up"
        return events

    def survivors(self, owned, arriving):
        """Own some files, let others arrive, and name the arrivals that stayed."""
        paths = [self.put(f"library/{name}", data) for name, data in owned.items()]
        self.once()
        for name, data in arriving.items():
            self.put(f"inbox/{name}", data)
        self.once()
        assert all(path.exists() for path in paths)
        return {name for name in arriving if (self.root / "inbox" / name).exists()}

    def cli(self, *args, code="usual"):
        """Unless a code is given, an import must exit with 0 just if it says "safe to wipe"."""
        out, err = io.StringIO(), io.StringIO()
        handlers = {n: signal.getsignal(n) for n in (*native.stop_signals, *native.reload_signals)}
        with redirect_stdout(out), redirect_stderr(err):
            status = main(["--config", str(self.config), *map(str, args)])
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if code == "usual":
            is_safe = "It is safe to wipe" in out.getvalue() + err.getvalue()
            code = int(args[0] == "import" and not is_safe)
        assert status in ((0, 1) if code is None else (code,)), err.getvalue() + out.getvalue()
        return SimpleNamespace(out=out.getvalue(), err=err.getvalue())

    def json(self, *args, code="usual"):
        return [json.loads(line) for line in self.cli(*args, "--json", code=code).out.splitlines()]

    def events(self, name):
        return [event for event in EventLog(str(self.state)).read() if event["event"] == name]

    def held(self):
        with self.open_state() as state:
            return list(state.held_table)

    def findings(self):
        with self.open_state() as state:
            return [*audit.audit(state), *filter(None, [state.catalog.inconsistency()])]

    def is_idle(self):
        activity = activity_of(str(self.state))
        return activity is not None and not activity.pending

    def command(self, *args):
        return [sys.executable, "-m", "dedupd", "--config", self.config, *args]

    @contextmanager
    def daemon(self, *roots, env=None, wait=True):
        """A real process, past its first scan. It must stop cleanly on SIGTERM."""
        with open(self.base / "daemon.out", "ab") as out:
            process = subprocess.Popen(
                self.command("run", *(roots or [self.root])),
                env=os.environ | (env or {}),
                stdout=out,
                stderr=out,
                start_new_session=True,
                **APART,
            )
        try:
            wait_until(lambda: not wait or self.is_idle() or process.poll() is not None)
            assert process.poll() is None, self.output()
            yield process
            ask_to_stop(process)
            assert process.wait(60) == 0, self.output()
            assert "Traceback" not in self.output()
            assert "a fault in dedupd" not in self.output()
        finally:
            kill_with_children(process)

    @contextmanager
    def review(self):
        """A real `dedupd review`. Yields the link that it printed."""
        with open(self.base / "daemon.out", "ab") as errors:
            process = subprocess.Popen(
                self.command("review"), stdout=subprocess.PIPE, stderr=errors, **APART
            )
        try:
            link = process.stdout.readline().decode().strip()
            assert link.startswith("http://127.0.0.1:"), self.output()
            yield link
            ask_to_stop(process)
            assert process.wait(60) == 0, self.output()
            assert "Traceback" not in self.output()
        finally:
            process.kill()
            process.communicate()

    def output(self):
        return (self.base / "daemon.out").read_text("utf-8", errors="replace")
