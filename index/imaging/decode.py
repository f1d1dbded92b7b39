"""Turn a file's bytes into pixels, whole or reduced, within the limits."""

import importlib
import io
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import (
    ExifTags,
    Image,
    ImageOps,
    JpegImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
)

from dedupd.index.containers import walks, wholeness
from dedupd.index.containers.tiff_directories import further_pictures
from dedupd.index.containers.walks import END_MARKER
from dedupd.index.errors import DedupdError, UnreadableError, raise_if_internal
from dedupd.index.formats import Format
from dedupd.index.imaging import colour, jpeg_losses, jxl
from dedupd.index.imaging.jpeg_scans import Channel, Layout, frame_of
from dedupd.index.imaging.orientation import FROM_EXIF, turn_image, turn_size
from dedupd.index.limits import MAX_PIXELS, MAX_TEXT_BYTES, Limits
from dedupd.index.records import SHOWN_AS_BYTES, Trait

# Pillow's own guard refuses 200 MP phone photos; Limits is the guard here.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

Plane = NDArray[np.uint8]

_PLUGINS = {
    Format.WEBP: "PIL.WebPImagePlugin",
    Format.AVIF: "PIL.AvifImagePlugin",
    Format.GIF: "PIL.GifImagePlugin",
    Format.BMP: "PIL.BmpImagePlugin",
}
# Peak bytes a pixel while decoding: the codec's own buffers, and Pillow's four.
_PEAK = {Format.WEBP: 16, Format.AVIF: 12, Format.HEIF: 10, Format.JXL: 24}
_TIFF_SUB_IFDS, _TIFF_DNG_VERSION, _TIFF_LAYERS = 330, 50706, 37724
_FULL_RANGE = 2  # FFmpeg's number for levels from 0 to 255
_MULTI_FRAME = 0x02  # the class of a further picture: a panorama, or another angle


class NoDecoderError(UnreadableError):
    """The format needs an extra that is not installed."""


class NoPictureError(UnreadableError):
    """LibRaw makes no picture of a RAW file that may well be whole."""

    def __init__(self, message: str, size: tuple[int, int] = (0, 0)) -> None:
        super().__init__(message)
        self.size = size  # if LibRaw at least opens it


@dataclass(frozen=True, slots=True)
class Reduced:
    """Upright sRGB pixels. `extent` is the part of them that the picture covers exactly."""

    image: Image.Image
    turn: int  # still to be applied, once the image is small
    extent: tuple[float, float]


@contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise almost anything on bad input; here it all means unreadable."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except DedupdError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(
            f"it claims more than the limit of {MAX_PIXELS // 10**6} MP"
        ) from None
    except UnidentifiedImageError:
        raise UnreadableError(
            "its header is damaged, or of a kind that dedupd does not know"
        ) from None
    except Exception as error:
        raise_if_internal(error)
        said = error.args[0] if error.args else ""
        words = said.decode(errors="replace") if isinstance(said, bytes) else ""  # LibRaw's
        words = words or getattr(error, "strerror", None) or str(error)
        raise UnreadableError(" ".join(words.split()) or type(error).__name__) from error


@cache
def _load_plugin(format: Format) -> None:
    if format is Format.HEIF:
        import pillow_heif

        pillow_heif.register_heif_opener()
    elif format is Format.JXL:
        try:
            import pillow_jxl  # noqa: F401
        except ImportError:
            raise NoDecoderError("JPEG XL needs dedupd's `jxl` extra") from None
    elif format is Format.PNG:
        # Pillow's own limit, 1 MB, is below the XMP that Photoshop writes.
        plugin: Any = importlib.import_module("PIL.PngImagePlugin")
        plugin.MAX_TEXT_CHUNK = max(plugin.MAX_TEXT_CHUNK, MAX_TEXT_BYTES)
    elif format in _PLUGINS:
        importlib.import_module(_PLUGINS[format])


