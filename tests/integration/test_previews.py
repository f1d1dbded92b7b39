"""A picture is skipped as a thumbnail only if a known layout names an original that is kept."""

import os

import numpy as np
import pytest
from archives import tarred, zipped
from commands import cleaned, drive, is_anywhere, lacks, purge_and_repair
from harm import whole, with_a_blank_end
from pictures import decode, encode, photo, put
from PIL import Image
from tagged import picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")
ORIGINAL = encode(photo(0, (960, 720)), quality=92)
ANOTHER = encode(photo(5, (960, 720)), quality=92)
FACE = encode(decode(ORIGINAL).crop((40, 40, 140, 140)))
LARGE_CROP = encode(decode(ORIGINAL).crop((0, 0, 640, 480)))
LAYOUTS = {
    "iPhoto": ("a.photolibrary/Masters/1/a.jpg", "a.photolibrary/Thumbnails/1/x7/a_face0.jpg"),
    "Photos": (
        "b.photoslibrary/originals/A/A1.jpg",
        "b.photoslibrary/resources/derivatives/masters/A/A1_4_5005_c.jpg",
    ),
    "Synology": ("2014/a.jpg", "2014/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg"),
    "QNAP": ("2014/a.jpg", "2014/.@__thumb/s100a.jpg"),
    "PhotoRec": ("recup_dir.1/f123.jpg", "recup_dir.1/t123.jpg"),
}


