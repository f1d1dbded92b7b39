"""A video with a blank stretch is damaged, and one with broken sound keeps nothing."""

import io

import av
import numpy as np
import pytest
from commands import is_anywhere
from movies import SAMPLE_RATE, encoded, frames, shrunk, sound, unsigned
from pictures import photo

pytestmark = pytest.mark.usefixtures("jobs_here")


def two_scenes(format, codec):
    """One second of one view, and three of another."""
    file, rng = io.BytesIO(), np.random.default_rng(0)
    with av.open(file, "w", format=format) as container:
        options = {"preset": "ultrafast", "crf": "18"} if codec == "libx264" else {}
        stream = container.add_stream(codec, rate=12, options=options)
        coder = stream.codec_context
        coder.width, coder.height = 192, 128
        coder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        coder.gop_size = 12
        for n in range(48):
            pixels = np.roll(np.asarray(photo(int(n >= 12), (192, 128))), n, axis=1)
            noise = rng.integers(0, 16, pixels.shape, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels ^ noise)))
        container.mux(stream.encode())
    return file.getvalue()


VIDEOS = [("a.avi", "avi", "mjpeg"), ("a.mts", "mpegts", "libx264")]


@pytest.mark.parametrize(("name", "format", "codec"), VIDEOS)
def test_a_scrub_finds_a_video_that_is_mostly_zeros(world, name, format, codec):
    data = two_scenes(format, codec)
    with av.open(io.BytesIO(data)) as movie:
        places = [each.pos for each in movie.demux(video=0) if each.size]
    start, end = (places[n] // 512 * 512 for n in (12, -1))
    world.put(name, data[:start] + bytes(end - start) + data[end:])
    world.once()
    assert "No damage" not in world.cli("damaged", "--scrub", world.root, code=None).out


@pytest.mark.parametrize("fault", ["dropouts", "clicks"])
def test_likely_keeps_clean_sound_whose_keeper_stutters_or_crackles(world, fault):
    samples = np.array(sound())
    if fault == "dropouts":  # 20 ms of silence, four times a second
        samples[np.arange(len(samples)) % (SAMPLE_RATE // 4) < SAMPLE_RATE // 50] = 0
    else:
        samples[:: SAMPLE_RATE // 10] = 1
    world.put("x/a.mp4", unsigned(encoded(frames(), samples)))
    world.put("x/b.mp4", clean := shrunk(frames(), sound()))
    world.once()
    world.cli("clean", "--likely", "--yes", code=None)
    world.cli("purge", "--older-than", "0", "--yes", code=None)
    assert is_anywhere(world, clean)
