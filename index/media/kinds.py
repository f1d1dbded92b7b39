"""The one place that says which kind of media a format is. The functions here are jobs.

A new kind needs its format in `formats.py`, a module beside this one, and a line in `kind_of`.
"""

from dedupd.index.comparison import Candidate, Compared, Side
from dedupd.index.formats import Format
from dedupd.index.imaging.files import opened
from dedupd.index.limits import Limits
from dedupd.index.media.kind import MediaKind
from dedupd.index.metadata.model.contents import Contents
from dedupd.index.records import Reading


def kind_of(format: Format) -> MediaKind:
    """Each is imported on first use, since its decoders take a while to load."""
    if format is Format.VIDEO:
        from dedupd.index.media.video import Video

        return Video()
    if format is Format.UNKNOWN:
        return MediaKind()
    from dedupd.index.media.still import Still

    return Still()


def complete(side: Side, *, limits: Limits) -> Reading:
    kind, digest = kind_of(side.fingerprint.format), side.fingerprint.digest
    if side.data is not None:
        return Reading(digest, None, kind.fingerprint(side, limits))
    with opened(side.path) as (_, stamp):
        return Reading(digest, stamp, kind.fingerprint(side, limits))


def compare_each(
    subjects: list[tuple[Side, Candidate]], other: Side, recolour: bool, *, limits: Limits
) -> list[Compared]:
    return kind_of(other.fingerprint.format).compare(subjects, other, recolour, limits)


def contents_of(side: Side, *, limits: Limits) -> Contents:
    return kind_of(side.fingerprint.format).contents(side, limits)
