"""What a file holds beside its pixels, container by container, and whether it is whole."""

import struct
import zlib

import pillow_heif
import pytest
from pictures import decode, encode, jpeg, photo
from PIL import ExifTags, Image, ImageCms
from PIL.TiffImagePlugin import IFDRational

from dedupd.index.comparison import SAME_BYTES
from dedupd.index.containers import walks
from dedupd.index.formats import sniff
from dedupd.index.hashing.fingerprint import read_bytes
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.limits import Limits
from dedupd.index.metadata import facts
from dedupd.index.records import Trait

pillow_heif.register_heif_opener()
IMAGE = photo(0, (64, 64))
JPEG, PNG, GIF, BMP, TIFF, WEBP, AVIF = (
    encode(IMAGE, format) for format in ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF")
)
TAKEN = {"DateTimeOriginal": "2003:05:04 10:11:12"}
SAMSUNG = b"\0\0\x01\x0a\x0e\0\0\0Image_UTC_Data1499172655000SEFH" + bytes(20) + b"SEFT"
REC_2020 = struct.pack(">8I", 31270, 32900, 70800, 29200, 17000, 79700, 13100, 4600)
SRGB = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def surplus(ours, theirs):
    with decoding():
        both = (Source(data, sniff(data, "a.jxl"), Limits()) for data in (ours, theirs))
        return facts.with_surplus_of_stills(SAME_BYTES, *both).adds


def traits(data):
    return read_bytes(data, "a.jpg", limits=Limits()).fingerprint.traits


def with_exif(format="JPEG", icc_profile=None, **named):
    tags = Image.Exif()
    for name, value in named.items():
        if name.startswith("GPS"):
            tags.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS[name]] = value
        else:
            tag = ExifTags.Base[name]
            (tags.get_ifd(ExifTags.IFD.Exif) if tag > 0x8298 else tags)[tag] = value
    return encode(IMAGE, format, exif=tags, icc_profile=icc_profile)


def at(seconds, **more):
    return with_exif(
        GPSLatitudeRef="N", GPSLatitude=(48, 6, seconds), GPSLongitude=(11, 0, 0), **more
    )


def packet(body):
    spaces = {
        "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
        "dc": "http://purl.org/dc/elements/1.1/",
        "xmp": "http://ns.adobe.com/xap/1.0/",
        "mm": "http://ns.adobe.com/xap/1.0/mm/",
        "evt": "http://ns.adobe.com/xap/1.0/sType/ResourceEvent#",
        "ps": "http://ns.adobe.com/photoshop/1.0/",
        "rs": "http://www.metadataworkinggroup.com/schemas/regions/",
        "area": "http://ns.adobe.com/xmp/sType/Area#",
        "own": "https://example.org/own/",
    }
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in spaces.items())
    return f"<rdf:RDF {declared}><rdf:Description>{body}</rdf:Description></rdf:RDF>".encode()


def with_segments(marker, *bodies, data=JPEG):
    packed = (bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body for body in bodies)
    return data[:2] + b"".join(packed) + data[2:]


def with_xmp(*bodies):
    return with_segments(0xE1, *(b"http://ns.adobe.com/xap/1.0/\0" + packet(b) for b in bodies))


def with_extended_xmp(body):
    whole, start = packet(body), b"http://ns.adobe.com/xmp/extension/\0" + b"A" * 32
    pieces = (start + struct.pack(">II", len(whole), n) + whole[n : n + 400] for n in (400, 0))
    return with_segments(0xE1, *pieces)


def listed(name, form, *items):
    body = "".join(f"<rdf:li>{item}</rdf:li>" for item in items)
    return f"<{name}><rdf:{form}>{body}</rdf:{form}></{name}>"


def faces(*names):
    face = '<rdf:Description rs:Name="{1}"><rs:Area area:x="0.{0}"/></rdf:Description>'
    regions = listed("rs:RegionList", "Bag", *(face.format(*each) for each in enumerate(names)))
    return with_xmp(f'<rs:Regions rdf:parseType="Resource">{regions}</rs:Regions>')


