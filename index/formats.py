"""Tell what a file is from its first bytes. Imports no decoder."""

import os
from enum import IntEnum
from functools import lru_cache

from dedupd.index.containers.videos import CONTAINERS, container_of
from dedupd.index.containers.videos import HEAD_BYTES as HEAD_BYTES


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


def _suffixes(names: str) -> frozenset[str]:
    return frozenset("." + name for name in names.split())


STILL_SUFFIXES = _suffixes("jpg jpeg jpe jfif mpo png webp avif gif tif tiff bmp heic heif hif jxl")
RAW_SUFFIXES = _suffixes(
    "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2"
    " srf srw x3f"
)
VIDEO_SUFFIXES = _suffixes(" ".join(container.suffixes for container in CONTAINERS))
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


@lru_cache(maxsize=64)  # a dozen rules ask about each file in turn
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
