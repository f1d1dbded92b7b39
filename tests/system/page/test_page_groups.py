"""Duplicates, bursts and what is always kept, on the review page in a real browser."""

import re

import pytest
from pictures import jpeg
from playwright.sync_api import expect
from review_page import (
    MOVE,
    answer,
    button,
    choose,
    dialog,
    frame,
    go,
    item,
    items,
    names_listed,
    own,
    pairs,
    scan,
    tab,
    tick,
)
from tagged import picture, sidecar
from world import visible

pytestmark = pytest.mark.slow


def test_picks_outlast_a_reload_and_an_option_and_every_clear_follows_them(world, page, review):
    pairs(world, 4)
    review("Duplicates", "By picture")
    tick(page, "0.jpg").uncheck()
    button(page, "Make keeper: 1.jpg").click()
    button(item(page, "3.jpg"), "Quarantine 1 ticked").click()
    answer(page, MOVE)
    page.reload()
    expect(tick(page, "0.jpg")).not_to_be_checked()
    expect(item(page, "1.jpg").locator(".keeper")).to_contain_text("Backup")
    go(page, "By folder")
    page.get_by_label("Only identical files").check()
    button(page, "Clear Backup").click()
    expect(dialog(page)).to_contain_text("Move 1 file")
    answer(page, "Cancel")
    button(page, "Clear all copies").click()
    expect(dialog(page).locator("li", has_text="Photos/1.jpg").first).to_contain_text(
        "would normally"
    )
    answer(page, MOVE)
    kept = {"Photos/0.jpg", "Backup/0.jpg", "Backup/1.jpg", "Photos/2.jpg", "Photos/3.jpg"}
    assert set(visible(world.root)) == kept


def test_every_loss_is_shown_and_a_merge_is_done_for_a_keeper_in_a_backup(world, page, review):
    tagged = picture(0, "Grandma")
    own(
        world,
        {"Photos/a.jpg": tagged, "Backup/b.jpg": picture(), "Backup/c.jpg": picture(small=True)},
    )
    review("Duplicates", "By picture")
    button(page, "Make keeper: c.jpg").click()
    button(page, "Quarantine 2 ticked").click()
    line = dialog(page).locator(".files > li", has=page.locator("strong", has_text="Photos/a.jpg"))
    expect(line.locator(".waived")).to_contain_text(re.compile("pixels|larger"))
    expect(line.locator(".waived")).to_contain_text("keywords")
    expect(line).to_contain_text("No other file has all that this one has")
    answer(page, "Cancel")

    button(page, "Make keeper: b.jpg").click()
    tick(page, "c.jpg").uncheck()
    go(page, "By folder")
    page.get_by_label("Merge").check()
    button(page, "Clear all copies").click()
    expect(dialog(page)).to_contain_text("Add 1 file")
    expect(dialog(page)).not_to_contain_text("not a duplicate")
    answer(page, MOVE)
    left = visible(world.root)
    assert set(left) == {"Backup/b.jpg", "Backup/b.jpg.xmp", "Backup/c.jpg"}
    assert b"Grandma" in left["Backup/b.jpg.xmp"]


def test_a_raw_and_a_sidecar_are_counted_and_named(world, page, review):
    files = {"a.jpg": jpeg(0), "Backup/b.jpg": jpeg(0), "Backup/b.jpg.xmp": sidecar()}
    own(world, files | {"Backup/b.CR2": b"sensor data" * 50})
    review("Duplicates", "By picture")
    expect(items(page)).to_contain_text("with b.CR2")
    tick(page, "b.jpg").check()
    for section, verb, yes in (
        ("Duplicates", "Quarantine 1 ticked", MOVE),
        ("Quarantine", "Delete", "Delete"),
    ):
        go(page, section, "By picture")
        button(page, verb).click()
        expect(dialog(page)).to_contain_text(re.compile("3 files .*including 2 related files"))
        expect(dialog(page)).to_contain_text("with Backup/b.jpg.xmp")
        raw = dialog(page).locator("li.related", has_text="Backup/b.CR2")
        expect(raw).to_contain_text("This is the only copy")
        answer(page, yes)
        expect(page.get_by_role("status")).to_contain_text("3 files")
    assert len(world.events("purged")) == 3


