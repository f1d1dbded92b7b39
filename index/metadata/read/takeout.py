"""Read the JSON that Google Takeout writes beside a picture, as the facts that XMP has for it."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Listed, TimeIs
from dedupd.index.metadata.model.meanings import Fact, position_properties, property_facts
from dedupd.index.metadata.read.json_notes import Fields, as_fields, as_list, as_text, fields_in
from dedupd.index.metadata.read.listed import person_properties, properties_of

# These change from one export to the next, though nobody has touched the picture.
_HARMLESS = ("imageViews", "photoLastModifiedTime", "modificationTime")
_UPLOAD_SECONDS = 60


def say_the_same(ours: bytes, theirs: bytes, *, limits: Limits) -> bool:
    """Whether two of Takeout's files differ in nothing but its own counters."""
    a, b = (fields_in(data) | dict.fromkeys(_HARMLESS) for data in (ours, theirs))
    with suppress(RecursionError):
        return "photoTakenTime" in a and a == b
    return False


def facts_in(data: bytes) -> list[Fact]:
    """All but the time. None for any other JSON, and none of what is malformed."""
    notes, properties = _notes(data), list[xmp.Property]()
    for reader in (_caption, _people, _favourite, _place):
        with suppress(ValueError, OverflowError):
            properties += list(reader(notes))
    return property_facts([p for p in properties if xmp.can_be_written(p[1])], Origin.SIDECAR)


def time_in(data: bytes) -> Listed:
    """Google gives the time of the upload if it knows no other."""
    taken, sent = (_seconds(_notes(data).get(key)) for key in ("photoTakenTime", "creationTime"))
    is_upload = abs(taken - sent) <= _UPLOAD_SECONDS
    return Listed(seconds=taken, time_is=TimeIs.UPLOAD if is_upload else TimeIs.EDITABLE)


def _seconds(time: object) -> int:
    seconds = as_fields(time).get("timestamp")
    with suppress(ValueError, OverflowError):
        return int(seconds) if isinstance(seconds, str | int | float) else 0
    return 0


def _notes(data: bytes) -> Fields:
    notes = fields_in(data)
    is_titled = suffix_of(as_text(notes.get("title"))) in MEDIA_SUFFIXES
    return notes if is_titled or "photoTakenTime" in notes else {}


def _caption(notes: Fields) -> Iterator[xmp.Property]:
    yield from properties_of(Listed(caption=as_text(notes.get("description"))))


def _people(notes: Fields) -> Iterator[xmp.Property]:
    for person in as_list(notes.get("people")):
        if (name := as_text(as_fields(person).get("name"))).strip():
            yield from person_properties(name)


def _favourite(notes: Fields) -> Iterator[xmp.Property]:
    yield from properties_of(Listed(is_favourite=notes.get("favorited") is True))


def _place(notes: Fields) -> Iterator[xmp.Property]:
    for place in (as_fields(notes.get(key)) for key in ("geoData", "geoDataExif")):
        north, east, up = (_decimal(place, key) for key in ("latitude", "longitude", "altitude"))
        if position := position_properties(north, east):
            yield from position
            if millimetres := round(up * 1000):
                yield "exif:GPSAltitude", xmp.Value(f"{abs(millimetres)}/1000")
                yield "exif:GPSAltitudeRef", xmp.Value("1" if up < 0 else "0")
            return


def _decimal(place: Fields, key: str) -> Fraction:
    if not isinstance(number := place.get(key, 0), str | int | float):
        raise ValueError(f"{key} is no number")
    return Fraction(str(float(number)))
