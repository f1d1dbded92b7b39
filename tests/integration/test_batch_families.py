"""Imports and merges keep each picture with its own companions, and with no other's."""

import json

import pytest
from commands import drive, imported, merged, purged, undone
from pictures import put
from tagged import CLIP, RAW, picture, sidecar, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")

LIBRARY = {"x.jpg": picture(5)}
PNG = picture(1, format="PNG")
FAMILIES = {
    "an edited Live Photo": {
        "IMG_0001.JPG": picture(0),
        "IMG_0001.MOV": CLIP,
        "IMG_0001.AAE": b"<plist/>",
        "IMG_E0001.JPG": picture(1),
        "IMG_E0001.MOV": CLIP + b"edited",
    },
    "Takeout's Live Photo": {
        "a.jpg": picture(0),
        "a.mp4": CLIP,
        "a.jpg.supplemental-metadata.json": takeout("the still"),
        "a.mp4.supplemental-metadata.json": takeout("the clip"),
    },
    "Takeout's edit": {
        "a.jpg": picture(0),
        "a-edited.jpg": picture(1),
        "a.jpg.json": takeout("both"),
        "a.mp4": CLIP,
    },
    "namesakes": {
        "a.jpg": picture(0),
        "a.png": PNG,
        "a.jpg.json": takeout("one"),
        "a.png.json": takeout("the other"),
        "a.xmp": sidecar("both"),
    },
}
each_family = pytest.mark.parametrize("files", FAMILIES.values(), ids=FAMILIES)


def copied(files):
    """Without the sidecars that an import writes for the caption in a JSON file."""
    return {name: data for name, data in files.items() if b"ImageDescription" not in data}


@each_family
def test_a_family_is_imported_under_its_own_names_and_undone_whole(world, files):
    assert copied(imported(world, drive(world, LIBRARY, files))) == files
    assert undone(world) == LIBRARY


@each_family
def test_a_family_whose_name_is_taken_is_imported_once_and_stays_a_family(world, files):
    card = drive(world, {f"new/{next(iter(files))}": picture(5)}, files)
    assert sorted(copied(imported(world, card)).values()) == sorted([picture(5), *files.values()])
    world.cli("missing", card)


@each_family
def test_an_import_goes_on_from_any_file_of_a_family(world, files):
    card = drive(world, LIBRARY, files)
    whole = imported(world, card)
    for name in files.keys() - {"a.xmp"}:  # whose keywords are in the new sidecars too
        (world.root / "new" / name).unlink()
        (world.root / "new" / f"{name}.xmp").unlink(missing_ok=True)
        world.once()
        assert imported(world, card) == whole


@each_family
def test_a_family_is_merged_into_its_bare_pictures(world, files):
    bare = {f"Photos/{n}": data for n, data in files.items() if n[-3:].lower() in ("jpg", "png")}
    after = merged(world, bare | {f"Backup/{name}": data for name, data in files.items()})
    assert not [name for name in after if name.startswith("Backup")]
    assert {data for name, data in files.items() if name != "a.xmp"} <= set(after.values())
    assert purged(world)


@pytest.mark.parametrize("broken", [b"", bytes(5000)])
def test_a_raw_and_a_clip_are_imported_from_beside_a_broken_picture(world, broken):
    card = drive(world, LIBRARY, {"a.JPG": broken, "a.CR2": RAW, "a.MOV": CLIP})
    world.cli("import", card, "--to", world.root / "new", "--yes")
    assert visible(world.root / "new") == {"a.CR2": RAW, "a.MOV": CLIP}


def test_a_layout_makes_no_family_of_strangers(world):
    files = {"A/a.jpg": picture(0), "B/a.png": PNG, "B/a.xmp": sidecar("B's"), "C/a.MOV": CLIP}
    names = sorted(imported(world, drive(world, LIBRARY, files), "--layout", "%Y"))
    assert names == ["2005/a (2).png", "2005/a (2).xmp", "2005/a (3).MOV", "2005/a.jpg"]


def test_a_layout_files_an_edit_with_its_original_and_a_chat_picture_by_its_name(world):
    files = {"a.jpg": picture(0, taken="2018:03:04 10:00:00"), "a-edited.jpg": picture(1)}
    files |= {"a.jpg.json": takeout("both"), "IMG-20200109-WA0009.jpg": picture(2)}
    names = imported(world, drive(world, LIBRARY, files), "--layout", "%Y")
    assert {name[:4] for name in names if "WA" not in name} == {"2018"}
    assert "2020/IMG-20200109-WA0009.jpg" in names


