"""The daemon keeps the copy that `clean` would keep, and leaves albums and backups alone."""

import shutil

import pytest
from clocks import FakeClock
from pictures import fill, jpeg, put
from systems import own
from tagged import dated, picture
from world import World, visible

from dedupd.daemon.pipeline.loop import Loop

pytestmark = pytest.mark.usefixtures("jobs_here")


def arrive(world, files, *roots):
    for name, data in files.items():
        world.put(name, data)
    return world.once(*roots)


def pictures(folder, numbers):
    return {f"{folder}/{n}.jpg": picture(n) for n in numbers}


def test_a_new_file_in_a_better_folder_stays_and_says_why(world):
    arrive(world, {"New folder/a.jpg": picture()})
    [kept] = arrive(world, {"Rome/a.jpg": picture()})
    assert kept["event"] == "kept" and "it is the one to keep" in kept["reason"]
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {"Rome/a.jpg"}


def test_of_equal_copies_the_new_one_goes_although_it_is_older(world):
    arrive(world, {"Rome/a.jpg": picture()})
    dated(world.put("Italy/a.jpg", picture()), 2001)
    assert [group["keeper"] for group in world.json("groups")] == [own(f"{world.root}/Rome/a.jpg")]
    world.once()
    assert set(visible(world.root)) == {"Rome/a.jpg"}


@pytest.mark.parametrize(
    ("folder", "numbers", "stays"),
    [
        ("For Gran", [0, 1, 8], True),
        ("Best of", [0], True),
        ("Gran", [0, 8], False),
        ("2025/01", [0, 1, 8], False),
        ("Ann's phone", [0, 1, 8], False),
        ("Italia", range(8), False),
    ],
)
def test_an_album_needs_its_name_or_three_picked_pictures_and_a_label(
    world, folder, numbers, stays
):
    arrive(world, owned := pictures("Italy", range(8)) | pictures("Spain", range(8, 16)))
    arrive(world, new := pictures(folder, numbers))
    assert visible(world.root) == (owned | new if stays else owned)


def test_an_inbox_is_never_an_album(world):
    world.configure(inboxes=[world.root / "Best of"])
    (world.root / "Best of").mkdir()
    arrive(world, owned := pictures("Italy", range(8)))
    arrive(world, pictures("Best of", [0, 1, 2]))
    assert visible(world.root) == owned


@pytest.mark.parametrize("seconds", [0, 61])
def test_a_live_daemon_waits_a_minute_at_most_for_a_folder_to_become_quiet(world, seconds):
    arrive(world, {"Italy/a.jpg": picture()})
    copy, clock, steps = (
        world.put("Rome/a.jpg", picture()),
        FakeClock(running=True),
        iter(range(200)),
    )

    def goes_on(_):
        growing.write(b"more")
        if (step := next(steps, 0)) == 20:
            clock.advance(seconds)
        return copy.exists() and 0 <= step < (199 if seconds else 40)

    with open(world.root / "Rome/b.jpg", "wb", buffering=0) as growing, world.open_state() as state:
        growing.write(picture(1)[:5000])
        Loop(state, world.pool, once=False, dry_run=False, clock=clock).run(goes_on, 0.03)
    assert copy.exists() == (not seconds)


@pytest.fixture
def backup(world):
    (backup := world.base / "usb").mkdir()
    files = {"a.jpg": picture(0), "2024/b.jpg": picture(1), "Rome/x.jpg": picture(1)}
    arrive(world, files, world.root, backup)
    return backup


@pytest.mark.parametrize(
    ("name", "data", "stays"),
    [
        ("a.jpg", picture(0), True),
        ("2024/B.JPG", picture(1), True),
        ("2024/b.jpg", picture(1, small=True), True),
        ("2024/c.jpg", picture(1), False),
        ("2025/b.jpg", picture(1), False),
    ],
    ids=["top", "letter case", "a poorer copy", "another name", "another folder"],
)
def test_the_daemon_leaves_a_copy_with_the_same_name_and_folder(world, backup, name, data, stays):
    copy = put(backup / name, data)
    [answer] = world.json("query", copy)
    assert any(match["moves"] for match in answer["matches"]) != stays
    world.once(world.root, backup)
    assert copy.exists() == stays


def test_clean_offers_a_backup_and_says_that_it_looks_like_one(world, backup):
    copy = put(backup / "a.jpg", picture(0))
    world.once(world.root, backup)
    assert f"{backup} looks like a backup of {world.root}" in world.cli("clean", "--yes").out
    assert not copy.exists()


def test_an_inbox_is_never_a_backup(world, backup):
    world.configure(inboxes=[backup])
    copy = put(backup / "a.jpg", picture(0))
    world.once(world.root, backup)
    assert not copy.exists()


def left_by_clean(world, *roots):
    """What `clean` leaves of a copy of these folders."""
    twin = World(world.base / "twin", world.pool)
    ignore = shutil.ignore_patterns(".dedupd*")
    copies = [
        shutil.copytree(root, twin.base / root.name, ignore=ignore, dirs_exist_ok=True)
        for root in roots
    ]
    twin.once(*copies)
    twin.cli("clean", "--yes")
    return set(visible(copies[0]))


def test_events_that_arrive_after_their_album_stay_whole(world):
    fill(world.root / "Best of Italy", [0, 1, 5, 6])
    world.once()
    fill(world.root / "Rome", range(5)), fill(world.root / "Venice", range(5, 10))
    left = left_by_clean(world, world.root)
    world.once()
    assert left <= set(visible(world.root))


