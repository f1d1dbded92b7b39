"""A quarantine on a drive that was only looked at is a backup's or another computer's."""

import shutil

import pytest
from clocks import FakeClock
from pictures import decode, encode, fill, photo, put
from quarantines import cleaned, everything, plug_in, unplug, with_copies
from world import World, visible

from dedupd.daemon.pipeline.loop import Loop

pytestmark = pytest.mark.usefixtures("jobs_here")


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


def cleaned_and_backed_up(world):
    """As by rsync -a or cp -a, which take the hidden files too."""
    cleaned(world, world.root)
    return shutil.copytree(world.root, world.base / "archive")


@pytest.mark.parametrize("how", ["looked at", "watched", "index rebuilt"])
def test_a_copy_comes_back_although_a_backup_of_its_quarantine_was_read(world, how):
    backup = cleaned_and_backed_up(world)
    roots = [world.root, backup] if how == "watched" else [world.root]
    world.once(*roots)
    if how == "index rebuilt":
        shutil.rmtree(world.state / "index")
        world.cli("groups", backup, world.root)
    else:
        unplugged = world.root.rename(world.base / "unplugged")
        world.once(*roots) if how == "watched" else world.cli("groups", backup)
        unplugged.rename(world.root)
    world.once(*roots)
    assert {held.root for held in world.held()} == {str(world.root)}
    for top in roots:
        (top / "Rome/IMG_0.jpg").unlink()
    world.once(*roots)
    assert "Downloads/IMG_0.jpg" in set(visible(world.root))


@pytest.mark.parametrize("command", [("restore", "--all"), ("undo", "--yes")])
def test_restore_and_undo_leave_a_backup_that_was_only_looked_at(world, command):
    before = everything(backup := cleaned_and_backed_up(world))
    world.cli("restore", "--all")
    world.cli("groups", backup)
    said = world.cli(*command, code=None).out
    assert everything(backup) == before, said


def test_nothing_is_pending_for_ever_after_a_look_at_another_computers_drive(world, pool):
    cleaned_and_backed_up(theirs := World(world.base / "pc", pool))
    fill(world.root / "Oslo", [5])
    world.once()
    world.cli("groups", theirs.root)
    world.once()
    assert "still to be looked at" not in world.cli("status").out


def moved_to_a_new_drive(world):
    old = cleaned(world, world.base / "old")
    new = shutil.copytree(old, world.base / "new")
    old.rename(world.base / "unplugged"), old.mkdir()
    world.once(new)
    return old, new


def test_a_copy_comes_back_in_a_library_that_has_moved_to_a_new_drive(world):
    _, new = moved_to_a_new_drive(world)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new)
    assert "Downloads/IMG_0.jpg" in set(visible(new))


def test_undo_works_after_run_new_and_forget_old(world):
    old, new = moved_to_a_new_drive(world)
    world.cli("forget", old)
    said = world.cli("undo", "--yes").out
    assert "no longer has" not in said and len(visible(new)) == 4, said


def test_undo_puts_files_back_on_a_cleaned_drive_that_was_then_copied_into_the_library(world):
    world.once()
    world.cli("clean", drive := with_copies(world.base / "drive"), "--yes")
    copy = shutil.copytree(drive, world.root / "From the drive")
    world.once()
    said = world.cli("undo", "--yes").out
    assert (len(visible(drive)), len(visible(copy))) == (4, 2), said


@pytest.mark.parametrize("command", [("restore", "--all"), ("undo", "--yes")])
def test_a_quarantine_that_is_listed_is_not_called_empty(world, command):
    """`forget` itself says to run `groups` in order to restore."""
    assert "dedupd groups" in world.cli("forget", cleaned(world, world.root)).out
    world.cli("groups", world.root)
    assert "has 2 files" in world.cli("quarantine").out
    said = world.cli(*command, code=None).out
    assert "is empty" not in said and "no longer has" not in said, said


def test_undo_changes_the_library_and_not_its_watched_backup(world):
    library = cleaned(world, world.root)
    backup = shutil.copytree(library, world.base / "backup")
    world.once(library, backup)
    unplug(library), world.once(library, backup), plug_in(library)
    said = world.cli("undo", "--yes").out
    assert (len(visible(library)), len(visible(backup))) == (4, 2), said


def test_undo_works_on_a_cleaned_drive_after_a_look_at_its_backup(world):
    world.once()
    world.cli("clean", drive := with_copies(world.base / "drive"), "--yes")
    backup = shutil.copytree(drive, world.base / "backup")
    unplug(drive), world.cli("groups", backup), plug_in(drive)
    said = world.cli("undo", "--yes").out
    assert len(visible(drive)) == 4, said


def test_a_cleaned_drive_keeps_its_quarantine_when_unplugged_after_a_copy_into_the_library(world):
    world.once()
    world.cli("clean", drive := with_copies(world.base / "drive"), "--yes")
    copy = shutil.copytree(drive, world.root / "From the drive")
    world.once()
    unplug(drive), world.once(), plug_in(drive)
    world.cli("groups", drive)
    said = world.cli("undo", "--yes").out
    assert (len(visible(drive)), len(visible(copy))) == (4, 2), said


def test_run_new_and_forget_old_keep_the_quarantine_while_the_old_drive_is_plugged_in(world):
    old = cleaned(world, world.base / "old")
    world.once(new := shutil.copytree(old, world.base / "new"))
    world.cli("forget", old)
    said = world.cli("quarantine").out + world.cli("undo", "--yes").out
    assert "0 files" not in said and len(visible(new)) == 4, said


def test_restore_works_after_a_look_at_the_library_at_another_path(world):
    new = cleaned(world, world.base / "old").rename(world.base / "new")
    world.cli("groups", new)
    world.cli("restore", new)
    assert len(visible(new)) == 4


def test_undo_removes_no_picture_whose_forerunner_was_adopted_by_a_backup(world):
    big = encode(photo(0, (960, 720)), quality=95)
    world.put("Rome/IMG_0.jpg", encode(decode(big).resize((480, 360)), quality=85))
    fill(world.root / "Rome", [1])
    world.once()
    card = put(world.base / "card/IMG_0.jpg", big).parent
    world.cli("import", card, "--to", world.root, "--merge", "--yes")
    roots = world.root, shutil.copytree(world.root, world.base / "mirror")
    world.once(*roots)
    unplugged = world.root.rename(world.base / "unplugged")
    world.root.mkdir()  # its mount point
    world.once(*roots)
    world.root.rmdir(), unplugged.rename(world.root)
    said = world.cli("undo", "--yes", code=None)
    world.once(*roots)
    assert "Rome/IMG_0.jpg" in set(visible(world.root)), said
