"""A held file depends on its keeper."""

import os
import shutil
from dataclasses import replace

import pytest
from pictures import decode, encode, jpeg, put
from world import QUARANTINE, visible

from dedupd.index import system
from dedupd.index.records import Stamp


def poorer(quality):
    return encode(decode(jpeg(0)), quality=quality)


@pytest.mark.parametrize(
    "accident",
    [
        lambda keeper: keeper.unlink(),
        lambda keeper: shutil.rmtree(keeper.parent),
        lambda keeper: keeper.write_bytes(jpeg(1)),
        lambda keeper: keeper.write_bytes(poorer(40)),
        lambda keeper: keeper.write_bytes(b""),
        lambda keeper: keeper.rename(keeper.parents[2] / "moved out.jpg"),
        lambda keeper: keeper.parent.rename(keeper.parents[1] / ".Trash-1000"),
        lambda keeper: (keeper.unlink(), keeper.symlink_to(keeper.parents[1] / "inbox/a.jpg")),
    ],
)
def test_a_copy_goes_back_when_its_keeper_is_lost(world, held, accident):
    keeper, copy = held
    accident(keeper)
    world.once()
    assert copy.read_bytes() == jpeg(0)
    assert [event["by"] for event in world.events("restored")] == ["daemon"]
    assert not world.findings()


def test_a_renamed_keeper_is_followed(world, held):
    keeper, copy = held
    keeper.parent.rename(world.root / "2024")
    world.once()
    assert not copy.exists()
    assert world.held()[0].lead.keeper == str(world.root / "2024/a.jpg")
    assert not world.findings()


def test_another_verified_keeper_takes_over(world):
    owned = {"a.jpg": poorer(85), "b.jpg": jpeg(0)}
    assert not world.survivors(owned, {"c.jpg": poorer(85)})
    (world.root / "library/a.jpg").unlink()
    world.once()
    [record] = world.held()
    assert (record.lead.keeper, record.kind) == (str(world.root / "library/b.jpg"), "copy")


def test_of_several_orphans_only_the_best_goes_back(world):
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": poorer(60), "c.jpg": jpeg(0)})
    (world.root / "library/a.jpg").unlink()
    world.once()
    assert visible(world.root) == {"inbox/c.jpg": jpeg(0)}


def test_a_keeper_that_is_itself_quarantined_hands_its_copies_on(world):
    assert not world.survivors({"a.jpg": poorer(80)}, {"b.jpg": poorer(80)})
    assert world.survivors({}, {"best.jpg": jpeg(0)})
    world.cli("clean", "--yes")
    assert {held.lead.keeper for held in world.held()} == {str(world.root / "inbox/best.jpg")}
    assert len(world.held()) == 2


def test_a_late_companion_brings_its_picture_back(world, held):
    _, copy = held
    put(copy.with_suffix(".xmp"), b"rating 5")
    world.once()
    assert copy.exists()


def test_a_late_companion_that_the_keeper_has_too_goes_with_its_picture(world):
    assert not world.survivors({"a.jpg": jpeg(0), "a.mov": b"clip"}, {"b.jpg": jpeg(0)})
    assert not world.survivors({}, {"b.mov": b"clip"})
    assert [len(held.parts) for held in world.held()] == [2]


def test_a_group_goes_back_when_the_keepers_companion_changes(world):
    arriving = {"b.jpg": jpeg(0), "b.xmp": b"rating 5"}
    assert not world.survivors({"a.jpg": jpeg(0), "a.xmp": b"rating 5"}, arriving)
    world.put("library/a.xmp", b"rating 1")
    world.once()
    assert visible(world.root / "inbox") == arriving


def test_a_sync_client_that_keeps_resending_wins_with_one_warning(world, held):
    _, copy = held
    for _ in range(5):
        if not copy.exists():
            put(copy, jpeg(0))
        world.once()
    assert copy.exists()
    assert len(world.events("quarantined")) == 3
    assert ["sync client" in event["reason"] for event in world.events("kept")] == [True]


def test_a_restored_file_stays_for_good_even_under_a_new_name(world, held):
    _, copy = held
    world.cli("restore", copy)
    renamed = copy.rename(copy.with_name("renamed.jpg"))
    world.once()
    world.cli("clean", "--yes")
    assert renamed.exists()


def test_dragging_a_file_out_of_the_quarantine_counts_as_a_restore(world, held):
    _, copy = held
    os.rename(world.held()[0].lead.held, copy)
    world.once()
    assert copy.exists()
    assert not world.held()
    assert not world.findings()


def test_a_keeper_that_has_rotted_unseen_keeps_nothing(world):
    keeper = world.put("a.jpg", jpeg(0))
    world.once()
    keeper.write_bytes(jpeg(0)[:9000] + b"rot" + jpeg(0)[9003:])
    with world.open_state() as state:  # as if the disk had changed it, leaving no trace
        entry = state.catalog.entry(str(keeper))
        state.catalog.put(replace(entry, stamp=Stamp.of(system.stat(str(keeper)))))
    copy = world.put("b.jpg", jpeg(0))
    world.once()
    assert copy.exists()


def test_an_offline_root_keeps_its_entries_and_copies_and_is_not_written_to(world):
    drive, away = world.base / "drive", world.base / "away"
    for seed in range(2):
        put(drive / f"{seed}.jpg", jpeg(seed))
    world.once(drive, world.root)
    early = world.put("early.jpg", jpeg(0))
    world.once(drive, world.root)
    drive.rename(away)
    drive.mkdir()
    late = world.put("late.jpg", jpeg(1))
    world.once(drive, world.root)
    assert (early.exists(), late.exists(), os.listdir(drive)) == (False, True, [])
    assert world.json("status")[0]["roots"][0]["state"] == "offline"
    assert "offline" in world.cli("purge", "--older-than", "0", "--yes").err
    drive.rmdir()
    away.rename(drive)
    again = world.put("again.jpg", jpeg(0))
    world.once(drive, world.root)
    assert not again.exists()


def test_a_root_whose_marker_was_deleted_is_still_known_by_its_files(world, held):
    (world.root / ".dedupd-root").unlink()
    assert not world.survivors({}, {"b.jpg": jpeg(0)})


def test_a_root_that_is_mounted_elsewhere_brings_its_quarantine(world, held):
    moved = world.root.rename(world.base / "elsewhere")
    world.once(moved)
    world.cli("restore", "--all")
    assert (moved / "inbox/a.jpg").read_bytes() == jpeg(0)
    assert not list((moved / QUARANTINE).rglob("*.j*"))


def test_nothing_moves_into_the_empty_mount_point_of_an_unplugged_quarantine(world):
    (drive := world.base / "drive").mkdir()
    world.configure(quarantine_dir=drive)
    world.put("a.jpg", jpeg(0))
    world.cli("run", "--once", world.root)
    away = drive.rename(world.base / "away")
    drive.mkdir()
    copy = world.put("b.jpg", jpeg(0))
    assert "plug in" in world.cli("run", "--once", code=2).err
    assert copy.exists()
    drive.rmdir()
    away.rename(drive)
    world.once()
    assert not copy.exists()
