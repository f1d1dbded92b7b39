"""Tell whether a video that shows the same as another is plainly the poorer of the two.

No test shows which of two files was made from the other, so any doubt counts against it.
"""

from av.video.frame import VideoFrame

from dedupd.index.video import frames, same_data
from dedupd.index.video.movie import Movie
from dedupd.index.video.tracks import Track, Tracks

# How much picture a byte of each codec holds, roughly, beside a byte of H.264.
_WORTH_OF_A_BYTE = {
    **dict.fromkeys(("mjpeg", "dvvideo", "prores", "dnxhd"), 0.2),
    **dict.fromkeys(("h263", "mpeg1video", "mpeg2video", "mpeg4", "msmpeg4v3", "wmv2"), 0.6),
    **dict.fromkeys(("hevc", "vp9"), 1.4),
    "av1": 1.6,
}
_MAX_SHARE_OF_DATA = 0.9
_MAX_SHAPE_CHANGE = 0.03
_HDR_TRANSFERS = (16, 18)
_TIMECODE_BYTES = 4


def why_not_poorer(ours: Movie, theirs: Movie, our_tracks: Tracks, their_tracks: Tracks) -> str:
    """Empty if ours is the poorer. Both movies must be newly opened."""
    a, b = frames.first_frame(ours), frames.first_frame(theirs)
    if abs(_shape(ours, a) / _shape(theirs, b) - 1) > _MAX_SHAPE_CHANGE:
        return "one is stretched"
    if a.width * a.height > b.width * b.height:
        return "it has more pixels"
    if _depth(a) > _depth(b) or (a.color_trc in _HDR_TRANSFERS) > (b.color_trc in _HDR_TRANSFERS):
        return "it has finer colours"
    if _channels(ours) > _channels(theirs):
        return "it has more channels of sound"
    extra = same_data.extra_tracks(our_tracks, their_tracks)
    if any(track is not our_tracks.sound and track.size > _TIMECODE_BYTES for track in extra):
        return "it has a track that the other lacks"
    if our_tracks.between not in (b"", their_tracks.between):
        return "it has data between its frames"
    if same_data.have_same_frames(our_tracks, their_tracks):
        is_poorer = _sound_bytes(our_tracks) < _MAX_SHARE_OF_DATA * _sound_bytes(their_tracks)
    elif their_tracks.picture.is_signed > our_tracks.picture.is_signed:
        is_poorer = False  # an encoder can make a file larger than the camera's own
    elif a.width * a.height < b.width * b.height:
        is_poorer = our_tracks.picture.is_signed or _has_less_data(our_tracks, their_tracks)
    else:
        is_poorer = _has_less_data(our_tracks, their_tracks)
    return "" if is_poorer else "it may be the better of the two"


def _has_less_data(ours: Tracks, theirs: Tracks) -> bool:
    return _worth(ours.picture) < _MAX_SHARE_OF_DATA * _worth(theirs.picture)


def _worth(track: Track) -> float:
    return track.size * _WORTH_OF_A_BYTE.get(track.codec, 1.0)


def _sound_bytes(tracks: Tracks) -> int:
    return sum(track.size for track in tracks.others if track.kind == "audio")


def _shape(movie: Movie, frame: VideoFrame) -> float:
    """Its width over its height, as it is shown."""
    shape = frame.width * movie.pixel_shape / frame.height
    return 1 / shape if frames.turn_of(frame) & 4 else shape


def _depth(frame: VideoFrame) -> int:
    return frame.format.components[0].bits


def _channels(movie: Movie) -> int:
    counts = [s.codec_context.channels for s in movie.demuxer.streams.audio if s.codec_context]
    return sum(counts)
