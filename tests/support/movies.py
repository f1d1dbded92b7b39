"""Generated videos, so that the tests need no files and no ffmpeg program."""

import io
import struct
from contextlib import ExitStack
from fractions import Fraction
from functools import cache, lru_cache

import av
import numpy as np
from pictures import photo

from dedupd.index.comparison import Candidate, Kind, Side
from dedupd.index.limits import Limits
from dedupd.index.media import kinds

SIZE, RATE, SAMPLE_RATE = (192, 144), 20, 48_000


@cache
def frames(seed=0, seconds=2, walk=1):
    """A fixed camera's view of a small thing that moves. Another `walk` is another take."""
    view, rng = np.asarray(photo(seed, SIZE), np.float32), np.random.default_rng([seed, walk])
    made = []
    for number in range(seconds * RATE):
        frame = view + rng.normal(0, 1.5, view.shape)
        left, top = 5 + number * 160 // (seconds * RATE), 20 + 30 * walk
        frame[top : top + 16, left : left + 10] = (235, 225, 200) if walk else view[top, left]
        made.append(frame.clip(0, 255).astype(np.uint8))
    return tuple(made)


def sound(seed=0, seconds=2):
    """A few notes that swell and fade."""
    rng, time = np.random.default_rng(seed), np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    notes = (
        np.sin(time * rng.uniform(1e3, 8e3)) * np.sin(time * rng.uniform(1, 9)) for _ in "abcd"
    )
    return (sum(notes) / 10).astype(np.float32)


def _writing(file, format, **options):
    """Edit lists are in milliseconds, whichever FFmpeg writes them."""
    clock = {"movie_timescale": "1000"} if format in ("mp4", "mov") else {}
    return av.open(file, "w", format, options=clock | options)


def encoded(pictures, samples=None, *, format="mp4", codec="libx264", crf=14, **how):
    """`how` may give a `size`, a frame `rate`, a `sound_codec` and its `sample_rate`, the encoder's
    `options`, and attributes for its `coder`. Two rows of samples are stereo.
    """
    with _writing(file := io.BytesIO(), format) as out:
        options = {"threads": "1", "g": "10"}
        options |= {"crf": str(crf)} if codec.startswith("lib") else {}
        options |= {"preset": "veryfast"} if codec.startswith("libx") else {}
        stream = out.add_stream(codec, how.get("rate", RATE), options | how.get("options", {}))
        coder = stream.codec_context
        coder.width, coder.height = how.get("size", pictures[0].shape[1::-1])
        for name, value in how.get("coder", {}).items():
            setattr(coder, name, value)
        if samples is not None:
            layout = "stereo" if samples.ndim == 2 else "mono"
            rate = how.get("sample_rate", SAMPLE_RATE)
            track = out.add_stream(how.get("sound_codec", "aac"), rate, layout=layout)
        for picture in pictures:
            out.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        out.mux(stream.encode())
        if samples is not None:
            whole = av.AudioFrame.from_ndarray(np.atleast_2d(samples), "fltp", layout)
            whole.sample_rate, whole.pts, whole.time_base = SAMPLE_RATE, 0, Fraction(1, SAMPLE_RATE)
            out.mux([*track.encode(whole), *track.encode()])
    return file.getvalue()


@cache
def movie(seed=0, **how):
    return encoded(frames(seed), sound(seed), **how)


def unsigned(data):
    """As a camera writes it, without the name of an encoder."""

    def without_notes(packet):
        while packet[4] & 31 == 6:
            packet = packet[4 + int.from_bytes(packet[:4]) :]
        return packet

    return rewritten(data, without_notes).replace(b"Lavc", b"\0\0\0\0")


def shrunk(pictures, samples=None, **how):
    """As a chat app sends it."""
    return encoded(pictures, samples, **{"size": (128, 96), "crf": 20} | how)


def remuxed(data, format="mp4", *, tracks=("video", "audio"), prepare=None, change=None, **options):
    """The same packets. `prepare` is given the new file, and `change` each packet to alter."""
    file = io.BytesIO()
    with av.open(io.BytesIO(data)) as source, _writing(file, format, **options) as out:
        wanted = [stream for stream in source.streams if stream.type in tracks]
        streams = {each.index: out.add_stream_from_template(each) for each in wanted}
        if prepare:
            prepare(out)
        for packet in source.demux(wanted):
            if packet.size:
                packet = (change and change(packet)) or packet
                packet.stream = streams[packet.stream.index]
                out.mux(packet)
    return file.getvalue()


def with_unit(data, unit):
    """One more NAL unit in every frame."""
    return rewritten(data, lambda packet: len(unit).to_bytes(4) + unit + packet)


def rewritten(data, rewrite, format="mp4"):
    """`rewrite` is given the bytes of each frame."""

    def change(old):
        if old.stream.type == "video":
            new = av.Packet(rewrite(bytes(old)))
            for name in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(new, name, getattr(old, name))
            return new

    return remuxed(data, format, change=change)


def joined(*movies, format="mp4", prepare=None, **options):
    """All the tracks of the first, and then the last track of each of the others."""
    with ExitStack() as stack:
        sources = [stack.enter_context(av.open(io.BytesIO(data))) for data in movies]
        out = stack.enter_context(_writing(file := io.BytesIO(), format, **options))
        wanted = [*sources[0].streams, *(list(source.streams)[-1] for source in sources[1:])]
        streams = {each: out.add_stream_from_template(each) for each in wanted}
        if prepare:
            prepare(out)
        for packet in (each for source in sources for each in source.demux()):
            if packet.size and packet.stream in streams:
                packet.stream = streams[packet.stream]
                out.mux(packet)
    return file.getvalue()


def box(name, body=b""):
    return (8 + len(body)).to_bytes(4) + name + body


@lru_cache(maxsize=16)
def side(data, name="a.mp4"):
    bare = kinds.read_bytes(data, name, limits=Limits()).fingerprint
    return Side("", kinds.complete(Side("", bare, data), limits=Limits()).fingerprint, data)


def could_go(data, other):
    found = compared(data, other)
    return found.kind is Kind.PIXEL and not found.surplus


def with_fields(data, name, at, layout, *values, last=False):
    """Overwrite numbers in the first box of that name, or in the last."""
    start, packed = data.rindex(b"moov"), struct.pack(layout, *values)
    place = (data.rindex if last else data.index)(name, start) + 4 + at
    return data[:place] + packed + data[place + len(packed) :]


def compared(data, other):
    subjects = [(side(data), Candidate(0, side(other).fingerprint))]
    [(found, _)] = kinds.compare_each(subjects, side(other), False, limits=Limits())
    return found
