"""Read every packet of a video, and keep a digest and the time of each."""

import hashlib
import math
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from av.audio.stream import AudioStream
from av.packet import Packet
from av.stream import Stream
from av.video.stream import VideoStream
from numpy.typing import NDArray

from dedupd.index.containers.boxes import ByteRange
from dedupd.index.containers.videos import AVI, TRANSPORT_STREAM
from dedupd.index.video import notes
from dedupd.index.video.movie import Movie, is_cover
from dedupd.index.video.packets import PacketParts, Splitter
from dedupd.index.video.readers import avi, transport
from dedupd.index.video.readers.header import ContainerHeader, Edit, digest_unless_padding

DIGEST_BYTES = 16
_MEMORY_A_PACKET = 200  # bytes, here and in FFmpeg's own index, for each of two files
_PACKETS_BETWEEN_CHECKS = 1 << 16
# What a container adds to a packet to say how it is stored.
_WRAPPING = ("skip_samples", "mpegts_stream_id")
_TIMECODE_BYTES = 4
_MOST_PADDING_SAMPLES = 4096  # that an encoder adds to sound


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """The packets of one track, in the order in which they are stored."""

    kind: str  # video, audio, subtitle or data
    codec: str
    sample_rate: int
    form: tuple[int, ...]  # a picture's width and height, or the rate and channels of sound
    packets: bytes  # a digest of each; or one for all, of sound that is not compressed
    times: NDArray[np.float64]  # when each is played, in seconds
    end: float  # when the last has been played
    edit: Edit
    parameters: frozenset[bytes]
    notes: NDArray[np.uint64]  # a hash of each
    remarks: NDArray[np.uint64]  # the same, of what a re-encode has to have too
    size: int  # of the coded data, in bytes
    is_signed: bool  # whether it names an encoder that programs use and cameras do not
    tag: str  # for HEVC, the container's four letters for it
    is_timecode: bool  # whether it holds only the time of the first frame

    @property
    def is_uncompressed_sound(self) -> bool:
        return self.codec.startswith("pcm_")

    def shown_times(self) -> NDArray[np.float64]:
        """Of the packets that are not hidden, in order."""
        start, end = self._window()
        return np.sort(self.times[(self.times > start - 0.001) & (self.times < end - 0.001)])

    def shown(self) -> tuple[float, float]:
        """From when to when it is played. A packet of sound or text can be cut short."""
        start, end = self._window()
        if self.kind == "video" and len(times := self.shown_times()):
            return float(times[0]), float(times[-1])
        return max(start, float(self.times.min())), min(end, self.end)

    def _window(self) -> tuple[float, float]:
        edit = self.edit
        is_whole = (edit.delay, edit.skipped, edit.length) == (0, 0, math.inf)
        return -math.inf if is_whole else edit.delay, edit.delay + edit.length


@dataclass(frozen=True, slots=True)
class Tracks:
    """All that lies where a file keeps its packets."""

    picture: Track
    others: tuple[Track, ...]
    sound: Track | None  # the one of them that is decoded to compare it
    between: bytes  # a digest of what lies between the packets, if anything does
    has_length: bool  # a browser's recorder, or one that crashed, writes none


