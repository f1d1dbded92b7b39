"""The import page, when something changes while it is open."""

import os

import pytest
from archives import zipped
from commands import drive
from import_page import is_called_safe, reviewing
from pictures import put
from tagged import picture, takeout
from world import visible


def finish(page):
    """The exit code, or None if Finish is refused."""
    if page.call("POST", "/page/import/close", {}).status == 200:
        return page.process.wait(60)


@pytest.mark.parametrize("why, flag", [("deleted", "trashed"), ("private", "inLockedFolder")])
def test_the_verdict_ends_when_an_ignored_picture_is_no_longer_of_that_kind(world, why, flag):
    files = {"b.jpg": picture(3), "a.jpg": picture(2), "a.jpg.json": takeout("", **{flag: True})}
    card = drive(world, {}, files)
    with reviewing(world, card, "--to", world.root, "--ignore", why) as page:
        assert is_called_safe(page.confirm(), card)
        put(card / "a.jpg.json", takeout("Oma"))  # a newer Takeout is synced over the old one
        now, code = page.settled(), finish(page)
    world.cli("missing", card, "--ignore", why, code=1)  # the terminal knows better
    assert (is_called_safe(now, card), code == 0) == (False, False), now["verdict"]["lines"]


def test_the_verdict_ends_when_a_folder_of_the_source_gets_a_comment(world):
    card = drive(world, {}, {"Trip/a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        os.setxattr(card / "Trip", "user.xdg.comment", b"Oma's last summer")  # as Dolphin does
        now, code = page.settled(), finish(page)
    world.cli("missing", card, code=1)  # the terminal knows better
    assert (is_called_safe(now, card), code == 0) == (False, False), now["verdict"]["lines"]


def test_the_verdict_ends_when_the_library_loses_the_folder_comment_it_counted_on(world):
    card = drive(world, {"Trip/a.jpg": picture(2)}, {"Trip/a.jpg": picture(2)})
    for top in (card, world.root):
        os.setxattr(top / "Trip", "user.xdg.comment", b"Oma's last summer")
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        os.removexattr(world.root / "Trip", "user.xdg.comment")
        now, code = page.settled(), finish(page)
    world.cli("missing", card, code=1)  # the terminal knows better
    assert (is_called_safe(now, card), code == 0) == (False, False), now["verdict"]["lines"]


def test_a_folder_that_is_renamed_after_the_import_is_not_imported_again(world):
    card = drive(world, {"Old/x.jpg": picture(0)}, {"Trip/a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        (world.root / "Trip").rename(world.root / "Trip to Rome")
        said = page.post("again")["verdict"]["lines"]
        page.post("back")
        page.confirm()
    copies = [name for name, data in visible(world.root).items() if data == picture(2)]
    assert copies == ["Trip to Rome/a.jpg"], said


def test_a_library_folder_that_is_renamed_before_the_import_is_not_imported_again(world):
    card = drive(world, {"Trip/a.jpg": picture(2)}, {"Trip/a.jpg": picture(2), "b.jpg": picture(3)})
    with reviewing(world, card, "--to", world.root) as page:
        assert list(page.items()) == ["b.jpg"]
        (world.root / "Trip").rename(world.root / "Trip to Rome")
        now = page.confirm()
        called_new = sorted(page.items())
        if now["stage"] == "choosing":
            page.confirm()
    copies = [name for name, data in visible(world.root).items() if data == picture(2)]
    assert copies == ["Trip to Rome/a.jpg"], called_new


def test_nothing_goes_to_where_the_unplugged_drive_for_the_rest_was(world):
    card = drive(world, {"Old/x.jpg": picture(0)}, {"a.jpg": picture(2), "will.txt": b"My will"})
    put((rest := world.base / "usb/Documents") / "letter.txt", b"Dear Ann")
    with reviewing(world, card, "--to", world.root, "--rest", rest) as page:
        (world.base / "usb").rename(world.base / "unplugged")
        (world.base / "usb").mkdir()
        now = page.confirm()
    assert not rest.exists() and "unplugged" in now["problem"]


def test_the_verdict_ends_when_an_ignored_file_has_become_a_picture(world):
    card = drive(world, {}, {"a.jpg": picture(2), "scan0001": b"\0" * 4096 + b"x"})
    with reviewing(world, card, "--to", world.root, "--ignore", "other") as page:
        assert is_called_safe(page.confirm(), card)
        put(card / "scan0001", picture(3))
        now = page.settled()
        is_finished = page.call("POST", "/page/import/close", {}).status == 200
        code = page.process.wait(60) if is_finished else None
    world.cli("missing", card, "--ignore", "other", code=1)  # the terminal knows better
    assert (is_called_safe(now, card), code == 0) == (False, False), now["verdict"]["lines"]


def test_left_out_is_not_empty_while_a_pattern_leaves_a_picture_out(world):
    card = drive(world, {}, {"a.jpg": picture(2), "Scans/b.jpg": picture(3)})
    with reviewing(world, card, "--to", world.root, "--exclude", "Scans") as page:
        now = page.settled()
    assert now["has_excluded"]


def test_an_archive_that_was_replaced_is_not_planned_as_the_old_one(world):
    card = drive(world, {}, {"photos.zip": zipped({"DCIM/IMG_0001.JPG": picture(2)})})
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        (card / "photos.zip").unlink()  # the next stick
        put(card / "photos.zip", zipped({"DCIM/IMG_0001.JPG": picture(3)}))
        now = page.post("back")
    assert "run the command again" in now["problem"] and not now["plan"]
