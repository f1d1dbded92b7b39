"""Photos, iPhoto and an iPhone's backup give real names and facts, and keep secrets."""

import os
import plistlib
import sqlite3
from contextlib import closing

import pytest
from archives import PACKERS
from commands import drive
from exports import (
    BUNDLE,
    NOON_OF_2015,
    ROLL,
    iphone_backup,
    photos_database,
    photos_library,
    stored,
)
from headers import movie
from pictures import put
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def take(world, source, *options):
    """Gives why each file is left, but for the program's own."""
    world.cli("import", source, "--to", world.root, "--merge", "--layout", "%Y", *options, "--yes")
    return [
        row["why"] for row in world.json("missing", source, code=None) if row["why"] != "system"
    ]


def media(world):
    return {name: data for name, data in visible(world.root).items() if not name.endswith(".xmp")}


@pytest.mark.parametrize("version", [5, 9])
def test_photos_gives_all_that_its_owner_said(world, said, version):
    facts = {"title": "Como", "caption": "On the ferry", "keyword": "boat", "album": "Summer"}
    facts |= {"person": "Ann", "favourite": 1, "place": (45.9, 9.2), "data": picture()}
    card = drive(world, {}, photos_library({1: facts}, version))
    before = visible(card)
    assert take(world, card) == [] and media(world) == {"2015/IMG_1.JPG": picture()}
    read = said("2015/IMG_1.JPG")
    assert (read["Title"], read["Description"], read["Rating"]) == ("Como", "On the ferry", 5)
    assert set(read["TagsList"]) == {"boat", "Albums/Summer", "People/Ann"}
    assert (read["GPSLatitude"], read["DateTimeOriginal"]) == (45.9, "2015:01:01 13:00:00+01:00")
    assert visible(card) == before
    world.cli("undo", "--yes")
    assert not visible(world.root)


@pytest.mark.parametrize("is_in_library", [False, True])
def test_what_was_corrected_in_photos_wins_over_the_files_own(world, tool, said, is_in_library):
    place = "-GPSLatitude=10", "-GPSLatitudeRef=N", "-GPSLongitude=10", "-GPSLongitudeRef=E"
    data = tool.tagged(picture(taken="2020:01:02 03:04:05"), "-XMP:Description=scan", *place)
    asset = {"data": data, "caption": "Oma", "place": (45.9, 9.2)}
    card = drive(
        world, {"2015/IMG_1.JPG": data} if is_in_library else {}, photos_library({1: asset})
    )
    assert take(world, card) == [] and set(media(world)) == {"2015/IMG_1.JPG"}
    read = said("2015/IMG_1.JPG")
    assert (read["Description"], read["GPSLatitude"]) == ("Oma", 45.9)
    assert read["DateTimeOriginal"].startswith("2015:01:01")


def test_clips_and_edits_go_beside_their_picture_and_equal_names_stay_apart(world):
    files = photos_library({n: {"data": picture(n), "name": "IMG_7.JPG"} for n in (1, 2)})
    clip, edit = movie(created=0), picture(3)
    files |= {stored(2, "_3.mov"): clip, stored(2, "_1_201_a.jpeg", "resources/renders"): edit}
    assert take(world, drive(world, {}, files)) == []
    by_data = {data: os.path.splitext(name)[0] for name, data in media(world).items()}
    assert by_data[clip] == by_data[picture(2)] != by_data[picture(1)] and "IMG_7" in by_data[edit]


@pytest.mark.parametrize(
    ("flags", "why"), [("hidden", "private"), ("trashed", "deleted"), ("hidden trashed", "private")]
)
def test_nothing_of_a_hidden_or_deleted_picture_is_imported_unless_asked(world, flags, why):
    said = dict.fromkeys(flags.split(), 1)
    files = photos_library({1: {"data": picture(1), **said}, 2: said})
    files |= {
        stored(1, "_3.mov"): movie(),
        stored(1, "_1_201_a.jpeg", "resources/renders"): picture(3),
    }
    files |= {stored(n, "_1_105_c.jpeg", "resources/derivatives"): picture(n + 4) for n in (1, 2)}
    card = drive(world, {}, files)
    assert set(take(world, card)) == {why} and not visible(world.root)
    take(world, card, "--include", why)
    assert picture(1) in media(world).values()


def test_an_original_in_the_cloud_is_listed_and_its_preview_is_taken(world):
    files = photos_library({1: {}}) | {
        stored(1, "_1_105_c.jpeg", "resources/derivatives"): picture()
    }
    assert take(world, drive(world, {}, files)) == ["cloud"]
    assert set(media(world)) == {"2015/IMG_1 (preview).jpeg"}


