"""Signing in and out, restarts, a proxy, small screens and a second browser."""

import re
import shutil
from contextlib import ExitStack

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import FIREFOX, NAS, firefox
from pictures import jpeg
from playwright.sync_api import expect
from review_page import (
    DESKTOP,
    PHONE,
    answer,
    button,
    frame,
    go,
    hold,
    own,
    pairs,
    tab,
)
from serving import NGINX, certify, free_port, nginx, serving
from world import visible, wait_until

from dedupd.daemon.web import attempts

pytestmark = pytest.mark.slow

NOT_UNDERSTOOD = re.compile(r"\b(lift|mark(ed)?|companions?|passing|query|purged?|errno)\b", re.I)
_UNFIT = """() => [...document.querySelectorAll("a, button, select, input, label.check")]
  .filter((each) => each.checkVisibility() && getComputedStyle(each).pointerEvents !== "none")
  .filter((each) => each.type !== "checkbox")  // its label is the target
  .filter((each) => {
    const { width, height, left, right } = each.getBoundingClientRect();
    const isCut = each.matches("a, button") && each.scrollWidth > each.clientWidth;
    return width < 44 || height < 44 || left < 0 || right > innerWidth || isCut;
  })
  .map((each) => each.outerHTML)"""


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "dark"), (DESKTOP, "light")])
def test_all_fits_reads_plainly_and_axe_finds_nothing_serious(world, page, review, size, scheme):
    long = "a_name_with_no_space_to_break_at_" * 3
    own(world, {f"{long}/{long}.jpg": jpeg(0), f"Backup/{long}/b.jpg": jpeg(0), "k.jpg": jpeg(1)})
    own(world, {f"{long}.jpg": jpeg(0), "k2.jpg": jpeg(1), "f.jpg": frame(0), "g.jpg": frame(6)})
    world.cli("keep", world.root / "f.jpg", world.root / "k.jpg")
    own(world, {"h.jpg": frame(12), "cut.jpg": jpeg(2)[:-9000]})
    (world.root / "k.jpg").unlink()
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    review("Overview")

    def check(ready):
        expect(page.get_by_text(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], ready
        assert size is DESKTOP or not page.evaluate(_UNFIT), ready
        assert not NOT_UNDERSTOOD.findall(page.locator("body").inner_text()), ready
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = (each for each in found if each["impact"] in ("serious", "critical"))
        assert not [(each["id"], each["nodes"][0]["html"]) for each in serious], ready

    check("Keeper missing")
    for link, ready in (
        ("Duplicates", "can go"),
        ("By picture", "is suggested"),
        ("Damaged", "No good copy"),
        ("Always kept", "Stop keeping"),
        ("Find a picture", "Do you have it already"),
    ):
        go(page, link)
        check(ready)
    go(page, "Quarantine")
    page.get_by_label("Select this page").check()
    button(page, "Filter and sort").click()
    check("Keeper missing")
    button(page, f"View {long}.jpg").click()
    if size is PHONE:
        button(page, "Details").click()
    check("compared with the keeper")
    page.go_back()
    button(page, "Delete selected").click()
    check("You cannot undo this")
    answer(page, "Cancel")
    if size is PHONE:
        button(page, "More").click()
    button(page, "Sign out").click()
    check("Token")


def test_a_wrong_token_and_a_used_link_are_told_so(world, page, review, monkeypatch):
    monkeypatch.setattr(attempts, "PAUSE_SECONDS", 0)
    call = review("Overview")
    button(page, "Sign out").click()
    page.get_by_label("Token").fill("wrong")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.goto(link := call.link())
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("This link has been used")
    page.get_by_label("Token").fill(call.token)
    button(page, "Sign in").click()
    expect(page.get_by_text("Recent events")).to_be_visible()
    assert page.url == f"http://127.0.0.1:{call.port}/#overview"


def test_a_restart_keeps_the_session_and_the_keeper_and_a_failed_sign_out_says_so(world, page):
    pairs(world, 1)
    with serving(world) as call:
        page.goto(call.link())
        go(page, "Duplicates", "By picture")
        with page.expect_response("**/picks"):
            button(page, "Make keeper: 0.jpg").click()
    button(page, "Sign out").click()
    expect(page.get_by_role("status")).to_contain_text("You are still signed in")
    with serving(world, call.port), tab(page.context) as new:
        new.goto(page.url)
        expect(new.locator(".keeper")).to_contain_text("Backup")
    with serving(world) as elsewhere:  # the old session's cookie comes along to another port
        page.goto(elsewhere.link())
        go(page, "Duplicates")
        expect(page.get_by_text("You have chosen keepers")).to_be_visible()
        page.goto("about:blank")


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_the_buttons_work_over_the_daemons_own_https(world, page):
    hold(world, 1)
    (certificate, key), port = certify(world.base / "tls"), free_port()
    world.configure(http__listen=f"127.0.0.1:{port}", http__certificate=certificate, http__key=key)
    with world.daemon():
        page.goto(f"https://127.0.0.1:{port}/")
        page.get_by_label("Token").fill((world.state / "token").read_text("utf-8").strip())
        button(page, "Sign in").click()
        go(page, "Quarantine")
        button(page, "Delete").click()
        answer(page, "Delete")
        page.goto("about:blank")
    assert (len(world.events("purged")), world.held()) == (1, [])


@pytest.mark.skipif(not NGINX, reason="it needs nginx")
def test_the_buttons_work_behind_a_plain_proxy_under_a_sub_path(world, page):
    hold(world, 2)
    with ExitStack() as stack:
        call = stack.enter_context(serving(world))
        location = f"location /photos/dedupd/ {{ proxy_pass http://127.0.0.1:{call.port}/; }}"
        proxy = stack.enter_context(nginx(world.base / "nginx", location))
        for origin in (f"http://{NAS}:{proxy.plain}", f"https://{NAS}:{proxy.secure}"):
            page.goto(f"{origin}/photos/dedupd#ticket={call.tickets.issue()}")
            go(page, "Quarantine")
            expect(page.locator(".thumb img").first).to_have_js_property("naturalWidth", 480)
            button(page, "Restore").click()
            answer(page, "Restore")
            button(page, "Sign out").click()
            expect(page.get_by_label("Token")).to_be_visible()
    assert len(visible(world.root / "inbox")) == 2
    assert "ticket" not in proxy.log.read_text()


@pytest.mark.skipif(not FIREFOX, reason="it needs firefox on PATH")
def test_the_main_flow_in_firefox(world):
    from marionette_driver.errors import (
        ElementClickInterceptedException,
        ElementNotInteractableException,
    )

    pairs(world, 2)
    with world.review() as link, firefox(world.base / "firefox") as browser:

        def find(tag, words):
            return browser.find_element(
                "xpath", f"//{tag}[starts-with(normalize-space(), '{words}')]"
            )

        def click(tag, words):
            def clicked():
                try:
                    find(tag, words).click()
                except (ElementClickInterceptedException, ElementNotInteractableException):
                    return False
                return True

            wait_until(clicked)

        browser.navigate(link)
        click("nav/a", "Duplicates")
        click("button", "Clear all copies")
        click("dialog//button", "Move to the quarantine")
        find("strong", "There are no duplicates")
        assert not visible(world.root / "Backup")
        click("nav/a", "Quarantine")
        find("span", "Identical file")
        browser.find_element("css selector", ".open").click()
        picture = browser.find_element("css selector", ".stage img")
        wait_until(lambda: picture.get_property("naturalWidth") == 480)
        click("dialog//button", "Restore")
        click("dialog[@class='plan']//button", "Restore")
        find("span", "Restored 1 file")
        click("dialog//button", "Delete")
        click("dialog[@class='plan']//button", "Delete")
        find("strong", "The quarantine is empty")
    assert (len(visible(world.root)), len(world.events("purged"))) == (3, 1)
