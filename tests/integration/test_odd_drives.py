"""Odd places and options that the verdict, `check --backup` and `gone` must get right."""

import io
import shutil

import pytest
from archives import zipped
from commands import cleaned, drive, lacks
from headers import still, tiff
from movies import encoded, frames
from pictures import encode, photo, put
from PIL import Image, ImageDraw
from systems import own
from tagged import picture, sidecar, takeout
from world import name_in, visible

pytestmark = pytest.mark.usefixtures("jobs_here")
WINDOWS = {"Windows/System32/a.dll": b"MZ"}
LINUX = {"etc/passwd": b"root", "usr/bin/ls": b"ELF"}


def run(world, *args):
    said = world.cli(*args, code=None)
    return said.out + said.err


def take(world, *args):
    return run(world, "import", *args, "--to", world.root, "--yes")


def shot():
    return still(tiff({"Make": "Kodak"}, DateTimeOriginal="2004:05:06 10:00:00"))


def gone(world):
    world.once(), world.once()
    return [name_in(event["path"], world.root) for event in world.events("gone")]


def test_a_copy_in_a_trash_below_the_rest_does_not_count(world):
    card = drive(world, {}, {"Will.docx": b"will"})
    put(world.base / "ann/.local/share/Trash/files/Will.docx", b"will")
    assert "safe to wipe" not in run(world, "missing", card, "--rest", world.base / "ann")


def test_a_cameras_picture_in_a_zip_is_no_programs(world):
    files = {"Users/Ann/AppData/Local/Temp/Wedding.zip": zipped({"a.jpg": shot()})}
    said = take(world, drive(world, {}, WINDOWS | files), "--ignore", "system")
    assert shot() in visible(world.root).values() or "safe to wipe" not in said


def test_rest_with_ignore_other_still_copies_the_documents(world):
    card, rest = drive(world, {}, {"Will.docx": b"will"}), world.base / "rest"
    (card / "link").symlink_to("Will.docx")
    take(world, card, "--rest", rest, "--ignore", "other")
    assert (rest / "card/Will.docx").exists()


def test_one_picture_with_two_files_is_gone_once(world):
    paths = [world.put(f"{n}/a.jpg", picture()) for n in ("Rome", "Best of")]
    world.once()
    for path in paths:
        path.unlink()
    gone(world)
    assert world.json("status")[0]["gone"] == 1


def test_exclude_gives_up_no_recording_or_text_that_only_shares_a_name(world):
    files = {"Talk.png": picture(format="PNG"), "Talk.txt": b"words", "Talk.wav": b"RIFF"}
    said = take(world, drive(world, {}, files), "--exclude", "*.png", "--rest", world.base / "rest")
    assert "3 left out by *.png" not in said


@pytest.mark.parametrize(
    "name",
    [
        "Program Files/Netscape/Users/ann/Mail/Inbox",
        "Windows/Application Data/Thunderbird/Profiles/x.default/Mail/Local Folders/Inbox",
        "Windows/Bureau/Testament.doc",
        "Recovery/Thesis.docx",
        "Program Files/App/My letter.docx",
        "Program Files/HP/My Scans/tax.pdf",
    ],
)
def test_mail_and_documents_are_the_owners(world, name):
    assert lacks(world, drive(world, {}, WINDOWS | {name: b"words"}))[name] == "other"


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_a_cameras_png_or_webp_is_no_programs(world, kind):
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x010F] = "Canon"
    exif.get_ifd(0x8769)[0x9003] = "2010:01:02 03:04:05"
    Image.open(io.BytesIO(picture())).save(data, kind, exif=exif.tobytes())
    name = f"Users/Ann/AppData/Local/Temp/a.{kind.lower()}"
    assert lacks(world, drive(world, {}, {name: data.getvalue()}))[name] == "new"


