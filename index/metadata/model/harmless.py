"""All that a file may hold and still go: what describes only its encoding, or says nothing.

Each entry describes only the encoding or a save, is made from the picture, is added by a program
or a cloud service to every file, or means "not set". Whatever is not listed here keeps a file.
"""

import re

from PIL import ExifTags

from dedupd.index.metadata.model.pointers import SOURCE_IDS
from dedupd.index.metadata.model.xmp import Value


def _words(names: str, prefix: str = "") -> frozenset[str]:
    return frozenset(prefix + name for name in names.split())


_LAYOUT = """ImageWidth ImageLength BitsPerSample Compression PhotometricInterpretation Orientation
    SamplesPerPixel PlanarConfiguration YCbCrCoefficients YCbCrSubSampling YCbCrPositioning
    ReferenceBlackWhite XResolution YResolution ResolutionUnit Software"""
_EXIF_ENCODING = "ExifVersion ComponentsConfiguration CompressedBitsPerPixel ImageUniqueID"
EXIF_TAGS = frozenset(
    ExifTags.Base[name].value
    for name in _words(
        f"""{_LAYOUT} {_EXIF_ENCODING} NewSubfileType SubfileType FillOrder StripOffsets
        RowsPerStrip StripByteCounts PageNumber HostComputer ProcessingSoftware Predictor ColorMap
        TileWidth TileLength TileOffsets TileByteCounts ExtraSamples SampleFormat JPEGTables
        JpegIFOffset JpegIFByteCount T4Options T6Options InterColorProfile FlashPixVersion
        ExifImageWidth ExifImageHeight RelatedImageWidth RelatedImageLength"""
    )
) | {0x5110, 0x5111, 0x5112, 0xEA1C, 0xEA1D}  # Windows: resolution, padding, a moved maker note
GPS_VERSION_TAG, INTEROPERABILITY_VERSION_TAG = 0, 2

XMP_PROPERTIES = (
    _words(f"{_LAYOUT} DateTime NativeDigest", "tiff:")
    | _words(f"{_EXIF_ENCODING} FlashpixVersion GPSVersionID NativeDigest", "exif:")
    | _words("PixelXDimension PixelYDimension ColorSpace", "exif:")
    | _words("CreatorTool MetadataDate ModifyDate Thumbnails", "xmp:")
    | _words("InstanceID DocumentID OriginalDocumentID", "xmpMM:")
    | _words("ColorMode ICCProfile LegacyIPTCDigest", "photoshop:")
    | _words("EmbeddedXMPDigest SidecarForExtension", "photoshop:")
    | _words("API Platform TimeStamp Version", "GIMP:")
    | _words("xmp_version auto_presets_applied iop_order_version", "darktable:")
    | _words("import_timestamp change_timestamp export_timestamp print_timestamp", "darktable:")
    | _words("history_basic_hash history_auto_hash history_current_hash", "darktable:")
    | _words("DateSource TurnedFor", "dedupd:")
    | _words("dc:format xmpNote:HasExtendedXMP exifEX:InteroperabilityIndex")
)
# What cameras and programs write for "not set".
_UNSET = {
    **dict.fromkeys(
        _words(
            """xmp:Rating MicrosoftPhoto:Rating photoshop:Urgency digiKam:PickLabel
            digiKam:ColorLabel darktable:raw_params darktable:history_end fstop:favorite"""
        ),
        re.compile(r"0(\.0)?"),
    ),
    "acdsee:tagged": re.compile("false", re.I),
    "dc:description": re.compile(
        r"(OLYMPUS|KONICA MINOLTA|MINOLTA|SAMSUNG|SANYO) DIGITAL CAMERA|SONY DSC|DIGITAL CAMERA"
        r"|SAMSUNG CAMERA PICTURES|KODAK Digital Still Camera"
        r"|Exif_JPEG_PICTURE|Exif_JPEG_420|default"
    ),
    # An encoder's signature, as a comment.
    "exif:UserComment": re.compile(
        r"CREATOR: gd-jpeg v[\d.]+ \(using IJG JPEG v\d+\), (quality = \d+|default quality)"
        r"|Lavc[\d.]+|Created with (The )?GIMP|Compressed by jpeg-recompress|AppleMark"
        r"|File written by Adobe Photoshop.? [\d.]+|Optimized by JPEGmini [\w. ]{1,40}"
        r"|Intel\(R\) (IPP )?JPEG (Library|encoder)[\w ,.\[\]-]{1,40}|LEAD Technologies Inc. V1.01"
    ),
    "photoshop:Instructions": re.compile("FBMD[0-9a-f]+"),  # Facebook's id of an upload
}
_SAVE_FIELDS = _words("action instanceID when softwareAgent changed parameters", "stEvt:")
_SAVE_ACTIONS = _words("created saved converted derived")
_SAVE_PARAMETERS = re.compile(
    r"((converted )?from \w+/\S+ to \w+/\S+)?,? ?(saved to new location)?"
)

