"""What `groups`, `clean`, `undo` and `purge` say of whole folders, and do to them."""

import os
import stat

import pytest
from commands import drive
from systems import own
from tagged import picture
from world import QUARANTINE, visible

from dedupd.daemon.quarantine import emptied

pytestmark = pytest.mark.usefixtures("jobs_here")


def indexed(world, files):
    for name, data in files.items():
        world.put(name, data)
    world.once()


def pictures(folder, numbers, **how):
    return {f"{folder}/{n}.jpg": picture(n, **how) for n in numbers}


def same_lines(world, command="groups"):
    lines = world.cli(command).out.splitlines()
    return [line.partition(". They")[0] for line in lines if " is the same as " in line]


@pytest.mark.parametrize("command", ["groups", "clean"])
def test_the_output_opens_with_the_folders_that_are_the_same_largest_first(world, command):
    files = pictures("Photos/Italy", range(2)) | pictures("Backup/Italy", range(2))
    files |= pictures("Photos/Rome", range(2, 8)) | pictures("Backup/Rome", range(2, 7))
    files |= {"Backup/Rome/notes.txt": b"mine", "Backup/Italy/.DS_Store": b"litter"}
    files |= {f"{top}/Italy/map.pdf": b"the same map" for top in ("Photos", "Backup")}
    indexed(world, files)
    assert world.cli(command).out.startswith(own("Backup/Rome is the same"))
    assert same_lines(world, command) == [
        own("Backup/Rome is the same as Photos/Rome but for 2 files"),
        own("Backup/Italy is the same as Photos/Italy"),
    ]


def test_a_whole_tree_is_one_line_and_smaller_copies_are_mentioned(world):
    files = pictures("Photos/a", range(2)) | pictures("Photos/b", range(2, 4))
    indexed(
        world, files | pictures("Backup/a", range(2)) | pictures("Backup/b", [2, 3], small=True)
    )
    assert same_lines(world) == ["Backup is the same as Photos"]
    assert "of which 2 are copies saved at another size" in world.cli("groups").out


def test_a_folder_with_more_tags_or_few_of_the_pictures_is_not_the_same(world):
    files = pictures("Photos/a", range(6)) | pictures("Backup/few", range(2))
    indexed(world, files | {f"Backup/a/{n}.jpg": picture(n, "beach") for n in range(6)})
    assert not [line for line in same_lines(world) if own("Photos/a") in line]


def test_an_unsorted_folder_is_no_album(world):
    files = pictures("2019/Italy", range(5)) | pictures("2020/Rome", range(5, 10))
    indexed(world, files | pictures("Unsorted/New folder", [0, 5]) | pictures("Calendar", [1, 6]))
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {*files, "Calendar/1.jpg", "Calendar/6.jpg"}


def test_emptied_folders_go_and_come_back_with_their_litter_and_attributes(world):
    small = picture(0, small=True)
    litter = {"Backup/.DS_Store": b"view", "Backup/a/@eaDir/0.jpg/SYNOPHOTO_THUMB_M.jpg": small}
    indexed(world, files := pictures("Photos", [0]) | pictures("Backup/a", [0]) | litter)
    (folder := world.root / "Backup/a").chmod(0o2750)
    os.setxattr(folder, "user.DOSATTRIB", b"red")
    assert "Removed 2 empty folders" in world.cli("clean", "--yes").out
    assert not (world.root / "Backup").exists() and not world.findings()
    world.cli("undo", "--yes")
    assert visible(world.root) == files
    assert (stat.S_IMODE(folder.stat().st_mode), os.getxattr(folder, "user.DOSATTRIB")) == (
        0o2750,
        b"red",
    )
    assert os.listdir(world.root / QUARANTINE) == ["records"]
    world.cli("clean", "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert os.listdir(world.root / QUARANTINE) == ["records"]


@pytest.mark.parametrize("why", ["inbox", "named", "empty", "link", "hidden", "attributes"])
def test_a_folder_stays_if_it_is_needed_or_has_anything_of_its_owners(world, why):
    indexed(world, pictures("Photos", [0]) | pictures("Backup/a", [0]))
    folder = world.root / "Backup/a"
    {
        "inbox": lambda: world.configure(inboxes=[folder]),
        "named": lambda: None,
        "empty": (folder / "made by me").mkdir,
        "link": lambda: (folder / "Thumbs.db").symlink_to("elsewhere"),
        "hidden": lambda: world.put("Backup/a/.notes", b"mine"),
        "attributes": lambda: world.put("Backup/a/@eaDir/b.jpg@SynoEAStream", b"tags"),
    }[why]()
    before = set(folder.rglob("*")) - {folder / "0.jpg"}
    world.cli("clean", *([folder] if why == "named" else []), "--yes")
    assert folder.is_dir() and set(folder.rglob("*")) == before


def test_a_file_that_arrives_at_the_last_moment_keeps_its_folder_and_the_litter(world, monkeypatch):
    indexed(world, pictures("Photos", [0]) | pictures("Backup", [0]) | {"Backup/.DS_Store": b"v"})
    move = emptied._move_contents

    def move_and_arrive(*arguments):
        move(*arguments)
        world.put("Backup/new.jpg", b"new")

    monkeypatch.setattr(emptied, "_move_contents", move_and_arrive)
    world.cli("clean", "--yes")
    assert visible(world.root / "Backup") == {".DS_Store": b"v", "new.jpg": b"new"}


def test_a_large_purge_shows_its_folders_before_it_asks(world):
    indexed(world, {"Photos/a.jpg": picture()} | {f"Backup/{n}.jpg": picture() for n in range(101)})
    world.cli("clean", "--yes")
    said = world.cli("purge", "--older-than", "0")
    assert said.out.startswith("Backup: 101 files") and "a copy in Photos." in said.out
    assert "for good?" in said.err and len(world.held()) == 101


def test_forget_takes_several_roots_and_forgets_none_if_one_is_wrong(world):
    roots = [world.put(f"{name}/a.jpg", picture()).parent for name in "abc"]
    world.once(*roots)
    world.cli("forget", roots[0], world.base, code=2)
    world.cli("forget", *roots[:2])
    with world.open_state() as state:
        assert [root.path for root in state.roots.remembered()] == [str(roots[2])]


def test_clean_leaves_a_folder_that_has_a_comment(world):
    drive(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture()}, {})
    os.setxattr(world.root / "Backup", "user.xdg.comment", b"Oma's last summer at the lake")
    world.cli("clean", "--yes")
    assert (world.root / "Backup").exists()


def test_a_purge_keeps_what_an_earlier_release_wrongly_took_for_litter(world):
    for name in ("Photos/a.jpg", "Backup/a.jpg"):
        world.put(name, picture())
    world.put("Backup/Thumbs.db", b"litter")
    world.cli("clean", world.root, "--yes")
    top = ".dedupd-quarantine/.litter"
    world.put(f"{top}/0123/Thumbs.db", b"litter")
    precious = {
        world.put(f"{top}/0123/@eaDir/b.jpg/SYNOPHOTO_THUMB_XL.jpg", picture(1)),
        world.put(f"{top}/0123/desktop.ini", b"[.ShellClassInfo]\r\nInfoTip=Oma's 80th\r\n"),
    }
    assert own(top) in world.cli("purge", "--older-than", "0", "--yes").err
    assert {path for path in (world.root / top).rglob("*") if path.is_file()} == precious
