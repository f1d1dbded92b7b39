"""JPEG XL: its header, which the decoder does not tell, and the JPEG that it may hold."""

from dataclasses import dataclass

from PIL import Image

from dedupd.index.containers.walks import iso_boxes
from dedupd.index.limits import Limits

SIGNATURE = b"\xff\x0a"
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_PEAK_BYTES_A_PIXEL = 24
# A field is one of four kinds, each an offset and a number of bits.
_Kinds = tuple[tuple[int, int], ...]
_SIDE: _Kinds = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_SIDE: _Kinds = ((1, 6), (65, 8), (321, 10), (1345, 12))
_PREVIEW_EIGHTHS: _Kinds = ((16, 0), (32, 0), (1, 5), (33, 9))
_DEPTH: _Kinds = ((8, 0), (10, 0), (12, 0), (1, 6))
_CHANNELS: _Kinds = ((0, 0), (1, 0), (2, 4), (1, 12))


@dataclass(frozen=True, slots=True)
class CodestreamStart:
    size: tuple[int, int]
    orientation: int = 1  # as in EXIF; the decoder applies it
    is_plain: bool = True  # a still of 8 bits, with no extra channel but alpha
    has_alpha: bool = False
    is_lossy: bool = True


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._left = int.from_bytes(data, "little")

    def take(self, count: int) -> int:
        self._left, taken = divmod(self._left, 1 << count)
        return taken

    def field(self, kinds: _Kinds) -> int:
        offset, count = kinds[self.take(2)]
        return offset + self.take(count)

    def size(self) -> tuple[int, int]:
        is_small = self.take(1)

        def side() -> int:
            return 8 * (self.take(5) + 1) if is_small else self.field(_SIDE)

        height, ratio = side(), self.take(3)
        across, down = _RATIOS[ratio - 1]
        return height * across // down if ratio else side(), height


def codestream_of(data: bytes) -> bytes:
    if data.startswith(SIGNATURE):
        return data
    skips = {"jxlc": 0, "jxlp": 4}
    return b"".join(box.body[skips[box.name] :] for box in iso_boxes(data) if box.name in skips)


def header_of(data: bytes) -> CodestreamStart:
    bits = _Bits(codestream_of(data)[2:64])
    size, orientation = bits.size(), 1
    if bits.take(1):  # all is as by default
        return CodestreamStart(size)
    if bits.take(1):
        orientation += bits.take(3)
        if bits.take(1):  # the size to show it at
            bits.size()
        if bits.take(1):
            kinds = _PREVIEW_EIGHTHS if bits.take(1) else _PREVIEW_SIDE
            bits.field(kinds)
            if not bits.take(3):
                bits.field(kinds)
        if bits.take(1):  # an animation
            return CodestreamStart(size, orientation, is_plain=False)
    if bits.take(1) or bits.field(_DEPTH) != 8:
        return CodestreamStart(size, orientation, is_plain=False)
    bits.take(1)
    channels = bits.field(_CHANNELS)
    if channels > 1 or (channels and not bits.take(1)):
        return CodestreamStart(size, orientation, is_plain=False)
    return CodestreamStart(size, orientation, has_alpha=bool(channels), is_lossy=bool(bits.take(1)))


def decode(data: bytes, limits: Limits) -> bytes | Image.Image:
    """The JPEG that it was transcoded from, to the byte; or else its upright pixels."""
    from pillow_jxl import Decoder

    width, height = header_of(data).size
    limits.admit_size(width, height)
    limits.reserve(len(data) + width * height * _PEAK_BYTES_A_PIXEL)
    is_jpeg, info, decoded, profile, _ = Decoder()(data)
    if is_jpeg:
        return bytes(decoded)
    mode = "F" if info.mode == "F;16" else info.mode
    image = Image.frombytes(mode, (info.width, info.height), decoded)
    image.info["icc_profile"] = bytes(profile)
    return image
