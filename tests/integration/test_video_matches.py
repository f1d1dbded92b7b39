"""How one video stands to another: the same coded data, a likely re-encode, or only alike."""

import numpy as np
import pytest
from movies import (
    RATE,
    SAMPLE_RATE,
    box,
    compared,
    could_go,
    encoded,
    frames,
    movie,
    remuxed,
    shrunk,
    side,
    sound,
    unsigned,
    with_fields,
)

from dedupd.index.comparison import Kind, VideoSearch
from dedupd.index.match import videos


@pytest.mark.parametrize(
    ("made", "format", "options"),
    [
        ({}, "mp4", {"movflags": "frag_keyframe+empty_moov+delay_moov"}),
        ({}, "mov", {}),
        ({}, "3gp", {}),
        ({}, "matroska", {}),
        ({}, "mpegts", {}),
        ({}, "mpegts", {"mpegts_m2ts_mode": "0", "muxrate": "2000000"}),
        ({"codec": "libx265"}, "mpegts", {}),
        ({"codec": "libx265"}, "matroska", {}),
        ({"codec": "libvpx-vp9", "sound_codec": "libopus"}, "webm", {}),
        ({"codec": "mpeg4", "sound_codec": "pcm_s16le", "format": "avi"}, "mov", {}),
    ],
)
def test_another_container_adds_nothing_and_loses_nothing(made, format, options):
    original = movie(**made)
    copy = remuxed(original, format, **options)
    assert videos.reach(side(copy).fingerprint, side(original).fingerprint) is VideoSearch.SAME_DATA
    assert (compared(copy, original).kind, compared(copy, original).surplus) == (Kind.PIXEL, "")
    assert (compared(original, copy).kind, compared(original, copy).surplus) == (Kind.PIXEL, "")


def tags(**named):
    return lambda out: out.metadata.update(named)


def track_tags(**named):
    return lambda out: out.streams.audio[0].metadata.update(named)


def chapters(out):
    chapter = {"id": 1, "start": 0, "end": 1, "time_base": out.streams[0].time_base or 1}
    out.set_chapters([chapter | {"metadata": {"title": "Cake"}}])


FACTS = {
    "title": tags(title="First steps"),
    "comment": tags(comment="by the lake"),
    "date": tags(creation_time="2014-05-04T10:11:12Z"),
    "position": tags(location="+48.1234+011.5678/"),
    "language": track_tags(language="ita"),
    "name of a track": track_tags(handler_name="Grandpa talks"),
    "chapters": chapters,
}


@pytest.mark.parametrize("format", ["mp4", "mov", "matroska"])
@pytest.mark.parametrize("fact", FACTS)
def test_a_fact_keeps_the_video_that_has_it(fact, format):
    tagged = remuxed(movie(), format, prepare=FACTS[fact])
    assert compared(tagged, movie()).kind is Kind.PIXEL
    assert (could_go(tagged, movie()), could_go(movie(), tagged)) == (False, True)


@pytest.mark.parametrize("fact", ["title", "comment", "date", "position", "language"])
def test_a_fact_is_the_same_in_every_container(fact):
    mp4, mov, mkv = (remuxed(movie(), f, prepare=FACTS[fact]) for f in ("mp4", "mov", "matroska"))
    assert could_go(mp4, mkv) and could_go(mkv, mp4)
    # In a MOV, FFmpeg writes a comment as a description too, and a language as a number.
    assert could_go(mov, mp4) or fact in ("comment", "language")


@pytest.mark.parametrize("format", ["mp4", "mov", "matroska"])
@pytest.mark.parametrize(
    ("fact", "word"), [("title", b"steps"), ("name of a track", b"talks"), ("chapters", b"Cake")]
)
def test_tags_that_are_not_utf_8_are_read_and_told_apart(fact, word, format):
    tagged = remuxed(movie(), format, prepare=FACTS[fact])
    one, other = (tagged.replace(word, word[:-1] + last) for last in (b"\x81", b"\x8d"))
    assert compared(one, other).kind is Kind.PIXEL and could_go(one + bytes(8), one)
    assert not could_go(one, other) and not could_go(other, one)


def slowed(packet):
    packet.pts, packet.dts = packet.pts * 11 // 10, packet.dts * 11 // 10


def delayed_sound(packet):
    if packet.stream.type == "audio":
        packet.pts = packet.dts = packet.pts + SAMPLE_RATE * 3 // 10


