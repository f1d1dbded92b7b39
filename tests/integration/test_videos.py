"""Videos in the daemon and in the commands."""

import os
import random
from dataclasses import replace

import pytest
from movies import box, encoded, frames, movie, remuxed, shrunk, side, sound
from pictures import put

from dedupd.index.formats import HEAD_BYTES, Format, sniff
from dedupd.index.limits import Limits
from dedupd.index.media import kinds
from dedupd.index.records import SKETCH_END, Fingerprint, Mark
from dedupd.index.storage.catalog import PICTURE_KEY
from dedupd.index.storage.samples import LEAST_SAMPLED
from dedupd.index.video import movie as movie_module


def large(data):
    """So large that a scan only samples it."""
    return data + box(b"free", bytes(LEAST_SAMPLED))


def titled(data, title):
    return remuxed(data, prepare=lambda out: out.metadata.update(title=title))


def hashed(world):
    with world.open_state() as state:
        entries = [entry for entry in state.catalog.all_entries() if entry.picture]
        pictures = {entry.path: state.catalog.picture(entry.picture) for entry in entries}
    return {path.rpartition(os.sep)[2] for path, known in pictures.items() if known.is_hashed}


@pytest.mark.parametrize("sized", [bytes, large])
def test_only_the_same_coded_data_with_no_fact_of_its_own_moves(world, sized):
    arriving = {"before.mp4": sized(movie()), "remux.mkv": remuxed(movie(), "matroska")}
    staying = {"own.mp4": sized(titled(movie(), "Own")), "chat.mp4": shrunk(frames(), sound())}
    owned = {"a.mp4": sized(titled(movie(), "Lake"))}
    assert world.survivors(owned, arriving | staying) == set(staying)
    assert [held.kind for held in world.held()] == ["pixel", "pixel"]
    assert not world.findings()
    (world.root / "library/a.mp4").unlink()
    (world.root / "inbox/own.mp4").unlink()
    world.once()
    assert len(world.held()) == 1  # one came back, and is the other's keeper


def test_a_scan_hashes_only_the_videos_that_may_move(world):
    files = {"a.mp4": movie(), "tagged.mp4": titled(movie(), "Lake"), "other.mp4": movie(1)}
    for name, data in (files | {"chat.mp4": shrunk(frames(1), sound(1))}).items():
        world.put(name, large(data))
    world.once()
    assert hashed(world) == {"a.mp4", "tagged.mp4"}
    assert world.json("status")[0]["pending"] == 0
    world.cli("clean", "--yes")
    assert [held.lead.path for held in world.held()] == [str(world.root / "a.mp4")]
    world.cli("clean", "--likely", "--yes")
    assert sorted(path.name for path in world.root.glob("*.mp4")) == ["other.mp4", "tagged.mp4"]
    assert not world.findings()


def test_a_long_video_is_fingerprinted_from_a_small_part(monkeypatch):

    data, sources = encoded(frames(seconds=10), sound(seconds=10), crf=0), []
    real = movie_module._Source
    monkeypatch.setattr(movie_module, "_Source", lambda *a: sources.append(real(*a)) or sources[-1])
    assert len(side(data).fingerprint.clip.glimpses) > 1
    assert sources[0].bytes_read < 0.2 * len(data) and len(data) > LEAST_SAMPLED


def test_a_merge_carries_tags_and_puts_the_video_with_sound_in_the_librarys_place(world):
    world.put("Photos/a.mp4", movie())
    world.put("Photos/b.mp4", remuxed(movie(1), tracks=["video"]))
    world.put("Backup/a.mp4", titled(movie(), "First steps"))
    world.put("Backup/b.mp4", movie(1))
    world.once()
    world.cli("clean", "--merge", "--yes")
    assert not list(world.root.glob("Backup/*"))
    assert (world.root / "Photos/a.mp4").read_bytes() == movie()
    assert b"First steps" in (world.root / "Photos/a.mp4.xmp").read_bytes()
    assert (world.root / "Photos/b.mp4").read_bytes() == movie(1)


def test_query_proposes_a_re_encode_and_a_trimmed_copy(world):
    world.put("a.mp4", encoded(frames(seconds=4), sound(seconds=4)))
    world.put("unrelated.mp4", movie(1))
    world.once()
    chat = put(world.base / "chat.mp4", shrunk(frames(seconds=4), sound(seconds=4)))
    part = put(world.base / "part.mp4", shrunk(frames(seconds=4)[25:55]))
    [[likely], [trimmed]] = (answer["matches"] for answer in world.json("query", chat, part))
    assert (likely["kind"], likely["likely"], likely["moves"]) == ("similar", True, False)
    assert (trimmed["covers"], trimmed["moves"]) == (pytest.approx([1.25, 2.75], abs=0.1), False)


