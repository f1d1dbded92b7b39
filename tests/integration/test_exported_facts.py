"""Facts and hidden pictures in exports that are incomplete or unusual."""

import json
import plistlib
import sqlite3

import pytest
from archives import zipped
from commands import drive
from exports import (
    BUNDLE,
    MAC,
    ROLL,
    change_photos,
    iphone_backup,
    iphoto,
    photos_database,
    photos_library,
    sidecars,
    stored,
)
from pictures import encode, photo, put
from PIL import ExifTags, Image
from tagged import picture, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
GOOGLE = "Takeout/Google Photos"


def is_safe_after_import(world, source, *options, ignore="system"):
    options = "--merge", "--layout", "%Y", "--ignore", ignore, *options, "--yes"
    return "It is safe to wipe" in world.cli("import", source, "--to", world.root, *options).out


@pytest.mark.parametrize("program", ["iPhoto", "Photos"])
def test_the_caption_of_a_referenced_picture_is_kept(world, program):
    files = {"Users/ann/Scans/a.jpg": picture(1)}
    if program == "iPhoto":
        files |= iphoto(
            {
                "5": {"ImagePath": "/Users/ann/Scans/a.jpg", "Comment": "Oma in Graz"},
                "6": {"ImagePath": f"{MAC}/Masters/1/b.jpg"},
            },
            {"Masters/1/b.jpg": picture(2)},
        )
    else:
        asset = {"stored": ("/Users/ann/Scans", "a.jpg"), "caption": "Oma in Graz"}
        files |= photos_library({1: asset})
    card = drive(world, {}, files)
    if program == "Photos":
        change_photos(card, "alter table ZASSET add ZSAVEDASSETTYPE default 10")
    assert not is_safe_after_import(world, card) or "Oma in Graz" in sidecars(world)


def test_a_flickr_title_that_is_a_year_is_kept(world):
    notes = {"id": "31415926535", "name": "1945", "date_taken": "2015-01-01 12:00:00"}
    notes["date_imported"] = "2020-01-01 00:00:00"
    files = {"notes/photo_31415926535.json": json.dumps(notes).encode()}
    files["data-download-1/1945_31415926535_o.jpg"] = picture()
    assert not is_safe_after_import(world, drive(world, {}, files)) or ">1945<" in sidecars(world)


def test_an_iphoto_event_that_begins_like_a_month_is_kept(world):
    rolls = [{"RollName": "Julia 18", "KeyList": ["5"]}]
    files = iphoto({"5": {"ImagePath": f"{MAC}/Masters/1/a.jpg"}}, {}, **{"List of Rolls": rolls})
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


def has(world, data):
    return data in visible(world.root).values()


def with_references(world, assets, files):
    card = drive(world, {}, files | photos_library(assets))
    change_photos(card, "alter table ZASSET add ZSAVEDASSETTYPE default 10")
    return card


def test_a_referenced_pictures_caption_does_not_go_to_a_namesake(world):
    asset = {"stored": ("/Volumes/EOS/DCIM/100CANON", "IMG_0001.JPG"), "caption": "Oma in Graz"}
    files = {
        "Cards/2015/DCIM/100CANON/IMG_0001.JPG": picture(1, taken="2015:01:01 13:00:00"),
        "Cards/2021/DCIM/100CANON/IMG_0001.JPG": picture(2, taken="2021:06:01 09:00:00"),
    }
    is_safe_after_import(world, with_references(world, {1: asset}, files))
    assert sum(b"Oma in Graz" in data for data in visible(world.root).values()) <= 1


def test_a_namesake_of_a_deleted_referenced_picture_is_not_given_up(world):
    asset = {"stored": ("/Volumes/EOS/DCIM/100CANON", "IMG_0001.JPG"), "trashed": 1}
    other = picture(2, taken="2021:06:01 09:00:00")
    files = {"Cards/2021/DCIM/100CANON/IMG_0001.JPG": other, "b.jpg": picture(3)}
    card = with_references(world, {1: asset}, files)
    assert not is_safe_after_import(world, card, ignore="system,deleted") or has(world, other)


def test_a_file_that_photos_still_shows_is_not_deleted(world):
    """It was added twice, and its owner deleted the duplicate."""
    at = {"stored": ("/Users/ann/Scans", "a.jpg")}
    assets = {1: at | {"caption": "Oma in Graz"}, 2: at | {"trashed": 1}}
    card = with_references(
        world, assets, {"Users/ann/Scans/a.jpg": picture(1), "b.jpg": picture(3)}
    )
    assert not is_safe_after_import(world, card, ignore="system,deleted") or has(world, picture(1))


