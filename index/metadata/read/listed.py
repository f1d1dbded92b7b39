"""Turn what a folder's files say of a picture into the XMP properties that galleries read."""

from collections.abc import Iterator
from fractions import Fraction

from dedupd.index.metadata.model import regions, xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.described import Listed
from dedupd.index.metadata.model.meanings import (
    CAPTION,
    FACES,
    FAVOURITE,
    KEYWORD,
    RATING,
    TITLE,
    Fact,
    item_fact,
    keyword,
    position_properties,
    property_facts,
)


def facts_in(listed: Listed) -> list[Fact]:
    """All but the time."""
    facts = property_facts(properties_of(listed), Origin.SIDECAR)
    if listed.album:
        facts.append(keyword(["Albums", listed.album]))
    if listed.folder:
        facts.append(keyword(["Folders", listed.folder]))
    if listed.face:
        facts.append(item_fact(FACES, regions.face(*listed.face)))
    if listed.uncarried:
        facts.append(Fact(*listed.uncarried, shown=""))
    return facts


def properties_of(listed: Listed) -> Iterator[xmp.Property]:
    yield from (
        (CAPTION, xmp.text(xmp.as_text(listed.caption))),
        (KEYWORD, xmp.text(listed.keyword)),
    )
    yield from (
        (TITLE, xmp.text(xmp.as_text(listed.title))),
        (RATING, xmp.Value(str(listed.rating))),
    )
    if name := listed.face[0] if listed.face else listed.person:
        yield from person_properties(name)
    if listed.is_favourite:
        yield from ((FAVOURITE, xmp.Value("1")), (RATING, xmp.Value("5")))
    if listed.position:
        north, east = (Fraction(str(degrees)) for degrees in listed.position)
        yield from position_properties(north, east)


def person_properties(name: str) -> Iterator[xmp.Property]:
    yield "Iptc4xmpExt:PersonInImage", xmp.text(name)
    yield "lr:hierarchicalSubject", xmp.text(f"People|{name}")
