"""The quarantine on the review page, in a real browser and on real files."""

import os
import re

import pytest
from pictures import decode, encode, jpeg, put
from playwright.sync_api import expect
from review_page import (
    MOVE,
    TAG,
    answer,
    button,
    choose,
    dialog,
    go,
    hold,
    item,
    items,
    names_listed,
    own,
    pairs,
    scan,
)
from world import visible

from dedupd.daemon.gate import grouping
from dedupd.daemon.web.page.lists import held as held_list

pytestmark = pytest.mark.slow


def test_the_quarantine_follows_the_disk(world, page, review):
    keeper = world.put(TAG, jpeg(0))
    with world.daemon():
        review("Quarantine")
        expect(page.get_by_text("The quarantine is empty.")).to_be_visible()
        copy = world.put(f"inbox/{TAG}", jpeg(0))
        expect(page.get_by_text(TAG, exact=True)).to_be_visible()
        keeper.unlink()
        expect(page.get_by_text("The quarantine is empty.")).to_be_visible()
    assert copy.exists()


def test_next_skips_nothing_and_a_first_page_is_full_again(world, page, review, monkeypatch):
    monkeypatch.setattr(held_list, "PAGE_SIZE", 4)
    hold(world, 10)
    call = review("Quarantine")
    choose(page, Sort="By name")
    expect(items(page).first).to_contain_text("00.jpg")
    page.get_by_label("Select this page").check()
    page.get_by_label("Select 01.jpg").uncheck()
    button(page, "Restore selected").click()
    answer(page, "Restore")
    expect(names_listed(page)).to_have_text(["01.jpg"])
    expect(page.get_by_text("1 here · 6 more")).to_be_visible()
    button(page, "Next").click()
    expect(names_listed(page)).to_have_text([f"0{n}.jpg" for n in (4, 5, 6, 7)])
    button(page, "Previous").click()
    expect(names_listed(page)).to_have_text([f"0{n}.jpg" for n in (1, 4, 5, 6)])

    button(page, "Select all 7").click()
    expect(page.get_by_text("7 selected")).to_be_visible()
    page.get_by_label("Select 05.jpg").uncheck()
    button(page, "Delete selected").click()
    expect(dialog(page)).to_contain_text("Delete 6 files")
    answer(page, "Delete")
    assert [os.path.basename(held.lead.path) for held in call.state.held_table] == ["05.jpg"]


def test_select_all_takes_no_file_that_arrives_later(world, page, review):
    hold(world, 2)
    call = review("Quarantine")
    button(page, "Select all 2").click()
    expect(page.get_by_text("2 selected")).to_be_visible()
    world.put("inbox/late.jpg", jpeg(0))
    scan(world)
    expect(page.get_by_label("Select late.jpg")).not_to_be_checked()
    button(item(page, "00.jpg"), "Restore").click()
    answer(page, "Restore")
    expect(page.get_by_text("1 selected")).to_be_visible()
    button(page, "Delete selected").click()
    answer(page, "Delete")
    assert [os.path.basename(held.lead.path) for held in call.state.held_table] == ["late.jpg"]


def test_search_matches_what_is_on_screen_and_filters_narrow_it(world, page, review):
    own(world, {"Alps/summit.jpg": jpeg(0), "b.jpg": jpeg(1)})
    arrivals = {"Café/x.jpg": jpeg(0), "Café/y.jpg": encode(decode(jpeg(1)), quality=70)}
    own(world, arrivals | {os.fsdecode(b"\xe9t\xe9/z.jpg"): jpeg(1)})
    review("Quarantine")
    search = page.get_by_label("Search")
    search.fill("summit")
    expect(names_listed(page)).to_have_text(["x.jpg"])
    search.fill(world.base.name)
    button(page, "Clear the filters").click()
    choose(page, Folder="\\udce9t\\udce9")
    expect(names_listed(page)).to_have_text(["z.jpg"])
    page.get_by_label("Moved until").fill("2020-01-01")
    button(page, "Clear the filters").click()
    search.fill("CAFE")
    expect(items(page)).to_have_count(2)
    choose(page, Kind="Same picture")
    expect(items(page)).to_have_count(1)
    page.get_by_label("Select this page").check()
    button(page, "Restore selected").click()
    answer(page, "Restore")
    assert set(visible(world.root)) == {"Alps/summit.jpg", "b.jpg", "Café/y.jpg"}


def test_it_is_summed_up_by_folder_with_pictures(world, page, review):
    own(world, {"a.jpg": jpeg(0)})
    names = "Downloads/a", "Downloads/2019/b", "Downloads/2019/c", "WhatsApp/d"
    own(world, {f"{name}.jpg": jpeg(0) for name in names})
    review("Quarantine", "By folder")
    expect(item(page, "Downloads")).to_contain_text("3 pictures")
    expect(item(page, "Downloads").locator("img")).to_have_count(3)
    button(page, "Show Downloads").click()
    expect(names_listed(page)).to_have_text(["Downloads/2019", "Downloads"])
    button(page, "Restore Downloads").click()
    answer(page, "Restore")
    assert set(visible(world.root)) == {"a.jpg", "Downloads/a.jpg"}
    button(page, "Show Downloads/2019").click()
    expect(names_listed(page)).to_have_text([re.compile("[bc].jpg")] * 2)
    button(page, "All folders").click()
    expect(item(page, "WhatsApp")).to_be_visible()


