"""Each kind of date, and which of two wins."""

import io
import json
import os
import random
import struct
import time
from datetime import UTC, datetime

import pytest
from headers import NEW_YEAR, Tag, apple, box, movie, still, tiff
from pictures import encode, photo
from PIL.PngImagePlugin import PngInfo
from tagged import picture, sidecar

from dedupd.index import jobs
from dedupd.index.comparison import Side
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates.capture import time_taken
from dedupd.index.metadata.dates.file_names import by_name
from dedupd.index.metadata.dates.headers import header_of
from dedupd.index.metadata.model.described import Described, Listed

SYDNEY = {"latitude": -33.86, "longitude": 151.21}
TYPED = sidecar(
    more='<p:DateCreated xmlns:p="http://ns.adobe.com/photoshop/1.0/">1974-00-00</p:DateCreated>'
)
FILE_DATE = datetime(2022, 6, 15, 12, tzinfo=UTC).timestamp()


@pytest.fixture(autouse=True)
def _in_new_york(monkeypatch):
    monkeypatch.setenv("TZ", "EST5")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def with_bad_pointer(block):
    """A pointer to a GPS directory that lies past the end."""
    entry = struct.pack(">HHI", Tag.SampleFormat, 3, 1)
    assert entry in block
    return block.replace(entry + b"\0\1\0\0", struct.pack(">HHII", Tag.GPSInfo, 4, 1, 1 << 30))


def avi(chunk=b"", tail=b""):
    main = b"avih" + struct.pack("<I14I", 56, 40_000, *bytes(13))
    return (
        b"RIFF\0\0\0\0AVI LIST\0\0\0\0hdrl" + main + chunk + b"LIST\0\0\0\0movi" + bytes(99) + tail
    )


def avchd():
    """The date lies across two packets, and midnight needs a byte that breaks up its zeros."""
    date = b"\x9a\x66MDPM\2\x18\x04\x20\x15\x01\x19\x01\0\0\3\0"
    stream = (bytes([1]) * 175 + date).ljust(5 * 184, b"\1")
    return b"".join(b"\0\0\0\0G\x10\x11\x10" + stream[at : at + 184] for at in range(0, 920, 184))


def png_made_at(words):
    (text := PngInfo()).add_text("Creation Time", words)
    return encode(photo(0, (64, 48)), "PNG", pnginfo=text)


def takeout(**more):
    return json.dumps({"photoTakenTime": {"timestamp": str(int(NEW_YEAR))}} | more).encode()


def dated(value, source=""):
    names = 'xmlns:e="http://ns.adobe.com/exif/1.0/" xmlns:d="urn:x-dedupd:xmp/1.0/"'
    date = f"<e:DateTimeOriginal {names}>{value}</e:DateTimeOriginal>"
    return sidecar(more=f"{date}<d:DateSource {names}>{source}</d:DateSource>")


