"""`dedupd import --review` in a browser, against the disk and the log."""

from contextlib import contextmanager

import psutil
import pytest
from archives import tarred
from axe_playwright_python.sync_playwright import Axe
from browser import FIREFOX, firefox
from import_page import DRIVE, LIBRARY, old_drive, reviewing
from pictures import put
from playwright.sync_api import expect
from review_page import DESKTOP, PHONE, TAG, answer, button, dialog
from tagged import picture
from world import visible, wait_until

from dedupd.daemon.system.locks import locked

pytestmark = pytest.mark.slow

_ARE_DRAWN = "[...document.images].every((each) => each.naturalWidth > 0) && document.images.length"
_PLACES = """[...document.querySelectorAll("input, .bar button")]
  .map((each) => each.getBoundingClientRect()).map((box) => [box.x, box.y])"""


@contextmanager
def workers_paused(command):
    workers = psutil.Process(command.process.pid).children(recursive=True)
    for worker in workers:
        worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            worker.resume()


def link(page, name):
    return page.get_by_role("link", name=name)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_what_is_ticked_is_imported_and_a_reload_loses_nothing(world, page, size):
    card = old_drive(world)
    page.set_viewport_size(size)

    def after_a_reload(words):
        expect(page.get_by_text(words).first).to_be_visible()
        page.reload()
        expect(page.get_by_text(words).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], words
        page.evaluate(Axe().axe_script)
        found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = (each for each in found if each["impact"] in ("serious", "critical"))
        assert not [(each["id"], each["nodes"][0]["html"]) for each in serious], words

    with reviewing(world, card, "--to", world.root, "--merge", code=1) as command:
        page.goto(command.link)
        page.get_by_label("Import the new pictures of Home").uncheck()
        link(page, "Open Trip").click()
        (tick := page.get_by_label("Import b.jpg")).scroll_into_view_if_needed()
        tick.hover()
        before = page.evaluate(_PLACES)
        tick.uncheck()
        expect(page.locator(".bar")).to_contain_text("You give up 2 unticked pictures")
        assert page.evaluate(_PLACES) == before
        after_a_reload("adds 3 files")
        expect(tick).not_to_be_checked()
        link(page, "Replaced or merged").click()
        after_a_reload("Goes to the quarantine")
        link(page, "Left out").click()
        page.get_by_label("Import the pictures: Private").check()
        after_a_reload("The lists hide 1 private picture")
        link(page, "New").click()
        after_a_reload("Also imports 1 hidden private picture")
        with locked(str(world.state / "moves.lock")):
            button(page, "Import").click()
            after_a_reload("Copying: 0 of")
            assert visible(world.root) == LIBRARY
        after_a_reload("It is safe to wipe")
        expect(page.locator(".report")).to_contain_text(f"added {len(world.events('added'))} files")
        wanted = (
            "Misc/known.jpg",
            "Misc/poor.jpg",
            "Trip/a.jpg",
            "Trip/Day/c.jpg",
            "Home/secret.jpg",
        )
        pictures = {data for name, data in visible(world.root).items() if name.endswith(".jpg")}
        assert pictures == {DRIVE[name] for name in wanted}
        assert len(world.events("quarantined")) == 1
        button(page, "Undo the import").click()
        expect(dialog(page)).to_contain_text(f"removes {len(world.events('added'))} files")
        with workers_paused(command):
            answer(page, "Undo")
            after_a_reload("Undoing")
        after_a_reload("The undo put back 1 file")
        assert visible(world.root) == LIBRARY
        assert len(world.events("removed")) == len(world.events("added"))
        page.goto("about:blank")
    assert not world.findings()


