"""No picture ends up only in a folder that a sync, a mirror or a wipe will empty."""

import shutil

import pytest
from mirrors import is_left, purge, said, synced
from pictures import fill, put
from tagged import dated, picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def moves(world):
    return [(held.lead.path, held.lead.keeper) for held in world.held()]


@pytest.mark.parametrize("by", ["clean", "daemon"])
@pytest.mark.parametrize("folder", ["WhatsApp", "Camera Uploads"])
def test_a_photo_in_a_temporary_folder_does_not_go_for_its_mirror_named_backup(world, folder, by):
    photos, backup = world.root / "Pictures", world.root / "Backup"
    fill(photos / "2019", [1, 2]), synced(photos, backup), world.once()
    put(photos / folder / "a.jpg", picture()), synced(photos, backup)
    answer = said(world, "clean", "--yes") if by == "clean" else world.once()
    moved = moves(world)
    purge(world), synced(photos, backup)
    assert is_left(world, picture()), (moved, answer)


def test_import_does_not_put_the_original_of_a_whatsapp_copy_in_the_mirror_named_backup(world):
    photos, backup = world.root / "Pictures", world.root / "Backup"
    fill(photos / "2019", [1, 2]), put(photos / "WhatsApp/a.jpg", picture(small=True))
    synced(photos, backup), world.once()
    card = put(world.base / "card/a.jpg", picture()).parent
    verdict = said(world, "import", card, "--to", world.root, "--merge", "--yes")
    if "safe to wipe" in verdict:
        shutil.rmtree(card)
    synced(photos, backup)
    assert is_left(world, picture()), verdict


@pytest.mark.parametrize("mark", ["at its top", "above it"])
@pytest.mark.parametrize("command", ["missing", "import"])
def test_a_source_is_not_safe_to_wipe_for_a_library_that_is_synced_with_it(world, command, mark):
    laptop = put(world.base / "laptop/Photos/Rome/a.jpg", picture()).parents[2]
    (laptop / ".stfolder").mkdir(), synced(laptop, world.root)
    library = world.root if mark == "at its top" else world.root / "Photos"
    world.once(library)
    options = ["--to", library, "--yes"] if command == "import" else []
    if "safe to wipe" in (verdict := said(world, command, laptop / "Photos", *options)):
        shutil.rmtree(laptop / "Photos/Rome")
    synced(laptop, world.root)
    assert is_left(world, picture()), verdict


def test_clean_of_one_end_of_a_sync_does_not_rely_on_the_other(world):
    laptop = put(world.base / "laptop/Rome/a.jpg", picture()).parents[1]
    (laptop / ".stfolder").mkdir(), synced(laptop, world.root), world.once()
    answer = said(world, "clean", laptop, "--yes")
    purge(world), synced(laptop, world.root)
    assert is_left(world, picture()), answer


@pytest.mark.parametrize("first", ["library", "phone"])
def test_a_photo_copied_out_of_a_watched_synced_folder_does_not_go_for_that(world, first):
    fill(world.root / "2019", [1, 2, 3])
    pixel = fill(world.base / "Pixel", [4, 5, 6])
    on_phone = put(pixel / "IMG_0.jpg", picture())
    roots = (world.root, pixel) if first == "library" else (pixel, world.root)
    (pixel / ".stfolder").mkdir(), world.once(*roots)
    world.put("2024/07/IMG_0.jpg", picture()), world.once(*roots)
    moved = moves(world)
    purge(world), on_phone.unlink()  # it is deleted on the phone, to make room
    assert is_left(world, picture()), moved


@pytest.mark.parametrize("other", ["Backup", "To print"])
def test_a_held_copy_of_an_unwatched_folder_gets_no_worse_keeper(world, other):
    photos = world.root / "Pictures"
    keeper = dated(put(photos / "Rome/a.jpg", picture()), 2019)
    put(photos / "2019/x.jpg", picture()), fill(photos / "Rome", [1, 2])
    said(world, "clean", world.root, "--yes")
    assert moves(world) == [(str(photos / "2019/x.jpg"), str(keeper))]
    if other == "Backup":
        synced(photos, world.root / other)
    else:
        world.put("To print/a.jpg", picture())
    keeper.write_bytes(picture(small=True))
    answer = said(world, "clean", world.root, "--yes")
    moved = moves(world)
    purge(world)
    synced(photos, world.root / other) if other == "Backup" else shutil.rmtree(world.root / other)
    assert is_left(world, picture()), (moved, answer)