def test_a_plan_that_another_tab_has_made_stale_is_refused_and_shown_anew(world, page, review):
    pairs(world, 2)
    review("Duplicates")
    button(page, "Clear all copies").click()
    expect(dialog(page)).to_contain_text("Move 2 files")
    expect(dialog(page).locator(".strip img")).to_have_count(2)
    with tab(page.context) as other:
        other.goto(page.url + "/groups")
        button(item(other, "0.jpg"), "Keep both").click()
        expect(items(other)).to_have_count(1)
    button(dialog(page), MOVE).click()
    expect(dialog(page)).to_contain_text(re.compile(r"Nothing was done.*Move 1 file \("))
    expect(dialog(page).locator("li", has_text="Backup/0.jpg")).to_contain_text(
        re.compile("ke[ep]")
    )
    assert len(visible(world.root)) == 4
    answer(page, MOVE)
    assert set(visible(world.root)) == {"Photos/0.jpg", "Backup/0.jpg", "Photos/1.jpg"}


def test_a_selected_group_is_kept_without_a_file_that_joins_it_later(world, page, review):
    own(world, {f"{n}.jpg": jpeg(0) for n in range(15)})
    call = review("Duplicates", "By picture")
    page.get_by_label("Select this page").check()
    world.put("late.jpg", jpeg(0))
    world.put("late.jpg.xmp", sidecar("so that it stays"))
    scan(world)
    expect(items(page)).to_contain_text("16 copies")
    button(page, "Keep all their files").click()
    expect(page.get_by_role("status")).to_contain_text("15 files will always be kept")
    assert len(list(call.state.kept.listed())) == len(world.events("marked")) == 15


def test_stopping_to_keep_asks_first_and_works_inside_a_kept_folder(world, page, review):
    own(world, {"Old/Trip/a.jpg": jpeg(0), "b.jpg": jpeg(1), "c.jpg": jpeg(2)})
    world.cli("keep", *(world.root / name for name in ("Old", "Old/Trip", "b.jpg", "c.jpg")))
    call = review("Always kept")
    button(page, "Stop keeping Old/Trip").click()
    expect(dialog(page)).to_contain_text("you keep the folder Old around it")
    answer(page, "Stop keeping")
    expect(page.get_by_role("status")).to_contain_text("You have stopped keeping 1 item")
    button(page, "Select all 3").click()
    button(page, "Stop keeping selected").click()
    expect(dialog(page)).to_contain_text("Stop keeping 3 items?")
    assert len(list(call.state.kept.listed())) == 3
    answer(page, "Stop keeping")
    expect(page.get_by_text("Nothing is set to be always kept.")).to_be_visible()


def test_a_dropped_frame_is_called_no_duplicate_and_its_held_backup_stays_held(world, page, review):
    # The ends of it are far apart, the names are out of order, and the small one is sharp too.
    frames = {"d": frame(0, 1.5, 1), "c": frame(12, 1.5, 2), "b": frame(24, 0, 3)}
    frames |= {"a": frame(36, 1.5, 4), "e": frame(6, 0, 5, (400, 300))}
    own(
        world,
        {f"{top}/{n}.jpg": data for top in ("Photos", "Backup") for n, data in frames.items()},
    )
    review("Duplicates")
    button(page, "Clear Backup").click()
    answer(page, MOVE)
    go(page, "Similar")
    expect(page.get_by_text("b.jpg is suggested because it is the sharpest")).to_be_visible()
    expect(names_listed(page)).to_have_text([f"{n}.jpg" for n in "dcbae"])
    button(page, "Make keeper: c.jpg").click()
    button(page, "Quarantine the other 4").click()
    expect(dialog(page).get_by_text("No copy of this picture stays")).to_have_count(4)
    expect(dialog(page)).to_contain_text("4 files here are not duplicates")
    expect(dialog(page)).not_to_contain_text(re.compile("twice|also in"))
    answer(page, MOVE)
    assert set(visible(world.root)) == {"Photos/c.jpg"}
    go(page, "Quarantine")
    button(page, "Select all 9").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    button(page, "Delete selected").click()
    answer(page, "Delete")
    assert (set(visible(world.root)), len(world.events("purged"))) == ({"Photos/c.jpg"}, 9)


