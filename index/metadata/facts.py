"""What a file holds beside its pixels, as facts that can be looked for in another file.

Everything counts unless it is known to describe only the encoding.
"""

import hashlib
import numbers
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from PIL import ExifTags, IptcImagePlugin

from dedupd.index.formats import Format
from dedupd.index.imaging import containers
from dedupd.index.imaging.containers import TRAILER
from dedupd.index.imaging.decode import Source

Fact = tuple[str, str]  # what it is, in words, and its value

_ENCODING_TAGS = frozenset(
    [
        "NewSubfileType",
        "SubfileType",
        "ImageWidth",
        "ImageLength",
        "BitsPerSample",
        "Compression",
        "FillOrder",
        "PhotometricInterpretation",
        "StripOffsets",
        "Orientation",
        "SamplesPerPixel",
        "RowsPerStrip",
        "StripByteCounts",
        "XResolution",
        "YResolution",
        "PlanarConfiguration",
        "ResolutionUnit",
        "PageNumber",
        "Software",
        "HostComputer",
        "ProcessingSoftware",
        "Predictor",
        "WhitePoint",
        "PrimaryChromaticities",
        "ColorMap",
        "TileWidth",
        "TileLength",
        "TileOffsets",
        "TileByteCounts",
        "ExtraSamples",
        "SampleFormat",
        "JPEGTables",
        "JpegIFOffset",
        "JpegIFByteCount",
        "YCbCrCoefficients",
        "YCbCrSubSampling",
        "YCbCrPositioning",
        "ReferenceBlackWhite",
        "XMLPacket",
        "ExifOffset",
        "InterColorProfile",
        "GPSInfo",
        "ExifVersion",
        "ComponentsConfiguration",
        "CompressedBitsPerPixel",
        "ColorSpace",
        "FlashPixVersion",
        "ExifImageWidth",
        "ExifImageHeight",
        "ExifInteroperabilityOffset",
        "GPSVersionID",
        "0x5110",
        "0x5111",
        "0x5112",
        "0xea1c",
        "0xea1d",
    ]
)
_SAVE_TIME_TAGS = ("DateTime", "SubsecTime", "OffsetTime")
_ENCODING_PROPERTIES = _ENCODING_TAGS | frozenset(
    [
        "about",
        "xmptk",
        "lang",
        "parseType",
        "CreatorTool",
        "MetadataDate",
        "ModifyDate",
        "InstanceID",
        "DocumentID",
        "format",
        "OriginalDocumentID",
        "DerivedFrom",
        "History",
        "ColorMode",
        "ICCProfile",
        "PixelXDimension",
        "PixelYDimension",
        "NativeDigest",
        "LegacyIPTCDigest",
        "FlashpixVersion",
    ]
)
_ENCODING_TEXT = re.compile(
    r"software|date:(create|modify|timestamp)|xml:com\.adobe\.xmp|raw profile type exif", re.I
)
_ENCODER_SIGNATURE = re.compile(
    rb"(CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), [\w =]+|Lavc[\d.]+"
    rb"|Created with (The )?GIMP|Compressed by jpeg-recompress"
    rb"|File written by Adobe Photoshop\W* [\d.]+)?[\s\0]*"
)
_XMP_SEGMENT = b"http://ns.adobe.com/xap/1.0/\0"
_KNOWN_SEGMENTS = (b"JFIF\0", b"JFXX\0", b"ICC_PROFILE\0", b"MPF\0", b"Adobe\0", b"Ducky", b"AMPF")
_KNOWN_PNG_CHUNKS = frozenset(
    [
        "IHDR",
        "PLTE",
        "IDAT",
        "IEND",
        "tRNS",
        "iCCP",
        "sRGB",
        "sBIT",
        "bKGD",
        "pHYs",
        "tIME",
        "eXIf",
        "tEXt",
        "zTXt",
        "iTXt",
        "iDOT",
        "hIST",
    ]
)
_KNOWN_RIFF_CHUNKS = frozenset(("VP8 ", "VP8L", "VP8X", "ALPH", "ICCP", "EXIF", "XMP "))
_KNOWN_BOXES = frozenset(("ftyp", "meta", "mdat", "free", "skip"))
# The chunks by which writers say "sRGB" the long way.
_SRGB_CHUNKS = {"gAMA": b"\0\0\xb1", "cHRM": b"\0\0z", "cICP": b"\x01\x0d"}
_ALPHA_PLANES = (b"auxid:1\0", b"auxiliary:alpha")
_PHOTOSHOP_RESOURCES_OF_WORK = range(2000, 3000)  # saved paths
_IPTC_BOOKKEEPING = {(1, 0), (1, 90), (2, 0), (2, 65), (2, 70)}


