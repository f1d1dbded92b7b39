"""`missing` and `import`."""

import os
import re
import shutil
import struct
from dataclasses import replace

import pytest
from archives import zipped
from commands import drive, imported, lacks
from pictures import encode, photo, put
from systems import own
from tagged import CLIP, RAW, dated, picture, sidecar, takeout
from world import visible, wait_until

from dedupd.daemon.quarantine.additions import Additions
from dedupd.index import system
from dedupd.index.hashing import fingerprint
from dedupd.index.records import Stamp

pytestmark = pytest.mark.usefixtures("jobs_here")


def apple_double(*attributes):
    names = b"".join(bytes(11) + name + b"\0" for name in attributes)
    block = b"ATTR" + bytes(30) + len(attributes).to_bytes(2) + names
    return (b"\0\x05\x16\x07".ljust(84, b"\0") + block).ljust(4096, b"\0")


LIBRARY = {"0.jpg": picture(0), "0.mov": CLIP, "1.jpg": picture(1), "2.jpg": picture(2, small=True)}
SAFE = {
    "DCIM/a.JPG": picture(0),
    "DCIM/a.MOV": CLIP,
    "DCIM/no suffix": picture(1, small=True),
    "DCIM/Thumbs.db": b"litter",
    "DCIM/._a.JPG": apple_double(b"com.apple.quarantine"),
    ".Spotlight-V100/index": b"litter",
}
LACKING = {
    "better.jpg": (picture(2), "better"),
    "tagged.jpg": (picture(1, "beach"), "adds"),
    "raw.jpg": (picture(1), "adds"),
    "raw.CR2": (RAW, "adds"),
    "new.jpg": (picture(3), "new"),
    "CaptureOne/Settings153/new.jpg.cos": (b"edits", "new"),
    ".Trashes/501/gone.jpg": (picture(4), "deleted"),
    "Old.photoslibrary/originals/a.jpg": (picture(5), "new"),
    "cut.jpg": (picture(6)[:900], "unreadable"),
    "page.jpg": (b"<html>", "unreadable"),
    "notes.doc": (b"text", "other"),
    "orphan.xmp": (sidecar("alone"), "other"),
    "._better.jpg": (apple_double(b"com.apple.metadata:_kMDItemUserTags"), "adds"),
}
CARD = SAFE | {name: data for name, (data, _) in LACKING.items()}


def test_missing_names_all_that_is_not_proven_safe_and_writes_nothing(world):
    card = drive(world, LIBRARY, CARD)
    (card / "link.jpg").symlink_to(world.root / "0.jpg")
    os.mkfifo(card / "pipe.jpg")
    before = {path: path.lstat().st_mtime_ns for path in [card, *card.rglob("*")]}
    odd = {"link.jpg": "other", "pipe.jpg": "other"}
    assert lacks(world, card) == {name: why for name, (_, why) in LACKING.items()} | odd
    last = world.cli("missing", card, card / "DCIM", code=1).out.splitlines()[-1]
    assert last.startswith(f"Do not wipe {card}: 15 of 18 files")
    assert last.endswith(f"could not be found in the library ({world.root}).")
    assert before == {path: path.lstat().st_mtime_ns for path in [card, *card.rglob("*")]}
    assert "safe to wipe" in world.cli("missing", card / "DCIM").out


def test_missing_lists_a_folder_that_it_cannot_list(world, monkeypatch):
    card, scandir = drive(world, LIBRARY, SAFE), os.scandir
    monkeypatch.setattr(os, "scandir", lambda p: scandir("/absent" if "DCIM" in str(p) else p))
    assert lacks(world, card) == {"DCIM": "unreadable"}


@pytest.mark.parametrize("name", ["0.jpg", "0.mov"])
def test_missing_reads_each_keeper_again(world, name):
    card = drive(world, LIBRARY, SAFE)
    path = world.put(name, LIBRARY[name][:-3] + b"rot")
    with world.open_state() as state:  # as if the disk had changed it, leaving no trace
        entry = state.catalog.entry(str(path))
        state.catalog.put(replace(entry, stamp=Stamp.of(system.stat(str(path)))))
    assert set(lacks(world, card)) == {"DCIM/a.JPG", "DCIM/a.MOV"}


def test_missing_counts_no_keeper_that_is_inside_or_offline(world):
    drive(world, {"a/1.jpg": picture(), "a/2.jpg": picture()}, {})
    assert len(lacks(world, world.root / "a")) == 2
    card = put(world.base / "card/x.jpg", picture()).parent
    world.root.rename(world.base / "unplugged")
    assert "offline" in world.cli("missing", card, code=1).err


def test_missing_decodes_nothing_on_a_copy_of_the_library(world, monkeypatch):
    scans = {f"scan {n}.bmp": encode(photo(n, (64, 48)), "BMP") for n in range(40)}  # of one size
    card = drive(world, LIBRARY | scans, LIBRARY | scans)
    monkeypatch.setattr(fingerprint, "read_content", lambda *_, **__: pytest.fail("it decodes"))
    assert "It is safe to wipe" in world.cli("missing", card).out


