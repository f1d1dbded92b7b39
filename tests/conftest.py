import os
import re
import time
from contextlib import nullcontext
from functools import partial

import exiftool
import pytest
import stand_ins
import warm_workers
from hypothesis import HealthCheck, settings
from pictures import jpeg
from systems import ELSEWHERE, IS_WINDOWS, IS_WINE, set_home
from tagged import sidecar
from world import World

from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import DedupdError
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits

stand_ins.install()
if IS_WINE:
    warm_workers.install()
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch, tmp_path):
    for name in [
        name for name in os.environ if name.startswith(("DEDUPD_", "NOTIFY_", "WATCHDOG_", "DBUS_"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path / "app-data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))
    if IS_WINDOWS:  # its temporary folder is among the user's caches, where no file is a keeper
        set_home(monkeypatch, tmp_path / "profile")


@pytest.fixture(scope="session")
def _shared_pool():
    with Pool(2, Limits(), 120) as workers:
        yield workers


@pytest.fixture
def pool(_shared_pool):
    """A fault in dedupd fails the test, even if the code under test went on after it."""
    yield _shared_pool
    fault, _shared_pool.fault = _shared_pool.fault, None
    assert not fault


@pytest.fixture
def world(tmp_path, pool):
    return World(tmp_path.resolve(), pool)


class _JobsHere(nullcontext):
    """A pool that runs its jobs in this process."""

    def __init__(self, _workers, limits, _seconds):
        super().__init__(self)
        self.run = partial(run_here, limits=limits)
        self.size, self._started = 1, []

    def start(self, task, done, urgent=True):
        self._started.append((task, done))

    def warm(self):
        pass

    def wait(self, seconds):
        if not self._started:
            time.sleep(min(max(seconds, 0), 0.01))
        while self._started:
            task, done = self._started.pop(0)
            done(next(self.map([task])))

    def map(self, tasks):
        for task in tasks:
            try:
                yield self.run(task)
            except (DedupdError, OSError) as error:
                yield error


@pytest.fixture
def jobs_here(monkeypatch):
    """Commands start no workers, which would take longer than the rest of a test."""
    monkeypatch.setattr("dedupd.daemon.state.folder.Pool", _JobsHere)


@pytest.fixture
def held(world):
    """A keeper, and where its quarantined copy was."""
    keeper = world.put("library/a.jpg", jpeg(0))
    world.once()
    copy = world.put("inbox/a.jpg", jpeg(0))
    world.once()
    assert not copy.exists()
    return keeper, copy


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need, so a skip there hides a check that did not run."""
    report = yield
    allowed = f"{ELSEWHERE}|{os.environ.get('NO_WHEEL', '(?!)')}"
    if report.skipped and os.environ.get("CI") and not re.search(allowed, report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"not allowed in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    with exiftool.running(tmp_path_factory.mktemp("exiftool")) as running:
        yield running


@pytest.fixture
def xmp(tool):
    return lambda *tags: tool.tagged(sidecar(), *tags, suffix=".xmp")


@pytest.fixture
def said(tool, world):
    """What ExifTool reads in a picture's sidecar, by the bare name of each tag."""

    def read(name="Photos/a.jpg"):
        path = world.root / f"{name}.xmp"
        found = tool.read(path.read_bytes(), "-XMP:all") if path.exists() else {}
        return {key.partition(":")[2]: value for key, value in found.items() if ":" in key}

    return read
