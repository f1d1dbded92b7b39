"""The review page in a real browser, on real files."""

import os
import re
from contextlib import ExitStack, contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import CHROMIUM, FIREFOX, NAS, chromium, firefox
from pictures import decode, encode, jpeg, photo, put
from PIL import ExifTags, Image, ImageFilter
from playwright.sync_api import expect
from serving import NGINX, nginx, serving
from world import visible, wait_until

from dedupd.daemon.web import attempts

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the page's tests need chromium on PATH")
TAG = "<img src=x onerror=alert(1)>.jpg"
SIDECAR = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
DESKTOP, PHONE = {"width": 1100, "height": 700}, {"width": 320, "height": 640}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def context():
    with chromium() as browser:
        yield browser.new_context(viewport=DESKTOP, ignore_https_errors=True)


@contextmanager
def tab(context):
    """It fails the test on a script's error, a breach of the policy, or a request to elsewhere."""
    page, trouble = context.new_page(), []
    page.set_default_timeout(60_000)
    ours = re.compile(rf"https?://(127\.0\.0\.1|{NAS}):")
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda said: "Content Security" in said.text and trouble.append(said.text))
    page.on("request", lambda sent: ours.match(sent.url) or trouble.append(sent.url))
    page.on("response", lambda reply: reply.status >= 500 and trouble.append(reply.url))
    with page:
        yield page
    assert not trouble


@pytest.fixture
def page(context):
    with tab(context) as opened:
        yield opened


@pytest.fixture
def review(world, page):
    """Call it to serve the world, sign in and open a section. It returns the server's client."""
    with ExitStack() as stack:

        def start(section, *more):
            call = stack.enter_context(serving(world))
            stack.callback(page.goto, "about:blank")
            page.goto(call.link())
            go(page, section, *more)
            return call

        yield start


def go(page, *links):
    for name in links:
        page.locator("nav a", has_text=name).click()


def button(within, name):
    return within.get_by_role("button", name=name, exact=isinstance(name, str)).first


def dialog(page):
    return page.locator("dialog")


def answer(page, name):
    button(dialog(page), name).click()
    expect(dialog(page)).to_have_count(0)


def items(page):
    return page.locator("[data-item]")


def item(page, text):
    return items(page).filter(has_text=text)


def names_listed(page):
    return page.locator(".held .card:first-child strong[title]").all_inner_texts()


def own(world, files):
    for name, data in files.items():
        world.put(name, data)
    world.once()


def hold(world, number):
    own(world, {"a.jpg": jpeg(0)})
    own(world, {f"inbox/{n:02}.jpg": jpeg(0) for n in range(number)})


def pairs(world, number):
    own(world, {f"{top}/{n}.jpg": jpeg(n) for top in ("Photos", "Backup") for n in range(number)})


def frame(shift, blur=0.0, second=0, size=(480, 360)):
    """Of one scene, from a camera that moves."""
    image = photo(5, (600, 360)).crop((shift, 0, shift + 480, 360))
    exif = Image.Exif()
    taken = {ExifTags.Base.DateTimeOriginal: f"2024:07:19 12:00:{second:02}"}
    exif.get_ifd(ExifTags.IFD.Exif).update(taken)
    return encode(image.filter(ImageFilter.GaussianBlur(blur)).resize(size), quality=92, exif=exif)


def test_the_quarantine_follows_the_disk(world, page, review):
    keeper = world.put("a.jpg", jpeg(0))
    with world.daemon():
        review("Quarantine")
        expect(page.get_by_text("Nothing is held.")).to_be_visible()
        copy = world.put(f"inbox/{TAG}", jpeg(0))
        expect(page.get_by_text(TAG, exact=True)).to_be_visible()
        keeper.unlink()
        expect(page.get_by_text("Nothing is held.")).to_be_visible()
    assert copy.exists()


def test_after_acting_on_a_page_the_next_skips_nothing(world, page, review):
    hold(world, 51)
    call = review("Quarantine")
    page.get_by_label("Sort").select_option("name")
    expect(items(page).first).to_contain_text("00.jpg")
    page.get_by_label("Select this page").check()
    page.get_by_label("Select 03.jpg").uncheck()
    button(page, "Restore selected").click()
    answer(page, "Restore")
    assert names_listed(page) == ["03.jpg"]
    button(page, "Next").click()
    expect(items(page)).to_have_count(24)
    assert names_listed(page) == [f"{n}.jpg" for n in range(24, 48)]

    button(page, "Select all 28").click()
    page.get_by_label("Select 30.jpg").uncheck()
    button(page, "Purge selected").click()
    expect(dialog(page)).to_contain_text("Delete 27 files")
    answer(page, "Delete")
    assert [os.path.basename(held.lead.path) for held in call.state.held_table] == ["30.jpg"]


