"""What Picasa, iCloud and Takeout say of a picture in a file that describes its whole folder."""

import json

import exiftool
import pytest
from commands import cleaned, drive, merged, purge_and_repair, purged
from raws import dng
from systems import own
from tagged import picture, sidecar, takeout
from world import visible

from dedupd.daemon.engine.folder_notes import pictures_covering
from dedupd.daemon.engine.merging import sidecar_for
from dedupd.daemon.exports import readers
from dedupd.daemon.planners.drives.withheld import why_withheld
from dedupd.daemon.roots.companions import Families
from dedupd.index import jobs
from dedupd.index.limits import Limits

pytestmark = pytest.mark.usefixtures("jobs_here")
INI = """[.album:9f]
name=Rome
token=9f
[Contacts2]
ab12=Ann;;
[IMG_1.JPG]
star=yes
caption=Oma in Köln; 100% = schön
backuphash=1234
[IMG_1.JPG]
keywords=lake,boat
albums=9f
faces=rect64(800400048008000),ab12;rect64(1),ffffffffffffffff
[gone.jpg]
rotate=rotate(0)
"""
DETAILS = (
    "imgName,fileChecksum,favorite,hidden,deleted,originalCreationDate,viewCount\r\n"
    'a.jpg,AQ==,yes,no,no,"Thursday January 15,2015 12:00 PM GMT",3\r\n'
    'b.jpg,AQ==,no,yes,no,"Thursday January 15,2015 12:00 PM GMT",3\r\n'
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    with exiftool.running(tmp_path_factory.mktemp("exiftool")) as tool:
        yield lambda data: {k.partition(":")[2]: v for k, v in tool.read(data, "-XMP:all").items()}


def file_at(world, name):
    path = str(world.root / name)
    with world.open_state() as state:
        return state.facts.of(path, jobs.reading(path, 0).run(Limits()).fingerprint)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_picasas_facts_keep_a_copy_until_they_are_merged(world, read, encoding):
    ini = {"Backup/.picasa.ini": INI.replace("\n", "\r\n").encode(encoding)}
    files = ini | {"Photos/a.jpg": picture(), "Backup/img_1.jpg": picture()}
    assert cleaned(world, files) == set(files)
    assert pictures_covering(own(f"{world.root}/Backup/.picasa.ini")) == [
        own(f"{world.root}/Backup/img_1.jpg")
    ]
    after = merged(world, {})
    said = read(after.pop("Photos/a.jpg.xmp"))
    assert after == ini | {"Photos/a.jpg": picture()} and purged(world)
    assert (said["Description"], said["Rating"]) == ("Oma in Köln; 100% = schön", 5)
    assert set(said["TagsList"]) == {"lake", "boat", "Albums/Rome", "People/Ann"}
    [face] = said["RegionInfo"]["RegionList"]
    box = [face["Area"][key] for key in "XYWH"]
    assert face["Name"] == "Ann" and box == pytest.approx([0.156, 0.375, 0.25, 0.25], abs=1e-3)


def test_picasas_edits_keep_a_copy_unless_the_keeper_has_them_too(world):
    edited = b"[a.jpg]\nfilters=crop64=1,12345678;\n"
    files = {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(), "Backup/.picasa.ini": edited}
    assert merged(world, files) == files
    assert pictures_covering(own(f"{world.root}/Backup/.picasa.ini")) == [
        own(f"{world.root}/Backup/a.jpg")
    ]
    assert "Backup/a.jpg" not in cleaned(world, {"Photos/Picasa.ini": edited + b"star=yes\n"})


def withheld(world, name):
    return why_withheld(str(world.root / name), Families().of)


def test_iclouds_favourite_time_and_albums_are_merged(world, read):
    export = {"Photos/Photo Details.csv": DETAILS.encode(), "Albums/Rome.csv": b"Images\na.jpg\n"}
    export |= {"Photos/a.jpg": picture(0), "Photos/b.jpg": picture(1)}
    files = {f"Downloads/iCloud/{name}": data for name, data in export.items()}
    for name, data in files.items():
        world.put(name, data)
    lists = (own(f"{world.root}/{name}") for name in files if name.endswith(".csv"))
    assert [len(pictures_covering(path)) for path in lists] == [2, 1]
    assert [withheld(world, name) for name in list(files)[2:]] == ["", "private"]
    said = read(merged(world, {"Library/z.jpg": picture(0)})["Library/z.jpg.xmp"])
    assert (said["Rating"], said["TagsList"]) == (5, ["Albums/Rome"])
    assert said["DateTimeOriginal"].startswith("2015:01:1") and said["DateSource"][:3] == "utc"


def test_each_takeout_album_becomes_a_keyword_and_a_year_does_not(world, read):
    files = {"Photos/a.jpg": picture()}
    for title in ("Lake Como", "AC/DC", "Photos from 2014"):
        folder = f"Takeout/{title.replace('/', '_')}"
        files |= {f"{folder}/a.jpg": picture()}
        files |= {f"{folder}/metadata.json": json.dumps({"title": title}).encode()}
    after = merged(world, files)
    said = read(after["Photos/a.jpg.xmp"])
    assert set(said["TagsList"]) == {"Albums/Lake Como", "Albums/AC\N{DIVISION SLASH}DC"}
    assert set(said["Subject"]) == {"Lake Como", "AC/DC"}
    assert [name for name in after if name.endswith(".jpg")] == ["Photos/a.jpg"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("metadata.json", b'{"title": "Rome", "description": "our honeymoon"}'),
        ("metadata.json", b'{"title": "A data set", "license": "MIT"}'),
        ("metadata.json", b"[" * 9999),
        (".picasa.ini", b"[absent.jpg]\ncaption=only here\n"),
        (".picasa.ini", b"[Picasa]\ndescription=our honeymoon\n"),
        (".picasa.ini", b"\xff\xfe\0"),
        ("Photo Details.csv", b"imgName,caption\na.jpg,only here\n"),
        ("Photo Details.csv", b"imgName,favorite\na.jpg,yes\na.jpg,no\n"),
        ("Photo Details.csv", b""),
        ("prices.csv", b"Images\na.jpg\n"),
    ],
    ids=range(10),
)
def test_a_file_that_says_more_than_its_pictures_facts_is_not_accounted_for(world, name, data):
    world.put("a.jpg", picture())
    assert pictures_covering(str(world.put(name, data))) is None