def with_colours(transfer):
    def prepare(out):
        context = out.streams.video[0].codec_context
        context.color_primaries, context.color_trc, context.colorspace = 1, transfer, 1

    return remuxed(movie(), prepare=prepare)


def turned(degrees, **mirrored):
    return remuxed(
        movie(), prepare=lambda out: out.streams[0].set_display_rotation(degrees, **mirrored)
    )


DIFFERENT = {
    "turned": lambda: turned(90),
    "mirrored": lambda: turned(0, hflip=True),
    "slowed": lambda: remuxed(movie(), change=slowed),
    "delayed sound": lambda: remuxed(movie(), change=delayed_sound),
    "hidden end": lambda: with_fields(movie(), b"elst", 8, ">I", 1700),
    "other sound": lambda: encoded(frames(), sound(1)),
    "a rotted byte": lambda: movie()[:9000] + bytes([movie()[9000] ^ 1]) + movie()[9001:],
}


@pytest.mark.parametrize("change", DIFFERENT)
def test_the_same_frames_shown_in_another_way_are_no_copy_in_either_direction(change):
    changed = DIFFERENT[change]()
    for pair in ((changed, movie()), (movie(), changed)):
        assert not could_go(*pair) and not compared(*pair).likely


def test_two_that_name_other_colours_both_stay():
    hdr, plain = with_colours(18), with_colours(1)
    assert "colour transfer" in compared(hdr, plain).adds and not could_go(plain, hdr)


def test_a_track_that_the_other_lacks_makes_a_video_the_better_one():
    silent = remuxed(movie(), tracks=["video"])
    assert "sound track" in compared(movie(), silent).better and could_go(silent, movie())


def hidden_in_mdat(data):
    at = data.index(b"mdat") - 4
    end = at + int.from_bytes(data[at : at + 4])
    return data[:at] + box(b"mdat", data[at + 8 : end] + b"GPS 48.1 11.5") + data[end:]


UNKNOWN = {
    "a box": ("mp4", lambda data: data + box(b"abcd", b"notes")),
    "a used free box": ("mp4", lambda data: data + box(b"free", b"notes")),
    "a trailer": ("mp4", lambda data: data + b"gyroscope"),
    "bytes between packets": ("mp4", hidden_in_mdat),
    "an element": ("matroska", lambda data: data + b"\x4f\xff\x85notes"),
    "a chunk": ("avi", lambda data: data + b"note\5\0\0\0notes\0"),
    "a table": ("mpegts", lambda data: data + b"\x47\x40\x12\x10\0notes".ljust(188, b"\xff")),
}


@pytest.mark.parametrize("what", UNKNOWN)
def test_what_is_unknown_keeps_a_video(what):
    format, extended = UNKNOWN[what]
    plain = movie(format=format, codec="mpeg4" if format == "avi" else "libx264")
    assert (could_go(extended(plain), plain), could_go(plain, extended(plain))) == (False, True)


def test_a_track_that_ffmpeg_passes_over_keeps_a_video():
    sound_track, logo_track = b"\x83\x81\x02", b"\x83\x81\x10"
    odd = remuxed(movie(), "matroska", write_crc32="0").replace(sound_track, logo_track, 1)
    assert "a track that cannot be read" in compared(odd, movie()).adds


def test_a_container_that_is_not_read_in_full_never_goes():
    flv = remuxed(movie(), "flv")
    assert "does not read in full" in compared(flv, movie()).adds


