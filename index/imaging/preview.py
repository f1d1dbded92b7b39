"""A small upright rendition of any picture, RAW included."""

from PIL import Image

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging import colour
from dedupd.index.imaging.decode import Reduced, Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.orientation import turn_image
from dedupd.index.limits import Limits


def reduce(
    data: bytes, format: Format, side: int, limits: Limits
) -> tuple[Reduced, tuple[int, int], Source | None]:
    """A reduced decode, the picture's upright size, and its Source unless it is RAW."""
    if format is Format.VIDEO:
        raise UnreadableError("it is a video")
    if format is not Format.RAW:
        try:
            with decoding():
                if not (source := Source(data, format, limits)).is_raw:
                    return source.reduced(side), source.size, source
        except UnreadableError:
            if format is not Format.TIFF or not _opens_as_raw(data):
                raise
    from dedupd.index.imaging import sensors  # LibRaw takes a while to load

    with decoding():
        return *sensors.reduced(data, side, limits), None


def _opens_as_raw(data: bytes) -> bool:
    from dedupd.index.imaging import sensors

    return sensors.opens(data)


def preview(data: bytes, format: Format, side: int, limits: Limits) -> Image.Image:
    """Upright sRGB, as RGB, with its short side at least `side` where the picture's is."""
    small, _, _ = reduce(data, format, side, limits)
    return colour.in_mode(colour.flattened(turn_image(small.image, small.turn)), "RGB")


def preview_of(picture: Side, side: int, limits: Limits) -> Image.Image:
    return preview(bytes_of(picture, limits), picture.fingerprint.format, side, limits)


def square(picture: Side, side: int, *, limits: Limits) -> bytes:
    """The whole picture squeezed into a square, as an embedding model is given it."""
    return (
        preview_of(picture, side, limits).resize((side, side), Image.Resampling.BICUBIC).tobytes()
    )
