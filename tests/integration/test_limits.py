import itertools
import os
import struct
import zlib

import bad_decoders
import pytest
from pictures import encode, jpeg, put
from PIL import Image

from dedupd.daemon.workers.pool import Pool
from dedupd.index.errors import UnreadableError
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.jobs import Job
from dedupd.index.limits import Limits, machine_memory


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


def test_a_file_that_was_past_the_memory_limit_is_read_once_that_is_raised(world):
    big = world.put("big.png", encode(Image.linear_gradient("L").resize((5000, 4000)), "PNG"))
    world.configure(memory_mb=64)
    assert "memory_mb" in world.cli("run", "--once", world.root).out
    world.configure()
    world.once()
    assert not world.survivors(
        {}, {"small.jpg": encode(Image.open(big).resize((500, 400)), quality=70)}
    )


@pytest.mark.parametrize("size", [(1, 20_000_000), (20_000_000, 1)])
def test_a_header_that_claims_a_very_long_side_is_refused(size):
    data = bytearray(encode(Image.new("L", (8, 8)), "PNG"))
    struct.pack_into(">II", data, 16, *size)
    struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    assert "500,000 a side" in read_bytes(bytes(data), "", limits=Limits()).problem


V2 = "30 25 0:26 {} /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"
V1 = "31 25 0:27 {} /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory"
CGROUPS = {
    "a unit": ("0::/a.slice/b.service", V2.format("/"), "a.slice/b.service/memory.max"),
    "its slice": ("0::/a.slice/b.service", V2.format("/"), "a.slice/memory.max"),
    "a container": ("0::/", V2.format("/"), "memory.max"),
    "v1": ("5:cpu:/x\n4:memory:/a/b\n0::/", V1.format("/"), "memory/a/memory.limit_in_bytes"),
    "a v1 container": ("4:memory:/d/1", V1.format("/d/1"), "memory/memory.limit_in_bytes"),
    "a unit in one": ("4:memory:/d/1/u", V1.format("/d/1"), "memory/u/memory.limit_in_bytes"),
}


@pytest.mark.parametrize("case", CGROUPS)
def test_the_memory_limit_is_the_lowest_of_the_cgroup_and_its_parents(tmp_path, case):
    groups, mount, limited = CGROUPS[case]
    assert machine_memory(str(tmp_path)) > 64 << 20
    put(tmp_path / "proc/self/cgroup", f"{groups}\n".encode())
    put(tmp_path / "proc/self/mountinfo", f"1 0 8:1 / / rw - ext4  rw\n{mount}\n".encode())
    put(tmp_path / "sys/fs/cgroup/a.slice/b.service/memory.max", b"max\n")
    put(tmp_path / "sys/fs/cgroup/other.slice/memory.max", b"1000\n")
    put(tmp_path / "sys/fs/cgroup" / limited, b"%d\n" % (64 << 20))
    assert machine_memory(str(tmp_path)) == 64 << 20
