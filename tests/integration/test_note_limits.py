"""Names and notes that would take much memory, and notes of an odd shape."""

import json
import tarfile
import tracemalloc

import pytest
from archives import tarred, zipped
from commands import drive
from pictures import put
from systems import own
from tagged import picture, sidecar, takeout
from world import visible

from dedupd.daemon.engine import folder_notes
from dedupd.daemon.exports.readers import parse_folder_file
from dedupd.daemon.sources import archive
from dedupd.index.metadata.model import note_limits, xmp
from dedupd.index.metadata.read import takeout as takeouts

pytestmark = pytest.mark.usefixtures("jobs_here")

NOTES = {
    "large JSON": ("a.jpg.json", lambda: takeout("x" * (17 << 20))),
    "dense JSON": ("a.jpg.json", lambda: b'{"title":"a.jpg","a":[' + b"{}," * 10**6 + b"{}]}"),
    "dense album": ("metadata.json", lambda: b'{"title":"a","date":[' + b"0," * 10**6 + b"0]}"),
    "dense XMP": ("a.jpg.xmp", lambda: b"<a>" + b"<b/>" * 10**6 + b"</a>"),
    "dense INI": (".picasa.ini", lambda: b"[a.jpg]\nkeywords=" + b"a," * 10**6),
    "wordy INI": (".picasa.ini", lambda: b"[a.jpg]\nkeywords=" + b"a," * 2000),
    "long album name": ("metadata.json", lambda: json.dumps({"title": "a" * 2000}).encode()),
    "dense CSV": ("Photo Details.csv", lambda: b"imgName\n" + b"a\n" * 10**6),
}


def listed_after_import(world, source):
    world.cli("import", source, "--to", world.root, "--merge", "--yes", code=None)
    return world.json("missing", source, code=1)


@pytest.mark.parametrize("kind", ["folder", "zip", "tgz"])
@pytest.mark.parametrize("case", NOTES)
def test_a_note_past_its_limit_is_listed_and_the_pictures_are_imported(world, kind, case):
    name, make = NOTES[case]
    files = {"a.jpg": picture(), name: make(), "b.jpg": picture(1)}
    if kind == "folder":
        source = drive(world, {}, files)
    else:
        source = put(world.base / f"a.{kind}", (zipped if kind == "zip" else tarred)(files))
    rows = {row["file"]: row for row in listed_after_import(world, source)}
    row = rows[own(f"{source}/{name}")]
    assert row["why"] == "unreadable" and "past the limit" in row["reason"]
    assert {picture(), picture(1)} <= set(visible(world.root).values())


def test_a_large_file_that_is_no_note_is_only_another_file(world):
    card = drive(world, {}, {"a.jpg": picture(), "sums.csv": b"1\n" * 10**6})
    assert [row["why"] for row in listed_after_import(world, card)] == ["other"]


def test_the_notes_on_one_folder_have_a_limit_together(world, monkeypatch):
    monkeypatch.setattr(folder_notes, "MOST_FACTS_OF_A_FOLDER", 2)
    monkeypatch.setattr(note_limits, "MOST_FACTS_OF_A_FOLDER", 1)
    files = {"Photos/a.jpg": picture(), "Photos/Photo Details.csv": b"imgName\na.jpg\n"}
    card = drive(world, {}, files | {f"Albums/{name}.csv": b"Images\na.jpg\n" for name in "AB"})
    [row] = listed_after_import(world, card)
    assert row["file"].endswith("B.csv") and "past the limit" in row["reason"]
    assert folder_notes.pictures_covering(row["file"]) is None


