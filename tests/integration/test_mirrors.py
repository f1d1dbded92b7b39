"""A watched backup, an inbox or a drive about to be wiped never ends up with the only copy."""

import shutil

import pytest
from commands import moving
from mirrors import is_left, mirrored, purge, said, synced
from pictures import fill, jpeg, put
from systems import own
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def is_said(world, words):
    files = visible(world.root).items()
    return any(words in name or words.encode() in data for name, data in files)


def with_quarantine_dir(world):
    (world.base / "q").mkdir()
    world.configure(quarantine_dir=world.base / "q")


def test_clean_of_the_library_does_not_empty_it_for_its_watched_backup(world):
    world.put("Rome/a.jpg", picture())
    world.once(world.root, mirrored(world))
    assert "name only the other folder" in said(world, "groups")
    said(world, "clean", world.root, "--yes")  # as that line advises
    purge(world), mirrored(world)
    assert is_left(world, picture())


def test_a_copy_comes_back_when_its_keeper_is_edited_although_a_mirror_is_watched(world):
    keeper = world.put("Rome/a.jpg", picture())
    world.once(world.root, mirror := mirrored(world))
    world.put("2019/x.jpg", picture())
    world.once(world.root, mirror)
    keeper.write_bytes(picture(small=True))
    world.once(world.root, mirror)
    purge(world), mirrored(world)
    assert is_left(world, picture())


def test_a_new_photo_in_an_inbox_does_not_go_for_the_mirror_of_itself(world):
    world.configure(inboxes=[world.root / "Phone"])
    world.put("Phone/old.jpg", picture(1))
    world.once(world.root, mirrored(world))
    world.put("Phone/new.jpg", picture())
    world.once(world.root, mirrored(world))  # the backup ran while the daemon was stopped
    purge(world), mirrored(world)
    assert is_left(world, picture())


def test_two_copies_in_the_library_do_not_both_go_for_each_others_mirror(world):
    world.put("Rome/a.jpg", picture()), world.put("2019/a.jpg", picture())
    world.once(world.root, mirrored(world))
    assert "name only the other folder" in said(world, "groups")
    answer = said(world, "clean", world.root, "--yes")  # as that line advises
    purge(world), mirrored(world)
    assert is_left(world, picture()), answer


def test_a_renamed_folder_does_not_go_for_its_old_name_in_the_mirror(world):
    world.put("New folder/a.jpg", picture())
    world.once(world.root, mirrored(world))
    (world.root / "New folder").rename(world.root / "Rome")
    answer = said(world, "clean", world.root, "--yes")
    purge(world), mirrored(world)
    assert is_left(world, picture()), answer


def test_the_daemon_does_not_take_a_refiled_photo_for_its_old_place_in_the_mirror(world):
    old = world.put("2019/IMG_1.jpg", picture())
    world.once(world.root, mirror := mirrored(world))
    world.put("Rome/IMG_1.jpg", picture()), old.unlink()  # as a gallery's import does
    world.once(world.root, mirror)
    moved = [(held.lead.path, held.lead.keeper) for held in world.held()]
    purge(world), mirrored(world)
    assert is_left(world, picture()), moved


def test_a_new_photo_in_an_inbox_that_is_a_root_does_not_go_for_its_mirror(world):
    phone, mirror = world.base / "Phone", world.base / "mirror"
    world.configure(inboxes=[phone])
    put(phone / "old.jpg", picture(1)), put(mirror / "Phone/old.jpg", picture(1))
    world.once(world.root, phone, mirror)
    put(phone / "new.jpg", picture()), put(mirror / "Phone/new.jpg", picture())
    world.once(world.root, phone, mirror)
    moved = [(held.lead.path, held.lead.keeper) for held in world.held()]
    purge(world)
    if not (phone / "new.jpg").exists():  # the mirror's next run
        (mirror / "Phone/new.jpg").unlink()
    assert is_left(world, picture()), moved


def test_a_held_copy_does_not_get_its_own_mirror_as_a_new_keeper(world):
    keeper = world.put("Rome/a.jpg", picture())
    world.put("Downloads/a.jpg", picture())
    world.once(world.root, mirror := mirrored(world))
    said(world, "clean", world.root / "Downloads", "--yes")
    assert [held.lead.keeper for held in world.held()] == [str(keeper)]
    keeper.write_bytes(picture(small=True))
    world.once(world.root, mirror)
    keepers = [held.lead.keeper for held in world.held()]
    purge(world), mirrored(world)
    assert is_left(world, picture()), keepers