def test_a_merge_takes_nothing_from_a_namesakes_sidecar(world):
    files = {"Takeout/a.jpg": picture(0), "Takeout/a.png": PNG, "Takeout/a.png.json": takeout("x")}
    after = merged(world, {"Photos/z.jpg": picture(0)} | files)
    assert sorted(after) == ["Photos/z.jpg", "Takeout/a.png", "Takeout/a.png.json"]


def test_a_merge_gives_nothing_to_the_keepers_namesake(world):
    library = {"Photos/a.jpg": picture(0), "Photos/a.png": PNG}
    after = merged(world, library | {"Backup/x.jpg": picture(0), "Backup/x.xmp": sidecar("beach")})
    assert b"beach" in after.pop("Photos/a.jpg.xmp") and after == library


def test_a_copy_merges_into_the_keeper_whose_stem_it_shares(world):
    copy = picture(0, "beach", format="WEBP")
    after = merged(world, {"Photos/a.jpg": picture(0), "Photos/a.webp": copy})
    assert sorted(after) == ["Photos/a.jpg", "Photos/a.jpg.xmp"]


@pytest.mark.parametrize(("change", "goes"), [({"imageViews": "9"}, True), ({"url": "b"}, False)])
def test_two_exports_of_takeouts_json_are_twins_if_only_its_counters_differ(world, change, goes):
    notes = {"photoTakenTime": {"timestamp": "1500000000"}, "imageViews": "2", "url": "a"}
    files = {"Photos/a.jpg": picture(), "Photos/a.jpg.json": json.dumps(notes).encode()}
    files |= {"Takeout/a.jpg": picture(), "Takeout/a.jpg.json": json.dumps(notes | change).encode()}
    assert ("Takeout/a.jpg" not in merged(world, files)) == goes
    assert purged(world)


def test_a_restored_picture_gets_back_the_raw_that_it_shared(world):
    family = {"a.jpg": picture(0), "a.png": PNG, "a.CR2": RAW}
    merged(world, {f"{top}/{n}": data for top in ("Trip", "Backup") for n, data in family.items()})
    world.cli("restore", world.root / "Backup/a.jpg")
    assert visible(world.root / "Backup") == family


def test_undo_leaves_the_raw_of_an_imported_picture_that_has_been_worked_on(world):
    imported(world, drive(world, LIBRARY, {"a.jpg": picture(0), "a.CR2": RAW}))
    put(world.root / "new/a.jpg.xmp", sidecar("mine"))
    assert len(undone(world)) == 4


LONG = "2019 Summer holiday in Italy with the grandparents, part"


def test_long_names_that_begin_alike_are_no_family(world):
    files = {f"{LONG} 1.mp4": CLIP, f"{LONG} 2.mp4": CLIP + b"2", f"{LONG} 3.jpg": picture()}
    assert imported(world, drive(world, LIBRARY, files)) == files


def test_a_long_name_is_kept_from_a_strangers_json_by_a_folder(world):
    there = {f"new/{LONG} 1.jpg": picture(), f"new/{LONG[:46]}.json": takeout("the first")}
    after = imported(world, drive(world, there, {f"{LONG} 2.jpg": picture(1)}))
    assert after[f"{LONG} 2 (2)/{LONG} 2.jpg"] == picture(1)


def test_a_folder_is_no_companion_and_a_file_is_in_no_folders_way(world):
    card = drive(world, {"new/a.mov": b"notes"}, {"a.jpg": picture(), "a.mov/b.jpg": picture(1)})
    assert set(imported(world, card).values()) == {b"notes", picture(), picture(1)}


def test_nothing_is_imported_again_for_a_raws_sidecar_that_has_gained_a_keyword(world):
    card = drive(world, LIBRARY, {"a.jpg": picture(), "a.CR2": RAW, "a.CR2.xmp": sidecar("old")})
    imported(world, card)
    world.put("new/a.CR2.xmp", sidecar("old", "new"))
    world.cli("missing", card)
    world.put("new/a.CR2.xmp", sidecar("new"))
    world.cli("missing", card, code=1)
