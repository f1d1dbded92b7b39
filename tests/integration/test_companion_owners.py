"""A sidecar, a clip or a `._` file goes with its own picture, and with no other."""

import json
import os
import struct

import pytest
from apple_doubles import BARE, FINDER_TAGS, RED, TAGGED
from commands import cleaned, drive, imported, merged, purged, undone
from headers import NEW_YEAR, apple, movie, still, tiff
from systems import own
from tagged import RAW, picture, sidecar, takeout

from dedupd.daemon.roots.companions import Families

pytestmark = pytest.mark.usefixtures("jobs_here")
LONG = "2019-07-14 Wedding of Ann and Bob at Lake Como - "


def long_takeout(folder, count):
    files = {f"{folder}/{LONG}{n:03}.jpg": picture(n) for n in range(count)}
    for n in range(count):
        name = f"{folder}/{LONG[:46]}{f'({count - n - 1})' if n < count - 1 else ''}.json"
        files[name] = takeout(f"caption {n}", title=f"{LONG}{n:03}.jpg")
    return files


def test_each_long_takeout_name_gets_its_own_caption(world, said):
    after = merged(
        world, long_takeout("Takeout", 3) | {f"Photos/{n}.jpg": picture(n) for n in range(3)}
    )
    assert [said(f"Photos/{n}.jpg")["Description"] for n in range(3)] == [
        f"caption {n}" for n in range(3)
    ]
    assert not [name for name in after if name.startswith("Takeout")] and purged(world)


def test_long_takeout_names_are_imported_as_they_are_each_with_its_caption(world, said):
    files = long_takeout("Takeout", 3)
    card = drive(world, {"z.jpg": picture(5)}, files)
    assert files.items() <= imported(world, card).items()
    captions = [said(f"new/Takeout/{LONG}{n:03}.jpg")["Description"] for n in range(3)]
    assert captions == [f"caption {n}" for n in range(3)]
    world.cli("missing", card)


def test_long_names_have_one_json_each_however_many_there_are(world):
    for name, data in long_takeout("Takeout", 12).items():
        world.put(name, data if name.endswith(".json") else b"")
    families = Families()
    for path in world.root.glob("Takeout/*.jpg"):
        [notes] = (family := families.of(str(path))).companions
        assert json.loads((world.root / notes).read_bytes())["title"] == path.name
        assert not family.others


def test_pictures_whose_own_names_were_cut_alike_are_told_apart_by_their_numbers(world):
    for number in ("", "(1)"):
        world.put(f"{LONG[:47]}{number}.jpg", b"")
        world.put(f"{LONG[:46]}{number}.json", takeout("", title=f"{LONG}and more {number}.jpg"))
    for number in ("", "(1)"):
        family = Families().of(path := own(f"{world.root}/{LONG[:47]}{number}.jpg"))
        owned = [each for each, tie in family.ties.items() if tie.owner == path]
        assert owned == [own(f"{world.root}/{LONG[:46]}{number}.json")]


DERIVED = '<m:DerivedFrom xmlns:m="http://ns.adobe.com/xap/1.0/mm/">IMG_8.jpg</m:DerivedFrom>'


RAWS = '<c:RawFileName xmlns:c="http://ns.adobe.com/camera-raw-settings/1.0/">{}</c:RawFileName>'


