"""Libraries and exports of older versions, or with files that are only previews."""

import plistlib
from datetime import datetime

import pytest
from commands import drive
from exports import (
    BUNDLE,
    MAC,
    as_json,
    database,
    iphone_backup,
    iphoto,
    photos_library,
    sidecars,
    stored,
)
from movies import movie
from pictures import encode, photo
from PIL import ExifTags, Image
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
FACEBOOK = "your_facebook_activity"
RECIPE = plistlib.dumps({"adjustmentFormatIdentifier": "com.apple.photo", "adjustmentData": b"x"})


def is_safe(world, source, *options, ignore="system,deleted,private,cloud"):
    how = "--merge", "--rest", world.base / "rest", "--ignore", ignore, *options, "--yes"
    done = world.cli("import", source, "--to", world.root, *how, code=None)
    return "It is safe to wipe" in done.out


def imported(world, data):
    return data in visible(world.root).values()


def kept(world, data):
    """In a file of the library or of the rest."""
    files = (*visible(world.root).values(), *visible(world.base / "rest").values())
    return any(data in each for each in files)


def shot(seed, size=(640, 480), grey=False):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Canon", "EOS 5D"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2009:07:0{seed} 10:00:00"
    image = photo(seed, (1280, 960)).resize(size, Image.Resampling.LANCZOS)
    return encode(image.convert("L").convert("RGB") if grey else image, exif=exif)


def since_2001(*day):
    return (datetime(*day) - datetime(2001, 1, 1)).total_seconds()


def derivative(end):
    return stored(1, end, "resources/derivatives")


def one_in_iphoto(entry, **lists):
    entries = {"5": {"ImagePath": f"{MAC}/Masters/2009/07/01/20090701-120000/a.jpg"} | entry}
    return iphoto(entries, {"Masters/2009/07/01/20090701-120000/a.jpg": shot(1)}, **lists)


def apdb(opened):
    opened.executescript("""
        create table RKMaster (uuid, imagePath, isInTrash);
        create table RKVersion (masterUuid, isHidden, isInTrash);
        insert into RKMaster values ('a', '2015/04/10/20150410-120000/IMG_1.JPG', 0);
        insert into RKVersion values ('a', 1, 0)""")


@pytest.mark.parametrize(
    "list_at",
    [f"{BUNDLE}/database/Library.apdb", "iPhoto Library.photolibrary/Database/apdb/Library.apdb"],
    ids=["Photos 1", "iPhoto without AlbumData"],
)
def test_a_library_whose_only_list_is_an_apdb_keeps_hidden_pictures_out(world, list_at):
    hidden = f"{list_at.partition('/')[0]}/Masters/2015/04/10/20150410-120000/IMG_1.JPG"
    is_safe(world, drive(world, {}, {list_at: database(apdb), hidden: shot(1)}))
    assert not imported(world, shot(1))


def test_facebooks_expired_stories_are_not_given_up_as_private(world):
    uri = f"{FACEBOOK}/posts/media/stories/1.jpg"
    story = {
        "timestamp": 1600000000,
        "attachments": [{"data": [{"media": {"uri": uri, "creation_timestamp": 1600000000}}]}],
        "title": "A photo from Ann's story was added to her archive.",
    }
    files = {f"{FACEBOOK}/stories/archived_stories.json": as_json({"archived_stories_v2": [story]})}
    safe = is_safe(world, drive(world, {}, files | {uri: picture(1)}))
    assert not safe or kept(world, picture(1))


def test_facebooks_archive_as_a_plain_list_keeps_its_pictures_out(world):
    uri = f"{FACEBOOK}/posts/media/your_posts/1.jpg"
    media = [{"uri": uri, "creation_timestamp": 1600000000}]
    post = {"timestamp": 1600000000, "media": media, "label_values": [], "fbid": "1"}
    is_safe(
        world,
        drive(world, {}, {f"{FACEBOOK}/posts/archive.json": as_json([post]), uri: picture(1)}),
    )
    assert not imported(world, picture(1))


@pytest.mark.parametrize("end", ["_1_102_o.jpeg", "_2_101_o.mov"])
def test_an_edit_that_only_a_preview_shows_is_kept_beside_a_larger_preview(world, end):
    larger = movie(1, format="mov") if end.endswith("mov") else shot(1, (1024, 768))
    edit = shot(1, (600, 450), grey=True)
    files = photos_library({1: {"data": shot(1, (1280, 960))}})
    files[stored(1, ".plist", "resources/renders")] = RECIPE
    files |= {derivative("_1_105_c.jpeg"): edit, derivative(end): larger}
    assert len(larger) > len(edit)
    safe = is_safe(world, drive(world, {}, files))
    assert not safe or kept(world, edit) or kept(world, RECIPE)


