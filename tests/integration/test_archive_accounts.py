"""Every byte of an archive is a member's, is known to be harmless, or keeps the archive."""

import base64
import bz2
import gzip
import io
import lzma
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest
from archives import tarred, zipped
from commands import drive
from pictures import put
from systems import needs, needs_attributes, only_on_linux
from tagged import picture
from world import visible

from dedupd.daemon.system.tags import tags_of

pytestmark = pytest.mark.usefixtures("jobs_here")
A, SECRET = picture(), b"the only copy"
FILES = {"a.jpg": A}
ZIP, TAR = zipped(FILES), tarred(FILES, "")


def imported(world, data, suffix):
    """What `missing` lists after an import."""
    packed = put(world.base / f"a.{suffix}", data)
    world.cli("import", packed, "--to", world.root, "--merge", "--yes", code=None)
    return world.json("missing", packed, code=None)


def deflated(data):
    return zlib.compress(data, wbits=-zlib.MAX_WBITS)


def entry(name="a.jpg", data=A, packed=None, method=8, flags=0, extra=b"", after=b""):
    """Its part of the archive's body, and the start of its line in the directory."""
    packed = (deflated(data) if method else data) if packed is None else packed
    shared = struct.pack(
        "<5H3LH", 20, flags, method, 0, 33, zlib.crc32(data), len(packed), len(data), len(name)
    )
    own = b"PK\3\4" + shared + struct.pack("<H", len(extra)) + name.encode() + extra
    return own + packed + after, b"PK\1\2\0\0" + shared + bytes(12), name.encode()


def by_hand(*entries, prefix=b""):
    body, directory = prefix, b""
    for data, line, name in entries:
        body, directory = body + data, directory + line + struct.pack("<L", len(body)) + name
    sizes = len(entries), len(entries), len(directory), len(body)
    return body + directory + struct.pack("<4s4x2H2L2x", b"PK\5\6", *sizes)


def descriptor(form, mark=b"PK\7\x08"):
    return mark + struct.pack(form, zlib.crc32(A), len(deflated(A)), len(A))


def in_tar(name, kind=tarfile.REGTYPE, **records):
    member = tarfile.TarInfo(name)
    member.type, member.pax_headers = kind, records
    return member


def in_zip(**fields):
    member = zipfile.ZipInfo("a.jpg")
    for name, value in fields.items():
        setattr(member, name, value)
    return zipped({member: A})


def with_comment(comment):
    return ZIP[:-2] + struct.pack("<H", len(comment)) + comment


def for_all(**records):
    return tarfile.TarInfo.create_pax_global_header(records) + TAR


STRAY = {
    "joined zips": zipped({"b.jpg": picture(1)}) + ZIP,
    "a cut zip and a whole one": zipped({"b.jpg": picture(1)})[:900] + ZIP,
    "a zip that is cut after an inner zip": zipped({"in.zip": ZIP}, 0).rpartition(b"PK\1\2")[0],
    "a zip with a prefix that its offsets allow for": by_hand(entry(), prefix=SECRET),
    "a zip with a gap": by_hand(entry(after=SECRET), entry("x/", b"")),
    "a zip with a gap before its directory": by_hand(entry(after=SECRET)),
    "a zip with a gap of a descriptor's length": by_hand(entry(flags=8, after=SECRET[:12])),
    "a zip with a gap after a descriptor": by_hand(
        entry(flags=8, after=descriptor("<3L") + b"gaps")
    ),
    "a zip with a trailer": ZIP + SECRET,
    "a zip with a long trailer": ZIP + SECRET * 20000,
    "a zip and an empty one's cut end": ZIP + zipped({})[:-1],
    "a zip with an entry that is not listed": by_hand(entry(after=entry("b", SECRET)[0])),
    "a zip with slack in a deflated member": by_hand(entry(packed=deflated(A) + SECRET)),
    "a zip with slack in a stored member": by_hand(entry(packed=A + SECRET, method=0)),
    "a zip whose member is longer than it says": by_hand(entry(packed=deflated(A + SECRET))),
    "a zip with slack in its litter": by_hand(
        entry(), entry("Thumbs.db", b"", deflated(b"") + SECRET)
    ),
    "a zip with data in a folder": by_hand(entry("x/", SECRET), entry()),
    "a zip with slack in a folder": by_hand(entry("x/", b"", SECRET, 0), entry()),
    "a tar with data in a folder": tarred({in_tar("x", tarfile.DIRTYPE): SECRET} | FILES, ""),
    "a tar with data under a folder's name": tarred({"x/": SECRET} | FILES, ""),
    "a tar with data in its padding": TAR.replace(A + b"\0", A + b"!"),
    "a tar with a trailer": TAR + SECRET,
    "a tar in gzip with a trailer": gzip.compress(TAR) + SECRET,
    "a tar in bzip2 with a trailer": bz2.compress(TAR) + SECRET,
    "a tar in xz with a trailer": lzma.compress(TAR) + bytes(70000) + SECRET,
    "a tar in xz with a cut second stream": lzma.compress(TAR) + lzma.compress(SECRET)[:20],
}


@pytest.mark.parametrize("case", STRAY)
def test_bytes_of_no_member_keep_the_archive_and_its_pictures_are_imported(world, case):
    suffix = "zip" if "zip" in case.replace("gzip", "").replace("bzip", "") else "tar"
    [row] = imported(world, STRAY[case], suffix)
    assert (row["file"], row["why"]) == (str(world.base / f"a.{suffix}"), "unreadable")
    assert visible(world.root) == FILES


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


def streamed(**options):
    with (
        zipfile.ZipFile(file := Pipe(), "w", 8) as packed,
        packed.open("a.jpg", "w", **options) as f,
    ):
        f.write(A)
    return file.getvalue()