def history(action):
    return with_xmp(listed("mm:History", "Seq", f'<rdf:Description evt:action="{action}"/>'))


def with_chunks(*chunks):
    packed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return PNG[:-12] + b"".join(packed) + PNG[-12:]


def raw_profile(kind, block):
    return with_chunks(
        f"tEXtRaw profile type {kind}\0\n{kind}\n{len(block)}\n{block.hex()}\n".encode()
    )


def with_resource(id, body):
    return with_segments(
        0xED, b"Photoshop 3.0\x008BIM" + struct.pack(">HHI", id, 0, len(body)) + body
    )


def with_note(owner, make="Canon", slack=b"", moved_by=0):
    """A maker note whose offsets count from the start of the EXIF, as Canon's do."""

    def made(start):
        entry = struct.pack("<HHHII4x", 1, 9, 2, len(owner), start + 18 - moved_by)
        return with_exif(Make=make, MakerNote=entry + owner + slack)

    draft = made(100)
    return made(draft.index(owner) - 18 - draft.index(b"Exif\0\0") - 6)


def with_nclx(primaries, transfer):
    start = AVIF.index(b"nclx") + 4
    return AVIF[:start] + struct.pack(">HH", primaries, transfer) + AVIF[start + 4 :]


GAIN_MAP = encode(IMAGE, "MPO", save_all=True, append_images=[IMAGE.convert("L")])
MPF = next(part for part in walks.jpeg_segments(GAIN_MAP) if part.body.startswith(b"MPF"))
NO_POINTER = GAIN_MAP[: MPF.start - 4] + GAIN_MAP[MPF.start + len(MPF.body) :]
TWO_PICTURES = encode(IMAGE, "HEIF", save_all=True, append_images=[photo(1, (64, 64))])
RATED = "<xmp:Rating>5</xmp:Rating>"

