"""Patterns, guesses, litter and backups reach no further than their user means."""

import os
import shutil

import pytest
from commands import drive
from pictures import encode, photo, put
from quarantines import plug_in, unplug
from tagged import picture, sidecar
from world import name_in, visible, wait_until

pytestmark = pytest.mark.usefixtures("jobs_here")
WINDOWS = {"Windows/System32/a.dll": b"MZ"}
MAC = {"System/Library/a.kext": b"x"}


def take(world, *args, code=None):
    said = world.cli("import", *args, "--to", world.root, "--yes", code=code)
    return said.out + said.err


def is_lost_in_silence(world, said, data, folder):
    kept = (*visible(world.root).values(), *visible(world.base / "rest").values())
    return "It is safe to wipe" in said and data not in kept and folder not in said


@pytest.mark.parametrize(
    ("pattern", "meant", "deeper"),
    [
        ("./*.jpg", "wallpaper.jpg", "Photos/Wedding/IMG_1.jpg"),
        ("Users/*/Music", "Users/Ann/Music/cover.jpg", "Users/Ann/Pictures/School/Music/IMG_1.jpg"),
    ],
)
def test_a_star_in_a_pattern_gives_up_nothing_deeper(world, pattern, meant, deeper):
    card = drive(world, {}, {meant: picture(1), deeper: picture(2)})
    said = take(world, card, "--exclude", pattern)
    assert not is_lost_in_silence(world, said, picture(2), os.path.dirname(deeper)), said


@pytest.mark.parametrize(
    "name", ["Documents/KUKA/thesis.tex", "Documents/Bin/diary.txt", "Projects/Recycle/plan.dwg"]
)
def test_work_in_a_folder_only_named_like_a_trash_is_not_given_up_in_silence(world, name):
    card = drive(world, {}, {name: b"my work", "$RECYCLE.BIN/S-1/$R1.tmp": b"junk"})
    said = take(world, card, "--rest", world.base / "rest", "--ignore", "deleted")
    assert not is_lost_in_silence(world, said, b"my work", os.path.dirname(name)), said


@pytest.mark.parametrize(
    ("signs", "name"),
    [
        (WINDOWS, "Boot/Logbuch 2009.txt"),
        (WINDOWS, "Drivers/hours 2011.csv"),
        (WINDOWS, "Users/Ann/AppData/Local/Temp/From Mum.msg"),
        (WINDOWS, "Windows/Eigene Dateien/Tagebuch.txt"),
        (WINDOWS, "Windows/Profile/Ann/Eigene Dateien/Tagebuch.txt"),
        (WINDOWS, "Windows/Mes documents/Memoires.txt"),
        (MAC, "Developer/Thesis/thesis.tex"),
    ],
)
def test_work_outside_any_program_is_not_given_up_in_silence(world, signs, name):
    card = drive(world, {}, signs | {name: b"my work"})
    said = take(world, card, "--rest", world.base / "rest", "--ignore", "system")
    assert not is_lost_in_silence(world, said, b"my work", os.path.dirname(name)), said


@pytest.mark.parametrize(
    ("name", "format", "why"),
    [
        (
            "Users/Ann/AppData/Roaming/Microsoft/Windows/Themes/TranscodedWallpaper",
            "JPEG",
            "system",
        ),
        ("Program Files/Accessories/Tim's horse.gif", "GIF", "system"),
        ("Pictures/Recycle/poster.gif", "GIF", "deleted"),
    ],
)
def test_the_folder_of_any_picture_that_is_given_up_is_named(world, name, format, why):
    data = encode(photo(1, (400, 300)), format)
    card = drive(world, {}, WINDOWS | {name: data})
    said = take(world, card, "--rest", world.base / "rest", "--ignore", f"system,{why}")
    assert not is_lost_in_silence(world, said, data, os.path.dirname(name)), said


@pytest.mark.parametrize("name", ["Chess/Book2010.ctg", "Catalogs/MediaPro.xml"])
def test_a_file_far_from_any_card_is_no_cameras_list(world, name):
    card = drive(world, {}, {name: b"my work", "a.jpg": picture()})
    said = take(world, card, "--rest", world.base / "rest")
    assert not is_lost_in_silence(world, said, b"my work", os.path.dirname(name)), said


