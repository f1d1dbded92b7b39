"""What `--ignore` gives up of an export, and what stays out of the library."""

from datetime import datetime

import pytest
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
    sidecars,
    stored,
)
from movies import movie
from pictures import encode, photo
from PIL import ExifTags, Image
from raws import dng
from tagged import picture, takeout
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
YEAR, ICLOUD = "Takeout/Google Photos/Photos from 2015", "iCloud Photos Part 1 of 1/Photos"
WORDS = "Gran at the gate"
REFERENCED = "alter table ZASSET add ZSAVEDASSETTYPE default 10"


def take(world, source, *options, ignore="system,deleted,private,cloud"):
    """Gives up all that can be, so the source must be safe to wipe afterwards."""
    how = "--merge", "--rest", world.base / "rest", "--ignore", ignore, *options, "--yes"
    assert "It is safe to wipe" in world.cli("import", source, "--to", world.root, *how).out


def imported(world, data):
    return data in visible(world.root).values()


def in_rest(world, data):
    return any(data in each for each in visible(world.base / "rest").values())


def under(folder, files):
    return {f"{folder}/{name}": data for name, data in files.items()}


def google(title, **more):
    return takeout("", title=title, **more)


def shot(seed):
    exif = Image.Exif()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Canon", "EOS 5D"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2009:07:0{seed} 10:00:00"
    return encode(photo(seed, (640, 480)), exif=exif)


def one_in_iphoto(files=(), entry=(), **lists):
    entries = {"5": {"ImagePath": f"{MAC}/Originals/2009/Roll 1/a.jpg"} | dict(entry)}
    return iphoto(entries, {"Originals/2009/Roll 1/a.jpg": shot(1)} | dict(files), **lists)


def one_in_photos(files=()):
    return photos_library({1: {"data": picture(1)}}) | under(BUNDLE, dict(files))


# A program's own files


OWNERS_FILES = {
    "a page beside a Takeout": lambda data: {"Takeout/Luigi.html": b"<!-- Google -->" + data},
    "keys of an empty list": lambda data: {"Takeout/Drive/a.json": b'{"%s": null}' % data},
    "a document in iPhoto": lambda data: one_in_iphoto({"Letters/Who is who.doc": data}),
    "a note in iPhoto": lambda data: one_in_iphoto({"Database/names.txt": data}),
    "a database of iPhoto": lambda data: one_in_iphoto({"Database/apdb/Library.apdb": data}),
    "an old database of iPhoto": lambda data: one_in_iphoto({"Library.data": data}),
    "a note on an album in Flickr": lambda data: flickr(
        "a_4123456789_o.jpg", albums=[{"title": "Peru", "note": data.decode()}]
    ),
    "a note in Photos": lambda data: one_in_photos({"resources/journals/names.txt": data}),
    "a document in Photos": lambda data: one_in_photos({"private/com.apple.a/caches/a.pdf": data}),
    "a document in an app": lambda data: iphone_backup({"AppDomain-a/Library/Caches/a.pdf": data}),
    "an app's data": lambda data: iphone_backup(
        {"AppDomain-a/Library/WebKit/a.localstorage": data}
    ),
    "a note in a phone's Photos": lambda data: phone({}, {"PhotoData/names.txt": data}),
    "a table among iCloud's memories": lambda data: {
        f"{ICLOUD}/Photo Details.csv": b"imgName\n",
        f"{ICLOUD}/../Memories/a.csv": b"who,where\n%s,home\n" % data,
    },
}


@pytest.mark.parametrize("kind", OWNERS_FILES)
def test_a_file_that_is_not_known_to_be_the_programs_goes_to_the_rest(world, kind):
    take(world, drive(world, {}, OWNERS_FILES[kind](WORDS.encode())))
    assert in_rest(world, WORDS.encode())


def test_the_files_that_programs_are_known_to_make_are_given_up(world):
    files = one_in_iphoto({"Thumb32Segment.data": b"x", "Caches/a.plist": b"x"})
    files |= one_in_photos({"resources/journals/Asset.plj": b"x"})
    files["Takeout/a.html"] = b'<div class="extracted-file-name">a.jpg</div>'
    take(world, drive(world, {}, files))
    assert not visible(world.base / "rest")


def test_a_cameras_picture_in_an_apps_cache_is_imported(world):
    files = under("AppDomain-a/Library/Caches", {"shot.jpg": shot(1), "icon.jpg": picture()})
    take(world, drive(world, {}, iphone_backup(files)))
    assert imported(world, shot(1)) and not imported(world, picture())


def test_a_website_with_a_photos_db_is_no_library(world):
    files = {"Site/database/photos.db": b"a gallery's", "Site/resources/a.jpg": shot(1)}
    take(world, drive(world, {}, files))
    assert imported(world, shot(1))


# Databases


