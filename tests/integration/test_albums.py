"""An album stays an album, whatever else comes, goes or is tagged."""

import shutil

import pytest
from clocks import FakeClock
from pictures import fill
from tagged import picture
from world import visible

from dedupd.daemon.pipeline.loop import Loop

pytestmark = pytest.mark.usefixtures("jobs_here")


def moving(world, *folders):
    return [f["path"] for g in world.json("groups", *folders) for f in g["files"] if f["moves"]]


def test_an_album_stays_although_an_old_drive_has_part_of_its_event(world):
    fill(world.root / "2019", range(10))
    album = fill(world.root / "For Gran", range(3))
    old = fill(world.base / "old/DCIM", range(6)).parent
    world.once()
    assert not moving(world)
    world.cli("clean", world.root, old, "--yes")
    assert len(visible(album)) == 3


def test_a_second_clean_leaves_the_album_that_the_first_left(world):
    for number in range(8):
        world.put(f"DCIM/IMG_{number}.jpg", picture(number))
        world.put(f"2019/IMG_{number}.jpg", picture(number, "lake"))
    for number in range(3):
        album = world.put(f"For Gran/IMG_{number}.jpg", picture(number)).parent
    world.once()
    assert "in an album" in world.cli("clean", "--yes").out and len(visible(album)) == 3
    world.cli("clean", "--yes")
    assert len(visible(album)) == 3


def test_naming_an_old_drive_does_not_change_the_keeper_within_the_library(world):
    fill(world.root / "Rome", range(3))
    fill(world.root / "2019/05", range(3))
    old = fill(world.base / "old/DCIM", range(10)).parent
    world.once()
    alone, beside = (world.json("groups", world.root, *more) for more in ([], [old]))
    assert {group["keeper"] for group in alone} == {group["keeper"] for group in beside}


def test_an_album_stays_once_its_originals_have_gone_for_larger_ones(world):
    for number in range(8):
        world.put(f"DCIM/{number}.jpg", picture(number, small=True))
        world.put(f"2019/{number}.jpg", picture(number))
    for number in range(3):
        album = world.put(f"For Gran/{number}.jpg", picture(number, small=True)).parent
    world.once()
    for _ in range(2):
        world.cli("clean", "--yes")
    assert len(visible(album)) == 3 and not visible(world.root / "DCIM")


def copied_in(world, tree, then_seconds=0):
    """As from a slow drive: the daemon has dealt with each folder before the next one comes."""
    clock, folders, idle = FakeClock(running=True), list(tree), []
    for name, seeds in tree.items():
        fill(world.base / "drive" / name, seeds)

    def goes_on(activity):
        idle[:] = [] if activity.pending else [*idle, True]
        if len(idle) < 10:
            return True
        idle.clear()
        if folders:
            name = folders.pop(0)
            shutil.copytree(world.base / "drive" / name, world.root / name)
            return True
        clock.advance(waits.pop() if (goes := bool(waits)) else 0)
        return goes

    waits = [then_seconds]
    world.once()
    with world.open_state() as state:
        Loop(state, world.pool, once=False, dry_run=False, clock=clock).run(goes_on, 0.03)
    return set(visible(world.base / "drive")) - set(visible(world.root))


@pytest.mark.parametrize("album", ["Best of", "For Gran", "Pam's picks"])
def test_a_tree_that_is_copied_in_keeps_its_album_and_its_originals(world, album):
    tree = {album: [0, 10, 20], "Oslo": range(5), "Paris": range(10, 15), "Rome": range(20, 25)}
    assert not copied_in(world, dict(sorted(tree.items())), then_seconds=700)


@pytest.mark.parametrize(("seconds", "gone"), [(0, set()), (700, {"Paris/IMG_0.jpg"})])
def test_a_stray_in_such_a_tree_goes_once_the_copying_is_over(world, seconds, gone):
    assert copied_in(world, {"Oslo": range(5), "Paris": [0, *range(10, 15)]}, seconds) == gone
