"""`dedupd import --review`, when a source or the library changes while the page is open."""

import io
import shutil
import tarfile

import pytest
from archives import zipped
from commands import drive
from import_page import is_called_safe, reviewing
from pictures import put
from tagged import picture, sidecar
from world import visible


def test_an_untick_does_not_give_up_the_next_cards_picture_of_the_same_name(world):
    names = "DCIM/100CANON/IMG_0001.JPG", "DCIM/100CANON/IMG_0002.JPG"
    card = drive(world, {}, {names[0]: picture(2), names[1]: picture(3)})
    with reviewing(world, card, "--to", world.root) as page:
        page.tick("IMG_0002.JPG", False)
        assert is_called_safe(page.confirm(), card)
        shutil.rmtree(card / "DCIM")
        put(card / names[0], picture(4))
        put(card / names[1], picture(5))
        assert not is_called_safe(page.post("again"), card)
        page.post("back")
        now = page.confirm()
    assert picture(5) in visible(world.root).values() or not is_called_safe(now, card)


def test_a_plan_is_refused_if_an_unticked_file_has_become_another_picture(world):
    card = drive(world, {}, {"scan1.jpg": picture(2), "scan2.jpg": picture(3)})
    with reviewing(world, card, "--to", world.root) as page:
        page.tick("scan2.jpg", False)
        put(card / "scan2.jpg", picture(4))
        now = page.confirm()
    assert picture(4) in visible(world.root).values() or not is_called_safe(now, card)


