"""What lies behind the review page, asked as the page asks."""

import json
import subprocess

import pytest
from page_requests import EVERYTHING, confirm, groups, id_of, pick, plan
from pictures import decode, encode, jpeg, put
from serving import serving
from systems import own
from tagged import picture, sidecar, takeout
from world import visible, wait_until

from dedupd.daemon.policy.objections import Why, because
from dedupd.daemon.web.page.lists import held as held_list


def indexed(world, files):
    for name, data in files.items():
        world.put(name, data)
    world.once()


def test_a_plan_changes_nothing_until_it_is_confirmed_as_it_was_shown(world):
    indexed(world, {f"{top}/{n}.jpg": jpeg(n) for top in ("Photos", "Backup") for n in range(2)})
    with serving(world) as call:
        groups(call)
        dropped, shown = (plan(call, "quarantine/duplicates", EVERYTHING) for _ in range(2))
        call("DELETE", f"/page/actions/{dropped['id']}")
        assert not confirm(call, dropped)["result"]["totals"]
        world.put("Backup/0.jpg.xmp", b"a sidecar that has just been written")
        anew = confirm(call, shown)
        assert [file["path"] for file in anew["plan"]["files"]] == [own("Backup/1.jpg")]
        assert confirm(call, shown)["stage"] == "shown"
        assert len(visible(world.root)) == 5
        assert confirm(call, anew)["result"] == confirm(call, anew)["result"]
    assert [event["path"] for event in world.events("quarantined")] == [
        own(f"{world.root}/Backup/1.jpg")
    ]


def test_the_last_of_a_group_cannot_go_even_from_two_tabs(world):
    edited = decode(jpeg(0)).copy()
    edited.paste((250, 0, 0), (400, 300, 420, 320))
    indexed(world, {"a.jpg": jpeg(0), "b.jpg": encode(edited, quality=92)})
    with serving(world) as call:
        [group] = groups(call, "similar")
        [region] = [file["region"] for file in group["files"] if "region" in file]
        assert region[0] > 0.75
        ids = [file["id"] for file in group["files"]]
        asked = (pick(call, group, keeper=id, others=True, name="similar") for id in ids)
        first, second = [plan(call, "quarantine/similar", each) for each in asked]
        assert confirm(call, second)["result"]["totals"]["move"]["files"] == 1
        assert not confirm(call, first)["plan"]["can_go_ahead"]
    assert set(visible(world.root)) == {"b.jpg"}


@pytest.mark.parametrize("change", ["keeper", "tick", "content", "name"])
def test_a_group_that_is_not_as_it_was_displayed_gets_no_plan(world, change):
    indexed(world, {f"{top}/a.jpg": jpeg(0) for top in ("Photos", "Backup", "Downloads")})
    with serving(world) as call:
        [group] = groups(call)
        displayed, copy = pick(call, group), id_of(group, "Backup/a.jpg")
        assert len(planned(call, displayed)) == 2
        if change == "content":
            world.put("Backup/a.jpg", jpeg(1))
        elif change == "name":
            displayed["selection"]["ids"] = [group["as_shown"].rpartition("@")[0]]
        else:
            pick(call, group, **({"keeper": copy} if change == "keeper" else {"ticks": {copy: 0}}))
        refused = plan(call, "quarantine/duplicates", displayed)["plan"]
    assert (refused["files"], refused["gone"], refused["can_go_ahead"]) == ([], 1, False)


def test_a_tick_from_an_older_tab_does_not_override_a_mark(world):
    indexed(world, {"Photos/a.jpg": jpeg(0), "Backup/a.jpg": jpeg(0)})
    with serving(world) as call:
        [group] = groups(call)
        pick(call, group, ticks={group["files"][1]["id"]: True})
        older = plan(call, "quarantine/duplicates", EVERYTHING)
        call("POST", "/page/duplicates/keep", {"ids": [group["as_shown"]]})
        shown = confirm(call, older)["plan"]
    assert shown["files"] == []
    assert shown["staying"]["listed"] == [
        {"path": own("Backup/a.jpg"), "why": str(because(Why.KEPT))}
    ]


def test_a_choice_never_waives_protect(world):
    indexed(world, {"Library/a.jpg": jpeg(0), "b.jpg": jpeg(0)})
    world.configure(protect=[world.root / "Library"])
    with serving(world) as call:
        [group] = groups(call)
        asked = pick(call, group, keeper=group["files"][1]["id"], others=True)
        shown = plan(call, "quarantine/duplicates", asked)["plan"]
    assert (shown["files"], shown["can_go_ahead"]) == ([], False)
    assert "protected" in shown["staying"]["listed"][0]["why"]


