"""What a person typed is not overruled by a guess, a scanner or a similar name."""

import json

import pytest
from commands import cleaned, drive, merged
from headers import NEW_YEAR, movie
from tagged import dated, picture
from world import visible

from dedupd.index.metadata.merge import merger, sidecars

pytestmark = pytest.mark.usefixtures("jobs_here")
SCANNED = "-EXIF:DateTimeOriginal=2020:01:02 03:04:05"


def filed(world, files):
    card = drive(world, {}, files)
    world.cli("import", card, "--to", world.root, "--layout", "%Y", "--yes", code=0)
    return visible(world.root)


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


SHOT = "-EXIF:DateTimeOriginal=2010:01:02 03:04:05"


_TIME = {"timestamp": "1500000001"}


UPLOAD = json.dumps({"title": "a.jpg", "creationTime": _TIME, "photoTakenTime": _TIME}).encode()


def time_taken(world, said, name):
    has_sidecar = (world.root / f"{name}.xmp").exists()
    return str(said(name).get("DateTimeOriginal", "")) if has_sidecar else ""


@pytest.mark.parametrize("beside", ["1974/Cornwall", "1974-07", "clip"])
def test_an_upload_is_not_written_over_the_date_that_filed_the_picture(world, said, beside):
    files = {f"{beside}/a.jpg": picture(), f"{beside}/a.jpg.json": UPLOAD}
    if beside == "clip":
        files["clip/a.mov"] = movie(created=NEW_YEAR - 86400 * 9)
    name = "2014/a.jpg" if beside == "clip" else "1974/a.jpg"
    assert name in filed(world, files)
    assert not time_taken(world, said, name).startswith("2017")


def test_a_merge_does_not_write_an_upload_for_a_keeper_in_a_dated_folder(world, said):
    name = "1974 Cornwall/a.jpg"
    card = drive(world, {name: picture()}, {"a.jpg": picture(), "a.jpg.json": UPLOAD})
    world.cli("import", card, "--to", world.root, "--merge", "--yes", code=0)
    assert not time_taken(world, said, name).startswith("2017")


def test_repair_does_not_overrule_the_owners_short_sidecar(world, tool, xmp, said, monkeypatch):
    ours = tool.tagged(picture(), SHOT, "-XMP:Description=Wrong", "-XMP:Rating=1")
    theirs = tool.tagged(picture(), "-XMP:Title=Ferry", "-XMP:CreateDate=2020:01:02 03:04:05")
    with monkeypatch.context() as earlier:
        earlier.setattr(merger, "completed", lambda written, *_: (written, []))
        earlier.setattr(sidecars, "_BLANK", sidecars._BLANK.replace(b"dedupd 2", b"dedupd"))
        dated(world.put("Photos/a.jpg", ours), 2020), dated(world.put("Backup/a.jpg", theirs), 2020)
        world.cli("clean", world.root, "--merge", "--yes")
    typed = "-XMP:Description=Right", "-XMP:Rating=5", "-XMP:DateTimeOriginal=1974:07:01 10:00:00"
    world.put("Photos/a.xmp", xmp(*typed))
    world.once()
    world.cli("check", "--repair", code=None)
    found = said()
    assert (
        found.get("Description", "Right"),
        found.get("Rating", 5),
        found.get("DateTimeOriginal", "1974")[:4],
    ) == ("Right", 5, "1974")


def test_a_stale_xmp_date_is_not_written_as_a_date_that_a_person_gave(world, tool, said):
    """The camera's clock was wrong, and a tool such as jhead corrected only EXIF."""
    shot = tool.tagged(picture(), SHOT, "-XMP-exif:DateTimeOriginal=2003:01:01 10:00:00")
    assert "2010/a.jpg" in filed(world, {"Lake Como/a.jpg": shot})
    assert said("2010/a.jpg").get("DateCreated", "2010").startswith("2010")


@pytest.mark.parametrize("name", ["_MG_1998.jpg", "100_1998.jpg", "SAM_1998.jpg", "GOPR1998.jpg"])
def test_no_cameras_counter_stands_in_for_a_labels_year(world, name):
    card = drive(world, {f"Wedding/{name}": picture()}, {f"Wedding 1998/{name}": picture()})
    assert "safe to wipe" not in world.cli("missing", card, code=None).out


def test_labels_that_differ_in_an_age_are_not_the_same(world):
    files = {f"Gran turns {age}/a.jpg": picture() for age in (70, 80)}
    after = merged(world, files)
    words = " ".join([*after, *(after[n].decode() for n in after if n.endswith(".xmp"))])
    assert "turns 70" in words and "turns 80" in words


def test_photorecs_counter_is_no_year(world):
    assert "1998/f123.jpg" not in filed(world, {"recup_dir.1998/f123.jpg": picture()})


