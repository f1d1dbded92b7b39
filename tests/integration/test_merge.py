"""`clean --merge`, and what follows from it for rechecks, purges and `undo`."""

import os

import exiftool
import pytest
from commands import EDITED, merged, purged, undone
from systems import has_mode
from tagged import CLIP, HISTORY, RAW, dated, picture, sidecar, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    with exiftool.running(tmp_path_factory.mktemp("exiftool")) as tool:
        yield tool.read


MESS = {
    "Photos/a.jpg": picture(0, "ours"),
    "Backup/x.jpg": picture(0, "beach"),
    "Backup/x.MOV": CLIP,
    "Backup 2/y.jpg": picture(0),
    "Backup 2/y.MOV": CLIP,
    "Backup 2/y.CR2": RAW,
    "Backup 2/y.jpg.xmp": sidecar("summer"),
    "Takeout/z.jpg": picture(0, small=True),
    "Takeout/z.jpg.supplemental-metadata.json": takeout("the lake", title="z.jpg"),
}


def test_tags_and_companions_follow_to_the_keeper_and_outlast_a_purge(world, read):
    after = merged(world, MESS)
    said = read(after.pop("Photos/a.jpg.xmp"))
    assert sorted(said["XMP-dc:Subject"]) == ["beach", "ours", "summer"]
    assert said["XMP-dc:Description"] == "the lake"
    assert after == {
        "Photos/a.jpg": picture(0, "ours"),
        "Photos/a.MOV": CLIP,
        "Photos/a.CR2": RAW,
        "Photos/a.jpg.supplemental-metadata.json": takeout("the lake", title="z.jpg"),
    }
    assert not world.json("clean", "--merge")
    assert purged(world)


def test_the_plan_lists_each_file_that_is_added_or_moved(world):
    for name, data in MESS.items():
        world.put(name, data)
    world.once()
    planned = {(row["event"], row["path"]) for row in world.json("clean", "--merge")}
    assert visible(world.root) == MESS
    names = {"added": "would add", "quarantined": "would move"}
    assert {(names[e["event"]], e["path"]) for e in world.json("clean", "--merge", "-y")} == planned


def test_undo_reverses_it_to_the_byte(world):
    merged(world, MESS)
    assert undone(world) == MESS


@pytest.mark.parametrize("then", ["undo", "purge", "rename"])
def test_a_sidecar_keeps_all_that_it_had_and_the_old_one_is_held(world, read, then):
    said = read(merged(world, EDITED)["Photos/a.jpg.xmp"])
    assert sorted(said["XMP-dc:Subject"]) == ["beach", "ours"]
    assert (
        said["XMP-darktable:History"] == read(EDITED["Photos/a.jpg.xmp"])["XMP-darktable:History"]
    )
    assert len(world.held()) == 2
    if then == "rename":
        (world.root / "Photos").rename(world.root / "Pictures")
        world.once()
        assert set(visible(world.root)) == {"Pictures/a.jpg", "Pictures/a.jpg.xmp"}
    assert undone(world) == EDITED if then == "undo" else purged(world)


