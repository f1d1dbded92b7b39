"""What a held or an imported picture relies on is no mirror, album or synced folder."""

import shutil

import pytest
from mirrors import is_left, mirrored, purge, said, synced
from pictures import fill, put
from tagged import dated, picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def moves(world):
    return [(held.lead.path, held.lead.keeper) for held in world.held()]


@pytest.mark.parametrize("name", ["Photo Backup", "Google Takeout"])
def test_a_library_named_like_a_backup_is_not_emptied_for_its_full_mirror(world, name):
    top, mirror = world.base / name, world.base / "usb"
    put(top / "Rome/a.jpg", picture()), fill(top / "2019", [1, 2])
    world.once(top, synced(top, mirror))
    answer = said(world, "clean", top, "--yes")
    purge(world), synced(top, mirror)
    assert is_left(world, picture()), answer


def test_the_daemon_does_not_take_a_refiled_photo_of_such_a_library_for_the_mirror(world):
    top, mirror = world.base / "Photo Backup", world.base / "usb"
    old = put(top / "2019/a.jpg", picture())
    fill(top / "2020", [1, 2]), world.once(top, synced(top, mirror))
    put(top / "Rome/a.jpg", picture()), old.unlink()
    world.once(top, mirror)
    moved = moves(world)
    purge(world), synced(top, mirror)
    assert is_left(world, picture()), moved


@pytest.mark.parametrize("by", ["clean", "daemon"])
def test_a_photo_that_is_parked_in_temp_does_not_go_for_its_old_place_in_the_mirror(world, by):
    old = world.put("Rome/a.jpg", picture())
    fill(world.root / "2019", [1, 2]), world.once(world.root, mirror := mirrored(world))
    world.put("temp/a.jpg", picture()), old.unlink()
    said(world, "clean", world.root, "--yes") if by == "clean" else world.once(world.root, mirror)
    moved = moves(world)
    purge(world), mirrored(world)
    assert is_left(world, picture()), moved


def widened(world, by):
    """The library is listed before its mirror. Later the folder above it joins."""
    family, mirror = world.root / "Family", world.base / "usb"
    put(family / "Rome/a.jpg", picture()), fill(family / "2019", [1, 2])
    world.once(family, synced(family, mirror))
    if by == "import":
        said(world, "import", fill(world.base / "card", [5]), "--to", world.root, "--yes")
    else:
        said(world, "run", "--once", world.root)
    return family, mirror


@pytest.mark.parametrize("by", ["import", "run"])
def test_a_held_copy_does_not_get_the_mirror_as_keeper_after_the_folder_above_joins(world, by):
    family, mirror = widened(world, by)
    put(family / "2021/x.jpg", picture()), said(world, "run", "--once")
    assert moves(world) == [(str(family / "2021/x.jpg"), str(family / "Rome/a.jpg"))]
    put(family / "Rome/a.jpg", picture(small=True)), said(world, "run", "--once")
    moved = moves(world)
    purge(world), synced(family, mirror)
    assert is_left(world, picture()), moved


def test_the_mirror_does_not_become_the_library_of_missing_when_the_folder_above_joins(world):
    family, mirror = widened(world, "import")
    (family / "Rome/a.jpg").unlink()  # by mistake
    card = put(world.base / "old card/a.jpg", picture()).parent
    if "safe to wipe" in (verdict := said(world, "missing", card)):
        shutil.rmtree(card)
    synced(family, mirror)
    assert is_left(world, picture()), verdict


def test_a_library_and_its_mirror_stay_apart_when_the_folder_above_both_joins(world):
    top, mirror = world.root / "photos", world.root / "usb"
    put(top / "Rome/a.jpg", picture()), fill(top / "2019", [1, 2])
    world.once(top, synced(top, mirror))
    said(world, "run", "--once", world.root)
    put(top / "Oslo/new.jpg", picture(7)), synced(top, mirror)
    world.once()
    moved = moves(world)
    purge(world), synced(top, mirror)
    assert is_left(world, picture(7)), moved


@pytest.mark.parametrize("is_seen", [True, False])
def test_missing_reads_the_folder_in_the_setting_import_to(world, is_seen):
    world.configure(import__to=world.root)
    world.put("Rome/a.jpg", picture())
    said(world, "groups", world.root if is_seen else fill(world.base / "x", [3]))
    card = put(world.base / "card/a.jpg", picture()).parent
    answer = world.cli("missing", card, code=None)
    assert "safe to wipe" in answer.out, answer


