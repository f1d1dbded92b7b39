"""Commands answer for the folders as they are now, and their figures count the right things."""

import os

import pytest
from commands import drive
from pictures import put
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def test_groups_and_clean_see_a_copy_made_since_the_last_run(world):
    keeper = world.put("Photos/a.jpg", picture())
    world.once()
    copy = world.put("Backup/a.jpg", picture())
    [group] = world.json("groups")
    assert (group["keeper"], copy.exists()) == (str(keeper), True)
    world.cli("clean", "--yes")
    assert (set(visible(world.root)), world.findings()) == ({"Photos/a.jpg"}, [])


def test_a_new_copy_that_groups_has_seen_is_still_an_arrival_for_the_next_run(world):
    world.put("Photos/a.jpg", picture())
    world.once()
    copy = world.put("Downloads/a.jpg", picture())
    world.cli("groups")
    world.once()
    assert not copy.exists()


def test_a_scrub_reads_the_files_that_changed_or_arrived_since_the_last_run(world):
    changed = world.put("a.jpg", picture())
    world.once()
    os.truncate(changed, changed.stat().st_size // 2)
    new = world.put("b.jpg", picture(1)[: len(picture(1)) // 2])
    found = world.json("damaged", "--scrub", code=1)
    assert {row["file"] for row in found} == {str(changed), str(new)}


def test_query_does_not_count_a_deleted_file_as_a_match(world):
    ours = world.put("a.jpg", picture())
    world.once()
    ours.unlink()
    said = world.cli("query", put(world.base / "b.jpg", picture()), code=1)
    assert "no match" in said.out and f"{ours} was a match" in said.err


def test_groups_says_how_many_it_does_not_list(world, held):
    world.cli("restore", held[1])
    assert "Not listed: 1 group" in world.cli("groups").out


@pytest.mark.parametrize("worse", ["Backup", "Unsorted", "Z/Downloads"])
def test_an_import_merges_into_the_copy_in_the_best_place(world, worse):
    world.put(f"{worse}/a.jpg", picture())
    world.once()
    world.put("Photos/a.jpg", picture())
    card = put(world.base / "card/a.jpg", picture(0, "Rome")).parent
    said = world.cli("import", card, "--to", world.root, "--merge", "--yes").out
    assert set(visible(world.root)) == {f"{worse}/a.jpg", "Photos/a.jpg", "Photos/a.jpg.xmp"}
    assert "only in a folder" not in said


def test_a_picture_in_a_backup_folder_is_counted_once(world):
    card = drive(world, {"Backup/a.jpg": picture()}, {"a.jpg": picture(), "b.jpg": picture()})
    assert "has 1 picture only in a folder" in world.cli("missing", card).out


def test_a_replaced_file_is_no_gain(world):
    card = drive(world, {"Kids/a.jpg": picture(small=True)}, {"b.jpg": picture()})
    assert "Kids: gains 1 file," in world.cli("import", card, "--to", world.root, "--merge").out


def test_the_verdict_says_which_of_several_sources_has_what_is_lacking(world):
    card = drive(world, {"a.jpg": picture()}, {"a.jpg": picture()})
    other = put(world.base / "other/tax.txt", b"2014").parent
    *_, which, verdict = world.cli("missing", card, other, code=1).out.splitlines()
    assert which.startswith(f"It is safe to wipe {card}:")
    assert verdict.startswith(f"Do not wipe {other}: 1 of 1 file")


def test_undo_does_not_plan_to_put_back_a_file_whose_successor_must_stay(world):
    card = drive(world, {"a.jpg": picture(small=True)}, {"b.jpg": picture()})
    world.cli("import", card, "--to", world.root, "--merge", "--yes")
    unplugged = card.rename(card.with_name("unplugged"))
    assert "would restore" not in world.cli("undo").out
    world.cli("undo", "--yes")
    unplugged.rename(card)
    world.cli("undo", "--yes")
    assert visible(world.root) == {"a.jpg": picture(small=True)}
