"""Account for every chunk of a PNG."""

import re
import zlib
from contextlib import suppress
from email.utils import parsedate_to_datetime

from PIL import ExifTags

from dedupd.index.containers import walks
from dedupd.index.containers.tiff_directories import Tiff
from dedupd.index.limits import MAX_TEXT_BYTES
from dedupd.index.metadata.model import harmless, xmp
from dedupd.index.metadata.model.contents import APPENDED, COMMENT, Contents, decoded
from dedupd.index.metadata.model.meanings import TAKEN
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.read import colour_signals, exif, photoshop

_PROPERTIES = {
    "comment": COMMENT,
    "title": "dc:title",
    "author": "dc:creator",
    "description": "dc:description",
    "copyright": "dc:rights",
}
_RAW_PROFILE = "raw profile type "  # ImageMagick's and Exiv2's blocks, in hex
_EXIF_AS_TEXT = (b"raw profile type exif\0", b"raw profile type app1\0")
_MAX_EXIF_BYTES = 1 << 16
_NUMBERS = re.compile(rb"[-+\d.,/ ]*")
_AS_DOTS = bytes(n if 32 <= n < 127 else ord(".") for n in range(256))  # as it prints other bytes


def read(data: bytes, contents: Contents) -> None:
    chunks, room = list(walks.png_chunks(data)), MAX_TEXT_BYTES
    contents.has_profile = any(chunk.name in ("iCCP", "sRGB") for chunk in chunks)
    block = _exif_in(chunks)
    for name, body, _ in chunks:
        with contents.or_unreadable(body):
            if name in ("tEXt", "zTXt", "iTXt"):
                key, language, value = _text_of(name, body, room)
                room -= len(value)
                if not _repeats(block, key, value):
                    _read_text(f"{key} in {language}" if language else key, value, contents)
            elif name == "eXIf":
                exif.read(body, contents)
            elif name in ("gAMA", "cHRM", "cICP"):
                colour_signals.read_png_chunk(name, body, contents)
            elif name in (walks.TRAILER, walks.UNCLOSED):
                contents.add_bytes(APPENDED, body)
            elif name not in harmless.PNG_CHUNKS and (name, body) != ("orNT", b"\1"):
                contents.add_bytes(f"{name} data", name.encode() + body)


def _exif_in(chunks: list[walks.Part]) -> bytes:
    for name, body, _ in chunks:
        if name == "eXIf":
            return body[:_MAX_EXIF_BYTES]
        if body[:22].lower() in _EXIF_AS_TEXT:
            with suppress(ValueError, LookupError):
                return _block_in(_text_of(name, body, MAX_TEXT_BYTES)[2])[:_MAX_EXIF_BYTES]
    return b""


def _repeats(block: bytes, key: str, value: bytes) -> bool:
    """ImageMagick lists the EXIF that it writes once more, as text, some of it unnamed."""
    if not block or not (key.startswith("exif:") or key == "unknown"):
        return False
    if key != "unknown" and _NUMBERS.fullmatch(value):
        return not key.startswith("exif:GPS") or _has_position(block)
    return value.translate(_AS_DOTS).strip(b". ") in block.translate(_AS_DOTS)


def _has_position(block: bytes) -> bool:
    tiff = Tiff.of(block.removeprefix(b"Exif\0\0"))
    return bool(tiff.directory(tiff.first).numbers(ExifTags.Base.GPSInfo))


def _block_in(raw_profile: bytes) -> bytes:
    return bytes.fromhex(raw_profile.strip().split(b"\n", 2)[2].decode())


def _text_of(chunk: str, body: bytes, room: int) -> tuple[str, str, bytes]:
    """Its key, its language and its text."""
    key, _, value = body.partition(b"\0")
    is_packed, language = chunk == "zTXt", b""
    if chunk == "iTXt":
        is_packed = value[0] != 0
        language, _, value = value[2:].split(b"\0", 2)
    elif is_packed:
        value = value[1:]
    if is_packed:
        inflater = zlib.decompressobj()
        try:
            value = inflater.decompress(value, max(1, room))
        except zlib.error as error:
            raise ValueError(error) from None
        if not inflater.eof:
            raise ValueError("text that is cut short, or past the limit")
    return key.decode("latin-1"), decoded(language).replace(xmp.DEFAULT_LANGUAGE, ""), value


def _read_text(key: str, value: bytes, contents: Contents) -> None:
    folded = key.lower()
    if folded == "xml:com.adobe.xmp":
        contents.add_xmp(value)
    elif folded in _PROPERTIES:
        contents.add_text(_PROPERTIES[folded], value)
    elif folded == "creation time" and (time := _time_in(decoded(value).strip())):
        contents.add_text(TAKEN, str(time).encode())
    elif harmless.PNG_TEXT_KEYS.fullmatch(key) or key in harmless.XMP_PROPERTIES:
        return
    elif folded.startswith(_RAW_PROFILE):
        _read_raw_profile(folded.removeprefix(_RAW_PROFILE), _block_in(value), contents)
    else:
        contents.add_value(f"PNG text {key}", xmp.text(decoded(value)).text)


def _time_in(words: str) -> Moment | None:
    """PNG asks for the form of an e-mail's date. Windows and ExifTool write EXIF's."""
    with suppress(ValueError, OverflowError):
        if not re.search(r"\d [AP]M\b", words, re.IGNORECASE):  # which that parser ignores
            words = parsedate_to_datetime(words).isoformat()
    return Moment.parse(words)


def _read_raw_profile(kind: str, block: bytes, contents: Contents) -> None:
    if kind in ("exif", "app1"):
        exif.read(block, contents)
    elif kind == "xmp":
        contents.add_xmp(block)
    elif kind in ("iptc", "8bim") and block.startswith(b"8BIM"):
        photoshop.read_resources(block, contents)
    elif kind in ("icc", "icm"):
        colour_signals.read_unapplied_profile(block, contents)
    elif kind == "iptc":
        photoshop.read_iptc(block, contents)
    else:
        contents.add_bytes(f"{kind} data", block)
