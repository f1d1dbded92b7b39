"""When a picture or a video was taken. Import, a merge and the page all ask here."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction

from dedupd.index.formats import suffix_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates import in_xmp
from dedupd.index.metadata.dates.file_names import by_name
from dedupd.index.metadata.dates.headers import Header, header_of
from dedupd.index.metadata.dates.taken import (
    DateSource,
    Position,
    Taken,
    by_clock,
    by_file_date,
    by_utc,
)
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Described, Listed, TimeIs
from dedupd.index.metadata.model.meanings import POSITION, TAKEN, Fact, property_facts
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.pictures import Picture, metadata_of
from dedupd.index.metadata.read import listed, takeout

_CAMERA_NOTES = (".thm", ".xml", ".moi")
_SAME_DAY = timedelta(days=2)
_NO_DATE = Taken(Moment("1970-01-01"), DateSource.FILE)


def time_taken(
    picture: Described, related: Sequence[Header] = (), in_folder: str = "", *, limits: Limits
) -> Taken:
    """`related` are the headers of its clip and its RAW file. `in_folder` is its folder's date."""
    read = metadata_of(picture.side, limits=limits)
    position = position_among([*noted_facts(picture), *read.facts])
    dates = [*in_sidecars(picture), *all_dates(picture, read, position)]
    if all(each.source > DateSource.UTC for each in dates):
        dates += (date for header in related for date in header.dates(position))
    return most_trusted([*dates, *by_clock(Moment(in_folder), DateSource.FOLDER)]) or _NO_DATE


def all_dates(picture: Described, read: Picture, position: Position | None = None) -> list[Taken]:
    """All but those in its XMP sidecar."""
    noted = noted_dates(picture, read, position)
    return [*_own_dates(read, position), *noted, *hinted_dates(picture, position)]


def are_far_apart(first: Taken, second: Taken) -> bool:
    """More than any time zone explains."""
    return abs(first.time - second.time) > _SAME_DAY


def stated_among(facts: Iterable[Fact]) -> Fact | None:
    """A time taken, even one that cannot be read or believed. No guess may be written over it."""
    dates = (fact for fact in facts if fact.name == TAKEN)
    return next((each for each in dates if each.value and not in_xmp.is_blank(each.value)), None)


def may_be_older(picture: Described, than: Taken) -> bool:
    """Going by its folder's name, or by a RAW file or a clip, whose date is not read here."""
    date = picture.folders_date
    return picture.has_raw_or_clip or than.moment.clock[: len(date)] > date


def most_trusted(dates: Iterable[Taken]) -> Taken | None:
    return min(dates, key=lambda taken: taken.source, default=None)


def _own_dates(picture: Picture, position: Position | None) -> list[Taken]:
    """Those in the file itself. XMP's time of creation comes before EXIF's last save."""
    in_header = list(picture.header.dates(position))
    saves = [each for each in in_header if each.source is DateSource.SAVE]
    others, embedded = (e for e in in_header if e not in saves), in_xmp.embedded(picture.contents)
    origins = {origin for origin, (name, _) in picture.contents.properties if name == TAKEN}
    if origins and Origin.EXIF not in origins:  # so the header has only the time of a scan
        return [*embedded, *others, *saves]
    return [*others, *embedded, *saves]


def in_sidecars(picture: Described) -> Iterator[Taken]:
    for name, data in picture.notes:
        with suppress(ValueError):
            yield from in_xmp.in_sidecar(xmp.parse(data)) if suffix_of(name) == ".xmp" else ()


def noted_dates(picture: Described, read: Picture, position: Position | None) -> Iterator[Taken]:
    """Those in a camera's or a program's notes. One that is far from the file's was corrected."""
    said = list(picture.listed)
    for name, data in picture.notes:
        if suffix_of(name) in _CAMERA_NOTES:
            yield from header_of(io.BytesIO(data), len(data)).dates(position)
        elif suffix_of(name) == ".json":
            said.append(takeout.time_in(data))
    own = [each for each in _own_dates(read, position) if each.source <= DateSource.UTC]
    for each in said:
        for taken in listed_date(each, position):
            # A scan may have no date but its name's. A later one may be the day of an import.
            others = own or [e for e in by_name(picture.name, position) if e.time > taken.time]
            is_corrected = others and all(are_far_apart(taken, date) for date in others)
            is_persons = is_corrected and each.time_is is TimeIs.EDITABLE
            yield replace(taken, source=DateSource.PERSON) if is_persons else taken


def listed_date(listed: Listed, position: Position | None) -> Iterator[Taken]:
    source = DateSource.SAVE if listed.time_is is TimeIs.UPLOAD else DateSource.UTC
    if listed.clock:
        return by_clock(Moment.parse(listed.clock), source)
    return by_utc(listed.seconds, position, source) if listed.seconds else iter(())


def correction_in(picture: Described, read: Picture, position: Position | None) -> Taken | None:
    """The date that a person set in another program, unless they set one in its sidecar too."""
    if any(each.source is DateSource.PERSON for each in in_sidecars(picture)):
        return None
    noted = noted_dates(picture, read, position)
    return next((each for each in noted if each.source is DateSource.PERSON), None)


def hinted_dates(picture: Described, position: Position | None) -> list[Taken]:
    """Those in the file's name and in its time stamp."""
    return [*by_name(picture.name, position), *by_file_date(picture.modified)]


def position_among(facts: Iterable[Fact]) -> Position | None:
    for meaning in (fact.meaning for fact in facts if fact.name == POSITION):
        if isinstance(meaning, tuple) and all(isinstance(n, Fraction) for n in meaning):
            return float(meaning[0]), float(meaning[1])
    return None


def noted_facts(picture: Described) -> Iterator[Fact]:
    for name, data in picture.notes:
        if suffix_of(name) == ".json":
            yield from takeout.facts_in(data)
        elif suffix_of(name) == ".xmp":
            with suppress(ValueError):
                yield from property_facts(xmp.parse(data), Origin.SIDECAR)
    for each in picture.listed:
        yield from listed.facts_in(each)
