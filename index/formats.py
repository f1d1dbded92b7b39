"""Tell what a file is from its first bytes. Imports no decoder."""

import os
from enum import IntEnum, StrEnum

HEAD_BYTES = 1024


class Format(IntEnum):
    """The kinds of media file. The values are stored in the index."""

    UNKNOWN = 0
    JPEG = 1
    PNG = 2
    WEBP = 3
    AVIF = 4
    GIF = 5
    TIFF = 6
    BMP = 7
    HEIF = 8
    JXL = 9
    RAW = 10
    VIDEO = 11


class Container(StrEnum):
    """The kinds of video file. Each value is the name of FFmpeg's reader for it."""

    QUICKTIME = "mov"  # also MP4 and 3GP
    MATROSKA = "matroska"  # also WebM
    AVI = "avi"
    TRANSPORT_STREAM = "mpegts"
    PROGRAM_STREAM = "mpeg"  # MPG, VOB and MOD
    MXF = "mxf"
    DV = "dv"
    ASF = "asf"
    FLV = "flv"


def _suffixes(names: str) -> frozenset[str]:
    return frozenset("." + name for name in names.split())


STILL_SUFFIXES = _suffixes("jpg jpeg jpe jfif mpo png webp avif gif tif tiff bmp heic heif hif jxl")
RAW_SUFFIXES = _suffixes(
    "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2"
    " srf srw x3f"
)
# Not .mts, .ts, .mod, .dv or .360, which other files use too. Their content decides.
VIDEO_SUFFIXES = _suffixes(
    "3g2 3gp avi flv insv m2t m2ts m4v mkv mov mp4 mpeg mpg mxf tod vob webm wmv"
)
_SOUND_SUFFIXES = _suffixes("3ga aa aac aax alac f4a f4b m4a m4b m4p m4r mka mp2 mp3 weba wma")
PICTURE_SUFFIXES = STILL_SUFFIXES | RAW_SUFFIXES
MEDIA_SUFFIXES = PICTURE_SUFFIXES | VIDEO_SUFFIXES

_MAGIC = (
    (b"\xff\xd8\xff", Format.JPEG),
    (b"\x89PNG\r\n\x1a\n", Format.PNG),
    ((b"GIF87a", b"GIF89a"), Format.GIF),
    (b"\0\0\0\x0cJXL \r\n\x87\n", Format.JXL),
    ((b"FUJIFILMCCD-RAW", b"IIRO\x08", b"IIRS\x08", b"MMOR\0", b"IIU\0", b"FOVb"), Format.RAW),
)
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_BMP_HEADER_SIZES = (12, 40, 52, 56, 64, 108, 124)
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_SOUND_BRANDS = (b"M4A ", b"M4B ", b"M4P ", b"F4A ", b"F4B ", b"aax ")
_VIDEO_MAGIC = (
    (b"\x1aE\xdf\xa3", Container.MATROSKA),
    (b"\0\0\x01\xba", Container.PROGRAM_STREAM),
    (b"\x06\x0e+4\x02\x05\x01\x01\x0d\x01\x02", Container.MXF),
    (b"0&\xb2u\x8ef\xcf\x11", Container.ASF),
    (b"FLV\x01", Container.FLV),
)
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip", b"pnot")
# The size of a transport stream's packets, and where in each its sync byte is.
_TRANSPORT_PACKETS = ((188, 0), (192, 4))


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def sniff(head: bytes, path: str = "") -> Format | None:
    """The format of a file that starts with `head`, or None if it is not media.

    The suffix only settles what content cannot: most RAW files are TIFFs, and video
    containers also hold music.
    """
    suffix = suffix_of(path)
    for magic, found in _MAGIC:
        if head.startswith(magic):
            return found
    if head.startswith(_TIFF_MAGIC):
        return Format.RAW if suffix in RAW_SUFFIXES or head[8:10] == b"CR" else Format.TIFF
    if head[:4] == b"RIFF" and head[8:12] == b"WEBP":
        return Format.WEBP
    if head[:2] == b"BM" and int.from_bytes(head[14:18], "little") in _BMP_HEADER_SIZES:
        return Format.BMP
    if head[4:8] == b"ftyp" and (branded := _by_brand(head)):
        return branded
    if head[:2] == b"\xff\x0a" and suffix in MEDIA_SUFFIXES:
        return Format.JXL
    if suffix in VIDEO_SUFFIXES or (container_of(head) and not _is_sound(head, suffix)):
        return Format.VIDEO
    if suffix in RAW_SUFFIXES:
        return Format.RAW
    return Format.UNKNOWN if suffix in STILL_SUFFIXES else None


def container_of(head: bytes) -> Container | None:
    """The kind of video file that starts with `head`."""
    for magic, found in _VIDEO_MAGIC:
        if head.startswith(magic):
            return found
    if head[:4] == b"RIFF" and head[8:12] == b"AVI ":
        return Container.AVI
    # A box begins with its length, which keeps a text with one of these words from counting.
    if head[4:8] in _FIRST_BOXES and (head[0] == 0 or head[4:8] == b"mdat"):
        return Container.QUICKTIME
    if head[:3] == b"\x1f\x07\0" and head[81:83] == b"\x07\0" and head[80] >> 5 == 1:
        return Container.DV
    return Container.TRANSPORT_STREAM if transport_layout(head) else None


def transport_layout(head: bytes) -> tuple[int, int] | None:
    """The size of its packets and the place of their sync byte, if five in a row agree."""
    fitting = (each for each in _TRANSPORT_PACKETS if head[each[1] :: each[0]][:5] == b"GGGGG")
    return None if head.isascii() else next(fitting, None)


def has_video_container(head: bytes) -> bool:
    return container_of(head[:HEAD_BYTES]) is not None


def _is_sound(head: bytes, suffix: str) -> bool:
    return suffix in _SOUND_SUFFIXES or head[8:12] in _SOUND_BRANDS


def _by_brand(head: bytes) -> Format | None:
    end = min(len(head), int.from_bytes(head[:4], "big"))
    brands = {head[at : at + 4] for at in range(8, end, 4)}
    if brands & {b"avif", b"avis"}:
        return Format.AVIF
    if brands & _HEIF_BRANDS:
        return Format.HEIF
    return Format.RAW if b"crx " in brands else None