@pytest.mark.parametrize("is_edited", [True, False], ids=["edited", "its folder deleted"])
def test_a_held_copy_does_not_get_a_mirror_inside_the_library_as_a_new_keeper(world, is_edited):
    keeper, backup = (world.put(f"{top}/Rome/a.jpg", picture()) for top in ("Photos", "Backup"))
    world.once()
    world.put("Photos/2019/x.jpg", picture()), world.once()
    assert [held.lead.keeper for held in world.held()] == [str(keeper)]
    keeper.write_bytes(picture(small=True)) if is_edited else shutil.rmtree(keeper.parent)
    world.once()
    keepers = [held.lead.keeper for held in world.held()]
    purge(world), backup.unlink()  # the mirror's next run
    assert is_left(world, picture()), keepers


def test_a_copy_comes_back_when_a_renamed_keeper_is_edited(world):
    world.put("Rome/a.jpg", picture())
    world.once(world.root, mirror := mirrored(world))
    world.put("2019/x.jpg", picture()), world.once(world.root, mirror)
    (world.root / "Rome").rename(world.root / "Italy")
    world.once(world.root, mirror)
    world.put("Italy/a.jpg", picture(small=True)), world.once(world.root, mirror)
    keepers = [held.lead.keeper for held in world.held()]
    purge(world), mirrored(world)
    assert is_left(world, picture()), keepers


def test_a_new_file_in_an_ordinary_folder_does_not_go_for_a_drive_called_safe_to_wipe(world):
    fill(world.root / "2019", [1]), fill((old := world.base / "toshiba") / "2018", [0])
    world.once(world.root, old)
    fill(world.root / "Rome", [0])
    verdict = said(world, "missing", old)
    world.once(world.root, old), purge(world)
    assert "safe to wipe" not in verdict or list(world.root.rglob("IMG_0.jpg")), verdict


def test_the_daemon_does_not_take_a_shrunk_photo_for_the_mirror_of_its_deleted_original(world):
    original = world.put("Rome/a.jpg", picture())
    world.once(world.root, mirror := mirrored(world))
    world.put("Rome/a_1600.jpg", picture(small=True)), original.unlink()
    world.once(world.root, mirror)
    moved = [(held.lead.path, held.lead.keeper) for held in world.held()]
    purge(world), mirrored(world)
    assert is_left(world, picture(small=True)) or is_left(world, picture()), moved


def with_a_second_root(world, ours, theirs):
    """The library and a later root, each with these pictures in a folder of its own."""
    fill(world.root / "2019", ours), fill((nas := world.base / "nas") / "2020", theirs)
    world.once(world.root, nas)
    return nas


@pytest.mark.parametrize(
    ("ours", "theirs", "stays"),
    [([1], [0, 2, 3], False), ([1, 2, 3, 4, 5], [0, 1, 2], True), ([1], [0, 1, 2, 3, 4], True)],
    ids=["little in common", "a mirror of a part", "a mirror and more"],
)
@pytest.mark.parametrize("folder", ["Rome", "Downloads"])
def test_a_new_file_goes_for_a_later_root_that_is_no_mirror(world, folder, ours, theirs, stays):
    nas = with_a_second_root(world, ours, theirs)
    new = world.put(f"{folder}/new.jpg", jpeg(0))
    assert (str(new) not in moving(world, new.parent)) == stays
    world.once(world.root, nas)
    assert new.exists() == stays


def test_an_old_file_goes_for_a_later_root_only_if_that_is_preferred(world):
    nas = with_a_second_root(world, [0, 1, 2], [0, 3, 4])
    assert "may be a backup" in said(world, "groups", world.root)
    assert not moving(world, world.root)
    assert moving(world, world.root, "--prefer", nas) == [str(world.root / "2019/IMG_0.jpg")]


@pytest.mark.parametrize("name", ["Phone", "Downloads"])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_an_inbox_that_is_listed_first_is_cleared_unless_it_is_mirrored(world, name, is_mirrored):
    inbox = fill(world.base / name, [1])
    world.configure(inboxes=[inbox] * (name == "Phone"))
    fill(world.root / "2019", range(1, 6))
    fill(world.root / (name if is_mirrored else "2020"), [0])
    world.once(inbox, world.root)
    new = put(inbox / "new.jpg", jpeg(0))
    world.once(inbox, world.root)
    assert new.exists() == is_mirrored


