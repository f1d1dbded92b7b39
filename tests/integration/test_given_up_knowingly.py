"""A verdict, a backup's check and `gone` pass over nothing of the owner's in silence."""

import os
import shutil
import subprocess

import pytest
from archives import zipped
from commands import drive
from faults import Crash
from pictures import encode, photo, put
from raws import dng
from systems import needs
from tagged import picture, sidecar, takeout
from world import visible

from dedupd.daemon.quarantine.additions import Additions

pytestmark = pytest.mark.usefixtures("jobs_here")
SAFE = "It is safe to wipe"
WINDOWS, MAC = {"Windows/System32/a.dll": b"MZ"}, {"System/Library/a.kext": b"x"}
LOCKED = {"T/a.jpg": picture(), "T/a.jpg.json": takeout("", inLockedFolder=True)}


def take(world, *args):
    said = world.cli("import", *args, "--to", world.root, "--yes", code=None)
    return (said.out + said.err).replace(str(world.base), "")


def gone(world):
    world.once()
    return [os.path.basename(event["path"]) for event in world.events("gone")]


def test_the_part_file_of_a_killed_import_is_not_in_the_rest(world, monkeypatch):
    def killed(*_):
        raise Crash

    card, rest = drive(world, {"x.jpg": picture()}, {"Will.docx": b"will"}), world.base / "rest"
    with world.daemon():
        with monkeypatch.context() as patch, pytest.raises(Crash):
            patch.setattr(Additions, "publish", killed)
            take(world, card, "--rest", rest)
        if SAFE in world.cli("missing", card, "--rest", rest, code=None).out:
            shutil.rmtree(card)
    world.once()  # the daemon's next start
    assert b"will" in [p.read_bytes() for d in (card, rest) for p in d.rglob("*") if p.is_file()]


@pytest.mark.parametrize("kind", ["rar", "7z", "deep"])
def test_ignore_other_gives_up_no_unread_archive_in_silence(world, kind):
    inner = zipped({"b.zip": zipped({"a.jpg": picture()})})
    name, data = {
        "rar": ("Wedding/all.rar", b"Rar!\x1a\x07\0" + picture()),
        "7z": ("Wedding/all.7z", b"7z\xbc\xaf\x27\x1c" + picture()),
        "deep": ("Wedding/all.zip", zipped({"a.zip": inner})),
    }[kind]
    said = take(world, drive(world, {}, {name: data, "b.jpg": picture(1)}), "--ignore", "other")
    assert SAFE not in said or "Wedding" in said, said


def test_a_pattern_from_the_top_gives_up_no_deeper_folder_of_that_name(world):
    files = {"Music/a.mp3": b"x", "Pictures/Music/concert.jpg": picture()}
    said = take(world, drive(world, {}, files), "--exclude", "./Music")
    assert picture() in visible(world.root).values(), said


def test_a_pattern_does_not_match_the_folders_above_the_source(world):
    world.once()
    phone = world.base / "Downloads/phone"
    put(phone / "DCIM/a.jpg", picture())
    put(phone / "sdcard/Downloads/meme.jpg", picture(1))
    said = take(world, phone, "--exclude", "*/Downloads/*")
    assert picture() in visible(world.root).values(), said


@pytest.mark.parametrize(
    ("text", "image"),
    [
        ("Memoir.rtfd/TXT.rtf", "Memoir.rtfd/IMG_1.jpg"),
        ("Talk.key/Index.zip", "Talk.key/Data/a.jpg"),
    ],
)
def test_a_document_that_is_a_folder_reaches_the_rest_whole(world, text, image):
    body = zipped({"Index/Document.iwa": b"x"}) if text.endswith(".zip") else b"{\\rtf1 IMG_1.jpg}"
    files = {text: body, image: picture(small=True)}
    card, rest = drive(world, {"x.jpg": picture()}, files), world.base / "rest"
    said = take(world, card, "--merge", "--rest", rest)
    assert SAFE not in said or set(visible(rest / "card")) == set(files), said


@pytest.mark.parametrize(
    ("signs", "folder"),
    [(WINDOWS, "Windows/CSC"), (WINDOWS, "Windows/Desktop"), (MAC, "private/var/root")],
)
def test_a_folder_that_cannot_be_listed_is_not_given_up_as_a_systems(world, signs, folder):
    card = drive(world, {}, signs | {f"{folder}/x/Will.docx": b"will", "a.jpg": picture()})
    (card / folder).chmod(0)
    as_a_user = []
    if os.geteuid() == 0:
        needs("setpriv")
        as_a_user = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"]
    options = "--to", world.root, "--rest", world.base / "rest", "--ignore", "system", "--yes"
    command = [*as_a_user, *world.command("import", card, *options)]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    (card / folder).chmod(0o700)
    assert said and (SAFE not in said or folder in said), said