# The character set, the versions of the records and of the file format, the writing program.
IPTC_FIELDS = {(1, 0), (1, 20), (1, 22), (1, 90), (2, 0), (2, 65), (2, 70)}
PHOTOSHOP_RESOURCES = {
    *(0x3E9, 0x3EA, 0x3F3, 0x3F4, 0x3F5, 0x3F7, 0x3F8, 0x426, 0x42F, 0x43A, 0x43B, 0x2710),  # print
    *(0x400, 0x402, 0x40D, 0x414, 0x419, 0x42D, 0x430),  # the state of layers that are gone
    *(0x3ED, 0x406, 0x40F, 0x411, 0x421, 0x425),  # resolution, quality, profile, version, digest
    *(0x409, 0x40C),  # thumbnails
}

# Frame headers, tables and scans.
JPEG_SEGMENTS = _words("C0 C1 C2 C3 C4 C9 CA CB CC DA DB DC DD")
# Each signature, and how long its segment is when it holds nothing more.
JPEG_SIGNATURES = {
    b"JFIF\0": 18,
    b"JFXX\0": 65535,
    b"ICC_PROFILE\0": 65535,
    b"Adobe": 12,
    b"AVI1": 14,
    b"AMPF": 4,
}
PNG_CHUNKS = _words("IHDR PLTE IDAT IEND tRNS iCCP sRGB sBIT bKGD pHYs tIME iDOT hIST")
PNG_TEXT_KEYS = re.compile(
    r"software|date:(create|modify|timestamp)|jpeg:(colorspace|sampling-factor)"
    r"|icc:(copyright|description|manufacturer|model)",
    re.I,
)
RIFF_CHUNKS = frozenset(("VP8 ", "VP8L", "VP8X", "ALPH", "ICCP"))
GIF_APPLICATIONS = re.compile(rb"NETSCAPE2\.0\x01..|ImageMagickgamma=0(\.4545\d*)?", re.S)
HEIF_BOXES = _words("hdlr dinf pitm iloc iinf iref iprp idat")
HEIF_PROPERTIES = _words("ispe pixi hvcC av1C irot imir auxC a1lx")
JXL_BOXES = frozenset(("JXL ", "ftyp", "jxlc", "jxlp", "jxll", "jxli", "jbrd"))


def says_nothing(name: str, value: Value) -> bool:
    """Whether an XMP property, or one item of it, is harmless."""
    if value.is_empty or name in XMP_PROPERTIES:
        return True
    if value.items:
        return False
    fields = {field for field, _ in value.fields}
    if name == "xmpMM:DerivedFrom":
        return not value.text and fields <= {*SOURCE_IDS}
    if name == "xmpMM:History":
        is_save = value.field("stEvt:action").text in _SAVE_ACTIONS and fields <= _SAVE_FIELDS
        return is_save and bool(_SAVE_PARAMETERS.fullmatch(value.field("stEvt:parameters").text))
    return not fields and name in _UNSET and bool(_UNSET[name].fullmatch(value.text))
