"""Open a video with PyAV, so that it reads this one file and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, NoReturn

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from dedupd.index.comparison import Side
from dedupd.index.containers.boxes import ByteRange
from dedupd.index.containers.videos import HEAD_BYTES, QUICKTIME, Container, container_of
from dedupd.index.errors import UnreadableError
from dedupd.index.imaging.files import opened_side
from dedupd.index.limits import MAX_PIXELS, Limits

# A decoder holds up to 16 frames to predict from, and the comparison a few more.
_BYTES_A_PIXEL = 64
_BYTES_TO_FIND_THE_PICTURE = 1 << 19
# PyAV 18 refuses a tag that is not UTF-8 unless it is told this. 19 always does so, and has no such
# option. Python 3.11 cannot have 19.
_ANY_BYTES_IN_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
)


class _Source:
    """A file as PyAV sees it. It has no name, keeps its own place, and counts what is read."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size, self._at = file, size, 0
        self.bytes_read = 0

    def read(self, length: int) -> bytes:
        if self._at >= self._size:
            return b""
        self._file.seek(self._at)
        data = self._file.read(length)
        self._at += len(data)
        self.bytes_read += len(data)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence > 2 or (at := offset + (0, self._at, self._size)[whence]) < 0:
            return self._size if whence > 2 else -1  # FFmpeg asks for the size in this way
        self._at = at
        return at

    def tell(self) -> int:
        return self._at


@dataclass(frozen=True, slots=True)
class Movie:
    """An open video file."""

    file: BinaryIO
    size: int
    container: Container
    demuxer: InputContainer
    picture: VideoStream  # its main video track
    limits: Limits
    source: _Source

    @property
    def whole(self) -> ByteRange:
        return ByteRange("", self.file, 0, self.size)

    @property
    def sound(self) -> AudioStream | None:
        """Its first sound track that FFmpeg has a decoder for."""
        return next((stream for stream in self.demuxer.streams.audio if stream.codec_context), None)

    def number_of(self, stream: Stream) -> int:
        """By which dedupd's own reader of the container knows that track."""
        return stream.id if self.container is QUICKTIME else stream.index

    @property
    def seconds(self) -> float:
        """0 if the file does not say."""
        shown = [self.picture, *self.demuxer.streams.audio]
        lengths = [float(s.duration * s.time_base) for s in shown if s.duration and s.time_base]
        whole = (self.demuxer.duration or 0) / av.time_base
        return max(0.0, max(lengths) if self.picture.duration and lengths else whole)

    @property
    def pixel_shape(self) -> float:
        """The width of a pixel over its height."""
        stream = self.picture
        return float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)

    def admit(self, width: int, height: int) -> None:
        self.limits.admit_size(width, height)
        self.limits.reserve(_BYTES_A_PIXEL * width * height)


@contextmanager
def opened_movie(
    side: Side, limits: Limits, *, for_frames: bool = False, as_stored: bool = False
) -> Iterator[Movie]:
    """FFmpeg's errors become UnreadableError.

    `for_frames` reads less, and may miss other tracks. `as_stored` gives hidden packets too.
    """
    size = side.fingerprint.size
    with opened_side(side) as file:
        if not (container := container_of(file.read(HEAD_BYTES))):
            raise UnreadableError("it does not begin as any kind of video does")
        most_pixels = min(MAX_PIXELS, limits.memory // _BYTES_A_PIXEL)
        options = {"protocol_whitelist": "none", "max_pixels": str(most_pixels), "threads": "1"}
        if for_frames and container.lists_tracks:
            options |= {"probesize": "32", "skip_frame": "all"}
        elif for_frames:
            options |= {"probesize": str(_BYTES_TO_FIND_THE_PICTURE)}
        if as_stored:
            options |= {"ignore_editlist": "1"}
        source = _Source(file, size)
        try:
            # Naming the reader keeps FFmpeg from taking the file for a playlist of other files.
            with av.open(
                source,
                "r",
                format=container.demuxer,
                options=options,
                io_open=_refuse_other_files,
                **_ANY_BYTES_IN_TAGS,
            ) as demuxer:
                for stream in demuxer.streams:
                    if stream.codec_context:
                        stream.codec_context.thread_count = 1
                picture = _main_picture(demuxer)
                picture.codec_context.options = {"max_pixels": str(most_pixels)}
                movie = Movie(file, size, container, demuxer, picture, limits, source)
                movie.admit(picture.codec_context.width, picture.codec_context.height)
                yield movie
        except av.FFmpegError as error:
            cause = (error.strerror or "an unknown error").lower()
            raise UnreadableError(f"it is a video that cannot be decoded ({cause})") from None


def is_cover(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.attached_pic)


def _main_picture(demuxer: InputContainer) -> VideoStream:
    for stream in demuxer.streams.video:
        if stream.codec_context and not is_cover(stream):
            return stream
    raise UnreadableError("it has no video track that can be decoded")


def _refuse_other_files(url: str, flags: int, options: dict[str, str]) -> NoReturn:
    raise UnreadableError("it refers to another file, which dedupd does not open")
