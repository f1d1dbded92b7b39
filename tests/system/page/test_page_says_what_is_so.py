"""What the page says is true and is of use, in both browsers and at both widths."""

import threading

import numpy as np
import pytest
from movies import encoded, frames, movie, sound
from pictures import decode, encode, jpeg, photo, put
from review_page import MOVE, burst, hold, logged, own
from tagged import sidecar
from world import visible

from dedupd.daemon.web.page.lists.damaged import DamagedList
from dedupd.daemon.web.page.lists.duplicates import Duplicates
from dedupd.daemon.web.page.pictures.renditions import Renditions

pytestmark = pytest.mark.slow

IS_LOADED = "all(given).length > 0 && all(given).every((each) => each.naturalWidth > 0)"


def held_back(monkeypatch, owner, name):
    """The method waits until the event is set."""
    may_run, method = threading.Event(), getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: may_run.wait(120) and method(*given))
    return may_run


def test_a_file_whose_keeper_has_changed_is_warned_of_and_stays_where_it_is(world, screen, show):
    hold(world, 1)
    call = show("quarantine")
    world.put("a.jpg", jpeg(1))
    screen.see("Keeper changed", ".badge")
    screen.click("View 00.jpg")
    screen.see("Keeper changed. The keeper was edited", ".middle")
    screen.click("Delete")
    screen.see("Delete for good.*wrong with the keeper of 1 file.*The keeper was edited")
    assert screen.ask("all('.alert').every(isFree)")
    screen.click("Delete")
    screen.see("It did not work Nothing was deleted. 1 file was not deleted inbox/00.jpg")
    assert (list(visible(world.root)), len(call.state.held_table)) == (["a.jpg"], 1)
    assert not logged(world, "restored") + logged(world, "purged")
    screen.answer("Close")
    screen.see("In the quarantine 00.jpg")


def test_the_result_for_the_last_picture_stays_until_it_is_closed(world, screen, show):
    hold(world, 1)
    world.put("inbox/00.jpg", jpeg(1))
    show("quarantine")
    screen.click("View 00.jpg")
    screen.click("Restore")
    screen.see("Its name is taken")
    screen.click("Restore")
    screen.see(r"back beside it as 00 \(restored\).jpg")
    screen.answer("Close")
    screen.see("The quarantine is empty")
    assert visible(world.root)["inbox/00 (restored).jpg"] == jpeg(0)


def test_the_difference_map_is_red_only_at_an_edit_and_has_no_legend_while_it_loads(
    world, screen, show, monkeypatch
):
    edit = photo(0).copy()
    edit.paste((250, 250, 250), (40, 40, 56, 56))
    own(world, {"a.jpg": jpeg(0), "Backup/b.jpg": encode(decode(jpeg(0)), quality=50)})
    may_draw = held_back(monkeypatch, Renditions, "difference")

    def red():
        screen.see("Black is equal")
        address = screen.wait("all('.difference img')[0]?.getAttribute('src')")
        levels = np.asarray(decode(show.call("GET", f"/{address}").data)).astype(int)
        return levels[..., 0] - levels[..., 2] > 60

    show("duplicates/groups")
    screen.click("View b.jpg")
    screen.click("Difference")
    screen.see("Working out the difference")
    assert "Black" not in screen.text()
    may_draw.set()
    assert red().mean() < 0.001
    screen.click("Close")

    with show.restarting():
        own(world, {"c.jpg": encode(edit, quality=92)})
    screen.go("similar")
    screen.click("View c.jpg")
    screen.click("Difference")
    spots = red()
    assert spots[42:54, 42:54].all() and not spots[70:].any()


def test_heal_is_offered_only_where_it_heals_and_an_empty_file_is_called_empty(world, screen, show):
    own(world, {"Backup/a.jpg": jpeg(0), "Backup/empty.jpg": jpeg(1)})
    own(world, {"Photos/a.jpg": jpeg(0)[:-9000], "Photos/empty.jpg": b""})
    show("damaged")
    screen.reach("Heal")
    marker = world.put("Photos/.dedupd-keep", b"")
    screen.see("dedupd cannot heal it: it is in a kept folder, Photos.*Good copy")
    assert not screen.can_click("Heal")
    marker.unlink()
    screen.reach("Heal")
    screen.see("Empty file Damaged empty.jpg Photos 0 bytes")
    screen.click("View empty.jpg")
    screen.click("Side by side")
    screen.see("Empty file Damaged empty.jpg")
    if screen.ask("!all('.details').length"):
        screen.click("Details")
    screen.see("Size .* kB 0 bytes")
    assert not any(words in screen.text() for words in ("no longer", "Not available", "Comparing"))


def test_a_good_copy_that_is_found_late_is_what_the_damaged_file_is_compared_with(
    world, screen, show, monkeypatch
):
    own(world, {"Backup/good.jpg": jpeg(0), "Photos/cut.jpg": jpeg(0)[:-9000]})
    may_look = held_back(monkeypatch, DamagedList, "_examine")
    show("damaged")
    screen.click("View cut.jpg")
    screen.see("Damaged cut.jpg", "figcaption")
    may_look.set()
    if screen.ask("!all('.details').length"):
        screen.click("Details")
    screen.see("cut.jpg, compared with good.jpg")
    screen.see("^Damaged cut.jpg", "figcaption")
    assert "appended" not in screen.text()
    screen.click("100%")
    screen.see("^100%$", ".percent")


