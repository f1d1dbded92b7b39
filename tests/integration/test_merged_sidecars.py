"""What a merge writes into a keeper's sidecar, as ExifTool reads it."""

import json
import random
import subprocess
import time
from dataclasses import replace

import pytest
from pictures import encode, photo
from PIL import Image
from systems import needs

from dedupd.index import jobs
from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.limits import Limits
from dedupd.index.metadata.merge import merging
from dedupd.index.metadata.merge.merging_result import Conflict, MergedSidecar
from dedupd.index.metadata.merge.restoring import restore
from dedupd.index.metadata.model.described import Described

LIMITS = Limits()
IMAGE = photo(0, (96, 64))
PLAIN = encode(IMAGE)
VIDEO = b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes(100)
TAKEN = "-DateTimeOriginal=2003:05:04 10:11:12"
PLACE = "-GPSLatitude=48.123456789", "-GPSLatitudeRef=S", "-GPSLongitude=11.5", "-GPSLongitudeRef=E"
TAKEOUT = {
    "title": "a.jpg",
    "description": "Grandma & <me>\nat the café",
    "photoTakenTime": {"timestamp": "1399198272"},
    "geoData": {"latitude": -33.8567844, "longitude": 151.213108, "altitude": -2.5},
    "people": [{"name": "Ann"}],
    "favorited": True,
}
DARKTABLE = b"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xap="http://ns.adobe.com/xap/1.0/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:darktable="http://darktable.sf.net/"
   darktable:note="a&#10;b > c" xap:Rating='0' darktable:history_end="1">
   <dc:subject><rdf:Bag><rdf:li>old</rdf:li></rdf:Bag></dc:subject>
   <!-- the edits -->
   <darktable:history><rdf:Seq>
     <rdf:li darktable:operation="exposure" darktable:params="00ff"/>
   </rdf:Seq></darktable:history>
   <dc:title/></rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