def test_a_phone_is_not_safe_to_wipe_for_its_synced_folder_in_the_library(world):
    fill(world.root / "2019", [1, 2])
    phone = put(world.base / "phone/IMG_1.jpg", picture()).parent
    (phone / ".stfolder").mkdir()
    synced(phone, world.root / "Pixel"), world.once()
    if "safe to wipe" in (verdict := said(world, "missing", phone)):
        (phone / "IMG_1.jpg").unlink()
    synced(phone, world.root / "Pixel")
    assert is_left(world, picture()), verdict


def test_a_photo_that_is_copied_out_of_a_synced_folder_does_not_go_for_that(world):
    fill(world.root / "2019", [1, 2])
    on_phone = world.put("Pixel/IMG_1.jpg", picture())
    (on_phone.parent / ".stfolder").mkdir(), world.once()
    world.put("2024/07/IMG_1.jpg", picture()), world.once()
    moved = moves(world)
    purge(world), on_phone.unlink()  # it is deleted on the phone, to make room
    assert is_left(world, picture()), moved


def on_purpose(world, kind):
    folder = world.root / {"album": "To print", "git": "blog", "kept": "Frame"}[kind]
    folder.mkdir()
    if kind == "git":
        (folder / ".git").mkdir()
    if kind == "kept":
        put(folder / ".dedupd-keep", b"")
    return folder


@pytest.mark.parametrize("kind", ["album", "git", "kept"])
def test_a_held_copy_does_not_get_a_copy_made_on_purpose_as_its_new_keeper(world, kind):
    keeper = world.put("Rome/a.jpg", picture())
    fill(keeper.parent, [1, 2]), put((folder := on_purpose(world, kind)) / "a.jpg", picture())
    world.once(), world.put("2019/a.jpg", picture()), world.once()
    assert moves(world) == [(str(world.root / "2019/a.jpg"), str(keeper))]
    keeper.write_bytes(picture(small=True)), world.once()
    moved = moves(world)
    purge(world), shutil.rmtree(folder)
    assert is_left(world, picture()), moved


def test_import_does_not_put_the_better_file_in_an_album_instead_of_its_event(world):
    fill(event := world.root / "2019/2019-07 Rome", [1, 2])
    dated(put((folder := on_purpose(world, "album")) / "a.jpg", picture(small=True)), 2019)
    dated(put(event / "a.jpg", picture(small=True)), 2019)
    world.once()
    card = put(world.base / "card/a.jpg", picture()).parent
    verdict = said(world, "import", card, "--to", world.root, "--merge", "--yes")
    assert "safe to wipe" in verdict
    shutil.rmtree(card), shutil.rmtree(folder)
    assert is_left(world, picture()), verdict


def test_import_gives_a_caption_to_the_keeper_that_groups_names(world):
    fill(event := world.root / "2019/2019-07 Rome", [1, 2])
    dated(put((folder := on_purpose(world, "album")) / "a.jpg", picture()), 2019)
    dated(put(event / "a.jpg", picture()), 2019), world.once()
    assert [group["keeper"] for group in world.json("groups")] == [str(event / "a.jpg")]
    card = put(world.base / "card/a.jpg", picture()).parent
    put(card / "a.jpg.xmp", sidecar("Aunt Mabel"))
    verdict = said(world, "import", card, "--to", world.root, "--merge", "--yes")
    assert "safe to wipe" in verdict
    shutil.rmtree(card), shutil.rmtree(folder)
    assert any(b"Mabel" in data for data in visible(world.root).values()), verdict


def test_import_does_not_write_a_caption_into_a_mirror_inside_the_library(world):
    """The library's copy was tagged after the last run of a mirror that lies inside it."""
    photos, backup = world.root / "Photos", world.root / "Backup"
    put(photos / "Rome/a.jpg", picture()), fill(photos / "2019", [1, 2]), synced(photos, backup)
    put(photos / "Rome/a.jpg", picture(0, "beach")), world.once()
    card = put(world.base / "card/a.jpg", picture()).parent
    put(card / "a.jpg.xmp", sidecar("Aunt Mabel"))
    verdict = said(world, "import", card, "--to", photos, "--merge", "--yes")
    assert "safe to wipe" in verdict
    shutil.rmtree(card), synced(photos, backup)
    assert any(b"Mabel" in data for data in visible(world.root).values()), verdict
