"""Account for every element of a Matroska or WebM file."""

import struct
from collections.abc import Iterator

from dedupd.index.metadata.model.contents import APPENDED, decoded
from dedupd.index.video.containers import tags
from dedupd.index.video.containers.header import (
    MATRIX,
    PRIMARIES,
    RANGE,
    TRACK_NAME,
    TRANSFER,
    Header,
    Stretch,
)


def _ids(ids: str) -> frozenset[str]:
    return frozenset(ids.split())


_CLUSTER, _LOOSE_BYTES = "1f43b675", "loose"
# Those that only hold others: the segment, its information, tracks, chapters and tags.
_PARENTS = _ids(
    "18538067 1549a966 1654ae6b ae e0 e1 55b0 7670 1043a770 45b9 b6 80 1254c367 7373 67c8"
)
_HARMLESS = (
    _ids("1a45dfa3 114d9b74 1c53bb6b bf")  # the file's own header, indexes and checksums
    | _ids("2ad7b1 4489 4d80 5741 73a4")  # the clock, the length, the writer and a random id
    | _ids("1f43b675 e7 a7 ab a3 a0")  # clusters of packets
    | _ids("d7 73c5 83 88 9c 6de7 23e383 55ee 258688 56aa 56bb aa")  # a track's ids and timing
    | _ids("54b0 54ba 54b2 9a 9d 55b7 55b8 55b2 53c0")  # the layout of a picture
    | _ids("7673 7674 7675")  # its rotation, which is read from the first frame
    | _ids("45bc 45db 73c4 92 437c 437d")  # the ids, ends and languages of chapters
    | _ids("63c0 447a 447b 4484")  # which track a tag is for, and its language
)
_CODEC = _ids("86 63a2 b0 ba b5 78b5 9f 6264")  # its name and settings, a size, a rate, channels
_SWITCHED_ON = _ids("b9 4598")  # flags of a track and a chapter; any other is 0 unless it is set
_COLOUR = {"55bb": PRIMARIES, "55ba": TRANSFER, "55b1": MATRIX, "55b9": RANGE}
_NAMES = {"1941a469": "attached files", "55d0": "HDR levels", _LOOSE_BYTES: APPENDED}
_TITLE, _DATE, _TRACK_NAME, _LANGUAGES = "7ba9", "4461", "536e", ("22b59c", "22b59d")
_TRACK = "ae"
_TAG_NAME, _TAG_TEXT, _CHAPTER_START, _CHAPTER_TITLE = "45a3", "4487", "91", "85"


def read(whole: Stretch, header: Header) -> None:
    contents, tag, chapter_start = header.contents, "", 0.0
    for element in _elements(whole):
        id = element.name
        if id in _HARMLESS or (id in _PARENTS and id != _TRACK):
            continue
        if id in _SWITCHED_ON and element.head(2) == b"\1":
            continue
        try:
            if id == _TRACK:
                header.track_count += 1
            elif id in _CODEC:
                header.describe(header.track_count - 1, element.body())
            elif id == _TAG_NAME:
                tag = decoded(element.body())
            elif id in (_TAG_TEXT, _TITLE):
                tags.add_tag(contents, tag if id == _TAG_TEXT else "title", decoded(element.body()))
            elif id == _DATE:
                [nanoseconds] = struct.unpack(">q", element.body())
                tags.add_tag(contents, "creation_time", tags.utc_time(2001, nanoseconds / 10**9))
            elif id == _CHAPTER_START:
                chapter_start = int.from_bytes(element.head(8)) / 10**9
                header.add_chapter(chapter_start)
            elif id == _CHAPTER_TITLE:
                header.add_chapter(chapter_start, decoded(element.body()))
            elif id == _TRACK_NAME:
                contents.add_value(TRACK_NAME, decoded(element.body()))
            elif id in _LANGUAGES:
                header.add_language(decoded(element.body()).rstrip("\0"))
            elif id in _COLOUR:
                header.colour[_COLOUR[id]] = int.from_bytes(element.head(8))
            elif id in _SWITCHED_ON:
                contents.add_value("a track or chapter that is switched off", id)
            else:
                header.add_unknown(element, _NAMES.get(id, f"Matroska's element {id}"))
        except (ValueError, ArithmeticError, struct.error):
            header.add_unknown(element)


def _elements(whole: Stretch) -> Iterator[Stretch]:
    """In the order of the file, and named by their ids. A parent is empty, and its own follow."""
    rest = whole
    while head := rest.head(12):
        id_width = _width(head[0])
        size_width = _width(int.from_bytes(head[id_width : id_width + 1]))
        id, skipped = head[:id_width].hex(), id_width + size_width
        if id_width > 4 or size_width > 8 or skipped > len(head):
            break
        no_size = (1 << 7 * size_width) - 1  # a live recording does not know it
        size = int.from_bytes(head[id_width:skipped]) & no_size
        if id in _PARENTS or (id == _CLUSTER and size == no_size):
            size = 0
        elif skipped + size > rest.size:
            break
        yield Stretch(id, rest.file, rest.start + skipped, rest.start + skipped + size)
        rest = rest.after(skipped + size)
    yield rest._replace(name=_LOOSE_BYTES)


def _width(first_byte: int) -> int:
    """A number's leading zeros say how many bytes it has."""
    return 9 - first_byte.bit_length()
