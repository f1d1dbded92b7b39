"""Exports that were copied in part, cut short, saved again or mixed with other folders."""

import hashlib

import pytest
from archives import zipped
from commands import drive
from exports import (
    BUNDLE,
    MAC,
    ROLL,
    as_json,
    iphone_backup,
    iphoto,
    phone,
    photos_library,
    sidecars,
    stored,
)
from pictures import encode, photo
from PIL import Image
from tagged import picture, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
SECRET = picture(3)
DETAILS = b"imgName,favorite,hidden,deleted,originalCreationDate\n"
ROW = 'IMG_{}.JPG,no,{},no,"Thursday January 1,2015 11:00 AM GMT"\n'


def take(world, source, *options):
    """Whether it is called safe to wipe."""
    how = "--merge", "--rest", world.base / "rest", *options, "--yes"
    said = world.cli("import", source, "--to", world.root, *how, code=None)
    return "It is safe to wipe" in said.out


def everything(world):
    rest = world.base / "rest"
    return visible(world.root) | (visible(rest) if rest.exists() else {})


def has_words(world, words):
    return any(words in n or words.encode() in data for n, data in everything(world).items())


def leaked(world):
    return [name for name, data in visible(world.root).items() if data == SECRET]


@pytest.mark.parametrize("library", [{}, {"2015/a.jpg": picture(1)}], ids=["new", "known"])
def test_iclouds_photos_folder_on_a_drive_does_not_silence_the_drives_labels(world, library):
    files = {
        "Photos/IMG_1.JPG": picture(0),
        "Photos/Photo Details.csv": DETAILS + ROW.format(1, "no").encode(),
        "Lake Como with Gran/a.jpg": picture(1),
    }
    is_safe = take(world, drive(world, library, files), "--layout", "%Y")
    assert has_words(world, "Lake Como with Gran") or not is_safe


def test_a_folder_that_was_dragged_into_iphotos_originals_is_not_given_up(world):
    name = "Originals/2008/Roll 1/a.jpg"
    files = {name: picture(0), "Originals/2008/Scans of Gran/b.jpg": picture(1)}
    source = drive(world, {}, iphoto({"5": {"ImagePath": f"{MAC}/{name}"}}, files))
    is_safe = take(world, source, "--ignore", "system,private")
    assert picture(1) in everything(world).values() or not is_safe


@pytest.mark.parametrize(
    "name, data", [("a.jpg", picture()), ("a.m4a", b"\0\0\0\x14ftypM4A voice")], ids=["jpg", "m4a"]
)
def test_an_apps_own_folder_that_ends_in_app_has_its_owners_files(world, name, data):
    path = f"AppDomain-com.diary.app/Library/Application Support/com.diary.app/entries/{name}"
    is_safe = take(world, drive(world, {}, iphone_backup({path: data})), "--ignore", "system")
    assert data in everything(world).values() or not is_safe


def hidden_on_a_phone(**more):
    return phone(
        {1: {"hidden": 1}, 2: {}},
        {"DCIM/100APPLE/IMG_1.JPG": SECRET, "DCIM/100APPLE/IMG_2.JPG": picture(1)} | more,
    )


def test_an_interrupted_backup_keeps_hidden_pictures_out(world):
    files = hidden_on_a_phone()
    id = hashlib.sha1(f"{ROLL}/DCIM/100APPLE/IMG_1.JPG".encode()).hexdigest()
    take(world, drive(world, {}, files | {f"0008/Snapshot/{id[:2]}/{id}": SECRET}))
    assert not leaked(world)


def test_a_backup_that_lacks_its_manifest_keeps_hidden_pictures_out(world):
    files = hidden_on_a_phone()
    del files["0008/Manifest.db"]
    take(world, drive(world, {}, files))
    assert not leaked(world)


def instagram():
    uri = "media/archived_posts/202009/1.jpg"
    posts = [{"media": [{"uri": uri, "creation_timestamp": 16 * 10**8, "title": ""}]}]
    return {uri: SECRET, "content/archived_posts.json": as_json({"ig_archived_post_media": posts})}


def test_naming_instagrams_media_keeps_archived_pictures_out(world):
    take(world, drive(world, {}, instagram()) / "media")
    assert not leaked(world)


def test_facebooks_archive_that_begins_with_text_posts_keeps_its_pictures_out(world):
    uri = "posts/media/your_posts/1.jpg"
    words = {
        "timestamp": 16 * 10**8,
        "data": [{"post": "What a day. " * 12}],
        "title": "Ann updated her status.",
    }
    media = {"media": {"uri": uri, "creation_timestamp": 15 * 10**8}}
    posts = [words] * 100 + [{"timestamp": 15 * 10**8, "attachments": [{"data": [media]}]}]
    take(
        world, drive(world, {}, {uri: SECRET, "posts/archive.json": as_json({"archive_v2": posts})})
    )
    assert not leaked(world)


