"""An album stays an album, whatever else comes, goes or is tagged."""

import shutil

import pytest
from clocks import FakeClock
from commands import moving
from pictures import fill
from tagged import picture
from world import World, visible, wait_until

from dedupd.daemon.engine.context import Context
from dedupd.daemon.pipeline.loop import Loop

pytestmark = pytest.mark.usefixtures("jobs_here")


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


def test_one_small_event_does_not_cost_the_originals_of_an_album_that_came_first(world, pool):
    tree = {"Best of": [0, 10, 20], "Oslo": [0, 1], "Paris": range(10, 15), "Rome": range(20, 25)}
    gone = copied_in(world, tree, then_seconds=700)
    assert not moving(World(world.base / "other", pool), world.base / "drive")
    assert not gone


def test_a_named_album_stays_although_it_was_picked_from_another_album(world):
    fill(world.root / "2019", range(20))
    fill(world.root / "Best of", range(6))
    world.once()
    album = fill(world.root / "To print", range(3))
    world.once()
    assert len(visible(album)) == 3


def test_albums_stay_albums_when_their_originals_are_kept(world):
    fill(world.root / "2019", range(20))
    fill(world.root / "Best of", range(8))
    album = fill(world.root / "To print", [0, 10, 11])
    world.once()
    assert not moving(world)
    world.cli("keep", world.root / "2019")
    world.cli("clean", "--yes")
    assert len(visible(album)) == 3


def test_albums_that_were_picked_from_camera_uploads_stay(world):
    fill(world.root / "Camera Uploads", range(20))
    fill(world.root / "Best of", range(8))
    world.once()
    album = fill(world.root / "To print", [0, 10, 11])
    world.once()
    assert len(visible(album)) == 3


def test_a_second_clean_of_an_old_drive_leaves_the_album_that_the_first_left(world):
    fill(world.root / "Camera Uploads", range(8))
    old = fill(world.base / "old/2019", range(8)).parent
    album = fill(old / "Best of", range(3))
    world.once()
    assert "in an album" in world.cli("clean", old, "--yes").out
    world.cli("clean", old, "--yes")
    assert len(visible(album)) == 3


@pytest.mark.parametrize("name", ["Misc/For Gran", "2019 06/For Gran"])
def test_an_album_stays_whatever_the_folder_above_it_is_called(world, name):
    fill(world.root / "2019", range(12))
    world.once()
    album = fill(world.root / name, range(3))
    world.once()
    assert len(visible(album)) == 3


def test_a_running_daemon_knows_of_a_folder_that_has_joined_the_library(world):
    fill(world.root / "2019", range(8))
    with world.daemon():
        card = fill(world.base / "card", range(10, 18))
        world.cli("import", card, "--to", world.base / "more", "--yes")
        fill(world.base / "new", [0, 1, 10, 11]).rename(album := world.root / "Best of")
        wait_until(lambda: world.events("kept") or world.held())
        wait_until(world.is_idle)
    left = len(visible(album))
    fill(album, [0, 1])
    assert not moving(world)
    assert left == 4


@pytest.mark.parametrize("name", ["Albums/For Gran", "To print/10x15"])
def test_a_named_album_stays_although_its_originals_are_in_albums(world, name):
    fill(world.root / "Albums/Rome", range(8))
    world.once()
    album = fill(world.root / name, range(4))
    world.once()
    assert len(visible(album)) == 4


@pytest.mark.parametrize("name", ["To print/10x15", "To print/Gran/10x15"])
def test_a_folder_in_to_print_stays_although_it_has_all_of_one_day(world, name):
    fill(world.root / "2019/05/12", range(3))
    world.once()
    album = fill(world.root / name, range(3))
    world.once()
    assert len(visible(album)) == 3


