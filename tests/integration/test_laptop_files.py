"""What the disks of Windows and macOS have: streams, placeholders, open files and long paths."""

import ctypes
import os
import re
import stat
from contextlib import suppress

import pytest
from fakes import Cloud, stream_writer
from harm import rewrite
from pictures import encode, photo, put
from systems import IS_WINDOWS, only_windows
from tagged import dated, picture, sidecar
from world import QUARANTINE, visible

from dedupd.daemon.quarantine import transfer
from dedupd.daemon.system import durable
from dedupd.daemon.system.native import native
from dedupd.daemon.web.tokens import token_in
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import opened

pytestmark = pytest.mark.usefixtures("jobs_here")


def scan(world):
    world.cli("run", "--once", world.root)


@pytest.fixture
def stream(monkeypatch, tmp_path):
    return stream_writer(monkeypatch, tmp_path / "streams")


@pytest.fixture
def cloud(monkeypatch):
    yield (cloud := Cloud(monkeypatch))
    assert not cloud.downloaded


@pytest.mark.parametrize(
    ("name", "stays"),
    [
        ("Zone.Identifier", False),
        ("SmartScreen", False),
        ("com.dropbox.attrs", False),
        ("Notes", True),
        ("Zone.Identifier.old", True),
    ],
)
def test_a_stream_keeps_a_copy_unless_it_is_listed_as_harmless(world, stream, name, stays):
    world.put("Photos/a.jpg", picture())
    scan(world)
    stream(copy := world.put("Downloads/a.jpg", picture()), name, b"words")
    scan(world)
    assert copy.exists() == stays


@pytest.mark.parametrize(("on_keeper", "stays"), [(b"Oma", False), (b"Opa", True)])
def test_a_stream_is_no_loss_if_the_keeper_has_the_same(world, stream, on_keeper, stays):
    stream(world.put("Photos/a.jpg", picture()), "Notes", on_keeper)
    scan(world)
    stream(copy := world.put("Downloads/a.jpg", picture()), "Notes", b"Oma")
    scan(world)
    assert copy.exists() == stays


@pytest.mark.parametrize(("name", "code"), [("Zone.Identifier", 0), ("Notes", 1)])
def test_a_drive_is_not_safe_to_wipe_while_a_stream_is_only_there(world, stream, name, code):
    world.put("a.jpg", picture())
    scan(world)
    stream(put(world.base / "card/a.jpg", picture()), name, b"words")
    assert len(world.json("missing", world.base / "card", code=code)) == code


def test_a_placeholder_is_not_read_and_is_no_keeper_until_it_is_downloaded(world, cloud):
    cloud.take(remote := dated(world.put("Photos/a.jpg", picture()), 2001))
    scan(world)
    copy = world.put("Downloads/a.jpg", picture())
    scan(world)
    world.cli("clean", "--yes")
    assert copy.exists() and not world.held() and not cloud.downloaded
    cloud.give_back(remote)
    assert len(world.json("groups")) == 1


def test_a_keeper_that_becomes_a_placeholder_no_longer_counts(world, cloud):
    keeper = dated(world.put("Photos/a.jpg", picture()), 2001)
    scan(world)
    copy = world.put("Downloads/a.jpg", picture())
    scan(world)
    assert not copy.exists()
    cloud.take(keeper)
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    scan(world)
    assert copy.read_bytes() == picture() and not world.events("purged")
    put(world.base / "card/b.jpg", picture(0))
    copy.unlink()
    assert len(world.json("missing", world.base / "card", code=1)) == 1


def test_a_copy_stays_with_a_sidecar_that_is_only_in_the_cloud(world, cloud):
    world.put("Photos/a.jpg", picture())
    scan(world)
    copy = world.put("Downloads/a.jpg", picture())
    cloud.take(dated(world.put("Downloads/a.jpg.xmp", sidecar("Oma")), 2001))
    scan(world)
    assert copy.exists()


@pytest.mark.parametrize("name", ["b.jpg", "b.zip", "b.docx"])
def test_a_placeholder_on_a_drive_is_listed_and_not_imported(world, cloud, name):
    put(world.base / "card/a.jpg", picture())
    cloud.take(remote := dated(put(world.base / "card" / name, picture(1)), 2001))
    options = "--to", world.root, "--rest", world.base / "rest", "--yes"
    world.cli("import", remote.parent, *options, code=1)
    assert set(visible(world.root)) == {"a.jpg"}
    [row] = world.json("missing", remote.parent, code=1)
    assert (row["file"], row["why"]) == (str(remote), "cloud")
    world.cli("missing", remote.parent, "--ignore", "cloud")


def test_a_placeholder_is_no_backup(world, cloud):
    world.put("a.jpg", picture())
    scan(world)
    cloud.take(dated(put(world.base / "backup/a.jpg", picture()), 2001))
    [row] = world.json("check", "--backup", world.base / "backup", code=1)
    assert row["file"] == str(world.root / "a.jpg")


