"""What people and their tools do to a folder while dedupd holds files from it."""

import errno
import os
import shutil
import signal
import stat
from dataclasses import replace
from pathlib import Path

import pytest
from clocks import FakeClock
from pictures import fill, jpeg, put
from systems import as_root, only_on_linux, with_modes
from world import QUARANTINE, World, visible

from dedupd.daemon.quarantine.roles import Copy
from dedupd.daemon.system.attributes import Attributes
from dedupd.daemon.system.claims import FolderTakenError, claimed
from dedupd.daemon.system.clock import Boot
from dedupd.daemon.system.native import native

with_linux_paths = only_on_linux("these are the limits of Linux on the length of a path")
DAY = 86400


@pytest.mark.parametrize(
    ("second", "refused"), [("a/b", True), ("a", True), ("a/b/c", True), ("a/bc", False)]
)
def test_a_folder_and_all_above_and_below_it_belong_to_one_state_folder(tmp_path, second, refused):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir(), theirs.mkdir()

    def is_refused(state):
        try:
            with claimed([str(tmp_path / second)], str(state)):
                return False
        except FolderTakenError:
            return True

    with claimed([str(tmp_path / "a/b")], str(ours)):
        assert (is_refused(theirs), is_refused(ours)) == (refused, False)
    assert not is_refused(theirs)


def test_no_command_under_a_second_state_folder_moves_a_file(world):
    for name in "ab":
        world.put(f"{name}.jpg", jpeg(0))
    world.once()
    (other := world.base / "other state").mkdir()
    with claimed([str(world.base)], str(other)):
        assert "another state folder" in world.cli("run", "--once", code=2).err
        assert "another state folder" in world.cli("clean", "--yes", code=2).err
    assert len(visible(world.root)) == 2


@pytest.fixture
def laptop(world):
    """A second root, one of whose pictures keeps a copy in the first."""
    laptop = fill(world.base / "laptop", range(3))
    world.once(world.root, laptop)
    world.put("a.jpg", jpeg(0))
    world.once(world.root, laptop)
    assert not visible(world.root)
    return laptop


@pytest.mark.parametrize("still_named", [True, False])
def test_a_deleted_root_releases_its_copies(world, laptop, still_named):
    shutil.rmtree(laptop)
    assert [finding.remedy for finding in world.findings()] == [f"dedupd forget {laptop}"]
    world.once(world.root, *([laptop] if still_named else []))
    assert visible(world.root) == {"a.jpg": jpeg(0)}
    assert not world.findings()


@pytest.mark.parametrize("accident", ["another folder", "another filesystem"])
def test_an_offline_root_keeps_its_copies_and_they_are_counted(world, laptop, accident):
    assert world.json("status")[0]["without_keeper"] == 0
    shutil.rmtree(laptop)
    if accident == "another folder":
        laptop.mkdir()
    else:
        with world.open_state() as state:
            root = state.roots.of(str(laptop))
            state.roots.save(replace(root, identity=[2, root.identity[1] ^ 1]))
    offline, warning = world.once(world.root, laptop)
    assert (offline["event"], "1 quarantined file" in warning["reason"]) == ("offline", True)
    assert not visible(world.root)
    assert world.json("status")[0]["without_keeper"] == 1
    [finding] = world.json("check", code=1)
    assert (finding["path"], finding["remedy"]) == (str(laptop), f"dedupd forget {laptop}")


@pytest.mark.parametrize("keeps_births", [True, False])
def test_a_mirroring_tool_leaves_the_root_online_and_what_it_deleted_is_logged(
    world, monkeypatch, keeps_births
):
    if not keeps_births:
        monkeypatch.setattr(native, "birth_of", lambda _: 0)
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)})
    shutil.rmtree(world.root / QUARANTINE)
    (world.root / ".dedupd-root").unlink()
    (world.root / "library").rename(world.root / "renamed")
    told = [(e["event"], e["path"]) for e in world.once()]
    assert told == [("missing", str(world.root / "inbox/b.jpg"))]
    assert (world.root / ".dedupd-root").exists()
    assert not world.held()
    assert not world.findings()


def test_an_album_that_returns_from_the_trash_stays_whole_with_its_marks(world):
    album = {"keeper.jpg": jpeg(0), "picked.jpg": jpeg(1), "kept.jpg": jpeg(2)}
    world.put("all/1.jpg", jpeg(1))
    assert not world.survivors(album, {"copy.jpg": jpeg(0)})
    world.cli("keep", world.root / "library/kept.jpg")
    trashed = (world.root / "library").rename(world.root / ".Trash-1000")
    world.once()
    trashed.rename(world.root / "library")
    world.once()
    assert visible(world.root / "library") == album
    with world.open_state() as state:
        assert "KEPT" in repr(state.catalog.entry(str(world.root / "library/kept.jpg")).marks)


def test_another_picture_at_a_path_that_was_left_is_an_arrival(world):
    assert not world.survivors({"a.jpg": jpeg(0), "b.jpg": jpeg(1)}, {})
    (world.root / "library/b.jpg").unlink()
    world.once()
    copy = world.put("library/b.jpg", jpeg(0))
    world.once()
    assert not copy.exists()


