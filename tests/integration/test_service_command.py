"""`dedupd service` for each system. The system's own commands are noted down, and not run."""

import plistlib
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from world import visible

from dedupd.daemon.system.native import native, service_files

USER = "S-1-5-21-1-2-3-1001"
MAKERS = {
    "systemctl": lambda home: partial(service_files.for_systemd, home),
    "launchctl": lambda home: partial(service_files.for_launchd, home, 501),
    "schtasks": lambda home: partial(service_files.for_task_scheduler, home, USER),
}
ODD = ["run", 'Ann\'s "R&D" <100%> $HOME é', "C:\\My Photos\\"]


@pytest.fixture(params=MAKERS)
def manager(request, monkeypatch, tmp_path):
    manager = SimpleNamespace(name=request.param, home=tmp_path / "home", told=[], problem="")

    def run(command, **_):
        manager.told.append(command)
        return subprocess.CompletedProcess(command, bool(manager.problem), "", manager.problem)

    monkeypatch.setattr(native, "service", MAKERS[manager.name](str(manager.home)))
    monkeypatch.setattr(subprocess, "run", run)
    return manager


def test_install_writes_one_file_and_starts_it_and_remove_takes_both_back(world, manager):
    [said] = world.json("service", "install", world.root)
    service = native.service(
        ["--config", str(world.config), "--state-dir", str(world.state), "run", str(world.root)]
    )
    assert said == {"installed": True, "file": service.path}
    assert list(visible(manager.home).values()) == [service.content]
    assert manager.told == service.start and {c[0] for c in manager.told} == {manager.name}
    world.cli("service", "remove")
    assert manager.told == service.start + service.stop and not visible(manager.home)
    assert "No service is installed" in world.cli("service", "remove").out


def test_a_service_that_is_refused_leaves_no_file(world, manager):
    manager.problem = "there is no session"
    assert manager.problem in world.cli("service", "install", world.root, code=2).err
    assert not visible(manager.home)


def test_an_installed_service_is_not_replaced(world, manager):
    world.cli("service", "install", world.root)
    before = visible(manager.home)
    assert "exists already" in world.cli("service", "install", world.base, code=2).err
    assert visible(manager.home) == before


def test_no_service_is_installed_that_has_nothing_to_watch(world, manager):
    assert "nothing to watch" in world.cli("service", "install", code=2).err
    assert "does not exist" in world.cli("service", "install", world.base / "typo", code=2).err
    assert not manager.told and not visible(manager.home)


def test_launchd_gets_each_argument_as_it_is():
    agent = plistlib.loads(service_files.for_launchd("home", 501, ODD).content)
    assert agent["ProgramArguments"] == [sys.executable, "-P", "-m", "dedupd", *ODD]


def test_the_task_scheduler_gets_each_argument_as_it_is_and_no_limit_on_time():
    task = ElementTree.fromstring(service_files.for_task_scheduler("home", USER, ODD).content)
    arguments = r'''-P -m dedupd run "Ann's \"R&D\" <100%> $HOME é" "C:\My Photos\\"'''
    assert task.findtext(".//{*}Arguments") == arguments
    assert task.findtext(".//{*}ExecutionTimeLimit") == "PT0S"
    assert {each.text for each in task.iterfind(".//{*}UserId")} == {USER}


def test_systemd_expands_nothing_in_an_argument():
    unit = service_files.for_systemd("home", [*ODD, "a\nb"]).content.decode()
    quoted = r""" "Ann's \x22R&D\x22 <100%%> $$HOME é" "C:\x5cMy Photos\x5c" "a\x0ab" """
    assert quoted.rstrip() + "\n" in unit


def test_the_user_unit_in_the_source_is_the_one_that_is_installed():
    shipped = (Path(__file__).parents[2] / "systemd/user/dedupd.service").read_text("utf-8")
    installed = service_files.for_systemd("home", ["run"]).content.decode()

    def settings(unit):
        return [line for line in unit.splitlines() if not line.startswith(("#", "ExecStart="))]

    assert settings(shipped) == settings(installed)