def test_import_copies_the_missing_media_once_and_leaves_the_rest(world):
    repeats = {"new - Copy.jpg": picture(3), "a small.jpg": picture(3, small=True)}
    card = drive(world, LIBRARY, CARD | repeats)
    os.setxattr(card / "new.jpg", "user.xdg.tags", b"trip")
    before = visible(card)
    assert "new: gains" in world.cli("import", card, "--to", world.root / "new").out
    assert not (world.root / "new").exists()
    renamed = {
        "Old.photoslibrary/originals/a.jpg": "Old/originals/a.jpg",
    }
    left = {"page.jpg": "unreadable"} | {
        n: why for n, (_, why) in LACKING.items() if why in ("other", "deleted")
    }
    expected = {renamed.get(n, n): data for n, (data, _) in LACKING.items() if n not in left}
    found = imported(world, card)
    assert imported(world, card) == found and b"beach" in found.pop("raw.jpg.xmp")
    assert found == {name: data for name, data in expected.items() if name != "tagged.jpg"}
    assert (world.root / "new/new.jpg").stat().st_mtime == (card / "new.jpg").stat().st_mtime
    assert (lacks(world, card), visible(card)) == (left, before)


def test_import_never_overwrites_nor_gives_a_picture_anothers_companions(world):
    there = {"a.jpg": picture(0), "b.webp": picture(1, format="WEBP"), "c.mov": CLIP}
    files = {"a.jpg": picture(2), "a.jpg.xmp": b"2", "b.jpg": picture(3), "b.xmp": b"3"}
    card = drive(world, {f"new/{k}": v for k, v in there.items()}, files | {"c.jpg": picture(4)})
    second = {name.replace(".", " (2).", 1): data for name, data in visible(card).items()}
    assert imported(world, card) == there | second


def movie(seconds):
    head = struct.pack(">I4sII", 108, b"mvhd", 0, seconds + 2_082_844_800).ljust(108, b"\0")
    return (
        CLIP[:20]
        + struct.pack(">I4s", 12, b"mdat")
        + b"data"
        + struct.pack(">I4s", 116, b"moov")
        + head
    )


def test_a_layout_files_by_the_date_taken_with_companions_beside_their_picture(world):
    files = {
        "2014/05/a.jpg": picture(0, taken="2014:05:04 10:11:12"),
        "2014/05/a.mov": CLIP,
        "2011/03/b.jpg": picture(1),
        "2011/03/b.jpg.json": takeout(
            "", title="b.jpg", photoTakenTime={"timestamp": "1300000000"}
        ),
        "2017/07/c.mov": movie(1_500_000_000),
        "2005/04/d.jpg": picture(2, taken="0000:00:00 00:00:00"),
    }
    card = drive(world, {}, {f"DCIM/{os.path.basename(k)}": v for k, v in files.items()})
    put(card / "other/a.jpg", second := picture(3, taken="2014:05:09 10:11:12"))
    found = imported(world, card, "--layout", "%Y/%m")
    assert b"2011-03" in found.pop("2011/03/b.jpg.xmp")
    assert found == files | {"2014/05/a (2).jpg": second}


def test_undo_removes_an_import_but_for_what_is_edited_or_has_no_source(world):
    files = {f"x/{n}.jpg": picture(n) for n in range(5)} | {
        "y/z/5.jpg": picture(5),
        "y/z/5.mov": CLIP,
    }
    card = drive(world, {}, files)
    imported(world, card)
    world.put("new/x/0.jpg", picture(9))
    world.put("new/x/1.jpg.xmp", b"edits")
    os.setxattr(world.root / "new/x/2.jpg", "user.xdg.tags", b"best")
    (card / "x/3.jpg").write_bytes(b"reused")
    assert len(world.cli("undo", "--yes").err.splitlines()) == 4
    assert set(visible(world.root / "new")) == {"x/1.jpg.xmp", *(f"x/{n}.jpg" for n in range(4))}
    assert not (world.root / "new/y").exists()


def test_an_import_stops_when_the_card_is_pulled_and_goes_on_when_it_is_back(world, monkeypatch):
    files = {f"{n}.jpg": picture(n) for n in range(4)}
    card, publish = drive(world, {}, files), Additions.publish

    def pulling_the_card(additions, staged):
        if card.exists():
            card.rename(world.base / "out")
        return publish(additions, staged)

    with monkeypatch.context() as patch:
        patch.setattr("dedupd.daemon.gate.grouping.MOST_STEPS", 1)
        patch.setattr(Additions, "publish", pulling_the_card)
        said = world.cli("import", card, "--to", world.root / "new", "--yes", code=2)
    assert len(said.err.splitlines()) == 1 and os.listdir(world.root / "new") == ["0.jpg"]
    shutil.move(world.base / "out", card)
    assert imported(world, card) == files


