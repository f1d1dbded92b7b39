"""Turn a video's tags into the XMP properties that mean the same, whatever its container."""

import re
from contextlib import suppress
from datetime import datetime
from fractions import Fraction

from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import COMMENT, Contents, Origin
from dedupd.index.metadata.model.meanings import CREATED, KEYWORD, TAKEN, coordinate_text
from dedupd.index.metadata.model.moments import is_unset_in_a_video, time_at

_POSITION = "position"
# Each property, and its names in QuickTime, 3GP, Matroska and AVI, in lower case.
_NAMES = {
    "dc:title": "title displayname ©nam titl inam",
    "dc:description": "description desc ©des dscp isbj",
    "dc:creator": "artist author ©art ©aut auth iart",
    "dc:rights": "copyright ©cpy cprt icop",
    COMMENT: "comment ©cmt icmt",
    KEYWORD: "keywords keyw ikey",
    "tiff:Make": "make ©mak com.android.manufacturer",
    "tiff:Model": "model ©mod com.android.model",
    "xmpDM:album": "album ©alb albm iprd",
    "xmpDM:genre": "genre ©gen ignr",
    "exif:GPSHPositioningError": "location.accuracy.horizontal",
    TAKEN: "creationdate date date_recorded ©day icrd idit",
    CREATED: "creation_time",
    _POSITION: "location location-eng location.iso6709 ©xyz",
}
_PROPERTIES = {name: property for property, names in _NAMES.items() for name in names.split()}
_ISO_6709 = re.compile(
    r"([+-]\d\d(?:\.\d{1,20})?)([+-]\d\d\d(?:\.\d{1,20})?)([+-]\d{1,9}(?:\.\d{1,20})?)?/?", re.A
)
_TIME = re.compile(
    r"(\d{4})[-:/](\d\d)[-:/](\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d:?\d\d)?", re.A
)

# What programs write by themselves. A person can type into any tag, so it is harmless only with a
# value that is listed here.
_VERSION = r"v?\d+(\.\d+){1,3}"
_PROGRAMS = (
    _VERSION,  # of a phone's system
    r"Lavf[\d.]*|Lavc[\d.]*( [a-z0-9_-]+)?",
    rf"HandBrake {_VERSION}( \d{{10}})?",
    rf"libebml {_VERSION} \+ libmatroska {_VERSION}",
    rf"mkvmerge {_VERSION} \('[^']{{1,60}}'\) \d\d-bit",
    rf"(libwebm-|QTmuxingAppLibWebM-|QTwritingAppLibWebM-|MEncoder |VirtualDubMod ){_VERSION}",
    rf"GStreamer (matroskamux version {_VERSION}|Matroska muxer)",
    r"Google|google/video-file|Chrome|CanonMVI\d\d",
    # The names of codecs, in the place of a program's.
    r"[HhXx]\.?26[345]|HEVC|(JVT/)?AVC Coding|HEVC Coding|MPEG-4 Video|Photo - JPEG|Motion JPEG",
    r"(GoPro|Ambarella) (AVC|H\.265|HEVC) encoder|(AVC|HEVC) encoder",
    r"Apple ProRes (422( HQ| LT| Proxy)?|4444( XQ)?)",
)
_TRACK_NAMES = (
    r"(Video|Sound|Subtitle|TimeCode|Data|Hint|ClosedCaption|Metad?)Handler?",  # FFmpeg, Android
    r"Core Media (Video|Audio|Metadata|Time Code|Text|Subtitle|Closed Caption|Data Handler)",
    r"(Apple |Mainconcept (MP4 )?)?(Video|Sound|Text|Time Code|Timed Metadata) Media Handler",
    r"(Apple )?Alias Data Handler",
    r"(L-SMASH|Bento4|GPAC ISO) (Video|Audio|Sound) (Media )?Handler",
    r"(GoPro|Ambarella) (AVC|H\.265|HEVC|AAC|TCD|MET|SOS|EXT)",
    r"DJI[. ](AVC|HEVC|AAC|[Mm]eta|dbgi|Subtitle)",
    r"ISO Media file produced by Google Inc\.( Created on: \d\d/\d\d/\d{4}\.)?",
)
_PROGRAM = "|".join(_PROGRAMS)
_BRAND = r"[ -~]{1,4}"
_VALUES = {
    "encoder software ©too ©swr isft _statistics_writing_app": _PROGRAM,
    # FFmpeg copies the byte that gives the length of a name along with it.
    "handler_name": rf"[\x00-\x1f]?({'|'.join(_TRACK_NAMES)})",
    "com.android.version minor_version bps number_of_frames number_of_bytes": r"\d+(\.\d+){0,3}",
    "major_brand": _BRAND,
    "vendor_id": rf"{_BRAND}|(\[0\]){{4}}",
    "compatible_brands": r"((iso|mp4|avc|av0|hvc|hev|3g[p2]|M4[VA]|dby|cmf)[\w ]?|qt {0,2}"
    r"|dash|mmp4|MSNV|XAVC|CAEP|niko|pana)+",
    "duration": r"\d+:\d\d:\d\d\.\d+",
    "timecode": r"00:00:00[:;]00",
    "_statistics_writing_date_utc": r"[\d :-]{19}",
    "_statistics_tags": r"BPS DURATION NUMBER_OF_FRAMES NUMBER_OF_BYTES",
}
_PATTERNS = {key: re.compile(value) for keys, value in _VALUES.items() for key in keys.split()}


