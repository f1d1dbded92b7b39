"""A label or a year that a drive had is still in the library once the drive is called safe."""

import pytest
from commands import drive, merged
from pictures import put
from tagged import dated, picture
from wipes import assert_outlasts_a_wipe, is_said, numbered, sidecars, take
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
PARTY = "Gran's 80th in Rome"
BY_MONTH = "--layout", "%Y/%m"
DETAILS = (
    b"imgName,fileChecksum,favorite,hidden,deleted,originalCreationDate,viewCount\r\n"
    b'IMG_1.jpg,AQ==,no,no,no,"Thursday January 15,2015 12:00 PM GMT",3\r\n'
)


@numbered("above", ["Scans", "Photos"])
def test_icloud_in_a_drives_photos_folder_mutes_no_other_folder(world, above):
    files = {"Photos/IMG_1.jpg": picture(1), "Photos/Photo Details.csv": DETAILS}
    card = drive(world, {}, files | {f"{above}/1974 Summer in Cornwall/scan1.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, "--merge", *BY_MONTH), "Cornwall")


@numbered("how", ["import", "clean"])
def test_a_takeout_album_that_its_owner_renamed_keeps_its_label(world, how):
    files = {f"{PARTY}/a.jpg": picture(), f"{PARTY}/metadata.json": b'{"title": "Weekend"}'}
    if how == "import":
        assert_outlasts_a_wipe(world, take(world, drive(world, {}, files), *BY_MONTH), "80th")
    else:
        dated(world.put("2014/a.jpg", picture()), 2010)
        merged(world, files)
        assert is_said(world, "80th"), sorted(visible(world.root))


@numbered(
    ("ours", "theirs"),
    [
        ("Christmas", "Christmas '74"),
        ("Summer holiday", "Summer holiday 74"),
        ("Christmas '98", "Christmas '74"),
        ("Christmas 1998", "Christmas 74"),
    ],
)
def test_a_year_of_two_digits_is_a_loss(world, ours, theirs):
    card = drive(world, {f"{ours}/scan1.jpg": picture()}, {f"{theirs}/scan1.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), theirs[-6:])


@numbered("folder", ["Wedding '74/At the church", "Wedding 74/Pictures"])
def test_a_higher_folder_with_a_year_of_two_digits_is_a_label(world, folder):
    card = drive(world, {}, {f"{folder}/a.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, *BY_MONTH), "Wedding")


def test_a_source_whose_dated_folders_were_copied_keeps_its_name(world):
    for seed, name in enumerate(["2014-05-04/a.jpg", "2014-05-05/b.jpg"]):
        put(world.base / PARTY / name, picture(seed))
        world.put(name, picture(seed))
    world.once()
    assert_outlasts_a_wipe(world, take(world, world.base / PARTY, "--merge"), "80th")


def test_a_source_that_is_mostly_new_keeps_its_name(world):
    card = world.base / "Uncle Bob's slides of Kenya"
    world.put("1974/a.jpg", picture())
    world.once()
    for seed, name in enumerate(["1974/a.jpg", "b.jpg", "c.jpg"]):
        put(card / name, picture(seed))
    assert_outlasts_a_wipe(world, take(world, card, *BY_MONTH), "Kenya")


def test_an_import_merges_the_date_in_a_known_pictures_name(world):
    card = drive(world, {"Photos/s.jpg": picture()}, {"1974-07-14 Ann.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), "1974-07-14")


@numbered("folder", ["Ann", "Ann 1974"])
def test_a_home_folders_name_does_not_stand_in_for_a_label(world, folder):
    card = drive(world, {}, {f"{folder}/scan1.jpg": picture()})
    world.root = world.base / "home/ann/Pictures"
    world.root.mkdir(parents=True)
    assert_outlasts_a_wipe(world, take(world, card, *BY_MONTH), "Ann")


@numbered("folder", [f"{PARTY}/Pictures", "Hochzeit Anna und Tom/Bilder"])
def test_an_events_pictures_folder_is_no_top_folder_without_a_year(world, folder):
    card = drive(world, {}, {f"{folder}/a.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, *BY_MONTH), folder[:4])


def test_a_caption_above_one_word_is_a_loss_though_that_folder_matches(world):
    files = {"Wedding of Ann and Joe/Church/a.jpg": picture()}
    card = drive(world, {"Church/a.jpg": picture()}, files)
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), "Joe")


def test_a_new_picture_keeps_its_folders_year_if_a_repeat_is_taken(world):
    card = drive(world, {}, {"1974/Cornwall/s.jpg": picture(), "All/s.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card), "1974")


def test_a_new_picture_keeps_its_folders_year_if_it_joins_others(world):
    library = {f"Scans/s{n}.jpg": picture(n) for n in (0, 1)}
    card = drive(world, library, {f"1974/s{n}.jpg": picture(n) for n in (0, 1, 2)})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), "1974")


def test_picasas_own_folder_is_not_written_as_a_keyword(world):
    files = {f"{PARTY}/a.jpg": picture(1), f"{PARTY}/.picasaoriginals/a.jpg": picture()}
    take(world, drive(world, {}, files), *BY_MONTH)
    is_written = "picasaoriginals" in sidecars(world)
    assert not is_written


def test_a_new_sidecar_repeats_people_and_keywords_of_other_programs(world, tool):
    tags = "-XMP-expressionmedia:People=Oma", "-XMP-pdf:Keywords=ferry"
    take(world, drive(world, {}, {f"{PARTY}/a.jpg": tool.tagged(picture(), *tags)}), *BY_MONTH)
    assert [word for word in ("80th", "Oma", "ferry") if word not in sidecars(world)] == []
