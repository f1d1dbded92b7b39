"""`dedupd import --review`, by its requests."""

import glob
import io
import os
import shutil
import sys
import zipfile
from contextlib import contextmanager

import pytest
from archives import PACKERS, zipped
from commands import drive
from import_page import DRIVE, LIBRARY, is_called_safe, named, old_drive, reviewing
from pictures import decode, encode, put
from systems import not_on_windows
from tagged import picture, sidecar, takeout
from world import visible, wait_until


def added(world):
    return {os.path.basename(event["path"]) for event in world.events("added")}


def test_the_plan_and_the_verdict_are_the_terminals_with_exclude_and_include(world):
    card = old_drive(world, **{"letter.txt": b"Dear all", "Trip/b.jpg.xmp": sidecar("sea")})
    options = card, "--to", world.root, "--merge", "--layout", "%Y", "--rest", world.base / "rest"
    as_typed = "--include", "private", "--exclude", glob.escape(str(card / "Trip/b.jpg"))
    lines = world.json("import", *options, *as_typed, code=1)
    with reviewing(world, *options, code=0) as page:
        assert set(page.items()) == {"a.jpg", "b.jpg", "c.jpg", "d.jpg"}
        assert set(page.items("dates")) == {"c.jpg", "d.jpg"}
        [(name, change)] = page.items("changes").items()
        assert (name, change["replaces"], change["ours"]["width"]) == ("poor.jpg", True, 160)
        page.tick("b.jpg", False)
        page.post("kinds/private", ticked=True)
        page.post("private", shown=True)
        shown = [(e["action"], str(world.base / e["path"])) for e in page.list("files")["lines"]]
        assert shown == [(line["event"].removeprefix("would "), line["path"]) for line in lines]
        assert visible(world.root) == LIBRARY
        now = page.confirm()
        assert now["report"]["totals"]["add"]["files"] == len(world.events("added"))
    assert [event["path"] for event in world.events("added")] == [p for a, p in shown if a == "add"]
    assert visible(world.root)["Old/poor.jpg"] == DRIVE["Misc/poor.jpg"]
    verdict = now["verdict"]["lines"][-1]
    assert verdict.startswith("It is safe to wipe") and "2 left out by unticking" in verdict
    assert verdict in page.said and not world.findings()
    assert "It is safe to wipe" in world.cli("missing", card, *options[-2:], *as_typed[2:]).out


@pytest.mark.slow
def test_unticking_excludes_exactly_those_files_whatever_their_names(world):
    names = ["[ab].jpg", "a.jpg", "b.jpg", "~.jpg", "é .jpg"]
    if sys.platform == "linux":
        names += ["*.jpg", "?.jpg", "A.jpg", "back\\slash.jpg", "line\nend.jpg", "\udcff.jpg"]
    files = {f"x/{name}": picture(n) for n, name in enumerate(names)} | {"y/~.jpg": picture(20)}
    card = drive(world, {}, files)
    with reviewing(world, card, "--to", world.root, code=0) as page:
        items = page.items(folder=page.list("new")["folders"][0]["id"])
        for name in set(names) - {"a.jpg", "b.jpg"}:
            page.tick_item(items[name], False)
        page.confirm()
    assert set(visible(world.root).values()) == {
        files[n] for n in ("x/a.jpg", "x/b.jpg", "y/~.jpg")
    }


