"""A merge writes no guess over a better date, and gives up no date that a person typed."""

import json

import pytest
from commands import drive, merged
from headers import tiff
from tagged import dated, picture, sidecar
from world import visible

from dedupd.index.metadata.merge.sidecars import with_facts
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.xmp import Value

pytestmark = pytest.mark.usefixtures("jobs_here")
SENT = "Backup/IMG-20200101-WA0001.jpg"
TAKEN = "exif:DateTimeOriginal"
READABLE = ["1974-07-14 10:00:00", "1974:07:14", "1974-07-14T10:00:00+0100"]
UNREADABLE = ["circa 1974", "14.07.1974", "1974-14-07"]


def with_date(value):
    names = 'xmlns:e="http://ns.adobe.com/exif/1.0/"'
    return sidecar(more=f"<e:DateTimeOriginal {names}>{value}</e:DateTimeOriginal>")


def with_own_date(value):
    """A JPEG whose XMP has this date, which ExifTool would refuse to write."""
    packet = b"http://ns.adobe.com/xap/1.0/\0" + with_date(value)
    return b"\xff\xd8\xff\xe1" + (len(packet) + 2).to_bytes(2) + packet + picture()[2:]


def take(world, source, *options):
    world.cli("import", source, "--to", world.root, *options, "--yes", code=0)
    return visible(world.root)


@pytest.mark.parametrize("typed", READABLE + UNREADABLE)
def test_a_date_in_a_name_does_not_replace_a_sidecars_in_any_form(world, typed):
    library = {"Photos/a.jpg": picture(), "Photos/a.jpg.xmp": with_date(typed)}
    assert merged(world, library | {SENT: picture()}) == library


def test_a_file_date_does_not_replace_a_sidecars_that_cannot_be_read(world):
    library = {"Photos/a.jpg": picture(), "Photos/a.jpg.xmp": with_date("circa 1974")}
    after = take(world, drive(world, library, {"Lake Como/a.jpg": picture()}), "--merge")
    assert b"circa 1974" in after["Photos/a.jpg.xmp"] and b"Lake Como" in after["Photos/a.jpg.xmp"]


@pytest.mark.parametrize("blank", ["", "0000:00:00 00:00:00", "1904-01-01T00:00:00"])
def test_a_blank_date_in_a_sidecar_is_filled(world, said, blank):
    library = {"Photos/a.jpg": picture(), "Photos/a.jpg.xmp": with_date(blank)}
    merged(world, library | {SENT: picture()})
    assert said()["DateTimeOriginal"] == "2020:01:01"


@pytest.mark.parametrize("typed", READABLE + UNREADABLE)
def test_the_writer_of_sidecars_refuses_to_replace_a_typed_date(typed):
    with pytest.raises(ValueError, match="lose a date"):
        with_facts(with_date(typed), [], FactSet(), (1, 1), {TAKEN: Value("2020-01-01")})


@pytest.mark.parametrize("typed", READABLE)
def test_a_sidecars_date_in_another_form_files_its_picture(world, typed):
    card = drive(world, {}, {"a.jpg": picture(), "a.jpg.xmp": with_date(typed)})
    assert "1974/07/a.jpg" in take(world, card, "--layout", "%Y/%m")


@pytest.mark.parametrize("typed", ["1980-01-01", "circa 1974"])
def test_a_guess_does_not_hide_what_was_typed_into_the_picture(world, typed):
    own = with_own_date(typed)
    assert merged(world, {"Photos/a.jpg": own, SENT: own}) == {"Photos/a.jpg": own}


def test_a_new_sidecar_repeats_a_date_that_cannot_be_read(world):
    card = drive(world, {}, {"Lake Como/a.jpg": with_own_date("circa 1974")})
    assert b"circa 1974" in take(world, card, "--layout", "%Y")["2005/a.jpg.xmp"]


def test_a_clouds_time_does_not_replace_a_date_that_cannot_be_read(world):
    library = {"a.jpg": picture(), "a.jpg.xmp": with_date("circa 1974")}
    notes = json.dumps({"photoTakenTime": {"timestamp": "1500000001"}}).encode()
    card = drive(world, library, {"a.jpg": picture(), "a.jpg.json": notes})
    assert take(world, card, "--merge")["a.jpg.xmp"] == library["a.jpg.xmp"]


@pytest.mark.parametrize(
    "tags",
    [
        ("-EXIF:DateTimeOriginal=2020:01:02 10:00:00", "-IPTC:DateCreated=1974:07:14"),
        ("-XMP:Description=Oma", "-IPTC:Caption-Abstract=Aunt Ida"),
    ],
)
def test_a_keeper_does_not_win_where_the_copy_only_contradicts_itself(world, tool, tags):
    files = {"Photos/a.jpg": picture(), "Backup/a.jpg": tool.tagged(picture(small=True), *tags)}
    assert merged(world, files, "--keeper-wins") == files


@pytest.mark.parametrize(("folder", "is_written"), [("1974 Cornwall", False), ("2020", True)])
def test_a_chat_apps_day_is_not_written_against_an_older_folder(world, folder, is_written):
    after = merged(world, {f"{folder}/a.jpg": picture(), SENT: picture()})
    assert SENT not in after and (f"{folder}/a.jpg.xmp" in after) == is_written


def test_no_guess_is_written_against_the_copys_own_folder(world, said):
    name = "1974 Cornwall/IMG-20200101-WA0001.jpg"
    take(world, drive(world, {"Photos/a.jpg": picture()}, {name: picture()}), "--merge")
    assert said()["TagsList"] == ["Folders/1974 Cornwall"] and "DateTimeOriginal" not in said()


@pytest.mark.parametrize("copy", ["Backup/a.jpg", SENT])
def test_no_guess_is_written_against_the_raw_files_date(world, copy):
    dated(world.put(copy, picture()), 2012)
    raw = tiff({"Make": "Nikon"}, DateTimeOriginal="2004:05:06 10:00:00")
    library = {"Photos/a.jpg": picture(), "Photos/a.NEF": raw}
    assert merged(world, library) == library


def test_a_save_is_not_written_against_an_older_folder(world, tool):
    saved = tool.tagged(picture(small=True), "-EXIF:ModifyDate=2020:01:02 10:00:00")
    files = {"1974 Cornwall/a.jpg": picture(), "Backup/a.jpg": saved}
    assert merged(world, files) == files
