"""Account for every segment of a JPEG, and for what follows its picture."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dedupd.index.containers import walks
from dedupd.index.containers.tiff_directories import further_pictures
from dedupd.index.containers.walks import START_MARKER, Part
from dedupd.index.imaging.jpeg_losses import MAX_STRAY_BYTES
from dedupd.index.metadata.model import harmless
from dedupd.index.metadata.model.contents import APPENDED, COMMENT, Contents
from dedupd.index.metadata.read import exif, photoshop

_XMP, _MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_MISSPELT_XMP = b"XMP\0" + _XMP[4:]  # as in many photos that passed through Flickr
_EXIF, _PHOTOSHOP = b"Exif\0", b"Photoshop 3.0\0"
_PREVIEW_TYPES = range(0x010001, 0x010006)
_DUCKY_QUALITY, _DUCKY_PROPERTIES = 1, {2: COMMENT, 3: "dc:rights"}
_MAX_POINTERS = 64


def read(data: bytes, contents: Contents) -> None:
    resources: list[bytes] = []
    indexes: list[tuple[bytes, int]] = []
    extensions: dict[bytes, list[tuple[bytes, bytes]]] = defaultdict(list)
    for name, body, start in _with_exif_joined(walks.jpeg_segments(data)):
        if name == "E1" and body.startswith(_EXIF):
            exif.read(body, contents)
        elif name == "E1" and body.startswith((_XMP, _MISSPELT_XMP)):
            contents.add_xmp(body[len(_XMP) :])
        elif name == "E1" and body.startswith(_MORE_XMP):
            body = body.removeprefix(_MORE_XMP)
            extensions[body[:32]].append((body[36:40], body[40:]))
        elif name == "E2" and body.startswith(b"MPF\0") and not indexes:
            indexes.append((body[4:], start + 4))
        elif name == "EC" and body.startswith(b"Ducky"):
            _read_ducky(body[5:], contents)
        elif name == "ED" and body.startswith(_PHOTOSHOP):
            resources.append(body.removeprefix(_PHOTOSHOP))
        elif name == "FE":
            contents.add_text(COMMENT, body)
        elif name == walks.TRAILER:
            contents.add_bytes(APPENDED, body)
        elif name == walks.UNCLOSED:
            # Only Samsung's trailer shows where it begins; another may begin a little earlier.
            is_exact = body.endswith(walks.SAMSUNG_END)
            earliest = max(0, start - 2 * MAX_STRAY_BYTES)
            contents.add_bytes(APPENDED, body if is_exact else data[earliest:])
        elif not _is_harmless(name, body):
            contents.add_bytes(f"APP{int(name[1], 16)} data" if name[0] == "E" else APPENDED, body)
        contents.has_profile |= name == "E2" and body.startswith(b"ICC_PROFILE\0")
    photoshop.read_resources(b"".join(resources), contents)
    for pieces in extensions.values():
        contents.add_xmp(b"".join(piece for _, piece in sorted(pieces)))
    for index, start in indexes:
        _read_pointers(data, index, start, contents)


def _with_exif_joined(segments: Iterable[Part]) -> Iterator[Part]:
    """EXIF that is too long for one segment goes on in the next ones."""
    pieces: list[bytes] = []
    for segment in segments:
        name, body, _ = segment
        if body.startswith(b"\xff\xe1") and body.startswith(_EXIF, 4):
            body = body[4:]  # some HEICs keep a segment's header, and converters then add another
        is_new = body.startswith((b"Exif\0\0II", b"Exif\0\0MM", _XMP, _MORE_XMP))
        if pieces and name == "E1" and not is_new and len(pieces[-1]) > exif.SEGMENT_BYTES - 64:
            pieces.append(body.removeprefix(b"Exif\0\0"))
            continue
        if pieces:
            yield Part("E1", b"".join(pieces))
        pieces = [body] if name == "E1" and body.startswith(_EXIF) else []
        if not pieces:
            yield segment


def _is_harmless(name: str, body: bytes) -> bool:
    if name[0] != "E":
        return name in harmless.JPEG_SEGMENTS
    thumbnail = 3 * body[12] * body[13] if body.startswith(b"JFIF\0") and len(body) > 13 else 0
    return any(
        body.startswith(signature) and walks.is_padding(body[size + thumbnail :])
        for signature, size in harmless.JPEG_SIGNATURES.items()
    )


def _read_pointers(data: bytes, index: bytes, start: int, contents: Contents) -> None:
    """A gain map that no index leads to is lost, though its bytes are still in the file."""
    with contents.or_unreadable(index):
        pictures = list(further_pictures(index, start))
        if len(pictures) > _MAX_POINTERS:
            raise ValueError("too many pictures")
        for kind, (at, _) in pictures:
            if kind not in _PREVIEW_TYPES and data.startswith(START_MARKER, at):
                # The picture itself counts as part of the trailer.
                named = f"{kind:06x}".encode() + data[at : at + 4096].partition(b"\xff\xd9")[0]
                contents.add_bytes("the pointer to a gain map or further picture", named)


def _read_ducky(body: bytes, contents: Contents) -> None:
    """What Photoshop's Save for Web writes."""
    with contents.or_unreadable(body):
        at = 0
        while body[at : at + 2].strip(b"\0"):
            tag, size = struct.unpack_from(">HH", body, at)
            value, at = body[at + 4 : at + 4 + size], at + 4 + size
            if tag in _DUCKY_PROPERTIES:
                contents.add_text(_DUCKY_PROPERTIES[tag], value[4:].decode("utf-16-be").encode())
            elif tag != _DUCKY_QUALITY:
                contents.add_bytes("Ducky data", value)
        contents.add_bytes("Ducky data", body[at:])
