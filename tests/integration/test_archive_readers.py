"""What the readers of zip and tar archives make of whole, cut and odd files."""

import tarfile
import zipfile
from contextlib import closing, suppress

import pytest
from archives import tarred, zipped
from pictures import put

from dedupd.daemon.sources.mounted import Mounted, archive_at
from dedupd.index.errors import UnreadableError

FILES = {"a.txt": b"one" * 300, "b/" * 60 + "Köln.txt": b"two", "empty": b""}


@pytest.fixture
def read(tmp_path):
    """Gives the members that can be read, and the archive."""

    def read(name, data):
        found, archive = {}, archive_at(str(put(tmp_path / name, data)))
        with closing(Mounted(str(tmp_path / "state"))) as mounted:
            for member in (each for each in mounted.members_of(archive) if not each.problem):
                with suppress(UnreadableError), member.open() as file:
                    found[member.header.name] = file.read()
        return found, archive

    return read


def header(name, kind=tarfile.REGTYPE, data=b""):
    member = tarfile.TarInfo(name)
    member.type, member.size = kind, len(data)
    return member.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % 512)


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_that_is_cut_anywhere_before_its_end_mark_has_a_problem(read, form):
    whole = tarred(FILES, "", form)
    found, archive = read("a.tar", whole)
    assert found == FILES and not archive.problem
    for length in range(0, len(whole.rstrip(b"\0")) + 512, 128):
        assert read("a.tar", whole[:length])[1].problem, length


@pytest.mark.parametrize("kind", [b"L", b"K", b"x", b"g"])
@pytest.mark.parametrize("times", [1, 40])
def test_the_headers_of_one_member_have_a_limit(read, kind, times):
    size = 1_200_000 // times
    record = f"{size} comment=".encode().ljust(size - 1, b"x") + b"\n"
    data = header("long", kind, record) * times + header("a") + bytes(1024)
    assert "past the limit" in read("a.tar", data)[1].problem


@pytest.mark.parametrize("record", [b"0 a=b\n", b"99 a=b\n", b"5 a=b\n", b"words", b"11 size=-1\n"])
def test_a_malformed_header_is_damage(read, record):
    assert read("a.tar", header("x", b"x", record) + header("a") + bytes(1024))[1].problem


def test_a_long_name_without_its_member_is_no_end(read):
    assert read("a.tar", header("x", b"L", b"a.jpg") + bytes(1024))[1].problem


def test_a_size_in_a_long_header_counts(read):
    data = header("x", b"x", b"10 size=3\n") + header("a") + b"one".ljust(2048, b"\0")
    found, archive = read("a.tar", data)
    assert found == {"a": b"one"} and not archive.problem


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_with_any_byte_changed_gives_no_wrong_bytes(read, method):
    whole = zipped(files := {"a": b"one" * 9, "b": b"two"}, method)
    assert read("a.zip", whole)[0] == files
    for at in range(len(whole)):
        found, _ = read("a.zip", whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        assert found.items() <= files.items(), at


def test_a_member_that_unpacks_to_many_chunks_is_read_whole(read):
    files = {str(size): bytes(size) for size in (65535, 65536, 65537, 131072, 1 << 20)}
    assert read("a.zip", zipped(files))[0] == read("a.tgz", tarred(files))[0] == files
