"""Decode the sound of two videos side by side, and say whether it is the same throughout."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from av.stream import Stream

from dedupd.index.video.alike_pictures import clock
from dedupd.index.video.movie import Movie
from dedupd.index.video.sound import Samples, UndecodableError, decoded, decoder_of

_RATE = 16_000
_WINDOW = _RATE // 2
_REACH = _RATE * 15 // 100  # how far the sound may be shifted against the picture
_EDGE = _RATE * 15 // 100  # at each end, which apps cut, pad or fade
# Encoders keep the shape of the wave in this band. Above it they may keep only the loudness.
_LOW_HZ, _HIGH_HZ = 100, 2000
_QUIET = 10 ** (-60 / 10)  # the power of what counts as silence: -60 dB of full scale
# The share of a window's power that is not in the other. On eight real clips, AAC, Opus and MP3 at
# 48 kbit/s or more left at most 0.13.
_MAX_UNEXPLAINED = 0.15
_MAX_GAIN_ABOVE_THE_BAND = 3.0
_MAX_LOSS_IN_ALL = 2.0  # if more than half of the power is gone, a hum or a whine was taken out
_MOMENT, _FAINT_PEAK = _RATE // 100, 0.03
_MAX_LOSS_IN_A_MOMENT, _CLICK_OVER_USUAL_ERROR = 8.0, 3.0  # of peaks; both are guesses
_LEAKED_SHARE = 0.005  # of the power in the band, which an encoder may spread above it
_MOST_SECONDS_EARLY = 0.5  # sound is compared only from the first frame on
_MOST_SECONDS = 24 * 3600  # a broken file may place its sound at any time


class Fit(NamedTuple):
    """How a window of our sound fits theirs, as shares of what is allowed."""

    in_the_band: float
    above_the_band: float
    in_all: float
    in_a_moment: float


def difference(ours: Movie, theirs: Movie, picture_lag: float) -> str:
    """The first that is found, in words. Both movies must be newly opened."""
    a, b = ours.demuxer.streams.audio, theirs.demuxer.streams.audio
    if not (a and b):
        return "only one of them has sound" if a or b else ""
    if _start_of(ours.picture) - _start_of(a[0]) > _MOST_SECONDS_EARLY:
        return "its sound begins before its first frame"
    try:
        for seconds, fit in _fits(ours, theirs, picture_lag):
            if max(fit) > 1:
                return f"their sound differs at {clock(seconds)}"
    except UndecodableError:
        return "the sound of one cannot be decoded"
    return ""


def _start_of(stream: Stream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))


def _fits(ours: Movie, theirs: Movie, picture_lag: float) -> Iterator[tuple[float, Fit]]:
    channels = min(2, *(decoder_of(movie).channels for movie in (ours, theirs)))
    a, b = _Sound(ours, channels, 0.0), _Sound(theirs, channels, picture_lag)
    for start in count(_EDGE, _WINDOW):
        window, around = a.take(start, _WINDOW), b.take(start - _REACH, _WINDOW + 2 * _REACH)
        length = _WINDOW
        if abs(a.end - b.end) <= 2 * _EDGE and a.has_ended and b.has_ended:
            length = min(length, min(a.end, b.end) - _EDGE - start)
        if length < _EDGE or (a.has_ended and b.has_ended and start > max(a.end, b.end)):
            return
        yield start / _RATE, _fit(window[:, :length], around[:, : length + 2 * _REACH])


def _fit(window: Samples, around: Samples) -> Fit:
    """At the shift where it fits best."""
    length, padded = window.shape[1], 2 * _WINDOW
    ours, our_rest = _bands(window, padded)
    theirs, their_rest = _bands(around, padded)
    ours = ours[:, :length]
    spectrum = np.fft.rfft(theirs) * np.fft.rfft(ours, padded).conj()
    products = np.fft.irfft(spectrum.sum(axis=0))[: 2 * _REACH + 1]
    running = np.append(0, np.square(theirs, dtype=np.float64).sum(axis=0).cumsum())
    powers = np.square(ours).sum() + (running[length:] - running[:-length])[: len(products)]
    quiet = _QUIET * ours.size
    shares = (powers - 2 * products) / (powers / 2 * _MAX_UNEXPLAINED + quiet)
    shift = int(shares.argmin())
    above = np.square(their_rest[:, shift : shift + length]).sum() + _LEAKED_SHARE * powers[shift]
    gain = np.square(our_rest[:, :length]).sum() / (above * _MAX_GAIN_ABOVE_THE_BAND + quiet)
    loss = around[:, shift : shift + length].var() / (window.var() * _MAX_LOSS_IN_ALL + _QUIET)
    flaw = _dropout_or_click(window, around[:, shift : shift + length])
    return Fit(float(shares[shift]), float(gain), float(loss), flaw)


def _dropout_or_click(ours: Samples, theirs: Samples) -> float:
    """In theirs. Either is too short to count in a whole window."""
    moments = ours.shape[1] // _MOMENT
    a, b, error = (
        np.abs(each[:, : moments * _MOMENT]).max(axis=0).reshape(moments, -1).max(axis=1)
        for each in (ours, theirs, theirs - ours)
    )
    nearby = np.array([a[:-2], a[1:-1], a[2:]])
    dropout = nearby.min(axis=0) / (_MAX_LOSS_IN_A_MOMENT * b[1:-1] + _FAINT_PEAK)
    usual = nearby.max(axis=0) + _CLICK_OVER_USUAL_ERROR * np.median(error) + _FAINT_PEAK
    click = (error * (b > a))[1:-1] / usual
    return float(max(dropout.max(), click.max()))


def _bands(samples: Samples, padded: int) -> tuple[Samples, Samples]:
    """The sound in the band, and above it."""
    spectrum, hertz = np.fft.rfft(samples, padded), np.fft.rfftfreq(padded, 1 / _RATE)
    inside, above = (hertz >= _LOW_HZ) & (hertz <= _HIGH_HZ), hertz > _HIGH_HZ
    band, rest = (np.fft.irfft(spectrum * mask).astype(np.float32) for mask in (inside, above))
    return band, rest


class _Sound:
    """A movie's sound, by samples since its first frame. Beyond it lies silence."""

    def __init__(self, movie: Movie, channels: int, lag: float) -> None:
        self._movie, self._channels, self._lag = movie, channels, lag
        self._pieces = self._decoded()
        self._samples: Samples = np.zeros((channels, 0), np.float32)
        self.end, self.has_ended = 0, False  # where the samples in hand end

    def take(self, start: int, length: int) -> Samples:
        """`start` may only grow."""
        pieces = [self._samples]
        while self.end < start + length + _WINDOW and not self.has_ended:
            if (piece := next(self._pieces, None)) is None:
                self.has_ended = True
            else:
                pieces = [*pieces, piece] if self.end > start else [piece]
                self.end += piece.shape[1]
        samples = np.concatenate(pieces, axis=1)
        self._samples = samples[:, max(0, samples.shape[1] - (self.end - start)) :]
        taken = np.zeros((self._channels, length), np.float32)
        if (at := self.end - self._samples.shape[1] - start) in range(length):
            taken[:, at : at + self._samples.shape[1]] = self._samples[:, : length - at]
        return taken

    def _decoded(self) -> Iterator[Samples]:
        first_frame = _start_of(self._movie.picture) + self._lag
        for number, (time, samples) in enumerate(decoded(self._movie, self._channels, _RATE)):
            if not number:
                self.end = round(_RATE * min(time - first_frame, _MOST_SECONDS))
            yield samples
