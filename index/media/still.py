"""Still pictures."""

from collections.abc import Sequence

from PIL import Image

from dedupd.index.comparison import Candidate, Compared, Side
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.preview import preview_of
from dedupd.index.limits import Limits
from dedupd.index.media.kind import MediaKind
from dedupd.index.metadata.model.contents import Contents
from dedupd.index.metadata.read import file_contents
from dedupd.index.verify.compare import compare_each


class Still(MediaKind):
    """A picture whose pixels can be compared with those of a file in any other format."""

    def compare(
        self, subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, limits: Limits
    ) -> list[Compared]:
        return compare_each(subjects, other, recolour, limits=limits)

    def contents(self, side: Side, limits: Limits) -> Contents:
        data = bytes_of(side, limits)
        with decoding():
            return file_contents.contents_of(Source(data, side.fingerprint.format, limits))

    def previews(
        self, side: Side, shares: Sequence[float], short_side: int, limits: Limits
    ) -> list[Image.Image]:
        return [preview_of(side, short_side, limits)] * len(shares)
