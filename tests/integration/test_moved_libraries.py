"""A library that is moved, copied, unplugged or forgotten with its quarantine."""

import shutil

import pytest
from faults import Crash
from pictures import fill, put
from quarantines import cleaned, everything, plug_in, unplug, with_copies
from systems import own
from tagged import picture, sidecar
from world import visible

from dedupd.daemon.quarantine import recovery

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


def with_quarantine_dir(world):
    (world.base / "held").mkdir()
    world.configure(quarantine_dir=world.base / "held")


def merged(world):
    world.put("Rome/a.jpg", picture())
    world.put("Downloads/a.jpg", picture(0, "beach"))
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert b"beach" in (world.root / "Rome/a.jpg.xmp").read_bytes()


def test_a_moved_library_keeps_its_rank_and_its_files(world):
    fill(world.root / "Rome", [0, 1])
    world.once(world.root, laptop := fill(world.base / "laptop/Rome", [0, 1]).parent)
    assert own("would move laptop/Rome") in said(world, "clean")
    new = moved(world)
    output = said(world, "clean", "--yes")
    assert (len(visible(new)), len(visible(laptop))) == (2, 0), output


def test_only_copies_in_a_quarantine_dir_are_named_when_their_dead_folder_is_forgotten(world):
    with_quarantine_dir(world)
    shutil.rmtree(cleaned(world, world.root))
    output = said(world, "forget", world.root)
    assert str(world.base / "held") in output and "may be the only copies" in output


def test_a_copy_comes_back_if_a_clean_was_cut_short_and_the_drive_has_another_path(world):
    def power_cut(*_):
        raise Crash

    world.once(with_copies(world.root))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Crash):
        patch.setattr(recovery.Recovery, "conclude", power_cut)
        world.cli("clean", "--yes")
    assert len(visible(world.root)) == 2
    new = moved(world)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new)
    is_back = "Downloads/IMG_0.jpg" in set(visible(new))
    assert is_back, said(world, "restore", "--all") + said(world, "check")


def test_merged_tags_are_looked_after_in_a_library_that_was_copied_to_a_new_drive(world):
    merged(world)
    world.cli("purge", "--older-than", "0", "--yes")
    new = moved(world, shutil.copytree)
    put(new / "Rome/a.jpg.xmp", sidecar("written by a gallery"))
    output = said(world, "check") + said(world, "check", "--repair")
    assert b"beach" in (new / "Rome/a.jpg.xmp").read_bytes(), output


def test_merged_tags_follow_a_renamed_folder_and_not_a_backup_that_was_looked_at(world):
    merged(world)
    world.cli("purge", "--older-than", "0", "--yes")
    world.cli("groups", backup := shutil.copytree(world.root, world.base / "backup"))
    (world.root / "Rome").rename(world.root / "Roma")
    world.once()
    ours = put(world.root / "Roma/a.jpg.xmp", sidecar("written by a gallery"))
    put(backup / "Rome/a.jpg.xmp", ours.read_bytes())
    before = everything(backup)
    output = said(world, "check", "--repair")
    assert (b"beach" in ours.read_bytes(), everything(backup)) == (True, before), output


def test_undo_of_an_import_into_a_forgotten_backup_takes_nothing_from_the_library(world):
    fill(world.root / "Rome", [0])
    world.once()
    world.once(world.root, usb := shutil.copytree(world.root, world.base / "usb"))
    card = fill(world.base / "card", [4])
    for top in (world.root, usb):
        world.cli("import", card, "--to", top / "Oslo", "--yes")
    output = said(world, "forget", usb) + said(world, "undo", "--yes")
    assert "Oslo/IMG_4.jpg" in set(visible(world.root)), output


def test_forgetting_a_cleaned_backup_does_not_say_that_the_library_has_its_quarantine(world):
    fill(world.root / "Rome", [0, 1])
    world.once()
    world.cli("clean", usb := shutil.copytree(world.root, world.base / "usb"), "--yes")
    output = said(world, "forget", usb) + said(world, "quarantine") + said(world, "undo", "--yes")
    assert "with its quarantine" not in output and "Nothing of it is left" not in output, output


