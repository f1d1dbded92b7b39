"""What dedupd can do with a file of any kind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dedupd.index.comparison import Candidate, Compared, Comparison, Kind, Side
from dedupd.index.errors import UnreadableError
from dedupd.index.limits import Limits
from dedupd.index.records import Fingerprint

if TYPE_CHECKING:
    from PIL import Image

    from dedupd.index.metadata.model.contents import Contents

_UNKNOWN = "it is no picture or video that dedupd can read"


class MediaKind:
    """By itself, the kind of an opaque file, which matches only a file with the same bytes.

    Its methods run in a worker. They raise UnreadableError for a file that does not decode.
    """

    def fingerprint(self, side: Side, limits: Limits) -> Fingerprint:
        """Add what the side's own lacks. A still's was made whole from the read that hashed it."""
        return side.fingerprint

    def compare(
        self, subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, limits: Limits
    ) -> list[Compared]:
        """How each subject stands to `other`. All are of this kind, and have other bytes."""
        return [(Comparison(Kind.SIMILAR, "their bytes differ"), (b"", b"")) for _ in subjects]

    def contents(self, side: Side, limits: Limits) -> "Contents":
        """All that the file holds beside its picture."""
        raise UnreadableError(_UNKNOWN)

    def previews(
        self, side: Side, shares: Sequence[float], short_side: int, limits: Limits
    ) -> "list[Image.Image]":
        """An upright RGB picture from each share of its length, 0 to 1. A still has one for all."""
        raise UnreadableError(_UNKNOWN)
