"""Look for damage in a video: in what its container promises, and by decoding it."""

from collections import Counter
from typing import BinaryIO

from dedupd.index.comparison import Side
from dedupd.index.damage.health import Fault
from dedupd.index.damage.layout import MOST_BOXES, size_of, top_boxes
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import HEAD_BYTES, Container, container_of, transport_layout
from dedupd.index.imaging.files import read_at
from dedupd.index.limits import MAX_PIXELS, Limits

_HEAD_BYTES = 4096
_NEEDED_BOXES = b"mdat", b"moov", b"moof"
_MATROSKA_SEGMENT = b"\x18S\x80g"
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_RIFF_SLACK_BYTES = 16  # some cameras count the header, or the padding, twice
# The first frames of a trimmed video may refer to frames that were cut away.
_SETTLING_FRAMES = 16
_MOST_BROKEN_SOUND_PACKETS = 2  # a recording may begin and end in the middle of one
_MOST_SKIPPED_BYTES = 2048  # FFmpeg passes over a broken part of a Matroska file in silence
_STRICTLY = {"err_detect": "explode", "skip_loop_filter": "all", "max_pixels": str(MAX_PIXELS)}


def container_fault(file: BinaryIO) -> Fault:
    """Reads only a few headers."""
    size, head = size_of(file), read_at(file, 0, _HEAD_BYTES)
    if boxes := top_boxes(file):
        if boxes[-1].end > size and boxes[-1].name in _NEEDED_BOXES:
            return Fault.CUT_SHORT
        names = {box.name for box in boxes}
        may_have_index = len(boxes) == MOST_BOXES or names & {b"moov", b"moof", b"meta"}
        return Fault.NO_INDEX if b"mdat" in names and not may_have_index else Fault.NONE
    return Fault.CUT_SHORT if _promised_size(file, head, size) > size else Fault.NONE


def _promised_size(file: BinaryIO, head: bytes, size: int) -> int:
    """0 where the container does not say."""
    container = container_of(head[:HEAD_BYTES])
    if container is Container.AVI:
        end = 0
        while (header := read_at(file, end, 8)).startswith(b"RIFF"):  # a large AVI has several
            if (length := int.from_bytes(header[4:], "little")) == 0xFFFFFFFF:  # left open
                return 0
            end += 8 + length + length % 2
        return end - _RIFF_SLACK_BYTES
    if container is Container.MATROSKA and (at := head.find(_MATROSKA_SEGMENT) + 4) >= 4:
        width = 9 - int.from_bytes(head[at : at + 1], "big").bit_length()
        left_open = (1 << 7 * width) - 1
        length = int.from_bytes(head[at : at + width], "big") & left_open
        return 0 if length == left_open else at + width + length
    if container is Container.ASF and (at := head.find(_ASF_FILE_PROPERTIES)) >= 0:
        is_broadcast = int.from_bytes(head[at + 88 : at + 89], "little") & 1
        return 0 if is_broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
    if container is Container.TRANSPORT_STREAM and (layout := transport_layout(head[:HEAD_BYTES])):
        last = size - size % layout[0]  # a packet that is begun there, and not a trailer
        return last + layout[0] if read_at(file, last + layout[1], 1) == b"G" else 0
    return 0


def has_broken_frames(video: Side, limits: Limits) -> bool:
    """Raises UnreadableError for trouble that may have another cause, such as a missing codec."""
    import av

    from dedupd.index.video.movie import opened_movie

    frames, is_broken, is_odd, end = 0, False, False, 0
    with opened_movie(video, limits) as movie:
        decoder, settled_at, number = movie.picture.codec_context, None, 0
        decoder.options = _STRICTLY | decoder.options
        is_matroska, broken_sounds = movie.container is Container.MATROSKA, Counter[int]()
        for packet in movie.demuxer.demux():
            if is_matroska and packet.pos:
                is_odd |= bool(end) and packet.pos - end > _MOST_SKIPPED_BYTES
                end = packet.pos + packet.size
            if packet.stream.type == "audio" and packet.stream.codec_context:
                try:
                    packet.decode()
                except av.FFmpegError:
                    broken_sounds[packet.stream.index] += 1
            if packet.stream is not movie.picture:
                continue
            if settled_at is None and packet.is_keyframe:
                settled_at = number + _SETTLING_FRAMES
            try:
                frames += len(packet.decode())
            except av.FFmpegError:
                is_odd = True
                is_broken |= settled_at is not None and number >= settled_at
            if is_broken and frames:
                return True
            number += 1
        # Its table of key frames may follow the last one, and grows with the video.
        is_odd |= is_matroska and movie.size - end > _MOST_SKIPPED_BYTES + movie.size // 100
        is_odd |= max(broken_sounds.values(), default=0) > _MOST_BROKEN_SOUND_PACKETS
    if is_odd or not frames:
        raise UnreadableError("some of its frames cannot be decoded")
    return False


def is_broken_frame(codec: str, frame: bytes, configuration: bytes = b"") -> bool:
    """For stills too: FFmpeg notices errors that libjpeg and libheif pass over in silence."""
    import av

    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options, decoder.thread_count = dict(_STRICTLY), 1
    decoder.extradata = configuration or None
    try:
        for packet in (av.Packet(frame), None):
            decoder.decode(packet)
    except av.FFmpegError:
        return True
    return False
