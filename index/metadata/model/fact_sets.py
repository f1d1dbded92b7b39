"""The facts of one picture, in which another's can be looked for."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from fractions import Fraction
from itertools import accumulate

from dedupd.index.metadata.model import regions
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.maker_notes import MakerNote
from dedupd.index.metadata.model.meanings import (
    CREATED,
    GPS_TIME,
    KEYWORD,
    POSITION,
    REGION_LISTS,
    SAVED,
    TAKEN,
    Fact,
)
from dedupd.index.metadata.model.moments import Moment

# In degrees, about 2 cm: XMP writes a position with fewer digits than EXIF may have.
_ROUNDING = Fraction(2, 10**7)
_MAX_NEAR_MATCHES = 500  # looked at for one fact, which keeps the work linear
_MAX_KEYWORD_DEPTH = 32
# Settings that are displayed to one decimal, or as 1/n of a second; and the number displayed.
_TIMES = ("exif:ExposureTime", "exif:ShutterSpeedValue")
_AS_DISPLAYED: dict[str, Callable[[float], float]] = {
    **dict.fromkeys(("exif:ExposureTime", "exif:FNumber", "exif:FocalLength"), float),
    **dict.fromkeys(("exif:ApertureValue", "exif:MaxApertureValue"), lambda n: 2 ** (n / 2)),
    "exif:ShutterSpeedValue": lambda n: 2**-n,
}


class FactSet:
    """A set of facts that also knows when one of them says all that another does."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self._by_name: dict[str, list[Fact]] = defaultdict(list)
        self._meanings: set[tuple[str, Hashable]] = set()
        for fact in facts:
            self.add(fact)

    def __iter__(self) -> Iterator[Fact]:
        return (fact for facts in self._by_name.values() for fact in facts)

    def add(self, fact: Fact) -> None:
        self._by_name[fact.name].append(fact)
        self._meanings.update((fact.name, meaning) for meaning in meanings_given_by(fact))

    def named(self, name: str) -> list[Fact]:
        return self._by_name.get(name, [])

    def holds(self, fact: Fact) -> bool:
        if (fact.name, fact.meaning) in self._meanings:
            return True
        if fact.name == SAVED and isinstance(saved := fact.meaning, Moment):
            # A later save says nothing beside the time at which the picture was taken.
            dates = (other.meaning for name in (TAKEN, CREATED) for other in self._some(name))
            if any(isinstance(date, Moment) and date.clock <= saved.clock for date in dates):
                return True
        is_inexact = isinstance(fact.meaning, Moment | MakerNote) or fact.name in REGION_LISTS
        if is_inexact or fact.name.startswith("exif"):
            return any(_is_within(fact, other) for other in self._some(fact.name))
        return False

    def rival_of(self, fact: Fact) -> Fact | None:
        """What contradicts a fact that is not held."""
        for other in self._some(fact.name):
            if fact.name in REGION_LISTS and fact.within and fact.value and other.value:
                people = {regions.person_of(fact.value), regions.person_of(other.value)} - {""}
                if len(people) > 1 and regions.are_at_one_place(fact.value, other.value):
                    return other
            elif fact.slot is None:
                return None
            elif other.slot in (fact.slot, None) and not _is_within(other, fact):
                return other
        return None

    def _some(self, name: str) -> list[Fact]:
        return self.named(name)[:_MAX_NEAR_MATCHES]


def meanings_given_by(fact: Fact) -> Iterator[Hashable]:
    """The keyword People/Ann also gives People, and Ann."""
    yield fact.meaning
    if fact.name == KEYWORD and fact.value and fact.within:
        steps = [step.text for step in fact.value.items[:_MAX_KEYWORD_DEPTH]]
        yield from (*steps, *accumulate(steps, "{}/{}".format))


def _is_within(ours: Fact, theirs: Fact) -> bool:
    a, b = ours.meaning, theirs.meaning
    was_rewritten = Origin.SIDECAR in (ours.origin, theirs.origin)
    if isinstance(a, Moment) and isinstance(b, Moment):
        return a.is_within(b) or (was_rewritten and ours.name == GPS_TIME and _are_close(a, b))
    if isinstance(a, MakerNote) and isinstance(b, MakerNote):
        return a.is_within(b)
    if ours.name == POSITION and isinstance(a, tuple) and isinstance(b, tuple):
        if (was_rewritten or ours.origin is not theirs.origin) and len(a) == len(b) == 2:
            are_numbers = all(isinstance(number, Fraction) for number in (*a, *b))
            return are_numbers and max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= _ROUNDING
    elif ours.name in REGION_LISTS and was_rewritten and ours.value and theirs.value:
        return regions.is_rounded_to(ours.value, theirs.value)
    elif ours.name.startswith("exif"):
        return _is_rounding(ours.name, a, b)
    return False


def _are_close(a: Moment, b: Moment) -> bool:
    """Exiv2 passes the seconds of a GPS time through a float."""
    try:
        gap = datetime.fromisoformat(str(a)) - datetime.fromisoformat(str(b))
    except (ValueError, TypeError):
        return False
    return abs(gap.total_seconds()) < 0.01


def _is_rounding(name: str, ours: Hashable, theirs: Hashable) -> bool:
    """Whether `ours` is what ExifTool makes of `theirs` when it copies tags between files."""
    if isinstance(ours, tuple) and isinstance(theirs, tuple) and len(ours) == len(theirs):
        return all(_is_rounding(name, a, b) for a, b in zip(ours, theirs, strict=True))
    if ours == theirs or not (isinstance(ours, Fraction) and isinstance(theirs, Fraction)):
        return ours == theirs
    is_simpler = ours.denominator < 100_000 and theirs.limit_denominator(ours.denominator) == ours
    if is_simpler and math.isclose(ours, theirs, rel_tol=1e-7):
        return True
    if name not in _AS_DISPLAYED or max(abs(ours), abs(theirs)) > 1000 or not (ours and theirs):
        return False
    a, b = (_AS_DISPLAYED[name](float(number)) for number in (ours, theirs))
    displayed = 1 / round(1 / b) if name in _TIMES and 0 < b <= 0.25 else round(b, 1)
    # A logarithm cannot be written exactly.
    return math.isclose(a, displayed, rel_tol=1e-12 if _AS_DISPLAYED[name] is float else 1e-6)
