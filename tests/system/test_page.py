"""The review page in a real browser."""

import pytest
from browser import CHROMIUM, chromium
from pictures import decode, encode, jpeg, put
from playwright.sync_api import expect
from world import visible

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the page's tests need chromium on PATH")
TAG = "<img src=x onerror=alert(1)>.jpg"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda said: "Content Security" in said.text and trouble.append(said.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or trouble.append(sent.url))
    yield page
    page.close()
    assert not trouble


def go(page, link, section):
    if page.url == "about:blank":
        page.goto(link)
    page.get_by_role("navigation").get_by_role("link", name=section).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_a_held_file_is_reviewed_and_restored_by_keyboard(world, page):
    turned = encode(decode(jpeg(0)).rotate(90, expand=True), quality=70)
    assert not world.survivors({"a.jpg": jpeg(0)}, {TAG: turned})
    with world.review() as link:
        page.goto(link)
        assert "token" not in page.url
        expect(page.get_by_text(f"inbox/{TAG}")).to_be_visible()
        go(page, link, "Quarantine")
        expect(page.get_by_text(TAG, exact=True)).to_be_visible()
        expect(page.locator(".thumb img").first).to_have_js_property("naturalWidth", 360)
        page.get_by_role("checkbox", name=TAG).focus()
        for key in ("Tab", "Enter", "1"):
            page.keyboard.press(key)
        expect(page.locator(".caption")).to_contain_text("shown aligned")
        for key in "dz":
            page.keyboard.press(key)
        expect(page.locator(".stage.zoomed img:visible")).to_have_js_property("naturalWidth", 480)
        expect(page.locator(".caption")).to_contain_text("Black is equal")
        for key in ("Escape", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.get_by_text("Nothing is held.")).to_be_visible()
    assert visible(world.root / "inbox") == {TAG: turned}


def test_many_are_paged_and_purged_after_a_question(world, page):
    assert not world.survivors({"a.jpg": jpeg(0)}, {f"{n}.jpg": jpeg(0) for n in range(27)})
    with world.review() as link:
        go(page, link, "Quarantine")
        page.get_by_role("link", name="Next").click()
        expect(page.locator("article")).to_have_count(3)
        page.get_by_label("All on this page").check()
        press(page, "Purge selected")
        press(page, "Cancel")
        assert len(world.held()) == 27
        press(page, "Purge selected")
        press(page, "Delete")
        expect(page.locator("article")).to_have_count(24)
    assert len(world.events("purged")) == 3


def test_keep_both_is_remembered_and_the_last_file_cannot_be_ticked_away(world, page):
    edited = decode(jpeg(1)).copy()
    edited.paste((250, 0, 0), (400, 300, 420, 320))
    files = {"a.jpg": jpeg(0), TAG: jpeg(0), "b.jpg": jpeg(1), "c.jpg": encode(edited, quality=90)}
    world.survivors(files, {})
    page.set_viewport_size({"width": 360, "height": 740})
    with world.review() as link:
        go(page, link, "Duplicates")
        page.get_by_role("checkbox", name="Quarantine a.jpg").check()
        expect(page.get_by_role("button", name="Quarantine ticked")).to_be_disabled()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        press(page, "Keep both")
        expect(page.get_by_text("There is nothing to decide.")).to_be_visible()
        go(page, link, "Similar")
        expect(page.locator(".region")).to_be_visible()
        page.get_by_role("checkbox", name="Quarantine c.jpg").check()
        press(page, "Quarantine ticked")
        press(page, "Quarantine")
        expect(page.get_by_text("1 file quarantined.")).to_be_visible()
    assert not world.json("groups", "--similar")
    assert len(visible(world.root)) == 3


def test_a_picture_is_queried_after_the_token_is_typed_in(world, page):
    world.survivors({TAG: jpeg(0)}, {})
    with world.review() as link:
        start, token = link.partition("#")[0], (world.state / "token").read_text().strip()
        page.goto(start)
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        page.get_by_role("link", name="Query").click()
        picker = page.locator("input[type=file]")
        picker.set_input_files(put(world.base / "q.jpg", encode(decode(jpeg(0)), quality=70)))
        expect(page.get_by_text(TAG, exact=True)).to_be_visible()
        picker.set_input_files(put(world.base / "notes.txt", b"words"))
        expect(page.get_by_text("not a picture")).to_be_visible()