RE_ENCODES = {
    "smaller": lambda: shrunk(frames(), sound()),
    "the same size": lambda: movie(crf=21),
    "another codec": lambda: shrunk(frames(), sound(), codec="libx265"),
    "WebM": lambda: shrunk(
        frames(), sound(), codec="libvpx-vp9", sound_codec="libopus", format="webm"
    ),
    "fewer frames": lambda: shrunk(frames()[::2], sound(), rate=RATE // 2),
    "a late start": lambda: shrunk(frames()[2:], sound()[2 * SAMPLE_RATE // RATE :]),
}


@pytest.mark.parametrize("how", RE_ENCODES)
def test_a_re_encode_is_likely_and_its_original_is_not(how):
    original, copy = unsigned(movie()), RE_ENCODES[how]()
    found, reverse = compared(copy, original), compared(original, copy)
    assert (found.kind, found.likely, found.surplus) == (Kind.SIMILAR, True, "")
    assert (reverse.kind, reverse.likely) == (Kind.SIMILAR, False)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_re_encode_may_have_the_rotation_applied(quarters):
    upright = encoded([np.rot90(frame, quarters) for frame in frames()], sound(), crf=21)
    assert compared(upright, unsigned(turned(90 * quarters))).likely


def test_a_re_encode_with_a_tag_of_its_own_says_so():
    found = compared(remuxed(RE_ENCODES["smaller"](), prepare=FACTS["title"]), movie())
    assert found.likely and found.adds.endswith("title")


def painted(first, last):
    made = [frame.copy() for frame in frames()]
    for frame in made[first:last]:
        frame[100:108, 150:158] = 255, 0, 255
    return made


def with_a_beep():
    samples = sound()
    samples[SAMPLE_RATE : SAMPLE_RATE + 9600] += np.sin(np.arange(9600) * 0.5) / 4
    return samples


EDITS = {
    "another take": lambda: (frames(walk=2), sound()),
    "a mark throughout": lambda: (painted(0, 99), sound()),
    "a mark in one frame": lambda: (painted(20, 21), sound()),
    "brighter": lambda: ([np.minimum(frame, 247) + 8 for frame in frames()], sound()),
    "grey": lambda: ([frame[..., [1, 1, 1]] for frame in frames()], sound()),
    "cropped": lambda: ([frame[6:-6, 8:-8] for frame in frames()], sound()),
    "backwards": lambda: (frames()[::-1], sound()),
    "other sound": lambda: (frames(), sound(1)),
    "music mixed in": lambda: (frames(), sound() + sound(1) * 0.7),
    "a beep": lambda: (frames(), with_a_beep()),
    "quieter": lambda: (frames(), sound() / 3),
    "muted": lambda: (frames(), sound() * 0),
    "no sound": lambda: (frames(), None),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_not_likely(edit):
    found = compared(shrunk(*EDITS[edit]()), movie())
    assert (found.kind, found.likely) == (Kind.SIMILAR, False)


def test_two_takes_in_which_nothing_moves_are_not_likely():
    takes = frames(seconds=4, walk=0)
    assert "another take" in compared(shrunk(takes[:40]), encoded(takes[40:])).reason


def test_more_frames_a_second_are_better():
    slower = encoded(frames()[::2], sound(), rate=RATE // 2)
    assert not compared(RE_ENCODES["smaller"](), slower).likely


def test_a_trimmed_copy_says_which_part_it_covers():
    whole, part = encoded(frames(seconds=4)), shrunk(frames(seconds=4)[30:60])
    found = compared(part, whole)
    assert (found.kind, found.likely, found.as_json()["covers"]) == (Kind.SIMILAR, False, [1.5, 3])
    assert compared(whole, part).reason.endswith("trimmed to 0:01.5 to 0:03.0 of this one")
    assert not compared(shrunk(frames(seconds=4, walk=2)[30:60]), whole).covers


def test_a_whole_re_encode_is_likely_although_the_headers_state_other_lengths():
    def hold_the_last_frame(packet):
        if packet.pts * packet.time_base * RATE == len(frames()) - 1:
            packet.duration *= RATE

    plain = encoded(frames(), options={"bf": "0"})
    original, copy = remuxed(plain, change=hold_the_last_frame), shrunk(frames())
    ours, theirs = side(copy).fingerprint, side(original).fingerprint
    assert not ours.clip.is_as_long_as(theirs.clip.seconds)
    assert videos.reach(ours, theirs) is VideoSearch.RE_ENCODES
    assert compared(copy, original).likely
    assert compared(shrunk(frames()[:20]), original).covers == (0, 1)
    assert compared(original, copy).reason == "their frames agree, but it plays for longer"


def test_a_video_with_sound_before_its_first_frame_is_no_likely_copy():
    def delay_the_picture(packet):
        if packet.stream.type == "video":
            ticks = int(3 / packet.time_base)
            packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks

    def late(video):
        return remuxed(video, change=delay_the_picture)

    whole = sound(seconds=5)
    ours, muted = late(shrunk(frames(), whole)), whole.copy()
    muted[: 2 * SAMPLE_RATE] = 0
    assert not compared(ours, unsigned(encoded(frames(), whole[3 * SAMPLE_RATE :]))).likely
    found = compared(ours, unsigned(late(encoded(frames(), muted))))
    assert found.reason == "the same picture, but its sound begins before its first frame"
