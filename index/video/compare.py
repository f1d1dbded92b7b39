"""Say how one video stands to another: the same coded data, a likely re-encode, or only alike."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

from dedupd.index.comparison import Comparison, Kind, Side
from dedupd.index.imaging.files import require_digest
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.records import Clip
from dedupd.index.video import (
    alike_pictures,
    alike_sound,
    contents,
    quality,
    same_data,
    sound,
)
from dedupd.index.video.alike_pictures import Agreement, clock, shots
from dedupd.index.video.movie import Movie, opened_movie
from dedupd.index.video.readers.header import ContainerHeader
from dedupd.index.video.tracks import Tracks, tracks_of


@dataclass
class ComparedVideo:
    """One side of a comparison. Each thing about it is read when it is first asked for."""

    side: Side
    limits: Limits

    def opened(self, as_stored: bool = False) -> AbstractContextManager[Movie]:
        return opened_movie(self.side, self.limits, as_stored=as_stored)

    @property
    def clip(self) -> Clip:
        return self.side.fingerprint.clip or Clip()

    @cached_property
    def header(self) -> ContainerHeader:
        with self.opened() as movie:
            return contents.header_of(movie, self.side.fingerprint.digest)

    @cached_property
    def tracks(self) -> Tracks:
        with self.opened(as_stored=True) as movie:
            return tracks_of(movie, self.header)


def compare(subject: Side, other: Side, limits: Limits) -> Comparison:
    ours, theirs = ComparedVideo(subject, limits), ComparedVideo(other, limits)
    if not ours.clip.is_as_long_as(theirs.clip.seconds):
        # A header may state a longer time than its frames take.
        if _pictures(ours, theirs, offset=None).difference:
            return _as_part_and_whole(ours, theirs)
        if ours.clip.seconds > theirs.clip.seconds:
            return _similar("their frames agree, but it plays for longer")
        found = _as_re_encode(ours, theirs)
    else:
        found = _as_same_data(ours, theirs) or _as_re_encode(ours, theirs)
    if found.kind is Kind.SIMILAR and not found.likely:
        return found
    for side in (subject, other):  # the verdict is stored under their digests
        require_digest(side)
    if found.better:
        return found
    our_contents = ours.header.contents
    if found.likely:
        our_contents = contents.beyond_encoding(our_contents)
    return facts.with_surplus(found, our_contents, theirs.header.contents)


def _similar(reason: str) -> Comparison:
    return Comparison(Kind.SIMILAR, reason)


def _as_same_data(ours: ComparedVideo, theirs: ComparedVideo) -> Comparison | None:
    if ours.clip.start != theirs.clip.start:
        return None
    return same_data.compare(ours.tracks, theirs.tracks)


def _as_re_encode(ours: ComparedVideo, theirs: ComparedVideo) -> Comparison:
    pictures = _pictures(ours, theirs, offset=None)
    if pictures.difference:
        return _similar(pictures.difference)
    with ours.opened() as a, theirs.opened() as b:
        if difference := alike_sound.difference(a, b, pictures.lag):
            return _similar(f"the same picture, but {difference}")
    with ours.opened() as a, theirs.opened() as b:
        doubt = quality.why_not_later(a, b, ours.tracks, theirs.tracks) or pictures.doubt
    if not doubt and ours.tracks.sound:
        with ours.opened() as a, theirs.opened() as b:
            doubt = "its sound has a wider range" if sound.is_wider(a, b) else ""
    if doubt:
        return _similar(f"the picture and the sound agree, but {doubt}")
    return Comparison(Kind.SIMILAR, "most likely a re-encode, which is not proven", likely=True)


def _as_part_and_whole(ours: ComparedVideo, theirs: ComparedVideo) -> Comparison:
    part, whole = sorted((ours, theirs), key=lambda video: video.clip.seconds)
    size = _working_size(part, whole)
    with part.opened() as a, whole.opened() as b:
        offset = alike_pictures.place_of_part(shots(a, size), shots(b, size))
    if _pictures(part, whole, offset).difference:
        return _similar("some frames look alike, but their lengths differ")
    span = offset, min(offset + part.clip.seconds, whole.clip.seconds)
    times = f"{clock(span[0])} to {clock(span[1])}"
    if part is ours:
        return Comparison(
            Kind.SIMILAR, f"its picture is trimmed to {times} of the other", covers=span
        )
    reason = f"the other's picture is trimmed to {times} of this one"
    return Comparison(Kind.SIMILAR, reason, covers=(0.0, part.clip.seconds))


def _pictures(ours: ComparedVideo, theirs: ComparedVideo, offset: float | None) -> Agreement:
    size = _working_size(ours, theirs)
    with ours.opened() as a, theirs.opened() as b:
        return alike_pictures.agreement(shots(a, size), shots(b, size), offset)


def _working_size(*videos: ComparedVideo) -> tuple[int, int]:
    smaller = min((video.side.fingerprint for video in videos), key=lambda each: each.pixels)
    return alike_pictures.working_size((smaller.width, smaller.height))
