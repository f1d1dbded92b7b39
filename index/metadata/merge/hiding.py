"""Keep a sidecar from hiding what its picture says.

digiKam reads a sidecar instead of the picture's XMP, caption, author and keywords. Immich drops
all of a picture's dates once its sidecar has any.
"""

from dataclasses import replace

from dedupd.index.formats import suffix_of
from dedupd.index.metadata.dates import capture, in_xmp
from dedupd.index.metadata.dates.taken import DateSource, Taken
from dedupd.index.metadata.facts import is_the_cameras
from dedupd.index.metadata.merge import sidecars
from dedupd.index.metadata.merge.carried import is_garbled, why_not_carried
from dedupd.index.metadata.merge.toolkit import is_dedupds
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Described
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import (
    CREATED,
    GPS_TIME,
    REGION_LISTS,
    SAVED,
    TAKEN,
    Fact,
    property_facts,
)
from dedupd.index.metadata.model.moments import Moment
from dedupd.index.metadata.pictures import Picture

_DATES = (TAKEN, CREATED, GPS_TIME)


def completed(
    sidecar: bytes, picture: Picture, notes: Described, gained: bytes = b""
) -> tuple[bytes, list[str]]:
    """The sidecar with all that it would hide, and the names of those facts. Raises ValueError.

    What another program's sidecar lacks, its owner may have deleted. So that gets only the time
    taken, and only if it has `gained` a date from dedupd.
    """
    properties = xmp.parse(sidecar)
    said = property_facts(properties, Origin.SIDECAR)
    is_ours = is_dedupds(sidecar) or bool(gained and notes.has_short_sidecar)
    hidden = _hidden(FactSet(said), picture) if is_ours else []
    hidden = _as_corrected(hidden, notes)
    ours = [*said, *hidden] if is_ours else property_facts(xmp.parse(gained), Origin.SIDECAR)
    dates, values = {}, dict(properties)
    in_sidecar = in_xmp.in_sidecar(properties)
    is_a_guess = TAKEN in values and in_xmp.source_of(values[TAKEN], properties).is_guess
    if is_a_guess or (TAKEN not in values and any(fact.name in _DATES for fact in ours)):
        best = _time_taken(
            [*in_sidecar, *capture.in_sidecars(notes), *capture.all_dates(notes, picture)]
        )
        is_stated = capture.stated_among([*said, *picture.facts])
        if best and best.source is DateSource.NAME and capture.may_be_older(notes, best):
            best = None
        if best and not ((is_a_guess or is_stated) and best.source.is_guess):
            typed = {n: v for n, v in _typed_date(picture, best).items() if n not in values}
            dates = in_xmp.properties_for(best) | typed
            dates = {n: v for n, v in dates.items() if not in_xmp.would_lose(properties, n, v)}
    hidden = [each for each in hidden if each.name != TAKEN or (not dates and _is_typed(each))]
    if not (hidden or dates):
        return sidecar, []
    written = sidecars.with_facts(sidecar, hidden, FactSet([*said, *hidden]), picture.size, dates)
    names = [fact.label for fact in hidden] + (["DateTimeOriginal"] if dates else [])
    return written, list(dict.fromkeys(names))


def _as_corrected(hidden: list[Fact], notes: Described) -> list[Fact]:
    """A second sidecar, such as `a.xmp`, comes before the picture."""
    seconds = tuple(note for note in notes.notes if suffix_of(note[0]) == ".xmp")
    theirs = list(capture.noted_facts(replace(notes, notes=seconds, listed=())))
    both = {fact.name for fact in hidden} & {fact.name for fact in theirs}
    return [f for f in hidden if f.name not in both] + [f for f in theirs if f.name in both]


def _is_typed(fact: Fact) -> bool:
    """A person may type what no camera's clock is believed for: 1 January 1980, or `circa 1974`."""
    if isinstance(fact.meaning, Moment):
        return "T" not in fact.meaning.clock
    return fact.origin is Origin.XMP and bool(capture.stated_among([fact]))


def _typed_date(picture: Picture, best: Taken) -> dict[str, xmp.Value]:
    """The day of a print, which a person gave beside the time of its scan."""
    name = in_xmp.DATE_PROPERTIES[1]
    for _, (given, value) in picture.contents.properties:
        moment = Moment.parse(value.text) if given == name else None
        if given == name and not (moment or in_xmp.is_blank(value)) and xmp.can_be_written(value):
            return {name: value}
        is_unset = moment and moment.is_unset and "T" in moment.clock  # a person types no time
        if moment and moment.time and not (is_unset or moment.united(best.moment)):
            return {name: value} if capture.are_far_apart(Taken(moment, best.source), best) else {}
    return {}


def _time_taken(known: list[Taken]) -> Taken | None:
    """With its zone, wherever that is. A chat app names a picture by the day it was sent."""
    if not (best := capture.most_trusted(known)) or best.source > DateSource.UTC:
        return None
    real = [each for each in known if each.source is not DateSource.FILE]
    if best.source.is_guess and any(
        e.time < best.time and capture.are_far_apart(e, best) for e in real
    ):
        return None
    for other in (each for each in known if not each.source.is_guess):
        best = replace(best, moment=best.moment.united(other.moment) or best.moment)
    return best


def _hidden(said: FactSet, picture: Picture) -> list[Fact]:
    """The picture's facts for which the sidecar has no value. EXIF's exposure still shows."""
    found = FactSet()
    hidden = []
    for fact in picture.facts:
        is_hidden = fact.origin is Origin.XMP or not is_the_cameras(fact)
        is_hidden |= fact.name == TAKEN and fact.origin is Origin.OTHER
        is_one_more = fact.slot is None and not said.holds(fact)  # an entry of a list
        is_open = not (
            (said.named(fact.name) and not is_one_more) or found.holds(fact) or found.rival_of(fact)
        )
        if is_hidden and is_open and _can_be_repeated(fact, picture):
            found.add(fact)
            hidden.append(fact)
    return hidden


def _can_be_repeated(fact: Fact, picture: Picture) -> bool:
    if not (fact.value and xmp.can_be_written(fact.value)) or fact.name == SAVED:
        return False
    is_unplaced = fact.name in REGION_LISTS and not (fact.within and all(picture.size))
    return not (is_unplaced or is_garbled(fact) or why_not_carried(fact.name))