@pytest.mark.slow
def test_a_folders_tick_gives_up_only_the_pictures_that_it_showed(world):
    card = old_drive(world, **{"Trip/letter.txt": b"Dear all", "Other/a.jpg": DRIVE["Trip/a.jpg"]})
    with reviewing(world, card, "--to", world.root, code=1) as page:

        def folders():
            return {each["label"]: each for each in page.list("new")["folders"]}

        first = "Trip" if folders()["Trip"]["count"] == 3 else "Other"
        trip = folders()["Trip"]
        put(card / "Trip/late.jpg", picture(9))
        page.post("again")
        page.post("ticks", 409, id=trip["id"], as_shown=trip["as_shown"], ticked=False)
        for name in {first, "Trip"}:
            page.post("ticks", **folders()[name] | {"ticked": False})
        assert folders()[first]["ticked"] == 0
        [note] = page.items(folder=folders()[first]["id"])["a.jpg"]["warnings"]
        assert "still imported" in note
        page.tick("c.jpg", True)
        now = page.confirm()
        assert set(page.items("left-other")) == {"letter.txt"}
    assert added(world) == {"a.jpg", "c.jpg", "d.jpg", "poor (2).jpg"}
    assert now["verdict"]["lines"][-1].startswith("Do not wipe")


def test_a_plan_that_is_not_the_one_shown_is_refused(world):
    card = old_drive(world)
    with reviewing(world, card, "--to", world.root, code=1) as page:
        first = page.now()["plan"]["version"]
        page.tick("a.jpg", False)
        page.post("confirm", 409, version=first)
        page.post("undo", 409, version=first)
        for change in ({"Trip/late.jpg": picture(9)}, {"Trip/b.jpg": picture(10)}):
            put(card / next(iter(change)), *change.values())
            now = page.confirm()
            assert (now["stage"], added(world)) == ("choosing", set())
            assert "has changed" in now["notice"] and "late.jpg" in page.items()
        version = now["plan"]["version"]
        assert page.post("confirm", version=version)["stage"] == "over"
        page.post("confirm", 409, version=version)
        page.post("kinds/private", 409, ticked=True)
    assert len(world.events("added")) == len(added(world)) == 5


def test_nothing_of_a_private_picture_is_sent_until_it_is_asked_for(world):
    with reviewing(world, old_drive(world), "--to", world.root) as page:

        def all_that_is_sent():
            lists = ("files", "changes", "dates", "left-private")
            return str([page.now(), page.items(), *map(page.list, lists)])

        assert page.now()["left"] == {"private": 2} and "secret" not in all_that_is_sent()
        page.post("private", shown=True)
        secret = page.items("left-private")["secret.jpg"]["file"]
        assert page.picture(secret).headers["Cache-Control"] == "no-store"
        assert decode(page.picture(secret).data).size == (100, 75)
        page.post("private", shown=False)
        assert page.post("kinds/private", ticked=True)["private"]["hidden"] == 1
        assert page.picture(secret).status == 404
        assert "secret" not in all_that_is_sent() and secret["id"] not in all_that_is_sent()
        page.confirm()
    assert "secret.jpg" in added(world)


@pytest.mark.slow
def test_it_serves_only_the_pictures_that_it_lists(world):
    card = old_drive(world)
    with reviewing(world, card, "--to", world.root, "--merge", code=1) as page:
        change, own = page.items("changes")["poor.jpg"], page.items()["a.jpg"]["file"]
        assert {page.picture(each).status for each in (own, change["ours"])} == {200}
        assert page.picture({"id": "a.jpg"}).status == 404
        assert page.call("GET", "/api/status").status == 404
        assert page.call("GET", f"/page/pictures/{own['id']}", headers={}).status == 401
        put(card / "Trip/a.jpg", picture(9))
        assert page.picture(own).status == 404
    assert "Do not wipe" in page.said and visible(world.root) == LIBRARY


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["zip", "tar", "tgz"])
def test_pictures_in_archives_are_shown_and_can_be_unticked(world, kind):
    inner = zipped({"c.jpg": picture(4)})
    files = {"z/b.jpg": picture(3), "y/a.jpg": picture(2), "inner.zip": inner}
    archive = put(world.base / f"old.{kind}", PACKERS[kind](files))
    with reviewing(world, archive, "--to", world.root, code=0) as page:
        wait_until(lambda: all(e["file"]["state"] == "there" for e in page.items().values()))
        drawn = {name: decode(page.picture(e["file"]).data) for name, e in page.items().items()}
        for name, seed in (("a.jpg", 2), ("b.jpg", 3), ("c.jpg", 4)):
            ours, real = (e.resize((4, 3)).tobytes() for e in (drawn[name], decode(picture(seed))))
            assert max(abs(a - b) for a, b in zip(ours, real, strict=True)) < 10
        page.tick("b.jpg", False)
        page.confirm()
    assert set(visible(world.root).values()) == {picture(2), picture(4)}


