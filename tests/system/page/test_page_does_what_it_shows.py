"""The page acts only on what it shows, in both browsers and at both widths."""

import subprocess

import pytest
from movies import frames, movie, shrunk, sound
from pictures import jpeg
from review_page import MOVE, burst, hold, logged, own, pairs, scan
from world import visible

from dedupd.daemon.web.page.lists import held as held_list

pytestmark = pytest.mark.slow


def test_a_keeper_far_down_a_burst_outlasts_a_reload_and_a_restart(world, screen, show):
    own(world, files := burst(30))
    show("similar")
    screen.see("01.jpg is suggested")
    screen.click("Show them")
    screen.click("Make keeper: 30.jpg")
    screen.see("30.jpg", ".keeper")
    screen.click("Move 20.jpg to the quarantine")
    screen.see("Quarantine 1 ticked")
    with show.restarting():
        pass
    screen.reload()
    screen.see("Keeper 30.jpg", ".keeper")
    screen.see("20.jpg", ".going")
    screen.click("Move 20.jpg to the quarantine")
    screen.click("Quarantine the other 29")
    screen.answer(MOVE)
    assert list(visible(world.root)) == ["Photos/30.jpg"]
    assert logged(world, "quarantined") == list(files)[:-1]


def test_the_copy_with_the_keepers_badge_stays_among_sixteen(world, screen, show):
    own(world, {f"{n:02}.jpg": jpeg(0) for n in range(16)})
    show("duplicates/groups")
    screen.click("Show them")
    screen.click("Make keeper: 15.jpg")
    screen.see("15.jpg", ".keeper")
    screen.click("Move 14.jpg to the quarantine")
    screen.see("Quarantine 14 ticked")
    screen.reload()
    screen.see("^Keeper 15.jpg", ".keeper")
    screen.see("4 more files are in this group, 4 of them ticked")
    screen.click("Quarantine 14 ticked")
    screen.answer(MOVE)
    assert set(visible(world.root)) == {"14.jpg", "15.jpg"}
    assert logged(world, "quarantined") == [f"{n:02}.jpg" for n in range(14)]


def test_no_control_moves_at_a_flip_a_pick_or_a_selection(world, screen, show):
    own(world, {"Photos/a.jpg": jpeg(0), "Backup/b.jpg": jpeg(0), "Backup/c.jpg": jpeg(0)})
    show("duplicates/groups")
    screen.click("View b.jpg")
    screen.see("Ticked to go b.jpg", "figcaption")
    fixed = "header button, .arrow, .filmstrip button, .slots > *"
    before, spot = screen.places(fixed), screen.click("Flip")
    screen.see("Keeper a.jpg", "figcaption")
    assert screen.places(fixed) == before
    screen.tap(*spot)
    screen.see("Ticked to go b.jpg", "figcaption")
    for name, said in (
        ("Move b.jpg to the quarantine", "Quarantine 1 ticked"),
        ("Make keeper: b.jpg", "Keeper b.jpg"),
    ):
        screen.click(name)
        screen.see(said)
        assert screen.places(fixed) == before
    screen.press("f")
    screen.see("Ticked to go a.jpg", "figcaption")
    screen.click("Close")

    for name, said in (
        ("Make keeper: a.jpg", "is suggested"),
        ("Move c.jpg to the quarantine", "Quarantine 1 ticked"),
        ("Select the group of a.jpg", "1 selected"),
    ):
        screen.reach(name)
        before = screen.places(".item button, .item input")
        screen.click(name)
        screen.see(said)
        assert screen.places(".item button, .item input") == before


