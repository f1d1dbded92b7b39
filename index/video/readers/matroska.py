"""Account for every element of a Matroska or WebM file."""

import struct
from collections.abc import Iterator

from dedupd.index.containers.boxes import LOOSE_BYTES, ByteRange
from dedupd.index.metadata.model.contents import APPENDED, decoded
from dedupd.index.metadata.model.moments import from_matroska
from dedupd.index.video.movie import Movie
from dedupd.index.video.readers import tags
from dedupd.index.video.readers.header import (
    MATRIX,
    PRIMARIES,
    RANGE,
    TRACK_NAME,
    TRANSFER,
    ContainerHeader,
)


def _ids(ids: str) -> frozenset[str]:
    return frozenset(ids.split())


# Those that only hold others: the segment, its information, tracks, chapters, tags and clusters.
_PARENTS = _ids(
    "18538067 1549a966 1654ae6b ae e0 e1 55b0 7670 1043a770 45b9 b6 80 1254c367 7373 63c0 67c8"
    " 1f43b675 a0"
)
_HARMLESS = (
    _ids("1a45dfa3 114d9b74 1c53bb6b bf")  # the file's own header, indexes and checksums
    | _ids("2ad7b1 4489 73a4")  # the clock, the length and a random id
    | _ids("e7 a7 ab fb")  # where a cluster or a packet is
    | _ids("73c5 83 9c 6de7 23e383 55ee 56bb aa")  # a track's id and kind, and hints for a decoder
    | _ids("55b7 55b8 55b2")  # where colour is sampled, and in how many bits
    | _ids("45bc 45db 73c4")  # the ids of chapters
    | _ids("63c5 63c9 63c4 63c6 4484")  # what a tag is for
    # FFmpeg gives these, and they are compared from there:
    | _ids("9b 75a1 75a2 56aa")  # a packet's length and additions, and sound that is skipped
    | _ids("88 54b0 54ba 54b2 9a 9d 92")  # the first track to play, shape, fields, a chapter's end
)
_STOCK = {"68ca": b"\x32", "63ca": b"MOVIE"}  # harmless with these values: a tag is for the film
_CODEC = _ids("86 63a2 b0 ba b5 78b5 9f 6264")  # its name and settings, a size, a rate, channels
_PACKETS = _ids("a3 a1")
_PROGRAMS = _ids("4d80 5741 258688")
_LANGUAGES = _ids("22b59c 22b59d 437c 437d 447a 447b")  # of a track, a chapter or a tag
_CROP = {"54aa": "bottom", "54bb": "top", "54cc": "left", "54dd": "right"}
# The yaw and the roll that only mirror or turn a flat picture, which its first frame shows.
_TURNS = {"7673": (0, 180), "7675": (0, 90, 180)}
_COLOUR = {"55bb": PRIMARIES, "55ba": TRANSFER, "55b1": MATRIX, "55b9": RANGE}
_NAMES = {
    "1941a469": "attached files",
    "55d0": "HDR levels",
    "53c0": "transparency",
    LOOSE_BYTES: APPENDED,
}
_TITLE, _DATE, _PROJECTION = "7ba9", "4461", "7671"
_TRACK, _TRACK_NUMBER, _TRACK_NAME, _TRACK_IS_ON = "ae", "d7", "536e", "b9"
_TAG_NAME, _TAG_TEXT = "45a3", "4487"
_CHAPTER_START, _CHAPTER_TITLE, _CHAPTER_IS_ON = "91", "85", "4598"


def read(movie: Movie, header: ContainerHeader) -> None:
    reader = _ElementReader(header)
    for element in _elements(movie.whole):
        header.track_count += element.name == _TRACK
        try:
            if element.name not in _HARMLESS and element.name not in _PARENTS:
                reader.read(element)
        except (ValueError, ArithmeticError, struct.error):
            header.add_unknown(element)


