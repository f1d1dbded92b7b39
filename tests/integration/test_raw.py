"""A RAW file is a copy if it has the same sensor data, and holds nothing that the other lacks."""

import pytest
import rawpy
import raws
from pictures import encode, jpeg, photo

from dedupd.index.limits import Limits
from dedupd.index.media.kinds import read_bytes
from dedupd.index.metadata.facts import surplus_of
from dedupd.index.raw.parts import parts_of
from dedupd.index.records import Trait

KINDS = ["dng", "cr2", "cr3", "nef", "arw", "raf", "orf", "rw2"]


def adds(data, other):
    ours, theirs = parts_of(data), parts_of(other)
    assert ours.sensor == theirs.sensor
    return surplus_of(ours.contents, theirs.contents)


@pytest.mark.parametrize("kind", KINDS)
def test_tagging_leaves_the_sensor_data_and_adds_only_the_tags(tool, kind):
    plain = getattr(raws, kind)()
    tagged = tool.tagged(plain, "-XMP:Subject=lake", "-Artist=Ann Smith", suffix=f".{kind}")
    assert adds(tagged, plain).endswith(": creator, keywords")
    assert not adds(plain, tagged)


@pytest.mark.parametrize("kind", KINDS)
def test_no_byte_of_the_sensor_data_or_after_it_goes_unnoticed(kind):
    plain = getattr(raws, kind)()
    assert (
        parts_of(plain[:-9] + bytes([plain[-9] ^ 1]) + plain[-8:]).sensor != parts_of(plain).sensor
    )
    longer = plain + b"a voice memo"
    assert parts_of(longer).sensor != parts_of(plain).sensor or adds(longer, plain)


def test_sonys_scrambled_tags_are_read_as_exiftool_reads_them(tool):
    assert tool.read(raws.arw(), suffix=".arw")["SR2SubIFD:BlackLevel"] == "512 512 512 512"
    assert "private data" in adds(raws.arw(black=600), raws.arw())


def test_a_conversion_with_the_same_values_is_another_file():
    assert adds(raws.dng(), raws.nef()) and adds(raws.nef(), raws.dng())


def test_only_the_raw_file_that_adds_nothing_moves(world, tool):
    def tagged(*tags):
        return tool.tagged(raws.dng(), *tags, suffix=".dng")

    rotted = raws.dng()[:-2] + b"\1\1"
    arriving = {"before.dng": raws.dng(), "own.dng": tagged("-XMP:Subject=own"), "rot.dng": rotted}
    arriving["turned.dng"] = tagged("-IFD0:Orientation#=3")
    stayed = world.survivors({"a.dng": tagged("-XMP:Subject=lake")}, arriving)
    assert stayed == {"own.dng", "rot.dng", "turned.dng"}
    assert [held.kind for held in world.held()] == ["pixel"]


def test_a_merge_carries_a_raw_files_tags(world, tool):
    world.put("Photos/a.dng", raws.dng())
    copy = world.put("Backup/a.dng", tool.tagged(raws.dng(), "-XMP:Subject=lake", suffix=".dng"))
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert not copy.exists()
    assert b"lake" in (world.root / "Photos/a.dng.xmp").read_bytes()


def test_a_pair_goes_although_the_librarys_raw_file_was_tagged_since(world, tool):
    tagged = tool.tagged(raws.dng(), "-XMP:Subject=lake", suffix=".dng")
    owned = {"a.jpg": jpeg(0), "a.dng": tagged, "b.jpg": jpeg(1), "b.dng": raws.dng(1)}
    own = {"b.jpg": jpeg(1), "b.dng": tool.tagged(raws.dng(1), "-XMP:Subject=own", suffix=".dng")}
    assert world.survivors(owned, {"a.jpg": jpeg(0), "a.dng": raws.dng()} | own) == set(own)
    assert not world.findings()
    world.put("library/a.dng", raws.dng(2))
    world.once()
    assert (world.root / "inbox/a.dng").read_bytes() == raws.dng()


def read(data):
    return read_bytes(data, "a.dng", limits=Limits()).fingerprint


def test_with_a_preview_that_cannot_be_used_the_sensor_data_is_shown(monkeypatch):
    small = encode(photo(9, (32, 32)), quality=20)
    whole, broken = raws.dng(preview=small), raws.dng(preview=small[:-30])
    developed = read(raws.dng()).sketch
    assert read(whole).sketch != developed

    class WithHevcPreview(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 6")

    found = [read(broken)]
    monkeypatch.setattr(rawpy, "RawPy", WithHevcPreview)
    for each in (*found, read(whole)):
        assert (each.traits, each.sketch) == (Trait.EXACT_ONLY, developed)


@pytest.mark.parametrize("compression", [52546, 12345], ids=["JPEG XL", "unheard of"])
def test_an_unknown_compression_is_no_damage(world, compression):
    unknown = {259: (raws.SHORT, compression)}
    world.put("a.dng", raws.dng(0, unknown))
    world.put("overstated.dng", raws.dng(1, unknown | {279: (raws.LONG, 99_999)}))
    world.once()
    world.cli("damaged", "--scrub")
    assert not world.events("unreadable")
    assert Trait.DAMAGED in read(raws.dng(0, unknown)[:3000]).traits


def test_a_raw_file_that_shows_no_picture_matches_by_its_sensor_data(world, tool):
    tagged = tool.tagged(raws.cr3(), "-XMP:Subject=lake", suffix=".cr3")
    arriving = {"same.cr3": raws.cr3(), "other.cr3": raws.cr3(1)}
    assert world.survivors({"a.cr3": tagged}, arriving) == {"other.cr3"}
    assert not world.events("unreadable")
