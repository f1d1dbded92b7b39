"""What two files' coded data says about them before either is decoded."""

import random

import pytest
from pictures import encode, photo, put
from PIL import ImageCms
from pillow_heif import register_heif_opener

from dedupd.index.comparison import Kind, Side
from dedupd.index.errors import UnreadableError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.imaging.coded import coded_picture
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.files import content_of
from dedupd.index.limits import Limits
from dedupd.index.match.ranking import relate
from dedupd.index.media.kinds import read_file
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


@pytest.fixture
def tagged(tool):
    return lambda data, tag="-XMP:Title=At the lake": tool.tagged(data, tag, suffix="")


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


@pytest.mark.parametrize("format", ENCODERS)
def test_a_file_never_goes_for_its_rotted_twin(tagged, format):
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
def test_a_retagged_file_has_the_same_pixels_without_being_decoded(tagged, format, monkeypatch):
    plain = ENCODERS[format]()
    sides = [
        Side("", read_bytes(data, "", limits=Limits()).fingerprint, data)
        for data in (tagged(plain), plain)
    ]
    candidate = relate(sides[0].fingerprint, 1, sides[1].fingerprint)
    monkeypatch.delattr(Source, "_decode")
    [(found, _)] = compare_each([(sides[0], candidate)], sides[1], False, limits=Limits())
    assert found.kind is Kind.PIXEL and found.adds


def test_the_same_coded_data_under_another_orientation_is_not_the_same_pixels(tagged):
    plain = ENCODERS["JPEG"]()
    assert compared(tagged(plain, "-Orientation#=3"), plain).kind is not Kind.PIXEL


LARGE = encode(photo(2, (1200, 900)), quality=92)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
RED_FOR_GREEN = SRGB.replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")


def read_beside(known, data, tmp_path):
    """Its fingerprint, if a file with the `known` bytes may be alike, and if there is none."""
    paths = str(put(tmp_path / "a.jpg", known)), str(put(tmp_path / "b.jpg", data))
    alike, alone = (read_file(path, (), limits=Limits()).fingerprint for path in paths)
    return read_file(paths[1], (), [alike], limits=Limits()).fingerprint, alone


@pytest.mark.parametrize(
    "changed",
    [
        lambda tagged: tagged(LARGE),
        lambda tagged: tagged(LARGE, "-Orientation#=6"),
        lambda tagged: encode(photo(2, (1200, 900)), quality=92, icc_profile=RED_FOR_GREEN),
        lambda tagged: tagged(LARGE)[:-2],
        lambda tagged: tagged(LARGE)[:-5000],
        lambda tagged: flipped(tagged(LARGE), len(LARGE) // 2),
        lambda tagged: LARGE + b"\0\0\0\x18ftypmp42" + bytes(range(256)),
    ],
)
def test_a_known_namesake_never_changes_a_fingerprint(tagged, changed, tmp_path):
    for pair in ((LARGE, changed(tagged)), (changed(tagged), LARGE)):
        beside, alone = read_beside(*pair, tmp_path)
        assert beside == alone


@pytest.mark.parametrize("in_one_scan", [True, False])
def test_a_backup_from_before_the_tagging_is_not_decoded(tagged, world, monkeypatch, in_one_scan):
    decoded, real = [], Source.reduced
    monkeypatch.setattr(Source, "reduced", lambda *given: decoded.append(1) or real(*given))
    queued = []
    monkeypatch.setattr(world.pool, "submit", lambda job, done, _: queued.append((job, done)))

    def wait(_seconds):
        while queued:
            job, done = queued.pop(0)
            done(job.run(Limits()))

    monkeypatch.setattr(world.pool, "wait", wait)
    world.put("Photos/IMG_1.JPG", tagged(LARGE))
    if not in_one_scan:
        world.once()
    backup = put(world.base / ("pictures/Backup" if in_one_scan else "drive") / "img_1.jpg", LARGE)
    world.once(world.root, backup.parent)
    [group] = world.json("groups")
    assert (len(decoded), group["files"][0]["kind"], world.findings()) == (1, "pixel", [])