def test_folders_are_preferred_kept_merged_and_cleared_and_that_is_undone(world, page, review):
    files = {f"{top}/{n}.jpg": jpeg(n) for top in ("Photos", "Backup") for n in range(2)}
    files |= {"Photos/2.jpg": jpeg(2), "Downloads/2.jpg": jpeg(2), "Downloads/2.jpg.json": b"{}"}
    own(world, files := files | {"Photos/3.jpg": jpeg(3), "WhatsApp/3.jpg": jpeg(3)})
    review("Duplicates")
    expect(item(page, "Backup")).to_contain_text("All 2 files are also in Photos. No file will be")
    expect(item(page, "Backup").locator("img")).to_have_count(2)
    button(page, "Show Backup").click()
    expect(page.get_by_text("Select all 2 that match")).to_be_visible()
    button(page, "All folders").click()
    button(page, "Prefer Backup").click()
    expect(page.get_by_text("2 of its 4 files are also in Backup")).to_be_visible()
    button(page, "Preferred: Backup").click()
    button(page, "Always keep WhatsApp").click()
    expect(page.get_by_text(re.compile(r"^2 files \(.*\) can go"))).to_be_visible()
    page.get_by_label("Merge").check()
    button(page, "Clear Downloads").click()
    expect(dialog(page)).to_contain_text("Add 1 file")
    answer(page, MOVE)
    assert visible(world.root)["Photos/2.jpg.json"] == b"{}"
    assert (visible(world.root / "Downloads"), len(visible(world.root / "Backup"))) == ({}, 2)
    button(page.get_by_role("status"), "Undo").click()
    answer(page, "Undo")
    assert visible(world.root) == files
    expect(button(page, "Clear Downloads")).to_be_visible()


def keys(page, *presses, question=""):
    for key in presses:
        page.keyboard.press(key)
    if question:
        if question == "Delete":
            expect(button(dialog(page), question)).to_be_visible()
            expect(button(dialog(page), "Cancel")).to_be_focused()
            page.keyboard.press("Tab")
        expect(button(dialog(page), question)).to_be_focused()
        page.keyboard.press("Enter")


def test_it_is_worked_by_keyboard_alone_and_the_focus_moves_to_the_next_item(world, page, review):
    pairs(world, 4)
    review("Duplicates", "By picture")
    choose(page, Sort="By name")
    expect(items(page)).to_contain_text([f"{n}.jpg" for n in range(4)])
    page.get_by_label("Search").focus()
    keys(page, "Enter", "n", "k")
    expect(item(page, "2.jpg")).to_be_focused()
    keys(page, "q", question=MOVE)
    expect(item(page, "3.jpg")).to_be_focused()
    keys(page, "2", "q", question=MOVE)
    expect(item(page, "0.jpg")).to_be_focused()
    keys(page, "q", question=MOVE)
    expect(page.get_by_role("heading", name="Duplicates")).to_be_focused()
    assert {"Backup/1.jpg", "Backup/3.jpg"} == {n for n in visible(world.root) if "Backup" in n}

    page.locator("nav a", has_text="Quarantine").press("Enter")
    expect(items(page)).to_have_count(3)
    keys(page, "n", "r", question="Restore")
    expect(item(page, "3.jpg")).to_be_focused()
    keys(page, "Delete", question="Delete")
    expect(item(page, "2.jpg")).to_be_focused()


def test_the_darkest_frame_is_not_called_the_sharpest_and_keys_tick_it(world, page, review):
    lights = {"good.jpg": 1.0, "dim.jpg": 0.6, "dark.jpg": 0.25}
    own(world, {name: frame(0, 0.8, n, light=lights[name]) for n, name in enumerate(lights)})
    review("Similar")
    expect(items(page)).to_contain_text("good.jpg is suggested because it is about as sharp as any")
    keys(page, "n", "ArrowRight", "ArrowRight", "ArrowRight", " ", "q", question=MOVE)
    expect(names_listed(page)).to_have_count(2)
    assert set(visible(world.root)) == {"good.jpg", "dim.jpg"}
