"""Whatever happens after a merge or an import, `undo` and `purge` delete no only copy."""

import shutil

import pytest
from commands import EDITED, drive, imported, merged, purged, undone
from tagged import CLIP, HISTORY, dated, picture, sidecar
from world import visible, wait_until

pytestmark = pytest.mark.usefixtures("jobs_here")

IN_HISTORY = b"0a1b"
POORER = {"Photos/a.jpg": picture(small=True), "Backup/a.jpg": picture()}


def is_visible(world, words):
    return any(words in data for data in visible(world.root).values())


def expire(world):
    world.configure(retention_days=1e-9)
    world.once()
    world.configure()


def empty_by_hand(world):
    shutil.rmtree(world.root / ".dedupd-quarantine")


@pytest.mark.parametrize("files", [EDITED, POORER])
@pytest.mark.parametrize("lose", [expire, empty_by_hand])
def test_undo_leaves_a_file_whose_predecessor_cannot_return(world, files, lose):
    merged(world, files)
    world.cli("restore", world.root / "Backup/a.jpg")
    before = visible(world.root)
    lose(world)
    world.cli("undo", "--yes")
    assert visible(world.root) == before


def test_undo_leaves_a_sidecar_once_the_one_that_it_was_started_from_is_gone(world):
    files = {"Photos/a.jpg": picture(), "Photos/a.xmp": sidecar("ours", more=HISTORY)}
    merged(world, files | {"Backup/a.jpg": picture(0, "beach")})
    (world.root / "Photos/a.xmp").unlink()
    undone(world)
    assert is_visible(world, IN_HISTORY)


def test_undo_leaves_an_import_for_which_retention_has_purged_a_copy(world):
    imported(world, drive(world, {"x.jpg": picture(5)}, {"a.jpg": picture(0), "b.jpg": picture(1)}))
    world.put("Phone/a.jpg", picture(0))
    world.once()
    expire(world)
    assert sorted(undone(world)) == ["new/a.jpg", "x.jpg"]


def test_undo_waits_for_the_card_of_an_import(world):
    merged(world, {"Photos/x.jpg": picture(5), "Backup/x.jpg": picture(5)})
    card = drive(world, {}, {"a.jpg": picture(0)})
    imported(world, card)
    card.rename(world.base / "unplugged")
    assert "new/a.jpg" in undone(world)
    (world.base / "unplugged").rename(card)
    assert sorted(undone(world)) == ["Photos/x.jpg"]


def test_undo_can_skip_an_import_whose_card_was_wiped(world):
    merged(world, {"Photos/x.jpg": picture(5), "Backup/x.jpg": picture(5)})
    imported(world, card := drive(world, {}, {"a.jpg": picture(0)}))
    shutil.rmtree(card)
    assert "--skip" in world.cli("undo").out
    world.cli("undo", "--skip", "--yes")
    assert sorted(undone(world)) == ["Backup/x.jpg", "Photos/x.jpg", "new/a.jpg"]


def test_an_old_sidecar_is_not_purged_for_another_copys_sidecar(world):
    world.put("Album/.dedupd-keep", b"")
    merged(world, EDITED | {"Album/a.jpg": picture(), "Album/a.jpg.xmp": sidecar("album")})
    (world.root / "Photos/a.jpg.xmp").unlink()
    world.once()
    purged(world)
    assert is_visible(world, IN_HISTORY)


def test_a_lost_sidecar_brings_back_its_latest_version(world):
    merged(world, EDITED)
    world.put("Photos/a.jpg.xmp", edited := sidecar("ours", "beach", "mine", more=HISTORY))
    merged(world, {"Backup/b.jpg": picture(0, "lake")})
    (world.root / "Photos/a.jpg.xmp").unlink()
    world.once()
    purged(world)
    assert visible(world.root)["Photos/a.jpg.xmp"] == edited


def test_an_old_sidecar_follows_its_picture_to_another_keeper_and_back(world):
    merged(world, EDITED)
    world.put("Best/z.jpg", picture(0, "lake"))
    world.once()
    before = visible(world.root)
    assert sorted(merged(world, {}, "--prefer", world.root / "Best")) == [
        "Best/z.jpg",
        "Best/z.jpg.xmp",
    ]
    assert undone(world) == before


def test_undo_leaves_no_orphan_where_a_folder_was_renamed(world):
    merged(world, EDITED)
    (world.root / "Photos").rename(world.root / "Pictures")
    world.once()
    assert sorted(undone(world)) == ["Backup/a.jpg", "Pictures/a.jpg", "Pictures/a.jpg.xmp"]


def test_the_keeper_never_loses_a_contradiction_to_a_better_file(world):
    files = {
        "Photos/a.jpg": picture(taken="1985:05:04 10:11:12", small=True),
        "Backup/a.jpg": picture(taken="2003:05:04 10:11:12"),
    }
    assert merged(world, files, "--keeper-wins") == files


def test_a_running_daemon_never_comes_between_a_file_and_its_successor(world):
    files = {}
    for n in range(12):
        files[f"Photos/{n}.jpg"] = picture(n, small=n % 2 == 1)
        files[f"Photos/{n}.jpg.xmp"] = sidecar("ours")
        files[f"Backup/{n}.jpg"] = picture(n, "beach")
        files[f"Backup/{n}.mov"] = CLIP + bytes([n])
    for name, data in files.items():
        dated(world.put(name, data), 2020)
    with world.daemon():
        world.cli("clean", "--merge", "--yes")
        wait_until(world.is_idle)
        assert not world.events("restored")
        world.cli("undo", "--yes")
        wait_until(world.is_idle)
    assert visible(world.root) == files
