"""dedupd reads no more than it must, and misses no match for that."""

import hashlib
import os
import random
import shutil
from collections import Counter

import av
import pytest
from pictures import decode, encode, jpeg, photo, put
from world import visible

from dedupd.daemon.workers.pool import Pool
from dedupd.index.comparison import Search
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import Source
from dedupd.index.limits import Limits
from dedupd.index.match import matching
from dedupd.index.media.kinds import read_file
from dedupd.index.records import FileState, Mark, Reading
from dedupd.index.storage.catalog import SAME_SIZE_DIGESTS
from dedupd.index.storage.samples import LEAST_SAMPLED

BETWEEN_SAMPLES = LEAST_SAMPLED // 4


def video(seed=0, extra=0, changed_at=None):
    data = bytearray(
        b"\0\0\0\x10ftypmp42\0\0\0\0" + random.Random(seed).randbytes(LEAST_SAMPLED + extra)
    )
    if changed_at:
        data[changed_at] ^= 1
    return bytes(data)


@pytest.fixture
def reads(world, monkeypatch):
    """Counts by name the files that workers read in full, and under "decoded" the decodes."""
    counts, submit = Counter(), world.pool.submit

    def counting(job, done, urgent=True):
        def count(result):
            if isinstance(result, Reading) and result.fingerprint and result.fingerprint.hashes:
                counts["decoded"] += 1
            done(result)

        name, first = job.function.partition(":")[2], job.arguments[0]
        in_full = {"read_file": [first], "digests_of": first, "sample_of_file": [], "complete": []}
        paths = in_full.get(name, [name])
        counts.update(map(os.path.basename, paths))
        submit(job, count, urgent)

    monkeypatch.setattr(world.pool, "submit", counting)
    return counts


def movable(world):
    files = (file for group in world.json("groups") for file in group.get("files", []))
    return [os.path.basename(file["path"]) for file in files if file["moves"]]


def test_only_videos_whose_size_and_sample_collide_are_read_in_full(world, reads):
    files = {"a": video(), "a copy": video(), "edited": video(changed_at=BETWEEN_SAMPLES)}
    for name, data in (files | {"same size": video(1), "longer": video(extra=1)}).items():
        world.put(f"{name}.mp4", data)
    world.once()
    assert reads == {f"{name}.mp4": 1 for name in files}
    assert (movable(world), world.json("status")[0]["pending"]) == (["a copy.mp4"], 0)
    assert not world.findings()


def test_an_arriving_video_goes_only_for_the_same_bytes(world):
    arriving = {"same.mov": video(), "edited.mp4": video(changed_at=BETWEEN_SAMPLES)}
    arriving |= {"new.mp4": video(2), "new too.mp4": video(2)}
    assert world.survivors({"a.mp4": video()}, arriving) == {"edited.mp4", "new.mp4"}
    assert not world.findings()


def test_a_picture_that_is_named_as_a_video_is_still_decoded(world):
    padded = jpeg(0) + bytes(LEAST_SAMPLED)
    assert not world.survivors({"a.mp4": padded}, {"b.jpg": encode(decode(jpeg(0)), quality=70)})


def test_query_finds_a_video_that_was_only_sampled(world):
    owned = world.put("a.mp4", video())
    world.once()
    world.cli("query", put(world.base / "b.mp4", video(changed_at=BETWEEN_SAMPLES)), code=1)
    world.put("a.mp4", video(1))
    world.once()
    world.cli("query", owned, code=1)
    [answer] = world.json("query", put(world.base / "c.mp4", video(1)))
    assert [(match["path"], match["kind"]) for match in answer["matches"]] == [
        (str(owned), "exact")
    ]


def test_an_uploaded_video_is_found_among_those_that_were_only_sampled(world):
    world.put("a.mp4", video())
    world.once()
    with world.open_state() as state:
        side = world.pool.run(matching.side_of_bytes(state.catalog, video(), "b.mp4"))
        found = world.pool.run(matching.matches(state.catalog, side, Search(), 1))
    assert [match.kind for match in found] == ["exact"]


@pytest.mark.parametrize("accident", ["the index is lost", "the keeper is copied and deleted"])
def test_a_held_video_finds_its_keeper_again(world, accident):
    assert not world.survivors({"a.mp4": video()}, {"b.mp4": video()})
    keeper = world.root / "library/a.mp4"
    if accident == "the index is lost":
        shutil.rmtree(world.state)
    else:
        shutil.copyfile(keeper, keeper.with_name("moved.mp4"))
        keeper.unlink()
    world.once()
    assert (len(visible(world.root)), len(world.held())) == (1, 1)
    assert not world.findings()


