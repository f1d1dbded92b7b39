"""Tracks that FFmpeg cannot decode, such as an iPhone's spatial audio."""

import io

import av
import pytest
from commands import drive, is_anywhere, merged, purge_and_repair, purged
from movies import compared, could_go, encoded, frames, joined, movie, remuxed, shrunk, sound
from pictures import put
from world import visible


def last_replaced(data, old, new):
    return new.join(data.rsplit(old, 1))


def spatial(data):
    return last_replaced(last_replaced(data, b"mp4a", b"apac"), b"esds", b"dapa")


def with_a_title(out):
    out.metadata["title"] = "Rome"


def with_odd_track(kind, first=None, seed=1, **how):
    first = first or movie()
    if kind == "sound":
        return spatial(joined(first, movie(seed), **how))
    if kind == "sound in Matroska":
        both = joined(first, movie(seed), format="matroska", write_crc32="0", **how)
        return last_replaced(both, b"A_AAC", b"A_ODD")
    both = joined(first, remuxed(movie(seed), tracks=["video"]), **how)
    odd = last_replaced(last_replaced(both, b"avc1", b"odd1"), b"avcC", b"glbl")
    return odd if kind == "picture" else last_replaced(odd, b"vide", b"meta")


KINDS = ["sound", "sound in Matroska", "picture", "data"]


@pytest.mark.parametrize("kind", KINDS)
def test_such_a_track_is_compared_by_its_packets(kind):
    video, titled = with_odd_track(kind), with_odd_track(kind, prepare=with_a_title)
    assert could_go(video, titled) and compared(titled, video).adds.endswith("title")
    assert compared(video, movie()).better and could_go(movie(), video)
    assert not could_go(video, with_odd_track(kind, seed=2))


@pytest.mark.parametrize(
    ("kind", "name", "other"),
    [
        ("sound", b"apac", b"odd2"),
        ("sound in Matroska", b"A_ODD", b"A_OLD"),
        ("picture", b"odd1", b"odd2"),
        ("data", b"odd1", b"odd2"),
    ],
)
def test_the_same_packets_for_another_codec_are_another_track(kind, name, other):
    video = with_odd_track(kind)
    assert not could_go(video, last_replaced(video, name, other))


@pytest.mark.parametrize("kind", KINDS)
def test_a_re_encode_is_likely_only_if_its_keeper_has_the_track(kind):
    chat = shrunk(frames(), sound())
    assert compared(chat, with_odd_track(kind)).likely
    assert not compared(with_odd_track(kind, chat), movie()).likely


def test_sound_that_cannot_be_decoded_is_not_taken_for_silence():
    chat, silent = shrunk(frames(), sound()), encoded(frames(), sound() * 0)
    as_another_codec = last_replaced(last_replaced(chat, b"mp4a", b"ac-3"), b"esds", b"glbl")
    for video in (spatial(chat), as_another_codec):
        assert "cannot be decoded" in compared(video, silent).reason


def test_a_merge_carries_the_tags_of_a_video_with_spatial_audio(world):
    world.put("a.mp4", with_odd_track("sound"))
    put(world.base / "drive/b.mp4", with_odd_track("sound", prepare=with_a_title))
    world.once()
    world.cli("import", world.base / "drive", "--to", world.root, "--merge", "--yes")
    assert b"Rome" in (world.root / "a.mp4.xmp").read_bytes()
    assert not (world.root / "b.mp4").exists()


def two_sounds(format, order=(0, 1), key="language", words=()):
    """One picture with two different sounds. The first is the one that players play."""
    sources = [av.open(io.BytesIO(encoded(frames(0), sound(n)))) for n in order]
    with av.open(file := io.BytesIO(), "w", format) as out:
        inputs = [
            av.open(io.BytesIO(movie())).streams.video[0],
            *(s.streams.audio[0] for s in sources),
        ]
        outputs = [out.add_stream_from_template(each) for each in inputs]
        outputs[1].disposition = av.stream.Disposition.default
        outputs[2].disposition = av.stream.Disposition(0)
        for stream, word in zip(outputs[1:], words, strict=False):
            stream.metadata[key] = word
        for ours, theirs in zip(inputs, outputs, strict=True):
            for packet in (p for p in ours.container.demux(ours) if p.size):
                packet.stream = theirs
                out.mux(packet)
    return file.getvalue()


