"""Read the JSON that Google Takeout writes beside a picture, as the facts that XMP has for it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.meanings import (
    RATING,
    TAKEN,
    Fact,
    coordinate_text,
    property_facts,
)

FAVOURITE = "fstop:favorite"
# These change from one export to the next, though nobody has touched the picture.
_HARMLESS = ("imageViews", "photoLastModifiedTime", "modificationTime")


def say_the_same(ours: bytes, theirs: bytes, *, limits: Limits) -> bool:
    """Whether two of Takeout's files differ in nothing but its own counters."""
    with suppress(ValueError, RecursionError, TypeError):
        a, b = (json.loads(data) | dict.fromkeys(_HARMLESS) for data in (ours, theirs))
        return "photoTakenTime" in a and a == b
    return False


def facts_in(data: bytes) -> list[Fact]:
    """None for any other JSON, and none of what is malformed."""
    try:
        notes = json.loads(data)
    except (ValueError, RecursionError):
        return []
    if not isinstance(notes, dict):
        return []
    if "photoTakenTime" not in notes and suffix_of(str(notes.get("title"))) not in MEDIA_SUFFIXES:
        return []
    properties: list[tuple[str, str]] = []
    for reader in (_caption, _people, _favourite, _time, _place):
        with suppress(LookupError, TypeError, ValueError, OverflowError, OSError):
            properties += list(reader(notes))
    values = ((name, xmp.text(words)) for name, words in properties if isinstance(words, str))
    return property_facts([each for each in values if xmp.can_be_written(each[1])], Origin.SIDECAR)


def _caption(notes: Any) -> Iterator[tuple[str, str]]:
    yield "dc:description", notes["description"]


def _people(notes: Any) -> Iterator[tuple[str, str]]:
    for name in (person["name"] for person in notes["people"] if "name" in person):
        if isinstance(name, str) and name.strip():
            yield "Iptc4xmpExt:PersonInImage", name
            yield "lr:hierarchicalSubject", f"People|{name}"


def _favourite(notes: Any) -> Iterator[tuple[str, str]]:
    if notes["favorited"] is True:
        yield from ((FAVOURITE, "1"), (RATING, "5"))


def _time(notes: Any) -> Iterator[tuple[str, str]]:
    if seconds := int(notes["photoTakenTime"]["timestamp"]):
        yield TAKEN, datetime.fromtimestamp(seconds, UTC).isoformat()


def _place(notes: Any) -> Iterator[tuple[str, str]]:
    for place in (notes[key] for key in ("geoData", "geoDataExif") if key in notes):
        north, east, up = (_decimal(place, key) for key in ("latitude", "longitude", "altitude"))
        if (north or east) and abs(north) <= 90 and abs(east) <= 180:
            yield "exif:GPSLatitude", coordinate_text(abs(north), "S" if north < 0 else "N")
            yield "exif:GPSLongitude", coordinate_text(abs(east), "W" if east < 0 else "E")
            if millimetres := round(up * 1000):
                yield "exif:GPSAltitude", f"{abs(millimetres)}/1000"
                yield "exif:GPSAltitudeRef", "1" if up < 0 else "0"
            return


def _decimal(place: Any, key: str) -> Fraction:
    return Fraction(str(float(dict(place).get(key, 0))))