@pytest.mark.parametrize("trash", [".local/share/Trash/files", "RECYCLER/S-1-5", "files_trashbin"])
def test_a_file_in_the_backups_trash_is_no_backup(world, trash):
    cleaned(world, {"a.jpg": picture()})
    put(world.base / "usb" / trash / "a.jpg", picture())
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


def test_an_indexed_picture_needs_a_backup_whatever_its_folder_is_called(world):
    cleaned(world, {"b.jpg": picture(1), "#Snapshots/a.jpg": picture()})
    put(world.base / "usb/b.jpg", picture(1))
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


def test_two_pictures_that_went_from_one_path_count_as_two(world):
    world.put("keep.jpg", picture(5))
    for number in (0, 1):
        path = world.put("IMG_0001.jpg", picture(number))
        world.once()
        path.unlink()
        gone(world)
    assert world.json("status")[0]["gone"] == 2


def test_excluding_the_json_files_keeps_deleted_pictures_out(world):
    card = drive(world, {}, {"a.jpg": picture(), "a.jpg.json": takeout("", trashed=True)})
    take(world, card, "--exclude", "*.json")
    assert not list(visible(world.root))


def test_a_document_in_a_folder_called_bin_reaches_the_rest(world):
    card = drive(world, {}, {"Projects/Bin/Will.docx": b"will"})
    said = take(world, card, "--rest", world.base / "rest", "--include", "deleted")
    assert "safe to wipe" in said


def test_the_rest_of_an_old_librarys_quarantine_is_found_again(world):
    card = drive(world, {}, {".dedupd-quarantine/files/x/notes.txt": b"words"})
    assert "safe to wipe" in take(world, card, "--rest", world.base / "rest")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("Program Files/HP/My Scans/a.jpg", "new"),
        ("Program Files/ArcSoft/IMG_0042.JPG", "new"),
        ("Users/Public/Pictures/Sample Pictures/Grandad.jpg", "new"),
        ("Users/Ann/AppData/Local/Temp/scan.jpg", "new"),
        ("Users/Public/Pictures/Sample Pictures/Koala.jpg", "system"),
        ("Windows/Web/Wallpaper/img100.jpg", "system"),
        ("Program Files/HP/Scan/scan.jpg", "system"),
    ],
)
def test_a_scan_among_a_programs_files_is_the_owners(world, name, why):
    assert lacks(world, drive(world, {}, WINDOWS | {name: picture()}))[name] == why


def test_the_plan_names_the_folders_of_the_pictures_that_it_gives_up(world):
    card = drive(world, {}, WINDOWS | {"Program Files/Viewer/a.jpg": picture(), "b.jpg": shot()})
    said = run(world, "import", card, "--to", world.root, "--ignore", "system")
    assert own("Program Files/Viewer (1)") in said


def is_kept_or_not_safe(world, files, data):
    rest = world.base / "rest"
    said = take(world, drive(world, {}, files), "--rest", rest, "--ignore", "system")
    kept = [*visible(rest).values(), *visible(world.root).values()]
    return data in kept or "It is safe to wipe" not in said


@pytest.mark.parametrize(
    "name",
    [
        "Program Files/HP/My Scans/Driving licence.pdf",
        "Windows/Bureau/Lettre a Eulalie.doc",
        "Recovery/Girl Guides/Accounts.xls",
        "Recovery/Wedding speech.key",
    ],
)
def test_a_word_in_its_name_does_not_make_a_document_a_programs(world, name):
    assert is_kept_or_not_safe(world, WINDOWS | {name: b"words"}, b"words")


@pytest.mark.parametrize(
    "name",
    [
        "Program Files/Yahoo!/Messenger/Profiles/ann/Archive/Messages/bob/20050101-ann.dat",
        "Program Files/IncrediMail/Data/Identities/{1}/Message Store/Inbox.imm",
    ],
)
def test_messages_beside_their_program_are_the_owners(world, name):
    assert is_kept_or_not_safe(world, WINDOWS | {name: b"words"}, b"words")


