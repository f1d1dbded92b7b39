"""Decode a video's sound, and tell whether it has notes or stereo that another's lacks."""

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

_LEAST_RATE, _MOST_RATE = 16_000, 192_000
_WINDOW = 8192
# Octaves, and then narrower bands, since encoders cut off anywhere from 4 to 20 kHz.
_BANDS_FROM_HZ = np.array([25, 50, 100, 200, 400, 800, 1600, *range(3000, 24_000, 1500)])
_MAX_GAIN = 2.0  # of the power in a band
_SILENT = 10 ** (-90 / 10)  # of full scale
# An encoder adds noise: as shares of all the power, to low and to high bands; and as a share of
# a band's, between its two channels. Of high bands it may keep only the loudness.
_LOW_NOISE, _HIGH_NOISE, _STEREO_NOISE = 1e-4, 1e-6, 0.03
_LOW_BANDS = 7


class UndecodableError(Exception):
    """The sound is unknown, which is not the same as silent."""


def decoder_of(movie: Movie) -> AudioCodecContext:
    if not movie.sound:
        raise UndecodableError
    return movie.sound.codec_context


def decoded(movie: Movie, channels: int, rate: int) -> Iterator[tuple[float, Samples]]:
    """Pieces in mono or stereo, each with about its time. The movie must be newly opened."""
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


def is_wider(ours: Movie, theirs: Movie) -> bool:
    """Whether ours has high notes, low notes or stereo that theirs lacks, or that is not known.

    Both movies must be newly opened.
    """
    try:
        rate = max(_LEAST_RATE, *(decoder_of(movie).sample_rate for movie in (ours, theirs)))
        (a, a_stereo), (b, b_stereo) = (_powers(m, min(rate, _MOST_RATE)) for m in (ours, theirs))
    except UndecodableError:
        return True
    is_low = np.arange(len(b)) < _LOW_BANDS
    noise = _SILENT + np.where(is_low, _LOW_NOISE, _HIGH_NOISE) * b.sum()
    has_no_more = a <= _MAX_GAIN * b + noise
    has_no_more_stereo = a_stereo <= _MAX_GAIN * b_stereo + noise + _STEREO_NOISE * b
    return not (has_no_more.all() and has_no_more_stereo[is_low].all())


def _powers(movie: Movie, rate: int) -> NDArray[np.float64]:
    """In each band: of all the sound, and of the part in which its two channels differ."""
    channels, taper = min(2, decoder_of(movie).channels), np.hanning(_WINDOW)
    total, count = np.zeros((2, _WINDOW // 2 + 1)), 0
    samples = np.zeros((2, 0), np.float32)
    for _, piece in decoded(movie, channels, rate):
        # FFmpeg mixes stereo down to mono as the sum of both over the root of two.
        left, right = piece if channels == 2 else (piece[0] / 2**0.5,) * 2
        samples = np.concatenate([samples, [(left + right) / 2, (left - right) / 2]], axis=1)
        while samples.shape[1] >= _WINDOW:
            total += np.square(np.abs(np.fft.rfft(samples[:, :_WINDOW] * taper)))
            samples, count = samples[:, _WINDOW // 2 :], count + 1
    total *= 2 / (max(1, count) * _WINDOW * np.square(taper).sum())
    bands = np.digitize(np.fft.rfftfreq(_WINDOW, 1 / rate), _BANDS_FROM_HZ)
    return np.array([np.bincount(bands, row)[1:] for row in (total.sum(axis=0), total[1])])
