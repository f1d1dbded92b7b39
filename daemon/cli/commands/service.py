"""`dedupd service`: have the system start the daemon at each login, or no longer."""

import os
import subprocess
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.service import check_before_running
from dedupd.daemon.settings import Settings, config_named
from dedupd.daemon.state.folder import is_running
from dedupd.daemon.system import durable
from dedupd.daemon.system.native import native
from dedupd.daemon.system.native.interface import Service
from dedupd.daemon.system.paths import resolved
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    if args.action == "remove" and args.dirs:
        raise DedupdError("`dedupd service remove` takes no folder")
    config = ["--config", resolved(named)] if (named := config_named(args.config)) else []
    folders = [resolved(each) for each in args.dirs]
    service = native.service([*config, "--state-dir", settings.state_dir, "run", *folders])
    said = _remove(service) if args.action == "remove" else _install(service, args.dirs, settings)
    if args.json:
        console.emit({"installed": args.action == "install", "file": service.path})
    console.reporter(args)(said)
    return 0


def _install(service: Service, dirs: list[str], settings: Settings) -> str:
    check_before_running(dirs, settings)
    if os.path.lexists(service.path):
        raise DedupdError(f"{service.path} exists already; run `dedupd service remove` first")
    passed_on = "DEDUPD_CONFIG", "DEDUPD_STATE_DIR"
    if lost := [
        name for name in os.environ if name.startswith("DEDUPD_") and name not in passed_on
    ]:
        raise DedupdError(f"the service would not get {lost[0]}; put that in the settings file")
    if is_running(settings.state_dir):
        raise DedupdError("dedupd is running already; stop it first")
    durable.make_folders(os.path.dirname(service.path))
    durable.write_file(service.path, service.content, 0o644)
    if problem := next(filter(None, map(_problem_of, service.start)), ""):
        _remove(service)
        raise DedupdError(f"{service.manager} did not take the service: {problem}")
    said = f"Installed {service.path}. From now on {service.manager} runs dedupd whenever you are"
    return f"{said} logged in. `dedupd status` shows what it does."


def _remove(service: Service) -> str:
    if not os.path.lexists(service.path):
        return "No service is installed."
    problem = [_problem_of(command) for command in service.stop][-1]
    durable.remove_file(service.path)
    said = f"Removed {service.path}. The index and the quarantine stay."
    return f"{said} But {service.manager} said: {problem}" if problem else said


def _problem_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        return f"{command[0]} cannot be run ({error.strerror})"
    return done.stderr.strip() or f"{command[0]} failed" if done.returncode else ""
