"""Labels and dates that look like something else."""

import json
import shutil

import movies
import pytest
from archives import zipped
from commands import cleaned, drive, merged
from headers import still, tiff
from pictures import encode, jpeg, photo, put
from tagged import dated, picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
PARTY = "Gran's 80th in Rome"


def take(world, source, *options):
    return world.cli("import", source, "--to", world.root, *options, "--yes", code=None).out


def whys(world, source):
    return [row["why"] for row in world.json("missing", source, code=None)]


def pictures_in(world):
    return {name for name in visible(world.root) if name.endswith(".jpg")}


def assert_is_a_loss(world, folder):
    card = drive(world, {"05/a.jpg": picture()}, {f"{folder}/a.jpg": picture()})
    assert whys(world, card) == ["adds"], "it is called safe to wipe"


def with_date(value):
    names = 'xmlns:e="http://ns.adobe.com/exif/1.0/"'
    return sidecar(more=f"<e:DateTimeOriginal {names}>{value}</e:DateTimeOriginal>")


def google(seconds):
    times = {"photoTakenTime": seconds, "creationTime": 1_700_000_000}
    return json.dumps({key: {"timestamp": str(n)} for key, n in times.items()}).encode()


def test_a_sources_name_counts_though_one_folder_matches(world):
    drive(world, {"Camera/a.jpg": picture()}, {})
    put(world.base / PARTY / "Camera/a.jpg", picture())
    assert whys(world, world.base / PARTY) == ["adds"]


def test_a_json_that_no_reader_understands_mutes_nothing(world):
    dated(world.put("Rome/a.jpg", picture()), 2010)
    files = {"Gran turns 80/a.jpg": picture(), "Gran turns 80/metadata.json": b'{"dpi": 600}'}
    assert "Gran turns 80/a.jpg" in cleaned(world, files)


def test_a_typed_first_of_january_is_a_fact(world, tool):
    typed = tool.tagged(picture(), "-IPTC:DateCreated=1980:01:01")
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": typed})
    assert typed in visible(world.root).values()


def test_the_folders_date_of_a_repeat_is_used(world):
    card = drive(world, {}, {"1974/Cornwall/a.jpg": picture(), "All/a.jpg": picture()})
    take(world, card, "--layout", "%Y/%m")
    assert pictures_in(world) == {"1974/00/a.jpg"}


def test_the_corrected_date_of_a_repeat_is_used(world, said):
    scanned = "2020:01:02 03:04:05"
    files = {
        "Scans/a.jpg": picture(taken=scanned),
        "Takeout/a.jpg": picture(taken=scanned, small=True),
        "Takeout/a.jpg.json": google(489060000),
    }
    take(world, drive(world, {}, files), "--layout", "%Y")
    [name] = pictures_in(world)
    assert said(name)["DateTimeOriginal"].startswith("1985")
    assert name == "1985/a.jpg"


@pytest.mark.parametrize(
    "folder",
    [
        "Export 1920px",
        "1080x1920",
        "DCIM/101_1905",
        "Photos-20240105T120000Z-001",
        "Backups/2020-03",
    ],
)
def test_what_is_no_date_of_the_pictures_does_not_beat_the_last_save(world, folder):
    saved = still(tiff({"DateTime": "2012:05:05 10:00:00"}))
    take(world, drive(world, {}, {f"{folder}/a.jpg": saved}), "--layout", "%Y/%m")
    assert pictures_in(world) == {"2012/05/a.jpg"}


def test_a_constant_that_an_editor_copied_to_its_sidecar_is_not_set(world):
    name = "IMG_20150101_103000.jpg"
    files = {
        name: picture(taken="2002:12:08 12:00:00"),
        f"{name}.xmp": with_date("2002:12:08 12:00:00.000"),
    }
    take(world, drive(world, {}, files), "--layout", "%Y")
    assert pictures_in(world) == {f"2015/{name}"}


def test_a_chat_apps_day_is_not_written_for_an_older_picture(world, tool, said):
    older = tool.tagged(picture(), "-XMP:CreateDate=2010:05:05 10:00:00")
    take(world, drive(world, {}, {"Lake Como/IMG-20200101-WA0001.jpg": older}), "--layout", "%Y")
    [name] = pictures_in(world)
    assert not said(name).get("DateTimeOriginal", "").startswith("2020")


def test_a_new_sidecar_that_starts_from_a_short_named_one_hides_nothing(world, tool, said):
    own = tool.tagged(picture(), "-IPTC:Caption-Abstract=Oma", "-XMP:Rating=4")
    merged(world, {"Rome/a.jpg": own, "Rome/a.xmp": sidecar("x"), "Backup/Lake Como/a.jpg": own})
    written = said("Rome/a.jpg")
    assert "Lake Como" in written["Subject"]
    assert (written.get("Description"), written.get("Rating")) == ("Oma", 4)


def test_a_new_sidecar_keeps_the_zone_of_the_time_taken(world, tool, said):
    clock = "2023:08:05 17:16:53"
    tags = f"-XMP-xmp:CreateDate={clock}", f"-XMP-photoshop:DateCreated={clock}.939+02:00"
    own = tool.tagged(picture(taken=clock), *tags)
    take(world, drive(world, {}, {"Lake Como/a.jpg": own}), "--layout", "%Y")
    assert said("2023/a.jpg")["DateCreated"] == f"{clock}.939+02:00"