def test_a_new_file_does_not_go_for_the_part_of_a_drive_called_safe_to_wipe(world):
    nas = with_a_second_root(world, [1], [2, 3, 4])
    part = fill(nas / "2018", [0])
    world.once(world.root, nas)
    new = world.put("Rome/new.jpg", jpeg(0))
    assert "Do not wipe" in said(world, "missing", part)
    world.once(world.root, nas)
    assert not new.exists()


def test_a_copy_from_a_drive_does_not_get_the_librarys_mirror_as_a_new_keeper(world):
    keeper, copy = world.put("Rome/a.jpg", picture()), put(world.base / "usb/b.jpg", picture())
    with_quarantine_dir(world)
    world.once(world.root, mirror := mirrored(world))
    said(world, "clean", copy.parent, "--yes")
    assert not copy.exists()
    keeper.write_bytes(picture(small=True))
    world.once(world.root, mirror)
    purge(world), mirrored(world)
    assert is_left(world, picture())


def test_an_only_copy_is_not_put_back_on_a_drive_that_was_called_safe_to_wipe(world):
    with_quarantine_dir(world)
    keeper, usb = world.put("Rome/a.jpg", picture()), world.base / "usb"
    world.put("Rome/b.jpg", picture(1)), world.once()
    put(usb / "a.jpg", picture())
    said(world, "clean", usb, "--yes")
    put(usb / "b.jpg", picture(1)), keeper.unlink()
    if "safe to wipe" in said(world, "missing", usb):
        said(world, "clean", "--yes")
        shutil.rmtree(usb)
    assert is_left(world, picture())


def test_the_daemon_does_not_take_the_librarys_copy_for_a_drive_called_safe_to_wipe(world):
    fill(world.root / "2019", [1]), fill((old := world.base / "old") / "Rome", [0])
    world.once(world.root, old)
    fill(world.root / "Downloads", [0])
    verdict = said(world, "missing", old)
    world.once(world.root, old), purge(world)
    assert "safe to wipe" not in verdict or list(world.root.rglob("IMG_0.jpg"))


def test_a_label_that_is_imported_into_an_inbox_is_not_lost(world):
    (inbox := world.root / "Inbox").mkdir()
    world.configure(inboxes=[inbox]), world.once()
    fill(world.base / "old/Grandma Rose", [0])
    verdict = said(world, "import", world.base / "old", "--to", inbox, "--merge", "--yes")
    fill(world.root / "2019", [0])
    said(world, "clean", "--merge", "--yes"), purge(world)
    assert "safe to wipe" not in verdict or is_said(world, "Grandma Rose")


def test_clean_merge_of_a_folder_on_an_indexed_drive_keeps_its_label(world):
    fill(world.root / "2019", [0, 1]), world.once()
    fill(folder := world.base / "old/Grandma Rose", [0])
    assert "it stays" in said(world, "groups", folder.parent)
    assert "Do not wipe" in said(world, "missing", folder)
    said(world, "clean", folder, "--merge", "--yes"), purge(world)
    assert visible(folder) or is_said(world, "Grandma Rose")


def test_a_daemon_for_some_folders_of_the_library_keeps_their_labels(world):
    folders = world.root / "2019", world.root / "Grandma Rose"
    fill(folders[0], [0, 1]), fill(folders[1], [4])
    world.once(), world.once(*folders)
    fill(folders[1], [0])
    assert own(f"keeper   {folders[1]}/IMG_0.jpg") in said(world, "groups")
    world.once(*folders), purge(world)
    assert (folders[1] / "IMG_0.jpg").exists()


def test_undo_of_an_import_works_in_a_library_that_moved_into_its_own_subfolder(world):
    world.put("Rome/a.jpg", picture()), world.once()
    aside = world.root.rename(world.base / "aside")
    world.root.mkdir(), world.once(new := aside.rename(world.root / "Lib"))
    said(world, "forget", world.root)
    fill(world.base / "card", [3])
    said(world, "import", world.base / "card", "--to", new, "--yes")
    answer = said(world, "undo", "--yes")
    assert set(visible(new)) == {"Rome/a.jpg"}, answer


def test_forget_does_not_say_that_a_folder_takes_its_own_place(world):
    fill(world.base / "card", [3])
    said(world, "import", world.base / "card", "--to", inner := world.root / "New", "--yes")
    world.once()
    assert "takes its place" not in said(world, "forget", inner)