def test_a_home_folder_below_usr_is_the_owners(world):
    files = {"etc/passwd": b"x", "usr/bin/ls": b"y", "usr/home/ann/Documents/Will.docx": b"will"}
    assert is_kept_or_not_safe(world, files, b"will")


@pytest.mark.parametrize(
    "name",
    [
        "Users/Ann/AppData/Local/Microsoft/Windows/Burn/Burn/Family/Scan 1.jpg",
        "SteamLibrary/steamapps/common/Game/Screenshots/Screenshot 1.jpg",
    ],
)
def test_a_telling_name_counts_in_a_programs_folder(world, name):
    data = picture() if name.endswith("jpg") else b"words"
    assert is_kept_or_not_safe(world, WINDOWS | {name: data}, data)


def test_a_library_folder_called_trash_does_not_make_the_backups_trash_count(world):
    cleaned(world, {"a.jpg": picture(), "Beach cleanup/Trash/b.jpg": picture(1)})
    put(world.base / "usb/Beach cleanup/Trash/b.jpg", picture(1))
    put(world.base / "usb/.local/share/Trash/files/a.jpg", picture())
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


def test_a_small_copy_whose_original_stays_is_not_gone(world):
    world.put("Rome/a.jpg", picture())
    small = world.put("Mail/a.jpg", picture(small=True))
    world.once()
    small.unlink()
    assert gone(world) == []


def test_one_picture_under_two_sets_of_tags_is_gone_once(world):
    world.put("k.jpg", picture(3))
    paths = [world.put("a/a.jpg", picture(0, "x")), world.put("b/a.jpg", picture(0, "y"))]
    world.once()
    for path in paths:
        path.unlink()
    assert len(gone(world)) == 1


def test_a_workbook_with_macros_is_a_document(world):
    files = WINDOWS | {"Users/Ann/AppData/Local/Temp/Budget.xlsm": b"words"}
    assert is_kept_or_not_safe(world, files, b"words")


@pytest.mark.parametrize("how", ["--yes", "nothing else to copy"])
def test_the_folders_of_the_pictures_that_are_given_up_are_named(world, how):
    files = {"Program Files/Viewer/a.jpg": picture()} | (
        {"b.jpg": shot()} if how == "--yes" else {}
    )
    card, yes = drive(world, {}, WINDOWS | files), ["--yes"] * (how == "--yes")
    said = run(world, "import", card, "--to", world.root, "--ignore", "system", *yes)
    assert "It is safe to wipe" in said
    assert own("Program Files/Viewer") in said


def test_a_diary_is_not_given_up_with_a_picture_of_its_name(world):
    files = {"Program Files/App/diary.jpg": picture(), "Program Files/App/diary.txt": b"words"}
    assert is_kept_or_not_safe(world, WINDOWS | files, b"words")


def test_the_plan_does_not_call_left_out_what_it_copies(world):
    card, rest = drive(world, {}, {"Bin/Will.docx": b"will"}), world.base / "rest"
    said = run(world, "import", card, "--to", world.root, "--rest", rest, "--include", "deleted")
    assert "would add" in said
    assert "Left out" not in said


def test_a_cut_zip_with_a_cameras_picture_is_no_programs(world):
    cut, rest = zipped({"a.jpg": shot(), "b.jpg": picture()})[:-3000], world.base / "rest"
    card = drive(world, {}, WINDOWS | {"Recovery/Photos.zip": cut})
    said = take(world, card, "--rest", rest, "--ignore", "system")
    assert "It is safe to wipe" not in said or cut in visible(rest).values()


def is_kept_or_named(world, name, data=b"the owner's"):
    card, rest = drive(world, {}, WINDOWS | {name: data}), world.base / "rest"
    said = take(world, card, "--ignore", "system", "--rest", rest, "--all")
    is_kept = rest.exists() and data in visible(rest).values()
    return is_kept or "It is safe to wipe" not in said or own(name.rpartition("/")[0]) in said


