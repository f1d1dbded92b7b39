"""`import --merge`: one command takes a drive into the library, and says whether it can go."""

import json
import os

import pytest
from commands import drive, lacks, undone
from pictures import put
from tagged import CLIP, RAW, picture, sidecar, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")

YEAR = "Takeout/Google Photos/Photos from 2014"


def taken(world, card, *options):
    """The library afterwards. A second run must change nothing."""
    command = "import", card, "--to", world.root, *options, "--yes"
    before, said = visible(card), world.cli(*command).out
    after = visible(world.root)
    assert "nothing to copy" in world.cli(*command).out
    assert (visible(world.root), visible(card), world.findings()) == (after, before, [])
    is_safe = "safe to wipe" in said.splitlines()[-1]
    world.cli("missing", card, code=0 if is_safe else 1)
    return after, is_safe


def pictures_in(files):
    return {name: data for name, data in files.items() if name.endswith(".jpg")}


def test_it_needs_no_earlier_command_and_one_undo_reverses_it(world):
    ours = {
        "Italy/1.jpg": picture(1),
        "Italy/2.jpg": picture(2, small=True),
        "Italy/3.jpg": picture(3),
    }
    theirs = {"1.jpg": picture(1, "Rome"), "2.jpg": picture(2), "3.jpg": picture(3), "3.CR2": RAW}
    for name, data in ours.items():
        world.put(name, data)
    for name, data in (theirs | {"4.jpg": picture(4), "Copy of 4.jpg": picture(4)}).items():
        put(world.base / "card/old/holiday" / name, data)
    found, is_safe = taken(world, world.base / "card", "--merge")
    assert is_safe and b"Rome" in found.pop("Italy/1.jpg.xmp")
    assert found == {f"Italy/{n}.jpg": picture(n) for n in range(1, 5)} | {"Italy/3.CR2": RAW}
    assert [root["path"] for root in world.json("status")[0]["roots"]] == [str(world.root)]
    assert undone(world) == ours


@pytest.mark.parametrize("folder", ["pictures", "new library"])
def test_an_import_that_is_not_confirmed_leaves_no_root_and_no_file(world, folder):
    card = put(world.base / "card/a.jpg", picture()).parent
    assert "becomes" in world.cli("import", card, "--to", world.base / folder).out
    assert world.json("status")[0]["roots"] == [] == os.listdir(world.root)
    assert not (world.base / "new library").exists()


def test_what_has_arrived_since_the_last_scan_is_neither_copied_again_nor_moved(world):
    card = drive(world, {"a.jpg": picture()}, {"b.jpg": picture(1)})
    world.put("b.jpg", picture(1)), world.put("again.jpg", picture())
    assert taken(world, card)[0].keys() == {"a.jpg", "b.jpg", "again.jpg"}


def test_without_merge_no_file_of_the_library_changes(world):
    ours = {"a.jpg": picture(small=True), "b.jpg": picture(1), "b.jpg.xmp": sidecar("ours")}
    theirs = {"x/a.jpg": picture(), "x/b.jpg": picture(1, "theirs")}
    found, is_safe = taken(world, drive(world, ours, theirs))
    assert is_safe and found == ours | {"a (2).jpg": picture(), "b (2).jpg": picture(1, "theirs")}


def test_a_protected_file_is_not_replaced_and_the_better_one_is_copied(world):
    world.configure(protect=["Old"])
    card = drive(world, {"Old/a.jpg": picture(small=True)}, {"b.jpg": picture()})
    found, is_safe = taken(world, card, "--merge")
    assert is_safe and found["Old/a.jpg"] == picture(small=True) and picture() in found.values()


def test_a_contradiction_is_kept_as_a_second_file_unless_the_keeper_wins(world):
    dates = [picture(0, taken=f"{year}:05:04 10:11:12") for year in (2014, 2015)]
    card = drive(world, {"a.jpg": dates[0]}, {"b.jpg": dates[1]})
    assert taken(world, card, "--merge", "--keeper-wins") == ({"a.jpg": dates[0]}, False)
    assert taken(world, card, "--merge") == ({"a.jpg": dates[0], "b.jpg": dates[1]}, True)


def test_repeats_on_the_drive_become_one_file_with_all_their_facts(world):
    files = {"a/1.jpg": picture(), "b/2.jpg": picture(0, "beach", small=True), "c/3.jpg": picture()}
    card = drive(world, {}, files | {"c/3.mov": CLIP, "a/1.jpg.xmp": sidecar("own")})
    os.link(card / "a/1.jpg", card / "linked.jpg")
    found, is_safe = taken(world, card)
    [(name, data)] = pictures_in(found).items()
    assert is_safe and data == picture() and len(found) == 3 and CLIP in found.values()
    assert b"beach" in found[name + ".xmp"] and b"own" in found[name + ".xmp"]


