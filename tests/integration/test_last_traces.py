"""A name, a caption, a hidden picture's preview and a sharp video are not lost by the way."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from archives import tarred
from commands import drive, is_anywhere
from exports import BUNDLE, photos_library
from movies import encoded, unsigned
from pictures import encode, photo, put
from PIL import Image
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def sharp_and_blurred(dark_frames=66):
    """A 720p original, and a 1080p export of its 360p chat copy. Both begin in the dark."""
    view = np.asarray(photo(0, (1280, 720)))
    shots = [np.full_like(view, 12)] * dark_frames
    for number in range(30):
        shots.append(shot := view.copy())
        shot[300:400, 100 + 20 * number : 160 + 20 * number] = (235, 225, 200)
    chat = (Image.fromarray(each).resize((640, 360), Image.Resampling.LANCZOS) for each in shots)
    large = [np.asarray(each.resize((1920, 1080), Image.Resampling.LANCZOS)) for each in chat]
    return unsigned(encoded(shots, crf=18, rate=30)), unsigned(encoded(large, crf=12, rate=30))


def test_likely_keeps_a_sharp_video_that_begins_in_the_dark(world):
    """Without the two dark seconds it stays, since "it is sharper"."""
    sharp, blurred = sharp_and_blurred()
    drive(world, {"Videos/a.mp4": sharp, "Videos/b.mp4": blurred}, {})
    world.cli("clean", "--likely", "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert is_anywhere(world, sharp)


def test_the_preview_of_a_hidden_picture_that_is_gone_is_not_imported(world):
    """It was hidden in Picasa, and later deleted in a way that left the NAS's preview."""
    files = {"b.jpg": picture(2), ".picasa.ini": b"[a.jpg]\nhidden=yes\n"}
    files["@eaDir/a.jpg/SYNOPHOTO_THUMB_XL.jpg"] = preview = encode(photo(1, (1280, 960)))
    world.cli("import", drive(world, {}, files), "--to", world.root, "--yes")
    assert preview not in visible(world.root).values()


def test_undo_keeps_a_caption_that_photos_has_dropped_in_its_log(world):
    """While Photos is open, its changes are only in `Photos.sqlite-wal`."""
    card = drive(world, {}, photos_library({1: {"data": picture(1), "caption": "Oma at 80"}}))
    path = card / BUNDLE / "database/Photos.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as photos:
        photos.execute("pragma journal_mode=wal")
        photos.execute("select * from ZASSET").fetchall()
        world.cli("import", card, "--to", world.root, "--yes")
        assert is_anywhere(world, b"Oma at 80")
        photos.execute("delete from ZASSETDESCRIPTION")
        world.cli("undo", "--yes", code=None)
    assert is_anywhere(world, b"Oma at 80")


def test_undo_keeps_a_picture_whose_name_came_from_a_database_that_is_gone(world):
    said = {"data": picture(1, taken="2015:01:01 13:00:00"), "name": "Oma at the lake.jpg"}
    card = drive(world, {}, photos_library({1: said}))
    world.cli("import", card, "--to", world.root, "--yes")
    [name] = visible(world.root)
    assert name.endswith("/Oma at the lake.jpg")
    shutil.rmtree(card / BUNDLE / "database")
    world.cli("undo", "--yes", code=None)
    assert name in visible(world.root)


def test_undo_keeps_a_picture_whose_name_its_tar_no_longer_has(world):
    """A name has a fixed room in a tar, so the archive's size stays the same."""
    world.once()
    archive = put(world.base / "photos.tar", tarred({"Oma at the lake.jpg": picture()}, ""))
    world.cli("import", archive, "--to", world.root, "--yes", code=0)
    put(archive, tarred({"IMG_1.jpg": picture()}, ""))
    world.cli("undo", "--yes", code=None)
    assert "Oma at the lake.jpg" in visible(world.root)