class Source:
    """A still picture whose header is read. Use it under `decoding()`.

    `data` and `format` are what a decoder is given. They differ from `stored` and
    `stored_format`, the file's own, for a JPEG inside a JPEG XL or without its end marker.
    With `keeps_pixels`, to load it in the same way again costs nothing.
    """

    def __init__(
        self, data: bytes, format: Format, limits: Limits, keeps_pixels: bool = False
    ) -> None:
        if format is Format.UNKNOWN:
            raise UnreadableError("its content is not a picture")
        self.stored, self.stored_format = data, format
        self.data, self.format, self.limits = data, format, limits
        self._keeps_pixels, self._kept = keeps_pixels, dict[int, Image.Image]()
        self._planes: list[Plane] | None = None
        _load_plugin(format)
        self._decoded = self._unpack_jxl() if format is Format.JXL else None
        self.header = self._open()
        limits.admit_size(*self.header.size)
        if format is Format.JPEG and not data.endswith(END_MARKER):
            self.data = jpeg_losses.with_end_marker(data, limits) or data
        self.profile = colour.profile_of(self.header)
        self.damaged = False
        # A JPEG stays as it is stored, on its block grid; other formats come out upright.
        orientation = self.header.getexif().get(ExifTags.Base.Orientation) if self.is_jpeg else 1
        self.turn = FROM_EXIF.get(orientation, 0) if isinstance(orientation, int) else 0
        self.size = turn_size(self.header.size, self.turn)  # final only once decoded

    def _unpack_jxl(self) -> Image.Image | None:
        decoded = jxl.decode(self.stored, self.limits)
        if not isinstance(decoded, bytes):
            return decoded
        self.data, self.format = decoded, Format.JPEG
        return None

    def _open(self) -> Image.Image:
        if self._decoded:
            return self._decoded.copy()
        return Image.open(io.BytesIO(self.data), formats=[self.format.name])

    @property
    def is_jpeg(self) -> bool:
        return self.format is Format.JPEG

    @cached_property
    def header_segments(self) -> list[walks.Part]:
        segments = walks.jpeg_segments(self.data) if self.is_jpeg else ()
        return list(takewhile(lambda part: part.name != walks.SCAN, segments))

    @cached_property
    def channels(self) -> tuple[Channel, ...]:
        """A JPEG's."""
        return frame_of(self.header_segments).channels

    @cached_property
    def unfinished(self) -> float:
        """More than 0 for a progressive JPEG that has fewer scans than its tables allow."""
        is_progressive = frame_of(self.header_segments).is_progressive
        return Layout(self.data).unfinished if is_progressive else 0.0

    @property
    def is_raw(self) -> bool:
        """A RAW file under a TIFF's name, of which Pillow sees only the preview."""
        tags = self.header.tag_v2 if isinstance(self.header, TiffImagePlugin.TiffImageFile) else {}
        return _TIFF_SUB_IFDS in tags or _TIFF_DNG_VERSION in tags

    def tables(self) -> list[list[int]]:
        """A JPEG's quantisation table for each channel, in natural order."""
        header = self.header
        if not isinstance(header, JpegImagePlugin.JpegImageFile):
            return []
        return [list(header.quantization[channel.table]) for channel in self.channels]

    def shown_as(self) -> bytes:
        """A checksum of those tags of a JPEG that change how its coded data looks."""
        info = self.header.info
        tags = repr((self.turn, info.get("adobe_transform"), self._is_rgb_by_its_names())).encode()
        return zlib.crc32(tags + self.profile).to_bytes(SHOWN_AS_BYTES)

    def _is_rgb_by_its_names(self) -> bool:
        """A JFIF segment overrules the names of the channels."""
        return "jfif" not in self.header.info and any(c.name == ord("R") for c in self.channels)

    def chroma_sampling(self) -> tuple[int, int]:
        if len(self.channels) == 3:
            luma, chroma = self.channels[:2]
            return max(1, luma.across // chroma.across), max(1, luma.down // chroma.down)
        return (1, 1) if self.is_lossless() else (2, 2)

    def is_lossless(self) -> bool:
        if self.format is Format.WEBP:
            return any(part.name == "VP8L" for part in walks.riff_chunks(self.data))
        if self.format is Format.TIFF:
            return "jpeg" not in str(self.header.info.get("compression"))
        if self.format is Format.JXL:
            return not jxl.header_of(self.data).is_lossy
        return self.format in (Format.PNG, Format.GIF, Format.BMP)

    def traits(self) -> Trait:
        traits = Trait.LOSSLESS if self.is_lossless() else Trait(0)
        if self.header.mode in ("P", "PA", "1"):
            traits |= Trait.PALETTE
        # With fewer scans, a JPEG's tables promise more than it has.
        if self._has_more_frames() or self._loses_depth() or self.unfinished:
            traits |= Trait.EXACT_ONLY
        return traits | Trait.DAMAGED if self.damaged else traits

    def _has_more_frames(self) -> bool:
        if self.is_jpeg:  # a camera's preview or a gain map is no frame
            for name, body, _ in self.header_segments:
                if name == "E2" and body.startswith(b"MPF\0"):
                    with suppress(ValueError):
                        pictures = further_pictures(body[4:], 0)
                        return any(kind >> 16 == _MULTI_FRAME for kind, _ in pictures)
            return False
        if self.format is Format.JXL:
            return not jxl.header_of(self.data).is_plain
        if isinstance(self.header, TiffImagePlugin.TiffImageFile):
            return self.header.is_animated or _TIFF_LAYERS in self.header.tag_v2
        return bool(getattr(self.header, "is_animated", False))

    def _loses_depth(self) -> bool:
        header = self.header
        if header.mode in ("I", "F", "LAB"):
            return True
        if header.mode in colour.DEEP_GREY_MODES:
            if not isinstance(header, TiffImagePlugin.TiffImageFile):
                return self.format is not Format.PNG
            # Pillow leaves out further bands, and gives a negative as it is stored.
            is_negative = header.tag_v2.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0
            return is_negative or header.tag_v2.get(TiffImagePlugin.SAMPLESPERPIXEL, 1) != 1
        if self.format is Format.PNG:
            return self.data[24] > 8
        if isinstance(header, TiffImagePlugin.TiffImageFile):
            bits = header.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, (1,))
            return bool(max(bits) > 8 or len(bits) > len(header.getbands()))
        if self.format is Format.AVIF:
            configs = (p.body for p in walks.iso_properties(self.data) if p.name == "av1C")
            return any(len(config) > 2 and config[2] & 0x40 for config in configs)
        return bool(header.info.get("bit_depth", 8) > 8)

    def peak_bytes(self, shrink: int = 1) -> float:
        pixels = self.header.width * self.header.height
        besides = len(self.data) + (4 * pixels if self._keeps_pixels else 0)
        if not self.is_jpeg:
            spare = 0 if self.header.mode in ("RGB", "L") else 6
            return besides + pixels * (_PEAK.get(self.format, 4) + spare)
        across, down = self.chroma_sampling()
        # A progressive decoder holds every coefficient, at any scale.
        held = 2 + 4 / (across * down) if self.header.info.get("progressive") else 0
        return besides + pixels * (held + 4 / shrink**2)

    def load(self, shrink: int = 1) -> Image.Image:
        """The pixels, yet to be turned by `turn`. Only a JPEG can `shrink` as it is decoded."""
        if image := self._kept.get(shrink):
            return image
        self._kept.clear()
        image = self._decode(shrink)
        if self._keeps_pixels:
            self._kept[shrink] = image
        return image

    def _decode(self, shrink: int) -> Image.Image:
        self.limits.reserve(self.peak_bytes(shrink))
        if self.is_jpeg:
            try:
                return jpeg_losses.decoded(io.BytesIO(self.data), shrink, len(self.data))
            except OSError:
                # A trailer that ends in a JPEG of its own hides that the end marker is missing.
                if not (closed := jpeg_losses.with_end_marker(self.data, self.limits)):
                    raise
                self.data = closed
                return self._decode(shrink)
        image = self._open()
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        self.size = image.size
        return image

    def stored_planes(self) -> list[Plane] | None:
        """The luma, blue and red of a JPEG, each at the size at which it is stored.

        None for any other picture, and for a JPEG that is unusual or has a flaw. Pillow can
        only give pixels, and to split those again takes as long as the decoding itself.
        """
        if self._planes or not self.is_jpeg or self.header.mode != "RGB":
            return self._planes
        import av

        self.limits.reserve(self.peak_bytes())
        decoder = av.CodecContext.create("mjpeg", "r")
        decoder.thread_count, decoder.options = 1, {"err_detect": "explode"}
        try:
            [frame] = decoder.decode(av.Packet(self.data))
        except (av.FFmpegError, ValueError):
            return None
        (width, height), (across, down) = self.header.size, self.chroma_sampling()
        planes = [
            np.frombuffer(cast(bytes, plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
            for plane in frame.planes
        ]
        shapes = [(height, width)] + [(-(-height // down), -(-width // across))] * 2
        is_plain = frame.format.name.startswith("yuv") and frame.color_range == _FULL_RANGE
        if not is_plain or [p.shape for p in planes] != shapes:
            return None
        self._planes = planes if self._keeps_pixels else None
        return planes

    def upright(self) -> Image.Image:
        return turn_image(self.load(), self.turn)

    def reduced(self, side: int) -> Reduced:
        """The cheapest decode that is at least `side` each way, where the picture is."""
        self.damaged = wholeness.is_cut_short(self.stored, self.stored_format)
        if self.is_jpeg:
            shrink = next(n for n in (8, 4, 2, 1) if n == 1 or min(self.header.size) >= n * side)
            image = self._checked_jpeg(shrink) or self.load(shrink)
            extent = self.header.width / shrink, self.header.height / shrink
        else:
            # A thumbnail may outlive its picture, which only a full decode shows.
            image = (None if self.damaged else self._thumbnail(side)) or self.load()
            extent = image.size
        image = colour.eight_bit(image)
        factor = min(image.size) // side
        if factor > 1:
            image, extent = image.reduce(factor), (extent[0] / factor, extent[1] / factor)
        return Reduced(colour.converted(image, self.profile), self.turn, extent)

    def _thumbnail(self, side: int) -> Image.Image | None:
        if self.format is Format.HEIF and (image := self._open()).draft(None, (side, side)):
            image.load()
            return image
        return None

    def _checked_jpeg(self, shrink: int) -> Image.Image | None:
        """Pillow alone fills lost data with grey, silently."""
        jpeg = Layout(self.data)
        if jpeg.end.name == walks.UNCLOSED:
            self.damaged |= not jpeg_losses.with_end_marker(self.data, self.limits)
            return None
        image, has_loss = jpeg_losses.reduced(jpeg, shrink, self.limits)
        self.damaged |= has_loss
        return image