def add_tag(contents: Contents, name: str, words: str) -> None:
    key, words = name.lower().removeprefix("com.apple.quicktime."), xmp.text(words).text
    property = _PROPERTIES.get(key)
    if not words or is_stock_tag(key, words):
        return
    if key == "handler_name":
        contents.add_value("a track's description", words)
    elif property == CREATED and is_unset_in_a_video(words):
        # Most likely a clock that was never set, so no sidecar gets it.
        contents.add_value("a date", _xmp_time(words).replace(".000000", "") or words)
    elif property == _POSITION and (place := _ISO_6709.fullmatch(words)):
        add_position(contents, *(Fraction(number or 0) for number in place.groups()))
    elif property in (TAKEN, CREATED) and (time := _xmp_time(words)):
        # A time in UTC is not what the camera's clock showed.
        contents.add(Origin.OTHER, CREATED if time.endswith("Z") else property, xmp.text(time))
    elif property == KEYWORD:
        for keyword in re.split("[,;]", words):
            contents.add(Origin.OTHER, KEYWORD, xmp.text(keyword))
    elif property in (_POSITION, TAKEN, CREATED):
        contents.add_value("a place" if property == _POSITION else "a date", words)
    elif property:
        contents.add(Origin.OTHER, property, xmp.text(words))
    else:
        contents.add_value(f"the tag {key}", words)


def add_position(contents: Contents, north: Fraction, east: Fraction, metres: Fraction) -> None:
    """Phones that have no fix write zeros."""
    if north or east:
        for name, degrees, sides in (("Latitude", north, "NS"), ("Longitude", east, "EW")):
            text = coordinate_text(abs(degrees), sides[degrees < 0])
            contents.add(Origin.OTHER, f"exif:GPS{name}", xmp.text(text))
    if metres := round(metres, 3):  # each rewrite by FFmpeg lowers it a little
        height = "{}/{}".format(*abs(metres).as_integer_ratio())
        contents.add(Origin.OTHER, "exif:GPSAltitude", xmp.text(height))
        contents.add(Origin.OTHER, "exif:GPSAltitudeRef", xmp.text(str(int(metres < 0))))


def utc_time(seconds: float) -> str:
    """So many seconds after the start of 1970. Empty for none."""
    time = time_at(int(seconds))
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time.timestamp() else ""


def _xmp_time(words: str) -> str:
    if found := _TIME.fullmatch(words):
        zone = found[5] or ""
        zone = f"{zone[:3]}:{zone[-2:]}" if len(zone) > 1 else zone
        return f"{found[1]}-{found[2]}-{found[3]}T{found[4]}{zone}"
    with suppress(ValueError):  # as cameras write it in an AVI
        return datetime.strptime(words, "%a %b %d %H:%M:%S %Y").isoformat()
    return ""


def is_stock_tag(key: str, words: str) -> bool:
    """`key` is in lower case."""
    pattern = _PATTERNS.get(key.removesuffix("-eng"))
    return bool(pattern and pattern.fullmatch(words))
