"""Look for damage in a video by decoding it."""

from collections import Counter

from dedupd.index.comparison import Side
from dedupd.index.containers.boxes import ByteRange
from dedupd.index.containers.videos import AVI, MATROSKA, TRANSPORT_STREAM
from dedupd.index.errors import UnreadableError
from dedupd.index.limits import MAX_PIXELS, Limits

# The first frames of a trimmed video may refer to frames that were cut away.
_SETTLING_FRAMES = 16
_MOST_BROKEN_SOUND_PACKETS = 2  # a recording may begin and end in the middle of one
_MOST_SKIPPED_BYTES = 2048  # FFmpeg passes over a broken part of a Matroska file in silence
_BLOCK_BYTES = 4096
_STRICTLY = {"err_detect": "explode", "skip_loop_filter": "all", "max_pixels": str(MAX_PIXELS)}


def has_broken_frames(video: Side, limits: Limits) -> bool:
    """Raises UnreadableError for trouble that may have another cause, such as a missing codec."""
    import av

    from dedupd.index.video.movie import opened_movie

    frames, is_broken, is_odd, end = 0, False, False, 0
    with opened_movie(video, limits) as movie:
        if movie.container is TRANSPORT_STREAM and _has_a_blank_block(movie.whole):
            return True
        decoder, settled_at, number = movie.picture.codec_context, None, 0
        decoder.options = _STRICTLY | decoder.options
        is_matroska, broken_sounds = movie.container is MATROSKA, Counter[int]()
        for packet in movie.demuxer.demux():
            if is_matroska and packet.pos:
                is_odd |= bool(end) and packet.pos - end > _MOST_SKIPPED_BYTES
                end = packet.pos + packet.size
            elif movie.container is AVI and packet.pos:
                is_broken |= bool(end) and _is_blank_gap(ByteRange("", movie.file, end, packet.pos))
                end = max(end, packet.pos + packet.size)
            if (stream := packet.stream) and stream.type == "audio" and stream.codec_context:
                try:
                    packet.decode()
                except av.FFmpegError:
                    broken_sounds[stream.index] += 1
            if stream is not movie.picture:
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


def _has_a_blank_block(part: ByteRange) -> bool:
    """A rescue leaves zeros, which FFmpeg passes over. Those at the end may be room to spare."""
    has_blank = False
    for start in range(0, part.size - _BLOCK_BYTES + 1, _BLOCK_BYTES):
        is_blank = part.after(start).head(_BLOCK_BYTES) == bytes(_BLOCK_BYTES)
        if has_blank and not is_blank:
            return True
        has_blank = is_blank
    return False


def _is_blank_gap(skipped: ByteRange) -> bool:
    """Whether it is blank in the middle, although an AVI names its own padding."""
    if skipped.size < 2 * _BLOCK_BYTES or b"JUNK" in skipped.head(64):
        return False
    return not any(skipped.after((skipped.size - _BLOCK_BYTES) // 2).head(_BLOCK_BYTES))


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
