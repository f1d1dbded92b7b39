"""A small upright rendition of any picture, RAW included."""

import io

from PIL import Image

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging import colour, wholeness
from dedupd.index.imaging.decode import Reduced, Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.imaging.orientation import turn_image, turn_size
from dedupd.index.limits import Limits

_TURN_OF_LIBRAW_FLIP = {3: 3, 5: 6, 6: 5}


def raw_preview(data: bytes, side: int, limits: Limits) -> tuple[Reduced, tuple[int, int]]:
    """The camera's own preview, or a quick development; and the sensor's upright size."""
    from rawpy import _rawpy as libraw

    with libraw.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        size = raw.sizes.width, raw.sizes.height
        limits.admit_size(*size)
        # Its preview comes first. Some cameras overstate the sensor's data, so LibRaw decides.
        if wholeness.is_cut_short(data, Format.RAW):
            limits.reserve(2 * len(data) + 8 * size[0] * size[1])
            try:
                raw.unpack()
            except libraw.LibRawError:
                raise UnreadableError("it is cut short") from None
        turn = _TURN_OF_LIBRAW_FLIP.get(raw.sizes.flip, 0)
        try:
            pixels = raw.extract_thumb().data
        except (libraw.LibRawNoThumbnailError, libraw.LibRawUnsupportedThumbnailError):
            limits.reserve(2 * len(data) + 8 * size[0] * size[1])
            pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
    if isinstance(pixels, bytes):
        small = Source(pixels, Format.JPEG, limits).reduced(side)
        return Reduced(small.image, turn, small.extent), turn_size(size, turn)
    image = Image.fromarray(pixels.squeeze())
    return Reduced(image, turn, image.size), turn_size(size, turn)


def reduce(
    data: bytes, format: Format, side: int, limits: Limits
) -> tuple[Reduced, tuple[int, int], Source | None]:
    """A reduced decode, the picture's upright size, and its Source unless it is RAW."""
    if format is Format.VIDEO:
        raise UnreadableError("it is a video")
    try:
        with decoding():
            source = Source(data, format, limits) if format is not Format.RAW else None
            if source and not source.is_raw:
                return source.reduced(side), source.size, source
    except UnreadableError:
        if format is not Format.TIFF or not _opens_as_raw(data):
            raise
    with decoding():
        return *raw_preview(data, side, limits), None


def _opens_as_raw(data: bytes) -> bool:
    from rawpy import _rawpy as libraw

    with libraw.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(data))
        except libraw.LibRawError:
            return False
    return True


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
