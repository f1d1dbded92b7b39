"""A quarantine on a drive that was only looked at is a backup's or another computer's."""

import shutil

import pytest
from clocks import FakeClock
from pictures import fill
from world import World

from dedupd.daemon.pipeline.loop import Loop

pytestmark = pytest.mark.usefixtures("jobs_here")


def everything(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def with_a_quarantine(world):
    for name in ("Rome", "Downloads"):
        fill(world.root / name, [0, 1])
        world.once()
    assert len(world.held()) == 2
    return world.root


def backed_up(world):
    """As by rsync -a or cp -a, which take the hidden files too."""
    return shutil.copytree(with_a_quarantine(world), world.base / "usb/pictures")


def looked_at_another_computers_drive(world, pool):
    theirs = with_a_quarantine(World(world.base / "pc", pool))
    fill(world.root / "Oslo", [5])
    world.once()
    world.cli("groups", theirs)
    return theirs


def test_check_repair_leaves_a_backup_that_was_only_looked_at(world):
    before = everything(backup := backed_up(world))
    world.cli("groups", backup)
    said = world.cli("check", "--repair", code=None).out
    assert everything(backup) == before, said


def test_purge_deletes_nothing_in_a_backup_that_was_only_looked_at(world):
    before = everything(backup := backed_up(world))
    world.cli("purge", "--older-than", "0", "--yes")
    world.cli("groups", backup)
    said = world.cli("purge", "--older-than", "0", "--yes").out
    assert everything(backup) == before, said


def run_once_ends_a_month_later(world, *roots):
    world.configure(retention_days=30)
    (clock := FakeClock(running=True)).advance(40 * 86400)
    turns = iter(range(2000))
    with world.open_state() as state:
        state.roots.activate([str(root) for root in (world.root, *roots)])
        loop = Loop(state, world.pool, once=True, dry_run=False, clock=clock)
        loop.run(lambda _: next(turns, None) is not None, 0.01)
    return next(turns, None) is not None


def test_run_once_with_retention_ends_after_a_look_at_a_drive_with_a_quarantine(world, pool):
    looked_at_another_computers_drive(world, pool)
    assert run_once_ends_a_month_later(world)


def test_another_drive_can_be_looked_at_where_one_with_a_quarantine_was(world, pool):
    theirs = looked_at_another_computers_drive(world, pool)
    theirs.rename(world.base / "unplugged")
    fill(theirs / "DCIM", [7])
    assert not world.json("groups", theirs) and not world.held()
