"""Tell whether two videos have the same coded data, and what one has beyond the other."""

import numpy as np

from dedupd.index.comparison import Comparison, Kind
from dedupd.index.video.tracks import DIGEST_BYTES, Track, Tracks

_HARMLESS_SECONDS = 0.05
_PRIMING_SAMPLES = 2112  # of silence, that an AAC encoder puts first and a container may hide
_MOST_PRIMING_PACKETS = 4
# Some containers leave out the header of these codecs, or its end. It holds no text.
_WITH_OPTIONAL_HEADERS = (
    "aac",
    "ac3",
    "mp2",
    "mp3",
    "opus",
    "av1",
    "vp9",
    "mpeg1video",
    "mpeg2video",
)
_TRACK_NAMES = {"audio": "sound", "video": "further video", "subtitle": "subtitle"}


def have_same_frames(ours: Tracks, theirs: Tracks) -> bool:
    a, b = ours.picture, theirs.picture
    return bool(a.packets) and (a.codec, a.packets) == (b.codec, b.packets)


def compare(ours: Tracks, theirs: Tracks) -> Comparison | None:
    """None if their frames or their sound differ, so that only decoding can say more."""
    if not have_same_frames(ours, theirs):
        return None
    a, b = ours.picture, theirs.picture
    if not _decode_alike(a, b):
        return _similar("with other settings for the decoder")
    lead = float(a.times.min() - b.times.min())
    if np.abs(np.sort(a.times) - lead - np.sort(b.times)).max() > _HARMLESS_SECONDS:
        return _similar("played at another speed")
    if not _show_the_same(a, b, lead):
        return _similar("but they show different parts of them")
    extra, lacking = extra_tracks(ours, theirs), extra_tracks(theirs, ours)
    if all(any(track.kind == "audio" for track in each) for each in (extra, lacking)):
        return None
    if ours.sound and theirs.sound and not extra and not _holds(theirs.sound, ours.sound, lead):
        return _similar("but they play different sound tracks")
    more = [f"a {_TRACK_NAMES.get(track.kind, 'data')} track" for track in extra]
    if not np.isin(a.notes, b.notes).all():
        more.append("notes inside its frames, such as captions or dates")
    if _has_an_order_of_its_own(a, b):
        more.append("times for its frames")
    if (a.tag, b.tag) == ("hvc1", "hev1"):
        more.append("a mark for Apple's players")
    if ours.has_length > theirs.has_length:
        more.append("a note of its length")
    if ours.between not in (b"", theirs.between):
        more.append("data between its frames")
    better = f"it has {' and '.join(dict.fromkeys(more))} that the other lacks" if more else ""
    return Comparison(Kind.PIXEL, "the same coded video", better)


def _has_an_order_of_its_own(ours: Track, theirs: Track) -> bool:
    """Frames are stored out of order. A remux that loses their times makes the video judder."""
    if not (np.diff(ours.times) < 0).any():
        return False
    # Two frames at nearly one time show that it is ours which a remux has changed.
    is_crowded = 2 * np.diff(np.sort(ours.times)).min() < np.diff(np.sort(theirs.times)).min()
    return bool(not is_crowded and (np.argsort(ours.times) != np.argsort(theirs.times)).any())


def _similar(how: str) -> Comparison:
    return Comparison(Kind.SIMILAR, f"the same coded frames, {how}")


def extra_tracks(ours: Tracks, theirs: Tracks) -> list[Track]:
    """Those beside our picture that none of theirs holds."""
    lead = float(ours.picture.times.min() - theirs.picture.times.min())
    return [a for a in ours.others if not any(_holds(b, a, lead) for b in theirs.others)]


def _holds(theirs: Track, ours: Track, lead: float) -> bool:
    """`lead` is how far our clock is ahead of theirs."""
    if (ours.kind, ours.codec) != (theirs.kind, theirs.codec) or not _decode_alike(ours, theirs):
        return False
    if not np.isin(ours.notes, theirs.notes).all() or not _show_the_same(ours, theirs, lead):
        return False
    priming = _priming(ours)
    most = _MOST_PRIMING_PACKETS if priming else 0
    return any(
        _lines_up(ours, theirs, shift, lead, max(_HARMLESS_SECONDS, priming + 0.001))
        for shift in sorted(range(-most, most + 1), key=abs)
    )


def _priming(track: Track) -> float:
    is_primed = track.sample_rate and not track.is_uncompressed_sound
    return _PRIMING_SAMPLES / track.sample_rate if is_primed else 0.0


def _lines_up(ours: Track, theirs: Track, shift: int, lead: float, leeway: float) -> bool:
    """Whether the packets are the same without our first `shift`, or their first -`shift`."""
    a, b = max(0, shift), max(0, -shift)
    count = min(len(ours.times) - a, len(theirs.times) - b)
    if count <= 0 or _digests(ours, a, count) != _digests(theirs, b, count):
        return False
    times = ours.times[a : a + count]
    if not ours.sample_rate and count < len(ours.times):
        return False
    if ours.times[-1] - times[-1] > _HARMLESS_SECONDS:
        return False
    gaps = np.abs(times - lead - theirs.times[b : b + count])
    return bool(max(times[0] - ours.times[0], gaps.max()) <= leeway)


def _digests(track: Track, first: int, count: int) -> bytes:
    return track.packets[first * DIGEST_BYTES : (first + count) * DIGEST_BYTES]


def _decode_alike(a: Track, b: Track) -> bool:
    if a.form != b.form:
        return False
    if a.codec not in _WITH_OPTIONAL_HEADERS and not a.is_uncompressed_sound:
        return a.parameters == b.parameters
    return all(x.startswith(y) or y.startswith(x) for x in a.parameters for y in b.parameters)


def _show_the_same(ours: Track, theirs: Track, lead: float) -> bool:
    if ours.edit.cuts != theirs.edit.cuts or ours.edit.is_played > theirs.edit.is_played:
        return False
    first, last = (abs(a - lead - b) for a, b in zip(ours.shown(), theirs.shown(), strict=True))
    if ours.kind == "data":  # a remux stretches a timecode to the length of the picture
        last *= len(ours.times) > 1
    # An encoder fills up its last packet of sound, and not every container hides that.
    priming = _priming(ours)
    return first <= _HARMLESS_SECONDS + priming and last <= max(_HARMLESS_SECONDS, priming / 2)