def test_a_folders_file_is_parsed_once_for_all_its_pictures(world, monkeypatch):
    parsed, parse = [], readers.parse_folder_file
    monkeypatch.setattr(readers, "parse_folder_file", lambda *it: parsed.append(1) or parse(*it))
    world.put(".picasa.ini", b"".join(b"[%d.jpg]\nstar=yes\n" % n for n in range(5)))
    for n in range(5):
        world.put(f"{n}.jpg", picture())
    assert all(file_at(world, f"{n}.jpg").listed for n in range(5)) and len(parsed) == 1


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        ({"trashed": True}, "deleted"),
        ({"inLockedFolder": True}, "private"),
        ({"archived": True}, ""),
    ],
)
def test_takeout_says_what_its_owner_put_out_of_sight(world, flags, why):
    world.put("a.jpg", picture())
    world.put("a.jpg.json", takeout("", **flags))
    assert withheld(world, "a.jpg") == why


def test_an_imported_picture_gets_a_sidecar_only_for_what_its_file_lacks(world, read):
    def planned():
        return jobs.run_here(sidecar_for(file_at(world, "a.jpg"), "/new/b.jpg"), Limits())

    world.put("a.jpg", picture(0, "own", taken="2014:05:13 10:00:00"))
    world.put("a.jpg.json", takeout("", photoTakenTime={"timestamp": "1400000000"}))
    assert planned() is None
    world.put("a.xmp", sidecar("noted"))
    world.put("metadata.json", b'{"title": "Rome"}')
    step = planned()
    assert step.path == "/new/b.jpg.xmp" and "DateTimeOriginal" not in (said := read(step.data))
    assert set(said["TagsList"]) == {"own", "noted", "Albums/Rome"}


@pytest.mark.parametrize("by", ["clean", "clean --merge", "daemon"])
@pytest.mark.parametrize("about", ["a.jpg", "a.dng"])
def test_a_raw_file_stays_if_only_its_folder_has_picasas_caption_for_it(world, about, by):
    pair, said = {"a.jpg": picture(), "a.dng": dng()}, "caption=Oma at the lake\nstar=yes\n"
    for name, data in pair.items():
        world.put(f"Photos/{name}", data)
    if by == "daemon":
        world.once()
    for name, data in {".picasa.ini": f"[{about}]\n{said}".encode(), **pair}.items():
        world.put(f"Backup/{name}", data)
    world.once()
    if by != "daemon":
        world.cli(*by.split(), "--yes")
    purge_and_repair(world)
    is_carried = any(b"Oma" in path.read_bytes() for path in (world.root / "Photos").iterdir())
    assert is_carried or f"Backup/{about}" in visible(world.root)


@pytest.mark.parametrize("by", ["clean", "clean --merge"])
def test_a_raw_file_that_two_stills_share_stays_for_picasas_caption(world, by):
    family = {"a.jpg": picture(), "a-edited.jpg": picture(1), "a.dng": dng()}
    files = {f"{d}/{name}": data for d in ("Photos", "Backup") for name, data in family.items()}
    after = cleaned(
        world, files | {"Backup/.picasa.ini": b"[a.dng]\ncaption=Oma\n"}, *by.split()[1:]
    )
    world.once()
    assert "Backup/a.dng" in after | set(visible(world.root))


@pytest.mark.parametrize(("name", "code"), [("Folders on Disk", 0), ("From Oma's attic", 1)])
def test_a_picasa_collection_that_its_owner_named_is_not_safe_to_wipe(world, name, code):
    ini = f"[Picasa]\r\nname=1962\r\nP2category={name}\r\n".encode()
    card = drive(world, {}, {"1962/a.jpg": picture(), "1962/.picasa.ini": ini})
    said = world.cli("import", card, "--to", world.root, "--merge", "--yes", code=code).out
    assert (".picasa.ini" in said) == bool(code)
