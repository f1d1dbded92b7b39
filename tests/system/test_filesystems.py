"""Real filesystems. They are mounted in a namespace of the test process's own."""

import ctypes
import errno
import os
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from pictures import decode, encode, jpeg, put
from world import World, visible, wait_until

CLONE_NEWNS = 0x20000
SIZES = {"ext4": "32M", "btrfs": "120M", "exfat": "32M", "xfs": "320M"}


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture(scope="module")
def _shared_pool(_shared_pool):
    """This process stays in the new namespace, and only later workers see the mounts in it."""
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(CLONE_NEWNS):
        pytest.skip("mounting needs root on Linux")
    run("mount", "--make-rprivate", "/")
    _shared_pool.cancel()
    return _shared_pool


@pytest.fixture
def mount(pool, tmp_path):
    def mount(kind, folder, source=None):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            if kind == "tmpfs":
                run("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder)
            elif kind == "bind":
                run("mount", "--bind", source or folder, folder)
            else:
                mount_image(kind, folder, tmp_path / f"{folder.name}.img")
        except subprocess.CalledProcessError as error:
            pytest.skip(f"cannot mount {kind}: {error.stderr.strip()}")
        undo.callback(subprocess.run, ["umount", "--lazy", folder], capture_output=True)
        return folder

    def mount_image(kind, folder, image):
        if not image.exists():
            run("truncate", "-s", SIZES[kind], image)
            run(f"mkfs.{kind}", image)
        if kind == "exfat":
            device = run("losetup", "--find", "--show", image)
            undo.callback(run, "losetup", "--detach", device)
            run("mount.exfat-fuse", device, folder)
        else:
            run("mount", "-o", "loop", image, folder)

    with ExitStack() as undo:
        yield mount


def moves_and_returns(world, folder="inbox"):
    world.put("library/a.jpg", jpeg(0))
    world.once()
    copies = {"exact.jpg": jpeg(0), "sub/poorer.JPG": encode(decode(jpeg(0)), quality=70)}
    for name, data in copies.items():
        os.utime(world.put(f"{folder}/{name}", data), (1.6e9, 1.6e9))
    world.once()
    assert not visible(world.root / folder)
    assert not world.findings()
    world.put(f"{folder}/exact.jpg", jpeg(1))
    world.cli("restore", "--all")
    world.once()
    taken = {"exact.jpg": jpeg(1), "exact (restored).jpg": jpeg(0)}
    assert visible(world.root / folder) == copies | taken
    assert (world.root / folder / "sub/poorer.JPG").stat().st_mtime == 1.6e9
    assert not world.findings()


@pytest.mark.parametrize("kind", ["ext4", "tmpfs", "btrfs", "exfat", "bind"])
@pytest.mark.parametrize("what", ["root", "folder in the root", "quarantine_dir"])
def test_files_move_and_return(world, mount, kind, what):
    if what == "quarantine_dir":
        world.configure(quarantine_dir=mount(kind, world.base / "held"))
    else:
        mount(kind, world.root if what == "root" else world.root / "inbox")
    moves_and_returns(world)


def test_files_move_and_return_across_btrfs_subvolumes(world, mount):
    mount("btrfs", world.root)
    run("btrfs", "subvolume", "create", world.root / "inbox")
    moves_and_returns(world)


def test_a_read_only_root_supplies_keepers_and_keeps_its_own_arrivals(world, mount):
    source = put(world.base / "source/a.jpg", jpeg(0)).parent
    archive = mount("bind", world.base / "archive", source)
    run("mount", "-o", "remount,ro,bind", archive)
    world.once(archive, world.root)
    put(source / "b.jpg", jpeg(0))
    copy = world.put("c.jpg", jpeg(0))
    world.once(archive, world.root)
    assert not copy.exists()
    assert [event["reason"] for event in world.events("kept")] == ["its folder is read-only"]


def test_a_folder_seen_through_two_mounts_is_no_duplicate_of_itself(world, mount):
    (world.root / "real").mkdir()
    mount("bind", world.root / "alias", world.root / "real")
    world.once()
    only = world.put("real/a.jpg", jpeg(0))
    world.once()
    world.cli("clean", "--yes")
    assert only.exists()
    assert not world.held()


def test_a_drive_inside_a_root_brings_no_arrivals_and_is_not_forgotten_when_unplugged(world, mount):
    world.put("a.jpg", jpeg(1))
    world.once()
    drive = mount("ext4", world.root / "drive")
    for seed in range(2):
        put(drive / f"{seed}.jpg", jpeg(seed))
    world.once()
    copy = world.put("copy.jpg", jpeg(0))
    world.once()
    assert len(visible(drive)) == 2
    run("umount", drive)
    world.once()
    assert (copy.exists(), world.json("status")[0]["files"]) == (False, 3)
    world.cli("forget", drive)
    assert copy.exists()


def test_a_remounted_root_is_watched_again(world, mount):
    mount("ext4", world.root)
    world.put("a.jpg", jpeg(0))
    with world.daemon():
        run("umount", world.root)
        mount("ext4", world.root)
        for name in ("b.jpg", "c.jpg"):
            copy = world.put(name, jpeg(0))
            wait_until(lambda copy=copy: not copy.exists())


def fill(folder):
    with (
        pytest.raises(OSError, match=os.strerror(errno.ENOSPC)),
        open(folder / ".filler", "ab", 0) as file,
    ):
        while True:
            file.write(bytes(4096))
    return folder / ".filler"


@pytest.mark.parametrize("full", ["state", "quarantine"])
def test_a_full_disk_pauses_moves_and_they_resume_by_themselves(world, mount, full):
    disk = mount("tmpfs", world.state if full == "state" else world.base / "held")
    if full == "quarantine":
        world.configure(quarantine_dir=disk)
    world.put("a.jpg", jpeg(0))
    with world.daemon():
        filler = fill(disk)
        copy = world.put("b.jpg", jpeg(0))
        wait_until(lambda: "paused" in world.output())
        assert copy.read_bytes() == jpeg(0)
        filler.unlink()
        wait_until(lambda: not copy.exists() and world.is_idle())
    assert len(world.events("quarantined")) == 1
    assert not world.findings()


@pytest.mark.parametrize("command", [("purge", "--older-than", "0", "--yes"), ("restore", "--all")])
def test_a_full_disk_blocks_neither_purge_nor_restore(tmp_path, pool, mount, command):
    world = World(mount("tmpfs", tmp_path.resolve() / "disk"), pool)
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)})
    fill(world.base)
    world.cli(*command)
    assert not world.held()
    assert not world.findings()


