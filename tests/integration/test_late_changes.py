"""What a held picture gains after its move is not purged with it."""

import errno
import os

import pytest
from commands import EDITED, cleaned, merged
from pictures import jpeg
from tagged import picture, sidecar
from world import QUARANTINE, visible

from dedupd.daemon.quarantine import transfer

pytestmark = pytest.mark.usefixtures("jobs_here")
COMMENT = "user.xdg.comment"
COPIES = {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(), "Backup/b.jpg": jpeg(5)}


def comments(world):
    files = [p for p in world.root.rglob("*") if p.is_file() and COMMENT in os.listxattr(p)]
    return {os.getxattr(p, COMMENT) for p in files}


def purge(world):
    world.cli("purge", "--older-than", "0", "--yes", code=None)


@pytest.mark.parametrize("name", ["a.jpg.xmp", "a.xmp"])
def test_a_picture_whose_sidecar_was_sent_again_with_an_edit_is_not_purged(world, name):
    cleaned(world, COPIES | {f"{each}/{name}": sidecar("Oma") for each in ("Photos", "Backup")})
    world.put(f"Backup/{name}", sidecar("Oma", "Opa"))
    world.once()
    world.once()
    purge(world)
    assert "Backup/a.jpg" in visible(world.root) and b"Opa" in visible(world.root)[f"Backup/{name}"]


def test_a_purge_spares_a_picture_given_a_sidecar_in_the_quarantine(world):
    cleaned(world, COPIES)
    [held] = world.held()
    with open(held.lead.held + ".xmp", "wb") as file:
        file.write(sidecar("Oma"))
    purge(world)
    world.cli("check", "--repair", code=None)
    assert world.held() or "Backup/a.jpg" in visible(world.root)


def test_a_purge_spares_an_old_sidecar_that_was_tagged_in_the_quarantine(world):
    merged(world, EDITED)
    [old] = (held for held in world.held() if held.is_old_sidecar)
    os.setxattr(old.lead.held, COMMENT, b"Oma")
    purge(world)
    assert comments(world)


def test_a_comment_changed_in_a_quarantine_on_another_disk_survives(world, monkeypatch):
    rename = transfer.rename

    def across(source, target):
        if (QUARANTINE in source) != (QUARANTINE in target):
            raise OSError(errno.EXDEV, "another disk")
        rename(source, target)

    monkeypatch.setattr(transfer, "rename", across)
    for name in ("Photos/a.jpg", "Backup/a.jpg"):
        os.setxattr(world.put(name, picture()), COMMENT, b"who?")
    cleaned(world, {})
    [held] = world.held()
    os.setxattr(held.lead.held, COMMENT, b"Oma, 1962")
    purge(world)
    assert b"Oma, 1962" in comments(world)


@pytest.mark.parametrize("is_scanned", [True, False])
def test_a_purge_spares_a_picture_whose_sidecar_has_arrived_since(world, is_scanned):
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(), "Backup/b.jpg": jpeg(5)})
    world.put("Backup/a.jpg.xmp", sidecar("Oma"))
    if is_scanned:
        world.once()
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    assert world.held() or "Backup/a.jpg" in visible(world.root)


def test_a_purge_spares_a_file_that_was_tagged_in_the_quarantine(world):
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture()})
    [held] = world.held()
    os.setxattr(held.lead.held, "user.xdg.comment", b"Oma")
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    files = (path for path in world.root.rglob("*") if path.is_file())
    assert any("user.xdg.comment" in os.listxattr(path) for path in files)
