"""What a person can put into a video, or hide in its keeper, without changing a packet."""

import struct

import av
import pytest
from movies import box, compared, could_go, joined, movie, remuxed, with_fields, with_unit

from dedupd.index.video.readers.tags import is_stock_tag


@pytest.mark.parametrize("codec", ["pcm_s16le", "aac", "alac"])
@pytest.mark.parametrize("milliseconds", [1, 500, 1850])
def test_a_video_is_no_copy_of_one_whose_sound_stops_early(codec, milliseconds):
    whole = movie(format="mov", sound_codec=codec)
    cut = with_fields(whole, b"elst", 8, ">I", milliseconds, last=True)
    assert not could_go(whole, cut) and not compared(whole, cut).likely


def test_a_video_is_no_copy_of_one_that_hides_all_its_sound_or_its_start():
    whole = movie(format="mov", sound_codec="pcm_s16le")
    assert not could_go(whole, with_fields(whole, b"elst", 12, ">I", 10**6, last=True))
    assert not could_go(whole, with_fields(whole, b"elst", 12, ">I", 4800, last=True))


def test_a_video_is_no_copy_of_one_that_cuts_a_data_track_short():
    whole = b"meta".join(joined(movie(), movie(1)).rsplit(b"soun", 1)).replace(b"mp4a", b"gpmd")
    assert not could_go(whole, with_fields(whole, b"elst", 8, ">I", 500, last=True))


@pytest.mark.parametrize("field", [(0, ">I", 0), (36, ">H", 0)], ids=["off", "no volume"])
def test_a_video_is_no_copy_of_one_whose_sound_is_not_played(field):
    muted = with_fields(movie(), b"tkhd", *field, last=True)
    assert not could_go(movie(), muted) and not could_go(muted, movie())


def in_boxes(data, path, extra):
    """Add to the end of the last box of the path. The packets must come before it."""
    at = data.rindex(b"moov") - 4
    for name in path.encode().split():
        at = data.index(name, at + 4) - 4
        size = int.from_bytes(data[at : at + 4])
        data = data[:at] + (size + len(extra)).to_bytes(4) + data[at + 4 :]
    return data[: at + size] + extra + data[at + size :]


def test_a_video_is_no_copy_of_one_that_is_shown_cropped():
    def cropped(width):
        aperture = box(b"clap", struct.pack(">8i", width, 1, 144, 1, 0, 1, 0, 1))
        return in_boxes(movie(), "moov trak mdia minf stbl stsd avc1", aperture)

    assert "its crop" in compared(movie(), cropped(100)).adds
    assert could_go(cropped(192), movie())


def tagged(format, of_a_track=True, **named):
    def prepare(out):
        out.streams[0].metadata.update(timecode="01:00:00:00")
        (out.streams[0] if of_a_track else out).metadata.update(named)

    return remuxed(movie(), format, prepare=prepare)


@pytest.mark.parametrize(
    ("format", "of_a_track", "name", "words"),
    [
        ("mov", True, "reel_name", "Wedding tape 3"),
        ("mov", True, "timecode", "01:00:00:05"),
        ("mov", True, "encoder", "Uncle Bob's camera"),
        ("mp4", True, "handler_name", "Apple picking with Grandma"),
        ("mp4", True, "handler_name", "Dog Handler"),
        ("matroska", True, "handler_name", "GoPro on the helmet"),
        ("mp4", False, "encoding_tool", "Scanned from tape 7"),
        ("mp4", False, "creation_time", "2001-01-01T00:00:00Z"),
        ("matroska", False, "software", "cut by Anna"),
        ("matroska", False, "bps", "Bob's party"),
        ("matroska", False, "_statistics_guests", "40"),
    ],
)
def test_words_in_a_tag_that_programs_fill_keep_a_video(format, of_a_track, name, words):
    own, plain = tagged(format, of_a_track, **{name: words}), tagged(format)
    assert compared(own, plain).surplus and could_go(own + bytes(8), own)


