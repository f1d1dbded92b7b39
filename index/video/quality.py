"""Tell whether a video that shows the same as another is better in nothing, and came later.

No test proves which of two files was made from the other, so any doubt counts against it.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
from av.audio.codeccontext import AudioCodecContext
from av.video.frame import VideoFrame
from av.video.reformatter import Interpolation
from numpy.typing import NDArray

from dedupd.index.errors import UnreadableError
from dedupd.index.imaging.orientation import turn_size
from dedupd.index.video import frames, same_data
from dedupd.index.video.alike_pictures import LEEWAY_SECONDS
from dedupd.index.video.movie import Movie
from dedupd.index.video.tracks import Track, Tracks

# How much picture a byte of each codec holds, roughly, beside a byte of H.264.
_WORTH_OF_A_BYTE = {
    **dict.fromkeys(("mjpeg", "dvvideo", "prores", "dnxhd"), 0.2),
    **dict.fromkeys(("h263", "mpeg1video", "mpeg2video", "mpeg4", "msmpeg4v3", "wmv2"), 0.6),
    **dict.fromkeys(("hevc", "vp9"), 1.4),
    "av1": 1.6,
}
_MAX_SHARE = 0.9  # of the other's data or pixels, to count as plainly less
_MAX_SHAPE_CHANGE = 0.03
_SAMPLED_SHARES = 0.15, 0.35, 0.55, 0.75, 0.9
_MAX_GAIN_IN_DETAIL, _GRAIN_LEVELS = 1.2, 0.3
_HDR_TRANSFERS, _WIDE_PRIMARIES = (16, 18), (9, 10, 11, 12)
_NOT_FROM_CAMERAS = ("vp8", "vp9")
# Apps repeat a few frames to fill a late start, or to even out a phone's uneven rate.
_MAX_GAIN_IN_FRAMES, _REPEATED_FRAMES = 1.02, 3
_MAX_GAIN_IN_SAMPLE_RATE = 1.1  # apps turn 44.1 kHz into 48


def why_not_later(ours: Movie, theirs: Movie, our_tracks: Tracks, their_tracks: Tracks) -> str:
    """Empty if ours is the poorer and the later. Both movies must be newly opened."""
    a, b = frames.first_frame(ours), frames.first_frame(theirs)
    if abs(_shape(ours, a) / _shape(theirs, b) - 1) > _MAX_SHAPE_CHANGE:
        return "one is stretched"
    decoders = [movie.sound.codec_context for movie in (ours, theirs) if movie.sound]
    if merit := (
        _merit_of_picture(a, b)
        or (len(decoders) == 2 and _merit_of_sound(*decoders))
        or _merit_of_tracks(our_tracks, their_tracks)
    ):
        return merit
    has_fewer_pixels = a.width * a.height < _MAX_SHARE * b.width * b.height
    if not _came_later(our_tracks, their_tracks, has_fewer_pixels):
        return "nothing shows that it was made from the other"
    size = frames.upright_size(a)
    gain = _finest_detail(ours, a, size) / (_finest_detail(theirs, b, size) + _GRAIN_LEVELS)
    return "it is sharper, so the other may be an enlargement" if gain > _MAX_GAIN_IN_DETAIL else ""


def _finest_detail(movie: Movie, first: VideoFrame, size: tuple[int, int]) -> float:
    """In levels, over its length and at that size. Comparing frames shrinks them too much."""
    width, height = turn_size(size, frames.turn_of(first))
    found = []
    for frame in chain([first], _at_shares(movie)):
        grey = frame.reformat(width, height, "gray", interpolation=Interpolation.LANCZOS, threads=1)
        levels = grey.to_ndarray().astype(np.float32)
        found += [np.diff(levels, 2, axis).std() for axis in (0, 1)]
    return float(np.mean(found))


def _at_shares(movie: Movie) -> Iterator[VideoFrame]:
    with suppress(UnreadableError):  # it has no second frame
        yield from frames.at_shares(movie, _SAMPLED_SHARES)


def _merit_of_picture(a: VideoFrame, b: VideoFrame) -> str:
    merits = {
        "it has more pixels": np.greater(frames.upright_size(a), frames.upright_size(b)).any(),
        # It is not compared, so it counts even if the other has some too.
        "it has transparency": a.format.has_palette or any(c.is_alpha for c in a.format.components),
        "it has finer colours": np.greater(_fineness(a), _fineness(b)).any(),
        "it is interlaced, and so shows more moments": a.interlaced_frame > b.interlaced_frame,
    }
    return next((words for words, is_so in merits.items() if is_so), "")


def _fineness(frame: VideoFrame) -> tuple[int, ...]:
    form = frame.format
    return (
        max(component.bits for component in form.components),
        form.chroma_width(16),
        form.chroma_height(16),
        frame.color_trc in _HDR_TRANSFERS,
        frame.color_primaries in _WIDE_PRIMARIES,
    )


def _merit_of_sound(a: AudioCodecContext, b: AudioCodecContext) -> str:
    if a.channels > b.channels:
        return "it has more channels of sound"
    # Opus has only one rate. What the sound really holds is measured apart from this.
    rate = 0 if a.codec.canonical_name == "opus" else a.sample_rate
    if rate > _MAX_GAIN_IN_SAMPLE_RATE * b.sample_rate or _exact_bits(a) > _exact_bits(b):
        return "its sound is stored more finely"
    return ""


def _exact_bits(decoder: AudioCodecContext) -> int:
    """0 for a codec that loses something."""
    return decoder.format.bits if decoder.codec.lossless and decoder.format else 0


def _merit_of_tracks(ours: Tracks, theirs: Tracks) -> str:
    extra = same_data.extra_tracks(ours, theirs)
    # A timecode is compared as a tag.
    if any(track is not ours.sound and not track.is_timecode for track in extra):
        return "it has a track that the other lacks"
    if ours.between not in (b"", theirs.between):
        return "it has data between its frames"
    for a, b in ((ours.picture, theirs.picture), (ours.sound, theirs.sound)):
        if not (a and b and a.size and b.size):
            continue
        if not np.isin(a.remarks, b.remarks).all():
            return "it may have notes inside its frames, such as captions or dates"
        if not b.edit.is_played:
            return "the other does not play all that it has"
        first, last = a.shown()
        hidden = (first - a.times.min(), a.times.max() - last)
        if a.edit.cuts or max(hidden) > 2 * LEEWAY_SECONDS:
            return "it has a part that is hidden"
    counts = _frame_counts(ours.picture.shown_times()), _frame_counts(theirs.picture.shown_times())
    rates = _steady_rate(ours.picture.shown_times()), _steady_rate(theirs.picture.shown_times())
    is_faster = rates[0] > _MAX_GAIN_IN_FRAMES * rates[1] > 0
    if is_faster or (counts[0] > _MAX_GAIN_IN_FRAMES * counts[1] + _REPEATED_FRAMES).any():
        return "it has more frames a second"
    return ""


def _steady_rate(times: NDArray[np.float64]) -> float:
    """Frames a second, which a short clip's count does not show. 0 if the rate varies."""
    gaps = np.diff(times)
    return float(1 / gaps.mean()) if len(gaps) and 0 < gaps.max() < 1.1 * gaps.min() else 0.0


