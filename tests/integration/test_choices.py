"""A user's choice waives only what they were shown, up to the purge."""

import pytest
from commands import drive, is_anywhere, merged, purge_and_repair
from page_requests import confirm, groups, id_of, pick, plan
from serving import serving
from tagged import HISTORY, picture, sidecar

pytestmark = pytest.mark.usefixtures("jobs_here")


def keep_only(world, name):
    """On the page. Gives all that the user was shown."""
    with serving(world) as call:
        [group] = groups(call)
        shown = plan(
            call, "quarantine/duplicates", pick(call, group, id_of(group, name), others=True)
        )
        confirm(call, shown)
    return str([each["waived"] for each in shown["plan"]["files"]])


def test_a_choice_does_not_cover_a_held_copy_with_a_keyword_that_its_keeper_had_lost(world):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "Grandma")})
    (world.root / "Photos/a.jpg.xmp").unlink()  # while no daemon runs
    world.put("Photos/b.jpg", picture(small=True))
    world.cli("groups")
    shown = keep_only(world, "b.jpg")
    assert "Grandma" not in shown and "keyword" not in shown
    purge_and_repair(world)
    assert is_anywhere(world, b"Grandma")


def test_purge_of_a_choice_deletes_no_name_that_the_user_never_gave_up(world):
    name = "Grandma at the lake.jpg"
    drive(world, {f"Photos/{name}": picture(), f"Photos/x/{name}": picture(small=True)}, {})
    assert "Grandma" not in keep_only(world, f"x/{name}")
    (world.root / "Photos/x" / name).rename(world.root / "Photos/x/20050714_120000.jpg")
    purge_and_repair(world)
    assert any(world.root.rglob(name))


def test_the_repair_that_check_recommends_for_a_choice_settles_it(world):
    files = {"Photos/a.jpg": picture(0, "Grandma"), "Photos/b.jpg": picture(small=True)}
    drive(world, files | {"Photos/b.jpg.xmp": sidecar("Grandma")}, {})
    keep_only(world, "b.jpg")
    (world.root / "Photos/b.jpg.xmp").unlink()
    world.cli("check", "--repair", code=None)
    assert "to fix it: dedupd check --repair" not in world.cli("check", code=None).out


def test_purge_of_a_choice_deletes_no_keyword_that_the_user_never_gave_up(world):
    files = {"Photos/a.jpg": picture(0, "Grandma"), "Photos/b.jpg": picture(small=True)}
    drive(world, files | {"Photos/b.jpg.xmp": sidecar("Grandma")}, {})
    with serving(world) as call:
        [group] = groups(call)
        shown = plan(
            call, "quarantine/duplicates", pick(call, group, id_of(group, "b.jpg"), others=True)
        )
        assert "Grandma" not in str(shown["plan"]["files"][0]["waived"])
        confirm(call, shown)
    assert len(world.held()) == 1
    world.put("Photos/b.jpg.xmp", sidecar(more=HISTORY))  # as darktable writes over it
    world.once()
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    world.cli("check", "--repair", code=None)
    assert is_anywhere(world, b"Grandma")
