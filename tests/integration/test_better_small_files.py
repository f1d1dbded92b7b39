"""A smaller file stays if it is in focus or smooth, and the larger one is not."""

import numpy as np
import pytest
from cameras import as_a_camera_codes, cameras_tags
from commands import drive, is_anywhere
from movies import encoded, frames, remuxed, shrunk, sound, unsigned
from pictures import encode, photo, put
from PIL import Image, ImageFilter

pytestmark = pytest.mark.usefixtures("jobs_here")


def survives(world, keeper, name, data, *options):
    world.put(f"Photos/{name}", keeper)
    world.put(f"Downloads/sent-{name}", data)
    world.once()
    world.cli("clean", *options, "--yes")
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    return is_anywhere(world, data)


def with_own_noise(image, seed):
    noise = np.random.default_rng(seed).normal(0, 1, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) + noise).round().clip(0, 255).astype(np.uint8))


def test_the_frame_in_focus_stays_beside_a_cameras_file_that_missed_it(world):
    """Two frames from a tripod. Of the sharp one, only a chat app's copy is left."""
    missed = with_own_noise(photo(1).filter(ImageFilter.GaussianBlur(1.6)), 1)
    sharp = encode(with_own_noise(photo(1), 2).resize((192, 144), Image.LANCZOS), quality=80)
    # The same coded picture without its tags is known to be no keeper.
    bare = world.put("Photos/a.jpg", as_a_camera_codes(missed, exif=b""))
    world.once()
    [answer] = world.json("query", put(world.base / "sharp.jpg", sharp), code=None)
    assert "it is sharper" in answer["matches"][0]["reason"]
    bare.unlink()
    world.once()
    assert survives(world, as_a_camera_codes(missed, exif=cameras_tags()), "a.jpg", sharp)


def test_a_smooth_video_is_no_likely_copy_of_one_that_freezes_twice_a_second(world):
    """The larger export dropped three frames of every ten, and only the small one has them."""
    smooth, notes = frames(0, 4), sound(0, 4)
    stuttering = [smooth[n - n % 10] if n % 10 < 4 else smooth[n] for n in range(len(smooth))]
    assert survives(world, encoded(stuttering, notes), "a.mp4", shrunk(smooth, notes), "--likely")


def test_a_whole_re_encode_of_a_recording_that_holds_its_last_frame_does_not_outlast_it(world):
    """A screen recorder writes no frames while nothing moves. Both play for 6.95 seconds."""

    def hold_the_last(packet):
        if packet.pts * packet.time_base >= 3.94:
            packet.duration *= 60

    pictures = frames(0, 4)
    recorded = unsigned(encoded(pictures, options={"bf": "0"}))
    world.put("Photos/a.mp4", remuxed(recorded, change=hold_the_last))
    world.once()
    sent = put(world.base / "sent.mp4", shrunk(pictures + pictures[-1:] * 59))
    [answer] = world.json("query", sent, code=None)
    assert "after the other has ended" not in answer["matches"][0]["reason"]


def clean_and_ruined():
    """A calm scene. The larger file was exported from a damaged one, and decodes without errors.

    In each second, 8 of its 20 frames show nothing of the scene.
    """
    good = frames(seconds=20)[:60]
    bad = [
        np.roll(frames(7)[0], 3 * n, axis=0) if 6 <= n % 20 < 14 else frame
        for n, frame in enumerate(good)
    ]
    return shrunk(good, sound(0, 3)), encoded(bad, sound(0, 3))


def test_likely_keeps_a_clean_video_whose_keeper_has_ruined_stretches(world):
    clean, ruined = clean_and_ruined()
    drive(world, {"Photos/a.mp4": ruined, "Chat/a.mp4": clean}, {})
    world.cli("clean", "--likely", "--yes")
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    assert is_anywhere(world, clean)


def test_a_drive_with_the_only_clean_video_is_not_safe_to_wipe(world):
    clean, ruined = clean_and_ruined()
    card = drive(world, {"Photos/a.mp4": ruined}, {"a.mp4": clean})
    said = world.cli("import", card, "--to", world.root, "--likely", "--yes").out
    assert is_anywhere(world, clean) or "It is safe to wipe" not in said
