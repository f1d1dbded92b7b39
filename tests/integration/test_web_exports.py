"""The exports of Google, iCloud, Flickr, Facebook and Instagram, and the archives they come in."""

import plistlib
import random
import struct
import zipfile
import zlib

import pytest
from archives import PACKERS, zipped
from commands import drive, lacks
from exports import as_json
from pictures import put
from systems import with_any_name
from tagged import picture, takeout
from world import visible

from dedupd.daemon.system.mounts import Mounts

pytestmark = pytest.mark.usefixtures("jobs_here")
GOOGLE, NOON = "Takeout/Google Photos", 1420113600


def take(world, *sources, code=0):
    options = "--merge", "--layout", "%Y", "--yes"
    return world.cli("import", *sources, "--to", world.root, *options, code=code).out


def as_meta_writes(words):
    return words.encode().decode("latin-1")


FLICKR = {"id": "31415926535", "name": "Como", "description": "Käse", "tags": [{"tag": "boat"}]}
FLICKR |= {"date_taken": "2015-01-01 12:00:00", "date_imported": "2020-01-01 00:00:00"}
FLICKR |= {"geo": [{"latitude": "45900000", "longitude": "9200000"}], "count_views": "3"}
TAKEN = {"photo_metadata": {"exif_data": [{"taken_timestamp": NOON}]}}
POSTED = {"uri": "posts/media/Summer_12/1.jpg", "creation_timestamp": 16 * 10**8}
NOTES = {
    "Flickr": {
        "notes/photo_31415926535.json": FLICKR,
        "notes/albums.json": {"albums": [{"title": "Summer", "photos": ["31415926535"]}]},
    },
    "Facebook": {
        "posts/album/0.json": {
            "name": "Summer",
            "photos": [POSTED | {"description": as_meta_writes("Käse"), "media_metadata": TAKEN}],
        }
    },
    "Instagram": {
        "content/posts_1.json": [
            {"title": as_meta_writes("Käse"), "media": [POSTED | {"media_metadata": TAKEN}]}
        ]
    },
}


def export_of(service, notes):
    name = "data-download-1/como_31415926535_o.jpg" if service == "Flickr" else POSTED["uri"]
    return {name: picture()} | {path: as_json(value) for path, value in notes.items()}


@pytest.mark.parametrize("service", NOTES)
def test_its_caption_date_and_album_are_carried_over_and_then_it_is_safe(world, said, service):
    take(world, drive(world, {}, export_of(service, NOTES[service])))
    [name] = (each for each in visible(world.root) if each.endswith(".jpg"))
    read = said(name)
    assert name.startswith("2015/") and read["Description"] == "Käse"
    assert ("Albums/Summer" in read.get("TagsList", ())) == (service != "Instagram")
    assert "Folders" not in str(read.get("TagsList"))


def mutated(value, rng):
    if isinstance(value, dict) and rng.random() < 0.9:
        return {key: mutated(each, rng) for key, each in value.items()}
    if isinstance(value, list) and rng.random() < 0.9:
        return [mutated(each, rng) for each in value]
    odd = None, [], {}, 1e300, -1, True, "../../x.jpg", "\0\ud800", [[1]], {"uri": 1}
    return rng.choice(odd) if rng.random() < 0.3 else value


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("service", NOTES)
def test_notes_of_any_shape_stop_no_picture(world, service, seed):
    notes = {name: mutated(value, random.Random(seed)) for name, value in NOTES[service].items()}
    take(world, drive(world, {}, export_of(service, notes)), code="usual")
    assert picture() in visible(world.root).values()


def test_notes_with_a_comment_are_not_safe(world):
    notes = {"photo_31415926535.json": FLICKR | {"comments": [{"comment": "Lovely"}]}}
    take(world, card := drive(world, {}, export_of("Flickr", notes)), code=1)
    assert lacks(world, card) == {"photo_31415926535.json": "other"}


@pytest.mark.parametrize("parts", [("takeout-001/", "takeout-002/"), ("", "")])
def test_unpacked_parts_of_a_takeout_are_joined(world, said, parts):
    first, second = (
        parts[0] + GOOGLE,
        (parts[1] + GOOGLE).replace("out/", "out/" if parts[1] else "out 2/"),
    )
    files = {f"{first}/Rila/{name}.jpg": picture(n) for n, name in enumerate("ab")}
    files[f"{second}/Rila/a.jpg.json"] = takeout("Rome")
    files[f"{second}/Rila/b.jpg.json"] = takeout("", title="b.jpg", inLockedFolder=True)
    files[f"{second}/Rila/метаданни.json"] = b'{"title": "Rila"}'
    take(world, drive(world, {}, files | {f"{first}/print-subscriptions.json": b"[]"}), code=1)
    read = said("2005/a.jpg")
    assert picture(1) not in visible(world.root).values()
    assert (read["Description"], read["TagsList"]) == ("Rome", ["Albums/Rila"])


def test_a_titled_json_that_is_no_albums_gives_no_album(world):
    files = {"Pets/a.jpg": picture(), "Pets/cat.json": b'{"title": "A cat"}'}
    world.cli("import", drive(world, {}, files), "--to", world.root, "--yes", code=1)
    assert set(visible(world.root)) == {"Pets/a.jpg"}


