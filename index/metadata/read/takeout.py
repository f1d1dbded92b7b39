"""Read the JSON that Google Takeout writes beside a picture, as the facts that XMP has for it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.model.meanings import Fact, position_properties, property_facts
from dedupd.index.metadata.read.listed import person_properties, properties_of

# These change from one export to the next, though nobody has touched the picture.
_HARMLESS = ("imageViews", "photoLastModifiedTime", "modificationTime")


def say_the_same(ours: bytes, theirs: bytes, *, limits: Limits) -> bool:
    """Whether two of Takeout's files differ in nothing but its own counters."""
    with suppress(ValueError, RecursionError, TypeError):
        a, b = (json.loads(data) | dict.fromkeys(_HARMLESS) for data in (ours, theirs))
        return "photoTakenTime" in a and a == b
    return False


def facts_in(data: bytes) -> list[Fact]:
    """All but the time. None for any other JSON, and none of what is malformed."""
    notes, properties = _notes(data), list[xmp.Property]()
    for reader in (_caption, _people, _favourite, _place):
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            properties += list(reader(notes))
    return property_facts([p for p in properties if xmp.can_be_written(p[1])], Origin.SIDECAR)


def seconds_in(data: bytes) -> int:
    """When the picture was taken, counted in UTC from 1970; or 0."""
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        return int(_notes(data)["photoTakenTime"]["timestamp"])
    return 0


def _notes(data: bytes) -> Any:
    with suppress(ValueError, RecursionError, AttributeError):
        notes = json.loads(data)
        if suffix_of(str(notes.get("title"))) in MEDIA_SUFFIXES or "photoTakenTime" in notes:
            return notes
    return {}


def _caption(notes: Any) -> Iterator[xmp.Property]:
    if isinstance(caption := notes["description"], str):
        yield from properties_of(Listed(caption=caption))


def _people(notes: Any) -> Iterator[xmp.Property]:
    for name in (person["name"] for person in notes["people"] if "name" in person):
        if isinstance(name, str) and name.strip():
            yield from person_properties(name)


def _favourite(notes: Any) -> Iterator[xmp.Property]:
    yield from properties_of(Listed(is_favourite=notes["favorited"] is True))


def _place(notes: Any) -> Iterator[xmp.Property]:
    for place in (notes[key] for key in ("geoData", "geoDataExif") if key in notes):
        north, east, up = (_decimal(place, key) for key in ("latitude", "longitude", "altitude"))
        if position := position_properties(north, east):
            yield from position
            if millimetres := round(up * 1000):
                yield "exif:GPSAltitude", xmp.Value(f"{abs(millimetres)}/1000")
                yield "exif:GPSAltitudeRef", xmp.Value("1" if up < 0 else "0")
            return


def _decimal(place: Any, key: str) -> Fraction:
    return Fraction(str(float(dict(place).get(key, 0))))
