"""`dedupd quarantine`, and the choice of held files that `restore` and `purge` share."""

import os
import time
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.quarantine.record import Held
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text
from dedupd.daemon.system.paths import as_indexed, below
from dedupd.index.errors import DedupdError


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state:
        for held in state.held_table:
            console.emit(held.as_json()) if args.json else console.say(*_lines(held))
        if not args.json:
            files, size = state.held_table.totals()
            console.say(f"{text.count(files, 'file')} in quarantine, {text.size(size)}")
    return 0


def _lines(held: Held) -> list[str]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(held.time))
    return [
        f"{held.id}  {when}  {text.size(held.size):>9}  {held.lead.path}",
        f"    {held.kind} match of {held.lead.keeper}: {held.reason}"
        + "; your choice" * held.chosen,
        *(f"    with {os.path.basename(part.path)}" for part in held.parts[1:]),
    ]


def named(state: StateFolder, names: list[str]) -> list[Held]:
    """By id, or by a path or a folder, where it came from or where it is. Oldest first."""
    state.mover.recover()
    if not names:
        return list(state.held_table)
    wanted = {
        name: {name.lower(), as_indexed(name), os.path.realpath(name)} for name in names if name
    }
    keys = set[str]().union(*wanted.values())
    found, matched = [], set[str]()
    for held in state.held_table:
        paths = (path for part in held.parts for path in (part.path, part.held))
        if hits := keys & {held.id, *(step for path in paths for step in below(path, "/"))}:
            found.append(held)
            matched |= hits
    for name in names:
        if not wanted.get(name, set()) & matched:
            raise DedupdError(
                f"nothing in quarantine is {name!r}; `dedupd quarantine` lists it all"
            )
    return found
