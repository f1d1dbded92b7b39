"""`dedupd damaged`, the scrub, and what the other commands do about a damaged file."""

import errno
import io
import json
import os
import random
from contextlib import redirect_stdout
from dataclasses import replace

import av
import numpy as np
import pytest
from commands import drive, lacks, merged, undone
from harm import KINDS, cut, flipped, foreign_block, lost_block, rewrite, rot, whole
from pictures import decode, encode, jpeg, photo
from PIL import Image, ImageDraw
from tagged import picture, sidecar
from world import name_in, visible

from dedupd.daemon.cli.main import main
from dedupd.daemon.planners.review.proposals import healing_plan
from dedupd.index.imaging import files
from dedupd.index.imaging.jpeg_losses import Condition, condition
from dedupd.index.imaging.jpeg_scans import Layout
from dedupd.index.limits import Limits

pytestmark = pytest.mark.usefixtures("jobs_here")
GOOD = whole("jpg")
CUT = GOOD[:30_000]


def rng(seed=0):
    return random.Random(seed)


def listed(world, *options):
    """Each damaged file's name, and that of its good copy."""
    arguments = ["--config", str(world.config), "damaged", "--json", *options]
    with redirect_stdout(io.StringIO()) as out:
        status = main(arguments)
    rows = [json.loads(line) for line in out.getvalue().splitlines()]
    assert status == bool(rows)

    def name(path):
        return path and name_in(path, world.root)

    return {name(row["file"]): name(row["good_copy"]) for row in rows}


def indexed(world, contents):
    paths = [world.put(name, data) for name, data in contents.items()]
    world.once()
    return paths


def silent_flip(data=GOOD):
    """One that changes the picture, and that the decoder does not notice."""
    for seed in range(100):
        bad = flipped(data, rng(seed))
        is_whole = condition(Layout(bad), Limits()) is Condition.WHOLE
        if is_whole and decode(bad).tobytes() != decode(data).tobytes():
            return bad
    raise AssertionError("every flip was noticed")


def without_its_start():
    """A video that was trimmed at a key frame from which later frames look back."""
    options = {"preset": "veryfast", "x264-params": "open-gop=1:keyint=12:bframes=3:b-adapt=0"}
    pixels = np.asarray(photo(9, (160, 96)))
    with av.open(file := io.BytesIO(), "w", format="matroska") as container:
        stream = container.add_stream("libx264", 24, options, width=160, height=96)
        frames = (av.VideoFrame.from_ndarray(np.roll(pixels, n, axis=1)) for n in range(60))
        packets = [packet for frame in (*frames, None) for packet in stream.encode(frame)]
        keys = [n for n, packet in enumerate(packets) if packet.is_keyframe]
        container.mux(packets[keys[1] :])
    return file.getvalue()


def test_whole_files_and_odd_ones_are_not_damaged(world):
    stray = GOOD[:20] + b"\0\0\0" + GOOD[20:]
    half_flat = Image.new("RGB", (2000, 2000), "white")
    half_flat.paste(photo(7), (0, 1600))
    odd = {
        "trailer.jpg": jpeg(1) + b"written by a camera" * 50,
        "padded.jpg": jpeg(2) + bytes(8192),
        "no end marker.jpg": jpeg(3)[:-2],
        "no end marker.png": whole("png", 51)[:-12],
        "trimmed.mkv": without_its_start(),
        "stray.jpg": stray,
        "flat.jpg": encode(Image.new("L", (2000, 2000), 128), optimize=True),
        "half flat.jpg": encode(half_flat, optimize=True),
        "black.bmp": encode(Image.new("RGB", (99, 99)), "BMP"),
        "trailer.mp4": whole("mp4", 50) + b"signed by a phone" * 9,
        "disc.mpg": bytes(2324) + b"\0\0\x01\xba" + rng().randbytes(5000),
        **{f"signed {n}.jpg": jpeg(4) + b"copy %d" % n for n in range(2)},
        **{f"signed {n}.png": whole("png", 52) + b"copy %d" % n for n in range(2)},
        "trailer.m2ts": whole("m2ts", 53) + b"signed by a recorder",
        "page.jpg": b"<html>Not found</html>",
        "page.mp4": b"<html>Not here either</html>",
        "new camera.nef": b"II*\0\x08\0\0\0" + bytes(6) + rng().randbytes(5000),
        "empty.txt": b"",
    }
    indexed(world, odd | {f"{n}.{kind}": whole(kind, n) for n, kind in enumerate(KINDS)})
    assert listed(world, "--scrub") == {}
    assert world.json("status")[0]["damaged"] == 0