def test_a_notice_covers_no_control_and_moves_none(world, screen, show):
    pairs(world, 3)
    show("duplicates/groups")
    covered = """(([x, y, width, height]) => controls().filter((each) => {
      const [left, up, across, down] = boxOf(each);
      const isApart = left >= x + width || x >= left + across || up >= y + height || y >= up + down;
      return !isApart && !each.closest("#notice");
    }).map(nameOf))(boxOf(all("#notice p")[0]))"""
    screen.see("Select all 3")
    above = screen.places(".switch a, .filters button")
    screen.click("Quarantine 1 ticked")
    screen.answer(MOVE)
    screen.see("Moved 1 file", "#notice")
    screen.ask("scrollTo(0, 0)")
    assert not screen.ask(covered)
    assert screen.places(".switch a, .filters button") == above
    screen.click("Close the notice")
    screen.see("Undo the quarantine of 1 picture")
    assert screen.places(".switch a, .filters button") == above

    screen.click("View " + screen.text(".keeper .name").split()[0])
    screen.see("Flip")
    before, spot = screen.places(".slots > *"), screen.click("Keep both")
    screen.see("2 files will always be kept.*is no longer in this list")
    assert not screen.ask(covered)
    assert screen.places(".slots > *") == before
    screen.tap(*spot)
    screen.click("Undo")
    screen.see("stopped keeping 2 items")
    assert logged(world, "marked") == logged(world, "unmarked") != []


def test_y_accepts_only_the_video_in_sight_however_often_it_is_pressed(world, screen, show):
    copies = {"WhatsApp/b.mp4": shrunk(frames(0), sound(0))}
    copies["WhatsApp/c.mp4"] = copies["WhatsApp/b.mp4"]
    own(world, copies | {"Photos/a.mp4": movie()})
    show("duplicates/likely")
    screen.click("View b.mp4")
    screen.see("Keeper a.mp4.*b.mp4", "figcaption")
    screen.press("y")
    screen.press("y")
    screen.see("Moved 1 file.*b.mp4 is no longer in this list")
    screen.press("y")
    screen.press("ArrowRight")
    screen.see("Keeper a.mp4.*c.mp4", "figcaption")
    assert logged(world, "quarantined") == ["WhatsApp/b.mp4"]
    screen.click("One")
    screen.click("Flip")
    screen.see("^Keeper a.mp4 [^.]*[.]?[^.]*$", "figcaption")
    assert not screen.can_click("Accept as a copy")
    assert set(visible(world.root)) == {"Photos/a.mp4", "WhatsApp/c.mp4"}


def test_the_viewer_keeps_its_picture_when_files_arrive_or_it_leaves(
    world, screen, show, monkeypatch
):
    monkeypatch.setattr(held_list, "PAGE_SIZE", 2)
    hold(world, 2)
    show("quarantine")
    screen.click("View 00.jpg")
    screen.see("In the quarantine 00.jpg", "figcaption")
    for n in range(3):
        world.put(f"inbox/late{n}.jpg", jpeg(0))
    scan(world)
    screen.wait("document.querySelector('.count').textContent === '5'")
    screen.see("In the quarantine 00.jpg", "figcaption")
    screen.reload()
    screen.see("In the quarantine 00.jpg", "figcaption")
    screen.click("Delete")
    screen.see("Delete 1 file.*inbox/00.jpg")
    screen.answer("Delete")
    assert logged(world, "purged") == ["inbox/00.jpg"]

    screen.see(r"In the quarantine (01|late\d).jpg", "figcaption")
    name = screen.text("figcaption strong")
    subprocess.run(world.command("restore", "--yes", world.root / "inbox" / name), check=True)
    screen.see(f"{name} is no longer in this list")
    assert not screen.can_click("Delete")


def test_a_heal_touches_no_other_file_is_called_a_heal_and_is_undone(world, screen, show):
    own(world, {"Photos/a.jpg": jpeg(0)[:-9000], "Backup/a.jpg": jpeg(0), "keeper.jpg": jpeg(1)})
    own(world, {"inbox/other.jpg": jpeg(1)})
    call = show("damaged")
    (world.root / "keeper.jpg").unlink()
    call.state.held_table.mark_for_recheck(call.state.held_table.ids())
    before = visible(world.root)
    screen.click("Heal")
    screen.see(r"Heal 1 file \(.*Photos/a.jpg.*Good copy: Backup/a.jpg")
    assert "Move 1" not in screen.text() and "Add" not in screen.text()
    screen.answer("Heal")
    screen.see(r"^Healed 1 file \([^)]*\)\. Undo$", "#notice")
    assert visible(world.root) == before | {"Photos/a.jpg": jpeg(0)}
    assert not logged(world, "restored")
    screen.reload()
    screen.click("Undo the healing of 1 file")
    screen.answer("Undo")
    assert (visible(world.root), logged(world, "restored")) == (before, ["Photos/a.jpg"])
