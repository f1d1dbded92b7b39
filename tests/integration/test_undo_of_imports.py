"""`undo` removes what an import added only while nothing would be lost with it."""

import time

import pytest
from archives import zipped
from commands import drive
from harm import whole
from pictures import put
from tagged import HISTORY, picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.mark.parametrize(
    ("name", "note", "data"),
    [
        ("b.jpg", ".picasa.ini", b"[b.jpg]\ncaption=Oma\n"),
        ("a.dng", "a.dng.xmp", sidecar("Oma", more=HISTORY)),
    ],
    ids=["caption", "edit"],
)
def test_undo_keeps_a_file_that_was_described_and_then_had_its_rights_changed(
    world, name, note, data
):
    new = picture(1) if name == "b.jpg" else whole("dng")
    card = drive(world, {"x/a.jpg": picture()}, {"x/a.jpg": picture(), f"x/{name}": new})
    world.cli("import", card, "--to", world.root, "--merge", "--yes", code=0)
    time.sleep(0.05)
    world.put(f"x/{note}", data)
    time.sleep(0.05)
    (world.root / "x" / name).chmod(0o664)
    world.cli("undo", "--yes", code=None)
    assert (world.root / "x" / name).exists()


def test_undo_keeps_a_picture_whose_name_its_archive_no_longer_has(world):
    """From a folder in which it was renamed, it stays."""
    world.once()
    archive = put(world.base / "photos.zip", zipped({"Oma at the lake.jpg": picture()}))
    world.cli("import", archive, "--to", world.root, "--yes", code=0)
    put(archive, zipped({"IMG_1.jpg": picture()}))
    world.cli("undo", "--yes", code=None)
    assert "Oma at the lake.jpg" in visible(world.root)