def surplus(subject: Source, other: Source) -> str:
    """What `subject` holds that `other` lacks or contradicts, in words; or nothing."""
    ours = _facts(subject)
    theirs = _facts(other) if ours else set()
    if not (extra := sorted({name for name, _ in ours - theirs})):
        return ""
    named = ", ".join(extra[:3]) + (f" and {len(extra) - 3} more" if len(extra) > 3 else "")
    return f"it holds what the other lacks or contradicts: {named}"


def _facts(source: Source) -> set[Fact]:
    facts: set[Fact] = set()
    for reader in (_exif, _xmp, _iptc, _text, _containers):
        try:
            facts.update(fact for fact in reader(source) if fact[1])
        except Exception:  # what cannot be parsed cannot be shown to be in the other file
            facts.add(("metadata that cannot be read", _digest(source.data)))
    return facts


def _digest(data: bytes) -> str:
    """Empty for mere padding."""
    return hashlib.sha256(data).hexdigest() if data.strip(b"\0\xff \r\n") else ""


def _plain(value: object) -> str:
    """The same for the same value, however a writer chose to store it."""
    if isinstance(value, tuple | list):
        return " ".join(map(_plain, value))
    if isinstance(value, numbers.Real):
        return str(value) if isinstance(value, int) else f"{float(value):.7g}"
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return text.removeprefix("ASCII\0\0\0").strip("\0 \r\n")


def _exif(source: Source) -> Iterator[Fact]:
    exif = source.header.getexif()
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    named = {ExifTags.TAGS.get(tag, f"{tag:#06x}"): value for tag, value in tags.items()}
    for tag, value in exif.get_ifd(ExifTags.IFD.GPSInfo).items():
        named[ExifTags.GPSTAGS.get(tag, f"GPS {tag}")] = value
    for name, value in named.items():
        # The time of the last save matters only where it is the one date there is.
        if name in _ENCODING_TAGS or (name in _SAVE_TIME_TAGS and "DateTimeOriginal" in named):
            continue
        # A maker's note holds offsets, which change whenever the file is rewritten.
        yield f"EXIF {name}", "present" if name == "MakerNote" else _plain(value)


def _xmp(source: Source) -> Iterator[Fact]:
    if source.format is Format.PNG:
        source.header.getexif()  # reads the chunks that follow the pixels
    packet = source.header.info.get("xmp") or b""
    packet = (packet.encode() if isinstance(packet, str) else bytes(packet)).strip(b"\0 \r\n")
    if b"<!DOCTYPE" in packet:
        raise ValueError("XMP has no entities")
    if packet:
        yield from _properties(ElementTree.fromstring(packet), "")


def _properties(element: ElementTree.Element, within: str) -> Iterator[Fact]:
    """Attributes and elements alike, since XMP allows either for the same property."""
    name = element.tag.rpartition("}")[2]
    if name in _ENCODING_PROPERTIES:
        return
    if "rdf-syntax" not in element.tag and name not in ("xmpmeta", "xapmeta"):
        within = f"{within}/{name}" if within else f"XMP {name}"
    yield within or "XMP", (element.text or "").strip()
    for attribute, value in element.attrib.items():
        if (name := attribute.rpartition("}")[2]) not in _ENCODING_PROPERTIES:
            yield f"{within}/{name}" if within else f"XMP {name}", value.strip()
    for child in element:
        yield from _properties(child, within)