def test_a_new_index_on_a_full_disk_is_a_plain_error(world, mount):
    fill(mount("tmpfs", world.state))
    done = subprocess.run(
        world.command("run", "--once", world.root), capture_output=True, text=True
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_the_system_units_capabilities_suffice_to_move_a_users_files(world, mount):
    unit = (Path(__file__).parents[2] / "systemd/dedupd.service").read_text()
    granted = unit.split("AmbientCapabilities=")[1].splitlines()[0].lower().replace("cap_", "+")
    capabilities = "-all," + granted.replace(" ", ",")
    as_service = ["setpriv", "--reuid=4321", "--regid=4321", "--clear-groups", "--no-new-privs"]
    as_service += [f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}"]
    mount("bind", world.root)  # as ReadWritePaths does
    world.put("a.jpg", jpeg(0))
    copy = world.root / "private/b.jpg"
    for arriving in (False, True):
        if arriving:
            put(copy, jpeg(0))
        run("chown", "-R", "1234:1234", world.root)
        run("chmod", "-R", "go=", world.root)
        run(*as_service, *world.command("run", "--once", world.root))
    assert not copy.exists()
    with suppress(OSError):
        copy.parent.rmdir()
    shutil.rmtree(world.state)  # so that the records are read from the user's own quarantine
    run(*as_service, *world.command("run", "--once", world.root))
    run(*as_service, *world.command("restore", "--all"))
    assert (copy.stat().st_uid, copy.parent.stat().st_uid) == (1234, 1234)


def test_exfat_holds_a_file_for_its_owner_and_never_a_private_one(world, mount):
    world.configure(quarantine_dir=mount("exfat", world.base / "held"))
    for name in ("a.jpg", "b.jpg", "private/c.jpg"):
        path = world.put(name, jpeg(0))
        os.chown(path, 1234, 4321)
        os.setxattr(path, "user.xdg.tags", b"wedding")
        if name == "private/c.jpg":
            path.parent.chmod(0o700)
        world.once()
    assert set(visible(world.root)) == {"a.jpg", "private/c.jpg"}
    assert ["private" in event["reason"] for event in world.events("kept")] == [True]
    world.cli("restore", "--all")
    back = world.root / "b.jpg"
    assert (back.stat().st_uid, back.stat().st_gid, back.stat().st_mode) == (1234, 4321, 0o100644)
    assert os.getxattr(back, "user.xdg.tags") == b"wedding"


def test_a_restored_file_stays_while_it_is_moved_to_another_filesystem(world, mount):
    drive = mount("tmpfs", world.root / "drive")
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)})
    world.cli("restore", "--all")
    shutil.copytree(world.root / "inbox", drive / "inbox")
    world.once()
    shutil.rmtree(world.root / "inbox")
    world.once()
    assert visible(drive) == {"inbox/b.jpg": jpeg(0)}


def free_bytes(folder):
    run("sync", "--file-system", folder)
    return shutil.disk_usage(folder).free


@pytest.mark.parametrize("kind", ["btrfs", "xfs", "ext4"])
def test_copies_that_stay_share_their_blocks_where_the_filesystem_can(world, mount, kind):
    mount(kind, world.root)
    clip = b"\0\0\0\x18ftypmp42" + random.Random(0).randbytes(6_000_001)
    files = {"Trips/a.mp4": clip, "Slides/a.mp4": clip}
    for name, data in files.items():
        os.utime(world.put(name, data), (1e9, 1e9))
    world.once()
    world.cli("keep", world.root / "Slides")
    before = free_bytes(world.root)
    said = world.cli("clean", "--share", "--yes")
    if kind == "ext4":
        assert len(said.err.splitlines()) == 1 and "filesystem cannot" in said.err
    else:
        wait_until(lambda: free_bytes(world.root) - before > 5_000_000)
    assert visible(world.root) == files
    assert (world.root / "Slides/a.mp4").stat().st_mtime == 1e9


def test_missing_reads_a_read_only_card_and_trusts_no_second_view_of_the_library(world, mount):
    for name in ("a.jpg", "b.jpg"):
        world.put(f"trip/{name}", jpeg(0))
    world.once()
    card = mount("bind", world.base / "card", put(world.base / "real/a.jpg", jpeg(0)).parent)
    run("mount", "-o", "remount,ro,bind", card)
    assert "safe to wipe" in world.cli("missing", card).out
    alias = mount("bind", world.base / "alias", world.root / "trip")
    assert len(world.json("missing", alias, code=1)) == 2


def test_an_import_checks_for_room_first(world, mount):
    mount("tmpfs", world.root)
    world.once()
    card = put(world.base / "card/a.mp4", b"\0\0\0\x18ftypmp42" + bytes(9_000_000)).parent
    said = world.cli("import", card, "--to", world.root / "new", "--yes", code=2)
    assert "needs 10.1 MB" in said.err
    assert not (world.root / "new").exists()