@pytest.mark.parametrize(
    "script",
    [
        f"alter table ZADDITIONALASSETATTRIBUTES add ZACCESSIBILITYDESCRIPTION default '{WORDS}'",
        f"create table ZCLOUDSHAREDCOMMENT as select '{WORDS}' as ZCOMMENTTEXT",
        f"alter table ZASSET add ZNEWKINDOFNOTE varchar default '{WORDS}'",
        f"insert into ZGENERICALBUM values (9, 1508, '{WORDS}', 0)",
        f"create table ZMEMORY as select '{WORDS}' as ZTITLE, 1 as ZFAVORITE",
        f"create table [a; b] as select '{WORDS}'",
    ],
    ids=["alt text", "shared caption", "new column", "project", "memory", "odd table"],
)
def test_a_database_of_photos_with_words_that_were_not_read_is_kept(world, script):
    change_photos(card := drive(world, {}, one_in_photos()), script)
    take(world, card)
    assert imported(world, picture(1)) and in_rest(world, WORDS.encode())


@pytest.mark.parametrize(
    ("end", "data"), [(".pdf", b"%PDF-1.4"), (".jpeg", bytes(5000))], ids=["pdf", "ruined"]
)
def test_the_caption_of_an_original_that_goes_to_the_rest_is_kept(world, end, data):
    files = photos_library({1: {"stored": stored(1, end).split("/")[-2:], "caption": WORDS}})
    take(world, drive(world, {}, files | {stored(1, end): data}))
    assert in_rest(world, WORDS.encode())


@pytest.mark.parametrize(
    "more",
    [
        {"entry": {"Place": WORDS}},
        {"List of Places": [{"name": WORDS}]},
        {"List of Rolls": [{"RollName": "Roll 1", "RollPlace": WORDS}]},
        {"List of Albums": [{"AlbumName": WORDS, "Album Type": "Book", "KeyList": ["5"]}]},
    ],
)
def test_a_list_of_iphoto_with_words_that_were_not_read_is_kept(world, more):
    take(world, drive(world, {}, one_in_iphoto(**more)))
    assert in_rest(world, WORDS.encode())


@pytest.mark.parametrize("year", [1904, 1970])
@pytest.mark.parametrize("program", ["Photos", "phone", "iPhoto", "Flickr"])
def test_a_list_with_a_date_that_is_not_believed_is_kept(world, program, year):
    noon = datetime(year, 1, 1, 12)
    said = {"time": (noon - datetime(2001, 1, 1)).total_seconds(), "data": shot(1), "title": WORDS}
    export = {
        "Photos": photos_library({1: said}),
        "phone": phone({1: said}, {"DCIM/100APPLE/IMG_1.JPG": shot(1)}),
        "iPhoto": one_in_iphoto(entry={"DateAsTimerInterval": said["time"], "Caption": WORDS}),
        "Flickr": flickr("a_4123456789_o.jpg", date_taken=str(noon), name=WORDS),
    }
    take(world, drive(world, {}, export[program]))
    assert in_rest(world, WORDS.encode()) and f"{year}-01-01" not in sidecars(world)


def test_the_date_of_a_scan_in_photos_arrives_although_its_name_has_another(world):
    time = (datetime(1974, 7, 3) - datetime(2001, 1, 1)).total_seconds()
    said = {"data": picture(), "name": "Scan 2015-03-01 10.11.12.jpg", "time": time}
    take(world, drive(world, {}, photos_library({1: said})))
    assert "1974-07-03" in sidecars(world)


def test_the_folders_of_an_album_in_photos_arrive(world):
    card = drive(world, {}, photos_library({1: {"data": picture(), "album": "Day 1"}}))
    script = """alter table ZGENERICALBUM add ZPARENTFOLDER default 8;
        insert into ZGENERICALBUM values (8, 4000, 'Peru', 0, 9), (9, 4000, 'Honeymoon', 0, 8)"""
    change_photos(card, script)
    take(world, card)
    assert all(each in sidecars(world) for each in ("Albums/Day 1", "Folders/Peru", "Honeymoon"))


def test_the_folder_of_an_album_in_iphoto_arrives(world):
    albums = [{"AlbumName": "Peru", "Album Type": "Folder", "AlbumId": 3}]
    albums += [{"AlbumName": "Day 1", "Parent": 3, "KeyList": ["5"]}]
    take(world, drive(world, {}, one_in_iphoto(**{"List of Albums": albums})))
    assert "Folders/Peru" in sidecars(world)


# Previews


PREVIEWS = {
    "iPhoto": lambda original, preview: one_in_iphoto(
        {"Originals/2009/Roll 1/a.jpg": original, "Previews/2009/Roll 1/x7/a.jpg": preview}
    ),
    "phone": lambda original, preview: phone(
        {1: {}},
        {
            "DCIM/100APPLE/IMG_1.JPG": original,
            "PhotoData/Metadata/DCIM/100APPLE/IMG_1.JPG": preview,
        },
    ),
}


