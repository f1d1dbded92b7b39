"""Odd places and options that the verdict, `check --backup` and `gone` must get right."""

import io
import os

import pytest
from archives import zipped
from commands import cleaned, drive, lacks
from headers import still, tiff
from pictures import put
from PIL import Image
from tagged import picture, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
WINDOWS = {"Windows/System32/a.dll": b"MZ"}


def run(world, *args):
    said = world.cli(*args, code=None)
    return said.out + said.err


def take(world, *args):
    return run(world, "import", *args, "--to", world.root, "--yes")


def shot():
    return still(tiff({"Make": "Kodak"}, DateTimeOriginal="2004:05:06 10:00:00"))


def gone(world):
    world.once(), world.once()
    return [os.path.relpath(event["path"], world.root) for event in world.events("gone")]


def test_a_copy_in_a_trash_below_the_rest_does_not_count(world):
    card = drive(world, {}, {"Will.docx": b"will"})
    put(world.base / "ann/.local/share/Trash/files/Will.docx", b"will")
    assert "safe to wipe" not in run(world, "missing", card, "--rest", world.base / "ann")


def test_a_cameras_picture_in_a_zip_is_no_programs(world):
    files = {"Users/Ann/AppData/Local/Temp/Wedding.zip": zipped({"a.jpg": shot()})}
    said = take(world, drive(world, {}, WINDOWS | files), "--ignore", "system")
    assert shot() in visible(world.root).values() or "safe to wipe" not in said


def test_rest_with_ignore_other_still_copies_the_documents(world):
    card, rest = drive(world, {}, {"Will.docx": b"will"}), world.base / "rest"
    (card / "link").symlink_to("Will.docx")
    take(world, card, "--rest", rest, "--ignore", "other")
    assert (rest / "card/Will.docx").exists()


def test_one_picture_with_two_files_is_gone_once(world):
    paths = [world.put(f"{n}/a.jpg", picture()) for n in ("Rome", "Best of")]
    world.once()
    for path in paths:
        path.unlink()
    gone(world)
    assert world.json("status")[0]["gone"] == 1


def test_exclude_gives_up_no_recording_or_text_that_only_shares_a_name(world):
    files = {"Talk.png": picture(format="PNG"), "Talk.txt": b"words", "Talk.wav": b"RIFF"}
    said = take(world, drive(world, {}, files), "--exclude", "*.png", "--rest", world.base / "rest")
    assert "3 that match *.png" not in said


@pytest.mark.parametrize(
    "name",
    [
        "Program Files/Netscape/Users/ann/Mail/Inbox",
        "Windows/Application Data/Thunderbird/Profiles/x.default/Mail/Local Folders/Inbox",
        "Windows/Bureau/Testament.doc",
        "Recovery/Thesis.docx",
        "Program Files/App/My letter.docx",
        "Program Files/HP/My Scans/tax.pdf",
    ],
)
def test_mail_and_documents_are_the_owners(world, name):
    assert lacks(world, drive(world, {}, WINDOWS | {name: b"words"}))[name] == "other"


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_a_cameras_png_or_webp_is_no_programs(world, kind):
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x010F] = "Canon"
    exif.get_ifd(0x8769)[0x9003] = "2010:01:02 03:04:05"
    Image.open(io.BytesIO(picture())).save(data, kind, exif=exif.tobytes())
    name = f"Users/Ann/AppData/Local/Temp/a.{kind.lower()}"
    assert lacks(world, drive(world, {}, {name: data.getvalue()}))[name] == "new"


@pytest.mark.parametrize("trash", [".local/share/Trash/files", "RECYCLER/S-1-5", "files_trashbin"])
def test_a_file_in_the_backups_trash_is_no_backup(world, trash):
    cleaned(world, {"a.jpg": picture()})
    put(world.base / "usb" / trash / "a.jpg", picture())
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


def test_an_indexed_picture_needs_a_backup_whatever_its_folder_is_called(world):
    cleaned(world, {"b.jpg": picture(1), "#Snapshots/a.jpg": picture()})
    put(world.base / "usb/b.jpg", picture(1))
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


def test_two_pictures_that_went_from_one_path_count_as_two(world):
    world.put("keep.jpg", picture(5))
    for number in (0, 1):
        path = world.put("IMG_0001.jpg", picture(number))
        world.once()
        path.unlink()
        gone(world)
    assert world.json("status")[0]["gone"] == 2


def test_excluding_the_json_files_keeps_deleted_pictures_out(world):
    card = drive(world, {}, {"a.jpg": picture(), "a.jpg.json": takeout("", trashed=True)})
    take(world, card, "--exclude", "*.json")
    assert not list(visible(world.root))


def test_a_document_in_a_folder_called_bin_reaches_the_rest(world):
    card = drive(world, {}, {"Projects/Bin/Will.docx": b"will"})
    said = take(world, card, "--rest", world.base / "rest", "--include", "deleted")
    assert "safe to wipe" in said


def test_the_rest_of_an_old_librarys_quarantine_is_found_again(world):
    card = drive(world, {}, {".dedupd-quarantine/files/x/notes.txt": b"words"})
    assert "safe to wipe" in take(world, card, "--rest", world.base / "rest")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("Program Files/HP/My Scans/a.jpg", "new"),
        ("Program Files/ArcSoft/IMG_0042.JPG", "new"),
        ("Users/Public/Pictures/Sample Pictures/Grandad.jpg", "new"),
        ("Users/Ann/AppData/Local/Temp/scan.jpg", "new"),
        ("Users/Public/Pictures/Sample Pictures/Koala.jpg", "system"),
        ("Windows/Web/Wallpaper/img100.jpg", "system"),
        ("Program Files/HP/Scan/scan.jpg", "system"),
    ],
)
def test_a_scan_among_a_programs_files_is_the_owners(world, name, why):
    assert lacks(world, drive(world, {}, WINDOWS | {name: picture()}))[name] == why


def test_the_plan_names_the_folders_of_the_pictures_that_it_gives_up(world):
    card = drive(world, {}, WINDOWS | {"Program Files/Viewer/a.jpg": picture(), "b.jpg": shot()})
    said = run(world, "import", card, "--to", world.root, "--ignore", "system")
    assert "Program Files/Viewer (1)" in said
