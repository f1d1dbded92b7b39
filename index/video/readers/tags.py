"""Turn a video's tags into the XMP properties that mean the same, whatever its container."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import COMMENT, Contents, Origin
from dedupd.index.metadata.model.meanings import CREATED, KEYWORD, TAKEN, coordinate_text
from dedupd.index.metadata.model.moments import is_unset_in_a_video
from dedupd.index.video.readers import stock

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


def add_tag(contents: Contents, name: str, words: str) -> None:
    key, words = name.lower().removeprefix("com.apple.quicktime."), xmp.text(words).text
    property = _PROPERTIES.get(key)
    if not words or stock.is_stock_tag(key, words):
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
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds))
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time.timestamp() else ""


def _xmp_time(words: str) -> str:
    if found := _TIME.fullmatch(words):
        zone = found[5] or ""
        zone = f"{zone[:3]}:{zone[-2:]}" if len(zone) > 1 else zone
        return f"{found[1]}-{found[2]}-{found[3]}T{found[4]}{zone}"
    with suppress(ValueError):  # as cameras write it in an AVI
        return datetime.strptime(words, "%a %b %d %H:%M:%S %Y").isoformat()
    return ""