@pytest.mark.parametrize("name", ["Desktop", "WhatsApp"])
def test_a_root_with_a_temporary_name_is_not_emptied_for_its_full_mirror(world, name):
    top, mirror = world.base / name, world.base / "nas"
    put(top / "Rome/a.jpg", picture()), fill(top / "2019", [1, 2])
    world.once(top, synced(top, mirror))
    said(world, "clean", top, "--yes")
    purge(world), synced(top, mirror)
    assert is_left(world, picture())


def test_a_file_does_not_go_for_a_later_folder_when_neither_is_watched(world):
    old, mirror = world.put("Rome/a.jpg", picture()), world.base / "nas"
    said(world, "groups", world.root), synced(world.root, mirror)
    world.put("WhatsApp/a.jpg", picture()), old.unlink()
    said(world, "clean", world.root, mirror, "--yes")
    purge(world), synced(world.root, mirror)
    assert is_left(world, picture())


def test_a_file_of_a_drive_does_not_get_the_librarys_mirror_on_that_drive_as_a_new_keeper(world):
    keeper, nas = world.put("Rome/a.jpg", picture()), world.base / "nas"
    world.once(world.root, synced(world.root, nas / "pictures").parent)
    put(nas / "2019/x.jpg", picture()), world.once(world.root, nas)
    assert [held.lead.keeper for held in world.held()] == [str(keeper)]
    keeper.write_bytes(picture(small=True)), world.once(world.root, nas)
    purge(world), synced(world.root, nas / "pictures")
    assert is_left(world, picture())


def test_a_photo_moved_to_a_new_drive_does_not_go_for_its_old_place_in_the_mirror(world):
    old, mirror = world.put("2019/a.jpg", picture()), world.base / "mirror"
    fill(world.root / "2020", [1, 2]), fill((second := world.base / "second") / "2021", [3])
    world.once(world.root, synced(world.root, mirror))
    world.once(world.root, mirror, second)
    put(second / "Rome/a.jpg", picture()), old.unlink()
    world.once(world.root, mirror, second)
    purge(world), synced(world.root, mirror)
    assert is_left(world, picture())


def test_clean_of_a_card_does_not_rely_on_what_only_the_mirror_still_has(world):
    old, mirror = world.put("2019/a.jpg", picture()), world.base / "mirror"
    fill(world.root / "2020", [1, 2])
    world.once(world.root, synced(world.root, mirror))
    old.unlink(), put(world.base / "card/a.jpg", picture())
    said(world, "clean", world.base / "card", "--yes")
    purge(world), synced(world.root, mirror)
    assert is_left(world, picture())


def test_an_inbox_whose_copies_were_cleared_keeps_its_new_photo_from_its_full_mirror(world):
    phone, mirror = world.base / "Phone", world.base / "nas"
    phone.mkdir(), mirror.mkdir(), world.configure(inboxes=[phone])
    fill(world.root / "2019", [1, 2, 3]), world.once(world.root, phone, mirror)
    fill(phone, [1, 2, 3]), put(phone / "new.jpg", picture())
    world.once(world.root, phone, synced(phone, mirror))
    said(world, "clean", phone, "--yes")
    purge(world), synced(phone, mirror)
    assert is_left(world, picture())


def test_a_deleted_folder_is_not_taken_as_renamed_to_the_backup_beside_it(world):
    keeper = world.put("Photos/Rome/a.jpg", picture())
    backup = world.put("Backup/Rome/a.jpg", picture())
    world.once()
    world.put("2019/x.jpg", picture()), world.once()
    assert [held.lead.keeper for held in world.held()] == [str(keeper)]
    (world.root / "Photos").rename(world.root / "Family")
    world.put("Family/Rome/a.jpg", picture(small=True)), world.once()
    purge(world), backup.unlink()  # the mirror's next run
    assert is_left(world, picture())


def test_missing_does_not_say_that_the_library_lacks_a_photo_that_was_copied_in_by_hand(world):
    fill(world.root / "2019", [1]), fill((old := world.base / "toshiba") / "2018", [0])
    world.once(world.root, old)
    world.put("2018/IMG_0.jpg", jpeg(0))
    verdict = said(world, "missing", old)
    assert "the library has no" not in verdict and "may still move" in verdict
