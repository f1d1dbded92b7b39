"""A whole video never goes for one whose damage no scrub has found yet."""

import io
from contextlib import suppress
from functools import cache

import av
import numpy as np
import pytest
from commands import drive, is_anywhere, purge_and_repair
from harm import rewrite
from movies import encoded, movie, shrunk, unsigned
from pictures import photo

pytestmark = pytest.mark.usefixtures("jobs_here")


def shown(data):
    """The frames that a player gets out of it."""
    found = set()
    with av.open(io.BytesIO(data)) as file:
        for packet in file.demux(video=0):
            with suppress(av.FFmpegError):
                found |= {frame.to_ndarray().tobytes() for frame in packet.decode()}
    return found


def test_a_whole_video_does_not_go_for_its_twin_with_a_flipped_bit_in_the_index(world):
    """The size of one key frame has grown, so it does not decode, nor do those that follow it."""
    good = unsigned(movie())
    at = good.index(b"stsz", good.rindex(b"moov")) + 16 + 4 * 20 + 3
    bit = next(1 << n for n in range(3, 8) if not good[at] >> n & 1)
    rotten = good[:at] + bytes([good[at] | bit]) + good[at + 1 :]
    assert len(shown(good) - shown(rotten)) >= 10  # of 40
    drive(world, {"Photos/a.mp4": good, "Rome/a.mp4": rotten}, {})
    world.cli("clean", "--yes")
    purge_and_repair(world)
    assert is_anywhere(world, good)


@cache
def quiet_scene():
    """A camera's file, the same with four frames blank, and a chat app's copy of the whole one."""
    view, rng, pictures = np.asarray(photo(0, (192, 144)), np.float32), np.random.default_rng(0), []
    for number in range(160):
        frame = view + rng.normal(0, 1.5, view.shape)
        frame[50:66, 40 + number // 8 : 50 + number // 8] = 235, 225, 200
        pictures.append(frame.clip(0, 255).astype(np.uint8))
    good = unsigned(encoded(pictures, options={"bf": "0"}))
    with av.open(io.BytesIO(good)) as file:
        places = [packet.pos for packet in file.demux() if packet.size]
    damaged = good[: places[76]] + bytes(places[80] - places[76]) + good[places[80] :]
    assert len(shown(good) - shown(damaged)) >= 4
    return good, damaged, shrunk(pictures)


def test_likely_gives_up_no_whole_video_for_a_damaged_keeper(world):
    _, damaged, chat = quiet_scene()
    drive(world, {"Photos/a.mp4": damaged, "Chat/a.mp4": chat}, {})
    world.cli("clean", "--likely", "--yes")
    purge_and_repair(world)
    assert "has errors" in world.cli("damaged", "--scrub", code=1).out
    assert is_anywhere(world, chat)


def test_purge_keeps_a_likely_copy_whose_keeper_was_damaged_since(world):
    """As when the library is copied to a new disk, and a block does not arrive."""
    good, damaged, chat = quiet_scene()
    drive(world, {"Photos/a.mp4": good, "Chat/a.mp4": chat}, {})
    world.cli("clean", "--likely", "--yes")
    assert world.held()
    rewrite(world.root / "Photos/a.mp4", damaged)
    purge_and_repair(world)
    assert "Found 1 damaged" in world.cli("damaged", "--scrub", code=1).out
    assert is_anywhere(world, chat)
