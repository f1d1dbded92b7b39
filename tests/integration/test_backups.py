"""`check --backup`, and the pictures that are gone."""

import os
import shutil
import time

import pytest
from commands import cleaned
from pictures import put
from quarantines import everything, plug_in, unplug
from tagged import picture
from world import name_in

from dedupd.daemon.notifications.messages import Digest

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.fixture
def backup(world):
    files = {"2014/a.jpg": picture(), "2014/.picasa.ini": b"[a.jpg]", "notes.txt": b"x"}
    cleaned(world, files | {"Backup/a.jpg": picture(), ".DS_Store": b"view"})
    skipped = shutil.ignore_patterns(".dedupd*", ".DS_Store")
    return shutil.copytree(world.root, world.base / "usb", ignore=skipped)


def lacking(world, backup):
    rows = world.json("check", "--backup", backup, code=None)
    return {name_in(row["file"], world.root): row["why"] for row in rows}


def test_a_backup_is_compared_by_content_and_only_read(world, backup):
    (backup / "2014").rename(backup / "moved")
    before = everything(backup)
    assert "has all 3 files" in world.cli("check", "--backup", backup, code=0).out
    assert everything(backup) == before


def test_a_flipped_bit_differs_and_a_hidden_or_unindexed_file_is_missed(world, backup):
    put(backup / "2014/a.jpg", picture()[:-9] + bytes([picture()[-9] ^ 1]) + picture()[-8:])
    (backup / "2014/.picasa.ini").unlink()
    world.put("new.jpg", picture(1))
    expected = {"2014/a.jpg": "differs", "2014/.picasa.ini": "missing", "new.jpg": "missing"}
    assert lacking(world, backup) == expected


@pytest.mark.parametrize("how", ["link", "symlink", "trash"])
def test_a_link_or_a_file_in_the_trash_is_no_backup(world, backup, how):
    (theirs := backup / "notes.txt").unlink()
    if how == "trash":
        put(backup / ".Trash-1000/files/notes.txt", b"x")
    else:
        getattr(os, how)(world.root / "notes.txt", theirs)
    assert lacking(world, backup) == {"notes.txt": "missing"}


def test_the_library_is_no_backup_of_itself_and_must_be_there(world, backup):
    world.cli("check", "--backup", world.root, code=2)
    assert "2014/a.jpg" not in lacking(world, backup)
    unplug(world.root)
    assert "offline" in world.cli("check", "--backup", backup, code=2).err


def gone(world):
    world.once(), world.once()
    return [name_in(event["path"], world.root) for event in world.events("gone")]


def test_a_picture_is_gone_once_and_counts_until_it_is_back(world):
    path = world.put("a.jpg", picture())
    world.once()
    path.unlink()
    assert gone(world) == ["a.jpg"] and world.json("status")[0]["gone"] == 1
    (digest := Digest(3)).add(world.events("gone")[0])
    assert digest.message().title == "1 picture disappeared from your library"
    world.put("again.jpg", picture())
    assert gone(world) == ["a.jpg"] and world.json("status")[0]["gone"] == 0


def test_it_is_not_gone_if_it_is_renamed_tagged_held_excluded_or_unplugged(world):
    files = {f"{n}/a.jpg": picture(n) for n in range(4)} | {"Backup/a.jpg": picture(2)}
    cleaned(world, files)
    for number, data in ((0, picture(0)), (1, picture(1, "tagged")), (2, None)):
        (world.root / f"{number}/a.jpg").unlink()
        if data:
            world.put(f"new/{number}.jpg", data)
    world.configure(exclude=["3"])
    assert not gone(world)
    unplug(world.root)
    assert not gone(world)
    plug_in(world.root)


def test_it_no_longer_counts_after_thirty_days(world):
    path = world.put("a.jpg", picture())
    world.once()
    path.unlink()
    world.once()
    with world.open_state() as state:
        counts = [len([*state.gone.recent(time.time() + days * 86400)]) for days in (29, 31)]
    assert counts == [1, 0]