@pytest.mark.parametrize(
    "name",
    [
        "Recovery/Thesis/chapter1.tex",
        "Program Files/Intuit/Quicken/QDATA.QDB",
        "Program Files/TurboTax/Smith 2004.tax",
        "Program Files/Lotus/Notes/Data/archive.nsf",
    ],
)
def test_accounts_mail_and_work_beside_programs_are_not_given_up_in_silence(world, name):
    assert is_kept_or_named(world, name)


def test_a_folder_in_documents_is_no_macs_log_folder(world):
    assert is_kept_or_named(world, "Users/ann/Documents/Library/Logs/Loans 2019.csv")


@pytest.mark.parametrize("format", ["PNG", "BMP"])
def test_every_folder_of_pictures_that_are_given_up_is_named(world, format):
    files = {"Windows/Web/img0.jpg": picture(1)}
    files[f"Recovery/Wedding/Oma.{format.lower()}"] = encode(photo(2, (1600, 1200)), format)
    said = take(world, drive(world, {}, WINDOWS | files), "--ignore", "system", "--all")
    assert "taken for a program's are in" in said
    assert own("Recovery/Wedding") in said


def test_a_linked_folder_that_the_backup_lacks_is_mentioned(world):
    put(world.base / "big disk/Wedding/a.jpg", picture(4))
    (world.root / "Wedding").symlink_to(world.base / "big disk/Wedding")
    cleaned(world, {"k.jpg": picture(1)})
    put(world.base / "usb/k.jpg", picture(1))
    said = run(world, "check", "--backup", world.base / "usb")
    assert "has all" not in said or "Wedding" in said


def test_an_old_version_that_syncthing_will_expire_is_no_backup(world):
    cleaned(world, {"k.jpg": picture(1)})
    put(world.base / "usb/k.jpg", picture(1)[:-500])
    put(world.base / "usb/.stversions/k~20200101-120000.jpg", picture(1))
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


def test_a_picture_that_came_back_larger_is_no_longer_gone(world):
    world.put("k.jpg", picture(2))
    path = world.put("a.jpg", picture(1, small=True))
    world.once()
    path.unlink()
    assert gone(world) == ["a.jpg"]
    world.put("a.jpg", picture(1))
    world.once()
    assert world.json("status")[0]["gone"] == 0


def is_lost(world, files, data):
    said = take(world, drive(world, {}, files), "--rest", world.base / "rest", "--ignore", "system")
    kept = [*visible(world.root).values(), *visible(world.base / "rest").values()]
    return "It is safe to wipe" in said and data not in kept


def test_a_document_is_its_owners_though_an_android_apps_name_ends_in_app(world):
    files = {"Android/data/com.scanner.app/cache/Contract.pdf": b"mine"}
    assert not is_lost(world, files, b"mine")


def test_a_document_in_a_programs_docs_folder_is_no_manual(world):
    assert not is_lost(world, WINDOWS | {"Program Files/WordPerfect/Docs/Will.wpd": b"x"}, b"x")


def test_a_document_that_is_a_folder_is_a_document(world):
    files = {"Users/ann/Library/Caches/Recovered/Thesis.pages/index.xml.gz": b"mine"}
    assert not is_lost(world, files, b"mine")


def test_my_scans_is_its_owners_in_a_marked_cache_too(world):
    files = {"work/CACHEDIR.TAG": b"Signature: 8a477f597d28d172789f06886806bc55"}
    scan = picture(format="PNG")
    assert not is_lost(world, files | {"work/My Scans/Scan 1.png": scan}, scan)


def test_a_picture_in_a_mail_of_eudoras_is_its_owners(world):
    folder = "Program Files/Qualcomm/Eudora"
    files = {f"{folder}/In.mbx": b"From ann", f"{folder}/Embedded/Oma.jpg": picture()}
    assert not is_lost(world, WINDOWS | files, picture())


