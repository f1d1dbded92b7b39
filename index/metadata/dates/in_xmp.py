"""Read and write a date in XMP, with its source, so that a guess never passes for a person's."""

import re
from collections.abc import Iterator

from dedupd.index.metadata.dates.taken import DateSource, Taken, by_clock
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Contents, Origin
from dedupd.index.metadata.model.meanings import CREATED, SAVED, TAKEN
from dedupd.index.metadata.model.moments import Moment

_GIVEN = "photoshop:DateCreated"
DATE_PROPERTIES = (TAKEN, _GIVEN)  # PhotoPrism reads the second
# The source, and the date that it is the source of. Once someone changes the date, it is theirs.
_SOURCE = "dedupd:DateSource"


def properties_for(taken: Taken) -> dict[str, xmp.Value]:
    source = xmp.Value(f"{taken.source.name.lower()} {taken.moment.clock}")
    return dict.fromkeys(DATE_PROPERTIES, xmp.Value(str(taken.moment))) | {_SOURCE: source}


def source_of(date: xmp.Value, sidecar: list[xmp.Property]) -> DateSource:
    source, _, clock = dict(sidecar).get(_SOURCE, xmp.Value()).text.partition(" ")
    if (moment := Moment.parse(date.text)) and moment.time == Moment(clock).time:
        return DateSource.__members__.get(source.upper(), DateSource.PERSON)
    return DateSource.PERSON


def is_blank(date: xmp.Value) -> bool:
    """Anything else says something, even if it cannot be read, as `circa 1974` does."""
    moment = Moment.parse(date.text)
    is_zero = not any(re.search(r"[^\W0TZ]", each) for each in date.texts())
    return is_zero or bool(moment and moment.time and moment.is_never_meant)


def would_lose(sidecar: list[xmp.Property], name: str, new: xmp.Value) -> bool:
    """Whether `new` in that property would take the place of a date that a person gave."""
    after = Moment.parse(new.text)
    for old in (value for each, value in sidecar if each == name and name in DATE_PROPERTIES):
        before = Moment.parse(old.text)
        is_refined = before and after and after.clock.startswith(before.clock)
        if not (is_refined or is_blank(old)) and source_of(old, sidecar) is DateSource.PERSON:
            return True
    return False


def in_sidecar(properties: list[xmp.Property]) -> list[Taken]:
    values = dict(properties)
    return [
        Taken(moment, DateSource.SAVE if name == CREATED else source_of(values[name], properties))
        for name in (*DATE_PROPERTIES, CREATED)
        if name in values and (moment := Moment.parse(values[name].text))
        if moment.time and not moment.is_never_meant
    ]


def embedded(contents: Contents) -> Iterator[Taken]:
    """EXIF's before XMP's and IPTC's. An editor writes its own time as XMP's CreateDate."""
    exif_first = sorted(contents.properties, key=lambda each: each[0] is not Origin.EXIF)
    given = source_of_embedded(contents)
    for wanted in (*DATE_PROPERTIES, "exif:DateTimeDigitized", CREATED, SAVED):
        for origin, (name, value) in exif_first:
            if name == wanted:
                is_save = name == SAVED or (name == CREATED and origin is not Origin.EXIF)
                source = given if name == _GIVEN else DateSource.CAMERA
                yield from by_clock(
                    Moment.parse(value.text), DateSource.SAVE if is_save else source
                )


def source_of_embedded(contents: Contents) -> DateSource:
    """With no camera's date beside it, a person typed the date, as for a scan."""

    def has(wanted: str) -> bool:
        values = (value.text for _, (name, value) in contents.properties if name == wanted)
        return any(any(by_clock(Moment.parse(each), DateSource.CAMERA)) for each in values)

    return DateSource.PERSON if has(_GIVEN) and not has(TAKEN) else DateSource.CAMERA
