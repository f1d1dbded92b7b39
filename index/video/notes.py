"""Sort what a video's frames carry beside the picture into what an encoder writes, and the rest.

A re-encode cannot have its keeper's packets, so all that is not listed here has to be the same.
"""

import re
from collections.abc import Iterator

from dedupd.index.video.packets import START_CODE, PacketParts

_X264 = bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef")
_X265 = bytes.fromhex("2ca2de09b51747dbbb55a4fe7fc2fc4e")
_SIGNATURE = re.compile(
    rb"(%s|%s)x26[45] (- core |\(build )[ -~]+\0?" % (re.escape(_X264), re.escape(_X265))
)
_FFMPEG = re.compile(rb"Lavc[\d.]+")
# The first bytes of a unit of SEI messages.
_SEI_HEADERS = {"h264": (b"\x06",), "hevc": (b"\x4e\x01", b"\x50\x01")}
# The messages about buffers, places to start at, parameter sets, and a picture's checksum.
_FOR_THE_DECODER = (0, 6, 129, 132)
_TIMING, _USER_DATA = 1, 5
_WITH_USER_DATA = ("mpeg1video", "mpeg2video", "mpeg4")
_MPEG_USER_DATA = re.compile(rb"\0\0\x01\xb2(.*?)(?=\0\0\x01|\Z)", re.DOTALL)
_MPEG_PROGRAMS = re.compile(rb"(Lavc[\d.]+|XviD\d{4}C?|DivX\d{3}(b|Build)\d+p?)\0*")
_OF_AN_AV1_PICTURE = (1, 2, 3, 4, 6, 7)  # the kinds of unit
_ONLY_A_PICTURE = ("vp8", "vp9", "h263", "flv1", "msmpeg4v2", "msmpeg4v3", "wmv1", "wmv2")
_BYTES_WITH_A_SIGNATURE = 128


def has_signature(codec: str, pieces: PacketParts) -> bool:
    """Whether they name an encoder that programs use and cameras do not."""
    if codec in _SEI_HEADERS:
        return any(_SIGNATURE.search(note) for note in pieces.notes)
    parts = (*pieces.parameters, *pieces.coded)
    return any(_FFMPEG.search(part, 0, _BYTES_WITH_A_SIGNATURE) for part in parts)


def remarks(codec: str, pieces: PacketParts) -> Iterator[bytes]:
    """What may be more than the picture. With a codec that is not listed, that is everything."""
    if codec in _SEI_HEADERS:
        yield from (note for note in pieces.notes if not _is_the_encoders(codec, note))
        if codec == "hevc":  # a further layer has transparency, or the other eye's view
            yield from (unit for unit in pieces.coded if int.from_bytes(unit[:2]) & 0x1F8)
    elif codec in _WITH_USER_DATA:
        data = START_CODE.join([*pieces.parameters, *pieces.coded])
        yield from (d for d in _MPEG_USER_DATA.findall(data) if not _MPEG_PROGRAMS.fullmatch(d))
    elif codec == "av1":
        for data in (*(header[4:] for header in pieces.parameters), *pieces.coded):
            yield from _beside_an_av1_picture(data)
    elif codec not in _ONLY_A_PICTURE:
        yield from pieces.coded


def _is_the_encoders(codec: str, unit: bytes) -> bool:
    headers = _SEI_HEADERS[codec]
    if not unit.startswith(headers):
        return False
    data, at = unit[len(headers[0]) :].replace(b"\0\0\3", b"\0\0"), 0
    while at < len(data) - 1:
        kind, at = _sei_number(data, at)
        size, at = _sei_number(data, at)
        if not (
            kind in _FOR_THE_DECODER
            or (kind == _TIMING and size == 1)  # a longer one can have a camera's timecode
            or (kind == _USER_DATA and _SIGNATURE.fullmatch(data, at, at + size))
        ):
            return False
        at += size
    return data[at:] == b"\x80"


def _sei_number(data: bytes, at: int) -> tuple[int, int]:
    """The sum of the bytes up to the first that is not 255, and where they end."""
    end = at
    while data[end : end + 1] == b"\xff":
        end += 1
    return sum(data[at : end + 1]), end + 1


def _beside_an_av1_picture(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        head = data[start]
        at, size = start + 1 + (head >> 2 & 1), 0 if head & 2 else len(data)
        for number, byte in enumerate(data[at : at + 8] if head & 2 else b""):
            at, size = at + 1, size | (byte & 0x7F) << 7 * number
            if byte < 0x80:
                break
        if head >> 3 & 15 not in _OF_AN_AV1_PICTURE:
            yield data[start : at + size]
        start = at + size
