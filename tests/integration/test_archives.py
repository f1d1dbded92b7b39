"""`missing` and `import` on zip and tar archives."""

import gzip
import io
import os
import subprocess
import tarfile
import zipfile
import zlib

import pytest
from archives import PACKERS, tarred, zipped
from commands import drive, undone
from pictures import put
from systems import only_on_linux
from tagged import CLIP, picture, sidecar, takeout
from world import name_in, visible

from dedupd.daemon.sources import archive, compressed, spool

pytestmark = pytest.mark.usefixtures("jobs_here")

LIBRARY = {"Trip/0.jpg": picture(0), "Trip/1.jpg": picture(1, small=True), "2.jpg": picture(2)}
FILES = {
    "x/0.jpg": picture(0, "beach"),
    "x/1.jpg": picture(1),
    "x/2.jpg": picture(2, small=True),
    "y/3.mov": CLIP,
    "y/3.jpg.json": takeout("the lake", title="3.jpg"),
    "y/4.jpg": picture(4, taken="2014:05:04 10:11:12"),
    "y/3.jpg": picture(3),
    "z/again.jpg": picture(4, taken="2014:05:04 10:11:12"),
}


def why(world, *sources):
    rows = world.json("missing", *sources, code=1)
    return {name_in(row["file"], world.base): row["why"] for row in rows}


def taken(world, *arguments):
    said = world.cli("import", *arguments, "--to", world.root, "--merge", "--yes")
    assert not world.findings() and not list((world.state / "spool").glob("*/"))
    return said.out.splitlines()[-1]


@pytest.fixture
def no_window(monkeypatch):
    """As in a large archive, no member is still at hand when the next has been read."""
    monkeypatch.setattr(spool, "WINDOW_BYTES", 0)


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("options", [(), ("--layout", "%Y")])
def test_an_archive_gives_what_its_unpacked_folder_does(world, no_window, kind, options):
    card, packed = drive(world, LIBRARY, {}), put(world.base / f"a.{kind}", PACKERS[kind](FILES))
    for name, data in FILES.items():
        date = packed.stat().st_mtime if kind == "zip" else 1_200_000_000
        os.utime(put(card / name, data), (date, date))
    in_archive = {
        name.removeprefix(f"a.{kind}/"): each for name, each in why(world, packed).items()
    }
    assert in_archive == {
        name.removeprefix("card/"): each for name, each in why(world, card).items()
    }
    assert "safe to wipe" in taken(world, card, *options)
    from_folder = visible(world.root)
    assert undone(world) == LIBRARY
    assert "safe to wipe" in taken(world, packed, *options)
    assert visible(world.root) == from_folder and from_folder["Trip/1.jpg"] == picture(1)
    taken(world, packed, *options)
    assert visible(world.root) == from_folder and undone(world) == LIBRARY


def test_a_tgz_is_read_twice_at_most_and_never_unpacked(world, no_window, monkeypatch):
    drive(world, LIBRARY, {})
    packed, read, on_disk = put(world.base / "a.tgz", tarred(FILES)), [], []

    def counting(path, chunks_of=compressed.chunks_of):
        for chunk in chunks_of(path):
            on_disk.append(sum(each.stat().st_size for each in world.state.glob("spool/*/*")))
            read.append(len(chunk))
            yield chunk

    monkeypatch.setattr(compressed, "chunks_of", counting)
    monkeypatch.setattr(compressed, "CHUNK_BYTES", 4096)
    assert "safe to wipe" in taken(world, packed, "--layout", "%Y")
    assert packed.stat().st_size < sum(read) <= 2 * packed.stat().st_size
    assert max(on_disk) <= max(map(len, FILES.values()))


