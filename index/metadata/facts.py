"""Say what one file holds beside its pixels that another lacks or contradicts."""

from dataclasses import replace

from dedupd.index.comparison import Comparison
from dedupd.index.imaging.decode import Source
from dedupd.index.metadata.model import pointers
from dedupd.index.metadata.model.contents import COMMENT, Contents
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import CREATED, SAVED, TAKEN, Fact, facts_of
from dedupd.index.metadata.model.turns import is_turned_by_its_tag
from dedupd.index.metadata.read.file_contents import contents_of

_MAX_NAMED, _MAX_SHOWN = 3, 40
_OF_THE_EXPOSURE = (
    *("exif:", "exifEX:", "tiff:", "aux:", TAKEN, CREATED, SAVED),
    *("GCamera:", "GContainer:", "Container:", "hdrgm:", "drone-dji:"),
)


def with_surplus_of_stills(found: Comparison, subject: Source, other: Source) -> Comparison:
    ours = contents_of(subject)
    is_bare = not (found.turn or facts_at_stake(ours))
    return found if is_bare else with_surplus(found, ours, contents_of(other))


def with_surplus(found: Comparison, subject: Contents, other: Contents) -> Comparison:
    """With what `subject` holds that `other` lacks or contradicts."""
    if not (adds := surplus_of(subject, other, found.turn)):
        return found
    unknown = subject.not_understood()
    known = replace(subject, others=[each for each in subject.others if each[0] not in unknown])
    is_only_unknown = bool(unknown) and not surplus_of(known, other, found.turn)
    found = replace(found, adds=adds, adds_only_unknown=is_only_unknown)
    if unknown or not (name := pointers.name_if_it_may_be(subject, other)):
        return found
    beside = surplus_of(pointers.without_pointers(subject), other, found.turn)
    return replace(found, source_name=name, adds_beside_source=beside)


def surplus_of(subject: Contents, other: Contents, turn: int = 0, most: int = _MAX_NAMED) -> str:
    """Names at most `most` facts, and those that a person wrote come first.

    `turn` turns the other, as it is shown, into the subject.
    """
    theirs = FactSet(facts_of(other))
    extra: dict[str, str] = {}  # by label
    if is_turned_by_its_tag(subject, other, turn):
        extra["Orientation"] = "an Orientation tag that turns it another way"
    for fact in sorted(
        facts_at_stake(subject), key=lambda fact: (is_the_cameras(fact), fact.label)
    ):
        if extra.get(fact.label, fact.label) != fact.label or theirs.holds(fact):
            continue
        extra[fact.label] = fact.label
        if fact.shown and (rival := theirs.rival_of(fact)) and rival.shown:
            here, there = briefly(fact.shown, rival.shown)
            extra[fact.label] = f"{fact.label} is {here} here and {there} in the other"
    if not extra:
        return ""
    # A contradiction says more than a bare name, so it is never the one that is left out.
    in_order = sorted(extra.values(), key=lambda words: words in extra)
    named = (", " if in_order[0] in extra else "; ").join(in_order[:most])
    more = f" and {len(extra) - most} more" if len(extra) > most else ""
    return f"it holds what the other lacks or contradicts: {named}{more}"


def is_the_cameras(fact: Fact) -> bool:
    """Whether it describes one exposure. So does whatever XMP has no property for."""
    return (fact.value is None or fact.name.startswith(_OF_THE_EXPOSURE)) and fact.name != COMMENT


def facts_at_stake(contents: Contents) -> list[Fact]:
    """What would be lost with the file. The time of a save counts only as its one date."""
    facts = facts_of(replace(contents, colour_hints=[]) if contents.has_profile else contents)
    if any(fact.name == TAKEN for fact in facts):
        return [fact for fact in facts if fact.name != SAVED]
    return facts


def briefly(ours: str, theirs: str) -> tuple[str, str]:
    """Two values, each as one short line that shows where they differ."""
    differences = (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    same = next(differences, min(len(ours), len(theirs)))
    start = same - _MAX_SHOWN // 2 if same >= _MAX_SHOWN else 0

    def line(words: str) -> str:
        end = start + _MAX_SHOWN
        cut = ("…" if start else "") + words[start:end] + ("…" if len(words) > end else "")
        return "".join(letter if letter.isprintable() else " " for letter in cut)

    return line(ours), line(theirs)