def sized_folder():
    folder = in_tar("x", tarfile.DIRTYPE)
    folder.size = 4096
    return folder.tobuf() + TAR


ORDINARY = {
    "descriptors.zip": streamed(),
    "wide descriptors.zip": streamed(force_zip64=True),
    "unmarked descriptors.zip": by_hand(entry(flags=8, after=descriptor("<3L", b""))),
    "macOS.zip": by_hand(entry(flags=8, extra=b"UX\x0c\0" + b"x" * 12, after=descriptor("<3L"))),
    "padded member.zip": by_hand(entry(extra=b"\x20\xa2\x08\0\x28\xa0\4\0" + bytes(7))),
    "padded end.zip": ZIP + bytes(9000),
    "never split.zip": by_hand(entry(), prefix=b"PK00"),
    "deflated folder.zip": by_hand(entry("x/", b""), entry()),
    "git.zip": with_comment(b"0a" * 20),
    "git.tar": for_all(comment="0a" * 20),
    "folder with a size.tar": sized_folder(),
    "rights.tar": tarred({in_tar("a.jpg", **{"SCHILY.xattr.security.selinux": "x"}): A}),
    "downloaded folder.tar": tarred(
        {in_tar("x", tarfile.DIRTYPE, **{"SCHILY.xattr.com.apple.quarantine": "x"}): b""} | FILES
    ),
    "many streams.tar": bz2.compress(TAR[:700]) + bz2.compress(TAR[700:]),
    "padded stream.tar": gzip.compress(TAR) + bytes(9000),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_archives_are_safe_to_wipe(world, case):
    assert not imported(world, ORDINARY[case], case[-3:]) and visible(world.root) == FILES


@pytest.mark.parametrize(
    "command",
    [
        "zip -qr - x > a",
        "zip -qr - x | cat > a",
        "zip -qr -fz a.zip x && mv a.zip a",
        "tar -cf a x",
        "tar --format=posix --xattrs --acls -czf a x",
        "tar --format=oldgnu -cJf a x",
    ],
)
@only_on_linux("these are the commands of GNU tar and of a POSIX shell")
def test_the_archives_of_real_programs_are_safe_to_wipe(world, command):
    needs(command.split()[0])
    files = {"x/a.jpg": A, f"x/{'long ' * 30}name/Köln.jpg": picture(1)}
    card = drive(world, files, files)
    subprocess.run(command, shell=True, cwd=card, check=True)
    world.cli("missing", card / "a")


GZIP = gzip.compress(TAR)
FACTS = [
    (with_comment(b"Oma"), "the comment of the archive"),
    (with_comment(b"PK\5\6" + b"x" * 30), "the comment of the archive"),
    (in_zip(comment=b"Oma"), "the comment of a.jpg"),
    (in_zip(extra=b"M3\3\0Oma"), "the extra field 0x334d of a.jpg"),
    (by_hand(entry(extra=b"M3\3\0Oma")), "the extra field 0x334d of a.jpg"),
    (in_zip(extra=b"UT\x1a\0" + SECRET * 2), "the extra field 0x5455 of a.jpg"),
    (for_all(comment="Oma"), "the comment of the archive"),
    (for_all(**{"SCHILY.xattr.user.a": "Oma"}), "the attribute user.a of the archive"),
    (tarred({in_tar("a.jpg", comment="Oma"): A}), "the comment of a.jpg"),
    (tarred({in_tar("a.jpg", **{"ACME.title": "Oma"}): A}), "the field ACME.title of a.jpg"),
    (tarred({in_tar("a.jpg", **{"LIBARCHIVE.xattr.a": "?"}): A}), "LIBARCHIVE.xattr.a of a.jpg"),
    (
        tarred({in_tar("x", tarfile.DIRTYPE, **{"SCHILY.xattr.user.a": "Oma"}): b""} | FILES),
        "the attribute user.a of x",
    ),
    (GZIP[:3] + b"\x10" + GZIP[4:10] + b"Oma\0" + GZIP[10:], "gzip's comment of the archive"),
]


@pytest.mark.parametrize(("data", "words"), FACTS, ids=[words for _, words in FACTS])
def test_a_fact_that_is_not_carried_over_is_named(world, data, words):
    [row] = imported(world, data, "bin")
    assert row["why"] == "adds" and words in row["reason"] and visible(world.root) == FILES


@pytest.mark.parametrize("compression", ["", "gz"])
@pytest.mark.parametrize(
    ("key", "value", "name"),
    [
        ("SCHILY.xattr.user.xdg.comment", "Oma\0\udcff", "user.xdg.comment"),
        (
            "LIBARCHIVE.xattr.com.apple.a%3Db",
            base64.b64encode(b"Oma\0\xff").decode().rstrip("="),
            "user.com.apple.a=b",
        ),
    ],
)
def test_a_members_attributes_count_and_are_imported(world, compression, key, value, name):
    needs_attributes(world.root)
    drive(world, FILES, {})
    data = tarred({in_tar("b.jpg", **{key: value}): A}, compression)
    [row] = world.json("missing", put(world.base / "a.tar", data), code=1)
    assert row["why"] == "adds" and name in row["reason"]
    assert not imported(world, data, "tar")
    assert tags_of(str(world.root / "b.jpg")) == {(name, b"Oma\0\xff")}


def test_an_attribute_that_the_disk_refuses_keeps_the_archive(world):
    tagged = in_tar("a.jpg", **{"SCHILY.xattr.user.a": "x" * 100_000})
    [row] = imported(world, tarred({tagged: A}), "tar")
    assert row["why"] == "adds" and "user.a" in row["reason"] and visible(world.root) == FILES