@pytest.mark.parametrize(
    "folder", ["PhotoData/UBF/scopes/momentshared/originals/A", "PhotoData/Sync/100SYNCD"]
)
def test_an_original_that_the_phones_database_lists_is_no_systems_file(world, folder):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Apple", "iPhone 6"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2015:01:01 13:00:00"
    shot = encode(photo(1, (240, 180)), "JPEG", quality=92, exif=exif)
    asset = {"stored": (folder, "IMG_1.JPG"), "caption": "Oma in Graz"}
    files = {
        f"{ROLL}/{folder}/IMG_1.JPG": shot,
        f"{ROLL}/DCIM/100APPLE/IMG_2.JPG": picture(2),
        f"{ROLL}/PhotoData/Photos.sqlite": photos_database({1: asset}),
    }
    card = drive(world, {}, iphone_backup(files))
    assert not is_safe_after_import(world, card, "--rest", world.base / "rest") or has(world, shot)


def test_a_clash_in_a_takeout_does_not_let_in_a_locked_picture_of_that_day(world):
    first, second = (f"{top}/Google Photos/Photos from 2015" for top in ("Takeout", "Takeout 2"))
    a, b = "IMG-20150101-WA0001.jpg", "IMG-20150101-WA0002.jpg"
    files = {f"{first}/{a}": picture(1), f"{second}/{a}": picture(1), f"{first}/{b}": picture(2)}
    files[f"{second}/{b}.json"] = takeout("", title=b, inLockedFolder=True)
    is_safe_after_import(world, drive(world, {}, files))
    assert not has(world, picture(2))


def test_iphotos_caption_of_a_file_elsewhere_does_not_go_to_one_in_the_library(world):
    entries = {
        "5": {
            "ImagePath": "/Volumes/Old/iPhoto Library/Originals/2008/Roll 1/a.jpg",
            "Comment": "Oma in Graz",
        },
        "6": {"ImagePath": f"{MAC}/Originals/2008/Roll 1/a.jpg"},
    }
    files = {"iPhoto Library/AlbumData.xml": plistlib.dumps({"Master Image List": entries})}
    files["iPhoto Library/Originals/2008/Roll 1/a.jpg"] = picture(2)
    is_safe_after_import(world, drive(world, {}, files))
    assert "Oma in Graz" not in sidecars(world)


def test_iphotos_preview_of_a_lost_original_is_not_given_up(world):
    """Its master is missing, and another picture has its stem."""
    entries = {
        "5": {"OriginalPath": f"{MAC}/Masters/1/a.jpg", "ImagePath": f"{MAC}/Previews/1/a.jpg"},
        "6": {"ImagePath": "/Volumes/Dead/Scans/a.jpg", "ThumbPath": f"{MAC}/Thumbnails/2/a.jpg"},
    }
    files = {"iPhoto Library/AlbumData.xml": plistlib.dumps({"Master Image List": entries})}
    files["iPhoto Library/Masters/1/a.jpg"] = picture(1)
    files["iPhoto Library/Previews/2/a.jpg"] = picture(2)
    files["iPhoto Library/Thumbnails/2/a.jpg"] = picture(2, small=True)
    assert not is_safe_after_import(world, drive(world, {}, files)) or has(world, picture(2))


def take(world, *sources):
    options = "--merge", "--layout", "%Y", "--yes"
    out = world.cli("import", *sources, "--to", world.root, *options, code=None).out
    print(out, list(visible(world.root)))
    return out


def left(world, *sources):
    rows = world.json("missing", *sources, code=None)
    print(rows)
    return [row for row in rows if row["why"] not in ("system", "deleted")]


def test_a_numbered_picture_does_not_stand_for_a_missing_part(world):
    parts = [
        put(world.base / f"takeout-00{n}.zip", zipped({f"{GOOGLE}/{name}.jpg": picture(n)}))
        for n, name in ((1, "Scan-002"), (3, "b"))
    ]
    assert "part 2 of this Takeout is missing" in take(world, *parts)


def test_a_part_that_was_downloaded_again_keeps_its_locked_picture_out(world):
    start = "takeout-20240101T120000Z-"
    note = takeout("", inLockedFolder=True)
    first = put(world.base / f"{start}001.zip", zipped({f"{GOOGLE}/R/a.jpg.json": note}))
    second = put(world.base / f"{start}002 (1).zip", zipped({f"{GOOGLE}/R/a.jpg": picture()}))
    take(world, first, second)
    assert picture() not in visible(world.root).values()


def test_a_phones_picture_is_not_deleted_with_another_of_its_stem(world):
    assets = {
        1: {"stored": ("DCIM/100APPLE", "IMG_1.JPG")},
        2: {"stored": ("DCIM/100APPLE", "IMG_1.PNG"), "trashed": 1, "name": "IMG_1.PNG"},
    }
    files = {
        f"{ROLL}/DCIM/100APPLE/IMG_1.JPG": picture(1),
        f"{ROLL}/DCIM/100APPLE/IMG_1.PNG": picture(2, format="PNG"),
        f"{ROLL}/PhotoData/Photos.sqlite": photos_database(assets),
    }
    take(world, card := drive(world, {}, iphone_backup(files)))
    left(world, card)
    assert picture(1) in visible(world.root).values()