@pytest.mark.parametrize(("known", "home"), [(2, "Italy"), (1, "DCIM")])
def test_new_files_join_the_folder_that_has_half_of_their_own(world, known, home):
    library = {f"Italy/{n}.jpg": picture(n) for n in range(known)}
    card = drive(world, library, {f"DCIM/{n}.jpg": picture(n) for n in range(4)})
    assert f"{home}/3.jpg" in taken(world, card)[0]


def test_new_files_do_not_join_a_downloads_folder(world):
    card = drive(
        world, {"Downloads/0.jpg": picture(0)}, {"x/0.jpg": picture(0), "x/1.jpg": picture(1)}
    )
    assert taken(world, card)[0].keys() == {"Downloads/0.jpg", "x/1.jpg"}


@pytest.mark.parametrize(
    ("name", "filed"),
    [
        ("Temp/a.jpg", "Temp (imported)/a.jpg"),
        ("Cache/a.jpg", "Cache (imported)/a.jpg"),
        ("appdata_oc1/a.jpg", "appdata_oc1 (imported)/a.jpg"),
        ("Backup/a.jpg", "Backup/a.jpg"),
        ("a.tmp", "a.tmp (imported).jpg"),
        ("Film/poster.jpg", "Film/poster (imported).jpg"),
    ],
)
def test_what_is_imported_counts_and_is_not_copied_again_elsewhere(world, name, filed):
    card = drive(world, {}, {name: picture(), "Film/Film.mov": CLIP})
    assert taken(world, card) == ({filed: picture(), "Film/Film.mov": CLIP}, True)
    assert "nothing to copy" in world.cli("import", card, "--to", world.root / "other", "-y").out


def test_a_companion_that_is_a_link_does_not_bring_its_picture_twice(world):
    card = drive(world, {}, {"a.jpg": picture(), "notes/x.xmp": sidecar("x")})
    (card / "a.jpg.xmp").symlink_to(card / "notes/x.xmp")
    assert taken(world, card) == ({"a.jpg": picture()}, False)
    assert lacks(world, card) == {"a.jpg.xmp": "other", "notes/x.xmp": "other"}


def test_names_that_differ_only_in_their_unicode_form_keep_their_own_sidecars(world):
    files = {
        "K\u00e4se.jpg": picture(),
        "K\u00e4se.jpg.xmp": sidecar("x"),
        "Ka\u0308se.jpg": picture(1),
    }
    found, is_safe = taken(world, drive(world, {}, files))
    [name] = (name for name in found if name.endswith(".xmp"))
    assert is_safe and len(found) == 3 and found[name.removesuffix(".xmp")] == picture()


def test_what_was_deleted_or_hidden_comes_only_when_asked(world):
    files = {f"{YEAR}/{n}.jpg": picture(n) for n in range(3)} | {
        f"{YEAR}/1.jpg.json": takeout("", title="1.jpg", trashed=True),
        f"{YEAR}/2.jpg.json": takeout("", title="2.jpg", inLockedFolder=True),
        "$RECYCLE.BIN/S-1-5/$R3.jpg": picture(3),
        "iCloud/Recently Deleted/4.jpg": picture(4),
        "DCIM/.trashed-1700000000-5.jpg": picture(5),
        ".Trashes/501/known.jpg": picture(0),
    }
    card = drive(world, {}, files)
    assert list(pictures_in(taken(world, card)[0]).values()) == [picture(0)]
    whys = {name[-5]: why for name, why in pictures_in(lacks(world, card)).items()}
    assert whys == dict.fromkeys("1345", "deleted") | {"2": "private"}
    assert len(pictures_in(taken(world, card, "--include", "deleted")[0])) == 5
    found, is_safe = taken(world, card, "--include", "Private")
    assert is_safe and len(pictures_in(found)) == 6


def test_a_new_picture_from_a_takeout_gets_a_sidecar_with_its_caption_and_albums(world):
    files = {f"{YEAR}/a.jpg": picture(), f"{YEAR}/a.jpg.json": takeout("at the lake")}
    for album in ("Como", "Best"):
        folder = f"Takeout/Google Photos/{album}"
        files |= {name.replace(YEAR, folder): files[name] for name in list(files) if YEAR in name}
        files[f"{folder}/metadata.json"] = json.dumps({"title": album}).encode()
    found, is_safe = taken(world, drive(world, {}, files))
    [name] = pictures_in(found)
    assert is_safe
    assert all(words in found[name + ".xmp"] for words in (b"lake", b"Albums/Como", b"Albums/Best"))


def test_json_output_is_json_whatever_there_is_to_say(world):
    ours = {"a.jpg": picture(), "b.jpg": picture(1, small=True)}
    theirs = {
        "a.jpg": picture(0, "x"),
        "b.jpg": picture(1),
        "c.jpg": picture(2)[:-900],
        "d.txt": b"",
    }
    events = world.json("import", drive(world, ours, theirs), "--to", world.root / "new", "--yes")
    assert [each["event"] for each in events] == ["added"] * 3