@pytest.mark.parametrize("lose", [os.unlink, lambda path: path.write_bytes(sidecar("other"))])
def test_a_copy_is_not_purged_and_comes_back_when_its_sidecar_is_lost(world, lose):
    files = {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")}
    merged(world, files)
    lose(world.root / "Photos/a.jpg.xmp")
    assert not purged(world)
    world.once()
    assert files.items() <= visible(world.root).items()


def test_the_old_sidecar_comes_back_when_the_new_one_is_lost(world):
    merged(world, EDITED)
    (world.root / "Photos/a.jpg.xmp").unlink()
    world.once()
    assert visible(world.root) == EDITED


def test_a_sidecar_that_gains_more_still_stands_for_the_copy_and_for_later_ones(world):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")})
    world.put("Photos/a.jpg.xmp", sidecar("beach", "later"))
    assert not world.survivors({}, {"again.jpg": picture(0, "beach")})
    assert purged(world)


def test_undo_leaves_a_sidecar_that_was_edited_and_a_clip_whose_source_was_purged(world):
    merged(world, EDITED | {"Backup/a.mov": CLIP})
    world.put("Photos/a.jpg.xmp", edited := sidecar("ours", "beach", "new", more=HISTORY))
    world.configure(retention_days=1e-9)
    world.once()
    assert world.cli("undo", "--yes").err.count(" stays: ") == 2
    assert visible(world.root) == {
        "Photos/a.jpg": picture(),
        "Photos/a.jpg.xmp": edited,
        "Photos/a.mov": CLIP,
    }


def test_a_history_of_edits_follows_only_to_the_same_pixels_and_never_into_another(world, read):
    edits, other = sidecar(more=HISTORY), sidecar(more=HISTORY.replace("0a1b", "ffff"))
    files = {"Photos/a.jpg": picture(0), "Backup/a.jpg": picture(0), "Backup/a.jpg.xmp": edits}
    both = {"Photos/b.jpg": picture(1), "Photos/b.jpg.xmp": other}
    both |= {"Backup/b.jpg": picture(1), "Backup/b.jpg.xmp": edits}
    both |= {"Photos/c.jpg": picture(2), "Backup/c.jpg": picture(2, small=True)}
    both |= {"Backup/c.jpg.xmp": edits}
    after = merged(world, files | both)
    history = read(after.pop("Photos/a.jpg.xmp"))["XMP-darktable:History"]
    assert history == read(edits)["XMP-darktable:History"]
    assert after == both | {"Photos/a.jpg": picture(0)}


def test_a_copy_stays_if_its_companions_name_is_taken(world):
    files = {f"{folder}/a.jpg": picture() for folder in ("Photos", "Backup")}
    files |= {"Photos/a.mov": CLIP, "Backup/a.MOV": CLIP + b"longer"}
    assert merged(world, files) == files
    assert "cannot follow" in world.json("groups", "--merge")[0]["files"][0]["why_not"]


def test_a_contradiction_stays_unless_the_keeper_wins_and_still_returns_without_it(world):
    files = {"Photos/a.jpg": picture(taken="2015:05:04 10:11:12")}
    files["Backup/a.jpg"] = picture(0, "beach", taken="2003:05:04 10:11:12")
    assert merged(world, files) == files
    for said in (world.cli("groups").out, world.cli("clean", "--merge", "--keeper-wins").out):
        assert "2015" in said and "2003" in said
    assert b"beach" in merged(world, {}, "--keeper-wins")["Photos/a.jpg.xmp"]
    (world.root / "Photos").rename(world.root / "Pictures")
    world.once()
    assert len(world.held()) == 1
    (world.root / "Pictures/a.jpg").unlink()
    world.once()
    assert visible(world.root)["Backup/a.jpg"] == files["Backup/a.jpg"]


def test_what_the_keeper_won_over_can_be_purged(world):
    dates = {"Photos": "2015:05:04 10:11:12", "Backup": "2003:05:04 10:11:12"}
    merged(world, {f"{f}/a.jpg": picture(taken=t) for f, t in dates.items()}, "--keeper-wins")
    assert set(visible(world.root)) == {"Photos/a.jpg"} and purged(world)


@pytest.mark.parametrize("then", ["undo", "purge"])
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_better_file_takes_the_keepers_place_with_its_tags(world, read, format, then):
    poorer = "Photos/Rome." + ("jpg" if format == "JPEG" else "png")
    inside, beside = (["ours"], []) if format == "JPEG" else ([], ["ours"])
    files = {poorer: picture(0, *inside, small=True, format=format), "Photos/Rome.mov": CLIP}
    files |= {
        f"{poorer}.xmp": sidecar("rated", *beside),
        "Backup/IMG_1.jpg": picture(),
        "Backup/IMG_1.CR2": RAW,
    }
    files |= {"Backup 2/IMG_1.jpg": picture(0, "beach")}
    after = merged(world, files)
    assert sorted(read(after.pop("Photos/Rome.jpg.xmp"))["XMP-dc:Subject"]) == [
        "beach",
        "ours",
        "rated",
    ]
    assert after == {"Photos/Rome.jpg": picture(), "Photos/Rome.mov": CLIP, "Photos/Rome.CR2": RAW}
    assert undone(world) == files if then == "undo" else purged(world)


def test_what_no_sidecar_can_carry_takes_the_keepers_place_or_stays(world):
    motion = picture() + b"\0\0\0\x18ftypmp42" + bytes(range(256))
    files = {"Photos/a.jpg": picture(), "Backup/b.jpg": motion}
    (world.root / "Photos").mkdir()
    world.configure(protect=[world.root / "Photos"])
    assert merged(world, files) == files
    world.configure()
    assert merged(world, {}) == {"Photos/a.jpg": motion}


def test_a_protected_sidecar_is_not_replaced(world):
    (world.root / "Photos").mkdir()
    world.configure(protect=[world.root / "Photos"])
    assert merged(world, EDITED) == EDITED


def test_an_earlier_file_date_is_carried_only_where_there_is_no_date(world, read):
    taken = picture(1, taken="2015:05:04 10:11:12")
    for name, data in {"Backup/a.jpg": picture(), "Backup/b.jpg": taken}.items():
        dated(world.put(name, data), 2005)
    after = merged(world, {"Photos/a.jpg": picture(), "Photos/b.jpg": taken})
    assert set(after) == {"Photos/a.jpg", "Photos/a.jpg.xmp", "Photos/b.jpg"}
    assert "2005:" in str(read(after["Photos/a.jpg.xmp"]))
    (world.root / "Photos/a.jpg.xmp").unlink()
    assert purged(world)


def test_a_sidecar_is_no_more_readable_than_its_picture(world):
    world.put("Photos/a.jpg", picture()).chmod(0o600)
    merged(world, {"Backup/a.jpg": picture(0, "beach")})
    assert has_mode((world.root / "Photos/a.jpg.xmp"), 0o600)


def test_one_merge_is_enough_when_a_later_copy_brings_what_an_earlier_one_stayed_for(world):
    edits = sidecar(more=HISTORY)
    files = {"Photos/a.jpg": picture(), "Photos/b.jpg": picture(small=True)}
    files |= {"Photos/b.jpg.xmp": edits, "Backup/a.jpg": picture(), "Backup/a.jpg.xmp": edits}
    assert set(merged(world, files)) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
