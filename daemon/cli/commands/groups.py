"""`dedupd groups`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.decide.groups import Group, find_groups
from dedupd.daemon.decide.objections import Why
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder, pool_for
from dedupd.daemon.system import text


def main(args: Namespace, settings: Settings) -> int:
    with StateFolder(settings) as state, pool_for(settings) as pool:
        groups = find_groups(state.keepers, pool, args.similar, console.Progress("comparing"))
    for group in groups:
        console.emit(group.as_json()) if args.json else console.say(*_lines(group), "")
    if not args.json:
        movable = [decision.file.stamp.size for group in groups for decision in group.movable]
        summary = text.count(len(groups), "group")
        if movable:
            files = text.count(len(movable), "file")
            summary += f"; `dedupd clean` would quarantine {files}, {text.size(sum(movable))}"
        console.say(summary)
    return 0


def _lines(group: Group) -> list[str]:
    lines = [f"keeper   {group.keeper.path}"]
    for decision in group.decisions:
        why = decision.comparison.reason
        if decision.keeper.path != group.keeper.path:
            why += f", beside {decision.keeper.path}"
        if decision.objection and decision.objection.why is not Why.DIFFERENT:
            why += f"; it stays: {decision.objection}"
        lines.append(f"{decision.comparison.kind:8} {decision.file.path} ({why})")
    return lines
