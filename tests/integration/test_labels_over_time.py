"""Labels and dates stay true when better files, new tags and more sources come."""

import json

import movies
import pytest
from commands import drive, merged
from pictures import put
from tagged import dated, picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
PARTY = "Gran's 80th in Rome"


def take(world, source, *options):
    return world.cli("import", source, "--to", world.root, *options, "--yes", code=None).out


def whys(world, source):
    return [row["why"] for row in world.json("missing", source, code=None)]


def said_in_library(world):
    files = visible(world.root)
    return " ".join([*files, *(data.decode() for n, data in files.items() if n.endswith(".xmp"))])


def pictures_in(world):
    return {name for name in visible(world.root) if name.endswith(".jpg")}


def test_a_source_with_a_year_folder_and_only_new_pictures_keeps_its_name(world):
    drive(world, {"2014/05/z.jpg": picture(5)}, {})
    put(world.base / "Emma growing up/2014/a.jpg", picture())
    assert "It is safe to wipe" in take(world, world.base / "Emma growing up", "--layout", "%Y/%m")
    assert "Emma growing up" in said_in_library(world)


@pytest.mark.parametrize(
    "folders", ["PRIVATE/AVCHD/BDMV/STREAM", "PRIVATE/M4ROOT/CLIP", "SD_VIDEO/PRG001"]
)
def test_a_camcorders_folders_do_not_mask_the_label(world, folders):
    video = movies.movie()
    card = drive(world, {"05/00001.mp4": video}, {f"{PARTY}/{folders}/00001.mp4": video})
    assert whys(world, card) == ["adds"], "it is called safe to wipe"


@pytest.mark.parametrize(
    "folder",
    ["Italy 2012 backup", "Italy 2012 from laptop", "Wedding 2012 USB", "Wedding 2012 HD"],
    ids=range(4),
)
def test_an_event_and_a_year_beside_a_disks_word_is_a_loss(world, folder):
    card = drive(world, {"05/a.jpg": picture()}, {f"{folder}/a.jpg": picture()})
    assert whys(world, card) == ["adds"], "it is called safe to wipe"


def test_a_folder_home_in_small_letters_among_photos_mutes_nothing(world):
    files = {"photos/home/kitchen renovation 2019/a.jpg": picture()}
    assert whys(world, drive(world, {"05/a.jpg": picture()}, files)) == ["adds"]


def test_a_guessed_date_does_not_hide_that_of_the_original_which_takes_its_place(world, said):
    small, original = picture(small=True), picture(taken="2012:05:05 10:00:00")
    merged(world, {"Photos/a.jpg": small, "Backup/IMG-20200101-WA0001.jpg": small})
    take(world, drive(world, {}, {"DCIM/IMG_1.jpg": original}), "--merge")
    assert visible(world.root)["Photos/a.jpg"] == original
    assert said().get("DateTimeOriginal", "2012").startswith("2012")


def test_a_labels_sidecar_does_not_hide_the_keywords_of_a_better_file(world, said):
    take(world, drive(world, {}, {"Lake Como/a.jpg": picture(small=True)}), "--layout", "%Y")
    put(world.base / "second/a.jpg", better := picture(0, "Oma", "boat"))
    take(world, world.base / "second", "--merge")
    assert visible(world.root)["2005/a.jpg"] == better
    assert {"Oma", "boat", "Lake Como"} <= set(said("2005/a.jpg")["Subject"])


def test_a_new_sidecar_does_not_overwrite_a_typed_date_with_the_scanners(world, tool, said):
    scan = tool.tagged(picture(taken="2020:01:02 10:00:00"), "-XMP:DateCreated=1974:07:14")
    take(world, drive(world, {}, {"Lake Como/a.jpg": scan}), "--layout", "%Y")
    [name] = pictures_in(world)
    assert said(name)["DateCreated"].startswith("1974")


def test_a_file_date_is_not_written_against_the_keepers_folder(world, said):
    card = drive(world, {"1974 Cornwall/a.jpg": picture()}, {"All/a.jpg": picture()})
    dated(put(card / "All/a.jpg.xmp", sidecar("beach")), 2005)
    take(world, card, "--merge")
    assert "beach" in said("1974 Cornwall/a.jpg")["Subject"]
    assert "DateTimeOriginal" not in said("1974 Cornwall/a.jpg")


@pytest.mark.parametrize(
    ("constant", "seconds"),
    [("2002:12:08 12:00:00", 1039345200), ("1980:01:01 00:00:00", 315529200)],
    ids=["android", "fat"],
)
def test_a_constant_that_google_repeats_in_another_zone_is_not_set(world, said, constant, seconds):
    times = {"photoTakenTime": seconds, "creationTime": 1_700_000_000}
    note = json.dumps({key: {"timestamp": str(n)} for key, n in times.items()}).encode()
    files = {"Photos from 2015/a.jpg": picture(taken=constant), "Photos from 2015/a.jpg.json": note}
    take(world, drive(world, {}, files), "--layout", "%Y")
    [name] = pictures_in(world)
    assert (name, said(name).get("DateTimeOriginal")) == ("2015/a.jpg", None)


@pytest.mark.parametrize("epoch", ["0001:01:01 00:00:00.000", "1904-01-01T00:00:00"])
def test_a_clocks_first_second_in_a_sidecar_is_not_set(world, epoch):
    name, names = "IMG_20150101_103000.jpg", 'xmlns:e="http://ns.adobe.com/exif/1.0/"'
    note = sidecar(more=f"<e:DateTimeOriginal {names}>{epoch}</e:DateTimeOriginal>")
    take(world, drive(world, {}, {name: picture(), f"{name}.xmp": note}), "--layout", "%Y")
    assert pictures_in(world) == {f"2015/{name}"}


@pytest.mark.parametrize("folder", ["2019년제주여행", "2019年Hawaii"], ids=range(2))
def test_a_label_that_was_written_is_found_again(world, folder):
    card = drive(world, {}, {f"{folder}/a.jpg": picture()})
    take(world, card, "--layout", "%Y")
    assert f"Folders/{folder}" in said_in_library(world)
    assert whys(world, card) == []


def test_check_names_a_sidecar_that_hides_a_caption_added_later(world, tool):
    take(world, drive(world, {}, {"Lake Como/a.jpg": picture()}), "--layout", "%Y")
    world.put("2005/a.jpg", tool.tagged(picture(), "-XMP:Description=Oma on the ferry"))
    world.once()
    assert "hides" in world.cli("check", code=None).out


def test_an_inbox_gives_no_label_in_an_import(world):
    card = drive(world, {}, {"Family drop box/a.jpg": picture()})
    world.configure(inboxes=[card / "Family drop box"])
    take(world, card, "--layout", "%Y")
    assert "Family drop box" not in said_in_library(world)
