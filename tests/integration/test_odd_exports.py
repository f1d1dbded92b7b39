"""Exports as people really keep them: renamed, incomplete, or unpacked beside their archives."""

import re

import pytest
from archives import zipped
from commands import drive
from exports import (
    BUNDLE,
    MAC,
    as_json,
    change_photos,
    flickr,
    iphone_backup,
    iphoto,
    phone,
    photos_library,
    stored,
)
from pictures import put
from raws import dng
from tagged import picture, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
GOOGLE = "Takeout/Google Photos"


def take(world, source, *options):
    """Gives what is left, but for the program's own files."""
    how = "--merge", "--layout", "%Y", *options, "--yes"
    print(world.cli("import", source, "--to", world.root, *how).out)
    return [row for row in world.json("missing", source, code=None) if row["why"] != "system"]


def media(world):
    return {name: data for name, data in visible(world.root).items() if not name.endswith(".xmp")}


def has_words(world, words):
    """In any name or file of the library."""
    return any(words in n or words.encode() in data for n, data in visible(world.root).items())


def test_instagrams_time_taken_arrives_or_is_listed(world):
    exif = {"exif_data": [{"date_time_original": "2015:01:01 12:00:00"}]}
    entry = {"uri": "media/posts/202009/1.jpg", "creation_timestamp": 16 * 10**8, "title": ""}
    notes = as_json([{"media": [entry | {"media_metadata": {"photo_metadata": exif}}]}])
    left = take(world, drive(world, {}, {entry["uri"]: picture(), "content/posts_1.json": notes}))
    assert left or has_words(world, "2015-01-01")


def test_a_flickr_title_with_a_digit_arrives_or_is_listed(world):
    left = take(world, drive(world, {}, flickr("4123456789_0a1b2c3d4e_o.jpg", name="Route66")))
    assert left or has_words(world, "Route66")


def test_a_flickr_picture_whose_title_is_a_number_gets_its_caption(world):
    take(world, drive(world, {}, flickr("042_4123456789_o.jpg", name="042", description="Oma")))
    assert has_words(world, "Oma")


def test_a_raw_file_that_iphoto_hides_does_not_come_with_its_jpeg(world):
    files = {"Masters/1/a.jpg": picture(0), "Masters/1/a.dng": dng()}
    take(world, drive(world, {}, iphoto({"5": {"ImagePath": f"{MAC}/Masters/1/a.jpg"}}, files)))
    assert dng() not in media(world).values()


def test_the_caption_of_a_raw_file_beside_its_jpeg_arrives_or_is_listed(world):
    files = {"Masters/1/a.jpg": picture(0), "Masters/1/a.dng": dng()}
    entries = {"5": {"ImagePath": f"{MAC}/Masters/1/a.jpg"}}
    entries["6"] = {"ImagePath": f"{MAC}/Masters/1/a.dng", "Comment": "On the ferry"}
    left = take(world, drive(world, {}, iphoto(entries, files)))
    assert left or has_words(world, "On the ferry")


def test_an_iphoto_event_with_a_short_word_and_a_number_arrives(world):
    name = "Originals/2008/Xmas 08/a.jpg"
    events = {"List of Rolls": [{"RollName": "Xmas 08", "KeyList": ["5"]}]}
    files = iphoto({"5": {"ImagePath": f"{MAC}/{name}"}}, {name: picture()}, **events)
    assert take(world, drive(world, {}, files)) or has_words(world, "Xmas 08")


def test_the_description_of_an_iphoto_event_arrives_or_is_listed(world):
    events = {"List of Rolls": [{"RollName": "Italy", "Comments": "With Oma", "KeyList": ["5"]}]}
    files = iphoto(
        {"5": {"ImagePath": f"{MAC}/Masters/a.jpg"}}, {"Masters/a.jpg": picture()}, **events
    )
    assert take(world, drive(world, {}, files)) or has_words(world, "With Oma")


def test_an_earlier_edit_of_a_hidden_picture_on_a_phone_stays_out(world):
    edits = "PhotoData/Mutations/DCIM/100APPLE/IMG_1/Adjustments"
    files = {"DCIM/100APPLE/IMG_1.JPG": picture(1), f"{edits}/FullSizeRender.jpg": picture(2)}
    files[f"{edits}/PenultimateFullSizeRender.jpg"] = picture(3)
    take(world, drive(world, {}, phone({1: {"hidden": 1}}, files)))
    assert not media(world)


def test_a_phones_preview_of_a_hidden_picture_is_not_system(world):
    files = {"DCIM/100APPLE/IMG_1.JPG": picture(1)}
    files["PhotoData/Metadata/DCIM/100APPLE/IMG_1.JPG"] = picture(1, small=True)
    take(world, drive(world, {}, phone({1: {"hidden": 1}}, files)), "--include", "system")
    assert not media(world)


def test_a_phones_picture_that_is_only_in_the_cloud_is_listed(world):
    files = {"PhotoData/Thumbnails/V2/DCIM/100APPLE/IMG_1.JPG/5005.JPG": picture(1, small=True)}
    left = take(world, drive(world, {}, phone({1: {"caption": "Oma"}}, files)))
    assert "cloud" in [row["why"] for row in left]