def test_a_plan_that_is_asked_for_just_after_an_option_waits_for_the_groups(
    world, screen, show, monkeypatch
):
    own(world, {"Photos/a.jpg": jpeg(0), "Backup/a.jpg": jpeg(0)})
    show("duplicates")
    screen.reach("Clear all copies")
    may_find = held_back(monkeypatch, Duplicates, "find")
    screen.ask("void [all('.options input')[0], control('Clear all copies')].map((c) => c.click())")
    screen.see("Move to the quarantine. Starting")
    may_find.set()
    screen.answer(MOVE)
    assert logged(world, "quarantined") == ["Backup/a.jpg"]


def test_errors_and_missing_pictures_go_by_themselves_after_a_restart(world, screen, show):
    own(world, {"a.jpg": jpeg(0)})
    own(world, {"inbox/b.jpg": encode(decode(jpeg(0)), quality=70)})
    show("quarantine")
    screen.wait(IS_LOADED, ".thumb img")
    with show.restarting():
        screen.click("Restore")
        screen.see("dedupd does not answer", "#notice")
        screen.wait("!top.matches('.plan')")
        screen.ask("control('View b.jpg').click()")
        screen.see("No preview", "figure")
    screen.wait(IS_LOADED, "figure img, .thumb img")
    if screen.ask("!all('.details').length"):
        screen.click("Details")
    screen.see("b.jpg, compared with the keeper")
    assert not any(words in screen.text() for words in ("not answer", "No preview"))
    assert not logged(world, "restored")


def test_a_burst_with_a_backup_is_thinned_once(world, screen, show):
    files = burst(3)
    own(world, files | {name.replace("Photos", "Backup"): data for name, data in files.items()})
    show("similar")
    screen.see("01.jpg is suggested.*If it goes, so does its copy Backup/02.jpg")
    screen.click("Quarantine the other 2")
    screen.see("Move 4 files")
    screen.answer(MOVE)
    assert set(visible(world.root)) == {"Photos/01.jpg", "Backup/01.jpg"}
    with show.restarting():
        assert len(logged(world, "quarantined")) == len(world.held()) == 4
        assert not world.findings()
    screen.reload()
    screen.see("There is nothing to decide")


def test_the_viewer_has_every_frame_of_a_long_burst_and_says_how_it_zooms(world, screen, show):
    own(world, burst(14))
    show("similar")
    screen.see("01.jpg is suggested")
    screen.click("View 12.jpg")
    screen.wait("Boolean(control('Show 14.jpg'))")
    screen.press("ArrowRight")
    screen.see("13 of 14.*13.jpg")
    screen.reload()
    screen.see("13 of 14.*13.jpg")
    width = "boxOf(all('figure .frame')[0])[2]"
    fitted = screen.ask(width)
    screen.see(f"^{round(100 * fitted / 480)}%$", ".percent")
    screen.click("100%")
    screen.see("^100%$", ".percent")
    assert screen.ask(width) == pytest.approx(480, abs=1)
    screen.click("Fit")
    screen.wait(f"{width} === given", fitted)


def test_a_video_plays_beside_one_that_cannot_and_has_zoom_a_difference_and_full_screen(
    world, screen, show
):
    old = encoded(frames(0), sound(0), format="avi", codec="mpeg4", sound_codec="mp2")
    own(world, {"Photos/a.webm": movie(format="webm", codec="libvpx", sound_codec="libopus")})
    show("find")
    screen.see("Do you have it")
    screen.choose_file(put(world.base / "old.avi", old))
    screen.click("View old.avi")
    screen.see("cannot play old.avi, so you see single frames")
    screen.click("Play")
    screen.wait("all('video')[0].ended")
    screen.wait("all('figure img').some((each) => each.naturalWidth && !each.src.endsWith('at=0'))")
    screen.click("100%")
    screen.wait("Math.abs(boxOf(all('video')[0])[2] - 192) <= 1")
    screen.click("Difference")
    screen.see("Black is equal")
    # The map is hidden again while it is made for the moment at which the video has paused.
    screen.wait("all('.difference img').some((each) => !each.src.includes('second=0'))")
    screen.click("Full screen")
    screen.wait("Boolean(document.fullscreenElement?.querySelector('.stage'))")
    screen.click("Full screen")
    screen.wait("!document.fullscreenElement")


def test_stayed_says_why_and_find_names_the_keeper_and_speaks_plainly(world, screen, show):
    world.configure(http__max_upload_mb=1)
    own(world, {f"Backup/{n}.jpg": jpeg(0) for n in range(12)} | {"Photos/z.jpg": jpeg(0)})
    own(world, {"Photos/y.jpg": jpeg(1)})
    own(world, {"inbox/y.jpg": jpeg(1), "inbox/y.jpg.xmp": sidecar("Rome")})
    show("overview")
    screen.see("Stayed inbox/y.jpg .* Compared with Photos/y.jpg: .*(keywords|related file)")
    screen.go("find")
    screen.see("Do you have it")
    for number, (data, said) in enumerate(
        (
            (jpeg(0), "Yes. You have this very file, as Photos/z.jpg"),
            (b"", "This file is empty"),
            (b"words", "This is not a picture or a video that dedupd can read"),
            (bytes(2 << 20), "It is too large to look up here"),
            (jpeg(0)[:300], "This is not a picture or a video that dedupd can read"),
        )
    ):
        screen.choose_file(put(world.base / f"{number}.jpg", data))
        screen.see(said if not number else f"{number}.jpg: {said}")
