"""A merge writes only what is true of the keeper, and what it wrote is looked after."""

import json
import os
import plistlib
import struct

import exiftool
import pytest
from commands import cleaned, drive, imported, merged, purged, undone
from headers import NEW_YEAR, apple, movie, still, tiff
from pictures import decode, encode
from PIL import Image
from tagged import RAW, dated, picture, sidecar, takeout
from world import visible

from dedupd.daemon.planners.user_choices import given_up
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.roots.companions import Families
from dedupd.index.jobs import run_here
from dedupd.index.limits import Limits

pytestmark = pytest.mark.usefixtures("jobs_here")
LONG = "2019-07-14 Wedding of Ann and Bob at Lake Como - "
NAMED = "Backup/Grandma and Joe at the lake.jpg"
SIDEWAYS = encode(decode(picture()).transpose(Image.Transpose.ROTATE_90), quality=80)
SMALL_SIDEWAYS = encode(decode(picture(small=True)).transpose(Image.Transpose.ROTATE_90))


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    with exiftool.running(tmp_path_factory.mktemp("exiftool")) as running:
        yield running


@pytest.fixture
def xmp(tool):
    return lambda *tags: tool.tagged(sidecar(), *tags, suffix=".xmp")


@pytest.fixture
def said(tool, world):
    """What ExifTool reads in a picture's sidecar, by the bare name of each tag."""

    def read(name="Photos/a.jpg"):
        path = world.root / f"{name}.xmp"
        found = tool.read(path.read_bytes(), "-XMP:all") if path.exists() else {}
        return {key.partition(":")[2]: value for key, value in found.items() if ":" in key}

    return read


def face(x, y, w, h):
    area = f"{{X={x},Y={y},W={w},H={h},Unit=normalized}}"
    return f"-RegionInfo={{RegionList=[{{Area={area},Name=Ann,Type=Face}}]}}"


def place_of_face(tags):
    [region] = tags["RegionInfo"]["RegionList"]
    return [region["Area"][key] for key in "XYWH"]


def long_takeout(folder, count):
    files = {f"{folder}/{LONG}{n:03}.jpg": picture(n) for n in range(count)}
    for n in range(count):
        name = f"{folder}/{LONG[:46]}{f'({count - n - 1})' if n < count - 1 else ''}.json"
        files[name] = takeout(f"caption {n}", title=f"{LONG}{n:03}.jpg")
    return files


def test_each_long_takeout_name_gets_its_own_caption(world, said):
    after = merged(
        world, long_takeout("Takeout", 3) | {f"Photos/{n}.jpg": picture(n) for n in range(3)}
    )
    assert [said(f"Photos/{n}.jpg")["Description"] for n in range(3)] == [
        f"caption {n}" for n in range(3)
    ]
    assert not [name for name in after if name.startswith("Takeout")] and purged(world)


def test_long_takeout_names_are_imported_as_they_are_each_with_its_caption(world, said):
    files = long_takeout("Takeout", 3)
    card = drive(world, {"z.jpg": picture(5)}, files)
    assert files.items() <= imported(world, card).items()
    captions = [said(f"new/Takeout/{LONG}{n:03}.jpg")["Description"] for n in range(3)]
    assert captions == [f"caption {n}" for n in range(3)]
    world.cli("missing", card)


def test_long_names_have_one_json_each_however_many_there_are(world):
    for name, data in long_takeout("Takeout", 12).items():
        world.put(name, data if name.endswith(".json") else b"")
    families = Families()
    for path in world.root.glob("Takeout/*.jpg"):
        [notes] = (family := families.of(str(path))).companions
        assert json.loads((world.root / notes).read_bytes())["title"] == path.name
        assert not family.others


def test_pictures_whose_own_names_were_cut_alike_are_told_apart_by_their_numbers(world):
    for number in ("", "(1)"):
        world.put(f"{LONG[:47]}{number}.jpg", b"")
        world.put(f"{LONG[:46]}{number}.json", takeout("", title=f"{LONG}and more {number}.jpg"))
    for number in ("", "(1)"):
        family = Families().of(path := f"{world.root}/{LONG[:47]}{number}.jpg")
        owned = [each for each, tie in family.ties.items() if tie.owner == path]
        assert owned == [f"{world.root}/{LONG[:46]}{number}.json"]


