"""Say what one file holds beside its pixels that another lacks or contradicts."""

from dataclasses import replace

from dedupd.index.imaging.decode import Source
from dedupd.index.metadata.model.contents import Contents
from dedupd.index.metadata.model.holdings import Holdings
from dedupd.index.metadata.model.meanings import SAVED, TAKEN, Fact, facts_of
from dedupd.index.metadata.read.file_contents import contents_of

_MAX_NAMED, _MAX_SHOWN = 3, 40


def surplus(subject: Source, other: Source) -> str:
    """What `subject` holds that `other` lacks or contradicts, in words; or nothing."""
    if not (ours := facts_at_stake(contents_of(subject))):
        return ""
    theirs = Holdings(facts_of(contents_of(other)))
    contradicted: dict[str, str] = {}
    lacking: set[str] = set()
    for fact in ours:
        if fact.label in contradicted or theirs.holds(fact):
            continue
        if fact.shown and (rival := theirs.rival_of(fact)) and rival.shown:
            here, there = briefly(fact.shown, rival.shown)
            contradicted[fact.label] = f"{fact.label} is {here} here and {there} in the other"
        else:
            lacking.add(fact.label)
    extra = [*contradicted.values(), *sorted(lacking - contradicted.keys())]
    if not extra:
        return ""
    named = ("; " if contradicted else ", ").join(extra[:_MAX_NAMED])
    more = f" and {len(extra) - _MAX_NAMED} more" if len(extra) > _MAX_NAMED else ""
    return f"it holds what the other lacks or contradicts: {named}{more}"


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
