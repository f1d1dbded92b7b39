"""Facts and hidden pictures in exports that are incomplete or unusual."""

import json
import plistlib
import sqlite3
from contextlib import closing

import pytest
from archives import zipped
from commands import drive
from exports import BUNDLE, iphone_backup, photos_database, photos_library
from pictures import put
from tagged import picture, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
ROLL, MAC = "CameraRollDomain/Media", "/Users/ann/Pictures/iPhoto Library"


def is_safe_after_import(world, source, *options):
    options = "--merge", "--layout", "%Y", "--ignore", "system", *options, "--yes"
    return "It is safe to wipe" in world.cli("import", source, "--to", world.root, *options).out


def sidecars(world):
    return "".join(d.decode() for name, d in visible(world.root).items() if name.endswith(".xmp"))


def iphoto(entries, rolls=()):
    listed = {"Master Image List": entries, "List of Rolls": list(rolls)}
    return {"iPhoto Library/AlbumData.xml": plistlib.dumps(listed)}


@pytest.mark.parametrize("program", ["iPhoto", "Photos"])
def test_the_caption_of_a_referenced_picture_is_kept(world, program):
    files = {"Users/ann/Scans/a.jpg": picture(1)}
    if program == "iPhoto":
        files |= iphoto(
            {
                "5": {"ImagePath": "/Users/ann/Scans/a.jpg", "Comment": "Oma in Graz"},
                "6": {"ImagePath": f"{MAC}/Masters/1/b.jpg"},
            }
        )
        files["iPhoto Library/Masters/1/b.jpg"] = picture(2)
    else:
        asset = {"stored": ("/Users/ann/Scans", "a.jpg"), "caption": "Oma in Graz"}
        files |= photos_library({1: asset})
    card = drive(world, {}, files)
    if program == "Photos":
        with closing(sqlite3.connect(card / BUNDLE / "database/Photos.sqlite")) as photos:
            photos.executescript("alter table ZASSET add ZSAVEDASSETTYPE default 10")
    assert not is_safe_after_import(world, card) or "Oma in Graz" in sidecars(world)


def test_a_flickr_title_that_is_a_year_is_kept(world):
    notes = {"id": "31415926535", "name": "1945", "date_taken": "2015-01-01 12:00:00"}
    notes["date_imported"] = "2020-01-01 00:00:00"
    files = {"notes/photo_31415926535.json": json.dumps(notes).encode()}
    files["data-download-1/1945_31415926535_o.jpg"] = picture()
    assert not is_safe_after_import(world, drive(world, {}, files)) or ">1945<" in sidecars(world)


def test_an_iphoto_event_that_begins_like_a_month_is_kept(world):
    rolls = [{"RollName": "Julia 18", "KeyList": ["5"]}]
    files = iphoto({"5": {"ImagePath": f"{MAC}/Masters/1/a.jpg"}}, rolls)
    card = drive(world, {}, files | {"iPhoto Library/Masters/1/a.jpg": picture()})
    assert not is_safe_after_import(world, card) or "Julia 18" in sidecars(world)


def test_a_phones_database_that_was_not_read_is_no_systems_file(world):
    """On a Mac it is `other`, since it alone has the captions. Here a column has a new name."""
    asset = {"stored": ("DCIM/100APPLE", "IMG_1.JPG"), "caption": "Oma in Graz"}
    database = photos_database({1: asset}).replace(b"ZTRASHEDSTATE", b"ZTRASHEDSTAT2")
    files = {
        f"{ROLL}/DCIM/100APPLE/IMG_1.JPG": picture(),
        f"{ROLL}/PhotoData/Photos.sqlite": database,
    }
    card, rest = drive(world, {}, iphone_backup(files)), world.base / "rest"
    is_safe = is_safe_after_import(world, card, "--include", "private", "--rest", rest)
    assert not is_safe or database in visible(rest).values()


@pytest.mark.parametrize("kind", ["album", "shared"])
def test_an_icloud_album_in_an_unknown_code_page_is_not_written(world, kind):
    files = {"iCloud Shared Albums/QQQQ/a.jpg": picture()}
    if kind == "album":
        files = {
            "iCloud Photos/Photos/a.jpg": picture(),
            "iCloud Photos/Photos/Photo Details.csv": b"imgName,favorite\na.jpg,no\n",
            "iCloud Photos/Albums/QQQQ.csv": b"Images\na.jpg\n",
        }
    name = "Пляж".encode("cp866")
    is_safe_after_import(world, put(world.base / "a.zip", zipped(files).replace(b"QQQQ", name)))
    assert name.decode("cp437") not in sidecars(world)


def test_one_odd_row_of_iclouds_table_does_not_let_hidden_pictures_in(world):
    table = b"imgName,favorite,hidden\na.jpg,no,yes\nb.jpg,no"  # it was cut short
    files = {"a.jpg": picture(1), "b.jpg": picture(2), "Photo Details.csv": table}
    card = drive(world, {}, {f"iCloud Photos/Photos/{n}": data for n, data in files.items()})
    is_safe_after_import(world, card)
    assert picture(1) not in visible(world.root).values()


def test_a_name_in_two_parts_of_a_takeout_does_not_let_another_locked_picture_in(world):
    first, second = (f"{top}/Google Photos/Photos from 2015" for top in ("Takeout", "Takeout 2"))
    files = {f"{first}/a.jpg": picture(1), f"{second}/a.jpg": picture(1)}
    files[f"{first}/b.jpg"] = picture(2)
    files[f"{second}/b.jpg.json"] = takeout("", title="b.jpg", inLockedFolder=True)
    is_safe_after_import(world, drive(world, {}, files))
    assert picture(2) not in visible(world.root).values()