def test_a_scan_alone_finds_what_is_cut_short_or_blank(world):
    broken = {f"{n}.{kind}": cut(whole(kind, n), rng()) for n, kind in enumerate(KINDS)}
    broken |= {"empty.heic": b"", "zeros.mov": bytes(9000), "ones.nef": b"\xff" * 9000}
    indexed(world, broken)
    assert world.json("status")[0]["damaged"] == len(broken)
    assert listed(world) == dict.fromkeys(broken)
    for name in broken:
        (world.root / name).unlink()
    world.put("a.jpg", GOOD)
    world.once()
    assert world.json("status")[0]["damaged"] == 0


def test_a_scrub_finds_a_lost_or_foreign_block_without_a_twin(world):
    kinds = ["jpg"] * 8 + ["png", "mp4"]
    broken = {f"{n}.{kind}": lost_block(whole(kind, n), rng(n)) for n, kind in enumerate(kinds)}
    broken |= {f"{n}.jpeg": foreign_block(whole("jpg", n), rng(n)) for n in range(10, 14)}
    indexed(world, broken)
    assert listed(world, "--scrub") == dict.fromkeys(broken)


def test_a_folder_outside_the_index_is_not_called_whole(world):
    indexed(world, {"a/cut.jpg": CUT, "b/a.jpg": jpeg(1)})
    world.cli("damaged", world.root / "b")
    assert "dedupd's own" in world.cli("damaged", world.state, code=2).err
    assert "not indexed" in world.cli("damaged", world.config, code=2).err


@pytest.mark.parametrize("harm", [b"", bytes(len(GOOD))], ids=["empty", "zeros"])
def test_a_match_by_name_is_shown_and_never_used(world, harm):
    contents = {"Photos/a.jpg": harm, "Backup/A.JPG": GOOD, "Backup/b.jpg": jpeg(1)}
    assert merged(world, contents) == contents
    assert listed(world) == {"Photos/a.jpg": "Backup/A.JPG"}
    assert "guess" in world.cli("damaged", code=1).out


@pytest.mark.parametrize("kind", ["jpg", "tif", "mp4"])
def test_a_scrub_finds_rot_that_nothing_else_shows(world, kind):
    data = whole(kind, frames=400) if kind == "mp4" else whole(kind)
    [path] = indexed(world, {f"a.{kind}": data})
    assert listed(world, "--scrub") == {}
    rot(world, path, flipped(data, rng()))
    world.once()
    assert listed(world) == {}
    assert listed(world, "--scrub") == {path.name: None}
    world.cli("damaged", "--scrub", code=1)
    assert [event["path"] for event in world.events("damaged")] == [str(path)]
    rewrite(path, data)  # from a backup, by hand
    world.once()
    assert listed(world, "--scrub") == {}


def test_new_tags_or_a_new_picture_under_the_old_date_are_no_damage(world):
    before = {"a.jpg": picture(0, "aaaa"), "b.bmp": whole("bmp", 1), "c.jpg": jpeg(2)}
    smaller = jpeg(3, 50)
    after = picture(0, "bbbb"), whole("bmp", 2), smaller + bytes(len(jpeg(2)) - len(smaller))
    backup = {f"Backup/{name}": data for name, data in before.items()}
    for path, data in zip(indexed(world, before | backup), after, strict=False):
        rewrite(path, data)
    assert listed(world, "--scrub") == {}
    world.cli("clean", "--merge", "--yes")
    assert tuple((world.root / name).read_bytes() for name in before) == after


