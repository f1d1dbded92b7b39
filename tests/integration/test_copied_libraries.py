"""Albums and kept files in libraries that were copied, mounted elsewhere or unplugged."""

import shutil

import pytest
from pictures import fill
from quarantines import unplug, with_copies
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
KEPT = "Downloads/IMG_0.jpg"


def said(world, *args):
    result = world.cli(*args, code=None)
    return result.out + result.err


def with_a_kept_copy(world):
    world.once(with_copies(world.root))
    world.cli("keep", world.root / KEPT)
    return world.root


def to_another_disk(old, new):
    shutil.copytree(old, new), shutil.rmtree(old)
    return new


def test_the_daemon_leaves_an_album_in_an_indexed_folder_called_albums(world):
    fill(world.root / "Rome", range(6))
    (albums := world.base / "Albums").mkdir()
    world.once(world.root, albums)
    fill(control := world.root / "Albums/2020", [0, 1])
    world.once(world.root, albums)
    assert len(visible(control)) == 2
    fill(album := albums / "2021", [2, 3])
    world.once(world.root, albums)
    assert len(visible(album)) == 2, said(world, "quarantine")


def test_a_kept_file_stays_if_one_more_file_was_moved_after_the_library_was_copied(world):
    new = shutil.copytree(old := with_a_kept_copy(world), world.base / "new")
    fill(old / "Desktop", [1])
    world.once(old)
    assert len(world.held()) == 1
    world.once(new)
    output = said(world, "forget", old) + said(world, "clean", "--yes")
    assert KEPT in set(visible(new)), output


def test_a_restored_file_stays_when_its_drive_is_mounted_at_another_path(world):
    world.once()
    world.cli("clean", drive := with_copies(world.base / "drive"), "--yes")
    world.cli("restore", drive / KEPT)
    output = said(world, "clean", again := drive.rename(world.base / "drive1"), "--yes")
    assert KEPT in set(visible(again)), output


def test_a_kept_file_follows_although_clean_came_between_run_new_and_forget_old(world):
    new = to_another_disk(old := with_a_kept_copy(world), world.base / "new")
    world.once(new)
    world.cli("clean", "--yes")
    output = said(world, "forget", old)
    assert "and its kept files" not in output or KEPT in set(visible(new)), output


def test_damaged_does_not_pass_an_unplugged_library_in_silence(world):
    fill(world.root / "Rome", [0, 1])
    world.once()
    unplug(world.root)
    output = said(world, "damaged", world.root)
    assert "offline" in output or "No damage was found" not in output, output