def test_two_versions_of_a_document_that_is_a_folder_are_not_mixed(world):
    old = {"Memoir.rtfd/TXT.rtf": b"first draft"}
    take(world, card := drive(world, {}, old), "--rest", rest := world.base / "rest", code=0)
    put(card / "Memoir.rtfd/TXT.rtf", b"the finished book")
    take(world, card, "--rest", rest, code=0)
    assert b"the finished book" in [p.read_bytes() for p in rest.rglob("TXT.rtf")], visible(rest)


@pytest.mark.parametrize(
    "bin",
    ["_gsdata_/_saved_", "files_versions", ".SyncArchive", "held/pictures-0123456789abcdef/files"],
)
def test_what_a_sync_program_will_expire_is_no_backup(world, bin):
    drive(world, {"a.jpg": picture()}, {})
    put(world.base / "usb" / bin / "a.jpg", picture())
    put(world.base / "usb/held/pictures-0123456789abcdef/records/1.json", b"{}")
    world.cli("check", "--backup", world.base / "usb", code=1)


def gone(world):
    world.once(), world.once()
    return [name_in(event["path"], world.root) for event in world.events("gone")]


def test_a_picture_is_gone_though_its_drive_was_unplugged_right_after(world):
    drive(world, {"a.jpg": picture(), "b.jpg": picture(1)}, {})

    def is_noticed():
        with world.open_state() as state:
            return not state.catalog.entry(str(world.root / "a.jpg"))

    with world.daemon():
        (world.root / "a.jpg").unlink()
        wait_until(is_noticed)
    unplug(world.root)
    world.once()
    plug_in(world.root)
    assert gone(world) == ["a.jpg"]


def test_no_copy_is_left_is_not_said_if_an_indexed_drive_has_one(world):
    world.cli("groups", drive(world, {"a.jpg": picture()}, {"a.jpg": picture()}))
    (world.root / "a.jpg").unlink()
    gone(world)
    untrue = "no copy of it is left, unless in a hidden or excluded folder"
    assert untrue not in [event["reason"] for event in world.events("gone")]


def test_a_library_that_was_never_mounted_is_not_said_to_be_backed_up(world):
    world.configure(watch=[world.root])
    world.once(put(world.base / "more/a.jpg", picture()).parent)
    put(world.base / "usb/a.jpg", picture())
    assert "is empty" in world.cli("check", "--backup", world.base / "usb", code=2).err


@pytest.mark.parametrize("other", ["a.psd", "a.pdf"])
def test_exclude_leaves_a_sidecar_that_a_wanted_file_may_own(world, other):
    card = drive(world, {}, {"a.jpg": picture(), other: b"the master", "a.xmp": sidecar("Granny")})
    said = take(world, card, "--rest", world.base / "rest", "--exclude", "*.jpg")
    kept = (*visible(world.root).values(), *visible(world.base / "rest").values())
    assert "Do not wipe" in said or any(b"Granny" in each for each in kept), said


def test_brackets_in_a_folders_name_give_up_no_other_folder(world):
    files = {"Scans [2019]/a.jpg": picture(), "Scans 1/b.jpg": picture(1)}
    said = take(world, drive(world, {}, files), "--exclude", "Scans [2019]")
    assert not is_lost_in_silence(world, said, picture(1), "Scans 1"), said


def test_a_document_in_a_rest_inside_the_library_keeps_its_picture(world):
    files = {f"{name}.rtfd/a.jpg": picture() for name in ("Memoir", "Memoir 2")}
    files |= {"Memoir.rtfd/TXT.rtf": b"draft a.jpg", "Memoir 2.rtfd/TXT.rtf": b"final a.jpg"}
    take(world, card := drive(world, {}, files), "--rest", rest := world.root / "Papers", code=0)
    shutil.rmtree(card)
    world.once()
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    assert set(visible(rest / "card")) == set(files)