@pytest.mark.parametrize(("format", "ext"), [("matroska", "mkv")])
def test_a_video_that_plays_another_sound_is_no_copy(world, format, ext):
    files = {f"a.{ext}": two_sounds(format), f"a with music.{ext}": two_sounds(format, (1, 0))}
    after = merged(world, files)
    assert set(after) == set(files), (
        [e["reason"] for e in world.events("quarantined")],
        purged(world),
    )


@pytest.mark.parametrize(
    ("key", "words"), [("language", ("deu", "fra")), ("title", ("Oma", "Opa"))]
)
def test_corrected_labels_of_tracks_keep_a_video(world, key, words):
    files = {
        "a.mkv": two_sounds("matroska", key=key, words=words),
        "a fixed.mkv": two_sounds("matroska", key=key, words=words[::-1]),
    }
    after = merged(world, files)
    assert set(after) == set(files), (
        [e["reason"] for e in world.events("quarantined")],
        purged(world),
    )


def test_a_video_does_not_go_for_a_remux_whose_frames_have_the_wrong_times(world):
    """As after a trip through an AVI with `ffmpeg -c copy`, which loses the order of B-frames."""

    def in_stored_order(packet):
        if packet.stream.type == "video":
            packet.pts = packet.dts = packet.dts + 2 * packet.duration

    def plays_in_order(data):
        with av.open(io.BytesIO(data)) as container:
            return (times := [frame.pts for frame in container.decode(video=0)]) == sorted(times)

    good, jerky = movie(), remuxed(movie(), change=in_stored_order)
    assert plays_in_order(good) and not plays_in_order(jerky)
    drive(world, {"Photos/a.mp4": jerky, "Backup/a.mp4": good}, {})
    world.cli("clean", "--yes")
    purged(world)
    assert is_anywhere(world, good)


def test_a_video_that_was_repaired_for_apples_players_does_not_go_for_one_they_refuse(world):
    """`ffmpeg -c copy -tag:v hvc1` is the usual cure for HEVC that QuickTime does not play."""
    refused = encoded(frames(), sound(), codec="libx265", options={"x265-params": "log-level=0"})
    assert refused.count(b"hev1") == 1
    repaired = refused.replace(b"hev1", b"hvc1")
    drive(world, {"Photos/a.mp4": refused, "Photos/a (1).mp4": repaired}, {})
    world.cli("clean", "--yes")
    purge_and_repair(world)
    assert is_anywhere(world, repaired)


def length_of(data):
    with av.open(io.BytesIO(data)) as video:
        return video.duration


def test_a_recording_that_was_given_its_length_and_index_does_not_go_for_the_raw_one(world):
    """A browser's recorder writes neither, and `ffmpeg -c copy` is the usual repair."""
    raw = remuxed(movie(), "matroska", live="1")
    repaired = remuxed(raw, "matroska")
    assert length_of(raw) is None and length_of(repaired)
    world.put("Calls/recording.mkv", raw)
    world.once()
    world.put("Calls/output.mkv", repaired)
    world.once()
    assert repaired in visible(world.root).values()
    world.cli("clean", "--yes")
    assert list(visible(world.root)) == ["Calls/output.mkv"]


def test_a_remux_that_put_two_frames_at_one_time_goes_for_its_original(world):
    def delayed(packet):
        if packet.stream.type == "video" and packet.pts < times[-1] and not moved:
            moved.append(packet.pts)
            packet.pts += packet.duration + 1
        times.append(packet.pts if packet.stream.type == "video" else times[-1])

    times, moved = [-1], []
    crowded = remuxed(movie(), change=delayed)
    drive(world, {"Photos/a.mp4": movie(), "Backup/a.mp4": crowded}, {})
    world.cli("clean", "--yes")
    assert moved and list(visible(world.root)) == ["Photos/a.mp4"]
