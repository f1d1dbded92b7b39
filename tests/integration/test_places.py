"""Which copy stays, the plan by folder, and `undo`."""

import itertools
import os
import random
import shutil
import time

import pytest
from commands import cleaned
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import decode, encode, fill, put
from systems import own, set_home
from tagged import CLIP, RAW, dated, picture
from world import World, visible

from dedupd.daemon.system.clock import SYSTEM_CLOCK

pytestmark = pytest.mark.usefixtures("jobs_here")


def test_a_library_keeps_its_files_and_its_album_beside_a_backup_and_chats(world):
    library = {f"Bilder/{'Rom' if n < 3 else 'See'}/{n}.jpg": picture(n) for n in range(6)}
    library |= {f"Bilder/Album/{n}.jpg": picture(n) for n in (0, 4)}
    files = {name.replace("Bilder", "A Sicherung"): data for name, data in library.items()}
    files |= {f"Alter Rechner/Rom/Kopie von {n}.jpg": picture(n) for n in range(3)}
    files |= {f"Telegram/{n}.jpg": picture(n, small=True) for n in range(6)}
    assert cleaned(world, library | files) == set(library)


def test_a_file_never_goes_for_a_better_one_in_a_worse_place(world):
    files = {"Trips/a.jpg": picture(small=True), "Downloads/a.jpg": picture()}
    assert cleaned(world, files) == set(files)
    [group] = world.json("groups")
    assert (group["keeper"], group["why_keeper"]) == (
        str(world.root / "Trips/a.jpg"),
        "the other copy is in a folder that is named like a backup or a download",
    )
    assert "more pixels" in group["files"][0]["why_not"]
    assert "--merge" in world.cli("clean").out


def test_in_equal_places_the_file_that_holds_more_stays_whatever_its_name(world):
    files = {"a.jpg": picture(), "a copy.jpg": picture(0, "beach"), "b.jpg": picture(1)}
    files |= {"z/b (1).jpg": picture(1), "z/b (1).CR2": RAW}
    assert cleaned(world, files) == {"a copy.jpg", "z/b (1).jpg", "z/b (1).CR2"}


def test_a_jpeg_stays_and_not_the_png_that_was_made_from_it(world):
    files = {"a.png": encode(decode(picture()), "PNG"), "photo.jpg": picture()}
    assert cleaned(world, files) == {"photo.jpg"}


def test_the_order_of_roots_is_remembered_and_can_be_changed(world):
    a, z = (put(world.base / name / "x.jpg", picture()) for name in "az")
    world.once(z.parent, a.parent)
    assert world.json("groups")[0]["keeper"] == str(z)
    world.once(a.parent, z.parent)
    assert world.json("groups")[0]["keeper"] == str(a)


def test_prefer_on_the_command_line_comes_before_the_setting(world):
    files = {f"{folder}/x.jpg": picture() for folder in "abc"}
    (world.root / "b").mkdir()
    world.configure(prefer=[world.root / "b"])
    assert cleaned(world, files) == {"b/x.jpg"}
    world.cli("undo", "--yes")
    assert cleaned(world, {}, "--prefer", world.root / "c") == {"c/x.jpg"}


def test_a_named_folder_is_cleaned_even_if_it_is_an_album_or_a_work_tree(world):
    files = {f"Trips/{n}.jpg": picture(n) for n in range(5)} | {"site/.git/HEAD": b"ref"}
    copies = {
        "Best of/1.jpg": picture(1),
        "site/img/2.jpg": picture(2),
        "site/img/3.jpg": picture(3),
    }
    assert cleaned(world, files | copies, world.root) == set(files | copies)
    assert cleaned(world, {}, world.root / "Best of", world.root / "site") == set(files)


@pytest.mark.parametrize(("top", "stays"), [("site", True), ("me", False), ("home/ann", False)])
def test_a_repository_above_a_watched_folder_counts_unless_it_is_a_home(
    world, monkeypatch, top, stays
):
    set_home(monkeypatch, world.base / "me")
    (world.base / top / ".git").mkdir(parents=True)
    images = fill(world.base / top / "images", [1])
    fill(world.root / "Rome", [0]), world.once(world.root, images)
    fill(images, [0]), world.once(world.root, images)
    assert (images / "IMG_0.jpg").exists() == stays
    world.cli("clean", images, "--yes")
    assert set(visible(images)) == {"IMG_1.jpg"}


def test_kind_exact_leaves_other_copies(world):
    files = {"a.jpg": picture(), "b.jpg": picture(), "c.jpg": picture(small=True)}
    assert cleaned(world, files, "--kind", "Exact") == {"a.jpg", "c.jpg"}


def test_more_copies_than_a_page_of_the_index_all_go(world):
    assert cleaned(world, {f"{n:03}.jpg": picture() for n in range(70)}) == {"000.jpg"}