def test_a_changed_plan_is_shown_again_and_stop_copies_no_more(world, page):
    card = old_drive(world)
    with reviewing(world, card, "--to", world.root, code=1) as command:
        page.goto(command.link)
        expect(page.locator(".bar")).to_contain_text("adds 5 files")
        put(card / "late.jpg", picture(9))
        with workers_paused(command):
            button(page, "Import").click()
            button(page, "Stop").click()
            expect(button(page, "Stop")).to_be_disabled()
        expect(page.locator("#notice")).to_contain_text("Nothing was copied")
        button(page, "Import").click()
        expect(page.locator("#notice")).to_contain_text("The plan has changed")
        expect(page.get_by_label("Import late.jpg")).to_be_checked()
        assert visible(world.root) == LIBRARY
        button(page, "Import").dblclick()
        expect(page.get_by_text("Do not wipe")).to_be_visible()
        assert len(world.events("added")) == 6
        put(card / "later.jpg", picture(10))
        expect(page.get_by_text("New: 1 file")).to_be_visible()
        button(page, "Finish").click()
        expect(page.get_by_text("The command has ended")).to_be_visible()
        command.process.wait(60)


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_an_outage_moves_no_control_and_its_missing_pictures_come_back(world, page, size):
    page.set_viewport_size(size)
    with reviewing(world, old_drive(world), "--to", world.root) as command:
        page.route("**/page/pictures/*", lambda route: route.abort())
        page.goto(command.link)
        expect(page.locator(".absent")).to_have_count(5)
        before = page.evaluate(_PLACES)
        page.route("**/page/import", lambda route: route.abort())
        expect(page.get_by_role("alert")).to_contain_text("dedupd does not answer")
        assert page.evaluate(_PLACES) == before
        page.unroute("**/page/pictures/*")
        page.unroute("**/page/import")
        expect(page.locator(".thumb img")).to_have_count(5)
        expect(page.locator(".thumb img").first).not_to_have_js_property("naturalWidth", 0)
        expect(page.get_by_role("alert")).to_have_count(0)
        page.goto("about:blank")


def test_archives_are_drawn_names_stay_text_and_private_pictures_wait(world, page):
    card = old_drive(world, **{"old.tgz": tarred({TAG: picture(7)})})
    with reviewing(world, card, "--to", world.root) as command:
        page.goto(command.link)
        link(page, "Open old.tgz").click()
        button(page, f"View {TAG}").click()
        wait_until(lambda: page.evaluate(_ARE_DRAWN) == 2)
        button(page, "Close").click()
        link(page, "Left out").click()
        expect(button(page, "Show: Private")).to_be_visible()
        assert "secret" not in page.content()
        button(page, "Show: Private").click()
        expect(button(page, "View secret.jpg")).to_be_visible()
        wait_until(lambda: page.evaluate(_ARE_DRAWN) == 1)
        button(page, "Hide them").click()
        expect(page.locator("img")).to_have_count(0)
        page.goto("about:blank")


@pytest.mark.skipif(not FIREFOX, reason="it needs firefox on PATH")
@pytest.mark.parametrize("width", [DESKTOP["width"], PHONE["width"]])
def test_the_import_in_firefox(world, width):
    from marionette_driver.errors import MarionetteException

    options = old_drive(world), "--to", world.root, "--merge", "--ignore", "private"
    with reviewing(world, *options) as command, firefox(world.base / "firefox") as browser:

        def find(path):
            return browser.find_element("xpath", f"//{path}")

        def click(path):
            def clicked():
                try:
                    found = find(path)
                    browser.execute_script(
                        "arguments[0].scrollIntoView({block: 'center'})", [found]
                    )
                    found.click()
                except MarionetteException:
                    return False
                return True

            wait_until(clicked)

        browser.set_window_rect(width=width, height=800)
        browser.navigate(command.link)
        click("input[@aria-label='Import the new pictures of Trip']")
        find("span[contains(., 'You give up 3')]")
        browser.refresh()
        assert not find("input[@aria-label='Import the new pictures of Trip']").is_selected()
        wait_until(lambda: browser.execute_script(f"return {_ARE_DRAWN}"))
        click("footer/button[not(@disabled)]")
        find("p[starts-with(., 'It is safe to wipe')]")
        find("p[contains(., 'added 2 files')]")
        assert len(world.events("added")) == 2
        wanted = {DRIVE[name] for name in ("Misc/known.jpg", "Misc/poor.jpg", "Home/d.jpg")}
        assert set(visible(world.root).values()) == wanted
        click("button[contains(., 'Undo the import')]")
        click("dialog//button[.='Undo']")
        find("p[starts-with(., 'The undo')]")
        assert (visible(world.root), len(world.events("removed"))) == (LIBRARY, 2)
