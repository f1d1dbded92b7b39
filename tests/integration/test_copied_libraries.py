"""Albums and kept files in libraries that were copied, mounted elsewhere or unplugged."""

import shutil

import pytest
from pictures import fill, jpeg
from quarantines import cleaned, unplug, with_copies
from systems import IS_WINE, skip_here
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


def with_a_kept_file(world):
    world.once(with_copies(world.root))
    world.cli("keep", world.root / KEPT)


def moved_into_nas(world):
    (world.base / "nas").mkdir(exist_ok=True)
    return world.root.rename(world.base / "nas/pictures")


def test_a_library_that_moved_in_beside_its_backup_is_not_taken_for_the_backup(world):
    if IS_WINE:
        skip_here("Wine does not know when a folder was made")
    fill(world.root / "Rome", [0])
    world.once()
    world.cli("import", fill(world.base / "card", [4]), "--to", world.root / "Oslo", "--yes")
    backup = shutil.copytree(world.root, world.base / "nas/backup")
    world.once((new := moved_into_nas(world)).parent)
    output = said(world, "forget", world.root) + said(world, "undo", "--yes")
    assert (len(visible(new)), len(visible(backup))) == (1, 2), output


def test_query_does_not_call_a_new_file_the_keeper_that_the_daemon_then_moves(world):
    world.once(world.root, other := fill(world.base / "other/Rome", [0, 1, 2]).parent)
    new = world.put("2024/01/IMG_0.jpg", jpeg(0))
    [match] = world.json("query", new)[0]["matches"]
    world.once(world.root, other)
    assert match["moves"] == (not new.exists()), match["why_not"]


def test_a_kept_file_stays_if_import_is_the_first_to_see_the_new_place(world):
    with_a_kept_file(world)
    new = world.root.rename(world.base / "new")
    world.cli("import", fill(world.base / "card", [4]), "--to", new, "--yes")
    output = said(world, "clean", "--yes")
    assert (new / KEPT).exists(), output


def test_a_kept_file_stays_before_forget_if_the_library_moved_into_the_new_folder(world):
    with_a_kept_file(world)
    world.once((new := moved_into_nas(world)).parent)
    output = said(world, "clean", "--yes")
    assert (new / KEPT).exists(), output


def test_a_kept_file_stays_if_the_drive_is_back_at_a_path_that_it_had_before(world):
    world.once(with_copies(world.root))
    world.once(other := world.root.rename(world.base / "pictures1"))
    world.cli("keep", other / KEPT)
    world.once(other.rename(world.root))
    output = said(world, "clean", "--yes")
    assert (world.root / KEPT).exists(), output


def test_a_library_keeps_its_rank_if_forget_old_came_before_run_new(world):
    fill(world.root / "Rome", [0, 1])
    world.once(world.root, laptop := fill(world.base / "laptop/Rome", [0, 1]).parent)
    new = world.root.rename(world.base / "new")
    world.cli("forget", world.root)
    world.once(new)
    output = said(world, "clean", "--yes")
    assert (len(visible(new)), len(visible(laptop))) == (2, 0), output


def test_a_quarantine_dir_follows_if_forget_old_came_before_run_of_the_new_parent(world):
    (world.base / "held").mkdir()
    world.configure(quarantine_dir=world.base / "held")
    cleaned(world, world.root)
    new = moved_into_nas(world)
    world.cli("forget", world.root)
    world.once(new.parent)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new.parent)
    assert (new / KEPT).exists(), said(world, "quarantine") + said(world, "check")


def with_a_quarantine_dir(world):
    (world.base / "held").mkdir()
    world.configure(quarantine_dir=world.base / "held")
    cleaned(world, world.root)


def with_a_laptop(world):
    fill(world.root / "Rome", [0, 1])
    world.once(world.root, laptop := fill(world.base / "laptop/Rome", [0, 1]).parent)
    return laptop


def comes_back(world, library, *roots):
    """Whether the quarantined copy returns when its keeper is deleted."""
    (library / "Rome/IMG_0.jpg").unlink()
    world.once(*roots)
    return (library / KEPT).exists()


def test_a_quarantine_dir_follows_although_groups_saw_the_new_place_first(world):
    with_a_quarantine_dir(world)
    new = world.root.rename(world.base / "new")
    world.cli("forget", world.root)
    said(world, "groups", new)
    world.once(new)
    assert comes_back(world, new, new), said(world, "quarantine") + said(world, "check")


def test_a_backup_does_not_take_the_quarantine_dir_of_a_library_that_is_still_there(world):
    with_a_quarantine_dir(world)
    backup = shutil.copytree(world.root, world.base / "usb/copy")
    world.cli("forget", world.root)
    world.once(backup.parent)
    world.once(world.root, backup.parent)
    assert {held.root for held in world.held()} == {str(world.root)}, said(world, "quarantine")


def test_a_kept_file_stays_if_the_library_moved_three_levels_down(world):
    world.once(with_copies(world.root))
    world.cli("keep", world.root / KEPT)
    (world.base / "nas/homes/anna").mkdir(parents=True)
    new = world.root.rename(world.base / "nas/homes/anna/pictures")
    world.once(world.base / "nas")
    output = said(world, "clean", "--yes") + said(world, "forget", world.root)
    assert (new / KEPT).exists(), output


def test_a_library_keeps_its_rank_if_groups_saw_the_new_place_before_forget(world):
    laptop, new = with_a_laptop(world), world.root.rename(world.base / "new")
    said(world, "groups", new)
    output = said(world, "forget", world.root)
    assert "takes its place" in output
    world.once(new)
    output += said(world, "clean", "--yes")
    assert (len(visible(new)), len(visible(laptop))) == (2, 0), output


def test_the_preview_of_an_import_does_not_cost_a_moved_library_its_rank(world):
    laptop, new = with_a_laptop(world), world.root.rename(world.base / "new")
    world.cli("forget", world.root)
    said(world, "import", fill(world.base / "card", [4]), "--to", new)
    world.once(new)
    output = said(world, "clean", "--yes")
    assert (len(visible(new)), len(visible(laptop))) == (2, 0), output


def test_the_order_on_the_command_line_counts_after_forget(world):
    laptop = with_a_laptop(world)
    world.cli("forget", world.root)
    world.once(laptop, world.root)
    output = said(world, "clean", "--yes")
    assert (len(visible(laptop)), len(visible(world.root))) == (2, 0), output
