"""What a person typed is not overruled by a guess, a scanner or a similar name."""

import json

import pytest
from commands import cleaned, drive, merged
from tagged import picture

pytestmark = pytest.mark.usefixtures("jobs_here")
SCANNED = "-EXIF:DateTimeOriginal=2020:01:02 03:04:05"


def filed(world, files):
    card = drive(world, {}, files)
    world.cli("import", card, "--to", world.root, "--layout", "%Y", "--yes", code=0)


def test_a_date_typed_into_a_sidecar_is_not_overwritten_by_the_scanners(world, tool, xmp, said):
    files = {
        "Photos/a.jpg": tool.tagged(picture(), SCANNED),
        "Photos/a.jpg.xmp": xmp("-XMP-photoshop:DateCreated=1974:07:01"),
        "Backup/a.jpg": tool.tagged(picture(), SCANNED, "-XMP:CreateDate=2020:01:02 03:04:05"),
    }
    merged(world, files)
    assert said()["DateCreated"] == "1974:07:01"


def test_a_caption_in_another_code_page_is_not_repeated_as_nonsense(world, tool, said):
    tags = "-charset", "iptc=Cyrillic", "-IPTC:Caption-Abstract=Бабушка"
    filed(world, {"Lake Como/a.jpg": tool.tagged(picture(), *tags)})
    assert said("2005/a.jpg").get("Description", "Бабушка") == "Бабушка"


def test_an_upload_is_not_written_as_the_time_taken_of_a_picture_in_a_dated_folder(world, said):
    time = {"timestamp": "1500000001"}
    notes = json.dumps({"title": "a.jpg", "creationTime": time, "photoTakenTime": time}).encode()
    filed(world, {"1974 Cornwall/a.jpg": picture(), "1974 Cornwall/a.jpg.json": notes})
    assert (world.root / "1974/a.jpg").exists()
    assert not said("1974/a.jpg").get("DateTimeOriginal", "").startswith("2017")


def test_a_sidecar_does_not_hide_a_typed_first_of_january_1980(world, tool, said):
    tags = "-XMP:DateCreated=1980:01:01", "-XMP:CreateDate=2020:01:02 03:04:05"
    files = {"Photos/a.jpg": tags, "Backup/a.jpg": ["-XMP:Title=Ferry"]}
    merged(world, {name: tool.tagged(picture(), *each) for name, each in files.items()})
    assert said()["Title"] == "Ferry" and said()["DateTimeOriginal"] == "1980:01:01"


@pytest.mark.parametrize(
    "names",
    [("Kitchen after renovation", "Kitchen before renovation"), ("Aunt June", "Aunt May")],
)
def test_labels_that_differ_in_a_general_word_are_not_the_same(world, names):
    files = {f"{name}/a.jpg": picture() for name in names}
    assert cleaned(world, files) == set(files)


def test_a_cameras_counter_does_not_stand_in_for_a_labels_year(world):
    card = drive(
        world, {"Wedding/IMG_1998.jpg": picture()}, {"Wedding 1998/IMG_1998.jpg": picture()}
    )
    assert "safe to wipe" not in world.cli("missing", card, code=None).out