@pytest.mark.parametrize(
    ("copy", "days_between", "stays"),
    [
        (shutil.copy2, None, True),
        (shutil.copyfile, None, True),
        (shutil.copy2, 30, True),
        (shutil.copyfile, 30, False),
        (shutil.copy2, 200, False),
    ],
)
def test_a_restored_file_keeps_its_mark_through_copy_and_delete(
    world, held, copy, days_between, stays
):
    _, restored = held
    world.cli("restore", restored)
    os.utime(restored, (1.6e9, 1.6e9))
    world.once()
    stick, clock = copy(restored, world.base / "stick.jpg"), FakeClock(running=True)
    restored.unlink()
    if days_between:
        world.once()
        clock.advance(days_between * DAY)
        world.once(clock=clock)
    moved = copy(stick, world.root / "moved.jpg")
    world.once(clock=clock)
    assert moved.exists() == stays


def chown_tree(top, uid):
    for path in (top, *top.rglob("*")):
        os.chown(path, uid, uid)


@as_root
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_new_owner_for_a_whole_root_changes_nothing(world, elsewhere):
    world.configure(**{"quarantine_dir": world.base / "held"} if elsewhere else {})
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)})
    chown_tree(world.root, 1234)
    assert not world.once()
    (world.root / "library").rename(world.root / "renamed")
    assert not world.once()
    world.cli("purge", "--older-than", "0", "--yes")
    assert not world.held()


@as_root
def test_another_users_copy_does_not_take_over_from_a_lost_keeper(world, held):
    keeper, copy = held
    os.chown(world.put("theirs/a.jpg", jpeg(0)), 1234, 1234)
    world.once()
    keeper.unlink()
    world.once()
    assert copy.exists()


def test_a_former_quarantine_dir_is_not_indexed(world):
    world.configure(quarantine_dir=world.root / "held")
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)})
    world.configure()
    assert not world.once()
    assert (len(world.held()), world.json("status")[0]["files"]) == (1, 1)


def test_nothing_is_written_to_the_mount_point_of_a_former_quarantine_dir(world):
    world.configure(quarantine_dir=(drive := world.base / "drive"))
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)})
    drive.rename(world.base / "away")
    drive.mkdir()
    world.configure()
    world.cli("check", "--repair")
    world.once()
    assert (len(world.held()), os.listdir(drive)) == (1, [])


@pytest.fixture
def bare_quarantine(world, monkeypatch):
    """A quarantine_dir on another filesystem, which keeps nothing of a file but its bytes."""
    rename, folder = native.rename_exclusively, str(world.base / "held")

    def across_devices(source, target):
        if source.startswith(folder) != target.startswith(folder):
            raise OSError(errno.EXDEV, "another device")
        if target.startswith(folder):
            Path(target).write_bytes(Path(source).read_bytes())
            return os.unlink(source)
        rename(source, target)

    monkeypatch.setattr(native, "rename_exclusively", across_devices)
    world.configure(quarantine_dir=folder)


@pytest.fixture
def tagged(world, bare_quarantine):
    """A keeper and its held copy, both tagged, and the attributes that the copy had."""
    paths = []
    for name in "ab":
        paths.append(world.put(f"{name}.jpg", jpeg(0)))
        os.setxattr(paths[-1], "user.xdg.tags", b"wedding")
        paths[-1].chmod(0o440)
        attributes = Attributes.of(paths[-1])
        world.once()
    assert not os.listxattr(world.held()[0].lead.held)
    return *paths, attributes


@with_modes
@pytest.mark.parametrize("index_is_lost", [False, True])
def test_attributes_that_the_quarantine_cannot_hold_are_restored(world, tagged, index_is_lost):
    _, copy, attributes = tagged
    if index_is_lost:
        shutil.rmtree(world.state)
        world.once()
    world.cli("restore", "--all")
    assert Attributes.of(copy) == attributes


@with_modes
def test_recorded_attributes_bring_a_file_back_when_its_keeper_loses_them(world, tagged):
    keeper, copy, _ = tagged
    keeper.chmod(0o600)
    os.removexattr(keeper, "user.xdg.tags")
    world.once()
    assert os.getxattr(copy, "user.xdg.tags") == b"wedding"


@as_root
def test_a_record_that_a_user_could_have_written_gives_no_file_to_another(world, tagged):
    os.chown(world.held()[0].record_path, 1234, 1234)
    shutil.rmtree(world.state)
    world.once()
    world.cli("restore", "--all")
    assert tagged[1].stat().st_uid == 1234


@with_modes
def test_a_held_file_is_no_more_readable_than_it_was(world, held):
    for path in world.root.rglob("*"):
        path.chmod(0o755)
    (world.root / "inbox").chmod(0o700)
    assert not world.survivors({}, {"private.jpg": jpeg(0)})
    folders = Path(world.held()[1].lead.held).parent, world.root / QUARANTINE
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700, 0o700]