class _Collector:
    def __init__(self, stream: Stream, edit: Edit) -> None:
        self._stream, self._edit, self._splitter = stream, edit, Splitter(stream)
        self._tick = float(stream.time_base or 0)
        self._packets, self._times, self._notes = bytearray(), array("d"), array("Q")
        self._remarks, self._parameters, self._size = array("Q"), set[bytes](), 0
        tags = {name.lower(): words for name, words in stream.metadata.items()}
        self._is_signed = tags.get("encoder", "").startswith("Lavc")
        self._add_beside(self._splitter.header(), [])
        # Containers cut uncompressed sound into packets as they like.
        self._samples = hashlib.sha256() if self._splitter.codec.startswith("pcm_") else None
        sound = stream.codec_context if isinstance(stream, AudioStream) else None
        self._sample_rate = sound.sample_rate if sound else 0
        self._form: tuple[int, ...] = (sound.sample_rate, sound.channels) if sound else ()
        if isinstance(stream, VideoStream) and stream.codec_context:
            self._form = stream.codec_context.width, stream.codec_context.height
        self._end = -math.inf

    def add(self, packet: "Packet[Any]") -> None:
        pieces = self._splitter.split(packet)
        extras = (each for each in packet.iter_sidedata() if each.data_type not in _WRAPPING)
        self._add_beside(pieces, [*map(bytes, extras)])
        if not (coded := b"".join(pieces.coded)):
            return
        self._size += len(coded)
        ticks = (packet.dts if packet.pts is None else packet.pts) or 0
        self._end = max(self._end, (ticks + (packet.duration or 0)) * self._tick)
        self._note_skips(packet)
        if self._stream.type == "subtitle":
            coded += b"%.1f" % ((packet.duration or 0) * self._tick)
        if self._samples:
            self._samples.update(coded)
            if self._times:
                return
        self._times.append(ticks * self._tick)
        self._packets += _digest(coded)

    def _note_skips(self, packet: "Packet[Any]") -> None:
        """Matroska has no edit lists, but can hide the start or the end of sound in this way."""
        if packet.has_sidedata("skip_samples"):
            skips = struct.unpack_from("<2I", bytes(packet.get_sidedata("skip_samples")))
            if max(skips) > _MOST_PADDING_SAMPLES:
                self._edit = replace(self._edit, cuts=(*self._edit.cuts[-8:], skips))

    def _add_beside(self, pieces: PacketParts, side_data: list[bytes]) -> None:
        """All but the picture or the sound itself."""
        codec, is_picture = self._splitter.codec, self._stream.type == "video"
        self._parameters.update(pieces.parameters)
        self._is_signed = self._is_signed or notes.has_signature(codec, pieces)
        remarks = notes.remarks(codec, pieces) if is_picture else ()
        self._notes.extend(map(_hash, (*pieces.notes, *side_data)))
        self._remarks.extend(map(_hash, (*remarks, *side_data)))

    def track(self) -> Track:
        stream, edit, decoder = self._stream, self._edit, self._stream.codec_context
        return Track(
            kind=stream.type,
            codec=self._splitter.codec,
            sample_rate=self._sample_rate,
            packets=self._samples.digest()[:DIGEST_BYTES]
            if self._samples
            else bytes(self._packets),
            times=np.array(self._times) + edit.delay - edit.skipped,
            end=self._end + edit.delay - edit.skipped,
            form=self._form,
            edit=edit,
            parameters=frozenset(self._parameters),
            notes=np.array(self._notes, np.uint64),
            remarks=np.array(self._remarks, np.uint64),
            size=self._size,
            is_signed=self._is_signed,
            tag=decoder.codec_tag if decoder and self._splitter.codec == "hevc" else "",
            is_timecode=stream.type == "data"
            and "timecode" in stream.metadata
            and self._size == _TIMECODE_BYTES,
        )


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]


def _hash(data: bytes) -> int:
    return int.from_bytes(_digest(data)[:8])


def tracks_of(movie: Movie, header: ContainerHeader) -> Tracks:
    """The movie must be newly opened, as it is stored."""
    streams = [stream for stream in movie.demuxer.streams if not is_cover(stream)]
    collectors = {
        s.index: _Collector(s, header.edits.get(movie.number_of(s), Edit())) for s in streams
    }
    spans = array("q")
    for count, packet in enumerate(movie.demuxer.demux(*streams), 1):
        assert packet.stream  # only a packet that is being written has none
        collectors[packet.stream.index].add(packet)
        if packet.size and packet.pos is not None:
            spans.extend((packet.pos, packet.pos + packet.size))
        if not count % _PACKETS_BETWEEN_CHECKS:
            movie.limits.reserve(count * _MEMORY_A_PACKET)
    picture = collectors.pop(movie.picture.index).track()
    others = {index: collector.track() for index, collector in collectors.items()}
    sound = others[movie.sound.index] if movie.sound else None
    between = _between_packets(movie, header, np.array(spans).reshape(-1, 2))
    return Tracks(
        picture,
        tuple(track for track in others.values() if track.size),
        sound,
        between,
        has_length=bool(movie.demuxer.duration),
    )


def _between_packets(movie: Movie, header: ContainerHeader, spans: NDArray[np.int64]) -> bytes:
    """Dashboard cameras keep their positions there, for example."""
    if movie.container is TRANSPORT_STREAM:
        ids = [stream.id for stream in movie.demuxer.streams if stream.codec_context]
        return transport.digest_outside_tracks(movie.whole, ids)
    media = [each._replace(file=movie.file) for each in header.media]  # as it is open now
    if movie.container is AVI:
        lists = (avi.between_packets(each, header.track_count) for each in media)
        return digest_unless_padding(chain.from_iterable(lists))
    return digest_unless_padding(_gaps(media, spans[np.argsort(spans[:, 0])]))


def _gaps(media: list[ByteRange], spans: NDArray[np.int64]) -> Iterator[ByteRange]:
    """What none of the sorted spans covers."""
    firsts = np.ascontiguousarray(spans[:, 0])
    for box in media:
        inside = spans[slice(*np.searchsorted(firsts, (box.start, box.end)))]
        starts = np.maximum.accumulate(np.append(box.start, inside[:, 1]))
        ends = np.append(inside[:, 0], box.end)
        for start, end in zip(starts[starts < ends], ends[starts < ends], strict=True):
            yield box._replace(start=int(start), end=int(end))
