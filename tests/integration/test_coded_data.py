"""What two files' coded data says about them before either is decoded."""

import random
import subprocess

import pytest
from pictures import encode, photo
from pillow_heif import register_heif_opener

from dedupd.index.comparison import Kind, Side
from dedupd.index.errors import UnreadableError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.imaging.coded import coded_picture
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.files import content_of
from dedupd.index.limits import Limits
from dedupd.index.match.ranking import relate
from dedupd.index.verify.compare import compare_each

register_heif_opener()
IMAGE = photo(1, (256, 192))
ENCODERS = {
    "JPEG": lambda: encode(IMAGE, quality=92),
    "progressive JPEG": lambda: encode(IMAGE, quality=92, progressive=True),
    "HEIC": lambda: encode(IMAGE, "HEIF", quality=70, enc_params={"preset": "ultrafast"}),
    "AVIF": lambda: encode(IMAGE, "AVIF", quality=85, speed=10),
    "WebP": lambda: encode(IMAGE, "WEBP", quality=92),
    "PNG": lambda: encode(IMAGE, "PNG"),
    "TIFF": lambda: encode(IMAGE, "TIFF", compression="jpeg"),
}


def compared(subject, other):
    ours, theirs = (
        Side("", read_bytes(data, "", limits=Limits()).fingerprint, data)
        for data in (subject, other)
    )
    candidate = relate(ours.fingerprint, 1, theirs.fingerprint)
    return compare_each([(ours, candidate)], theirs, False, limits=Limits())[0][0]


def tagged(data, tag="-XMP:Title=At the lake"):
    command = "exiftool", tag, "-"
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


@pytest.mark.parametrize("format", ENCODERS)
def test_a_file_never_goes_for_its_rotted_twin(format):
    good, rng, judged = ENCODERS[format](), random.Random(1), 0
    retagged = tagged(good)
    coded = coded_picture(Source(good, content_of(good).format, Limits())).data
    end = good.index(coded[-32:]) + 30
    for _ in range(12):  # near the end, where a flipped bit changes the fewest pixels
        rotted = flipped(good, end - rng.randrange(1, 200), rng.randrange(8))
        for pair in ((good, rotted), (rotted, good), (retagged, rotted), (rotted, retagged)):
            try:
                found = compared(*pair)
            except UnreadableError:
                continue
            judged += 1
            assert found.kind is Kind.SIMILAR or found.better
    assert judged


def test_a_jpeg_never_goes_for_a_twin_with_a_rotted_table():
    good = ENCODERS["JPEG"]()
    for place in (20, 40, 60):
        rotted = flipped(good, good.index(b"\xff\xdb") + 5 + place)
        assert compared(good, rotted).kind is compared(rotted, good).kind is Kind.SIMILAR


@pytest.mark.parametrize("format", ["JPEG", "progressive JPEG", "HEIC"])
def test_a_retagged_file_has_the_same_pixels_without_being_decoded(format, monkeypatch):
    plain = ENCODERS[format]()
    sides = [
        Side("", read_bytes(data, "", limits=Limits()).fingerprint, data)
        for data in (tagged(plain), plain)
    ]
    candidate = relate(sides[0].fingerprint, 1, sides[1].fingerprint)
    monkeypatch.delattr(Source, "_decode")
    [(found, _)] = compare_each([(sides[0], candidate)], sides[1], False, limits=Limits())
    assert found.kind is Kind.PIXEL and found.adds


def test_the_same_coded_data_under_another_orientation_is_not_the_same_pixels():
    plain = ENCODERS["JPEG"]()
    assert compared(tagged(plain, "-Orientation#=3"), plain).kind is not Kind.PIXEL
