"""A file that a program rewrote is never healed back to its earlier bytes."""

import random
import shutil

import pytest
from commands import drive, purged, rebuilt
from harm import flipped, foreign_block, rewrite, rot, whole
from pictures import encode, photo
from PIL import Image
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")


def test_a_rewritten_file_is_not_healed_back_after_a_rebuild(world):
    good = whole("jpg")
    ours, _ = world.put("Photos/a.jpg", good), world.put("Backup/a.jpg", good)
    world.once()
    rewrite(ours, changed := foreign_block(good, random.Random(0)))
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert ours.read_bytes() == changed
    rebuilt(world)
    world.cli("clean", "--merge", "--yes")
    assert ours.read_bytes() == changed, "healed back"


GOOD = whole("jpg")


CHANGED = foreign_block(GOOD, random.Random(0))


def identical_pair(world, data=GOOD, name="a.jpg"):
    drive(world, {f"Photos/{name}": data, f"Backup/{name}": data}, {})
    return world.root / "Photos" / name


def is_left_alone(world, data):
    world.once()
    world.cli("damaged", "--scrub", code=None)
    world.cli("clean", "--merge", "--yes")
    return data in visible(world.root).values()


def test_a_file_that_was_saved_with_a_new_date_is_not_healed_back(world):
    identical_pair(world).write_bytes(CHANGED)
    assert is_left_alone(world, CHANGED)


@pytest.mark.parametrize("then", ["tagged", "rewritten again"])
def test_a_rewritten_file_is_not_healed_back_after_a_second_write(world, then):
    rewrite(ours := identical_pair(world), CHANGED)
    world.once()
    if then == "tagged":
        ours.write_bytes(data := CHANGED[:2] + b"\xff\xfe\0\x05Oma" + CHANGED[2:])
    else:
        at = next(n for n in range(len(GOOD)) if GOOD[n] != CHANGED[n])
        rewrite(ours, data := CHANGED[:at] + b"abc" + CHANGED[at + 3 :])
    assert is_left_alone(world, data)


def test_a_rewritten_file_that_was_away_during_a_rebuild_is_not_healed_back(world):
    rewrite(ours := identical_pair(world), CHANGED)
    world.once()
    away = ours.parent.rename(world.base / "away")
    rebuilt(world)
    away.rename(ours.parent)
    assert is_left_alone(world, CHANGED)


@pytest.mark.parametrize("then", ["copied first", "renamed", "folder renamed"])
def test_a_rewritten_file_is_not_healed_back_under_any_name(world, then):
    drive(world, {"Photos/a.jpg": GOOD, "Backup/a.jpg": GOOD}, {})
    ours = world.root / "Photos/a.jpg"
    if then == "copied first":
        world.put("Work/a.jpg", CHANGED)
        world.once()
    rewrite(ours, CHANGED)
    if then == "renamed":
        ours.rename(ours.with_name("b.jpg"))
    elif then == "folder renamed":
        ours.parent.rename(world.root / "Photos 2")
    world.once()
    world.cli("damaged", "--scrub", code=None)
    world.cli("clean", "--merge", "--yes")
    is_in_sight = CHANGED in visible(world.root).values()
    assert is_in_sight, f"healed back; purge deletes it: {purged(world)}"


def test_rot_is_healed_again_once_a_scrub_has_read_a_renamed_file(world):
    ours = identical_pair(world).rename(world.root / "Photos/b.jpg")
    world.cli("damaged", "--scrub")
    rot(world, ours, CHANGED)
    assert not is_left_alone(world, CHANGED) and ours.read_bytes() == GOOD


TAGGED = CHANGED[:2] + b"\xff\xfe\0\x05Oma" + CHANGED[2:]


def rewritten(world):
    rewrite(ours := identical_pair(world), CHANGED)
    world.once()
    return ours


def test_a_rewrite_is_remembered_while_its_folder_is_away(world):
    ours = rewritten(world)
    away = ours.parent.rename(world.base / "away")
    world.once()
    away.rename(ours.parent)
    assert is_left_alone(world, CHANGED)


def test_a_rewritten_file_is_not_healed_back_by_a_copy_that_was_tagged_since(world):
    rewritten(world)
    (world.root / "Backup/a.jpg").write_bytes(GOOD[:2] + b"\xff\xfe\0\x05Oma" + GOOD[2:])
    assert is_left_alone(world, CHANGED)


@pytest.mark.parametrize("folder", ["Photos", "Photos 2"])
def test_a_rewritten_file_that_is_tagged_just_before_a_rebuild_is_not_healed_back(world, folder):
    (ours := rewritten(world)).write_bytes(TAGGED)
    ours.parent.rename(world.root / folder)
    shutil.rmtree(world.state / "index")
    assert is_left_alone(world, TAGGED)


def test_a_file_that_is_saved_as_its_folder_is_renamed_is_not_healed_back(world):
    (ours := identical_pair(world)).write_bytes(CHANGED)
    ours.parent.rename(world.root / "Photos 2")
    assert is_left_alone(world, CHANGED)


def test_a_large_video_that_was_patched_is_not_healed_back(world):
    good = whole("mp4", frames=400)
    identical_pair(world, good, "a.mp4").write_bytes(data := foreign_block(good, random.Random(0)))
    assert is_left_alone(world, data)


def test_a_partial_repair_of_rot_is_not_undone(world):
    rot(world, ours := identical_pair(world), CHANGED)
    world.cli("damaged", "--scrub", code=None)
    at = next(n for n in range(len(GOOD)) if GOOD[n] != CHANGED[n])
    ours.write_bytes(data := CHANGED[:at] + b"abc" + CHANGED[at + 3 :])
    assert is_left_alone(world, data)