@pytest.mark.parametrize("ticked", [False, True])
def test_a_merge_puts_the_better_file_in_the_keepers_place(world, ticked):
    files = {"Photos/a.jpg": encode(decode(jpeg(0)), quality=70), "Downloads/b.jpg": jpeg(0)}
    indexed(world, files)
    with serving(world) as call:
        call("POST", "/page/duplicates/options", {"merge": True})
        [group] = groups(call)
        assert all(file["state"] == "there" for file in group["files"])
        asked = pick(call, group, ticks={group["files"][-1]["id"]: True}) if ticked else EVERYTHING
        assert not confirm(call, plan(call, "quarantine/duplicates", asked))["result"]["failed"][
            "count"
        ]
        assert visible(world.root) == {"Photos/a.jpg": jpeg(0)}
        assert not groups(call)
        confirm(call, plan(call, "undo", {}))
    assert visible(world.root) == files


def planned(call, asked, name="duplicates"):
    files = plan(call, f"quarantine/{name}", asked)["plan"]["files"]
    return {(file["action"], file["path"]) for file in files}


def test_one_folders_copies_go_alone_and_only_what_they_add_is_carried(world):
    files = {f"{top}/a.jpg": picture() for top in ("Photos", "Backup", "Takeout", "Downloads")}
    files |= {"Takeout/a.jpg.json": takeout("Dance"), "Downloads/a.jpg.xmp": sidecar("Rome")}
    indexed(world, files)
    with serving(world) as call:
        call("POST", "/page/duplicates/options", {"merge": True})
        [group] = groups(call)

        def only(top):
            return EVERYTHING | {"folder": own(f"{world.root}/{top}")}

        assert planned(call, only("Backup")) == {("move", own("Backup/a.jpg"))}
        unticked = pick(call, group, ticks={id_of(group, "Takeout/a.jpg"): False})
        assert not any("json" in path for _, path in planned(call, unticked))
        call("POST", "/page/duplicates/picks/forget")
        done = confirm(call, plan(call, "quarantine/duplicates", only("Takeout")))
        assert not done["result"]["failed"]["count"]
    left = visible(world.root)
    assert "Takeout/a.jpg" not in left
    assert b"Dance" in left["Photos/a.jpg.xmp"]
    assert b"Rome" not in left["Photos/a.jpg.xmp"]


def test_a_chosen_file_is_held_for_a_copy_that_stays_and_not_for_a_poorer_keeper(world):
    files = {"Photos/a.jpg": picture(), "Backup/a.jpg": picture()}
    indexed(world, files | {"WhatsApp/b.jpg": picture(small=True)})
    with serving(world) as call:
        [group] = groups(call)
        both = pick(call, group, keeper=id_of(group, "b.jpg"), others=True)
        assert plan(call, "quarantine/duplicates", both)["plan"]["only_copies"] == 2
        one = pick(call, group, ticks={id_of(group, "Backup/a.jpg"): False})
        shown = plan(call, "quarantine/duplicates", one)
        assert not shown["plan"]["only_copies"]
        confirm(call, shown)
    [held] = world.held()
    assert (held.chosen, held.lead.keeper) == (False, own(f"{world.root}/Backup/a.jpg"))


def test_similar_suggests_the_original_and_knows_of_its_copy_that_is_kept(world):
    files = {"Photos/z.jpg": jpeg(0), "Backup/z.jpg": jpeg(0)}
    indexed(world, files | {"Photos/a.jpg": encode(decode(jpeg(0)).convert("L"), quality=92)})
    world.cli("keep", world.root / "Backup/z.jpg")
    with serving(world) as call:
        [group] = groups(call, "similar")
        assert group["keeper"] == id_of(group, "Photos/z.jpg")
        assert "colour" in group["why"]
        asked = pick(call, group, keeper=id_of(group, "a.jpg"), others=True, name="similar")
        [file] = plan(call, "quarantine/similar", asked)["plan"]["files"]
    assert (file["other"], file["only_copy"]) == (own("Backup/z.jpg"), False)


