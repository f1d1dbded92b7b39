"""No command needs another before it, and a folder that was only looked at keeps nothing."""

import shutil

import pytest
from commands import moving
from harm import whole
from pictures import fill, jpeg, put
from systems import own, typed_words
from tagged import picture
from world import World, visible

pytestmark = pytest.mark.usefixtures("jobs_here")
COPIES = dict.fromkeys(["Photos/a.jpg", "Backup/a.jpg"], picture())


def folder(world, name, files):
    for inner, data in files.items():
        put(world.base / name / inner, data)
    return world.base / name


def test_groups_writes_nothing_in_the_folder_and_clean_can_be_undone(world):
    old = folder(world, "old", COPIES)
    assert [group["keeper"] for group in world.json("groups", old)] == [own(f"{old}/Photos/a.jpg")]
    assert sorted(path.name for path in old.iterdir()) == ["Backup", "Photos"]
    world.cli("clean", old, "--yes")
    assert set(visible(old)) == {"Photos/a.jpg"}
    world.cli("undo", "--yes")
    assert visible(old) == COPIES and not world.findings()


def test_a_file_that_was_restored_there_stays(world):
    world.cli("clean", old := folder(world, "old", COPIES), "--yes")
    world.cli("restore", old / "Backup/a.jpg")
    world.cli("clean", old, "--yes")
    assert visible(old) == COPIES


def test_it_takes_part_only_when_it_is_named(world):
    world.cli("groups", old := folder(world, "old", COPIES | {"cut.jpg": whole("jpg")[:9000]}))
    assert "no library" in world.cli("clean", "--yes").err
    assert "nothing to watch" in world.cli("run", "--once", code=2).err
    world.once()
    copy = world.put("Downloads/a.jpg", picture())
    [answer] = world.json("query", copy)
    assert answer["matches"] and not any(match["moves"] for match in answer["matches"])
    world.cli("run", "--once")
    world.cli("clean", "--yes")
    world.cli("damaged")
    world.cli("damaged", old, code=1)
    assert copy.exists() and len(visible(old)) == 3


def test_the_library_keeps_its_file_even_from_a_worse_place(world):
    copy, old = world.put("Downloads/a.jpg", picture()), folder(world, "old", COPIES)
    world.once()
    world.cli("clean", world.root, old, "--yes")
    assert copy.exists() and not visible(old)


def test_it_never_stands_in_for_a_keeper_that_is_lost(world):
    folder(world, "pictures", COPIES)
    world.cli("clean", "--prefer", world.root, "--yes")
    world.cli("groups", folder(world, "old", COPIES))
    (world.root / "Photos/a.jpg").unlink()
    world.cli("purge", "--older-than", "0", "--yes")
    world.cli("check", "--repair")
    assert set(visible(world.root)) == {"Backup/a.jpg"}


def test_another_card_at_the_same_path_is_indexed_afresh(world):
    world.cli("groups", card := folder(world, "card", COPIES))
    card.rename(world.base / "unplugged")
    folder(world, "card", dict.fromkeys(["x.jpg", "y.jpg"], picture(1)))
    assert [group["keeper"] for group in world.json("groups", card)] == [own(f"{card}/x.jpg")]


def test_a_preferred_folder_inside_the_named_one_does_not_hide_the_rest(world):
    old = folder(world, "old", dict.fromkeys(["Rome/a.jpg", "Zurich/a.jpg"], picture()))
    world.cli("clean", old, "--prefer", old / "Zurich", "--yes")
    assert set(visible(old)) == {"Zurich/a.jpg"}


def test_a_folder_above_the_library_stands_for_the_library(world):
    world.once()
    old = folder(world, "old", COPIES)
    assert "only your library counts" in world.cli("clean", world.base, "--yes").err
    assert visible(old) == COPIES


def test_the_folders_in_the_setting_watch_need_no_first_run(world):
    world.configure(watch=[folder(world, "pictures", COPIES)])
    world.cli("missing", folder(world, "card", {"b.jpg": picture()}))
    assert visible(world.root) == COPIES