def test_a_backup_that_lacks_the_phones_database_keeps_hidden_pictures_out(world):
    files = phone({1: {"hidden": 1}}, {"DCIM/100APPLE/IMG_1.JPG": picture(1)})
    files = {n: d for n, d in files.items() if b"ZASSET" not in d}
    take(world, drive(world, {}, files))
    assert not media(world)


def test_an_app_whose_id_ends_in_app_has_its_owners_pictures(world):
    files = iphone_backup({"AppDomain-com.babydiary.app/Documents/first steps.jpg": picture()})
    take(world, drive(world, {}, files))
    assert picture() in media(world).values()


def test_naming_the_originals_of_photos_keeps_hidden_pictures_out(world):
    card = drive(world, {}, photos_library({1: {"data": picture(), "hidden": 1}}))
    take(world, card / BUNDLE / "originals")
    assert not media(world)


def test_a_photos_library_without_its_database_keeps_hidden_pictures_out(world):
    take(world, drive(world, {}, {stored(1): picture()}))
    assert not media(world)


def test_unpacked_parts_are_joined_in_a_folder_that_is_called_takeout(world):
    files = {f"Takeout/takeout-001/{GOOGLE}/Photos from 2015/a.jpg": picture()}
    notes = takeout("", title="a.jpg", inLockedFolder=True)
    files[f"Takeout/takeout-002/{GOOGLE}/Photos from 2015/a.jpg.json"] = notes
    take(world, drive(world, {}, files))
    assert not media(world)


def test_a_locked_picture_stays_out_if_the_zips_lie_beside_their_unpacked_folders(world):
    notes = takeout("", title="a.jpg", inLockedFolder=True)
    parts = {
        1: {f"{GOOGLE}/Photos from 2015/a.jpg": picture()},
        2: {f"{GOOGLE}/Photos from 2015/a.jpg.json": notes},
    }
    files = {f"takeout-00{n}.zip": zipped(part) for n, part in parts.items()}
    files |= {f"takeout-00{n}/{name}": d for n, part in parts.items() for name, d in part.items()}
    take(world, drive(world, {}, files))
    assert not media(world)


def test_a_missing_part_is_named_in_a_folder_that_is_called_takeout(world):
    files = {f"Takeout/takeout-00{n}/{GOOGLE}/Photos from 2015/{n}.jpg": picture(n) for n in (1, 3)}
    assert take(world, drive(world, {}, files))


def test_a_renamed_iphoto_library_keeps_previews_of_hidden_pictures_out(world):
    files = {"Masters/1/a.jpg": picture(0), "Masters/1/b.jpg": picture(1)}
    files["Previews/1/b.jpg"] = picture(1, small=True)
    files = iphoto({"5": {"ImagePath": f"{MAC}/Masters/1/a.jpg"}}, files)
    take(
        world, drive(world, {}, {n.replace("Library", "Library old"): d for n, d in files.items()})
    )
    assert list(media(world).values()) == [picture(0)]


def test_iphotos_large_thumbnail_of_a_hidden_picture_stays_out(world):
    files = {"Masters/1/a.jpg": picture(0), "Masters/1/beach.jpg": picture(1)}
    files["Thumbnails/1/beach_1024.jpg"] = picture(1, small=True)
    take(world, drive(world, {}, iphoto({"5": {"ImagePath": f"{MAC}/Masters/1/a.jpg"}}, files)))
    assert list(media(world).values()) == [picture(0)]


def test_a_hidden_picture_that_photos_only_refers_to_stays_out(world):
    files = photos_library({1: {"stored": ("Users/ann/Pictures", "a.jpg"), "hidden": 1}})
    card = drive(world, {}, files | {"Users/ann/Pictures/a.jpg": picture()})
    change_photos(card, "alter table ZASSET add ZSAVEDASSETTYPE default 10")
    take(world, card)
    assert not media(world)


def test_twins_in_photos_keep_both_captions(world):
    files = photos_library({n: {"data": picture(), "caption": f"Words {n}"} for n in (1, 2)})
    take(world, card := drive(world, {}, files))
    take(world, card)
    assert has_words(world, "Words 1") and has_words(world, "Words 2")


def test_an_original_of_another_kind_is_not_said_to_be_in_the_cloud(world):
    name = stored(1, ".pdf")
    files = photos_library({1: {"stored": name.split("/")[2:], "name": "Scan.pdf"}})
    left = take(world, drive(world, {}, files | {name: b"%PDF-1.4"}))
    assert "cloud" not in [row["why"] for row in left]


def test_no_more_files_are_missing_than_there_are(world):
    said = world.cli("missing", drive(world, {}, photos_library({1: {}, 2: {}})), code=1)
    lacking, total = re.search(r"(\d+) of (\d+) file", said.out + said.err).groups()
    assert int(lacking) <= int(total)


def test_a_garbled_folder_above_an_inner_archive_is_never_written(world):
    folder = "Бабушка на озере".encode("cp866")
    inner = {"#" * len(folder) + "/a.zip": zipped({"a.jpg": picture()})}
    world.once()
    take(world, put(world.base / "b.zip", zipped(inner).replace(b"#" * len(folder), folder)))
    assert not has_words(world, "Folders/" + folder.decode("cp437")[:4])