def test_erasing_part_of_an_uncompressed_page_is_an_edit(world):
    page = Image.new("L", (2048, 300), 255)
    page.paste(photo(0, (2048, 100)), (0, 0))
    ruled = page.copy()
    ImageDraw.Draw(ruled).line((100, 200, 1900, 200), fill=0)
    contents = {"Photos/a.tif": encode(page, "TIFF"), "Backup/a.tif": encode(ruled, "TIFF")}
    assert merged(world, contents) == contents
    assert listed(world, "--scrub") == {}


def test_twins_both_stay_and_are_listed_until_one_goes(world):
    contents = {"Photos/a.jpg": silent_flip(), "Backup/a.jpg": GOOD}
    assert merged(world, contents) == contents
    assert listed(world) == dict.fromkeys(contents)
    assert world.json("status")[0]["damaged"] == 2
    (world.root / "Photos/a.jpg").unlink()
    world.once()
    assert listed(world) == {}


def test_two_damaged_copies_do_not_heal_each_other(world):
    contents = {"Photos/a.jpg": lost_block(GOOD, rng(1)), "Backup/a.jpg": GOOD[:-5000]}
    assert merged(world, contents) == contents
    assert listed(world) == dict.fromkeys(contents)


def test_a_change_that_is_accepted_is_neither_listed_nor_healed(world):
    ours, _ = indexed(world, {"Photos/a.jpg": GOOD, "Backup/a.jpg": GOOD})
    rot(world, ours, changed := silent_flip())
    assert listed(world, "--scrub") == {"Photos/a.jpg": "Backup/a.jpg"}
    world.cli("damaged", "--accept", ours)
    world.cli("clean", "--merge", "--yes")
    assert visible(world.root) == {"Photos/a.jpg": changed, "Backup/a.jpg": GOOD}
    assert listed(world, "--scrub") == {}


def test_the_good_copy_in_the_quarantine_is_never_purged_and_heals(world):
    [keeper] = indexed(world, {"Photos/a.jpg": GOOD})
    indexed(world, {"Downloads/b.jpg": GOOD})
    [held] = world.held()
    rot(world, keeper, silent_flip())
    assert listed(world, "--scrub") == {"Photos/a.jpg": name_in(held.lead.held, world.root)}
    world.cli("purge", "--older-than", "0", "--yes")
    assert not world.events("purged")
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert visible(world.root) == {"Photos/a.jpg": GOOD}


def test_a_good_file_is_not_safe_to_wipe_while_the_librarys_is_damaged(world):
    video = whole("mp4", frames=400)
    library = {"a.jpg": CUT, "b.mp4": lost_block(video, rng()), "c.jpg": jpeg(2)}
    card = drive(world, library, {"1.jpg": GOOD, "2.mp4": video, "3.jpg": jpeg(2)[:9000]})
    assert lacks(world, card) == {"1.jpg": "better", "2.mp4": "better"}


def test_the_healed_file_keeps_its_name_sidecar_and_tags(world):
    tagged = picture(0, "beach")
    contents = {"Photos/Rome.jpg": tagged[:-2000], "Photos/Rome.jpg.xmp": sidecar("family")}
    after = merged(world, contents | {"Backup/ROME.JPG": picture(0)})
    assert after.keys() == contents.keys() and after["Photos/Rome.jpg"] == picture(0)
    assert b"beach" in after["Photos/Rome.jpg.xmp"] and b"family" in after["Photos/Rome.jpg.xmp"]
    assert undone(world) == contents | {"Backup/ROME.JPG": picture(0)}


def test_a_damaged_file_with_a_trailer_of_its_own_stays(world):
    contents = {"Photos/a.jpg": lost_block(GOOD, rng()) + b"a note", "Backup/a.jpg": GOOD}
    assert merged(world, contents) == contents


def test_the_healed_file_keeps_its_attributes(world):
    ours = world.put("Photos/a.jpg", CUT)
    try:
        os.setxattr(ours, "user.xdg.tags", b"holiday")
    except OSError:
        pytest.skip("needs extended attributes")
    assert merged(world, {"Backup/a.jpg": GOOD}) == {"Photos/a.jpg": GOOD}
    assert os.getxattr(ours, "user.xdg.tags") == b"holiday"