def scans(format):
    """The owner paints the scanner's edge white. The run happens to begin at a disk's block."""
    start = len(encode(Image.new("RGB", (1244, 1)), format)) - 3732
    height = next(n for n in range(300, 2000) if -(start + n * 3732) % 4096 <= 8)
    page = photo(0, (1244, height + 24)).point(lambda v: min(v, 250))
    before, top = encode(page, format), height if format == "TIFF" else 0
    page.paste("white", (0, top, 1244, top + 24))
    return before, encode(page, format)


@pytest.mark.parametrize("format", ["TIFF", "BMP"])
def test_a_scan_that_was_retouched_and_saved_is_not_healed_back(world, format):
    before, after = scans(format)
    identical_pair(world, before, f"a.{format.lower()}").write_bytes(after)
    assert is_left_alone(world, after)


def test_a_drive_with_the_only_retouched_scan_is_not_safe_to_wipe(world):
    before, after = scans("TIFF")
    said = world.cli("missing", drive(world, {"a.tif": before}, {"a.tif": after}), code=None)
    assert "is safe to wipe" not in said.out + said.err


def test_a_rewritten_file_that_then_rots_is_not_healed_past_the_rewrite(world):
    rewrite(ours := identical_pair(world), CHANGED)
    world.once()
    at = next(n for n in range(len(GOOD)) if GOOD[n] != CHANGED[n]) + 3000
    rot(world, ours, data := CHANGED[:at] + bytes([CHANGED[at] ^ 1]) + CHANGED[at + 1 :])
    assert is_left_alone(world, data)


def test_a_file_that_was_saved_through_another_name_is_not_healed_back(world):
    ours = identical_pair(world)
    ours.rename(ours.with_name("a.jpg~"))
    world.once()
    ours.write_bytes(CHANGED)
    assert is_left_alone(world, CHANGED)


def test_a_file_that_had_a_twin_is_not_healed_back_after_a_rewrite(world):
    world.put("Old/a.jpg", flipped(GOOD, random.Random(0)))
    ours = identical_pair(world)
    world.cli("damaged", "--scrub", code=None)
    (world.root / "Old/a.jpg").unlink()
    ours.write_bytes(CHANGED)
    assert is_left_alone(world, CHANGED)


def test_a_rewritten_file_that_was_tagged_while_away_is_not_healed_back(world):
    rewrite(ours := identical_pair(world), CHANGED)
    world.once()
    away = ours.parent.rename(world.base / "away")
    world.once()
    (away / "a.jpg").write_bytes(TAGGED)
    away.rename(ours.parent)
    assert is_left_alone(world, TAGGED)


def test_a_drive_with_the_only_rewritten_file_is_not_safe_to_wipe(world):
    rewrite(ours := identical_pair(world), CHANGED)
    world.once()
    ours.unlink()
    said = world.cli("missing", drive(world, {}, {"a.jpg": CHANGED}), code=None)
    assert "is safe to wipe" not in said.out + said.err


def test_a_partial_repair_that_was_made_in_a_copy_is_not_undone(world):
    rot(world, ours := identical_pair(world), CHANGED)
    world.cli("damaged", "--scrub", code=None)
    at = next(n for n in range(len(GOOD)) if GOOD[n] != CHANGED[n])
    world.put("Work/a.jpg", data := CHANGED[:at] + b"abc" + CHANGED[at + 3 :])
    world.once()
    ours.write_bytes(data)
    assert is_left_alone(world, data)


def test_a_scan_that_was_painted_in_its_middle_and_saved_is_not_healed_back(world):
    page = photo(0, (1024, 300)).convert("L").point(lambda v: min(v, 250))
    before = encode(page, "TIFF")
    at = 4096 * 20
    after = before[:at] + b"\xff" * 8192 + before[at + 8192 :]
    drive(world, {"Photos/a.tif": before, "Backup/a.tif": before}, {})
    (world.root / "Photos/a.tif").write_bytes(after)
    world.once()
    world.cli("damaged", "--scrub", code=None)
    world.cli("clean", "--merge", "--yes")
    is_in_sight = after in visible(world.root).values()
    assert is_in_sight, ([e["reason"] for e in world.events("quarantined")], purged(world))


def test_a_lone_large_video_that_was_patched_is_not_healed_back(world):
    good = whole("mp4", frames=400)
    card = drive(world, {"Photos/a.mp4": good}, {"a.mp4": good})
    (world.root / "Photos/a.mp4").write_bytes(data := foreign_block(good, random.Random(0)))
    world.once()
    world.cli("damaged", "--scrub", code=None)
    world.cli("import", card, "--to", world.root, "--merge", "--yes", code=None)
    is_in_sight = data in visible(world.root).values()
    assert is_in_sight


def test_a_file_that_was_seen_empty_while_it_was_saved_is_not_healed_back(world):
    drive(world, {"Photos/a.jpg": GOOD, "Backup/a.jpg": GOOD}, {})
    ours = world.put("Photos/a.jpg", b"")
    world.once()
    ours.write_bytes(CHANGED)
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert CHANGED in visible(world.root).values()


def test_a_rewrite_that_only_an_earlier_release_saw_outlasts_a_rebuild(world):
    rewritten(world)
    with world.open_state() as state:
        meta = state.store.table("meta")
        meta.delete_under(b"written over ")
        meta.delete(b"merges are logged")
    (world.state / "events.jsonl").write_text("")
    world.once()
    rebuilt(world)
    assert is_left_alone(world, CHANGED)
