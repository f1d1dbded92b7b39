"""Read the tags of an MP4, MOV or 3GP file, which has five ways to write them."""

import struct
from fractions import Fraction

from dedupd.index.containers.boxes import ByteRange, boxes
from dedupd.index.containers.walks import XMP_UUID
from dedupd.index.metadata.model.contents import decoded
from dedupd.index.video.readers import tags
from dedupd.index.video.readers.header import TRACK_NAME, ContainerHeader

_TEXTS_OF_3GP = ("titl", "dscp", "auth", "cprt", "perf", "gnre", "albm")
_UTF_8 = b"\0\0\0\1"  # the type of a value
_FIXED_POINT = 1 << 16


def read(box: ByteRange, header: ContainerHeader) -> None:
    """Any box that is not part of the file's structure."""
    if box.name == "udta":
        for inner in boxes(box):
            try:
                _read_user_data(inner, header)
            except (ValueError, LookupError, struct.error):
                header.add_unknown(inner)
    elif box.name == "meta":
        _read_item_list(box, header)
    elif box.name == "uuid" and box.head(16) == XMP_UUID:
        header.contents.add_xmp(box.after(16).body())
    else:
        header.add_unknown(box)


def read_handler(box: ByteRange, header: ContainerHeader) -> None:
    name = box.body()[24:].rstrip(b"\0")
    has_length = bool(name) and (name[0] < 32 or name[0] == len(name) - 1)
    tags.add_tag(header.contents, "handler_name", decoded(name[1:] if has_length else name))


def _read_user_data(box: ByteRange, header: ContainerHeader) -> None:
    contents = header.contents
    if box.name == "meta":
        _read_item_list(box, header)
    elif box.name == "XMP_":
        contents.add_xmp(box.body())
    elif box.name == "chpl":
        _read_chapters(box.body(), header)
    elif box.name == "loci":
        _read_place(box.body(), header)
    elif box.name == "name":
        contents.add_value(TRACK_NAME, decoded(box.body()))
    elif box.name == "date":
        tags.add_tag(contents, box.name, box.body().decode())
    elif box.name in _TEXTS_OF_3GP and box.head(4) == bytes(4):
        tags.add_tag(contents, box.name, box.body()[6:].decode())
    elif box.name.startswith("©") and box.head(8)[4:] == b"data":
        _read_item(box.name, box, header)
    elif box.name.startswith("©"):
        _read_translations(box, header)
    else:
        header.add_unknown(box)


def _read_translations(box: ByteRange, header: ContainerHeader) -> None:
    """Each text follows its length and its language."""
    body, at = box.body().rstrip(b"\0"), 0
    while at < len(body):
        end = at + 4 + int.from_bytes(body[at : at + 2])
        if end > box.size:
            raise ValueError("a text that is longer than its box")
        tags.add_tag(header.contents, box.name, body[at + 4 : end].decode())
        at = end


def _read_item_list(meta: ByteRange, header: ContainerHeader) -> None:
    keys: dict[bytes, str] = {}
    for box in boxes(meta if meta.head(8)[4:] == b"hdlr" else meta.after(4)):
        if box.name == "keys":
            listed = enumerate(boxes(box.after(8)), 1)
            keys = {number.to_bytes(4): decoded(key.body()) for number, key in listed}
        elif box.name == "ilst":
            for item in boxes(box):
                _read_item(keys.get(item.name.encode("latin-1"), item.name), item, header)
        elif box.name == "hdlr":
            read_handler(box, header)
        else:
            header.add_unknown(box)


def _read_item(name: str, item: ByteRange, header: ContainerHeader) -> None:
    for value in boxes(item):
        if value.name == "data" and value.head(4) == _UTF_8:
            tags.add_tag(header.contents, name, decoded(value.body()[8:]))
        else:
            header.add_unknown(value, "a cover picture" if name == "covr" else f"the tag {name}")


def _read_chapters(body: bytes, header: ContainerHeader) -> None:
    at = 9 if body[0] else 5
    while at < len(body):
        start, length = struct.unpack_from(">QB", body, at)
        header.add_chapter(start / 10**7, decoded(body[at + 9 : at + 9 + length]))
        at += 9 + length


def _read_place(body: bytes, header: ContainerHeader) -> None:
    name, _, rest = body[6:].partition(b"\0")
    role, east, north, metres = struct.unpack_from(">B3i", rest)
    planet, _, notes = rest[13:].partition(b"\0")
    if role or planet.lower() not in (b"earth", b"") or notes.strip(b"\0"):
        raise ValueError("a place with notes")
    header.contents.add_value("the name of a place", decoded(name))
    tags.add_position(header.contents, *map(_as_it_was_typed, (north, east, metres)))


def _as_it_was_typed(fixed: int) -> Fraction:
    """The shortest decimal that gives this fixed-point number, as another container has it."""
    exact = Fraction(fixed, _FIXED_POINT)
    rounded = (round(exact, digits) for digits in range(6))
    return next(each for each in rounded if abs(each - exact) * _FIXED_POINT < 1)