def _frame_counts(times: NDArray[np.float64]) -> NDArray[np.int64]:
    """In all, and in the busiest second, since only a part may be in slow motion."""
    in_a_second = np.searchsorted(times, times + 1) - np.arange(len(times))
    return np.array([len(times), in_a_second.max(initial=0)])


def _came_later(ours: Tracks, theirs: Tracks, has_fewer_pixels: bool) -> bool:
    """Fewer bytes alone show nothing: an export can be larger than the camera's own file."""
    a, b = ours.picture, theirs.picture
    if same_data.have_same_frames(ours, theirs):
        return bool(ours.sound and theirs.sound and _is_signed_and_less(ours.sound, theirs.sound))
    if not has_fewer_pixels:
        return _is_signed_and_less(a, b) and b.codec not in _NOT_FROM_CAMERAS
    # An export can have more pixels than the camera's file, and one export more than another.
    if _is_export(a):
        return not _is_export(b) or _has_less_data(a, b)
    return _has_less_data(a, b) and not _is_export(b)


def _is_export(track: Track) -> bool:
    return track.is_signed or track.codec in _NOT_FROM_CAMERAS


def _is_signed_and_less(ours: Track, theirs: Track) -> bool:
    return ours.is_signed and not theirs.is_signed and _has_less_data(ours, theirs)


def _has_less_data(ours: Track, theirs: Track) -> bool:
    """In bytes, and also after allowing for their codecs."""
    a, b = (_WORTH_OF_A_BYTE.get(track.codec, 1.0) for track in (ours, theirs))
    return ours.size * max(1.0, a / b) < _MAX_SHARE * theirs.size


def _shape(movie: Movie, frame: VideoFrame) -> float:
    """Its width over its height, as it is shown."""
    shape = frame.width * movie.pixel_shape / frame.height
    return 1 / shape if frames.turn_of(frame) & 4 else shape