def test_list_and_overview_say_what_became_of_a_keeper(world, page, review):
    drive = world.base / "drive"
    names = "deleted.jpg", "emptied.jpg", "overwritten.jpg", "fine.jpg"
    deleted, emptied, overwritten, _ = (world.put(n, jpeg(seed)) for seed, n in enumerate(names))
    put(drive / "unplugged.jpg", jpeg(4))
    world.once(drive, world.root)
    for seed, name in enumerate((*names, "unplugged.jpg")):
        world.put(f"inbox/{name}", jpeg(seed))
    world.once(drive, world.root)
    review("Quarantine")
    expect(page.locator(".badge")).to_have_text(["Identical file"] * 5)
    deleted.unlink()
    emptied.write_bytes(b"")
    overwritten.write_bytes(jpeg(5)[:1000].ljust(len(jpeg(2))))
    drive.rename(world.base / "elsewhere")
    drive.mkdir()
    said = {
        "deleted.jpg": ("Keeper missing", "put the keeper back"),
        "emptied.jpg": ("Keeper is empty", "Restore it"),
        "overwritten.jpg": ("Keeper changed", "Restore it"),
        "unplugged.jpg": ("Keeper offline", "Plug it in"),
    }
    for name, (heading, _) in said.items():
        expect(item(page, name)).to_contain_text(heading)
    expect(item(page, "fine.jpg")).to_contain_text("Identical file")
    go(page, "Overview")
    for heading, remedy in said.values():
        expect(page.get_by_role("alert").filter(has_text=f"{heading}: 1")).to_contain_text(remedy)
    button(page, "Show: Keeper missing").click()
    expect(names_listed(page)).to_have_text(["deleted.jpg"])
    page.get_by_label("Select this page").check()
    button(page, "Delete selected").click()
    expect(dialog(page)).to_contain_text(re.compile("Nothing to delete.*1 file stays"))


def test_undo_names_what_it_will_undo_and_the_groups_come_back(world, page, review):
    pairs(world, 3)
    review("Duplicates")
    button(page, "Clear all copies").click()
    answer(page, MOVE)
    go(page, "Quarantine")
    button(item(page, "0.jpg"), "Restore").click()
    answer(page, "Restore")
    go(page, "Duplicates")
    expect(page.get_by_text("There are no duplicates to move.")).to_be_visible()
    button(page, "Undo the quarantine of 2 pictures").click()
    expect(dialog(page)).to_contain_text(re.compile("quarantine of 2 pictures.*on this page"))
    expect(dialog(page)).not_to_contain_text("0.jpg")
    answer(page, "Undo")
    assert not page.get_by_text("There are no duplicates").count()
    expect(page.get_by_text(re.compile(r"^2 files \(.*\) can go"))).to_be_visible()
    expect(button(page, re.compile("Undo"))).to_have_count(0)


def test_a_double_click_is_one_action_and_the_question_is_seen(world, page, review):
    hold(world, 3)
    call = review("Quarantine")

    def second_click_on(target):
        """As if it lay just where the first click was, and the user were slow."""
        target.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    button(page, "Delete").dblclick()
    second_click_on(button(dialog(page), "Delete"))
    expect(dialog(page)).to_contain_text("Delete 1 file")
    assert len(call.state.held_table) == 3
    answer(page, "Delete")
    second_click_on(button(page, "Delete"))
    assert (dialog(page).count(), items(page).count(), len(call.state.held_table)) == (0, 2, 2)


def test_a_restored_file_whose_name_is_taken_tells_its_new_one(world, held, page, review):
    put(held[1], jpeg(1))
    review("Quarantine")
    button(page, "Restore").click()
    expect(dialog(page)).to_contain_text("Its name is taken")
    button(dialog(page), "Restore").click()
    expect(dialog(page)).to_contain_text("back beside it as a (restored).jpg")
    assert visible(held[1].parent) == {"a.jpg": jpeg(1), "a (restored).jpg": jpeg(0)}
    page.go_back()
    expect(dialog(page)).to_have_count(0)


def test_long_work_outlives_a_reload_and_can_be_stopped(world, page, review, monkeypatch):
    monkeypatch.setattr(grouping, "MOST_STEPS", 1)
    hold(world, 4)
    call = review("Quarantine")
    page.get_by_label("Select this page").check()
    button(page, "Restore selected").click()
    with call.state.mover.exclusive():  # so that the first step lasts
        button(dialog(page), "Restore").click()
        expect(dialog(page)).to_contain_text("Restoring: 0 of 4")
        page.reload()
        button(page, "Show progress").click()
        button(dialog(page), "Stop").click()
        expect(button(dialog(page), "Stopping…")).to_be_visible()
    expect(dialog(page)).to_contain_text(re.compile("Restored . file.*with . to go"))
    assert f"with {len(call.state.held_table)} to go" in dialog(page).inner_text()