@as_root
def test_all_that_root_makes_in_a_users_folder_is_the_users(world):
    for name in ("a.jpg", "deep/er/b.jpg"):
        world.put(name, jpeg(0))
        for path in (world.root, *world.root.rglob("*")):
            if ".dedupd" not in str(path):
                os.chown(path, 1234, 1234)
        world.once()
    assert world.held()
    assert {path.stat().st_uid for path in world.root.rglob("*")} == {1234}


@only_on_linux("only Linux gives an id to each start of the machine")
@pytest.mark.parametrize(
    ("behind", "restarted"), [(None, False), (None, True), (40 * DAY, False)], ids=str
)
def test_a_clock_that_was_behind_does_not_age_a_held_file(world, held, behind, restarted):
    world.configure(retention_days=30)
    [record] = world.held()
    behind = behind or record.time - 100
    boot = Boot("an earlier one" if restarted else record.boot.id, record.boot.date - behind)
    with world.open_state() as state:
        state.mover.relink(replace(record, time=record.time - behind, boot=boot))
    clock = FakeClock(running=True)
    for days, left in ((0, 1), (29, 1), (2, 0)):
        clock.advance(days * DAY)
        world.once(clock=clock)
        assert [each.time > record.time - 1 for each in world.held()] == [True] * left


def nested(top, names):
    """Makes folders whose path may be longer than the system takes. Gives the last, open."""
    folder = os.open(top, os.O_RDONLY)
    for name in names:
        os.mkdir(name, dir_fd=folder)
        outer, folder = folder, os.open(name, os.O_RDONLY, dir_fd=folder)
        os.close(outer)
    return folder


@with_linux_paths
@pytest.mark.parametrize(("length", "event"), [(4080, "kept"), (4100, "unreadable")])
def test_a_copy_with_too_long_a_path_stays_with_a_reason(world, length, event):
    assert not world.survivors({"a.jpg": jpeg(0)}, {})
    levels, rest = divmod(length - len(str(world.root)) - 20, 200)
    folder = nested(world.root, ["d" * 199] * levels)
    with open(
        os.open("n" * (rest + 15) + ".jpg", os.O_WRONLY | os.O_CREAT, dir_fd=folder), "wb"
    ) as f:
        f.write(jpeg(0))
    [told] = world.once()
    assert (told["event"], len(told["path"]), "long" in told["reason"]) == (event, length, True)
    assert len(os.listdir(folder)) == 1
    os.close(folder)
    assert not world.findings()


@with_linux_paths
@pytest.mark.filterwarnings("error")
def test_folders_nested_past_the_limit_cost_one_line(world):
    world.put("z/a.jpg", jpeg(0))
    os.close(nested(world.root, "d" * 1100))
    try:
        world.put("d/" * 200 + "b.jpg", jpeg(1))
        too_deep, scanned = world.once()
    finally:
        for depth in range(1100, 200, -1):
            os.rmdir(world.root / ("d/" * depth))
    assert "more than 200 deep" in too_deep["reason"]
    assert scanned["files"] == 2


@only_on_linux("only Linux has leases")
def test_a_file_that_a_file_server_has_leased_counts_as_open(tmp_path):
    import fcntl

    path, handler = put(tmp_path / "a.jpg", b"x"), signal.signal(signal.SIGIO, signal.SIG_IGN)
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            assert native.is_open_for_writing(str(path))
    finally:
        signal.signal(signal.SIGIO, handler)
    assert not native.is_open_for_writing(str(path))


def test_a_dry_run_on_a_new_folder_leaves_nothing_and_still_tells_of_the_known_ones(world):
    assert not world.survivors({"a.jpg": jpeg(0)}, {})
    card, copy = put(world.base / "card/b.jpg", jpeg(1)).parent, world.put("c.jpg", jpeg(0))
    before = world.json("status"), world.json("log")
    assert f"would move {copy}" in world.cli("run", "--once", "--dry-run", world.root, card).out
    assert (world.json("status"), world.json("log")) == before
    assert (os.listdir(card), (world.state / "trial").exists()) == (["b.jpg"], False)


def test_a_first_run_that_is_dry_leaves_no_index(tmp_path):
    world = World(tmp_path, None)
    world.cli("run", "--once", "--dry-run", world.root)
    assert "no index" in world.cli("status", code=2).err


def test_a_keeper_lost_from_a_folder_that_was_only_pruned_is_mended_by_a_restore(world):
    paths = [world.put(f"{name}.jpg", jpeg(0)) for name in "ab"]
    world.cli("prune", world.root, "--yes")
    [record] = world.held()
    next(filter(Path.exists, paths)).unlink()
    assert [finding.remedy for finding in world.findings()] == [f"dedupd restore {record.id}"]


def test_a_lost_sidecar_that_a_held_file_relies_on_is_a_finding(world, held):
    sidecar = put(held[0].with_suffix(".jpg.xmp"), b"carried over")
    with world.open_state() as state:
        state.mover.relink(replace(next(iter(state.held_table)), role=Copy(str(sidecar))))
    assert not world.findings()
    sidecar.unlink()
    assert [str(sidecar) in finding.problem for finding in world.findings()] == [True]
