"""A JPEG that has lost part of its picture is found, however it is coded. A whole one never is."""

import random
import re
import subprocess
from functools import cache

import pytest
from pictures import decode, encode, photo
from PIL import Image
from systems import needs

from dedupd.index.comparison import Side
from dedupd.index.containers.walks import END_MARKER
from dedupd.index.damage.faults import decode_in_full
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source
from dedupd.index.imaging.jpeg_scans import Layout
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import read_bytes
from dedupd.index.records import Trait

CODINGS = {
    "plain": ("RGB", {}),
    "grey": ("L", {"optimize": True}),
    "cmyk": ("CMYK", {"restart_marker_rows": 1}),
    "restarts": ("RGB", {"restart_marker_rows": 2, "subsampling": 1}),
    "progressive": ("RGB", {"progressive": True}),
    "progressive with restarts": ("RGB", {"progressive": True, "restart_marker_rows": 4}),
}
TEXT = b"Dear Ann, the weather is fine, and the sea is warm (for May). " * 50


@cache
def whole(coding):
    mode, options = CODINGS[coding]
    return encode(photo(0, (397, 301)).convert(mode), quality=95, **options)


def read(data):
    return read_bytes(data, "a.jpg", limits=Limits()).fingerprint


def scrubbed(data):
    return decode_in_full(Side("", read(data), data), Limits())


def middle(data):
    scan = max(Layout(data).scans, key=lambda scan: len(scan.data))
    return scan.start + len(scan.data) // 3


def with_block(data, block):
    return data[: middle(data)] + block + data[middle(data) + len(block) :]


def piped(data, program, *options):
    needs(program)
    return subprocess.run([program, *options], input=data, capture_output=True, check=True).stdout


LOSSES = {
    "cut and closed": lambda data: data[: middle(data)] + END_MARKER,
    "last blocks": lambda data: data[:-150] + END_MARKER,
    "blank": lambda data: with_block(data, bytes(4096)),
    "ones": lambda data: with_block(data, b"\xff" * 4096),
    "foreign": lambda data: with_block(data, random.Random(0).randbytes(2048)),
    "dropped": lambda data: data[: middle(data)] + data[middle(data) + 512 :],
}
QUIRKS = {
    "none": lambda data: data,
    "padding": lambda data: data[:-2] + bytes(200) + END_MARKER,
    "fill": lambda data: data[:-2] + b"\xff" * 9 + END_MARKER,
    "trailer": lambda data: data + TEXT,
    "a last restart marker": lambda data: data[:-2] + b"\xff\xd3" + END_MARKER,
}


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("loss", LOSSES)
def test_a_scan_and_a_scrub_both_find_a_loss(coding, loss):
    data = LOSSES[loss](whole(coding))
    assert Trait.DAMAGED in read(data).traits
    assert scrubbed(data).fault


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_cameras_quirk_changes_nothing(coding, quirk):
    data = QUIRKS[quirk](whole(coding))
    assert not read(data).traits and not scrubbed(data).fault
    assert read(data).sketch == read(whole(coding)).sketch


@pytest.mark.parametrize("coding", CODINGS)
def test_a_scrub_finds_many_stray_bytes_before_any_marker(coding):
    data = whole(coding)
    scan = Layout(data).scans[0]
    for at in (len(data) - 2, scan.start + next(iter(scan.restarts), len(scan.data))):
        assert scrubbed(data[:at] + TEXT + data[at:]).fault
        assert not scrubbed(data[:at] + TEXT[:99] + data[at:]).fault


@pytest.mark.parametrize("coding", CODINGS)
def test_a_missing_end_marker_is_told_from_a_cut(coding):
    data = whole(coding)
    assert scrubbed(data[:-2]).is_harmless
    for cut in (data[:-5], data[:-300], data[:-300] + bytes(600)):
        assert scrubbed(cut).fault and not scrubbed(cut).is_harmless


@pytest.mark.parametrize("coding", ["restarts", "progressive with restarts"])
def test_a_lost_restart_marker_is_found(coding):
    assert Trait.DAMAGED in read(whole(coding).replace(b"\xff\xd2", b"", 1)).traits


@pytest.mark.parametrize("colour", ["white", (128, 128, 128)])
@pytest.mark.parametrize("coding", CODINGS)
def test_a_flat_picture_is_not_taken_for_a_lost_one(coding, colour):
    mode, options = CODINGS[coding]
    data = encode(Image.new("RGB", (1200, 1200), colour).convert(mode), **options)
    assert not read(data).traits and not scrubbed(data).fault


def test_the_standard_huffman_tables_may_be_left_out():
    data = re.sub(rb"(?s)\xff\xc4.*?(?=\xff\xda)", b"", whole("plain"), count=1)
    assert not read(data).traits and not scrubbed(data).fault


@pytest.mark.parametrize(
    "options", ["-arithmetic", "-arithmetic -progressive", "-sample 1x4 -progressive"]
)
def test_what_ffmpeg_does_not_support_is_judged_all_the_same(options):
    data = piped(encode(photo(0), "PPM"), "cjpeg", "-quality", "100", *options.split())
    assert not read(data).traits and not scrubbed(data).fault
    assert Source(data, Format.JPEG, Limits()).load().size == photo(0).size
    assert scrubbed(data[:-2] + TEXT + END_MARKER).fault


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_large_picture_has_one_fingerprint_whether_or_not_it_is_progressive(mode):
    image = photo(0, (1100, 1030)).convert(mode)
    assert read(encode(image)).sketch == read(encode(image, progressive=True)).sketch


def with_scans(data, count):
    scan = Layout(data).scans[count - 1]
    return data[: scan.start + len(scan.data)] + END_MARKER


@pytest.mark.parametrize("count", [1, 5, 9])
def test_a_jpeg_with_fewer_scans_is_whole_and_poorer(count):
    fewer = with_scans(full := whole("progressive"), count)
    assert Trait.DAMAGED not in read(fewer).traits and not scrubbed(fewer).fault
    assert read(full).rank < read(fewer).rank
    assert scrubbed(fewer[:-2]).fault and not scrubbed(fewer[:-2]).is_harmless


def test_a_scan_that_is_missing_between_others_is_damage():
    scans = Layout(data := whole("progressive")).scans
    assert Trait.DAMAGED in read(data.replace(scans[1].whole, b"")).traits


def test_a_jpeg_with_fewer_scans_is_no_keeper(world):
    full = whole("progressive")
    arriving = {"full.jpg": full, "saved.jpg": encode(decode(full), quality=90)}
    assert "full.jpg" in world.survivors({"a.jpg": with_scans(full, 9)}, arriving)
    world.cli("damaged", "--scrub")


@pytest.mark.parametrize(("kind", "traits"), [(0x020002, Trait.EXACT_ONLY), (0x010001, 0)])
def test_a_second_angle_is_a_further_frame_and_a_preview_is_not(kind, traits):
    data = encode(photo(0), "MPO", save_all=True, append_images=[photo(1)])
    first_size = data.index(b"\xff\xd9\xff\xd8") + 2
    at = data.index(first_size.to_bytes(4, "little")) + 12  # the entry after the main picture's
    assert read(data[:at] + kind.to_bytes(4, "little") + data[at + 4 :]).traits == traits