def test_the_verdict_does_not_outlive_an_undo_that_leaves_some_files(world):
    card, stick = drive(world, {}, {"a.jpg": picture(2)}), world.base / "stick"
    put(stick / "b.jpg", picture(3))
    with reviewing(world, card, stick, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        stick.rename(world.base / "unplugged")
        world.cli("undo", "--yes", code=None)
        assert list(visible(world.root).values()) == [picture(3)]
        now = page.settled()
    assert (is_called_safe(now, card), page.process.returncode) == (False, 1)


def test_finish_does_not_exit_with_0_for_a_source_that_has_new_pictures_by_then(world):
    card = drive(world, {}, {"a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        put(card / "b.jpg", picture(3))
        page.settled()
        page.call("POST", "/page/import/close", {})
        page.process.wait(60)
    assert page.process.returncode == 1


def test_a_tick_for_a_picture_that_has_been_overwritten_is_refused(world):
    card = drive(world, {}, {"Trip/a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root, code=1) as page:
        folder, item = page.list("new")["here"], page.items()["a.jpg"]
        put(card / "Trip/a.jpg", picture(3))
        page.post("again")
        page.tick_item(item, False, 409)
        page.post("ticks", 409, **folder | {"ticked": False})


@pytest.mark.parametrize("name", ["a.jpg.xmp", "b.jpg.xmp", "late.jpg"])
def test_an_unticked_folder_gives_up_no_file_that_comes_or_changes_later(world, name):
    files = {"Trip/a.jpg": picture(2), "Trip/a.jpg.xmp": sidecar("sea"), "Trip/b.jpg": picture(3)}
    card = drive(world, {}, files)
    with reviewing(world, card, "--to", world.root, code=1) as page:
        page.post("ticks", **page.list("new")["here"] | {"ticked": False})
        assert is_called_safe(page.confirm(), card)
        put(card / "Trip" / name, picture(4) if name == "late.jpg" else sidecar("Grandma"))
        now = page.settled()
        assert now["verdict"]["lines"][-1].startswith("Do not wipe")
        assert name in page.items("left-other") | page.items("left-new")
        assert bool(now["notice"]) == (now["unticked"] == 1) == (name == "a.jpg.xmp")


@pytest.mark.parametrize("changed", ["card/a.jpg", "card/b.jpg", "card/old.zip", "copy"])
def test_the_exit_code_is_1_after_a_change_that_the_page_never_saw(world, changed):
    card = drive(world, {}, {"a.jpg": picture(2), "old.zip": zipped({"c.jpg": picture(4)})})
    with reviewing(world, card, "--to", world.root, code=1) as page:
        assert is_called_safe(page.confirm(), card)
        put(world.root / "a.jpg" if changed == "copy" else world.base / changed, picture(3))
    assert page.said.splitlines()[-1].startswith("Do not wipe anything: a source or the library")


def test_finish_is_refused_for_a_verdict_that_no_longer_holds(world):
    card = drive(world, {}, {"a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root, code=1) as page:
        assert is_called_safe(page.confirm(), card)
        put(card / "b.jpg", picture(3))
        assert page.post("close", 409)["verdict"]["lines"][-1].startswith("Do not wipe")


def with_a_held_copy(world, files):
    world.put("Old/kept.jpg", picture(7))
    world.put("Old/other.jpg", picture(8))
    world.once()
    world.put("Downloads/kept.jpg", picture(7))
    card = drive(world, {}, files)
    assert len(world.held()) == 1
    return card


def test_the_report_tells_of_the_file_that_the_import_put_back(world):
    card = with_a_held_copy(world, {"a.jpg": picture(2)})
    (world.root / "Old/kept.jpg").unlink()
    with reviewing(world, card, "--to", world.root) as page:
        planned = page.now()["plan"]["totals"]
        report = page.confirm()["report"]
    assert planned["restore"]["files"] == len(world.events("restored")) == 1
    assert report["totals"] == planned


def test_undo_puts_back_nothing_that_its_plan_did_not_show(world):
    card = with_a_held_copy(world, {"a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        page.confirm()
        (world.root / "Old/kept.jpg").unlink()
        world.cli("groups")  # which brings the index up to date
        assert not world.events("restored")
        shown = page.call("POST", "/page/import/undo/plan").json
        page.post("undo", version=shown["version"])
    assert len(world.events("restored")) == shown["totals"].get("restore", {"files": 0})["files"]


def test_an_unticked_replacement_does_not_give_up_a_picture_that_the_library_has_lost(world):
    library = {"Old/poor.jpg": picture(1, small=True), "Old/other.jpg": picture(0)}
    card = drive(world, library, {"poor.jpg": picture(1), "new.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        page.tick("poor.jpg", False, "changes")
        (world.root / "Old/poor.jpg").unlink()
        page.post("again")
        now = page.confirm()
        if now["stage"] == "choosing":
            now = page.confirm()
    assert picture(1) in visible(world.root).values() and is_called_safe(now, card)


@pytest.mark.parametrize("options", [(), ("--ignore", "other")])
def test_a_known_picture_that_gets_a_sidecar_while_the_page_is_open_is_merged(world, options):
    card = drive(world, {"a.jpg": picture(2)}, {"a.jpg": picture(2), "b.jpg": picture(3)})
    with reviewing(world, card, "--to", world.root, "--merge", *options) as page:
        put(card / "a.jpg.xmp", sidecar("Grandma"))
        page.post("again")
        now = page.confirm()
    assert b"Grandma" in visible(world.root).get("a.jpg.xmp", b""), now["verdict"]["lines"]


def test_the_next_cards_plan_does_not_count_the_last_cards_pictures(world):
    known = {f"IMG_000{n}.JPG": picture(n) for n in (1, 2)}
    library = {f"Wedding 1998/{name}": data for name, data in known.items()}
    card = drive(world, library, {f"DCIM/100CANON/{name}": data for name, data in known.items()})
    with reviewing(world, card, "--to", world.root) as page:
        assert is_called_safe(page.confirm(), card)
        shutil.rmtree(card / "DCIM")
        put(card / "DCIM/100CANON/IMG_0007.JPG", picture(7))
        page.settled()
        notes = page.post("back")["notes"]
        item = page.items()["IMG_0007.JPG"]
    assert (notes, "Wedding" in item["target"]) == ([], False), (item["target"], item["notes"])


def test_an_unticked_second_file_is_not_given_up_once_the_library_has_lost_its_own(world):
    library = {"Old/poor.jpg": picture(1, small=True), "Old/other.jpg": picture(0)}
    card = drive(world, library, {"poor.jpg": picture(1), "new.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        assert "the library has this picture" in str(page.items()["poor.jpg"]["notes"])
        page.tick("poor.jpg", False)
        (world.root / "Old/poor.jpg").unlink()
        assert page.confirm()["stage"] == "choosing"
        assert is_called_safe(page.confirm(), card)
    assert picture(1) in visible(world.root).values()


def test_an_untick_gives_up_no_second_member_of_the_same_name(world):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for data in (picture(2), picture(3)):  # as `tar -r` adds the next card
            (info := tarfile.TarInfo("DCIM/a.jpg")).size = len(data)
            archive.addfile(info, io.BytesIO(data))
    card = drive(world, {}, {"old.tar": file.getvalue()})
    with reviewing(world, card, "--to", world.root) as page:
        page.tick("a.jpg", False)
        assert not is_called_safe(page.confirm(), card)


@pytest.mark.parametrize("lost", ["replaced", "second file", "repeat"])
def test_an_older_tabs_untick_is_refused_once_the_other_file_is_gone(world, lost):
    library = {"Old/other.jpg": picture(0)}
    library |= {} if lost == "repeat" else {"Old/poor.jpg": picture(1, small=True)}
    files = {"a.jpg": picture(1)} | ({"Backup/a.jpg": picture(1)} if lost == "repeat" else {})
    card, merge = drive(world, library, files), ["--merge"] * (lost == "replaced")
    with reviewing(world, card, "--to", world.root, *merge) as page:
        item, folder = page.items("changes" if merge else "new")["a.jpg"], page.list("new")["here"]
        (card / "Backup/a.jpg" if lost == "repeat" else world.root / "Old/poor.jpg").unlink()
        page.post("again")  # in another tab
        assert page.items()["a.jpg"]["file"]["id"] == item["file"]["id"]
        page.tick_item(item, False, 409)
        page.post("ticks", 409, **folder | {"ticked": False})
        assert is_called_safe(page.confirm(), card)
    assert picture(1) in visible(world.root).values()


@pytest.mark.parametrize("change", ["overwritten", "deleted"])
def test_an_untick_ends_when_the_file_that_was_still_imported_changes(world, change):
    card = drive(world, {}, {"a.jpg": picture(2), "b.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        [first] = page.items()
        [other] = {"a.jpg", "b.jpg"} - {first}
        page.tick(first, False)
        assert page.items()[first]["warnings"] == [
            f"the same picture is still imported, from {card / other}"
        ]
        put(card / other, picture(3)) if change == "overwritten" else (card / other).unlink()
        assert "not given up" in page.post("again")["notice"]
        assert (page.items()[first]["ticked"], page.items()[first]["warnings"]) == (True, [])
        assert is_called_safe(page.confirm(), card)
    assert picture(2) in visible(world.root).values()