@pytest.mark.parametrize("better", ["b.jpg", "b.png"])
def test_a_replaced_file_is_in_its_folders_line_and_undo_sees_that_it_was_restored(world, better):
    small, large = picture(small=True), picture()
    large = encode(decode(large), "PNG") if better == "b.png" else large
    files = {"Photos/a.jpg": small, "Photos/z.jpg": picture(1), "WhatsApp/a.jpg": small}
    indexed(world, files | {f"Backup/{better}": large})
    with serving(world) as call:
        call("POST", "/page/duplicates/options", {"merge": True})
        groups(call)
        summary = call("POST", "/page/duplicates/folders").json
        lines = {line["label"]: line for line in summary["lines"]}
        assert sum(line["files"] for line in lines.values()) == summary["files"] == 3
        assert (lines["Photos"]["replaced"], lines["Photos"]["staying"]) == (1, 1)
        chats = EVERYTHING | {"folder": own(f"{world.root}/WhatsApp")}
        assert planned(call, chats) == {("move", own("WhatsApp/a.jpg"))}
        confirm(call, plan(call, "quarantine/duplicates", EVERYTHING))
        [replaced] = [held.id for held in call.state.held_table if held.replaced]
        confirm(call, plan(call, "restore", {"ids": [replaced]}))
        undo = plan(call, "undo", {})
        assert "remove" not in undo["plan"]["totals"]
        assert "no longer in the quarantine" in undo["plan"]["staying"]["listed"][0]["why"]
        assert not confirm(call, undo)["result"]["failed"]["count"]


def test_the_plan_by_folder_follows_marks_and_renames_from_outside_the_page(world):
    indexed(world, {"Photos/a.jpg": jpeg(0), "Backup/a.jpg": jpeg(0)})
    with serving(world) as call:

        def comes_to_list(*folders):
            def listed():
                return [
                    line["label"] for line in call("POST", "/page/duplicates/folders").json["lines"]
                ]

            wait_until(lambda: listed() == list(folders))

        comes_to_list("Backup")
        marker = world.put("Backup/.dedupd-keep", b"")
        comes_to_list()
        marker.unlink()
        comes_to_list("Backup")
        (world.root / "Backup").rename(world.root / "Downloads")
        subprocess.run(world.command("run", "--once"), check=True, capture_output=True)
        comes_to_list("Downloads")


def test_a_poorer_keeper_gets_the_tags_of_the_better_file_that_is_given_up(world):
    indexed(world, {"Photos/a.jpg": picture(0, "Grandma"), "Backup/b.jpg": picture(small=True)})
    with serving(world) as call:
        call("POST", "/page/duplicates/options", {"merge": True})
        [group] = groups(call)
        shown = plan(
            call, "quarantine/duplicates", pick(call, group, id_of(group, "b.jpg"), others=True)
        )
        assert shown["plan"]["only_copies"] == 1
        assert not confirm(call, shown)["result"]["failed"]["count"]
    assert b"Grandma" in visible(world.root)["Backup/b.jpg.xmp"]


def test_a_drive_is_unplugged_and_comes_back_while_the_page_is_open(world):
    drive, away = world.base / "drive", world.base / "away"
    for name, seed in {"Photos/a.jpg": 0, "Photos/b.jpg": 1, "Backup/b.jpg": 1}.items():
        put(drive / name, jpeg(seed))
    world.once(drive, world.root)
    put(drive / "inbox/a.jpg", jpeg(0)), world.put("inbox/x.jpg", jpeg(0))
    world.once(drive, world.root)
    with serving(world) as call:

        def troubles():
            held = call("POST", "/page/quarantine", {}).json["items"]
            return {each["trouble"] and each["trouble"]["heading"] for each in held}

        [group] = groups(call)
        clearing = plan(call, "quarantine/duplicates", EVERYTHING)
        deleting = plan(call, "purge", {"matching": {}})
        drive.rename(away)
        drive.mkdir()
        assert troubles() == {"Drive offline", "Keeper offline"}
        assert not groups(call)
        assert call("GET", f"/page/pictures/{group['keeper']}").status == 404
        assert not any(confirm(call, each)["plan"]["can_go_ahead"] for each in (clearing, deleting))
        drive.rmdir()
        away.rename(drive)
        assert troubles() == {None}
        wait_until(lambda: groups(call))
    assert (len(visible(drive)), len(world.held())) == (3, 2)


def test_only_a_video_is_served_as_it_is(world, held):
    with serving(world) as call:
        [item] = call("POST", "/page/quarantine", {}).json["items"]
        for id in (item["id"], item["keeper"]["id"], "none"):
            assert call("GET", f"/page/videos/{id}").status == 404


def test_a_quarantine_that_is_read_in_parts_is_still_selected_whole(world, monkeypatch):
    indexed(world, {"a.jpg": jpeg(0)})
    indexed(world, {f"inbox/{n}.jpg": jpeg(0) for n in range(3)})
    monkeypatch.setattr(held_list, "_READING_SECONDS", 0)
    monkeypatch.setattr(held_list, "PAGE_SIZE", 1)
    with serving(world) as call:
        assert call("POST", "/page/quarantine", {}).json["reading"]["total"] == 3
        assert plan(call, "purge", {"matching": {}})["plan"]["totals"]["purge"]["files"] == 3
        assert not call("POST", "/page/quarantine", {}).json["reading"]