# A file, another, and a word of what the first holds more.
HOLDS_MORE = {
    "swapped faces": (faces("A", "B"), faces("B", "A"), "faces"),
    "order": (*(with_xmp(listed("own:steps", "Seq", *s)) for s in ("ab", "ba")), "steps"),
    "a harmless name elsewhere": (with_xmp("<own:format>a</own:format>"), JPEG, "format"),
    "another namespace": (with_xmp("<own:Rating>5</own:Rating>"), with_xmp(RATED), "Rating"),
    "a published event": (history("published"), history("saved"), "History"),
    "a second packet": (with_xmp(RATED, "<own:a>1</own:a>"), with_xmp(RATED), "a"),
    "extended xmp": (with_extended_xmp(RATED), JPEG, "Rating"),
    "xmp as png text": (raw_profile("xmp", packet(RATED)), PNG, "Rating"),
    "a repeated key": (with_chunks(b"tEXtk\0a", b"tEXtk\0b"), with_chunks(b"tEXtk\0b"), "text k"),
    "an empty chunk": (with_chunks(b"flAg"), PNG, "flAg"),
    "guides": (with_resource(0x408, b"\1" * 22), JPEG, "0x0408"),
    "a ducky comment": (with_segments(0xEC, b"Ducky\0\2\0\6\0\0\0\1\0x\0\0"), JPEG, "comment"),
    "more than a signature": (with_segments(0xE0, b"Adobe's secret notes"), JPEG, "APP0"),
    "bytes between segments": (JPEG[:20] + b"words" + JPEG[20:], JPEG, "other data"),
    "a pointer": (GAIN_MAP, NO_POINTER, "pointer"),
    "late digits": (*(at(IFDRational(n, 10**8)) for n in (123456788, 123456789)), "GPSPosition"),
    "a late digit": (
        *(with_exif(FocalLength=IFDRational(n, 10**7)) for n in (500000002, 500000001)),
        "FocalLength",
    ),
    "a position": (at(1), with_exif(GPSLatitude=(0, 0, 0), GPSLongitude=(0, 0, 0)), "GPSPosition"),
    "below the sea": (at(1, GPSAltitude=5), at(1, GPSAltitude=5, GPSAltitudeRef=1), "GPSAltitude"),
    "a zone": (with_exif(**TAKEN, OffsetTimeOriginal="+02:00"), with_exif(**TAKEN), "Original"),
    "an earlier save": (with_exif(DateTime="2001:01:01 00:00:00"), with_exif(**TAKEN), "DateTime"),
    "a maker's entry": (with_note(b"someone\0"), with_note(b"another\0"), "maker note"),
    "an unknown maker's bytes": (
        *(with_note(b"someone\0", "Acme", slack) for slack in (b"data", b"")),
        "maker note",
    ),
    "cHRM": (with_chunks(b"cHRM" + REC_2020), PNG, "colour"),
    "gAMA": (with_chunks(b"gAMA" + struct.pack(">I", 100_000)), PNG, "colour"),
    "cICP": (with_chunks(b"cICP\x0c\x0d\0\1"), PNG, "colour"),
    "nclx": (with_nclx(12, 13), AVIF, "colour"),
    "adobe rgb by exif": (with_exif(ColorSpace=2), JPEG, "colour"),
    "a further picture": (TWO_PICTURES, encode(IMAGE, "HEIF"), "further picture"),
    "a box": (AVIF + b"\0\0\0\x0cfreenote", AVIF, "free"),
    "bytes in mdat": (AVIF + b"\0\0\0\x0cmdatnote", AVIF, "other data"),
    "a gif extension": (GIF[:-1] + b"!\xff\x0bOWNNOTES1.0\1x\0;", GIF, "extension"),
    **{
        f"a trailer after {data[:4]}": (data + b"words\0;", data, "appended")
        for data in (JPEG, PNG, GIF, BMP, TIFF, WEBP, AVIF)
    },
}
ADDS_NOTHING = {
    "fewer faces": (faces("A"), faces("A", "B")),
    "a bag in any order": tuple(with_xmp(listed("own:set", "Bag", *s)) for s in ("ab", "bca")),
    "a save": (history("saved"), JPEG),
    "no rating": (with_xmp("<xmp:Rating>0</xmp:Rating>"), with_xmp(RATED)),
    "a camera's caption": (with_exif(ImageDescription="OLYMPUS DIGITAL CAMERA   "), JPEG),
    "exif as xmp": (
        with_exif(ImageDescription="lake", Rating=5, **TAKEN),
        with_xmp(
            RATED
            + listed("dc:description", "Alt", "lake")
            + "<ps:DateCreated>2003-05-04T10:11:12.5+02:00</ps:DateCreated>"
        ),
    ),
    "xmp in another place": (raw_profile("xmp", packet(RATED)), with_extended_xmp(RATED)),
    "xmp in utf-16": (
        raw_profile("xmp", packet(RATED).decode().encode("utf-16-be")),
        with_xmp(RATED),
    ),
    "a later save": (with_exif(DateTime="2020:01:01 00:00:00"), with_exif(**TAKEN)),
    "a blanked position": (
        with_exif(
            **dict.fromkeys(("GPSLatitude", "GPSLongitude"), (IFDRational(0, 0),) * 3),
            GPSLatitudeRef="\0",
            GPSAltitude=0,
            GPSTimeStamp=(0, 0, 0),
            GPSDateStamp="\0" * 10,
            GPSProcessingMethod=bytes(12),
        ),
        at(1, GPSAltitude=5),
    ),
    "a cloud's id": (with_exif(Software="Google", ImageUniqueID="5f3c"), JPEG),
    "numbers as exiftool copies them": (
        with_exif(FocalLength=IFDRational(41, 10), ApertureValue=IFDRational(24361, 8200)),
        with_exif(FocalLength=IFDRational(413, 100), ApertureValue=3),
    ),
    "a note that was moved": (with_note(b"someone\0", moved_by=30), with_note(b"someone\0")),
    "a note that was rebuilt": (
        with_note(b"someone\0", slack=b"x"),
        with_note(b"someone\0", "Canon "),
    ),
    "srgb the long way": (with_chunks(b"cHRM" + SRGB, b"gAMA\0\0\xb1\x8f", b"cICP\1\x0d\0\1"), PNG),
    "a lost profile": (with_exif(ColorSpace=2), with_exif(icc_profile=PROFILE, ColorSpace=2)),
    "a pointer to nothing": (GAIN_MAP[: GAIN_MAP.index(b"\xff\xd9") + 2], JPEG),
    "ducky's quality": (with_segments(0xEC, b"Ducky\0\1\0\4\0\0\0\x3c\0\0"), JPEG),
    **{f"a plain {data[:4]}": (data, JPEG) for data in (PNG, GIF, BMP, TIFF, WEBP, AVIF)},
    "a thumbnail and alpha": (encode(IMAGE.convert("RGBA"), "HEIF", thumbnails=[32]), JPEG),
}