SHOT = {"DateTimeOriginal": "2015:01:01 10:00:00"}
SAVED = {"DateTime": "2021:05:05 10:00:00"}
BROKEN = with_bad_pointer(tiff({"SampleFormat": 1}, **SHOT))
EDITORS = sidecar(
    more='<x:CreateDate xmlns:x="http://ns.adobe.com/xap/1.0/">2021-05-05T10:00:00</x:CreateDate>'
)
CAMERA, NAME = "2015-01-01T10:00:00 CAMERA", "2015-01-01T10:30:00 NAME"
CASES = {
    "EXIF": ({"a.jpg": still(tiff(SAVED, **SHOT))}, CAMERA),
    "EXIF with its zone": (
        {"a.jpg": still(tiff(**SHOT, OffsetTimeOriginal="+11:00", SubsecTimeOriginal="50"))},
        "2015-01-01T10:00:00.5+11:00 CAMERA",
    ),
    "EXIF before the name": ({"20160202.jpg": still(tiff(**SHOT))}, CAMERA),
    "EXIF before an editor's XMP": ({"a.jpg": still(tiff(**SHOT), xmp=EDITORS)}, CAMERA),
    "a bad pointer in a JPEG": ({"a.jpg": still(BROKEN)}, CAMERA),
    "a bad pointer in a PNG": ({"a.png": still(BROKEN, "PNG")}, CAMERA),
    "a JPEG that is cut short": ({"a.jpg": still(tiff(**SHOT))[:200]}, CAMERA),
    "a RAW that does not decode": ({"a.nef": tiff(**SHOT)}, CAMERA),
    "CR3": (
        {"a.cr3": movie(box(b"uuid", bytes(16), box(b"CMT2", tiff(SHOT))), brand=b"crx ")},
        CAMERA,
    ),
    "RAF": ({"a.raf": b"FUJIFILMCCD-RAW ".ljust(148, b"\0") + still(tiff(**SHOT))}, CAMERA),
    "a corrected date": (
        {"a.jpg": still(tiff(**SHOT)), "a.xmp": dated("1970-01-01T12:00:00")},
        "1970-01-01T12:00:00 PERSON",
    ),
    "a date as darktable writes it": (
        {"a.jpg": still(), "a.xmp": dated("2003:03:03 10:00:00.000")},
        "2003-03-03T10:00:00 PERSON",
    ),
    "our own guess": (
        {"a.jpg": still(tiff(**SHOT)), "a.xmp": dated("2003-03-03", "file 2003-03-03")},
        CAMERA,
    ),
    "our own guess, corrected": (
        {"a.jpg": still(tiff(**SHOT)), "a.xmp": dated("1999-03-03", "file 2003-03-03")},
        "1999-03-03 PERSON",
    ),
    "Apple's local time": (
        {"a.mov": movie(apple(make="Apple", creationdate="2015-01-01T00:30:00+1100"))},
        "2015-01-01T00:30:00+11:00 CAMERA",
    ),
    "a video's UTC at its place": (
        {"a.mp4": movie(box(b"udta", box(b"\xa9xyz", b"\0\x12\0\0-33.8600+151.2100/")))},
        "2015-01-01T00:30:00+11:00 UTC",
    ),
    "a video's UTC here": ({"a.mp4": movie()}, "2014-12-31T08:30:00-05:00 UTC"),
    "a video's name before its UTC": ({"VID_20150101_103000.mp4": movie()}, NAME),
    "a video with no clock": ({"a.mp4": movie(created=0)}, "2022-06-15T07:00:00-05:00 FILE"),
    "Canon's thumbnail in a video": (
        {"a.mov": movie(box(b"udta", box(b"CNTH", still(tiff(**SHOT)))))},
        CAMERA,
    ),
    "AVI": ({"a.avi": avi(b"IDIT\x1a\0\0\0THU JAN  1 10:00:00 2015\n\0")}, CAMERA),
    "AVI in digits": ({"a.avi": avi(b"IDIT\x14\0\0\0002015/01/01 10:00:00")}, CAMERA),
    "AVI at its end": ({"a.avi": avi(tail=b"ICRD\x0c\0\0\0002015-01-01")}, "2015-01-01 CAMERA"),
    "AVCHD": ({"a.mts": avchd()}, "2015-01-01T00:00:00 CAMERA"),
    "THM": ({"a.avi": avi(), "a.THM": still(tiff(**SHOT))}, CAMERA),
    "MOI": ({"a.mpg": b"\0\0\1\xba", "a.MOI": b"V6\0\0\0\0\x07\xdf\1\1\x0a\0\0\0"}, CAMERA),
    "Sony's XML": (
        {
            "C1.mp4": movie(),
            "C1M01.XML": b'<NonRealTimeMeta><CreationDate value="2015-01-01T10:00:00"/>',
        },
        CAMERA,
    ),
    "Takeout at its place": (
        {"a.jpg": still(tiff(SAVED)), "a.json": takeout(geoData=SYDNEY)},
        "2015-01-01T00:30:00+11:00 UTC",
    ),
    "Takeout here": ({"a.jpg": still(), "a.json": takeout()}, "2014-12-31T08:30:00-05:00 UTC"),
    "a name before a save": ({"IMG_20150101_103000.jpg": still(tiff(SAVED))}, NAME),
    "a name before an editor's XMP": ({"20150101103000.jpg": still(xmp=EDITORS)}, NAME),
    **{
        f"a name before {year}": (
            {"20150101103000.jpg": still(tiff(DateTimeOriginal=f"{year}:01:01 00:00:07"))},
            NAME,
        )
        for year in ("0000", 1904, 1970, 1980)
    },
    **{
        f"a name before {clock}": (
            {"20150101103000.jpg": still(tiff(DateTimeOriginal=clock))},
            NAME,
        )
        for clock in ("2165:03:03 12:00:00", "2002:12:08 12:00:00", "2000:01:01 00:00:00")
    },
    "a typed date before a scanner's": (
        {"a.jpg": still(tiff(DateTimeDigitized="2020:01:02 10:00:00"), xmp=TYPED)},
        "1974 PERSON",
    ),
    "a camera's date before a typed one": (
        {"a.jpg": still(tiff(DateTimeOriginal="2020:01:02 10:00:00"), xmp=TYPED)},
        "2020-01-02T10:00:00 CAMERA",
    ),
    "a date that was corrected in Google Photos": (
        {"a.jpg": still(tiff(DateTimeOriginal="2020:01:02 10:00:00")), "a.json": takeout()},
        "2014-12-31T08:30:00-05:00 PERSON",
    ),
    "a camera's date before an upload's": (
        {
            "a.jpg": still(tiff(DateTimeOriginal="2010:01:02 10:00:00")),
            "a.json": takeout(creationTime={"timestamp": str(int(NEW_YEAR))}),
        },
        "2010-01-02T10:00:00 CAMERA",
    ),
    **{
        f"a PNG's text {words}": ({"a.png": png_made_at(words)}, expected)
        for words, expected in {
            "Fri, 03 Apr 2015 10:00:00 +0200": "2015-04-03T10:00:00+02:00 CAMERA",
            "2015:04:03 10:00:00": "2015-04-03T10:00:00 CAMERA",
            "some day": "2022-06-15T07:00:00-05:00 FILE",
        }.items()
    },
    "a save before the file's date": ({"a.jpg": still(tiff(SAVED))}, "2021-05-05T10:00:00 SAVE"),
    "a save at a second that does not exist": (
        {"a.jpg": still(tiff({"DateTime": "2017:08:21 15:08:70"}))},
        "2017-08-21 SAVE",
    ),
}


