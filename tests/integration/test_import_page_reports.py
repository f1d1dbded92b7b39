"""What the import page says of its own work."""

import pytest
from commands import drive
from import_page import is_called_safe, reviewing
from pictures import put
from tagged import picture, takeout
from world import visible


@pytest.mark.parametrize("exists", [True, False])
def test_an_import_to_an_unplugged_drive_says_why_it_copied_nothing(world, exists):
    card = drive(world, {"Old/k.jpg": picture(0)}, {"a.jpg": picture(2)})
    put((usb := world.base / "usb") / ("Pictures/y.jpg" if exists else "y.jpg"), picture(7))
    with reviewing(world, card, "--to", usb / "Pictures") as page:
        usb.rename(world.base / "unplugged")
        usb.mkdir()
        now = page.confirm()
    report = now["report"] or {"problem": "", "failed": {"count": 0}}
    # With none of these, the page says "It was stopped before its end."
    assert now["problem"] or report["problem"] or report["failed"]["count"], report


def test_a_merge_is_said_to_bring_only_what_its_own_file_has(world):
    files = {"A/k.jpg": picture(0, "beach"), "B/k.jpg": picture(0)}
    files["B/k.jpg.json"] = takeout("Oma", title="k.jpg")
    card = drive(world, {"Old/k.jpg": picture(0)}, files)
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        notes = {i["file"]["path"]: i["notes"] for i in page.list("changes")["items"]}
    assert "description" not in " ".join(notes[str(card / "A/k.jpg")])


def test_a_file_is_not_shown_as_staying_and_as_going_to_the_quarantine(world):
    files = {"A/p.jpg": picture(1), "B/p.jpg": picture(1, "beach", small=True)}
    card = drive(world, {"Old/p.jpg": picture(1, small=True)}, files)
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        items = page.list("changes")["items"]
    going, staying = (
        {i["ours"]["id"] for i in items if i["ours_goes"] is r} for r in (True, False)
    )
    assert going and not going & staying


def test_a_library_that_has_been_filled_is_not_said_not_to_exist(world):
    card = drive(world, {"Old/k.jpg": picture(0)}, {"a.jpg": picture(2), "will.txt": b"My will"})
    with reviewing(world, card, "--to", world.base / "New") as page:
        page.confirm()
        notes = page.post("back")["notes"]
    assert "a.jpg" in visible(world.base / "New")
    assert not any("does not exist yet" in note for note in notes), notes


def test_the_terminal_takes_back_its_verdict_after_an_undo_on_the_page(world):
    card = drive(world, {"Old/k.jpg": picture(0)}, {"a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        page.undo()
        page.call("POST", "/page/import/close", {})
        said = page.process.communicate(timeout=60)[0]
    assert picture(2) not in visible(world.root).values()
    assert "that verdict no longer holds" in said.partition("It is safe to wipe")[2]
