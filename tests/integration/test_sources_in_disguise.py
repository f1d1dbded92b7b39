"""A source that is the library again, and names that a zip does not spell out."""

import shutil

import pytest
from archives import zipped
from commands import drive
from pictures import put
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def by_explorer(name, code_page, data):
    """It writes the name in its machine's code page, and does not say which that is."""
    spelled = name.encode(code_page)
    return zipped({"Q" * len(spelled): data}).replace(b"Q" * len(spelled), spelled)


NAMES = {
    "russian title": ("Бабушка на даче.jpg", "cp866"),
    "greek title": ("Γιαγιά στη λίμνη.jpg", "cp737"),
    "chinese label": ("奶奶的生日 北京/IMG_1.jpg", "gbk"),
    "japanese label": ("運動会 2005/IMG_1.jpg", "cp932"),
}


@pytest.mark.parametrize("case", NAMES)
def test_a_zip_with_a_caption_in_a_name_of_another_code_page_is_not_safe_to_wipe(world, case):
    name, code_page = NAMES[case]
    world.put("x/IMG_1.jpg", picture())
    world.once()
    plain = put(world.base / "1/photos.zip", zipped({name: picture()}))
    assert [row["why"] for row in world.json("missing", plain, code=1)] == ["adds"]
    archive = put(world.base / "2/photos.zip", by_explorer(name, code_page, picture()))
    said = world.cli("import", archive, "--to", world.root, "--merge", "--yes")
    assert "It is safe to wipe" not in said.out or len(visible(world.root)) > 1


def test_a_layout_does_not_drop_a_label_of_another_code_page_in_silence(world):
    world.once()
    archive = put(world.base / "photos.zip", by_explorer(*NAMES["chinese label"], picture()))
    said = world.cli("import", archive, "--to", world.root, "--layout", "%Y", "--merge", "--yes")
    is_kept = any(not name.isascii() for name in visible(world.root))
    assert is_kept or "It is safe to wipe" not in said.out


def test_undo_keeps_a_picture_whose_name_a_zip_of_the_same_size_no_longer_has(world):
    world.once()
    archive = put(world.base / "photos.zip", zipped({"Oma at lake.jpg": picture()}))
    world.cli("import", archive, "--to", world.root, "--yes", code=0)
    put(archive, zipped({"IMG_1234567.jpg": picture()}))
    world.cli("undo", "--yes", code=None)
    assert "Oma at lake.jpg" in visible(world.root)


def test_undo_does_not_count_on_a_source_that_is_now_synced_with_the_library(world):
    card = drive(world, {}, {"2014/a.jpg": picture()})
    world.cli("import", card, "--to", world.root, "--yes", code=0)
    for end in (card, world.root):  # the owner sets up Syncthing between the two
        (end / ".stfolder").mkdir()
    assert "it is synced with the library" in world.cli("missing", card, code=1).out
    world.cli("undo", "--yes", code=None)
    for name in visible(card).keys() - visible(world.root).keys():  # which passes deletions on
        (card / name).unlink()
    assert picture() in (*visible(card).values(), *visible(world.root).values())


@pytest.mark.parametrize("case", NAMES)
def test_a_name_of_another_code_page_is_no_loss_if_the_library_spells_it(world, case):
    world.put(NAMES[case][0], picture())
    world.once()
    archive = put(world.base / "photos.zip", by_explorer(*NAMES[case], picture()))
    assert not world.json("missing", archive, code=0)


def test_undo_keeps_a_picture_whose_label_came_from_a_repeat_that_was_wiped(world):
    library = {"Wedding 1998/b.jpg": picture(1)}
    card = drive(world, library, {"DCIM/a.jpg": picture(), "DCIM/b.jpg": picture(1)})
    put((stick := world.base / "stick") / "Wedding 1998/a.jpg", picture(small=True))
    world.cli("import", card, stick, "--to", world.root, "--merge", "--yes", code=0)

    def is_labelled():
        ours = {name: data for name, data in visible(world.root).items() if "a.jpg" in name}
        return any("Wedding" in name or b"Wedding" in data for name, data in ours.items())

    assert is_labelled()
    shutil.rmtree(stick / "Wedding 1998")
    world.cli("undo", "--yes", code=None)
    assert is_labelled()
