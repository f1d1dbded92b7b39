#!/opt/dedupd/bin/python
"""The container's `dedupd` command: it runs as PUID and PGID, though `docker exec` is root."""

import os
import re
import sys
from pathlib import Path
from typing import NoReturn

_DEDUPD = "/opt/dedupd/bin/dedupd"
_CAP_LEASE = 1 << 28


def refuse(reason: str) -> NoReturn:
    print(f"dedupd: {reason}", file=sys.stderr)
    sys.exit(2)


def chosen_ids() -> tuple[int, list[int]]:
    """The user, and the groups, of which the first is that of new files."""
    user, groups = (os.environ.get(name, "").replace(" ", "") for name in ("PUID", "PGID"))
    if not re.fullmatch(r"[0-9]{1,10}:[0-9]{1,10}(,[0-9]{1,10})*", f"{user}:{groups}"):
        refuse("set PUID and PGID to the numbers that `id NAME` prints for the photos' owner")
    return int(user), [int(group) for group in groups.split(",")]


def _may_pass_on_leases() -> bool:
    """Linux before 4.3, which some Synology models run, has no ambient capabilities."""
    status = Path("/proc/self/status").read_text()
    masks = {name: int(mask, 16) for name, mask in re.findall(r"(Cap\w+):\s(\w+)", status)}
    return "CapAmb" in masks and bool(masks["CapEff"] & _CAP_LEASE)


def run_dedupd(arguments: list[str]) -> NoReturn:
    command = [_DEDUPD, *arguments]
    if os.geteuid() == 0:  # else the engine's --user has chosen already
        user, groups = chosen_ids()
        ids = f"--reuid={user}", f"--regid={groups[0]}", f"--groups={','.join(map(str, groups))}"
        leases = ("--inh-caps=+lease", "--ambient-caps=+lease") if _may_pass_on_leases() else ()
        command = ["setpriv", "--no-new-privs", *ids, *leases, *command]
    os.execvp(command[0], command)


if __name__ == "__main__":
    run_dedupd(sys.argv[1:])
