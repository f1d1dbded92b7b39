"""What a new index gets back from the log: the owner's marks, and merged facts."""

import json

import pytest
from commands import drive, merged, purged, rebuilt
from systems import own
from tagged import picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def test_facts_that_the_released_version_merged_outlive_the_index(world):
    """Release 0.3 did not log them."""
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")})
    assert purged(world)
    (world.state / "events.jsonl").unlink()
    with world.open_state() as state:
        state.store.table("meta").delete(b"merges are logged")
    world.put("Photos/a.jpg.xmp", sidecar("lake"))
    assert "has lost what a merge wrote" in world.cli("check", code=1).out
    rebuilt(world)
    assert "has lost what a merge wrote" in world.cli("check", code=None).out


def test_a_keyword_that_the_owner_took_out_stays_out_after_a_rebuild(world):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "wrong name")})
    assert purged(world)
    (world.root / "Photos").rename(world.root / "Album")
    world.once()
    world.put("Album/a.jpg.xmp", sidecar("lake"))
    world.cli("keep", world.root / "Album/a.jpg")
    world.cli("check")
    rebuilt(world)
    world.cli("check", "--repair", "--yes")
    assert b"wrong name" not in visible(world.root)["Album/a.jpg.xmp"]


def test_a_restored_file_whose_folder_was_renamed_stays_after_a_rebuild(world):
    [copy] = copies(world, "Backup")
    world.cli("clean", "--yes")
    world.cli("restore", copy)
    copy.parent.rename(world.root / "Backup 2")
    world.once()
    assert own("Backup 2/a.jpg") in world.cli("keep").out
    rebuilt(world)
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {"Photos/a.jpg", "Backup 2/a.jpg"}


def test_a_mark_follows_its_file_although_another_picture_took_the_old_name(world):
    world.cli("keep", copy := copies(world, "Backup")[0])
    renamed = copy.rename(copy.with_name("b.jpg"))
    world.once()
    world.put("Backup/a.jpg", picture(1))
    world.once()
    assert [row["path"] for row in world.json("keep")] == [str(renamed)]
    rebuilt(world)
    assert str(renamed) in [row["path"] for row in world.json("keep")]


def test_a_mark_that_was_lifted_does_not_come_back_on_every_copy(world):
    world.cli("keep", copy := copies(world, "Backup")[0])
    renamed = copy.rename(copy.with_name("b.jpg"))
    world.once()
    world.cli("keep", "--undo", renamed)
    assert not world.json("keep")
    rebuilt(world)
    assert not world.json("keep")


def copies(world, *folders):
    drive(world, {f"{folder}/a.jpg": picture() for folder in ("Photos", *folders)}, {})
    return [world.root / folder / "a.jpg" for folder in folders]


def rename_folder_of(world, path):
    path.parent.rename(world.root / "Backup 2")
    world.once()


def stays_after_a_rebuild(world):
    assert [row["path"] for row in world.json("keep")] == [str(world.root / "Backup 2/a.jpg")]
    rebuilt(world)
    world.cli("clean", "--yes")
    return "Backup 2/a.jpg" in visible(world.root)


def test_a_mark_of_the_released_version_follows_a_rename_through_a_rebuild(world):
    """Release 0.3 logged no digest with a mark."""
    [copy] = copies(world, "Backup")
    world.cli("keep", copy)
    log = world.state / "events.jsonl"
    events = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    old = ({key: value for key, value in each.items() if key != "sha256"} for each in events)
    log.write_text("".join(json.dumps(each) + "\n" for each in old))
    with world.open_state() as state:
        state.store.table("meta").delete(b"merges are logged")
    rename_folder_of(world, copy)
    assert stays_after_a_rebuild(world)


def test_lifting_the_mark_of_one_copy_leaves_that_of_another(world):
    copy, other = copies(world, "Backup", "Old")
    world.cli("keep", copy, other)
    rename_folder_of(world, copy)
    world.cli("keep", "--undo", other)
    assert stays_after_a_rebuild(world)


def kept_copy(world, ours=None):
    drive(world, {"Photos/a.jpg": ours or picture(), "Backup/a.jpg": picture()}, {})
    world.cli("keep", copy := world.root / "Backup/a.jpg")
    return copy


def test_a_mark_outlives_the_index_although_its_file_was_tagged_and_renamed(world):
    (copy := kept_copy(world, picture(0, "beach"))).write_bytes(picture(0, "beach"))
    world.once()
    copy.parent.rename(world.root / "Backup 2")
    world.once()
    assert own("Backup 2/a.jpg") in world.cli("keep").out
    rebuilt(world)
    world.cli("clean", "--yes")
    assert "Backup 2/a.jpg" in set(visible(world.root))


def test_a_mark_comes_back_with_a_folder_that_was_away_during_a_rebuild(world):
    away = kept_copy(world).parent.rename(world.base / "away")
    rebuilt(world)
    away.rename(world.root / "Backup")
    world.once()
    world.cli("clean", "--yes")
    assert "Backup/a.jpg" in set(visible(world.root))


def test_lifting_one_of_two_renamed_marks_leaves_the_other(world):
    drive(world, {f"{each}/a.jpg": picture() for each in ("Photos", "Backup/x", "Backup/y")}, {})
    world.cli("keep", world.root / "Backup/x/a.jpg", world.root / "Backup/y/a.jpg")
    (world.root / "Backup").rename(world.root / "Backup 2")
    world.once()
    world.cli("keep", "--undo", world.root / "Backup 2/x/a.jpg")
    assert len(world.json("keep")) == 1
    rebuilt(world)
    world.cli("clean", "--yes")
    assert "Backup 2/y/a.jpg" in set(visible(world.root))


@pytest.mark.parametrize("has_sidecar", [False, True])
def test_keeping_another_copy_leaves_the_guard_of_merged_facts(world, has_sidecar):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")})
    assert purged(world)
    (world.root / "Photos").rename(world.root / "Album")
    world.once()
    other = world.put("Print/b.jpg", picture())
    if has_sidecar:
        world.put("Print/b.jpg.xmp", sidecar("print"))
    world.cli("clean")
    world.cli("keep", other)
    world.put("Album/a.jpg.xmp", sidecar("lake"))
    assert "has lost what a merge wrote" in world.cli("check", code=None).out
    rebuilt(world)
    assert "has lost what a merge wrote" in world.cli("check", code=None).out