@pytest.mark.parametrize(
    ("signs", "name"),
    [
        (WINDOWS, "Documents and Settings/All Users/Application Data/Sage/ACCDATA/HEADER.DTA"),
        (WINDOWS, "Program Files/mIRC/logs/Anna.log"),
        (MAC, "Library/FileMaker Server/Data/Databases/Family.fmp12"),
        (MAC, "Applications/Quicken 2007/Quicken Data.qdfm/Data File"),
        ({"home/ann/etc/vimrc": b"x", "home/ann/usr/bin/up": b"y"}, "home/ann/dev/novel/ch1.md"),
        ({"etc/passwd": b"x", "usr/bin/ls": b"y"}, "run/media/ann/USB/interview.mp3"),
    ],
)
def test_a_persons_work_is_not_given_up_in_silence_as_a_systems(world, signs, name):
    card, rest = drive(world, {}, signs | {name: b"mine"}), world.base / "rest"
    said = take(world, card, "--rest", rest, "--ignore", "system")
    is_named = os.path.basename(os.path.dirname(name)) in said
    assert b"mine" in visible(rest).values() or SAFE not in said or is_named, said


def test_ignore_private_puts_no_edit_of_a_locked_picture_in_the_library(world):
    card = drive(world, {}, LOCKED | {"T/a-upraveno.jpg": picture(1)})  # a Czech Takeout
    said = take(world, card, "--ignore", "private", "--rest", world.root / "Documents")
    assert picture(1) not in visible(world.root).values(), said


def test_a_private_picture_that_goes_to_the_rest_in_its_zip_is_mentioned(world):
    card = drive(world, {}, {"takeout.zip": zipped(LOCKED | {"Drive/Will.docx": b"will"})})
    said = take(world, card, "--ignore", "private", "--rest", world.base / "rest")
    assert "takeout.zip as a whole, with the private pictures" in said


def test_a_jpeg_that_may_be_hidden_is_not_said_to_be_in_an_unread_format(world):
    card = drive(world, {}, LOCKED | {"T/a-upraveno.jpg": picture(1)})
    said = take(world, card, "--ignore", "private,other")
    assert "formats that dedupd does not read" not in said and "not a picture" not in said, said


@pytest.mark.parametrize("bin", [".dropbox.cache/2024-01-01", ".sync/Archive", ".debris/2024"])
def test_a_sync_programs_trash_is_no_backup(world, bin):
    drive(world, {"a.jpg": picture()}, {})
    put(world.base / "usb" / bin / "a.jpg", picture())
    world.cli("check", "--backup", world.base / "usb", code=1)


@pytest.mark.parametrize("bin", [".sync/Archive", ".debris/2024"])
def test_a_sync_programs_trash_is_not_the_rest(world, bin):
    card = drive(world, {}, {"Will.docx": b"will"})
    put(world.base / "rest" / bin / "Will.docx", b"will")
    world.cli("missing", card, "--rest", world.base / "rest", code=1)


def test_a_folder_newly_named_in_watch_needs_a_backup_too(world):
    drive(world, {"a.jpg": picture()}, {})
    put(world.base / "usb/a.jpg", picture())
    put(world.base / "Scans/b.jpg", picture(1))
    world.configure(watch=[world.root, world.base / "Scans"])
    world.cli("check", "--backup", world.base / "usb", code=1)


@pytest.mark.parametrize("folder", [".Trip", "Private"])
def test_a_picture_that_was_moved_out_of_sight_is_not_said_to_have_no_copy(world, folder):
    world.configure(exclude=["Private"])
    drive(world, {"x.jpg": picture(1), "Trip/a.jpg": picture()}, {})
    (world.root / "Trip").rename(world.root / folder)
    world.once()
    assert "no copy of it is left" not in [event["reason"] for event in world.events("gone")]


def test_a_raw_file_is_gone_though_a_larger_jpeg_is_left(world):
    full = photo(0, (480, 320))
    raw = dng(preview=encode(full.resize((48, 32)), quality=80))
    drive(world, {"a.jpg": encode(full), "a.dng": raw}, {})
    (world.root / "a.dng").unlink()
    assert gone(world) == ["a.dng"]


def test_the_sidecar_of_an_unreadable_picture_goes_to_the_rest(world):
    card = drive(world, {}, {"a.jpg": b"", "a.xmp": sidecar("Grandma")})
    said = take(world, card, "--merge", "--rest", world.base / "rest")
    assert SAFE in said, said


def test_missing_counts_the_folder_that_the_settings_import_to(world):
    world.once()
    (world.base / "Imports").mkdir()
    world.configure(import__to=world.base / "Imports")
    card = drive(world, {}, {"a.jpg": picture()})
    world.cli("import", card, "--yes", code=0)
    world.cli("missing", card, code=0)