def test_picasas_hidden_picture_in_a_zip_from_explorer_stays_out(world):
    name = "Дача.jpg"
    data = zipped({"Ours/XXXX.jpg": SECRET, "Ours/.picasa.ini": f"[{name}]\nhidden=yes\n".encode()})
    take(world, drive(world, {}, {"old.zip": data.replace(b"XXXX.jpg", name.encode("cp866"))}))
    assert not leaked(world)


def test_iclouds_table_that_was_saved_by_excel_keeps_hidden_pictures_out(world):
    table = b"imgName;favorite;hidden;deleted\r\nIMG_1.JPG;no;yes;no\r\n"
    take(
        world,
        drive(
            world, {}, {"iCloud/Photos/IMG_1.JPG": SECRET, "iCloud/Photos/Photo Details.csv": table}
        ),
    )
    assert not leaked(world)


def test_a_translated_locked_folder_stays_out_if_its_json_is_in_a_missing_part(world):
    folder = "Takeout/Google Fotos/Gesperrter Ordner"
    second = {
        f"{folder}/a.jpg": SECRET,
        f"{folder}/b.jpg": picture(1),
        f"{folder}/b.jpg.json": takeout("", title="b.jpg", inLockedFolder=True),
    }
    take(world, drive(world, {}, {"takeout-20240101T120000Z-002.zip": zipped(second)}))
    assert not leaked(world)


def test_facebooks_camera_arrives_or_is_kept(world):
    exif = {
        "camera_make": "Canon",
        "camera_model": "EOS 5D",
        "iso": 400,
        "taken_timestamp": 14 * 10**8,
    }
    entry = {
        "uri": "posts/media/Italy_1/1.jpg",
        "creation_timestamp": 16 * 10**8,
        "media_metadata": {"photo_metadata": {"exif_data": [exif]}},
    }
    files = {
        entry["uri"]: picture(),
        "posts/album/0.json": as_json({"name": "Italy", "photos": [entry]}),
    }
    assert not take(world, drive(world, {}, files)) or has_words(world, "EOS 5D")


def test_the_date_of_a_folder_in_picasa_arrives_or_is_kept(world):
    ini = b"[Picasa]\nname=Scans\ndate=27224.500000\n[a.jpg]\nstar=yes\n"  # 14 July 1974
    is_safe = take(world, drive(world, {}, {"Scans/a.jpg": picture(), "Scans/.picasa.ini": ini}))
    assert has_words(world, "1974") or has_words(world, "27224") or not is_safe


@pytest.mark.parametrize("what", ["label", "standing"])
def test_photos_originals_on_a_drive_do_not_claim_the_whole_drive(world, what):
    files = {
        stored(1).removeprefix(f"{BUNDLE}/"): picture(0),
        "Lake Como with Gran/a.jpg": picture(1),
    }
    source = drive(world, {}, files)
    if what == "standing":
        rows = world.json("missing", source, code=None)
        assert [row["why"] for row in rows if row["file"].endswith("a.jpg")] == ["new"], rows
    else:
        is_safe = take(world, source, "--layout", "%Y", "--include", "private")
        assert has_words(world, "Lake Como with Gran") or not is_safe


def test_an_icloud_memory_that_its_owner_named_is_kept(world):
    files = {
        "iCloud/Photos/IMG_1.JPG": picture(),
        "iCloud/Photos/Photo Details.csv": DETAILS + ROW.format(1, "no").encode(),
        "iCloud/Memories/Grans last summer.csv": b"imageName\nIMG_1.JPG\n",
    }
    is_safe = take(world, drive(world, {}, files), "--ignore", "system")
    assert has_words(world, "Grans last summer") or not is_safe


def test_a_pin_that_was_moved_in_photos_arrives_or_is_kept(world):
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (51.0, 30.0, 0.0), 3: "E", 4: (7.0, 0.0, 0.0)})
    files = photos_library(
        {1: {"data": encode(photo(0, (240, 180)), exif=exif), "place": (51.5008, 7.0)}}
    )
    is_safe = take(world, drive(world, {}, files), "--ignore", "system")
    assert "GPSLatitude" in sidecars(world) or has_words(world, "Photos.sqlite") or not is_safe


def test_a_year_folder_beside_iphotos_files_is_not_given_up(world):
    """The library was made straight in Pictures, where its owner has folders too."""
    name = "Originals/2008/Roll 1/a.jpg"
    files = {name: picture(0), "2012/Wedding/b.jpg": picture(1)}
    files = iphoto({"5": {"ImagePath": f"/Users/ann/Pictures/{name}"}}, files)
    files = {path.replace("iPhoto Library", "Pictures"): data for path, data in files.items()}
    is_safe = take(world, drive(world, {}, files), "--ignore", "system,private")
    assert picture(1) in everything(world).values() or not is_safe