def test_a_clip_that_two_pictures_share_goes_with_the_last_of_them(world):
    def live(folder):
        stills = {"a.jpg": picture(0), "a.webp": picture(1, format="WEBP")}
        return {f"{folder}/{name}": data for name, data in (stills | {"a.mov": CLIP}).items()}

    edit = {"Takeout/a.jpg": picture(0), "Takeout/a.mov": CLIP, "Takeout/a-edited.jpg": picture(2)}
    left = cleaned(world, live("Trips") | live("Backup") | edit)
    assert left == {*live("Trips"), "Takeout/a.mov", "Takeout/a-edited.jpg"}
    world.once()
    assert set(visible(world.root)) == left
    world.cli("undo", "--yes")
    assert len(visible(world.root)) == 9


def test_a_lone_raw_goes_for_one_that_stays_and_not_for_one_that_goes(world):
    files = {f"{f}/a.{s}": d for f in "ab" for s, d in (("jpg", picture()), ("CR2", RAW))}
    assert cleaned(world, files | {"a/lone.CR2": RAW}) == {"a/a.jpg", "a/a.CR2"}


NAMES = ["a.jpg", "a (1).jpg", "b.jpg"]
FOLDERS = ["Trips", "Work", "Downloads", "Backup/Trips"]
CONTENTS = [picture(0), picture(0, "tag"), picture(0, small=True), picture(1), picture(2)]
PATHS = [f"{folder}/{name}" for folder in FOLDERS for name in NAMES]


def test_the_result_is_the_same_in_any_scan_order(tmp_path, pool):
    bases, moved = (tmp_path.resolve() / str(n) for n in itertools.count()), []
    files = st.tuples(st.sampled_from(CONTENTS), st.sampled_from([2005, 2020]))

    @settings(max_examples=int(os.environ.get("EXAMPLES", 12)))
    @given(st.dictionaries(st.sampled_from(PATHS), files, min_size=5), st.integers())
    def same_either_way(files, seed):
        results = []
        for order in (list(files), random.Random(seed).sample(list(files), len(files))):
            world = World(next(bases), pool)
            # Nothing moves by itself, and each scan sees a few more of the files.
            world.configure(inboxes=[world.root / "nowhere"])
            for start in range(0, len(order), 3):
                for name in order[start : start + 3]:
                    dated(world.put(name, files[name][0]), files[name][1])
                world.once()
            world.cli("clean", "--yes")
            results.append(visible(world.root))
        assert results[0] == results[1]
        assert not world.json("clean")
        moved.append(len(files) - len(results[0]))

    same_either_way()
    assert sum(moved) > len(moved)


def test_a_download_that_is_filed_stays_and_the_download_is_left_to_clean(world):
    world.put("Downloads/a.jpg", picture())
    world.once()
    filed = world.put("Trips/a.jpg", picture())
    world.once()
    assert filed.exists() and "or a download" in world.events("kept")[0]["reason"]
    assert cleaned(world, {}) == {"Trips/a.jpg"}


def test_places_are_not_judged_again_at_a_recheck_or_a_purge(world, held):
    held[0].parent.rename(world.root / "Backup")
    world.once()
    world.cli("purge", "--older-than", "0", "--yes")
    assert set(visible(world.root)) == {"Backup/a.jpg"} and not world.held()


def test_a_fresh_duplicate_is_left_for_a_day_unless_it_is_renamed(world):
    world.put("a.jpg", picture())
    world.once()
    left, renamed = (dated(world.put(f"a copy{n}.jpg", picture()), 2005) for n in ("", " 2"))
    world.once()
    renamed = renamed.rename(world.root / "to print.jpg")
    world.once(clock=SYSTEM_CLOCK._replace(date=lambda: time.time() + 80_000))
    assert left.exists() and world.json("status")[0]["pending"] == 0
    world.once(clock=SYSTEM_CLOCK._replace(date=lambda: time.time() + 90_000))
    assert (left.exists(), renamed.exists()) == (False, True)


def test_a_second_download_goes_at_once_even_if_it_was_seen_first(world):
    world.once()
    dated(world.put("Downloads/a (1).jpg", picture()), 2005)
    world.put("Downloads/a.jpg", picture())
    world.once()
    assert set(visible(world.root)) == {"Downloads/a.jpg"}


def test_a_kept_folder_survives_a_rename_and_a_lost_index_until_it_is_released(world):
    world.put("Trips/a.jpg", picture())
    (world.root / "To print").mkdir()
    world.once()
    world.cli("keep", world.root / "To print")
    assert world.json("keep") == [{"path": str(world.root / "To print"), "kept": True}]
    folder = (world.root / "To print").rename(world.root / "Printed")
    shutil.rmtree(world.state)
    assert len(cleaned(world, {"Printed/big/a.jpg": picture()})) == 2
    assert "Printed" in world.cli("keep", "--undo", folder / "big", code=2).err
    world.cli("keep", "--undo", folder)
    assert len(cleaned(world, {})) == 1