@pytest.mark.parametrize("case", HOLDS_MORE)
def test_what_is_not_known_to_be_harmless_counts(case):
    ours, theirs, word = HOLDS_MORE[case]
    assert word in surplus(ours, theirs).partition(": ")[2]
    assert not surplus(ours, ours)


@pytest.mark.parametrize("case", ADDS_NOTHING)
def test_what_the_other_says_too_or_says_nothing_does_not_count(case):
    assert not surplus(*ADDS_NOTHING[case])


def test_a_contradiction_shows_both_values_on_one_short_line():
    ours, theirs = with_exif(**TAKEN), with_exif(DateTimeOriginal="2015:05:04 10:11:12")
    both = "DateTimeOriginal is 2003:05:04 10:11:12 here and 2015:05:04 10:11:12 in the other"
    assert surplus(ours, theirs).endswith(both)
    said = surplus(*(with_exif(ImageDescription="long\n" * 99 + end) for end in ("cat", "dog")))
    assert "cat" in said and "dog" in said and said.isprintable() and len(said) < 160


def test_a_png_with_megabytes_of_xmp_is_read():
    xmp = packet(f"<own:notes>{'words ' * 250_000}</own:notes>")
    large = with_chunks(b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(xmp))
    assert traits(large) == Trait.LOSSLESS
    assert surplus(large, PNG).endswith("notes")


FRAMES = {"save_all": True, "append_images": [photo(1, (64, 64))]}
CUT = {
    "heic": lambda: encode(photo(0, (320, 320)), "HEIF", thumbnails=[160], quality=20),
    "avif": lambda: AVIF + b"\0\0\1\x08mpvd" + b"clip" * 64,
    "png": lambda: with_chunks(b"tEXtk\0" + b"words" * 50),
    "gif": lambda: encode(IMAGE, "GIF", **FRAMES),
    "tiff": lambda: encode(IMAGE, "TIFF", **FRAMES),
    "webp": lambda: encode(IMAGE, "WEBP", xmp=packet(RATED)),
    "gain map": lambda: GAIN_MAP,
    "motion photo": lambda: JPEG + b"\0\0\0\x0cftypmp42\0\0\1\x08mdat" + b"clip" * 64,
}


