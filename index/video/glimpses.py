"""Fingerprint a video from its header and a few of its key frames."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import av
import numpy as np
from av.video.frame import VideoFrame

from dedupd.index.hashing import phash
from dedupd.index.records import Clip, Fingerprint, FrameHash
from dedupd.index.video import frames
from dedupd.index.video.movie import Movie
from dedupd.index.video.packets import Splitter

_START_PACKETS = 3
# The later frames serve only to find trimmed copies, so little is spent on them.
_MOST_GLIMPSES = 8
_LEAST_SECONDS_APART = 1.0
_MOST_SHARE_READ = 0.15
_BYTES_READ_ANYWAY = 1 << 20  # a file this small is hashed in full


def with_clip(bare: Fingerprint, movie: Movie) -> Fingerprint:
    start, first = _opening(movie)
    shrinker = frames.Shrinker((phash.SIDE, phash.SIDE), frames.turn_of(first))
    glimpses = [_glimpse(shrinker, first)]
    with suppress(av.FFmpegError):  # a video that is broken further on is still found by its start
        glimpses.extend(_glimpse(shrinker, frame) for frame in _later_key_frames(movie))
    clip = Clip(movie.seconds, start, tuple(dict.fromkeys(glimpses)))
    width, height = frames.upright_size(first)
    return replace(bare, width=width, height=height, clip=clip)


def _opening(movie: Movie) -> tuple[bytes, VideoFrame]:
    """A digest of the first coded frames, and the first frame that is shown."""
    splitter, start, count = Splitter(movie.picture), hashlib.sha256(), 0
    shown: list[VideoFrame] = []
    for packet in islice(movie.demuxer.demux(movie.picture), frames.MOST_PACKETS_TO_A_FRAME):
        if count < _START_PACKETS and (coded := splitter.split(packet).coded):
            start.update(b"".join(coded))
            count += 1
        with suppress(av.InvalidDataError):
            shown = shown or packet.decode()
        if shown and count == _START_PACKETS:
            break
    if not shown:
        raise frames.no_frame_error(movie)
    movie.admit(shown[0].width, shown[0].height)
    return start.digest()[:16], shown[0]


def _later_key_frames(movie: Movie) -> Iterator[VideoFrame]:
    count = min(_MOST_GLIMPSES, int(movie.seconds / _LEAST_SECONDS_APART) + 1)
    budget = _MOST_SHARE_READ * movie.size
    decoder, seen = movie.picture.codec_context, {movie.picture.start_time}
    for step in range(1, count):
        if movie.size >= _BYTES_READ_ANYWAY and movie.source.bytes_read > budget:
            return
        frames.seek(movie, movie.seconds * step / count)
        packets = islice(movie.demuxer.demux(movie.picture), frames.MOST_PACKETS_TO_A_FRAME)
        key = next((packet for packet in packets if packet.is_keyframe), None)
        if key and key.pts not in seen:
            seen.add(key.pts)
            yield from [*decoder.decode(key), *decoder.decode(None)][:1]


def _glimpse(shrinker: frames.Shrinker, frame: VideoFrame) -> FrameHash:
    return phash.frame_hash(shrinker.planes(frame)[0].astype(np.float32))