@pytest.mark.parametrize("pattern", ["originals", "*.JPG", "2019/Originals", "20??"])
def test_protect_takes_patterns(world, pattern):
    world.configure(protect=[pattern])
    files = {"2019/Originals/b.JPG": picture(), "2019/Originals/c.JPG": picture()}
    assert cleaned(world, files | {"a.jpeg": picture()}) == set(files)


def test_restoring_several_from_one_folder_offers_to_keep_it(world, monkeypatch):
    files = {f"{n}.jpg": picture(n) for n in range(3)}
    assert not world.survivors(files, files)
    monkeypatch.setattr("dedupd.daemon.cli.console.can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "y")
    world.cli("restore", "--all")
    assert world.survivors({}, {"more.jpg": picture(1)})


def test_the_plan_opens_with_a_line_a_folder(world):
    files = {f"{top}/Italy/{n}.jpg": picture(n) for top in ("Photos", "Backup") for n in range(2)}
    files |= {
        "Downloads/0.jpg": picture(),
        "Downloads/notes.txt": b"",
        "Backup/Italy/.DS_Store": b"",
    }
    for name, data in files.items():
        world.put(name, data)
    world.once()
    same, _, first, second, *_ = world.cli("clean").out.splitlines()
    assert same.startswith(own("Backup/Italy is the same as Photos/Italy. "))
    assert (
        first.startswith(own("Backup/Italy: 2 files ")) and own("a copy in Photos/Italy.") in first
    )
    assert first.endswith("it will be removed.")
    assert second.startswith("Downloads: 1 file ") and "1 other file will stay" in second


def test_a_long_plan_is_summed_up_by_trees_and_listed_on_request(world):
    world.put("Photos/a.jpg", picture())
    for n in range(110):
        world.put(f"Backup/{n % 2}/{n}/a.jpg", picture())
    world.once()
    lines = world.cli("clean").out.splitlines()
    assert len(lines) < 10 and lines[0].startswith(own("Backup/0 and its subfolders: 55 files"))
    assert world.cli("clean", "--all").out.count("would move") == len(world.json("clean")) == 110


def test_undo_goes_back_batch_by_batch_and_leaves_what_the_daemon_held(world, held):
    files = {f"{folder}/{n}.jpg": picture(n) for folder in "ab" for n in (1, 2)}
    world.configure(inboxes=[world.root / "inbox"])
    cleaned(world, files, world.root / "a")
    cleaned(world, {"c/1.jpg": picture(1), "c/2.jpg": picture(2)}, world.root / "c")
    assert own("c/1.jpg") in world.cli("undo").out and len(world.held()) == 5
    for left in (3, 1):
        world.cli("undo", "--yes")
        assert len(world.held()) == left
    assert "nothing to undo" in world.cli("undo", "--yes").out
    assert not held[1].exists() and not world.findings()


def test_undo_never_reaches_past_a_purge(world):
    cleaned(world, {f"{folder}/{n}.jpg": picture(n) for folder in "ab" for n in (1, 2)})
    world.cli("purge", world.root / "b/1.jpg", "--yes")
    assert "purge" in world.cli("undo", "--yes", code=2).err
    assert len(world.held()) == 1


@pytest.mark.parametrize("option", [["misspelt"], ["--prefer", "misspelt"]])
def test_a_folder_that_is_not_there_is_an_error(world, option):
    world.once()
    assert option[-1] in world.cli("clean", *option, "--yes", code=2).err


EVENT = {f"2019/Wedding/{n}.jpg": picture(n) for n in range(6)}


@pytest.mark.parametrize(
    "picked",
    [
        {f"Albums/For Ann/{n}.jpg": picture(n, "calendar") for n in range(2)},
        {f"Alben/Best of/{n}.jpg": picture(n) for n in range(3)},
        {f"2019/Wedding/To print/{n}.jpg": picture(n, small=True) for n in range(2)},
    ],
)
def test_a_folder_that_is_called_an_album_may_be_tagged_shrunk_or_half_its_event(world, picked):
    assert cleaned(world, EVENT | picked, "--merge") == {*EVENT, *picked}


def test_a_library_that_is_all_below_albums_still_keeps_for_its_mirror(world):
    library = {f"Albums/Wedding/{n}.jpg": picture(n) for n in range(6)}
    mirror = {f"Laptop/Wedding/{n}.jpg": picture(n, small=True) for n in range(5)}
    assert cleaned(world, library | mirror) == set(library)


def test_a_folder_that_someone_named_wins_a_tie_with_a_date(world):
    files = {"2021/11/a.jpg": picture(), "2021/Kyoto in autumn/a.jpg": picture()}
    assert cleaned(world, files) == {"2021/Kyoto in autumn/a.jpg"}


def test_a_folder_with_a_hidden_file_of_captions_is_not_said_to_be_left_empty(world):
    world.put("Backup/.picasa.ini", b"[gone.jpg]\nstar=yes")
    world.put("Backup/Thumbs.db", b"")
    world.put("Backup/a.jpg", picture())
    world.put("Trip/a.jpg", picture())
    world.once()
    assert world.cli("clean").out.splitlines()[0].endswith("will stay in the folder.")