def test_search_and_filters_narrow_what_select_all_takes(world, page, review):
    own(world, {"a.jpg": jpeg(0)})
    arrivals = {"Café/x.jpg": jpeg(0), "Café/y.jpg": encode(decode(jpeg(0)), quality=70)}
    own(world, arrivals | {os.fsdecode(b"\xe9t\xe9/z.jpg"): jpeg(0)})
    review("Quarantine")
    page.get_by_label("Folder").select_option(label="\\udce9t\\udce9")
    expect(items(page)).to_have_count(1)
    expect(items(page)).to_contain_text("z.jpg")
    page.get_by_label("Held until").fill("2020-01-01")
    button(page, "Clear the filters").click()
    page.get_by_label("Search").fill("CAFÉ")
    expect(items(page)).to_have_count(2)
    page.get_by_label("Kind").select_option("copy")
    expect(items(page)).to_have_count(1)
    page.get_by_label("Select this page").check()
    button(page, "Restore selected").click()
    answer(page, "Restore")
    assert set(visible(world.root)) == {"a.jpg", "Café/y.jpg"}


def test_ticks_stay_while_another_group_is_acted_on(world, page, review):
    pairs(world, 3)
    review("Duplicates", "By group")
    page.get_by_label("Quarantine 0.jpg").uncheck()
    button(page, "Make keeper: 1.jpg").click()
    button(item(page, "2.jpg"), "Quarantine 1 ticked").click()
    answer(page, "Quarantine")
    expect(items(page)).to_have_count(2)
    expect(page.get_by_label("Quarantine 0.jpg")).not_to_be_checked()
    expect(item(page, "1.jpg").locator(".keeper")).to_contain_text("Backup")

    button(item(page, "1.jpg"), "Quarantine 1 ticked").click()
    expect(dialog(page)).to_contain_text("the other is only in a passing folder")
    answer(page, "Quarantine")
    assert set(visible(world.root)) == {
        "Photos/0.jpg",
        "Backup/0.jpg",
        "Backup/1.jpg",
        "Photos/2.jpg",
    }


def test_picks_outlast_a_reload_and_an_option_and_every_clear_follows_them(world, page, review):
    pairs(world, 3)
    review("Duplicates", "By group")
    item(page, "0.jpg").get_by_label("Quarantine 0.jpg").uncheck()
    button(item(page, "1.jpg"), "Make keeper: 1.jpg").click()
    page.reload()
    go(page, "By folder")
    page.get_by_label("Only identical files").check()
    button(page, "Clear Backup").click()
    expect(dialog(page)).to_contain_text("Quarantine 1 file")
    answer(page, "Cancel")
    button(page, "Clear all that is proven").click()
    answer(page, "Quarantine")
    assert set(visible(world.root)) == {
        "Photos/0.jpg",
        "Backup/0.jpg",
        "Backup/1.jpg",
        "Photos/2.jpg",
    }


@pytest.mark.parametrize(("verb", "yes"), [("Restore", "Restore"), ("Purge", "Delete")])
def test_a_double_click_is_one_action_and_the_question_is_seen(world, page, review, verb, yes):
    hold(world, 3)
    call = review("Quarantine")

    def second_click_on(target):
        """As if it lay just where the first click was, and the user were slow."""
        target.hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)

    button(page, verb).dblclick()
    second_click_on(button(dialog(page), yes))
    expect(dialog(page)).to_contain_text(f"{yes} 1 file")
    assert len(call.state.held_table) == 3
    answer(page, yes)
    second_click_on(button(page, verb))
    assert (dialog(page).count(), items(page).count(), len(call.state.held_table)) == (0, 2, 2)


def test_a_raw_and_a_sidecar_are_counted_and_named(world, page, review):
    files = {"a.jpg": jpeg(0), "Backup/b.jpg": jpeg(0), "Backup/b.jpg.xmp": SIDECAR}
    own(world, files | {"Backup/b.CR2": b"sensor data" * 50})
    review("Duplicates", "By group")
    expect(items(page)).to_contain_text("with b.CR2")
    page.get_by_label("Quarantine b.jpg").check()
    for section, verb, yes in (
        ("By group", "Quarantine 1 ticked", "Quarantine"),
        ("Quarantine", "Purge", "Delete"),
    ):
        go(page, section)
        button(page, verb).click()
        expect(dialog(page)).to_contain_text(f"{yes} 3 files (2 companions among them)")
        expect(dialog(page)).to_contain_text("with Backup/b.jpg.xmp")
        raw = dialog(page).locator("li.companion", has_text="Backup/b.CR2")
        expect(raw).to_contain_text("No copy of it stays")
        answer(page, yes)
        expect(page.get_by_role("status")).to_contain_text("3 files")
    assert len(world.events("purged")) == 3