@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("IMG_7.json", takeout("stranger", title="IMG_7.PNG")),
        ("IMG_7.jpg.json", takeout("stranger", title="IMG_8.jpg")),
        ("IMG_7.png.xmp", sidecar("stranger")),
        ("IMG_7-edited.jpg.xmp", sidecar("stranger")),
        ("IMG_7.jpg.xmp", sidecar("stranger", more=DERIVED)),
        ("IMG_7.xmp", sidecar("stranger", more=RAWS.format("IMG_7.CR2"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sidecar_that_names_another_file_keeps_the_copy_and_is_not_merged(world, name, notes):
    files = {"Photos/a.jpg": picture(), "Backup/IMG_7.jpg": picture(), f"Backup/{name}": notes}
    assert merged(world, files) == files
    assert "or another picture's" in world.json("groups", "--merge")[0]["files"][0]["why_not"]


@pytest.mark.parametrize(
    ("copy", "neighbour"),
    [("party", "party_01"), ("b-edited", "b"), ("K\u00e4se", "Ka\u0308se"), ("a", "A")],
)
def test_a_neighbours_sidecar_stays_with_the_neighbour(world, copy, neighbour):
    staying = {"Photos/z.jpg": picture(), f"Backup/{neighbour}.jpg": picture(1)}
    staying[f"Backup/{neighbour}.jpg.xmp"] = sidecar("another picture")
    assert merged(world, staying | {f"Backup/{copy}.jpg": picture()}) == staying


def test_the_sidecar_of_a_raw_follows_the_raw_and_gives_the_jpeg_nothing(world):
    notes = sidecar("raw", more=RAWS.format("b.CR2"))
    files = {"Backup/b.jpg": picture(), "Backup/b.CR2": RAW, "Backup/b.xmp": notes}
    expected = {"Photos/b.jpg": picture(), "Photos/b.CR2": RAW, "Photos/b.xmp": notes}
    assert merged(world, files | {"Photos/b.jpg": picture()}) == expected


def live_photo(id):
    entry = struct.pack(">HHHII", 1, 0x11, 2, len(id) + 1, 32) + bytes(4)
    note = b"Apple iOS\0\0\1MM" + entry + id.encode() + b"\0"
    return still(tiff(DateTimeOriginal="2015:01:01 00:30:00", MakerNote=note))


@pytest.mark.parametrize(
    ("clip", "belongs"),
    [
        (movie(), True),
        (movie(created=0), True),
        (movie(created=NEW_YEAR + 3 * 86400), False),
        (movie(seconds=60), False),
        (movie(apple(content_identifier="OTHER")), False),
        (movie(apple(content_identifier="FIRST"), created=NEW_YEAR + 9e6), True),
    ],
    ids=["same day", "no date", "another day", "long", "another id", "same id"],
)
def test_a_video_is_a_photos_clip_unless_something_says_otherwise(world, clip, belongs):
    photo, video = str(world.put("a.jpg", live_photo("FIRST"))), str(world.put("a.mov", clip))
    notes = str(world.put("a.mov.xmp", b""))
    assert Families().of(photo).companions == ((video, notes) if belongs else ())
    assert Families().of(video).lead == (photo if belongs else "")


def test_a_photo_and_a_video_of_one_number_each_go_for_their_own_keeper(world):
    photo = picture(taken="2012:01:02 03:04:05")
    library = {"Photos/2012/IMG_42.jpg": photo, "Photos/2014/IMG_42.mov": movie()}
    assert (
        merged(world, library | {"Backup/IMG_42.jpg": photo, "Backup/IMG_42.mov": movie()})
        == library
    )


def test_a_photo_and_a_video_of_one_number_are_each_filed_by_their_own_date(world):
    files = {"a.jpg": picture(taken="2012:01:02 03:04:05"), "a.mov": movie(created=1.4e9)}
    card = drive(world, {"z.jpg": picture(5)}, files)
    assert set(imported(world, card, "--layout", "%Y")) == {"2012/a.jpg", "2014/a.mov"}


def test_an_unrelated_video_does_not_bring_a_photo_back(world):
    staying = {"Photos/a.jpg": picture(taken="2012:01:02 03:04:05"), "Backup/a.mov": movie()}
    assert merged(world, staying | {"Backup/a.jpg": staying["Photos/a.jpg"]}) == staying


@pytest.mark.parametrize("names", [("a.mov", "a.mp4"), ("a.CR2", "a.dng")])
def test_two_videos_or_raw_files_of_one_name_are_not_each_others_companion(world, names):
    data = movie() if "a.mov" in names else RAW
    assert len(cleaned(world, dict.fromkeys(names, data))) == 1


@pytest.mark.parametrize(
    ("lead", "companion"),
    [
        ("GX010001.MP4", "GL010001.LRV"),
        ("GH010001.MP4", "GL010001.LRV"),
        ("DJI_0001.MP4", "DJI_0001.LRF"),
        ("DJI_0001.MP4", "DJI_0001.SRT"),
        ("MOV001.MPG", "MOV001.MOI"),
        ("MVI_1.AVI", "MVI_1.THM"),
        ("C0001.MP4", "C0001M01.XML"),
        ("PXL_1.MP~2.jpg", "PXL_1.MP~2"),
    ],
)
def test_a_cameras_proxies_and_notes_belong_to_their_video(world, lead, companion):
    lead, companion = str(world.put(lead, b"")), str(world.put(companion, b""))
    world.put("PXL_1.MP.jpg", b"")
    assert Families().of(lead).ties[companion].owner == lead
    assert (Families().of(companion).lead, Families().of(companion).companions) == (lead, ())


def test_finder_tags_keep_a_copy_and_follow_it_in_a_merge(world):
    files = {"Photos/a.jpg": picture(), "Backup/b.jpg": picture(), "Backup/._b.jpg": TAGGED}
    assert cleaned(world, files) == set(files)
    assert merged(world, {}) == {"Photos/a.jpg": picture(), "Photos/._a.jpg": TAGGED}
    assert undone(world) == files
    merged(world, {})
    (world.root / "Photos/._a.jpg").unlink()
    assert not purged(world)


def test_an_apple_double_is_imported_only_if_it_has_tags(world):
    files = {"a.jpg": picture(0), "._a.jpg": TAGGED, "b.jpg": picture(1)}
    card = drive(world, {"z.jpg": picture(5)}, files | {"._b.jpg": BARE})
    assert imported(world, card) == files
    world.cli("missing", card)


def test_a_bare_apple_double_keeps_nothing_and_is_not_left_behind(world):
    library = {"Photos/a.jpg": picture(), "Photos/a.jpg.xmp": sidecar("lake")}
    files = library | {name.replace("Photos", "Backup"): data for name, data in library.items()}
    files |= {"Backup/._a.jpg": BARE, "Backup/._a.jpg.xmp": BARE}
    assert cleaned(world, files) == set(library)
    assert undone(world) == files
    assert merged(world, {}) == library and purged(world)


def test_finder_tags_are_the_same_in_an_apple_double_and_in_attributes(world):
    os.setxattr(world.put("Photos/a.jpg", picture()), f"user.{FINDER_TAGS}", RED)
    assert cleaned(world, {"Backup/a.jpg": picture(), "Backup/._a.jpg": TAGGED}) == {"Photos/a.jpg"}
    assert purged(world)