"""


def side(data):
    return Side("", jobs.reading_bytes(data).run(LIMITS).fingerprint, data)


def merge(copy, keeper=PLAIN, *, turn=0, notes=(), sidecar=None, wins=False, date=0, **more):
    ours = Described(
        side(copy), more.get("name", ""), date, tuple(notes), (), more.get("title", "")
    )
    theirs = Described(side(keeper), more.get("keepers_name", ""), more.get("keepers_date", 0))
    comparison = Comparison(more.get("kind", Kind.COPY), "", turn=turn)
    return merging.merge(ours, theirs, comparison, sidecar, wins, limits=LIMITS)


def read_back(tool, merged):
    assert not merged.blocked
    found = tool.read(merged.sidecar, "-XMP:all", "-Warning", "-Error")
    assert not [name for name in found if name.startswith("ExifTool:")]
    return {name.removeprefix("XMP-"): value for name, value in found.items()}


def takeout(**changes):
    return [("a.jpg.json", json.dumps(TAKEOUT | changes).encode())]


def face(name, x=0.2):
    area = f"{{X={x},Y=0.4,W=0.1,H=0.2,Unit=normalized}}"
    return f"-RegionInfo={{RegionList=[{{Area={area},Name={name},Type=Face}}]}}"


def test_exif_and_iptc_go_where_photo_managers_read_them(tool):
    copy = tool.tagged(
        PLAIN,
        *(TAKEN, "-OffsetTimeOriginal=+02:00", "-SubSecTimeOriginal=25", *PLACE, "-Make=Acme"),
        *("-ImageDescription=Été", "-EXIF:Rating=4", "-IPTC:Keywords=lake", "-IPTC:City=Bern"),
        *("-FNumber=2.8", "-ISO=200", "-EXIF:Flash#=25", "-LensModel=50mm", "-Artist=Ann"),
    )
    merged = merge(copy)
    found = read_back(tool, merged)
    expected = {
        "exif:DateTimeOriginal": "2003:05:04 10:11:12.25+02:00",
        "photoshop:DateCreated": "2003:05:04 10:11:12.25+02:00",
        "exif:GPSLatitude": pytest.approx(-48.123456789, abs=1e-8),
        "exif:GPSLongitude": 11.5,
        "dc:Description": "Été",
        "dc:Creator": ["Ann"],
        "xmp:Rating": 4,
        **{name: ["lake"] for name in ("dc:Subject", "lr:HierarchicalSubject", "digiKam:TagsList")},
        "photoshop:City": "Bern",
        "tiff:Make": "Acme",
        "exif:FNumber": 2.8,
        "exif:ISO": [200],
        "exifEX:LensModel": "50mm",
    }
    assert {name: found[name] for name in expected} == expected
    assert (found["exif:Flash"]["Fired"], found["exif:Flash"]["Mode"]) == (True, 3)
    assert {"keywords", "description", "GPSPosition"} <= set(merged.carried) and not merged.holds


def test_a_sidecar_keeps_all_that_it_had_and_hides_no_entry_of_its_picture(tool):
    keeper = tool.tagged(
        PLAIN, "-IPTC:Keywords=own", "-HierarchicalSubject=Trips|Rome", "-Title-de=Rom"
    )
    copy = tool.tagged(PLAIN, "-Subject=new", "-Subject=Rome", "-Rating=3", "-Title=Rome")
    merged = merge(copy, keeper, sidecar=DARKTABLE)
    found = read_back(tool, merged)
    assert set(found["dc:Subject"]) == {"old", "own", "new", "Rome"}
    assert set(found["digiKam:TagsList"]) == {"old", "own", "new", "Trips/Rome"}
    assert set(found["lr:HierarchicalSubject"]) == {"old", "own", "new", "Trips|Rome"}
    assert (found["xmp:Rating"], found["dc:Title"], found["dc:Title-de"]) == (3, "Rome", "Rom")
    edits = DARKTABLE[DARKTABLE.index(b"<!--") : DARKTABLE.index(b"<dc:title")]
    assert edits in merged.sidecar and b'darktable:note="a&#10;b > c"' in merged.sidecar


def test_takeout_fills_the_gaps(tool):
    found = read_back(tool, merge(PLAIN, notes=takeout()))
    assert found["dc:Description"] == TAKEOUT["description"]
    assert found["exif:DateTimeOriginal"] == "2014:05:04 20:11:12+10:00"  # in Sydney
    place = [found[f"exif:GPS{n}"] for n in ("Latitude", "Longitude", "Altitude", "AltitudeRef")]
    assert place == pytest.approx([-33.8567844, 151.213108, 2.5, 1], abs=1e-9)
    assert (found["iptcExt:PersonInImage"], found["digiKam:TagsList"]) == (["Ann"], ["People/Ann"])
    assert (found["xmp:Rating"], found["fstop:Favorite"]) == (5, 1)


def test_takeouts_time_and_place_yield_to_a_pictures_own_and_to_what_cannot_be_read(tool):
    day = time.strftime("%Y:%m:%d", time.gmtime(int(TAKEOUT["photoTakenTime"]["timestamp"])))
    taken = f"-DateTimeOriginal={day} 01:00:00"
    dated = tool.tagged(PLAIN, taken, *PLACE)
    raw = tool.tagged(encode(IMAGE, "TIFF"), taken, *PLACE, suffix=".tif")
    raw = b"IIRO" + raw[4:]  # Olympus's
    for file in (dated, raw):
        merged = merge(file, file, notes=takeout(), date=1e9)
        assert not merged.conflicts
        assert not [name for name in read_back(tool, merged) if "GPS" in name or "Date" in name]
    note, unread = merge(dated).sidecar, PLAIN[:2] + b"\xff\xe1\0\x0aExif\0\0II" + PLAIN[2:]
    assert "cannot be checked" in merge(unread, unread, notes=[("a.XMP", note)]).blocked[0]


@pytest.mark.parametrize("data", [b"{", b"[]", b'{"title": "x", "description": "y"}', b"[" * 9999])
def test_other_json_is_ignored(data):
    assert merge(PLAIN, notes=[("a.json", data)]) == MergedSidecar(holds=True)


@pytest.mark.parametrize(
    "odd", [None, 1e999, -1, "x\0\ud800", [[]], {"timestamp": "9" * 30}, [{"name": 1}]]
)
def test_malformed_takeout_never_blocks(odd):
    for key in list(TAKEOUT)[1:]:
        merged = merge(PLAIN, notes=takeout(**{key: odd}))
        assert merged.sidecar and not merged.blocked


def test_a_conflict_shows_both_values_and_is_never_written(tool):
    keeper = tool.tagged(PLAIN, TAKEN.replace("2003", "2015"))
    copy = tool.tagged(PLAIN, TAKEN, "-Subject=lake")
    conflicts = (Conflict("DateTimeOriginal", "2003:05:04 10:11:12", "2015:05:04 10:11:12"),)
    assert merge(copy, keeper) == MergedSidecar(conflicts=conflicts)
    merged = merge(copy, keeper, wins=True)
    assert merged.conflicts == conflicts and b"2003" not in merged.sidecar
    assert read_back(tool, merged)["dc:Subject"] == ["lake"]


def test_an_altitude_is_not_carried_to_another_position(tool):
    keeper = tool.tagged(PLAIN, *PLACE, "-GPSLongitude=12")
    merged = merge(tool.tagged(PLAIN, *PLACE, "-GPSAltitude=500"), keeper, wins=True)
    assert [conflict.name for conflict in merged.conflicts] == ["GPSPosition", "GPSAltitude"]
    assert merged.sidecar is None


def test_a_zone_refines_a_date_and_is_no_conflict(tool):
    keeper = tool.tagged(PLAIN, TAKEN, "-SubSecTimeOriginal=5")
    merged = merge(tool.tagged(PLAIN, TAKEN, "-OffsetTimeOriginal=+02:00"), keeper)
    assert read_back(tool, merged)["exif:DateTimeOriginal"] == "2003:05:04 10:11:12.5+02:00"


def test_a_file_date_is_written_only_where_there_is_no_other(tool):
    merged = merge(PLAIN, date=1e9)
    assert read_back(tool, merged)["exif:DateTimeOriginal"].startswith("2001:09:0")
    assert merge(PLAIN, sidecar=merged.sidecar, date=1e9) == MergedSidecar(holds=True)
    assert merge(PLAIN, tool.tagged(PLAIN, TAKEN), date=1e9) == MergedSidecar(holds=True)
    assert merge(PLAIN, date=86400) == MergedSidecar(holds=True)
    assert b"2001" not in merge(PLAIN, notes=takeout(), date=1e9).sidecar


@pytest.mark.parametrize(("turn", "orientation"), [(5, 1), (0, 6)])
def test_a_face_follows_the_turn_between_copy_and_keeper(tool, turn, orientation):
    """Either way, the copy's pixels are the keeper's, turned clockwise."""
    keeper = tool.tagged(PLAIN, face("Bob", 0.8), f"-Orientation#={orientation}")
    copy = tool.tagged(encode(IMAGE.transpose(Image.Transpose.ROTATE_270)), face("Ann"))
    info = read_back(tool, merge(copy, keeper, turn=turn))["mwg-rs:RegionInfo"]
    areas = {each["Name"]: [each["Area"][key] for key in "XYWH"] for each in info["RegionList"]}
    assert areas == {"Bob": [0.8, 0.4, 0.1, 0.2], "Ann": [0.4, 0.8, 0.2, 0.1]}
    assert info["AppliedToDimensions"] == {"W": 96, "H": 64, "Unit": "pixel"}


def test_two_names_for_one_face_conflict(tool):
    [conflict] = merge(tool.tagged(PLAIN, face("Ann")), tool.tagged(PLAIN, face("Bob"))).conflicts
    assert (conflict.name, conflict.ours[:3], conflict.theirs[:3]) == ("faces", "Ann", "Bob")


def test_what_a_sidecar_cannot_carry_is_named(tool):
    in_pixels = face("Ann").replace("normalized", "pixel")
    cases = {
        "an appended clip": merge(PLAIN + b"gain map"),
        "an edit history": merge(encode(IMAGE, quality=60), notes=[("a.xmp", DARKTABLE)]),
        "faces or regions": merge(tool.tagged(PLAIN, in_pixels)),
        "XMP ProjectionType": merge(tool.tagged(PLAIN, "-XMP-GPano:ProjectionType=x")),
        "its sidecar": merge(PLAIN, notes=[("a.xmp", b"edits")]),
        "the keeper's sidecar": merge(tool.tagged(PLAIN, "-Rating=1"), sidecar=b"edits"),
    }
    for words, merged in cases.items():
        assert merged.blocked[0].startswith(words) and not merged.holds


def some_tags(rng):
    word = rng.choice(["lake", "AC/DC", "Zürich & <co>"])
    choices = [
        (f"-Subject={word}",),
        (f"-IPTC:Keywords={word}",),
        (f"-HierarchicalSubject=Places|{word}",),
        (f"-{rng.choice(['ImageDescription', 'Description', 'Description-fr'])}={word}",),
        (f"-{rng.choice(['Artist', 'Creator', 'UserComment', 'Comment', 'Copyright'])}={word}",),
        (f"-Rating={rng.randrange(3)}",),
        (rng.choice([TAKEN, "-ModifyDate=2001:01:01 01:01:01", "-XMP:DateCreated=2003:05"]),),
        (TAKEN, "-OffsetTimeOriginal=+02:00", "-SubSecTimeOriginal=25"),
        (*PLACE, f"-GPSAltitude={rng.randrange(2)}.37", "-GPSAltitudeRef#=1"),
        (*PLACE, "-GPSDateStamp=2003:05:04", "-GPSTimeStamp=08:11:12.5"),
        (face(rng.choice(["Ann", "Bob"]), rng.choice([0.2, 0.7])),),
        (
            "-Make=Acme",
            "-ExposureTime=1/250",
            "-ISO=200",
            "-EXIF:Flash#=25",
            "-LensInfo=24 70 2.8 4",
        ),
    ]
    return [tag for tags in rng.sample(choices, rng.randrange(1, 6)) for tag in tags]


def rewritten_by_exiv2(sidecar, folder):
    """digiKam and darktable write through Exiv2."""
    needs("exiv2")
    (path := folder / "a.xmp").write_bytes(sidecar)
    subprocess.run(["exiv2", "-M", "set Xmp.xmp.Label Red", path], check=True, capture_output=True)
    return path.read_bytes()


@pytest.mark.parametrize("seed", range(40))
def test_merging_again_adds_nothing_even_after_other_programs_rewrote_the_sidecar(
    tool, tmp_path, seed
):
    rng = random.Random(seed)
    copy, keeper, noted = (tool.tagged(PLAIN, *some_tags(rng)) for _ in range(3))
    notes = rng.sample(
        [*takeout(), ("a.xmp", merge(noted, wins=True).sidecar or b"")], rng.randrange(3)
    )
    options = {"turn": rng.randrange(8), "notes": notes, "wins": True, "date": 1e9}
    before = rng.choice([None, DARKTABLE])
    merged = merge(copy, keeper, sidecar=before, **options)
    assert {*merged.blocked} <= {f"two different values of {c.name}" for c in merged.conflicts}
    sidecars = [merged.sidecar or before]
    if merged.sidecar:
        read_back(tool, replace(merged, blocked=()))
        sidecars.append(tool.tagged(merged.sidecar, "-Label=Red", suffix=".xmp"))
        sidecars.append(rewritten_by_exiv2(merged.sidecar, tmp_path))
        assert all(b"Red" in sidecar for sidecar in sidecars[1:])
    for sidecar in sidecars:
        packets = [(merged.gained, True)] if merged.sidecar else []
        lost = restore(Described(side(keeper)), sidecar or b"", packets, limits=LIMITS)
        assert (lost.sidecar, lost.blocked) == (None, ())
        again = merge(copy, keeper, sidecar=sidecar, **options)
        assert (again.holds, again.sidecar, again.blocked) == (True, None, ())
        assert {c.name for c in again.conflicts} <= {c.name for c in merged.conflicts}