DERIVED = '<m:DerivedFrom xmlns:m="http://ns.adobe.com/xap/1.0/mm/">IMG_8.jpg</m:DerivedFrom>'
RAWS = '<c:RawFileName xmlns:c="http://ns.adobe.com/camera-raw-settings/1.0/">{}</c:RawFileName>'


@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("IMG_7.json", takeout("stranger", title="IMG_7.PNG")),
        ("IMG_7.jpg.json", takeout("stranger", title="IMG_8.jpg")),
        ("IMG_7.png.xmp", sidecar("stranger")),
        ("IMG_7-edited.jpg.xmp", sidecar("stranger")),
        ("IMG_7.jpg.xmp", sidecar("stranger", more=DERIVED)),
        ("IMG_7.xmp", sidecar("stranger", more=RAWS.format("IMG_7.CR2"))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sidecar_that_names_another_file_keeps_the_copy_and_is_not_merged(world, name, notes):
    files = {"Photos/a.jpg": picture(), "Backup/IMG_7.jpg": picture(), f"Backup/{name}": notes}
    assert merged(world, files) == files
    assert "or another picture's" in world.json("groups", "--merge")[0]["files"][0]["why_not"]


@pytest.mark.parametrize(
    ("copy", "neighbour"),
    [("party", "party_01"), ("b-edited", "b"), ("K\u00e4se", "Ka\u0308se"), ("a", "A")],
)
def test_a_neighbours_sidecar_stays_with_the_neighbour(world, copy, neighbour):
    staying = {"Photos/z.jpg": picture(), f"Backup/{neighbour}.jpg": picture(1)}
    staying[f"Backup/{neighbour}.jpg.xmp"] = sidecar("another picture")
    assert merged(world, staying | {f"Backup/{copy}.jpg": picture()}) == staying


def test_the_sidecar_of_a_raw_follows_the_raw_and_gives_the_jpeg_nothing(world):
    notes = sidecar("raw", more=RAWS.format("b.CR2"))
    files = {"Backup/b.jpg": picture(), "Backup/b.CR2": RAW, "Backup/b.xmp": notes}
    expected = {"Photos/b.jpg": picture(), "Photos/b.CR2": RAW, "Photos/b.xmp": notes}
    assert merged(world, files | {"Photos/b.jpg": picture()}) == expected


@pytest.mark.parametrize("own", [6, 1])
def test_a_sideways_copys_sidecar_is_mapped_onto_an_upright_keeper(world, tool, xmp, said, own):
    notes = xmp("-XMP-tiff:Orientation#=6", face(0.4, 0.8, 0.2, 0.1))
    files = {"Backup/a.jpg": tool.tagged(SIDEWAYS, f"-Orientation#={own}"), "Backup/a.xmp": notes}
    assert set(merged(world, files | {"Photos/a.jpg": picture()})) == {
        "Photos/a.jpg",
        "Photos/a.jpg.xmp",
    }
    assert "Orientation" not in said() and place_of_face(said()) == [0.2, 0.4, 0.1, 0.2]
    assert purged(world)


@pytest.mark.parametrize("then", ["undo", "purge"])
@pytest.mark.parametrize("tag", [6, None])
def test_a_better_file_that_is_stored_on_its_side_shows_as_the_old_one_did(
    world, tool, xmp, said, tag, then
):
    better = encode(decode(picture()).transpose(Image.Transpose.ROTATE_90), quality=95)
    better = tool.tagged(better, f"-Orientation#={tag}") if tag else better
    files = {"Photos/a.jpg": picture(small=True), "Backup/b.jpg": better}
    files["Photos/a.jpg.xmp"] = xmp("-XMP-tiff:Orientation#=1", face(0.2, 0.4, 0.1, 0.2))
    assert merged(world, files)["Photos/a.jpg"] == better
    assert (said()["Orientation"], place_of_face(said())) == (6, [0.4, 0.8, 0.2, 0.1])
    world.cli("check")
    assert undone(world) == files if then == "undo" else purged(world)


def test_a_better_file_and_its_sidecar_are_as_private_as_the_file_replaced(world):
    world.put("Photos/a.jpg", picture(0, "ours", small=True)).chmod(0o600)
    after = merged(world, {"Backup/a.jpg": picture()})
    modes = {name: (world.root / name).stat().st_mode & 0o777 for name in after}
    assert modes == {"Photos/a.jpg": 0o600, "Photos/a.jpg.xmp": 0o600}


def test_a_better_file_does_not_take_over_edits_that_were_made_in_another_frame(world):
    edits = sidecar(more="<darktable:history_end>3</darktable:history_end>")
    files = {"Photos/a.jpg": SMALL_SIDEWAYS, "Photos/a.jpg.xmp": edits, "Backup/b.jpg": picture()}
    assert merged(world, files) == files


def test_the_copy_that_someone_turned_upright_stays_until_the_turn_is_merged(world, tool, said):
    untouched, upright = (tool.tagged(SIDEWAYS, f"-Orientation#={n}") for n in (1, 6))
    files = {"Photos/a.jpg": untouched, "Backup/a.jpg": upright}
    assert cleaned(world, files | {"Backup/b.jpg": untouched}) == set(files)
    assert set(merged(world, {})) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
    assert said()["Orientation"] == 6 and purged(world)


def test_a_copy_that_lost_its_orientation_goes_and_one_that_contradicts_it_stays(world, tool):
    upright, other = (tool.tagged(SIDEWAYS, f"-Orientation#={n}") for n in (6, 8))
    files = {"Photos/a.jpg": upright, "Backup/a.jpg": other}
    assert merged(world, files | {"Backup/b.jpg": SIDEWAYS}) == files


def test_a_first_sidecar_does_not_hide_the_keepers_keywords(world, said):
    files = {"Backup/a.jpg": picture(), "Backup/a.jpg.xmp": sidecar("lake")}
    merged(world, files | {"Photos/a.jpg": picture(0, "grandma")})
    assert sorted(said()["Subject"]) == sorted(said()["TagsList"]) == ["grandma", "lake"]


def test_a_caption_is_also_written_where_immich_looks_first(world, tool, said):
    keeper = tool.tagged(picture(), "-ImageDescription=OLYMPUS DIGITAL CAMERA")
    copy = tool.tagged(picture(), "-XMP:Description=grandma")
    merged(world, {"Photos/a.jpg": keeper, "Backup/a.jpg": copy})
    assert said()["ImageDescription"] == said()["Description"] == "grandma"


def test_a_descriptive_name_keeps_a_copy_until_it_is_the_keepers_title(world, said):
    files = {"Photos/a.jpg": picture(), NAMED: picture()}
    assert cleaned(world, files | {"Backup/Copy of a (2).jpg": picture()}) == set(files)
    assert "its name says" in world.json("groups")[0]["files"][0]["why_not"]
    assert set(merged(world, {})) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
    assert said()["Title"] == "Grandma and Joe at the lake"
    (world.root / "Photos/a.jpg.xmp").unlink()
    world.once()
    assert (world.root / NAMED).exists()


def test_of_two_equal_places_the_descriptive_name_stays(world):
    named = NAMED.replace("Backup", "Photos")
    assert cleaned(world, {"Photos/a.jpg": picture(), named: picture()}) == {named}


@pytest.mark.parametrize("tags", [(), ("-ModifyDate=2021:05:05 10:00:00",)])
def test_no_later_date_is_written_over_the_one_in_the_keepers_name(world, tool, tags):
    dated(world.put("Backup/a.jpg", tool.tagged(picture(), *tags)), 2018)
    keeper = {"Photos/IMG-20140504-WA0001.jpg": picture()}
    assert merged(world, keeper) == keeper and purged(world)


def test_a_guess_is_marked_as_one_and_yields_to_each_better_source(world, said):
    def after(name, data, year=2020):
        dated(world.put(name, data), year)
        assert set(merged(world, {})) == {"Photos/a.jpg", "Photos/a.jpg.xmp"}
        return said()["DateTimeOriginal"][:4], said()["DateSource"].split()[0]

    world.configure(
        inboxes=[world.put("Inbox/.dedupd-keep", b"").parent]
    )  # or the daemon would move them unmerged
    dated(world.put("Photos/a.jpg", picture()), 2020)
    assert after("Backup/b.jpg", picture(), 2018) == ("2018", "file")
    assert after("Backup/c.jpg", picture(), 2019) == ("2018", "file")
    assert after("Backup/d.jpg", picture(), 2017) == ("2017", "file")
    assert after("Backup/IMG-20190101-WA0001.jpg", picture()) == ("2017", "file")
    assert after("Backup/IMG_20150101_101112.jpg", picture()) == ("2015", "name")
    assert after("Backup/e.jpg", picture(taken="2016:01:01 10:00:00")) == ("2016", "camera")
    assert purged(world)
    assert "Backup/f.jpg" in merged(world, {"Backup/f.jpg": picture(taken="2012:01:01 10:00:00")})


def live_photo(id):
    entry = struct.pack(">HHHII", 1, 0x11, 2, len(id) + 1, 32) + bytes(4)
    note = b"Apple iOS\0\0\1MM" + entry + id.encode() + b"\0"
    return still(tiff(DateTimeOriginal="2015:01:01 00:30:00", MakerNote=note))


@pytest.mark.parametrize(
    ("clip", "belongs"),
    [
        (movie(), True),
        (movie(created=0), True),
        (movie(created=NEW_YEAR + 3 * 86400), False),
        (movie(seconds=60), False),
        (movie(apple(content_identifier="OTHER")), False),
        (movie(apple(content_identifier="FIRST"), created=NEW_YEAR + 9e6), True),
    ],
    ids=["same day", "no date", "another day", "long", "another id", "same id"],
)
def test_a_video_is_a_photos_clip_unless_something_says_otherwise(world, clip, belongs):
    photo, video = str(world.put("a.jpg", live_photo("FIRST"))), str(world.put("a.mov", clip))
    notes = str(world.put("a.mov.xmp", b""))
    assert Families().of(photo).companions == ((video, notes) if belongs else ())
    assert Families().of(video).lead == (photo if belongs else "")


def test_a_photo_and_a_video_of_one_number_each_go_for_their_own_keeper(world):
    photo = picture(taken="2012:01:02 03:04:05")
    library = {"Photos/2012/IMG_42.jpg": photo, "Photos/2014/IMG_42.mov": movie()}
    assert (
        merged(world, library | {"Backup/IMG_42.jpg": photo, "Backup/IMG_42.mov": movie()})
        == library
    )


def test_a_photo_and_a_video_of_one_number_are_each_filed_by_their_own_date(world):
    files = {"a.jpg": picture(taken="2012:01:02 03:04:05"), "a.mov": movie(created=1.4e9)}
    card = drive(world, {"z.jpg": picture(5)}, files)
    assert set(imported(world, card, "--layout", "%Y")) == {"2012/a.jpg", "2014/a.mov"}


def test_an_unrelated_video_does_not_bring_a_photo_back(world):
    staying = {"Photos/a.jpg": picture(taken="2012:01:02 03:04:05"), "Backup/a.mov": movie()}
    assert merged(world, staying | {"Backup/a.jpg": staying["Photos/a.jpg"]}) == staying


@pytest.mark.parametrize("names", [("a.mov", "a.mp4"), ("a.CR2", "a.dng")])
def test_two_videos_or_raw_files_of_one_name_are_not_each_others_companion(world, names):
    data = movie() if "a.mov" in names else RAW
    assert len(cleaned(world, dict.fromkeys(names, data))) == 1


@pytest.mark.parametrize(
    ("lead", "companion"),
    [
        ("GX010001.MP4", "GL010001.LRV"),
        ("GH010001.MP4", "GL010001.LRV"),
        ("DJI_0001.MP4", "DJI_0001.LRF"),
        ("DJI_0001.MP4", "DJI_0001.SRT"),
        ("MOV001.MPG", "MOV001.MOI"),
        ("MVI_1.AVI", "MVI_1.THM"),
        ("C0001.MP4", "C0001M01.XML"),
        ("PXL_1.MP~2.jpg", "PXL_1.MP~2"),
    ],
)
def test_a_cameras_proxies_and_notes_belong_to_their_video(world, lead, companion):
    lead, companion = str(world.put(lead, b"")), str(world.put(companion, b""))
    world.put("PXL_1.MP.jpg", b"")
    assert Families().of(lead).ties[companion].owner == lead
    assert (Families().of(companion).lead, Families().of(companion).companions) == (lead, ())


FINDER_TAGS = "com.apple.metadata:_kMDItemUserTags"
RED = plistlib.dumps(["Red"], fmt=plistlib.FMT_BINARY)


def apple_double(attributes):
    sizes = [(len(name) + 15) & ~3 for name in attributes]
    entries, at = b"", 120 + sum(sizes)
    for (name, value), size in zip(attributes.items(), sizes, strict=True):
        entry = struct.pack(">IIHB", at, len(value), 0, len(name) + 1) + name.encode()
        entries, at = entries + entry.ljust(size, b"\0"), at + len(value)
    start = struct.pack(">II16sH6I", 0x51607, 0x20000, b"Mac OS X", 2, 9, 50, at - 50, 2, at, 0)
    table = struct.pack(">34x4s30xH", b"ATTR", len(attributes))
    return start + table + entries + b"".join(attributes.values())


BARE = apple_double({"com.apple.quarantine": b"0081"})
TAGGED = apple_double({"com.apple.quarantine": b"0082", FINDER_TAGS: RED})


def test_finder_tags_keep_a_copy_and_follow_it_in_a_merge(world):
    files = {"Photos/a.jpg": picture(), "Backup/b.jpg": picture(), "Backup/._b.jpg": TAGGED}
    assert cleaned(world, files) == set(files)
    assert merged(world, {}) == {"Photos/a.jpg": picture(), "Photos/._a.jpg": TAGGED}
    assert undone(world) == files
    merged(world, {})
    (world.root / "Photos/._a.jpg").unlink()
    assert not purged(world)


def test_an_apple_double_is_imported_only_if_it_has_tags(world):
    files = {"a.jpg": picture(0), "._a.jpg": TAGGED, "b.jpg": picture(1)}
    card = drive(world, {"z.jpg": picture(5)}, files | {"._b.jpg": BARE})
    assert imported(world, card) == files
    world.cli("missing", card)


def test_a_bare_apple_double_keeps_nothing_and_is_not_left_behind(world):
    library = {"Photos/a.jpg": picture(), "Photos/a.jpg.xmp": sidecar("lake")}
    files = library | {name.replace("Photos", "Backup"): data for name, data in library.items()}
    files |= {"Backup/._a.jpg": BARE, "Backup/._a.jpg.xmp": BARE}
    assert cleaned(world, files) == set(library)
    assert undone(world) == files
    assert merged(world, {}) == library and purged(world)


def test_finder_tags_are_the_same_in_an_apple_double_and_in_attributes(world):
    os.setxattr(world.put("Photos/a.jpg", picture()), f"user.{FINDER_TAGS}", RED)
    assert cleaned(world, {"Backup/a.jpg": picture(), "Backup/._a.jpg": TAGGED}) == {"Photos/a.jpg"}
    assert purged(world)


def test_all_that_a_copy_holds_is_named_before_it_is_given_up(world, tool):
    tags = "-Make=Acme", "-Model=One", "-ISO=200", "-FNumber=2", "-Title=lake", "-Artist=Ann"
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": tool.tagged(picture(), *tags)})
    with world.open_state() as state:
        entries = (state.catalog.entry(f"{world.root}/{f}/a.jpg") for f in ("Backup", "Photos"))
        pair = [state.facts.of_entry(e, state.catalog.picture(e.picture)) for e in entries]
        task = given_up(state.context, *pair, state.context.rules(Occasion.COMMAND))
        [waived] = run_here(task, Limits()).waived
    assert str(waived).endswith(": creator, title, FNumber, ISOSpeedRatings, Make, Model")


def test_check_reports_a_held_file_whose_keeper_no_longer_counts(world, held):
    world.put("library/.immich", b"")
    [finding] = world.json("check", code=1)
    assert "cannot stand in" in finding["problem"] and "restore" in finding["remedy"]


@pytest.fixture
def captioned(world, tool):
    """A keeper's sidecar, whose merged facts nothing else holds any more."""
    copy = tool.tagged(
        picture(), "-Description=grandma", "-Subject=lake", "-Subject=boat", "-Rating=3"
    )
    merged(world, {"Photos/a.jpg": picture(), "Backup/IMG_20140504_101112.jpg": copy})
    assert purged(world) and not world.json("check")
    return world.root / "Photos/a.jpg.xmp"


@pytest.mark.parametrize("how", ["overwritten", "deleted", "zeroed", "renamed", "tagged"])
def test_merged_facts_that_a_sidecar_has_lost_are_reported_and_written_again(
    world, captioned, tool, xmp, said, how
):
    theirs, name = xmp("-Rating=4", "-Subject=theirs"), "Photos/a.jpg"
    captioned.write_bytes(bytes(500) if how == "zeroed" else theirs)
    if how == "deleted":
        captioned.unlink()
    if how == "renamed":
        (world.root / "Photos").rename(world.root / "Pictures")
        name = "Pictures/a.jpg"
    if how == "tagged":
        world.put(name, tool.tagged(picture(), "-Artist=Ann"))
    world.once()
    [finding] = world.json("check", code=1)
    assert finding["path"] == str(world.root / name) and "description" in finding["problem"]
    world.cli("check", "--repair")
    found = said(name)
    assert (found["Description"], found["DateSource"][:9]) == ("grandma", "name 2014")
    assert {"lake", "boat"} <= set(found["Subject"])
    if how not in ("deleted", "zeroed"):
        assert found["Rating"] == 4 and "theirs" in found["Subject"]
        assert undone(world)[f"{name}.xmp"] == theirs


def test_facts_are_written_again_where_darktable_dropped_them(world, captioned, tool, said):
    dropped = "-Description=", "-Subject=", "-HierarchicalSubject=", "-DateTimeOriginal="
    captioned.write_bytes(tool.tagged(captioned.read_bytes(), *dropped, "-Rating=0", suffix=".xmp"))
    world.cli("check", code=1)
    world.cli("check", "--repair")
    assert (said()["Description"], sorted(said()["Subject"])) == ("grandma", ["boat", "lake"])
    assert (said()["DateTimeOriginal"], said()["Rating"]) == ("2014:05:04 10:11:12", 3)


def test_the_owners_changes_to_merged_facts_are_left_alone(world, captioned, tool):
    changes = "-Description=mother", "-ImageDescription=", "-DateTimeOriginal=1999:01:01 01:01:01"
    lists = (f"-{name}-=boat" for name in ("Subject", "TagsList", "HierarchicalSubject"))
    captioned.write_bytes(
        tool.tagged(captioned.read_bytes(), *changes, *lists, "-Rating=0", suffix=".xmp")
    )
    assert not world.json("check")


def test_merged_facts_are_never_given_to_another_picture_of_that_name(world, captioned):
    captioned.unlink()
    world.put("Photos/a.jpg", picture(1))
    assert not world.json("check", "--repair") and not captioned.exists()


def test_a_sidecar_that_cannot_be_read_is_reported_and_not_replaced(world, captioned):
    captioned.write_bytes(b"<broken")
    [finding] = world.json("check", "--repair", code=1)
    assert finding["remedy"].startswith("mv ") and captioned.read_bytes() == b"<broken"


def test_keep_accepts_a_sidecar_as_it_is(world, captioned):
    captioned.unlink()
    world.cli("keep", world.root / "Photos/a.jpg")
    assert not world.json("check")


def test_undo_forgets_only_what_the_last_merge_wrote(world):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")})
    merged(world, {NAMED: picture()})
    undone(world)
    assert not world.json("check")
    (world.root / "Photos/a.jpg.xmp").unlink()
    problems = [each["problem"] for each in world.json("check", code=1)]
    assert [each for each in problems if "a merge wrote there: keywords;" in each]
    assert "Photos/a.jpg.xmp" not in visible(world.root)
