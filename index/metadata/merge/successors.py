"""Tell a sidecar that its owner has edited from one that was overwritten or ruined."""

from dedupd.index.limits import Limits
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.meanings import KEYWORD, property_facts


def has_properties_of(new: bytes, old: bytes, *, limits: Limits) -> bool:
    """Whether `new` still has each property of `old`. Another value is the owner's change.

    But if none of its keywords is left, it may have been written over.
    """
    try:
        ours, theirs = (property_facts(xmp.parse(each), Origin.SIDECAR) for each in (old, new))
    except ValueError:
        return False
    before, now = ({f.meaning for f in facts if f.name == KEYWORD} for facts in (ours, theirs))
    has_names = {fact.name for fact in ours} <= {fact.name for fact in theirs}
    return has_names and (not before or bool(before & now))
