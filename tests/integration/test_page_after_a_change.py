"""The pages notice another drive, a changed library of Photos and a changed quarantine."""

import shutil

import pytest
from commands import drive, is_anywhere
from exports import change_photos, photos_library
from import_page import is_called_safe, reviewing
from page_requests import confirm, groups, id_of, pick, plan
from pictures import decode, encode, jpeg, put
from serving import serving
from tagged import picture, sidecar
from world import visible

WITH_A_HIDDEN_ONE = {1: {"data": picture(1)}, 2: {"data": picture(2), "hidden": 1}}
WITH_A_CAPTION = {1: {"data": picture(1), "caption": "Oma on the ferry"}}
DATA_DRIVE = {"Private/scan.jpg": picture(2), "b.jpg": picture(3)}


def plug_in(card, files):
    """Another drive at the same mount point."""
    shutil.rmtree(card)
    card.mkdir()
    for name, data in files.items():
        put(card / name, data)


def next_import(page):
    """Check again, Plan for what is left, and Import."""
    page.post("again")
    now = page.post("back")
    return page.confirm() if now["plan"] and now["plan"]["can_go_ahead"] else now


def has(world, data):
    return data in visible(world.root).values()


@pytest.mark.parametrize("first", [{}, {"a.jpg": picture(4)}], ids=["unmounted", "next drive"])
def test_a_hidden_picture_of_a_drive_that_is_plugged_in_later_stays_private(world, first):
    card = drive(world, {}, first)
    with reviewing(world, card, "--to", world.root) as page:
        page.confirm()
        plug_in(card, photos_library(WITH_A_HIDDEN_ONE))
        next_import(page)
    is_leaked = has(world, picture(2))
    assert not is_leaked, list(visible(world.root))


def test_the_captions_of_a_photos_library_that_is_plugged_in_later_are_not_lost(world):
    card = drive(world, {}, {})
    with reviewing(world, card, "--to", world.root, "--merge", "--ignore", "system,other") as page:
        assert "is it mounted?" in page.confirm()["verdict"]["lines"][-1]
        plug_in(card, photos_library(WITH_A_CAPTION))
        now = next_import(page)
    is_lost = is_called_safe(now, card) and not is_anywhere(world, b"Oma on the ferry")
    assert not is_lost, now["verdict"]["lines"]


def test_a_picture_that_is_hidden_in_photos_while_the_page_is_open_is_not_imported(world):
    card = drive(world, {}, photos_library({1: {"data": picture(1)}, 2: {"data": picture(2)}}))
    with reviewing(world, card, "--to", world.root) as page:
        change_photos(card, "update ZASSET set ZHIDDEN = 1 where Z_PK = 2")
        now = page.post("again")
        if now["plan"] and now["plan"]["can_go_ahead"]:
            page.confirm()
    is_leaked = has(world, picture(2))
    assert not is_leaked, list(visible(world.root))


def test_the_next_drive_is_not_taken_for_the_last_ones_system(world):
    mac = {"System/Library/x.plist": b"x", "Users/ann/Pictures/a.jpg": picture(1)}
    card = drive(world, {}, mac)
    with reviewing(world, card, "--to", world.root, "--ignore", "system") as page:
        assert is_called_safe(page.confirm(), card)
        plug_in(card, DATA_DRIVE)
        now = next_import(page)
    is_lost = is_called_safe(now, card) and not has(world, picture(2))
    assert not is_lost, now["verdict"]["lines"]


def test_an_unticked_replacement_does_not_give_up_the_title_of_a_file_that_was_not_shown(world):
    files = {"Wedding 1998/a.jpg": picture(1), "Rome Holiday/Grandma at the lake.jpg": picture(1)}
    card = drive(world, {"Old/a.jpg": picture(1, small=True)}, files)
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        item = next(iter(page.items("changes").values()))
        page.tick_item(item, False)
        shown = str([item, page.items("changes"), page.items()])
        now = page.confirm()
    kept = str(visible(world.root))
    unseen = [word for word in ("Wedding", "Rome", "Grandma") if word not in shown + kept]
    assert not (unseen and is_called_safe(now, card)), (unseen, now["verdict"]["lines"])


def finder(call, data):
    question = call("POST", "/page/dropped?name=b.jpg", data).json | {"name": "b.jpg"}
    return lambda: call("POST", "/page/find", question).json["found"]["answer"]


def test_find_does_not_say_that_a_deleted_picture_is_in_the_quarantine(world):
    edited = decode(jpeg(0)).copy()
    edited.paste((250, 0, 0), (400, 300, 420, 320))
    world.put("a.jpg", jpeg(0))
    world.put("b.jpg", edit := encode(edited, quality=92))
    world.once()
    with serving(world) as call:
        [group] = groups(call, "similar")
        asked = pick(call, group, keeper=id_of(group, "a.jpg"), others=True, name="similar")
        confirm(call, plan(call, "quarantine/similar", asked))
        answer = finder(call, edit)
        assert answer() == "Only in the quarantine"
        confirm(call, plan(call, "purge", {"matching": {}}))
        assert not is_anywhere(world, edit)
        assert answer() == "No"


def test_find_does_not_say_yes_once_the_sidecar_with_the_keyword_is_gone(world):
    world.put("a.jpg", picture(1))
    note = world.put("a.jpg.xmp", sidecar("Grandma"))
    world.once()
    with serving(world) as call:
        answer = finder(call, picture(1, "Grandma"))
        assert answer() == "Yes"
        note.unlink()
        on_screen = answer()
        assert finder(call, picture(1, "Grandma"))() == "Partly"  # if it is dropped again
        assert on_screen == "Partly"