def test_a_collision_with_an_offline_video_is_settled_when_it_returns(world):
    drive = put(world.base / "drive/a.mp4", video()).parent
    world.once(world.root, drive)
    away = drive.rename(world.base / "away")
    copy = world.put("b.mp4", video())
    world.once(world.root, drive)
    assert copy.exists()
    away.rename(drive)
    world.once(world.root, drive)
    assert len(movable(world)) == 1


def test_a_digest_that_came_without_a_sample_is_used(world, reads):
    """As from an index of format 1, or from a restore."""
    world.put("sampled.mp4", video(1))
    world.once()
    path = str(world.put("a.mp4", video()))
    fingerprint = read_file(path, (), limits=Limits()).fingerprint
    assert fingerprint.format is Format.VIDEO
    with world.open_state() as state:
        state.index_writer.add_placed(path, fingerprint, FileState.LIBRARY, Mark.WAS_WHOLE)
    world.once()
    assert not reads
    assert not world.survivors({}, {"b.mp4": video()})
    assert reads == {"a.mp4": 1, "b.mp4": 2}  # each move has its own proof


@pytest.mark.parametrize("change", ["chmod", "touch", "link outside", "link inside"])
def test_a_change_that_leaves_the_bytes_costs_one_read_at_most(world, reads, change):
    owned = {"a.jpg": jpeg(0), "a.xmp": b"rating", "b.jpg": jpeg(1), "v.mp4": video()}
    owned["poorer.jpg"] = encode(decode(jpeg(1)), quality=80)
    arriving = {"c.jpg": jpeg(0), "c.xmp": b"rating", "w.mp4": video()}
    arriving["d.jpg"] = encode(decode(jpeg(1)), quality=70)
    assert not world.survivors(owned | {"alone.mp4": video(1)}, arriving)
    reads.clear()
    for path in list((world.root / "library").iterdir()):
        if change == "chmod":
            path.chmod(0o600)
        elif change == "touch":
            path.touch()
        else:
            os.link(path, (world.root if change == "link inside" else world.base) / path.name)
    events = {event["event"] for event in world.once()}
    assert reads == {"a.jpg": 1, "b.jpg": 1, "poorer.jpg": 1, "v.mp4": 1}
    assert events == ({"kept"} if change == "link inside" else set())
    assert not world.findings()


def test_a_first_scan_tells_apart_pictures_of_one_size(world):
    for name, seed in {"a": 0, "b": 1, "c": 2, "c copy": 2}.items():
        world.put(f"{name}.bmp", encode(decode(jpeg(seed)), "BMP"))
    world.once()
    assert movable(world) == ["c copy.bmp"]


def test_a_known_picture_is_not_decoded_however_many_share_its_size(world, reads):
    scans = [encode(photo(seed, (48, 32)), "BMP") for seed in range(2 * SAME_SIZE_DIGESTS)]
    for number, data in enumerate(scans):
        world.put(f"{number}.bmp", data)
    world.once()
    reads.clear()
    world.put("copy.bmp", max(scans, key=lambda data: hashlib.sha256(data).digest()))
    world.once()
    assert (len(world.held()), reads["decoded"]) == (1, 0)


def test_a_first_scan_decodes_twins_once(world, reads):
    for folder in "abc":
        world.put(f"{folder}/twin.jpg", jpeg(0))
    world.once()
    assert reads == {"twin.jpg": 3, "decoded": 1}
    assert (movable(world), world.findings()) == (["twin.jpg"] * 2, [])


def test_an_original_is_decoded_once_for_all_its_copies(world, monkeypatch):
    image = decode(jpeg(0))
    edited = image.copy()
    edited.paste((200, 20, 20), (100, 100, 108, 108))
    copies = {"chat.jpg": image.reduce(2), "mail.jpg": image.resize((360, 270))}
    for name, copy in (copies | {"edited.jpg": edited.reduce(2)}).items():
        world.put(name, encode(copy, quality=80))
    world.put("original.jpg", jpeg(0))
    world.once()
    decoded, real_pixels, real_planes = Counter(), Source._decode, av.Packet

    def pixels(source, *how):
        decoded[source.data] += 1
        return real_pixels(source, *how)

    def planes(data):
        decoded[data] += 1
        return real_planes(data)

    monkeypatch.setattr(Source, "_decode", pixels)
    monkeypatch.setattr(av, "Packet", planes)
    monkeypatch.setattr(Pool, "submit", lambda _, job, done, urgent: done(job.run(Limits())))
    assert (sorted(movable(world)), decoded[jpeg(0)]) == (sorted(copies), 1)
