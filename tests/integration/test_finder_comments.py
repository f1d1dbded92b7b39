"""A copy that dropped attributes leaves the Finder's comments only in .DS_Store."""

import struct

import pytest
from commands import drive, is_anywhere
from tagged import picture

pytestmark = pytest.mark.usefixtures("jobs_here")
WORDS = "Oma at the lake"


def ds_store(name, words):
    """Its header, and a leaf with the record in which the Finder keeps a file's comment."""

    def text(each):
        return struct.pack(">I", len(each)) + each.encode("utf-16-be")

    head = b"\0\0\0\1Bud1" + struct.pack(">3I", 0x1000, 0x800, 0x1000)
    leaf = struct.pack(">2I", 0, 1) + text(name) + b"cmmtustr" + text(words)
    return head.ljust(0x404, b"\0") + leaf.ljust(5120, b"\0")


def has_the_words(world):
    return any(is_anywhere(world, WORDS.encode(code)) for code in ("utf-8", "utf-16-be"))


def test_a_finder_comment_that_only_a_ds_store_has_is_not_safe_to_wipe(world):
    card = drive(world, {}, {"x/a.jpg": picture(), "x/.DS_Store": ds_store("a.jpg", WORDS)})
    said = world.cli("import", card, "--to", world.root, "--merge", "--yes", code=None).out
    assert has_the_words(world) or "It is safe to wipe" not in said


def test_purge_deletes_no_finder_comment_that_only_a_ds_store_has(world):
    world.put("Photos/a.jpg", picture())
    world.put("Backup/a.jpg", picture())
    world.put("Backup/.DS_Store", ds_store("a.jpg", WORDS))
    world.once()
    world.cli("clean", "--yes")
    world.cli("purge", "--older-than", "0", "--yes")
    assert has_the_words(world)