def test_a_folder_named_library_on_the_desktop_is_no_cache(world):
    files = {"Users/ann/Desktop/Library/Logs/Reading 2019.txt": b"mine"}
    assert not is_lost(world, WINDOWS | files, b"mine")


def test_a_backup_does_not_have_all_if_a_linked_picture_was_passed_over(world):
    world.put("k.jpg", picture(1))
    (world.root / "a.jpg").symlink_to(put(world.base / "elsewhere/a.jpg", picture()))
    world.once()
    put(world.base / "usb/k.jpg", picture(1))
    said = run(world, "check", "--backup", world.base / "usb")
    assert "has all" not in said or "a.jpg" in said


def test_a_whole_backup_under_another_name_lacks_nothing(world):
    world.put("k.jpg", picture(1))
    world.put("Deleted/a.jpg", picture())
    world.once()
    shutil.copytree(world.root, world.base / "usb/2026-01-01")
    assert "has all" in run(world, "check", "--backup", world.base / "usb")


def test_the_rest_is_found_when_the_drive_is_mounted_under_another_name(world):
    card = drive(world, {}, {"Temp/x.doc": b"one"})
    assert "It is safe to wipe" in take(world, card, "--rest", world.base / "rest")
    again = card.rename(world.base / "card1")
    assert "It is safe to wipe" in run(world, "missing", again, "--rest", world.base / "rest")


def test_a_sidecar_is_not_said_to_match_its_pictures_pattern(world):
    files = {"a.jpg": picture(), "a.jpg.xmp": sidecar("x"), "b.png": picture(1, format="PNG")}
    assert "2 left out by *.jpg" in take(world, drive(world, {}, files), "--exclude", "*.jpg")


def is_lost_in_silence(world, system, name, data, ignore):
    card, rest = drive(world, {}, system | {name: data}), world.base / "rest"
    said = take(world, card, "--ignore", ignore, "--rest", rest)
    is_kept = data in (*visible(world.root).values(), *visible(rest).values())
    return "safe to wipe" in said and not is_kept and own(name.rpartition("/")[0]) not in said


@pytest.mark.parametrize("name", ["Users/Bin/Pictures/Wedding/a.jpg", "Art/Recycled/a.jpg"])
def test_a_folder_that_is_only_named_like_a_trash_is_not_given_up_in_silence(world, name):
    assert not is_lost_in_silence(world, WINDOWS, name, shot(), "system,deleted")


@pytest.mark.parametrize("kind", ["rar", "7z", "zip.001", "zip"])
def test_an_archive_that_was_not_read_is_no_programs(world, kind):
    cut = zipped({"in.zip": zipped({"a.jpg": shot()})[:-40]})
    data = {"rar": b"Rar!\x1a\x07\0", "7z": b"7z\xbc\xaf\x27\x1c", "zip": cut}
    name = f"Users/Ann/AppData/Local/Temp/Wedding photos.{kind}"
    data = data.get(kind, zipped({"a.jpg": shot()}))
    assert not is_lost_in_silence(world, WINDOWS, name, data, "system")


@pytest.mark.parametrize("name", ["Documents/Memoirs.txt", "Drawings/Mia age 4.png"])
def test_a_servers_user_files_are_not_given_up_in_silence(world, name):
    drawing = Image.new("RGB", (1200, 900), "white")
    ImageDraw.Draw(drawing).ellipse((100, 100, 700, 700), outline="red", width=9)
    data = encode(drawing, format="PNG") if name.endswith("png") else b"words"
    name = f"opt/nextcloud/data/ann/files/{name}"
    assert not is_lost_in_silence(world, LINUX, name, data, "system")


