"""Which folder takes a forgotten one's place, and what it is handed."""

import shutil
import subprocess

import pytest
from pictures import fill
from quarantines import cleaned, unplug, with_copies
from tagged import picture, sidecar
from world import visible

from dedupd.daemon.pipeline.loop import Loop

pytestmark = pytest.mark.usefixtures("jobs_here")


def said(world, *args):
    result = world.cli(*args, code=None)
    return result.out + result.err


def with_quarantine_dir(world):
    (held := world.base / "held").mkdir()
    world.configure(quarantine_dir=held)
    return held


def to_another_drive(old, new):
    shutil.copytree(old, new), shutil.rmtree(old)
    return new


def merged(world, top):
    world.put(top / "Rome/a.jpg", picture())
    world.put(top / "Downloads/a.jpg", picture(0, "beach"))
    world.once(top)
    world.cli("clean", "--merge", "--yes")


def test_the_backup_does_not_take_the_librarys_place_after_run_new_backup(world):
    fill((old := world.root) / "Rome", [0, 1])
    world.once()
    world.once(old, usb := shutil.copytree(old, world.base / "usb"))
    world.once(new := to_another_drive(old, world.base / "new"), usb)
    output = said(world, "forget", old) + said(world, "clean", "--yes")
    assert len(visible(new)) == 2, output


def test_copies_go_back_when_a_dead_folder_in_a_drive_that_was_looked_at_is_forgotten(world):
    photos = fill((drive := world.base / "drive") / "Photos/Rome", [0, 1]).parent
    world.cli("groups", drive)
    fill(world.root / "Downloads", [0, 1])
    world.once(photos, world.root)
    world.cli("clean", "--yes")
    unplug(drive)
    output = said(world, "forget", photos)
    world.once()
    output += said(world, "check", "--repair")
    assert len(visible(world.root)) == 2, output


def test_a_quarantine_dir_follows_a_library_whose_parent_was_looked_at(world):
    with_quarantine_dir(world)
    old = cleaned(world, world.root / "Pictures")
    world.cli("damaged", world.root)
    world.once(new := to_another_drive(old, world.base / "new"))
    output = said(world, "forget", old)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(new)
    output += said(world, "check", "--repair") + said(world, "quarantine")
    assert "Downloads/IMG_0.jpg" in set(visible(new)), output


def test_a_kept_file_follows_a_library_whose_parent_was_looked_at(world):
    world.once(old := with_copies(world.root / "Pictures"))
    world.cli("damaged", world.root)
    world.cli("keep", old / "Downloads/IMG_0.jpg")
    world.once(new := to_another_drive(old, world.base / "new"))
    output = said(world, "forget", old) + said(world, "clean", "--yes")
    assert "Downloads/IMG_0.jpg" in set(visible(new)), output


def test_a_rebuild_finds_the_quarantine_dir_of_a_library_that_moved_into_another_folder(world):
    with_quarantine_dir(world)
    new = to_another_drive(cleaned(world, world.root), (nas := world.base / "nas") / "pictures")
    world.once(nas)
    output = said(world, "forget", world.root)
    shutil.rmtree(world.state / "index")
    world.once(nas)
    (new / "Rome/IMG_0.jpg").unlink()
    world.once(nas)
    output += said(world, "check", "--repair") + said(world, "quarantine")
    assert "Downloads/IMG_0.jpg" in set(visible(new)), output


def test_forget_old_during_the_first_scan_of_new_hands_on_the_rank(world):
    fill((old := world.root) / "Rome", [0, 1])
    world.once(old, fill(world.base / "laptop/Rome", [0, 1]).parent)
    new, output = old.rename(world.base / "new"), []
    with world.open_state() as state:
        state.roots.activate([str(new)])

        def meanwhile(_):
            root = next(each for each in state.roots.remembered() if each.path == str(new))
            if root.marker and root.unscanned and not output:
                output.append(subprocess.check_output(world.command("forget", old), text=True))
            return True

        Loop(state, world.pool, once=True, dry_run=False).run(meanwhile)
    assert "takes its place" in output[0]
    output.append(said(world, "clean", "--yes"))
    assert len(visible(new)) == 2, "".join(output)


