"""A library that is moved, copied, unplugged or forgotten with its quarantine."""

import shutil

import pytest
from pictures import fill
from quarantines import cleaned, everything, plug_in, unplug, with_copies
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def said(world, *args):
    result = world.cli(*args, code=None)
    return result.out + result.err


def moved(world, how=shutil.move):
    """As docs/recovery.md says: `run NEW`, and then `forget OLD`."""
    how(world.root, new := world.base / "new")
    world.once(new)
    world.cli("forget", world.root)
    return new


def test_a_look_at_the_old_drive_does_not_take_the_moved_librarys_quarantine(world):
    old = cleaned(world, world.root)
    new = moved(world, shutil.copytree)
    world.cli("groups", old)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new)
    assert "Downloads/IMG_0.jpg" in set(visible(new)), said(world, "quarantine")


def test_a_copy_comes_back_in_a_library_that_left_a_link_at_its_old_path(world):
    old = cleaned(world, world.root)
    old.symlink_to(new := old.rename(world.base / "volume"))
    world.once(new)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new)
    assert "Downloads/IMG_0.jpg" in set(visible(new)), said(world, "restore", "--all")


def test_forget_old_forgets_the_old_path_when_that_is_a_link_to_the_new(world):
    fill((old := world.root) / "Rome", [0])
    world.once()
    old.symlink_to(new := old.rename(world.base / "volume"))
    world.once(new)
    output = said(world, "forget", old)
    with world.open_state() as state:
        assert [root.path for root in state.roots.remembered()] == [str(new)], output


def test_a_copy_comes_back_from_a_quarantine_dir_after_the_library_has_moved(world):
    (world.base / "held").mkdir()
    world.configure(quarantine_dir=world.base / "held")
    cleaned(world, world.root)
    new = moved(world)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new)
    output = said(world, "check", "--repair") + said(world, "quarantine")
    assert "Downloads/IMG_0.jpg" in set(visible(new)), output


def test_check_repair_does_not_empty_the_quarantine_of_a_watched_backup(world):
    library = cleaned(world, world.root)
    world.once(library, backup := shutil.copytree(library, world.base / "backup"))
    before = everything(backup)
    output = said(world, "check") + said(world, "check", "--repair")
    assert "has no record" not in output and everything(backup) == before, output


def test_a_kept_file_stays_after_the_library_has_moved(world):
    world.once(with_copies(world.root))
    world.cli("keep", world.root / "Downloads/IMG_0.jpg")
    new = moved(world)
    output = world.cli("clean", "--yes").out
    assert "Downloads/IMG_0.jpg" in set(visible(new)), output


def test_restore_works_in_the_backup_of_a_dead_library_when_it_is_named(world):
    """docs/recovery.md: "To restore or purge there, give that folder to the command"."""
    backup = shutil.copytree(cleaned(world, world.root), world.base / "backup")
    unplug(world.root)
    world.cli("groups", backup)
    output = said(world, "restore", backup)
    assert len(visible(backup)) == 4, output


def test_restore_works_on_a_cleaned_drive_after_a_look_at_its_backup(world):
    world.once()
    world.cli("clean", drive := with_copies(world.base / "drive"), "--yes")
    backup = shutil.copytree(drive, world.base / "backup")
    unplug(drive), world.cli("groups", backup), plug_in(drive)
    output = said(world, "restore", drive)
    assert len(visible(drive)) == 4, output


def test_undo_of_an_import_does_not_take_files_from_the_forgotten_old_drive(world):
    fill(world.root / "Oslo", [5])
    world.once()
    fill(card := world.base / "card", [0, 1])
    world.cli("import", card, "--to", world.root, "--yes")
    new = moved(world, shutil.copytree)
    world.cli("undo", "--yes")
    assert (len(visible(world.root)), len(visible(new))) == (3, 1)


def test_undo_after_restore_leaves_a_watched_backup(world):
    library = cleaned(world, world.root)
    world.once(library, backup := shutil.copytree(library, world.base / "backup"))
    world.cli("restore", "--all")
    world.once(library, backup)
    output = said(world, "undo", "--yes")
    assert len(visible(backup)) == 2, output


def test_undo_after_forget_does_not_say_that_the_quarantine_has_lost_its_files(world):
    assert "still has 2 files" in world.cli("forget", cleaned(world, world.root)).out
    output = said(world, "undo", "--yes")
    assert "no longer has" not in output, output


def test_check_repair_mends_what_it_promises_after_the_outer_of_two_folders_is_forgotten(world):
    world.once(with_copies(world.root) / "Downloads")
    world.once()
    world.cli("clean", "--yes")
    world.cli("forget", world.root)
    output = said(world, "check", "--repair")
    assert "it is offline" not in output, output


def test_a_kept_file_stays_if_its_folder_is_forgotten_before_it_is_indexed_again(world):
    world.once(with_copies(world.root))
    world.cli("keep", world.root / "Downloads/IMG_0.jpg")
    world.cli("forget", world.root)
    world.once(new := world.root.rename(world.base / "new"))
    world.cli("clean", "--yes")
    assert "Downloads/IMG_0.jpg" in set(visible(new))


def test_a_library_that_has_moved_gets_its_records_back_from_a_backup(world):
    cleaned(world, world.root)
    new = moved(world)
    world.once(new, backup := shutil.copytree(new, world.base / "backup"))
    unplug(new), world.once(new, backup), plug_in(new), world.once(new, backup)
    assert {held.root for held in world.held()} == {str(new)}
