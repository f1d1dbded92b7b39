"""Decode a video's sound."""

from collections.abc import Iterator

import av
import numpy as np
from av.audio.codeccontext import AudioCodecContext
from av.audio.frame import AudioFrame
from av.audio.resampler import AudioResampler
from numpy.typing import NDArray

from dedupd.index.video.movie import Movie

Samples = NDArray[np.float32]  # a row for each channel

_MOST_BROKEN_PACKETS = 2  # a recording may begin and end in the middle of one


class UndecodableError(Exception):
    """The sound is unknown, which is not the same as silent."""


def decoder_of(movie: Movie) -> AudioCodecContext:
    if not movie.sound:
        raise UndecodableError
    return movie.sound.codec_context


def decoded(movie: Movie, channels: int, rate: int) -> Iterator[tuple[float, Samples]]:
    """PacketParts in mono or stereo, each with about its time. The movie must be newly opened."""
    try:
        resampler = AudioResampler("fltp", "stereo" if channels > 1 else "mono", rate)
        for frame in _frames(movie):
            for piece in resampler.resample(frame):
                yield frame.time or 0.0, np.asarray(piece.to_ndarray(), np.float32)
    except (av.FFmpegError, ValueError) as error:  # the latter if its format changes on the way
        raise UndecodableError from error


def _frames(movie: Movie) -> Iterator[AudioFrame]:
    if not movie.sound:
        raise UndecodableError
    broken, is_empty = 0, True
    for packet in movie.demuxer.demux(movie.sound):
        try:
            for frame in packet.decode():
                is_empty = False
                yield frame
        except av.InvalidDataError:
            if (broken := broken + 1) > _MOST_BROKEN_PACKETS:
                raise
    if is_empty:
        raise UndecodableError
