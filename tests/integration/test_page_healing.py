"""Which good copy the review page heals from, when several pictures begin alike."""

from page_requests import confirm, plan
from pictures import decode, encode, jpeg
from serving import serving
from world import wait_until


def ticket(number):
    image = decode(jpeg(0)).copy()
    image.paste((250, 0, 0), (100 * number, 300, 100 * number + 60, 340))
    return encode(image, quality=92)


def damaged(call):
    def items():
        return call("POST", "/page/damaged", {}).json["items"]

    wait_until(lambda: not any(item.get("measuring") for item in items()))
    return items()


def with_a_cut_ticket(world, *whole):
    """The tickets differ only near the bottom. They are indexed in this order."""
    for name, number in whole:
        world.put(name, ticket(number))
        world.once()
    world.put("Photos/one.jpg", ticket(1)[: len(ticket(1)) // 2])
    world.cli("groups", world.root)


def test_heal_prefers_the_proven_good_copy_to_another_picture_with_the_same_top(world):
    with_a_cut_ticket(world, ("Photos/two.jpg", 2), ("Backup/one.jpg", 1))
    with serving(world) as call:
        [item] = damaged(call)
        shown = plan(call, "heal", {"ids": [item["id"]]})
        assert [file["is_guess"] for file in shown["plan"]["files"]] == [False]
        confirm(call, shown)
    is_healed = (world.root / "Photos/one.jpg").read_bytes() == ticket(1)
    assert (item["found"], is_healed) == ("by_content", True), item["other"]["path"]


def test_heal_takes_no_guess_in_place_of_the_good_copy_that_was_shown(world):
    with_a_cut_ticket(world, ("Backup/one.jpg", 1), ("Photos/two.jpg", 2))
    with serving(world) as call:
        [item] = damaged(call)
        assert (item["found"], item["other"]["name"]) == ("by_content", "one.jpg")
        (world.root / "Backup").rename(world.base / "unplugged")
        shown = plan(call, "heal", {"ids": [item["id"]]})
    assert not shown["plan"]["can_go_ahead"] and shown["plan"]["staying"]["count"] == 1


def test_a_guess_that_was_shown_heals_and_is_called_a_guess(world):
    with_a_cut_ticket(world, ("Photos/two.jpg", 2))
    with serving(world) as call:
        [item] = damaged(call)
        shown = plan(call, "heal", {"ids": [item["id"]]})
        assert (item["found"], shown["plan"]["files"][0]["is_guess"]) == ("by_part", True)
        confirm(call, shown)
    assert (world.root / "Photos/one.jpg").read_bytes() == ticket(2)
