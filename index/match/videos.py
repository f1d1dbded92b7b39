"""Propose the videos that might match one, from stored data alone."""

import heapq
from collections.abc import Sequence
from itertools import islice

from dedupd.index.comparison import Candidate, VideoSearch
from dedupd.index.records import GLIMPSE_SIDE, Clip, Fingerprint
from dedupd.index.storage.catalog import Catalog

_MOST_RANKED = 64  # a fixed camera makes thousands of clips that look alike
# Two sketches look alike if they differ by less than this share of their contrast.
_MAX_UNLIKENESS, _MAX_UNLIKENESS_OF_A_PART = 0.35, 0.5
_UNLIKENESS_OF_ONE_FRAME = 0.1
_MOST_POSSIBLE_PARTS = 3
_SKETCHES_AT_ONCE = 4096
_LEAST_CONTRAST = 4.0  # grey levels; it is added, so that two blank frames can look alike
_BRIGHTNESS_WEIGHT = 0.2
# A slow NAS, decoding 30 frames a second of video. It sets a time limit, so it errs on that side.
_SLOWEST_PIXELS_A_SECOND = 10e6 / 30
_SLOWEST_BYTES_A_SECOND = 10_000
_SECONDS_FOR_SOUND = 0.5  # for each second of video


def candidates(catalog: Catalog, subject: Fingerprint) -> list[Candidate]:
    """Best first, and without the picture that has the subject's own bytes."""
    if not (clip := subject.clip) or not clip.glimpses:
        return []
    with catalog.store.reading():
        pictures = set(catalog.clips.with_same_start(clip))
        as_long, near = catalog.clips.as_long_as(clip), catalog.clips.with_a_similar_frame(clip)
        gaps = _unlikeness([clip.glimpses[0].sketch], list(as_long.values()))
        alike = [pair for pair in zip(gaps, as_long, strict=True) if pair[0] <= _MAX_UNLIKENESS]
        pictures.update(picture for _, picture in heapq.nsmallest(_MOST_RANKED, alike))
        pictures.update(heapq.nsmallest(_MOST_RANKED, near, key=near.__getitem__))
        known = [(picture, catalog.picture(picture)) for picture in sorted(pictures)]
    found = (
        relate(subject, picture, other)
        for picture, other in known
        if other and other.digest != subject.digest
    )
    return sorted(
        (each for each in found if each.gap <= _MAX_UNLIKENESS),
        key=lambda each: (reach(subject, each.fingerprint), each.gap),
    )


def possible_parts(catalog: Catalog, subject: Fingerprint) -> list[Candidate]:
    """A few of another length with a frame that is only roughly like one of the subject's.

    A trimmed copy seldom shares a stored frame with its original. This looks at every video,
    and proposes unrelated ones too, so it is for one file that someone has asked about.
    """
    if not (clip := subject.clip) or not clip.glimpses:
        return []
    ours, sketches = [each.sketch for each in clip.glimpses], catalog.clips.all_sketches()
    gaps: dict[int, float] = {}
    while batch := list(islice(sketches, _SKETCHES_AT_ONCE)):
        for (picture, _), gap in zip(batch, _unlikeness(ours, [s for _, s in batch]), strict=True):
            if gap <= gaps.get(picture, _MAX_UNLIKENESS_OF_A_PART):
                gaps[picture] = gap
    known = ((picture, catalog.picture(picture)) for picture in sorted(gaps, key=gaps.__getitem__))
    found = (
        relate(subject, picture, other)
        for picture, other in known
        if other and reach(subject, other) is VideoSearch.PARTS
    )
    return list(islice(found, _MOST_POSSIBLE_PARTS))


def relate(subject: Fingerprint, picture: int, other: Fingerprint) -> Candidate:
    """The gap is that of the first frames, or of the closest frames if the lengths differ."""
    ours, theirs = subject.clip or Clip(), other.clip or Clip()
    if not (ours.glimpses and theirs.glimpses):
        return Candidate(picture, other, distance=63, gap=1.0, same_shape=False)
    if ours.start == theirs.start:
        return Candidate(picture, other)
    count = 1 if ours.is_as_long_as(theirs.seconds) else None
    a, b = ours.glimpses[:count], theirs.glimpses[:count]
    distance = min((one.hash ^ another.hash).bit_count() for one in a for another in b)
    gap = min(_unlikeness([each.sketch for each in a], [each.sketch for each in b]))
    return Candidate(picture, other, distance, gap=gap)


def reach(subject: Fingerprint, other: Fingerprint) -> int:
    """The least VideoSearch that compares this pair; or a larger number, if none does."""
    ours, theirs = subject.clip, other.clip
    if not (ours and theirs and ours.glimpses and theirs.glimpses):
        return max(VideoSearch) + 1
    if not ours.is_as_long_as(theirs.seconds):
        # What a header says of its length may be wrong.
        [gap] = _unlikeness([ours.glimpses[0].sketch], [theirs.glimpses[0].sketch])
        return VideoSearch.RE_ENCODES if gap <= _UNLIKENESS_OF_ONE_FRAME else VideoSearch.PARTS
    return VideoSearch.SAME_DATA if ours.start == theirs.start else VideoSearch.RE_ENCODES


def seconds_to_decode(video: Fingerprint) -> float:
    """At the most. Its size bounds it too, since a broken file may claim any length."""
    if not video.clip:
        return 0.0
    by_size = video.size / _SLOWEST_BYTES_A_SECOND
    slowness = _SECONDS_FOR_SOUND + video.pixels / _SLOWEST_PIXELS_A_SECOND
    return min(by_size, video.clip.seconds * slowness or by_size)


def _unlikeness(ours: Sequence[bytes], theirs: Sequence[bytes]) -> list[float]:
    """For each of their sketches, how unlike the closest of ours it is."""
    import numpy as np  # an idle daemon does without it

    a, b = (
        np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, GLIMPSE_SIDE**2).astype(np.float32)
        for sketches in (ours, theirs)
    )
    differences = a[:, None] - b[None]
    gaps = differences.std(axis=2) + _BRIGHTNESS_WEIGHT * np.abs(differences.mean(axis=2))
    contrast = np.minimum(a.std(axis=1)[:, None], b.std(axis=1)[None]) + _LEAST_CONTRAST
    return [float(gap) for gap in (gaps / contrast).min(axis=0)]