@pytest.mark.parametrize("program", PREVIEWS)
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_preview_is_imported_only_if_its_original_is_damaged(world, program, is_damaged):
    original, preview = shot(1)[: 9000 if is_damaged else None], encode(photo(1, (560, 420)))
    take(world, drive(world, {}, PREVIEWS[program](original, preview)))
    assert imported(world, preview) == is_damaged


def test_a_phones_preview_of_a_picture_in_the_cloud_is_imported(world):
    files = phone({1: {"caption": WORDS}}, {"PhotoData/Metadata/DCIM/100APPLE/IMG_1.JPG": shot(1)})
    take(world, drive(world, {}, files))
    assert imported(world, shot(1)) and WORDS in sidecars(world)


def test_an_edit_among_the_previews_of_a_renamed_iphoto_library_is_imported(world):
    files = one_in_iphoto({"Previews/2009/Roll 1/a.jpg": picture(2)})
    take(world, drive(world, {}, {n.replace("Library", "old"): d for n, d in files.items()}))
    assert imported(world, picture(2))


# Hidden and deleted pictures


def archived(key):
    entry = {"uri": "media/202009/1.jpg", "creation_timestamp": 16 * 10**8}
    return {entry["uri"]: shot(2), "a.json": as_json({key: [{"media": [entry]}]})}


def locked(name, edit):
    files = {
        name: picture(1),
        edit: shot(2),
        f"{name[:46]}.json": google(name, inLockedFolder=True),
    }
    return under(YEAR, files)


def icloud(rows, files):
    return under(ICLOUD, files | {"Photo Details.csv": b"imgName,deleted\n" + rows})


LONG = "Screenshot_20200101-120000_Samsung Internet"
PUT_AWAY = {
    "Instagram's archive": lambda: archived("ig_archived_post_media"),
    "Facebook's trash": lambda: archived("trash_v2"),
    "an original of Picasa 2": lambda: {
        "p/Originals/a.jpg": shot(2),
        "p/Picasa.ini": b"[a.jpg]\nhidden=yes\n",
    },
    "a hidden folder of Picasa": lambda: {
        "p/a.jpg": shot(2),
        "p/.picasa.ini": b"[Picasa]\nP2category=Hidden Folders\n",
    },
    "a locked folder": lambda: {"Takeout/Google Photos/Locked Folder/a.jpg": shot(2)},
    "a locked folder elsewhere": lambda: {
        "p/a.jpg": shot(2),
        "p/metadata.json": b'{"title": "Locked Folder"}',
    },
    "two deleted of one name": lambda: icloud(
        b"a.jpg,yes\na.jpg,yes\n", {"a.jpg": picture(), "a(1).jpg": shot(2)}
    ),
}


@pytest.mark.parametrize("kind", PUT_AWAY)
def test_a_picture_that_was_put_away_is_given_up(world, kind):
    take(world, drive(world, {}, PUT_AWAY[kind]()))
    assert not imported(world, shot(2)) and not in_rest(world, shot(2))


PERHAPS_PUT_AWAY = {
    "an edit in Czech": lambda: locked("a.jpg", "a-upraveno.jpg"),
    "an edit in another format": lambda: locked("a.png", "a-edited.jpg"),
    "an edit whose mark was cut": lambda: locked(f"{LONG}.jpg", f"{LONG}-edi.jpg"),
    "an edit of Apple's": lambda: icloud(
        b"IMG_1.JPG,yes\n", {"IMG_1.JPG": picture(), "IMG_E1.JPG": shot(2)}
    ),
    "one of two of a name": lambda: icloud(
        b"a.jpg,no\na.jpg,yes\n", {"a.jpg": picture(), "a(1).jpg": shot(2)}
    ),
    "a name in two tables": lambda: icloud(
        b"a.jpg,yes\n", {"a.jpg": shot(2), "Photo Details-1.csv": b"imgName,deleted\na.jpg,no\n"}
    ),
    "a namesake in iPhoto": lambda: one_in_iphoto({"Auto Import/a.jpg": shot(2)}),
    "a preview of another roll": lambda: one_in_iphoto({"Data/2009/Roll 2/a.jpg": shot(2)}),
    "a preview that Photos does not list": lambda: (
        one_in_photos() | {stored(2, "_1_105_c.jpeg", "resources/derivatives"): shot(2)}
    ),
    "a library without its database": lambda: {stored(1): shot(2)},
    "a preview that a phone does not list": lambda: phone(
        {}, {"PhotoData/Thumbnails/V2/DCIM/100APPLE/IMG_1.JPG/5005.JPG": shot(2)}
    ),
    "an edit that a phone does not list": lambda: phone(
        {}, {"PhotoData/Mutations/DCIM/100APPLE/IMG_1/Adjustments/a.jpg": shot(2)}
    ),
}


