import itertools
import os
import struct
import zlib

import bad_decoders
import pytest
from pictures import encode, jpeg
from PIL import Image

from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import UnreadableError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.jobs import Job
from dedupd.index.limits import Limits


def hog(megabytes):
    return (yield Job("bad_decoders:hog", (megabytes << 20,)))


def test_huge_decodes_take_turns_and_one_too_huge_is_refused(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(bad_decoders.__file__))
    with Pool(3, Limits(1500 << 20), 120) as pool:
        *spans, refused = pool.map(map(hog, [1000, 1000, 1000, 1000, 2000]))
    assert all(end <= start for (_, end), (start, _) in itertools.pairwise(sorted(spans)))
    assert isinstance(refused, UnreadableError)
    assert "memory_mb" in str(refused)


def test_a_200_megapixel_photo_is_fingerprinted_in_little_memory():
    data = encode(Image.linear_gradient("L").resize((16320, 12240), Image.Resampling.NEAREST))
    fingerprint = read_bytes(data, "", limits=Limits(64 << 20)).fingerprint
    assert (fingerprint.width, len(fingerprint.hashes)) == (16320, 8)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "GIF"])
def test_a_header_that_claims_four_gigapixels_is_refused(format):
    data = bytearray(jpeg(0) if format == "JPEG" else encode(Image.new("L", (8, 8)), format))
    at, layout = {"PNG": (16, ">II"), "BMP": (18, "<II"), "GIF": (6, "<HH")}.get(format) or (
        data.index(b"\xff\xc0") + 5,
        ">HH",
    )
    struct.pack_into(layout, data, at, 65000, 65000)
    if format == "PNG":
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    assert "300 MP" in read_bytes(bytes(data), "", limits=Limits()).problem


def test_a_file_that_was_past_the_memory_limit_is_read_once_that_is_raised_and_it_is_touched(world):
    big = world.put("big.png", encode(Image.linear_gradient("L").resize((5000, 4000)), "PNG"))
    world.configure(memory_mb=64)
    assert "memory_mb" in world.cli("run", "--once", world.root).out
    world.configure()
    big.touch()
    world.once()
    assert not world.survivors(
        {}, {"small.jpg": encode(Image.open(big).resize((500, 400)), quality=70)}
    )
