"""Account for every box and item of a HEIF, AVIF or JPEG XL file."""

import struct

from dedupd.index.containers import walks
from dedupd.index.containers.heif_items import Item, items_of
from dedupd.index.containers.walks import Part
from dedupd.index.imaging import jxl
from dedupd.index.limits import MAX_TEXT_BYTES
from dedupd.index.metadata.model import harmless
from dedupd.index.metadata.model.contents import APPENDED, Contents
from dedupd.index.metadata.read import colour_signals, exif

_ALPHA_PLANES = (b"hevc:2015:auxid:1", b"auxiliary:alpha")
_ORIENTATION_OF_QUARTER_TURNS = (1, 8, 3, 6)
_MAX_PADDING = 64  # pixels that an encoder adds to fill its last blocks, and then crops


def read_heif(data: bytes, contents: Contents) -> None:
    items = items_of(data)
    shown = _shown(items)
    parts = {each.id for each in items if each.type == "tmap" or each.refers_to("auxl")}
    for item in items:
        if (described := item.refers_to("cdsc")) and not described & (shown | parts):
            about = str(sorted(described)).encode()
            contents.add_bytes("a further picture's tags", about + item.content(data))
        elif item.type == "Exif":
            _read_exif(item.content(data), contents)
        elif item.type == "mime" and item.content_type == b"application/rdf+xml":
            contents.add_xmp(item.content(data))
        elif item.id not in shown:
            # It is not decoded, so only the same coded data is known to hold it too.
            is_auxiliary = item.type == "tmap" or item.refers_to("auxl")
            what = "a gain map or depth map" if is_auxiliary else "a further picture or item"
            kind = item.type.encode() + walks.first(item.properties, "auxC")
            contents.add_bytes(what, kind + item.content(data))
    for part in {part for item in items if item.id in shown for part in item.properties}:
        _read_property(part, contents)
    for item in items:
        if item.is_primary:
            _read_framing(item, data, contents)
    # Of `mdat`, what no item takes counts too.
    covered, at, has_meta = [span for item in items for span in item.spans], 0, False
    for box in walks.iso_boxes(data):
        if box.name == "meta" and not has_meta:
            has_meta = True
            for inner in walks.iso_boxes(box.body[4:]):
                if inner.name not in harmless.HEIF_BOXES:
                    _read_unknown(inner, contents)
        elif box.name == "mdat":
            covered.append((at, box.start))
            at = box.start + len(box.body)
        elif box.name != "ftyp":
            _read_unknown(box, contents)
    contents.add_bytes(APPENDED, walks.uncovered(data, [*covered, (at, len(data))]))


def _shown(items: list[Item]) -> set[int]:
    """The primary picture and its thumbnails, their alpha planes, and the tiles of all those."""
    shown = {item.id for item in items if item.is_primary}
    shown |= {item.id for item in items if shown & item.refers_to("thmb")}
    shown |= {item.id for item in items if shown & item.refers_to("auxl") and _is_alpha(item)}
    # An overlay or a tone map may hide the pictures that it is made from.
    wholes = [item for item in items if item.id in shown and item.type in ("grid", "iden")]
    return shown.union(*(item.refers_to("dimg") for item in wholes))


def _is_alpha(item: Item) -> bool:
    return walks.first(item.properties, "auxC")[4:].split(b"\0")[0].endswith(_ALPHA_PLANES)


def _read_property(part: Part, contents: Contents) -> None:
    name, body, _ = part
    if name == "colr" and body.startswith(b"nclx"):
        primaries, transfer = struct.unpack_from(">HH", body, 4)
        colour_signals.read_code_points(primaries, transfer, contents)
    elif name == "colr" and body.startswith((b"prof", b"rICC")):
        contents.has_profile = True
    elif name == "pasp" and body[:4] == body[4:]:  # square pixels
        return
    elif name not in harmless.HEIF_PROPERTIES and name != "clap":
        _read_unknown(part, contents)


def _read_framing(primary: Item, data: bytes, contents: Contents) -> None:
    rotation, mirror, crop, size = (
        walks.first(primary.properties, name) for name in ("irot", "imir", "clap", "ispe")
    )
    quarter_turns = rotation[0] & 3 if rotation else 0
    contents.own_orientation = 0 if mirror else _ORIENTATION_OF_QUARTER_TURNS[quarter_turns]
    if crop:
        (width, height), (a, b, c, d) = struct.unpack(">4xII", size), struct.unpack(">4I16x", crop)
        if max(width - a / b, height - c / d) >= _MAX_PADDING:
            contents.add_bytes("pixels outside its crop", data)


def _read_exif(body: bytes, contents: Contents) -> None:
    """Its first four bytes say where the TIFF header is."""
    is_bare = body.startswith((b"II", b"MM", b"Exif"))
    exif.read(body if is_bare else body[4 + int.from_bytes(body[:4], "big") :], contents)


def _read_unknown(box: Part, contents: Contents) -> None:
    is_appended = box.name in (walks.TRAILER, walks.UNCLOSED, "mpvd")
    contents.add_bytes(APPENDED if is_appended else f"{box.name} data", box.body)


def read_jxl(data: bytes, contents: Contents) -> None:
    header = jxl.header_of(data)
    contents.has_profile, contents.own_orientation = True, header.orientation
    if header.has_alpha:  # the decoder flattens layers without telling of them
        contents.add_bytes("layers that it may have", jxl.codestream_of(data))
    room = MAX_TEXT_BYTES
    for box in () if data.startswith(jxl.SIGNATURE) else walks.iso_boxes(data):
        with contents.or_unreadable(box.body):
            if box.name == "brob":
                box = Part(box.body[:4].decode("latin-1"), _unpacked(box.body[4:], room))
                room -= len(box.body)
            if box.name == "Exif":
                _read_exif(box.body, contents)
            elif box.name == "xml ":
                contents.add_xmp(box.body)
            elif box.name not in harmless.JXL_BOXES:
                _read_unknown(box, contents)


def _unpacked(packed: bytes, room: int) -> bytes:
    try:
        import brotli
    except ImportError:
        raise ValueError("Brotli comes with the `jxl` extra") from None
    unpacker = brotli.Decompressor()
    try:
        body: bytes = unpacker.process(packed, output_buffer_limit=max(1, room))
    except brotli.error as error:
        raise ValueError(error) from None
    if not unpacker.is_finished():
        raise ValueError("a box that is cut short, or past the limit")
    return body