def test_an_edit_that_keeps_size_and_date_is_noticed_and_is_no_damage(world):
    before, after = (encode(photo(seed), "BMP") for seed in range(2))
    edited = world.put("Photos/a.bmp", before)
    scan(world)
    rewrite(edited, after)
    original, copy = world.put("Downloads/a.bmp", before), world.put("Downloads/b.bmp", after)
    scan(world)
    assert original.exists() and not copy.exists()
    assert not world.json("damaged", "--scrub") and not world.events("damaged")


def test_a_file_that_dedupd_is_reading_can_be_renamed_and_deleted(tmp_path):
    path = put(tmp_path / "a.jpg", picture())
    with suppress(ChangedError), opened(str(path)) as (file, _):
        path.rename(tmp_path / "b.jpg").unlink()
        assert file.read() == picture()
    assert not list(tmp_path.glob("*.jpg"))


@only_windows
@pytest.mark.parametrize("name", ["a.jpg", "a.jpg.xmp"])
def test_a_file_that_another_program_has_open_goes_later(world, name):
    files = {"a.jpg": picture(), "a.jpg.xmp": sidecar("Oma")}
    for folder in ("Photos", "Downloads"):
        scan(world)
        paths = [world.put(f"{folder}/{each}", data) for each, data in files.items()]
    with open(world.root / "Downloads" / name, "rb"):
        world.cli("run", "--once", code=None)
        assert all(map(os.path.exists, paths))
    scan(world)
    assert len(world.held()) == 1 and not any(map(os.path.exists, paths))


@pytest.mark.parametrize("target", ["b.jpg", "B.JPG"])
def test_a_rename_never_replaces_a_file(tmp_path, target):
    source, taken = put(tmp_path / "a.jpg", b"ours"), put(tmp_path / "b.jpg", b"theirs")
    with suppress(FileExistsError):
        transfer.rename(str(source), str(tmp_path / target))
    assert taken.read_bytes() == b"theirs"
    assert sorted(path.read_bytes() for path in tmp_path.iterdir()) == [b"ours", b"theirs"]


def test_line_ends_in_a_file_are_written_as_they_are(tmp_path):
    durable.write_file(str(tmp_path / "a"), b"\n\r\n\x1a\n")
    assert (tmp_path / "a").read_bytes() == b"\n\r\n\x1a\n"


def test_a_read_only_copy_moves_and_is_purged(world):
    world.put("Photos/a.jpg", picture())
    scan(world)
    world.put("Downloads/a.jpg", picture()).chmod(stat.S_IREAD)
    scan(world)
    world.cli("purge", "--older-than", "0", "--yes")
    assert list(world.root.rglob("*.jpg")) == [world.root / "Photos/a.jpg"]


def test_a_path_of_over_260_letters_is_imported_cleaned_and_restored(world):
    name = "/".join(["1" * 100] * 4) + "/a.jpg"
    put(world.base / "card" / name, picture())
    world.cli("import", world.base / "card", "--to", world.root, "--yes", code=0)
    world.put(f"{name[:-4]} (1).jpg", picture())
    before = visible(world.root)
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {name}
    world.cli("undo", "--yes")
    assert visible(world.root) == before


@only_windows
def test_the_quarantine_and_the_marker_are_hidden(world, monkeypatch):
    """Wine hides any name that begins with a dot, so this takes two steps."""
    native.hide(str(plain := put(world.base / "plain", b"")))
    assert plain.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
    monkeypatch.setattr(native, "hide", (hidden := set()).add)
    for folder in ("Photos", "Downloads"):
        world.put(f"{folder}/a.jpg", picture())
        scan(world)
    assert hidden == {str(world.root / name) for name in (QUARANTINE, ".dedupd-root")}


def who_may_read(path):
    from dedupd.daemon.system.native import ntfs

    found, text = ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
    security, rights, size = ctypes.WinDLL("advapi32"), 4, ctypes.byref(ctypes.c_uint32())
    assert security.GetFileSecurityW(str(path), rights, found, len(found), size)
    convert = security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    assert convert(found, 1, rights, ctypes.byref(text), None)
    # Wine adds the system itself, and Windows writes the first administrator as LA.
    return set(re.findall(r"\(A;[^)]*;([^;)]+)\)", text.value)) - {ntfs.user(), "SY", "LA"}


@pytest.mark.parametrize("is_new", [True, False])
def test_only_its_owner_can_read_the_token(tmp_path, is_new):
    if not is_new:
        put(tmp_path / "token", b"0123456789abcdef").chmod(0o644)
    token_in(str(tmp_path))
    path = tmp_path / "token"
    assert not (who_may_read(path) if IS_WINDOWS else path.stat().st_mode & 0o077)
