#!/opt/dedupd/bin/python
"""Start the container: run the given command, or else the daemon on what is in /photos."""

import os
import subprocess
import sys

import health
import https
from as_user import chosen_ids, refuse, run_dedupd

from dedupd.daemon.settings import HttpSettings, load
from dedupd.daemon.system.mounts import Mounts
from dedupd.daemon.system.paths import is_within, is_within_any
from dedupd.index.errors import DedupdError

_PHOTOS = "/photos"
_STATE = "/state/dedupd"  # not /state itself, so that a wrong mount there keeps its owners


def _mounted_roots(mounts: Mounts) -> list[str]:
    """Only mounted folders count, since any other's quarantine would go with the container."""
    roots: list[str] = []
    for point in sorted(mounts.types):
        if is_within(point, _PHOTOS) and os.path.isdir(point) and not is_within_any(point, roots):
            roots.append(point)
    if not roots:
        refuse(f"mount your photos at {_PHOTOS}, or several folders at {_PHOTOS}/NAME")
    return roots


def _hand_over_state() -> None:
    user, groups = chosen_ids()
    os.makedirs(_STATE, 0o700, exist_ok=True)
    # chown does the folder itself last, so one that is cut short is done again.
    chown = ["chown", "-R", f"{user}:{groups[0]}", _STATE]
    if os.stat(_STATE).st_uid != user and subprocess.run(chown).returncode:
        refuse("PUID cannot be made the owner of /state; mount a folder on a local disk there")


def _choose_certificate(http: HttpSettings) -> None:
    is_given = http.certificate or http.key
    if https.is_turned_off():
        if is_given:
            refuse("PLAIN_HTTP is set, and so is http.certificate or http.key; remove one")
    elif http.listen and not is_given:
        certificate, key = https.own_certificate(_STATE, http.hosts)
        os.environ.update(DEDUPD_HTTP__CERTIFICATE=certificate, DEDUPD_HTTP__KEY=key)


def main(arguments: list[str]) -> None:
    settings, mounts = load(), Mounts()
    for folder in (settings.state_dir, settings.quarantine_dir, *settings.watch):
        if folder and mounts.point_of(folder) == "/":
            refuse(f"{folder} would be lost with the container; mount a volume there")
    if os.geteuid() == 0:
        _hand_over_state()
    if not arguments:
        arguments = ["run"] if settings.watch else ["run", *_mounted_roots(mounts)]
    _choose_certificate(settings.http)
    os.environ.update(health.daemon_environment())
    run_dedupd(arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (DedupdError, OSError) as error:
        refuse(str(error))