def as_in_format_2(fingerprint):
    packed = bytearray(replace(fingerprint, clip=None, health=b"").pack()[:-1])
    packed[40] &= 0x7F
    return bytes(packed)


@pytest.mark.parametrize("firm", [(), (7,) * 8])
@pytest.mark.parametrize("pixel_digest", [b"", b"p" * 32])
def test_a_record_of_an_earlier_format_is_unpacked(firm, pixel_digest):
    look = {"hashes": (1,) * 8, "histogram": b"h" * 96, "sketch": b"s" * 512}
    known = Fingerprint(b"d" * 32, 1, Format.JPEG, 0, **look)
    known = replace(known, firm_hashes=firm, pixel_digest=pixel_digest)
    assert len(as_in_format_2(known)) == SKETCH_END + 8 * len(firm) + len(pixel_digest)
    assert Fingerprint.unpack(as_in_format_2(known)) == Fingerprint.unpack(known.pack()) == known


def test_the_videos_of_an_earlier_index_are_caught_up(world):
    world.put("a.mp4", large(titled(movie(), "Lake")))
    camcorder = world.put("MOV001.MOD", encoded(frames(1), codec="mpeg2video", format="vob"))
    world.once()
    with world.open_state() as state, state.store.writing():
        catalog = state.catalog
        catalog.put(replace(catalog.entry(str(camcorder)), picture=0, marks=Mark(0)))
        for picture, known in catalog.all_pictures():
            catalog.clips.remove(picture, known.clip)
            catalog.pictures.put(PICTURE_KEY.pack(picture), as_in_format_2(known))
        state.store.table("meta").put(b"format", b"2")
    assert not world.survivors({}, {"b.mp4": movie(), "c.mod": camcorder.read_bytes()})
    assert camcorder.exists() and not world.findings()


@pytest.mark.parametrize(
    ("format", "codec"),
    [
        *((each, "mpeg2video") for each in ("vob", "mxf", "mpegts", "matroska", "avi", "mp4")),
        *(("dv", "dvvideo"), ("flv", "flv"), ("asf", "wmv2")),
    ],
)
def test_a_video_is_known_by_its_content(format, codec):
    data = encoded(frames()[:3], format=format, codec=codec, size=(720, 576), rate=25)
    assert sniff(data[:HEAD_BYTES], "VID_1") is Format.VIDEO
    assert side(data, "a.360").fingerprint.width == 720


def test_music_and_text_are_no_videos():
    others = {"song.m4a": movie(), "go.mod": b"module a", "a.txt": b"The free world"}
    others |= {"a.ts": b"G" * 2000, "a": b"\0\0\0\x10ftypM4A \0\0\0\0"}
    assert not any(sniff(data[:HEAD_BYTES], name) for name, data in others.items())


def test_a_playlist_that_is_named_as_a_video_opens_no_other_file(world):
    real = put(world.base / "real.mp4", movie())
    playlist = f"ffconcat version 1.0\nfile '{real}'\n".encode()
    assert world.survivors({"a.mp4": movie()}, {"list.mp4": playlist}) == {"list.mp4"}
    [event] = world.events("unreadable")
    assert "does not begin as any kind of video" in event["reason"]


def test_a_broken_video_gets_a_reason_and_still_matches_its_own_bytes(world):
    broken = movie()[:32] + random.Random(0).randbytes(5000)
    assert not world.survivors({"a.mp4": broken}, {"b.mp4": broken})
    assert "video" in world.events("unreadable")[0]["reason"]


def test_frames_that_need_too_much_memory_are_refused():
    bare = replace(side(movie()), fingerprint=replace(side(movie()).fingerprint, clip=None))
    reading = kinds.complete(bare, limits=Limits(memory=1 << 20))
    assert "memory_mb" in reading.problem and not reading.fingerprint.clip.glimpses


def test_previews_are_upright_and_come_from_the_times_asked_for():
    turned = side(remuxed(movie(), prepare=lambda out: out.streams[0].set_display_rotation(90)))
    first, last = kinds.kind_of(Format.VIDEO).previews(turned, [0, 0.9], 144, Limits())
    assert first.size == (144, 192)
    assert min(first.getpixel((58, 182))) > 180 and min(last.getpixel((58, 38))) > 180
    assert min(first.getpixel((58, 38))) < 180