def test_check_finds_an_old_sidecar_in_a_folder_that_was_only_cleaned(world, tool, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(merger, "completed", lambda written, *_: (written, []))
        earlier.setattr(sidecars, "_BLANK", sidecars._BLANK.replace(b"dedupd 2", b"dedupd"))
        for name, tag in (("Photos", "-XMP:Description=Oma"), ("Backup", "-XMP:Title=Ferry")):
            dated(world.put(f"{name}/a.jpg", tool.tagged(picture(), tag)), 2020)
        world.cli("clean", world.root, "--merge", "--yes")
    assert b"Oma" not in (world.root / "Photos/a.jpg.xmp").read_bytes()
    assert "hides" in world.cli("check", code=None).out


def texts(world):
    return " ".join(
        f"{p.relative_to(world.root).as_posix()} {p.read_text('utf-8')}"
        for p in world.root.rglob("*.xmp")
    )


def test_an_upload_is_not_written_four_folders_below_a_year(world):
    name = "1974/Summer/Cornwall/Beach/a.jpg"
    names = filed(world, {name: picture(), name + ".json": UPLOAD})
    assert "1974/a.jpg" in names
    assert "2017-07" not in texts(world)


@pytest.mark.parametrize("caption,page", [("Оля и Ира", "Cyrillic"), ("Wałęsa w Łodzi", "Latin2")])
def test_a_caption_is_not_repeated_as_nonsense(world, tool, said, caption, page):
    tags = "-charset", f"iptc={page}", f"-IPTC:Caption-Abstract={caption}"
    filed(world, {"Lake Como/a.jpg": tool.tagged(picture(), *tags)})
    assert said("2005/a.jpg").get("Description", caption) == caption


@pytest.mark.parametrize("name", ["IMG_1998 (1).jpg", "IMG_1998-2.jpg"])
def test_a_copys_counter_is_no_year(world, name):
    card = drive(world, {f"Wedding/{name}": picture()}, {"Wedding 1998/IMG_1998.jpg": picture()})
    assert "safe to wipe" not in world.cli("missing", card, code=None).out


@pytest.mark.parametrize("names", [("Oma 70. Geburtstag", "Oma 80. Geburtstag")])
def test_labels_that_differ_in_an_age_with_a_dot_are_not_the_same(world, names):
    after = merged(world, {f"{n}/a.jpg": picture() for n in names})
    words = " ".join(after) + texts(world)
    assert all(n in words for n in names)


def old(world, tool, monkeypatch, ours, theirs):
    with monkeypatch.context() as earlier:
        earlier.setattr(merger, "completed", lambda written, *_: (written, []))
        earlier.setattr(sidecars, "_BLANK", sidecars._BLANK.replace(b"dedupd 2", b"dedupd"))
        for name, tags in (("Photos", ours), ("Backup", theirs)):
            dated(world.put(f"{name}/a.jpg", tool.tagged(picture(), *tags)), 2020)
        world.cli("clean", world.root, "--merge", "--yes")


def test_repair_does_not_bring_back_a_keyword_removed_in_the_short_sidecar(
    world, tool, xmp, said, monkeypatch
):
    old(world, tool, monkeypatch, [SHOT, "-XMP:Subject=Anna"], ["-XMP:Title=Ferry"])
    world.put("Photos/a.xmp", xmp("-XMP:Subject=Berta"))
    world.once()
    world.cli("check", "--repair", code=None)
    assert "Anna" not in str(said().get("Subject"))


def test_repair_shows_a_caption_that_both_picture_and_short_sidecar_have(
    world, tool, xmp, said, monkeypatch
):
    old(world, tool, monkeypatch, [SHOT, "-XMP:Description=Oma"], ["-XMP:Title=Ferry"])
    world.put("Photos/a.xmp", xmp("-XMP:Description=Oma"))
    world.once()
    print(world.cli("check", "--repair", code=None).out)
    assert said().get("Description") == "Oma"


def test_a_copy_that_the_plan_moves_is_moved_for_a_keeper_in_a_dated_folder(world, tool):
    saved = tool.tagged(picture(), "-EXIF:ModifyDate=2003:07:14 10:00:00")
    dated(world.put("Italy 2003/a.jpg", tool.tagged(picture(), "-XMP:Title=Ferry")), 2020)
    dated(world.put("Backup/a.jpg", saved), 2020)
    out = world.cli("clean", world.root, "--merge", "--yes", code=None).out
    assert "will move" not in out or not (world.root / "Backup/a.jpg").exists()


def take(world, source, *options):
    return world.cli("import", source, "--to", world.root, *options, "--yes", code=None).out


def pictures_in(world):
    return {name for name in visible(world.root) if name.endswith(".jpg")}


def said_in_library(world):
    files = visible(world.root)
    return " ".join([*files, *(data.decode() for n, data in files.items() if n.endswith(".xmp"))])


def test_check_names_a_repeated_date_that_hides_a_later_correction(world, tool, said):
    own = tool.tagged(picture(taken="2020:01:02 10:00:00"), "-XMP:CreateDate=2020:01:02 10:00:00")
    take(world, drive(world, {}, {"Lake Como/a.jpg": own}), "--layout", "%Y")
    world.put("2020/a.jpg", tool.tagged(own, "-AllDates=1974:07:14 12:00:00"))
    world.once()
    out = world.cli("check", "--repair", code=None).out
    assert said("2020/a.jpg")["DateTimeOriginal"].startswith("1974") or "a.jpg" in out, out


def test_check_names_a_repeated_caption_that_hides_a_later_one(world, tool, said):
    own = tool.tagged(picture(), "-XMP:Description=Oma", "-XMP:Rating=2")
    take(world, drive(world, {}, {"Lake Como/a.jpg": own}), "--layout", "%Y")
    world.put("2005/a.jpg", tool.tagged(own, "-XMP:Description=Aunt Ida", "-XMP:Rating=5"))
    world.once()
    out = world.cli("check", "--repair", code=None).out
    assert said("2005/a.jpg")["Description"] == "Aunt Ida" or "a.jpg" in out, out


def assert_stays_known(world, folder, words):
    out = take(world, drive(world, {}, {f"{folder}/a.jpg": picture()}), "--layout", "%Y")
    assert words in said_in_library(world) or "It is safe to wipe" not in out, out


@pytest.mark.parametrize("below", ["images", "Pictures", "Bilder"])
def test_an_events_own_pictures_folder_is_no_top_folder(world, below):
    assert_stays_known(world, f"Wedding 1998/{below}", "Wedding")


@pytest.mark.parametrize("below", ["small", "Best", "Ann"])
def test_a_single_word_that_is_no_loss_does_not_mask_a_caption(world, below):
    card = drive(world, {"05/a.jpg": picture()}, {f"Gran's 80th in Rome/{below}/a.jpg": picture()})
    out = take(world, card, "--merge")
    assert "Rome" in said_in_library(world) or "It is safe to wipe" not in out, out


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Birthday", "June's birthday"), ("Kitchen", "Kitchen before"), ("York", "New York")],
)
def test_a_keeper_that_lacks_one_of_two_words_does_not_have_the_label(world, ours, theirs):
    card = drive(world, {f"{ours}/a.jpg": picture()}, {f"{theirs}/a.jpg": picture()})
    assert [row["why"] for row in world.json("missing", card, code=None)] == ["adds"]


