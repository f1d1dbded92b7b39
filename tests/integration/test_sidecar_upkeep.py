"""What a merge wrote into a sidecar is looked after."""

import json
import shutil

import pytest
from commands import is_anywhere, merged, purge_and_repair, purged, undone
from harm import whole
from movies import remuxed
from pictures import encode, photo
from PIL import ImageDraw
from systems import own
from tagged import HISTORY, picture, sidecar
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.fixture
def captioned(world, tool):
    """A keeper's sidecar, whose merged facts nothing else holds any more."""
    copy = tool.tagged(
        picture(), "-Description=grandma", "-Subject=lake", "-Subject=boat", "-Rating=3"
    )
    merged(world, {"Photos/a.jpg": picture(), "Backup/IMG_20140504_101112.jpg": copy})
    assert purged(world) and not world.json("check")
    return world.root / "Photos/a.jpg.xmp"


@pytest.mark.parametrize("how", ["overwritten", "deleted", "zeroed", "renamed", "tagged"])
def test_merged_facts_that_a_sidecar_has_lost_are_reported_and_written_again(
    world, captioned, tool, xmp, said, how
):
    theirs, name = xmp("-Rating=4", "-Subject=theirs"), "Photos/a.jpg"
    captioned.write_bytes(bytes(500) if how == "zeroed" else theirs)
    if how == "deleted":
        captioned.unlink()
    if how == "renamed":
        (world.root / "Photos").rename(world.root / "Pictures")
        name = "Pictures/a.jpg"
    if how == "tagged":
        world.put(name, tool.tagged(picture(), "-Artist=Ann"))
    world.once()
    [finding] = world.json("check", code=1)
    assert finding["path"] == str(world.root / name) and "description" in finding["problem"]
    world.cli("check", "--repair")
    found = said(name)
    assert (found["Description"], found["DateSource"][:9]) == ("grandma", "name 2014")
    assert {"lake", "boat"} <= set(found["Subject"])
    if how not in ("deleted", "zeroed"):
        assert found["Rating"] == 4 and "theirs" in found["Subject"]
        assert undone(world)[f"{name}.xmp"] == theirs


def test_facts_are_written_again_where_darktable_dropped_them(world, captioned, tool, said):
    dropped = "-Description=", "-Subject=", "-HierarchicalSubject=", "-DateTimeOriginal="
    captioned.write_bytes(tool.tagged(captioned.read_bytes(), *dropped, "-Rating=0", suffix=".xmp"))
    world.cli("check", code=1)
    world.cli("check", "--repair")
    assert (said()["Description"], sorted(said()["Subject"])) == ("grandma", ["boat", "lake"])
    assert (said()["DateTimeOriginal"], said()["Rating"]) == ("2014:05:04 10:11:12", 3)


def test_the_owners_changes_to_merged_facts_are_left_alone(world, captioned, tool):
    changes = "-Description=mother", "-ImageDescription=", "-DateTimeOriginal=1999:01:01 01:01:01"
    lists = (f"-{name}-=boat" for name in ("Subject", "TagsList", "HierarchicalSubject"))
    captioned.write_bytes(
        tool.tagged(captioned.read_bytes(), *changes, *lists, "-Rating=0", suffix=".xmp")
    )
    assert not world.json("check")


def test_merged_facts_are_never_given_to_another_picture_of_that_name(world, captioned):
    captioned.unlink()
    world.put("Photos/a.jpg", picture(1))
    assert not world.json("check", "--repair") and not captioned.exists()


def test_a_sidecar_that_cannot_be_read_is_reported_and_not_replaced(world, captioned):
    captioned.write_bytes(b"<broken")
    [finding] = world.json("check", "--repair", code=1)
    assert finding["remedy"].startswith("mv ") and captioned.read_bytes() == b"<broken"


def test_keep_accepts_a_sidecar_as_it_is(world, captioned):
    captioned.unlink()
    world.cli("keep", world.root / "Photos/a.jpg")
    assert not world.json("check")


def test_undo_forgets_only_what_the_last_merge_wrote(world):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "beach")})
    merged(world, {"Backup/Grandma and Joe at the lake.jpg": picture()})
    undone(world)
    assert not world.json("check")
    (world.root / "Photos/a.jpg.xmp").unlink()
    problems = [each["problem"] for each in world.json("check", code=1)]
    assert [each for each in problems if "a merge wrote there: keywords;" in each]
    assert "Photos/a.jpg.xmp" not in visible(world.root)