def _iptc(source: Source) -> Iterator[Fact]:
    for field, values in (IptcImagePlugin.getiptcinfo(source.header) or {}).items():
        if field not in _IPTC_BOOKKEEPING:
            for value in values if isinstance(values, list) else [values]:
                yield f"IPTC {field[0]}:{field[1]}", _plain(value)
    for code, resource in source.header.info.get("photoshop", {}).items():
        if code in _PHOTOSHOP_RESOURCES_OF_WORK:
            yield "a clipping path", _digest(resource)


def _text(source: Source) -> Iterator[Fact]:
    for key, value in getattr(source.header, "text", {}).items():
        if not _ENCODING_TEXT.fullmatch(key) and not _is_signature(str(value).encode()):
            yield "a comment" if key.lower() == "comment" else f"PNG text {key}", _plain(value)
    if source.format is Format.GIF and not _is_signature(source.header.info.get("comment", b"")):
        yield "a comment", _plain(source.header.info["comment"])


def _is_signature(comment: bytes) -> bool:
    return bool(_ENCODER_SIGNATURE.fullmatch(comment))


def _containers(source: Source) -> Iterator[Fact]:
    data = source.data
    if source.is_jpeg:
        parts = list(_unread_segments(data))
    elif source.format is Format.PNG:
        parts = [
            (name, body)
            for name, body in containers.png_chunks(data)
            if name not in _KNOWN_PNG_CHUNKS and not body.startswith(_SRGB_CHUNKS.get(name, ()))
        ]
    elif source.format is Format.WEBP:
        parts = [p for p in containers.riff_chunks(data) if p.name not in _KNOWN_RIFF_CHUNKS]
    elif source.format in (Format.HEIF, Format.AVIF):
        parts = [p for p in containers.iso_boxes(data) if p.name not in _KNOWN_BOXES]
        yield from _auxiliary_images(source)
    elif source.format is Format.BMP:
        parts = [(TRAILER, data[int.from_bytes(data[2:6], "little") or len(data) :])]
    elif source.format is Format.GIF:
        parts = [(TRAILER, data[data.rfind(b"\0;") + 2 :])]
    else:
        parts = []
    for name, body in parts:
        if name == "FE":
            yield "a comment", _plain(body)
        else:
            what = "an appended clip, gain map or other data" if name == TRAILER else f"{name} data"
            yield what, _digest(body)


def _unread_segments(data: bytes) -> Iterator[tuple[str, bytes]]:
    once = [b"Exif\0", _XMP_SEGMENT]  # Pillow reads one of each; a second one counts whole
    for name, body in containers.jpeg_segments(data):
        if name == TRAILER or (name == "FE" and not _is_signature(body)):
            yield name, body
        elif name[0] == "E" and not body.startswith((*_KNOWN_SEGMENTS, b"Photoshop 3.0\0")):
            if read := next((start for start in once if body.startswith(start)), None):
                once.remove(read)
            else:
                yield f"APP{int(name[1], 16)}", body


def _auxiliary_images(source: Source) -> Iterator[Fact]:
    """These are not decoded, so only the same coded data is known to hold them too."""
    properties = list(containers.iso_properties(source.data))
    kinds = [part.body for part in properties if part.name == "auxC"]
    brands = source.data[: int.from_bytes(source.data[:4], "big")]
    if b"tmap" in brands or any(not any(a in kind for a in _ALPHA_PLANES) for kind in kinds):
        coded = b"".join(p.body for p in containers.iso_boxes(source.data) if p.name == "mdat")
        yield "a gain map or depth map", _digest(coded or source.data)
