"""The tags of two files as lines that a person can compare."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from dedupd.index.comparison import Side
from dedupd.index.errors import UnreadableError
from dedupd.index.limits import Limits
from dedupd.index.media.kinds import contents_of
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import Fact, facts_of, property_facts

_MOST_CHARACTERS = 200
Tagged = tuple[Side, bytes]  # a file, and the bytes of its XMP sidecar if it has one


class Line(NamedTuple):
    """One tag. A value is empty where the file lacks the tag."""

    label: str
    left: str
    right: str
    is_same: bool  # by meaning, since two values can read alike and differ, or the reverse


def tag_lines(left: Tagged, right: Tagged, *, limits: Limits) -> list[Line]:
    facts = [_facts_of(side, sidecar, limits) for side, sidecar in (left, right)]
    left_holds, right_holds = (FactSet(each).holds for each in facts)
    by_label: dict[str, tuple[list[Fact], list[Fact]]] = defaultdict(lambda: ([], []))
    for column, of_one_file in enumerate(facts):
        for fact in of_one_file:
            by_label[fact.label][column].append(fact)
    lines = []
    for label, (ours, theirs) in sorted(by_label.items(), key=lambda item: item[0].casefold()):
        is_same = all(map(right_holds, ours)) and all(map(left_holds, theirs))
        lines.append(Line(label, _shown(ours), _shown(theirs), is_same))
    return lines


def _facts_of(side: Side, sidecar: bytes, limits: Limits) -> list[Fact]:
    facts = []
    with suppress(UnreadableError):
        facts += facts_of(contents_of(side, limits=limits))
    with suppress(ValueError):
        facts += property_facts(xmp.parse(sidecar), Origin.SIDECAR) if sidecar else []
    return facts


def _shown(facts: list[Fact]) -> str:
    words = ", ".join(sorted({fact.shown or "present" for fact in facts}))
    return words if len(words) <= _MOST_CHARACTERS else words[:_MOST_CHARACTERS] + "…"