def taken(name, data, notes=(), listed=()):
    side = Side(name, jobs.reading_bytes(data, name).run(Limits()).fingerprint, data)
    found = time_taken(Described(side, name, FILE_DATE, tuple(notes), listed), limits=Limits())
    return f"{found.moment} {found.source.name}"


@pytest.mark.parametrize("case", CASES)
def test_the_time_taken_and_its_source(case):
    files, expected = CASES[case]
    first, *notes = files.items()
    assert taken(*first, notes) == expected


def test_iclouds_time_is_local_to_the_place():
    listed = Listed(seconds=int(NEW_YEAR)), Listed(position=(-33.86, 151.21))
    assert taken("a.jpg", still(), listed=listed) == "2015-01-01T00:30:00+11:00 UTC"


def test_a_damaged_header_gives_real_dates_or_none():
    rng, files = random.Random(1), [data for each, _ in CASES.values() for data in each.values()]
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 3000))):
        data = bytearray(rng.choice(files))
        for _ in range(rng.randrange(6)):
            data[rng.randrange(min(len(data), 500))] = rng.choice([0, 1, 255, rng.randrange(256)])
        header = header_of(io.BytesIO(data[: rng.choice([None, rng.randrange(500)])]), len(data))
        assert all(found.moment.time for found in header.dates(None))
        assert header.roughly_taken is None or header.roughly_taken.year > 0


@pytest.mark.parametrize(
    ("name", "clock"),
    [
        ("IMG-20140504-WA0001.jpg", "2014-05-04"),
        ("IMG_20140504_101112345_HDR.jpg", "2014-05-04T10:11:12"),
        ("2014-05-04 10.11.12.jpg", "2014-05-04T10:11:12"),
        ("Screenshot_2014-05-04-10-11-12.png", "2014-05-04T10:11:12"),
        ("Screen Shot 2014-05-04 at 1.11.12\u202fPM.png", "2014-05-04T13:11:12"),
        ("WhatsApp Image 2014-05-04 at 12.11.12 AM (1).jpeg", "2014-05-04T00:11:12"),
        ("1962-07-14 wedding.tif", "1962-07-14"),
        ("PXL_20150101_033000123.mp4", "2014-12-31T22:30:00"),  # Google names by UTC
        ("photo_7@03-04-2015_10-00-00.jpg", "2015-04-03T10:00:00"),
        ("FB_IMG_1428062400123.jpg", "2015-04-03T07:00:00"),
        ("receipt 1428062400123.jpg", None),
        ("f20120512.jpg", None),
        ("19620714.jpg", None),
        ("20141304.jpg", None),
        ("20990101.jpg", None),
        ("2014050412345.jpg", None),
        ("ab20140504cdef12.jpg", None),
        ("20140504-1a2b-4c3d-8e9f-0a1b2c3d4e5f.jpg", None),
        ("20140504_10152345678901234_567_n.jpg", None),
    ],
)
def test_the_date_in_a_name(name, clock):
    assert next((found.moment.clock for found in by_name(name)), None) == clock


@pytest.mark.usefixtures("jobs_here")
def test_import_files_by_the_notes_that_do_belong(world):
    world.once()
    card = {"MVI_1.AVI": avi(), "MVI_1.THM": still(tiff(**SHOT))}
    card |= {"a.jpg": picture(0), "a.jpg.xmp": dated("2003-03-03")}
    card |= {"b.jpg": picture(1), "b.json": takeout(title="b.PNG")}
    (world.base / "card").mkdir()
    for name, data in card.items():
        (path := world.base / "card" / name).write_bytes(data)
        os.utime(path, (FILE_DATE, FILE_DATE))
    world.cli("import", world.base / "card", "--to", world.root, "--layout", "%Y", "--yes")
    years = {path.name: path.parent.name for path in world.root.glob("2*/*")}
    expected = {"MVI_1.AVI": "2015", "MVI_1.THM": "2015", "a.jpg": "2003", "b.jpg": "2022"}
    assert expected.items() <= years.items()


def test_a_jpeg_with_a_transport_streams_sync_byte_in_two_places_keeps_its_date():
    dated = still(tiff(DateTimeOriginal="2015:01:01 00:30:00"))
    data = dated[:2] + b"\xff\xfeGG" + b"G" * 200 + bytes(0x4747 - 202) + dated[2:]
    assert header_of(io.BytesIO(data), len(data)).roughly_taken.year == 2015
