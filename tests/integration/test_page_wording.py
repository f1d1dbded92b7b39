"""What the pages say stays true after a rename, a deletion or an untick."""

import subprocess
import time

import pytest
from commands import drive, is_anywhere
from import_page import is_called_safe, reviewing
from page_requests import confirm, groups, id_of, pick, plan
from pictures import decode, encode, jpeg
from serving import serving
from tagged import picture
from world import visible, wait_until


def finder(call, data, name="b.jpg"):
    question = call("POST", f"/page/dropped?name={name}", data).json | {"name": name}
    return lambda: call("POST", "/page/find", question).json["found"]


def test_find_does_not_say_quarantine_once_that_folder_was_deleted(world):
    edited = decode(jpeg(0)).copy()
    edited.paste((250, 0, 0), (400, 300, 420, 320))
    world.put("a.jpg", jpeg(0))
    world.put("b.jpg", edit := encode(edited, quality=92))
    world.once()
    with serving(world) as call:
        [group] = groups(call, "similar")
        asked = pick(call, group, keeper=id_of(group, "a.jpg"), others=True, name="similar")
        confirm(call, plan(call, "quarantine/similar", asked))
        [held] = [p for p in world.base.rglob("*.jpg") if p.read_bytes() == edit]
        held.unlink()
        assert not is_anywhere(world, edit)
        assert finder(call, edit)()["answer"] == "No"


@pytest.mark.parametrize("other", ["small", "cut short"])
def test_an_untick_does_not_call_a_poorer_file_the_same_picture(world, other):
    whole = jpeg(2)
    poorer = (
        encode(decode(whole).reduce(3), quality=80)
        if other == "small"
        else whole[: len(whole) // 2]
    )
    card = drive(world, {}, {"Backup/a.jpg": whole, "Pictures/a.jpg": poorer})
    with reviewing(world, card, "--to", world.root) as page:
        [item] = page.items().values()
        assert item["repeats"] == 1  # "The sources have 1 more copy of it."
        page.tick_item(item, False)
        folders = page.list("new")["folders"]
        tiles = [each for folder in folders for each in page.list("new", folder["id"])["items"]]
        [said] = [each["warnings"] for each in tiles if not each["ticked"]]
        now = page.confirm()
    is_lost = is_called_safe(now, card) and whole not in visible(world.root).values()
    reassuring = [f"the same picture is still imported, from {card / 'Pictures/a.jpg'}"]
    assert not (is_lost and said == reassuring), (said, now["verdict"]["lines"])


def damaged(call):
    def items():
        return call("POST", "/page/damaged", {}).json["items"]

    wait_until(lambda: not any(item.get("measuring") for item in items()))
    return items()


def groups_in_a_terminal(world):
    return subprocess.run(
        world.command("groups"), capture_output=True, text=True, check=True
    ).stdout


def soon(condition):
    deadline = time.monotonic() + 12
    while not (is_so := condition()) and time.monotonic() < deadline:
        time.sleep(0.3)
    return is_so


def test_a_good_copy_whose_folder_was_renamed_is_not_called_offline(world):
    world.put("Backup/one.jpg", jpeg(0))
    world.once()
    world.put("Photos/one.jpg", jpeg(0)[: len(jpeg(0)) // 2])
    world.cli("groups", world.root)
    with serving(world) as call:
        assert damaged(call)[0]["can_heal"]
        (world.root / "Backup").rename(world.root / "Backup 2")
        groups_in_a_terminal(world)  # brings the index up to date, as a daemon would
        is_offered = soon(lambda: damaged(call)[0]["can_heal"])
    with serving(world) as call:
        assert damaged(call)[0]["can_heal"]  # after a restart
    assert is_offered


def test_the_page_finds_a_copy_that_came_while_another_file_went(world):
    world.put("a.jpg", jpeg(0))
    junk = world.put("b.jpg", jpeg(1))
    world.put("c.jpg", jpeg(2))
    world.once()
    with serving(world) as call:
        assert not groups(call)
        junk.unlink()
        world.put("Downloads/a.jpg", jpeg(0))
        assert "Downloads" in groups_in_a_terminal(world)
        is_listed = soon(
            lambda: groups(call) or call("POST", "/page/groups/duplicates", {}).json["outdated"]
        )
    assert is_listed


def test_an_untick_says_that_the_file_which_is_still_imported_lacks_the_keyword(world):
    card = drive(world, {}, {"Pictures/a.jpg": picture(2, "Grandma"), "Backup/a.jpg": picture(2)})
    with reviewing(world, card, "--to", world.root) as page:
        [item] = page.items().values()
        page.tick_item(item, False)
        folders = page.list("new")["folders"]
        tiles = [each for folder in folders for each in page.list("new", folder["id"])["items"]]
        now = page.confirm()
    [said] = [each["notes"] + each["warnings"] for each in tiles if not each["ticked"]]
    is_lost = is_called_safe(now, card) and b"Grandma" not in b"".join(visible(world.root).values())
    reassuring = [f"the same picture is still imported, from {card / 'Backup/a.jpg'}"]
    assert not (is_lost and said == reassuring), said