def test_a_tgz_is_compared_with_a_drive_that_is_named_beside_it(world, no_window):
    card = drive(world, {}, {"a.jpg": picture(0), "b.jpg": picture(1, small=True)})
    files = {"a.jpg": picture(0, "beach", small=True), "b.jpg": picture(1)}
    assert "safe to wipe" in taken(world, put(world.base / "a.tgz", tarred(files)), card)
    found = visible(world.root)
    assert b"2005" in found.pop("b.jpg.xmp")  # the drive's file of it is the older
    assert b"beach" in found.pop("a.jpg.xmp") and found == {
        "a.jpg": picture(0),
        "b.jpg": picture(1),
    }


@pytest.mark.parametrize("are_named", [True, False])
def test_the_parts_of_a_takeout_are_one_source(world, no_window, are_named):
    card = drive(world, {"a.jpg": picture()}, {})
    one = {"T/a.jpg": picture(), "T/b.jpg.json": takeout("new", title="b.jpg")}
    two = {"T/b.jpg": picture(1), "T/a.jpg.json": takeout("old")}
    parts = put(card / "takeout-001.zip", zipped(one)), put(card / "takeout-002.tgz", tarred(two))
    sources = parts if are_named else [card]
    assert why(world, *sources) == {
        "card/takeout-001.zip/T/a.jpg": "adds",
        "card/takeout-002.tgz/T/a.jpg.json": "adds",
        "card/takeout-002.tgz/T/b.jpg": "new",
        "card/takeout-001.zip/T/b.jpg.json": "new",
    }
    assert "safe to wipe" in taken(world, *sources)
    found = visible(world.root)
    assert b"old" in found["a.jpg.xmp"] and b"new" in found["b.jpg.xmp"]


def test_two_exports_with_the_same_names_keep_their_own_sidecars(world):
    one, two = {"T/a.jpg": picture(0)}, {"T/a.jpg": picture(1), "T/a.jpg.xmp": sidecar("second")}
    taken(world, put(world.base / "a-1.zip", zipped(one)), put(world.base / "a-2.zip", zipped(two)))
    found = visible(world.root)
    [name] = (name for name, data in found.items() if b"second" in data)
    assert len(found) == 3 and found[name.removesuffix(".xmp")] == picture(1)


def test_unrelated_archives_that_are_named_together_share_no_sidecar(world):
    drive(world, {"a.jpg": picture()}, {})
    alice = put(world.base / "alice.zip", zipped({"a.jpg": picture()}))
    bob = put(world.base / "bob.zip", zipped({"a.xmp": sidecar("Bob's")}))
    assert why(world, alice, bob) == {"bob.zip/a.xmp": "other"}


def without_utf8_flag(name, encoding, extra=b""):
    member = zipfile.ZipInfo("x" * len(stored := name.encode(encoding)))
    member.extra = extra
    return zipped({member: picture()}).replace(member.filename.encode(), stored)


def with_unicode_field(name):
    body = b"\1" + zlib.crc32(name.encode("cp866")).to_bytes(4, "little") + name.encode()
    return without_utf8_flag(name, "cp866", b"up" + len(body).to_bytes(2, "little") + body)


def zip64():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as z, z.open("Köln/a.jpg", "w", force_zip64=True) as member:
        member.write(picture())
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (without_utf8_flag("Köln/Straße.jpg", "utf-8"), "Köln/Straße.jpg"),
        (without_utf8_flag("Köln\\Straße.jpg", "cp850"), "Köln/Straße.jpg"),
        (with_unicode_field("Москва/дом.jpg"), "Москва/дом.jpg"),
        (zip64(), "Köln/a.jpg"),
        (tarred({"./Köln/a.jpg": picture()}), "Köln/a.jpg"),
    ],
    ids=["macOS", "Windows", "WinRAR", "ZIP64", "a tgz with the wrong suffix"],
)
def test_names_are_read_as_they_were_written(world, data, name):
    assert "safe to wipe" in taken(world, put(world.base / "photos.ZIP", data))
    assert visible(world.root) == {name: picture()}


def link(name):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = tarfile.SYMTYPE, "/etc/passwd"
    return member