class _ElementReader:
    def __init__(self, header: ContainerHeader) -> None:
        self._header, self._contents = header, header.contents
        self._tag, self._chapter_start, self._is_flat = "", 0.0, True
        self._track_numbers, self._crop = set[int](), list[str]()

    def read(self, element: ByteRange) -> None:
        if not (self._read_as_number(element) or self._read_as_text(element)):
            name = _NAMES.get(element.name, f"Matroska's element {element.name}")
            self._header.add_unknown(element, name)

    def _read_as_number(self, element: ByteRange) -> bool:
        """Whether that accounts for it."""
        header, id, head = self._header, element.name, element.head(8)
        number = int.from_bytes(head)
        if id in _PACKETS:  # FFmpeg passes over one that is for no track
            width = _width(int.from_bytes(head[:1]))
            return int.from_bytes(head[:width]) & (1 << 7 * width) - 1 in self._track_numbers
        if id in _TURNS:
            [degrees] = struct.unpack(">d" if len(head) == 8 else ">f", head or bytes(4))
            return self._is_flat and abs(degrees) in _TURNS[id]
        if id == _PROJECTION:
            self._is_flat &= not number
            return not number
        if id == _TRACK_NUMBER:
            self._track_numbers.add(number)
        elif id in _CODEC:
            header.describe(header.track_count - 1, element.body())
        elif id in _COLOUR:
            header.colour[_COLOUR[id]] = number
        elif id in _CROP:
            self._crop += [f"{number} at the {_CROP[id]}"] if number else []
            header.crop = ", ".join(sorted(self._crop)) or header.crop
        elif id == _DATE:
            [nanoseconds] = struct.unpack(">q", element.body())
            created = tags.utc_time(from_matroska(nanoseconds)) if nanoseconds else ""
            tags.add_tag(self._contents, "creation_time", created)
        elif id == _CHAPTER_START:
            self._chapter_start = number / 10**9
            header.add_chapter(self._chapter_start)
        elif id == _TRACK_IS_ON and not number:
            header.switch_off(header.track_count - 1)
        elif id == _CHAPTER_IS_ON and not number:
            self._contents.add_value("a chapter that is switched off", f"{self._chapter_start} s")
        else:
            return id in (_TRACK_IS_ON, _CHAPTER_IS_ON) or head == _STOCK.get(id)
        return True

    def _read_as_text(self, element: ByteRange) -> bool:
        id = element.name
        if id == _TAG_NAME:
            self._tag = decoded(element.body())
        elif id in (_TAG_TEXT, _TITLE, *_PROGRAMS):
            name = {_TAG_TEXT: self._tag, _TITLE: "title"}.get(id, "encoder")
            tags.add_tag(self._contents, name, decoded(element.body()))
        elif id == _CHAPTER_TITLE:
            self._header.add_chapter(self._chapter_start, decoded(element.body()))
        elif id == _TRACK_NAME:
            self._contents.add_value(TRACK_NAME, decoded(element.body()))
        elif id in _LANGUAGES:
            self._header.add_language(decoded(element.body()).rstrip("\0"))
        else:
            return False
        return True


def _elements(whole: ByteRange) -> Iterator[ByteRange]:
    """In the order of the file, and named by their ids. A parent is empty, and its own follow."""
    rest = whole
    while head := rest.head(12):
        id_width = _width(head[0])
        size_width = _width(int.from_bytes(head[id_width : id_width + 1]))
        id, skipped = head[:id_width].hex(), id_width + size_width
        if id_width > 4 or size_width > 8 or skipped > len(head):
            break
        size = int.from_bytes(head[id_width:skipped]) & (1 << 7 * size_width) - 1
        if id in _PARENTS:
            size = 0
        elif skipped + size > rest.size:
            break
        yield ByteRange(id, rest.file, rest.start + skipped, rest.start + skipped + size)
        rest = rest.after(skipped + size)
    yield rest._replace(name=LOOSE_BYTES)


def _width(first_byte: int) -> int:
    """A number's leading zeros say how many bytes it has."""
    return 9 - first_byte.bit_length()
