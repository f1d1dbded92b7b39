"""The review page's viewer, its videos, damaged files and its lookup, in a real browser."""

import re

import pytest
from movies import frames, movie, shrunk, sound
from pictures import decode, encode, jpeg, photo
from PIL import ExifTags, Image
from playwright.sync_api import expect
from review_page import TAG, answer, button, go, item, items, own, viewer
from tagged import sidecar
from world import visible

pytestmark = pytest.mark.slow


def row(page, label):
    heading = page.get_by_role("rowheader", name=label)
    return viewer(page).get_by_role("row").filter(has=heading).get_by_role("cell")


def test_any_two_files_are_flipped_zoomed_and_compared_and_back_closes_that(world, page, review):
    turned = encode(decode(jpeg(0)).rotate(90, expand=True), quality=70)
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "<b>Our hut</b>"
    captioned = encode(decode(jpeg(0)), quality=70, exif=exif)
    own(world, {"a.jpg": jpeg(0), "Backup/b.jpg": turned, "Backup/c.jpg": captioned})
    review("Duplicates", "By picture")
    button(page, "View b.jpg").click()
    expect(viewer(page)).to_contain_text("shown turned to match")
    shown, caption = page.locator("figure:visible .frame"), page.locator("figcaption:visible")
    whole = shown.bounding_box()
    assert whole["width"] > whole["height"]

    page.mouse.move(400, 300)
    page.mouse.wheel(0, -500)
    expect(page.locator("figure:visible .zoomed")).to_be_visible()
    zoomed = shown.bounding_box()
    page.mouse.down()
    page.mouse.move(340, 260)
    page.mouse.up()
    page.keyboard.press("f")
    expect(caption).to_contain_text("Keeper a.jpg")
    assert zoomed["width"] > 2 * whole["width"]
    moved = zoomed | {"x": zoomed["x"] - 60, "y": zoomed["y"] - 40}
    assert shown.bounding_box() == pytest.approx(moved, abs=2)

    page.keyboard.press("s")
    expect(caption).to_contain_text(["Keeper", "b.jpg"])
    button(page, "Show b.jpg").click()
    page.get_by_role("combobox", name="Compare with").select_option(label="Backup/c.jpg")
    expect(row(page, "Description")).to_have_text(["<b>Our hut</b>", "none"])
    expect(row(page, "Folder")).to_have_count(0)
    button(page, "Difference").click()
    expect(shown.locator("img").last).to_have_js_property("naturalWidth", 480)
    assert caption.evaluate("(legend) => legend.scrollWidth <= legend.clientWidth")
    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        close()
        expect(viewer(page)).to_have_count(0)
        assert page.url.endswith("#duplicates/groups")
        page.go_forward()
        expect(viewer(page)).to_be_visible()


def with_maker_note(image, quality, more=""):
    """A Nikon's, with two entries. Another tag before it moves it within the file."""
    entries = b"".join(bytes([0, tag, 0, 7, 0, 0, 0, 4]) + b"data" for tag in (1, 2))
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "NIKON"
    note = b"Nikon\0\2\x10\0\0MM\0*\0\0\0\x08\0\x02" + entries + bytes(4) + more.encode()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] = note
    return encode(image, quality=quality, exif=exif)


def test_a_held_file_is_shown_with_its_keepers_sidecar_and_maker_note(world, page, review):
    keeper = with_maker_note(photo(0), 92)
    own(world, {"a.jpg": keeper, "a.jpg.xmp": sidecar("Rome"), "z.jpg": jpeg(1)})
    own(world, {"inbox/z.jpg": jpeg(1)})
    own(world, {"inbox/b.jpg": with_maker_note(decode(keeper), 70, more="padding")})
    review("Quarantine")
    button(page, "View b.jpg").click()
    expect(row(page, "Related files")).to_have_text(["a.jpg.xmp", "none"])
    expect(row(page, "Keywords")).to_have_text(["Rome", "none"])
    expect(row(page, "maker note")).to_have_count(0)
    page.get_by_label("Also show what is the same").check()
    expect(row(page, "maker note")).to_have_text(["present"] * 2)
    button(viewer(page), "Restore").click()
    answer(page, "Restore")
    expect(page.locator("figcaption:visible")).to_contain_text("In the quarantine z.jpg")
    page.keyboard.press("r")
    answer(page, "Restore")
    expect(viewer(page)).to_have_count(0)