def test_the_new_place_of_a_library_is_not_its_watched_backup(world):
    library = cleaned(world, world.root)
    world.once(library, usb := shutil.copytree(library, world.base / "usb"))
    world.once(new := library.rename(world.base / "new"))
    output = said(world, "forget", library) + said(world, "undo", "--yes")
    assert (len(visible(new)), len(visible(usb))) == (4, 2), output


def test_a_cleaned_drives_quarantine_is_no_label(world):
    fill(world.root / "Rome", [0, 1])
    world.once()
    world.cli("clean", drive := fill(world.base / "drive/DCIM", [0, 1]).parent, "--yes")
    output = said(world, "missing", drive)
    output += said(world, "import", drive, "--to", world.root, "--merge", "--yes")
    written = [data for name, data in visible(world.root).items() if name.endswith(".xmp")]
    assert not any(b"dedupd-quarantine" in each for each in written), output
    assert "says “.dedupd-quarantine”" not in output, output


def test_a_kept_file_stays_if_the_library_has_moved_into_the_new_indexed_folder(world):
    world.once(with_copies(world.root))
    world.cli("keep", world.root / "Downloads/IMG_0.jpg")
    shutil.copytree(world.root, (nas := world.base / "nas") / "pictures")
    shutil.rmtree(world.root)
    world.once(nas)
    world.cli("forget", world.root)
    output = said(world, "clean", "--yes")
    assert "pictures/Downloads/IMG_0.jpg" in set(visible(nas)), output


def test_a_restored_file_stays_after_a_look_at_its_drives_empty_mount_point(world):
    world.once()
    world.cli("clean", drive := with_copies(world.base / "drive"), "--yes")
    assert "will not move a restored file again" in said(world, "restore", drive)
    unplug(drive), said(world, "groups", drive), plug_in(drive)
    output = said(world, "clean", drive, "--yes")
    assert len(visible(drive)) == 4, output


def test_the_remedy_of_check_works_when_the_keepers_folder_was_deleted(world):
    fill(world.root / "Rome", [0, 1])
    world.once()
    world.cli("clean", fill(world.base / "drive/Rome", [0, 1]).parent, "--yes")
    shutil.rmtree(world.root)
    output = said(world, "check", "--repair")
    assert "to fix it: dedupd check --repair" not in output, output


def test_a_merge_that_was_undone_after_a_move_is_not_called_lost_and_written_again(world):
    merged(world)
    new = moved(world)
    world.cli("undo", "--yes")
    output = said(world, "check") + said(world, "check", "--repair")
    assert not (new / "Rome/a.jpg.xmp").exists(), output


def test_an_import_from_the_forgotten_old_drive_can_be_undone(world):
    fill(world.root / "Rome", [0])
    world.once()
    new = moved(world, shutil.copytree)
    fill(world.root / "Rome", [1])  # a straggler
    world.cli("import", world.root, "--to", new, "--yes")
    output = said(world, "undo", "--yes")
    assert set(visible(new)) == {"Rome/IMG_0.jpg"}, output


def test_undo_follows_a_moved_library_whose_old_path_is_used_again(world):
    fill(world.root / "Oslo", [5])
    world.once()
    world.cli("import", fill(world.base / "card", [0]), "--to", world.root, "--yes")
    new = moved(world)
    world.root.mkdir()
    world.once(new, world.root)
    output = said(world, "undo", "--yes")
    assert set(visible(new)) == {"Oslo/IMG_5.jpg"}, output


def test_undo_between_run_new_and_forget_old_does_not_drop_half_a_merge(world):
    before = world.put("Rome/a.jpg.xmp", sidecar("ours")).read_bytes()
    merged(world)
    world.once(new := world.root.rename(world.base / "new"))
    output = said(world, "undo", "--yes")
    output += said(world, "forget", world.root) + said(world, "undo", "--yes")
    assert (new / "Rome/a.jpg.xmp").read_bytes() == before, output
