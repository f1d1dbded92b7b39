"""Decode a video's frames, and make small upright pictures of them."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import av
import numpy as np
from av.sidedata.sidedata import Type
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from dedupd.index.errors import UnreadableError
from dedupd.index.imaging.orientation import turn_array, turn_image, turn_size
from dedupd.index.video.movie import Movie

# The signs of a display matrix's first four numbers, and the turn that they stand for.
_TURN_OF_MATRIX = {
    (-1, 0, 0, 1): 1,
    (1, 0, 0, -1): 2,
    (-1, 0, 0, -1): 3,
    (0, 1, 1, 0): 4,
    (0, 1, -1, 0): 5,
    (0, -1, 1, 0): 6,
    (0, -1, -1, 0): 7,
}
MOST_PACKETS_TO_A_FRAME = 1000
_MOST_FRAMES_TO_A_PREVIEW = 60  # after the key frame before it


def decoded(movie: Movie) -> Iterator[VideoFrame]:
    """From where the movie stands. Packets that do not decode are passed over, within reason."""
    fruitless = 0
    for packet in movie.demuxer.demux(movie.picture):
        if (fruitless := fruitless + 1) > MOST_PACKETS_TO_A_FRAME:
            return
        with suppress(av.InvalidDataError):
            for frame in packet.decode():
                fruitless = 0
                movie.admit(frame.width, frame.height)
                yield frame


def first_frame(movie: Movie) -> VideoFrame:
    if frame := next(decoded(movie), None):
        return frame
    raise no_frame_error(movie)


def no_frame_error(movie: Movie) -> UnreadableError:
    decoder = movie.picture.codec_context
    movie.admit(decoder.width, decoder.height)  # it refuses frames that are too large, too
    return UnreadableError("it is a video in which no frame can be decoded")


def seek(movie: Movie, seconds: float) -> None:
    """To the key frame before that time."""
    stream = movie.picture
    offset = (stream.start_time or 0) + int(seconds / (stream.time_base or 1))
    movie.demuxer.seek(offset, stream=stream)


def at_shares(movie: Movie, shares: Sequence[float]) -> Iterator[VideoFrame]:
    """A frame from near each share of the length. Where none decodes, the one before is used."""
    frame = first = first_frame(movie)
    for share in shares:
        if not share:
            frame = first
        with suppress(av.FFmpegError):
            if seconds := share * movie.seconds:
                seek(movie, seconds)
                for frame in islice(decoded(movie), _MOST_FRAMES_TO_A_PREVIEW):
                    if (frame.time or 0) - (first.time or 0) >= seconds:
                        break
        yield frame


def turn_of(frame: VideoFrame) -> int:
    """What turns the stored frame upright."""
    if not (matrix := frame.side_data.get(Type.DISPLAYMATRIX)):
        return 0
    a, b, _, c, d = np.sign(struct.unpack_from("=5i", bytes(matrix))).tolist()
    return _TURN_OF_MATRIX.get((a, b, c, d), 0)


def upright_size(frame: VideoFrame) -> tuple[int, int]:
    return turn_size((frame.width, frame.height), turn_of(frame))


def image_of(frame: VideoFrame, short_side: int) -> Image.Image:
    scale = min(1.0, short_side / min(frame.width, frame.height))
    width, height = (max(1, round(side * scale)) for side in (frame.width, frame.height))
    small = frame.reformat(width, height, "rgb24", interpolation=Interpolation.AREA, threads=1)
    return turn_image(Image.fromarray(small.to_ndarray()), turn_of(frame))


class Shrinker:
    """Makes each frame of one video into upright Y, U and V planes of one size and range."""

    def __init__(self, size: tuple[int, int], turn: int) -> None:
        self._stored_size, self._turn = turn_size(size, turn), turn
        self._scaler = VideoReformatter()

    def planes(self, frame: VideoFrame) -> NDArray[np.uint8]:
        small = self._scaler.reformat(
            frame,
            *self._stored_size,
            format="yuv444p",
            interpolation=Interpolation.AREA,
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        return np.stack([turn_array(plane, self._turn) for plane in small.to_ndarray()])