def test_a_plan_that_another_tab_has_made_stale_is_refused_and_shown_anew(world, page, review):
    pairs(world, 2)
    review("Duplicates")
    button(page, "Clear all that is proven").click()
    expect(dialog(page)).to_contain_text("Quarantine 2 files")
    with tab(page.context) as other:
        other.goto(page.url + "/groups")
        button(item(other, "0.jpg"), "Keep both").click()
        expect(items(other)).to_have_count(1)
    button(dialog(page), "Quarantine").click()
    expect(dialog(page)).to_contain_text("Nothing was done")
    expect(dialog(page)).to_contain_text("Quarantine 1 file,")
    expect(dialog(page).locator("li", has_text="Backup/0.jpg")).to_contain_text("marked to be kept")
    assert len(visible(world.root)) == 4
    answer(page, "Quarantine")
    assert set(visible(world.root)) == {"Photos/0.jpg", "Backup/0.jpg", "Photos/1.jpg"}


def test_keep_all_marks_all_of_a_large_group_and_the_marks_can_be_lifted(world, page, review):
    own(world, {f"{n}.jpg": jpeg(0) for n in range(55)})
    call = review("Duplicates", "By group")
    button(page, "Keep all 55").click()
    expect(page.get_by_text("There are no duplicates to move.")).to_be_visible()
    assert len(list(call.state.kept.listed())) == 55
    go(page, "Kept")
    button(page, "Lift the mark of 0.jpg").click()
    button(page, "Select all 54").click()
    button(page, "Lift selected").click()
    expect(page.get_by_text("Nothing is marked to be kept.")).to_be_visible()
    go(page, "Duplicates")
    expect(page.get_by_text(re.compile(r"^54 files, .* can go"))).to_be_visible()


def test_a_burst_is_one_group_and_a_frame_is_purged_against_what_stays(world, page, review):
    # The ends of it are far apart, the names are out of order, and the small one is sharp too.
    frames = {"d.jpg": frame(0, 1.5, 1), "c.jpg": frame(12, 1.5, 2), "b.jpg": frame(24, 0, 3)}
    own(world, frames | {"a.jpg": frame(36, 1.5, 4), "e.jpg": frame(6, 0, 5, (400, 300))})
    review("Similar")
    expect(page.get_by_text("b.jpg is suggested, since it is the sharpest")).to_be_visible()
    assert items(page).count() == 1
    assert page.locator(".card strong").all_inner_texts() == [f"{n}.jpg" for n in "dcbae"]
    page.get_by_label("Quarantine d.jpg").check()
    button(page, "Quarantine 1 ticked").click()
    expect(dialog(page)).to_contain_text("No copy of it stays")
    answer(page, "Quarantine")
    button(page, "Make keeper: c.jpg").click()
    button(page, "Quarantine the other 3").click()
    answer(page, "Quarantine")
    go(page, "Quarantine")
    first = page.get_by_role("article", name="d.jpg")
    expect(first.locator(".card").last).to_contain_text("c.jpg")
    button(first, "Purge").click()
    answer(page, "Delete")
    assert [event["path"] for event in world.events("purged")] == [str(world.root / "d.jpg")]
    assert set(visible(world.root)) == {"c.jpg"}


def test_a_restored_file_whose_name_is_taken_tells_its_new_one(world, held, page, review):
    put(held[1], jpeg(1))
    review("Quarantine")
    button(page, "Restore").click()
    expect(dialog(page)).to_contain_text("Its name is taken")
    button(dialog(page), "Restore").click()
    expect(dialog(page)).to_contain_text("back beside it as a (restored).jpg")
    assert visible(held[1].parent) == {"a.jpg": jpeg(1), "a (restored).jpg": jpeg(0)}