def test_bad_requests_get_a_plain_refusal_and_touch_nothing_outside_the_library(world, held):
    (outside := world.base / "outside").mkdir()
    (outside / ".dedupd-keep").touch()
    (world.root / "link").symlink_to(outside)
    with serving(world) as call:
        for path in (outside, world.root / "link", world.root / "../outside"):
            assert call("POST", "/page/kept/folder", {"path": str(path)}).status == 404
            assert call("POST", "/page/kept/release", {"ids": [str(path)]}).status == 409
            assert call("POST", "/page/duplicates/options", {"prefer": [str(path)]}).status == 404
        for asked in ({"filter": {"search": "\ud800"}}, {"window": {"after": [1]}}):
            assert call("POST", "/page/quarantine", asked).status == 422
        assert not plan(call, "purge", {"ids": ["", "\udce9", "x" * 600]})["plan"]["can_go_ahead"]
        assert "nothing to undo" in plan(call, "undo", {})["problem"]
        assert call("GET", "/page/actions/none").status == 404
    assert [path.name for path in outside.iterdir()] == [".dedupd-keep"]


def test_the_page_removes_the_folders_that_it_empties_as_clean_does(world):
    indexed(world, {"Photos/a.jpg": jpeg(0), "Backup/2014/a.jpg": jpeg(0)})
    with serving(world) as call:
        groups(call)
        shown = plan(call, "quarantine/duplicates", EVERYTHING)
        assert "Backup will be empty, so it will be removed." in shown["plan"]["folders"]
        confirm(call, shown)
    assert not (world.root / "Backup").exists()


def frame(number):
    image = decode(jpeg(0)).copy()
    image.paste((250, 0, 0), (100 * number, 300, 100 * number + 20, 320))
    return encode(image, quality=92)


def burst_with_a_backup(world):
    for number in range(3):
        world.put(f"Photos/{number}.jpg", frame(number))
    world.put("Backup/1.jpg", (world.root / "Photos/1.jpg").read_bytes())
    world.once()


def test_a_backup_that_has_got_a_caption_is_no_longer_a_copy_of_its_frame(world):
    burst_with_a_backup(world)
    with serving(world) as call:
        groups(call, "similar")
        world.put("Backup/1.jpg.xmp", sidecar("Grandma"))
        [group] = groups(call, "similar")
        asked = pick(call, group, keeper=id_of(group, "Photos/0.jpg"), others=True, name="similar")
        confirm(call, plan(call, "quarantine/similar", asked))
    assert set(visible(world.root)) == {"Photos/0.jpg", "Backup/1.jpg", "Backup/1.jpg.xmp"}


def test_the_backup_of_a_frame_that_is_always_kept_stays_with_it(world):
    burst_with_a_backup(world)
    world.cli("keep", world.root / "Photos/1.jpg")
    with serving(world) as call:
        [group] = groups(call, "similar")
        [kept] = [file for file in group["files"] if file["kept"]]
        assert len(kept["copies"]) == 1 and not kept["can_go"]
        asked = pick(call, group, keeper=id_of(group, "Photos/0.jpg"), others=True, name="similar")
        shown = plan(call, "quarantine/similar", asked)
        confirm(call, shown)
    assert set(visible(world.root)) == {"Photos/0.jpg", "Photos/1.jpg", "Backup/1.jpg"}


@pytest.mark.parametrize("has_digests", [True, False], ids=["saved now", "by an earlier version"])
def test_a_saved_tick_holds_for_its_picture_and_not_for_another_of_that_name(world, has_digests):
    burst_with_a_backup(world)
    with serving(world) as call:
        [group] = groups(call, "similar")
        ticks = {id_of(group, f"Photos/{number}.jpg"): True for number in (1, 2)}
        pick(call, group, keeper=id_of(group, "Photos/0.jpg"), ticks=ticks, name="similar")
    if not has_digests:
        saved = json.loads((world.state / "review.json").read_bytes())
        put(
            world.state / "review.json",
            json.dumps({"options": {}, "picks": saved["picks"]}).encode(),
        )
    world.put("Photos/2.jpg", frame(3))
    world.once()
    with serving(world) as call:
        groups(call, "similar")
        confirm(call, plan(call, "quarantine/similar", EVERYTHING))
    assert visible(world.root) == {"Photos/0.jpg": frame(0), "Photos/2.jpg": frame(3)}