def test_what_a_new_exclude_uncovers_is_no_new_file_although_a_command_saw_it_first(world):
    world.configure(exclude=["Backup"])
    folder(world, "pictures", COPIES)
    world.once()
    world.configure()
    world.cli("groups")
    world.once()
    assert visible(world.root) == COPIES


def test_missing_sees_what_has_come_and_gone_since_the_last_run(world):
    world.put("Photos/a.jpg", picture(0))
    world.once()
    shutil.rmtree(world.root / "Photos")
    folder(world, "pictures", new := dict.fromkeys(["b.jpg", "Downloads/b.jpg"], picture(1)))
    card = folder(world, "card", {"a.jpg": picture(0), "b.jpg": picture(1)})
    assert [row["file"] for row in world.json("missing", card, code=1)] == [own(f"{card}/a.jpg")]
    assert visible(world.root) == new
    world.once()
    assert set(visible(world.root)) == {"b.jpg"}


def test_clean_of_a_subfolder_does_not_rely_on_a_sibling_that_was_only_looked_at(world):
    mine, old = fill(world.base / "media/mine", [0]), fill(world.base / "media/seagate", [0])
    world.cli("damaged", old.parent)
    world.cli("clean", mine, "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert visible(mine), f"still held: {len(world.held())}"


def test_an_excluded_folder_is_not_called_whole(world):
    world.configure(exclude=["Stuff"])
    put(world.root / "Stuff/cut.jpg", jpeg(4)[:5000])
    world.once()
    assert "excluded" in world.cli("damaged", world.root / "Stuff", code=2).err


def test_of_two_new_folders_the_one_listed_first_keeps_its_files(world):
    mine, old = fill(world.base / "laptop", [0]), fill(world.base / "drive", [0])
    said = world.cli("groups", mine, old).out + str(world.json("groups", mine, old))
    world.cli("clean", mine, old, "--yes")
    assert visible(mine), said


def test_a_repair_accepts_a_keeper_that_was_tagged_there(world):
    world.cli("clean", old := folder(world, "old", COPIES), "--yes")
    put(old / "Photos/a.jpg", picture(0, "lake"))
    world.cli("check", "--repair")
    assert set(visible(old)) == {"Photos/a.jpg"}


def test_a_copy_in_an_unwatched_folder_comes_back_although_a_daemon_runs(world):
    old = fill(world.base / "old/Rome", [0]).parent
    fill(old / "Backup", [0])
    with world.daemon():
        world.cli("clean", old, "--yes")
        (old / "Rome/IMG_0.jpg").unlink()
        world.cli("clean", old, "--yes")
        world.cli("check", "--repair", code=None)
        assert visible(old)


def test_purge_does_not_rely_on_a_folder_that_was_only_looked_at(world):
    old = fill(world.base / "old/Rome", [0]).parent
    fill(world.root / "Rome", [0])
    world.cli("clean", old, world.root, "--yes")
    world.cli("run", "--once", world.root)
    world.cli("purge", "--older-than", "0", "--yes")
    assert world.held() or visible(world.root)


def test_a_drive_with_another_computers_quarantine_is_only_looked_at(world, pool):
    theirs = World(world.base / "pc", pool)
    for name in ("Rome", "Downloads"):
        fill(theirs.root / name, [0, 1])
        theirs.once()
        fill(world.root / name, [5])
    (theirs.root / "Rome/IMG_0.jpg").unlink()
    world.once()
    before = set(theirs.root.rglob("*.jpg"))
    world.cli("groups", theirs.root)
    world.cli("clean", world.root, "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert set(theirs.root.rglob("*.jpg")) == before


def test_clean_of_a_subfolder_writes_nothing_in_the_parent_that_was_only_looked_at(world):
    media = world.base / "media"
    fill(media / "mine/Rome", [0])
    fill(media / "mine/Downloads", [0])
    world.cli("damaged", media)
    world.cli("clean", media / "mine", "--yes")
    assert [path.name for path in media.iterdir()] == ["mine"]


def test_a_folder_is_not_called_whole_because_one_subfolder_was_imported_to(world):
    put(world.root / "2019/cut.jpg", jpeg(4)[:5000])
    world.cli("import", fill(world.base / "card", [1]), "--to", world.root / "2024", "--yes")
    assert "No damage was found" not in world.cli("damaged", world.root, code=None).out


def test_a_library_file_does_not_go_for_a_preferred_folder_that_is_not_watched(world):
    old = fill(world.base / "old/Sorted", [0])
    fill(world.root / "Rome", [0])
    world.once()
    world.cli("clean", world.root, old.parent, "--prefer", old, "--yes")
    assert visible(world.root) and visible(old)


def test_a_copy_comes_back_to_the_library_when_its_keeper_outside_is_deleted(world):
    old = fill(world.base / "old/Rome", [0])
    fill(world.root / "Rome", [0])
    world.cli("clean", old.parent, world.root, "--yes")
    world.once()
    assert not visible(world.root)
    shutil.rmtree(old)
    world.cli("check", "--repair", code=None)
    assert visible(world.root)


@pytest.mark.parametrize("how", ["setting", "option"])
def test_missing_reads_all_of_a_preferred_folder_but_has_no_more_of_it_watched(world, how):
    fill(world.root / "2019", [0])
    if how == "setting":
        world.configure(prefer=[world.root])
    else:
        world.once(fill(world.root / "2024", [1]))
    options = ["--prefer", world.root] if how == "option" else []
    world.cli("missing", fill(world.base / "card", [0]), *options)
    with world.open_state() as state:
        assert not state.roots.in_library(str(world.root / "2019"))


def test_reading_a_folder_above_the_library_hides_no_new_file_from_the_daemon(world):
    fill(world.root / "Rome", [0])
    world.once()
    new = fill(world.root / "Downloads", [0])
    world.cli("damaged", world.base)
    world.once()
    assert not visible(new)


def test_a_named_old_drive_does_not_stand_in_for_a_keeper_that_the_library_lost(world):
    fill(world.root / "Rome", [0])
    fill(world.root / "Downloads", [0])
    world.cli("clean", "--prefer", world.root, "--yes")
    shutil.rmtree(world.root / "Rome")
    world.cli("clean", fill(world.base / "old/Rome", [0]).parent, "--yes")
    world.once()
    world.cli("check", "--repair", code=None)
    assert visible(world.root), [held.lead.keeper for held in world.held()]


def test_a_copy_comes_back_on_a_cleaned_drive_that_is_mounted_at_another_path(world):
    old = fill(world.base / "old/Rome", [0]).parent
    fill(old / "Backup", [0])
    world.cli("clean", old, "--yes")
    old = old.rename(world.base / "old1")
    shutil.rmtree(old / "Rome")
    world.cli("clean", old, "--yes")
    said = world.cli("check", "--repair", code=None).out
    assert visible(old), said


def test_the_advice_of_forget_gives_the_quarantine_back(world):
    old = fill(world.base / "old/Rome", [0]).parent
    fill(old / "Backup", [0])
    world.cli("clean", old, "--yes")
    assert "run `dedupd groups` on that folder first" in world.cli("forget", old).out
    world.cli("groups", old)
    world.cli("restore", old / "Backup/IMG_0.jpg")
    assert len(visible(old)) == 2


def test_the_command_that_damaged_recommends_heals_the_file(world):
    cut = world.put("Rome/a.jpg", jpeg(4)[: len(jpeg(4)) * 2 // 3])
    world.once()
    put(world.base / "old/a.jpg", jpeg(4))
    said = world.cli("damaged", world.base, code=1).out
    world.cli(*typed_words(said.split("`")[1])[1:], "--yes")
    assert cut.read_bytes() == jpeg(4), said


def test_a_folder_that_is_named_beside_one_above_the_library_takes_part(world):
    fill(world.root / "Rome", [0])
    world.once()
    old = fill(world.base / "old", [0])
    assert moving(world, old)
    assert moving(world, world.base, old)


def test_damaged_says_so_if_clean_cannot_reach_the_good_copy(world):
    world.put("Rome/a.jpg", jpeg(4)[: len(jpeg(4)) * 2 // 3])
    world.once()
    good = put(world.base / "a.jpg", jpeg(4))
    assert f"will not see {good}" in world.cli("damaged", world.base, code=1).err