@pytest.mark.parametrize("case", CUT)
def test_a_file_that_is_cut_short_is_not_whole_though_a_picture_in_it_decodes(case):
    whole, not_whole = CUT[case](), Trait.DAMAGED | Trait.UNREADABLE
    assert not traits(whole) & not_whole
    assert traits(whole[:-100]) & not_whole and traits(whole[: len(whole) // 2]) & not_whole


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize(
    "trailer", [SAMSUNG, b"some maker's notes" * 3, b"\1\xff\xe1\0\x09data" * 9, JPEG]
)
def test_a_trailer_may_stand_for_the_end_marker_but_not_for_the_last_blocks(trailer, progressive):
    whole = encode(photo(0), quality=95, progressive=progressive)
    assert not traits(whole[:-2] + trailer)
    assert "appended" in surplus(whole[:-2] + trailer, whole)
    for cut in (whole[:-2], whole[:-400] + trailer, whole[:-400] + bytes(400)):
        assert traits(cut) & (Trait.DAMAGED | Trait.UNREADABLE)


def test_a_raw_file_that_is_cut_short_is_unreadable():
    tags = {
        262: 32803,
        271: "Acme",
        272: "X",
        33421: (2, 2),
        33422: b"\0\1\1\2",
        50706: b"\1\4\0\0",
    }
    dng = encode(photo(0, (128, 128)).convert("L").convert("I;16"), "TIFF", tiffinfo=tags)
    assert traits(dng) == Trait.EXACT_ONLY
    assert read_bytes(dng[:-100], "a.dng", limits=Limits()).problem == "it is cut short"


def test_a_panorama_without_an_end_marker_is_a_keeper(world):
    small = encode(decode(jpeg(0)).resize((320, 240), Image.Resampling.LANCZOS), quality=80)
    assert not world.survivors({"a.jpg": jpeg(0)[:-2] + SAMSUNG}, {"b.jpg": small})


@pytest.fixture
def jxl():
    return pytest.importorskip("pillow_jxl")


def transcoded(jxl, data):
    options = {
        "decoding_speed": 0,
        "effort": 3,
        "use_container": True,
        "use_original_profile": True,
    }
    encoder = jxl.Encoder(mode="RGB", lossless=True, quality=100, **options)
    return bytes(encoder(data, *decode(data).size, jpeg_encode=True))


def test_a_transcoded_jpeg_xl_acts_as_its_jpeg(jxl):
    data = with_exif(Orientation=6, **TAKEN)
    ours, theirs = (
        read_bytes(d, "", limits=Limits()).fingerprint for d in (transcoded(jxl, data), data)
    )
    assert (ours.format.name, ours.traits, ours.step, ours.hashes) == (
        "JXL",
        0,
        theirs.step,
        theirs.hashes,
    )
    assert not surplus(transcoded(jxl, data), data) and not surplus(data, transcoded(jxl, data))
    assert "jumb" in surplus(transcoded(jxl, data) + b"\0\0\0\x0cjumbnote", data)


def test_copies_in_jpeg_xl_go_unless_they_hold_more(world, jxl):
    image, rated = decode(jpeg(0)), {"xmp": packet(RATED), "compress_metadata": True}
    copies = {
        "transcoded.jxl": transcoded(jxl, jpeg(0)),
        "lossless.jxl": encode(image, "JXL", lossless=True, effort=1),
        "rated.jxl": encode(image, "JXL", lossless=True, effort=1, **rated),
    }
    assert world.survivors({"a.jpg": jpeg(0)}, copies) == {"rated.jxl"}
    assert surplus(copies["rated.jxl"], JPEG).endswith("Rating")


def test_a_jpeg_xls_header_tells_what_its_decoder_does_not(jxl):
    assert traits(encode(IMAGE, "JXL", quality=80)) == Trait(0)
    assert traits(encode(IMAGE, "JXL", lossless=True)) == Trait.LOSSLESS
    assert Trait.EXACT_ONLY in traits(encode(IMAGE.convert("L").convert("I;16"), "JXL"))
    assert "layers" in surplus(encode(IMAGE.convert("RGBA"), "JXL"), JPEG)
    side = 3 | 65000 << 2  # of the widest kind, in a square
    huge = b"\xff\x0a" + (side << 1 | 1 << 33 | 1 << 36).to_bytes(8, "little")
    assert "300 MP" in read_bytes(huge, "a.jxl", limits=Limits()).problem