def test_a_keeper_that_is_lost_or_offline_is_explained(world, page, review):
    drive = world.base / "drive"
    keeper, _ = world.put("a.jpg", jpeg(0)), put(drive / "b.jpg", jpeg(1))
    world.once(world.root, drive)
    world.put("inbox/a.jpg", jpeg(0)), world.put("inbox/b.jpg", jpeg(1))
    world.once(world.root, drive)
    review("Quarantine")
    expect(button(item(page, "a.jpg"), "Purge")).to_be_enabled()
    keeper.unlink()
    drive.rename(world.base / "unplugged")
    drive.mkdir()
    expect(item(page, "a.jpg")).to_contain_text(re.compile("Keeper lost.*deleted.*Restore it"))
    expect(item(page, "b.jpg")).to_contain_text(re.compile("Keeper offline.*Plug that in"))
    page.get_by_label("Reason").select_option("Its keeper is lost or offline")
    button(page, "Select all 2 that match").click()
    button(page, "Purge selected").click()
    expect(dialog(page)).to_contain_text(re.compile("Nothing to purge.*2 files stay"))


def test_it_is_worked_by_keyboard_alone_and_the_focus_moves_to_the_next_item(world, page, review):
    pairs(world, 4)
    review("Duplicates", "By group")

    def keys(*presses, question=""):
        for key in presses:
            page.keyboard.press(key)
        if question:
            expect(button(dialog(page), question)).to_be_visible()
            if question == "Delete":
                expect(button(dialog(page), "Cancel")).to_be_focused()
                page.keyboard.press("Tab")
            expect(button(dialog(page), question)).to_be_focused()
            page.keyboard.press("Enter")

    page.get_by_label("Sort").select_option("name")
    expect(items(page)).to_contain_text([f"{n}.jpg" for n in range(4)])
    page.get_by_label("Search").focus()
    keys("Enter", "n", "k")
    expect(item(page, "2.jpg")).to_be_focused()
    keys("q", question="Quarantine")
    expect(item(page, "3.jpg")).to_be_focused()
    keys("2", "q", question="Quarantine")
    expect(item(page, "0.jpg")).to_be_focused()
    keys("Tab", "Tab", "Tab", "Enter", question="Quarantine")
    expect(page.get_by_role("heading", name="Duplicates")).to_be_focused()
    assert {"Backup/1.jpg", "Backup/3.jpg"} == {n for n in visible(world.root) if "Backup" in n}

    page.locator("nav a", has_text="Quarantine").press("Enter")
    expect(items(page)).to_have_count(3)
    keys("n", "r", question="Restore")
    expect(item(page, "3.jpg")).to_be_focused()
    keys("Delete", question="Delete")
    expect(item(page, "2.jpg")).to_be_focused()


def test_any_two_files_are_compared_and_back_closes_that(world, page, review):
    turned = encode(decode(jpeg(0)).rotate(90, expand=True), quality=70)
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "<b>Our hut</b>"
    captioned = encode(decode(jpeg(0)), quality=70, exif=exif)
    own(world, {"a.jpg": jpeg(0), "Backup/b.jpg": turned, "Backup/c.jpg": captioned})
    review("Duplicates", "By group")
    button(page, "Compare b.jpg").click()
    page.get_by_role("combobox", name="First").select_option(label="c.jpg (Backup)")
    expect(dialog(page)).to_contain_text("shown aligned")
    caption = page.get_by_role("row", name="Description").get_by_role("cell")
    expect(caption).to_have_text(["<b>Our hut</b>", "none"])
    expect(page.get_by_role("row", name="Folder")).to_have_count(0)
    button(page, "Difference").click()
    page.keyboard.press("z")
    expect(page.locator(".stage.zoomed img")).to_have_js_property("naturalWidth", 480)
    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        close()
        expect(dialog(page)).to_have_count(0)
        assert page.url.endswith("#duplicates/groups")
        page.go_forward()
        expect(dialog(page)).to_be_visible()


def test_folders_are_preferred_kept_merged_and_cleared_and_that_is_undone(world, page, review):
    files = {f"{top}/{n}.jpg": jpeg(n) for top in ("Photos", "Backup") for n in range(2)}
    files |= {"Photos/2.jpg": jpeg(2), "Downloads/2.jpg": jpeg(2), "Downloads/2.jpg.json": b"{}"}
    own(world, files := files | {"Photos/3.jpg": jpeg(3), "WhatsApp/3.jpg": jpeg(3)})
    review("Duplicates")
    expect(item(page, "Backup")).to_contain_text(re.compile("All 2 files.*in Photos.*left empty"))
    button(page, "Prefer Backup").click()
    expect(page.get_by_text(re.compile("^2 of 4 files.*are in Backup"))).to_be_visible()
    button(page, "Preferred: Backup").click()
    button(page, "Keep WhatsApp").click()
    expect(page.get_by_text(re.compile("^2 files, .* can go"))).to_be_visible()
    page.get_by_label("Merge tags").check()
    button(page, "Clear Downloads").click()
    expect(dialog(page)).to_contain_text("Add 1 file")
    answer(page, "Quarantine")
    assert visible(world.root)["Photos/2.jpg.json"] == b"{}"
    assert (visible(world.root / "Downloads"), len(visible(world.root / "Backup"))) == ({}, 2)
    button(page, "Undo last batch").click()
    answer(page, "Undo")
    assert visible(world.root) == files
    expect(button(page, "Clear Downloads")).to_be_visible()


