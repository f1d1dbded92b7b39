"""Owners, modes and extended attributes, as files are moved, added and replaced."""

import errno
import importlib
import os
import stat
import struct

import pytest
from faults import force_moves_by
from pictures import put
from systems import only_on_linux, with_modes
from tagged import picture
from world import visible

from dedupd.daemon.system.native import native
from dedupd.daemon.system.tags import tags_of

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.mark.parametrize("way", ["rename", "copy"])
@with_modes
def test_no_chmod_is_made_that_would_change_nothing(world, monkeypatch, way):
    """On a Synology it would replace the file's ACL."""
    force_moves_by(way, monkeypatch)
    world.put("Photos/a.jpg", picture(small=True))
    world.put("Backup/x/a.jpg", picture(0, "beach")).chmod(0o600)
    put(world.base / "card/y/b.jpg", picture(1))
    chmod, idle = os.chmod, []

    def watched(file, mode):
        idle.extend([file] * (stat.S_IMODE(os.stat(file).st_mode) == mode))
        chmod(file, mode)

    monkeypatch.setattr(os, "chmod", watched)
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert len(world.held()) == 2
    world.cli("undo", "--yes")
    world.cli("import", world.base / "card", "--to", world.root, "--yes")
    assert "y/b.jpg" in visible(world.root) and not idle


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("suffix", ["jpg", "png"])
@with_modes
def test_a_better_file_and_its_sidecar_take_the_owner_and_mode_of_the_old_one(world, mode, suffix):
    world.configure(match__across_owners=True)
    old = world.put("Photos/a.jpg", picture(0, "ours", small=True))
    world.put(f"Backup/a.{suffix}", picture(format={"jpg": "JPEG", "png": "PNG"}[suffix]))
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(old, *owner)
    old.chmod(mode)
    world.once()
    world.cli("clean", "--merge", "--yes")
    found = {path.name: path.stat() for path in old.parent.iterdir()}
    assert set(found) == {f"a.{suffix}", f"a.{suffix}.xmp"}
    assert {(s.st_uid, s.st_gid, stat.S_IMODE(s.st_mode)) for s in found.values()} == {
        (*owner, mode)
    }


@only_on_linux("macOS runs every test through that library, and Windows has none")
def test_finders_tags_are_read_and_kept_through_the_library_that_macos_needs(world, monkeypatch):
    """The library works on Linux too, where a name must begin with "user."."""
    pytest.importorskip("xattr")
    force_moves_by("copy", monkeypatch)
    macos = importlib.import_module("dedupd.daemon.system.native.macos").MacOS()
    for name in ("attribute_names", "attribute_of", "set_attribute"):
        monkeypatch.setattr(native, name, getattr(macos, name))
    paths = [world.put(f"{name}/a.jpg", picture()) for name in ("Photos", "Backup")]
    os.setxattr(paths[1], "user.tags", b"red")
    assert tags_of(str(paths[1])) == {("user.user.tags", b"red")}
    world.once()
    assert not world.json("clean")
    os.setxattr(paths[0], "user.tags", b"red")
    world.once()
    world.cli("clean", "--yes")
    assert not paths[1].exists()
    world.cli("undo", "--yes")
    assert os.getxattr(paths[1], "user.tags") == b"red"


@only_on_linux("only Linux shares blocks")
def test_blocks_are_shared_on_a_kernel_that_wants_the_copy_open_for_writing(tmp_path, monkeypatch):
    import fcntl

    from dedupd.daemon.system.native import linux

    paths, tried = [str(put(tmp_path / name, b"same")) for name in "ab"], []

    def old_kernel(_source, _command, request):
        *head, target, offset, _, _, reserved = linux._REQUEST.unpack(request)
        tried.append(access := fcntl.fcntl(target, fcntl.F_GETFL) & os.O_ACCMODE)
        result = (0, -errno.EINVAL) if access == os.O_RDONLY else (head[1], 0)
        return struct.pack(linux._REQUEST.format, *head, target, offset, *result, reserved)

    monkeypatch.setattr(fcntl, "ioctl", old_kernel)
    native.share_blocks(*paths)
    assert tried == [os.O_RDONLY, os.O_RDWR]
