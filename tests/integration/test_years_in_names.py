"""Years, dates and events in the names of folders and files outlast a purge and a wipe."""

import pytest
from commands import cleaned, drive, merged
from exports import as_json, iphoto
from pictures import put
from tagged import dated, picture
from wipes import assert_outlasts_a_wipe, is_said, numbered, sidecars, take
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
PARTY = "Gran's 80th in Rome"
BY_MONTH = "--layout", "%Y/%m"


def assert_outlasts_a_purge(world, ours, theirs, words):
    dated(world.put(ours, picture()), 2010)
    merged(world, {theirs: picture()})
    world.cli("purge", "--older-than", "0", "--yes")
    is_lost = not (is_said(world, words) or world.held())
    assert not is_lost, f"purged, and no {words!r} in {sorted(visible(world.root))}"


@numbered("folder", ["Italy 05", "Italy98", "Italy_98", "98 Italy", "Italy (98)", "Italy 4.7.98"])
def test_a_word_and_a_year_of_two_digits_is_a_loss_however_it_is_written(world, folder):
    assert_outlasts_a_purge(world, "Photos/a.jpg", f"Photos/{folder}/a.jpg", "Italy")


@numbered("folder", ["199807 Wedding", "Wedding 04071998", "980704 Wedding"])
def test_a_word_and_a_date_without_marks_is_a_loss(world, folder):
    card = drive(world, {"Scans/a.jpg": picture()}, {f"{folder}/a.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), "Wedding")


@numbered("folder", ["Wedding 04/At the church", "199807 Wedding/At the church"])
def test_a_higher_folder_with_such_a_year_is_a_label(world, folder):
    card = drive(world, {}, {f"{folder}/a.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, *BY_MONTH), "Wedding")


@numbered("folder", ["1998 Wedding backup", "1998 Wedding USB", "1998 Wedding (recovered)"])
def test_a_year_before_the_event_is_not_the_backups(world, folder):
    card = drive(world, {"Wedding/a.jpg": picture()}, {f"{folder}/a.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), "1998")


@numbered(("ours", "theirs"), [("Uncle Bob", "Uncle Jan"), ("Wedding", "Julio's wedding")])
def test_a_first_name_that_is_a_month_is_one_of_a_labels_words(world, ours, theirs):
    card = drive(world, {f"{ours}/a.jpg": picture()}, {f"{theirs}/a.jpg": picture()})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), theirs)


def test_a_source_of_two_words_whose_dated_folders_were_copied_keeps_its_name(world):
    for seed, name in enumerate(["2014-05-04/a.jpg", "2014-05-05/b.jpg"]):
        put(world.base / "Lake Como" / name, picture(seed))
        world.put(name, picture(seed))
    world.once()
    assert_outlasts_a_wipe(world, take(world, world.base / "Lake Como", "--merge"), "Como")


@numbered("options", [(), BY_MONTH])
def test_a_picture_that_is_added_to_an_imported_source_gets_its_name(world, options):
    source = world.base / PARTY
    for seed, name in enumerate(["Dinner/a.jpg", "Dinner/b.jpg"]):
        put(source / name, picture(seed))
    take(world, source)
    assert "80th" in sidecars(world)
    put(source / "c.jpg", picture(2))
    said = take(world, source, "--merge", *options)
    mine = [n for n, d in visible(world.root).items() if "c.jpg" in n and "80th" in n + str(d)]
    assert mine or "It is safe to wipe" not in said, sorted(visible(world.root))


@numbered("below", ["Day 1", "edited", "2014-05-04"])
@numbered("how", ["import", "clean"])
def test_an_albums_name_is_the_label_of_the_folders_in_it(world, how, below):
    files = {
        f"{PARTY}/metadata.json": as_json({"title": PARTY}),
        f"{PARTY}/{below}/a.jpg": picture(),
    }
    if how == "import":
        files[f"{PARTY}/b.jpg"] = picture(1)
        said = take(world, drive(world, {}, files), *BY_MONTH)
        mine = [n for n, d in visible(world.root).items() if "a.jpg" in n and "80th" in n + str(d)]
        assert mine or "It is safe to wipe" not in said, sorted(visible(world.root))
    else:
        world.put(f"{PARTY}/metadata.json", files[f"{PARTY}/metadata.json"])
        assert_outlasts_a_purge(world, "2014/a.jpg", f"{PARTY}/{below}/a.jpg", "80th")


@numbered("listed", [b"", b"<?xml version='1.0'?><plist><dict><key>Master Im"])
def test_iphotos_event_folder_is_kept_if_its_list_cannot_be_read(world, listed):
    files = {"AlbumData.xml": listed, f"Originals/2009/{PARTY}/a.jpg": picture()}
    card = drive(world, {}, {f"iPhoto Library/{name}": data for name, data in files.items()})
    said = take(world, card, *BY_MONTH, "--include", "private", "--rest", world.base / "rest")
    assert_outlasts_a_wipe(world, said, "80th")


def test_an_owners_folder_in_a_library_of_iphoto_is_a_label(world):
    entry = {"1": {"ImagePath": "/Users/ann/Pictures/iPhoto Library/Originals/2009/Roll 1/b.jpg"}}
    files = iphoto(entry, {"Originals/2009/Roll 1/b.jpg": picture(1), f"{PARTY}/a.jpg": picture()})
    said = take(
        world, drive(world, {}, files), *BY_MONTH, "--include", "private", "--ignore", "system"
    )
    assert_outlasts_a_wipe(world, said, "80th")


@numbered("how", ["import", "clean"])
def test_the_only_date_of_a_picture_in_a_copys_name_is_not_given_up_without_merge(world, how):
    if how == "import":
        card = drive(world, {"Photos/s.jpg": picture()}, {"1974-07-14 Ann.jpg": picture()})
        assert_outlasts_a_wipe(world, take(world, card), "1974-07-14")
    else:
        cleaned(world, {"Photos/s.jpg": picture(), "Backup/1974-07-14 Ann.jpg": picture()})
        world.cli("purge", "--older-than", "0", "--yes")
        assert is_said(world, "1974-07-14") or world.held(), sorted(visible(world.root))


@numbered(("ours", "taken"), [("s.jpg", "2015:01:02 03:04:05"), ("Scan_20150102.jpg", None)])
def test_a_date_typed_into_a_name_is_not_given_up_for_the_scanners(world, ours, taken):
    data = picture(taken=taken)
    card = drive(world, {f"Photos/{ours}": data}, {"1974-07-14 Ann.jpg": data})
    assert_outlasts_a_wipe(world, take(world, card, "--merge"), "1974-07-14")


@numbered("typed", ["1974:07", "1974:07:14 12:00:00"])
def test_a_scans_only_time_taken_is_not_overwritten_by_the_time_of_its_scan(world, tool, typed):
    tags = "-EXIF:CreateDate=2015:01:02 03:04:05", f"-XMP-exif:DateTimeOriginal={typed}"
    take(world, drive(world, {}, {f"{PARTY}/a.jpg": tool.tagged(picture(), *tags)}), *BY_MONTH)
    [(name, written)] = [each for each in visible(world.root).items() if ".xmp" in each[0]]
    assert (name[:4], tool.read(written)["XMP-exif:DateTimeOriginal"]) == ("1974", typed)
