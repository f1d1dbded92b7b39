"""A folder's name may be a picture's only caption, so it is kept or written as a keyword."""

import json
import shutil

import pytest
from archives import zipped
from commands import cleaned, drive, lacks, merged, purged
from headers import NEW_YEAR, movie
from pictures import put
from systems import with_any_name
from tagged import dated, picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
PARTY = "Gran's 80th in Rome"


def take(world, source, *options):
    return world.cli("import", source, "--to", world.root, *options, "--yes", code=0).out


def keywords(said, name):
    found = said(name).get("TagsList", [])
    return found if isinstance(found, list) else [found]


@pytest.mark.parametrize("options", [(), ("--merge",)])
def test_the_only_copy_with_a_label_is_the_keeper(world, options):
    files = {f"{folder}/a.jpg": picture() for folder in ("2014-05-04", PARTY)}
    assert cleaned(world, files, *options) == {f"{PARTY}/a.jpg"}


def test_one_label_does_not_beat_another(world, said):
    dated(world.put("Rome/a.jpg", picture()), 2010)
    assert cleaned(world, {"Gran turns 80/a.jpg": picture()}) == {
        "Rome/a.jpg",
        "Gran turns 80/a.jpg",
    }
    assert set(merged(world, {})) == {"Rome/a.jpg", "Rome/a.jpg.xmp"}
    assert keywords(said, "Rome/a.jpg") == ["Folders/Gran turns 80"] and purged(world)


def test_the_daemon_leaves_a_new_copy_with_a_label_unless_it_is_in_an_inbox(world):
    arriving = {f"{PARTY}/a.jpg": picture()}
    assert world.survivors({"2014/a.jpg": picture()}, arriving) == set(arriving)
    world.configure(inboxes=[world.root / "inbox"])
    assert not world.survivors({}, {"Boat trip/a.jpg": picture()})


def test_a_label_is_not_checked_again_after_the_move(world):
    assert len(cleaned(world, {f"{top}/{PARTY}/a.jpg": picture() for top in ("2014", "Old")})) == 1
    (world.root / "2014" / PARTY).rename(world.root / "2014/05")
    world.once()
    assert purged(world)


@pytest.mark.parametrize(
    ("ours", "theirs", "is_lost"),
    [
        ("2014/Lake Como", "2014_lake-como (2)", False),
        ("Lake Como", "LakeComo photos", False),
        ("2014/05", "Italy", False),
        ("2014/05", "Ann's old phone/Camera", False),
        ("2014/05", "Lake Como/Pictures", False),
        ("2014/05", "Lake Como/DCIM/100CANON", True),
        ("Cornwall", "Cornwall 1974", True),
        ("Church", "Wedding 1998/Church", True),
        ("Gran's 70th", "Gran's 80th", True),
        ("2014", "京都旅行", True),
        ("春の京都旅行", "京都旅行", False),
        ("05", "חֲתֻנָּה 2019", True),
        ("05", "زفاف ٢٠١٩", True),
        ("2019", "home/kitchen renovation 2019", True),
        ("2014", "Uncle Mac's 80th birthday/2014", True),
        ("2014", "Wedding at Dell Farm/2014", True),
        ("2014", "Gran's 80th birthday USB/2014", True),
        ("2014", "Ann and Joe laptop/2014", False),
    ],
)
def test_a_label_is_missing_unless_the_keepers_path_has_its_words(world, ours, theirs, is_lost):
    card = drive(world, {f"{ours}/a.jpg": picture()}, {f"{theirs}/a.jpg": picture()})
    assert [row["why"] for row in world.json("missing", card, code=None)] == ["adds"] * is_lost
    take(world, card, "--merge")
    assert len(visible(world.root)) == 1 + is_lost


def test_a_keepers_keywords_and_year_hold_a_label(world):
    keeper = picture(0, "lake", "Como", taken="2014:05:04 10:00:00")
    card = drive(
        world, {"a.jpg": keeper}, {"Lake Como 2014/a.jpg": keeper, "Como 2015/a.jpg": keeper}
    )
    assert lacks(world, card) == {"Como 2015/a.jpg": "adds"}


