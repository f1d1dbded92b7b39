"""Read Photoshop's image resources, and the IPTC records that are one of them."""

import re
import struct
from collections import defaultdict

from dedupd.index.containers.walks import is_padding
from dedupd.index.metadata.model import harmless, xmp
from dedupd.index.metadata.model.contents import Contents, Origin, decoded

_IPTC, _GUIDES, _COPYRIGHTED, _URL, _SLICES = 0x404, 0x408, 0x40A, 0x40B, 0x41A
_XMP, _PIXEL_SHAPE = 0x424, 0x428
_PATHS = range(2000, 3000)
# The fields of IPTC's application record, by number.
_PROPERTIES = {
    5: "dc:title",
    10: "photoshop:Urgency",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    25: "dc:subject",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_DATES_AND_TIMES = {"photoshop:DateCreated": (55, 60), "xmp:CreateDate": (62, 63)}
_MOMENT = re.compile(rb"(\d{4})(\d\d)(\d\d)(?: (\d\d)(\d\d)(\d\d)(?:([+-]\d\d)(\d\d))?)?")


def read_resources(block: bytes, contents: Contents) -> None:
    with contents.or_unreadable(block):
        at = 0
        while block.startswith(b"8BIM", at):
            id, name_length = struct.unpack_from(">HB", block, at + 4)
            name = block[at + 7 : at + 7 + name_length]
            at += 8 + name_length - name_length % 2
            [size] = struct.unpack_from(">I", block, at)
            _read_resource(id, name, block[at + 4 : at + 4 + size], contents)
            at += 4 + size + size % 2
        if not is_padding(block[at:]):
            raise ValueError("not a resource")


def _read_resource(id: int, name: bytes, body: bytes, contents: Contents) -> None:
    if id == _IPTC:
        read_iptc(body, contents)
    elif id == _XMP:
        contents.add_xmp(body)
    elif id == _URL:
        contents.add_text("xmpRights:WebStatement", body)
    elif id == _COPYRIGHTED and body.rstrip(b"\0") == b"\1":
        contents.add_text("xmpRights:Marked", b"True")
    elif id in _PATHS:
        contents.add_bytes("a clipping path", name + body)
    elif id not in harmless.PHOTOSHOP_RESOURCES and not _is_unset(id, body):
        contents.add_bytes(f"Photoshop resource {id:#06x}", body)


def _is_unset(id: int, body: bytes) -> bool:
    """Photoshop writes these into every file."""
    if id == _GUIDES:
        return len(body) <= 16
    if id == _SLICES:  # one slice is the whole picture
        after_name = 24 + 2 * int.from_bytes(body[20:24], "big")
        return body[after_name : after_name + 4] == b"\0\0\0\1"
    return id == _PIXEL_SHAPE and body[4:] == struct.pack(">d", 1)


def read_iptc(block: bytes, contents: Contents) -> None:
    with contents.or_unreadable(block):
        fields: dict[tuple[int, int], list[bytes]] = defaultdict(list)
        at = 0
        while block.startswith(b"\x1c", at):
            record, number, size = struct.unpack_from(">BBH", block, at + 1)
            at += 5
            if size & 0x8000:
                width = size & 0x7FFF
                size, at = int.from_bytes(block[at : at + width], "big"), at + width
            fields[record, number].append(block[at : at + size])
            at += size
        if not is_padding(block[at:]):
            raise ValueError("not an IPTC record")
        for name, numbers in _DATES_AND_TIMES.items():
            parts = [part for number in numbers for part in fields[2, number]]
            if found := _MOMENT.fullmatch(b" ".join(parts)):
                marks = b"", b"-", b"-", b"T", b":", b":", b"", b":"
                pieces = (m + part for m, part in zip(marks, found.groups(), strict=True) if part)
                contents.add_text(name, b"".join(pieces))
                for number in numbers:
                    del fields[2, number]
        for (record, number), values in fields.items():
            for value in () if (record, number) in harmless.IPTC_FIELDS else values:
                words = xmp.text(decoded(value))
                if record == 2 and number in _PROPERTIES:
                    contents.add(Origin.OTHER, _PROPERTIES[number], words)
                else:
                    contents.add_value(f"IPTC {record}:{number}", words.text)
