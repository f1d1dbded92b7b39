"""Videos."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PIL import Image

from dedupd.index.comparison import Candidate, Compared, Comparison, Kind, Side
from dedupd.index.damage.faults import decode_in_full
from dedupd.index.limits import Limits
from dedupd.index.media.kind import MediaKind
from dedupd.index.records import Fingerprint
from dedupd.index.video import frames, glimpses
from dedupd.index.video.movie import opened_movie

if TYPE_CHECKING:  # a scan starts sooner without the XML parser
    from dedupd.index.metadata.model.contents import Contents


class Video(MediaKind):
    """A file that is never held in memory, and is decoded only as far as a question needs."""

    def fingerprint(self, side: Side, limits: Limits) -> Fingerprint:
        with opened_movie(side, limits, for_frames=True) as movie:
            return glimpses.with_clip(side.fingerprint, movie)

    def compare(
        self, subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, limits: Limits
    ) -> list[Compared]:
        from dedupd.index.video.compare import compare  # a scan does without all that it imports

        compared = []
        for subject, candidate in subjects:
            found = compare(subject, other, limits)
            # The frames that were compared are only those that decode.
            if found.likely and decode_in_full(other, limits).has_complaint:
                found = Comparison(Kind.SIMILAR, "they look alike, but the other has errors")
            compared.append((replace(found, distance=candidate.distance), (b"", b"")))
        return compared

    def contents(self, side: Side, limits: Limits) -> "Contents":
        from dedupd.index.video.contents import header_of

        with opened_movie(side, limits) as movie:
            return header_of(movie, side.fingerprint.digest).contents

    def previews(
        self, side: Side, shares: Sequence[float], short_side: int, limits: Limits
    ) -> list[Image.Image]:
        with opened_movie(side, limits, for_frames=True) as movie:
            return [frames.image_of(each, short_side) for each in frames.at_shares(movie, shares)]