@pytest.mark.parametrize(
    ("to", "layout", "words"),
    [
        ("not/there", "%Y", "check the name"),
        ("pictures/Trash", "%Y", "trash"),
        ("state/x", "%Y", "dedupd's own"),
        ("pictures/.hidden", "%Y", "hidden"),
        ("pictures/new", "../%Y", "not a layout"),
        ("pictures/new", "/%Y", "not a layout"),
        ("pictures/new", "YYYY-MM", "not a layout"),
        ("pictures/new", "%Y/%M", "not a layout"),
        ("pictures/new", "%Y/%Q", "not a layout"),
    ],
)
def test_a_bad_destination_is_refused(world, to, layout, words):
    card = drive(world, {}, {"a.jpg": picture()})
    said = world.cli("import", card, "--to", world.base / to, "--layout", layout, "-y", code=2)
    assert words in said.err and not visible(world.root)


def test_a_running_daemon_leaves_what_an_import_and_a_merge_bring(world):
    card = drive(world, {"Photos/a.jpg": picture(small=True)}, {"b.jpg": picture(), "b.mov": CLIP})
    with world.daemon():
        assert len(lacks(world, card)) == 2
        world.cli("import", card, "--to", world.root / "Backup", "--yes")
        wait_until(world.is_idle)
        assert len(visible(world.root)) == 3
        world.cli("clean", "--merge", "--yes")
        wait_until(world.is_idle)
    world.once()
    assert visible(world.root) == {"Photos/a.jpg": picture(), "Photos/a.mov": CLIP}


def test_the_verdict_says_where_the_copies_are(world):
    library = {"Backup/0.jpg": picture(0), "Trip/0.jpg": picture(0), "Backup/1.jpg": picture(1)}
    card = drive(world, library, {"0.jpg": picture(0), "1.jpg": picture(1), "M0100.CTG": b"list"})
    verdict = world.cli("missing", card).out
    assert "1 picture only in a folder" in verdict and own(f"({world.root}/Backup)") in verdict
    assert f"safe to wipe {card}: the library ({world.root})" in verdict


def test_import_takes_what_only_a_root_outside_the_library_has(world):
    card = drive(world, {"Backup/0.jpg": picture(0)}, {"0.jpg": picture(0), "1.jpg": picture(1)})
    world.once(world.root, put(world.base / "laptop/1.jpg", picture(1)).parent)
    assert imported(world, card) == {"1.jpg": picture(1)}


def test_the_mount_point_of_an_unplugged_root_is_not_safe_to_wipe(world):
    card = drive(world, {"0.jpg": picture(0)}, {"1.jpg": picture(1)})
    world.once(world.root, card)
    card.rename(world.base / "unplugged")
    card.mkdir()
    assert [row["why"] for row in world.json("missing", card, code=1)] == ["unreadable"]


def test_a_source_without_files_is_never_safe_to_wipe(world):
    card = drive(world, {"0.jpg": picture(0)}, {})
    assert "not mounted" in world.cli("missing", card, code=1).out
    put(card / "DCIM/.DS_Store", b"view")
    full, archive = put(world.base / "full/0.jpg", picture(0)).parent, world.base / "empty.zip"
    put(archive, zipped({}))
    listed = world.json("missing", card, full, archive, code=1)
    assert {row["file"] for row in listed} == {str(card), str(archive)}
    assert "Do not wipe" in world.cli("import", card, "--to", world.root, "--yes", code=1).out


def test_an_empty_folder_where_drives_are_mounted_is_not_safe_to_wipe(world, monkeypatch):
    card = drive(world, {"0.jpg": picture(0)}, {"first/0.jpg": picture(0)})
    (card / "second").mkdir()
    world.cli("missing", card)
    monkeypatch.setattr(
        "dedupd.daemon.planners.drives.drive._MOUNT_PLACES", re.compile(".*/second")
    )
    assert "not mounted" in world.cli("missing", card, code=1).out


def test_a_keeper_counts_by_its_bytes_though_its_stamp_is_not_the_indexed_one(world):
    card = drive(world, {"a.jpg": picture()}, {"a.jpg": picture()})
    dated(world.root / "a.jpg", 2011)
    world.cli("missing", card)
    world.put("a.jpg", picture(1))
    assert world.json("missing", card, code=1)[0]["why"] == "new"


@pytest.mark.parametrize(
    ("ours", "theirs"), [(picture(small=True), picture()), (picture(), picture(0, "beach"))]
)
def test_what_an_import_brings_again_is_merged_into_the_file_that_was_there(world, ours, theirs):
    card = drive(world, {"2019/Italy/a.jpg": ours}, {"IMG_1.jpg": theirs})
    imported(world, card)
    world.cli("clean", "--yes")
    assert len(visible(world.root)) == 2
    world.cli("clean", "--merge", "--yes")
    assert {name.removesuffix(".xmp") for name in visible(world.root)} == {"2019/Italy/a.jpg"}
    world.cli("missing", card)
