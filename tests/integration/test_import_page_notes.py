"""The import page names all that an untick gives up, and what no plan can carry over."""

import pytest
from commands import drive, is_anywhere
from import_page import is_called_safe, reviewing
from pictures import put
from tagged import picture

CROP = b"crop=rect64(3f845bcb59418507)\nfilters=crop64=1,3f845bcb59418507;\n"


@pytest.mark.parametrize("library", [{}, {"Old/a.jpg": picture(2)}], ids=["new", "known"])
def test_left_out_is_not_empty_while_the_plan_leaves_picasas_edits_behind(world, library):
    card = drive(world, library, {"T/a.jpg": picture(2), "T/.picasa.ini": b"[a.jpg]\n" + CROP})
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        before = page.now()
        shown = str([before["notes"], page.items(), page.items("changes")])
        after = page.confirm()
    assert after["left"] and not is_called_safe(after, card)
    # With no `left`, the tab says "Nothing is left out", under a check mark.
    assert before["left"] or "Picasa" in shown, (before["counts"], after["verdict"]["lines"])


@pytest.mark.parametrize("when", ["before the import", "after the verdict"])
def test_an_untick_gives_up_no_caption_that_is_written_in_picasa_afterwards(world, when):
    ini = b"[a.jpg]\nkeywords=junk\n"
    card = drive(world, {"Old/a.jpg": picture(2)}, {"T/a.jpg": picture(2), "T/.picasa.ini": ini})
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        page.tick("a.jpg", False, "changes")
        if when == "after the verdict":
            assert is_called_safe(page.confirm(), card)
        put(card / "T/.picasa.ini", ini + b"caption=Oma on the ferry\n")
        now = page.confirm() if when == "before the import" else page.settled()
    is_lost = is_called_safe(now, card) and not is_anywhere(world, b"Oma on the ferry")
    assert not is_lost, (now["notice"], now["verdict"]["lines"])


def test_unticking_a_replacement_gives_up_no_tags_that_the_page_did_not_show(world):
    files = {"T/a.jpg": picture(1, "Grandma", taken="2011:05:06 10:00:00")}
    card = drive(world, {"Old/a.jpg": picture(1, small=True)}, files)
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        before = page.items("changes")["a.jpg"]
        page.tick_item(before, False)
        after = page.items("changes")["a.jpg"]
        now = page.confirm()
    shown = str([before["notes"], after["notes"], after["warnings"]])
    is_told = any(word in shown for word in ("keyword", "Grandma", "tags", "date"))
    is_lost = is_called_safe(now, card) and not is_anywhere(world, b"Grandma")
    assert is_told or not is_lost, (shown, now["verdict"]["lines"])