@pytest.mark.parametrize("name", ["Smith family", "My Passport", "Backup of Ann and Joe 2016"])
def test_an_ordinary_backup_needs_no_sidecar(world, name):
    for number, folder in enumerate(("2014/05", PARTY, "Wedding 1998/Church", "Misc")):
        world.put(f"{folder}/a.jpg", picture(number))
    before = visible(world.root)
    take(world, shutil.copytree(world.root, world.base / name), "--merge")
    assert visible(world.root) == before


@pytest.mark.parametrize(
    "library",
    [{1: 1}, {1: 5, 2: 6, 3: 7}, {n: n for n in range(1, 9)}],
    ids=["one picture", "only the names", "picked from a year"],
)
def test_a_source_that_shares_some_paths_with_the_library_keeps_its_name(world, library):
    drive(world, {f"2014/IMG_000{n}.jpg": picture(seed) for n, seed in library.items()}, {})
    for n in range(1, 4):
        put(world.base / f"Emma first steps/2014/IMG_000{n}.jpg", picture(n))
    take(world, world.base / "Emma first steps", "--merge", "--layout", "%Y")
    assert sum(b"Folders/Emma first steps" in data for data in visible(world.root).values()) == 3


def test_a_backup_in_an_archive_needs_no_sidecar(world):
    files = {f"2014/{n}.jpg": picture(n) for n in range(3)}
    drive(world, files, {})
    take(world, put(world.base / "Smith family.zip", zipped(files)), "--merge")
    assert visible(world.root) == files


def test_the_sources_own_name_is_a_label(world, said):
    take(world, put(world.base / f"{PARTY}.zip", zipped({"a.jpg": picture()})))
    assert keywords(said, "a.jpg") == [f"Folders/{PARTY}"]
    world.cli("undo", "--yes")
    assert not visible(world.root)


def test_a_folder_that_is_kept_needs_no_keyword(world):
    take(world, drive(world, {}, {f"{PARTY}/a.jpg": picture()}))
    assert set(visible(world.root)) == {f"{PARTY}/a.jpg"}


@pytest.mark.parametrize("layout", [("--layout", "%Y"), ()])
def test_the_labels_of_repeats_reach_the_one_that_is_copied(world, said, layout):
    folders = "2005", "Lake Como", "Lake Como/Boat trip", "Italy"
    take(world, drive(world, {}, {f"{each}/a.jpg": picture() for each in folders}), *layout)
    [name] = (each for each in visible(world.root) if each.endswith(".jpg"))
    words = f"{name} {keywords(said, name)}"
    assert "Lake Como" in words and "Boat trip" in words and ("Italy" in words or not layout)


@with_any_name
def test_a_name_that_is_not_text_is_still_imported(world):
    take(world, drive(world, {}, {"Oma in K\udcf6ln/a.jpg": picture()}), "--layout", "%Y")
    assert picture() in visible(world.root).values()


def test_a_takeouts_album_is_no_label_too(world, said):
    files = {"Lake Como/a.jpg": picture(), "Lake Como/metadata.json": b'{"title": "Lake Como"}'}
    take(world, drive(world, {}, files), "--layout", "%Y")
    assert keywords(said, "2005/a.jpg") == ["Albums/Lake Como"]


def test_filing_by_a_folders_date_a_clips_date_and_the_files_own(world, said):
    files = {"1974 Cornwall/a.jpg": picture(0), "b.jpg": picture(1), "c.jpg": picture(2)}
    card = drive(world, {}, files | {"c.mov": movie(created=NEW_YEAR - 86400 * 9)})
    output = world.cli("import", card, "--to", world.root, "--layout", "%Y/%b", "--yes").out
    pictures = {name for name in visible(world.root) if name.endswith(".jpg")}
    assert pictures == {"1974/00/a.jpg", "2005/Apr/b.jpg", "2014/Dec/c.jpg"}
    assert "DateTimeOriginal" not in said("1974/00/a.jpg")
    assert "no date but the file's, so perhaps filed under the wrong day: 1 picture" in output


def test_a_date_that_was_corrected_in_google_photos_is_written(world, said):
    scan, notes = (
        picture(taken="2020:01:02 03:04:05"),
        {"photoTakenTime": {"timestamp": "489060000"}},
    )
    files = {"a.jpg": scan, "a.jpg.json": json.dumps(notes).encode()}
    take(world, drive(world, {"a.jpg": scan}, files), "--merge")
    assert said("a.jpg")["DateTimeOriginal"].startswith("1985:07")