def imported(world, card, *options):
    """The contents of the library afterwards, and whether the source is safe to wipe."""
    said = world.cli("import", card, "--to", world.root, "--merge", "--yes", *options)
    return set(visible(world.root).values()), "It is safe to wipe" in said.out


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_thumbnail_is_skipped_once_its_original_is_in_the_library(world, layout):
    original, thumbnail = LAYOUTS[layout]
    card = drive(world, {}, {original: ORIGINAL, thumbnail: FACE})
    assert lacks(world, card) == {original: "new", thumbnail: "new"}
    assert imported(world, card) == ({ORIGINAL}, True)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_the_same_holds_in_an_archive(world, pack):
    original, thumbnail = LAYOUTS["Synology"]
    archive = put(world.base / "nas.archive", pack({thumbnail: FACE, original: ORIGINAL}))
    assert imported(world, archive) == ({ORIGINAL}, True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rest", [None, ORIGINAL[:-9000]], ids=["gone", "cut"])
def test_it_is_imported_if_its_original_is_gone_or_damaged(world, layout, rest):
    original, thumbnail = LAYOUTS[layout]
    files = {thumbnail: FACE} | ({original: rest} if rest else {})
    assert imported(world, drive(world, {}, files)) == (set(files.values()), True)


@pytest.mark.parametrize(
    "preview", [LARGE_CROP, encode(decode(FACE), xmp=sidecar("Oma"))], ids=["large", "tagged"]
)
def test_an_unproven_preview_blocks_the_verdict_until_it_is_included(world, preview):
    original, thumbnail = LAYOUTS["Synology"]
    card = drive(world, {}, {original: ORIGINAL, thumbnail: preview})
    assert imported(world, card) == ({ORIGINAL}, False)
    assert lacks(world, card) == {thumbnail: "system"}
    assert imported(world, card, "--include", "system") == ({ORIGINAL, preview}, True)


def test_a_large_preview_that_is_a_proven_copy_is_safe(world):
    original, thumbnail = LAYOUTS["Photos"]
    preview = encode(decode(ORIGINAL).resize((640, 480)), quality=80)
    card = drive(world, {}, {original: ORIGINAL, thumbnail: preview})
    assert imported(world, card) == ({ORIGINAL}, True)


def test_iphotos_edits_are_imported(world):
    edit = encode(decode(picture(1, small=True)).convert("L").point(lambda level: level // 2))
    files = {"a.photolibrary/Masters/a.jpg": picture(1), "a.photolibrary/Previews/a.jpg": edit}
    assert imported(world, drive(world, {}, files)) == (set(files.values()), True)


def test_a_preview_is_deleted_if_its_original_is(world):
    files = {"#recycle/a.jpg": ORIGINAL, "#recycle/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": FACE}
    card = drive(world, {}, files)
    assert lacks(world, card) == dict.fromkeys(files, "deleted")
    assert imported(world, card) == (set(), False)
    assert imported(world, card, "--include", "deleted") == ({ORIGINAL}, True)


@pytest.mark.parametrize("name", ["Cache/a.jpg", "thumbnails/a.jpg", "t1.jpg", "Thumbs.db"])
def test_a_name_alone_makes_no_thumbnail_and_no_litter(world, name):
    card = drive(world, {"a.jpg": ORIGINAL}, {"a.jpg": ORIGINAL, "f1.jpg": ORIGINAL, name: FACE})
    assert lacks(world, card) == {name: "new"}


def test_a_desktops_thumbnails_are_listed_and_not_imported(world):
    name = f"home/.cache/thumbnails/normal/{'5d' * 16}.png"
    card = drive(world, {}, {name: encode(decode(FACE), "PNG")})
    assert imported(world, card) == (set(), False)
    assert lacks(world, card) == {name: "system"}


def test_clean_leaves_a_folder_with_the_last_thumbnail_of_a_picture(world):
    orphan = "Backup/@eaDir/gone.jpg/SYNOPHOTO_THUMB_XL.jpg"
    for name, data in {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(), orphan: FACE}.items():
        world.put(name, data)
    world.once()
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {"Photos/a.jpg", orphan}


THUMBNAIL = encode(decode(ORIGINAL).resize((240, 180)))


def test_a_still_keeps_its_thumbnail_although_a_clip_has_its_stem(world):
    """The still is cut short, so the thumbnail is the only whole view of it."""
    files = {
        "a.photolibrary/Masters/1/IMG_1.jpg": ORIGINAL[:9000],
        "a.photolibrary/Masters/1/IMG_1.mp4": whole("mp4"),
        "a.photolibrary/Thumbnails/1/IMG_1.jpg": THUMBNAIL,
    }
    card = drive(world, {}, files)
    assert THUMBNAIL in imported(world, card)[0]


def test_clean_does_not_take_a_large_other_picture_for_a_thumbnail(world):
    """It is left from an earlier file of that name. `missing` would list it."""
    preview = "Backup/@eaDir/a.jpg/SYNOPHOTO_THUMB_XL.jpg"
    drive(world, {"Photos/a.jpg": picture(1), "Backup/a.jpg": picture(1), preview: ORIGINAL}, {})
    world.cli("clean", "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert ORIGINAL in [path.read_bytes() for path in world.root.rglob("*") if path.is_file()]


def test_one_import_settles_the_thumbnail_of_a_raw_file_beside_a_jpeg(world):
    thumbnail = encode(decode(ORIGINAL).crop((40, 40, 140, 140)))
    files = {"a.jpg": ORIGINAL, "a.dng": whole("dng")}
    card = drive(world, {}, files | {"@eaDir/a.dng/SYNOPHOTO_THUMB_M.jpg": thumbnail})
    assert imported(world, card) == ({*files.values()}, True)


def test_the_preview_of_a_private_raw_file_is_private(world):
    """Or `--include system` puts the hidden picture into the library."""
    preview = "@eaDir/a.dng/SYNOPHOTO_THUMB_XL.jpg"
    files = {"a.jpg": ORIGINAL, "a.dng": whole("dng"), ".picasa.ini": b"[a.jpg]\nhidden=yes\n"}
    large = encode(decode(ORIGINAL).resize((640, 480)))
    found = lacks(world, drive(world, {}, files | {preview: large}))
    assert (found["a.dng"], found[preview]) == ("private", "private")


def test_an_emptied_folder_goes_with_the_small_thumbnails_of_a_nas(world):
    files = dict.fromkeys(["Photos/a.jpg", "Backup/a.jpg"], ORIGINAL)
    drive(world, files | {"Backup/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": THUMBNAIL}, {})
    world.cli("clean", "--yes")
    assert not (world.root / "Backup").exists()


@pytest.mark.parametrize("ruin", [ORIGINAL[:9000], bytes(len(ORIGINAL))], ids=["cut", "zeros"])
def test_an_emptied_folder_keeps_the_thumbnail_of_a_ruined_picture(world, ruin):
    """The backup copied the ruin, so the thumbnail is the only whole view of it."""
    files = dict.fromkeys(["Photos/a.jpg", "Backup/a.jpg"], ruin)
    drive(world, files | {"Backup/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": THUMBNAIL}, {})
    world.cli("clean", "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert THUMBNAIL in [path.read_bytes() for path in world.root.rglob("*") if path.is_file()]


def test_a_namesake_in_the_folder_above_is_not_the_original_of_a_thumbnail(world):
    files = {
        "Originals/2008/IMG_1.jpg": encode(photo(5, (960, 720)), quality=92),
        "Originals/2008/Roll 2/IMG_2.jpg": picture(4),
        "Data/2008/Roll 2/IMG_1.jpg": THUMBNAIL,
    }
    card = drive(world, {}, {f"iPhoto Library/{name}": data for name, data in files.items()})
    assert THUMBNAIL in imported(world, card)[0]


@pytest.mark.parametrize(("line", "left"), [("InfoTip=@shell32.dll,-1", 0), ("InfoTip=Oma", 1)])
def test_a_desktop_ini_with_a_comment_is_no_litter(world, line, left):
    notes = f"[.ShellClassInfo]\r\n{line}\r\n".encode("utf-16")
    card = drive(world, {"a.jpg": ORIGINAL}, {"a.jpg": ORIGINAL, "desktop.ini": notes})
    assert len(world.json("missing", card, code=left)) == left


def from_a_camera():
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (1.0, 30.0, 0.0), 3: "E", 4: (2.0, 30.0, 0.0)})
    exif.get_ifd(0x8769)[0x9003] = "2000:01:01 00:00:00"
    return encode(photo(0), exif=exif)


def test_a_date_that_was_corrected_in_icloud_is_not_lost(world):
    details = (
        b"imgName,fileChecksum,favorite,hidden,deleted,originalCreationDate,viewCount,importDate\n"
        b'a.jpg,x,no,no,no,"Thursday January 1,2015 11:00 AM GMT",1,\n'
    )
    files = {"Photos/a.jpg": from_a_camera(), "Photos/Photo Details.csv": details}
    kept, is_safe = imported(world, drive(world, {}, files))
    assert not is_safe or any(b"2015-01-01" in each or each == details for each in kept)


def test_a_position_that_was_corrected_in_picasa_is_not_lost(world):
    notes = b"[a.jpg]\ngeotag=48.1,11.5\n"
    kept, is_safe = imported(
        world, drive(world, {}, {"a.jpg": from_a_camera(), ".picasa.ini": notes})
    )
    assert not is_safe or any(b"48,6.0N" in each or each == notes for each in kept)


def test_of_two_repeats_with_different_positions_neither_position_is_lost(world):
    files = {
        "x/a.jpg": picture(),
        "x/.picasa.ini": b"[a.jpg]\ngeotag=48.1,11.5\n",
        "y/a.jpg": picture(),
        "y/.picasa.ini": b"[a.jpg]\ngeotag=8.1,1.5\n",
    }
    kept, is_safe = imported(world, drive(world, {}, files))
    assert not is_safe or all(any(at in each for each in kept) for at in (b">48,6.0N", b">8,6.0N"))


def test_a_small_black_and_white_edit_in_iphotos_previews_is_no_thumbnail(world):
    edit = encode(decode(ORIGINAL).convert("L").resize((400, 300)))
    files = {"a.photolibrary/Masters/1/a.jpg": ORIGINAL, "a.photolibrary/Previews/1/a.jpg": edit}
    kept, is_safe = imported(world, drive(world, {}, files))
    assert not is_safe or edit in kept


SAFE = "It is safe to wipe"


def said_by_import(world, *sources):
    return world.cli("import", *sources, "--to", world.root, "--merge", "--yes").out


def everything(world):
    return [path.read_bytes() for path in world.root.rglob("*") if path.is_file()]


def desktop_ini(comment):
    return f"[.ShellClassInfo]\r\nInfoTip={comment}\r\n".encode("utf-16")


@pytest.mark.parametrize("comment", ["上海旅行", "Хорватия 2014"])
def test_a_folders_comment_in_another_script_is_not_safe_to_wipe(world, comment):
    card = drive(world, {}, {"a.jpg": ORIGINAL, "desktop.ini": desktop_ini(comment)})
    assert SAFE not in said_by_import(world, card)


def test_clean_keeps_a_folders_comment_in_another_script(world):
    notes = desktop_ini("上海旅行")
    drive(
        world, {"Photos/a.jpg": ORIGINAL, "Backup/a.jpg": ORIGINAL, "Backup/desktop.ini": notes}, {}
    )
    world.cli("clean", "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert notes in everything(world)


def test_the_thumbnail_of_a_lost_roll_is_not_given_to_a_namesake(world):
    files = {
        "Originals/2008/IMG_1.jpg": encode(photo(5, (960, 720)), quality=92),
        "Data/2008/Roll 2/IMG_1.jpg": THUMBNAIL,
    }
    card = drive(world, {}, {f"iPhoto Library/{name}": data for name, data in files.items()})
    assert SAFE not in said_by_import(world, card) or THUMBNAIL in everything(world)


def test_a_comment_on_picasas_notes_is_not_safe_to_wipe(world):
    card = drive(world, {}, {"a.jpg": picture(0), ".picasa.ini": b"[a.jpg]\ncaption=lake\n"})
    os.setxattr(card / ".picasa.ini", "user.xdg.comment", b"Oma")
    out = said_by_import(world, card)
    kept = [os.getxattr(p, n) for p in world.root.rglob("*") for n in os.listxattr(p)]
    assert SAFE not in out or any(b"Oma" in each for each in kept + everything(world))


@pytest.mark.parametrize(
    "line",
    ["InfoTip = Oma", "infotip=Oma", "InfoTip=@ Oma's", "; Oma", "LocalizedResourceName=Oma 80"],
)
def test_a_desktop_ini_with_a_persons_words_in_another_form_is_no_litter(world, line):
    notes = f"[.ShellClassInfo]\r\n{line}\r\n".encode()
    assert SAFE not in said_by_import(
        world, drive(world, {}, {"a.jpg": ORIGINAL, "desktop.ini": notes})
    )


def test_the_thumbnail_of_a_picture_recovered_with_anothers_blocks_is_kept(world):
    mixed = ORIGINAL[:8192] + ANOTHER[8192:12288] + ORIGINAL[12288:]  # 94% of it is wrong
    card = drive(world, {}, {"recup_dir.1/f123.jpg": mixed, "recup_dir.1/t123.jpg": THUMBNAIL})
    assert SAFE not in said_by_import(world, card) or THUMBNAIL in visible(world.root).values()


def test_the_thumbnail_of_a_lost_picture_is_not_given_to_a_namesake_without_its_prefix(world):
    files = {
        "iPhoto Library/Originals/2009/Roll 1/car.jpg": ANOTHER,
        "iPhoto Library/Data/2009/Roll 1/car.jpg": encode(decode(ANOTHER).resize((160, 120))),
        "iPhoto Library/Data/2009/Roll 1/mini_car.jpg": THUMBNAIL,
    }
    said = said_by_import(world, drive(world, {}, files))
    assert SAFE not in said or THUMBNAIL in visible(world.root).values()


def test_a_folders_comment_that_begins_with_an_at_sign_is_no_litter(world):
    notes = b"[.ShellClassInfo]\r\nInfoTip=@Oma in Rome,2014\r\n"
    card = drive(world, {"a.jpg": picture()}, {"a.jpg": picture(), "desktop.ini": notes})
    assert SAFE not in said_by_import(world, card)


def test_the_preview_of_a_hidden_picture_that_is_ruined_is_private(world):
    files = {
        "x/a.jpg": bytes(5000),
        "x/.picasa.ini": b"[a.jpg]\nhidden=yes\n",
        "x/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": THUMBNAIL,
    }
    said_by_import(world, drive(world, {}, files))
    assert not list(visible(world.root))


def test_undo_keeps_a_picture_that_was_captioned_in_picasa_since(world):
    said_by_import(world, drive(world, {}, {"a.jpg": picture()}))
    put(world.root / ".picasa.ini", b"[a.jpg]\ncaption=Oma\nstar=yes\n")
    world.cli("undo", "--yes")
    assert (world.root / "a.jpg").exists()


LAST_VIEW = encode(photo(0, (192, 128)), quality=80)


@pytest.mark.parametrize("kind", ["heic", "faststart.mov"])
def test_the_thumbnail_of_an_original_with_a_blank_end_is_not_safe_to_wipe(world, kind):
    thumbnail = LAST_VIEW
    files = {f"a.{kind}": with_a_blank_end(whole(kind))}
    card = drive(world, {}, files | {f"@eaDir/a.{kind}/SYNOPHOTO_THUMB_M.jpg": thumbnail})
    said = world.cli("import", card, "--to", world.root, "--yes", code=None)
    assert is_anywhere(world, thumbnail) or "is safe to wipe" not in said.out + said.err


def test_clean_keeps_the_thumbnail_of_a_picture_whose_copies_all_end_blank(world):
    ruined = with_a_blank_end(whole("heic"))
    files = {"Photos/a.heic": ruined, "Backup/a.heic": ruined}
    drive(world, files | {"Backup/@eaDir/a.heic/SYNOPHOTO_THUMB_M.jpg": LAST_VIEW}, {})
    world.cli("clean", "--yes")
    purge_and_repair(world)
    assert "blank" in world.cli("damaged", "--scrub", code=1).out
    assert is_anywhere(world, LAST_VIEW)


@pytest.mark.parametrize("kind", ["tif", "dng", "mp4"])
def test_the_thumbnail_of_an_original_that_is_mostly_zeros_is_not_safe_to_wipe(world, kind):
    data = whole(kind)
    start, end = (len(data) * n // 5 // 4096 * 4096 for n in (1, 4))
    holed = data[:start] + bytes(end - start) + data[end:]
    files = {f"a.{kind}": holed if kind == "mp4" else with_a_blank_end(data)}
    card = drive(world, {}, files | {f"@eaDir/a.{kind}/SYNOPHOTO_THUMB_M.jpg": LAST_VIEW})
    said = world.cli("import", card, "--to", world.root, "--yes", code=None)
    assert is_anywhere(world, LAST_VIEW) or "is safe to wipe" not in said.out + said.err


def test_purge_deletes_no_thumbnail_whose_whole_original_has_gone_since(world):
    files = {"Photos/a.jpg": whole("jpg"), "Backup/a.jpg": whole("jpg")[:15_000]}
    files |= {"Photos/b.jpg": picture(3), "Backup/b.jpg": picture(3)}
    drive(world, files | {"Backup/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": LAST_VIEW}, {})
    world.cli("clean", "--yes")
    (world.root / "Photos/a.jpg").unlink()
    purge_and_repair(world)
    assert "Backup/a.jpg" in visible(world.root)
    assert is_anywhere(world, LAST_VIEW)


def thumbnail_is_safe(world, name, original):
    thumbnail = encode(photo(0, (384, 256)).resize((180, 120)))
    files = {f"2014/{name}": original, f"2014/@eaDir/{name}/SYNOPHOTO_THUMB_M.jpg": thumbnail}
    said = world.cli("import", drive(world, {}, files), "--to", world.root, "--yes")
    return thumbnail in visible(world.root).values() or "It is safe to wipe" not in said.out


def test_the_thumbnail_of_a_heic_that_ends_in_erased_flash_is_kept(world):
    good = whole("heic")
    ruined = good[:4096] + b"\xff" * (len(good) - 4096)
    assert thumbnail_is_safe(world, "a.heic", ruined)


@pytest.mark.parametrize("kind", ["heic", "webp"])
def test_the_thumbnail_of_a_picture_that_two_lost_sectors_have_ruined_is_kept(world, kind):
    """ddrescue leaves 512 zeros for each sector that it cannot read."""
    good = whole(kind)
    at = len(good) // 3 // 512 * 512
    ruined = good[:at] + bytes(1024) + good[at + 1024 :]
    wrong = np.abs(np.asarray(decode(ruined), int) - np.asarray(decode(good))).max(axis=2) > 30
    assert wrong.mean() > 0.3
    assert thumbnail_is_safe(world, f"a.{kind}", ruined)


def test_clean_keeps_a_thumbnail_that_plainly_differs_from_its_original(world):
    files = dict.fromkeys(["Photos/a.jpg", "Backup/a.jpg"], encode(photo(5, (384, 256))))
    drive(world, files | {"Backup/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": LAST_VIEW}, {})
    world.cli("clean", "--yes")
    purge_and_repair(world)
    assert is_anywhere(world, LAST_VIEW)


LAST_VIEW = encode(photo(0, (384, 256)).resize((192, 128)))


def is_safe_after_import(world, source, *options):
    said = world.cli("import", source, "--to", world.root, "--yes", *options)
    return "It is safe to wipe" in said.out + said.err


def test_the_thumbnail_of_a_lost_still_is_not_given_to_a_video_with_its_stem(world):
    """IMG_1.jpg is gone, and the video shows something else."""
    files = {
        "a.photolibrary/Masters/1/IMG_1.mp4": whole("mp4", 5),
        "a.photolibrary/Thumbnails/1/x7/IMG_1.jpg": LAST_VIEW,
    }
    assert not is_safe_after_import(world, drive(world, {}, files)) or is_anywhere(world, LAST_VIEW)


def test_a_thumbnail_that_plainly_differs_from_its_raw_file_is_listed(world):
    """It has the same shape, and is left from an earlier file of that name."""
    files = {"a.dng": whole("dng", 5), "@eaDir/a.dng/SYNOPHOTO_THUMB_M.jpg": LAST_VIEW}
    assert not is_safe_after_import(world, drive(world, {}, files)) or is_anywhere(world, LAST_VIEW)


def test_clean_keeps_a_thumbnail_that_is_larger_than_what_is_left_of_its_original(world):
    """The original was shrunk in place. `import` takes such a thumbnail."""
    small, larger = (encode(photo(0, (960, 720)).resize(s)) for s in ((160, 120), (400, 300)))
    files = dict.fromkeys(["Photos/a.jpg", "Backup/a.jpg"], small)
    cleaned(world, files | {"Backup/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": larger})
    purge_and_repair(world)
    assert is_anywhere(world, larger)


def test_clean_takes_no_unknown_file_for_a_thumbnail(world):
    note = "Backup/@eaDir/a.jpg/SYNOPHOTO_DESC.txt"
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(), note: b"Oma at the lake"})
    purge_and_repair(world)
    assert is_anywhere(world, b"Oma at the lake")
