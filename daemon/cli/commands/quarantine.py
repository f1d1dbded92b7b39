"""`dedupd quarantine`."""

import os
import time
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.quarantine.record import QuarantineRecord
from dedupd.daemon.quarantine.roles import is_likely
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.daemon.system import text


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state:
        for held in state.held_table:
            console.emit(held.as_json()) if args.json else console.say(*_lines(held))
        if not args.json:
            files, size = state.held_table.totals()
            console.say(f"The quarantine has {text.count(files, 'file')}, {text.size(size)}.")
    return 0


def _lines(held: QuarantineRecord) -> list[str]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(held.time))
    reason = held.reason + ("; you chose to give it up" if held.chosen else "")
    reason += "; likely a re-encode, which is not proven" if is_likely(held.role) else ""
    is_in_its_place = held.lead.keeper == held.lead.path
    keeper = "the file that took its place" if is_in_its_place else held.lead.keeper
    return [
        f"{held.id}  {when}  {text.size(held.size):>9}  {held.lead.path}",
        f"    kept instead: {keeper} ({held.kind} match: {reason})",
        *(f"    with {os.path.basename(part.path)}" for part in held.parts[1:]),
    ]
