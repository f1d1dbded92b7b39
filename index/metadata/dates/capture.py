"""When a picture or a video was taken. Import, a merge and the page all ask here."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction

from dedupd.index.formats import suffix_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.dates import in_xmp
from dedupd.index.metadata.dates.file_names import by_name
from dedupd.index.metadata.dates.headers import header_of
from dedupd.index.metadata.dates.taken import DateSource, Position, Taken, by_file_date, by_utc
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Described
from dedupd.index.metadata.model.meanings import POSITION, Fact, property_facts
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.pictures import Picture, metadata_of
from dedupd.index.metadata.read import listed, takeout

_CAMERA_NOTES = (".thm", ".xml", ".moi")
_NO_DATE = Taken(Moment("1970-01-01"), DateSource.FILE)


def time_taken(picture: Described, *, limits: Limits) -> Taken:
    read = metadata_of(picture.side, limits=limits)
    position = position_among([*_noted_facts(picture), *read.facts])
    dates = [
        *in_sidecars(picture),
        *own_dates(read, position),
        *noted_dates(picture, position),
        *hinted_dates(picture, position),
    ]
    return most_trusted(dates) or _NO_DATE


def most_trusted(dates: Iterable[Taken]) -> Taken | None:
    return min(dates, key=lambda taken: taken.source, default=None)


def own_dates(picture: Picture, position: Position | None) -> list[Taken]:
    """Those in the file itself."""
    return [*picture.header.dates(position), *in_xmp.embedded(picture.contents)]


def in_sidecars(picture: Described) -> Iterator[Taken]:
    for name, data in picture.notes:
        with suppress(ValueError):
            yield from in_xmp.in_sidecar(xmp.parse(data)) if suffix_of(name) == ".xmp" else ()


def noted_dates(picture: Described, position: Position | None) -> Iterator[Taken]:
    """Those in a camera's or a cloud's notes."""
    for name, data in picture.notes:
        if suffix_of(name) in _CAMERA_NOTES:
            yield from header_of(io.BytesIO(data), len(data)).dates(position)
        elif suffix_of(name) == ".json":
            yield from by_utc(takeout.seconds_in(data), position)
    for each in picture.listed:
        yield from by_utc(each.seconds, position)


def hinted_dates(picture: Described, position: Position | None) -> list[Taken]:
    """Those in the file's name and in its time stamp."""
    return [*by_name(picture.name, position), *by_file_date(picture.modified)]


def position_among(facts: Iterable[Fact]) -> Position | None:
    for meaning in (fact.meaning for fact in facts if fact.name == POSITION):
        if isinstance(meaning, tuple) and all(isinstance(n, Fraction) for n in meaning):
            return float(meaning[0]), float(meaning[1])
    return None


def _noted_facts(picture: Described) -> Iterator[Fact]:
    for name, data in picture.notes:
        if suffix_of(name) == ".json":
            yield from takeout.facts_in(data)
        elif suffix_of(name) == ".xmp":
            with suppress(ValueError):
                yield from property_facts(xmp.parse(data), Origin.SIDECAR)
    for each in picture.listed:
        yield from listed.facts_in(each)
