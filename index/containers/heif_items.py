"""List the items of a HEIF or AVIF file: pictures, tiles, thumbnails, EXIF and XMP."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from dedupd.index.containers.tiff_directories import Span
from dedupd.index.containers.walks import Part, first, iso_boxes


@dataclass(frozen=True, slots=True)
class Item:
    """One item, where in the file its bytes lie, and what the `meta` box says about it."""

    id: int
    type: str
    content_type: bytes  # of a `mime` item, with its encoding if it has one
    spans: tuple[Span, ...]
    properties: tuple[Part, ...]
    references: tuple[tuple[str, int], ...]  # how it refers to which item
    is_primary: bool

    def content(self, data: bytes) -> bytes:
        return b"".join(data[start:end] for start, end in self.spans)

    def refers_to(self, how: str) -> set[int]:
        return {id for kind, id in self.references if kind == how}


class _Fields:
    """The big-endian numbers of a box, in turn."""

    def __init__(self, body: bytes) -> None:
        self._body, self._at = body, 0

    def take(self, size: int) -> int:
        self._at += size
        if self._at > len(self._body):
            raise ValueError("a box that is cut short")
        return int.from_bytes(self._body[self._at - size : self._at], "big")

    def rest(self) -> bytes:
        return self._body[self._at :]


def items_of(data: bytes) -> list[Item]:
    """Raises ValueError if the `meta` box does not parse."""
    meta = next((box for box in iso_boxes(data) if box.name == "meta"), None)
    if meta is None:
        return []
    boxes = list(iso_boxes(meta.body[4:]))
    inner = next((meta.start + 4 + box.start for box in boxes if box.name == "idat"), 0)
    spans = dict(_locations(first(boxes, "iloc"), inner, len(data)))
    properties, references = _properties(first(boxes, "iprp")), _references(first(boxes, "iref"))
    primary, listing = int.from_bytes(first(boxes, "pitm")[4:], "big"), first(boxes, "iinf")
    items = []
    for box in iso_boxes(listing[6 if listing[:1] == b"\0" else 8 :]):
        if box.name == "infe":
            fields = _Fields(box.body)
            id = fields.take(4 if fields.take(4) >> 24 > 2 else 2)
            type, names = fields.rest()[2:6].decode("latin-1"), fields.rest()[6:]
            content_type = names.partition(b"\0")[2].rstrip(b"\0")
            about = spans.get(id, ()), tuple(properties[id]), tuple(references[id])
            items.append(Item(id, type, content_type, *about, id == primary))
    # Items that share their bytes could make a small file cost any amount of work.
    if sum(min(b, len(data)) - a for i in items for a, b in i.spans if a < len(data)) > 4 * len(
        data
    ):
        raise ValueError("items that overlap")
    return items


def _locations(body: bytes, inner: int, size: int) -> Iterator[tuple[int, tuple[Span, ...]]]:
    fields = _Fields(body)
    version, widths = fields.take(4) >> 24, fields.take(2)
    offset_width, length_width, base_width, index_width = (widths >> n & 15 for n in (12, 8, 4, 0))
    id_width = 4 if version > 1 else 2
    for _ in range(fields.take(id_width)):
        id = fields.take(id_width)
        method = fields.take(2) & 15 if version else 0
        fields.take(2)
        base, spans = fields.take(base_width) + (inner if method == 1 else 0), []
        count = fields.take(2)
        for _ in range(count if offset_width or length_width else min(count, 1)):
            fields.take(index_width if version else 0)
            start, length = base + fields.take(offset_width), fields.take(length_width)
            spans.append((start, start + length if length else size))
        yield id, tuple(spans)


def _properties(body: bytes) -> dict[int, list[Part]]:
    listed = list(iso_boxes(first(iso_boxes(body), "ipco")))[:-1]
    found = defaultdict(list)
    for fields in (_Fields(box.body) for box in iso_boxes(body) if box.name == "ipma"):
        version, flags = fields.take(1), fields.take(3)
        for _ in range(fields.take(4)):
            id = fields.take(4 if version else 2)
            for _ in range(fields.take(1)):
                index = fields.take(2) & 0x7FFF if flags & 1 else fields.take(1) & 0x7F
                if 0 < index <= len(listed):
                    found[id].append(listed[index - 1])
    return found


def _references(body: bytes) -> dict[int, list[tuple[str, int]]]:
    found: dict[int, list[tuple[str, int]]] = defaultdict(list)
    width = 2 if body[:1] == b"\0" else 4
    for box in list(iso_boxes(body[4:]))[:-1]:
        fields = _Fields(box.body)
        id = fields.take(width)
        found[id] += [(box.name, fields.take(width)) for _ in range(fields.take(2))]
    return found