def test_a_rotted_note_in_a_zip_does_not_stop_the_command(world):
    drive(world, {}, {})
    files = {
        "a.jpg": picture(),
        "a.jpg.json": takeout("Oma"),
        "._a.jpg": b"Oma",
        "b.jpg": picture(1),
    }
    packed = put(world.base / "a.zip", zipped(files, 0).replace(b"Oma", b"Opa"))
    rows = {row["file"]: row["why"] for row in world.json("missing", packed, code=1)}
    assert rows[own(f"{packed}/b.jpg")] == "new" and rows[str(packed)] == "unreadable"


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("folders", ["a/" * 32000, "a/" * 101, ("ä" * 100 + "/") * 21], ids=len)
def test_a_name_past_the_limit_is_listed_in_short(world, pack, folders):
    packed = put(world.base / "a.zip", pack({folders + "a.jpg": picture(1), "b.jpg": picture()}))
    [row] = listed_after_import(world, packed)
    assert "past the limit" in row["reason"] and len(row["file"]) < 1000
    assert visible(world.root) == {"b.jpg": picture()}


def test_a_folder_past_the_limit_is_listed_and_not_entered(world):
    card = drive(world, {}, {"a/" * 101 + "a.jpg": picture(1), "b.jpg": picture()})
    [row] = listed_after_import(world, card)
    assert "past the limit" in row["reason"] and visible(world.root) == {"b.jpg": picture()}


@pytest.mark.parametrize("limit", ["MOST_FOLDERS", "MOST_LISTED_BYTES"])
def test_what_is_kept_of_all_members_has_a_limit(world, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 50 if limit == "MOST_FOLDERS" else 5000)
    member = tarfile.TarInfo("a/" * 60 + "a.jpg")
    member.pax_headers = {"SCHILY.xattr.user.a": "x" * 2000}
    packed = put(world.base / "a.tgz", tarred({"b.jpg": picture(), member: picture(1)}))
    [row] = listed_after_import(world, packed)
    assert "past the limit" in row["reason"] and visible(world.root) == {"b.jpg": picture()}


def test_a_long_namespace_is_not_repeated_for_each_value():
    tags = "".join(f"<a:k{n}/>" for n in range(1000))
    packet = f'<a:a xmlns:a="{"u" * 100_000}">{tags}</a:a>'.encode()
    assert xmp.parse(sidecar("Oma"))
    tracemalloc.start()
    with pytest.raises(ValueError, match="past the limits"):
        xmp.parse(packet)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


def test_a_text_is_not_copied_for_each_of_many_comments():
    with pytest.raises(ValueError, match="past the limits"):
        xmp.parse(sidecar("Oma").replace(b"Oma", b"Oma<!---->" * 1000))


ODD = [None, True, 1, 1e999, 10**400, "", "x", [], [1], [[]], {}, {"x": None}]


def shapes(value):
    """The value with each of its parts replaced by each odd one."""
    yield from ODD
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in shapes(value[key]))
    elif isinstance(value, list):
        yield from ([odd] for odd in shapes(value[0]))


def test_json_of_any_shape_gives_only_the_facts_that_are_well_formed():
    notes = {
        "title": "a.jpg",
        "description": "Oma",
        "photoTakenTime": {"timestamp": "1400000000"},
        "people": [{"name": "Ann"}],
        "favorited": True,
        "geoData": {"latitude": 48.1, "longitude": 11.5, "altitude": 500},
    }
    for shape in shapes(notes):
        data = json.dumps(shape).encode()
        facts = takeouts.facts_in(data)
        assert isinstance(takeouts.time_in(data).seconds, int)
        assert takeouts.say_the_same(data, data, limits=None) in (True, False)
        if isinstance(shape, dict) and shape.get("description") == "Oma":
            assert "Oma" in repr(facts)
    for shape in shapes({"albumData": {"title": "Rome", "description": ""}}):
        found = parse_folder_file("/a/" + "metadata.json", json.dumps(shape).encode())
        assert found.says_more or not found.said or found.said[""][0].album in ("Rome", "x")


@pytest.mark.parametrize("name", ["Photo Details.csv", "Rome.csv"])
@pytest.mark.parametrize("data", [b"", b"\n", b"a\nb", b"imgName\na,b", b"imgName,a\nb"])
def test_a_table_of_an_odd_shape_is_not_understood(name, data):
    assert parse_folder_file("/a/" + name, data).says_more
