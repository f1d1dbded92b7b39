"""A video that is only likely a re-encode: shown apart, never expired, and back if need be."""

import io
from dataclasses import replace

import av
import numpy as np
import pytest
from commands import drive
from movies import (
    SAMPLE_RATE,
    compared,
    encoded,
    frames,
    movie,
    shrunk,
    sound,
    unsigned,
    with_fields,
)
from systems import own
from world import visible

from dedupd.daemon.quarantine.roles import LikelyCopy

pytestmark = pytest.mark.usefixtures("jobs_here")


@pytest.fixture
def cleaned(world):
    """Gives what `clean --likely` said."""
    world.put("Photos/a.mp4", movie())
    world.put("Chat/a.mp4", shrunk(frames(), sound()))
    world.once()
    assert not world.json("clean")
    [planned] = world.json("clean", "--likely")
    assert (planned["kind"], planned["likely"]) == ("similar", True)
    said = world.cli("clean", "--likely", "--yes").out
    assert [held.role for held in world.held()] == [LikelyCopy()]
    return said


def test_it_is_listed_apart_and_only_a_purge_that_was_asked_for_deletes_it(world, cleaned):
    assert own("would move Chat/a.mp4") in cleaned.partition("not proven")[2]
    with world.open_state() as state:
        [held] = state.held_table
        state.mover.relink(replace(held, time=held.time - 40 * 86400, rules="earlier"))
        state.held_table.mark_for_recheck([held.id])
    world.configure(retention_days=30)
    world.once()
    assert [held.role for held in world.held()] == [LikelyCopy()] and not world.findings()
    assert "not proven" in world.cli("purge", "--older-than", "0", "--yes").out
    assert not world.held() and set(visible(world.root)) == {"Photos/a.mp4"}


def test_it_follows_a_keeper_that_is_moved_and_goes_back_when_that_is_lost(world, cleaned):
    keeper = (world.root / "Photos/a.mp4").rename(world.root / "Photos/b.mp4")
    world.once()
    assert [held.lead.keeper for held in world.held()] == [str(keeper)]
    keeper.unlink()
    world.once()
    assert set(visible(world.root)) == {"Chat/a.mp4"}


def test_a_short_video_with_25_frames_a_second_is_no_likely_copy_of_one_with_24():
    pictures = frames(seconds=5)
    fewer = [each for number, each in enumerate(pictures) if number % 25 != 12]
    ours, keeper = shrunk(pictures, sound(0, 4), rate=25), encoded(fewer, sound(0, 4), rate=24)
    assert not compared(ours, keeper).likely


@pytest.mark.parametrize(
    "field",
    [(b"tkhd", 36, ">H", 2), (b"mvhd", 20, ">I", 4 << 16)],
    ids=["track at 1%", "four times as fast"],
)
def test_the_untouched_video_is_no_copy_of_one_set_to_another_volume_or_speed(world, field):
    world.put("Photos/a.mp4", with_fields(movie(), *field, last=True))
    world.put("Backup/a copy.mp4", movie())
    world.once()
    world.cli("clean", "--yes")
    assert "Backup/a copy.mp4" in visible(world.root)


def test_a_video_is_no_likely_copy_of_one_that_shows_every_other_frame_twice(world):
    pictures = frames(seconds=10)[:40]
    doubled = [pictures[number // 2 * 2] for number in range(len(pictures))]
    world.put("Photos/export.mp4", encoded(doubled, sound()))
    world.put("Chat/smooth.mp4", shrunk(pictures, sound()))
    world.once()
    world.cli("clean", "--likely", "--yes")
    assert "Chat/smooth.mp4" in visible(world.root)


def test_a_video_with_music_mixed_in_is_no_likely_copy(world):
    """The added note has 45% of the amplitude of all the other sound, and is plain to hear."""
    time = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    steady = sum(np.sin(2 * np.pi * hz * time) for hz in (150, 330, 520, 700, 1100, 1500)) / 20
    music = np.sin(2 * np.pi * 610 * time) * np.sin(12 * time) ** 2
    mixed = steady + 0.45 * music * steady.std() / music.std()
    original = unsigned(encoded(frames(), steady.astype(np.float32)))
    edit = shrunk(frames(), mixed.astype(np.float32))
    drive(world, {"Photos/a.mp4": original, "Photos/b.mp4": edit}, {})
    world.cli("clean", "--likely", "--yes")
    assert edit in visible(world.root).values()


def after_clean_and_purge(world, files):
    drive(world, files, {})
    world.cli("clean", "--likely", "--yes")
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    return set(visible(world.root))


def error_of(video, size=(192, 144)):
    """Against what the camera saw."""
    with av.open(io.BytesIO(video)) as file:
        shown = [f.reformat(*size, "rgb24").to_ndarray() for f in file.decode(video=0)]
    return np.square(np.array(shown, float) - np.array(frames())).mean()


def test_likely_keeps_a_fine_video_beside_a_starved_one_with_a_few_more_pixels(world):
    """Two exports of one clip: the owner's archive, and what a website gave back."""
    fine, starved = encoded(frames(), size=(176, 132), crf=8), encoded(frames(), crf=30)
    assert len(fine) > 5 * len(starved) and error_of(fine) < error_of(starved)
    left = after_clean_and_purge(world, {"Videos/a.mp4": fine, "Videos/b.mp4": starved})
    assert "Videos/a.mp4" in left


@pytest.mark.parametrize("hertz", [50, 5000], ids=["hum", "whine"])
def test_likely_keeps_a_video_whose_sound_was_repaired(world, hertz):
    """The noise is some 12 dB louder than all else, so this edit is not faint."""
    time = np.arange(len(sound())) / SAMPLE_RATE
    noise = 0.55 * np.sin(2 * np.pi * hertz * time) * np.hanning(len(time)) ** 0.1
    noisy = encoded(frames(), (sound() + noise).astype(np.float32))
    files = {"Videos/a.mp4": noisy, "Videos/b.mp4": shrunk(frames(), sound())}
    assert "Videos/b.mp4" in after_clean_and_purge(world, files)


@pytest.mark.parametrize("fault", ["order", "black"])
def test_likely_keeps_a_smooth_video_whose_keeper_jitters_or_flickers(world, fault):
    """A converter swapped each two frames, or blanked every fifth. It decodes without errors."""
    good = frames()
    bad = [good[n ^ 1] if fault == "order" else good[n] * (n % 5 != 1) for n in range(len(good))]
    smooth = shrunk(good, sound())
    files = {"Photos/a.mp4": unsigned(encoded(bad, sound())), "Chat/a.mp4": smooth}
    for name, data in files.items():
        world.put(name, data)
    world.cli("clean", world.root, "--likely", "--yes")
    assert smooth in visible(world.root).values()