@pytest.mark.parametrize("kind", PERHAPS_PUT_AWAY)
def test_a_picture_that_may_be_hidden_is_neither_imported_nor_given_up(world, kind):
    take(world, card := drive(world, {}, PERHAPS_PUT_AWAY[kind]()))
    assert not imported(world, shot(2)) and in_rest(world, shot(2))
    take(world, card, "--include", "private")
    assert imported(world, shot(2))


def test_naming_iphotos_originals_keeps_hidden_pictures_out(world):
    card = drive(world, {}, one_in_iphoto({"Originals/2009/Roll 1/b.jpg": picture(2)}))
    take(world, card / "iPhoto Library/Originals")
    assert imported(world, shot(1)) and not imported(world, picture(2))


@pytest.mark.parametrize(
    ("folder", "copies"),
    [("/Volumes/Ext/Scans", ["Scans"]), ("/Users/ann", ["Monday/Users/ann", "Friday/Users/ann"])],
)
def test_a_hidden_referenced_picture_stays_out_wherever_it_is_now(world, folder, copies):
    files = photos_library({1: {"stored": (folder, "a.jpg"), "hidden": 1}})
    card = drive(world, {}, files | {f"{each}/a.jpg": picture() for each in copies})
    change_photos(card, REFERENCED)
    take(world, card)
    assert not imported(world, picture())


def test_a_picture_that_one_library_shows_is_not_deleted_for_another(world):
    files = photos_library({1: {"stored": ("/Users/ann", "a.jpg"), "trashed": 1}})
    files |= iphoto({"5": {"ImagePath": "/Users/ann/a.jpg"}}, {"Data/b.jpg": picture(1)})
    change_photos(card := drive(world, {}, files | {"Users/ann/a.jpg": shot(2)}), REFERENCED)
    take(world, card)
    assert in_rest(world, shot(2))


def test_an_edit_with_its_own_json_is_not_deleted_with_its_original(world):
    files = {"a.jpg": picture(1), "a.jpg.json": google("a.jpg", trashed=True)}
    files |= {"a-edited.jpg": picture(2), "a-edited.jpg.json": google("a-edited.jpg")}
    take(world, drive(world, {}, under(YEAR, files)))
    assert imported(world, picture(2)) and not imported(world, files["a.jpg.json"])


@pytest.mark.parametrize("program", ["Picasa", "iCloud", "Takeout", "iPhoto"])
@pytest.mark.parametrize("second", ["a.dng", "a.mov"])
@pytest.mark.parametrize("is_still_shown", [False, True])
def test_two_files_of_one_stem_are_shown_or_withheld_each_by_itself(
    world, program, second, is_still_shown
):
    files = {"a.jpg": picture(), second: dng() if second == "a.dng" else movie()}
    away, shown = reversed(files) if is_still_shown else files
    notes = {f"{away}.json": google(away, trashed=True), f"{shown}.json": google(shown)}
    export = {
        "Picasa": under("p", files | {".picasa.ini": f"[{away}]\nhidden=yes\n".encode()}),
        "iCloud": icloud(f"{away},yes\n{shown},no\n".encode(), files),
        "Takeout": under(YEAR, files | notes),
        "iPhoto": iphoto({"5": {"ImagePath": f"{MAC}/Masters/{shown}"}}, under("Masters", files)),
    }
    take(world, drive(world, {}, export[program]))
    is_a_guess = program == "Picasa" and not is_still_shown  # it names only what is hidden
    assert imported(world, files[shown]) != is_a_guess
    assert in_rest(world, files[shown]) == is_a_guess and not imported(world, files[away])
    assert not imported(world, notes[f"{away}.json"])


def test_a_hidden_picture_and_its_raw_file_keep_one_stem_if_they_are_included(world):
    files = {"a.jpg": picture(), "a.dng": dng(), ".picasa.ini": b"[a.jpg]\nhidden=yes\n"}
    take(world, drive(world, {}, files), "--include", "private")
    assert set(visible(world.root)) == {"a.jpg", "a.dng"}


@pytest.mark.parametrize("still", ["whole", "ruined", "excluded", "seen by Picasa"])
def test_a_clip_of_which_nothing_is_said_stays_out_with_its_locked_still(world, still):
    files = {"a.jpg": bytes(5000) if still == "ruined" else picture(), "a.mov": movie()}
    files["a.jpg.json"] = google("a.jpg", inLockedFolder=True)
    files |= {".picasa.ini": b"[a.jpg]\nwidth=240\n"} if still == "seen by Picasa" else {}
    options = ("--exclude", "*.jpg") if still == "excluded" else ()
    take(world, drive(world, {}, under(YEAR, files)), *options)
    assert not visible(world.root)