def test_an_album_picked_from_a_library_folder_that_this_run_does_not_watch(world):
    fill(world.root / "Rome", range(4))
    nas = fill(world.base / "nas/Venice", range(4, 12)).parent
    world.once(world.root, nas)
    fill(world.root / "Best of Italy", [0, 1, 4, 5])
    left = left_by_clean(world, world.root, nas)
    world.once()
    assert left <= set(visible(world.root))


def test_an_album_whose_other_source_is_unplugged(world):
    fill(world.root / "Rome", range(4))
    nas = fill(world.base / "nas/Venice", range(4, 12)).parent
    world.once(world.root, nas)
    album = fill(world.root / "Best of Italy", [0, 1, 4, 5])
    world.once(world.root, nas)
    assert len(visible(album)) == 4
    nas.rename(world.base / "away"), nas.mkdir()
    said = world.cli("clean", "--yes", code=None)
    assert len(visible(album)) == 4, said.out + said.err


def test_a_backup_stays_when_only_its_folder_is_watched(world):
    fill(world.root / "Rome", [0])
    (nas := world.base / "nas").mkdir()
    fill(nas / "monday/Rome", [0])
    world.once(world.root, nas)
    new = fill(nas / "tuesday/Rome", [0])
    world.once(nas)
    assert visible(new)


def test_a_backup_stays_while_the_original_is_unplugged(world):
    fill(world.root / "Rome", [0])
    nas = world.base / "nas"
    fill(nas / "monday/Rome", [0])
    world.once(world.root, nas)
    new = fill(nas / "tuesday/Rome", [0])
    world.root.rename(world.base / "away"), world.root.mkdir()
    world.once(world.root, nas)
    assert visible(new)


def test_clean_keeps_an_album_whose_originals_came_later(world):
    album = world.root / "Albums/Best"
    for seed in range(3):
        put(album / f"IMG_{seed}.jpg", jpeg(seed, quality=75))
    world.cli("groups", "--prefer", world.root)
    fill(world.root / "Rome", range(8))
    world.cli("clean", "--yes")
    assert len(visible(album)) == 3


def test_the_daemon_and_clean_keep_the_same_one_of_two_new_files(world):
    """An old third copy in the second root, which keeps neither, bears on the order."""
    left = {}
    for way in ("daemon", "clean"):
        twin = World(world.base / way, world.pool)
        usb = twin.base / "usb"
        put(put(usb / "Print/0.jpg", picture(0)).parent / ".dedupd-keep", b"")
        twin.once(twin.root, usb)
        new = [twin.put("Rome/0.jpg", picture(0)), put(usb / "Italy/0.jpg", picture(0))]
        dated(new[0], 2020), dated(new[1], 2010)
        twin.once(twin.root, usb) if way == "daemon" else twin.cli("clean", "--yes")
        left[way] = [path.relative_to(twin.base).as_posix() for path in new if path.exists()]
    assert left["daemon"] == left["clean"]


@pytest.mark.parametrize("album", ["Albums/Best of", "Gran"])
def test_an_album_stays_although_its_originals_are_in_a_preferred_folder(world, album):
    world.configure(prefer=[world.root / "Photos"])
    arrive(world, owned := pictures("Photos/Italy", range(8)))
    arrive(world, new := pictures(album, [0, 1, 2]))
    world.cli("clean", "--yes")
    assert visible(world.root) == owned | new
    world.cli("clean", world.root / album, "--yes")
    assert visible(world.root) == owned


def test_an_album_stays_in_a_folder_of_which_only_a_part_joins_the_library(world):
    files = pictures("Photos/Italy", range(8)) | pictures("For Gran", [0, 1, 2])
    for name, data in (files | pictures("Old/Italy", range(8))).items():
        world.put(name, data)
    world.cli("clean", world.root, "--prefer", world.root / "Photos", "--yes")
    assert visible(world.root) == files


def test_a_backup_of_a_folder_that_was_only_looked_at_stays(world):
    fill(world.root / "monday/Trip", [0])
    world.once()
    world.cli("groups", fill(world.base / "laptop/Rome", [0]).parent)
    new, stray = fill(world.root / "tuesday/Rome", [0]), fill(world.root / "tuesday/Misc", [0])
    world.once()
    assert visible(new) and not visible(stray)


def test_the_library_keeps_a_file_that_it_had_before_a_second_folder_joined(world):
    world.cli("groups", "--prefer", world.root)
    fill(world.root / "Rome", range(4))
    world.cli("groups")  # which indexes them
    usb = fill(world.base / "usb/100CANON", range(4)).parent
    world.cli("groups", "--prefer", usb)
    said = world.cli("groups").out
    world.cli("run", "--once")
    assert len(visible(world.root)) == 4, said


def test_a_duplicate_that_was_edited_in_its_day_stays_as_the_daemon_said(world):
    world.put("Rome/a.jpg", picture(0))
    world.once()
    copy = world.put("Rome/a copy.jpg", picture(0))
    world.once()
    copy.write_bytes(picture(0, small=True))
    assert "does not count as a new file" in world.once()[-1]["reason"]
    (clock := FakeClock(running=True)).advance(2 * 86400)
    world.once(clock=clock)
    assert copy.exists()
