"""Tell a sidecar that its owner has edited from one that was overwritten or ruined."""

from dedupd.index.limits import Limits
from dedupd.index.metadata.model import xmp
from dedupd.index.metadata.model.contents import Origin
from dedupd.index.metadata.model.meanings import property_facts


def has_properties_of(new: bytes, old: bytes, *, limits: Limits) -> bool:
    """Whether `new` still has each property of `old`. Another value is the owner's change."""
    try:
        return _names_in(old) <= _names_in(new)
    except ValueError:
        return False


def _names_in(sidecar: bytes) -> set[str]:
    return {fact.name for fact in property_facts(xmp.parse(sidecar), Origin.SIDECAR)}
