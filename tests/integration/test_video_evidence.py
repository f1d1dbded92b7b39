"""A re-encode is likely only if it is better in nothing, and something shows that it came later."""

from fractions import Fraction

import numpy as np
import pytest
from movies import (
    RATE,
    SAMPLE_RATE,
    compared,
    encoded,
    frames,
    joined,
    movie,
    remuxed,
    rewritten,
    shrunk,
    sound,
    unsigned,
    with_fields,
    with_unit,
)
from PIL import Image, ImageFilter


def smaller(samples=None, **how):
    return shrunk(frames(), sound() if samples is None else samples, **how)


def with_sound(samples, **how):
    return encoded(frames(), samples, **how)


def tone(hertz):
    return np.sin(np.arange(2 * SAMPLE_RATE, dtype=np.float32) * 2 * np.pi * hertz / SAMPLE_RATE)


def stereo(difference):
    return np.stack([sound() + difference, sound() - difference])


def user_data(words):
    return bytes([6, 5, 16 + len(words)]) + b"0123456789abcdef" + words + b"\x80"


CAPTIONS = b"\x06\x04\x0e\xb5\x00\x31GA94\x03\x41\xff\xfcHi\xff\x80"
NOTES = "notes inside its frames"
# What is said, the smaller video, and the keeper if it is not the usual one.
MERITS = {
    "height": ("more pixels", lambda: smaller(size=(144, 160), coder=SQUEEZED)),
    "bit depth": ("finer colours", lambda: smaller(coder={"pix_fmt": "yuv420p10le"})),
    "chroma": ("finer colours", lambda: smaller(coder={"pix_fmt": "yuv422p"})),
    "HDR": ("finer colours", lambda: smaller(coder={"color_trc": 18})),
    "gamut": ("finer colours", lambda: smaller(coder={"color_primaries": 9})),
    "alpha": (
        "transparency",
        lambda: smaller(codec="ffv1", format="matroska", coder={"pix_fmt": "yuva420p"}),
    ),
    "fields": ("interlaced", lambda: smaller(options={"x264-params": "tff=1"})),
    "frames": ("more frames", lambda: shrunk(np.repeat(frames(), 2, 0), sound(), rate=2 * RATE)),
    "channels": ("more channels", lambda: smaller(stereo(0))),
    "sample rate": ("more finely", smaller, lambda: movie(sample_rate=22_050)),
    "lossless sound": ("more finely", lambda: smaller(sound_codec="alac")),
    "treble": ("wider range", lambda: smaller(sound() + tone(12_000) / 100)),
    "bass": ("wider range", lambda: smaller(sound() + tone(40) / 20)),
    "stereo": ("wider range", lambda: smaller(stereo(sound() / 3)), lambda: with_sound(stereo(0))),
    "a note": (NOTES, lambda: with_unit(smaller(), user_data(b"GPS 48.1N 11.5E"))),
    "a note that names x264": (NOTES, lambda: with_unit(smaller(), user_data(b"x264 - core 1"))),
    "captions": (NOTES, lambda: with_unit(smaller(), CAPTIONS)),
    "a second message": (NOTES, lambda: with_unit(smaller(), b"\x06\x06\x01\xc4" + CAPTIONS[1:])),
    "MPEG's user data": (
        NOTES,
        lambda: rewritten(mpeg4(), lambda frame: b"\0\0\1\xb2Tape 3" + frame),
    ),
    "an unlisted codec": (
        NOTES,
        lambda: smaller(codec="ffv1", format="matroska"),
    ),
    "sound that is played": (
        "does not play",
        smaller,
        lambda: with_fields(movie(), b"tkhd", 36, ">H", 0, last=True),
    ),
    "hidden frames": (
        "hidden",
        lambda: with_fields(shrunk(frames() + frames(1), sound()), b"elst", 8, ">I", 2000),
    ),
}
SQUEEZED = {"sample_aspect_ratio": Fraction(40, 27)}


def mpeg4():
    return smaller(codec="mpeg4", options={"qmin": "2", "qmax": "2"})


@pytest.mark.parametrize("merit", MERITS)
def test_a_smaller_video_that_is_better_in_one_thing_is_not_likely(merit):
    words, ours, keeper, *_ = *MERITS[merit], movie
    found = compared(ours(), keeper())
    assert not found.likely and words in found.reason


def test_what_the_keeper_has_too_is_no_merit():
    assert compared(with_unit(smaller(), CAPTIONS), with_unit(movie(), CAPTIONS)).likely
    assert compared(smaller(stereo(sound(1) / 3)), with_sound(stereo(sound(1) / 3))).likely
    assert compared(smaller(), with_sound(sound() + tone(12_000) / 100)).likely
    assert compared(mpeg4(), movie()).likely


def test_a_short_part_with_more_frames_a_second_counts():
    def with_a_burst(packet):  # eight frames come early, and the next are slower
        for name in ("pts", "dts") if packet.stream.type == "video" else ():
            seconds = float(getattr(packet, name) * packet.time_base)
            seconds = np.interp(seconds, [-1, 0.9, 1.3, 1.5, 3], [-1, 0.9, 0.96, 1.5, 3])
            setattr(packet, name, round(seconds / packet.time_base))

    assert "more frames" in compared(remuxed(smaller(), change=with_a_burst), movie()).reason


def test_a_subtitle_or_a_chapter_keeps_a_smaller_video():
    def chapter(out):
        out.set_chapters(
            [{"id": 1, "start": 0, "end": 2, "time_base": Fraction(1), "metadata": {}}]
        )

    assert "chapters" in compared(remuxed(smaller(), "matroska", prepare=chapter), movie()).adds
    subtitled = joined(smaller(), b"1\n00:00:00,000 --> 00:00:01,000\nHi\n\n", format="matroska")
    assert "a track that the other lacks" in compared(subtitled, movie()).reason


@pytest.mark.parametrize(
    ("ours", "keeper", "is_likely"),
    [
        (bytes, unsigned, True),
        (unsigned, unsigned, False),
        (unsigned, bytes, False),
        (bytes, bytes, False),
    ],
)
def test_less_data_counts_only_with_a_signature_that_the_keeper_lacks(ours, keeper, is_likely):
    assert compared(ours(movie(crf=21)), keeper(movie())).likely is is_likely
    assert not compared(ours(movie()), keeper(movie(crf=21))).likely


def test_a_few_rows_fewer_and_an_enlarged_export_are_no_evidence():
    original = unsigned(movie(crf=18))
    assert not compared(original, unsigned(movie(size=(192, 146)))).likely
    assert not compared(original, movie(size=(384, 288))).likely
    assert compared(unsigned(smaller()), original).likely


def test_a_sharp_export_does_not_go_for_a_blurred_enlargement_of_it():
    sharp = [np.where(np.indices(f.shape)[1] % 12 < 6, f // 8 * 7, f) for f in frames()]
    blur = ImageFilter.GaussianBlur(1.2)
    soft = [np.asarray(Image.fromarray(each).filter(blur)) for each in sharp]
    found = compared(
        encoded(sharp, sound(), crf=20), encoded(soft, sound(), size=(384, 288), crf=8)
    )
    assert not found.likely and "sharper" in found.reason


def test_the_same_frames_with_less_sound_are_likely_only_if_that_sound_is_signed():
    silent = unsigned(encoded(frames()))
    larger, signed = joined(silent, movie(sound_codec="alac")), joined(silent, movie())
    less = unsigned(signed)
    assert compared(signed, larger).likely and not compared(less, larger).likely