def test_a_hidden_icloud_picture_with_a_numbered_name_stays_out(world):
    top = "iCloud Photos Part 1 of 1/Photos"
    files = {f"{top}/Photo Details.csv": b"imgName,hidden\nIMG_1.JPG,no\nIMG_1.JPG,yes\n"}
    files |= {f"{top}/IMG_1.JPG": picture(), f"{top}/IMG_1(1).JPG": picture(1)}
    take(world, drive(world, {}, files))
    assert picture(1) not in visible(world.root).values()


def test_an_icloud_picture_is_not_deleted_with_its_namesake(world):
    top = "iCloud Photos Part 1 of 1"
    files = {f"{top}/Photos/Photo Details.csv": b"imgName,deleted\na.jpg,no\na.jpg,yes\n"}
    files |= {f"{top}/Photos/a.jpg": picture(), f"{top}/Recently Deleted/a.jpg": picture(1)}
    take(world, drive(world, {}, files))
    assert picture() in visible(world.root).values()


def test_a_part_that_was_downloaded_again_is_not_called_missing(world):
    parts = [
        put(
            world.base / f"takeout-20240101T120000Z-{n}.zip",
            zipped({f"{GOOGLE}/{i}.jpg": picture(i)}),
        )
        for i, n in enumerate(("001", "002 (1)", "003"))
    ]
    assert "is missing" not in take(world, *parts)


def test_the_name_of_a_picture_in_photos_is_not_cut_at_a_dot(world):
    asset = {"data": picture(), "name": "Dr. Oma at the lake"}
    take(world, drive(world, {}, photos_library({1: asset})))
    assert any("Oma" in name for name in visible(world.root))


def notes(files):
    return b"".join(data for name, data in files.items() if name.endswith(".xmp")).decode()


def js(value):
    return json.dumps(value).encode()


def finish(world, card):
    """Gives whether it is called safe to wipe, and the library's files."""
    return "It is safe to wipe" in take(world, card, "--ignore", "system"), visible(world.root)


def test_an_edit_that_photos_has_not_rendered(world):
    card = photos_library({1: {"data": picture(1)}})
    edit = {"adjustmentFormatIdentifier": "com.apple.photo", "adjustmentData": b"crop"}
    card[stored(1, ".plist", "resources/renders")] = plistlib.dumps(edit)
    safe, files = finish(world, drive(world, {}, card))
    assert not safe or plistlib.dumps(edit) in files.values()


def test_a_locked_picture_whose_part_was_downloaded_twice(world):
    first = zipped({f"{GOOGLE}/Rila/b.jpg": picture(1)})
    second = zipped({f"{GOOGLE}/Rila/b.jpg.json": takeout("", title="b.jpg", inLockedFolder=True)})
    name = "takeout-20240101T120000Z-00"
    card = {f"{name}1.zip": first, f"{name}1 (1).zip": first, f"{name}2.zip": second}
    assert picture(1) not in finish(world, drive(world, {}, card))[1].values()


def test_an_album_named_like_a_year_folder_is_kept(world):
    album = {"title": "Fotos von 1985", "access": "protected", "date": {"timestamp": "1600000000"}}
    card = {f"{GOOGLE}/Photos from 2005/a.jpg": picture()}
    card |= {
        f"{GOOGLE}/Fotos von 1985/a.jpg": picture(),
        f"{GOOGLE}/Fotos von 1985/metadata.json": js(album),
    }
    safe, files = finish(world, drive(world, {}, card))
    assert not safe or "1985" in notes(files)


def test_a_hidden_picture_in_picasa_and_its_original(world):
    card = {"A/a.jpg": picture(1), "A/.picasaoriginals/a.jpg": picture(2)}
    card["A/.picasa.ini"] = b"[a.jpg]\nhidden=yes\n"
    assert not finish(world, drive(world, {}, card))[1]


def test_a_person_with_only_a_display_name(world):
    card = drive(
        world,
        {},
        photos_library({1: {"data": picture(1)}, 2: {"stored": ("/Volumes/X/A", "b.jpg")}}),
    )
    with sqlite3.connect(card / BUNDLE / "database/Photos.sqlite") as db:
        db.execute("alter table ZPERSON add ZDISPLAYNAME")
        db.execute("update ZPERSON set ZFULLNAME='', ZDISPLAYNAME='Oma' where Z_PK=1")
        db.execute("delete from ZASSET where Z_PK=2")
    db.close()
    safe, files = finish(world, card)
    assert not safe or "Oma" in notes(files)


def test_an_edit_that_only_its_preview_shows(world):
    card = photos_library({1: {"data": picture(1)}})
    card[stored(1, ".plist", "resources/renders")] = plistlib.dumps({"adjustmentData": b"crop"})
    card[stored(1, "_1_105_c.jpeg", "resources/derivatives")] = picture(2)
    assert picture(2) in finish(world, drive(world, {}, card))[1].values()