@pytest.mark.parametrize("copy", ["Wallpapers - Copy", "Old/Wallpapers"])
def test_a_plain_copy_of_a_folder_with_an_albums_name_moves(world, copy):
    fill(world.root / "Wallpapers", range(5))
    fill(world.root / copy, range(5))
    world.once()
    assert len(moving(world)) == 5


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2024/Calendar", "2025/Calendar"),
        ("Prints/10x15/Gran", "Prints/20x30/Gran"),
        ("Ann's iPad/Favourites", "Bob's iPad/Favourites"),
        ("To print/2024 03", "To print/2024 04"),
        ("Gran/To print", "Ann/To print"),
        ("Prints 10x15", "Prints 20x30"),
        ("Calendar (2024)", "Calendar (2025)"),
        ("2024/March/To print", "2024/April/To print"),
        ("Private/Favourites", "Shared/Favourites"),
        ("Documents/To print", "Pictures/To print"),
    ],
)
def test_two_albums_are_not_one_because_their_paths_are_much_alike(world, first, second):
    fill(world.root / "2019/05", range(20))
    fill(world.root / first, range(6))
    world.once()
    album = fill(world.root / second, range(3))
    world.once()
    assert len(visible(album)) == 3


def test_plain_duplicates_move_in_a_library_with_a_phone_backup_and_one_album(world):
    fill(world.root / "Phone backup", range(30))
    fill(world.root / "Rome", range(10))
    fill(world.root / "Oslo", range(10, 20))
    fill(world.root / "Best of", [0, 10, 11])
    world.once()
    copies = fill(world.root / "Rome - Copy", range(10)), fill(world.root / "Unsorted", [12])
    world.once()
    assert [len(visible(folder)) for folder in copies] == [0, 0]


def test_a_plain_copy_of_an_event_under_albums_moves_although_it_has_one_more(world):
    fill(world.root / "Albums/Rome", range(5))
    world.once()
    copy = fill(world.root / "Albums/Rome - Copy", range(6))
    world.once()
    assert set(visible(copy)) == {"IMG_5.jpg"}


def test_searches_grow_no_faster_than_a_library_with_favourites(world, pool, monkeypatch):
    def searches(events):
        each = World(world.base / str(events), pool)
        fill(each.root / "Camera Uploads", range(4 * events))
        for n in range(events):
            fill(each.root / f"Trip {n}", range(4 * n, 4 * n + 4))
        fill(each.root / "Favourites", [*range(0, 4 * events, 4), *range(900, 900 + events // 2)])
        each.once()
        calls.clear()
        each.cli("groups")
        return len(calls)

    calls, near = [], Context.near
    monkeypatch.setattr(Context, "near", lambda *args: calls.append(1) or near(*args))
    few, many = searches(10), searches(40)
    assert many < 6 * few


def test_an_album_of_shrunk_copies_stays_although_its_sources_are_smaller_albums(world):
    for number in range(8):
        world.put(f"Albums/{'Rome' if number < 4 else 'Oslo'}/{number}.jpg", picture(number))
    world.once()
    for number in (0, 1, 2, 4, 5):
        album = world.put(f"Albums/For Gran/{number}.jpg", picture(number, small=True)).parent
    world.once()
    assert len(visible(album)) == 5


def test_a_copy_of_a_copy_of_an_album_moves(world):
    fill(world.root / "Wallpapers", range(5))
    world.once()
    copy = fill(world.root / "Wallpapers - Copy - Copy", range(5))
    world.once()
    assert not visible(copy)


@pytest.mark.parametrize("day", ["2019/06/15", "2019/June", "2019/06 June", "2019/15 Jun 2019"])
def test_a_folder_in_albums_stays_although_it_has_all_of_one_day(world, day):
    fill(world.root / day, range(5))
    world.once()
    album = fill(world.root / "Albums/Wedding", range(5))
    world.once()
    assert len(visible(album)) == 5


@pytest.mark.parametrize("name", ["Albums/Wedding", "For Gran"])
def test_an_album_stays_although_one_of_its_pictures_is_in_64_other_folders(world, name):
    """Such as a studio's logo, or a cover."""
    for number in range(64):
        fill(world.root / f"Clients/{number}", [0])
    world.once()
    fill(world.root / "2019/05", range(1, 20))
    world.once()
    album = fill(world.root / name, range(6))
    world.once()
    assert len(visible(album)) == 6


def test_a_daemon_for_some_folders_of_the_library_keeps_its_album(world):
    folders = fill(world.root / "2019", [0, 1, 2]), fill(world.root / "Favourites", [1])
    world.once(), world.once(*folders)
    fill(folders[1], [0])
    assert not moving(world)
    world.once(*folders)
    assert set(visible(folders[1])) == {"IMG_0.jpg", "IMG_1.jpg"}
