"""Name everything that a user gives up with a file, since they may waive only what they see."""

import sys

from dedupd.index.comparison import Side
from dedupd.index.limits import Limits
from dedupd.index.metadata.facts import facts_at_stake, is_the_cameras, surplus_of
from dedupd.index.metadata.model.fact_sets import FactSet
from dedupd.index.metadata.model.meanings import facts_of
from dedupd.index.metadata.pictures import metadata_of


def whole_surplus(copy: Side, other: Side, turn: int, *, limits: Limits) -> str:
    """All that a copy holds and the other lacks, in words; or nothing."""
    ours, theirs = (metadata_of(side, limits=limits).contents for side in (copy, other))
    return surplus_of(ours, theirs, turn, most=sys.maxsize)


def beyond_the_exposure(frame: Side, other: Side, *, limits: Limits) -> str:
    """What one frame of a scene holds that is more than its camera writes into every frame."""
    ours, theirs = (metadata_of(side, limits=limits).contents for side in (frame, other))
    held = FactSet(facts_of(theirs))
    extra = [f for f in facts_at_stake(ours) if not (is_the_cameras(f) or held.holds(f))]
    said = dict.fromkeys(f"{fact.label} {fact.shown[:60]}".strip() for fact in extra)
    return f"it holds what the other lacks: {', '.join(said)}" if said else ""