@pytest.mark.parametrize(
    ("key", "words"),
    [
        *(("handler_name", each) for each in ("VideoHandle", "\x0bGoPro AVC", "Core Media Audio")),
        *(("encoder", each) for each in ("Lavc60.30.102 librav1e", "HandBrake 1.6.1 2023012300")),
        ("software", "16.4.1"),
        ("compatible_brands", "isomav01iso2mp41"),
        ("duration-eng", "00:00:02.000000000"),
    ],
)
def test_what_programs_write_unasked_is_harmless(key, words):
    assert is_stock_tag(key, words) and not is_stock_tag(key, f"{words} at the lake")


def two_languages(*codes, first=0):
    def prepare(out):
        for number, (stream, code) in enumerate(zip(out.streams.audio, codes, strict=True)):
            stream.metadata["language"] = code
            stream.disposition = av.stream.Disposition(number == first)

    return joined(movie(), movie(1), format="matroska", prepare=prepare)


def test_english_counts_beside_another_language_and_so_does_the_track_that_is_played_first():
    assert could_go(two_languages("eng", "eng"), two_languages("und", "und"))
    assert not could_go(two_languages("eng", "ita"), two_languages("und", "ita"))
    assert not could_go(two_languages("und", "und", first=1), two_languages("und", "und"))


def after(data, mark, skipped, new):
    at = data.index(mark) + skipped
    return data[:at] + new + data[at + len(new) :]


def in_a_cluster(element):
    return lambda data: data + b"\x1f\x43\xb6\x75" + bytes([0x80 + len(element)]) + element


GPAC = b"IsoMedia File Produced with GPAC 2.2"
FILLER = b"\x47\x1f\xff\x10"
TRACK_LIST = b"\x47\x50\0\x10\0\2\xb0\x14\0\1\xc1\0\0\xe1\0\xf0\7\x50\5notes\0\0\0\0"
HIDING_PLACES = {
    "balance": ("mp4", lambda data: with_fields(data, b"smhd", 4, ">h", -256)),
    "blending": ("mp4", lambda data: with_fields(data, b"vmhd", 4, ">H", 0x20)),
    "a filler's end": ("mp4", lambda data: data + box(b"free", GPAC + bytes(300) + b"notes")),
    "a sample group": (
        "mp4",
        lambda data: in_boxes(data, "moov trak mdia minf stbl", box(b"sgpd", b"\1\0\0\0note")),
    ),
    "a filler unit": ("mp4", lambda data: with_unit(data, b"\x0cnotes\x80")),
    "a cluster": ("matroska", in_a_cluster(b"\xec\x85notes")),
    "a packet of no track": ("matroska", in_a_cluster(b"\xa3\x89\x89\0\0\x80notes")),
    "a number like padding": ("matroska", lambda data: data + b"\x53\xb8\x81\x0d"),
    "a codec's name": ("matroska", lambda data: data + b"\x25\x86\x88\x85notes"),
    "a view of a sphere": ("matroska", lambda data: data + b"\x76\x74\x84\x42\0\0\0"),
    "a language": ("avi", lambda data: after(data, b"strh", 22, b"\x10\x04")),
    "a chunk of no track": ("avi", lambda data: data + b"LIST\x10\0\0\0movi07wb\4\0\0\0note"),
    "a filler packet": ("mpegts", lambda data: data + (FILLER + b"notes").ljust(188, b"\xff")),
    "a track list": ("mpegts", lambda data: data + TRACK_LIST.ljust(188, b"\xff")),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_part_that_is_harmless_as_programs_write_it_keeps_a_video_if_it_has_more(place):
    format, changed = HIDING_PLACES[place]
    plain = movie(format=format, codec="mpeg4" if format == "avi" else "libx264")
    assert compared(changed(plain), plain).surplus and could_go(plain, changed(plain))