def test_a_raw_file_is_healed_beside_its_jpeg(world):
    raw = whole("dng", 5)
    contents = {"Photos/a.jpg": GOOD, "Photos/a.dng": raw[:99_000], "Backup/a.dng": raw}
    assert merged(world, contents)["Photos/a.dng"] == raw


def test_a_good_copy_that_must_stay_heals_each_damaged_one(world):
    world.configure(protect=["Backup"])
    contents = {"Rome/a.jpg": CUT, "Paris/a.jpg": CUT, "Backup/a.jpg": GOOD}
    assert merged(world, contents) == dict.fromkeys(contents, GOOD)
    assert undone(world) == contents


def test_only_a_merge_touches_the_librarys_damaged_file(world):
    contents = {"Photos/a.jpg": CUT, "Zoo/a.jpg": GOOD, "Backup/a.jpg": GOOD[:20_000]}
    indexed(world, contents)
    world.cli("clean", "--yes")
    assert set(visible(world.root)) == {"Photos/a.jpg", "Zoo/a.jpg"}
    world.cli("clean", "--merge", "--yes")
    assert visible(world.root) == {"Photos/a.jpg": GOOD}
    world.cli("purge", "--older-than", "0", "--yes")
    assert not world.held()


def test_the_daemon_moves_neither_a_damaged_arrival_nor_a_good_one(world):
    owned = {"a.jpg": GOOD, "b.jpg": jpeg(1)[:9000]}
    assert world.survivors(owned, {"c.jpg": CUT, "d.jpg": jpeg(1)}) == {"c.jpg", "d.jpg"}


def test_chosen_files_are_healed_and_their_good_copies_stay(world):
    contents = {"a.jpg": CUT, "b.jpg": jpeg(1)[:9000], "Old/a.jpg": GOOD, "Old/b.jpg": jpeg(1)}
    chosen, *_ = indexed(world, contents)
    with world.open_state() as state:
        world.pool.run(
            state.gate.run(healing_plan(state.context, {str(chosen): ""}, world.pool.map)[0])
        )
    assert visible(world.root) == contents | {"a.jpg": GOOD}
    assert undone(world) == contents


def test_a_scrub_that_is_stopped_goes_on_where_it_stopped(world, monkeypatch):
    indexed(world, {f"{n}.jpg": jpeg(n) for n in range(5)})
    read, digest_of = [], files.digest_of

    def stopping(path):
        if len(read) == 2 and not stopped:
            raise KeyboardInterrupt
        read.append(path)
        return digest_of(path)

    monkeypatch.setattr(files, "digest_of", stopping)
    stopped = False
    stopped = world.cli("damaged", "--scrub", code=130)
    assert "going on" in world.cli("damaged", "--scrub").err
    assert len(read) == len(set(read)) == 5
    world.cli("damaged", "--scrub")
    assert len(read) == 10


def test_a_file_that_the_disk_cannot_read_is_damaged_until_it_can(world, monkeypatch):
    bad, _ = indexed(world, {"a.jpg": GOOD, "Backup/a.jpg": GOOD})
    digest_of = files.digest_of

    def failing(path):
        if path == str(bad):
            raise OSError(errno.EIO, "Input/output error")
        return digest_of(path)

    with monkeypatch.context() as patch:
        patch.setattr(files, "digest_of", failing)
        assert listed(world, "--scrub") == {"a.jpg": "Backup/a.jpg"}
    assert listed(world, "--scrub") == {}


def test_an_index_without_checksums_gets_them_from_a_scrub(world):
    indexed(world, {"Photos/a.jpg": CUT, "Backup/b.jpg": GOOD})
    with world.open_state() as state, state.store.writing():
        for number, fingerprint in state.catalog.all_pictures():
            state.catalog.damage.remove(number, fingerprint)
            state.catalog.pictures.put(number.to_bytes(4), replace(fingerprint, health=b"").pack())
    assert listed(world) == {"Photos/a.jpg": None}
    assert listed(world, "--scrub") == {"Photos/a.jpg": "Backup/b.jpg"}