@pytest.mark.parametrize(("now", "is_purged"), [(["imported"], False), (["Anna", "beach"], True)])
def test_an_old_sidecar_outlasts_a_purge_if_all_its_keywords_were_dropped(world, now, is_purged):
    files = {"Photos/a.jpg": picture(), "Photos/a.jpg.xmp": sidecar("Anna", "Oma")}
    merged(world, files | {"Backup/a.jpg": picture(0, "beach")})
    world.put("Photos/a.jpg.xmp", sidecar(*now))
    purged(world)
    assert any(b"Oma" in path.read_bytes() for path in world.root.rglob("*.xmp")) != is_purged


def test_undo_of_an_earlier_releases_merge_keeps_a_caption_whose_folder_is_gone(world):
    notes = {"Backup/.picasa.ini": b"[a.jpg]\r\ncaption=Oma in Graz\r\n"}
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture()} | notes)
    with world.open_state() as state:
        table = state.store.table("steps")
        for key, packed in list(table.items()):
            if (step := json.loads(packed)).pop("members", None) is not None:
                del step["sources"][own(f"{world.root}/Backup/.picasa.ini")]
                table.put(key, json.dumps(step).encode())
    shutil.rmtree(world.root / "Backup")
    world.cli("undo", "--yes", code=None)
    assert b"Oma in Graz" in (world.root / "Photos/a.jpg.xmp").read_bytes()


@pytest.mark.parametrize("then", ["deleted", "emptied"])
def test_undo_of_a_repair_does_not_lose_the_last_copy_of_a_keyword(world, then):
    merged(world, {"Photos/a.jpg": picture(), "Backup/a.jpg": picture(0, "Grandma")})
    assert purged(world)
    ours = world.root / "Photos/a.jpg.xmp"
    ours.unlink() if then == "deleted" else ours.write_bytes(sidecar())
    world.cli("check", "--repair")
    assert is_anywhere(world, b"Grandma")
    world.cli("undo", "--yes", code=None)
    world.cli("check", "--repair", code=None)
    assert is_anywhere(world, b"Grandma")


def merged_and_purged(world, name="a.jpg", **how):
    files = {f"Photos/{name}": picture(**how), f"Backup/{name}": picture(0, "Grandma", **how)}
    merged(world, files)
    assert purged(world)


def test_a_keyword_that_only_the_index_has_follows_its_picture_to_a_better_copy(world):
    merged_and_purged(world, small=True)
    world.put("Photos/a.jpg.xmp", sidecar("other"))
    assert "has lost what a merge wrote" in world.cli("check", code=1).out
    world.put("Photos/2020/IMG_1.jpg", picture())
    world.cli("clean", "--merge", "--yes")
    purge_and_repair(world)
    assert is_anywhere(world, b"Grandma")


def renumbered(world):
    """As when a folder is numbered anew."""
    merged_and_purged(world, "1.jpg")
    for suffix in (".jpg", ".jpg.xmp"):
        (world.root / f"Photos/1{suffix}").rename(world.root / f"Photos/2{suffix}")


def test_merged_facts_follow_a_picture_whose_old_name_another_has_taken(world):
    renumbered(world)
    world.put("Photos/1.jpg", picture(5))
    world.put("Photos/2.jpg.xmp", sidecar(more=HISTORY))
    purge_and_repair(world)
    assert is_anywhere(world, b"Grandma")


def test_repair_gives_no_merged_facts_to_a_similar_picture_that_took_the_name(world):
    renumbered(world)
    other_frame = photo(0, (240, 180)).copy()
    ImageDraw.Draw(other_frame).rectangle((10, 10, 25, 25), "red")
    world.put("Photos/1.jpg", encode(other_frame, quality=92))
    purge_and_repair(world)
    assert "Photos/1.jpg.xmp" not in list(visible(world.root))


def test_merged_facts_follow_a_video_that_is_tagged_in_place(world):
    video = whole("mp4")
    files = {"Photos/a.mp4": video, "Backup/a.mp4": video, "Backup/a.mp4.xmp": sidecar("Grandma")}
    merged(world, files)
    assert purged(world)
    world.put("Photos/a.mp4", remuxed(video, prepare=lambda out: out.metadata.update(title="Hi")))
    world.put("Photos/a.mp4.xmp", sidecar("other"))
    purge_and_repair(world)
    assert is_anywhere(world, b"Grandma")
