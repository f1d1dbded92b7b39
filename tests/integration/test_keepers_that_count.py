"""A keeper must last and be its owner's, and nothing that would be lost may go unseen."""

from dataclasses import replace

import pytest
from commands import cleaned, drive, lacks, merged, purged
from pictures import put
from systems import set_home
from tagged import picture, sidecar
from world import visible

from dedupd.daemon.engine import notes
from dedupd.index.metadata.model.note_limits import limit_for

pytestmark = pytest.mark.usefixtures("jobs_here")

STORES = {
    "immich/library/admin/a.jpg": "immich/library/.immich",
    "prism/storage/sidecar/a.heic.jpg": "prism/storage/.ppstorage",
    "cloud/anna/files/a.jpg": "cloud/.ocdata",
    "cloud/appdata_oc1/preview/max.jpg": "cloud/appdata_oc1/x",
    "notes/attachments/a.jpg": "notes/.obsidian/app.json",
    "Reise-Dateien/a.jpg": "Reise.htm",
    "Films/Home/Poster.JPG": "Films/Home/Home.nfo",
    "Films/Home 2004-fanart.jpg": "Films/Home 2004.nfo",
    "Music/Songs/cover.jpg": "Music/Songs/01.flac",
}
SHORT_LIVED = ["Trash", "x/Zuletzt gelöscht", "Library/Caches/app", "Corbeille", "ゴミ箱", "Temp"]


@pytest.mark.parametrize("folder", SHORT_LIVED)
def test_a_copy_in_a_trash_or_cache_keeps_nothing(world, folder):
    card = drive(world, {f"{folder}/a.jpg": picture()}, {"a.jpg": picture()})
    assert lacks(world, card) == {"a.jpg": "new"}
    world.put("Downloads/a.jpg", picture())
    world.once()
    world.cli("clean", "--prefer", world.root / folder, "--yes")
    assert "Downloads/a.jpg" in visible(world.root)


@pytest.mark.parametrize(
    ("above", "counts"),
    [
        (".Trash-1000/files", False),
        ("$RECYCLE.BIN/S-1-5-21-1004", False),
        ("#recycle/Rome", False),
        ("home/ann/.local/share/Trash/files", False),
        ("temp/Pictures", True),
        ("Bin/Pictures", True),
    ],
)
def test_above_a_named_folder_only_a_systems_trash_keeps_nothing(world, above, counts):
    first = put(world.base / "old" / above / "a.jpg", picture())
    second = put(world.base / "old/Rome/b.jpg", picture())
    world.cli("clean", first.parent, second.parent, "--yes")
    assert (first.exists(), second.exists()) == (counts, not counts)


def test_the_systems_own_cache_keeps_nothing_whatever_the_root_is_called(world, monkeypatch):
    set_home(monkeypatch, world.base)
    world.once(put(world.base / ".cache/viewer/a.jpg", picture()).parent)
    assert lacks(world, put(world.base / "card/a.jpg", picture()).parent) == {"a.jpg": "new"}


@pytest.mark.parametrize(
    "name", ["Trash pickup 2019/a.jpg", "Italy-landscape.jpg", "x_files/a.jpg"]
)
def test_a_name_that_only_resembles_a_trash_or_a_store_counts(world, name):
    card = drive(world, {name: picture(), "song.mp3": b"x"}, {"a.jpg": picture()})
    world.cli("missing", card)


@pytest.mark.parametrize(("inside", "marker"), STORES.items())
def test_a_file_in_a_store_neither_moves_nor_keeps_unless_it_is_named(world, inside, marker):
    folder = world.put(marker, b"x").parent
    assert world.survivors({"b.jpg": picture(1)}, {}) == set()
    theirs, ours = world.put(inside, picture()), world.put("Phone/a.jpg", picture())
    world.once()
    assert theirs.exists() and ours.exists()
    world.cli("clean", world.root, "--yes")
    assert theirs.exists() and ours.exists()
    world.cli("clean", theirs.parent, "--yes")
    assert not theirs.exists() and folder.exists()


def test_a_preferred_store_keeps_and_its_copies_can_be_purged(world):
    files = {"immich/.immich": b"", "immich/a.jpg": picture(), "Phone/a.jpg": picture()}
    assert "Phone/a.jpg" not in cleaned(world, files, "--prefer", world.root / "immich")
    assert purged(world)


def test_an_inbox_in_a_store_is_cleared(world):
    world.put("cloud/.ncdata", b"")
    world.configure(inboxes=[world.put("cloud/upload/.keep", b"").parent])
    world.put("Photos/a.jpg", picture())
    world.once()
    arrivals = world.put("cloud/upload/a.jpg", picture()), world.put("cloud/x/a.jpg", picture())
    world.once()
    assert [each.exists() for each in arrivals] == [False, True]


def test_digikams_files_keep_but_do_not_move(world):
    files = {"Albums/digikam4.db": b"x", "Albums/a.jpg": picture(), "Albums/b.jpg": picture()}
    assert cleaned(world, files | {"Backup/a.jpg": picture()}) == files.keys()


@pytest.mark.parametrize("marker", [".immich", "CACHEDIR.TAG"])
def test_a_held_file_goes_back_when_its_keeper_no_longer_counts(world, marker):
    cleaned(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture()})
    world.put(f"Photos/{marker}", b"")
    assert not purged(world) and "Backup/a.jpg" in visible(world.root)


def test_two_old_drives_do_not_vouch_for_each_other(world):
    one, two = (put(world.base / name / "b.jpg", picture(1)) for name in ("Seagate", "Lacie"))
    world.once(world.root, one.parent, two.parent)
    for ours, theirs in ((one, two), (two, one)):
        said = world.cli("missing", ours.parent, code=1).out
        assert f"the library ({world.root})" in said and "--prefer" in said
        [row] = world.json("missing", ours.parent, code=1)
        assert (row["why"], row["match"]) == ("elsewhere", str(theirs))
    world.cli("missing", one.parent, "--prefer", two.parent)
    world.configure(prefer=[two.parent])
    world.cli("missing", one.parent)
    world.cli("missing", one.parent, "--prefer", world.root, code=1)


@pytest.mark.parametrize("suffix", [".jpg.xmp", ".jpg.json"])
def test_sidecars_that_cannot_be_read_are_equal_only_if_their_bytes_are(world, monkeypatch, suffix):
    monkeypatch.setattr(notes, "limit_for", lambda path: replace(limit_for(path), most_bytes=10))
    words = {"Photos/a": "lake", "Backup/a": "hill", "Backup/b": "lake"}
    files = {name + suffix: sidecar(word) for name, word in words.items()}
    left = cleaned(world, files | {name + ".jpg": picture() for name in words})
    assert {name.partition(".")[0] for name in left} == {"Photos/a", "Backup/a"}


@pytest.mark.parametrize("ruined", [bytes(900), sidecar()[:-30], sidecar()])
def test_an_old_sidecar_comes_back_when_its_successor_is_ruined(world, ruined):
    files = {"Photos/a.jpg.xmp": sidecar("grandma"), "Backup/a.jpg.xmp": sidecar("lake")}
    merged(world, files | {"Photos/a.jpg": picture(), "Backup/a.jpg": picture()})
    world.put("Photos/a.jpg.xmp", ruined)
    assert not purged(world)
    assert set(files.values()) <= set(visible(world.root).values())
