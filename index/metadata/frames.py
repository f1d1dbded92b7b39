"""Say what one frame of a scene holds that is more than its camera writes into every frame."""

from dedupd.index.comparison import Side
from dedupd.index.imaging.decode import Source, decoding
from dedupd.index.imaging.files import bytes_of
from dedupd.index.limits import Limits
from dedupd.index.metadata.facts import facts_at_stake
from dedupd.index.metadata.model.contents import COMMENT
from dedupd.index.metadata.model.holdings import Holdings
from dedupd.index.metadata.model.meanings import CREATED, SAVED, TAKEN, Fact, facts_of
from dedupd.index.metadata.read.file_contents import contents_of

# These describe one exposure. Beside them, so does whatever XMP has no property for.
_OF_THE_EXPOSURE = (
    *("exif:", "exifEX:", "tiff:", "aux:", TAKEN, CREATED, SAVED),
    *("GCamera:", "GContainer:", "Container:", "hdrgm:", "drone-dji:"),
)


def beyond_the_exposure(frame: Side, other: Side, *, limits: Limits) -> str:
    """In words, with the values; or nothing."""
    with decoding():
        ours, theirs = (
            contents_of(Source(bytes_of(side, limits), side.fingerprint.format, limits))
            for side in (frame, other)
        )
    held = Holdings(facts_of(theirs))
    extra = [fact for fact in facts_at_stake(ours) if not _may_go(fact, held)]
    said = dict.fromkeys(f"{fact.label} {fact.shown[:60]}".strip() for fact in extra)
    return f"it holds what the other lacks: {', '.join(said)}" if said else ""


def _may_go(fact: Fact, other: Holdings) -> bool:
    is_of_exposure = fact.value is None or fact.name.startswith(_OF_THE_EXPOSURE)
    return other.holds(fact) or (is_of_exposure and fact.name != COMMENT)