def test_members_that_are_not_read_are_listed_and_stay_out(world):
    odd = ["../up.jpg", f"{world.base.as_posix()}/absolute.jpg", "C:/drive.jpg", "x/../../y.jpg"]
    files = dict.fromkeys(odd, picture(1)) | {link("link.jpg"): b"", "a.jpg": picture()}
    inner = {
        tarfile.TarInfo("a.jpg"): picture(2),
        "inner.zip": zipped({"too deep.zip": zipped({"b.jpg": picture(3)})}),
    }
    locked = bytearray(zipped({"secret.jpg": picture(4)}))
    locked[6] = locked[locked.rindex(b"PK\1\2") + 8] = 1
    sources = (
        put(world.base / "in/a.tgz", tarred(files | inner)),
        put(world.base / "in/b.zip", locked),
    )
    assert "Do not wipe" in taken(world, *sources)
    assert [each.read_bytes() for each in world.base.rglob("*.jpg")] == [picture()]
    rows = world.json("missing", *sources, code=1)
    assert sorted(row["why"] for row in rows) == ["other", *["unreadable"] * 7]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


HARMS = {
    "a cut zip": lambda files: zipped(files)[:-40],
    "a rotted zip": lambda files: flipped(zipped(files, zipfile.ZIP_STORED), 2000),
    "a cut tgz": lambda files: tarred(files)[:-3000],
    "a tgz with a wrong checksum": lambda files: flipped(tarred(files), -6),
    "a tar that is cut between two members": lambda f: tarred(f, "").partition(b"1.jpg\0")[0],
    "a tar with a rotted header": lambda files: tarred(files, "").replace(b"1.jpg\0", b"1.jpq\0"),
    "two tars in one file": lambda files: tarred(files, "") + tarred({"b.jpg": picture(5)}, ""),
    "an empty file": lambda _: b"",
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_archive_is_never_safe_to_wipe(world, harm):
    drive(world, files := {f"{n}.jpg": picture(n) for n in range(3)}, {})
    packed = put(world.base / ("a.zip" if "zip" in harm else "a.tar"), HARMS[harm](files))
    assert set(why(world, packed).values()) == {"unreadable"}


def test_a_file_that_is_no_archive_is_refused(world):
    card = drive(world, {}, {"a.jpg": picture()})
    assert "not a folder, or a zip" in world.cli("missing", card / "a.jpg", code=2).err


def zeros_in_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed, packed.open("a.jpg", "w") as f:
        f.write(bytes(80 << 20))


def zeros_in_tgz(path):
    member = tarfile.TarInfo("a.jpg")
    member.size = 6 << 30
    path.write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(1 << 24)) * 384)


def million_in_zip(path):
    head, entry, end = zipped({"a": b""}).partition(b"PK\1\2")
    entry, end = entry + end[:-22], bytearray(end[-22:])
    end[12:16] = (len(entry) * 10**6).to_bytes(4, "little")
    path.write_bytes(head + entry * 10**6 + end)


def million_in_tgz(path):
    path.write_bytes(gzip.compress(tarfile.TarInfo("a").tobuf() * 10**4) * 100)


@pytest.mark.parametrize(
    "make",
    [
        zeros_in_zip,
        zeros_in_tgz,
        million_in_zip,
        pytest.param(million_in_tgz, marks=pytest.mark.long),
    ],
)
@only_on_linux("only Linux enforces these caps")
def test_an_archive_past_the_limits_is_refused_under_a_cap_on_memory_and_work(world, make):
    import resource

    drive(world, {}, {})
    make(packed := world.base / f"a.{make.__name__[-3:]}")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    done = subprocess.run(world.command("missing", packed), preexec_fn=cap, capture_output=True)
    assert done.returncode == 1 and b"past the limit" in done.stdout, done.stderr


def test_a_tar_with_too_many_members_is_not_read_to_its_end(world, monkeypatch):
    drive(world, {"a.jpg": picture()}, {})
    monkeypatch.setattr(archive, "MOST_MEMBERS", 2)
    packed = put(world.base / "a.tgz", tarred({f"{n}.jpg": picture() for n in range(4)}))
    assert why(world, packed) == {"a.tgz": "unreadable"}