def test_a_missing_part_of_a_takeout_is_named(world):
    parts = [
        put(world.base / f"takeout-00{n}.zip", zipped({f"{GOOGLE}/{n}.jpg": picture(n)}))
        for n in (1, 2, 3)
    ]
    assert "part 2 of this Takeout is missing" in take(world, parts[0], parts[2], code=1)
    take(world, *parts)


def test_an_icloud_album_reaches_a_picture_only_if_one_has_that_name(world, said):
    files = {"iCloud Photos Part 1 of 2/Albums/Como.csv": b"Images\na.jpg\nb.jpg\n"}
    for part, names in ((1, "b"), (2, "ab")):
        folder = f"iCloud Photos Part {part} of 2/Photos"
        files[f"{folder}/Photo Details.csv"] = b"imgName\n"
        files |= {f"{folder}/{name}.jpg": picture(ord(name) + part * 2) for name in names}
    take(world, card := drive(world, {}, files), code=1)
    assert [name for name in visible(world.root) if name.endswith(".xmp")] == ["2005/a.jpg.xmp"]
    assert lacks(world, card) == {"iCloud Photos Part 1 of 2/Albums/Como.csv": "other"}


def test_a_placeholder_is_only_in_the_cloud(world):
    card = drive(world, {}, {".a.jpg.icloud": plistlib.dumps({"NSURLNameKey": "a.jpg"})})
    assert lacks(world, card) == {".a.jpg.icloud": "cloud"}


@pytest.mark.parametrize("inner", ["zip", "tgz"])
@pytest.mark.parametrize("outer", ["zip", "tgz"])
def test_an_archive_in_an_archive_is_read_and_can_be_undone(world, said, outer, inner):
    shared = PACKERS[inner]({"iCloud Shared Albums/Family/a.jpg": picture()})
    take(
        world,
        put(world.base / f"a.{outer}", PACKERS[outer]({f"iCloud Shared Albums.{inner}": shared})),
    )
    [name] = (each for each in visible(world.root) if each.endswith(".jpg"))
    assert said(name)["TagsList"] == ["Albums/Family"]
    world.cli("undo", "--yes")
    assert not visible(world.root)


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.7z", b"7z\xbc\xaf\x27\x1c"), ("a.zip", b"Rar!\x1a\x07\0"), ("a.zip.001", b"PK\3\4")],
)
def test_other_archives_are_to_be_unpacked_first(world, name, data):
    card = drive(world, {}, {name: data + bytes(99)})
    for source in (card, card / name):
        [row] = world.json("missing", source, code=1)
        assert "unpack it first" in row["reason"]


def test_a_name_in_an_unknown_code_page_is_kept_and_never_written(world):
    name = "Бабушка на озере/Бабушка и дедушка на озере.jpg".encode("cp866")
    archive = zipped({"#" * len(name): picture()}).replace(b"#" * len(name), name)
    drive(world, {"a.jpg": picture()}, {})
    take(world, put(world.base / "a.zip", archive))
    assert not [each for each in visible(world.root) if each.endswith(".xmp")]
    assert any(each.endswith(name.decode("cp437")) for each in visible(world.root))


@pytest.mark.parametrize(
    "extra",
    [
        struct.pack("<HHBI", 0x5455, 5, 1, NOON),
        struct.pack("<HH4xHH3Q", 10, 32, 1, 24, *[(NOON + 11_644_473_600) * 10**7] * 3),
    ],
)
def test_a_members_time_in_utc_counts(world, extra):
    (member := zipfile.ZipInfo("a.jpg", (2014, 12, 31, 1, 0, 0))).extra = extra
    take(world, put(world.base / "a.zip", zipped({member: picture()})))
    assert (world.root / "2015/a.jpg").stat().st_mtime == NOON


@pytest.mark.parametrize("stray", [b"", b"more"])
def test_deflate64_is_read_and_each_of_its_bytes_is_accounted_for(world, stray):
    deflater = pytest.importorskip("inflate64").Deflater()
    data = picture() + bytes(70_000)
    archive = bytearray(zipped({"a.jpg": deflater.deflate(data) + deflater.flush() + stray}, 0))
    for at in (8, archive.rindex(b"PK\1\2") + 10):
        archive[at] = 9
        struct.pack_into("<L", archive, at + 6, zlib.crc32(data))
        struct.pack_into("<L", archive, at + 14, len(data))
    take(world, put(world.base / "a.zip", archive), code=int(bool(stray)))
    assert data in visible(world.root).values()


@with_any_name
def test_names_that_windows_refuses_are_changed_on_such_a_disk(world, monkeypatch):
    monkeypatch.setattr(Mounts, "has_windows_names", lambda *_: True)
    card = drive(
        world, {}, {"Why?/a:1.jpg": picture(), "Why?/a:1.txt": b"x", "b./con.jpg": picture(1)}
    )
    said = world.cli("import", card, "--to", world.root, "--yes", code=0).out
    assert set(visible(world.root)) == {"Why_/a_1.jpg", "Why_/a_1.txt", "b_/con_.jpg"}
    assert "does not allow its name: 2 files" in said
