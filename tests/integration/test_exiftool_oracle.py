"""Whatever ExifTool can write into a picture keeps that picture, or is named here as harmless."""

import os
import random
import re
from xml.etree import ElementTree

import pillow_heif
import pytest
import raws
from movies import movie, side
from pictures import encode, photo

from dedupd.index.comparison import SAME_BYTES
from dedupd.index.formats import sniff
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import contents_of
from dedupd.index.metadata.facts import surplus_of, with_surplus_of_stills

pytestmark = pytest.mark.slow

# A long run sets this past the number of tags.
XMP_TAGS_A_GROUP = int(os.environ.get("ORACLE_TAGS", 4))
GROUPS = {
    "JPEG": "EXIF IPTC Photoshop XMP Ducky JFIF File",
    "PNG": "EXIF IPTC XMP PNG",
    "TIFF": "EXIF IPTC Photoshop XMP",
    "WEBP": "EXIF XMP",
    "HEIF": "EXIF XMP",
    "AVIF": "EXIF XMP",
    "JXL": "EXIF XMP",
    "GIF": "XMP File",
}
GROUPS_IN_OTHER_MEDIA = {"mp4": "QuickTime XMP", "mov": "QuickTime XMP", "dng": "EXIF IPTC XMP"}
# Kept apart from the product's own list, in ExifTool's names.
HARMLESS = re.compile(
    r"""(EXIF|XMP-tiff|XMP-exif|XMP-exifEX):(
        Image(Width|Height)|ExifImage(Width|Height)|RelatedImage(Width|Height)|BitsPerSample
        |Compression|PhotometricInterpretation|Orientation|SamplesPerPixel|PlanarConfiguration
        |YCbCr\w+|ReferenceBlackWhite|[XY]Resolution|ResolutionUnit|(Processing)?Software
        |HostComputer|(Old)?SubfileType|FillOrder|RowsPerStrip|PageNumber|Predictor
        |Tile(Width|Length)|(Exif|Flashpix|Interop)Version|GPSVersionID|ComponentsConfiguration
        |CompressedBitsPerPixel|ImageUniqueID|NativeDigest|Padding|OffsetSchema|InteropIndex
        |GPS\w+Ref)  # a unit or a direction, without its number
    |XMP-tiff:DateTime|XMP-exif:ColorSpace|XMP-dc:Format|XMP-x:XMPToolkit|XMP-rdf:About
    |XMP-xmp:(CreatorTool|MetadataDate|ModifyDate|Thumbnail\w+)|XMP-xmpNote:HasExtendedXMP
    |XMP-xmpMM:(DerivedFrom)?(Instance|Document|OriginalDocument)ID
    |XMP-photoshop:(ColorMode|ICCProfileName|LegacyIPTCDigest|EmbeddedXMPDigest|SidecarFor\w+)
    |IPTC:(\w+RecordVersion|File(Format|Version)|CodedCharacterSet|OriginatingProgram
        |ProgramVersion)
    |Photoshop:(IPTCDigest|[XY]Resolution|DisplayedUnits[XY]|Global(Angle|Altitude)
        |PhotoshopQuality|Photoshop(BGR)?Thumbnail)
    |(ItemList|UserData|Keys):(Encoder|EncoderID|Software|SoftwareVersion|AndroidVersion)
    |QuickTime:(ModifyDate|MediaModifyDate|TrackModifyDate)
    |Ducky:Quality|JFIF:\w+|PNG:(Software|ModifyDate|Pixel(sPerUnit[XY]|Units)|SRGBRendering)""",
    re.X,
)
COLOUR_TAGS = "EXIF:(ColorSpace|WhitePoint|PrimaryChromaticities|Gamma)"


