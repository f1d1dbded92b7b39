"""`dedupd groups`."""

from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.decide.groups import Group, find_groups
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import Workspace, pool_for
from dedupd.daemon.system import text


def main(args: Namespace, settings: Settings) -> int:
    with Workspace(settings) as workspace, pool_for(settings) as pool:
        groups = find_groups(workspace, pool, args.similar, console.Progress("comparing"))
    for group in groups:
        console.emit(group.as_json()) if args.json else console.say(*_lines(group), "")
    if not args.json:
        movable = [ruling.file.stamp.size for group in groups for ruling in group.movable]
        summary = text.count(len(groups), "group")
        if movable:
            files = text.count(len(movable), "file")
            summary += f"; `dedupd clean` would quarantine {files}, {text.size(sum(movable))}"
        console.say(summary)
    return 0


def _lines(group: Group) -> list[str]:
    lines = [f"keeper   {group.keeper.path}"]
    for ruling in group.rulings:
        why = ruling.comparison.reason
        if ruling.keeper.path != group.keeper.path:
            why += f", beside {ruling.keeper.path}"
        if ruling.objection and ruling.objection != ruling.comparison.reason:
            why += f"; it stays: {ruling.objection}"
        lines.append(f"{ruling.comparison.kind:8} {ruling.file.path} ({why})")
    return lines