def test_a_held_copy_of_an_unwatched_folder_does_not_get_its_mirror_as_keeper(world):
    keeper = dated(world.put("Rome/a.jpg", picture()), 2019)
    world.put("2019/x.jpg", picture()), fill(world.root / "Rome", [1, 2])
    said(world, "clean", world.root, "--yes")
    mirror = synced(world.root, world.base / "usb")
    keeper.write_bytes(picture(small=True))
    answer = said(world, "clean", world.root, mirror, "--yes")
    moved = moves(world)
    purge(world), synced(world.root, mirror)
    assert is_left(world, picture()), (moved, answer)


@pytest.mark.parametrize("album", ["Albums/Gran", "For Gran"])
def test_a_held_copy_does_not_get_an_album_by_contents_as_its_new_keeper(world, album):
    keeper = world.put("Rome/a.jpg", picture())
    fill(keeper.parent, range(1, 9)), fill(folder := world.root / album, [1, 2, 3])
    put(folder / "a.jpg", picture()), world.once()
    world.put("2019/a.jpg", picture()), world.once()
    assert moves(world) == [(str(world.root / "2019/a.jpg"), str(keeper))]
    keeper.write_bytes(picture(small=True)), world.once()
    moved = moves(world)
    purge(world), shutil.rmtree(folder)
    assert is_left(world, picture()), moved


@pytest.mark.parametrize("case", ["tagged", "deleted"])
def test_import_into_the_folder_above_a_library_and_its_mirror_leaves_the_mirror(world, case):
    top, mirror = world.root / "photos", world.root / "usb"
    put(top / "Rome/a.jpg", picture()), fill(top / "2019", [1, 2])
    world.once(top, synced(top, mirror))
    put(top / "Rome/a.jpg", picture(0, "beach")) if case == "tagged" else (
        top / "Rome/a.jpg"
    ).unlink()
    card = put(world.base / "card/a.jpg", picture()).parent
    put(card / "a.jpg.xmp", sidecar("Aunt Mabel"))
    verdict = said(world, "import", card, "--to", world.root, "--merge", "--yes")
    if "safe to wipe" in verdict:
        shutil.rmtree(card)
    synced(top, mirror)
    assert any(b"Mabel" in data for data in visible(world.root).values()), verdict


SNAPSHOTS = ["_gsdata_/_saved_", "_CCC SafetyNet/2024-01-05 (January 05) 10-00-00"]


@pytest.mark.parametrize("saved", SNAPSHOTS)
def test_a_photo_that_is_rescued_from_an_expiring_folder_does_not_go_for_that(world, saved):
    fill(world.root / "2019", [1, 2]), world.put(f"{saved}/Rome/a.jpg", picture()), world.once()
    world.put("Rome/a.jpg", picture()), world.once()
    moved = moves(world)
    purge(world), shutil.rmtree(world.root / saved)  # its program prunes it
    assert is_left(world, picture()), moved


@pytest.mark.parametrize("saved", SNAPSHOTS)
def test_a_card_is_not_safe_to_wipe_for_a_copy_in_an_expiring_folder(world, saved):
    fill(world.root / "2019", [1, 2]), world.put(f"{saved}/Rome/a.jpg", picture()), world.once()
    card = put(world.base / "card/a.jpg", picture()).parent
    if "safe to wipe" in (verdict := said(world, "import", card, "--to", world.root, "--yes")):
        shutil.rmtree(card)
    shutil.rmtree(world.root / saved)  # its program prunes it
    assert is_left(world, picture()), verdict


def test_two_drives_that_were_copied_into_a_watched_folder_do_not_vouch_for_each_other(world):
    fill(photos := world.root / "Photos", [1, 2])
    drives = [world.put(f"{name}/DCIM/a.jpg", picture()).parents[1] for name in ("Dell", "Seagate")]
    world.once()
    verdicts = [said(world, "import", each, "--to", photos, "--yes") for each in drives]
    for each, verdict in zip(drives, verdicts, strict=True):
        if "safe to wipe" in verdict:
            shutil.rmtree(each)
    assert is_left(world, picture()), "".join(verdicts)


def test_a_held_copy_comes_back_when_its_keeper_is_moved_to_an_expiring_folder(world):
    keeper = world.put("Rome/a.jpg", picture())
    fill(keeper.parent, [1, 2]), world.once(), world.put("2019/a.jpg", picture()), world.once()
    (saved := world.root / "_gsdata_/_saved_/Rome").mkdir(parents=True)
    keeper.rename(saved / "a.jpg"), world.once()  # GoodSync passes on a deletion
    moved = moves(world)
    purge(world), shutil.rmtree(saved)
    assert is_left(world, picture()), moved
