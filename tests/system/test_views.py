"""Pools, overlays and FUSE mounts, which show one file under two paths. They are real mounts."""

import os
import shutil
import subprocess

import pytest
from commands import lacks, purged
from pictures import put
from tagged import picture
from world import visible

from dedupd.daemon.system import views

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.fixture
def mount(world):
    """mount(NAME, COMMAND...) runs the command with the new folder as its last argument."""
    points = []

    def mounted(name, *command):
        if os.geteuid() or not shutil.which(command[0]):
            pytest.skip(f"needs root and {command[0]}")
        (point := world.base / name).mkdir(exist_ok=True)
        subprocess.run([*command, point], check=True)
        points.append(point)
        return point

    yield mounted
    for point in reversed(points):
        subprocess.run(["umount", "--lazy", point], check=True)


def pooled(world, mount, *options):
    disks = [world.base / "disk1", world.base / "disk2"]
    for disk in disks:
        disk.mkdir(exist_ok=True)
    return mount("pool", "mergerfs", *options, ":".join(map(str, disks)))


def overlaid(world, mount):
    for name in ("upper", "work"):
        (world.base / name).mkdir()
    folders = f"lowerdir={world.base}/disk1,upperdir={world.base}/upper,workdir={world.base}/work"
    return mount("view", "fuse-overlayfs", "-o", folders)


def by_rclone(*options):
    def mounted(world, mount):
        private = "--config", os.devnull, "--cache-dir", world.base / "rclone"
        return mount(
            "view", "rclone", "mount", "--daemon", *private, *options, world.base / "disk1"
        )

    return mounted


VIEWS = {
    "mergerfs": pooled,
    "mergerfs that does not name its disks": lambda *both: pooled(*both, "-o", "xattr=nosys"),
    "an overlay": overlaid,
    "rclone": by_rclone(),
    "rclone with a cache and no dates": by_rclone("--vfs-cache-mode", "writes", "--no-modtime"),
}
# Each of the first two has a real second copy, but only on the drive itself.
ON_THE_DISK = {"a.jpg": picture(), "Trip/b.jpg": picture(), "c.jpg": picture(1)}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("is_library", [True, False])
def test_a_view_of_a_folder_is_no_copy_of_it(world, mount, view, is_library):
    disk = world.base / "disk1/Photos"
    for name, data in ON_THE_DISK.items():
        put(disk / name, data)
    shown = VIEWS[view](world, mount) / "Photos"
    library, other = (shown, disk) if is_library else (disk, shown)
    world.once(library)
    assert lacks(world, other).keys() == ON_THE_DISK.keys()
    assert {"Photos/" + name for name in ON_THE_DISK} <= lacks(world, other.parent).keys()
    assert not list(disk.rglob(".dedupd-probe*"))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("is_library", [True, False])
def test_a_true_copy_counts_through_a_view(world, mount, view, is_library):
    put(world.base / "disk1/Photos/a.jpg", picture())
    # No probe crosses this overlay, so only the paths can show that the two are apart.
    name = "Pictures" if view == "an overlay" else "Photos"
    plain = shutil.copytree(world.base / "disk1/Photos", world.base / "other" / name)
    shown = VIEWS[view](world, mount) / "Photos"
    library, other = (shown, plain) if is_library else (plain, shown)
    world.once(library)
    assert "safe to wipe" in world.cli("missing", other).out


def test_without_proof_a_keeper_does_not_count(world, mount):
    put(world.base / "disk1/a.jpg", picture())
    shutil.copy2(world.base / "disk1/a.jpg", world.root)
    world.once()
    assert lacks(world, by_rclone("--read-only")(world, mount)) == {"a.jpg": "new"}


def test_a_probe_is_made_once_for_a_pair_of_folders(world, mount, monkeypatch):
    for n in range(4):
        shutil.copy2(put(world.base / f"disk1/{n}.jpg", picture(n)), world.root)
    world.once()
    probes, shows_in = [], views._shows_in
    monkeypatch.setattr(views, "_shows_in", lambda *pair: probes.append(pair) or shows_in(*pair))
    world.cli("missing", by_rclone()(world, mount))
    assert len(probes) == len(set(probes)) == 2


def test_a_pool_and_its_disk_as_roots_lose_nothing_and_are_named_once(world, mount):
    files = {f"Photos/{n}.jpg": picture(n) for n in range(3)}
    for name, data in files.items():
        put(world.base / "disk1" / name, data)
    pool = pooled(world, mount)
    world.once(pool, world.base / "disk1")
    said = world.cli("clean", "--yes")
    assert said.err.count("show the same files") == 1
    assert (visible(pool), world.held()) == (files, [])


def test_a_file_that_hides_another_in_a_pool_stays(world, mount):
    for name in ("Photos/a.jpg", "Backup/b.jpg", "Backup/c.jpg"):
        put(world.base / "disk1" / name, picture())
    hidden = put(world.base / "disk2/Backup/b.jpg", picture(1))
    world.once(pool := pooled(world, mount, "-o", "category.create=ff"))
    world.cli("clean", "--yes")
    assert purged(world) and hidden.read_bytes() == picture(1)
    assert visible(pool).keys() == {"Photos/a.jpg", "Backup/b.jpg"}


def test_a_held_file_that_hides_another_is_neither_purged_nor_moved(world, mount):
    for name in ("Photos/a.jpg", "Backup/b.jpg"):
        put(world.base / "disk1" / name, picture())
    world.once(pool := pooled(world, mount, "-o", "category.create=ff"))
    world.cli("clean", "--yes")
    [held] = world.held()  # an earlier release would have moved the other disk's file along
    put(world.base / "disk2" / os.path.relpath(held.lead.held, pool), picture(1))
    assert not purged(world)
    assert "several files" in world.cli("restore", "--all", code=2).err
    assert picture(1) in (each.read_bytes() for each in (world.base / "disk2").rglob("*.jpg"))


def test_a_copy_in_memory_keeps_no_file_that_is_on_a_disk(world, mount):
    memory = mount("memory", "mount", "-t", "tmpfs", "tmpfs")
    put(memory / "a.jpg", picture())
    world.once(memory, world.root)
    arrivals = world.put("b.jpg", picture()), put(world.base / "card/c.jpg", picture())
    world.once(memory, world.root)
    assert arrivals[0].exists()
    [row] = world.json("missing", world.base / "card", code=1)
    assert (row["why"], row["match"]) == ("elsewhere", str(arrivals[0]))


def test_undo_does_not_take_a_view_of_the_imported_file_for_its_source(world, mount):
    """The old drive is wiped, and the library is mounted in its place, so that paths still work."""
    card = put(world.base / "card/2014/a.jpg", picture()).parents[1]
    assert "It is safe to wipe" in world.cli("import", card, "--to", world.root, "--yes").out
    shutil.rmtree(card)
    mount("card", "mergerfs", world.root)
    world.cli("undo", "--yes", code=None)
    assert picture() in visible(world.root).values()