def test_long_work_shows_its_progress_outlives_a_reload_and_can_be_stopped(world, page, review):
    hold(world, 4)
    call = review("Quarantine")
    button(page, "Select all 4").click()
    button(page, "Restore selected").click()
    with call.state.mover.exclusive():  # so that the first step lasts
        button(dialog(page), "Restore").click()
        expect(dialog(page)).to_contain_text("Restoring: 0 of 4")
        page.reload()
        button(page, "Show progress").click()
        button(dialog(page), "Stop").click()
        expect(button(dialog(page), "Stopping…")).to_be_visible()
    expect(dialog(page)).to_contain_text(re.compile("Restored 1 file.*with 3 to go"))
    assert len(call.state.held_table) == 3


def test_query_shows_the_picture_and_answers_in_a_sentence(world, page, review):
    own(world, {TAG: jpeg(0), "small.jpg": encode(decode(jpeg(1)), quality=70)})
    review("Query")
    for data, said in (
        (encode(decode(jpeg(0)), quality=70), f"Yes. You have it as {TAG}"),
        (jpeg(0), "Yes. You have this very file"),
        (jpeg(1), "Partly. You have the picture as small.jpg, but keep this file too"),
        (b"words", "not a picture"),
        (jpeg(2), "No. Nothing in your library matches it."),
    ):
        given = {"name": "q.jpg", "mimeType": "image/jpeg", "buffer": data}
        page.locator("input[type=file]").set_input_files(given)
        expect(page.locator("main")).to_contain_text(said)
    expect(page.locator(".yours img")).to_have_js_property("naturalWidth", 480)
    go(page, "Overview")
    drop = """(bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.jpg"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, list(jpeg(1)))
    button(page, "Compare small.jpg").click()
    expect(dialog(page)).to_contain_text("Second · Yours: dropped.jpg")
    expect(dialog(page)).to_contain_text("The second against the first")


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
def test_all_fits_a_phone_and_axe_finds_nothing_serious(world, page, review, size, scheme):
    long = "a_name_with_no_space_to_break_at_" * 3
    own(world, {f"{long}/{long}.jpg": jpeg(0), f"Backup/{long}/b.jpg": jpeg(0), "k.jpg": jpeg(1)})
    own(world, {f"{long}.jpg": jpeg(0), "k2.jpg": jpeg(1), "f.jpg": frame(0), "g.jpg": frame(6)})
    world.cli("keep", world.root / "f.jpg", world.root / "k.jpg")
    own(world, {"h.jpg": frame(12)})
    (world.root / "k.jpg").unlink()
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    review("Overview")

    def check(ready):
        expect(page.get_by_text(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], ready
        assert size is DESKTOP or not page.evaluate(_UNFIT), ready
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        serious = (each for each in found if each["impact"] in ("serious", "critical"))
        assert not [(each["id"], each["nodes"][0]["html"]) for each in serious], ready

    check("Recent events")
    for link, ready in (
        ("Duplicates", "can go"),
        ("By group", "is suggested"),
        ("Similar", "is suggested"),
        ("Kept", "Lift"),
        ("Query", "Drop or paste"),
        ("Quarantine", "Keeper lost"),
    ):
        go(page, link)
        if link == "Quarantine":
            page.get_by_label("Select this page").check()
            if size is PHONE:
                button(page, "Filters").click()
        check(ready)
    button(item(page, long), "Compare").click()
    check("The second against the first")
    page.go_back()
    button(page, "Purge selected").click()
    check("This cannot be undone")
    answer(page, "Cancel")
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
        click("button", "Clear all that is proven")
        click("dialog//button", "Quarantine")
        find("p", "There are no duplicates")
        assert not visible(world.root / "Backup")
        click("nav/a", "Quarantine")
        click("button", "Compare")
        find("strong", "The second against the first")
        picture = browser.find_element("css selector", ".stage img")
        wait_until(lambda: picture.get_property("naturalWidth") == 480)
        browser.execute_script("history.back()")
        click("button", "Restore")
        click("dialog//button", "Restore")
        find("span", "Restored 1 file")
        click("button", "Purge")
        click("dialog//button", "Delete")
        find("p", "Nothing is held")
    assert (len(visible(world.root)), len(world.events("purged"))) == (3, 1)