@pytest.mark.slow
def test_undo_reverses_it_and_the_verdict_does_not_outlive_that(world):
    options = old_drive(world), "--to", world.root, "--merge", "--include", "private"
    with reviewing(world, *options, code=1) as page:
        assert page.confirm()["verdict"]["lines"][-1].startswith("It is safe to wipe")
        now = page.undo()
        assert (now["stage"], now["verdict"], visible(world.root)) == ("choosing", None, LIBRARY)
        assert now["report"]["totals"]["remove"]["files"] == len(world.events("removed"))
        assert page.confirm()["can_undo"]
        world.cli("undo", "--yes")
        now = page.settled()
        assert now["verdict"]["lines"][-1].startswith("Do not wipe") and not now["can_undo"]
        page.post("undo/plan", 409)
        page.post("back")
        assert "a.jpg" in page.items()
    assert visible(world.root) == LIBRARY and not world.findings()


@pytest.mark.slow
def test_undo_keeps_what_the_source_no_longer_has(world):
    card = drive(world, LIBRARY, {"a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        page.confirm()
        version = page.call("POST", "/page/import/undo/plan").json["version"]
        shutil.rmtree(card)
        page.post("undo", 409, version=version)
        assert page.undo()["report"]["failed"]["count"] == 1
    assert picture(2) in visible(world.root).values()


@pytest.mark.slow
def test_unticking_all_is_no_verdict_and_makes_no_library(world):
    card, to = drive(world, LIBRARY, {"a.jpg": picture(2)}), world.base / "new"
    with reviewing(world, card, "--to", to, code=1) as page:
        assert page.tick("a.jpg", False)["plan"]["totals"] == {}
    assert not to.exists() and "safe to wipe" not in page.said


def test_options_that_contradict_it_are_refused(world):
    command = "import", old_drive(world), "--to", world.root
    assert "--yes" in world.cli(*command, "--review", "--yes", code=2).err
    assert "--review" in world.cli(*command, "--no-browser", code=2).err


def test_an_unticked_replacement_does_not_happen_from_an_identical_file(world):
    card = drive(world, LIBRARY, {"2011/poor.jpg": picture(1), "Misc/poor.jpg": picture(1)})
    with reviewing(world, card, "--to", world.root, "--merge", code=0) as page:
        [pair] = page.list("changes")["items"]
        assert pair["repeats"] == 1
        assert page.tick("poor.jpg", False, "changes")["plan"]["totals"] == {}
        page.confirm()
    assert visible(world.root) == LIBRARY


def test_an_unticked_replacement_warns_of_a_file_that_has_more_and_still_replaces(world):
    files = {f"{name}.jpg": picture(1) for name in "ab"}
    card = drive(world, LIBRARY, files | {f"{name}.jpg.xmp": sidecar(name) for name in "ab"})
    with reviewing(world, card, "--to", world.root, "--merge") as page:
        [first] = [name for name, each in page.items("changes").items() if each["replaces"]]
        page.tick(first, False, "changes")
        [other] = files.keys() - {first}
        [warning] = page.items("changes")[first]["warnings"]
        assert warning == f"your file is still replaced, from {card / other}"
        assert page.tick(other, False, "changes")["plan"]["totals"] == {}
        assert not any(each["warnings"] for each in page.items("changes").values())


def test_a_folder_counts_the_hidden_private_pictures_that_its_tick_leaves_alone(world):
    with reviewing(world, old_drive(world), "--to", world.root, "--include", "private") as page:

        def folders():
            return {each["label"]: each for each in page.list("new")["folders"]}

        page.post("ticks", **folders()["Home"] | {"ticked": False})
        home, trip = folders()["Home"], folders()["Trip"]
        assert (home["ticked"], home["hidden"], trip["hidden"]) == (0, 1, 0)
        page.post("private", shown=True)
        assert (folders()["Home"]["ticked"], folders()["Home"]["hidden"]) == (1, 0)
        page.tick("secret.jpg", False)
        page.post("private", shown=False)
        assert folders()["Home"]["hidden"] == 0


def test_the_thumbnail_of_an_unticked_picture_is_given_up_with_it(world):
    thumbnail = encode(decode(picture(2)).resize((120, 90)), quality=80)
    files = {"f0001234.jpg": picture(2), "t0001234.jpg": thumbnail, "f0005678.jpg": picture(3)}
    card = drive(world, {}, {f"recup_dir.1/{name}": data for name, data in files.items()})
    with reviewing(world, card, "--to", world.root) as page:
        assert set(page.items()) == {"f0001234.jpg", "f0005678.jpg"}
        left_out = page.tick("f0001234.jpg", False)["left"]
        now = page.confirm()
        assert not left_out and is_called_safe(now, card)
        put(card / "recup_dir.1/t0001234.jpg", picture(4))
        assert not is_called_safe(page.settled(), card)


def test_left_out_lists_an_archives_comment(world):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", picture(2))
        archive.comment = b"Grandma, second from the left"
    source = put(world.base / "old.zip", file.getvalue())
    with reviewing(world, source, "--to", world.root, code=1) as page:
        before, after = page.now()["left"], page.confirm()["left"]
    assert before == after == {"adds": 1}


def test_the_plan_of_an_undo_does_not_name_a_private_picture(world):
    locked = takeout("At the clinic", title="secret.jpg", inLockedFolder=True)
    card = old_drive(world, **{"Home/secret.jpg.json": locked})
    with reviewing(
        world, card, "--to", world.root, "--include", "private", "--layout", "%Y"
    ) as page:
        page.confirm()
        shutil.rmtree(card)
        shown = page.call("POST", "/page/import/undo/plan").json
    assert "secret" not in str(shown)


@contextmanager
def files_of_at_most(size):
    """As on FAT32, for the processes that start meanwhile."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@not_on_windows("Windows cannot limit the size of the files that a process writes")
def test_a_ticked_picture_that_could_not_be_copied_is_not_given_up_by_ignore(world):
    large = picture(2) + bytes(range(256)) * (40 << 10)
    files = {"a.jpg": large, "a.jpg.json": takeout("", trashed=True), "b.jpg": picture(3)}
    card = drive(world, {}, files)
    options = "--to", world.root, "--ignore", "deleted"
    with files_of_at_most(8 << 20), reviewing(world, card, *options, code=None) as page:
        page.post("kinds/deleted", ticked=True)
        assert page.items()["a.jpg"]["ticked"]
        now = page.confirm()
        assert now["report"]["failed"]["count"] and large not in visible(world.root).values()
        assert not is_called_safe(now, card), now["verdict"]["lines"]


@pytest.mark.parametrize("where", ["json", "trash"])
def test_a_private_picture_that_is_also_deleted_is_not_shown_unasked(world, where):
    folder = "Home" if where == "json" else ".Trash-1000/files/Home"
    said = takeout("", inLockedFolder=True, **{"trashed": True} if where == "json" else {})
    files = {f"{folder}/a.jpg": picture(6), f"{folder}/a.jpg.json": said, "b.jpg": picture(3)}
    with reviewing(world, drive(world, {}, files), "--to", world.root) as page:
        assert not page.list("left-deleted")["items"] and not page.now()["private"]["shown"]
        page.post("kinds/deleted", ticked=True)
        page.confirm()
    assert list(visible(world.root).values()) == [picture(3)]


def test_a_picture_in_a_trash_that_may_be_private_is_not_shown_unasked(world):
    locked = takeout("", title="a.jpg", inLockedFolder=True)
    files = {"a.jpg": picture(6), "a.jpg.json": locked, "a-golygwyd.jpg": picture(7)}
    files["b.jpg"] = picture(3)
    card = drive(world, {}, {f".Trash-1000/files/{name}": data for name, data in files.items()})
    with reviewing(world, card, "--to", world.root) as page:
        assert set(page.items("left-deleted")) == {"b.jpg"}
        page.post("kinds/deleted", ticked=True)
        assert set(page.items()) == {"b.jpg"}
        page.post("private", shown=True)
        assert "a-golygwyd.jpg" in page.items("left-private")
        page.confirm()
    assert list(visible(world.root).values()) == [picture(3)]


def answer_to_tick(page, shown, ticked):
    """The server has had no time to plan again."""
    asked = named(shown) if "file" in shown else shown
    return page.call("POST", "/page/import/ticks", asked | {"ticked": ticked}).json


@pytest.mark.parametrize("layout", [(), ("--layout", "%Y")])
def test_a_tick_is_answered_with_the_plan_that_is_then_made_and_carried_out(world, layout):
    card = old_drive(world, **{"Trip/b.jpg.xmp": sidecar("sea"), "Sea trip/e.jpg": picture(8)})
    with reviewing(world, card, "--to", world.root, "--merge", *layout) as page:
        plans = [page.now()["plan"]]
        for name, ticked in [("b.jpg", 0), ("e.jpg", 0), ("e.jpg", 1), ("b.jpg", 1)]:
            plans.append(answer_to_tick(page, page.items()[name], bool(ticked))["plan"])
            assert plans[-2] != plans[-1] == page.settled()["plan"] and not page.now()["notice"]
        assert plans[-1] == plans[0]
        [trip] = [each for each in page.list("new")["folders"] if each["label"] == "Trip"]
        plan = answer_to_tick(page, trip, False)["plan"]
        shown = [e["path"] for e in page.list("files")["lines"] if e["action"] == "add"]
        assert page.post("confirm", version=plan["version"])["report"]["totals"] == plan["totals"]
    assert {e["path"] for e in world.events("added")} == {str(world.base / p) for p in shown}
    assert added(world).isdisjoint({"a.jpg", "b.jpg", "b.jpg.xmp", "c.jpg"})


def test_a_tick_that_does_more_than_was_foreseen_copies_nothing_unseen(world):
    files = {f"{n}/a.jpg": picture(n, taken="2011:05:06 10:00:00") for n in (2, 3)}
    with reviewing(world, drive(world, {}, files), "--to", world.root, "--layout", "%Y") as page:
        first = page.items(folder=page.list("new")["folders"][0]["id"])["a.jpg"]
        foreseen = answer_to_tick(page, first, False)["plan"]  # the other is still `a (2).jpg`
        page.call("POST", "/page/import/confirm", {"version": foreseen["version"]})
        now = page.settled()
        assert (now["stage"], visible(world.root)) == ("choosing", {}) and now["notice"]
        assert answer_to_tick(page, first, True)["plan"] is None  # its name is taken
        page.settled()
        page.tick_item(first, False)
        page.confirm()
    assert visible(world.root) == {"2011/a.jpg": files["3/a.jpg"]}


def test_a_tick_of_a_repeat_waits_for_the_plan(world):
    card = drive(world, {}, {"a.jpg": picture(2), "b.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        for _ in range(2):  # the second is named in the warning of the first
            [item] = [each for each in page.items().values() if each["ticked"]]
            assert answer_to_tick(page, item, False)["plan"] is None
            page.settled()


def test_a_private_picture_that_is_ticked_again_can_be_hidden_at_once(world):
    with reviewing(world, old_drive(world), "--to", world.root, "--include", "private") as page:
        page.post("private", shown=True)
        page.tick("secret.jpg", False)
        assert answer_to_tick(page, page.items()["secret.jpg"], True)["plan"]
        page.call("POST", "/page/import/private", {"shown": False})
        assert "secret" not in str(page.list("files"))