@pytest.fixture(scope="module")
def writable(tool):
    """For each group, its tags that ExifTool writes, and a value for each."""
    found = {"File": [("File:Comment", "word")]}
    for group in set(" ".join((GROUPS | GROUPS_IN_OTHER_MEDIA).values()).split()) - {"File"}:
        tags = {}
        for table in ElementTree.fromstring(tool.run("-listx", "-s", "-f", f"-{group}:All")):
            for tag in table.iter("tag") if table.get("g0") == group else ():
                is_whole_value = tag.get("type") != "struct" and "Flattened" not in tag.get(
                    "flags", ""
                )
                if tag.get("writable") == "true" and is_whole_value:
                    family = table.get("g1") if group in ("XMP", "QuickTime") else group
                    tags.setdefault(f"{family}:{tag.get('name')}", value_for(tag))
        found[group] = sorted(tags.items())
    return found


def value_for(tag):
    kind, count = tag.get("type"), int(tag.get("count", 1))
    if kind == "date" or (tag.get("g2") == "Time" and kind in ("string", "digits", "?")):
        return "2003:05:04 10:11:12"
    if kind == "double" and "Binary" in tag.get("flags", ""):
        return "7" * 8
    if kind in ("string", "lang-alt", "undef", "?"):
        return "7777"
    return "True" if kind == "boolean" else " ".join(["7"] * (1 if kind == "digits" else count))


def chosen(writable, format):
    """A JPEG gets some of every XMP namespace and most other tags; the rest get samples."""
    rng = random.Random(format)
    for group in (GROUPS | GROUPS_IN_OTHER_MEDIA)[format].split():
        tags, most = writable[group], 40 if format == "JPEG" or group == "PNG" else 5
        if group == "XMP" and format == "JPEG":
            for family in sorted({name.split(":")[0] for name, _ in tags}):
                some = [tag for tag in tags if tag[0].startswith(f"{family}:")]
                yield from rng.sample(some, min(len(some), XMP_TAGS_A_GROUP))
        else:
            yield from rng.sample(tags, min(len(tags), most * XMP_TAGS_A_GROUP))


def source(data):
    return Source(data, sniff(data[:256], "a.jxl"), Limits())


@pytest.mark.parametrize("format", GROUPS)
def test_a_written_tag_keeps_its_picture_or_is_harmless(tool, writable, format):
    pillow_heif.register_heif_opener()
    if format == "JXL":
        pytest.importorskip("pillow_jxl")
    plain, suffix = encode(photo(0, (64, 64)), format), f".{format.lower()}"
    dropped, kept = [], 0
    for name, value in chosen(writable, format):
        tagged = tool.tagged(plain, f"-{name}#={value}", suffix=suffix)
        # A JPEG XL always has a colour profile, which overrides these.
        is_overridden = format == "JXL" and re.fullmatch(COLOUR_TAGS, name)
        if tagged != plain and not (HARMLESS.fullmatch(name) or is_overridden):
            with decoding():
                if with_surplus_of_stills(SAME_BYTES, source(tagged), source(plain)).adds:
                    kept += 1
                else:
                    dropped.append(name)
                assert not with_surplus_of_stills(SAME_BYTES, source(plain), source(tagged)).adds, (
                    name
                )
    assert not dropped
    assert kept >= (300 if format == "JPEG" else 10)


@pytest.mark.parametrize("suffix", GROUPS_IN_OTHER_MEDIA)
def test_a_written_tag_keeps_its_video_or_raw_file_or_is_harmless(tool, writable, suffix):
    def contents(data):
        return contents_of(side(data, f"a.{suffix}"), limits=Limits())

    plain = raws.dng() if suffix == "dng" else movie(format=suffix)
    # Once rewritten, so that a tag which ExifTool refuses leaves the bytes as they are.
    plain = tool.tagged(plain, "-XMP:CreatorTool=a", suffix=f".{suffix}")
    theirs, dropped, kept = contents(plain), [], 0
    for name, value in chosen(writable, suffix):
        tagged = tool.tagged(plain, f"-{name}#={value}", suffix=f".{suffix}")
        if tagged != plain and not HARMLESS.fullmatch(name):
            if surplus_of(contents(tagged), theirs):
                kept += 1
            else:
                dropped.append(name)
    assert not dropped
    assert kept >= 20