def test_an_iphones_counter_is_no_year(world):
    name = "IMG_E2019.jpg"
    card = drive(world, {f"Wedding/{name}": picture()}, {f"Wedding 2019/{name}": picture()})
    assert [row["why"] for row in world.json("missing", card, code=None)] == ["adds"]


@pytest.mark.parametrize(
    ("folder", "year"),
    [("Italy 2012 USB", 2012), ("Wedding 1998 backup", 1998), ("Desktop/2009-07-14", 2009)],
)
def test_a_date_that_is_no_backups_files_the_picture(world, folder, year):
    take(world, drive(world, {}, {f"{folder}/a.jpg": picture()}), "--layout", "%Y")
    assert pictures_in(world) == {f"{year}/a.jpg"}


@pytest.mark.parametrize("size", ["1920_1080", "Max 1920", "web 2000"])
def test_a_size_does_not_beat_the_date_above_it(world, size):
    take(world, drive(world, {}, {f"2009-07-14/{size}/a.jpg": picture()}), "--layout", "%Y")
    assert pictures_in(world) == {"2009/a.jpg"}


@pytest.mark.parametrize("caption", ["Küçük Ayşe", "Küçük", "Üçüncü gün"])
def test_a_caption_with_several_accents_in_a_row_is_repeated(world, tool, said, caption):
    tags = "-IPTC:CodedCharacterSet=UTF8", f"-IPTC:Caption-Abstract={caption}"
    filed(world, {"Lake Como/a.jpg": tool.tagged(picture(), "-charset", "iptc=UTF8", *tags)})
    assert said("2005/a.jpg")["Description"] == caption


def test_a_copy_whose_caption_would_be_merged_as_nonsense_stays(world, tool):
    tags = "-charset", "iptc=Cyrillic", "-IPTC:Caption-Abstract=Бабушка"
    files = {"Photos/a.jpg": picture(), "Backup/a.jpg": tool.tagged(picture(small=True), *tags)}
    assert merged(world, files) == files
