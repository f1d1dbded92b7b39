"""What LibRaw can tell of a RAW file. What it does not support is never damage."""

import io
from contextlib import suppress

import rawpy
from PIL import Image

from dedupd.index.containers import wholeness
from dedupd.index.errors import UnreadableError
from dedupd.index.formats import Format
from dedupd.index.imaging.decode import NoPictureError, Reduced, Source, decoding
from dedupd.index.imaging.orientation import turn_size
from dedupd.index.limits import Limits

_TURN_OF_LIBRAW_FLIP = {3: 3, 5: 6, 6: 5}
_UNKNOWN = "its kind of RAW data is not supported"
_UNSUPPORTED = rawpy.LibRawFileUnsupportedError, rawpy.LibRawNotImplementedError


def opens(data: bytes) -> bool:
    with rawpy.RawPy() as raw, suppress(rawpy.LibRawError):
        raw.open_buffer(io.BytesIO(data))
        return True
    return False


def error_in(data: bytes, limits: Limits) -> rawpy.LibRawError | None:
    """What stops LibRaw as it reads all the sensor data."""
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(data))
            _make_room(raw, data, limits)
            raw.unpack()
        except rawpy.LibRawError as error:
            return error
    return None


def is_cut_short(data: bytes, error: rawpy.LibRawError | None) -> bool:
    """Some cameras overstate the sensor's data, so there LibRaw's `error` decides."""
    is_tiff = data.startswith((b"II*\0", b"MM\0*"))  # then a directory past the end counts too
    format, is_unsupported = Format.TIFF if is_tiff else Format.RAW, isinstance(error, _UNSUPPORTED)
    return bool(error) and wholeness.is_cut_short(data, format, trusts_lengths=not is_unsupported)


def reduced(data: bytes, side: int, limits: Limits) -> tuple[Reduced, tuple[int, int]]:
    """The camera's own preview, or a quick development; and the sensor's upright size."""
    # Its preview comes first, and so outlives a cut.
    if wholeness.is_cut_short(data, Format.RAW) and is_cut_short(data, error_in(data, limits)):
        raise UnreadableError("it is cut short")
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(data))
        except rawpy.LibRawError as error:
            if is_cut_short(data, error):
                raise UnreadableError("it is cut short") from None
            raise NoPictureError(_UNKNOWN) from None
        limits.admit_size(raw.sizes.width, raw.sizes.height)
        turn = _TURN_OF_LIBRAW_FLIP.get(raw.sizes.flip, 0)
        size = turn_size((raw.sizes.width, raw.sizes.height), turn)
        if small := _preview(raw, side, limits):
            return Reduced(small.image, turn, small.extent), size
        _make_room(raw, data, limits)
        try:
            pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
        except rawpy.LibRawError:
            raise NoPictureError(_UNKNOWN, size) from None
    image = Image.fromarray(pixels.squeeze())
    return Reduced(image, turn, image.size), size


def _preview(raw: rawpy.RawPy, side: int, limits: Limits) -> Reduced | None:
    """None if it has none, or one that is broken or in a format such as HEVC."""
    with suppress(UnreadableError), decoding(), suppress(NotImplementedError):
        pixels = raw.extract_thumb().data
        if isinstance(pixels, bytes):
            return Source(pixels, Format.JPEG, limits).reduced(side)
        image = Image.fromarray(pixels.squeeze())
        return Reduced(image, 0, image.size)
    return None


def _make_room(raw: rawpy.RawPy, data: bytes, limits: Limits) -> None:
    limits.admit_size(raw.sizes.width, raw.sizes.height)
    limits.reserve(2 * len(data) + 8 * raw.sizes.width * raw.sizes.height)