def test_a_scanners_date_that_google_repeats_is_no_correction(world, tool):
    scan = tool.tagged(
        picture(), "-IPTC:DateCreated=1974:07:14", "-EXIF:CreateDate=2020:01:02 10:00:00"
    )
    card = drive(world, {"a.jpg": scan}, {"T/a.jpg": scan, "T/a.jpg.json": google(1577959200)})
    take(world, card, "--merge", "--layout", "%Y")
    assert pictures_in(world) == {"a.jpg"}, world.cli("groups", "--merge").out


def test_the_sidecar_of_a_camcorders_video_is_found_again(world):
    card = drive(world, {}, {"Lake Como/00001.MTS": movies.movie(format="mpegts")})
    take(world, card, "--layout", "%Y")
    assert any(name.endswith(".MTS.xmp") for name in visible(world.root))
    assert whys(world, card) == []


def test_a_camcorders_video_does_not_leave_its_sidecar_behind(world):
    video = movies.movie(format="mpegts")
    files = {"Videos/00001.MTS": video, "Backup/00001.MTS": video}
    left = cleaned(world, files | {"Backup/00001.MTS.xmp": sidecar("first steps")})
    assert all(name[:-4] in left for name in left if name.endswith(".xmp"))


@pytest.mark.parametrize(
    "folder",
    [
        *("Pictures/Home/Kitchen renovation 2019", "Iceland 2019 GoPro", "Wedding 2019 WhatsApp"),
        *("2014_USA", "2014XMAS", "2014-06-15-Dad"),
        "Свадьба Маши".encode("cp1251").decode(errors="surrogateescape"),
    ],
    ids=range(7),  # the keeper's whole path counts, and has the test's name in it
)
def test_it_is_a_loss(world, folder):
    assert_is_a_loss(world, folder)


LARGE = photo(0, (1600, 1200))
ORIGINAL, PREVIEW = encode(LARGE, quality=92), encode(LARGE.resize((1024, 768)), quality=80)


def is_safe_after_import(world, *args):
    return "It is safe to wipe" in world.cli("import", *args, "--to", world.root, "--yes").out


def said_in_library(world):
    """Every name, and the text of every sidecar."""
    files = visible(world.root)
    return " ".join([*files, *(data.decode() for n, data in files.items() if n.endswith(".xmp"))])


def test_undo_keeps_a_label_whose_drive_was_wiped(world):
    first, second = world.base / "a", world.base / "b"
    put(first / "DCIM/IMG_1.jpg", picture())
    put(second / "Lake Como/IMG_1.jpg", picture(small=True))
    assert is_safe_after_import(world, first, second)
    assert "Lake Como" in said_in_library(world)
    shutil.rmtree(second)
    world.cli("undo", "--yes", code=None)
    assert "Lake Como" in said_in_library(world)


def test_undo_keeps_a_label_that_its_archive_no_longer_has(world):
    archive = put(world.base / "Photos.zip", zipped({"Lake Como/IMG_1.jpg": picture()}))
    assert is_safe_after_import(world, archive)
    assert "Lake Como" in said_in_library(world)
    put(archive, zipped({"IMG_1.jpg": picture(), "IMG_2.jpg": picture(2)}))  # downloaded again
    world.cli("undo", "--yes", code=None)
    assert "Lake Como" in said_in_library(world)


@pytest.mark.parametrize("layout", [(), ("--layout", "%Y")], ids=["folder", "keyword"])
def test_a_picture_does_not_get_the_name_of_another_archive(world, layout):
    files = {
        "Emma age 1.zip": zipped({"IMG_0100.jpg": jpeg(1)}),
        "Emma age 5.zip": zipped({"IMG_4200.jpg": jpeg(2)}),
    }
    assert is_safe_after_import(world, drive(world, {}, files), *layout)
    found = visible(world.root)
    [name] = (name for name, data in found.items() if data == jpeg(2))
    assert "Emma age 1" not in name + found.get(name + ".xmp", b"").decode()


@pytest.mark.parametrize("has_original", [True, False], ids=["included", "orphan"])
def test_a_nas_previews_file_name_is_not_written_as_the_title(world, has_original):
    files = {"2014/@eaDir/IMG_0001.JPG/SYNOPHOTO_THUMB_XL.jpg": PREVIEW}
    files |= {"2014/IMG_0001.JPG": ORIGINAL} if has_original else {}
    card = drive(world, {"Photos/IMG_0001.JPG": ORIGINAL}, files)
    options = ("--include", "system") if has_original else ()
    assert is_safe_after_import(world, card, "--merge", *options)
    sidecars = [data for name, data in visible(world.root).items() if name.endswith(".xmp")]
    assert not any(b"SYNOPHOTO" in data for data in sidecars)


def test_the_random_folder_of_iphotos_preview_is_not_written_as_a_keyword(world):
    top, roll = "iPhoto Library.photolibrary", "2012/05/01/20120501-101010"
    files = {
        f"{top}/Masters/{roll}/IMG_1.JPG": ORIGINAL,
        f"{top}/Thumbnails/{roll}/Xq3vKp%RQm2ZtLw9aHbUfg/IMG_1_1024.jpg": PREVIEW,
    }
    assert is_safe_after_import(world, drive(world, {}, files), "--merge", "--include", "system")
    assert "Folders/Xq3vKp" not in said_in_library(world)