def test_a_lookup_answers_in_a_sentence_and_follows_the_disk(world, page, review):
    own(world, {TAG: jpeg(0), "small.jpg": encode(decode(jpeg(1)), quality=70)})
    review("Find a picture")
    for data, said in (
        (encode(decode(jpeg(0)), quality=70), f"Yes. You have it as {TAG}"),
        (b"words", "not a picture"),
        (jpeg(2), "No. Nothing in your library matches it."),
        (jpeg(0), "Yes. You have this very file"),
    ):
        given = {"name": "q.jpg", "mimeType": "image/jpeg", "buffer": data}
        page.locator("input[type=file]").set_input_files(given)
        expect(page.locator("main")).to_contain_text(said)
    (world.root / TAG).unlink()
    expect(page.locator(".answer .lead")).to_contain_text("No. ")
    go(page, "Overview")
    drop = """(bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.jpg"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, list(jpeg(1)))
    expect(page.locator("main")).to_contain_text("Partly. You have the picture as small.jpg, but")
    button(page, "View dropped.jpg").click()
    expect(viewer(page)).to_contain_text("dropped.jpg, compared with small.jpg")


def test_a_damaged_file_stands_beside_its_good_copy_and_is_healed(world, page, review):
    cut = {"Photos/a.jpg": jpeg(0)[:-9000], "Photos/lost.jpg": jpeg(1)[:-9000]}
    own(world, cut | {"Backup/b.jpg": jpeg(0)})
    call = review("Damaged")
    assert b"\ndedupd_damaged_files 2.0\n" in call("GET", "/metrics").data
    expect(item(page, "a.jpg").locator(".tile")).to_contain_text(
        ["Probably the good copy", "Damaged"]
    )
    expect(item(page, "lost.jpg")).to_contain_text("No good copy is known")
    expect(item(page, "lost.jpg").locator("img")).to_have_js_property("naturalWidth", 480)
    button(page, "Heal").click()
    answer(page, "Heal")
    expect(items(page)).to_have_count(1)
    assert visible(world.root) == cut | {"Photos/a.jpg": jpeg(0), "Backup/b.jpg": jpeg(0)}


def test_a_likely_copy_plays_in_step_with_its_keeper_and_one_key_accepts_it(world, page, review):
    own(world, {"Photos/a.mp4": movie(), "WhatsApp/b.mp4": shrunk(frames(0), sound(0))})
    call = review("Duplicates", "Likely copies")
    expect(page.locator(".length")).to_have_text(["0:02"] * 2)
    expect(page.locator(".thumb img").first).to_have_js_property("naturalWidth", 192)
    button(page, "View b.mp4").click()
    expect(viewer(page)).to_contain_text("0:00 / 0:02")
    page.keyboard.press("p")
    times = "[...document.querySelectorAll('video')].map((video) => video.currentTime)"
    expect(viewer(page)).to_contain_text(re.compile("0:0[12] / 0:02"))
    page.get_by_label("Time").fill("1")
    left, right = page.evaluate(times)
    assert min(left, right) >= 1 and abs(left - right) < 0.3

    address = "/" + page.locator("video").first.get_attribute("src")
    part = call(
        "GET", address, None, {"Authorization": f"Bearer {call.token}", "Range": "bytes=4-9"}
    )
    assert (part.status, part.data) == (206, movie()[4:10])
    page.keyboard.press("y")
    expect(page.get_by_role("status")).to_contain_text("Moved 1 file")
    assert set(visible(world.root)) == {"Photos/a.mp4"}
    button(viewer(page), "Close").click()
    go(page, "Quarantine")
    expect(items(page)).to_contain_text("Likely copy")