def test_a_kept_file_stays_if_its_folder_was_renamed_during_the_move(world):
    world.once(old := with_copies(world.root))
    world.cli("keep", old / "Downloads/IMG_0.jpg")
    new = to_another_drive(old, world.base / "new")
    (new / "Downloads").rename(new / "Old downloads")
    world.once(new)
    output = said(world, "forget", old) + said(world, "clean", "--yes")
    assert "Old downloads/IMG_0.jpg" in set(visible(new)), output


def test_the_daemon_leaves_a_kept_file_whose_folder_moved_into_another_watched_one(world):
    fill(world.root / "Rome", [0, 1])
    world.once(world.root, laptop := fill(world.base / "laptop/misc", [0]).parent)
    world.cli("keep", laptop / "misc/IMG_0.jpg")
    new = laptop.rename(world.root / "laptop")
    world.cli("forget", laptop)
    world.once()
    assert set(visible(new)) == {"misc/IMG_0.jpg"}


def test_a_backup_without_the_quarantine_does_not_take_the_librarys_undo(world):
    world.once(with_copies(world.root))
    world.once(world.root, shutil.copytree(world.root, world.base / "usb"))
    world.cli("clean", world.root / "Downloads", "--yes")
    output = said(world, "forget", world.root) + said(world, "undo", "--yes")
    assert "with its quarantine" not in output and "Nothing of it is left" not in output, output


def test_undo_does_not_give_up_a_quarantine_dir_that_is_unplugged(world):
    held = with_quarantine_dir(world)
    new = cleaned(world, world.root).rename(world.base / "new")
    held.rename(away := world.base / "away")
    world.once(new)
    output = said(world, "forget", world.root) + said(world, "undo", "--yes")
    away.rename(held)
    world.once(new)
    output += said(world, "undo", "--yes")
    assert "no longer has" not in output and len(visible(new)) == 4, output


def test_undo_works_in_a_library_that_moved_into_its_own_subfolder(world):
    (new := world.root / "Photos").mkdir()
    world.once()
    (world.root / ".dedupd-root").rename(new / ".dedupd-root")
    merged(world, new)
    output = said(world, "forget", world.root) + said(world, "undo", "--yes")
    assert set(visible(new)) == {"Rome/a.jpg", "Downloads/a.jpg"}, output


def test_undo_reverses_all_of_a_merge_if_forget_old_came_before_run_new(world):
    before = world.put("Rome/a.jpg.xmp", sidecar("ours")).read_bytes()
    merged(world, world.root)
    new = world.root.rename(world.base / "new")
    world.cli("forget", world.root)
    world.once(new)
    output = said(world, "undo", "--yes") + said(world, "undo", "--yes")
    assert (new / "Rome/a.jpg.xmp").read_bytes() == before, output


def test_a_merge_that_was_undone_after_a_move_is_not_written_again_after_a_rebuild(world):
    merged(world, world.root)
    world.once(new := world.root.rename(world.base / "new"))
    world.cli("forget", world.root)
    world.cli("undo", "--yes")
    shutil.rmtree(world.state / "index")
    world.once(new)
    output = said(world, "check") + said(world, "check", "--repair")
    assert not (new / "Rome/a.jpg.xmp").exists(), output


def test_undo_of_an_import_from_the_old_drive_before_forget_looks_for_its_source_there(world):
    fill((old := world.root) / "Rome", [0])
    world.once()
    world.once(new := shutil.copytree(old, world.base / "new"))
    fill(old / "Rome", [1])  # a straggler
    world.cli("import", old, "--to", new, "--yes")
    output = said(world, "forget", old) + said(world, "undo", "--yes")
    assert "is gone, has changed" not in output, output