@pytest.mark.parametrize(
    "name",
    [
        "$WINDOWS.~Q/DATA/Users/Ann/Documents/Will.txt",
        "Program Files/MSWorks/Documents/Budget.wks",
        "Program Files/Accessories/Will.wri",
        "ProgramData/AOL/C_America Online 9.0/organize/ann",
        "Program Files/Foxmail/Storage/ann/Mails/0/1/33",
        "Program Files/Trillian/users/default/logs/MSN/Query/bob.log",
        "Program Files/Tencent/QQ/Users/123/Msg2.0.db",
    ],
)
def test_documents_mail_and_messages_are_not_given_up_in_silence(world, name):
    assert not is_lost_in_silence(world, WINDOWS, name, b"words", "system")


@pytest.mark.parametrize(("suffix", "kind"), [("jp2", "JPEG2000"), ("pcx", "PCX"), ("tga", "TGA")])
def test_ignore_other_gives_up_no_picture_in_silence(world, suffix, kind):
    photo(1, (240, 180)).save(data := io.BytesIO(), kind)
    card = drive(world, {}, {f"Scans/Granny.{suffix}": data.getvalue()})
    said = take(world, card, "--ignore", "other")
    assert "safe to wipe" not in said or "Scans" in said


def test_a_clip_whose_thm_has_a_cameras_make_and_date_is_no_programs(world):
    clip = {"d.THM": shot(), "d.avi": encoded(frames(), format="avi")}
    card = drive(world, {}, WINDOWS | {f"Program Files/Kodak/Pics/{n}": d for n, d in clip.items()})
    assert lacks(world, card)["Program Files/Kodak/Pics/d.avi"] != "system"


def test_a_cameras_make_and_date_count_in_xmp_too(world):
    xmp = sidecar(
        more='<tiff:Make xmlns:tiff="http://ns.adobe.com/tiff/1.0/">Canon</tiff:Make>'
        '<exif:DateTimeOriginal xmlns:exif="http://ns.adobe.com/exif/1.0/">2005-01-02T10:00:00'
        "</exif:DateTimeOriginal>"
    )
    name = "Program Files/Kodak/Pics/e.jpg"
    card = drive(world, {}, WINDOWS | {name: encode(photo(1), xmp=xmp)})
    assert lacks(world, card)[name] == "new"


@pytest.mark.parametrize("name", [".local/share/Trash/files/a.jpg", ".trashed-1700000000-a.jpg"])
def test_a_picture_in_the_backups_trash_is_no_backup(world, name):
    world.put("a.jpg", picture()), world.put("Trash/b.jpg", picture(1))
    world.once()
    put(world.base / "usb/Pictures/Trash/b.jpg", picture(1))
    put(world.base / "usb" / name, picture())
    assert "has all" not in run(world, "check", "--backup", world.base / "usb")


@pytest.mark.parametrize(
    "name", [".stversions/Will~2020.docx", "#snapshot/1/Will.docx", ".trashed-1700000000-Will.docx"]
)
def test_a_copy_in_the_rest_that_will_expire_does_not_count(world, name):
    card = drive(world, {}, {"Will.docx": b"will"})
    put(world.base / "rest" / name, b"will")
    assert "safe to wipe" not in run(world, "missing", card, "--rest", world.base / "rest")


def test_a_source_inside_another_is_not_excluded_by_a_folder_above_it(world):
    card = drive(world, {}, {"Downloads/Wedding/a.jpg": shot(), "b.jpg": picture()})
    said = take(world, card, card / "Downloads/Wedding", "--exclude", "Downloads")
    assert shot() in visible(world.root).values() or own("Downloads/Wedding:") in said


def test_a_backup_in_a_home_folder_called_bin_counts(world):
    world.put("a.jpg", picture())
    world.once()
    put(world.base / "usb/Users/Bin/Pictures/a.jpg", picture())
    assert "has all" in run(world, "check", "--backup", world.base / "usb")


def test_the_rest_and_the_pictures_do_not_plan_one_name_twice(world):
    card = drive(world, {}, {"card/b.jpg": picture(), "b.jpg": b""})
    assert "File exists" not in take(world, card, "--rest", world.root)