@pytest.mark.parametrize("damage", [b"", b"not a database", b"SQLite format 3\0" + bytes(999)])
def test_pictures_are_private_if_the_database_cannot_be_read(world, damage):
    card = drive(world, {}, {stored(1): picture(), f"{BUNDLE}/database/Photos.sqlite": damage})
    [row] = (row for row in world.json("missing", card, code=1) if row["why"] == "private")
    assert "cannot be read" in row["reason"]
    assert take(world, card, "--include", "private") == ["other"] and len(media(world)) == 1


def test_what_is_only_in_the_databases_log_counts(world):
    card = drive(world, {}, photos_library({1: {"data": picture()}}))
    with closing(sqlite3.connect(card / BUNDLE / "database/Photos.sqlite")) as photos:
        photos.executescript("pragma journal_mode = wal; update ZASSET set ZHIDDEN = 1;")
        assert take(world, card) == ["private"]


@pytest.mark.parametrize("name", ["../../../up.jpg", "/etc/up.jpg", "..\\up.jpg"])
def test_no_path_in_a_database_leads_out(world, name):
    put(world.base / "secret.jpeg", picture(2))
    assets = {1: {"data": picture(1), "name": name}, 2: {"stored": ("../../..", "secret.jpeg")}}
    take(world, drive(world, {}, photos_library(assets)))
    assert media(world) == {"2015/up.jpg": picture(1)}


@pytest.mark.parametrize("kind", ["zip", "tgz"])
def test_a_library_in_an_archive_keeps_its_secrets(world, kind):
    files = photos_library({1: {"data": picture(1)}, 2: {"data": picture(2), "hidden": 1}})
    world.once()
    assert "private" in take(world, put(world.base / f"Mac.{kind}", PACKERS[kind](files)))
    assert set(media(world)) == ({"2015/IMG_1.JPG"} if kind == "zip" else set())


def test_iphoto_gives_its_facts_and_keeps_out_what_it_does_not_list(world, said):
    top, mac = "iPhoto Library", "/Users/ann/Pictures/iPhoto Library"
    entry = {"Caption": "Como", "Comment": "On the ferry", "Rating": 3, "Keywords": ["7"]}
    entry |= {"OriginalPath": f"{mac}/Masters/1/a.jpg", "ImagePath": f"{mac}/Previews/1/a.jpg"}
    listed = {
        "Master Image List": {"5": entry | {"DateAsTimerInterval": NOON_OF_2015}},
        "List of Keywords": {"7": "boat"},
        "List of Albums": [{"AlbumName": "Summer", "Album Type": "Regular", "KeyList": ["5"]}],
        "List of Rolls": [
            {"RollName": name, "KeyList": ["5"]} for name in ("Jan 1, 2015", "Italy")
        ],
    }
    files = {
        "Masters/1/a.jpg": picture(0),
        "Previews/1/a.jpg": picture(1),
        "Masters/1/b.jpg": picture(2),
    }
    files["AlbumData.xml"] = plistlib.dumps(listed)
    assert take(world, drive(world, {}, {f"{top}/{n}": d for n, d in files.items()})) == ["private"]
    assert media(world) == {"2015/a.jpg": picture(0), "2015/a (edited).jpg": picture(1)}
    read = said("2015/a.jpg")
    assert (read["Title"], read["Description"], read["Rating"]) == ("Como", "On the ferry", 3)
    assert set(read["TagsList"]) == {"boat", "Albums/Summer", "Albums/Italy"}


def test_a_phones_backup_gives_its_owners_pictures_and_no_apps(world):
    assets = {n: {"stored": ("DCIM/100APPLE", f"IMG_{n}.JPG"), "hidden": n - 1} for n in (1, 2)}
    files = {
        **{f"{ROLL}/DCIM/100APPLE/IMG_{n}.JPG": picture(n) for n in (1, 2)},
        f"{ROLL}/DCIM/100APPLE/IMG_1.MOV": movie(created=0),
        f"{ROLL}/PhotoData/Thumbnails/V2/DCIM/100APPLE/IMG_2.JPG/5005.JPG": picture(2, small=True),
        f"{ROLL}/PhotoData/Photos.sqlite": photos_database(assets),
        "MediaDomain/Library/SMS/Attachments/ab/01/cat.jpg": picture(3),
        "AppDomain-com.example.game/Library/Caches/icon.jpg": picture(4),
    }
    left = take(world, drive(world, {}, iphone_backup(files)))
    assert set(media(world)) == {"2015/IMG_1.JPG", "2015/IMG_1.MOV", "2005/cat.jpg"}
    assert left.count("private") == 2 and set(left) == {"private", "other"}


def test_an_encrypted_backup_is_called_so(world):
    card = drive(world, {}, iphone_backup({f"{ROLL}/DCIM/a.jpg": bytes(range(256))}, True))
    assert any("encrypted" in row["reason"] for row in world.json("missing", card, code=1))