def test_the_preview_of_an_edit_whose_render_is_ruined_is_kept(world):
    edit = shot(1, (600, 450), grey=True)
    files = photos_library({1: {"data": shot(1, (1280, 960))}})
    files[stored(1, ".plist", "resources/renders")] = RECIPE
    files[stored(1, "_1_201_a.jpeg", "resources/renders")] = bytes(50_000)
    safe = is_safe(world, drive(world, {}, files | {derivative("_1_105_c.jpeg"): edit}))
    assert not safe or kept(world, edit) or kept(world, RECIPE)


def test_the_only_clip_of_a_live_photo_is_no_preview_of_its_still(world):
    clip = movie(1, format="mov")
    files = photos_library({1: {"data": shot(1)}}) | {derivative("_2_101_o.mov"): clip}
    safe = is_safe(world, drive(world, {}, files), ignore="system")
    assert not safe or kept(world, clip)


def test_whatsapps_thumb_of_a_picture_that_is_gone_is_kept(world):
    chat = "AppDomainGroup-group.net.whatsapp.WhatsApp.shared/Message/Media/1@s.whatsapp.net/a/b"
    files = iphone_backup({f"{chat}/ab12.thumb": picture(1), f"{chat}/ab34.jpg": picture(2)})
    safe = is_safe(world, drive(world, {}, files), ignore="system")
    assert not safe or kept(world, picture(1))


def test_a_folder_named_in_a_phones_files_app_is_a_label(world):
    local = "AppDomainGroup-group.com.apple.FileProvider.LocalStorage/File Provider Storage"
    card = drive(world, {}, iphone_backup({f"{local}/Grans wedding 1958/scan1.jpg": picture(1)}))
    safe = is_safe(world, card, "--layout", "%Y/%m")
    assert not safe or "Grans wedding" in sidecars(world) + "".join(visible(world.root))


def test_iphotos_rating_arrives_or_is_listed_if_the_library_has_another(world):
    xmp = (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="1"/>'
        b"</rdf:RDF></x:xmpmeta>"
    )
    card = drive(world, {"a.jpg": shot(1), "a.jpg.xmp": xmp}, one_in_iphoto({"Rating": 4}))
    safe = is_safe(world, card, ignore="system")
    assert (
        not safe
        or kept(world, b"Rating>4")
        or kept(world, b'Rating="4')
        or kept(world, b"<integer>4")
    )


def test_an_iphoto_event_named_for_a_day_long_before_its_pictures_arrives(world):
    rolls = [{"RollName": "July 4, 1976", "KeyList": ["5"]}]
    files = one_in_iphoto(
        {"DateAsTimerInterval": since_2001(2009, 7, 1, 10)}, **{"List of Rolls": rolls}
    )
    safe = is_safe(world, drive(world, {}, files), ignore="system")
    assert not safe or kept(world, b"1976")


def test_the_date_typed_for_an_album_in_picasa_arrives_or_is_kept(world):
    ini = (
        b"[.album:0a1b]\r\nname=Wedding\r\ntoken=0a1b\r\ndate=1974-07-03T12:00:00+01:00\r\n"
        b"[a.jpg]\r\nalbums=0a1b\r\n"
    )
    safe = is_safe(world, drive(world, {}, {"Scans/a.jpg": picture(1), "Scans/.picasa.ini": ini}))
    assert not safe or kept(world, b"1974")


def test_an_icloud_album_does_not_go_to_a_namesake_while_parts_are_missing(world):
    part = "iCloud Photos Part 1 of 2"
    files = {
        f"{part}/Albums/Grans funeral.csv": b"Images\nIMG_0403.JPG\n",  # the one in part 2
        f"{part}/Photos/Photo Details.csv": b"imgName,hidden\nIMG_0403.JPG,no\n",
        f"{part}/Photos/IMG_0403.JPG": shot(1),
    }
    is_safe(world, drive(world, {}, files))
    assert "Grans funeral" not in sidecars(world)


def test_a_picture_with_no_suffix_that_iphoto_does_not_list_stays_out(world):
    files = one_in_iphoto({}) | {"iPhoto Library/Masters/2009/Scan 3": shot(2)}
    is_safe(world, drive(world, {}, files))
    assert not imported(world, shot(2))
